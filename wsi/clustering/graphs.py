"""Clustering a weighted graph: Chinese Whispers and Markov clustering."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from scipy import sparse

from wsi.errors import WsiError, check_between
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import run_tasks

Flow = tuple[np.ndarray, np.ndarray, np.ndarray]  # A CSR matrix: values, columns and row starts.

_CUTOFF = 1e-4  # A smaller share of a node's flow is pruned.
_NEGLIGIBLE = 2e-4  # So is one that inflation would make this small beside the largest.
_TOLERANCE, _MAX_STEPS = 1e-4, 1000
_BLOCK = 1024  # Rows of the flow in one parallel task.


def _clusters_of(
    graph: Any, labels_of: Callable[[sparse.csr_array], np.ndarray], weight: str
) -> list[list[Hashable]]:
    """Return the lists of nodes that `labels_of` labels alike, the largest first."""
    nodes, matrix = adjacency(graph, weight)
    clusters: dict[int, list[Hashable]] = {}
    for node, label in zip(nodes, labels_of(matrix).tolist(), strict=True):
        clusters.setdefault(label, []).append(node)
    return sorted(clusters.values(), key=len, reverse=True)


def adjacency(graph: Any, weight: str = "weight") -> tuple[list[Hashable], sparse.csr_array]:
    """Return the nodes of a graph or square array, and its symmetric weights without loops.

    Of two directions the heavier counts. A graph's nodes are sorted, so that the order in which it
    was built changes no cluster.
    """
    nodes: list[Hashable] = []
    try:
        if hasattr(graph, "adjacency"):
            nodes = sorted(graph, key=repr)
            matrix = _from_networkx(graph, nodes, weight)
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


def _from_networkx(graph: Any, nodes: list[Hashable], weight: str) -> sparse.csr_array:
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
    """Cluster a networkx graph or a square array by Chinese Whispers (Biemann 2006).

    Returns lists of nodes, the largest first. `weight` names the edges' similarity.

    Nodes are visited in random order, until no label changes. Biemann breaks ties at random; we
    keep a node's label if it ties, so that the process can end, and else draw lots once per label.

    >>> chinese_whispers([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    [[0, 1], [2]]
    """
    return _clusters_of(graph, lambda matrix: whispers_labels(matrix, iterations, seed), weight)


def whispers_labels(weights: sparse.csr_array, iterations: int, seed: int) -> np.ndarray:
    """Return each node's label by Chinese Whispers, given weights as `adjacency` makes them."""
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
    """Give each node in turn its neighbours' strongest label. Return whether any changed."""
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


def markov_clusters(
    graph: Any,
    *,
    inflation: float = 2.0,
    expansion: int = 2,
    keep: int = 1100,
    weight: str = "weight",
    jobs: int | None = None,
) -> list[list[Hashable]]:
    """Cluster a networkx graph or a square array by Markov clustering (van Dongen 2000).

    Returns lists of nodes, the largest first.

    As in the program `mcl`, a node's loop weighs as much as its heaviest edge. A node that two
    clusters attract joins the stronger, or else the first.

    Args:
        inflation: Above 1. The higher, the more clusters.
        expansion: Steps of the walk between inflations.
        keep: A node's flow is pruned to this many others, which bounds memory.
        weight: The edge attribute that holds the similarity. Without it an edge weighs 1.

    >>> markov_clusters([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    [[0, 1], [2]]
    """
    check_settings(inflation, expansion, keep)
    return _clusters_of(
        graph, lambda matrix: markov_labels(matrix, inflation, expansion, keep, jobs), weight
    )


def check_settings(inflation: float, expansion: int, keep: int = 1) -> None:
    """Raise if a setting of Markov clustering is out of range."""
    if not 1 < inflation < np.inf:
        raise WsiError(f"The setting inflation lies above 1, not {inflation}. Usual are 1.2 to 6.")
    check_between("expansion", expansion, 2, 20)
    if keep < 1:
        raise WsiError(f"The setting keep is 1 or more, not {keep}.")


def markov_labels(
    weights: sparse.csr_array,
    inflation: float,
    expansion: int = 2,
    keep: int = 1100,
    jobs: int | None = 1,
) -> np.ndarray:
    """Return each node's label by Markov clustering, given weights as `adjacency` makes them."""
    if not weights.nnz:
        return np.arange(weights.shape[0])
    flow = _walk(weights.data.astype(np.float32), weights.indices, weights.indptr)
    for _ in range(_MAX_STEPS):
        expanded = flow
        for _ in range(expansion - 2):
            expanded, _ = _step(expanded, flow, 1.0, keep, jobs)
        flow, chaos = _step(expanded, flow, inflation, keep, jobs)
        if chaos < _TOLERANCE:
            break
    return _attractors(*flow)


@compiled
def _walk(weights: np.ndarray, columns: np.ndarray, starts: np.ndarray) -> Flow:
    """The transition probabilities, with a loop at the end of each row."""
    size = len(starts) - 1
    new_starts = starts + np.arange(size + 1)
    values, targets = np.empty(new_starts[-1], np.float32), np.empty(new_starts[-1], np.uint32)
    for node in range(size):
        heaviest, total = 0.0, 0.0
        for at in range(starts[node], starts[node + 1]):
            heaviest, total = max(heaviest, weights[at]), total + weights[at]
        for at in range(starts[node], starts[node + 1]):
            values[at + node], targets[at + node] = weights[at] / (total + heaviest), columns[at]
            values[at + node] = max(values[at + node], 1e-15)  # No product may underflow.
        loop = new_starts[node + 1] - 1
        values[loop], targets[loop] = heaviest / (total + heaviest) if total else 1, node
    return values, targets, new_starts


def _step(
    left: Flow, right: Flow, inflation: float, keep: int, jobs: int | None
) -> tuple[Flow, float]:
    """The product of two flows, pruned and inflated, and how far it is from settled."""
    size = len(left[2]) - 1
    product = np.zeros((0, 0), np.float32)
    if size <= _BLOCK and len(left[0]) > size * size / 10:  # Here BLAS beats any sparse loop.
        dense = _dense(left)
        product = dense @ (dense if right is left else _dense(right))

    def rows(first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        last = min(first + _BLOCK, size)
        return _rows(*left, right, product, first, last, float(inflation), min(keep, size))

    blocks = run_tasks(rows, range(0, size, _BLOCK), jobs) if size > _BLOCK else [rows(0)]
    values, columns, lengths, chaos = zip(*blocks, strict=True)
    starts = np.concatenate([[0], *lengths]).cumsum()
    return (np.concatenate(values), np.concatenate(columns), starts), max(chaos)


def _dense(flow: Flow) -> np.ndarray:
    return sparse.csr_array(flow, shape=(len(flow[2]) - 1,) * 2).toarray()


@compiled
def _rows(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    right: Flow,
    product: np.ndarray,
    first: int,
    last: int,
    inflation: float,
    keep: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Expand, prune and inflate some rows, one at a time so that no full product is held."""
    size, room = len(starts) - 1, (last - first) * keep
    out_values, out_columns = np.empty(room, np.float32), np.empty(room, np.uint32)
    lengths, filled, chaos = np.zeros(last - first, np.int64), 0, 0.0
    sums, shares = np.zeros(size, np.float32), np.empty(size, np.float32)
    reached = np.empty(size + 1, np.uint32)
    for row in range(first, last):
        own, count = slice(starts[row], starts[row + 1]), 0
        if len(product):
            for node in range(size):
                shares[node], reached[node], count = product[row, node], node, size
        else:
            count = _expand(values[own], columns[own], right, sums, shares, reached)
        length, unsettled = _inflate(
            shares[:count], reached, inflation, keep, out_values[filled:], out_columns[filled:]
        )
        lengths[row - first], filled, chaos = length, filled + length, max(chaos, unsettled)
    return out_values[:filled].copy(), out_columns[:filled].copy(), lengths, chaos


@compiled
def _expand(
    values: np.ndarray,
    columns: np.ndarray,
    flow: Flow,
    sums: np.ndarray,
    shares: np.ndarray,
    reached: np.ndarray,
) -> int:
    """One row times `flow`, into `shares` and `reached`. `sums` is all zeros before and after."""
    flows, targets, starts = flow
    work = count = 0
    for column in columns:
        work += starts[column + 1] - starts[column]
    is_wide = work > len(sums)  # Then looking at every node costs less than noting each visit.
    for at, column in enumerate(columns):
        share = values[at]
        for edge in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            if not is_wide:
                reached[count] = targets[edge]
                count += sums[targets[edge]] == 0
            sums[targets[edge]] += share * flows[edge]
    if is_wide:
        for node in range(len(sums)):
            reached[count] = node
            count += sums[node] > 0
    for n in range(count):
        shares[n], sums[reached[n]] = sums[reached[n]], 0
    return count


@compiled
def _inflate(
    shares: np.ndarray,
    nodes: np.ndarray,
    inflation: float,
    keep: int,
    values: np.ndarray,
    columns: np.ndarray,
) -> tuple[int, float]:
    """Prune and inflate one row into `values` and `columns`. A settled row has equal shares."""
    largest = np.float32(0)
    for share in shares:
        largest = max(largest, share)
    least = max(min(_CUTOFF, largest / 100), largest * _NEGLIGIBLE ** (1 / inflation))
    count = 0
    for n in range(len(shares)):
        shares[count], nodes[count] = shares[n], nodes[n]
        count += shares[n] >= least
    if count > keep:
        least = kth_largest(shares[:count], keep)
    length, total, squares = 0, 0.0, 0.0
    ties = keep - (shares[:count] > least).sum() if count > keep else count
    for n in range(count):
        ties -= shares[n] == least
        if shares[n] > least or (shares[n] == least and ties >= 0):
            ratio = shares[n] / largest
            value = ratio * ratio if inflation == 2 else ratio ** np.float32(inflation)
            values[length], columns[length] = value, nodes[n]
            length, total, squares = length + 1, total + value, squares + value * value
    for n in range(length):
        values[n] /= total
    return length, 1 - squares / total


def _attractors(values: np.ndarray, columns: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Label each node by the first attractor that it flows to, once the flow has settled."""
    size = len(starts) - 1
    strongest = np.repeat(np.maximum.reduceat(values, starts[:-1]), np.diff(starts))
    labels = np.minimum.reduceat(np.where(values > strongest / 2, columns, size), starts[:-1])
    return np.asarray(labels[labels], np.int64)


@compiled
def kth_largest(given: np.ndarray, k: int) -> float:
    """Return the k-th largest value by quickselect, which compiles faster than np.partition."""
    values, low, high = given.copy(), 0, len(given) - 1
    while low < high:
        pivot, left, right = values[(low + high) // 2], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if k - 1 > right else low), (right if k - 1 < left else high)
    return values[max(k - 1, 0)]
