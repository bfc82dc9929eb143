"""A manifest says what kind of folder this is, and which of the files in it are wsi's."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

MANIFEST = "manifest.json"
# Pages are made from a folder's files. The manifest leaves them out, so users may take them away.
REPORT, COMPARISON = "report.html", "comparison.html"
PAGE_OPENING = '<!doctype html><html lang="en"><meta name="generator" content="wsi">'
_OPENING = re.compile(rb'\{\s*"wsi":\s*"(\w+)",\s*(?:"format":\s*(\d{1,9}),)?')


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
