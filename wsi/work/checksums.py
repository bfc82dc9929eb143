"""Noticing that a folder's files were altered, without reading the large ones each time."""

import hashlib
import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from wsi.errors import WsiError
from wsi.work.cache import cache_entry, digest
from wsi.work.locking import DAY

_LARGE = 1 << 26  # Bytes. A smaller file is read in a few hundredths of a second.


def checksum(content: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(content, sort_keys=True).encode())


def record(file: Path) -> dict[str, Any]:
    """What a manifest notes of a file."""
    return {"xxh3": _hash(file)} | ({"times": _times(file)} if _is_large(file) else {})


def altered(folder: Path, records: dict[str, dict[str, Any]]) -> str | None:
    """The name of a file that no longer fits its record."""
    small = [name for name in records if not _is_large(folder / name)]
    times = {name: _times(folder / name) for name in records.keys() - small}
    now = time.time()
    touched = sorted(
        name
        for name, own in times.items()
        if own != records[name].get("times") or now - own[0] / 1e9 > DAY
    )
    # A copy has other times, and a disk may fail. The cache notes for a day that all was sound.
    state, note = digest([now // DAY, [(times[name], records[name]) for name in touched]]), None
    if touched:
        with suppress(WsiError, OSError):
            place = str(folder.resolve())
            note = cache_entry("checks", place, place, {place: None}) / "sound"
            if note.read_bytes() == state.encode():
                touched = []
    for name in small + touched:
        if _hash(folder / name) != records[name]["xxh3"]:
            return name
    if touched and note:
        with suppress(OSError):
            note.write_bytes(state.encode())
    return None


def file_version(file: Path) -> str:
    """Changes with the file's content, even if its size and time of change are kept."""
    if _is_large(file) and sys.platform != "win32":  # Windows keeps no time that stays true.
        return digest([file.stat().st_size, *_times(file)])
    return _hash(file)


def _is_large(file: Path) -> bool:
    return file.stat().st_size > _LARGE


def _times(file: Path) -> list[int]:
    """A program can set the first back after a change, but not the second."""
    state = file.stat()
    return [state.st_mtime_ns, state.st_ctime_ns]


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()
