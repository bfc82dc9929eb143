"""Telling hard-wrapped prose from text with a document, paragraph or sentence on each line."""

import re
import string
from itertools import pairwise

_WINDOW, _WINDOWS = 2000, 10
_NARROWEST, _WIDEST = 25, 160
_IN_RULE = string.punctuation + string.whitespace  # As in `scanning.cut_passages`.
_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")

Break = tuple[str, str]  # Two lines in a row.


def is_hard_wrapped(text: str) -> int:
    """How many line feeds in a row end no passage: 1 if lines are wrapped, 2 if double-spaced."""
    sample = text if len(text) <= _WINDOW * _WINDOWS else _sample(text)
    if sample.count("\n") <= len(sample) / _WIDEST:
        return 0
    return 2 if _is_double_spaced(sample) else int(_lines_are_full(sample))


def _is_double_spaced(sample: str) -> bool:
    """Whether an empty line follows each full line, even in the middle of a sentence."""
    if not _EMPTY_LINE.search(sample):
        return False
    lines = [line.strip() for line in sample.split("\n")]
    if sum(map(all, pairwise(lines))) > sum(map(bool, lines)) / 10:
        return False
    breaks = list(pairwise(filter(None, lines)))
    run_on = sum(line[-1] not in ".!?" and not after[0].isupper() for line, after in breaks)
    return run_on >= max(2, len(breaks) / 3) and _lines_are_full(_EMPTY_LINE.sub("\n", sample))


def _lines_are_full(sample: str) -> bool:
    """Whether the lines end because they are full, and not because a text does."""
    lines = [line.rstrip() if line.strip(_IN_RULE) else "" for line in sample.split("\n")]
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks:
        return False
    return _most_are_full(sample, lines, breaks) or _sentences_run_on(lines, breaks)


def _sample(text: str) -> str:
    """Stretches from all over, since the opening may be a licence or a table of contents."""
    step = len(text) // _WINDOWS
    starts = range((step - _WINDOW) // 2, len(text) - _WINDOW + 1, step)
    whole_lines = (text.find("\n", at, at + _WIDEST) + 1 or at for at in starts)
    return "\n\n".join([text[at : at + _WINDOW] for at in whole_lines])


def _most_are_full(sample: str, lines: list[str], breaks: list[Break]) -> bool:
    """The sign of long paragraphs."""
    if not _NARROWEST <= (margin := _margin(lines)) <= _WIDEST:
        return False
    unfinished = [pair for pair in breaks if pair[0][-1] not in ".!?"]
    # A typist's margin is ragged, but then sentences end inside the lines.
    if len(re.findall(r"[.!?]\S? +\S", sample)) >= len(breaks) / 10:
        return _count_full(unfinished, margin - 3) > 0.55 * len(breaks)
    return _count_full(unfinished, max(map(len, lines))) > 0.8 * len(breaks)


def _sentences_run_on(lines: list[str], breaks: list[Break]) -> bool:
    """The sign of short paragraphs among headings, sources and tables.

    Paragraphs open with a capital, and a line that opens without one mostly follows a full one.
    """
    if sum(len(line) for line in lines if len(line) > 2 * _WIDEST) > sum(map(len, lines)) / 20:
        return False  # Whole paragraphs stand on one line, too.
    openings = [
        line.lstrip(_IN_RULE)[:1] for above, line in pairwise(["", *lines]) if line and not above
    ]
    run_on = [pair for pair in breaks if pair[1].lstrip()[0].islower()]
    capitals = sum(map(str.isupper, openings))
    if capitals < max(3, len(openings) / 2) or len(run_on) < max(3, len(breaks) / 5):
        return False
    margin = _margin([line for line, _ in run_on])
    unfinished = [pair for pair in run_on if pair[0][-1] not in ".!?"]
    return _NARROWEST <= margin <= _WIDEST and _count_full(unfinished, margin - 10) > 0.6 * len(
        run_on
    )


def _margin(lines: list[str]) -> int:
    widths = sorted(len(line) for line in lines if line)
    return widths[len(widths) * 9 // 10]


def _count_full(breaks: list[Break], margin: int) -> int:
    """How many lines have no room for the first word of the next."""
    return sum(len(line) + 1 + len(after.split(None, 1)[0]) > margin for line, after in breaks)
