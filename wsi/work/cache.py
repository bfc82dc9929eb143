"""The cache: whatever can be computed again, kept so that it need not be."""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from wsi.errors import WsiError

ABOUT = "about.txt"
# A worker uses the cache of the process that it works for, whatever its own environment says.
callers_cache: ContextVar[Path | None] = ContextVar("callers_cache", default=None)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return callers_cache.get() or Path(os.environ.get("WSI_CACHE") or user_cache_path("wsi"))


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
    folder = tempfile.mkdtemp(prefix="wsi-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]
