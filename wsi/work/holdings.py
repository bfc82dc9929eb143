"""What the cache holds, and clearing it.

WSI_CACHE may name a folder that has the user's files too. A thing counts as ours only if both its
name and its content say so.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wsi.errors import WsiError
from wsi.work import manifests
from wsi.work.cache import ABOUT, DIGEST, cache_folder, discard, is_job
from wsi.work.locking import holding, real
from wsi.work.swapping import settle

_WORDNET = "wordnet-3.0"
KINDS = ["indexes", "arrays", "shards", "words", "tags", "models", "lexicons", _WORDNET]
KINDS += ["checks", "locks"]
_FOLDERS = {"indexes": "index", "lexicons": "lexicon", _WORDNET: "wordnet"}
# For single files: the name's ending, bytes that stand near the start, and what it is.
_FILES = {
    "arrays": (".npz", b"stamp.npy", "Left by wsi 0.1.0"),
    "models": (".sqlite", b"kept (key", "What a language model has read"),
}
_WORKPLACE = re.compile(rf"\.({DIGEST.pattern}(?:\.npz)?|{re.escape(_WORDNET)})\.wsi")


@dataclass(frozen=True)
class Holding:
    kind: str
    about: str
    path: Path
    files: tuple[Path, ...]
    size: int
    last_use: float  # Seconds since 1970.


def holdings() -> list[Holding]:
    """By kind, and then the largest first."""
    found = []
    for kind, path in _candidates(cache_folder().absolute()):
        with suppress(OSError):  # Another process may just have removed it.
            if not path.is_symlink() and (known := _recognised(kind, path)):
                about, files = known
                states = [file.lstat() for file in files]
                size = sum(state.st_size for state in states)
                used = max(state.st_mtime for state in (path.stat(), *states))
                found.append(Holding(kind, about, path, tuple(files), size, used))
    return sorted(found, key=lambda each: (each.kind, -each.size, each.path))


def _candidates(cache: Path) -> Iterator[tuple[str, Path]]:
    for top in _inside(cache):
        if top.name in (_WORDNET, f".{_WORDNET}.wsi"):
            yield _WORDNET, top
        else:
            yield from ((top.name, path) for path in _inside(top))


def _inside(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _recognised(kind: str, path: Path) -> tuple[str, list[Path]] | None:
    """What it is and which files make it up, if it is ours."""
    if is_job(path):
        return (path / ABOUT).read_text("utf-8", "replace"), _files_below(path)
    if kind in KINDS and _WORKPLACE.fullmatch(path.name) and path.is_dir():
        return "Being written, or left by a killed process", _files_below(path)
    if kind != _WORDNET and not DIGEST.fullmatch(path.stem):
        return None
    if kind in _FOLDERS and (manifest := manifests.parse(path)).get("wsi") == _FOLDERS[kind]:
        names = [*manifests.listed_files(manifest), manifests.MANIFEST]
        about = manifest.get("name") or f"WordNet {manifest.get('version', '3.0')}"
        return str(about), [path / name for name in names if (path / name).is_file()]
    if kind in _FILES and path.suffix == _FILES[kind][0] and path.is_file():
        _, mark, about = _FILES[kind]
        with path.open("rb") as file:
            if mark in file.read(4096):
                return about, [path, *path.parent.glob(f"{path.name}-journal")]
    if kind == "locks" and not path.suffix and path.is_file() and not path.stat().st_size:
        return "Left by wsi 0.1.0", [path]
    return None


def _files_below(folder: Path) -> list[Path]:
    return [folder / name for name in manifests.files_in(folder)]


def clear(held: Holding) -> bool:
    """Delete it, unless another process is writing it. Tell whether it is gone."""
    path = real(held.path.parent) / held.path.name
    try:
        if workplace := _WORKPLACE.fullmatch(path.name):
            with holding(owner := path.with_name(workplace[1]), wait=False):  # Removes dead drafts.
                settle(owner)
        elif is_job(path) or (path.is_dir() and not any(manifests.users_files(path))):
            discard(path)
        else:
            with holding(path, wait=False):
                for file in held.files:
                    file.unlink(missing_ok=True)
    except (TimeoutError, FileNotFoundError):
        pass
    except OSError as error:
        raise WsiError(f"Cannot delete {held.path}: {error.strerror}.") from None
    return not any(file.exists() for file in held.files)
