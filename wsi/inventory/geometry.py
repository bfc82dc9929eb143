"""The shape of a word's usages as vectors: their map, their tree, and how stable senses are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.induction.partitions import tree
from wsi.induction.tagger import one_hot
from wsi.vectors.space import unit
from wsi.work.compiling import compiled

DIMENSIONS = 16
_RESAMPLES, _RESAMPLE_SIZE = 8, 120
_BRANCHES, _TREE_SIZE = 14, 200


def reduced(vectors: np.ndarray | sparse.csr_array) -> np.ndarray:
    """The leading principal components, by subspace iteration, with each row at length one."""
    mean = np.asarray(vectors.mean(axis=0), np.float32)
    axes = np.random.default_rng(0).standard_normal((len(mean), DIMENSIONS - 1), np.float32)
    for _ in range(3):
        scores = vectors @ axes - mean @ axes
        axes = np.linalg.qr(vectors.T @ scores)[0]
    scores = vectors @ axes - mean @ axes
    leading = (scores @ np.linalg.eigh(scores.T @ scores)[1])[:, ::-1]
    leading = np.pad(leading, ((0, 0), (0, DIMENSIONS - 1 - leading.shape[1])))
    # Without a common part, the core of a dominant sense would be blown up into a shell.
    radius = np.sqrt((leading**2).sum(axis=1).mean())
    return unit(np.column_stack([leading, np.full(len(leading), radius)]))


def positions(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A linear projection onto the plane, in which each sense pulls in a direction of its own."""
    centred = (vectors - vectors.mean(axis=0))[:, : max(len(vectors) // 5, 2)]
    membership = one_hot(labels)
    senses = membership.shape[1]
    if senses == 1:
        return centred[:, :2]
    means = membership.T @ centred / membership.sum(axis=0)[:, None]
    plane = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0]
    angles = 2 * np.pi / senses * np.arctan2(plane[:, 1], plane[:, 0]).argsort().argsort()
    anchors = membership @ np.column_stack([np.cos(angles), np.sin(angles)])
    weighted = centred * (membership @ membership.mean(axis=0) ** -0.5)[:, None]
    ridge = 0.002 * len(vectors) * np.eye(centred.shape[1])
    found = centred @ np.linalg.solve(weighted.T @ centred + ridge, weighted.T @ anchors)
    if senses == 2:  # Two senses need one axis; the other shows what varies most within them.
        within = centred - membership @ means
        found[:, 1] = within @ np.linalg.eigh(within.T @ within)[1][:, -1]
    return np.asarray(found)


def stability(vectors: np.ndarray, labels: np.ndarray, senses: int) -> np.ndarray:
    """How well each sense comes back when resamples are clustered afresh (after Hennig 2007).

    It is the mean Jaccard coefficient of the sense with the best part that one cut through Ward's
    tree gives: a branch or, as suits a broad sense, all but a branch. Rare senses are drawn more
    often than their share, so that each resample holds some of them.
    """
    random, sizes = np.random.default_rng(0), np.bincount(labels, minlength=senses)
    size = min(_RESAMPLE_SIZE, round(0.8 * len(labels)))
    if senses == 1 or size < 3:
        return np.full(senses, float(senses == 1))
    best, seen = np.zeros(senses), np.zeros(senses)
    for _ in range(_RESAMPLES):
        keys = random.exponential(size=len(labels)) * np.sqrt(sizes[labels])
        drawn = np.argpartition(keys, size - 1)[:size]
        counts = np.zeros((2 * size - 1, senses))
        counts[np.arange(size), labels[drawn]] = 1
        _add_up(tree(vectors[drawn], "ward"), counts)
        whole = counts[-1]
        parts = np.vstack([counts[size:-1], whole - counts[size:-1]])
        best += (parts / (parts.sum(axis=1)[:, None] + whole - parts)).max(axis=0)
        seen += whole > 0
    return best / np.maximum(seen, 1)


@compiled
def _add_up(merges: np.ndarray, counts: np.ndarray) -> None:
    """Give each node of a tree the sum of its two children's rows."""
    for merge in range(len(merges)):
        for column in range(counts.shape[1]):
            children = counts[int(merges[merge, 0]), column] + counts[int(merges[merge, 1]), column]
            counts[len(merges) + 1 + merge, column] = children


@dataclass(frozen=True)
class Dendrogram:
    branches: list[list[int]]  # The usages of each, the most typical first.
    merges: list[tuple[int, int, float]]  # As in SciPy: merge i makes node len(branches) + i.


def dendrogram(vectors: np.ndarray) -> Dendrogram:
    """The top of Ward's tree of some evenly spaced usages."""
    rows = np.unique(np.linspace(0, len(vectors) - 1, _TREE_SIZE).astype(int))
    merges = tree(vectors[rows], "ward")
    below = len(rows) - min(_BRANCHES, len(rows))
    members = {leaf: [row] for leaf, row in enumerate(rows.tolist())}
    for node, (a, b) in enumerate(merges[:below, :2].astype(int).tolist(), len(rows)):
        members[node] = members.pop(a) + members.pop(b)
    nodes = [*members, *range(len(rows) + below, 2 * len(rows) - 1)]
    branches = [
        np.array(own)[np.argsort(-vectors[own] @ vectors[own].sum(axis=0))].tolist()
        for own in members.values()
    ]
    top = [(nodes.index(a), nodes.index(b), round(h, 3)) for a, b, h, _ in merges[below:].tolist()]
    return Dendrogram(branches, top)
