"""Folders that wsi writes as a whole, such as indexes and runs.

A manifest lists a folder's files with their checksums. A new version is written as a draft and
swapped in by two renames, and the files that the user added to the folder are moved over.
"""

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
from wsi.runtime.cache import MANIFEST, cache_entry, digest, is_entry
from wsi.runtime.files import (
    DAY,
    draft_for,
    files_in,
    locked,
    new_draft,
    real,
    remove,
    remove_if_empty,
    work_folder,
)

_LARGE = 1 << 26  # Bytes. A smaller file is hashed in a few hundredths of a second.
_MANIFEST_START = re.compile(rb'\{\s*"wsi":\s*"(\w+)",\s*(?:"format":\s*(\d{1,9}),)?')

# Pages are made from a folder's files. The manifest leaves them out, so users may take them away.
REPORT, COMPARISON = "report.html", "comparison.html"
PAGE_OPENING = '<!doctype html><html lang="en"><meta name="generator" content="wsi">'
_PAGE_OPTIONS = re.compile(r'<meta name="wsi-options" content="([^"]*)">')
_PLACEHOLDER = (
    "<title>Out of date</title><p>The results changed after this page was made. "
    "To renew it, run <code>wsi report</code> on this folder.</p>\n"
)


def write_manifest(folder: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write the manifest of a finished folder: its kind and format, `content`, and its files."""
    files = {name: folder / name for name in files_in(folder) if name != MANIFEST}
    manifest = {"wsi": kind, "format": version, **content}
    manifest["files"] = {name: file.stat().st_size for name, file in files.items()}
    manifest["records"] = {
        name: {"xxh3": _hash(file)} | ({"times": _times(file)} if _is_large(file) else {})
        for name, file in files.items()
    }
    manifest["checksum"] = _checksum(json.loads(json.dumps(manifest)))
    text = json.dumps(manifest, ensure_ascii=False, indent=1)
    (folder / MANIFEST).write_text(text, encoding="utf-8", errors="backslashreplace")


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """Check a folder's files, and return its manifest.

    Raises:
        WsiError: If it is not of this `kind`, is damaged, or has a format newer than `version`.
    """
    manifest = _Manifest(_current_manifest(folder))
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


class _Manifest(dict[str, Any]):
    """A manifest that reports a missing field as damage. Format 1 has no checksum to show it."""

    folder: Path

    def __missing__(self, key: str) -> Any:
        raise _damaged(self.folder, MANIFEST, self.get("wsi", "folder"), f"has no '{key}'")


def kind_of(folder: Path) -> str | None:
    """Return the kind of a folder of wsi's, even a damaged one, such as `run`; or else None."""
    return _current_manifest(folder).get("wsi")


@contextmanager
def unchanged(folder: Path, manifest: dict[str, Any]) -> Iterator[None]:
    """Raise an error if another process replaces the folder while the block reads its files.

    What was read could be a mixture of two versions, so this error replaces the block's own.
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
    now = _current_manifest(folder)
    return all(now.get(field) == manifest.get(field) for field in ("files", "checksum"))


def _verify(folder: Path, kind: str, manifest: dict[str, Any]) -> None:
    files = _listed_files(manifest)
    is_intact = isinstance(manifest["format"], int) and bool(files)
    if "checksum" in manifest or "records" in manifest:
        is_intact &= manifest.get("checksum") == _checksum(manifest)
    if not is_intact:
        raise _damaged(folder, MANIFEST, kind, "is cut off or altered")
    try:
        for name, size in files.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise _damaged(folder, name, kind, "is missing or cut off")
        if changed := _altered_file(folder, manifest.get("records", {})):
            raise _damaged(folder, changed, kind, "is damaged or altered")
    except OSError as error:
        raise WsiError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None


def _damaged(folder: Path, name: str, kind: str, problem: str) -> WsiError:
    return WsiError(f"{folder / name} {problem}. Copy or make the {kind} again.")


def _altered_file(folder: Path, records: dict[str, dict[str, Any]]) -> str | None:
    """Return the name of a file whose hash is not the recorded one, if there is any.

    A large file is hashed only if its times have changed, as in a copy, or if it is a day old.
    The cache then notes for that day that it was intact.
    """
    small = [name for name in records if not _is_large(folder / name)]
    times = {name: _times(folder / name) for name in records.keys() - small}
    now = time.time()
    to_hash = sorted(
        name
        for name, own in times.items()
        if own != records[name].get("times") or now - own[0] / 1e9 > DAY
    )
    state, note = digest([now // DAY, [(times[name], records[name]) for name in to_hash]]), None
    if to_hash:
        with suppress(WsiError, OSError):
            place = str(folder.resolve())
            note = cache_entry("checks", place, place, {place: None}) / "sound"
            if note.read_bytes() == state.encode():
                to_hash = []
    for name in small + to_hash:
        if _hash(folder / name) != records[name]["xxh3"]:
            return name
    if to_hash and note:
        with suppress(OSError):
            note.write_bytes(state.encode())
    return None


def file_version(file: Path) -> str:
    """Return a hash that changes with a file's content, even if its size and time are kept."""
    if _is_large(file) and sys.platform != "win32":  # Windows has no ctime of that kind.
        return digest([file.stat().st_size, *_times(file)])
    return _hash(file)


def _is_large(file: Path) -> bool:
    return file.stat().st_size > _LARGE


def _times(file: Path) -> list[int]:
    """Return mtime and ctime. A program can set the first back after a change, not the second."""
    state = file.stat()
    return [state.st_mtime_ns, state.st_ctime_ns]


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()


def _parse_manifest(folder: Path) -> dict[str, Any]:
    """Return the manifest unchecked; of one that is cut off, only its kind and format."""
    try:
        content = (folder / MANIFEST).read_bytes()
    except OSError:
        return {}
    try:
        manifest = json.loads(content)
    except (ValueError, RecursionError):
        start = _MANIFEST_START.match(content)
        return {"wsi": start[1].decode(), "format": int(start[2] or 0)} if start else {}
    return manifest if isinstance(manifest, dict) and isinstance(manifest.get("wsi"), str) else {}


def _listed_files(manifest: dict[str, Any]) -> dict[str, int]:
    """Return each file's size by its name; nothing if the list is damaged or leaves the folder."""
    files = manifest.get("files")
    if not isinstance(files, dict):
        return {}
    is_inside = all(not (p.anchor or ".." in p.parts) for p in map(PureWindowsPath, files))
    return files if is_inside else {}


def _current_manifest(folder: Path) -> dict[str, Any]:
    for _ in range(3):  # A swap may begin, and even end, between two steps.
        _recover(folder)
        if manifest := _parse_manifest(folder):
            break
    return manifest


def _checksum(manifest: dict[str, Any]) -> str:
    content = {field: value for field, value in manifest.items() if field != "checksum"}
    return xxhash.xxh3_64_hexdigest(json.dumps(content, sort_keys=True).encode())


@contextmanager
def replacing_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` if the block succeeds.

    Files that the user added to the old folder stay, and its pages become placeholders.
    """
    check_replaceable(folder, kind)
    with draft_for(real(folder), folder) as draft:
        draft.mkdir()
        yield draft
        check_replaceable(folder, kind)
        _swap(draft, folder)


def check_replaceable(folder: Path, kind: str) -> None:
    """Raise an error unless the folder can be written, and is new, empty or of this kind."""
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
    """Make and yield the first free folder of STEM-1, STEM-2 and so on. If left empty, it goes."""
    for number in count(1):
        folder = stem.with_name(f"{stem.name}-{number}")
        if os.path.lexists(folder):
            continue
        if os.path.lexists(stem.parent) and not stem.parent.is_dir():
            raise WsiError(f"Cannot write {folder}: {stem.parent} is no folder. Name one with -o.")
        with ExitStack() as stack:
            try:
                stem.parent.mkdir(parents=True, exist_ok=True)
                # The lock keeps the name while `_swap` has moved the empty folder aside.
                stack.enter_context(locked(folder, wait=False))
                folder.mkdir()
            except (TimeoutError, FileExistsError):
                continue
            except OSError as error:
                check_replaceable(folder, kind)
                raise WsiError(f"Cannot write {folder}: {error.strerror}.") from None
            try:
                yield folder
            finally:
                remove_if_empty(folder)
            return


def _swap(draft: Path, folder: Path) -> None:
    """Put a draft in the place of a folder, which must be locked."""
    place = real(folder)
    if not place.exists():
        draft.rename(place)
        return
    listed = _listed_files(_parse_manifest(place))
    for inner in {Path(), *(Path(name).parent for name in listed)}:  # A folder may hold runs.
        for page in (inner / REPORT, inner / COMPARISON):
            if is_page(place / page) and (draft / inner).is_dir() and not (draft / page).exists():
                notice = f"{header(saved_options(place / page))}\n{_PLACEHOLDER}"
                (draft / page).write_bytes(notice.encode())
    for entry in _files_to_move(place, draft):
        if os.path.lexists(draft / entry.relative_to(place)):
            raise WsiError(f"{entry} is not wsi's file, and would be overwritten. Move it away.")
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(place, draft)  # A private folder stays private.
    try:
        place.rename(work_folder(place) / "old")
        draft.rename(place)
    finally:
        _recover(place)


def _recover(folder: Path) -> None:
    """Wait for the end of a swap that is under way, or finish or undo one that was cut short."""
    place = real(folder)
    old = work_folder(place) / "old"
    if not os.path.isdir(old) or old.is_symlink():  # noqa: PTH112  (Path's raises if forbidden.)
        return
    with locked(place):
        try:
            if old.exists():
                _finish_swap(old, place)
        except OSError as error:
            raise WsiError(
                f"Replacing {folder} was cut short, and cannot be finished ({error.strerror}). "
                f"Its earlier files are in {old}. Take what you need, and delete that folder."
            ) from None


def _finish_swap(old: Path, place: Path) -> None:
    if not place.exists():
        old.rename(place)
        return
    if _parse_manifest(place):
        entries = _files_to_move(old, place)
    else:  # Somebody made the folder anew. The manifest goes last, in case of another kill.
        entries = sorted(old.iterdir(), key=lambda entry: entry.name == MANIFEST)
    for entry in entries:
        _move(entry, place / entry.relative_to(old))
    remove(old.rename(new_draft(place)))  # Half deleted, it must not pass for the user's files.


def _files_to_move(old: Path, new: Path) -> list[Path]:
    if _listed_files(_parse_manifest(old)):
        return list(_users_files(old))
    # The old list is lost, so a file counts as ours if the new folder has one of that name.
    written = _listed_files(_parse_manifest(new))
    return list(_users_files(old, [MANIFEST, *written]))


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


def _users_files(folder: Path, ours: Collection[str] = ()) -> Iterator[Path]:
    """Yield the files and folders that are neither in the manifest nor named in `ours`."""
    names = {MANIFEST} if (manifest := _parse_manifest(folder)) else set()
    names |= {*ours, *_listed_files(manifest)}
    for entry in sorted(folder.iterdir()):
        if entry.name in names or (entry.name in (REPORT, COMPARISON) and is_page(entry)):
            continue
        inside = [name.partition("/")[2] for name in names if name.startswith(f"{entry.name}/")]
        if inside and entry.is_dir() and not entry.is_symlink():
            yield from _users_files(entry, inside)
        else:
            yield entry


def is_page(path: Path) -> bool:
    """Return whether this is an HTML file that wsi wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(PAGE_OPENING)) == PAGE_OPENING.encode()


def header(options: dict[str, Any]) -> str:
    """Return the start of a page, which marks it as wsi's and records its options."""
    content = escape(json.dumps(options))
    return f'{PAGE_OPENING}\n<meta charset="utf-8">\n<meta name="wsi-options" content="{content}">'


def saved_options(page: Path) -> dict[str, Any]:
    """Return the options that a page was made with, if it records any."""
    if not is_page(page):
        return {}
    with page.open(encoding="utf-8", errors="replace") as file:
        *_, line = (file.readline() for _ in range(3))
    try:
        return dict(json.loads(unescape(found[1]))) if (found := _PAGE_OPTIONS.match(line)) else {}
    except (ValueError, TypeError):
        return {}


def is_placeholder(page: Path) -> bool:
    """Return whether this is the notice that stands in for a page that is out of date."""
    return is_page(page) and page.read_bytes().endswith(_PLACEHOLDER.encode())
