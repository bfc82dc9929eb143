"""The cache: whatever can be computed again, kept so that it need not be."""

import atexit
import hashlib
import json
import os
import re
import tempfile
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from wsi.errors import WsiError
from wsi.work.locking import HOST, file_lock, remove

ABOUT = "about.txt"
DIGEST = re.compile("[0-9a-f]{20}")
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
    """The folder for the finished parts of a job. `key` holds all that they depend on."""
    folder = cache_folder().absolute() / kind / digest(key)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ABOUT).write_text(about, encoding="utf-8", errors="replace")
    except OSError as error:
        raise WsiError(f"Cannot write the cache ({error}). Set WSI_CACHE to a folder.") from None
    return folder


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
