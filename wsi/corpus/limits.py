"""The limits on input. Past them a file is damaged or hostile, and would use up memory or disk."""

from pathlib import Path
from typing import NamedTuple

from wsi.errors import WsiError


class Limit(NamedTuple):
    most: int
    problem: str
    remedy: str

    def error(self, place: str | Path) -> WsiError:
        return WsiError(f"{place}: {self.problem.format(f'{self.most:,}')}. {self.remedy}.")

    def check(self, size: int, place: str | Path) -> None:
        if size > self.most:
            raise self.error(place)


RECORD = Limit(
    150_000_000,
    "a line or record is longer than the limit of {} characters",
    "Divide it, or save it as plain text, whose lines have no limit",
)
TOKEN = Limit(
    16_000_000,
    "a token is longer than the limit of {} characters",
    "Remove it: it is no word",
)
NESTING = Limit(
    200,
    "the nesting is deeper than the limit of {} levels",
    "Flatten or remove what is nested there",
)
OPEN_TAGS = NESTING._replace(most=10_000)  # Ordinary pages leave many a <font> unclosed.
UNPACKED, RATIO = 200_000_000, 300  # Text packs to between a third and a twentieth of its size.


def check_unpacked(unpacked: int, packed: int, name: str | Path) -> None:
    """Refuse what has grown past both the size and the ratio."""
    if unpacked > max(UNPACKED, RATIO * packed):
        raise WsiError(
            f"{name}: it unpacks to more than the limit of {UNPACKED:,} bytes and {RATIO} times "
            "its size. If it really is a corpus, unpack it first, or export it as plain text."
        )
