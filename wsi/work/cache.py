"""The cache: whatever can be computed again, kept so that it need not be."""

import atexit
import hashlib
import json
import os
import re
import tempfile
import time
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from wsi.errors import WsiError
from wsi.work.locking import DAY, HOST, file_lock, holding, last_change, new_draft, real, remove

ABOUT = "about.txt"
DIGEST = re.compile("[0-9a-f]{20}")
_IDLE = 30 * DAY
# A worker uses the cache of the process that it works for, whatever its own environment says.
callers_cache: ContextVar[Path | None] = ContextVar("callers_cache", default=None)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return callers_cache.get() or Path(os.environ.get("WSI_CACHE") or user_cache_path("wsi"))


def is_entry(path: Path) -> bool:
    """Whether wsi chose this place in the cache."""
    return bool(DIGEST.fullmatch(path.name)) and (
        path.absolute().parent.parent.resolve() == cache_folder().resolve()
    )


def cache_entry(kind: str, key: Any, about: str) -> Path:
    """The folder for the finished parts of a job. `key` holds all that they depend on.

    A new entry drops those of its kind that were not used for thirty days.
    """
    folder = cache_folder().absolute() / kind / digest(key)
    try:
        if not folder.exists():
            _drop_idle_jobs(folder.parent, int(time.time() // DAY))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ABOUT).write_text(about, encoding="utf-8", errors="replace")
    except OSError as error:
        raise WsiError(f"Cannot write the cache ({error}). Set WSI_CACHE to a folder.") from None
    _keep_label(folder, about)
    return folder


def is_job(path: Path) -> bool:
    """Whether `cache_entry` made this folder."""
    return bool(DIGEST.fullmatch(path.name)) and not path.is_symlink() and (path / ABOUT).is_file()


@cache  # Once a day is enough.
def _drop_idle_jobs(kind: Path, day: int) -> None:
    for folder in kind.glob("*"):
        with suppress(OSError):
            is_old = is_job(folder) and time.time() - (folder / ABOUT).stat().st_mtime > _IDLE
            if is_old and time.time() - last_change(folder) > _IDLE:
                discard(folder)


@cache
def _keep_label(folder: Path, about: str) -> None:
    """If the cache is cleared, a job's next write makes its folder again, but not its label."""

    @atexit.register
    def label() -> None:
        with suppress(OSError), (folder / ABOUT).open("x", encoding="utf-8", errors="replace") as f:
            f.write(about)


def discard(folder: Path) -> None:
    """Delete an entry so that nobody sees half of it. TimeoutError means that it has a writer."""
    folder = real(folder)
    with holding(folder, wait=False):
        remove(folder.rename(new_draft(folder)))


def cleared_error(error: BaseException) -> WsiError | None:
    """A clear error, if this one is about a file that went missing from the cache."""
    places = (cache_folder().absolute(), real(cache_folder()))
    text = f"{getattr(error, 'filename', '')} {error}"
    if isinstance(error, FileNotFoundError) and any(
        re.search(rf"{re.escape(str(place))}.\w+.\.?{DIGEST.pattern}", text) for place in places
    ):
        return WsiError("The cache was cleared while it was in use. Run the command again.")
    return None


@cache
def scratch_folder() -> Path:
    """Where indexes of streams and of texts in memory live until the process ends."""
    prefix = f"wsi-scratch-{HOST}-"
    for mark in Path(tempfile.gettempdir()).glob(f"{prefix}*/locked"):
        with suppress(OSError, NotImplementedError):
            if lock := file_lock(mark.with_name("lock")):  # Its process was killed.
                lock.release()
                remove(mark.parent)
    folder = Path(tempfile.mkdtemp(prefix=prefix))
    atexit.register(remove, folder)
    with suppress(OSError, NotImplementedError):
        if lock := file_lock(folder / "lock"):
            atexit.register(lock.release)
            (folder / "locked").touch()
    return folder


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]
