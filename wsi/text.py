"""Text for people to read."""

import re

# Control characters start escape sequences; direction overrides reorder what follows them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would act on."""
    return _ACTIVE.sub("\ufffd", re.sub(r"[\t-\r\x85\u2028\u2029]", " ", text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_bytes(size: int) -> str:
    for unit, worth in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= worth:
            return f"{size / worth:,.1f} {unit}"
    return f"{size} B"


def markdown_text(text: str) -> str:
    """The text with nothing in it that Markdown would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]|^[#+-](?!\d)", r"\\\g<0>", plain(text))
