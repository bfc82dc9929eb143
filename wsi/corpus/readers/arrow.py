"""The rows of Parquet files, and of the Arrow streams that `Dataset.save_to_disk` writes."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import pyarrow
import pyarrow.ipc

from wsi.corpus import files
from wsi.corpus.documents import Block
from wsi.corpus.files import InputFile, damaged
from wsi.corpus.readers.records import (
    CHUNK,
    RECORD_WEIGHT,
    Chunk,
    Labels,
    Records,
    class_labels,
    in_blocks,
    media_columns,
    with_label_names,
)

# Parquet stores a repeated value once, so a few small rows can decode to a huge batch.
_MAX_DECODED_BYTES = 1 << 28

PARQUET_OPENING = re.compile("PAR1\x15")


def read(file: InputFile, *, parquet: bool = False) -> Iterator[Block]:
    """Yield a document for each row of an Arrow stream, or of a Parquet file."""
    rows = chunks(file.stream, file.name, file.packed, parquet=parquet)
    return in_blocks(rows, file.name, file.text_column)


def chunks(stream: IO[bytes], name: str, packed: int, *, parquet: bool) -> Iterator[Chunk]:
    """Yield the file's rows in chunks. `packed` is its size on disk, for the limit on unpacking."""
    unpacked = 0
    try:
        for chunk in _of_parquet(stream, name, packed) if parquet else _of_stream(stream, name):
            unpacked += chunk.size
            files.check_unpacked(unpacked, packed, name)
            yield chunk
    except pyarrow.ArrowException as error:
        raise damaged(name, error) from None


def _of_stream(stream: IO[bytes], name: str) -> Iterator[Chunk]:
    """Convert the rows in this process, since a slice of a batch would pickle as all of it."""
    first = 1
    reader = pyarrow.ipc.open_stream(stream)
    columns, labels = _columns_and_labels(reader.schema)
    for stored in reader:
        batch = stored.select(columns) if columns != stored.schema.names else stored
        step = CHUNK // (batch.nbytes // max(batch.num_rows, 1) + RECORD_WEIGHT) + 1
        for start in range(0, batch.num_rows, step):
            rows = list(_rows(batch.slice(start, step), first + start, name, labels))
            size = sum(len(cell) for _, row in rows for cell in row.values() if type(cell) is str)
            files.RECORD.check(size // len(rows), f"{name}, row {first + start}")
            yield Chunk(size, len(rows), partial(iter, rows), "row")
        first += batch.num_rows


def _of_parquet(stream: IO[bytes], name: str, packed: int) -> Iterator[Chunk]:
    """Leave the rows in Arrow's form, for a worker to convert."""
    from pyarrow.parquet import ParquetFile

    file, first = ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20), 1
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    files.check_unpacked(sum(group.total_byte_size for group in groups), packed, name)
    columns, labels = _columns_and_labels(file.schema_arrow)
    for number, group in enumerate(groups):
        row = group.total_byte_size // max(group.num_rows, 1)
        files.RECORD.check(row, f"{name}, row {first}")
        repeated = sum(_dictionary_size(group.column(at)) for at in range(group.num_columns))
        rows = min(CHUNK // (row + RECORD_WEIGHT), _MAX_DECODED_BYTES // (repeated + 1))
        for stored in file.iter_batches(max(rows, 1), [number], columns, use_threads=False):
            schema = _without_dictionaries(stored.schema)
            batch = stored if stored.schema == schema else stored.cast(schema)
            records = partial(_rows, batch, first, name, labels)
            yield Chunk(batch.nbytes, batch.num_rows, records, "row")
            first += batch.num_rows


def _columns_and_labels(schema: pyarrow.Schema) -> tuple[list[str], Labels]:
    """Return the columns to read and their class names, from what `datasets` noted in the file."""
    try:
        types = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        media, labels = media_columns(types), class_labels(types)
    except (TypeError, LookupError, ValueError, AttributeError):  # Another program wrote it.
        return schema.names, {}
    return [column for column in schema.names if column not in media], labels


def _without_dictionaries(schema: pyarrow.Schema) -> pyarrow.Schema:
    """Decode categorical columns, or each chunk would carry all of their categories."""
    return pyarrow.schema(
        field.with_type(field.type.value_type) if pyarrow.types.is_dictionary(field.type) else field
        for field in schema
    )


def _dictionary_size(column: Any) -> int:
    """Estimate the unpacked bytes of a column's dictionary."""
    if not column.has_dictionary_page or not column.total_compressed_size:
        return 0
    share = (column.data_page_offset - column.dictionary_page_offset) / column.total_compressed_size
    return int(min(max(share, 0), 1) * column.total_uncompressed_size)


def _rows(batch: pyarrow.RecordBatch, first: int, name: str, labels: Labels) -> Records:
    try:
        rows = batch.to_pylist()
        return enumerate((with_label_names(row, labels) for row in rows), first)
    except UnicodeDecodeError as error:
        raise damaged(name, error) from None
