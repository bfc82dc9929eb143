"""From a source to the folder of its index, which is built only if there is no current one."""

import secrets
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from wsi.corpus import shards
from wsi.corpus.documents import Part
from wsi.corpus.indexing import has_arrays, write_index
from wsi.corpus.readers import Reading, formats, sources
from wsi.corpus.readers.wikipedia import sample_path
from wsi.errors import WsiError, unknown
from wsi.work.cache import cache_entry, cache_folder, digest, scratch_folder
from wsi.work.cluster import require_shared
from wsi.work.code import code_digest
from wsi.work.folders import MANIFEST, kind_of, read_manifest, replacing_folder, write_manifest
from wsi.work.locking import locked, real, remove

FORMAT = 1


class EmptyCorpusError(WsiError):
    """There is no word in the source."""


def build_index(
    documents: Iterable[Part],
    reading: Reading,
    name: str,
    *,
    folder: Path | None = None,
    jobs: int | None = None,
) -> Path:
    """Index texts in memory. Only spaCy is slow enough to make it pay to send them elsewhere."""
    batches = (shards.streamed if reading.spacy else shards.on_threads)(documents, reading, jobs)
    return _write(batches, reading, name, folder, jobs)


def index_paths(paths: list[str], reading: Reading, folder: Path | None, jobs: int | None) -> Path:
    """The index of files, folders and streams. Only that of files can be known to be current."""
    streams = [path for path in paths if sources.is_stream(path)]
    local = [Path(path).expanduser() for path in paths if path not in streams]
    if ours := [path for path in local if kind_of(path)]:
        raise WsiError(
            f"{ours[0]} is a wsi {kind_of(ours[0])}. A corpus is some text, or one index alone."
        )
    if damaged := [path for path in local if has_arrays(path)]:
        raise WsiError(
            f"{damaged[0]} is a damaged index: its {MANIFEST} is missing or unreadable. "
            "Copy it again, or delete it and index the text again."
        )
    if reading.format and reading.format not in formats.FORMATS:
        raise unknown("format", reading.format, formats.FORMATS)
    files = sources.list_files(local)
    name = {"-": "stdin", str(sample_path()): "sample"}.get(paths[0], Path(paths[0]).resolve().name)
    parts = chain(sources.read(files, reading), *(sources.read_stream(s, reading) for s in streams))
    if streams:
        return _write(shards.streamed(parts, reading, jobs), reading, name, folder, jobs)

    identity = [FORMAT, asdict(reading), [(str(path), str(path.resolve())) for path in local]]
    states = [(str(Path(file.name)), *file.state) for file in files]
    fingerprint = digest([identity, states, version("simplemma"), version("wsi")])
    folder = folder or cache_folder() / "indexes" / digest(identity)
    if _is_current(folder, fingerprint):
        return folder
    with suppress(OSError):  # Writing the index will say what is wrong.
        folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if _is_current(folder, fingerprint):  # Another process has just built it.
            return folder
        if not shards.is_long(sum(file.weight for file in files), reading):
            batches = shards.on_threads(parts, reading, jobs)
            return _write(batches, reading, name, folder, jobs, fingerprint)
        # The folder is in the key, so that its lock guards the shards too.
        key = [identity, str(real(folder)), code_digest()]
        entry = cache_entry("shards", key, f"Unfinished index of {name}")
        for path in (entry, *local):
            require_shared(path)
        _write(shards.kept(files, reading, entry, jobs), reading, name, folder, jobs, fingerprint)
        remove(entry)
        return folder


def _is_current(folder: Path, fingerprint: str) -> bool:
    try:
        return read_manifest(folder, "index", FORMAT)["fingerprint"] == fingerprint
    except WsiError:  # A missing or damaged index is built again.
        return False


def _write(
    batches: shards.Batches,
    reading: Reading,
    name: str,
    folder: Path | None,
    jobs: int | None,
    fingerprint: str | None = None,
) -> Path:
    """Text in another language or with no words is an error."""
    fingerprint = fingerprint or secrets.token_hex(10)
    folder = folder or scratch_folder() / fingerprint
    with replacing_folder(folder, "index") as draft, closing(batches):
        found = write_index(batches, draft, reading, jobs)
        if not found["tokens"]:
            raise EmptyCorpusError(
                f"The corpus '{name}' is empty: it has no words. Check its source."
            )
        settings = {"name": name, "reading": asdict(reading), "fingerprint": fingerprint}
        write_manifest(draft, "index", FORMAT, settings | found)
    return folder
