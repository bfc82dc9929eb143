"""How the paths that users give appear in the names of documents.

Names go into pages and exports that are passed on, so none is an absolute path.
"""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath


def names_of(paths: Sequence[Path]) -> list[str]:
    """A relative path as it was typed. An absolute one from the current folder, if it lies in
    that, or else by as few of its last parts as tell it from the others.
    """
    here, home = Path.cwd(), Path(os.path.expanduser("~"))  # noqa: PTH111  (Never raises.)
    names = {path: path.as_posix() for path in paths if not path.anchor}
    outside = {}
    for path in paths:
        if path.anchor:
            plain = Path(os.path.abspath(path))  # noqa: PTH100  (Links keep their names.)
            inside = [
                p for p in (plain, plain.parent.resolve() / plain.name) if here in (p, *p.parents)
            ]
            if inside and here not in home.parents and here.name:
                names[path] = inside[0].relative_to(here).as_posix()
            else:
                outside[path] = plain
    # A file keeps its folder, which is its metadata.
    folders = {path: plain if plain.is_dir() else plain.parent for path, plain in outside.items()}
    taken = {PurePath(name).parts[0] for name in names.values() if name != "."}
    short = _shortened(set(folders.values()), taken, home)
    for path, folder in folders.items():
        names[path] = (short[folder] / outside[path].relative_to(folder)).as_posix()
    return [names[path] for path in paths]


def _shortened(folders: set[Path], taken: set[str], home: Path) -> dict[Path, PurePath]:
    """The last parts of each folder, without the name of the user's home."""
    parts = {
        f: f.relative_to(home).parts if f.is_relative_to(home) else f.parts[1:] for f in folders
    }
    for length in range(1, max([1, *map(len, parts.values())]) + 1):
        short = {folder: PurePath(*own[-length:]) for folder, own in parts.items()}
        counts = Counter([*short.values(), *map(PurePath, taken)])
        if all(counts[name] == 1 for name in short.values()):
            return short
    return {folder: PurePath(str(n), short[folder]) for n, folder in enumerate(sorted(folders), 1)}


def is_direct(path: Path) -> bool:
    """Whether this is the shortest way from the current folder, with no link or detour."""
    with suppress(ValueError):  # Windows has no way to another drive.
        return os.path.relpath(os.path.realpath(path)) == str(path)
    return False
