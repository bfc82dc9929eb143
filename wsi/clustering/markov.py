"""Markov clustering (van Dongen 2000): random walks get trapped in dense regions."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse

from wsi.clustering.graphs import clusters_of
from wsi.errors import WsiError
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import run_tasks
from wsi.vectors.encoders import check_between
from wsi.vectors.thesaurus import kth_largest

Flow = tuple[np.ndarray, np.ndarray, np.ndarray]  # Sparse rows: values, columns and starts.

_CUTOFF = 1e-4  # A smaller share of a node's flow is pruned.
_NEGLIGIBLE = 2e-4  # So is one that inflation would make this small beside the largest.
_CONVERGED, _MOST_STEPS = 1e-4, 1000
_BLOCK = 1024


def markov_clusters(
    graph: Any,
    *,
    inflation: float = 2.0,
    expansion: int = 2,
    keep: int = 1100,
    weight: str = "weight",
    jobs: int | None = None,
) -> list[list[Hashable]]:
    """The clusters of a networkx graph or a square array, each node in exactly one.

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
    return clusters_of(
        graph, lambda matrix: markov_labels(matrix, inflation, expansion, keep, jobs), weight
    )


def check_settings(inflation: float, expansion: int, keep: int = 1) -> None:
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
    """A label for each node, given symmetric weights without loops."""
    if not weights.nnz:
        return np.arange(weights.shape[0])
    flow = _walk(weights.data.astype(np.float32), weights.indices, weights.indptr)
    for _ in range(_MOST_STEPS):
        expanded = flow
        for _ in range(expansion - 2):
            expanded, _ = _step(expanded, flow, 1.0, keep, jobs)
        flow, chaos = _step(expanded, flow, inflation, keep, jobs)
        if chaos < _CONVERGED:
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
        dense = _dense(*left)
        product = dense @ (dense if right is left else _dense(*right))

    def rows(first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        last = min(first + _BLOCK, size)
        return _rows(*left, right, product, first, last, float(inflation), min(keep, size))

    blocks = run_tasks(rows, range(0, size, _BLOCK), jobs) if size > _BLOCK else [rows(0)]
    values, columns, lengths, chaos = zip(*blocks, strict=True)
    starts = np.concatenate([[0], *lengths]).cumsum()
    return (np.concatenate(values), np.concatenate(columns), starts), max(chaos)


@compiled
def _dense(values: np.ndarray, columns: np.ndarray, starts: np.ndarray) -> np.ndarray:
    matrix = np.zeros((len(starts) - 1, len(starts) - 1), np.float32)
    for row in range(len(matrix)):
        for at in range(starts[row], starts[row + 1]):
            matrix[row, columns[at]] = values[at]
    return matrix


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
    """Each row is pruned as soon as it is expanded, so the full product never exists."""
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
    """In the limit a node flows evenly to its cluster's attractors, and the first names it."""
    size = len(starts) - 1
    strongest = np.repeat(np.maximum.reduceat(values, starts[:-1]), np.diff(starts))
    labels = np.minimum.reduceat(np.where(values > strongest / 2, columns, size), starts[:-1])
    return np.asarray(labels[labels], np.int64)
