"""Numbering distinct strings in the order in which they appear, without a Python object for each.

Arrow's `dictionary_encode` needs a copy of every token, and cannot go on from one call to the next.
"""

import numba
import numpy as np

_FREE = -1
compiled = numba.njit(cache=True, nogil=True)


class Numbering:
    """String `n` is `content[offsets[n] : offsets[n + 1]]`."""

    def __init__(self) -> None:
        self.count = 0
        self._content = np.zeros(0, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self._slots = np.zeros(0, np.int32)

    @property
    def offsets(self) -> np.ndarray:
        return self._offsets[: self.count + 1]

    @property
    def content(self) -> np.ndarray:
        return self._content[: self._offsets[self.count]]

    def add(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The numbers of the strings between each start and end in `data`."""
        if len(self._content) < (size := len(self.content) + len(data)):
            self._content = _grown(self.content, size + len(self.content))
        numbers, done = np.empty(len(starts), np.int32), 0
        while done < len(starts):
            if self.count == len(self._offsets) - 1:
                self._offsets = _grown(self.offsets, max(2 * self.count, 1024) + 1)
                self._slots = _slots(self._content, self._offsets, self.count)
            table = self._content, self._offsets, self._slots
            done, self.count = _number(data, starts, ends, numbers, done, *table, self.count)
        return numbers


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty(size, array.dtype)
    grown[: len(array)] = array
    return grown


@numba.njit(inline="always")
def _first_slot(data: np.ndarray, start: int, end: int, slots: int) -> int:
    value = np.uint64(0xCBF29CE484222325)  # FNV-1a.
    for at in range(start, end):
        value = (value ^ data[np.uint64(at)]) * np.uint64(0x100000001B3)
    return np.int64(value ^ value >> np.uint64(32)) & (slots - 1)  # type: ignore[return-value]


@compiled
def _slots(content: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """A hash table of the strings so far, which is a quarter full when `offsets` is full."""
    slots = np.full(4 * (len(offsets) - 1), _FREE, np.int32)
    for number in range(count):
        slot = _first_slot(content, offsets[number], offsets[number + 1], len(slots))
        while slots[slot] != _FREE:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots


@compiled
def _number(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    numbers: np.ndarray,
    done: int,
    content: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Go on until the strings end or `offsets` is full. Returns `done` and `count` anew."""
    while done < len(starts) and count < len(offsets) - 1:
        start, length = starts[done], ends[done] - starts[done]
        slot = _first_slot(data, start, start + length, len(slots))
        while slots[slot] != _FREE:
            known, same = offsets[slots[slot]], 0
            if offsets[slots[slot] + 1] - known == length:
                while same < length and content[known + same] == data[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == _FREE:
            for at in range(length):
                content[offsets[count] + at] = data[start + at]
            offsets[count + 1] = offsets[count] + length
            slots[slot] = count
            count += 1
        numbers[done] = slots[slot]
        done += 1
    return done, count
