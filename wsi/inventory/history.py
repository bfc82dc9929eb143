"""The log of an inventory's edits, and how tagging follows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wsi.corpus.usages import Usages
from wsi.induction.tagger import Tagger
from wsi.text import counted
from wsi.vectors.encoders import Space

if TYPE_CHECKING:
    from wsi.inventory.word import Word


@dataclass(frozen=True)
class Step:
    """A change to one word, in enough detail to make it again."""

    word: str
    action: str  # rename, merge, split, drop or move
    senses: list[str] = field(default_factory=list)
    into: list[str] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)  # Each usage's new sense, by its id.
    sheet: str = ""  # The name of the file that the moves came from,
    sheet_id: str = ""  # and a hash of its path, which tells it from others of that name.

    def __str__(self) -> str:
        senses, into = " and ".join(self.senses), " and ".join(self.into)
        origin = f", as in {self.sheet}" if self.sheet else ""
        return {
            "rename": f"Renamed {senses} to {into}",
            "merge": f"Merged {senses} into {into}",
            "split": f"Split {senses} into {into}",
            "drop": f"Dropped {senses}",
            "move": f"Moved {counted(len(self.moves), 'usage')} to {into}{origin}",
        }[self.action]


Edit = list[Step]  # What one command did, and one undo takes back.
Reversal = dict[str, Any]  # What a step overwrote.


@dataclass(frozen=True)
class History:
    edits: Sequence[Edit] = ()
    originals: "Mapping[str, tuple[Word, pl.DataFrame]]" = field(default_factory=dict)
    undone: Sequence[Edit] = ()  # Not saved. It tells an undo from a new run, when saving.
    # For each word's latest steps. Those made in formats 1 and 2 have none.
    reversals: Mapping[str, Sequence[Reversal]] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return [step for edit in self.edits for step in edit]

    def lines(self) -> list[str]:
        return ["; ".join(map(str, edit)) for edit in self.edits]

    def overruled(
        self, probabilities: np.ndarray, usages: pl.DataFrame, word: "Word", own: pl.DataFrame
    ) -> np.ndarray:
        """Usages that the run holds (`own`) or has dropped are tagged as the edits left them."""
        context = ("left", "target", "right")
        answers: dict[tuple[str, ...], tuple[int, float]] = {}
        original = self.originals[word.entry.word][1]
        for table, labels in ((original, np.full(len(original), -1)), (own, word.labels(own))):
            # Of usages with the same context, the surest wins; a moved one is certain.
            rows = zip(
                table["probability"], labels, table.select("id", *context).rows(), strict=True
            )
            for probability, label, row in sorted(rows):
                answers[row] = answers[row[1:]] = (label, probability)
        probabilities = probabilities.copy()
        for row, found in zip(usages.select("id", *context).rows(), probabilities, strict=True):
            if answer := answers.get(row) or answers.get(row[1:]):
                label, probability = answer
                found[:] = 0 if label < 0 else _favouring(found, label, probability)
        return probabilities


def _favouring(found: np.ndarray, sense: int, probability: float) -> np.ndarray:
    if probability < 1 and found[sense] > max(
        np.delete(found, sense).max(initial=0), 1 - found.sum()
    ):
        return found
    weight = max(probability, 0.51)
    return np.asarray((1 - weight) * found + weight * (np.arange(len(found)) == sense))


@dataclass(frozen=True)
class Revision:
    """A sense's probability goes to others: to one, to none, or as a tagger divides it."""

    source: str
    destinations: list[str]
    tagger: Tagger | None = None


def revised(
    columns: Mapping[str, np.ndarray], revisions: Sequence[Revision], usages: Usages, space: Space
) -> dict[str, np.ndarray]:
    """Each sense's probabilities after one step's revisions, all at once: senses may swap."""
    after = {sense: columns[sense] for sense in columns.keys() - {r.source for r in revisions}}
    for revision in revisions:
        whole = columns.get(revision.source, np.zeros(len(usages)))
        parts = revision.tagger.tag(usages, space).T if revision.tagger else [1.0]
        for sense, part in zip(revision.destinations, parts, strict=False):
            after[sense] = after.get(sense, 0) + whole * part
    return after
