"""Delimited tables as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from wsi.corpus import limits
from wsi.corpus.files import open_text
from wsi.errors import WsiError

Row = dict[str, str]
_SEPARATORS = "\t,;|"
_HEAD_LINES = 200


def column_name(header: str) -> str:
    """Column names are compared without regard to case or padding."""
    return header.strip().lower()


def read_rows(
    path: str | Path, *, expect: Collection[str] = (), quoting: bool | None = None
) -> Iterator[tuple[int, Row]]:
    """The rows of a table file with their line numbers: see `parse_rows`."""
    with open_text(path) as text:
        yield from parse_rows(text, path, expect=expect, quoting=quoting)


def parse_rows(
    lines: Iterable[str],
    name: str | Path,
    *,
    expect: Collection[str] = (),
    quoting: bool | None = None,
) -> Iterator[tuple[int, Row]]:
    """Each row's line number and its cells by lower-case column name.

    The header is the first row that has one of the `expect`ed names, or failing that the first
    as wide as the table. Titles above it, empty rows and repeated headers are passed over.
    Quotes are syntax unless the table has tabs and uses them as plain text; `quoting` overrides.
    """
    csv.field_size_limit(limits.RECORD.most)
    lines = iter(lines)
    head = list(islice(lines, _HEAD_LINES))
    if not any(line.strip() for line in head):
        return
    line = 1
    try:
        separator, header_line = _find_header(head, expect)
        if quoting is None:
            quoting = separator != "\t" or _quotes_are_syntax(head[header_line:])
        reader = csv.reader(
            chain(head[header_line:], lines),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
            skipinitialspace=quoting,
            strict=True,
        )
        line = header_line + 1
        header = [column_name(cell) for cell in next(reader)]
        if repeated := [column for column, n in Counter(header).items() if column and n > 1]:
            raise WsiError(f"{name}, line {line}: two columns are '{repeated[0]}'. Rename one.")
        line = header_line + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise WsiError(
                    f"{name}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                    f"Put quotes around a cell that holds {separator!r}."
                )
            is_header = cells and column_name(cells[0]) == header[0]
            if "".join(cells).strip() and not (is_header and [*map(column_name, cells)] == header):
                padded = chain(cells, [""] * len(header))
                yield line, {col: cell for col, cell in zip(header, padded, strict=False) if col}
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.RECORD.error(f"{name}, line {line} (is a quote never closed?)") from None
        raise WsiError(
            f"{name}, line {line}: a quote is misplaced or never closed ({error}). "
            'Inside a quoted cell, write a quote as "".'
        ) from None


def _find_header(head: list[str], expect: Collection[str]) -> tuple[str, int]:
    """The separator, and the number of lines above the header."""
    candidates = []
    for separator in _SEPARATORS:
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        widths = Counter(len(row) for row in rows if "".join(row).strip())
        usual_width = widths.most_common(1)[0][0] if widths else 0
        for number, line in enumerate(head[:30]):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells if cell.strip()]
            if names and not re.fullmatch(r'"?sep=."?\s*', line):
                known = any(name in expect for name in names)
                fits = len(cells) == usual_width
                candidates.append(((known, len(names) > 1, fits, -number, len(names)), separator))
    if not candidates:
        return ",", 0
    (_, several, _, above, _), separator = max(candidates, key=lambda candidate: candidate[0])
    # In a table of one column, a comma is part of the text.
    return separator if several or separator in head[-above] else "\t", -above


def _quotes_are_syntax(lines: list[str]) -> bool:
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return len(lines) > _HEAD_LINES // 2 and "end of data" in str(error)
    return True
