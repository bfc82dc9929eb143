"""Compiled loops over the tokens around usages. A context runs from `low` to `high`."""

import numpy as np

from wsi.work.compiling import compiled

REACH = 50  # Tokens of context on each side.


@compiled
def fill(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    window: np.ndarray,
) -> None:
    """Types first, and words after, so that the processor fetches many of each at once."""
    for row in range(len(first)):
        before, after = tokens[low[row] : first[row]], tokens[last[row] + 1 : high[row] + 1]
        left, right = window[row, REACH - len(before) :], window[row, REACH:]
        for at in range(len(before)):
            left[at] = before[at]
        for at in range(len(after)):
            right[at] = after[at]
    for row in range(len(first)):
        for column in range(2 * REACH):
            type_ = window[row, column]
            window[row, column] = word_of_type[np.uint32(type_)] if type_ >= 0 else -1


@compiled
def in_sentence(window: np.ndarray, ends_sentence: np.ndarray) -> np.ndarray:
    inside = np.zeros(window.shape, np.bool_)
    for row in range(len(window)):
        for start, stop, step in ((REACH - 1, -1, -1), (REACH, 2 * REACH, 1)):
            for column in range(start, stop, step):
                if window[row, column] < 0 or ends_sentence[window[row, column]]:
                    break
                inside[row, column] = True
    return inside


@compiled
def edges(
    tokens: np.ndarray,
    places: np.ndarray,
    form_bytes: np.ndarray,
    passages: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    passage: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """The bytes at which the left side and the target start, and the target and the right end."""
    bytes_ = np.empty((4, len(first)), np.int64)
    for row in range(len(first)):
        opening = closing = passage[row]
        while passages[closing + 1, 0] <= last[row]:
            closing += 1
        for edge, token in enumerate((low[row], first[row])):
            bytes_[edge, row] = passages[opening, 1] + places[token]
        for edge, token in enumerate((last[row], high[row]), 2):
            bytes_[edge, row] = passages[closing, 1] + places[token] + form_bytes[tokens[token]]
    return bytes_
