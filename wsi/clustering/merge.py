"""From the many clusters of words that the papers' algorithms find to a handful of senses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wsi.induction.contract import Task
from wsi.induction.tagger import one_hot
from wsi.runtime.compiled import compiled

_THRESHOLDS = {"coarse": 0.5, "medium": 1.0, "fine": 1.7}
_SMALLEST_SHARE, _FEWEST_USAGES = 0.03, 3
_WITHOUT_EVIDENCE = 9.0  # Above every threshold.


@dataclass(frozen=True)
class Likeness:
    """One view of how alike clusters are: their affinity over the product of their norms.

    From 1 they are one sense. A cluster whose norm is zero has too little evidence to stand alone.
    """

    affinity: np.ndarray  # That of two unions of clusters is the sum over their parts.
    norms: Callable[[np.ndarray], np.ndarray]  # From affinities.


def merged(views: Sequence[Likeness], scores: np.ndarray, task: Task) -> np.ndarray:
    """Clusters by senses, one-hot, given the `scores` of usages by clusters.

    The most alike pair is merged while it is one sense in every view. Then a sense with few usages
    joins the one that it is most like. If the task has a number of senses, merging ends there.
    """
    affinities = np.stack([view.affinity for view in views]).astype(float)
    labels, scores = np.arange(scores.shape[1]), scores.astype(np.float32)
    smallest = max(_SMALLEST_SHARE * len(scores), _FEWEST_USAGES)
    while (count := affinities.shape[1]) > (task.senses or 1):
        norms = np.array([view.norms(own) for view, own in zip(views, affinities, strict=True)])
        alike = _alike(affinities, norms)
        pair = np.unravel_index(alike.argmax(), alike.shape)
        if alike[pair] < _THRESHOLDS[task.granularity] or count <= 2 * (task.senses or 0):
            sizes = wins(scores @ one_hot(labels))
            if sizes.min() < smallest:
                pair = (sizes.argmin(), alike[sizes.argmin()].argmax())
            elif not task.senses:
                break
        keep, drop = sorted(map(int, pair))
        affinities = _joined(affinities, keep, drop)
        labels = np.where(labels == drop, keep, labels - (labels > drop))
    return one_hot(labels)


@compiled
def _alike(affinities: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """The least likeness of each two clusters in any view."""
    views, count = norms.shape
    alike = np.full((count, count), np.inf)
    for view in range(views):
        for a in range(count):
            for b in range(count):
                scale = norms[view, a] * norms[view, b]
                own = affinities[view, a, b] / scale if scale > 0 else _WITHOUT_EVIDENCE
                alike[a, b] = min(alike[a, b], own)
            alike[a, a] = -np.inf
    return alike


@compiled
def _joined(affinities: np.ndarray, keep: int, drop: int) -> np.ndarray:
    """The affinities once the cluster `drop` has joined the earlier cluster `keep`."""
    views, count, _ = affinities.shape
    joined = np.empty((views, count - 1, count - 1))
    for view in range(views):
        for b in range(count):
            affinities[view, keep, b] += affinities[view, drop, b]
        for a in range(count - 1):
            old, new = affinities[view, a + (a >= drop)], joined[view, a]
            for b in range(count - 1):
                new[b] = old[b + (b >= drop)]
            new[keep] += old[drop]
    return joined


def wins(scores: np.ndarray) -> np.ndarray:
    """For how many usages each sense scores highest."""
    return np.bincount(scores.argmax(axis=1)[scores.any(axis=1)], minlength=scores.shape[1])
