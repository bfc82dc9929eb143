"""Lines of styled text, laid out here and printed in bulk: rich's layout is slow line by line."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

Part = str | tuple[str, str]  # Text, perhaps with its style.
Line = list[Part]

_NARROWEST = 20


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
