"""Choosing the column of a table, or the field of a record, that holds the text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from wsi.corpus.notices import Notice, notify
from wsi.corpus.tables import column_name
from wsi.errors import WsiError

Rows = Sequence[Mapping[str, Any]]

USUAL_NAMES = ("text", "content", "body", "sentence", "context", "article", "document")
_WHOLE_TEXT = re.compile(r"(full|main|article|body)?[ _-]?(text|content|body|article|document)")
_WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_CUT_OFF = re.compile(r"\[?(…|\.\.\.).{0,40}\Z", re.DOTALL)  # A link may follow the ellipsis.
_RUNNING = 3  # Running text has at least this many gaps between words in a row, on average.
_FAR_LONGER = 3
_SAMPLE = 20_000  # Characters of a cell.


class NoTextError(WsiError):
    """The records hold no running text at all."""


def choose(rows: Rows, named: str | None, source: str) -> str:
    """The named column, or else the one with the running text, judged by the first rows."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if named and column_name(named) in columns:
        return column_name(named)
    running = running_text(rows)
    if not named:
        if usual := next((name for name in USUAL_NAMES if name in columns), None):
            return _usual_or_longer(rows, usual, running, source)
        total = sum(_length(rows, column) for column in columns)
        # A long name is a first row of text under no header.
        if running and _length(rows, running[0]) > 0.7 * total and len(running[0].split()) < 6:
            return running[0]
    if named:
        problem = f"has no column '{named}'"
    elif running[1:]:
        problem = f"has running text in both '{running[0]}' and '{running[1]}'"
    else:
        problem = "has no column that is plainly the text"
    raise (WsiError if running else NoTextError)(
        f"{source} {problem}. Its columns are: {', '.join(columns)[:300]}. "
        "Name one with --text-column; a table needs a header row."
    )


def running_text(rows: Rows) -> list[str]:
    """The columns that hold running text, the longest first."""
    columns = dict.fromkeys(column for row in rows for column in row)
    lengths = {column: _length(rows, column) for column in columns}
    running = [column for column in columns if lengths[column] >= _RUNNING * len(rows)]
    return sorted(running, key=lambda column: -lengths[column])


def _usual_or_longer(rows: Rows, usual: str, running: list[str], source: str) -> str:
    """A column with a usual name may hold only file names, headlines or the text's first words."""
    if not running or _length(rows, running[0]) <= _length(rows, usual):
        return usual
    longer = running[0]
    is_far_longer = _length(rows, longer) > _FAR_LONGER * _length(rows, usual)
    is_headline = usual not in running or bool(_WHOLE_TEXT.fullmatch(longer))
    wins = _is_stub(rows, usual, longer) or (is_far_longer and is_headline)
    if not wins and not is_far_longer:
        return usual
    chosen, other = (longer, usual) if wins else (usual, longer)
    action = f"Took the text from '{chosen}', not '{other}', in"
    notify(Notice(action, "table", source, remedy="--text-column names another column."))
    return chosen


def _is_stub(rows: Rows, short: str, long: str) -> bool:
    """Whether one column nearly always holds the opening of the other."""
    pairs = [(_CUT_OFF.sub("", _text(row, short)).strip(), _text(row, long)) for row in rows]
    opens = [text.lstrip().startswith(stub) for stub, text in pairs if stub]
    return sum(opens) > 0.8 * len(opens)


def _length(rows: Rows, column: str) -> float:
    """The gaps between a column's words. Where a script has none, two characters are a word."""
    texts = [_text(row, column).strip() for row in rows]
    return sum(text.count(" ") + len(_WITHOUT_SPACES.findall(text)) / 2 for text in texts)


def _text(row: Mapping[str, Any], column: str) -> str:
    cell = row.get(column)
    if column in USUAL_NAMES and isinstance(cell, list):  # Sentences or tokens.
        cell = " ".join(part for part in cell if isinstance(part, str))
    return cell[:_SAMPLE] if isinstance(cell, str) else ""
