"""Read, parse and tokenise a corpus in parallel, a shard at a time.

A shard is some whole files, which its worker reads, or some parts of a huge file or a stream, which
the calling process reads. A small corpus stays on threads and leaves nothing in the cache.

Finished shards are plain arrays with a checksum. As `Checkpoints`, in Parquet, they would take
several times as long to save and load.
"""

import json
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from xxhash import xxh3_64

from wsi.corpus.documents import Document, Part
from wsi.corpus.index.writer import Batch, tokenised
from wsi.corpus.notices import Notice
from wsi.corpus.readers import folders
from wsi.corpus.sources import File, Reading
from wsi.corpus.text import spacy_parser
from wsi.runtime.cache import digest
from wsi.runtime.files import replacing
from wsi.runtime.tasks import batched, run_tasks, workers

SHARD = 8_000_000  # The weight of a shard, which takes about a tenth of a second to tokenise.
PARSED_SHARD = 200_000  # Its weight with spaCy, which takes a few seconds.
# Fewer are not worth starting processes for, unless spaCy parses them.
_MIN_SHARDS_FOR_PROCESSES = 8
_SHARDS_PER_WORKER = 4
_CHECKSUM_BYTES, _READ_BYTES = 8, 1 << 18  # The checksum ends a shard's file.
_BATCH, _NOTICES = b"B", b"N"  # What comes next in a shard's file.

Batches = Generator[Batch]


class _Shard(NamedTuple):
    """A task: whole files or parts that are already read, and the file for its result."""

    result: Path
    files: list[File]
    parts: list[Part]


def is_long(weight: int, reading: Reading) -> bool:
    """Whether input of this weight is worth the start of worker processes."""
    return weight > (2 * PARSED_SHARD if reading.spacy else _MIN_SHARDS_FOR_PROCESSES * SHARD)


def on_threads(parts: Iterable[Part], reading: Reading, jobs: int | None) -> Batches:
    """Yield the batches of some documents and blocks, made in this process."""
    groups = _groups(parts, reading)
    head = list(islice(groups, 2))
    task, groups = partial(_all_batches, reading), chain(head, groups)
    is_serial = len(head) < 2 or reading.spacy
    for batches in map(task, groups) if is_serial else run_tasks(task, groups, jobs):
        yield from batches


def streamed(parts: Iterable[Part], reading: Reading, jobs: int | None) -> Batches:
    """Yield the batches of input that can be read only once, in worker processes if it is long."""
    groups = _groups(parts, reading)
    head = list(islice(groups, 2 * _MIN_SHARDS_FOR_PROCESSES))
    if not is_long(sum(part.weight for group in head for part in group), reading):  # It has ended.
        yield from on_threads(chain(*head), reading, jobs)
        return
    task = partial(_all_batches, _portable(reading))
    for batches in run_tasks(task, chain(head, groups), jobs, on="processes"):
        yield from batches


def resumable(
    files: list[File], reading: Reading, folder: Path, jobs: int | None, notices: list[Notice]
) -> Batches:
    """Yield the batches of files, keeping each finished shard in `folder` for a later attempt.

    Notices about the files are appended to `notices`.
    """
    shards = (
        _Shard(shard.result, [], [])
        if shard.result.exists() and _is_intact(shard.result)
        else shard
        for shard in _plan_shards(files, reading, folder, workers(jobs), notices)
    )
    for result in run_tasks(partial(_save_shard, _portable(reading)), shards, jobs, on="processes"):
        with result.open("rb") as file:
            while file.read(1) == _BATCH:
                yield Batch(*(np.load(file) for _ in Batch._fields))
            notices.extend(Notice(*fields) for fields in json.loads(file.read()[:-_CHECKSUM_BYTES]))


def _plan_shards(
    files: list[File], reading: Reading, folder: Path, workers: int, notices: list[Notice]
) -> Iterator[_Shard]:
    """Group small files into shards, and cut a large one into several.

    A file is cut if it would keep the other workers waiting, or if an earlier attempt cut it.
    """
    size = _shard_weight(reading)
    share = sum(folders.weight(file) for file in files) / (_SHARDS_PER_WORKER * workers)
    for is_large, run in groupby(files, lambda file: folders.weight(file) > size):
        for group in batched(run, folders.weight, size):
            name = digest(repr(group))
            is_cut = is_large and (
                folders.weight(group[0]) > share or (folder / f"{name}-0").exists()
            )
            if is_cut and not (folder / name).exists():
                groups = _groups(folders.read(group, reading, notices), reading)
                for number, parts in enumerate(groups):
                    yield _Shard(folder / f"{name}-{number}", [], parts)
            else:
                yield _Shard(folder / name, group, [])


def _portable(reading: Reading) -> Reading:
    """Return the settings with paths that hold in a worker's current folder."""
    return replace(reading, spacy=reading.spacy and spacy_parser.portable(reading.spacy))


def _shard_weight(reading: Reading) -> int:
    return PARSED_SHARD if reading.spacy else SHARD


def _groups(parts: Iterable[Part], reading: Reading) -> Iterator[list[Part]]:
    if reading.spacy:  # One long text is work for several.
        parts = chain.from_iterable(
            spacy_parser.short_pieces(part) if isinstance(part, Document) else [part]
            for part in parts
        )
    return batched(parts, attrgetter("weight"), _shard_weight(reading))


def _batches(reading: Reading, parts: list[Part]) -> Iterator[Batch]:
    documents = (document for part in parts for document in part.read())
    return tokenised(
        spacy_parser.parsed(documents, reading.spacy) if reading.spacy else documents,
        reading.analyser,
    )


def _all_batches(reading: Reading, parts: list[Part]) -> list[Batch]:
    return list(_batches(reading, parts))


def _save_shard(reading: Reading, shard: _Shard) -> Path:
    """Write a shard's batches, notices and checksum to its file. An empty shard is already done."""
    if not shard.files and not shard.parts:
        return shard.result
    notices: list[Notice] = []
    own_parts = folders.read(shard.files, reading, notices)
    with replacing(shard.result) as draft, draft.open("w+b") as file:
        for parts in [shard.parts] if shard.parts else _groups(own_parts, reading):
            for batch in _batches(reading, parts):
                file.write(_BATCH)
                for array in batch:
                    np.save(file, array, allow_pickle=False)
        file.write(_NOTICES + json.dumps(notices).encode())
        file.write(_checksum(file, file.tell()))
    return shard.result


def _is_intact(result: Path) -> bool:
    with result.open("rb") as file:
        return _checksum(file, result.stat().st_size - _CHECKSUM_BYTES) == file.read()


def _checksum(file: IO[bytes], size: int) -> bytes:
    """Return the checksum of a file's first `size` bytes, and leave the file positioned there."""
    file.seek(0)
    checksum = xxh3_64()
    for start in range(0, size, _READ_BYTES):
        checksum.update(file.read(min(_READ_BYTES, size - start)))
    return checksum.digest()
