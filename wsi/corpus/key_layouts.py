"""Which fields of a key file's lines are the word, the instance id and the labels."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

from wsi.corpus.notices import Notice, notify
from wsi.corpus.tables import Row, parse_rows
from wsi.errors import WsiError

FORMAT = "A key's line reads: word instance label[/weight] ..., or instance label[/weight] ..."
SENSE_KEY = re.compile(r"([^%\s]+)%([1-5]):\d\d:\d\d:")

_HEAD_LINES = 1000  # The layout is decided on these.
_TITLE_LINES = 30
_DELIMITER = re.compile("[\t,;|]")
_WEIGHTED = re.compile(r"/[\d.]+(e[+-]?\d+)?$")
_WORD_COLUMNS = ("word", "lemma", "lexelt", "target")
_ID_COLUMNS = ("id", "instance", "instance_id", "usage_id", "context_id")
_LABEL_COLUMNS = ("label", "labels", "sense", "senses", "sense_id", "sense_key", "cluster", "gold")


class Line(NamedTuple):
    number: int
    word: str | None  # None in a key that names no words.
    instance: str
    labels: str  # With spaces between.


class _Columns(NamedTuple):
    word: str | None
    instance: str
    labels: str


_Row = tuple[int, list[str]]  # A line's number and its fields.


def one_field(text: str) -> str:
    """A word or id as a key file can hold it: `hot dog` becomes `hot_dog`."""
    return "_".join(text.split())


def key_lines(text: Iterable[str], path: str | Path) -> Iterator[Line]:
    """The lines of a lexical sample's key, of an all-words key, or of a table of either."""
    text = iter(text)
    start = list(islice(text, _HEAD_LINES))
    text = chain(start, text)
    for place, line in enumerate(start[:_TITLE_LINES]):
        is_delimited = bool(_DELIMITER.search(line))
        header = _DELIMITER.split(line.lower()) if is_delimited else line.lower().split()
        if columns := _columns([name.strip(' "\r\n') for name in header]):
            if is_delimited:
                return _by_name(parse_rows(text, path, expect=[columns.instance]), columns, path)
            body = islice(enumerate(text, 1), place + 1, None)
            return _by_name(_spaced_rows(body, header), columns, path)
    separator = _separator([line for _, line in _without_comments(enumerate(start))])
    rows = _split(_without_comments(enumerate(text, 1)), separator, path)
    head = list(islice(rows, _HEAD_LINES))
    names_words = not _begins_with_ids([fields for _, fields in head])
    head = _without_title(head, names_words, path)
    if separator == "\t":
        _check_spaces(head, names_words, path)
    return _by_position(chain(head, rows), names_words, separator, path)


def _without_comments(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        line = line.partition("!!")[0].rstrip("\r\n")
        if line.strip() and not line.startswith(("# ", "sep=", "```")):
            yield number, line


def _separator(lines: Sequence[str]) -> str | None:
    """What divides a table's cells, or None if any white space divides fields."""

    def is_usual(pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in lines) > len(lines)

    if is_usual(r"[^\t]+\t.*\S.*\t"):
        return "\t"
    return next((mark for mark in ",;|" if is_usual(rf"[^\s{mark}]* ?[{mark}]")), None)


def _split(
    lines: Iterable[tuple[int, str]], separator: str | None, path: str | Path
) -> Iterator[_Row]:
    for number, line in lines:
        if separator is None or separator not in line:
            fields = line.split()
        else:
            try:
                [cells] = csv.reader(
                    [line], delimiter=separator, skipinitialspace=True, strict=True
                )
            except csv.Error:
                raise WsiError(
                    f"{path}, line {number}: a quote is misplaced or left open. Mend or remove it."
                ) from None
            fields = [cell.strip() for cell in cells]
        if any(fields):
            yield number, fields


def _columns(header: Sequence[str]) -> _Columns | None:
    """The columns that a key needs, if this is a header that has them."""
    names = {one_field(name.lstrip("#")): name for name in header}
    word, instance, labels = (
        next((names[name] for name in known if name in names), None)
        for known in (_WORD_COLUMNS, _ID_COLUMNS, _LABEL_COLUMNS)
    )
    return _Columns(word, instance, labels) if instance and labels else None


def _spaced_rows(lines: Iterable[tuple[int, str]], header: list[str]) -> Iterator[tuple[int, Row]]:
    """Rows under a header with spaces between. Further labels stay apart, as in any key."""
    header = header[header[0] == "#" :]
    for number, line in _without_comments(lines):
        cells = ["\t".join(cell.split()) for cell in line.split(None, len(header) - 1)]
        yield number, dict(zip(header, chain(cells, repeat("")), strict=False))


def _by_name(
    rows: Iterable[tuple[int, Row]], columns: _Columns, path: str | Path
) -> Iterator[Line]:
    for number, row in rows:
        if not (instance := one_field(row.get(columns.instance, ""))):
            raise WsiError(f"{path}, line {number}: the {columns.instance} is missing. Fill it in.")
        word = columns.word and one_field(row.get(columns.word, ""))
        labels = map(_labels_in, row.get(columns.labels, "").split("\t"))
        yield Line(number, word, instance, " ".join(labels))


def _by_position(
    rows: Iterable[_Row], names_words: bool, separator: str | None, path: str | Path
) -> Iterator[Line]:
    for number, fields in rows:
        if separator:
            cells = list(filter(None, fields))
            names, labels = cells[: 1 + names_words], cells[1 + names_words :]
            fields = [*map(one_field, names)]
            fields += labels if separator == "\t" else map(_labels_in, labels)
        if not names_words:
            yield Line(number, None, fields[0], " ".join(fields[1:]))
        elif len(fields) > 1:
            yield Line(number, fields[0], fields[1], " ".join(fields[2:]))
        else:
            raise WsiError(f"{path}, line {number}: there is only one field. {FORMAT}")


def _is_label(field: str) -> bool:
    """Whether a field is a label by its very form."""
    return bool(SENSE_KEY.match(field) or _WEIGHTED.search(field))


def _labels_in(cell: str) -> str:
    """A cell holds one label, such as `river bank`, unless its parts are labels by their form."""
    return cell if any(map(_is_label, cell.split())) else one_field(cell)


def _begins_with_ids(head: Sequence[list[str]]) -> bool:
    """Whether this is an all-words key: a label comes second, and first fields seldom recur."""
    rows = [own for fields in head if len(own := list(filter(None, fields))) > 1]
    with_label = sum(len(fields) == 2 or _is_label(fields[1]) for fields in rows)
    firsts, pairs = {fields[0] for fields in rows}, {(fields[0], fields[1]) for fields in rows}
    return 2 * with_label > len(rows) and 2 * len(firsts) > len(pairs)


def _without_title(head: list[_Row], names_words: bool, path: str | Path) -> list[_Row]:
    """A title is known by its lack of an id, in a key whose ids all have a digit."""

    def has_id(fields: list[str]) -> bool:
        ids = list(filter(None, fields))[names_words : names_words + 1]
        return any(map(str.isdigit, "".join(ids)))

    have_ids = [has_id(fields) for _, fields in head]
    start = have_ids.index(True) if any(have_ids) else 0
    title, body = head[:start], head[start:]
    is_title = all(have_ids[start:]) and len(body) > len(title)
    if not is_title or {row[0] for _, row in title} & {row[0] for _, row in body}:
        return head
    if title:
        notify(Notice("Passed over the title of", "key", str(path)))
    return body


def _check_spaces(head: Sequence[_Row], names_words: bool, path: str | Path) -> None:
    """Between tabs, `river bank` may be one label or two. It is two if either also stands alone."""
    cells = [
        (number, cell)
        for number, fields in head
        for cell in list(filter(None, fields))[1 + names_words :]
    ]
    alone = {cell for _, cell in cells}
    for number, cell in cells:
        if not any(part in alone or _is_label(part) for part in cell.split()):
            raise WsiError(
                f"{path}, line {number}: '{cell}' may be one label or several. Write "
                f"{one_field(cell)} for one, or put tabs between several."
            )
