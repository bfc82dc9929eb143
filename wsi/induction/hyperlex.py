"""HyperLex (Véronis 2004), and its variant with PageRank (Agirre et al. 2006)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import WsiError, check_share
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.cooccurrence_graph import AS_PUBLISHED, CooccurrenceMethod, WordClusters

_ZERO = 1e-6  # Stands for a distance of 0, which a sparse array would take for no edge.
_UNFILTERED = AS_PUBLISHED | {"vertices": 5000, "min_association": 0, "min_words": 4}


@dataclass(frozen=True, kw_only=True)
class _HubMethod(CooccurrenceMethod):
    """Hubs stand for senses, and each word votes for the hub above it in the spanning tree.

    p1 to p8 are the parameters' names in Agirre et al. (2006).

    Args:
        min_edge: The min_count usages that two words share (p1). By default it grows with them.
        max_distance: Longer edges are removed (p3).
        min_words: Contexts with fewer vertices are left out of the graph (p4).
        min_hub: A hub's least share of all the vertices' frequency, or of their rank (p7).
    """

    min_edge: int | None = None
    max_distance: float = 0.7
    min_words: int = 1
    min_hub: float = 0.001

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("min_hub", self.min_hub)

    def fit(self, usages: Usages, task: Task) -> Fit:
        contexts = self.contexts(usages, task)
        cooccurrences = contexts.cooccurrences(min_words=self.min_words)
        min_count = self.min_edge or 2 + contexts.voters.shape[0] // 1000
        graph = distances(cooccurrences, min_count, self.max_distance)
        hubs = self.hubs(graph, cooccurrences.diagonal())
        tree = spanning_tree(graph, hubs)
        above, depth = under_hubs(tree, hubs)
        is_hub = np.isin(np.arange(len(above)), hubs)
        evidence = Evidence.of(
            [*contexts.words["label"], f"<{usages.word}>"],
            tree,
            measure="distance",
            count=[*contexts.words["count"], contexts.voters.shape[0]],
            role=[*np.where(is_hub, "hub", "word"), "target"],
        )
        clustering = WordClusters(above, 1 / (1 + depth), evidence, tuple(hubs))
        return self.senses_by_vote(usages, contexts, clustering, task)

    def hubs(self, graph: sparse.csr_array, frequencies: np.ndarray) -> list[int]:
        """Return the vertices that are hubs, given the graph of distances."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class HyperLex(_HubMethod):
    """HyperLex: take the words by falling frequency, and make hubs of those with close neighbours.

    A hub's neighbours cannot become hubs.

    Args:
        min_neighbours: How many a hub has at least (p5). We count those that could still be hubs.
        max_mean: The highest mean distance to that many, and we take the nearest (p6).
    """

    max_distance: float = 0.45
    min_neighbours: int = 1
    max_mean: float = 0.8

    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "veronis": _UNFILTERED
        | {"min_edge": 5, "min_vertex": 10, "max_distance": 0.9, "min_neighbours": 6}
        | {"max_mean": 0.8, "min_hub": 0.001},
        "agirre": _UNFILTERED
        | {"min_edge": 1, "min_vertex": 3, "max_distance": 0.4, "min_neighbours": 1}
        | {"max_mean": 0.95, "min_hub": 0.001},
    }

    def hubs(self, graph: sparse.csr_array, frequencies: np.ndarray) -> list[int]:
        hubs, is_free = [], np.ones(len(frequencies), bool)
        needed = max(self.min_neighbours, 1)
        for word in _with_min_share(frequencies, self.min_hub):
            edges = slice(graph.indptr[word], graph.indptr[word + 1])
            neighbours = graph.indices[edges]
            nearest = np.sort(graph.data[edges][is_free[neighbours]])[:needed]
            if is_free[word] and len(nearest) == needed and nearest.mean() <= self.max_mean:
                hubs.append(word)
                is_free[word] = is_free[neighbours] = False
        return hubs


@dataclass(frozen=True, kw_only=True)
class PageRankHubs(_HubMethod):
    """The hubs are the words with the highest PageRank.

    The paper leaves two things open. We walk on 1 - distance, so that close words pass on more,
    and a hub's neighbours may be hubs unless `exclusive`.

    Args:
        damping: The probability of following an edge.
        most_hubs: At most this many (p8).
    """

    damping: float = 0.85
    most_hubs: int = 200
    exclusive: bool = False

    _TUNED: ClassVar = _UNFILTERED | {"min_edge": 2, "min_vertex": 3, "max_distance": 0.5}
    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "agirre": _TUNED | {"min_hub": 0.0016, "most_hubs": 1000, "exclusive": False},
        "agirre-fixed": _TUNED | {"min_hub": 0, "most_hubs": 55, "exclusive": False},
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.damping < 1:
            raise WsiError(
                f"The setting damping lies between 0 and 1, such as 0.85, not {self.damping}."
            )

    def hubs(self, graph: sparse.csr_array, frequencies: np.ndarray) -> list[int]:
        closeness = graph.copy()
        closeness.data = 1 - graph.data
        hubs, is_free = [], np.diff(graph.indptr) > 0
        for word in _with_min_share(pagerank(closeness, self.damping), self.min_hub):
            if is_free[word]:
                hubs.append(word)
                if self.exclusive:
                    is_free[graph.indices[graph.indptr[word] : graph.indptr[word + 1]]] = False
        return hubs[: self.most_hubs]


def _with_min_share(values: np.ndarray, share: float) -> list[int]:
    """The positions of the values that have at least that share of the sum, largest first."""
    order = np.argsort(-values, kind="stable")
    return list(order[values[order] >= share * values.sum()].tolist())


def distances(cooccurrences: sparse.coo_array, min_count: int, longest: float) -> sparse.csr_array:
    """Return the graph of distances 1 - max(P(i|j), P(j|i)) between words.

    `cooccurrences` counts pairs, with the words' own counts on the diagonal. An edge needs
    `min_count` of them, and is no longer than `longest`.
    """
    frequencies = cooccurrences.diagonal().astype(float)
    rows, columns, counts = cooccurrences.row, cooccurrences.col, cooccurrences.data
    lengths = 1 - counts / np.minimum(frequencies[rows], frequencies[columns])
    kept = (rows != columns) & (counts >= min_count) & (lengths <= longest + 1e-9)
    cells = (np.maximum(lengths[kept], _ZERO), (rows[kept], columns[kept]))
    return sparse.csr_array(cells, shape=cooccurrences.shape)


def pagerank(weights: sparse.csr_array, damping: float = 0.85) -> np.ndarray:
    """Return each node's PageRank, P(i) = (1 - d) + d * sum of P(j) * w_ji / w_j.

    This is the weighted form in Navigli (2009, §4.3); w_j is the sum of the weights leaving j.
    """
    leaving, incoming = np.maximum(weights.sum(axis=1), 1e-300), weights.T.tocsr()
    ranks = np.ones(weights.shape[0])
    for _ in range(1000):
        before, ranks = ranks, 1 - damping + damping * (incoming @ (ranks / leaving))
        if np.abs(ranks - before).max(initial=0) < 1e-8:
            break
    return ranks


def spanning_tree(graph: sparse.csr_array, hubs: list[int]) -> sparse.csr_array:
    """Return the minimum spanning forest, with the target as a last vertex joined to each hub."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    target, edges = graph.shape[0], graph.tocoo()
    lengths = np.concatenate([edges.data, np.full(len(hubs), _ZERO / 2)])
    rows, columns = np.append(edges.row, hubs), np.append(edges.col, [target] * len(hubs))
    ends = (rows.astype(np.int32), columns.astype(np.int32))
    tree = minimum_spanning_tree(sparse.csr_array((lengths, ends), shape=(target + 1,) * 2))
    return sparse.csr_array(tree + tree.T)


def under_hubs(tree: sparse.csr_array, hubs: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's hub, or -1, and its distance from that hub along the tree."""
    from scipy.sparse.csgraph import dijkstra

    if not hubs:
        return np.full(tree.shape[0] - 1, -1), np.full(tree.shape[0] - 1, np.inf)
    depth, _, above = dijkstra(tree, indices=hubs, min_only=True, return_predecessors=True)
    return np.maximum(above[:-1], -1), depth[:-1]
