"""All that an inventory knows of one word."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.induction.evidence import Evidence
from wsi.induction.tagger import Tagger
from wsi.inventory.history import Revision, revised
from wsi.inventory.insight import Collocate, Insight, ambiguity
from wsi.inventory.senses import Candidate, Entry, Example, Sense
from wsi.vectors.encoders import Space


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
