"""What the cache holds, and dropping what is outdated or over the limit.

WSI_CACHE may name a folder that has the user's files too. A thing counts as ours only if both its
name and its content say so.
"""

import atexit
import json
import os
import re
import secrets
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wsi.errors import WsiError
from wsi.runtime import folders
from wsi.runtime.atomic import replacing
from wsi.runtime.cache import (
    ABOUT,
    DIGEST,
    KINDS,
    LEASES,
    SUMMARY,
    WORDNET,
    cache_folder,
    callers_cache,
    is_entry,
    make_folder,
    make_private,
    read_sources,
)
from wsi.runtime.folders import settle
from wsi.runtime.locks import (
    ABANDONED,
    DAY,
    HOST,
    file_lock,
    holding,
    new_draft,
    real,
    release,
    remove,
    restrict,
)

_LEASE = re.compile(rf"({DIGEST.pattern})-([0-9a-f]{{8}})-[0-9a-f]{{8}}")

_DEFAULT_LIMIT = "20GB"
_MANIFEST_KINDS = {"indexes": "index", "lexicons": "lexicon", WORDNET: "wordnet"}
_WORKPLACE = re.compile(rf"\.({DIGEST.pattern}|{re.escape(WORDNET)})\.wsi")
_WATCHED = 64  # Sources, or else their folders, that are looked at on every command.
_MANY = 50  # Fewer entries are looked at quickly enough without a summary.
_next_turn = 0.0

Clock = Callable[[str], int | None]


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


class Entry(NamedTuple):
    kind: str
    about: str
    path: str
    size: int
    last_use: float  # Seconds since 1970.
    is_outdated: bool  # A source is gone or has changed, or an earlier release made it.
    watched: list[str]


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get("WSI_CACHE_LIMIT", "").strip() or _DEFAULT_LIMIT
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i?))?b?", given.lower())):
        raise WsiError(f"WSI_CACHE_LIMIT is '{given}'. Give a size, such as 500MB or 2.5GB.")
    return int(float(parts[1]) * (1024 if parts[3] else 1000) ** " kmgt".index(parts[2] or " "))


def tidy() -> None:
    """Drop what is outdated, and then what was used least recently until the rest fits."""
    with suppress(OSError, WsiError):  # The upkeep never fails a job.
        folder = cache_folder().absolute()
        limit, found, busy = size_limit(), entries(), leased(folder)
        if not found:
            return
        make_private(folder)
        excess = sum(entry.size for entry in found) - limit
        found.sort(key=lambda entry: (not entry.is_outdated, entry.last_use))
        # A corpus that is larger than the limit must not be indexed again by each command.
        latest = {entry.kind: entry for entry in found if time.time() - entry.last_use < DAY}
        for entry in found:
            if not entry.is_outdated and excess <= 0:
                break
            name = Path(entry.path).name
            is_spared = entry.kind == WORDNET or latest.get(entry.kind) is entry
            if name not in busy and (entry.is_outdated or not is_spared):
                with suppress(WsiError):
                    excess -= entry.size * (not leased(folder, name) and clear(entry))


def tidy_now_and_then() -> None:
    """For programs, which may open corpora in a loop: in a large cache it skips some turns."""
    global _next_turn
    size_limit()  # A mistake in it is told before the work starts.
    if (start := time.monotonic()) >= _next_turn and not callers_cache.get():
        atexit.unregister(tidy)
        atexit.register(tidy)
        tidy()
        _next_turn = start + 50 * (time.monotonic() - start - 0.02)


def entries() -> list[Entry]:
    """A summary of the last look spares reading the entries that are as they were, for a day."""
    folder, clock, today = cache_folder().absolute(), cache(_modified), time.time() // DAY
    known, seen = {}, {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["day"] == today:
            known = {row[2]: (Entry(*row), times) for row, times in summary["entries"]}
    for kind, path in _candidates(str(folder)):
        entry, times = known.get(path, (None, None))
        if not entry or times != [clock(path), *map(clock, entry.watched)]:
            entry, start = None, clock(path)
            with suppress(OSError):  # Another process may just have removed it.
                entry = _examined(kind, Path(path), clock)
            times = entry and [start, *map(clock, entry.watched)]
        if entry:
            seen[path] = entry, times
    if len(seen) < _MANY:
        remove(folder / SUMMARY)
    elif seen != known:
        with suppress(WsiError), replacing(folder / SUMMARY) as draft:
            draft.touch(0o600)
            draft.write_text(json.dumps({"day": today, "entries": [*seen.values()]}), "utf-8")
    return [entry for entry, _ in seen.values()]


def _modified(path: str) -> int | None:
    """None if the file is gone, and 0 if there is no telling."""
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116  (Paths would take most of the time.)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return 0


def _candidates(folder: str) -> Iterator[tuple[str, str]]:
    for kind in KINDS:
        place = folder if kind == WORDNET else f"{folder}{os.sep}{kind}"
        with suppress(OSError), os.scandir(place) as inside:
            for each in inside:
                if not each.is_symlink() and (kind != WORDNET or WORDNET in each.name):
                    yield kind, each.path


def _examined(kind: str, path: Path, clock: Clock) -> Entry | None:
    """The entry, if it is ours. It is private afterwards."""
    if not (known := _recognised(kind, path)):
        return None
    restrict([path])
    states = [file.lstat() for file in known[1]]
    used = max(state.st_mtime for state in (path.stat(), *states))
    sources = {} if kind == WORDNET else read_sources(path)
    is_outdated = sources is None or any(
        clock(file) is None or (then and clock(file) not in (0, then))
        for file, then in sources.items()
    )
    watched = list(sources or ())
    if len(watched) > _WATCHED:  # A folder's time changes when it loses a file.
        watched = sorted(set(map(os.path.dirname, watched)), key=len)[:_WATCHED]
    size = sum(state.st_size for state in states)
    return Entry(kind, known[0], str(path), size, used, is_outdated, watched)


def _recognised(kind: str, path: Path) -> tuple[str, list[Path]] | None:
    """What it is and which files make it up, if it is ours."""
    if _WORKPLACE.fullmatch(path.name) and path.is_dir():
        return "Being written, or left by a killed process", _files_below(path)
    if path.name != WORDNET and not DIGEST.fullmatch(path.name.removesuffix(".sqlite")):
        return None
    if kind in _MANIFEST_KINDS:
        if (manifest := folders.parse(path)).get("wsi") != _MANIFEST_KINDS[kind]:
            return None
        names = [*folders.listed_files(manifest), folders.MANIFEST]
        about = manifest.get("name") or f"WordNet {manifest.get('version', '3.0')}"
        return str(about), [path / name for name in names if (path / name).is_file()]
    if (path / ABOUT).is_file():
        return (path / ABOUT).read_text("utf-8", "replace"), _files_below(path)
    if kind == "models" and path.is_file():
        with path.open("rb") as file:
            if b"kept (key" in file.read(4096):
                return "A model's readings, left by wsi 0.2.0", [path]
    return None


def _files_below(folder: Path) -> list[Path]:
    return [folder / name for name in folders.files_in(folder)]


def clear(entry: Entry) -> bool:
    """Delete it, unless another process is writing it. Tell whether it is gone."""
    path = real(Path(entry.path).parent) / Path(entry.path).name
    workplace = _WORKPLACE.fullmatch(path.name)
    owner = path.with_name(workplace[1]) if workplace else path
    try:
        with holding(owner, wait=False):  # This removes dead drafts.
            settle(owner)
            if workplace or not (known := _recognised(entry.kind, path)):
                return True
            if entry.kind in _MANIFEST_KINDS and any(folders.users_files(path)):
                for file in known[1]:
                    file.unlink(missing_ok=True)
            else:
                remove(path.rename(new_draft(path)))  # Nobody sees half of it.
    except TimeoutError:
        return False
    except FileNotFoundError:
        pass
    except OSError as error:
        raise WsiError(f"Cannot delete {entry.path}: {error.strerror}.") from None
    return True
