"""Marks on the cache's entries that are in use, so that no process drops them to make room.

A lease is a locked file. The system frees the lock of a process that is killed.
"""

import re
import secrets
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wsi.work.cache import DIGEST, LEASES, callers_cache, is_entry, make_folder
from wsi.work.locking import ABANDONED, HOST, file_lock, release

_LEASE = re.compile(rf"({DIGEST.pattern})-([0-9a-f]{{8}})-[0-9a-f]{{8}}")


@contextmanager
def in_use(entry: Path | None) -> Iterator[None]:
    """Keep an entry during the block. Any other folder needs no lease, nor does a worker."""
    with ExitStack() as stack:
        if entry and is_entry(entry) and not callers_cache.get():
            name = f"{entry.name}-{HOST}-{secrets.token_hex(4)}"
            file = entry.absolute().parent.with_name(LEASES) / name
            with suppress(OSError, NotImplementedError):  # Without locks, its age decides.
                make_folder(file.parent)
                stack.callback(_forget, file)
                if lock := file_lock(file):
                    stack.callback(release, lock)
        yield


def _forget(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def use_while_alive(user: object, entry: Path) -> None:
    stack = ExitStack()
    stack.enter_context(in_use(entry))
    weakref.finalize(user, stack.close)


def leased(cache: Path, name: str = "") -> set[str]:
    """The names of the entries in use, or just this one. The leases of killed processes go."""
    leases = ((file, _LEASE.fullmatch(file.name)) for file in (cache / LEASES).glob(f"{name}*"))
    return {parts[1] for file, parts in leases if parts and _is_live(file, parts[2])}


def _is_live(file: Path, host: str) -> bool:
    if host == HOST:
        with suppress(OSError, NotImplementedError):
            if lock := file_lock(file):
                release(lock)
            return not lock
    with suppress(OSError):
        if time.time() - file.stat().st_mtime < ABANDONED:
            return True
        file.unlink()
    return False
