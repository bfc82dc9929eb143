"""What all clusterers of vectors have in common, and the adapter for a user's own."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from wsi.clustering.partitions import nest, unit
from wsi.errors import WsiError, unknown
from wsi.text import counted

GRANULARITIES = ("coarse", "medium", "fine")
_SET_BY_RUN = {"set_by_run": True}  # A run has options for these, so `--set` does not offer them.


@dataclass(frozen=True)
class Hints:
    """What a clusterer may use besides the vectors."""

    sources: np.ndarray  # Vectors with the same number are alike for that reason.
    views: Sequence[np.ndarray] = ()  # The same items by each kind of evidence: see `merge_rule`.
    background: np.ndarray | None = None  # More unit vectors of the same kind.
    share: float = 1.0  # The vectors' part of all that are clustered for the word.


@dataclass(frozen=True)
class Clusterer:
    """Base of our clusterers, which compare vectors by their cosine.

    Args:
        n_clusters: How many clusters to make. By default the clusterer chooses, perhaps one.
        granularity: `coarse`, `medium` or `fine`: whether it chooses fewer or more.
        seed: The same vectors and seed give the same labels.
    """

    n_clusters: int | None = field(default=None, metadata=_SET_BY_RUN)
    _: KW_ONLY
    granularity: str = field(default="medium", metadata=_SET_BY_RUN)
    seed: int = field(default=0, metadata=_SET_BY_RUN)

    def __post_init__(self) -> None:
        check_options(self.n_clusters, self.granularity, self.seed)

    def fit_predict(self, vectors: Any, *, background: np.ndarray | None = None) -> np.ndarray:
        """Return a label from 0 for each row of `vectors`, or -1 for an outlier.

        `background` holds more unit vectors of the same kind. They get no labels, but may help to
        tell fine clusters apart.
        """
        vectors = np.asarray(vectors)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise WsiError(f"Give a matrix of finite numbers. This has shape {vectors.shape}.")
        labels = self._cluster(unit(vectors), background)
        return np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))

    def fit_tree(self, vectors: np.ndarray, hints: Hints) -> np.ndarray:
        """Return nested labels, shape (3, vectors): the coarse, the medium and the fine ones."""
        if self.n_clusters:
            return np.tile(self.fit_predict(vectors), (3, 1))
        at_level = (replace(self, granularity=level) for level in GRANULARITIES)
        return nest(*(own.fit_predict(vectors, background=hints.background) for own in at_level))

    def _cluster(self, vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        """Return any whole number for each unit vector, a negative one for an outlier."""
        raise NotImplementedError


def check_options(n_clusters: int | None, granularity: str, seed: int) -> None:
    """Raise if one of the options that every clusterer takes is out of range."""
    if granularity not in GRANULARITIES:
        raise unknown("granularity", granularity, GRANULARITIES)
    if n_clusters is not None and n_clusters < 1:
        raise WsiError(f"The number of senses must be 1 or more, not {n_clusters}.")
    if not 0 <= seed < 2**32:
        raise WsiError(f"The seed must lie between 0 and {2**32 - 1}, not {seed}.")


@dataclass(frozen=True, kw_only=True)
class OwnClusterer(Clusterer):
    """Adapter for a user's scikit-learn clusterer, or function from vectors to labels.

    It gets the vectors unchanged. A copy of an estimator is set to `n_clusters`, and to `seed`
    unless it has a seed of its own.
    """

    algorithm: Any

    def fit_predict(self, vectors: Any, *, background: np.ndarray | None = None) -> np.ndarray:
        from sklearn.base import clone

        cluster, number = self.algorithm, {}
        if hasattr(cluster, "fit_predict"):
            estimator = clone(cluster, safe=False)
            if hasattr(estimator, "set_params"):
                number = _number_parameters(estimator, self.n_clusters, len(vectors))
                estimator.set_params(**_seed_parameters(estimator, self.seed), **number)
            cluster = estimator.fit_predict
        labels = np.asarray(cluster(vectors))
        if labels.shape != (len(vectors),):
            raise WsiError(f"The clusterer gave {labels.shape} labels for {len(vectors)} vectors.")
        if labels.dtype.kind not in "iu":
            labels = np.unique(labels, return_inverse=True)[1]
        found = len(np.unique(labels[labels >= 0]))
        if self.n_clusters and not number and found != self.n_clusters:
            raise WsiError(
                f"Your clusterer cannot be told to find {counted(self.n_clusters, 'sense')}, and "
                f"found {found}. Leave out `senses`, or give an estimator that has `n_clusters`."
            )
        return labels

    def fit_tree(self, vectors: np.ndarray, hints: Hints) -> np.ndarray:
        return np.tile(self.fit_predict(vectors), (3, 1))


def as_clusterer(given: Any) -> Clusterer:
    """Return one of our clusterers as it is, and a user's own inside the adapter."""
    if isinstance(given, Clusterer):
        return given
    if isinstance(given, type) or not (hasattr(given, "fit_predict") or callable(given)):
        raise WsiError(
            f"{given!r} is no clusterer. Give an object with fit_predict, such as KMeans(2), "
            "or a function from vectors to labels."
        )
    return OwnClusterer(algorithm=given)


def _seed_parameters(estimator: Any, seed: int) -> dict[str, int]:
    parameters = estimator.get_params()
    return {n: seed for n in parameters if n.endswith("random_state") and parameters[n] is None}


def _number_parameters(estimator: Any, n_clusters: int | None, n_vectors: int) -> dict[str, Any]:
    """The parameters that make an estimator, or a pipeline's last step, find so many clusters."""
    prefix = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
    known = estimator.get_params()
    names = [prefix + name for name in ("n_clusters", "n_components") if prefix + name in known]
    if not n_clusters or not names:
        return {}
    rival = f"{prefix}distance_threshold"  # scikit-learn takes either this or a number.
    return {names[0]: min(n_clusters, n_vectors)} | ({rival: None} if rival in known else {})
