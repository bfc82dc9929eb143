"""Steps that several clusterers share."""

import numpy as np

from wsi.induction.tagger import one_hot
from wsi.vectors.space import unit

_LEAST_SCATTER = 1e-5  # Less is rounding.


def tree(vectors: np.ndarray, linkage: str) -> np.ndarray:
    """SciPy's table of merges for unit vectors, by cosine distance or its Euclidean equivalent."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(vectors) < 2:
        return np.zeros((0, 4))
    distances = np.maximum(1 - squareform(vectors @ vectors.T, checks=False), 0)
    if linkage in ("ward", "centroid", "median"):
        distances = np.sqrt(2 * distances)
    return np.asarray(hierarchy.linkage(distances, linkage))


def cut_tree(merges: np.ndarray, number: int, *, smallest: int = 1) -> np.ndarray:
    """Undo the last merges until `number` clusters have the `smallest` size; the rest get -1.

    If the tree has no such cut, smaller clusters count.
    """
    leaves = len(merges) + 1
    children = merges[:, :2].astype(int)
    is_large = np.concatenate([np.ones(leaves), merges[:, 3]]) >= smallest
    gains = is_large[children].sum(axis=1) - is_large[leaves:]
    after_undoing = np.cumsum(np.concatenate([is_large[-1:], gains[::-1]]))
    if smallest > 1 and number not in after_undoing:
        return cut_tree(merges, number, smallest=smallest // 2)
    kept = len(merges) - int(np.argmax(after_undoing >= min(number, leaves)))
    root = np.arange(len(is_large))
    for merge in reversed(range(kept)):
        root[children[merge]] = root[leaves + merge]
    return np.where(is_large[root], root, -1)[:leaves]


def split_until(vectors: np.ndarray, labels: np.ndarray, number: int) -> np.ndarray:
    """Halve the most scattered cluster by Ward's method until there are `number`, or none differ.

    Refining clusters can empty some, which leaves fewer than were asked for.
    """

    def scatter(label: int) -> float:
        own = vectors[labels == label]
        return float(((own - own.mean(axis=0)) ** 2).sum())

    labels = labels.copy()
    scatters = {label: scatter(label) for label in np.unique(labels[labels >= 0]).tolist()}
    while len(scatters) < number and max(scatters.values(), default=0) > _LEAST_SCATTER:
        widest, new = max(scatters, key=scatters.__getitem__), max(scatters) + 1
        members = np.flatnonzero(labels == widest)
        halves = cut_tree(tree(vectors[members], "ward"), 2)
        labels[members[halves != halves[0]]] = new
        scatters |= {widest: scatter(widest), new: scatter(new)}
    return labels


def spherical_kmeans(vectors: np.ndarray, labels: np.ndarray, *, iterations: int) -> np.ndarray:
    """Move each vector to the centroid with the highest cosine, until none moves."""
    for _ in range(iterations):
        before, labels = labels, (vectors @ unit(one_hot(labels).T @ vectors).T).argmax(axis=1)
        if np.array_equal(before, labels):
            break
    return labels
