"""Writing to a terminal. Users' text goes through `plain`, so that it stays text."""

import errno
import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, cast

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from wsi.errors import WsiError
from wsi.text import plain

_PATIENCE = 5  # Seconds between lines where there is no terminal to redraw.


if TYPE_CHECKING:
    from rich.console import Console

MANY_WORDS = 2000  # More are printed briefly.

Part = str | tuple[str, str]  # Text, perhaps with its style.
Line = list[Part]

_NARROWEST = 20


class _Tolerant:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows's.
                raise
            discard(self._stream)
        return len(text)


def tolerant(stream: TextIO) -> TextIO:
    """The stream, which drops what is written to it once its pipe is closed."""
    return cast(TextIO, _Tolerant(stream))


def discard(stream: TextIO) -> None:
    """Send the rest of the stream nowhere, including what it has buffered."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def pipeline() -> Iterator[None]:
    """For a script that prints between its stages: it outlives a closed pipe, and a user's
    mistake ends it with one message."""
    with redirect_stdout(tolerant(sys.stdout)), redirect_stderr(tolerant(sys.stderr)):
        try:
            yield
        except (WsiError, OSError) as error:
            sys.exit(f"Error: {plain(str(error))}")


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._shown = 0  # The length of the live line.
        self._last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = plain(record.getMessage())
        self.clear()
        if record.levelno >= logging.WARNING:
            print(message, file=sys.stderr)
        elif self._live:
            self._shown = sys.stderr.write(message[:76] + " …")
            sys.stderr.flush()
        elif time.monotonic() - self._last > _PATIENCE:
            self._last = time.monotonic()
            print(message, file=sys.stderr)

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * self._shown, end="\r", file=sys.stderr, flush=True)
            self._shown = 0


def clear_progress() -> None:
    """Wipe the live line, before results are printed."""
    for handler in logging.getLogger("wsi").handlers:
        if isinstance(handler, _Handler):
            handler.clear()


@contextmanager
def reporting() -> Iterator[None]:
    log, handler = logging.getLogger("wsi"), _Handler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with redirect_stderr(tolerant(sys.stderr)):
            yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(level)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup in what it prints."""
    from rich.console import Console

    clear_progress()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    clear_progress()
    print(json.dumps(value, indent=1))


def width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two and an accent none."""
    return len(text) if text.isascii() else cell_len(text)


def fitted(text: str, cells: int) -> str:
    """The text, cut or padded on the right."""
    return text[:cells].ljust(cells) if text.isascii() else set_cell_size(text, cells)


def wrapped(columns: int, indent: int, *parts: Part) -> Iterator[Line]:
    """The parts as indented lines, broken between words where there is a choice."""
    text, room = "".join(map(_text, parts)).rstrip(), max(columns - indent, _NARROWEST)
    start = 0
    while start < len(text):
        end = _break(text, start, room)
        yield [" " * indent, *_between(parts, start, start + len(text[start:end].rstrip()))]
        start = len(text) - len(text[end:].lstrip())


def shortened(line: Line, columns: int) -> Line:
    text = "".join(map(_text, line))
    if width(text) <= columns:
        return line
    return [*_between(line, 0, len(fitted(text, columns - 1).rstrip())), "…"]


def print_lines(terminal: Console, lines: Iterable[Line]) -> None:
    if terminal.color_system:
        segments = [_segment(part) for line in lines for part in (*line, "\n")]
    else:
        segments = [Segment("".join(map(_text, line)) + "\n") for line in lines]
    terminal.print(Segments(segments), crop=False)


def print_indented(terminal: Console, indent: int, *parts: Part) -> None:
    print_lines(terminal, wrapped(terminal.width, indent, *parts))


def _break(text: str, start: int, room: int) -> int:
    if width(text[start:]) <= room:
        return len(text)
    end = start + len(fitted(text[start:], room).rstrip())
    space = text.rfind(" ", start + 1, end + 1)
    return space if space > 0 else max(end, start + 1)


def _between(parts: Iterable[Part], start: int, end: int) -> Iterator[Part]:
    """What these characters of the parts' whole text keep of each."""
    for part in parts:
        text = _text(part)
        if kept := text[max(start, 0) : max(end, 0)]:
            yield kept if isinstance(part, str) else (kept, part[1])
        start, end = start - len(text), end - len(text)


def _text(part: Part) -> str:
    return part if isinstance(part, str) else part[0]


def _segment(part: Part) -> Segment:
    return Segment(part) if isinstance(part, str) else Segment(part[0], Style.parse(part[1]))
