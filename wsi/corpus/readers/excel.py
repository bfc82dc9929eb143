"""Spreadsheets: Excel's .xlsx and .xls, and LibreOffice's .ods."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import IO

from wsi.corpus.documents import Part
from wsi.corpus.files import InputFile, check_size, opened_as
from wsi.corpus.notices import Notice, notify
from wsi.corpus.readers import concordance, records
from wsi.errors import WsiError

OPENING = re.compile(r"(?s)PK\x03\x04.*\0xl/(_rels/)?work")


def read(file: InputFile) -> Iterator[Part]:
    """Yield a document for each row of each visible sheet. Sheets are read as CSV files are."""
    refusals, has_texts = [], False
    for number, (title, sheet) in enumerate(_sheets(file.stream, file.name)):
        parts = _sheet_parts(
            sheet, f"{file.name}/{title}" if number else file.name, file.text_column
        )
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
        notify(Notice("Passed over", "sheet", f"{file.name}/{title}", remedy=str(cause)))


def _sheet_parts(sheet: Iterable[list[str]], name: str, text_column: str | None) -> Iterator[Part]:
    lines = map(as_csv, sheet)
    head = list(islice(lines, 30))
    if not text_column and concordance.recognises("".join(head)):
        yield from concordance.documents(chain(head, lines), name)
    else:
        yield from records.table_blocks(chain(head, lines), name, text_column)


def as_csv(row: list[str]) -> str:
    """Return a row as a CSV line. The last comma shows the separator even in a single column."""
    return "".join('"' + cell.replace('"', '""') + '",' for cell in row) + "\n"


def rows(stream: IO[bytes], name: str) -> Iterator[list[str]]:
    """Return the rows of the first visible sheet that is not empty, as text."""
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
    """Write a cell as it is shown: a sheet stores 1990 as 1990.0, and a date as its midnight."""
    if isinstance(cell, float | datetime):
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return str(cell)
