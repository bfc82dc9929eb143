"""Putting a finished draft in a folder's place, so that a kill at any moment loses nothing.

The folder is renamed to `old` in its workplace, the draft takes its place, and the user's own files
move over. Whoever comes next and finds `old` undoes the swap or completes it.
"""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from wsi.errors import WsiError
from wsi.work import manifests
from wsi.work.locking import locked, new_draft, real, remove, workplace
from wsi.work.page_headers import leave_placeholders


def swap(draft: Path, folder: Path) -> None:
    """Call it inside `locked(folder)`."""
    place = real(folder)
    if not place.exists():
        draft.rename(place)
        return
    listed = manifests.listed_files(manifests.parse(place))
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
    if manifests.parse(place):
        entries = _to_carry(old, place)
    else:  # Somebody made the folder anew. The manifest goes last, in case of another kill.
        entries = sorted(old.iterdir(), key=lambda entry: entry.name == manifests.MANIFEST)
    for entry in entries:
        _move(entry, place / entry.relative_to(old))
    remove(old.rename(new_draft(place)))  # Half deleted, it must not pass for the user's files.


def _to_carry(old: Path, new: Path) -> list[Path]:
    if manifests.listed_files(manifests.parse(old)):
        return list(manifests.users_files(old))
    # With its list lost, a file is taken for ours if we write one of that name.
    written = manifests.listed_files(manifests.parse(new))
    return list(manifests.users_files(old, [manifests.MANIFEST, *written]))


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
