"""JSON Lines, or one JSON array of any size."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

from wsi.corpus import files
from wsi.corpus.readers.records import CHUNK, Chunk, Records, in_chunks
from wsi.errors import WsiError

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_LONE_BRACE = re.compile(r"\s*\{[ \t]*\n")
_NEAR_THE_END = 20  # A value that ends or fails this near the end of the buffer may be cut off.


def chunks(text: TextIO, name: str) -> Iterator[Chunk]:
    """Lines are left for a worker to parse."""
    block, line, most = text.read(CHUNK), 1, files.RECORD.most
    if block.lstrip().startswith("["):
        yield from in_chunks(_Array(text, block, name).elements(), "element")
    elif _LONE_BRACE.match(block):  # One object on several lines.
        block += text.read(most)
        files.RECORD.check(len(block), name)
        first = block.count("\n", 0, block.index("{")) + 1
        yield from in_chunks([(first, _parse(block, name, 1), len(block))])
    else:
        while block:
            rest = text.readline(most + 1)
            lines = block.count("\n")
            files.RECORD.check(len(rest), f"{name}, line {line + lines}")
            block += rest
            yield Chunk(len(block), lines, partial(_lines, block, line, name))
            block, line = text.read(CHUNK), line + lines + 1


def _lines(block: str, first: int, name: str) -> Records:
    for number, line in enumerate(block.split("\n"), first):
        if line.strip():
            yield number, _parse(line, name, number)


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text.rstrip())
    except (ValueError, RecursionError) as error:
        raise _invalid(error, name, line) from None
    if _is_too_deep(value):
        raise files.NESTING.error(f"{name}, line {line}")
    return value


def _invalid(error: Exception, name: str, first_line: int) -> WsiError:
    place = f"{name}, line {first_line + getattr(error, 'lineno', 1) - 1}"
    if isinstance(error, RecursionError):
        return files.NESTING.error(place)
    cause = getattr(error, "msg", error)
    return WsiError(f"{place}: not valid JSON ({cause}). Mend or remove the line.")


def _is_too_deep(value: Any) -> bool:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(files.NESTING.most):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
        if not level:
            return False
    return True


class _Array:
    """An array that is read an element at a time."""

    def __init__(self, text: TextIO, opening: str, name: str) -> None:
        self._text, self._name = text, name
        self._buffer, self._at = opening, opening.index("[") + 1
        self._line = 1  # That of the buffer's start.

    def elements(self) -> Iterator[tuple[int, Any, int]]:
        """Each element with its number and its length."""
        number = 0
        while self._next_sign() != "]":
            if number:
                self._pass(",", "Expecting ',' or ']'")
            number += 1
            yield number, *self._element()
        self._at += 1
        self._pass("", "Extra data")

    def _element(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_near = len(self._buffer) - error.pos < _NEAR_THE_END
                if (is_near or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                raise _invalid(error, self._name, self._line) from None
            except (ValueError, RecursionError) as error:
                raise _invalid(error, self._name, self._line_here()) from None
            if len(self._buffer) - end >= _NEAR_THE_END or not self._read_more():
                if _is_too_deep(value):
                    raise files.NESTING.error(f"{self._name}, line {self._line_here()}")
                length, self._at = end - self._at, end
                return value, length

    def _next_sign(self) -> str:
        """Go to what follows any white space, and return it; nothing at the end of the file."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _pass(self, sign: str, problem: str) -> None:
        if self._next_sign() != sign:
            raise _invalid(ValueError(problem), self._name, self._line_here())
        self._at += len(sign)
        self._next_sign()

    def _line_here(self) -> int:
        return self._line + self._buffer.count("\n", 0, self._at)

    def _read_more(self) -> bool:
        """Double what is left of the buffer, so that a long element is parsed only a few times."""
        left = len(self._buffer) - self._at
        files.RECORD.check(left, f"{self._name}, line {self._line_here()}")
        if more := self._text.read(max(CHUNK, min(left, files.RECORD.most + 1 - left))):
            self._line = self._line_here()
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
