"""The usages that an inventory holds. A whole vocabulary's are too many to be in memory at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any

import polars as pl

from wsi.work.batching import batched
from wsi.work.parquet import StoredTable

_BATCH = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Samples(Mapping[str, pl.DataFrame]):
    """Each word's table of usages, made or read when it is asked for."""

    sizes: Mapping[str, int]
    read: Callable[[Sequence[str]], pl.DataFrame]  # The rows of these words, in this order.

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Samples":
        parts = {word: rows for (word,), rows in table.partition_by("word", as_dict=True).items()}
        return cls({}, lambda _: table.clear()).replacing(parts)

    @classmethod
    def stored(cls, sizes: Mapping[str, int], table: StoredTable) -> "Samples":
        starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))

        def read(words: Sequence[str]) -> pl.DataFrame:
            return pl.concat(
                [table.slice(starts[w], sizes[w]) for w in words] or [table.slice(0, 0)]
            )

        return cls(sizes, read)

    def __getitem__(self, word: str) -> pl.DataFrame:
        if word not in self.sizes:
            raise KeyError(word)
        return self.read([word])

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __contains__(self, word: object) -> bool:
        return word in self.sizes

    def items(self) -> Any:
        """As a mapping's, but read in batches, which is much faster."""
        for words in self.groups():
            table, start = self.read(words), 0
            for word in words:
                yield word, table.slice(start, self.sizes[word])
                start += self.sizes[word]

    def groups(self, size: int = _BATCH) -> Iterator[list[str]]:
        return batched(self, self.sizes.__getitem__, size)

    def batches(self, size: int = _BATCH) -> Iterator[pl.DataFrame]:
        """All rows, as tables of whole words."""
        return map(self.read, self.groups(size))

    def only(self, words: Iterable[str]) -> "Samples":
        return replace(self, sizes={word: self.sizes[word] for word in words})

    def replacing(self, tables: Mapping[str, pl.DataFrame]) -> "Samples":
        def read(words: Sequence[str]) -> pl.DataFrame:
            parts = [
                stacked([tables[word] for word in run]) if is_new else self.read(list(run))
                for is_new, run in groupby(words, tables.__contains__)
            ]
            return stacked(parts) if parts else self.read([])

        return Samples({**self.sizes, **{word: len(rows) for word, rows in tables.items()}}, read)


def stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One table of several, whose documents may have different metadata."""
    return pl.concat(tables, how="diagonal_relaxed")
