"""Writing files safely: one writer at a time, whole or not at all, and as private as the source.

The writer of NAME keeps its lock and its draft in the hidden folder `.NAME.wsi` beside it, and
renames the draft when it is complete. The system frees the lock of a process that is killed, and
the next writer removes its draft.
"""

import errno
import logging
import os
import platform
import secrets
import shutil
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from zlib import crc32

from wsi.errors import WsiError

log = logging.getLogger("wsi")

HOST = f"{crc32(platform.node().encode(errors='replace')):08x}"
DAY = 24 * 3600
ABANDONED_AFTER = 7 * DAY  # Locks may not reach other hosts, so only age shows a dead writer there.
PRIVATE = 0o077  # The umask that leaves a file to its owner.

_SILENT_WAIT = 1  # Seconds of waiting for a lock before the user is told.
_MAKE_ROOM = "Make room, or write elsewhere. `wsi cache` shows what wsi itself keeps."
_REMEDIES = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: "Raise the limit on a file's size, or write elsewhere.",
    errno.EACCES: "Choose a place that you may write to.",
    errno.EROFS: "Choose a place that you may write to.",
}
_held: set[tuple[int, Path]] = set()  # The locked paths, each with the thread that locked it.


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    with draft_for(real(path.parent) / path.name, path) as draft:
        yield draft
        draft.replace(path)


@contextmanager
def draft_for(path: Path, name: Path) -> Iterator[Path]:
    """Lock `path` and yield an unused path for its draft, which is removed after the block.

    A failure to write becomes a `WsiError` about `name`, the path as the user spelled it.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path, follow_link=False):
            draft = new_draft(path)
            try:
                yield draft
            except Exception as error:
                if not isinstance(error, WsiError) and not write_error(error, name):
                    _raise_if_full(draft)
                raise
            finally:
                remove(draft)
    except (WsiError, BrokenPipeError):
        raise
    except FileNotFoundError as error:
        raise WsiError(
            f"{error.filename or name} was removed while it was in use, perhaps by "
            "`wsi cache clear`. Run the command again."
        ) from None
    except BaseException as error:  # A panic in polars is no Exception.
        if explained := write_error(error, name):
            raise explained from None
        if isinstance(error, OSError):
            raise WsiError(f"Cannot write {name}: {error.strerror or error}.") from None
        raise


def write_error(error: BaseException, name: object) -> WsiError | None:
    """Return an error with a remedy if `error` shows that the system refused to write `name`."""
    for number, remedy in _REMEDIES.items():
        # Polars and pyarrow raise errors of their own, which keep only the system's words.
        if getattr(error, "errno", None) == number or os.strerror(number) in str(error):
            return WsiError(f"Cannot write {name}: {os.strerror(number)}. {remedy}")
    return None


def _raise_if_full(draft: Path) -> None:
    """Try to write more than the draft holds, since polars and numpy may hide why they failed."""
    sizes = [path.stat().st_size for path in (draft, *draft.rglob("*")) if path.is_file()]
    with TemporaryFile(dir=draft.parent) as probe:
        probe.seek(max(sizes, default=0))
        probe.write(bytes(1 << 16))


def require_new(path: Path) -> None:
    """Raise an error if something exists at `path`."""
    if os.path.lexists(path):
        raise WsiError(f"{path} exists already. Remove it, or choose another name.")


def work_folder(path: Path) -> Path:
    """Return the hidden folder that holds the lock and the draft of `path`."""
    return path.parent / f".{path.name}.wsi"


def new_draft(path: Path) -> Path:
    """Return an unused path from which a rename to `path` is atomic. Lock `path` first."""
    work_folder(path).mkdir(exist_ok=True)
    return work_folder(path) / f"draft-{HOST}-{secrets.token_hex(4)}"


@contextmanager
def locked(path: Path, *, wait: bool = True, follow_link: bool = True) -> Iterator[None]:
    """Keep other writers away from a file or folder during the block.

    Blocks may nest, and readers do not wait. Where no lock can be had, as on a read-only disk,
    the block runs without one. Without `wait`, a busy path raises TimeoutError.
    """
    path = real(path) if follow_link else path
    holder, folder = (threading.get_ident(), path), work_folder(path)
    with ExitStack() as stack:
        if holder not in _held:
            stack.callback(remove_if_empty, folder)
            has_lock = _acquire(stack, path, wait)
            stack.callback(_held.discard, holder)
            _held.add(holder)
            for draft in folder.glob("draft-*"):
                with suppress(OSError):
                    if (has_lock and f"-{HOST}-" in draft.name) or _is_abandoned(draft):
                        remove(draft)
        yield


def _acquire(stack: ExitStack, path: Path, wait: bool) -> bool:
    """Lock `path` until the stack closes. Return False if it cannot be locked at all."""
    folder, warn_at = work_folder(path), time.monotonic() + _SILENT_WAIT
    while True:
        try:
            with suppress(FileExistsError):
                folder.mkdir()
        except OSError:
            return False
        try:
            stack.enter_context(_lock_or_marker(folder))
            return True
        except (TimeoutError, FileNotFoundError, FileExistsError):
            # It is busy, or the last writer has just removed the work folder.
            if folder.is_file() or folder.is_symlink():
                return False
        except OSError:
            return False
        if not wait:
            raise TimeoutError(f"Another process is writing {path}")
        if time.monotonic() > warn_at:
            log.warning("Waiting for another process that is writing %s", path)
            warn_at = float("inf")
        time.sleep(0.02)


@contextmanager
def _lock_or_marker(folder: Path) -> Iterator[None]:
    """Some network file systems have no locks. There, writers take turns by a marker file."""
    from filelock import SoftFileLock

    with ExitStack() as stack:
        try:
            stack.enter_context(lock_file(folder / "lock"))
        except (TimeoutError, FileNotFoundError, FileExistsError, PermissionError):
            raise
        except (OSError, NotImplementedError):
            remove(folder / "lock")
            stack.enter_context(SoftFileLock(folder / "writer", timeout=0, thread_local=False))
        yield


@contextmanager
def lock_file(file: Path) -> Iterator[None]:
    """Lock a file during the block, and then delete it. If it is busy, raise TimeoutError."""
    from filelock import FileLock

    opened: list[int] = []
    with FileLock(
        file,
        timeout=0,
        thread_local=False,
        fallback_to_soft=False,
        preserve_lock_file=True,
        on_acquired=opened.append,
    ):
        if not os.path.samestat(os.fstat(opened[0]), file.stat()):
            raise TimeoutError(f"{file} was deleted by its last holder, and has a new one")
        try:
            yield
        finally:
            remove(file)
    if os.name == "nt":  # Windows deletes no open file, so it is safe to try after unlocking.
        remove(file)


def _is_abandoned(draft: Path) -> bool:
    last_change = max(each.lstat().st_mtime for each in (draft, *draft.rglob("*")))
    return time.time() - last_change > ABANDONED_AFTER


def real(path: Path) -> Path:
    """Resolve all links in a path. Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def files_in(folder: Path) -> list[str]:
    """Return the names of a folder's files at any depth, relative to it and with `/`, in order."""
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())


def remove(path: Path) -> None:
    """Delete a file or folder as far as possible, even if it is marked read-only."""
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        shutil.rmtree(path, ignore_errors=True)
        for left in (path, *path.rglob("*")):
            if not left.is_symlink():
                left.chmod(left.stat().st_mode | stat.S_IWUSR)
        shutil.rmtree(path, ignore_errors=True)


def remove_if_empty(folder: Path) -> None:
    """Delete a folder, unless it holds something."""
    with suppress(OSError):
        folder.rmdir()


def umask_of(paths: Iterable[Path]) -> int:
    """Return the umask for a copy of files: it shuts out whoever cannot read all of them."""
    umask = 0
    for mode in {path.stat().st_mode for path in paths}:
        umask |= (0 if mode & stat.S_IRGRP else 0o070) | (0 if mode & stat.S_IROTH else 0o007)
    return umask


def restrict(paths: Iterable[Path], umask: int = PRIVATE) -> None:
    """Take the permissions in `umask` away from the paths, if the file system has permissions."""
    for path in paths:
        with suppress(OSError):
            mode = path.stat().st_mode
            if mode & umask and not mode & stat.S_ISVTX:  # A sticky folder is meant for everyone.
                path.chmod(stat.S_IMODE(mode) & ~umask)
