"""Texts with metadata: the rows of files, data frames and data sets."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from wsi.corpus.documents import Block, Document, in_pieces
from wsi.corpus.readers import features
from wsi.corpus.readers.text_column import USUAL_NAMES, NoTextError, choose
from wsi.corpus.tables import column_name, parse_rows
from wsi.errors import WsiError

Records = Iterable[tuple[int, Any]]  # A line or row number, and a string or a mapping.

CHUNK = 1 << 18  # About this many characters of a file's records are handed on at once.
RECORD_WEIGHT = 500  # Besides that of its text.
_HEAD = 50  # The text column is chosen by this many records.


class Chunk(NamedTuple):
    """Consecutive records, perhaps not yet parsed. `records` must pickle."""

    size: int  # In characters or bytes.
    rows: int
    records: Callable[[], Records]
    unit: str = "line"  # What a record's number counts.

    @property
    def weight(self) -> int:
        return self.size + self.rows * RECORD_WEIGHT


class _Source(NamedTuple):
    name: str  # Empty for texts in memory.
    unit: str

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}" if self.name else f"Item {number} of the corpus"


def in_chunks(records: Iterable[tuple[int, Any, int]], unit: str = "line") -> Iterator[Chunk]:
    """Gather records that are parsed already. Each comes with its number and its length."""
    gathered, size = [], 0
    for number, record, length in records:
        gathered.append((number, record))
        size += length
        if size + len(gathered) * RECORD_WEIGHT > CHUNK:
            yield Chunk(size, len(gathered), partial(iter, gathered), unit)
            gathered, size = [], 0
    yield Chunk(size, len(gathered), partial(iter, gathered), unit)


def in_blocks(chunks: Iterator[Chunk], name: str, text_column: str | None) -> Iterator[Block]:
    """Choose the text column, and leave the rest of the work on each chunk to a worker."""
    seen, head = [], list[tuple[int, Any]]()
    while len(head) < _HEAD and (chunk := next(chunks, None)):
        seen.append(chunk)
        head += islice(chunk.records(), _HEAD - len(head))
    if head:
        source = _Source(name, seen[0].unit)
        column = _find_text_column(head, source, text_column)
        for chunk in chain(seen, chunks):
            yield Block(chunk.weight, partial(_documents, chunk.records, source, column))


def from_records(records: Records, name: str, text_column: str | None) -> Iterator[Document]:
    """The documents of records that are in this process already."""
    records, source = iter(records), _Source(name, "item")
    if head := list(islice(records, _HEAD)):
        column = _find_text_column(head, source, text_column)
        yield from _documents(partial(chain, head, records), source, column)


def _documents(records: Callable[[], Records], source: _Source, column: str) -> Iterator[Document]:
    """A document for each record that has text, named by its `id` or else by its number."""
    for number, record in records():
        fields = _fields(record, source, number)
        if column not in fields:
            raise WsiError(f"{source.place(number)}: no '{column}' field. Mend or remove it.")
        text = fields.pop(column)
        if isinstance(text, list) and all(isinstance(part, str) for part in text):
            text = " ".join(text)
        if text is None or text != text:  # A data frame marks missing text as NaN.
            continue
        if not isinstance(text, str):
            raise WsiError(
                f"{source.place(number)}: '{column}' holds {type(text).__name__}, not text. "
                "Mend it, or name another column with --text-column."
            )
        label = fields.get("id")
        if label in (None, ""):
            label = f"{source.name}:{number}" if source.name else number
        yield from in_pieces(str(label), [text], fields)


def _fields(record: Any, source: _Source, number: int) -> dict[str, Any]:
    if (
        record is None
        or isinstance(record, str)
        or (isinstance(record, float) and record != record)
    ):
        return {"text": record}
    if not isinstance(record, Mapping):
        raise WsiError(
            f"{source.place(number)}: expected a text or an object with a text field, "
            f"but found {type(record).__name__}."
        )
    return {column_name(str(key)): value for key, value in record.items()}


def _find_text_column(head: Records, source: _Source, named: str | None) -> str:
    head = list(head)
    try:
        rows = [_fields(record, source, number) for number, record in head]
    except WsiError as error:
        has_text = any(isinstance(record, str | Mapping) for _, record in head)
        raise (error if has_text else NoTextError(error)) from None
    return choose(rows, named, source.name or "The corpus")


def table_chunks(lines: Iterable[str], name: str, text_column: str | None) -> Iterator[Chunk]:
    """The caller parses a table, since only its quotes tell where a row ends."""
    expect = [column_name(text_column)] if text_column else USUAL_NAMES
    rows = parse_rows(lines, name, expect=expect)
    return in_chunks((number, row, sum(map(len, row.values()))) for number, row in rows)


def from_objects(source: Any, text_column: str | None) -> Iterator[Document]:
    """Documents from memory, named by their `id` or else by their position from 0."""
    return from_records(object_rows(source), "", text_column)


def object_rows(source: Any) -> Records:
    """The rows of a list, a pandas, polars or Arrow table, or a `datasets` data set."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    elif hasattr(source, "iter_rows"):
        source = source.iter_rows(named=True)
    elif hasattr(source, "to_batches"):
        source = chain.from_iterable(batch.to_pylist() for batch in source.to_batches())
    elif isinstance(source, Mapping):  # Named texts, or the splits of a data set.
        source = chain.from_iterable(
            [{"id": key, "text": part}] if isinstance(part, str) else _data_set_rows(part)
            for key, part in source.items()
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise WsiError(
            f"Cannot read a corpus from {type(source).__name__}. "
            "Give a path, a list of strings, a data frame or a data set."
        )
    return enumerate(_data_set_rows(source))


def _data_set_rows(source: Any) -> Iterable[Any]:
    """The rows of a `datasets` data set without its media, and with its classes' names."""
    if not hasattr(source, "select_columns") or not getattr(source, "features", None):
        return source
    types = source.features.to_dict()
    labels = features.class_labels(types)
    if media := features.media_columns(types):
        # Removing them would not do: a stream decodes a column before it removes it.
        source = source.select_columns([column for column in types if column not in media])
    return (features.with_label_names(row, labels) for row in source.with_format(None))
