"""Sharing out the reading, parsing and tokenising of a corpus.

A shard is some whole files, which its worker reads, or some parts of a huge file or a stream, which
the caller reads. Little work stays on this process's threads and leaves nothing in the cache.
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

SHARD, PARSED_SHARD = 8_000_000, 200_000  # Weights: a tenth of a second, and spaCy's few seconds.
_FEW = 8  # Fewer shards than this are not worth the start of processes, unless they are parsed.
_SHARDS_A_WORKER = 4
_CHECKSUM, _READ = 8, 1 << 18  # Bytes.
_BATCH, _NOTICES = b"B", b"N"  # What comes next in a shard's file.

Batches = Generator[Batch, None, None]


class _Shard(NamedTuple):
    result: Path
    files: list[File]
    parts: list[Part]


def is_long(weight: int, reading: Reading) -> bool:
    """Whether this much is a job for other processes."""
    return weight > (2 * PARSED_SHARD if reading.spacy else _FEW * SHARD)


def on_threads(parts: Iterable[Part], reading: Reading, jobs: int | None) -> Batches:
    """The batches of parts, made in this process."""
    groups = _groups(parts, reading)
    head = list(islice(groups, 2))
    task, groups = partial(_all_batches, reading), chain(head, groups)
    is_alone = len(head) < 2 or reading.spacy
    for batches in map(task, groups) if is_alone else run_tasks(task, groups, jobs):
        yield from batches


def streamed(parts: Iterable[Part], reading: Reading, jobs: int | None) -> Batches:
    """The batches of parts that will not come again, so that no file keeps them."""
    groups = _groups(parts, reading)
    head = list(islice(groups, 2 * _FEW))
    if not is_long(sum(part.weight for group in head for part in group), reading):  # It has ended.
        yield from on_threads(chain(*head), reading, jobs)
        return
    task = partial(_all_batches, _portable(reading))
    for batches in run_tasks(task, chain(head, groups), jobs, on="processes"):
        yield from batches


def kept(
    files: list[File], reading: Reading, folder: Path, jobs: int | None, notices: list[Notice]
) -> Batches:
    """The batches of files, by way of a file in `folder` for each shard that has none yet.

    What there is to say about the files is added to `notices`.
    """
    shards = (
        _Shard(shard.result, [], []) if shard.result.exists() and _is_whole(shard.result) else shard
        for shard in _plan(files, reading, folder, workers(jobs), notices)
    )
    for result in run_tasks(partial(_keep, _portable(reading)), shards, jobs, on="processes"):
        with result.open("rb") as file:
            while file.read(1) == _BATCH:
                yield Batch(*(np.load(file) for _ in Batch._fields))
            notices.extend(Notice(*fields) for fields in json.loads(file.read()[:-_CHECKSUM]))


def _plan(
    files: list[File], reading: Reading, folder: Path, workers: int, notices: list[Notice]
) -> Iterator[_Shard]:
    """A file is cut if it would keep the other workers waiting, or as an earlier job had it."""
    size = _shard_weight(reading)
    share = sum(folders.weight(file) for file in files) / (_SHARDS_A_WORKER * workers)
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
    """The settings for a worker, whose current folder is another."""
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


def _keep(reading: Reading, shard: _Shard) -> Path:
    """Write the shard's batches, its notices and a checksum. A finished shard comes empty."""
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


def _is_whole(result: Path) -> bool:
    with result.open("rb") as file:
        return _checksum(file, result.stat().st_size - _CHECKSUM) == file.read()


def _checksum(file: IO[bytes], size: int) -> bytes:
    """The checksum of a file's first bytes, after which it then stands."""
    file.seek(0)
    checksum = xxh3_64()
    for start in range(0, size, _READ):
        checksum.update(file.read(min(_READ, size - start)))
    return checksum.digest()
