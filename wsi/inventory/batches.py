"""Fit many words in parallel batches, and cache the results so that a job can resume."""

import json
import logging
import secrets
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from functools import partial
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
from wsi.induction.contract import Method, Task, WordFit
from wsi.induction.fitting import SEARCH_FACTOR, fit_word, prepare, unmet_options
from wsi.induction.tagger import labels_of
from wsi.inventory import storage
from wsi.inventory.data import Samples, induced_columns
from wsi.inventory.diagnostics import Diagnostics
from wsi.inventory.entry import Skipped
from wsi.inventory.hierarchy import Hierarchy, make_entry
from wsi.inventory.word import Word
from wsi.runtime.tasks import Checkpoints, batched, one_thread, require_shared, run_tasks, workers

_MIN_KEPT_PER_SENSE = 3
_USAGE = np.dtype([("first", "<i8"), ("last", "<i8")])
SCHEMA = storage.SCHEMA | {"usages": pl.Binary, "notices": pl.String}

log = logging.getLogger("wsi")

Job = tuple[Target, Matches]

# Work is measured in usages.
_FIXED_COST = 300  # Of any word, however rare.
_BATCH_COST = 60_000  # About a second for the default method.
_WORTH_PROCESSES = 400_000  # Less work is done before processes would have started.
_MAX_SAME_ERRORS = 3


@dataclass(frozen=True)
class Fitted:
    """A fitted word, with the positions of the usages that the run will hold."""

    word: Word
    usages: np.ndarray  # Of _USAGE.
    notices: Sequence[Notice] = ()  # Kept as data, since a worker or the cache may give the word.

    def as_row(self) -> dict[str, Any]:
        own = {"usages": self.usages.tobytes(), "notices": json.dumps(self.notices)}
        return storage.to_row(self.word, len(self.usages)) | own

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Fitted":
        usages = np.frombuffer(row["usages"], _USAGE)
        notices = list(map(Notice._make, json.loads(row["notices"])))
        return cls(storage.from_row(row), usages, notices)


@dataclass(frozen=True)
class Recipe:
    """All that a word's senses depend on, besides the word."""

    corpus: Corpus
    method: Method
    name: str | None  # The method's. The user's own has none, and runs only in this process.
    task: Task
    sample: int  # A word is fitted on at most this many usages,
    keep: int  # of which the run holds this many.

    def usages(self, target: Target, found: Matches) -> Usages:
        return Usages(self.corpus, target.name, found.first, found.last)

    def fit(self, target: Target, found: Matches) -> Fitted:
        """Find and describe the senses of one target."""
        fit = fit_word(self.method, self.usages(target, found), self.task, self.sample)
        rows, is_extra = self._rows_to_keep(fit)
        usages, hierarchy, level = fit.usages[rows], Hierarchy.of(fit, rows), self.task.granularity
        diagnostics = Diagnostics.of(usages, fit.repeats[rows], fit.tree.encoder, self.task.space)
        word = Word(
            target,
            make_entry(fit, hierarchy.cards, level, found.forms),
            fit.tree,
            fit.evidence,
            replace(diagnostics, is_extra=is_extra),
            level,
            hierarchy,
        )
        return Fitted(
            word.with_statistics(),
            np.asarray(np.rec.fromarrays([usages.first, usages.last], _USAGE)),
            unmet_options(self.method, self.task, fit),
        )

    def _rows_to_keep(self, fit: WordFit) -> tuple[np.ndarray, np.ndarray]:
        """Draw `keep` sampled usages at random, and a few more of any leaf that got hardly any.

        Returns:
            Their rows in the fit, and whether each is one of the few more.
        """
        leaves, sampled = labels_of(fit.probabilities), np.flatnonzero(fit.is_sampled)
        is_drawn = np.zeros(len(leaves), bool)
        is_drawn[sampled[sample_indices(len(sampled), self.keep, self.task.seed)]] = True
        is_kept, sampled_first = is_drawn.copy(), np.argsort(~fit.is_sampled, kind="stable")
        is_eligible = ~fit.repeats & (fit.is_sampled | (leaves >= 0))
        for leaf in np.unique(leaves):  # Those that are unassigned are needed too, for edits.
            members = sampled_first[((leaves == leaf) & is_eligible)[sampled_first]]
            lacking = max(_MIN_KEPT_PER_SENSE - is_kept[members].sum(), 0)
            is_kept[members[~is_kept[members]][:lacking]] = True
        return np.flatnonzero(is_kept), ~is_drawn[is_kept]


def samples_of(fitted: Sequence[Fitted], corpus: Corpus) -> Samples:
    """Return each word's table of labelled usages, read from the corpus when it is asked for."""
    by_name = {each.word.target.name: each for each in fitted}
    fields = corpus.fields_at(each.usages["first"] for each in fitted)

    def read(words: Sequence[str]) -> pl.DataFrame:
        parts = [by_name[word].usages for word in words]
        rows = np.concatenate([np.zeros(0, _USAGE), *parts])
        which = np.repeat(np.arange(len(words)), list(map(len, parts)))
        usages = Usages(corpus, "", rows["first"].copy(), rows["last"].copy())
        labels = induced_columns([by_name[word].word for word in words])
        return with_labels(usages.table_of(words, which, fields), **labels)

    return Samples({name: len(each.usages) for name, each in by_name.items()}, read)


Outcome = Fitted | Skipped


def fit_words(
    recipe: Recipe, targets: Sequence[Target], min_count: int, cache: Path | None
) -> Generator[Outcome]:
    """Yield each target's senses, or why it has none. Words in the folder `cache` are reused."""
    outcomes: dict[str, Outcome] = {**_load_finished(Checkpoints(cache), targets, min_count)}
    new = [target for target in targets if target.name not in outcomes]
    jobs = []
    matches = find(recipe.corpus, new, most=SEARCH_FACTOR * recipe.sample, seed=None) if new else ()
    for target, found in zip(new, matches, strict=True):
        if found.total < min_count:
            outcomes[target.name] = Skipped(target.name, found.total, min_count)
        else:
            jobs.append((target, found))
    fitted = _fit_in_batches(recipe, jobs, cache, is_resumed=len(new) < len(targets))
    with closing(fitted):  # Stops the workers at once, if the caller is interrupted.
        for number, target in enumerate(targets, 1):
            yield outcomes.get(target.name) or next(fitted)
            log.info("Inducing senses: word %d of %d", number, len(targets))
        next(fitted, None)  # Lets the workers' pool end as a success.


def _cost(job: Job) -> int:
    return _FIXED_COST + len(job[1])


def _fit_in_batches(
    recipe: Recipe, jobs: list[Job], cache: Path | None, *, is_resumed: bool
) -> Generator[Outcome]:
    """Fit the first word here, so that shared data is built once; then the rest in parallel."""
    require_shared(recipe.corpus.folder, recipe.task.background.folder, cache)
    done, words = 0, [recipe.usages(*job) for job in jobs]
    for ready in prepare(recipe.method, words, recipe.task, recipe.sample):
        if not done:
            with one_thread():
                if is_resumed:  # Some word has succeeded with these settings already.
                    first = _fit_batch(recipe, cache, jobs[:1])
                else:
                    first = _fit_until_success(recipe, cache, jobs)
            yield from first
            done = len(first)
        if done < ready:
            yield from _fit_in_parallel(recipe, cache, jobs[done:ready])
            done = ready


def _fit_in_parallel(recipe: Recipe, cache: Path | None, jobs: list[Job]) -> Iterator[Outcome]:
    total, cores = sum(map(_cost, jobs)), recipe.task.jobs
    batches = batched(jobs, _cost, min(_BATCH_COST, total // (8 * workers(cores))))
    is_long = total > _WORTH_PROCESSES and recipe.name is not None
    fit = partial(_fit_batch, replace(recipe, task=replace(recipe.task, jobs=1)), cache)
    for outcomes in run_tasks(fit, batches, cores, on="processes" if is_long else "cluster"):
        yield from outcomes


def _fit_until_success(recipe: Recipe, cache: Path | None, jobs: list[Job]) -> list[Outcome]:
    """Fit words until one succeeds, and return the outcomes so far.

    If all fail, or the first few with the same message, the settings must be at fault. That error
    is raised.
    """
    outcomes: list[Outcome] = []
    errors: list[Exception] = []
    for job in jobs:
        try:
            outcomes.append(recipe.fit(*job))
            break
        except Exception as error:
            errors.append(error)
            is_recurring = list(map(str, errors)) == [str(error)] * _MAX_SAME_ERRORS
            if is_recurring or len(errors) == len(jobs):
                raise errors[0] from None
            outcomes.append(_failure(job, error))
    _save(outcomes, cache)
    return outcomes


def _fit_batch(recipe: Recipe, cache: Path | None, jobs: list[Job]) -> list[Outcome]:
    recipe = replace(recipe, task=recipe.task.expecting(target.name for target, _ in jobs))
    outcomes: list[Outcome] = []
    for job in jobs:
        try:
            outcomes.append(recipe.fit(*job))
        except Exception as error:  # It may be anything, in the user's own encoder too.
            outcomes.append(_failure(job, error))
    _save(outcomes, cache)
    return outcomes


def _failure(job: Job, error: Exception) -> Skipped:
    cause = str(error) if isinstance(error, WsiError) else repr(error)
    return Skipped(job[0].name, job[1].total, needed=0, error=cause)


def _save(outcomes: list[Outcome], cache: Path | None) -> None:
    if cache and (rows := [each.as_row() for each in outcomes if isinstance(each, Fitted)]):
        Checkpoints(cache).save(secrets.token_hex(8), pl.DataFrame(rows, SCHEMA))


def _load_finished(
    saved: Checkpoints, targets: Sequence[Target], min_count: int
) -> dict[str, Fitted]:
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
