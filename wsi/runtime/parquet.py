"""Parquet files, written a table at a time and read a row group at a time, with checksums."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from wsi.errors import WsiError

_SMALL = 1 << 26  # Such a file is read at once and closed: Windows cannot replace an open one.
_NO_DICTIONARY = {"id", "left", "right", "line", "start", "end", "first", "probability"}


def write_tables(tables: Iterable[pl.DataFrame], file: Path) -> int:
    """Write one table or more with the same columns to a file, and return the number of rows."""
    # Text goes as views, which saves a copy. Without the stored schema, readers get plain strings.
    parts = (table.to_arrow(compat_level=pl.CompatLevel.newest()) for table in tables)
    first, rows = next(parts), 0
    categorical = [name for name in first.column_names if name not in _NO_DICTIONARY]
    with (
        file.open("wb") as out,
        pq.ParquetWriter(
            out,
            first.schema,
            compression="zstd",
            use_dictionary=categorical,
            write_statistics=[
                name for name in categorical if name in ("word", "sense", "document")
            ],
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for table in chain([first], parts):
            writer.write_table(table)
            rows += len(table)
    return rows


class StoredTable:
    """A Parquet file, of which only the rows that are asked for are decoded."""

    def __init__(self, file: Path) -> None:
        self._name, self._lock = file, Lock()
        self._group = lru_cache(maxsize=2)(self._read_group)
        with self._reading():
            is_small = file.stat().st_size < _SMALL
            source = pa.BufferReader(file.read_bytes()) if is_small else pa.OSFile(str(file))
            self._file = pq.ParquetFile(source, page_checksum_verification=True)
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        self._bounds = np.cumsum([0, *(group.num_rows for group in groups)])

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Return all rows, with some columns or all."""
        with self._reading():
            return pl.DataFrame(self._file.read(columns, use_threads=False))

    def slice(self, start: int, length: int) -> pl.DataFrame:
        """Return `length` rows, from row `start` on."""
        low = max(int(np.searchsorted(self._bounds[:-1], start, side="right")) - 1, 0)
        high = max(int(np.searchsorted(self._bounds, start + length)), low + 1)
        rows = pl.concat(map(self._group, range(low, high)))
        return rows.slice(start - self._bounds[low], length)

    def _read_group(self, number: int) -> pl.DataFrame:
        with self._reading():
            return pl.DataFrame(self._file.read_row_group(number, use_threads=False))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, pa.ArrowException) as error:
            cause = str(error).strip().partition("\n")[0]
            raise WsiError(f"{self._name} is damaged ({cause}). Copy or make it again.") from None
