"""Writing to a terminal. Users' text goes through `plain`, so that it stays text."""

import json
from typing import TYPE_CHECKING, Any

from wsi.report.progress import clear_progress

if TYPE_CHECKING:
    from rich.console import Console

MANY_WORDS = 2000  # More are printed briefly.


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup in what it prints."""
    from rich.console import Console

    clear_progress()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    clear_progress()
    print(json.dumps(value, indent=1))
