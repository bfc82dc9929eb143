"""The classic clusterers of context vectors (survey §4.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from wsi.clustering.distinct import Distinct
from wsi.clustering.partitions import cut_tree, spherical_kmeans, tree
from wsi.errors import WsiError, unknown
from wsi.induction.contract import Task
from wsi.induction.tagger import gaussians, one_hot, posteriors
from wsi.text import counted
from wsi.vectors.encoders import check_share
from wsi.vectors.space import unit

RULES = ("distinct", "pk2", "pk3", "bic")
_MOST = 12

LINKAGES = ("average", "complete", "single", "weighted", "ward", "centroid", "median")


def number_of_senses(
    rule: str, vectors: np.ndarray, into: Callable[[int], np.ndarray], task: Task
) -> int:
    """The number that `rule` picks among the clusterings `into(1)`, `into(2)` and so on."""
    if rule == "distinct":
        return len(np.unique(Distinct().cluster(vectors, task)))
    most = max(1, min(_MOST, len(vectors) // 2))
    clusterings = [into(number) for number in range(1, most + 1)]
    if rule == "bic":
        number = 1 + int(np.argmin([bic(vectors, labels) for labels in clusterings]))
    else:
        number = (pk2 if rule == "pk2" else pk3)([i2(vectors, labels) for labels in clusterings])
    return {"coarse": (number + 1) // 2, "medium": number, "fine": 2 * number}[task.granularity]


def i2(vectors: np.ndarray, labels: np.ndarray) -> float:
    """CLUTO's I2 criterion: the sum of the unit vectors' cosines with their centroids."""
    return float(np.linalg.norm(one_hot(labels).T @ vectors, axis=1).sum())


def pk2(criterion: Sequence[float]) -> int:
    """SenseClusters' PK2, cr(k) / cr(k - 1), for a criterion at k = 1, 2, ...

    >>> pk2([10, 16, 20, 20.2, 20.4, 20.6])
    2
    """
    values = np.maximum(criterion, 1e-12)
    return _least_outstanding(values[1:] / values[:-1])


def pk3(criterion: Sequence[float]) -> int:
    """SenseClusters' PK3, 2 cr(k) / (cr(k - 1) + cr(k + 1))."""
    values = np.maximum(criterion, 1e-12)
    return _least_outstanding(2 * values[1:-1] / (values[:-2] + values[2:]))


def _least_outstanding(ratios: np.ndarray) -> int:
    """The k, from 2, with the smallest ratio of 1 or more that is a deviation from the mean."""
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


class Clusterer(Protocol):
    def cluster(self, vectors: np.ndarray, task: Task) -> np.ndarray:
        """A label for each vector; a negative one leaves the vector to the tagger."""


@dataclass(frozen=True, kw_only=True)
class _NeedsNumber:
    """A clusterer that is told how many clusters to make: by the user, or by the rule `stop`."""

    stop: str = "distinct"

    def __post_init__(self) -> None:
        if self.stop not in RULES:
            raise unknown("stopping rule", self.stop, RULES)

    def cluster(self, vectors: np.ndarray, task: Task) -> np.ndarray:
        vectors = unit(vectors)
        into = cache(self._partitioner(vectors, task.seed))
        number = task.senses or number_of_senses(self.stop, vectors, into, task)
        return into(min(number, len(vectors)))

    def _partitioner(self, vectors: np.ndarray, seed: int) -> Callable[[int], np.ndarray]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class EM(_NeedsNumber):
    """Context-group discrimination (Schütze 1998).

    Group-average clustering of a random `start` of the vectors gives the first means, and EM
    refines them. Our Gaussians share one variance, which few usages can still estimate. Schütze
    reports the mean of his restarts; we keep the one whose clusters are tightest.
    """

    start: int = 50
    iterations: int = 5
    restarts: int = 10

    def _partitioner(self, vectors: np.ndarray, seed: int) -> Callable[[int], np.ndarray]:
        def once(number: int, random: np.random.Generator) -> np.ndarray:
            sample = vectors[random.permutation(len(vectors))[: max(self.start, 2 * number)]]
            labels = cut_tree(tree(sample, "average"), number, smallest=2)
            means = unit(one_hot(labels[labels >= 0]).T @ sample[labels >= 0])
            membership = one_hot((vectors @ means.T).argmax(axis=1))
            for _ in range(self.iterations):
                membership = posteriors(vectors, *gaussians(vectors, membership))
            return np.asarray(membership.argmax(axis=1))

        return lambda number: _best(once, number, vectors, self.restarts, seed)


@dataclass(frozen=True, kw_only=True)
class KMeans(_NeedsNumber):
    """Spherical k-means (Dhillon and Modha 2001), started by k-means++."""

    restarts: int = 10

    def _partitioner(self, vectors: np.ndarray, seed: int) -> Callable[[int], np.ndarray]:
        from sklearn.cluster import kmeans_plusplus

        def once(number: int, random: np.random.Generator) -> np.ndarray:
            centres, _ = kmeans_plusplus(vectors, number, random_state=int(random.integers(2**31)))
            return spherical_kmeans(vectors, (vectors @ centres.T).argmax(axis=1), iterations=30)

        return lambda number: _best(once, number, vectors, self.restarts, seed)


def _best(
    once: Callable[[int, np.random.Generator], np.ndarray],
    number: int,
    vectors: np.ndarray,
    restarts: int,
    seed: int,
) -> np.ndarray:
    random = np.random.default_rng(seed)
    tries = [once(number, random) for _ in range(max(restarts, 1) if number > 1 else 1)]
    return max(tries, key=lambda labels: (len(set(labels)), i2(vectors, labels)))


@dataclass(frozen=True, kw_only=True)
class Agglomerative(_NeedsNumber):
    """SciPy's hierarchical clustering on cosine distance (Pedersen and Bruce 1997).

    Stray usages leave the tree first, so a cut counts only clusters with a `smallest` share.
    """

    linkage: str = "average"
    smallest: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.linkage not in LINKAGES:
            raise unknown("linkage", self.linkage, LINKAGES)
        check_share("smallest", self.smallest)

    def _partitioner(self, vectors: np.ndarray, seed: int) -> Callable[[int], np.ndarray]:
        merges = tree(vectors, self.linkage)
        smallest = max(2, round(self.smallest * len(vectors)))
        return lambda number: cut_tree(merges, number, smallest=smallest)


@dataclass(frozen=True)
class OwnClusterer:
    """A user's scikit-learn clusterer, or function from vectors to labels.

    An estimator is given the task's number of senses, and its seed unless it has one.
    """

    algorithm: Any

    def cluster(self, vectors: np.ndarray, task: Task) -> np.ndarray:
        from sklearn.base import clone

        run, is_told = self.algorithm, False
        if hasattr(run, "fit_predict"):
            estimator = clone(run, safe=False)
            if hasattr(estimator, "set_params"):
                number = _number_parameters(estimator, task.senses, len(vectors))
                estimator.set_params(**_seed_parameters(estimator, task.seed), **number)
                is_told = bool(number)
            run = estimator.fit_predict
        labels = np.asarray(run(vectors))
        if labels.shape != (len(vectors),):
            raise WsiError(f"The clusterer gave {labels.shape} labels for {len(vectors)} vectors.")
        if labels.dtype.kind not in "iu":
            labels = np.unique(labels, return_inverse=True)[1]
        found = len(np.unique(labels[labels >= 0]))
        if task.senses and not is_told and found != task.senses:
            raise WsiError(
                f"Your clusterer cannot be told to find {counted(task.senses, 'sense')}, and found "
                f"{found}. Leave out `senses`, or give an estimator that has `n_clusters`."
            )
        return labels


def _seed_parameters(estimator: Any, seed: int) -> dict[str, int]:
    parameters = estimator.get_params()
    return {n: seed for n in parameters if n.endswith("random_state") and parameters[n] is None}


def _number_parameters(estimator: Any, senses: int | None, vectors: int) -> dict[str, Any]:
    """The parameters that make an estimator, or a pipeline's last step, find so many clusters."""
    prefix = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
    known = estimator.get_params()
    names = [prefix + name for name in ("n_clusters", "n_components") if prefix + name in known]
    if not senses or not names:
        return {}
    rival = f"{prefix}distance_threshold"  # scikit-learn takes either this or a number.
    return {names[0]: min(senses, vectors)} | ({rival: None} if rival in known else {})
