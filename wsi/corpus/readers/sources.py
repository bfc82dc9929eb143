"""Finding the files of a corpus in folders, archives and streams, and reading them in turn."""

import math
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from wsi.corpus.documents import Block, Document, Part
from wsi.corpus.files import BinaryError, NotTextError, open_bytes, require
from wsi.corpus.indexing import has_arrays
from wsi.corpus.notices import Notice, collected, collecting, notify
from wsi.corpus.readers import (
    Reading,
    archives,
    formats,
    hub,
    metadata_tables,
    strays,
    table_files,
)
from wsi.corpus.readers.table_files import Row
from wsi.corpus.readers.text_column import NoTextError
from wsi.errors import WsiError
from wsi.work.folders import MANIFEST, kind_of

_OPENING_WEIGHT = 20_000  # Opening a file and finding its encoding.
_NO_PATH = " A word to study goes after -w, and typed text into standard input, which is named -"


class File(NamedTuple):
    path: Path  # Absolute, for a worker elsewhere.
    name: str  # For documents and messages.
    named: bool  # By the user, and not found in a folder.
    state: tuple[int, int, int]  # Its size and times.
    # `surveyed` adds the rest. An archive has an entry for each of its members.
    metadata: Mapping[str, Row] = {}
    tables: tuple[str, ...] = ()  # Those that hold metadata, and so no text.
    among_texts: bool = False  # JSON files are not what the corpus is made of.

    @classmethod
    def at(cls, path: Path, name: str, *, named: bool) -> "File":
        found = path.stat()
        state = found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return cls(path.absolute(), name, named, state)

    @property
    def weight(self) -> int:
        endings = PurePath(self.name.lower()).suffixes
        factors = (formats.WEIGHTS.get(ending, 1) for ending in endings)
        return self.state[0] * math.prod(factors) + _OPENING_WEIGHT


def list_files(paths: Sequence[Path], names: Sequence[str] | None = None) -> list[File]:
    """Each file under `paths` once, in a fixed order, and by its own name rather than a link's.

    In the names of the files, each of `names` stands for its path.
    """
    files: dict[Path, File] = {}
    real_folder = cache(Path.resolve)
    for path, name in zip(paths, names or map(str, paths), strict=True):
        require(path, _NO_PATH if len(path.parts) == 1 else "")
        named, root = not path.is_dir(), path.resolve()
        for found, shown in [(root, PurePath(name))] if named else _walk(root, PurePath(name)):
            is_link = found.is_symlink()
            real = found.resolve() if is_link else real_folder(found.parent) / found.name
            known = files.get(real)
            if not known or named or (not is_link and not known.named and known.path.is_symlink()):
                files[real] = File.at(found, shown.as_posix(), named=named)
    return list(files.values())


def _walk(root: Path, name: PurePath) -> Iterator[tuple[Path, PurePath]]:
    """The files in a folder with their names, and a notice for whatever cannot be read."""

    def unreadable(error: OSError) -> None:
        if (folder := Path(error.filename)) == root:
            raise WsiError(f"Cannot read the folder {name}: {error.strerror}.")
        place = (name / folder.relative_to(root)).as_posix()
        notify(Notice("Passed over", "unreadable folder", place, f" ({error.strerror})"))

    seen = set()
    for parent, folders, entries in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(parent)
        if (
            folder.resolve() in seen
            or has_arrays(folder)
            or (MANIFEST in entries and kind_of(folder))
        ):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(entry for entry in folders if not archives.is_hidden(entry))
        shown = name / folder.relative_to(root)
        for entry in sorted(entries):
            if not archives.is_hidden(entry) and _is_file(folder / entry, shown / entry):
                yield folder / entry, shown / entry


def _is_file(path: Path, name: PurePath) -> bool:
    try:
        if stat.S_ISREG(path.stat().st_mode):
            return True
        noun, cause = "special file", " (pipes and devices are read only when named)"
    except PermissionError as error:
        noun, cause = "unreadable file", f" ({error.strerror})"
    except OSError:
        noun, cause = "broken link", ""
    notify(Notice("Passed over", noun, name.as_posix(), cause))
    return False


def surveyed(files: list[File], reading: Reading) -> list[File]:
    """The files with what shows only when all are seen together: above all, their metadata."""
    homes = {name: number for number, file in enumerate(files) for name in _contents(file)}
    tables, rows = _joined(files, homes, reading)
    own_rows: list[dict[str, Row]] = [{} for _ in files]
    own_tables: list[tuple[str, ...]] = [() for _ in files]
    for name, row in rows.items():
        own_rows[homes[name]][name] = row
    for name in tables:
        own_tables[homes[name]] += (name,)
    among_texts = 2 * sum(table_files.ending(name) == ".json" for name in homes) <= len(homes)
    return [
        file._replace(metadata=metadata, tables=names, among_texts=among_texts)
        for file, metadata, names in zip(files, own_rows, own_tables, strict=True)
    ]


def _contents(file: File) -> list[str]:
    """The names of an archive's members, or the file's own."""
    if table_files.ending(file.name) not in (".zip", ".tar", ".tgz", ".tbz2", ".txz", ""):
        return [file.name]
    with open_bytes(file.path, file.name) as stream:
        return [name for name, _ in archives.members(stream, file.name, file.state[0])]


def _joined(
    files: list[File], homes: Mapping[str, int], reading: Reading
) -> tuple[list[str], dict[str, Row]]:
    """The names of the corpus's own tables of metadata, and the metadata of each file."""
    own = [file.name for file in files if str(file.path) == reading.metadata]
    wanted = set(metadata_tables.candidates(list(homes))).difference(own)
    if not wanted and not reading.metadata:
        return [], {}
    names = metadata_tables.FileNames(name for name in homes if name not in own)
    tables: dict[str, metadata_tables.Table] = {}
    for number in sorted({homes[name] for name in wanted}):
        tables |= _metadata_tables(files[number], wanted, names, reading)
    for name in tables:
        notify(Notice("Joined", "table", name, " to the texts as metadata"))
    own += tables
    if reading.metadata:  # It comes last, and so has the last word.
        path = Path(reading.metadata)
        name = next((file.name for file in files if file.path == path), path.name)
        with open_bytes(path, name) as stream:
            table = list(table_files.rows(stream, name, reading, path.stat().st_size))
        tables.pop(name, None)
        tables[name] = table
    rows: dict[str, Row] = {}
    for name, table in tables.items():
        for text, row in metadata_tables.join(table, name, names).items():
            rows[text] = rows.get(text, {}) | row
    endings = set(map(table_files.ending, rows))  # Pictures and the like need no row.
    for name in homes.keys() - rows.keys() - set(own):
        if table_files.ending(name) in endings:
            notify(Notice("Found no row of metadata for", "file", name))
    return own, rows


def _metadata_tables(
    file: File, wanted: set[str], names: metadata_tables.FileNames, reading: Reading
) -> dict[str, metadata_tables.Table]:
    """Those of the `wanted` tables, in a file or an archive, that describe other files."""
    tables = {}
    with open_bytes(file.path, file.name) as stream:
        for name, content in archives.members(stream, file.name, file.state[0]):
            if name not in wanted or strays.is_export(
                table := content(), name, reading, file.state[0]
            ):
                continue
            rows, notices = table_files.rows(table, name, reading, file.state[0]), list[Notice]()
            # A damaged table is left to its reader, which says what is wrong.
            with suppress(WsiError), collecting(notices), closing(rows):
                if found := metadata_tables.if_metadata(rows, name, names):
                    tables[name] = found
            for notice in notices if name in tables else ():
                notify(notice)
    return tables


def read(
    files: Iterable[File], reading: Reading, notices: list[Notice] | None = None
) -> Iterator[Part]:
    """The parts of all files. What is no corpus is passed over, unless the user named it."""
    parts = (part for file in files for part in _read_file(file, reading))
    return parts if notices is None else collected(parts, notices)


def _read_file(file: File, reading: Reading) -> Iterator[Part]:
    if file.name in file.tables:
        return
    with open_bytes(file.path, file.name) as stream:
        for name, content in archives.members(stream, file.name, file.state[0]):
            if name in file.tables:
                continue
            if file.named and name == file.name:
                parts = formats.read(content(), name, reading, packed=file.state[0])
            else:
                parts = _unless_stray(content(), name, file, reading)
            row = file.metadata.get(name)
            for part in parts:
                yield _described(part, row) if row else part


def _unless_stray(stream: IO[bytes], name: str, file: File, reading: Reading) -> Iterator[Part]:
    without_text = Notice(
        "Passed over",
        "file",
        name,
        " with no field of running text",
        "Name one with --text-column.",
    )
    try:
        if strays.is_export(stream, name, reading, file.state[0]):
            notify(Notice("Passed over", "file", name, " that wsi wrote"))
        elif strays.is_stray_json(stream, name, reading, among_texts=file.among_texts):
            notify(without_text)
        else:
            yield from formats.read(stream, name, reading, packed=file.state[0])
    except BinaryError:
        notify(Notice("Passed over", "binary file", name))
    except NotTextError as error:  # Such as a scan, or a document with a password.
        cause = str(error).replace(name, "Such a file", 1)
        notify(Notice("Passed over", "file", name, remedy=cause))
    except NoTextError:
        notify(without_text)


def _described(part: Part, row: Row) -> Part:
    if isinstance(part, Document):
        return replace(part, metadata=part.metadata | row)
    return Block(part.weight, partial(_described_documents, part, row))


def _described_documents(block: Block, row: Row) -> Iterator[Document]:
    return (replace(document, metadata=document.metadata | row) for document in block.read())


def is_stream(path: str) -> bool:
    if path == "-" or path.startswith("hf:"):
        return True
    return os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110  (As in `require`.)


def read_stream(path: str, reading: Reading) -> Iterator[Part]:
    """The parts of standard input, a pipe or a data set on the hub."""
    if path.startswith("hf:"):
        yield from hub.documents(path, reading.text_column)
        return
    name = "stdin" if path == "-" else Path(path).name if Path(path).is_absolute() else path
    with (
        tempfile.TemporaryDirectory(prefix="wsi-") as scratch,
        nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as pipe,
    ):
        copy = Path(scratch) / "input"  # Readers look at the opening and go back; a pipe cannot.
        with copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        reading = replace(reading, metadata=None)  # That table describes files.
        yield from read(surveyed([File.at(copy, name, named=True)], reading), reading)
