"""The rows of Parquet files, and of the Arrow streams that `Dataset.save_to_disk` writes."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from wsi.corpus import limits
from wsi.corpus.files import damaged
from wsi.corpus.readers.records import CHUNK, RECORD_WEIGHT, Chunk, Records

_MOST_DECODED = 1 << 28  # Bytes at once, should every row repeat a dictionary's longest value.


def chunks(stream: IO[bytes], name: str, packed: int, *, parquet: bool) -> Iterator[Chunk]:
    """The rows stay in Arrow's form for a worker. `packed` is the size of the file on disk."""
    import pyarrow.ipc

    first, unpacked = 1, 0
    try:
        for batch in _parquet(stream, name, packed) if parquet else pyarrow.ipc.open_stream(stream):
            if rows := batch.num_rows:
                limits.RECORD.check(batch.nbytes // rows, f"{name}, row {first}")
                limits.check_unpacked(unpacked := unpacked + batch.nbytes, packed, name)
                yield Chunk(batch.nbytes + rows * RECORD_WEIGHT, partial(_rows, batch, first, name))
                first += rows
    except pyarrow.ArrowException as error:
        raise damaged(name, error) from None


def _parquet(stream: IO[bytes], name: str, packed: int) -> Iterator[Any]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    limits.check_unpacked(sum(group.total_byte_size for group in groups), packed, name)
    for number, group in enumerate(groups):
        row = group.total_byte_size // max(group.num_rows, 1)
        limits.RECORD.check(row, name)
        repeated = sum(_dictionary_size(group.column(at)) for at in range(group.num_columns))
        rows = min(CHUNK // (row + RECORD_WEIGHT), _MOST_DECODED // (repeated + 1))
        yield from file.iter_batches(max(rows, 1), [number], use_threads=False)


def _dictionary_size(column: Any) -> int:
    """About how large a column's dictionary is, unpacked."""
    if not column.has_dictionary_page or not column.total_compressed_size:
        return 0
    share = (column.data_page_offset - column.dictionary_page_offset) / column.total_compressed_size
    return int(min(max(share, 0), 1) * column.total_uncompressed_size)


def _rows(batch: Any, first: int, name: str) -> Records:
    try:
        return enumerate(batch.to_pylist(), first)
    except UnicodeDecodeError as error:
        raise damaged(name, error) from None
