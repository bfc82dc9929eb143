"""Tagging a corpus with an inventory's senses.

The corpus is labelled a shard at a time. A large one goes to workers, which open the saved run and
keep each shard's labels in the cache until the job is done, so that it can resume.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus, Fields
from wsi.corpus.search import Finder
from wsi.corpus.usages import Usages, with_labels
from wsi.errors import WsiError
from wsi.induction.tagger import labels_of
from wsi.inventory import storage
from wsi.inventory.data import InventoryData
from wsi.inventory.entry import Sense
from wsi.inventory.mapping import best_senses
from wsi.inventory.storage import UnstorableError
from wsi.inventory.word import LABELS, SenseIds, Word
from wsi.runtime.cache import cache_entry, code_digest, in_use, sources_of
from wsi.runtime.files import remove, replacing
from wsi.runtime.folders import MANIFEST
from wsi.runtime.parquet import write_tables
from wsi.runtime.tasks import Checkpoints, active_client, require_shared, run_tasks

log = logging.getLogger("wsi")


SHARD = 1 << 23  # Tokens. Each word has a fixed cost in each shard, so they are large.
_BATCH_SIZE = 1000  # Usages that are encoded at a time.
_TABLE_ROWS = 50_000
_MIN_BATCH_FOR_THREADS = 500  # On smaller batches, threads mostly wait for the GIL.
_MIN_USAGES_FOR_PROCESSES = 2_000_000  # Fewer are labelled before processes would have started.


class Tagging:
    """The job of tagging some of an inventory's words, given by `names`, in one corpus."""

    def __init__(
        self, inventory: InventoryData, corpus: Corpus, names: Sequence[str], jobs: int | None
    ) -> None:
        self.inventory, self.corpus, self.names, self.jobs = inventory, corpus, list(names), jobs
        targets, ids = zip(*(inventory.outline[name] for name in names), strict=True)
        self.finder, self.shards = Finder(corpus, targets), corpus.shards(SHARD)
        self.checkpoints = Checkpoints(None)
        self._names, self._sense_ids = pl.Series(self.names), SenseIds(ids)
        self._words: dict[int, Word] = {}

    def tables(self) -> Iterator[pl.DataFrame]:
        """Yield all usages in the order of the text, as one table or more with the same columns."""
        fields = self._fields()
        for shard in self._for_each_shard(Tagging._label_ahead):
            yield from self._tables_of(shard, fields)

    def write(self, folder: Path) -> int:
        """Make a folder with a Parquet file for each shard, and return the number of usages."""
        folder.mkdir()
        require_shared(folder)
        files = {s: folder.absolute() / f"part-{n:05}.parquet" for n, s in enumerate(self.shards)}
        step = partial(Tagging._write_part, files=files, fields=self._fields())
        rows = sum(self._for_each_shard(step))
        for leftover in folder.glob(".*"):  # Of a worker that was lost.
            remove(leftover)
        return rows

    def _for_each_shard(self, step: Callable[["Tagging", range], Any]) -> Iterator[Any]:
        """Yield `step(tagging, shard)` for each shard, from workers if the corpus is large."""
        with _worker_job(self) as job:
            results = (step(self, shard) for shard in self.shards)
            if job:
                self.checkpoints = job.checkpoints
                task = partial(_run_step, job, step)
                results = run_tasks(task, self.shards, self.jobs, on="processes")
            with closing(results):
                for number, result in enumerate(results, 1):
                    log.info("Tagging: shard %d of %d", number, len(self.shards))
                    yield result

    def _label_ahead(self, shard: range) -> range:
        """Leave a shard's labels in the checkpoints, since they are too large to send back."""
        if self.checkpoints.folder and str(shard.start) not in self.checkpoints.names():
            self.checkpoints.save(str(shard.start), self.label(shard))
        return shard

    def _write_part(self, shard: range, files: dict[range, Path], fields: Fields) -> int:
        with replacing(files[shard]) as draft:
            return write_tables(self._tables_of(shard, fields), draft)

    def _fields(self) -> Fields:
        """Find the metadata fields of all usages beforehand, so that the tables agree."""
        return self.corpus.fields_at(self.finder.within(shard).first for shard in self.shards)

    def _tables_of(self, shard: range, fields: Fields) -> Iterator[pl.DataFrame]:
        """Yield a shard's usages with their text. Those without a sense have null labels."""
        if (labels := self.checkpoints.load(str(shard.start))) is None:
            self.checkpoints.save(str(shard.start), labels := self.label(shard))
        for start in range(0, max(len(labels), 1), _TABLE_ROWS):
            part = labels.slice(start, _TABLE_ROWS)
            words, first, extra_tokens = (part[name].to_numpy() for name in part.columns[:3])
            usages = Usages(self.corpus, "", np.array(first), first + extra_tokens)
            columns = self._sense_ids.columns(words, part)
            for name in ("sense_key", "possibly_new") if self.inventory.mapping else ():
                columns |= part.select(pl.when(pl.col("label") >= 0).then(name)).to_dict()
            table = usages.table_of(self._names, words, fields)
            yield with_labels(table, **columns)

    def label(self, shard: range) -> pl.DataFrame:
        """Return a row for each usage in a shard: its word's number, position and label."""
        found, inventory = self.finder.within(shard), self.inventory
        count = len(found.first)
        columns: dict[str, Any] = {
            "label": np.zeros(count, np.int16),
            "probability": np.ones(count),
            "subsense": np.zeros(count, np.int16),
            "nearest": np.full(count, -1, np.int16),
        }
        if inventory.mapping:
            columns |= {"sense_key": np.full(count, None), "possibly_new": np.zeros(count, bool)}
        order = np.argsort(found.targets.astype(np.min_scalar_type(len(self.names))), kind="stable")
        bounds = np.cumsum([0, *np.bincount(found.targets).tolist()]).tolist()
        batches = [
            (number, order[start : min(start + _BATCH_SIZE, bounds[number + 1])])
            for number in range(len(bounds) - 1)
            if bounds[number] < bounds[number + 1]
            if inventory.mapping or self._needs_tagger(number)
            for start in range(bounds[number], bounds[number + 1], _BATCH_SIZE)
        ]

        def label_batch(batch: tuple[int, np.ndarray]) -> None:
            number, rows = batch
            first = found.first[rows]
            usages = Usages(
                self.corpus, self.names[number], first, first + found.extra_tokens[rows]
            )
            for name, values in self._label_usages(self._word(number), usages).items():
                columns[name][rows] = values

        jobs = self.jobs if count > _MIN_BATCH_FOR_THREADS * len(batches) else 1
        list(run_tasks(label_batch, batches, jobs))
        if inventory.mapping:
            columns["sense_key"] = pl.Series(columns["sense_key"].tolist(), dtype=pl.String)
        return pl.DataFrame(found._asdict() | columns)

    def _needs_tagger(self, number: int) -> bool:
        """Whether the word's usages can get anything but its first sense."""
        word = self._word(number)
        tree, floors = word.tagger, (tagger.floors for tagger in word.tagger.taggers.values())
        can_refuse = tree.grammar is not None or any(own is not None for own in floors)
        return can_refuse or len(tree.leaves) > 1 or bool(word.revisions)

    def _label_usages(self, word: Word, usages: Usages) -> dict[str, np.ndarray]:
        of_leaves, entry = word.tagger.tag(usages, self.inventory.word_space), word.entry
        found = self.inventory.probabilities(usages, word, of_leaves)
        labels = found.argmax(axis=1)
        own = word.labelled(labels, found.max(axis=1), labels_of(found) < 0, of_leaves)
        columns = {name: own[name] for name in LABELS.names or ()}
        if entry.unattested is not None:
            matrix = {sense.id: {c.key: c.score for c in sense.wordnet} for sense in entry}
            keys = np.array(best_senses(found, word.ids, matrix), object)
            is_mapped = np.array(
                [bool(sense.wordnet) for sense in entry]
            )  # Not one made by an edit.
            keys[~is_mapped[labels]] = None
            columns["sense_key"] = keys
            columns["possibly_new"] = np.array([sense.possibly_new for sense in entry])[labels]
        if entry.dropped:  # A usage of a dropped sense is not unassigned, and near to none.
            columns["nearest"][labels_of(of_leaves) >= 0] = -1
        return columns

    def _word(self, number: int) -> Word:
        """Return a word without its descriptions, which would take most of a worker's memory."""
        if number not in self._words:
            word = self.inventory.words[self.names[number]]
            entry = replace(word.entry, senses=list(map(_undescribed, word.entry)), forms={})
            self._words[number] = replace(
                word, entry=entry, diagnostics=None, evidence=None, hierarchy=None
            )
        return self._words[number]


def _undescribed(sense: Sense) -> Sense:
    subsenses = list(map(_undescribed, sense.subsenses))
    return replace(sense, keywords=[], examples=[], patterns=[], subsenses=subsenses)


@dataclass(frozen=True)
class _WorkerJob:
    """What a worker needs in order to tag as the caller would."""

    run: Path
    stamp: str
    corpus: Corpus
    names: tuple[str, ...]
    checkpoints: Checkpoints


@contextmanager
def _worker_job(tagging: Tagging) -> Iterator[_WorkerJob | None]:
    """Yield the job for the workers, or None if the tagging must or should stay in this process."""
    inventory, corpus = tagging.inventory, tagging.corpus
    is_small = tagging.finder.max_matches < _MIN_USAGES_FOR_PROCESSES or len(tagging.shards) < 2
    if inventory.has_own_encoder or (is_small and not active_client.get()):
        yield None
        return
    run, stamp = inventory.origin or (None, None)
    if run and storage.stamp(run) != stamp:
        run = None
    can_resume = run is not None and not corpus.is_temporary
    key = [stamp if run else secrets.token_hex(), corpus.fingerprint, tagging.names, code_digest()]
    sources = corpus.sources | (sources_of(run / MANIFEST) if run else {})
    folder = cache_entry("tags", key, f"Unfinished tagging of {corpus.name}", sources)
    try:
        with in_use(folder):
            with suppress(UnstorableError):  # The user's own encoder exists only in this process.
                edited = inventory.samples.only(inventory.history.originals)  # Tagging reads these.
                run = run or storage.save(replace(inventory, samples=edited), folder / "run")
            require_shared(folder, corpus.folder, run)
            names, checkpoints = tuple(tagging.names), Checkpoints(folder)
            yield _WorkerJob(run, storage.stamp(run), corpus, names, checkpoints) if run else None
        can_resume = False  # It is done.
    finally:
        if not can_resume:
            remove(folder)


def _run_step(job: _WorkerJob, step: Callable[[Tagging, range], Any], shard: range) -> Any:
    return step(_open_in_worker(job), shard)


@lru_cache(maxsize=1)
def _open_in_worker(job: _WorkerJob) -> Tagging:
    inventory = storage.load(job.run, InventoryData)
    if inventory.origin != (job.run, job.stamp):
        raise WsiError(f"The run {job.run} changed while it was in use. Run the command again.")
    tagging = Tagging(inventory, job.corpus, job.names, jobs=1)
    tagging.checkpoints = job.checkpoints
    return tagging
