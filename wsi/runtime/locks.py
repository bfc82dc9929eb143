"""One writer at a time for a file or folder, and removing what killed writers left.

A writer of NAME works in the hidden folder `.NAME.wsi` beside it, which holds its lock and its
draft, and is gone afterwards. The system frees the lock of a process that is killed.
"""

import logging
import os
import platform
import re
import secrets
import shutil
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger("wsi")

HOST = f"{crc32(platform.node().encode(errors='replace')):08x}"
DAY = 24 * 3600
_DRAFT = re.compile(r"draft-([0-9a-f]{8})-[0-9a-f]{8}")
ABANDONED = 7 * DAY  # Locks may not reach other hosts, so only age shows that a writer is dead.
_PATIENCE = 1  # Seconds of waiting before the user is told.
_held: set[tuple[int, Path]] = set()

PRIVATE = 0o077


def workplace(path: Path) -> Path:
    return path.parent / f".{path.name}.wsi"


def new_draft(path: Path) -> Path:
    """An unused name from which a rename to `path` is atomic. Call it while holding `path`."""
    workplace(path).mkdir(exist_ok=True)
    return workplace(path) / f"draft-{HOST}-{secrets.token_hex(4)}"


def real(path: Path) -> Path:
    """Like `Path.resolve`, which raises on a loop of links."""
    return Path(os.path.realpath(path))


def locked(folder: Path) -> AbstractContextManager[None]:
    """Keep other writers away from a folder, as between loading a run and saving it changed.

    Blocks may nest, and readers do not wait. Where no lock can be had, as on a read-only disk,
    the block runs without one.
    """
    return holding(real(folder))


@contextmanager
def holding(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Lock this very name, in a real parent. Without `wait`, a busy one raises TimeoutError."""
    holder, place = (threading.get_ident(), path), workplace(path)
    if holder in _held:
        yield
        return
    lock = None
    try:
        lock = _acquire(path, wait)
        _held.add(holder)
        _remove_dead_drafts(place, is_locked=lock is not None)
        yield
    finally:
        _held.discard(holder)
        if lock:
            release(lock)
        with suppress(OSError):
            place.rmdir()


def file_lock(file: Path) -> "BaseFileLock | None":
    """Lock `file` now, or give None if another has. OSError means that it cannot be locked."""
    from filelock import FileLock, Timeout

    opened: list[int] = []
    lock = FileLock(
        file,
        thread_local=False,
        fallback_to_soft=False,
        preserve_lock_file=True,
        on_acquired=opened.append,
    )
    with suppress(Timeout, FileNotFoundError):
        lock.acquire(blocking=False)
        if os.path.samestat(os.fstat(opened[0]), file.stat()):  # The last holder deletes its file.
            return lock
    lock.release()
    return None


def _acquire(path: Path, wait: bool) -> "BaseFileLock | None":
    from filelock import SoftFileLock

    place, tell_at = workplace(path), time.monotonic() + _PATIENCE
    while True:
        try:
            with suppress(FileExistsError):
                place.mkdir()
            if lock := file_lock(place / "lock"):
                return lock
        except FileExistsError:  # Or else the last writer took the workplace away just now.
            if place.is_file() or place.is_symlink():
                return None
        except PermissionError:
            return None
        except (OSError, NotImplementedError):  # Some network file systems have no locks.
            remove(place / "lock")
            try:
                (lock := SoftFileLock(place / "writer", thread_local=False)).acquire(timeout=0)
                return lock
            except (TimeoutError, FileNotFoundError):
                pass
            except OSError:
                return None
        if not wait:
            raise TimeoutError(f"Another process is writing {path}")
        if time.monotonic() > tell_at:
            log.warning("Waiting for another process that is writing %s", path)
            tell_at = float("inf")
        time.sleep(0.02)


def release(lock: "BaseFileLock") -> None:
    """Unlock a file and delete it."""
    from filelock import SoftFileLock

    if isinstance(lock, SoftFileLock):  # It deletes its own.
        lock.release()
        return
    file = Path(lock.lock_file)
    try:
        file.unlink(missing_ok=True)
    except OSError:  # Windows deletes no open file, which makes this order safe there.
        lock.release()
        with suppress(OSError):
            file.unlink()
    lock.release()


def _remove_dead_drafts(place: Path, *, is_locked: bool) -> None:
    for draft in place.glob("draft-*"):
        with suppress(OSError):
            if (name := _DRAFT.fullmatch(draft.name)) and (
                (is_locked and name[1] == HOST) or time.time() - last_change(draft) > ABANDONED
            ):
                remove(draft)


def last_change(path: Path) -> float:
    """When the file, or anything in the folder, was last written."""
    return max(each.lstat().st_mtime for each in (path, *path.rglob("*")))


def remove(path: Path) -> None:
    """Delete a file or folder of ours as far as possible, also where it is marked read-only."""
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        shutil.rmtree(path, ignore_errors=True)
        for left in (path, *path.rglob("*")):
            if not left.is_symlink():
                left.chmod(left.stat().st_mode | stat.S_IWUSR)
        shutil.rmtree(path, ignore_errors=True)


def umask_of(paths: Iterable[Path]) -> int:
    """The permissions that a copy must lack: the group's or others', if they cannot read all."""
    umask = 0
    for mode in {path.stat().st_mode for path in paths}:
        umask |= (0 if mode & stat.S_IRGRP else 0o070) | (0 if mode & stat.S_IROTH else 0o007)
    return umask


def restrict(paths: Iterable[Path], umask: int = PRIVATE) -> None:
    """Take these permissions away, where the file system has any."""
    for path in paths:
        with suppress(OSError):
            mode = path.stat().st_mode
            if mode & umask and not mode & stat.S_ISVTX:  # A sticky folder is meant for everyone.
                path.chmod(stat.S_IMODE(mode) & ~umask)
