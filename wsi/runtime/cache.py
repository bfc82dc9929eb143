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
from wsi.runtime.locks import HOST, file_lock, real, remove, restrict

WORDNET = "wordnet-3.0"
KINDS = ["indexes", "arrays", "shards", "words", "tags", "models", "lexicons", WORDNET, "checks"]
LEASES, SUMMARY = "in-use", "wsi-cache-summary.json"  # Beside the kinds.
ABOUT, SOURCES = "about.txt", "sources.txt"  # In an entry.
DIGEST = re.compile("[0-9a-f]{20}")
# The files that an entry was made from, each with its time of change. Where that is None, the
# entry outlives a change of the file.
Sources = dict[str, int | None]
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


def make_folder(folder: Path) -> None:
    """Make a kind's folder, and the cache around it, for this user alone."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


def make_private(cache: Path) -> None:
    """Close the cache's folders to other users, except those that hold the user's files too."""
    ours = re.compile(rf"\.?({DIGEST.pattern}.*|({'|'.join([*KINDS, LEASES, SUMMARY])})(\.wsi)?)")
    is_all_ours = True
    for folder in [*(cache / kind for kind in KINDS if kind != WORDNET), cache]:
        with suppress(FileNotFoundError, NotADirectoryError):
            is_ours = all(map(ours.fullmatch, os.listdir(folder)))  # noqa: PTH208  (Faster.)
            is_all_ours &= is_ours
            if is_all_ours if folder == cache else is_ours:
                restrict([folder])


def cache_entry(kind: str, key: Any, about: str, sources: Sources) -> Path:
    """The folder for the finished parts of a job. `key` holds all that they depend on."""
    folder = cache_folder().absolute() / kind / digest(key)
    try:
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        write_sources(folder, sources)
        (folder / ABOUT).write_text(about, encoding="utf-8", errors="replace")
        os.utime(folder)  # Its last use.
    except OSError as error:
        raise WsiError(f"Cannot write the cache ({error}). Set WSI_CACHE to a folder.") from None
    _keep_label(folder, about)
    return folder


@cache
def _keep_label(folder: Path, about: str) -> None:
    """If the cache is cleared, a job's next write makes its folder again, but not its label."""

    @atexit.register
    def label() -> None:
        with suppress(OSError), (folder / ABOUT).open("x", encoding="utf-8", errors="replace") as f:
            restrict([folder])
            f.write(about)


def write_sources(entry: Path, sources: Sources) -> None:
    if read_sources(entry) != sources:
        (entry / SOURCES).write_text(json.dumps(sources, indent=0), "ascii")


def read_sources(entry: Path) -> Sources | None:
    try:
        sources = json.loads((entry / SOURCES).read_bytes())
    except (OSError, ValueError):
        return None
    return sources if isinstance(sources, dict) else None


def sources_of(*files: Path) -> Sources:
    """These files as they are now."""
    return {str(real(file)): file.stat().st_mtime_ns for file in files}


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


@cache
def code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    text = "".join(file.read_text("utf-8") for file in sources)
    return hashlib.sha256(text.encode()).hexdigest()[:20]
