"""Tables with a row for each file of a corpus, joined on the file's name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, Any

from wsi.corpus.files import decoded, ending
from wsi.corpus.notices import Notice, notify
from wsi.corpus.readers import arrow, excel, json_records, records
from wsi.corpus.readers.records import Chunk
from wsi.corpus.sources import Reading
from wsi.corpus.tables import column_name, parse_rows
from wsi.errors import WsiError

Row = dict[str, Any]

_JSON, _ARROW = (".json", ".jsonl", ".ndjson"), (".parquet", ".pq", ".arrow")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
BINARY = (*_ARROW, *_SHEETS)
ENDINGS = (".csv", ".tsv", ".tab", *_JSON, *BINARY)
_FILE_COLUMNS = ("file", "filename", "file_name", "file name", "path")

Table = list[tuple[int, Row]]  # Each row with its number.
_Key = tuple[str, ...]  # The last parts of a path.

_METADATA_NAME = re.compile("meta|index|catalog|manifest|info|files", re.IGNORECASE)
_ENDING = re.compile(r"(?<=.)\.[a-z][a-z0-9]{0,7}(\.(gz|bz2|xz|zst))?$")
_FEW_TABLES = 20
# A column of text, and a column that names files, must show within so many rows.
_TEXT_COLUMN_ROWS, _FILE_COLUMN_ROWS = 50, 20_000


def rows(stream: IO[bytes], name: str, reading: Reading, packed: int) -> Generator[tuple[int, Row]]:
    """Yield each row's number and its cells by lower-case column name, in any table format."""
    kind = ending(name)
    if kind in _ARROW:
        yield from _record_rows(arrow.chunks(stream, name, packed, parquet=kind != ".arrow"))
    elif kind in _SHEETS:
        yield from parse_rows(
            map(excel.as_csv, excel.rows(stream, name)), name, expect=_FILE_COLUMNS
        )
    else:  # Its encoding may be another than that of the texts.
        with decoded(stream, name, language=reading.language) as text:
            if kind in _JSON:
                yield from _record_rows(json_records.chunks(text, name))
            else:
                yield from parse_rows(text, name, expect=_FILE_COLUMNS)


def _record_rows(chunks: Iterable[Chunk]) -> Iterator[tuple[int, Row]]:
    for number, record in (record for chunk in chunks for record in chunk.records()):
        if not isinstance(record, Mapping):
            continue
        is_by_file = all(isinstance(value, Mapping) for value in record.values())
        for row in [{"file": k, **v} for k, v in record.items()] if is_by_file else [record]:
            yield number, {column_name(str(key)): value for key, value in row.items()}


def candidates(names: list[str]) -> list[str]:
    """Return those of a corpus's files that may be metadata tables.

    If it has many tables or nothing else, only those with a name such as `metadata.csv` count.
    """
    tables = [name for name in names if ending(name) in ENDINGS]
    if len(tables) <= _FEW_TABLES and len(tables) < len(names):
        return tables
    return [name for name in tables if names[1:] and _METADATA_NAME.search(_segments(name)[-1])]


class FileNames:
    """Finds files by a name with or without its ending and folders, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._files: defaultdict[_Key, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        self.texts = 0  # The files that are no tables.
        for name in names:
            *folders, last = _segments(name)
            self._folders.update(folders)
            self.texts += ending(name) not in ENDINGS
            for spelling in _spellings(last):
                for start in range(len(folders) + 1):
                    self._files[*folders[start:], spelling].append(name)

    def find(self, cell: Any, table: str) -> list[str]:
        """Return the files that a cell of the file `table` names. Those beside the table win."""
        if not isinstance(cell, str | int) or len(str(cell)) > 1000:
            return []
        *folders, last = _segments(str(cell))
        paths = [[*_segments(table)[:-1], *folders], *(folders[at:] for at in range(len(folders)))]
        if not folders or folders[-1] not in self._folders:  # Or it is a file that is not there.
            paths.append([])
        keys = ((*path, spelling) for spelling in _spellings(last) for path in paths)
        found = ([name for name in self._files.get(key, ()) if name != table] for key in keys)
        return next(filter(None, found), [])


def _segments(path: str) -> _Key:
    folded = unicodedata.normalize("NFC", path.strip()).casefold()  # A Mac stores é as e and ´.
    return PurePosixPath(folded.replace("\\", "/")).parts or ("",)


def _spellings(name: str) -> list[str]:
    """Return a name with its ending, without, and as a spreadsheet saves a number such as 007."""
    stem = _ENDING.sub("", name)
    as_number = (stem.lstrip("0") or "0") if stem.isdigit() else stem
    return list(dict.fromkeys([name, stem, as_number]))


def rows_if_metadata(rows: Iterator[tuple[int, Row]], name: str, files: FileNames) -> Table:
    """Return all rows if the table describes the corpus's files, and otherwise none."""
    table = list(islice(rows, _TEXT_COLUMN_ROWS))
    column = _file_column(table, name, files)  # Long file names look like running text.
    running = [own for own in records.running_text([row for _, row in table]) if own != column]
    if any(own in records.USUAL_NAMES for own in running):
        return []
    table += islice(rows, _FILE_COLUMN_ROWS)
    if not (column := _file_column(table, name, files)):
        return []
    table += rows
    cells = [str(row[column]).strip() for _, row in table if row.get(column) not in (None, "")]
    found = [texts for cell in set(cells) if (texts := files.find(cell, name))]
    # Texts that are numbered from 1 would fit a few numbered files by chance.
    may_be_chance = running and all(cell.isdigit() for cell in cells)
    covers_files = 2 * len(set(chain(*found))) >= files.texts > 0 and not may_be_chance
    # A table of quotations names each of its sources many times.
    is_key = len(set(cells)) >= len(cells) * (0.8 if running else 0.5)
    return table if is_key and (covers_files or 2 * len(found) >= len(cells)) else []


def _file_column(table: Table, name: str, files: FileNames) -> str | None:
    """Return the column that names the most files; of two such, the one with longer names."""
    cells: defaultdict[str, set[str | int]] = defaultdict(set)
    for _, row in table:
        for column, cell in row.items():
            if isinstance(cell, str | int):
                cells[column].add(cell)
    scores = {}
    for column, values in cells.items():
        if fitting := [str(cell) for cell in values if files.find(cell, name)]:
            scores[column] = len(fitting), sum(map(len, fitting))
    return max(scores, key=lambda column: scores[column], default=None)


def join(table: Table, name: str, files: FileNames) -> dict[str, Row]:
    """Return the metadata of each file that has a row. Conflicting rows are an error."""
    if not (column := _file_column(table, name, files)):
        columns = ", ".join(table[0][1])[:300] if table else "none"
        raise WsiError(
            f"{name} names no file of the corpus. Its columns are: {columns}. "
            "A table of metadata needs a header, and a column with the names of the files."
        )
    joined: dict[str, tuple[int, Row]] = {}
    for number, row in table:
        cell, place = row.get(column), f"{name}, row {number}"
        fields = {key: _trimmed(value) for key, value in row.items() if key != column}
        fields = {key: value for key, value in fields.items() if value not in (None, "")}
        found = files.find(cell, name)
        if not found and cell not in (None, ""):
            notify(Notice("Found no file for", "row", str(cell), f" of {name}"))
        if len({PurePosixPath(file).parent for file in found}) > 1:
            raise WsiError(f"{place}: '{cell}' may be {found[0]} or {found[-1]}. Add its folder.")
        for file in found:
            first, known = joined.setdefault(file, (number, fields))
            if known != fields:
                raise WsiError(f"{place}: {file} has other metadata in row {first}. Keep one.")
    return {file: fields for file, (_, fields) in joined.items()}


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value
