"""Finding the files of a corpus, in folders, archives and streams."""

import logging
import math
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from wsi.corpus import limits
from wsi.corpus.documents import Part
from wsi.corpus.files import NotTextError, open_bytes, require
from wsi.corpus.indexing import has_arrays
from wsi.corpus.readers import Reading, formats, records
from wsi.errors import WsiError
from wsi.text import counted
from wsi.work.folders import MANIFEST, kind_of

log = logging.getLogger("wsi")

_BOOKKEEPING = {"__MACOSX", "desktop.ini", "dataset_dict.json", "dataset_info.json", "state.json"}
_OPENING_WEIGHT = 20_000  # Opening a file and finding its encoding.
_NO_PATH = " A word to study goes after -w, and typed text into standard input, which is named -"


class File(NamedTuple):
    path: Path  # Absolute, for a worker elsewhere.
    name: str  # As the user gave it, for documents and messages.
    named: bool  # By the user, and not found in a folder.
    state: tuple[int, int, int]  # Its size and times.

    @classmethod
    def at(cls, path: Path, name: str, *, named: bool) -> "File":
        found = path.stat()
        state = found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return cls(path.absolute(), name, named, state)

    @property
    def weight(self) -> int:
        factors = (formats.WEIGHTS.get(ending.lower(), 1) for ending in self.path.suffixes)
        return self.state[0] * math.prod(factors) + _OPENING_WEIGHT


def list_files(paths: Sequence[Path]) -> list[File]:
    """Each file under `paths` once, in a fixed order, and by its own name rather than a link's."""
    files: dict[Path, File] = {}
    real_folder = cache(Path.resolve)
    for path in paths:
        require(path, _NO_PATH if len(path.parts) == 1 else "")
        named = not path.is_dir()
        for found in [path] if named else _walk(path):
            is_link = found.is_symlink()
            real = found.resolve() if is_link else real_folder(found.parent) / found.name
            known = files.get(real)
            if not known or named or (not is_link and not known.named and known.path.is_symlink()):
                files[real] = File.at(found, found.as_posix(), named=named)
    return list(files.values())


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        folder = Path(parent)
        if (
            folder.resolve() in seen
            or has_arrays(folder)
            or (MANIFEST in names and kind_of(folder))
        ):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        files = (folder / name for name in sorted(names) if not _is_hidden(name))
        yield from (file for file in files if file.is_file())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _BOOKKEEPING


def read(files: Iterable[File], reading: Reading) -> Iterator[Part]:
    """The parts of all files. A binary file is passed over unless the user named it."""
    binary = []
    for file in files:
        with open_bytes(file.path, file.name) as stream:
            for name, content in _members(stream, file):
                try:
                    yield from formats.read(content, name, reading, packed=file.state[0])
                except NotTextError:
                    if file.named and name == file.name:
                        raise
                    binary.append(name)
    if binary:
        names = ", ".join(binary[:3]) + (" and others" if binary[3:] else "")
        log.warning("Passed over %s: %s.", counted(len(binary), "binary file"), names)


def is_stream(path: str) -> bool:
    if path == "-" or path.startswith("hf:"):
        return True
    return os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110  (As in `require`.)


def read_stream(path: str, reading: Reading) -> Iterator[Part]:
    """The parts of standard input, a pipe or a data set on the hub."""
    if path.startswith("hf:"):
        yield from records.from_hub(path, reading.text_column)
        return
    with (
        tempfile.TemporaryDirectory(prefix="wsi-") as scratch,
        nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as pipe,
    ):
        copy = Path(scratch) / "input"  # Readers look at the opening and go back; a pipe cannot.
        with copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield from read([File.at(copy, "stdin" if path == "-" else path, named=True)], reading)


def _members(stream: IO[bytes], file: File) -> Iterator[tuple[str, IO[bytes]]]:
    """The files in a zip or tar archive, or else the stream itself."""
    name, size, magic = file.name, file.state[0], stream.read(262)
    stream.seek(0)
    if magic.startswith(b"PK\x03\x04") and name.lower().endswith(".zip"):
        with zipfile.ZipFile(stream) as archive:
            limits.check_unpacked(sum(entry.file_size for entry in archive.infolist()), size, name)
            for zipped in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if zipped.flag_bits & 1:
                    raise WsiError(f"{name} needs a password. Unpack it first.")
                if not zipped.is_dir() and _is_visible(zipped.filename):
                    yield f"{name}/{zipped.filename}", archive.open(zipped)
    elif magic[257:] == b"ustar":
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            unpacked = 0
            for entry in tar:
                limits.check_unpacked(unpacked := unpacked + entry.size, size, name)
                is_wanted = entry.isfile() and _is_visible(entry.name)
                if is_wanted and (member := tar.extractfile(entry)):
                    yield f"{name}/{entry.name}", member
    else:
        yield name, stream


def _is_visible(member: str) -> bool:
    return not any(map(_is_hidden, PurePath(member).parts))
