"""From a source to the folder of its index, which is built only if there is no current one."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from wsi.corpus import parsing
from wsi.corpus.documents import Document
from wsi.corpus.indexing import write_index
from wsi.corpus.language import Language
from wsi.corpus.readers import Reading, sources
from wsi.corpus.readers.wikipedia import sample_path
from wsi.errors import WsiError
from wsi.work.cache import cache_folder, digest, scratch_folder
from wsi.work.folders import kind_of, read_manifest, replacing_folder, write_manifest

FORMAT = 1


class EmptyCorpusError(WsiError):
    """There is no word in the source."""


def build_index(
    documents: Iterable[Document],
    reading: Reading,
    name: str,
    *,
    folder: Path | None = None,
    fingerprint: str | None = None,
    jobs: int | None = None,
) -> Path:
    """Index documents. Text in another language or with no words is an error."""
    if reading.spacy:
        documents = parsing.parsed(documents, reading.spacy)
    fingerprint = fingerprint or secrets.token_hex(10)
    folder = folder or scratch_folder() / fingerprint
    with replacing_folder(folder, "index") as draft:
        found = write_index(documents, draft, Language(reading.language), jobs=jobs)
        if not found["tokens"]:
            raise EmptyCorpusError(
                f"The corpus '{name}' is empty: it has no words. Check its source."
            )
        settings = {"name": name, "reading": asdict(reading), "fingerprint": fingerprint}
        write_manifest(draft, "index", FORMAT, settings | found)
    return folder


def index_paths(paths: list[str], reading: Reading, folder: Path | None, jobs: int | None) -> Path:
    """The index of files, folders and streams. Only that of files can be known to be current."""
    from filelock import FileLock

    streams = [path for path in paths if sources.is_stream(path)]
    local = [Path(path).expanduser() for path in paths if path not in streams]
    if ours := [path for path in local if kind_of(path)]:
        raise WsiError(
            f"{ours[0]} is a wsi {kind_of(ours[0])}. A corpus is some text, or one index alone."
        )
    files = sources.list_files(local)
    name = {"-": "stdin", str(sample_path()): "sample"}.get(paths[0], Path(paths[0]).resolve().name)
    documents = chain(
        sources.read_files(files, reading), *(sources.read_stream(s, reading) for s in streams)
    )
    if streams:
        return build_index(documents, reading, name, folder=folder, jobs=jobs)

    identity = [FORMAT, asdict(reading), [(str(path), str(path.resolve())) for path in local]]
    states = [(str(f), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f in files if (s := f.stat())]
    fingerprint = digest([identity, states, version("simplemma"), version("wsi")])
    folder = folder or cache_folder() / "indexes" / digest(identity)
    try:
        lock = FileLock(cache_folder() / "locks" / digest(str(folder.resolve()))).acquire()
    except OSError as error:
        raise WsiError(f"Cannot write the cache ({error}). Set WSI_CACHE to a folder.") from None
    with lock:
        with suppress(WsiError):  # A missing or damaged index is built again.
            if read_manifest(folder, "index", FORMAT)["fingerprint"] == fingerprint:
                return folder
        return build_index(
            documents, reading, name, folder=folder, fingerprint=fingerprint, jobs=jobs
        )
