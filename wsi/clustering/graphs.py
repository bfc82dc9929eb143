"""Graphs as sparse arrays, and Chinese Whispers (Biemann 2006)."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from scipy import sparse

from wsi.errors import WsiError
from wsi.runtime.compiled import compiled


def clusters_of(
    graph: Any, labels_of: Callable[[sparse.csr_array], np.ndarray], weight: str
) -> list[list[Hashable]]:
    """Cluster a networkx graph or a square array. The largest cluster comes first."""
    nodes, matrix = adjacency(graph, weight)
    clusters: dict[int, list[Hashable]] = {}
    for node, label in zip(nodes, labels_of(matrix).tolist(), strict=True):
        clusters.setdefault(label, []).append(node)
    return sorted(clusters.values(), key=len, reverse=True)


def adjacency(graph: Any, weight: str = "weight") -> tuple[list[Hashable], sparse.csr_array]:
    """The nodes, and symmetric weights without loops. Of two directions the heavier counts.

    A graph's nodes are sorted, so that the order in which it was built changes no cluster.
    """
    nodes: list[Hashable] = []
    try:
        if hasattr(graph, "adjacency"):
            nodes = sorted(graph, key=repr)
            matrix = _of_networkx(graph, nodes, weight)
        else:
            matrix = sparse.csr_array(graph, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise WsiError(
            f"Give a networkx graph or a square array whose weights are numbers ({error})."
        ) from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise WsiError(f"An adjacency array is square, but this one has shape {matrix.shape}.")
    matrix.sum_duplicates()
    nodes = nodes or list(range(matrix.shape[0]))
    rows = np.repeat(np.arange(len(nodes)), np.diff(matrix.indptr))
    if len(wrong := np.flatnonzero(~np.isfinite(matrix.data) | (matrix.data < 0))):
        raise WsiError(
            f"The edge from {nodes[rows[wrong[0]]]!r} to {nodes[matrix.indices[wrong[0]]]!r} "
            f"weighs {matrix.data[wrong[0]]:g}. Weights are finite similarities of 0 or more: "
            "drop such edges, or shift the weights."
        )
    matrix.data[rows == matrix.indices] = 0
    matrix.data /= matrix.data.max(initial=0) or 1  # Any scale then fits single precision.
    matrix = matrix.astype(np.float32)
    return nodes, matrix.maximum(matrix.T)


def _of_networkx(graph: Any, nodes: list[Hashable], weight: str) -> sparse.csr_array:
    """Several times faster than networkx's own conversion, which would outlast the clustering."""
    place, near = {node: row for row, node in enumerate(nodes)}, dict(graph.adjacency())
    columns = [place[other] for node in nodes for other in near[node]]
    edges = (edge for node in nodes for edge in near[node].values())
    if graph.is_multigraph():
        weights = [sum(one.get(weight, 1) for one in parallel.values()) for parallel in edges]
    else:
        weights = [edge.get(weight, 1) for edge in edges]
    starts = np.cumsum([0, *(len(near[node]) for node in nodes)])
    parts = (np.array(weights, float), np.array(columns, np.int64), starts)
    return sparse.csr_array(parts, shape=(len(nodes), len(nodes)))


def chinese_whispers(
    graph: Any, *, iterations: int = 20, seed: int = 0, weight: str = "weight"
) -> list[list[Hashable]]:
    """The clusters of a networkx graph or a square array, each node in exactly one.

    Nodes are visited in random order, until no label changes. Biemann breaks ties at random; we
    keep a node's label if it ties, so that the process can end, and else draw lots once per label.

    >>> chinese_whispers([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    [[0, 1], [2]]
    """
    return clusters_of(graph, lambda matrix: whispers_labels(matrix, iterations, seed), weight)


def whispers_labels(weights: sparse.csr_array, iterations: int, seed: int) -> np.ndarray:
    """A label for each node, given symmetric positive weights without loops."""
    random = np.random.default_rng(seed)
    labels = random.permutation(weights.shape[0])
    for _ in range(iterations):
        order = random.permutation(len(labels))
        if not _sweep(weights.data, weights.indices, weights.indptr, order, labels):
            break
    return labels


@compiled
def _sweep(
    weights: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
) -> bool:
    strength, changed = np.zeros(len(labels)), False
    for node in order:
        for at in range(starts[node], starts[node + 1]):
            strength[labels[columns[at]]] += weights[at]
        own = best = labels[node]
        most = strength[own]
        for at in range(starts[node], starts[node + 1]):
            label = labels[columns[at]]
            if strength[label] > most or (strength[label] == most and label < best != own):
                best, most = label, strength[label]
            strength[label] = 0
        labels[node], changed = best, changed or best != own
    return changed
