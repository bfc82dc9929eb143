"""The files in zip and tar archives."""

import io
import posixpath
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import IO

from wsi.corpus import limits
from wsi.corpus.notices import Notice, notify
from wsi.errors import WsiError

Members = Iterator[tuple[str, Callable[[], IO[bytes]]]]  # Each one's name, and what opens it.

_BOOKKEEPING = {"__MACOSX", "desktop.ini", "dataset_dict.json", "dataset_info.json", "state.json"}
_IN_MEMORY = 1 << 24  # Bytes.


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _BOOKKEEPING


def members(stream: IO[bytes], name: str, packed: int) -> Members:
    """The files in a zip or tar archive, or else the stream itself."""
    magic = stream.read(262)
    stream.seek(0)
    if magic.startswith(b"PK\x03\x04") and name.lower().endswith(".zip"):
        yield from _zipped(stream, name, packed)
    elif magic[257:] == b"ustar":
        yield from _tarred(stream, name, packed)
    else:
        yield name, lambda: stream


def _zipped(stream: IO[bytes], name: str, packed: int) -> Members:
    with zipfile.ZipFile(stream) as archive:
        limits.check_unpacked(sum(entry.file_size for entry in archive.infolist()), packed, name)
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if entry.flag_bits & 1:
                raise WsiError(f"{name} needs a password. Unpack it first.")
            if not entry.is_dir() and _is_visible(entry.filename):
                yield f"{name}/{entry.filename}", partial(archive.open, entry)


def _tarred(stream: IO[bytes], name: str, packed: int) -> Members:
    with tarfile.open(fileobj=stream, mode="r:") as tar:
        unpacked = 0
        for entry in tar:
            limits.check_unpacked(unpacked := unpacked + entry.size, packed, name)
            if entry.isfile() and _is_visible(entry.name):
                yield f"{name}/{entry.name}", partial(_extracted, tar, entry)
        paths = {posixpath.normpath(path) for path in tar.getnames()}
        for link in (entry for entry in tar if entry.issym() and _is_visible(entry.name)):
            target = posixpath.join(posixpath.dirname(link.name), link.linkname)
            if posixpath.normpath(target) not in paths:
                notify(Notice("Passed over", "broken link", f"{name}/{link.name}"))


def _extracted(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    """Readers go back to a file's start, for which a compressed tar is unpacked from its own."""
    member = tar.extractfile(entry)
    assert member
    return io.BytesIO(member.read()) if entry.size < _IN_MEMORY else member


def _is_visible(member: str) -> bool:
    return not any(map(is_hidden, PurePath(member).parts))
