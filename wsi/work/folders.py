"""Folders that wsi owns: each has a manifest, and is replaced whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from wsi.errors import WsiError
from wsi.work import checksums, manifests
from wsi.work.cache import is_entry
from wsi.work.locking import holding, real
from wsi.work.manifests import COMPARISON as COMPARISON
from wsi.work.manifests import MANIFEST as MANIFEST
from wsi.work.manifests import PAGE_OPENING as PAGE_OPENING
from wsi.work.manifests import REPORT as REPORT
from wsi.work.manifests import is_page as is_page
from wsi.work.swapping import settle, swap
from wsi.work.writing import drafting

_SEALS = ("files", "records", "checksum")  # The fields by which a manifest vouches for its folder.


class _Manifest(dict[str, Any]):
    """Those of format 1 may have no checksum, so a lost field shows only when it is asked for."""

    folder: Path

    def __missing__(self, key: str) -> Any:
        raise _damaged(self.folder, MANIFEST, self.get("wsi", "folder"), f"has no '{key}'")


def _manifest(folder: Path) -> dict[str, Any]:
    for _ in range(3):  # A swap may begin, and even end, between two steps.
        settle(folder)
        if manifest := manifests.parse(folder):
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
    files = manifests.listed_files(manifest)
    is_sound = isinstance(manifest["format"], int) and bool(files)
    if "checksum" in manifest or "records" in manifest:
        rest = {field: value for field, value in manifest.items() if field != "checksum"}
        is_sound &= manifest.get("checksum") == checksums.checksum(rest)
    if not is_sound:
        raise _damaged(folder, MANIFEST, kind, "is cut off or altered")
    try:
        for name, size in files.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise _damaged(folder, name, kind, "is missing or cut off")
        if changed := checksums.altered(folder, manifest.get("records", {})):
            raise _damaged(folder, changed, kind, "is damaged or altered")
    except OSError as error:
        raise WsiError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None


def _damaged(folder: Path, name: str, kind: str, problem: str) -> WsiError:
    return WsiError(f"{folder / name} {problem}. Copy or make the {kind} again.")


def write_manifest(folder: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write the manifest last: it lists the folder's files, with their checksums."""
    names = [name for name in manifests.files_in(folder) if name != MANIFEST]
    manifest = {"wsi": kind, "format": version}
    manifest |= {field: value for field, value in content.items() if field not in _SEALS}
    manifest["files"] = {name: (folder / name).stat().st_size for name in names}
    manifest["records"] = {name: checksums.record(folder / name) for name in names}
    manifest["checksum"] = checksums.checksum(json.loads(json.dumps(manifest)))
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
