"""Numbering distinct strings in the order in which they appear, without a Python object for each.

Arrow's `dictionary_encode` is over twice as slow on tokens, and starts anew with each call.
"""

import numpy as np

from wsi.work.compiling import compiled, inlined

_FREE = -1
_WORD = 8  # Strings are hashed and compared this many bytes at a time, which is all of most tokens.
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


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
        data = _grown(data, len(data) + _WORD)
        if len(self._content) < (size := len(self.content) + len(data)):
            self._content = _grown(self.content, size + len(self.content))
        numbers, done = np.empty(len(starts), np.int32), 0
        given = data, _words(data), starts, ends
        known = self._content, _words(self._content)
        while done < len(starts):
            if self.count == len(self._offsets) - 1:
                self._offsets = _grown(self.offsets, max(2 * self.count, 1024) + 1)
                self._slots = _slots(known[1], self._offsets, self.count)
            table = *known, self._offsets, self._slots
            done, self.count = _number(given, table, numbers, done, self.count)
        return numbers


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty(size, array.dtype)
    grown[: len(array)] = array
    return grown


def _words(data: np.ndarray) -> np.ndarray:
    """The eight bytes from each byte on, as one number."""
    return np.ndarray(len(data) - _WORD + 1, "<u8", data, strides=(1,))


@inlined
def _word(words: np.ndarray, start: int, length: int) -> np.uint64:
    return words[start] & _MASKS[min(length, _WORD)]


@inlined
def _first_slot(words: np.ndarray, start: int, length: int, slots: int) -> np.int64:
    value = _word(words, start, length) * _MIXER
    for at in range(_WORD, length, _WORD):
        value = (value ^ value >> np.uint64(32) ^ _word(words, start + at, length - at)) * _MIXER
    return np.int64((value >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32))


@compiled
def _slots(words: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """A hash table of the strings so far, which is a quarter full when `offsets` is full."""
    slots = np.full(4 * (len(offsets) - 1), _FREE, np.int32)
    for number in range(count):
        start = offsets[number]
        slot = _first_slot(words, start, offsets[number + 1] - start, len(slots))
        while slots[slot] != _FREE:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots


@compiled
def _number(
    given: tuple, table: tuple, numbers: np.ndarray, done: int, count: int
) -> tuple[int, int]:
    """Go on until the strings end or `offsets` is full. Returns `done` and `count` anew."""
    data, words, starts, ends = given
    content, known_words, offsets, slots = table
    while done < len(starts) and count < len(offsets) - 1:
        start, length = starts[done], ends[done] - starts[done]
        slot = _first_slot(words, start, length, len(slots))
        while slots[slot] != _FREE:
            known, same = offsets[slots[slot]], 0
            if offsets[slots[slot] + 1] - known == length:
                while same < length:
                    left = length - same
                    if _word(known_words, known + same, left) != _word(words, start + same, left):
                        break
                    same += _WORD
                if same >= length:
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
