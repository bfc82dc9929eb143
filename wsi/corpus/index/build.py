"""Find or build the index of a source. It is built only if there is no current one."""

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
    """What an index is made from."""

    # The manifest's `origin`, by which a later call knows that the index is current. None for
    # streams and texts in memory.
    record: dict[str, Any] | None = None
    sources: Sources = field(default_factory=dict)  # The cache drops the index when these files go.
    umask: int = 0  # The permissions that the source files deny, and so the index must.


def index_sources(folder: Path) -> Sources:
    """Return the files on which cache entries made from this index depend.

    For an index in the cache those are the corpus's files, and for any other its own manifest.
    """
    return read_sources(folder) or sources_of(folder / MANIFEST)


def build_index(
    documents: Iterable[Part],
    reading: Reading,
    name: str,
    *,
    folder: Path | None = None,
    jobs: int | None = None,
) -> Path:
    """Index documents that are in memory, and return the index's folder.

    Without a `folder`, the index is temporary. Worker processes are used only for spaCy.
    """
    _refuse_metadata(reading)
    batches = (shards.streamed if reading.spacy else shards.on_threads)(documents, reading, jobs)
    return _write_folder(batches, reading, name, folder, jobs)


def derived_index(
    parts: Iterable[Part], reading: Reading, source: Path, key: Any, jobs: int | None
) -> Path:
    """Index `parts`, which hold the text of the index `source`, and return the new folder.

    The result is cached. `key` stands for all that the parts depend on besides `source` and
    `reading`.
    """
    manifest = read_manifest(source, "index", FORMAT)
    batches = shards.streamed(parts, replace(reading, spacy=None), jobs)  # Parsed by `parts`.
    if source.parent == scratch_folder():
        return _write_folder(batches, reading, manifest["name"], None, jobs)
    tools = [_spacy_version(reading), version("wsi")]
    content = digest([FORMAT, manifest["fingerprint"], asdict(reading), key, tools])
    folder = cache_folder() / "indexes" / content
    make_folder(folder.parent)
    with in_use(folder), locked(folder):
        if not _is_current(folder, content, []):
            record = {"content": content, "names": []}
            origin = _Origin(record, index_sources(source), umask_of([source / MANIFEST]))
            _write_folder(batches, reading, manifest["name"], folder, jobs, origin=origin)
    return folder


def index_paths(paths: list[str], reading: Reading, folder: Path | None, jobs: int | None) -> Path:
    """Return the folder of the index of some files, folders and streams, building it if need be.

    An index of files is reused while they are unchanged; one with a stream never is. It goes to
    `folder`, or to the cache if that is None.
    """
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
    names, listing_notices = names_of(local), list[Notice]()
    with collecting(listing_notices):
        files = sources.list_files(local, names)
    notices.show(notices.messages(listing_notices))
    if streams:
        pending: list[Notice] = []
        parts = chain(
            folders.read(folders.join_metadata(files, reading, pending), reading, pending),
            *(
                collected(folders.read_stream(stream, reading, pending), pending)
                for stream in streams
            ),
        )
        batches = shards.streamed(parts, reading, jobs)
        origin = _Origin(umask=umask_of([*local, *(file.path for file in files)]))
        return _write_folder(batches, reading, name, folder, jobs, pending, origin)

    # A file's endings tell its format, so a link with others is another corpus.
    locations = [(str(path.resolve()), path.is_file() and path.suffixes) for path in local]
    identity = [FORMAT, asdict(reading), locations]
    inputs = [*files, *_metadata_table(reading)]
    states = [(str(file.path), *file.state) for file in inputs]
    tools = [_spacy_version(reading), version("simplemma"), version("wsi")]
    content = digest([identity, states, tools])
    folder = folder or cache_folder() / "indexes" / digest(identity)
    # A direct path needs an index whose documents are named after it. Any other takes what exists.
    must_match = [own if is_direct(path) else None for path, own in zip(local, names, strict=True)]
    with in_use(folder):
        if _is_current(folder, content, must_match):
            return folder
        with suppress(OSError):  # Writing the index will say what is wrong.
            folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if not _is_current(folder, content, must_match):  # Unless another process built it.
                origin = _Origin(
                    {"content": content, "names": names},
                    {str(file.path): file.state[1] for file in inputs},
                    umask_of([*local, *(file.path for file in inputs)]),
                )
                _index_files(files, reading, name, folder, jobs, identity, origin, local)
    return folder


def _spacy_version(reading: Reading) -> Any:
    """Identify the spaCy model's version, since a retrained or upgraded one keeps its name."""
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
    """Index files: on threads if they are small, or else in shards that survive an interruption."""
    pending: list[Notice] = []
    files = folders.join_metadata(files, reading, pending)
    if not shards.is_long(sum(folders.weight(file) for file in files), reading):
        batches = shards.on_threads(folders.read(files, reading, pending), reading, jobs)
        _write_folder(batches, reading, name, folder, jobs, pending, origin)
        return
    # The folder is in the key, so that its lock guards the shards too.
    key = [identity, str(real(folder)), _spacy_version(reading), code_digest()]
    entry = cache_entry("shards", key, f"Unfinished index of {name}", dict.fromkeys(origin.sources))
    with in_use(entry):
        for path in (entry, *paths):
            require_shared(path)
        batches = shards.resumable(files, reading, entry, jobs, pending)
        _write_folder(batches, reading, name, folder, jobs, pending, origin)
    remove(entry)


def _refuse_metadata(reading: Reading) -> None:
    if reading.metadata:
        raise WsiError(
            "A table of metadata is joined on the names of files, and this corpus has none. "
            "Name the files, or put the metadata in columns beside the text."
        )


def _metadata_table(reading: Reading) -> list[sources.File]:
    """Return the metadata table that the user named, as a list of one file or none."""
    if not reading.metadata:
        return []
    require(path := Path(reading.metadata))
    return [sources.File.at(path, path.name, named=True)]


def _is_current(folder: Path, content: str, names: list[str | None]) -> bool:
    """Whether the folder holds an index of this content and these names (None fits any).

    If so, the notices from its building are shown again.
    """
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


def _write_folder(
    batches: shards.Batches,
    reading: Reading,
    name: str,
    folder: Path | None,
    jobs: int | None,
    pending: Sequence[Notice] = (),
    origin: _Origin | None = None,
) -> Path:
    """Write the batches as an index, and return its folder: `folder`, or a temporary one.

    `pending` grows as the batches are read, and is shown afterwards. Text in another
    language, or without words, is an error.
    """
    origin = origin or _Origin()
    fingerprint = digest(origin.record) if origin.record else secrets.token_hex(10)
    folder = folder or scratch_folder() / fingerprint
    with replacing_folder(folder, "index") as draft, closing(batches):
        restrict([draft], PRIVATE if is_entry(folder) else origin.umask)
        try:
            summary = write_index(batches, draft, reading, jobs)
        finally:  # Notices may explain an error, as a wrong encoding does a wrong language.
            notices.show(messages := notices.messages(pending))
        if not summary["tokens"]:
            raise EmptyCorpusError(
                f"The corpus '{name}' is empty: it has no words. Check its source."
            )
        settings = {"name": name, "reading": asdict(reading), "fingerprint": fingerprint}
        about = {"origin": origin.record, "notices": messages}
        if is_entry(folder):
            write_sources(draft, origin.sources)
        # Restrict the files as well, since a folder that is replaced keeps its permissions.
        (draft / MANIFEST).touch()
        restrict(draft.iterdir(), origin.umask)
        write_manifest(draft, "index", FORMAT, settings | about | summary)
    return folder
