"""Spreadsheets: Excel's .xlsx and .xls, and LibreOffice's .ods."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import IO

from wsi.corpus.documents import Part
from wsi.corpus.files import check_size, opened_as
from wsi.corpus.notices import Notice, notify
from wsi.errors import WsiError


def read(
    stream: IO[bytes], name: str, read_table: Callable[[Iterator[str], str], Iterable[Part]]
) -> Iterator[Part]:
    """Each visible sheet that has texts, handed to `read_table` as the lines of a CSV file."""
    refusals, has_texts = [], False
    for number, (title, sheet) in enumerate(_sheets(stream, name)):
        parts = iter(read_table(map(_as_csv, sheet), f"{name}/{title}" if number else name))
        try:
            first = list(islice(parts, 1))
        except WsiError as error:  # A sheet of notes or figures beside the texts.
            refusals.append((title, error))
            continue
        has_texts = has_texts or bool(first)
        yield from chain(first, parts)
    if refusals and not has_texts:
        raise refusals[0][1]
    for title, cause in refusals:
        notify(Notice("Passed over", "sheet", f"{name}/{title}", remedy=str(cause)))


def _as_csv(row: list[str]) -> str:
    """The empty last cell shows the separator, even in a sheet of one column."""
    return "".join('"' + cell.replace('"', '""') + '",' for cell in row) + "\n"


def rows(stream: IO[bytes], name: str) -> Iterator[list[str]]:
    """The rows of the first visible sheet that is not empty, as text."""
    return next((sheet for _, sheet in _sheets(stream, name)), iter(()))


def _sheets(stream: IO[bytes], name: str) -> Iterator[tuple[str, Iterator[list[str]]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with opened_as("a spreadsheet", name):
        check_size(stream, name)
        workbook = CalamineWorkbook.from_filelike(stream)
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height:
                    yield about.name, ([*map(_as_text, row)] for row in sheet.iter_rows())


def _as_text(cell: object) -> str:
    """A sheet stores the year 1990 as 1990.0, and a date as its midnight."""
    if isinstance(cell, float | datetime):
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return str(cell)
