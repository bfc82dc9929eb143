"""The default clusterer: make too many groups, then merge all that are not distinct."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from wsi.clustering.partitions import cut_tree, spherical_kmeans, tree
from wsi.induction.contract import Task
from wsi.induction.tagger import gaussians, one_hot, posteriors
from wsi.runtime.compiled import compiled
from wsi.vectors.encoders import check_share
from wsi.vectors.space import unit

# Fitted on the dev sets and on pseudowords.
_GROUPS, _USAGES_A_GROUP = 30, 3
_COMPONENTS, _WARD_SAMPLE = 20, 500
_SELF_SIMILARITY, _LEAST_COHESION = 0.9, 0.005
_LOOSER_WEIGHT = 0.63
_DOUBT_OF_FEW, _DOUBT_OF_RARE = 0.38, 0.044
_COARSE_DOUBT = 0.015
_FINE_CUT, _NEIGHBOURS = 0.87, 30


@dataclass(frozen=True, kw_only=True)
class Distinct:
    """Senses are groups of usages whose mean contexts have little in common.

    Unrelated usages must have a cosine near zero, as they do in our encoders' vectors.

    Args:
        threshold: Two groups are one sense if their `likeness` reaches this. Higher splits more.
        smallest: The least share of a sense.
    """

    threshold: float = 0.62
    smallest: float = 0.015

    def __post_init__(self) -> None:
        check_share("smallest", self.smallest)

    def cluster(self, vectors: np.ndarray, task: Task) -> np.ndarray:
        vectors = unit(vectors)
        number = max(min(_GROUPS, len(vectors) // _USAGES_A_GROUP), task.senses or 1)
        merged = self._merged(vectors, _groups(vectors, number, task.seed), task)
        labels = _settled(vectors, np.unique(merged, return_inverse=True)[1])
        if task.granularity == "fine" and not task.senses:
            return self._subdivided(_with_neighbours(vectors, task.borrowed), labels)
        return labels

    def _merged(self, vectors: np.ndarray, groups: np.ndarray, task: Task) -> np.ndarray:
        membership = one_hot(groups)
        sums, sizes = (membership.T @ vectors).astype(float), membership.sum(axis=0, dtype=float)
        threshold = self.threshold - _COARSE_DOUBT * (task.granularity == "coarse")
        limits = -np.inf if task.senses else threshold, task.senses or 1, self._fewest(vectors)
        heirs = np.arange(len(sizes))
        _merge(sums @ sums.T, sizes, len(vectors), *limits, heirs)
        return heirs[membership.argmax(axis=1)]

    def _subdivided(self, vectors: np.ndarray, senses: np.ndarray) -> np.ndarray:
        """Each sense divided by average link, where its parts are less alike than usual."""
        from scipy.cluster.hierarchy import fcluster

        count = len(vectors)
        usual = (np.sum(vectors.sum(axis=0) ** 2) - count) / max(count * (count - 1), 1)
        labels = senses * (count + 1)
        for sense in np.unique(senses):
            own = vectors[senses == sense]
            if len(own) < 2 * self._fewest(vectors):
                continue
            parts = one_hot(fcluster(tree(own, "average"), 1 - _FINE_CUT * usual, "distance"))
            parts = parts[:, parts.sum(axis=0) >= self._fewest(vectors)]
            if parts.size:
                nearest = (own @ (parts.T @ own / parts.sum(axis=0)[:, None]).T).argmax(axis=1)
                labels[senses == sense] += np.where(
                    parts.any(axis=1), parts.argmax(axis=1), nearest
                )
        return labels

    def _fewest(self, vectors: np.ndarray) -> float:
        return max(2.0, self.smallest * len(vectors))


@compiled
def likeness(products: np.ndarray, sizes: np.ndarray, a: int, b: int, total: float) -> float:
    """The mean cosine across two groups of usages over that within them.

    It is near one for two halves of a sense, however loose, and near zero for unrelated senses.
    The looser group weighs more, since a narrow topic inside a broad sense is no sense of its
    own. A group of few usages or a small share needs stronger evidence. `products` are the dot
    products of the groups' sums.
    """
    within_a = max((products[a, a] / sizes[a] - _SELF_SIMILARITY) / sizes[a], _LEAST_COHESION)
    within_b = max((products[b, b] / sizes[b] - _SELF_SIMILARITY) / sizes[b], _LEAST_COHESION)
    tighter, looser = max(within_a, within_b), min(within_a, within_b)
    ratio = products[a, b] / sizes[a] / sizes[b] / (tighter * (looser / tighter) ** _LOOSER_WEIGHT)
    smaller = min(sizes[a], sizes[b])
    return ratio + _DOUBT_OF_FEW / smaller + _DOUBT_OF_RARE * np.sqrt(total / smaller)


@compiled
def _merge(
    products: np.ndarray,
    sizes: np.ndarray,
    total: int,
    threshold: float,
    senses: int,
    fewest: float,
    heirs: np.ndarray,
) -> None:
    """Join the likest two groups while they reach the threshold. `heirs` follows each group."""
    for _ in range(len(sizes) - senses):
        best, keep, drop = -np.inf, 0, 0
        for a in range(len(sizes)):
            for b in range(a + 1, len(sizes)):
                if heirs[a] == a and heirs[b] == b:
                    too_small = min(sizes[a], sizes[b]) < fewest
                    alike = likeness(products, sizes, a, b, total) + 100 * too_small
                    if alike > best:
                        best, keep, drop = alike, a, b
        if best < threshold:
            break
        for other in range(len(sizes)):
            products[keep, other] += products[drop, other]
        for other in range(len(sizes)):
            products[other, keep] += products[other, drop]
            heirs[other] = keep if heirs[other] == drop else heirs[other]
        sizes[keep] += sizes[drop]


def _groups(vectors: np.ndarray, number: int, seed: int) -> np.ndarray:
    """Ward's clusters of a sample, refined by k-means, on the leading principal components.

    A single context is mostly noise. The components hold what many contexts have in common.
    """
    centred = unit(vectors - vectors.mean(axis=0))
    if len(centred) < centred.shape[1]:
        variances, scores = _leading(centred @ centred.T)
        main = unit(scores * variances)
    else:
        variances, axes = _leading(centred.T @ centred)
        main = unit(centred @ axes * np.sqrt(variances))
    sample = main[np.random.default_rng(seed).permutation(len(main))[: max(_WARD_SAMPLE, number)]]
    centres = unit(one_hot(cut_tree(tree(sample, "ward"), number)).T @ sample)
    return spherical_kmeans(main, (main @ centres.T).argmax(axis=1), iterations=5)


def _with_neighbours(vectors: np.ndarray, borrowed: np.ndarray | None) -> np.ndarray:
    """Each vector joined with the mean of the usages most like it, ours or the background's."""
    pool = vectors if borrowed is None else np.vstack([vectors, borrowed])
    number = min(_NEIGHBOURS, len(pool) // 16)
    if number < 2:
        return vectors
    centred = unit(pool - pool.mean(axis=0))
    nearest = np.argpartition(-(centred[: len(vectors)] @ centred.T), number, axis=1)[:, :number]
    return unit(np.hstack([vectors, unit(reduce(np.add, (pool[column] for column in nearest.T)))]))


def _leading(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    wanted = max(len(products) - _COMPONENTS, 0), len(products) - 1
    values, vectors = eigh(products.T, subset_by_index=wanted, overwrite_a=True, check_finite=False)
    return np.maximum(values, 0), vectors


def _settled(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Let each usage move to the sense that the tagger would give it, unless that empties one."""
    for _ in range(5):
        if (membership := one_hot(labels)).shape[1] == 1:
            return np.zeros(len(labels), int)
        moved = posteriors(vectors, *gaussians(vectors, membership)).argmax(axis=1)
        if len(np.unique(moved)) < membership.shape[1] or np.array_equal(moved, labels):
            break
        labels = moved
    return labels
