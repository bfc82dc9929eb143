"""The first lines of a page say how it was made, so that it can be made again.

When a folder is replaced, its pages would show the old contents. Each gives way to a placeholder
with the same header, from which the page is renewed, even after an interruption.
"""

import json
import re
from html import escape, unescape
from pathlib import Path
from typing import Any

from wsi.work.manifests import COMPARISON, PAGE_OPENING, REPORT, is_page

_OPTIONS = re.compile(r'<meta name="wsi-options" content="([^"]*)">')
_PLACEHOLDER = (
    "<title>Out of date</title><p>The results changed after this page was made. "
    "To renew it, run <code>wsi report</code> on this folder.</p>\n"
)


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
