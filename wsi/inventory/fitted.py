"""One word, from its matches to its senses: the step that workers repeat for a vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from wsi.corpus.finding import Matches
from wsi.corpus.index import Corpus
from wsi.corpus.metadata import COLUMNS, documents_table
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages, drawn
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word
from wsi.inventory import records
from wsi.inventory.describing import describe
from wsi.inventory.insight import Insight
from wsi.inventory.samples import Samples
from wsi.inventory.senses import Entry
from wsi.inventory.word import Word
from wsi.vectors.space import WordSpace

_KEPT_OF_A_SENSE = 3
_USAGE = np.dtype([("first", "<i8"), ("last", "<i8"), ("label", "<i4"), ("probability", "<f8")])
SCHEMA = records.SCHEMA.append(pa.field("usages", pa.large_binary())).append(
    pa.field("needs_space", pa.bool_())
)


@dataclass(frozen=True)
class Fitted:
    """A word, and where the usages are that the run will hold. Their text stays in the corpus."""

    word: Word
    usages: np.ndarray  # Of _USAGE.
    needs_space: bool

    def as_row(self) -> dict[str, Any]:
        own = {"usages": self.usages.tobytes(), "needs_space": self.needs_space}
        return records.to_row(self.word, len(self.usages)) | own

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Fitted":
        return cls(records.from_row(row), np.frombuffer(row["usages"], _USAGE), row["needs_space"])


@dataclass(frozen=True)
class Recipe:
    """All that a word's senses depend on, besides the word."""

    corpus: Corpus
    method: Method
    name: str | None  # If it is one of ours. The user's own code stays in the user's process.
    task: Task
    sample: int
    keep: int

    def usages(self, target: Target, found: Matches) -> Usages:
        return Usages(self.corpus, target.name, found.first, found.last)

    def fit(self, target: Target, found: Matches) -> Fitted:
        @cache
        def space() -> WordSpace:
            return self.task.space()

        usages = self.usages(target, found)
        fit, repeats = fit_word(self.method, usages, replace(self.task, space=space))
        entry = Entry(
            word=target.name,
            usages=found.total,
            sampled=len(usages),
            repeats=int(repeats.sum()),
            without_evidence=fit.without_evidence,
            forms=found.forms,
            senses=describe(usages, fit, repeats),
            agreement=fit.agreement,
        )
        labels = fit.labels
        rows = self._kept(labels, repeats)
        usages, labels = usages[rows], labels[rows]
        insight = Insight.of(usages, labels, repeats[rows], fit.tagger.encoder, space)
        columns = [usages.first, usages.last, labels, fit.probabilities[rows, labels]]
        word = Word(target, entry, fit.tagger, fit.evidence, insight)
        kept = np.asarray(np.rec.fromarrays(columns, _USAGE))
        return Fitted(word, kept, needs_space=space.cache_info().currsize > 0)

    def _kept(self, labels: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        """A random part of the sample, with a few more of any sense that it all but misses."""
        is_kept = np.zeros(len(labels), bool)
        is_kept[drawn(len(labels), self.keep, self.task.seed)] = True
        for sense in range(labels.max() + 1):
            members = np.flatnonzero((labels == sense) & ~repeats)
            lacking = max(_KEPT_OF_A_SENSE - is_kept[members].sum(), 0)
            is_kept[members[~is_kept[members]][:lacking]] = True
        return np.flatnonzero(is_kept)


def samples_of(fitted: Sequence[Fitted], corpus: Corpus) -> Samples:
    by_name = {each.word.target.name: (each.word.ids, each.usages) for each in fitted}
    is_quoted = np.zeros(corpus.documents, bool)
    for each in fitted:
        is_quoted[corpus.passages[corpus.passage_of(each.usages["first"]), 2]] = True
    numbers = np.flatnonzero(is_quoted)
    documents = documents_table(corpus.documents_at(numbers))

    def read(words: Sequence[str]) -> pl.DataFrame:
        ids, parts = [by_name[w][0] for w in words], [by_name[w][1] for w in words]
        rows = np.concatenate([np.zeros(0, _USAGE), *parts])
        which = np.repeat(np.arange(len(words)), list(map(len, parts)))
        usages = Usages(corpus, "", rows["first"].copy(), rows["last"].copy())
        table = usages.as_arrow(words, which, lambda n: documents.take(numbers.searchsorted(n)))
        senses = SenseIds(ids).of(which, rows["label"])
        return pl.DataFrame(with_labels(table, sense=senses, probability=rows["probability"]))

    return Samples({name: len(usages) for name, (_, usages) in by_name.items()}, read)


class SenseIds:
    """The ids of several words' senses, by the word's number and the label."""

    def __init__(self, ids: Sequence[Sequence[str]]) -> None:
        self._flat = pa.array([id_ for own in ids for id_ in own], pa.large_string())
        self._starts = np.cumsum([0, *map(len, ids)])

    def of(self, words: np.ndarray, labels: np.ndarray) -> pa.Array:
        return self._flat.take(pa.array(self._starts[words] + labels, mask=labels < 0))


def with_labels(table: pa.Table, **columns: Any) -> pa.Table:
    """More columns, between those of every usage and the metadata."""
    for place, (name, values) in enumerate(columns.items(), len(COLUMNS)):
        table = table.add_column(place, name, [values])
    return table
