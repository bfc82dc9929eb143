"""Folders that wsi owns: each has a manifest, and is replaced whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wsi.errors import WsiError
from wsi.work.writing import beside

MANIFEST = "manifest.json"
# Pages are made from a folder's files. The manifest leaves them out, so users may take them away.
REPORT, COMPARISON = "report.html", "comparison.html"
PAGE_OPENING = '<!doctype html><html lang="en"><meta name="generator" content="wsi">'


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def kind_of(folder: Path) -> str | None:
    """`index`, `run` or `evaluation` for a folder of ours."""
    return _manifest(folder).get("wsi")


def is_page(path: Path) -> bool:
    """Whether this is an HTML file that wsi wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(PAGE_OPENING)) == PAGE_OPENING.encode()


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    """The manifest of a complete folder of this kind, in a format no newer than `version`."""
    manifest = _manifest(folder)
    if manifest.get("wsi") != kind:
        command = "induce" if kind == "run" else kind
        problem = f"has no readable {MANIFEST} of one" if folder.exists() else "does not exist"
        raise WsiError(f"There is no {kind} at {folder}: it {problem}. `wsi {command}` makes one.")
    if manifest["format"] > version:
        raise WsiError(f"{folder} is in format {manifest['format']}, of a newer wsi. Upgrade wsi.")
    for name, size in manifest["files"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise WsiError(f"{folder / name} is missing or cut off. Copy or make the {kind} again.")
    return manifest


def write_manifest(folder: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write the manifest last: it lists the folder's files."""
    files = {file.name: file.stat().st_size for file in sorted(folder.iterdir())}
    manifest = {"wsi": kind, "format": version, **content, "files": files}
    text = json.dumps(manifest, ensure_ascii=False, indent=1)
    (folder / MANIFEST).write_text(text, encoding="utf-8", errors="backslashreplace")


def check_replaceable(folder: Path, kind: str) -> None:
    """Refuse a destination that is neither new, nor empty, nor an earlier folder of this kind."""
    if not folder.exists():
        return
    if not folder.is_dir() or (kind_of(folder) != kind and any(folder.iterdir())):
        raise WsiError(f"{folder} exists and is not a wsi {kind}. Name a new or empty folder.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise WsiError(f"The {kind} cannot replace the current folder. Name a folder inside it.")


@contextmanager
def replacing_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder`. Files that the user added stay."""
    check_replaceable(folder, kind)
    place = folder.resolve()
    draft, old = beside(place), beside(place)
    try:
        draft.mkdir(parents=True)
        yield draft
        check_replaceable(folder, kind)
        if place.exists():
            _keep_users_files(place, draft)
            place.rename(old)
        draft.rename(place)
    except OSError as error:
        raise WsiError(f"Cannot write {folder}: {error.strerror or error}.") from None
    finally:
        if old.exists() and not place.exists():
            old.rename(place)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _keep_users_files(folder: Path, draft: Path) -> None:
    ours = {MANIFEST, *_manifest(folder).get("files", ())}
    for entry in folder.iterdir():
        if entry.name in ours or (entry.name in (REPORT, COMPARISON) and is_page(entry)):
            continue
        if (draft / entry.name).exists():
            raise WsiError(f"{entry} is not wsi's file, and would be overwritten. Move it away.")
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, draft / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, draft / entry.name, follow_symlinks=False)
