"""Counting the features of words into sparse rows."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from wsi.vectors.cooccurrence import Occurrences
from wsi.work.compiling import compiled
from wsi.work.threads import ordered_map

_BLOCK = 1 << 18  # Occurrences that are counted at a time.


def count_features(
    found: Occurrences,
    features_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    size: int,
    jobs: int | None,
    *,
    then: Callable[[sparse.csr_array], sparse.csr_array] = lambda counts: counts,
) -> list[sparse.csr_array]:
    """Words by features, in one block of rows or more. `then` can shrink each as it is counted.

    `features_at(positions, room)` gives a row of features for each occurrence, padded with -1.
    """

    def block(rows: np.ndarray) -> sparse.csr_array:
        bounds = found.bounds[rows[0] : rows[-1] + 2]
        at = slice(bounds[0], bounds[-1])
        features = features_at(found.positions[at], found.room[at])
        counts = sparse.csr_array(_tally(features, bounds - bounds[0], size), (len(rows), size))
        counts.sort_indices()
        return then(counts)

    rows = np.arange(len(found.words))
    blocks = np.split(rows, np.flatnonzero(np.diff(found.bounds[:-1] // _BLOCK)) + 1)
    parts = list(ordered_map(block, filter(len, blocks), jobs))
    return parts or [sparse.csr_array((0, size), dtype=np.float32)]


@compiled
def _tally(features: np.ndarray, bounds: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """A sparse row of counts for each stretch of the rows of `features`."""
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
