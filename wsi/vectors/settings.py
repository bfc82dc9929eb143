"""Checks that the settings of several methods have in common."""

from wsi.errors import WsiError


def check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise WsiError(f"The setting {name} is a share from 0 to 1, not {share}.")


def check_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise WsiError(f"The setting {name} lies between {low:,} and {high:,}, not {value}.")
