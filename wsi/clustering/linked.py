"""The clusterer of language models' vectors, in which one usage already says much."""

from dataclasses import dataclass

import numpy as np

from wsi.clustering.partitions import cut_tree, spherical_kmeans, tree
from wsi.induction.contract import Task
from wsi.induction.tagger import one_hot
from wsi.vectors.encoders import check_share
from wsi.vectors.space import unit

# Fitted on the dev sets and on one-sense words.
_FIRST_CUT = 0.03  # Above the threshold.
_DOUBT_OF_RARE, _CREDIT, _CREDIT_OF_FEW = 0.035, 0.02, 0.1
_COARSE_DOUBT = 0.005
_OF_USUAL = 0.78


@dataclass(frozen=True, kw_only=True)
class Linked:
    """Average link on cosine. The smaller a sense's share, the further apart it must lie.

    Args:
        threshold: Groups with this mean cosine across them are one sense. Higher splits more.
            By default it is a fixed share of the word's own mean cosine, which suits any scale.
        smallest: The least share of a sense; half as much for fine senses.
    """

    threshold: float | None = None
    smallest: float = 0.02

    def __post_init__(self) -> None:
        check_share("smallest", self.smallest)

    def cluster(self, vectors: np.ndarray, task: Task) -> np.ndarray:
        vectors = unit(vectors)
        usual = float(np.sum(vectors.mean(axis=0) ** 2))
        threshold = _OF_USUAL * usual if self.threshold is None else self.threshold
        merges = tree(vectors, "average")
        fewest = max(2, self.smallest * len(vectors) / (2 if task.granularity == "fine" else 1))
        if task.senses:
            labels = _absorbed(vectors, cut_tree(merges, task.senses, smallest=round(fewest)))
        elif task.granularity == "fine":
            # Halfway to the word's own mean cosine, so that a word of close senses is split too.
            labels = _absorbed(vectors, _cut(merges, (threshold + usual) / 2, fewest))
        else:
            groups = _absorbed(vectors, _cut(merges, threshold + _FIRST_CUT, fewest))
            threshold -= _COARSE_DOUBT * (task.granularity == "coarse")
            labels = _merged(vectors, groups, threshold)
        return spherical_kmeans(vectors, labels, iterations=2)


def _cut(merges: np.ndarray, cosine: float, fewest: float) -> np.ndarray:
    """The groups that are linked at this cosine; -1 for those of too few usages."""
    from scipy.cluster.hierarchy import fcluster

    labels = fcluster(merges, 1 - cosine, "distance")
    return np.where(np.bincount(labels)[labels] >= fewest, labels, -1)


def _absorbed(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Labels from 0, with each stray usage in the group that it is most like."""
    placed = labels >= 0
    if not placed.any():
        return np.zeros(len(labels), int)
    membership = one_hot(labels[placed])
    nearest = (vectors @ _means(vectors[placed], membership).T).argmax(axis=1)
    nearest[placed] = membership.argmax(axis=1)
    return nearest


def _merged(vectors: np.ndarray, labels: np.ndarray, threshold: float) -> np.ndarray:
    while labels.max() > 0:
        membership = one_hot(labels)
        means, sizes = _means(vectors, membership), membership.sum(axis=0)
        smaller = np.minimum.outer(sizes, sizes)
        doubt = _DOUBT_OF_RARE * np.sqrt(len(vectors) / smaller) - _CREDIT_OF_FEW / smaller
        alike = means @ means.T + doubt - _CREDIT
        np.fill_diagonal(alike, -np.inf)
        keep, drop = sorted(np.unravel_index(alike.argmax(), alike.shape))
        if alike[keep, drop] < threshold:
            break
        labels = np.where(labels == drop, keep, labels - (labels > drop))
    return labels


def _means(vectors: np.ndarray, membership: np.ndarray) -> np.ndarray:
    return np.asarray(membership.T @ vectors / membership.sum(axis=0)[:, None])
