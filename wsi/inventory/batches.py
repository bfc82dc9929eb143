"""Fitting many words: in batches on the workers, each kept in the cache as soon as it is done."""

import json
import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import polars as pl

from wsi.corpus.finding import Matches, find
from wsi.corpus.targets import Target
from wsi.errors import WsiError
from wsi.induction.fitting import prepare
from wsi.inventory.fitted import SCHEMA, Fitted, Recipe
from wsi.inventory.senses import Skipped
from wsi.work.batching import batched
from wsi.work.cluster import require_shared
from wsi.work.parquet import StoredTable, write_tables
from wsi.work.tasks import distribute, workers
from wsi.work.threads import one_thread
from wsi.work.writing import replacing

log = logging.getLogger("wsi")

Job = tuple[Target, Matches]
Outcome = Fitted | Skipped

_WORD = 300  # What a word costs whatever its size, in usages.
_BATCH, _LONG = 60_000, 400_000  # About a second's work for the default method, and several.
_PREPARED = 500_000
_ALIKE_FAILURES = 3


def fit_words(
    recipe: Recipe, targets: Sequence[Target], min_count: int, kept: Path | None
) -> list[Outcome]:
    """Each target's senses, or why it has none. `kept` is the cache's folder for this recipe."""
    outcomes: dict[str, Outcome] = {**_finished(kept, targets, min_count)} if kept else {}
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
    for path in (recipe.corpus.folder, recipe.task.background.folder, *([kept] if kept else [])):
        require_shared(path)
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
        for outcomes in distribute(task, batched(rest, _cost, size), cores, long=is_long):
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
        # A cache that cannot be written costs time, and nothing else.
        with suppress(WsiError), replacing(kept / f"{secrets.token_hex(8)}.parquet") as draft:
            write_tables([pl.DataFrame(rows, SCHEMA)], draft)


def _finished(kept: Path, targets: Sequence[Target], min_count: int) -> dict[str, Fitted]:
    wanted = {json.dumps(astuple(target)) for target in targets}
    found = {}
    for file in sorted(kept.glob("[!.]*.parquet")):
        with suppress(WsiError):  # Damaged words are fitted again.
            table = StoredTable(file)
            keys = table.read(["target"])["target"]
            if rows := [number for number, key in enumerate(keys) if key in wanted]:
                for row in table.read()[rows].iter_rows(named=True):
                    found[row["word"]] = Fitted.from_row(row)
    return {name: each for name, each in found.items() if each.word.entry.usages >= min_count}
