"""All that an inventory knows of one word, and the log of its edits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.induction.contract import Evidence
from wsi.induction.tagger import Tagger
from wsi.inventory.diagnostics import Collocate, Insight, ambiguity
from wsi.inventory.entry import Candidate, Entry, Example, Sense
from wsi.text import counted
from wsi.vectors.encoders import Space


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


def sense_from_json(fields: Mapping[str, Any]) -> Sense:
    lists = {
        "examples": [Example(**example) for example in fields["examples"]],
        "wordnet": [Candidate(**candidate) for candidate in fields["wordnet"]],
    }
    return Sense(**{**fields, **lists})


@dataclass(frozen=True, eq=False)
class Baseline:
    """A sense as it was before edits changed its usages."""

    card: Sense
    stability: float
    members: np.ndarray  # Whether each of the usages as induced was in it.

    def as_json(self) -> dict[str, Any]:
        members = (self.members.astype(np.uint8) + ord("0")).tobytes().decode()
        return {"card": asdict(self.card), "stability": self.stability, "members": members}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Baseline":
        members = np.frombuffer(fields["members"].encode(), np.uint8) == ord("1")
        return cls(sense_from_json(fields["card"]), fields["stability"], members)


@dataclass(frozen=True)
class Word:
    target: Target
    entry: Entry
    tagger: Tagger
    evidence: Evidence | None = None
    insight: Insight | None = None
    # After edits:
    induced: Sequence[str] = ()  # The senses that `tagger` gives,
    revisions: Sequence[Sequence[Revision]] = ()  # and what each step did to them.
    baselines: Mapping[str, Baseline] = field(default_factory=dict)  # By the sense's id.

    @property
    def ids(self) -> list[str]:
        return [sense.id for sense in self.entry]

    @property
    def ambiguity(self) -> float | None:
        """How clearly the word has several senses, from 0 to 1."""
        if not self.insight:
            return None
        count = np.count_nonzero(~self.insight.repeats)
        return ambiguity([count * sense.share for sense in self.entry], self.insight.stability)

    def as_json(self) -> dict[str, Any]:
        entry = self.entry.as_json()
        if not self.insight:
            return entry
        pairs = zip(entry["senses"], self.insight.stability, strict=True)
        senses = [sense | {"stability": stability} for sense, stability in pairs]
        return entry | {"senses": senses, "ambiguity": self.ambiguity}

    def labels(self, usages: pl.DataFrame) -> np.ndarray:
        """The place of each usage's sense."""
        return usages["sense"].replace_strict(self.ids, range(len(self.entry))).to_numpy()

    def collocates(self, labels: np.ndarray, sense: int) -> list[list[Collocate]]:
        """A sense's collocates before and after the target, if the run holds them."""
        if not self.insight:
            return []
        scale = self.entry.usages / (len(labels) + self.entry.dropped)
        return [self.insight.collocates(labels == sense, side, scale) for side in (0, 1)]

    def probabilities(self, usages: Usages, space: Space) -> np.ndarray:
        found = self.tagger.tag(usages, space)
        if not self.revisions:
            return found
        columns = dict(zip(self.induced, found.T, strict=True))
        for step in filter(None, self.revisions):
            columns = revised(columns, step, usages, space)
        return np.column_stack([columns.get(sense, np.zeros(len(found))) for sense in self.ids])


class SenseIds:
    """The ids of several words' senses, by the word's number and the label. -1 gives null."""

    def __init__(self, ids: Sequence[Sequence[str]]) -> None:
        self._flat = pl.Series([None, *(id_ for own in ids for id_ in own)], dtype=pl.String)
        self._starts = np.cumsum([1, *map(len, ids)])

    def of(self, words: np.ndarray, labels: np.ndarray) -> pl.Series:
        return self._flat.gather(np.where(labels < 0, 0, self._starts[words] + labels))
