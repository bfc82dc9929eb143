"""A word as a row of a table: JSON for what people read, and bytes for its arrays."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.targets import Target
from wsi.errors import WsiError
from wsi.induction.contract import Evidence
from wsi.induction.methods import STORED_ENCODERS
from wsi.induction.tagger import Tagger
from wsi.inventory.diagnostics import Insight
from wsi.inventory.entry import Entry
from wsi.inventory.word import Baseline, Revision, Word
from wsi.runtime.parquet import StoredTable
from wsi.runtime.tasks import batched
from wsi.vectors.encoders import OwnEncoder

Arrays = dict[str, np.ndarray]
Record = dict[str, Any]
Outline = dict[str, tuple[Target, list[str]]]  # Each word's target, and its senses' ids.
_TAGGER_ARRAYS = ("prototypes", "offsets", "priors")
SCHEMA: dict[str, Any] = {
    "word": pl.String,
    "target": pl.String,
    "senses": pl.List(pl.String),
    "rows": pl.Int64,  # Of the run's table of usages.
    "record": pl.String,
    "arrays": pl.Binary,
}

_BATCH = 10_000


class UnstorableError(WsiError):
    """The word's encoder is of a class that a run has no name for."""


class StoredWords(Mapping[str, Word]):
    """The words of a run, each decoded when it is asked for."""

    def __init__(self, table: StoredTable, mapped: Mapping[str, Any]) -> None:
        self._table, self._mapped = table, mapped
        self._listed = table.read(["word", "target", "senses", "rows"])
        self._places = {name: place for place, name in enumerate(self._listed["word"])}
        self._word = lru_cache(maxsize=256)(self._decode)

    def __getitem__(self, name: str) -> Word:
        return self._word(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def sizes(self) -> dict[str, int]:
        return dict(self._listed.select("word", "rows").iter_rows())

    def outline(self) -> Outline:
        return {name: (_target(text), ids) for name, text, ids, _ in self._listed.iter_rows()}

    def _decode(self, name: str) -> Word:
        word = from_row(self._table.slice(self._places[name], 1).row(0, named=True))
        return with_mapping(word, self._mapped.get(name))


def with_mapping(word: Word, mapped: Record | None) -> Word:
    return replace(word, entry=word.entry.with_mapping(mapped)) if mapped else word


def with_encoder(word: Word, own: OwnEncoder) -> Word:
    """Return the word with the user's own encoder put back, since a run does not store it."""

    def restored(tagger: Any) -> Any:
        is_missing = tagger and not tagger.encoder.can_encode_text
        return replace(tagger, encoder=own) if is_missing else tagger

    revisions = [[replace(r, tagger=restored(r.tagger)) for r in step] for step in word.revisions]
    return replace(word, tagger=restored(word.tagger), revisions=revisions)


def _target(text: str) -> Target:
    name, add, exclude = json.loads(text)
    return Target(name, add=add, exclude=exclude)


def to_row(word: Word, rows: int) -> Record:
    """The word without its mapping, which a run keeps apart."""
    arrays: Arrays = {}
    record = {
        "entry": word.entry.parts_as_json()[0],
        "encoder": _from_tagger(word.tagger, "", arrays),
        "evidence": word.evidence and word.evidence.as_json(),
        "induced": word.induced,
        "revisions": [
            [
                [each.source, each.destinations, _from_tagger(each.tagger, f"{n}.{m}.", arrays)]
                for m, each in enumerate(step)
            ]
            for n, step in enumerate(word.revisions)
        ],
        "baselines": {id_: own.as_json() for id_, own in word.baselines.items()},
        "insight": word.insight and _apart(word.insight, "insight.", arrays),
    }
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    return {
        "word": word.target.name,
        "target": json.dumps(astuple(word.target)),
        "senses": word.ids,
        "rows": rows,
        "record": json.dumps(record | {"layout": layout}, ensure_ascii=False),
        "arrays": b"".join(array.tobytes() for array in arrays.values()),
    }


def from_row(row: Record) -> Word:
    record, arrays, start = json.loads(row["record"]), {}, 0
    for name, (kind, shape) in record["layout"].items():
        flat = np.frombuffer(row["arrays"], kind, math.prod(shape), start)
        arrays[name], start = flat.reshape(shape).copy(), start + flat.nbytes
    word = from_record(_target(row["target"]), record, "", arrays)
    if insight := record["insight"]:
        own: Record = {key: arrays[f"insight.{key}"] for key in insight["arrays"]}
        return replace(word, insight=Insight(**insight["state"], **own))
    return word


def from_record(target: Target, record: Record, prefix: str, arrays: Arrays) -> Word:
    """The word without its insight. Its arrays have names that start with the prefix."""
    graph = record["evidence"]
    return Word(
        target,
        Entry.from_json(record["entry"]),
        _to_tagger(record["encoder"], prefix, arrays),
        graph and Evidence.listed(**graph),
        induced=record.get("induced", ()),
        revisions=[
            [
                Revision(source, into, tagger and _to_tagger(tagger, f"{prefix}{n}.{m}.", arrays))
                for m, (source, into, tagger) in enumerate(step)
            ]
            for n, step in enumerate(record.get("revisions", ()))
        ],
        baselines={i: Baseline.from_json(own) for i, own in record.get("baselines", {}).items()},
    )


def _apart(data: Any, prefix: str, arrays: Arrays) -> Record:
    """A dataclass's JSON values and the names of its arrays, which are added to `arrays`."""
    state = {
        field.name: getattr(data, field.name)
        for field in fields(data)
        if "code" not in field.metadata
    }
    names = [key for key, value in state.items() if isinstance(value, np.ndarray)]
    arrays |= {prefix + key: state.pop(key) for key in names}
    return {"state": state, "arrays": names}


def _from_tagger(tagger: Tagger | None, prefix: str, arrays: Arrays) -> Record | None:
    if tagger is None:
        return None
    encoder: Any = tagger.encoder
    name = next((name for name, kind in STORED_ENCODERS.items() if type(encoder) is kind), None)
    if name is None:
        raise UnstorableError(
            f"A run cannot store the encoder {type(encoder).__name__}. Add it to ENCODERS."
        )
    arrays |= {prefix + key: getattr(tagger, key) for key in _TAGGER_ARRAYS}
    return {"name": name, **_apart(encoder, f"{prefix}encoder.", arrays)}


def _to_tagger(stored: Record, prefix: str, arrays: Arrays) -> Tagger:
    state = {k: tuple(v) if isinstance(v, list) else v for k, v in stored["state"].items()}
    state |= {key: arrays[f"{prefix}encoder.{key}"] for key in stored["arrays"]}
    encoder = STORED_ENCODERS[stored["name"]](**state)
    return Tagger(encoder, *(arrays[prefix + key] for key in _TAGGER_ARRAYS))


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
