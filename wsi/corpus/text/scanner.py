"""Compiled loops over UTF-8 bytes: find tokens and passages, cut out strings and number them."""

import string
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa

from wsi.runtime.compiled import compiled, inlined

_SPACE, _LETTER, _DIGIT, _SIGN, _INVISIBLE = range(5)
_LINE_FEED, _STOP, _COMMA, _UNDERSCORE = b"\n.,_"
# A token's place in its passage is stored in 16 bits, so a huge line is cut: at a full stop if any.
_LONG_PASSAGE, _LONGEST_PASSAGE = 16_000, 60_000
# The bytes of a *rule*: a line such as `* * *` that divides paragraphs.
_IN_RULE = np.isin(np.arange(256), list(f"{string.punctuation} \t\r".encode()))

_EMPTY_SLOT = -1
# Strings are hashed and compared this many bytes at a time. Most tokens are no longer.
_CHUNK_BYTES = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_CHUNK_BYTES + 1)], np.uint64)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, for Fibonacci hashing.


@cache
def _character_classes() -> np.ndarray:
    by_category = {"L": _LETTER, "M": _LETTER, "N": _DIGIT, "P": _SIGN, "S": _SIGN}
    classes = np.full(0x110000, _LETTER, np.uint8)
    classes[:0x20000] = [
        by_category.get(unicodedata.category(chr(code))[0], _SPACE) for code in range(0x20000)
    ]
    classes[[0xAD, 0x200C, 0x200D]] = _LETTER  # The soft hyphen and the joiners are inside words.
    classes[[0xB2, 0xB3, 0xB9, *range(0x2070, 0x207A)]] = _SIGN  # Footnote marks are not.
    return classes


@cache
def _adjusted_classes(invisible: str, single: tuple[range, ...]) -> np.ndarray:
    classes = _character_classes().copy()
    for codes in single:
        block = classes[codes.start : codes.stop]
        block[block == _LETTER] = _SIGN
    classes[list(map(ord, invisible))] = _INVISIBLE
    return classes


def token_spans(
    data: np.ndarray, invisible: str = "", single: tuple[range, ...] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Find where tokens start and end. A token is a run of letters and digits, or one other sign.

    The `invisible` characters neither start nor end a token. Letters whose code points are in
    `single` are a token each.
    """
    return _scan(data, _adjusted_classes(invisible, single))


@compiled
def _scan(data: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, ends = np.empty(len(data), np.int32), np.empty(len(data), np.int32)
    count, at, before = 0, 0, _SPACE
    while at < len(data):
        code, size = int(data[at]), 1
        if code >= 0xC0:
            size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
            code &= 0xFF >> (size + 1)
            for more in range(1, size):
                code = code << 6 | data[at + more] & 0x3F
        kind = int(classes[code])
        if kind == _INVISIBLE:
            at += size
            continue
        in_word = before in (_LETTER, _DIGIT)
        if kind == _SIGN and in_word and at + 1 < len(data) and data[at + 1] < 0x80:
            after = classes[data[at + 1]]
            if code == _UNDERSCORE and after in (_LETTER, _DIGIT):
                kind = _LETTER
            elif code in (_STOP, _COMMA) and before == _DIGIT and after == _DIGIT:
                kind = _DIGIT
        if kind != _SPACE:
            if kind == _SIGN or not in_word:
                starts[count] = at
                count += 1
            ends[count - 1] = at + size
        at, before = at + size, kind
    return starts[:count].copy(), ends[:count].copy()


@compiled
def cut_passages(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, bounds: np.ndarray, wrapped: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Divide tokenised documents into passages, which no context leaves.

    A passage ends with its line, or with its paragraph in a wrapped document. There, a line of
    ASCII punctuation alone divides paragraphs as an empty one does.

    Returns a row for each passage (its first token, its byte, its document, and its character and
    line in that document), and each token's byte counted from the start of its passage.

    Args:
        data: The documents in UTF-8, each followed by a line feed.
        starts: The byte at which each token starts.
        ends: The byte after each token.
        bounds: The byte at which each document starts, and at which the last one ends.
        wrapped: The result of `tokens.line_wrapping` for each document.
    """
    passages = np.empty((len(starts), 5), np.int64)
    places = np.empty(len(starts), np.uint16)
    count, token = 0, 0
    for document in range(len(wrapped)):
        at, character, line, opened_at = bounds[document], 0, 0, -1
        is_rule = False
        while token < len(starts) and starts[token] < bounds[document + 1]:
            start, line_before = starts[token], line
            while at < start:
                character += data[at] & 0xC0 != 0x80
                if data[at] == _LINE_FEED:
                    line += 1
                    line_before += opened_at >= 0 and at < ends[token - 1]  # In a broken word.
                at += 1
            length, beside_rule = start - opened_at, False
            if wrapped[document] and (line > line_before or opened_at < 0):
                end = start
                while _IN_RULE[data[end]]:  # A line feed follows every document.
                    end += 1
                was_rule, is_rule = is_rule, data[end] == _LINE_FEED
                beside_rule = was_rule or is_rule
            if (
                opened_at < 0
                or line - line_before > wrapped[document]
                or beside_rule
                or length > _LONGEST_PASSAGE
                or (length > _LONG_PASSAGE and data[start - 2] == _STOP)
            ):
                row = passages[count]
                row[0], row[1], row[2], row[3], row[4] = token, start, document, character, line
                count, opened_at = count + 1, start
            places[token] = start - opened_at
            token += 1
    return passages[:count].copy(), places


def strings(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.LargeStringArray:
    """Return the text of `data` between each start and end byte."""
    offsets = np.zeros(len(starts) + 1, np.int64)
    np.cumsum(ends - starts, out=offsets[1:])
    content = np.empty(offsets[-1], np.uint8)
    _copy_spans(data, starts.astype(np.int64), offsets, content)
    return pa.LargeStringArray.from_buffers(
        len(starts), pa.py_buffer(offsets), pa.py_buffer(content)
    )


@compiled
def _copy_spans(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for span in range(len(starts)):
        source, copy = data[starts[span] :], out[offsets[span] : offsets[span + 1]]
        for at in range(len(copy)):  # Counted from 0, so that the compiler copies in blocks.
            copy[at] = source[at]


@compiled
def count_between(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Count the characters (first row) and line ends (second row) between each start and end."""
    counts = np.zeros((2, len(starts)), np.int64)
    at = characters = lines = 0
    for span in range(len(starts)):
        if not span or starts[span] != starts[span - 1] or ends[span] < at:  # Else count on.
            at, characters, lines = starts[span], 0, 0
        stretch = data[at : ends[span]]
        for byte in range(len(stretch)):
            characters += stretch[byte] & 0xC0 != 0x80
            lines += stretch[byte] == _LINE_FEED
        at, counts[0, span], counts[1, span] = ends[span], characters, lines
    return counts


class Numbering:
    """Gives each distinct byte string a number, in the order in which they first appear.

    String `n` is `content[offsets[n] : offsets[n + 1]]`. This hash table is twice as fast as
    Arrow's dictionary encoding, and it can grow from one batch to the next.
    """

    def __init__(self) -> None:
        self.count = 0
        self._content = np.zeros(0, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self._hash_table = np.zeros(0, np.int32)

    @property
    def offsets(self) -> np.ndarray:
        """The byte of `content` at which each string starts, and at which the last one ends."""
        return self._offsets[: self.count + 1]

    @property
    def content(self) -> np.ndarray:
        """The distinct strings, one after the other."""
        return self._content[: self._offsets[self.count]]

    def add(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the number of the string between each start and end in `data`, adding new ones."""
        data = _resized(data, len(data) + _CHUNK_BYTES)
        if len(self._content) < (size := len(self.content) + len(data)):
            self._content = _resized(self.content, size + len(self.content))
        numbers, done = np.empty(len(starts), np.int32), 0
        given = data, _chunk_view(data), starts, ends
        known = self._content, _chunk_view(self._content)
        while done < len(starts):
            if self.count == len(self._offsets) - 1:
                self._offsets = _resized(self.offsets, max(2 * self.count, 1024) + 1)
                self._hash_table = _hash_table(known[1], self._offsets, self.count)
            table = *known, self._offsets, self._hash_table
            done, self.count = _number_strings(given, table, numbers, done, self.count)
        return numbers


def _resized(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty(size, array.dtype)
    grown[: len(array)] = array
    return grown


def _chunk_view(data: np.ndarray) -> np.ndarray:
    """View `data` so that item i is the eight bytes from byte i on, as one number."""
    return np.ndarray(len(data) - _CHUNK_BYTES + 1, "<u8", data, strides=(1,))


@inlined
def _chunk(chunks: np.ndarray, start: int, length: int) -> np.uint64:
    return chunks[start] & _MASKS[min(length, _CHUNK_BYTES)]


@inlined
def _first_slot(chunks: np.ndarray, start: int, length: int, slots: int) -> np.int64:
    value = _chunk(chunks, start, length) * _GOLDEN
    for at in range(_CHUNK_BYTES, length, _CHUNK_BYTES):
        value = (value ^ value >> np.uint64(32) ^ _chunk(chunks, start + at, length - at)) * _GOLDEN
    return np.int64((value >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32))


@compiled
def _hash_table(chunks: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """Hash the strings so far into a table that is a quarter full when `offsets` is full."""
    slots = np.full(4 * (len(offsets) - 1), _EMPTY_SLOT, np.int32)
    for number in range(count):
        start = offsets[number]
        slot = _first_slot(chunks, start, offsets[number + 1] - start, len(slots))
        while slots[slot] != _EMPTY_SLOT:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots


@compiled
def _number_strings(
    given: tuple, table: tuple, numbers: np.ndarray, done: int, count: int
) -> tuple[int, int]:
    """Number the strings from `done` on, until they end or `offsets` is full.

    Returns how many are now done, and how many distinct strings there are.
    """
    data, chunks, starts, ends = given
    content, stored, offsets, slots = table
    while done < len(starts) and count < len(offsets) - 1:
        start, length = starts[done], ends[done] - starts[done]
        slot = _first_slot(chunks, start, length, len(slots))
        while slots[slot] != _EMPTY_SLOT:
            known, same = offsets[slots[slot]], 0
            if offsets[slots[slot] + 1] - known == length:
                while same < length:
                    left = length - same
                    if _chunk(stored, known + same, left) != _chunk(chunks, start + same, left):
                        break
                    same += _CHUNK_BYTES
                if same >= length:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == _EMPTY_SLOT:
            for at in range(length):
                content[offsets[count] + at] = data[start + at]
            offsets[count + 1] = offsets[count] + length
            slots[slot] = count
            count += 1
        numbers[done] = slots[slot]
        done += 1
    return done, count
