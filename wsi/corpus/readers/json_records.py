"""JSON Lines, or one JSON array of any size."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

from wsi.corpus import files
from wsi.corpus.documents import Block
from wsi.corpus.files import InputFile
from wsi.corpus.readers.records import CHUNK, Chunk, Records, in_blocks, in_chunks
from wsi.errors import WsiError

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_LONE_BRACE = re.compile(r"\s*\{[ \t]*\n")  # Opens one object that spans several lines.
_CUT_MARGIN = 20  # An error this near the end of the buffer may only mean that more must be read.

OPENING = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')


def read(file: InputFile) -> Iterator[Block]:
    """Yield a document for each line, or for each element of an array."""
    return in_blocks(chunks(file.text, file.name), file.name, file.text_column)


def chunks(text: TextIO, name: str) -> Iterator[Chunk]:
    """Yield the file's records in chunks. JSON Lines are left for a worker to parse."""
    block, line, most = text.read(CHUNK), 1, files.RECORD.most
    if block.lstrip().startswith("["):
        yield from in_chunks(_array_elements(text, block, name), "element")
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
            yield Chunk(len(block), lines, partial(_parse_lines, block, line, name))
            block, line = text.read(CHUNK), line + lines + 1


def _parse_lines(block: str, first: int, name: str) -> Records:
    for number, line in enumerate(block.split("\n"), first):
        if line.strip():
            yield number, _parse(line, name, number)


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text.rstrip())
    except (ValueError, RecursionError) as error:
        raise _syntax_error(error, name, line) from None
    if _is_too_deep(value):
        raise files.NESTING.error(f"{name}, line {line}")
    return value


def _syntax_error(error: Exception, name: str, first_line: int) -> WsiError:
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


def _array_elements(text: TextIO, buffer: str, name: str) -> Iterator[tuple[int, Any, int]]:
    """Yield each element of the array that opens in `buffer`, with its number and its length.

    `json` parses one element at a time, so the array need not fit in memory. Streaming parsers
    such as ijson refuse the NaN that Python and pandas write, and name no line in their errors.
    """
    at, first_line, number, is_open = buffer.index("[") + 1, 1, 0, True
    while is_open:
        at = _after_space(buffer, at)
        try:
            if number == 0 and buffer.startswith("]", at):
                at += 1
                break
            value, end = _DECODER.raw_decode(buffer, at)
            end = _after_space(buffer, end)
            if not buffer.startswith((",", "]"), end):
                raise json.JSONDecodeError("Expecting ',' or ']'", buffer, end)
            if buffer[end] == ",":
                _check_after_comma(buffer, end)
        except json.JSONDecodeError as error:
            line, pending = first_line + buffer.count("\n", 0, at), len(buffer) - at
            is_cut = len(buffer) - error.pos < _CUT_MARGIN or error.msg.startswith("Unterminated")
            files.RECORD.check(pending, f"{name}, line {line}")
            # Doubling the buffer means that a long element is parsed only a few times.
            size = max(CHUNK, min(pending, files.RECORD.most + 1 - pending))
            if not is_cut or not (more := text.read(size)):
                raise _syntax_error(error, name, first_line) from None
            buffer, at, first_line = buffer[at:] + more, 0, line
        except (ValueError, RecursionError) as error:
            raise _syntax_error(error, name, first_line + buffer.count("\n", 0, at)) from None
        else:
            if _is_too_deep(value):
                line = first_line + buffer.count("\n", 0, at)
                raise files.NESTING.error(f"{name}, line {line}")
            number += 1
            yield number, value, end - at
            at, is_open = end + 1, buffer[end] == ","
    while buffer:
        if (at := _after_space(buffer, at)) < len(buffer):
            raise _syntax_error(json.JSONDecodeError("Extra data", buffer, at), name, first_line)
        buffer, at, first_line = text.read(CHUNK), 0, first_line + buffer.count("\n")


def _check_after_comma(text: str, comma: int) -> None:
    """Raise unless a value follows, so that a stray comma is named by its own line."""
    if (following := _after_space(text, comma + 1)) == len(text):
        raise json.JSONDecodeError("Expecting value", text, following)
    if text[following] == "]":
        raise json.JSONDecodeError("Comma before the end of the array", text, comma)


def _after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]
