"""The cache: results that could be computed again, private to their user and limited in size.

An entry is the folder CACHE/KIND/DIGEST, which notes the files that it was made from. It is dropped
when one of those changes or goes, or when the cache is over its limit, unless it is in use.

WSI_CACHE may name a folder that holds the user's files too. So a folder counts as an entry only if
both its name and its content say so.
"""

import atexit
import hashlib
import json
import os
import re
import secrets
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from wsi.errors import WsiError
from wsi.runtime.files import (
    ABANDONED_AFTER,
    DAY,
    HOST,
    lock_file,
    locked,
    new_draft,
    real,
    remove,
    restrict,
    work_folder,
)

WORDNET = "wordnet-3.0"  # The downloaded database: a kind that is its own single entry.
KINDS = ["indexes", "arrays", "shards", "words", "tags", "models", "lexicons", WORDNET, "checks"]
MANIFEST = "manifest.json"
_KINDS_WITH_MANIFEST = {"indexes": "index", "lexicons": "lexicon", WORDNET: "wordnet"}
_ABOUT, _SOURCES = "about.txt", "sources.txt"  # Files in an entry.
_LEASES = "in-use"  # A folder with a locked file for each entry and process that uses it.
_DIGEST = "[0-9a-f]{20}"
_ENTRY = re.compile(f"{_DIGEST}|{re.escape(WORDNET)}")
_WORK_FOLDER = re.compile(rf"\.({_ENTRY.pattern})\.wsi")
_LEASE = re.compile(f"({_DIGEST})-([0-9a-f]{{8}})-[0-9a-f]{{8}}")
_DEFAULT_LIMIT = "20GB"

# The files that an entry was made from, each with its time of change. Where that is None, the
# entry outlives a change of the file.
Sources = dict[str, int | None]
# A worker uses the cache of the process that it works for, whatever its own environment says.
callers_cache: ContextVar[Path | None] = ContextVar("callers_cache", default=None)
_next_tidy = 0.0


def cache_folder() -> Path:
    """Return the cache's folder: WSI_CACHE, or else the platform's usual place."""
    from platformdirs import user_cache_path

    return callers_cache.get() or Path(os.environ.get("WSI_CACHE") or user_cache_path("wsi"))


def digest(value: Any) -> str:
    """Return a hash of any JSON value, as 20 hexadecimal digits."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


@cache
def code_digest() -> str:
    """Return a hash of wsi's source, for the keys of results that depend on the code."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(f.read_text("utf-8") for f in files).encode()).hexdigest()[:20]


def cache_entry(kind: str, key: Any, about: str, sources: Sources) -> Path:
    """Return the folder of an entry, which is made if it is new.

    Args:
        kind: One of `KINDS`.
        key: A JSON value with all that the entry's content depends on.
        about: What `wsi cache` says about it.
        sources: The files that it is made from.
    """
    folder = cache_folder().absolute() / kind / digest(key)
    try:
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        write_sources(folder, sources)
        (folder / _ABOUT).write_text(about, encoding="utf-8", errors="replace")
        os.utime(folder)  # Its last use.
    except OSError as error:
        raise WsiError(f"Cannot write the cache ({error}). Set WSI_CACHE to a folder.") from None
    _label_at_exit(folder, about)
    return folder


@cache
def _label_at_exit(folder: Path, about: str) -> None:
    """After `wsi cache clear`, a running job may write to the folder again. Mark it as ours."""

    @atexit.register
    def label() -> None:
        with (
            suppress(OSError),
            (folder / _ABOUT).open("x", encoding="utf-8", errors="replace") as file,
        ):
            restrict([folder])
            file.write(about)


def is_entry(path: Path) -> bool:
    """Return whether the path has the name and the place of an entry."""
    return bool(re.fullmatch(_DIGEST, path.name)) and (
        path.absolute().parent.parent.resolve() == cache_folder().resolve()
    )


def make_folder(folder: Path) -> None:
    """Make a kind's folder, and the cache around it, for this user alone."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


def sources_of(*files: Path) -> Sources:
    """Return the files with their present times of change."""
    return {str(real(file)): file.stat().st_mtime_ns for file in files}


def write_sources(entry: Path, sources: Sources) -> None:
    """Note in an entry's folder which files it was made from."""
    if read_sources(entry) != sources:
        (entry / _SOURCES).write_text(json.dumps(sources, indent=0), "ascii")


def read_sources(entry: Path) -> Sources | None:
    """Return the files that an entry was made from, or None if it does not say."""
    return _read_json(entry / _SOURCES)


def _read_json(file: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None


@cache
def scratch_folder() -> Path:
    """Return a private folder that lasts until the process ends, for what cannot be cached."""
    prefix = f"wsi-scratch-{HOST}-"
    for mark in Path(tempfile.gettempdir()).glob(f"{prefix}*/locked"):
        with suppress(OSError, NotImplementedError), lock_file(mark.with_name("lock")):
            remove(mark.parent)  # Its process was killed.
    folder, stack = Path(tempfile.mkdtemp(prefix=prefix)), ExitStack()
    atexit.register(stack.close)
    stack.callback(remove, folder)
    with suppress(OSError, NotImplementedError):
        stack.enter_context(lock_file(folder / "lock"))
        (folder / "locked").touch()
    return folder


@contextmanager
def in_use(entry: Path | None) -> Iterator[None]:
    """Keep `tidy` from dropping an entry during the block. Any other path is ignored."""
    with ExitStack() as stack:
        if entry and is_entry(entry) and not callers_cache.get():  # A worker's caller holds it.
            name = f"{entry.name}-{HOST}-{secrets.token_hex(4)}"
            lease = entry.absolute().parent.with_name(_LEASES) / name
            with suppress(OSError, NotImplementedError):  # Without locks, the lease's age decides.
                make_folder(lease.parent)
                stack.callback(remove, lease)
                stack.enter_context(lock_file(lease))
        yield


def use_while_alive(owner: object, entry: Path) -> None:
    """Keep `tidy` from dropping an entry for as long as the object `owner` exists."""
    stack = ExitStack()
    stack.enter_context(in_use(entry))
    weakref.finalize(owner, stack.close)


def _entries_in_use(name: str = "") -> set[str]:
    """Return the names of the entries in use, or just this one. Delete dead processes' leases."""
    files = (cache_folder() / _LEASES).glob(f"{name}*")
    return {m[1] for f in files if (m := _LEASE.fullmatch(f.name)) and _is_live(f, host=m[2])}


def _is_live(lease: Path, host: str) -> bool:
    if host == HOST:
        try:
            with lock_file(lease):
                return False
        except TimeoutError:
            return True
        except (OSError, NotImplementedError):
            pass  # There are no locks here, so its age decides.
    with suppress(OSError):
        if time.time() - lease.stat().st_mtime < ABANDONED_AFTER:
            return True
        lease.unlink()
    return False


class CacheEntry(NamedTuple):
    """What the cache holds in one folder."""

    kind: str
    about: str
    path: Path
    size: int  # Bytes.
    last_use: float  # Seconds since 1970.
    is_outdated: bool  # A source is gone or has changed, or the sources are unknown.
    files: list[str]  # The paths of wsi's own files in it.
    has_other_files: bool


def entries() -> list[CacheEntry]:
    """Return the cache's entries, and make sure that each is private."""
    root, found, modified = cache_folder().absolute(), [], cache(_modified)
    for kind in KINDS:
        for path in root.glob(f"*{WORDNET}*" if kind == WORDNET else f"{kind}/*"):
            with suppress(OSError):  # Another process may just have removed it.
                if not path.is_symlink() and (entry := _read_entry(kind, path, modified)):
                    restrict([path])
                    found.append(entry)
    return found


def _read_entry(kind: str, path: Path, modified: Callable[[str], int | None]) -> CacheEntry | None:
    """Return the entry in a folder, or None if the folder is not wsi's."""
    listed = None
    if _WORK_FOLDER.fullmatch(path.name) and path.is_dir():
        about = "Being written, or left by a killed process"
    elif not _ENTRY.fullmatch(path.name):
        return None
    elif kind in _KINDS_WITH_MANIFEST:
        manifest = _read_json(path / MANIFEST) or {}
        names = manifest.get("files")
        if manifest.get("wsi") != _KINDS_WITH_MANIFEST[kind] or not isinstance(names, dict):
            return None
        about = str(manifest.get("name") or f"WordNet {manifest.get('version', '3.0')}")
        listed = {os.path.normpath(f"{path}/{name}") for name in (*names, MANIFEST)}
    else:
        about = (path / _ABOUT).read_text("utf-8", "replace")
    present = [os.path.normpath(f"{top}/{name}") for top, _, own in os.walk(path) for name in own]
    files = [file for file in present if listed is None or file in listed]
    states = list(map(os.lstat, files))
    sources = {} if kind == WORDNET else read_sources(path)
    is_outdated = sources is None or any(
        modified(file) is None or (then and modified(file) not in (0, then))
        for file, then in sources.items()
    )
    size, last_use = sum(s.st_size for s in states), max(s.st_mtime for s in (path.stat(), *states))
    return CacheEntry(kind, about, path, size, last_use, is_outdated, files, files != present)


def _modified(file: str) -> int | None:
    """Return a file's time of change: None if it is gone, and 0 if it cannot be looked at."""
    try:
        return os.stat(file).st_mtime_ns  # noqa: PTH116  (Paths would take most of the time.)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return 0


def clear(entry: CacheEntry) -> bool:
    """Delete an entry, unless another process is writing it. Return whether it is gone."""
    is_work = _WORK_FOLDER.fullmatch(entry.path.name)
    path = real(entry.path.parent) / (is_work[1] if is_work else entry.path.name)
    try:
        with locked(path, wait=False, follow_link=False):  # This removes dead drafts.
            remove(work_folder(path) / "old")  # What a killed writer was replacing.
            if is_work:
                return True
            if entry.has_other_files:
                for file in entry.files:
                    Path(file).unlink(missing_ok=True)
            else:
                remove(path.rename(new_draft(path)))  # So that nobody sees half of it.
    except TimeoutError:
        return False
    except FileNotFoundError:
        pass
    except OSError as error:
        raise WsiError(f"Cannot delete {entry.path}: {error.strerror}.") from None
    return True


def size_limit() -> int:
    """Return the cache's limit in bytes, which WSI_CACHE_LIMIT sets."""
    given = os.environ.get("WSI_CACHE_LIMIT", "").strip() or _DEFAULT_LIMIT
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i?))?b?", given.lower())):
        raise WsiError(f"WSI_CACHE_LIMIT is '{given}'. Give a size, such as 500MB or 2.5GB.")
    return int(float(parts[1]) * (1024 if parts[3] else 1000) ** " kmgt".index(parts[2] or " "))


def tidy() -> None:
    """Drop the outdated entries, and then the least recently used until the rest fits the limit."""
    with suppress(OSError, WsiError):  # Tidying never fails a job.
        busy, found = _entries_in_use(), entries()
        if found:
            _make_private(cache_folder())
        excess = sum(entry.size for entry in found) - size_limit()
        found.sort(key=lambda entry: (not entry.is_outdated, entry.last_use))
        # A corpus that is larger than the limit must not be indexed again by each command.
        latest = {entry.kind: entry for entry in found if time.time() - entry.last_use < DAY}
        for entry in found:
            is_spared = excess <= 0 or entry.kind == WORDNET or latest.get(entry.kind) is entry
            if (entry.is_outdated or not is_spared) and entry.path.name not in busy:
                with suppress(WsiError):
                    if not _entries_in_use(entry.path.name) and clear(entry):
                        excess -= entry.size


def tidy_now_and_then() -> None:
    """Tidy now and at exit. In a large cache, calls are skipped so that it takes 2% of the time."""
    global _next_tidy
    size_limit()  # A mistake in it is reported before the work starts.
    if (start := time.monotonic()) >= _next_tidy and not callers_cache.get():
        atexit.unregister(tidy)
        atexit.register(tidy)
        tidy()
        _next_tidy = start + 50 * (time.monotonic() - start - 0.02)


def _make_private(root: Path) -> None:
    """Close the cache's folders to other users, except those that hold the user's files too."""
    ours = re.compile(rf"\.?({_DIGEST}.*|({'|'.join([*KINDS, _LEASES])})(\.wsi)?)")
    kinds = [root / kind for kind in KINDS if kind != WORDNET and (root / kind).is_dir()]
    private = [f for f in (*kinds, root) if all(ours.fullmatch(path.name) for path in f.iterdir())]
    is_all_ours = len(private) > len(kinds)  # Or else the user's files need the root to stay open.
    restrict(private if is_all_ours else set(private) - {root})
