"""A clusterer for any count-based vectors: make many groups, and merge those that are alike."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from wsi.clustering.base import Clusterer
from wsi.clustering.partitions import (
    cut_tree,
    gaussians,
    merge_greedily,
    one_hot,
    posteriors,
    spherical_kmeans,
    tree,
    unit,
)
from wsi.errors import check_share
from wsi.runtime.compiled import compiled

# All were fitted on the dev sets and on pseudowords.
_THRESHOLD, _SMALLEST = 0.62, 0.015
_MAX_GROUPS, _VECTORS_PER_GROUP = 30, 3
_N_COMPONENTS, _WARD_SAMPLE = 20, 500
_SELF_SIMILARITY = 0.9  # How much of a vector's cosine with itself a group's cohesion leaves out.
_MIN_COHESION = 0.005
_LOOSER_WEIGHT = 0.63  # In the geometric mean of two groups' cohesions.
_SMALL_SIZE_PENALTY, _SMALL_SHARE_PENALTY = 0.38, 0.044
_COARSE_MARGIN = 0.015  # Coarse clusters have a threshold that is lower by this.
_FINE_CUT = 0.84  # Fine clusters are cut at this share of the mean cosine.
_N_NEIGHBOURS = 30


@dataclass(frozen=True, kw_only=True)
class Distinct(Clusterer):
    """Make many small groups, then merge them until their means have little in common.

    Unrelated vectors must have a cosine near zero, as they do with our encoders.

    Args:
        threshold: Two groups merge if their `relative_similarity` reaches this, once a penalty
            for a small group is added; by default 0.62. A higher one gives more clusters.
        smallest: The least share of a cluster; by default 0.015.
    """

    threshold: float | None = None
    smallest: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("smallest", self.smallest or 0)

    def _cluster(self, vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        min_size = max(2.0, (_SMALLEST if self.smallest is None else self.smallest) * len(vectors))
        number = max(min(_MAX_GROUPS, len(vectors) // _VECTORS_PER_GROUP), self.n_clusters or 1)
        groups = initial_groups(vectors, number, _N_COMPONENTS)
        labels = _reassign(vectors, self._merge(vectors, groups, min_size))
        if self.granularity == "fine" and not self.n_clusters:
            return subdivide(with_neighbours(vectors, background), labels, min_size)
        return labels

    def _merge(self, vectors: np.ndarray, groups: np.ndarray, min_size: float) -> np.ndarray:
        membership = one_hot(groups)
        sums, sizes = (membership.T @ vectors).astype(float), membership.sum(axis=0, dtype=float)
        threshold = _THRESHOLD if self.threshold is None else self.threshold
        threshold -= _COARSE_MARGIN * (self.granularity == "coarse")

        def next_pair(products: np.ndarray, labels: np.ndarray) -> tuple[int, int] | None:
            score, a, b = _most_similar(products[0], np.bincount(labels, sizes), min_size)
            return (a, b) if self.n_clusters or score >= threshold else None

        merged = merge_greedily((sums @ sums.T)[None], next_pair, self.n_clusters)
        return merged[membership.argmax(axis=1)]


@compiled
def relative_similarity(products: np.ndarray, sizes: np.ndarray, a: int, b: int) -> float:
    """Return the mean cosine across the groups `a` and `b`, divided by that within them.

    It is near one for two halves of a sense, however loose, and near zero for unrelated senses.
    The looser group weighs more, since a narrow topic inside a broad sense is no sense of its
    own. `products` are the dot products of the groups' sums.
    """
    within_a = max((products[a, a] / sizes[a] - _SELF_SIMILARITY) / sizes[a], _MIN_COHESION)
    within_b = max((products[b, b] / sizes[b] - _SELF_SIMILARITY) / sizes[b], _MIN_COHESION)
    tighter, looser = max(within_a, within_b), min(within_a, within_b)
    return products[a, b] / sizes[a] / sizes[b] / (tighter * (looser / tighter) ** _LOOSER_WEIGHT)


@compiled
def _most_similar(
    products: np.ndarray, sizes: np.ndarray, min_size: float
) -> tuple[float, int, int]:
    """The highest score of any two groups, and those two. A small group merges more readily."""
    best, total = (-np.inf, 0, 0), sizes.sum()
    for a in range(len(sizes)):
        for b in range(a + 1, len(sizes)):
            smaller = min(sizes[a], sizes[b])
            score = relative_similarity(products, sizes, a, b) + _SMALL_SIZE_PENALTY / smaller
            score += _SMALL_SHARE_PENALTY * np.sqrt(total / smaller)
            score += 100 * (smaller < min_size)  # Such a group must merge, whatever the threshold.
            if score > best[0]:
                best = (score, a, b)
    return best


def initial_groups(vectors: np.ndarray, number: int, components: int) -> np.ndarray:
    """Ward's clusters of a sample, refined by k-means, on the leading principal components.

    A single context is mostly noise. The components hold what many contexts have in common.
    """
    centred = unit(vectors - vectors.mean(axis=0))
    if len(centred) < centred.shape[1]:
        variances, scores = _leading_eigenvectors(centred @ centred.T, components)
        reduced = unit(scores * variances)
    else:
        variances, axes = _leading_eigenvectors(centred.T @ centred, components)
        reduced = unit(centred @ axes * np.sqrt(variances))
    sample = reduced[_evenly_spaced(len(reduced), max(_WARD_SAMPLE, number))]
    centres = unit(one_hot(cut_tree(tree(sample, "ward"), number)).T @ sample)
    return spherical_kmeans(reduced, (reduced @ centres.T).argmax(axis=1), iterations=5)


def _evenly_spaced(count: int, size: int) -> np.ndarray:
    return np.arange(min(count, size)) * count // min(count, size)


def _leading_eigenvectors(products: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    wanted = max(len(products) - number, 0), len(products) - 1
    values, vectors = eigh(products.T, subset_by_index=wanted, overwrite_a=True, check_finite=False)
    return np.maximum(values, 0), vectors


def _reassign(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move each vector to its most probable cluster, unless that would empty a cluster."""
    for _ in range(5):
        if (membership := one_hot(labels)).shape[1] == 1:
            return np.zeros(len(labels), int)
        moved = posteriors(vectors, *gaussians(vectors, membership)).argmax(axis=1)
        if len(np.unique(moved)) < membership.shape[1] or np.array_equal(moved, labels):
            break
        labels = moved
    return labels


def subdivide(
    vectors: np.ndarray, clusters: np.ndarray, min_size: float, large: float = 0
) -> np.ndarray:
    """Divide each `large` cluster by average link, into parts less alike than the mean pair."""
    from scipy.cluster.hierarchy import fcluster

    count = len(vectors)
    mean_cosine = (np.sum(vectors.sum(axis=0) ** 2) - count) / max(count * (count - 1), 1)
    labels = clusters * (count + 1)  # Leaves room for the numbers of each cluster's parts.
    for cluster in np.unique(clusters[clusters >= 0]):
        own = vectors[clusters == cluster]
        if len(own) < max(2 * min_size, large):
            continue
        parts = one_hot(fcluster(tree(own, "average"), 1 - _FINE_CUT * mean_cosine, "distance"))
        parts = parts[:, parts.sum(axis=0) >= min_size]
        if parts.size:
            nearest = (own @ (parts.T @ own / parts.sum(axis=0)[:, None]).T).argmax(axis=1)
            is_placed = parts.any(axis=1)
            labels[clusters == cluster] += np.where(is_placed, parts.argmax(axis=1), nearest)
    return labels


def with_neighbours(vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
    """Append to each vector the mean of its nearest neighbours, the background's included."""
    pool = vectors if background is None else np.vstack([vectors, background])
    number = min(_N_NEIGHBOURS, len(pool) // 16)
    if number < 2:
        return vectors
    centred = unit(pool - pool.mean(axis=0))
    nearest = np.argpartition(-(centred[: len(vectors)] @ centred.T), number, axis=1)[:, :number]
    return unit(np.hstack([vectors, unit(reduce(np.add, (pool[column] for column in nearest.T)))]))
