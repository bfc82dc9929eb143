"""Distributional similarity: Lin's (1998), and the cosine of Pantel and Lin (2002)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wsi.work.compiling import compiled
from wsi.work.threads import ordered_map

MEASURES = ("lin", "cosine")
_BLOCK = 512


def rows_of(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The matrix with other values, of which only the positive ones are stored."""
    values = np.maximum(values, 0).astype(np.float32)
    other = sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    other.eliminate_zeros()
    return other


def is_among_best(matrix: sparse.csr_array, merit: np.ndarray, number: int) -> np.ndarray:
    """Which stored places are among the `number` of their row with the most positive merit."""
    return _among_best(merit.astype(np.float32), matrix.indptr, number)


@compiled
def _among_best(values: np.ndarray, starts: np.ndarray, number: int) -> np.ndarray:
    chosen = np.zeros(len(values), np.bool_)
    for row in range(len(starts) - 1 if number else 0):
        own = values[starts[row] : starts[row + 1]]
        least = 0 if len(own) <= number else max(kth_largest(own, number), 0)
        ties = number - (own > least).sum() if least else 0
        for at in range(len(own)):
            ties -= own[at] == least
            chosen[starts[row] + at] = own[at] > least or (own[at] == least and ties >= 0)
    return chosen


@compiled
def kth_largest(given: np.ndarray, k: int) -> float:
    """By quickselect, which numba compiles in a fraction of the time that np.partition takes."""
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


@compiled
def _best(values: np.ndarray, number: int) -> np.ndarray:
    """The places of the largest positive values, largest first."""
    places, count = np.empty(number + 1, np.int64), 0
    for at in range(len(values) if number else 0):
        if values[at] > (values[places[number - 1]] if count == number else 0):
            slot = count
            while slot and values[places[slot - 1]] < values[at]:
                places[slot] = places[slot - 1]
                slot -= 1
            places[slot], count = at, min(count + 1, number)
    return places[:count]


def lin_information(counts: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """log |w,r,w'| |*,r,*| / |w,r,*| |*,r,w'| for each count. `totals` is relations by words."""
    relations, words = totals.shape
    relation = counts.indices // words
    cell = rows_of(counts) * relations + relation
    expected = np.bincount(cell, counts.data)[cell] * totals.ravel()[counts.indices]
    return _log_ratio(counts.data * totals.sum(axis=1)[relation], expected)


def discounted_pmi(
    counts: sparse.csr_array, totals: np.ndarray, row_totals: np.ndarray
) -> np.ndarray:
    """PMI times F/(F+1) * m/(m+1), where F is the count and m the smaller of the two totals."""
    of_row, of_feature = row_totals[rows_of(counts)], totals.ravel()[counts.indices]
    least = np.minimum(of_row, of_feature)
    discount = counts.data / (counts.data + 1) * least / (least + 1)
    return discount * _log_ratio(counts.data * totals.sum(), of_row * of_feature)


def _log_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.log(np.divide(observed, expected, out=np.ones(len(observed)), where=expected > 0))


@dataclass(frozen=True, eq=False)
class InvertedIndex:
    """Compares weighted rows with those rows of `weights` that share a feature with them."""

    weights: sparse.csr_array
    measure: str

    def nearest(
        self, queries: sparse.csr_array, number: int, *, jobs: int | None = 1, own: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each query's most similar rows and their scores, best first and padded with score 0.

        If `own`, the queries are the rows themselves, and none is its own neighbour.
        """
        columns, sizes = self._inverted
        postings = (columns.indptr, columns.indices, columns.data, sizes)

        def block(start: int) -> tuple[np.ndarray, np.ndarray]:
            part = queries[start : start + _BLOCK]
            asked = (part.indptr, part.indices, part.data, self._sizes(part))
            return _nearest(*asked, *postings, self.measure == "lin", number, start if own else -1)

        found = list(ordered_map(block, range(0, max(queries.shape[0], 1), _BLOCK), jobs))
        rows, scores = zip(*found, strict=True)
        return np.concatenate(rows), np.concatenate(scores)

    def between(self, rows: np.ndarray) -> np.ndarray:
        """The similarities of some rows with one another."""
        part = self.weights[rows]
        sizes = self._sizes(part)
        used, columns = np.unique(part.indices, return_inverse=True)
        part = sparse.csr_array((part.data, columns, part.indptr), (len(rows), len(used)))
        if self.measure == "lin":
            shared = (part @ part.sign().T).toarray()
            return np.asarray((shared + shared.T) / np.add.outer(sizes, sizes))
        return np.asarray((part @ part.T).toarray() / np.outer(sizes, sizes))

    @cached_property
    def _inverted(self) -> tuple[sparse.csc_array, np.ndarray]:
        return self.weights.tocsc(), self._sizes(self.weights)

    def _sizes(self, rows: sparse.csr_array) -> np.ndarray:
        sizes = rows.sum(axis=1) if self.measure == "lin" else np.sqrt((rows * rows).sum(axis=1))
        return np.asarray(np.maximum(sizes, 1e-9), np.float32)


@compiled
def _nearest(
    starts: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    posting_starts: np.ndarray,
    posted_rows: np.ndarray,
    posted_weights: np.ndarray,
    row_sizes: np.ndarray,
    is_lin: bool,
    number: int,
    first_row: int,
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.zeros((len(sizes), number), np.int32)
    scores = np.zeros((len(sizes), number), np.float32)
    for query in range(len(sizes)):
        shared = np.zeros(len(row_sizes), np.float32)
        for at in range(starts[query], starts[query + 1]):
            low, high = posting_starts[features[at]], posting_starts[features[at] + 1]
            ours, others, theirs = weights[at], posted_rows[low:high], posted_weights[low:high]
            for n in range(len(others)):
                shared[np.uint32(others[n])] += ours + theirs[n] if is_lin else ours * theirs[n]
        shared /= row_sizes + sizes[query] if is_lin else row_sizes * sizes[query]
        if first_row >= 0:
            shared[first_row + query] = 0
        best = _best(shared, number)
        rows[query, : len(best)], scores[query, : len(best)] = best, shared[best]
    return rows, scores
