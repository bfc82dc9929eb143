"""Formatting and escaping text that people will read."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Control characters start escape sequences; direction overrides reorder what follows them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Return the text on one line, without the characters that a terminal would act on."""
    return _ACTIVE.sub("\ufffd", re.sub(r"[\t-\r\x85\u2028\u2029]", " ", text))


_CONTROLS = map(chr, [*range(0xA0), *range(0x2028, 0x2070)])
_REPLACEMENTS = {sign: plain(sign) for sign in _CONTROLS if plain(sign) != sign}


def plain_cells(column: "pl.Expr") -> "pl.Expr":
    """Apply `plain` to a column of text. Rechunk the column first, or this is slow."""
    return column.str.replace_many(_REPLACEMENTS)


def counted(number: int, noun: str) -> str:
    """Write a number with its noun.

    >>> counted(1, "sense"), counted(2000, "usage")
    ('1 sense', '2,000 usages')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_bytes(size: int) -> str:
    """Write a number of bytes in a fitting unit, such as `1.5 MB`."""
    for unit, worth in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= worth:
            return f"{size / worth:,.1f} {unit}"
    return f"{size} B"


def duration(seconds: float) -> str:
    """Write a time in a fitting unit.

    >>> duration(40.2), duration(400), duration(9000)
    ('40 s', '7 min', '2.5 h')
    """
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def markdown_text(text: str) -> str:
    """Escape whatever Markdown would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]|^[#+-](?!\d)", r"\\\g<0>", plain(text))
