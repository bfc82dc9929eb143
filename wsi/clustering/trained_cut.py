"""The clusterer of `substitutes`: an average-link tree, cut by a trained rule.

At each merge of the tree, a logistic regression gives the odds that the smaller branch is a sense
of its own. `scripts/fit_model_weights.py` fits it on words with known senses.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from wsi.clustering.base import GRANULARITIES, Hints
from wsi.clustering.linked import Linked
from wsi.clustering.partitions import nest, spherical_kmeans, tree, unit
from wsi.errors import unknown

# For coarse, medium and fine: a branch with higher log odds is cut off. Chosen on the dev sets.
MIN_ODDS = (0.0, -0.4, -1.4)
_SAME_SOURCE_WEIGHT = 0.1  # Two usages from one source are alike whatever their senses.
_PRIOR_PAIRS = 0.5  # A mean distance is smoothed by this many pairs at the mean of all.
_N_NEIGHBOURS = 5
_FEW_ITEMS = 40  # Fewer need stronger evidence. Among more, two alike are no cluster.
# The last two are distances. The others stay the same if all distances are scaled.
FEATURES = (
    "few items",
    *("smaller size", "larger size", "total size", "share of the word", "1 / smaller size"),
    *("sources of the smaller", "neighbours within", "neighbours outward", "neighbours inward"),
    *("across / larger", "across / smaller", "across / all", "outside / smaller"),
    *("across", "all"),
)


@cache
def trained_weights() -> dict[str, list[float]]:
    """Load the rules by name. Each is a weight for each feature, then a bias."""
    return json.loads((files(__package__) / "trained_cut.json").read_text("utf-8"))


class Merges(NamedTuple):
    """The merges of a tree that join two large branches, the last first.

    With the items in `order`, a merge's larger branch runs from its `start` to its `middle`, and
    the smaller one from there to its `end`.
    """

    order: np.ndarray
    start: np.ndarray
    middle: np.ndarray
    end: np.ndarray

    @classmethod
    def of(cls, linkage: np.ndarray, min_size: float) -> "Merges":
        """Take the merges of a SciPy linkage matrix whose branches have `min_size` items each."""
        count = len(linkage) + 1
        sizes = np.r_[np.ones(count), linkage[:, 3]].astype(int).tolist()
        starts, bounds = [0] * len(sizes), []
        for node in reversed(range(count, len(sizes))):
            larger, smaller = sorted(map(int, linkage[node - count, :2]), key=lambda n: -sizes[n])
            starts[larger], starts[smaller] = starts[node], starts[node] + sizes[larger]
            if sizes[smaller] >= min_size:
                bounds.append((starts[node], starts[smaller], starts[node] + sizes[node]))
        return cls(np.argsort(starts[:count]), *np.array(bounds, int).reshape(-1, 3).T)

    def branches(self) -> tuple[np.ndarray, np.ndarray]:
        """Return masks of the larger and of the smaller branches, shape (merges, items)."""
        places = np.argsort(self.order)
        start, middle, end = (places >= bound[:, None] for bound in self[1:])
        return (start ^ middle).astype(np.float32), (middle ^ end).astype(np.float32)

    def labels(self, is_cut: np.ndarray) -> np.ndarray:
        """Return each item's cluster if the smaller branches of the merges `is_cut` are cut off."""
        ordered = np.zeros(len(self.order), int)
        for middle, end in zip(self.middle[is_cut], self.end[is_cut], strict=True):
            ordered[middle:end] = middle
        return ordered[np.argsort(self.order)]


def merge_features(vectors: np.ndarray, merges: Merges, hints: Hints) -> np.ndarray:
    """Describe each merge by the `FEATURES`. A distance is one minus a cosine."""
    larger, smaller = merges.branches()
    larger_size, smaller_size = larger.sum(axis=1), smaller.sum(axis=1)
    distances, is_same_source = 1 - vectors @ vectors.T, hints.sources[:, None] == hints.sources
    weights = np.where(is_same_source, np.float32(_SAME_SOURCE_WEIGHT), np.float32(1))
    np.fill_diagonal(weights, 0)
    weighted = distances * weights
    overall = max(float(weighted.sum() / weights.sum()), 1e-6)

    def total(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.asarray((rows @ matrix * columns).sum(axis=1))

    def mean_distance(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pairs = total(weights, rows, columns) + _PRIOR_PAIRS
        mean = (total(weighted, rows, columns) + _PRIOR_PAIRS * overall) / pairs
        return np.asarray(np.maximum(mean, overall / 50))  # Keeps the ratios finite.

    in_larger, in_smaller = mean_distance(larger, larger), mean_distance(smaller, smaller)
    across, outside = mean_distance(smaller, larger), mean_distance(smaller, 1 - smaller)
    graph = _neighbour_graph(distances + overall / 5 * is_same_source)
    most_within = smaller_size * np.minimum((smaller_size - 1) / _N_NEIGHBOURS, 1)
    columns = np.broadcast_arrays(
        max(hints.share / len(vectors) - 1 / _FEW_ITEMS, 0),
        *np.log(np.broadcast_arrays(smaller_size, larger_size, len(vectors), hints.share)),
        1 / smaller_size,
        total(weights, smaller, smaller) / smaller_size / (smaller_size - 1),
        total(graph, smaller, smaller) / most_within,
        total(graph, smaller, larger) / smaller_size,
        np.sqrt(total(graph, larger, smaller) / smaller_size),
        *np.log([across / in_larger, across / in_smaller, across / overall, outside / in_smaller]),
        across,
        overall,
    )
    return np.column_stack(columns)


def _neighbour_graph(distances: np.ndarray) -> np.ndarray:
    """Link each item to its nearest others, with weights that sum to one. Changes `distances`."""
    np.fill_diagonal(distances, np.inf)
    number, graph = min(_N_NEIGHBOURS, len(distances) - 1), np.zeros(distances.shape, np.float32)
    np.put_along_axis(graph, np.argpartition(distances, number - 1)[:, :number], 1 / number, 1)
    return graph


@dataclass(frozen=True, kw_only=True)
class TrainedCut(Linked):
    """Average link on cosine, with a trained rule that says which branches are clusters.

    Given a `threshold` or a number of clusters, it is `Linked`.

    Args:
        smallest: The least share of a cluster.
        rule: The name of the rule. Each fits one model's scale of cosines, except the default,
            `scale-free`, which looks only at ratios of distances.
    """

    smallest: float = 0.01
    rule: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule and self.rule not in trained_weights():
            raise unknown("rule", self.rule, trained_weights())

    def fit_tree(self, vectors: np.ndarray, hints: Hints) -> np.ndarray:
        if self.n_clusters or self.threshold is not None:
            return super().fit_tree(vectors, hints)
        vectors = unit(vectors)
        merges = self.merges(vectors, hints)
        if not len(merges.start):
            return np.zeros((3, len(vectors)), int)
        *weights, bias = trained_weights()[self.rule or "scale-free"]
        odds = merge_features(vectors, merges, hints) @ weights + bias
        cuts = (merges.labels(odds > least) for least in MIN_ODDS)
        return nest(*(spherical_kmeans(vectors, labels, iterations=2) for labels in cuts))

    def merges(self, vectors: np.ndarray, hints: Hints) -> Merges:
        """Return the merges at which the tree of these unit vectors may be cut."""
        total = len(vectors) / hints.share
        min_size = max(2 if total <= _FEW_ITEMS else 3, self.smallest * total)
        return Merges.of(tree(vectors, "average"), min_size)

    def _cluster(self, vectors: np.ndarray, background: np.ndarray | None) -> np.ndarray:
        if self.n_clusters or self.threshold is not None:
            return super()._cluster(vectors, background)
        levels = self.fit_tree(vectors, Hints(sources=np.arange(len(vectors))))
        return np.asarray(levels[GRANULARITIES.index(self.granularity)])
