"""Fitting many words: in batches on the workers, each kept in the cache as soon as it is done."""

import json
import logging
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.notices import Notice
from wsi.corpus.search import Matches, find
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages, sample_indices, with_labels
from wsi.errors import WsiError
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word, prepare, unmet_options
from wsi.inventory import records
from wsi.inventory.descriptions import describe
from wsi.inventory.diagnostics import Insight
from wsi.inventory.entry import Entry, Skipped
from wsi.inventory.records import Samples
from wsi.inventory.word import SenseIds, Word
from wsi.runtime.tasks import Checkpoints, batched, one_thread, require_shared, run_tasks, workers
from wsi.vectors.space import WordSpace

_KEPT_OF_A_SENSE = 3
_USAGE = np.dtype([("first", "<i8"), ("last", "<i8"), ("label", "<i4"), ("probability", "<f8")])
SCHEMA = records.SCHEMA | {"usages": pl.Binary, "needs_space": pl.Boolean, "notices": pl.String}

log = logging.getLogger("wsi")

Job = tuple[Target, Matches]

_WORD = 300  # What a word costs whatever its size, in usages.
_BATCH, _LONG = 60_000, 400_000  # About a second's work for the default method, and several.
_PREPARED = 500_000
_ALIKE_FAILURES = 3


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
        is_kept[sample_indices(len(labels), self.keep, self.task.seed)] = True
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


Outcome = Fitted | Skipped


def fit_words(
    recipe: Recipe, targets: Sequence[Target], min_count: int, kept: Path | None
) -> list[Outcome]:
    """Each target's senses, or why it has none. `kept` is the cache's folder for this recipe."""
    outcomes: dict[str, Outcome] = {**_finished(Checkpoints(kept), targets, min_count)}
    new = [target for target in targets if target.name not in outcomes]
    jobs = []
    matches = find(recipe.corpus, new, most=recipe.sample, seed=recipe.task.seed) if new else ()
    for target, found in zip(new, matches, strict=True):
        if found.total < min_count:
            outcomes[target.name] = Skipped(target.name, found.total, min_count)
        else:
            jobs.append((target, found))
    fitted = _fitted(recipe, jobs, kept, is_proven=len(new) < len(targets))
    for (target, _), outcome in zip(jobs, fitted, strict=True):
        outcomes[target.name] = outcome
        log.info("Inducing senses: word %d of %d", len(outcomes), len(targets))
    return [outcomes[target.name] for target in targets]


def _cost(job: Job) -> int:
    return _WORD + len(job[1])


def _fitted(
    recipe: Recipe, jobs: list[Job], kept: Path | None, *, is_proven: bool
) -> Iterator[Outcome]:
    """The first word is fitted here, so that what all share is built once, and with every core."""
    require_shared(recipe.corpus.folder, recipe.task.background.folder, kept)
    for batch in batched(jobs, _cost, _PREPARED):
        prepare(recipe.method, (recipe.usages(*job) for job in batch), recipe.task)
    with one_thread():
        first = _batch(recipe, kept, jobs[:1]) if is_proven else _prove(recipe, kept, jobs)
    yield from first
    if rest := jobs[len(first) :]:
        total, cores = sum(map(_cost, rest)), recipe.task.jobs
        size = min(_BATCH, total // (8 * workers(cores)))
        is_long = total > _LONG and recipe.name is not None
        task = partial(_batch, replace(recipe, task=replace(recipe.task, jobs=1)), kept)
        for outcomes in run_tasks(
            task, batched(rest, _cost, size), cores, on="processes" if is_long else "cluster"
        ):
            yield from outcomes


def _prove(recipe: Recipe, kept: Path | None, jobs: list[Job]) -> list[Outcome]:
    """Go on until a word succeeds. If all fail, or the first few alike, the fault is not theirs."""
    outcomes: list[Outcome] = []
    errors: list[Exception] = []
    for job in jobs:
        try:
            outcomes.append(recipe.fit(*job))
            break
        except Exception as error:
            errors.append(error)
            if len(errors) == len(jobs) or list(map(str, errors)) == [str(error)] * _ALIKE_FAILURES:
                raise errors[0] from None
            outcomes.append(_failure(job, error))
    _keep(outcomes, kept)
    return outcomes


def _batch(recipe: Recipe, kept: Path | None, jobs: list[Job]) -> list[Outcome]:
    recipe = replace(recipe, task=recipe.task.expecting(target.name for target, _ in jobs))
    outcomes: list[Outcome] = []
    for job in jobs:
        try:
            outcomes.append(recipe.fit(*job))
        except Exception as error:  # It may be anything, in the user's own encoder too.
            outcomes.append(_failure(job, error))
    _keep(outcomes, kept)
    return outcomes


def _failure(job: Job, error: Exception) -> Skipped:
    cause = str(error) if isinstance(error, WsiError) else repr(error)
    return Skipped(job[0].name, job[1].total, needed=0, error=cause)


def _keep(outcomes: list[Outcome], kept: Path | None) -> None:
    if kept and (rows := [each.as_row() for each in outcomes if isinstance(each, Fitted)]):
        Checkpoints(kept).save(secrets.token_hex(8), pl.DataFrame(rows, SCHEMA))


def _finished(saved: Checkpoints, targets: Sequence[Target], min_count: int) -> dict[str, Fitted]:
    """Return those of the targets that an earlier job has fitted, by their names."""
    is_wanted = pl.col("target").is_in([json.dumps(astuple(target)) for target in targets])
    found = {}
    for name in saved.names():
        keys = saved.load(name, ["target"])
        if keys is None or keys.filter(is_wanted).is_empty():
            continue
        if (table := saved.load(name)) is not None:
            for row in table.filter(is_wanted).iter_rows(named=True):
                found[row["word"]] = Fitted.from_row(row)
    return {name: each for name, each in found.items() if each.word.entry.usages >= min_count}
