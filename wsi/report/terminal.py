"""Writing to a terminal. Users' text goes through `plain`, so that it stays text."""

import errno
import json
import logging
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO, cast

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from wsi.errors import WsiError
from wsi.text import plain

if TYPE_CHECKING:
    from wsi.inventory.entry import Entry

MANY_WORDS = 2000  # With more words than this, commands print only an overview.
FORMS_SHOWN = 12
_CANDIDATES_SHOWN, _MIN_SCORE_SHOWN = 3, 0.1
_PROGRESS_INTERVAL = 5  # Seconds between progress lines where there is no terminal to redraw.
_LINES_AT_ONCE = 2000
# Widths, in terminal cells.
_MIN_LINE, _MIN_CONTEXT, _SENSE_WIDTH, _TARGET_WIDTH = 20, 24, 12, 8
_OTHER_COLUMNS = 32  # A concordance's probability, target and source.

Part = str | tuple[str, str]  # Text, perhaps with its style.
Line = list[Part]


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
            redirect_to_devnull(self._stream)
        return len(text)


def ignoring_closed_pipe(stream: TextIO) -> TextIO:
    """The stream, which drops what is written to it once its pipe is closed."""
    return cast(TextIO, _Tolerant(stream))


def redirect_to_devnull(stream: TextIO) -> None:
    """Send the rest of the stream nowhere, including what it has buffered."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def exit_on_error() -> Iterator[None]:
    """For a script that prints between its stages: it outlives a closed pipe, and a user's
    mistake ends it with one message."""
    with (
        redirect_stdout(ignoring_closed_pipe(sys.stdout)),
        redirect_stderr(ignoring_closed_pipe(sys.stderr)),
    ):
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
        elif time.monotonic() - self._last > _PROGRESS_INTERVAL:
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
def showing_progress() -> Iterator[None]:
    log, handler = logging.getLogger("wsi"), _Handler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with redirect_stderr(ignoring_closed_pipe(sys.stderr)):
            yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(level)


def console() -> Console:
    """A console that reads no markup in what it prints."""
    clear_progress()
    return Console(markup=False, emoji=False, highlight=False)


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
    text, room = "".join(map(_text, parts)).rstrip(), max(columns - indent, _MIN_LINE)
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


def print_entries(entries: Iterable["Entry"]) -> None:
    terminal = console()
    columns = terminal.width
    for entry in entries:
        print_lines(terminal, _entry_lines(entry, columns))


def _entry_lines(entry: "Entry", columns: int) -> Iterator[Line]:
    indented = partial(wrapped, columns)
    yield from indented(0, (plain(entry.word), "bold underline"), f": {entry.summary}")
    forms = [f"{plain(form)} {count:,}" for form, count in entry.forms.items()]
    more = f", and {len(forms) - FORMS_SHOWN} more" if len(forms) > FORMS_SHOWN else ""
    yield from indented(0, (f"Forms: {', '.join(forms[:FORMS_SHOWN])}{more}", "dim"))
    for sense in entry:
        yield []
        keywords = (plain(", ".join(sense.keywords)), "cyan")
        yield from indented(2, (plain(sense.id), "bold"), f"  {sense.share:.0%}  ", keywords)
        if sense.verdict:
            colour = "yellow" if sense.possibly_new or sense.is_uncertain else "green"
            yield from indented(4, (f"{sense.verdict_sign} {plain(sense.verdict)}", colour))
        for other in sense.wordnet[1:_CANDIDATES_SHOWN]:
            if other.score >= _MIN_SCORE_SHOWN:
                yield from indented(4, (plain(f"or {other}"), "dim"))
        for example in sense.examples:
            marked = (f"[{plain(example.target)}]", "bold")
            origin = (f" ({plain(example.source)})", "dim")
            yield from indented(4, "- " + plain(example.left), marked, plain(example.right), origin)
    if entry.unattested:
        yield []
        yield from indented(2, ("In WordNet, but not found", "bold"))
        for absent in entry.unattested:
            yield from indented(4, (plain(f"{absent.key} {absent.meaning}"), "dim"))
    yield []


def print_overview(entries: Iterable["Entry"]) -> None:
    """A line for each word and for each sense, without examples."""
    clear_progress()
    for entry in entries:
        print(repr(entry))


def print_concordance(usages: Iterable[Mapping[str, Any]], uncertain: Collection[str] = ()) -> None:
    """A line for each usage, aligned on the target.

    The WordNet key gets a question mark if the sense is possibly new, or among the `uncertain`.
    """
    terminal, rest = console(), iter(usages)
    while some := list(islice(rest, _LINES_AT_ONCE)):
        print_lines(
            terminal, _concordance(some, uncertain, terminal.width, cut=terminal.is_terminal)
        )


def _concordance(
    usages: list[Mapping[str, Any]], uncertain: Collection[str], columns: int, *, cut: bool
) -> Iterator[Line]:
    from wsi.inventory.descriptions import source  # Too slow to import for `wsi --help`.

    senses = _aligned([usage["sense"] or "(none)" for usage in usages], _SENSE_WIDTH)
    keys = _aligned([_wordnet_key(usage, uncertain) for usage in usages], 0)
    side = max((columns - width(senses[0] + keys[0]) - _OTHER_COLUMNS) // 2, _MIN_CONTEXT)
    for usage, sense, key in zip(usages, senses, keys, strict=True):
        left, target = _squeezed(usage["left"])[-side:], f"[{_squeezed(usage['target'])}]"
        while (spare := side - width(left)) < 0:
            left = left[max(-spare // 2, 1) :]
        room = max(side + _TARGET_WIDTH - width(target), 0)
        line: Line = [
            (sense, "cyan"),
            f" {usage['probability'] or 0:.2f} {key}{' ' * spare}{left}",
            (target, "bold"),
            fitted(_squeezed(usage["right"])[: 2 * room], room),
            (f"  {plain(source(usage))}", "dim"),
        ]
        yield shortened(line, columns) if cut else line
        if usage.get("reason"):
            yield from wrapped(columns, 4, (plain(str(usage["reason"])), "dim"))


def _wordnet_key(usage: Mapping[str, Any], uncertain: Collection[str]) -> str:
    if "possibly_new" not in usage or "sense_key" not in usage:
        return ""
    is_doubtful = usage["possibly_new"] or usage["sense"] in uncertain
    return f"{usage['sense_key'] or ''}{'?' if is_doubtful else ''} "


def _aligned(cells: list[str], least: int) -> list[str]:
    shown = {cell: plain(cell) for cell in set(cells)}
    widest = max(least, *map(width, shown.values()))
    padded = {cell: fitted(text, widest) for cell, text in shown.items()}
    return [padded[cell] for cell in cells]


def _squeezed(text: str) -> str:
    """On one line. The indentation of hard-wrapped text would crowd out the words."""
    if not text.isprintable():
        text = plain(text)
    while "  " in text:
        text = text.replace("  ", " ")
    return text
