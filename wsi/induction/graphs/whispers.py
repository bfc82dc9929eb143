"""Chinese Whispers (Biemann 2006): each node takes the strongest label around it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse

from wsi.induction.graphs.adjacency import clusters_of
from wsi.work.compiling import compiled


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
