"""Read CSV and other delimited tables as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from wsi.corpus import files
from wsi.corpus.files import open_text
from wsi.errors import WsiError

Row = dict[str, str]
_Rows = Iterator[tuple[int, list[str]]]  # Each row's number of lines, and its cells.
_SEPARATORS = "\t,;|"
_LAYOUT_LINES = 200
# A quoted header, or a doubled quote in a quoted cell: a program wrote these quotes.
_PROGRAM_QUOTES = re.compile(r'\A"[^"\t]*"[\t\r\n]|(^|\t)"[^"\t]*(""[^"\t]*){2,}+"(\t|\r?$)', re.M)


def column_name(header: str) -> str:
    """Normalise a header's cell, so that letter case and padding do not matter."""
    return header.strip().lower()


def read_rows(
    path: str | Path, *, expect: Collection[str] = (), quoting: bool | None = None
) -> Iterator[tuple[int, Row]]:
    """Yield the line number and cells of each row of a file. See `parse_rows`."""
    with open_text(path) as text:
        yield from parse_rows(text, path, expect=expect, quoting=quoting)


def parse_rows(
    lines: Iterable[str],
    name: str | Path,
    *,
    expect: Collection[str] = (),
    quoting: bool | None = None,
) -> Iterator[tuple[int, Row]]:
    """Yield each row's line number and its cells by lower-case column name.

    The separator is detected. Titles above the header, empty rows and repeated headers are skipped.

    Args:
        lines: The table's lines.
        name: The file's name, for messages.
        expect: The header is the first row with one of these names, or failing that the first that
            is as wide as the table.
        quoting: Whether quotes are CSV syntax. By default they are, unless a tab-separated table
            plainly uses them as text.
    """
    csv.field_size_limit(files.RECORD.most)
    lines = iter(lines)
    head = list(islice(lines, _LAYOUT_LINES))
    if not any(line.strip() for line in head):
        return
    line = 1
    try:
        separator, header_line = _find_header(head, expect)
        line = header_line + 1
        rows = _all_rows(head[header_line:], lines, separator, quoting)
        length, cells = next(rows)
        header = [column_name(cell) for cell in cells]
        if repeated := [column for column, n in Counter(header).items() if column and n > 1]:
            raise WsiError(f"{name}, line {line}: two columns are '{repeated[0]}'. Rename one.")
        line += length
        for length, cells in rows:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise WsiError(
                    f"{name}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                    f"Put quotes around a cell that holds {separator!r}."
                )
            is_header = cells and column_name(cells[0]) == header[0]
            if "".join(cells).strip() and not (is_header and [*map(column_name, cells)] == header):
                padded = chain(cells, [""] * len(header))
                yield line, {col: cell for col, cell in zip(header, padded, strict=False) if col}
            line += length
    except csv.Error as error:
        if "field limit" in str(error):
            raise files.RECORD.error(f"{name}, line {line} (is a quote never closed?)") from None
        raise WsiError(
            f"{name}, line {line}: a quote is misplaced or never closed ({error}). "
            'Inside a quoted cell, write a quote as "".'
        ) from None


def _find_header(head: list[str], expect: Collection[str]) -> tuple[str, int]:
    """Return the separator, and the number of lines above the header."""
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
                rank = (known, len(names) > 1, fits, -number, len(names))
                candidates.append((rank, separator, number, len(names) > 1))
    if not candidates:
        return ",", 0
    _, separator, number, has_columns = max(candidates, key=lambda candidate: candidate[0])
    # In a table of one column, a comma is part of the text.
    return (separator if has_columns or separator in head[number] else "\t"), number


def _all_rows(head: list[str], rest: Iterator[str], separator: str, quoting: bool | None) -> _Rows:
    """Split the header, which is the first line of `head`, and all rows after it into cells."""
    lines = chain(head, rest)
    if quoting is None and separator == "\t":
        try:
            for _ in _quoted_tabs(iter(head), [], trusted=_has_program_quotes(head)):
                pass
        except csv.Error as error:
            is_cut_short = len(head) > _LAYOUT_LINES // 2 and "end of data" in str(error)
            quoting = None if is_cut_short else False
        if quoting is None and not _has_program_quotes(head):
            return _quoted_until_literal(lines)
    return _csv_rows(lines, separator, quoting=quoting is not False)


def _has_program_quotes(head: list[str]) -> bool:
    return bool(_PROGRAM_QUOTES.search("".join(head)))


def _csv_rows(lines: Iterable[str], separator: str, *, quoting: bool) -> _Rows:
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=quoting,
        strict=True,
    )
    read = 0
    for cells in reader:
        yield reader.line_num - read, cells
        read = reader.line_num


def _quoted_until_literal(lines: Iterator[str]) -> _Rows:
    """Read quotes as syntax until one can only be text, and as text from that row on."""
    unfinished: list[str] = []
    try:
        yield from _quoted_tabs(lines, unfinished)
    except csv.Error:
        yield from _csv_rows(chain(unfinished, lines), "\t", quoting=False)


def _quoted_tabs(lines: Iterator[str], row: list[str], *, trusted: bool = False) -> _Rows:
    """Split tab-separated rows with quotes as syntax, keeping the current row's lines in `row`.

    Unless the quotes are `trusted`, it raises `csv.Error` when they enclose what look like the
    table's own tabs: those of a further row, or of the next cell.
    """
    width = 0

    def checked_lines() -> Iterator[str]:
        for line in lines:
            row.append(line)
            if row[1:] and not trusted and not line.startswith("\t"):
                first, this = row[0].count("\t"), line.count("\t")
                if first and this and first + this >= width:
                    raise csv.Error("a quote swallows a row")
            yield line

    for length, cells in _csv_rows(checked_lines(), "\t", quoting=True):
        width = width or len(cells)
        if not trusted and len(cells) < width == row[0].count("\t") + 1 and length == 1:
            raise csv.Error("a quote swallows a cell")
        yield length, cells
        row.clear()
