"""Spreadsheets: Excel's .xlsx and .xls, and LibreOffice's .ods."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO

from wsi.corpus.readers.containers import check_size, opened_as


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
                sheet = workbook.get_sheet_by_name(about.name)
                if sheet.height:
                    yield about.name, ([*map(_as_text, row)] for row in sheet.iter_rows())


def _as_text(cell: object) -> str:
    """A sheet stores the year 1990 as 1990.0, and a date as its midnight."""
    if isinstance(cell, float | datetime):
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return str(cell)
