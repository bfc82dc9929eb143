"""The one error that wsi raises on purpose."""

from collections.abc import Iterable


class WsiError(Exception):
    """A mistake that the user can mend. The message gives the cause, the place and the remedy."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> WsiError:
    """Return the error for a name that is not among the valid ones."""
    return WsiError(f"There is no {kind} '{name}'. Choose from: {', '.join(choices)}.")


def check_share(name: str, share: float) -> None:
    """Raise unless the setting `name` lies between 0 and 1."""
    if not 0 <= share <= 1:
        raise WsiError(f"The setting {name} is a share from 0 to 1, not {share}.")


def check_between(name: str, value: float, low: float, high: float) -> None:
    """Raise unless the setting `name` lies between `low` and `high`, both included."""
    if not low <= value <= high:
        raise WsiError(f"The setting {name} lies between {low:,} and {high:,}, not {value}.")
