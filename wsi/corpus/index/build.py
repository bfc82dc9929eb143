"""From a source to the folder of its index, which is built only if there is no current one."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from itertools import chain
from pathlib import Path
from typing import Any

from wsi.corpus import notices, sources
from wsi.corpus.documents import Part
from wsi.corpus.index import shards
from wsi.corpus.index.writer import write_index
from wsi.corpus.notices import Notice, collected, collecting
from wsi.corpus.readers import folders, formats
from wsi.corpus.sources import Reading, has_arrays, is_direct, names_of, require, sample_path
from wsi.errors import WsiError, unknown
from wsi.runtime.cache import (
    Sources,
    cache_entry,
    cache_folder,
    code_digest,
    digest,
    in_use,
    is_entry,
    make_folder,
    read_sources,
    scratch_folder,
    sources_of,
    write_sources,
)
from wsi.runtime.files import PRIVATE, locked, real, remove, restrict, umask_of
from wsi.runtime.folders import (
    MANIFEST,
    file_version,
    kind_of,
    read_manifest,
    replacing_folder,
    write_manifest,
)
from wsi.runtime.tasks import require_shared

FORMAT = 2


class EmptyCorpusError(WsiError):
    """There is no word in the source."""


@dataclass(frozen=True)
class _Origin:
    """The files that an index is made from."""

    record: dict[str, Any] | None = None  # For the manifest, if the index can be known as current.
    sources: Sources = field(default_factory=dict)
    umask: int = 0


def index_sources(folder: Path) -> Sources:
    """The files without which the cache keeps nothing of this index. A named one stands alone."""
    return read_sources(folder) or sources_of(folder / MANIFEST)


def build_index(
    documents: Iterable[Part],
    reading: Reading,
    name: str,
    *,
    folder: Path | None = None,
    jobs: int | None = None,
) -> Path:
    """Index texts in memory. Only spaCy is slow enough to make it pay to send them elsewhere."""
    _refuse_metadata(reading)
    batches = (shards.streamed if reading.spacy else shards.on_threads)(documents, reading, jobs)
    return _write(batches, reading, name, folder, jobs)


def derived_index(
    parts: Iterable[Part], reading: Reading, source: Path, key: Any, jobs: int | None
) -> Path:
    """Index the text of the index `source` again. `key` is all else that the parts depend on."""
    manifest = read_manifest(source, "index", FORMAT)
    batches = shards.streamed(parts, replace(reading, spacy=None), jobs)  # The parts parse.
    if source.parent == scratch_folder():
        return _write(batches, reading, manifest["name"], None, jobs)
    tools = [_spacy_version(reading), version("wsi")]
    content = digest([FORMAT, manifest["fingerprint"], asdict(reading), key, tools])
    folder = cache_folder() / "indexes" / content
    make_folder(folder.parent)
    with in_use(folder), locked(folder):
        if not _reuse(folder, content, []):
            record = {"content": content, "names": []}
            origin = _Origin(record, index_sources(source), umask_of([source / MANIFEST]))
            _write(batches, reading, manifest["name"], folder, jobs, origin=origin)
    return folder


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
    name = {"-": "stdin", str(sample_path()): "sample"}.get(paths[0], Path(paths[0]).resolve().name)
    if not local:
        _refuse_metadata(reading)
    names, unread = names_of(local), list[Notice]()
    with collecting(unread):
        files = sources.list_files(local, names)
    notices.show(notices.messages(unread))
    if streams:
        noted: list[Notice] = []
        parts = chain(
            folders.read(folders.join_metadata(files, reading, noted), reading, noted),
            *(collected(folders.read_stream(stream, reading, noted), noted) for stream in streams),
        )
        batches = shards.streamed(parts, reading, jobs)
        origin = _Origin(umask=umask_of([*local, *(file.path for file in files)]))
        return _write(batches, reading, name, folder, jobs, noted, origin)

    # A file's endings tell its format, so a link with others is another corpus.
    places = [(str(path.resolve()), path.is_file() and path.suffixes) for path in local]
    identity = [FORMAT, asdict(reading), places]
    inputs = [*files, *_metadata_table(reading)]
    states = [(str(file.path), *file.state) for file in inputs]
    tools = [_spacy_version(reading), version("simplemma"), version("wsi")]
    content = digest([identity, states, tools])
    folder = folder or cache_folder() / "indexes" / digest(identity)
    # Any other spelling of a path takes the index as it is, with the names that it has.
    needed = [own if is_direct(path) else None for path, own in zip(local, names, strict=True)]
    with in_use(folder):
        if _reuse(folder, content, needed):
            return folder
        with suppress(OSError):  # Writing the index will say what is wrong.
            folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if not _reuse(folder, content, needed):  # Another process may just have built it.
                origin = _Origin(
                    {"content": content, "names": names},
                    {str(file.path): file.state[1] for file in inputs},
                    umask_of([*local, *(file.path for file in inputs)]),
                )
                _index_files(files, reading, name, folder, jobs, identity, origin, local)
    return folder


def _spacy_version(reading: Reading) -> Any:
    """A model may be trained again or upgraded, and keep its name."""
    if not reading.spacy:
        return None
    if (folder := Path(reading.spacy)).is_dir():
        return [file_version(file) for file in sorted(folder.rglob("*")) if file.is_file()]
    with suppress(PackageNotFoundError):
        return version(reading.spacy)
    return None


def _index_files(
    files: list[sources.File],
    reading: Reading,
    name: str,
    folder: Path,
    jobs: int | None,
    identity: list[Any],
    origin: _Origin,
    paths: list[Path],
) -> None:
    noted: list[Notice] = []
    files = folders.join_metadata(files, reading, noted)
    if not shards.is_long(sum(folders.weight(file) for file in files), reading):
        batches = shards.on_threads(folders.read(files, reading, noted), reading, jobs)
        _write(batches, reading, name, folder, jobs, noted, origin)
        return
    # The folder is in the key, so that its lock guards the shards too.
    key = [identity, str(real(folder)), _spacy_version(reading), code_digest()]
    entry = cache_entry("shards", key, f"Unfinished index of {name}", dict.fromkeys(origin.sources))
    with in_use(entry):
        for path in (entry, *paths):
            require_shared(path)
        batches = shards.kept(files, reading, entry, jobs, noted)
        _write(batches, reading, name, folder, jobs, noted, origin)
    remove(entry)


def _refuse_metadata(reading: Reading) -> None:
    if reading.metadata:
        raise WsiError(
            "A table of metadata is joined on the names of files, and this corpus has none. "
            "Name the files, or put the metadata in columns beside the text."
        )


def _metadata_table(reading: Reading) -> list[sources.File]:
    """The table that the user named, if any."""
    if not reading.metadata:
        return []
    require(path := Path(reading.metadata))
    return [sources.File.at(path, path.name, named=True)]


def _reuse(folder: Path, content: str, names: list[str | None]) -> bool:
    """Whether the index is current and has these names. If so, its notices are repeated."""
    try:
        manifest = read_manifest(folder, "index", FORMAT)
        origin, messages = manifest.get("origin"), manifest.get("notices", [])
    except WsiError:  # A missing or damaged index is built again.
        return False
    if not origin or origin["content"] != content:
        return False
    if any(name not in (None, own) for name, own in zip(names, origin["names"], strict=True)):
        return False
    notices.show(messages)
    return True


def _write(
    batches: shards.Batches,
    reading: Reading,
    name: str,
    folder: Path | None,
    jobs: int | None,
    noted: Sequence[Notice] = (),
    origin: _Origin | None = None,
) -> Path:
    """Text in another language or with no words is an error. `noted` grows as batches are read."""
    origin = origin or _Origin()
    fingerprint = digest(origin.record) if origin.record else secrets.token_hex(10)
    folder = folder or scratch_folder() / fingerprint
    with replacing_folder(folder, "index") as draft, closing(batches):
        restrict([draft], PRIVATE if is_entry(folder) else origin.umask)
        try:
            found = write_index(batches, draft, reading, jobs)
        finally:  # They may explain an error, as a wrong encoding does a wrong language.
            notices.show(messages := notices.messages(noted))
        if not found["tokens"]:
            raise EmptyCorpusError(
                f"The corpus '{name}' is empty: it has no words. Check its source."
            )
        settings = {"name": name, "reading": asdict(reading), "fingerprint": fingerprint}
        about = {"origin": origin.record, "notices": messages}
        if is_entry(folder):
            write_sources(draft, origin.sources)
        # The files too, since a folder that is replaced keeps its mode.
        (draft / MANIFEST).touch()
        restrict(draft.iterdir(), origin.umask)
        write_manifest(draft, "index", FORMAT, settings | about | found)
    return folder
