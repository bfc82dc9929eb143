"""The classic clusterers of context vectors, and rules for their number (Navigli 2009, §4.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wsi.clustering.base import Clusterer
from wsi.clustering.distinct import Distinct
from wsi.clustering.partitions import (
    cut_tree,
    gaussians,
    one_hot,
    posteriors,
    spherical_kmeans,
    tree,
    unit,
)
from wsi.errors import check_share, unknown

STOPPING_RULES = ("distinct", "pk2", "pk3", "bic")
LINKAGES = ("average", "complete", "single", "weighted", "ward", "centroid", "median")
_MAX_CLUSTERS = 12  # The rules pk2, pk3 and bic try no more.

Partitioner = Callable[[int], np.ndarray]  # From a number of clusters to the labels.


def i2(vectors: np.ndarray, labels: np.ndarray) -> float:
    """CLUTO's I2 criterion: the sum of the unit vectors' cosines with their centroids."""
    return float(np.linalg.norm(one_hot(labels).T @ vectors, axis=1).sum())


def pk2(criterion: Sequence[float]) -> int:
    """Choose the number of clusters k by PK2, cr(k) / cr(k - 1) (Pedersen and Kulkarni 2006).

    `criterion` holds cr at k = 1, 2, ...

    >>> pk2([10, 16, 20, 20.2, 20.4, 20.6])
    2
    """
    values = np.maximum(criterion, 1e-12)
    return _smallest_outlier(values[1:] / values[:-1])


def pk3(criterion: Sequence[float]) -> int:
    """As `pk2`, but by PK3: 2 cr(k) / (cr(k - 1) + cr(k + 1))."""
    values = np.maximum(criterion, 1e-12)
    return _smallest_outlier(2 * values[1:-1] / (values[:-2] + values[2:]))


def _smallest_outlier(ratios: np.ndarray) -> int:
    """The k, from 2, with the least ratio of 1 or more beyond a standard deviation of the mean."""
    if len(ratios) < 2:
        return 1
    stands_out = (ratios >= 1) & (np.abs(ratios - ratios.mean()) > ratios.std(ddof=1) + 1e-9)
    return 2 + int(np.argmin(np.where(stands_out, ratios, np.inf))) if stands_out.any() else 1


def bic(vectors: np.ndarray, labels: np.ndarray) -> float:
    """The Bayesian information criterion of spherical Gaussians (Pelleg and Moore 2000)."""
    membership = one_hot(labels).astype(float)
    sizes, (count, dimensions) = membership.sum(axis=0), vectors.shape
    residuals = vectors - membership @ (membership.T @ vectors / sizes[:, None])
    variance = max(float((residuals**2).mean()), 1e-9)
    likelihood = sizes @ np.log(sizes / count) - count * dimensions / 2 * np.log(variance)
    return float(len(sizes) * (dimensions + 1) * np.log(count) - 2 * likelihood)


@dataclass(frozen=True, kw_only=True)
class _WithStoppingRule(Clusterer):
    """Base of the algorithms that need a number of clusters: `n_clusters`, or else `stop`'s."""

    stop: str = "distinct"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stop not in STOPPING_RULES:
            raise unknown("stopping rule", self.stop, STOPPING_RULES)

    def _cluster(self, vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        partition = cache(self._partitioner(vectors))
        number = self.n_clusters or self._choose_number(vectors, background, partition)
        return partition(min(number, len(vectors)))

    def _choose_number(
        self, vectors: np.ndarray, background: np.ndarray | None, partition: Partitioner
    ) -> int:
        if self.stop == "distinct":
            default = Distinct(granularity=self.granularity, seed=self.seed)
            return int(default.fit_predict(vectors, background=background).max()) + 1
        most = max(1, min(_MAX_CLUSTERS, len(vectors) // 2))
        candidates = [partition(number) for number in range(1, most + 1)]
        if self.stop == "bic":
            number = 1 + int(np.argmin([bic(vectors, labels) for labels in candidates]))
        else:
            rule = pk2 if self.stop == "pk2" else pk3
            number = rule([i2(vectors, labels) for labels in candidates])
        return {"coarse": (number + 1) // 2, "medium": number, "fine": 2 * number}[self.granularity]

    def _partitioner(self, vectors: np.ndarray) -> Partitioner:
        raise NotImplementedError

    def _best_of(self, restarts: int, once: Callable, vectors: np.ndarray) -> Partitioner:
        """Call `once(number, random)` repeatedly, and keep the most and the tightest clusters."""

        def partition(number: int) -> np.ndarray:
            random = np.random.default_rng(self.seed)
            tries = [once(number, random) for _ in range(max(restarts, 1) if number > 1 else 1)]
            return max(tries, key=lambda labels: (len(set(labels)), i2(vectors, labels)))

        return partition


@dataclass(frozen=True, kw_only=True)
class EM(_WithStoppingRule):
    """Context-group discrimination (Schütze 1998).

    Group-average clustering of a random `start` of the vectors gives the first means, and EM
    refines them. Our Gaussians share one variance, which few usages can still estimate. Schütze
    reports the mean of his restarts; we keep the one whose clusters are tightest.
    """

    start: int = 50
    iterations: int = 5
    restarts: int = 10

    def _partitioner(self, vectors: np.ndarray) -> Partitioner:
        def once(number: int, random: np.random.Generator) -> np.ndarray:
            sample = vectors[random.permutation(len(vectors))[: max(self.start, 2 * number)]]
            labels = cut_tree(tree(sample, "average"), number, min_size=2)
            means = unit(one_hot(labels[labels >= 0]).T @ sample[labels >= 0])
            membership = one_hot((vectors @ means.T).argmax(axis=1))
            for _ in range(self.iterations):
                membership = posteriors(vectors, *gaussians(vectors, membership))
            return np.asarray(membership.argmax(axis=1))

        return self._best_of(self.restarts, once, vectors)


@dataclass(frozen=True, kw_only=True)
class KMeans(_WithStoppingRule):
    """Spherical k-means (Dhillon and Modha 2001), started by k-means++: the best of `restarts`."""

    restarts: int = 10

    def _partitioner(self, vectors: np.ndarray) -> Partitioner:
        from sklearn.cluster import kmeans_plusplus

        def once(number: int, random: np.random.Generator) -> np.ndarray:
            centres, _ = kmeans_plusplus(vectors, number, random_state=int(random.integers(2**31)))
            return spherical_kmeans(vectors, (vectors @ centres.T).argmax(axis=1), iterations=30)

        return self._best_of(self.restarts, once, vectors)


@dataclass(frozen=True, kw_only=True)
class Agglomerative(_WithStoppingRule):
    """Hierarchical clustering on cosine distance (Pedersen and Bruce 1997).

    Args:
        linkage: One of SciPy's, such as `average` or `ward`.
        smallest: The least share of a cluster. The vectors of smaller ones are outliers.
    """

    linkage: str = "average"
    smallest: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.linkage not in LINKAGES:
            raise unknown("linkage", self.linkage, LINKAGES)
        check_share("smallest", self.smallest)

    def _partitioner(self, vectors: np.ndarray) -> Partitioner:
        merges = tree(vectors, self.linkage)
        min_size = max(2, round(self.smallest * len(vectors)))
        return lambda number: cut_tree(merges, number, min_size=min_size)
