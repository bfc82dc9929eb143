"""One word, from its matches to its senses: the step that workers repeat for a vocabulary."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.finding import Matches
from wsi.corpus.index import Corpus
from wsi.corpus.notices import Notice
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages, drawn, with_labels
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word
from wsi.induction.unmet_options import unmet_options
from wsi.inventory import records
from wsi.inventory.describing import describe
from wsi.inventory.insight import Insight
from wsi.inventory.samples import Samples
from wsi.inventory.senses import Entry
from wsi.inventory.word import SenseIds, Word
from wsi.vectors.space import WordSpace

_KEPT_OF_A_SENSE = 3
_USAGE = np.dtype([("first", "<i8"), ("last", "<i8"), ("label", "<i4"), ("probability", "<f8")])
SCHEMA = records.SCHEMA | {"usages": pl.Binary, "needs_space": pl.Boolean, "notices": pl.String}


@dataclass(frozen=True)
class Fitted:
    """A word, and where the usages are that the run will hold. Their text stays in the corpus."""

    word: Word
    usages: np.ndarray  # Of _USAGE.
    needs_space: bool
    notices: Sequence[Notice] = ()  # Kept as data, since a worker or the cache may give the word.

    def as_row(self) -> dict[str, Any]:
        own = {"usages": self.usages.tobytes(), "needs_space": self.needs_space}
        own["notices"] = json.dumps(self.notices)
        return records.to_row(self.word, len(self.usages)) | own

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Fitted":
        usages = np.frombuffer(row["usages"], _USAGE)
        notices = list(map(Notice._make, json.loads(row["notices"])))
        return cls(records.from_row(row), usages, row["needs_space"], notices)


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
        distinct = entry.sampled - entry.repeats
        notices = unmet_options(self.method, self.task, target.name, distinct, len(entry))
        return Fitted(word, kept, space.cache_info().currsize > 0, notices)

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
    fields = corpus.fields_at(each.usages["first"] for each in fitted)

    def read(words: Sequence[str]) -> pl.DataFrame:
        ids, parts = [by_name[w][0] for w in words], [by_name[w][1] for w in words]
        rows = np.concatenate([np.zeros(0, _USAGE), *parts])
        which = np.repeat(np.arange(len(words)), list(map(len, parts)))
        usages = Usages(corpus, "", rows["first"].copy(), rows["last"].copy())
        labels = {
            "sense": SenseIds(ids).of(which, rows["label"]),
            "probability": rows["probability"],
        }
        return with_labels(usages.table_of(words, which, fields), **labels)

    return Samples({name: len(usages) for name, (_, usages) in by_name.items()}, read)
