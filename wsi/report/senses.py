"""Senses and concordances in the terminal."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from wsi.inventory.descriptions import source
from wsi.inventory.entry import Entry
from wsi.report.terminal import (
    Line,
    clear_progress,
    console,
    fitted,
    print_lines,
    shortened,
    width,
    wrapped,
)
from wsi.text import plain

FORMS_SHOWN = 12
_CANDIDATES_SHOWN, _LEAST_SCORE_SHOWN = 3, 0.1
_LINES_AT_ONCE = 2000
_BESIDE_CONTEXTS = 32  # Cells for the probability, the target and the source.
_SENSE, _LEAST_SIDE, _TARGET = 12, 24, 8


def print_entries(entries: Iterable[Entry]) -> None:
    terminal = console()
    columns = terminal.width
    for entry in entries:
        print_lines(terminal, _entry_lines(entry, columns))


def _entry_lines(entry: Entry, columns: int) -> Iterator[Line]:
    indented = partial(wrapped, columns)
    yield from indented(0, (plain(entry.word), "bold underline"), f": {entry.summary}")
    forms = [f"{plain(form)} {count:,}" for form, count in entry.forms.items()]
    more = f", and {len(forms) - FORMS_SHOWN} more" if len(forms) > FORMS_SHOWN else ""
    yield from indented(0, (f"Forms: {', '.join(forms[:FORMS_SHOWN])}{more}", "dim"))
    for sense in entry:
        yield []
        keywords = (plain(", ".join(sense.keywords)), "cyan")
        yield from indented(2, (plain(sense.id), "bold"), f"  {sense.share:.0%}  ", keywords)
        if sense.verdict:
            colour = "yellow" if sense.possibly_new or sense.is_uncertain else "green"
            yield from indented(4, (f"{sense.verdict_sign} {plain(sense.verdict)}", colour))
        for other in sense.wordnet[1:_CANDIDATES_SHOWN]:
            if other.score >= _LEAST_SCORE_SHOWN:
                yield from indented(4, (plain(f"or {other}"), "dim"))
        for example in sense.examples:
            marked = (f"[{plain(example.target)}]", "bold")
            origin = (f" ({plain(example.source)})", "dim")
            yield from indented(4, "- " + plain(example.left), marked, plain(example.right), origin)
    if entry.unattested:
        yield []
        yield from indented(2, ("In WordNet, but not found", "bold"))
        for absent in entry.unattested:
            yield from indented(4, (plain(f"{absent.key} {absent.meaning}"), "dim"))
    yield []


def print_overview(entries: Iterable[Entry]) -> None:
    """A line for each word and for each sense, without examples."""
    clear_progress()
    for entry in entries:
        print(repr(entry))


def print_concordance(usages: Iterable[Mapping[str, Any]], uncertain: Collection[str] = ()) -> None:
    """A line for each usage, aligned on the target.

    The WordNet key gets a question mark if the sense is possibly new, or among the `uncertain`.
    """
    terminal, rest = console(), iter(usages)
    while some := list(islice(rest, _LINES_AT_ONCE)):
        print_lines(
            terminal, _concordance(some, uncertain, terminal.width, cut=terminal.is_terminal)
        )


def _concordance(
    usages: list[Mapping[str, Any]], uncertain: Collection[str], columns: int, *, cut: bool
) -> Iterator[Line]:
    senses = _aligned([usage["sense"] or "(none)" for usage in usages], _SENSE)
    keys = _aligned([_wordnet_key(usage, uncertain) for usage in usages], 0)
    side = max((columns - width(senses[0] + keys[0]) - _BESIDE_CONTEXTS) // 2, _LEAST_SIDE)
    for usage, sense, key in zip(usages, senses, keys, strict=True):
        left, target = _squeezed(usage["left"])[-side:], f"[{_squeezed(usage['target'])}]"
        while (spare := side - width(left)) < 0:
            left = left[max(-spare // 2, 1) :]
        room = max(side + _TARGET - width(target), 0)
        line: Line = [
            (sense, "cyan"),
            f" {usage['probability'] or 0:.2f} {key}{' ' * spare}{left}",
            (target, "bold"),
            fitted(_squeezed(usage["right"])[: 2 * room], room),
            (f"  {plain(source(usage))}", "dim"),
        ]
        yield shortened(line, columns) if cut else line
        if usage.get("reason"):
            yield from wrapped(columns, 4, (plain(str(usage["reason"])), "dim"))


def _wordnet_key(usage: Mapping[str, Any], uncertain: Collection[str]) -> str:
    if "possibly_new" not in usage or "sense_key" not in usage:
        return ""
    is_doubtful = usage["possibly_new"] or usage["sense"] in uncertain
    return f"{usage['sense_key'] or ''}{'?' if is_doubtful else ''} "


def _aligned(cells: list[str], least: int) -> list[str]:
    shown = {cell: plain(cell) for cell in set(cells)}
    widest = max(least, *map(width, shown.values()))
    padded = {cell: fitted(text, widest) for cell, text in shown.items()}
    return [padded[cell] for cell in cells]


def _squeezed(text: str) -> str:
    """On one line. The indentation of hard-wrapped text would crowd out the words."""
    if not text.isprintable():
        text = plain(text)
    while "  " in text:
        text = text.replace("  ", " ")
    return text
