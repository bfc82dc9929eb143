"""The clusterer for a language model's vectors, in which even one vector is good evidence."""

from dataclasses import dataclass

import numpy as np

from wsi.clustering.base import Clusterer
from wsi.clustering.partitions import cut_tree, merge_greedily, one_hot, spherical_kmeans, tree
from wsi.errors import check_share

# All were fitted on the dev sets and on one-sense words.
_DEFAULT_THRESHOLD = 0.78  # As a share of the mean cosine.
_FIRST_CUT_MARGIN = 0.03  # The tree is cut this far above the threshold, and then merged.
_COARSE_MARGIN = 0.005  # Coarse clusters have a threshold that is lower by this.
_SMALL_SHARE_PENALTY, _SMALL_SIZE_BONUS, _SPLIT_BONUS = 0.035, 0.1, 0.02


@dataclass(frozen=True, kw_only=True)
class Linked(Clusterer):
    """Average link on cosine. The smaller a cluster's share, the further apart it must lie.

    Args:
        threshold: Groups with this mean cosine across them merge. A higher one gives more
            clusters. By default it is a fixed share of the mean cosine of all the vectors.
        smallest: The least share of a cluster; half as much for fine clusters.
    """

    threshold: float | None = None
    smallest: float = 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("smallest", self.smallest)

    def _cluster(self, vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        mean_cosine = float(np.sum(vectors.mean(axis=0) ** 2))
        threshold = _DEFAULT_THRESHOLD * mean_cosine if self.threshold is None else self.threshold
        merges = tree(vectors, "average")
        min_size = max(2, self.smallest * len(vectors) / (2 if self.granularity == "fine" else 1))
        if self.n_clusters:
            groups = cut_tree(merges, self.n_clusters, min_size=round(min_size))
            labels = _place_outliers(vectors, groups)
        elif self.granularity == "fine":
            # Halfway to the mean cosine, so that a word of close senses is split too.
            labels = _place_outliers(vectors, _cut(merges, (threshold + mean_cosine) / 2, min_size))
        else:
            groups = _place_outliers(vectors, _cut(merges, threshold + _FIRST_CUT_MARGIN, min_size))
            threshold -= _COARSE_MARGIN * (self.granularity == "coarse")
            labels = _merge(vectors, groups, threshold)
        return spherical_kmeans(vectors, labels, iterations=2)


def _cut(merges: np.ndarray, cosine: float, min_size: float) -> np.ndarray:
    """Label the groups that are linked at this cosine; those below `min_size` get -1."""
    from scipy.cluster.hierarchy import fcluster

    labels = fcluster(merges, 1 - cosine, "distance")
    return np.where(np.bincount(labels)[labels] >= min_size, labels, -1)


def _place_outliers(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return labels from 0, with each outlier in the group that it is most like."""
    placed = labels >= 0
    if not placed.any():
        return np.zeros(len(labels), int)
    membership = one_hot(labels[placed])
    means = membership.T @ vectors[placed] / membership.sum(axis=0)[:, None]
    nearest = (vectors @ means.T).argmax(axis=1)
    nearest[placed] = membership.argmax(axis=1)
    return nearest


def _merge(vectors: np.ndarray, groups: np.ndarray, threshold: float) -> np.ndarray:
    """Merge groups while the mean cosine across two, corrected for size, reaches the threshold."""

    def next_pair(products: np.ndarray, labels: np.ndarray) -> tuple[int, int] | None:
        sizes = np.bincount(labels[groups])
        smaller = np.minimum.outer(sizes, sizes)
        scores = products[0] / np.outer(sizes, sizes) - _SPLIT_BONUS - _SMALL_SIZE_BONUS / smaller
        scores += _SMALL_SHARE_PENALTY * np.sqrt(len(vectors) / smaller)
        np.fill_diagonal(scores, -np.inf)
        return divmod(int(scores.argmax()), len(sizes)) if scores.max() >= threshold else None

    sums = one_hot(groups).T @ vectors
    return merge_greedily((sums @ sums.T)[None], next_pair, 1)[groups]
