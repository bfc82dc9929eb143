"""Print progress, senses and concordances. Users' text goes through `plain`, to stay text."""

import errno
import io
import json
import logging
import os
import re
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO, cast

from rich.cells import cell_len, set_cell_size

from wsi.errors import WsiError
from wsi.text import plain

if TYPE_CHECKING:
    from rich.console import Console

    from wsi.inventory.entry import Entry, Sense

MANY_WORDS = 2000  # With more words than this, commands print only an overview.
FORMS_SHOWN = 12
_CANDIDATES_SHOWN, _MIN_SCORE_SHOWN = 3, 0.1
_SCREEN_LINES = 40  # An entry gets examples, and then keywords, while it is shorter.
_PROGRESS_INTERVAL = 5  # Seconds between progress lines where there is no terminal to redraw.
_LINES_AT_ONCE = 2000
# Widths, in terminal cells.
_MIN_LINE, _MIN_CONTEXT, _SENSE_WIDTH, _TARGET_WIDTH = 20, 24, 12, 8
_OTHER_COLUMNS = 32  # A concordance's probability, target and source.

Part = str | tuple[str, str]  # Text, perhaps with its style.
Line = list[Part]


class _PipeTolerantStream:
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
    """Wrap a stream so that, once its pipe is closed, writes are dropped and do not raise."""
    return cast(TextIO, _PipeTolerantStream(stream))


def redirect_to_devnull(stream: TextIO) -> None:
    """Discard all further output to the stream, including what it has buffered."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Run a script's block as the commands run: a user's mistake exits with one message.

    Its output is UTF-8, and it goes on if the reader closes the pipe, as `head` does.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would use a code page for pipes.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    with (
        redirect_stdout(ignoring_closed_pipe(sys.stdout)),
        redirect_stderr(ignoring_closed_pipe(sys.stderr)),
    ):
        try:
            yield
        except (WsiError, OSError) as error:
            sys.exit(f"Error: {plain(str(error))}")


class _ProgressHandler(logging.Handler):
    """Prints warnings, and shows other messages as one progress line that is redrawn."""

    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._shown = 0  # The length of the progress line on the screen.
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
    """Erase the progress line, before results are printed."""
    for handler in logging.getLogger("wsi").handlers:
        if isinstance(handler, _ProgressHandler):
            handler.clear()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the progress and warnings of the logger `wsi` on standard error, within the block."""
    log, handler = logging.getLogger("wsi"), _ProgressHandler()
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


def console() -> "Console":
    """Erase the progress line, and return a console that reads no markup in what it prints."""
    from rich.console import Console  # Late, so that --help and --json do not wait for it.

    clear_progress()
    return Console(markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    """Print a value as indented JSON."""
    clear_progress()
    print(json.dumps(value, indent=1))


def width(text: str) -> int:
    """Return the text's width in cells: two for a Chinese character, none for an accent."""
    return len(text) if text.isascii() else cell_len(text)


def pad_or_cut(text: str, cells: int) -> str:
    """Return the text cut or padded on the right to this width."""
    return text[:cells].ljust(cells) if text.isascii() else set_cell_size(text, cells)


def wrapped(columns: int, indent: int, *parts: Part) -> Iterator[Line]:
    """Wrap styled parts into indented lines, breaking between words where possible.

    textwrap miscounts wide characters, and rich's wrapping takes nine times as long as this.
    """
    text, room = "".join(map(_text, parts)).rstrip(), max(columns - indent, _MIN_LINE)
    start = 0
    while start < len(text):
        end = _line_end(text, start, room)
        yield [" " * indent, *_slice_parts(parts, start, start + len(text[start:end].rstrip()))]
        start = len(text) - len(text[end:].lstrip())


def shortened(line: Line, columns: int) -> Line:
    """Cut a line that is wider than `columns`, and end it with an ellipsis."""
    text = "".join(map(_text, line))
    if width(text) <= columns:
        return line
    return [*_slice_parts(line, 0, len(pad_or_cut(text, columns - 1).rstrip())), "…"]


def print_lines(terminal: "Console", lines: Iterable[Line]) -> None:
    """Print lines of styled parts as they are."""
    from rich.segment import Segment, Segments
    from rich.style import Style

    def segment(part: Part) -> Segment:
        return Segment(part) if isinstance(part, str) else Segment(part[0], Style.parse(part[1]))

    if terminal.color_system:
        segments = [segment(part) for line in lines for part in (*line, "\n")]
    else:
        segments = [Segment("".join(map(_text, line)) + "\n") for line in lines]
    terminal.print(Segments(segments), crop=False)


def print_indented(terminal: "Console", indent: int, *parts: Part) -> None:
    """Print styled parts as one indented, wrapped paragraph."""
    print_lines(terminal, wrapped(terminal.width, indent, *parts))


def _line_end(text: str, start: int, room: int) -> int:
    if width(text[start:]) <= room:
        return len(text)
    end = start + len(pad_or_cut(text[start:], room).rstrip())
    space = text.rfind(" ", start + 1, end + 1)
    return space if space > 0 else max(end, start + 1)


def _slice_parts(parts: Iterable[Part], start: int, end: int) -> Iterator[Part]:
    """Yield the characters start:end of the parts' joined text, with their styles."""
    for part in parts:
        text = _text(part)
        if kept := text[max(start, 0) : max(end, 0)]:
            yield kept if isinstance(part, str) else (kept, part[1])
        start, end = start - len(text), end - len(text)


def _text(part: Part) -> str:
    return part if isinstance(part, str) else part[0]


def print_entries(entries: Iterable["Entry"]) -> None:
    """Print each word's senses, on about one screen."""
    terminal = console()
    columns = terminal.width
    for entry in entries:
        print_lines(terminal, _entry_lines(entry, columns))


def _entry_lines(entry: "Entry", columns: int) -> Iterator[Line]:
    indented = partial(wrapped, columns)
    yield from indented(0, (plain(entry.word), "bold underline"), f": {entry.summary}")
    forms = [f"{form} {count:,}" for form, count in entry.forms.items()]
    shown = _fitting(forms[:FORMS_SHOWN], ", ", columns - len("Forms: , and 100 more"))
    more = f", and {len(forms) - len(shown)} more" if len(forms) > len(shown) else ""
    yield from indented(0, (f"Forms: {', '.join(shown)}{more}", "dim"))

    id_width = max((width(plain(sense.id)) for sense in entry), default=0)
    lines = {sense.id: list(_sense_lines(sense, id_width, columns)) for sense in entry}
    indent = _indent(id_width, columns)
    room = _SCREEN_LINES - 3 - len(entry.sections) - sum(map(len, lines.values()))
    for extra in (_example_lines, _keyword_lines):
        for sense in entry:  # The most frequent first.
            added = list(extra(sense, indent, columns))
            if (room := room - len(added)) >= 0:
                at = len(lines[sense.id]) if extra is _example_lines else 1
                lines[sense.id][at:at] = added
    for heading, senses in entry.sections.items():
        if heading:
            yield [(heading, "italic")]
        for sense in senses:
            yield from lines[sense.id]
    if entry.unattested:
        yield []
        yield from indented(2, ("In WordNet, but not found", "bold"))
        for absent in entry.unattested:
            yield from indented(4, (plain(f"{absent.key} {absent.meaning}"), "dim"))
    yield []


def _indent(id_width: int, columns: int) -> int:
    """Return the column of the labels, under which the rest goes if the terminal is wide."""
    return id_width + 10 if columns - id_width >= 100 else 6


def _fitting(items: list[str], separator: str, cells: int) -> list[str]:
    """Return as many of the first items as fit in a width, and at least one."""
    shown = list(map(plain, items))
    while len(shown) > 1 and width(separator.join(shown)) > cells:
        shown.pop()
    return shown


def _shows_patterns(sense: "Sense") -> bool:
    return len(sense.further_patterns) >= 2


def _sense_lines(sense: "Sense", id_width: int, columns: int) -> Iterator[Line]:
    """Yield a line with the share, label and patterns or keywords; then subsenses and WordNet."""
    from wsi.inventory.entry import percent  # Too slow to import for `wsi --help`.

    indent, label = _indent(id_width, columns), plain(sense.label)
    room = columns - id_width - 10 - width(label and f"{label}: ")
    if _shows_patterns(sense):
        items, gap = sense.further_patterns, "; "
    else:
        in_label = re.split(r"[ (),]", sense.label)
        items, gap = [word for word in sense.keywords if word not in in_label], ", "
    head: Line = [
        "  ",
        (pad_or_cut(plain(sense.id), id_width), "bold"),
        f"  {percent(sense.share):>4}  ",
        (label, "bold cyan"),
    ]
    about = gap.join(_fitting(items, gap, room))
    if not label:
        yield [*head, (about, "cyan")]
    else:
        yield [*head, ": ", (about, "cyan")] if 0 < width(about) <= room else head
    if sense.subsenses:
        titles = " | ".join(plain(subsense.title) for subsense in sense.subsenses)
        yield shortened([" " * indent, ("subsenses: ", "dim"), titles], columns)
    if sense.verdict:
        colour = "yellow" if sense.possibly_new or sense.is_uncertain else "green"
        yield from wrapped(
            columns, indent, (f"{sense.verdict_sign} {plain(sense.verdict)}", colour)
        )
    for other in sense.wordnet[1:_CANDIDATES_SHOWN]:
        if other.score >= _MIN_SCORE_SHOWN:
            yield from wrapped(columns, indent, (plain(f"or {other}"), "dim"))


def _example_lines(sense: "Sense", indent: int, columns: int) -> Iterator[Line]:
    for example in sense.examples[:1]:
        marked = (f"[{plain(example.target)}]", "bold")
        origin = (f" ({plain(example.source)})", "dim")
        parts = plain(example.left), marked, plain(example.right), origin
        for number, line in enumerate(wrapped(columns, indent + 2, *parts)):
            yield line if number else [" " * indent + "- ", *line[1:]]


def _keyword_lines(sense: "Sense", indent: int, columns: int) -> Iterator[Line]:
    if _shows_patterns(sense) and sense.keywords:
        keywords = _fitting(sense.keywords, ", ", columns - indent - len("keywords: "))
        yield [" " * indent, ("keywords: ", "dim"), ", ".join(keywords)]


def print_overview(entries: Iterable["Entry"]) -> None:
    """Print a line for each word and for each sense, without examples."""
    clear_progress()
    for entry in entries:
        print(repr(entry))


def print_concordance(usages: Iterable[Mapping[str, Any]], uncertain: Collection[str] = ()) -> None:
    """Print a line for each usage, aligned on the target.

    `usages` are rows of a tagged table, as from `table.iter_rows(named=True)`. A WordNet key gets a
    question mark if its sense is possibly new, or among the `uncertain`.
    """
    terminal, rest = console(), iter(usages)
    while batch := list(islice(rest, _LINES_AT_ONCE)):
        print_lines(
            terminal, _concordance(batch, uncertain, terminal.width, cut=terminal.is_terminal)
        )


def _concordance(
    usages: list[Mapping[str, Any]], uncertain: Collection[str], columns: int, *, cut: bool
) -> Iterator[Line]:
    from wsi.inventory.descriptions import source  # Too slow to import for `wsi --help`.

    senses = _pad_to_widest([usage["sense"] or "(none)" for usage in usages], _SENSE_WIDTH)
    keys = _pad_to_widest([_wordnet_key(usage, uncertain) for usage in usages], 0)
    side = max((columns - width(senses[0] + keys[0]) - _OTHER_COLUMNS) // 2, _MIN_CONTEXT)
    for usage, sense, key in zip(usages, senses, keys, strict=True):
        left, target = _single_spaced(usage["left"])[-side:], f"[{_single_spaced(usage['target'])}]"
        while (spare := side - width(left)) < 0:
            left = left[max(-spare // 2, 1) :]
        room = max(side + _TARGET_WIDTH - width(target), 0)
        line: Line = [
            (sense, "cyan"),
            f" {usage['probability'] or 0:.2f} {key}{' ' * spare}{left}",
            (target, "bold"),
            pad_or_cut(_single_spaced(usage["right"])[: 2 * room], room),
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


def _pad_to_widest(cells: list[str], least: int) -> list[str]:
    shown = {cell: plain(cell) for cell in set(cells)}
    widest = max(least, *map(width, shown.values()))
    padded = {cell: pad_or_cut(text, widest) for cell, text in shown.items()}
    return [padded[cell] for cell in cells]


def _single_spaced(text: str) -> str:
    """Return the text on one line, with runs of spaces collapsed."""
    if not text.isprintable():
        text = plain(text)
    while "  " in text:
        text = text.replace("  ", " ")
    return text
