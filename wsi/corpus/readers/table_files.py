"""The rows of a table in any format, to tell what it is and to read it as metadata."""

import csv
import io
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import IO, Any

from wsi.corpus.files import decoded
from wsi.corpus.readers import Reading, arrow, excel, json_records
from wsi.corpus.readers.records import Chunk
from wsi.corpus.tables import column_name, parse_rows

Row = dict[str, Any]

_JSON, _ARROW = (".json", ".jsonl", ".ndjson"), (".parquet", ".pq", ".arrow")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
BINARY = (*_ARROW, *_SHEETS)
ENDINGS = (".csv", ".tsv", ".tab", *_JSON, *BINARY)
_COMPRESSION = (".gz", ".bz2", ".xz", ".zst")
_FILE_COLUMNS = ("file", "filename", "file_name", "file name", "path")


def ending(name: str) -> str:
    """The file's ending in lower case, without that of its compression."""
    path = PurePath(name.lower())
    return path.with_suffix("").suffix if path.suffix in _COMPRESSION else path.suffix


def rows(
    stream: IO[bytes], name: str, reading: Reading, packed: int
) -> Generator[tuple[int, Row], None, None]:
    """Each row's number, and its cells by lower-case column name."""
    kind = ending(name)
    if kind in _ARROW:
        yield from _mappings(arrow.chunks(stream, name, packed, parquet=kind != ".arrow"))
    elif kind in _SHEETS:
        yield from parse_rows(_as_lines(excel.rows(stream, name)), name, expect=_FILE_COLUMNS)
    else:  # Its encoding may be another than that of the texts.
        with decoded(stream, name, language=reading.language) as text:
            if kind in _JSON:
                yield from _mappings(json_records.chunks(text, name))
            else:
                yield from parse_rows(text, name, expect=_FILE_COLUMNS)


def _as_lines(sheet: Iterable[list[str]]) -> Iterator[str]:
    for cells in sheet:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(cells)
        yield from io.StringIO(line.getvalue())


def _mappings(chunks: Iterable[Chunk]) -> Iterator[tuple[int, Row]]:
    for number, record in (record for chunk in chunks for record in chunk.records()):
        if not isinstance(record, Mapping):
            continue
        is_by_file = all(isinstance(value, Mapping) for value in record.values())
        for row in [{"file": k, **v} for k, v in record.items()] if is_by_file else [record]:
            yield number, {column_name(str(key)): value for key, value in row.items()}
