"""Senses and concordances in the terminal."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from wsi.inventory.describing import source
from wsi.inventory.senses import Entry
from wsi.report.progress import clear_progress
from wsi.report.terminal import console
from wsi.text import plain

_FORMS_SHOWN = 12
_CANDIDATES_SHOWN, _LEAST_SCORE_SHOWN = 3, 0.1


def print_indented(terminal: Console, indent: int, *parts: str | tuple[str, str]) -> None:
    for line in Text.assemble(*parts).wrap(terminal, max(terminal.width - indent, 20)):
        line.rstrip()
        terminal.print(Text(" " * indent) + line, soft_wrap=True)


def print_entries(entries: Iterable[Entry]) -> None:
    terminal = console()
    indented = partial(print_indented, terminal)
    for entry in entries:
        indented(0, (plain(entry.word), "bold underline"), f": {entry.summary}")
        forms = [f"{plain(form)} {count:,}" for form, count in entry.forms.items()]
        more = f", and {len(forms) - _FORMS_SHOWN} more" if len(forms) > _FORMS_SHOWN else ""
        indented(0, (f"Forms: {', '.join(forms[:_FORMS_SHOWN])}{more}", "dim"))
        for sense in entry:
            terminal.print()
            keywords = plain(", ".join(sense.keywords))
            indented(2, (plain(sense.id), "bold"), f"  {sense.share:.0%}  ", (keywords, "cyan"))
            if sense.verdict:
                indented(
                    4, (f"= {plain(sense.verdict)}", "yellow" if sense.possibly_new else "green")
                )
            for other in sense.wordnet[1:_CANDIDATES_SHOWN]:
                if other.score >= _LEAST_SCORE_SHOWN:
                    indented(4, (plain(f"or {other}"), "dim"))
            for example in sense.examples:
                marked = (f"[{plain(example.target)}]", "bold")
                origin = (f" ({plain(example.source)})", "dim")
                indented(4, "- " + plain(example.left), marked, plain(example.right), origin)
        if entry.unattested:
            terminal.print()
            indented(2, ("In WordNet, but not found", "bold"))
            for absent in entry.unattested:
                indented(4, (plain(f"{absent.key} {absent.meaning}"), "dim"))
        terminal.print()


def print_overview(entries: Iterable[Entry]) -> None:
    """A line for each word and for each sense, without examples."""
    clear_progress()
    for entry in entries:
        print(repr(entry))


def print_concordance(usages: Iterable[Mapping[str, Any]]) -> None:
    """A line for each usage, aligned on the target."""
    terminal = console()
    for usage in usages:
        key = ""
        if "possibly_new" in usage and "sense_key" in usage:
            key = plain(f"{usage['sense_key'] or ''}{'?' if usage['possibly_new'] else ''}")
            key = f"{key:23} "
        side = max((terminal.width - 44 - 24 * bool(key)) // 2, 24)
        left = plain(usage["left"])[-side:]
        while cell_len(left) > side:
            left = left[1:]
        target = f"[{plain(usage['target'])}]"
        line = Text.assemble(
            (f"{plain(usage['sense'] or '(none)'):12}", "cyan"),
            f" {usage['probability'] or 0:.2f} {key}" + " " * (side - cell_len(left)) + left,
            (target, "bold"),
            set_cell_size(plain(usage["right"]), max(side + 8 - cell_len(target), 0)),
            (f"  {plain(source(usage))}", "dim"),
        )
        if terminal.is_terminal:
            line.truncate(terminal.width, overflow="ellipsis")
        terminal.print(line, soft_wrap=True)
        if usage.get("reason"):
            print_indented(terminal, 4, (plain(str(usage["reason"])), "dim"))
