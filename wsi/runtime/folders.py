"""Folders that wsi owns, such as indexes and runs. A manifest lists their files."""

import hashlib
import json
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape, unescape
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

import xxhash

from wsi.errors import WsiError
from wsi.runtime.atomic import drafting
from wsi.runtime.cache import cache_entry, digest, is_entry
from wsi.runtime.locks import DAY, holding, locked, new_draft, real, remove, workplace

_LARGE = 1 << 26  # Bytes. A smaller file is read in a few hundredths of a second.

MANIFEST = "manifest.json"
# Pages are made from a folder's files. The manifest leaves them out, so users may take them away.
REPORT, COMPARISON = "report.html", "comparison.html"
PAGE_OPENING = '<!doctype html><html lang="en"><meta name="generator" content="wsi">'
_OPENING = re.compile(rb'\{\s*"wsi":\s*"(\w+)",\s*(?:"format":\s*(\d{1,9}),)?')


_OPTIONS = re.compile(r'<meta name="wsi-options" content="([^"]*)">')
_PLACEHOLDER = (
    "<title>Out of date</title><p>The results changed after this page was made. "
    "To renew it, run <code>wsi report</code> on this folder.</p>\n"
)

_SEALS = ("files", "records", "checksum")  # The fields by which a manifest vouches for its folder.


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


def parse(folder: Path) -> dict[str, Any]:
    """The manifest, unchecked. Of a broken one, the kind and format if its start shows them."""
    try:
        content = (folder / MANIFEST).read_bytes()
    except OSError:
        return {}
    try:
        manifest = json.loads(content)
    except (ValueError, RecursionError):
        start = _OPENING.match(content)
        return {"wsi": start[1].decode(), "format": int(start[2] or 0)} if start else {}
    return manifest if isinstance(manifest, dict) and isinstance(manifest.get("wsi"), str) else {}


def listed_files(manifest: dict[str, Any]) -> dict[str, int]:
    """Each file's size by its name, or nothing if the list is damaged or leads elsewhere."""
    files = manifest.get("files")
    if not isinstance(files, dict):
        return {}
    is_inside = all(not (p.anchor or ".." in p.parts) for p in map(PureWindowsPath, files))
    return files if is_inside else {}


def is_page(path: Path) -> bool:
    """Whether this is an HTML file that wsi wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(PAGE_OPENING)) == PAGE_OPENING.encode()


def users_files(folder: Path, ours: Collection[str] = ()) -> Iterator[Path]:
    """The files and folders that are neither wsi's by the manifest, nor named in `ours`."""
    names = {MANIFEST} if (manifest := parse(folder)) else set()
    names |= {*ours, *listed_files(manifest)}
    for entry in sorted(folder.iterdir()):
        if entry.name in names or (entry.name in (REPORT, COMPARISON) and is_page(entry)):
            continue
        inside = [name.partition("/")[2] for name in names if name.startswith(f"{entry.name}/")]
        if inside and entry.is_dir() and not entry.is_symlink():
            yield from users_files(entry, inside)
        else:
            yield entry


def files_in(folder: Path) -> list[str]:
    """The names of all files, at any depth, as a manifest spells them."""
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())


def header(options: dict[str, Any]) -> str:
    content = escape(json.dumps(options))
    return f'{PAGE_OPENING}\n<meta charset="utf-8">\n<meta name="wsi-options" content="{content}">'


def saved_options(page: Path) -> dict[str, Any]:
    """The options that a page was made with. There are none in a page of version 0.2."""
    if not is_page(page):
        return {}
    with page.open(encoding="utf-8", errors="replace") as file:
        *_, line = (file.readline() for _ in range(3))
    try:
        return dict(json.loads(unescape(found[1]))) if (found := _OPTIONS.match(line)) else {}
    except (ValueError, TypeError):
        return {}


def is_placeholder(page: Path) -> bool:
    return is_page(page) and page.read_bytes().endswith(_PLACEHOLDER.encode())


def leave_placeholders(old: Path, new: Path) -> None:
    """For each page of the folder `old` that the folder `new` lacks."""
    for name in (REPORT, COMPARISON):
        if is_page(old / name) and new.is_dir() and not (new / name).exists():
            (new / name).write_bytes(
                f"{header(saved_options(old / name))}\n{_PLACEHOLDER}".encode()
            )


def swap(draft: Path, folder: Path) -> None:
    """Call it inside `locked(folder)`."""
    place = real(folder)
    if not place.exists():
        draft.rename(place)
        return
    listed = listed_files(parse(place))
    for inner in {Path(), *(Path(name).parent for name in listed)}:  # A folder may hold runs.
        leave_placeholders(place / inner, draft / inner)
    for entry in _to_carry(place, draft):
        if os.path.lexists(draft / entry.relative_to(place)):
            raise WsiError(f"{entry} is not wsi's file, and would be overwritten. Move it away.")
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(place, draft)  # A private folder stays private.
    try:
        place.rename(_old(place))
        draft.rename(place)
    finally:
        settle(place)


def settle(folder: Path) -> None:
    """Wait for the end of a swap that is under way, or end one that was cut short."""
    place = real(folder)
    old = _old(place)
    if not os.path.isdir(old) or old.is_symlink():  # noqa: PTH112  (Path's raises if forbidden.)
        return
    with locked(place):
        try:
            if old.exists():
                _end_swap(old, place)
        except OSError as error:
            raise WsiError(
                f"Replacing {folder} was cut short, and cannot be finished ({error.strerror}). "
                f"Its earlier files are in {old}. Take what you need, and delete that folder."
            ) from None


def _old(place: Path) -> Path:
    return workplace(place) / "old"


def _end_swap(old: Path, place: Path) -> None:
    if not place.exists():
        old.rename(place)
        return
    if parse(place):
        entries = _to_carry(old, place)
    else:  # Somebody made the folder anew. The manifest goes last, in case of another kill.
        entries = sorted(old.iterdir(), key=lambda entry: entry.name == MANIFEST)
    for entry in entries:
        _move(entry, place / entry.relative_to(old))
    remove(old.rename(new_draft(place)))  # Half deleted, it must not pass for the user's files.


def _to_carry(old: Path, new: Path) -> list[Path]:
    if listed_files(parse(old)):
        return list(users_files(old))
    # With its list lost, a file is taken for ours if we write one of that name.
    written = listed_files(parse(new))
    return list(users_files(old, [MANIFEST, *written]))


def _move(entry: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(0, f"there are two of {target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        entry.rename(target)
    except PermissionError:  # A read-only folder cannot be given another parent.
        mode = entry.stat().st_mode
        entry.chmod(mode | stat.S_IWUSR)
        entry.rename(target).chmod(mode)


class _Manifest(dict[str, Any]):
    """Those of format 1 may have no checksum, so a lost field shows only when it is asked for."""

    folder: Path

    def __missing__(self, key: str) -> Any:
        raise _damaged(self.folder, MANIFEST, self.get("wsi", "folder"), f"has no '{key}'")


def _manifest(folder: Path) -> dict[str, Any]:
    for _ in range(3):  # A swap may begin, and even end, between two steps.
        settle(folder)
        if manifest := parse(folder):
            break
    return manifest


def kind_of(folder: Path) -> str | None:
    """`index`, `run` or `evaluation` for a folder of ours, even a damaged one."""
    return _manifest(folder).get("wsi")


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """The manifest of a whole, unaltered folder of this kind, in a format up to `version`."""
    manifest = _Manifest(_manifest(folder))
    manifest.folder = folder
    if manifest.get("wsi") != kind:
        command = "induce" if kind == "run" else kind
        problem = f"has no readable {MANIFEST} of one" if folder.exists() else "does not exist"
        raise WsiError(f"There is no {kind} at {folder}: it {problem}. `wsi {command}` makes one.")
    if isinstance(manifest["format"], int | float) and manifest["format"] > version:
        raise WsiError(f"{folder} is in format {manifest['format']}, of a newer wsi. Upgrade wsi.")
    with unchanged(folder, manifest):
        _verify(folder, kind, manifest)
    if is_entry(folder):
        with suppress(OSError):
            os.utime(folder)  # Its last use.
    return manifest


@contextmanager
def unchanged(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    """Read or map a folder's files in this block, to be sure that they all go with `manifest`.

    Another process may replace the folder at any time. What was read then is a mixture, so the
    block's result or error gives way to an error that says so.
    """
    changed = WsiError(
        f"Another process replaced or removed {folder} while it was being read. Try again."
    )
    try:
        yield
    except Exception:
        if _is_current(folder, manifest):
            raise
        raise changed from None
    if not _is_current(folder, manifest):
        raise changed


def _is_current(folder: Path, manifest: dict[str, Any]) -> bool:
    now = _manifest(folder)
    return all(now.get(field) == manifest.get(field) for field in ("files", "checksum"))


def _verify(folder: Path, kind: str, manifest: dict[str, Any]) -> None:
    files = listed_files(manifest)
    is_sound = isinstance(manifest["format"], int) and bool(files)
    if "checksum" in manifest or "records" in manifest:
        rest = {field: value for field, value in manifest.items() if field != "checksum"}
        is_sound &= manifest.get("checksum") == checksum(rest)
    if not is_sound:
        raise _damaged(folder, MANIFEST, kind, "is cut off or altered")
    try:
        for name, size in files.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise _damaged(folder, name, kind, "is missing or cut off")
        if changed := altered(folder, manifest.get("records", {})):
            raise _damaged(folder, changed, kind, "is damaged or altered")
    except OSError as error:
        raise WsiError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None


def _damaged(folder: Path, name: str, kind: str, problem: str) -> WsiError:
    return WsiError(f"{folder / name} {problem}. Copy or make the {kind} again.")


def write_manifest(folder: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write the manifest last: it lists the folder's files, with their checksums."""
    names = [name for name in files_in(folder) if name != MANIFEST]
    manifest = {"wsi": kind, "format": version}
    manifest |= {field: value for field, value in content.items() if field not in _SEALS}
    manifest["files"] = {name: (folder / name).stat().st_size for name in names}
    manifest["records"] = {name: record(folder / name) for name in names}
    manifest["checksum"] = checksum(json.loads(json.dumps(manifest)))
    text = json.dumps(manifest, ensure_ascii=False, indent=1)
    (folder / MANIFEST).write_text(text, encoding="utf-8", errors="backslashreplace")


def check_replaceable(folder: Path, kind: str) -> None:
    """Refuse a destination that is neither new, nor empty, nor an earlier folder of this kind,
    or that cannot be written."""
    found, place = kind_of(folder), real(folder)
    if place.exists():
        if not place.is_dir() or (found != kind and not is_entry(folder) and any(place.iterdir())):
            raise WsiError(f"{folder} exists and is not a wsi {kind}. Name a new or empty folder.")
        if Path.cwd().is_relative_to(place):
            raise WsiError(
                f"The {kind} cannot replace the current folder. Name a folder inside it."
            )
    for needed in (place, next(filter(Path.exists, place.parents), place)):
        if needed.is_dir() and not os.access(needed, os.W_OK):
            remedy = "Set WSI_CACHE to another folder" if is_entry(folder) else "Use another folder"
            raise WsiError(f"Cannot write {folder}: {needed} is read-only. {remedy}.")


@contextmanager
def numbered_folder(stem: Path, kind: str) -> Iterator[Path]:
    """Claim the first free one of STEM-1, STEM-2 and so on. It is removed again if left empty."""
    for number in count(1):
        folder = stem.with_name(f"{stem.name}-{number}")
        if os.path.lexists(folder):
            continue
        if os.path.lexists(stem.parent) and not stem.parent.is_dir():
            raise WsiError(f"Cannot write {folder}: {stem.parent} is no folder. Name one with -o.")
        with ExitStack() as stack:
            try:
                stem.parent.mkdir(parents=True, exist_ok=True)
                # The lock keeps the name while `swap` has moved the empty folder aside.
                stack.enter_context(holding(real(folder), wait=False))
                folder.mkdir()
            except (TimeoutError, FileExistsError):
                continue
            except OSError as error:
                check_replaceable(folder, kind)
                raise WsiError(f"Cannot write {folder}: {error.strerror}.") from None
            try:
                yield folder
            finally:
                with suppress(OSError):
                    folder.rmdir()
            return


@contextmanager
def replacing_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder`. Files that the user added stay."""
    check_replaceable(folder, kind)
    with drafting(real(folder), folder) as draft:
        draft.mkdir()
        yield draft
        check_replaceable(folder, kind)
        swap(draft, folder)
