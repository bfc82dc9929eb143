"""The steps that clusterers are built from: trees, k-means, Gaussians and greedy merging."""

from collections.abc import Callable

import numpy as np

from wsi.runtime.compiled import compiled

# Given the affinities and each original cluster's current label, the two clusters to join next.
MergeCriterion = Callable[[np.ndarray, np.ndarray], tuple[int, int] | None]

_MIN_SCATTER = 1e-5  # Less is rounding error.
_MIN_VARIANCE = 1e-3  # As a share of the vectors' mean squared length.


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector to length one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def one_hot(labels: np.ndarray) -> np.ndarray:
    """Return a matrix of zeros and ones: a row for each item, a column for each label in use."""
    present, labels = np.unique(labels, return_inverse=True)
    return np.equal.outer(labels, np.arange(len(present))).astype(np.float32)


def tree(vectors: np.ndarray, linkage: str) -> np.ndarray:
    """Cluster unit vectors hierarchically by cosine distance; return SciPy's linkage matrix."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(vectors) < 2:
        return np.zeros((0, 4))
    distances = np.maximum(1 - squareform(vectors @ vectors.T, checks=False), 0)
    if linkage in ("ward", "centroid", "median"):
        distances = np.sqrt(2 * distances)
    return np.asarray(hierarchy.linkage(distances, linkage))


def cut_tree(merges: np.ndarray, number: int, *, min_size: int = 1) -> np.ndarray:
    """Cut a linkage matrix into `number` clusters of at least `min_size`, and return the labels.

    Leaves in smaller clusters get -1. If the tree has no such cut, `min_size` is halved.
    """
    leaves = len(merges) + 1
    children = merges[:, :2].astype(int)
    is_large = np.concatenate([np.ones(leaves), merges[:, 3]]) >= min_size
    gains = is_large[children].sum(axis=1) - is_large[leaves:]
    after_undoing = np.cumsum(np.concatenate([is_large[-1:], gains[::-1]]))
    if min_size > 1 and number not in after_undoing:
        return cut_tree(merges, number, min_size=min_size // 2)
    kept = len(merges) - int(np.argmax(after_undoing >= min(number, leaves)))
    root = np.arange(len(is_large))
    for merge in reversed(range(kept)):
        root[children[merge]] = root[leaves + merge]
    return np.where(is_large[root], root, -1)[:leaves]


def split_until(vectors: np.ndarray, labels: np.ndarray, number: int) -> np.ndarray:
    """Return labels with `number` clusters, by halving the most scattered with Ward's method.

    There are fewer only if the vectors within each cluster are all the same.
    """

    def scatter(label: int) -> float:
        own = vectors[labels == label]
        return float(((own - own.mean(axis=0)) ** 2).sum())

    labels = labels.copy()
    scatters = {label: scatter(label) for label in np.unique(labels[labels >= 0]).tolist()}
    while len(scatters) < number and max(scatters.values(), default=0) > _MIN_SCATTER:
        widest, new = max(scatters, key=scatters.__getitem__), max(scatters) + 1
        members = np.flatnonzero(labels == widest)
        halves = cut_tree(tree(vectors[members], "ward"), 2)
        labels[members[halves != halves[0]]] = new
        scatters |= {widest: scatter(widest), new: scatter(new)}
    return labels


def nest(
    coarse: np.ndarray, medium: np.ndarray, fine: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Make three labellings of the same items nest, and return them as rows. `medium` is kept.

    A medium cluster goes whole to the coarse cluster that has most of it. A fine cluster goes to
    the medium cluster that has most of it, and its other items join the largest fine cluster of
    their own medium cluster.

    >>> nest(*np.array([[0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1], [0, 0, 1, 2, 2, 0]])).tolist()
    [[0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0, 0, 1, 2, 2, 2]]
    """
    placed, levels = medium >= 0, np.full((3, len(medium)), -1)
    if not placed.any():
        return levels
    coarse, medium, fine = (
        np.unique(labels[placed], return_inverse=True)[1] for labels in (coarse, medium, fine)
    )
    weighted = one_hot(medium).T * (1 if weights is None else weights[placed] + 1e-3)
    overlap = weighted @ one_hot(fine)
    overlap *= overlap.argmax(axis=0) == np.arange(len(overlap))[:, None]
    fine = np.where(overlap[medium, fine] > 0, fine, overlap.argmax(axis=1)[medium])
    fine = np.unique(medium * (fine.max() + 1) + fine, return_inverse=True)[1]
    levels[:, placed] = (weighted @ one_hot(coarse)).argmax(axis=1)[medium], medium, fine
    return levels


def spherical_kmeans(vectors: np.ndarray, labels: np.ndarray, *, iterations: int) -> np.ndarray:
    """Refine `labels` by moving each vector to the centroid with the highest cosine."""
    for _ in range(iterations):
        before, labels = labels, (vectors @ unit(one_hot(labels).T @ vectors).T).argmax(axis=1)
        if np.array_equal(before, labels):
            break
    return labels


def posteriors(
    vectors: np.ndarray, prototypes: np.ndarray, offsets: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Return P(cluster | vector), proportional to prior * exp(vector · prototype + offset).

    The shape is (vectors, clusters). A zero vector gives no evidence, and gets the priors.
    """
    products = prototypes @ vectors.T  # Transposed, since numpy is slow along short rows.
    has_evidence = products.any(axis=0)
    has_evidence[~has_evidence] = vectors[~has_evidence].any(axis=1)
    scores = (products + offsets[:, None]) * has_evidence
    scores = scores + np.log(np.maximum(priors, 1e-300))[:, None]
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0)).T


def gaussians(
    vectors: np.ndarray, membership: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit a spherical Gaussian to each column of `membership`, all with the same variance.

    Returns the prototypes, offsets and priors that `posteriors` takes.

    The variance is measured along the directions in which the means differ. That of all
    directions would be far smaller, and make every answer certain.
    """
    sizes = np.maximum(membership.sum(axis=0), 1e-9)
    means = (membership.T.astype(vectors.dtype) @ vectors / sizes[:, None]).astype(np.float64)
    priors = sizes / sizes.sum()
    directions = means - priors @ means
    along = vectors @ directions.T.astype(vectors.dtype)
    spread = priors @ ((along**2).mean(axis=0) - priors @ (means @ directions.T) ** 2)
    variance = spread / max(priors @ (directions**2).sum(axis=1), 1e-30)
    scale = max(float(np.vdot(vectors, vectors)) / len(vectors), 1e-30)
    variance = max(variance, _MIN_VARIANCE * scale)
    return (means / variance).astype(np.float32), -(means**2).sum(axis=1) / (2 * variance), priors


def merge_greedily(
    affinities: np.ndarray, next_pair: MergeCriterion, min_clusters: int | None
) -> np.ndarray:
    """Join two clusters at a time, until `next_pair` returns None or `min_clusters` are left.

    Args:
        affinities: Shape (measures, clusters, clusters). The affinity of two merged clusters is
            the sum over their parts, as with the dot products of sums of vectors.

    Returns:
        The new label of each cluster, from 0.
    """
    affinities, labels = affinities.astype(float, order="C"), np.arange(affinities.shape[1])
    while affinities.shape[1] > (min_clusters or 1) and (pair := next_pair(affinities, labels)):
        affinities = _join(affinities, labels, int(min(pair)), int(max(pair)))
    return labels


@compiled
def _join(affinities: np.ndarray, labels: np.ndarray, keep: int, drop: int) -> np.ndarray:
    """Return the affinities with cluster `drop` added to the earlier `keep`. Updates `labels`."""
    measures, count, _ = affinities.shape
    joined = np.empty((measures, count - 1, count - 1))
    for measure in range(measures):
        for b in range(count):
            affinities[measure, keep, b] += affinities[measure, drop, b]
        for a in range(count - 1):
            old, new = affinities[measure, a + (a >= drop)], joined[measure, a]
            for b in range(count - 1):
                new[b] = old[b + (b >= drop)]
            new[keep] += old[drop]
    for place, label in enumerate(labels):
        labels[place] = keep if label == drop else label - (label > drop)
    return joined
