"""Which run a sheet comes from. Usages have the same ids in every run on a corpus."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from wsi.corpus.language import fold
from wsi.inventory.inventory import Inventory
from wsi.inventory.original import Original
from wsi.text import plain
from wsi.work.cache import digest


@dataclass(frozen=True)
class Row:
    """The cells of a sheet's row. Those of a missing column are empty."""

    line: int
    usage: str
    sense: str
    exported_sense: str
    mark: str
    context: str


def run_mark(inventory: Inventory, word: str, table: pl.DataFrame) -> str:
    """Stands for the settings and for a word's usages as induced, so edits do not change it."""
    _, table = inventory.history.originals.get(word, (None, table))
    content = [table[name].to_list() for name in ("id", "sense", "left")]
    return "run-" + digest([sorted(inventory.settings.items()), content])[:12]


def senses_held(inventory: Inventory, words: Iterable[str]) -> dict[str, set[str]]:
    """Each usage's senses so far, in lower case. After a split, all the parts count."""
    held: dict[str, set[str]] = {}
    for word in words:
        table = Original.of(inventory, word).table
        own = {usage: {fold(sense)} for usage, sense in table.select("id", "sense").rows()}
        for step in (step for step in inventory.history.steps if step.word == word):
            for usage, sense in step.moves.items():
                own[usage].add(fold(sense))
            sources, heirs = set(map(fold, step.senses)), set(map(fold, step.into))
            for senses in own.values() if sources else ():
                if senses & sources:
                    senses |= heirs
        held |= own
    return held


def foreign_row(
    inventory: Inventory, words: Sequence[str], rows: Sequence[Row], held: Mapping[str, set[str]]
) -> tuple[Row, str] | None:
    """A row that shows the sheet to be another run's, and the reason."""
    tables = {word: Original.of(inventory, word).table for word in words}
    marks = {run_mark(inventory, word, table) for word, table in tables.items()}
    for row in rows:
        if row.mark and row.usage and fold(row.mark) not in marks:
            return row, "its senses were induced from other text or with other settings"

    # Without a mark, the content must tell. A few odd rows are slips, or edits that were undone.
    unmarked = [row for row in rows if not row.mark and row.usage in held]
    contexts = {
        usage: _letters(left + right)
        for table in (tables.values() if unmarked else ())
        for usage, left, right in table.select("id", "left", "right").rows()
    }
    quoted = [row for row in unmarked if row.context]
    other = [row for row in quoted if _letters(row.context) != contexts[row.usage]]
    if 2 * len(other) > len(quoted):
        return other[0], f"{other[0].usage} has another context here"
    exported = [row for row in unmarked if row.exported_sense]
    other = [row for row in exported if fold(row.exported_sense) not in held[row.usage]]
    sizes, odd = (Counter(row.exported_sense for row in own) for own in (exported, other))
    for row in other:
        if 2 * odd[row.exported_sense] > sizes[row.exported_sense]:
            return row, f"{row.usage} was exported as {row.exported_sense}, which it is not here"
    return None


def _letters(text: str) -> str:
    """What survives any spreadsheet program and encoding."""
    return re.sub("[^A-Za-z]", "", plain(text))
