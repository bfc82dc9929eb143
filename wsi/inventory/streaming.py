"""Tagging a large corpus: its shards are tasks, and their labels are kept until the job is done."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from wsi.corpus.index.corpus import Corpus, Fields
from wsi.errors import WsiError
from wsi.inventory import storage
from wsi.inventory.records import UnstorableError
from wsi.inventory.tagging import Tagging
from wsi.runtime.atomic import replacing
from wsi.runtime.cache import cache_entry, code_digest, sources_of
from wsi.runtime.eviction import in_use
from wsi.runtime.folders import MANIFEST
from wsi.runtime.locks import remove
from wsi.runtime.parquet import write_tables
from wsi.runtime.tasks import Checkpoints, active_client, require_shared, run_tasks

log = logging.getLogger("wsi")

_LONG = 2_000_000  # Fewer usages are labelled before processes would have started.


@dataclass(frozen=True)
class _Job:
    """What a worker needs in order to tag as the caller would."""

    run: Path
    stamp: str
    corpus: Corpus
    names: tuple[str, ...]
    kept: Path


def tables(tagging: Tagging, jobs: int | None) -> Iterator[pl.DataFrame]:
    """All usages in the order of the text, as one table or more with the same columns."""
    fields, shards = tagging.fields(), tagging.shards
    with _shared(tagging) as job:
        labelled = (shard for shard in shards)
        if job:
            labelled = run_tasks(partial(_label, job), shards, jobs, on="processes")
        with closing(labelled):
            for number, shard in enumerate(labelled, 1):
                log.info("Tagging: shard %d of %d", number, len(shards))
                yield from tagging.tables(_labels(tagging, shard, job, jobs), fields)


def write_parts(tagging: Tagging, folder: Path, jobs: int | None) -> int:
    """A Parquet file for each shard, written by the worker that labels it."""
    folder.mkdir()
    require_shared(folder)
    fields, shards, rows = tagging.fields(), tagging.shards, 0
    parts = [(shard, folder.absolute() / f"part-{n:05}.parquet") for n, shard in enumerate(shards)]
    with _shared(tagging) as job:
        if job:
            sizes = run_tasks(partial(_label_and_write, job, fields), parts, jobs, on="processes")
        else:
            sizes = (_write(tagging, None, fields, part, jobs) for part in parts)
        for number, size in enumerate(sizes, 1):
            log.info("Tagging: shard %d of %d", number, len(shards))
            rows += size
    for leftover in folder.glob(".*"):  # Of a worker that was lost.
        remove(leftover)
    return rows


@contextmanager
def _shared(tagging: Tagging) -> Iterator[_Job | None]:
    """The job for the workers, or None if it is better done here."""
    inventory, corpus = tagging.inventory, tagging.corpus
    if not active_client.get() and (tagging.finder.max_matches < _LONG or len(tagging.shards) < 2):
        yield None
        return
    run, stamp = inventory.origin or (None, None)
    is_saved = run is not None and storage.stamp(run) == stamp
    key = [stamp if is_saved else secrets.token_hex(), corpus.fingerprint, tagging.names]
    sources = corpus.sources | (sources_of(run / MANIFEST) if run and is_saved else {})
    about = f"Unfinished tagging of {corpus.name}"
    kept = cache_entry("tags", [*key, code_digest()], about, sources)
    is_done = False
    try:
        if not (run and is_saved):
            edited = inventory.samples.only(inventory.history.originals)  # Tagging reads no other.
            run = storage.save(replace(inventory, samples=edited), kept / "run")
    except UnstorableError:  # The user's own encoder exists only in this process.
        run = None
    try:
        for path in (kept, corpus.folder, *([run] if run else [])):
            require_shared(path)
        job = _Job(run, storage.stamp(run), corpus, tuple(tagging.names), kept) if run else None
        with in_use(kept):
            yield job
        is_done = True
    finally:
        if is_done or not is_saved or corpus.is_temporary:  # Nothing could resume it.
            remove(kept)


@lru_cache(maxsize=1)
def _opened(job: _Job) -> Tagging:
    inventory = storage.load(job.run)
    if inventory.origin != (job.run, job.stamp):
        raise WsiError(f"The run {job.run} changed while it was in use. Run the command again.")
    return Tagging(inventory, job.corpus, job.names)


def _label(job: _Job, shard: range) -> range:
    if str(shard.start) not in Checkpoints(job.kept).names():
        _labels(_opened(job), shard, job, 1)
    return shard


def _labels(tagging: Tagging, shard: range, job: _Job | None, jobs: int | None) -> pl.DataFrame:
    saved = Checkpoints(job.kept if job else None)
    if (labels := saved.load(str(shard.start))) is None:
        saved.save(str(shard.start), labels := tagging.labels(shard, jobs))
    return labels


def _label_and_write(job: _Job, fields: Fields, part: tuple[range, Path]) -> int:
    return _write(_opened(job), job, fields, part, 1)


def _write(
    tagging: Tagging, job: _Job | None, fields: Fields, part: tuple[range, Path], jobs: int | None
) -> int:
    shard, file = part
    labels = _labels(tagging, shard, job, jobs)
    with replacing(file) as draft:
        return write_tables(tagging.tables(labels, fields), draft)
