"""Co-occurrence counts, their weighting by PPMI, and latent semantic analysis.

See Navigli (2009), §4.1.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import one_thread, require_shared, run_tasks

_BLOCK_ROWS = 2048  # Rows are counted a block at a time, so the whole matrix is never in memory.
_SVD_ROWS = 10_000  # The SVD is computed from at most this many rows.

_COUNTING_BLOCK = 1 << 18  # Occurrences that are counted at a time.


@dataclass(frozen=True)
class Occurrences:
    """Where some words occur: an even spread of at most a fixed number for each."""

    corpus: Corpus
    words: np.ndarray  # Rows of the corpus's vocabulary.
    bounds: np.ndarray  # The occurrences of words[i] are bounds[i]:bounds[i + 1].
    positions: np.ndarray
    room: np.ndarray  # Tokens of the passage before and after each occurrence, up to 255.

    @classmethod
    def of(cls, corpus: Corpus, words: np.ndarray, *, most: int) -> "Occurrences":
        """Find up to `most` occurrences of each word, evenly spread over the corpus."""
        counts = corpus.vocabulary.counts[words]
        bounds = np.concatenate([[0], np.cumsum(np.minimum(counts, most))])
        tokens, row_of_type = corpus.arrays["tokens"], _index_of_type(corpus, words)
        found = _sample_positions(tokens, corpus.passage_starts, row_of_type, counts, bounds)
        return cls(corpus, words, bounds, *found)

    def only(self, rows: np.ndarray) -> "Occurrences":
        """Return the occurrences of the words at these indices of `words`."""
        spans = list(map(slice, self.bounds[rows], self.bounds[rows + 1]))
        bounds = np.cumsum([0, *(span.stop - span.start for span in spans)])
        own = (
            np.concatenate([all_[span] for span in spans]) for all_ in (self.positions, self.room)
        )
        return Occurrences(self.corpus, self.words[rows], bounds, *own)


def _index_of_type(corpus: Corpus, words: np.ndarray) -> np.ndarray:
    """Return, for each type, the index of its word in `words`, or -1."""
    place = np.full(len(corpus.vocabulary.words), -1, np.int32)
    place[words] = np.arange(len(words))
    return place[corpus.vocabulary.word_of_type]


@compiled
def _sample_positions(
    tokens: np.ndarray,
    passages: np.ndarray,
    row_of_type: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `positions` and `room` of `Occurrences`.

    To keep k of a word's n occurrences, a counter grows by k at each. Whenever it reaches n, that
    occurrence is kept and n is subtracted.
    """
    positions, room = np.empty(bounds[-1], np.int64), np.empty((bounds[-1], 2), np.uint8)
    filled, credit = bounds[:-1].copy(), np.zeros(len(counts), np.int64)
    for passage in range(len(passages) - 1):
        low, high = passages[passage], passages[passage + 1]
        for token in range(low, high):
            row = row_of_type[tokens[token]]
            if row >= 0:
                credit[row] += bounds[row + 1] - bounds[row]
                if credit[row] >= counts[row]:
                    credit[row] -= counts[row]
                    at = filled[row]
                    positions[at] = token
                    room[at, 0], room[at, 1] = min(token - low, 255), min(high - token - 1, 255)
                    filled[row] += 1
    return positions, room


@dataclass(frozen=True)
class Cooccurrence:
    """The matrix of how often each word has each of the `columns` words around it.

    It is counted on demand. `weights` has an entry for each offset from -reach to reach. If
    `positional`, each offset has its own copy of the columns, so that the word before differs from
    the word after.
    """

    occurrences: Occurrences
    columns: np.ndarray
    weights: np.ndarray
    positional: bool = False

    def only(self, rows: np.ndarray) -> "Cooccurrence":
        """Return the matrix of just these rows."""
        return replace(self, occurrences=self.occurrences.only(rows))

    @property
    def _copy_of_offset(self) -> np.ndarray:
        """For each offset, which copy of the columns it counts in: 0 unless `positional`."""
        return np.maximum(np.cumsum(self.weights > 0) - 1, 0) * self.positional

    @property
    def column_counts(self) -> np.ndarray:
        """How often each column's word occurs in the corpus."""
        return np.tile(
            self.occurrences.corpus.vocabulary.counts[self.columns], self._copy_of_offset[-1] + 1
        )

    def counts(self) -> np.ndarray:
        """Count the matrix, and return it as a dense array."""
        found = self.occurrences
        counts = np.zeros((len(found.words), len(self.column_counts)), np.float32)
        _count(
            found.corpus.arrays["tokens"],
            _index_of_type(found.corpus, self.columns),
            found.bounds[:-1],
            found.bounds[1:],
            found.positions,
            found.room,
            self.weights.astype(np.float32),
            self._copy_of_offset * len(self.columns),
            counts,
        )
        return counts

    def ppmi(self) -> np.ndarray:
        """Count the matrix, and return it weighted by PPMI."""
        return ppmi(self.counts(), self.column_counts)


@compiled
def _count(
    tokens: np.ndarray,
    column_of_type: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    positions: np.ndarray,
    room: np.ndarray,
    weights: np.ndarray,
    shifts: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Add each row's weighted co-occurrences to `counts`.

    Memory is the bottleneck, so a first loop has the processor fetch many windows at once.
    """
    reach, last = len(weights) // 2, len(tokens) - 1
    hits = np.empty((len(weights), 2), np.int64)
    fetched = 0
    for row in range(len(starts)):
        for position in positions[starts[row] : ends[row]]:
            fetched ^= tokens[max(position - reach, 0)] ^ tokens[position]
            fetched ^= tokens[min(position + reach, last)]
        for at in range(starts[row], ends[row]):
            origin, found = positions[at] - reach, 0
            for slot in range(reach - min(reach, room[at, 0]), reach + min(reach, room[at, 1]) + 1):
                hits[found, 0], hits[found, 1] = column_of_type[tokens[origin + slot]], slot
                found += hits[found, 0] >= 0
            for hit in range(found):
                counts[row, hits[hit, 0] + shifts[hits[hit, 1]]] += weights[hits[hit, 1]]
    return fetched  # Returned only so that the compiler keeps the loop that fetches.


def ppmi(counts: np.ndarray, column_counts: np.ndarray, *, smoothing: float = 0.75) -> np.ndarray:
    """Weight counts by positive pointwise mutual information.

    `column_counts` are the columns' corpus frequencies, smoothed as in Levy et al. (2015).
    """
    expected = column_counts**smoothing
    ratio = counts * (expected.sum() / expected).astype(np.float32)
    ratio /= np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    return np.log(np.maximum(ratio, 1, out=ratio), out=ratio)


def by_blocks(
    values: Callable[[Cooccurrence], np.ndarray],
    matrix: Cooccurrence,
    rows: np.ndarray,
    jobs: int | None,
) -> np.ndarray:
    """Apply `values` to these rows of the matrix in parallel blocks, and stack the results."""
    require_shared(matrix.occurrences.corpus.folder)
    blocks = map(matrix.only, np.array_split(rows, len(rows) // _BLOCK_ROWS + 1))
    return np.concatenate(list(run_tasks(values, blocks, jobs, on="cluster")))


def lsa(matrix: Cooccurrence, dimensions: int, *, jobs: int | None = None) -> np.ndarray:
    """Return word vectors U·√S from a truncated SVD of the PPMI matrix.

    The SVD sees an even sample of the rows, and all rows are then projected on its basis.
    """
    from sklearn.utils.extmath import randomized_svd

    rows = np.arange(len(matrix.occurrences.words))
    sampled = by_blocks(Cooccurrence.ppmi, matrix, rows[:: len(rows) // _SVD_ROWS + 1], jobs)
    if not sampled.any():
        return np.zeros((len(rows), 1), np.float32)
    with one_thread():
        rank = min(dimensions, *sampled.shape)
        _, singular_values, basis = randomized_svd(sampled, rank, n_iter=2, random_state=0)
    is_significant = singular_values > singular_values[0] * 1e-4
    projection = basis[is_significant].T * singular_values[is_significant] ** -0.5
    return by_blocks(lambda block: block.ppmi() @ projection, matrix, rows, jobs)


def count_features(
    found: Occurrences,
    features_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    size: int,
    jobs: int | None,
    *,
    then: Callable[[sparse.csr_array], sparse.csr_array] = lambda counts: counts,
) -> list[sparse.csr_array]:
    """Count each word's features, and return the sparse matrix as blocks of rows.

    Args:
        found: The words and their occurrences.
        features_at: Takes `positions` and `room`, and gives a row of feature numbers for each
            occurrence, padded with -1.
        size: The number of features.
        jobs: How many cores to use.
        then: Applied to each block once it is counted, for instance to prune it.
    """

    def block(rows: np.ndarray) -> sparse.csr_array:
        bounds = found.bounds[rows[0] : rows[-1] + 2]
        at = slice(bounds[0], bounds[-1])
        features = features_at(found.positions[at], found.room[at])
        counts = sparse.csr_array(_tally(features, bounds - bounds[0], size), (len(rows), size))
        counts.sort_indices()
        return then(counts)

    rows = np.arange(len(found.words))
    blocks = np.split(rows, np.flatnonzero(np.diff(found.bounds[:-1] // _COUNTING_BLOCK)) + 1)
    parts = list(run_tasks(block, filter(len, blocks), jobs))
    return parts or [sparse.csr_array((0, size), dtype=np.float32)]


@compiled
def _tally(features: np.ndarray, bounds: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Count the features between each two `bounds`, and return the arrays of a CSR matrix."""
    counts, columns = np.zeros(features.size, np.float32), np.empty(features.size, np.int32)
    starts, place = np.zeros(len(bounds), np.int32), np.full(size, -1, np.int32)
    filled = 0
    for row in range(len(bounds) - 1):
        for feature in features[bounds[row] : bounds[row + 1]].ravel():
            if feature >= 0:
                if place[feature] < starts[row]:
                    place[feature], columns[filled] = filled, feature
                    filled += 1
                counts[place[feature]] += 1
        starts[row + 1] = filled
    return counts[:filled].copy(), columns[:filled].copy(), starts
