"""The one error that wsi raises on purpose."""

from collections.abc import Iterable


class WsiError(Exception):
    """A mistake that the user can mend. The message gives the cause, the place and the remedy."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> WsiError:
    """Return the error for a name that is not among the valid ones."""
    return WsiError(f"There is no {kind} '{name}'. Choose from: {', '.join(choices)}.")
