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
    from wsi.work.holdings import Holding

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
    from wsi.work.cache import cache_folder
    from wsi.work.holdings import KINDS, clear, holdings

    action, kinds = action.lower(), [kind.lower() for kind in kinds or ()]
    if action not in ("show", "clear"):
        raise unknown("action", action, ["show", "clear"])
    folder, found = cache_folder().absolute(), holdings()
    if folder.exists() and not folder.is_dir():
        raise WsiError(f"The cache {folder} is not a folder. Set WSI_CACHE to one.")
    known = dict.fromkeys([*KINDS, *(held.kind for held in found)])
    if strays := [kind for kind in kinds if kind not in known]:
        raise unknown("kind", strays[0], known)
    found = [held for held in found if not kinds or held.kind in kinds]
    if action == "clear":
        is_gone = {held: clear(held) for held in found}
        for held in found:
            if not is_gone[held]:
                log.warning("Kept %s, which is in use.", held.path)
        found = [held for held in found if is_gone[held]]

    size = sum(held.size for held in found)
    if as_json:
        print_json({"cache": str(folder), "bytes": size, "entries": list(map(_as_json, found))})
        return
    total = f"{counted(len(found), 'item')}, {in_bytes(size)}"
    if action == "clear":
        echo(plain(f"Cleared {total}, from {folder}"))
    else:
        echo(plain(f"The cache is {folder}: {total}"))
        _print_table(found)


def _last_use(held: "Holding") -> datetime:
    return datetime.fromtimestamp(int(held.last_use)).astimezone()


def _as_json(held: "Holding") -> dict[str, Any]:
    what = {"kind": held.kind, "about": held.about, "path": str(held.path)}
    return what | {"bytes": held.size, "last_use": _last_use(held).isoformat()}


def _print_table(found: "list[Holding]") -> None:
    """What it is of comes last, since it has any length."""
    if found:
        echo(f"\n{'Kind':<12}{'Size':>9}  {'Last use':<16}  Of")
    for kind in dict.fromkeys(held.kind for held in found):
        alike = [held for held in found if held.kind == kind]
        for held in alike:
            when = f"{_last_use(held):%Y-%m-%d %H:%M}"
            echo(plain(f"{kind:<12}{in_bytes(held.size):>9}  {when}  {held.about}"))
        if len(alike) > 1:
            echo(f"{'  together':<12}{in_bytes(sum(held.size for held in alike)):>9}")
