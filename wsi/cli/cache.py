"""wsi cache"""

import logging
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, echo

from wsi.cli import options
from wsi.errors import WsiError, unknown
from wsi.report.terminal import print_json
from wsi.text import counted, in_bytes, plain

if TYPE_CHECKING:
    from wsi.work.upkeep import Entry

log = logging.getLogger("wsi")


def cache(
    action: Annotated[str, Argument(help="show or clear.")] = "show",
    kinds: Annotated[
        list[str] | None, Argument(metavar="[KIND]...", help="Only these kinds. Default: all.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show what the cache holds, or clear it. All of it can be made again.

    \b
    wsi cache
    wsi cache clear
    wsi cache clear words tags
    """
    from wsi.work.cache import KINDS, cache_folder
    from wsi.work.upkeep import clear, entries, size_limit, tidy

    action, kinds = action.lower(), [kind.lower() for kind in kinds or ()]
    if action not in ("show", "clear"):
        raise unknown("action", action, ["show", "clear"])
    folder, limit = cache_folder().absolute(), size_limit()
    if folder.exists() and not folder.is_dir():
        raise WsiError(f"The cache {folder} is not a folder. Set WSI_CACHE to one.")
    if strays := [kind for kind in kinds if kind not in KINDS]:
        raise unknown("kind", strays[0], KINDS)
    if action == "show":
        tidy()
    found = [entry for entry in entries() if not kinds or entry.kind in kinds]
    found.sort(key=lambda entry: (entry.kind, -entry.size, entry.path))
    if action == "clear":
        is_gone = {entry.path: clear(entry) for entry in found}
        for entry in found:
            if not is_gone[entry.path]:
                log.warning("Kept %s, which is in use.", entry.path)
        found = [entry for entry in found if is_gone[entry.path]]

    size = sum(entry.size for entry in found)
    if as_json:
        totals = {"cache": str(folder), "bytes": size, "limit": limit}
        print_json(totals | {"entries": list(map(_as_json, found))})
        return
    total = f"{counted(len(found), 'item')}, {in_bytes(size)}"
    if action == "clear":
        echo(plain(f"Cleared {total}, from {folder}"))
    else:
        echo(plain(f"The cache is {folder}: {total}"))
        echo(f"Its limit is {in_bytes(limit)}. WSI_CACHE_LIMIT sets another.")
        _print_table(found)


def _last_use(entry: "Entry") -> datetime:
    return datetime.fromtimestamp(int(entry.last_use)).astimezone()


def _as_json(entry: "Entry") -> dict[str, Any]:
    what = {"kind": entry.kind, "about": entry.about, "path": entry.path}
    return what | {"bytes": entry.size, "last_use": _last_use(entry).isoformat()}


def _print_table(found: "list[Entry]") -> None:
    """What it is of comes last, since it has any length."""
    if found:
        echo(f"\n{'Kind':<12}{'Size':>9}  {'Last use':<16}  Of")
    for kind in dict.fromkeys(entry.kind for entry in found):
        alike = [entry for entry in found if entry.kind == kind]
        for entry in alike:
            when = f"{_last_use(entry):%Y-%m-%d %H:%M}"
            echo(plain(f"{kind:<12}{in_bytes(entry.size):>9}  {when}  {entry.about}"))
        if len(alike) > 1:
            echo(f"{'  together':<12}{in_bytes(sum(entry.size for entry in alike)):>9}")
