"""All that an inventory knows of one word, and the log of its edits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from wsi.clustering.base import GRANULARITIES
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.induction.contract import Evidence
from wsi.induction.tagger import UNASSIGNED, SenseTree, Tagger, labels_of
from wsi.inventory.diagnostics import Collocate, Diagnostics, ambiguity
from wsi.inventory.entry import Entry, Sense
from wsi.inventory.hierarchy import Hierarchy, nodes_at, senses_at
from wsi.text import counted
from wsi.vectors.encoders import Space

NO_SENSE = "unassigned"  # Stands for an unassigned usage's sense in edits. Real ids have a dot.
# How usages are labelled before they get their senses' ids. A `label` of -1 is no sense, and
# `nearest` is -1 unless the usage is unassigned. Subsenses count from 1, and 0 is none.
LABELS = np.dtype(
    [("label", "<i2"), ("probability", "<f8"), ("subsense", "<i2"), ("nearest", "<i2")]
)
_DROPPED = -2


@dataclass(frozen=True)
class Step:
    """A change to one word's senses, in enough detail to make it again."""

    word: str
    action: str  # rename, merge, split, open, drop or move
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
            "open": f"Opened {senses} into {into}",
            "drop": f"Dropped {senses}",
            "move": f"Moved {counted(len(self.moves), 'usage')} to {into}{origin}",
        }[self.action]


Edit = list[Step]  # The steps of one command, which one undo takes back.
Reversal = dict[str, Any]  # The values that a step overwrote, as JSON.


@dataclass(frozen=True)
class History:
    """The log of an inventory's edits, with what is needed to undo them."""

    edits: Sequence[Edit] = ()
    # Each edited word and its usages, as they were induced.
    originals: "Mapping[str, tuple[Word, pl.DataFrame]]" = field(default_factory=dict)
    undone: Sequence[Edit] = ()  # Not stored. Saving may drop these edits from an earlier run.
    # What undoes each word's latest steps. Steps from runs of formats 1 and 2 have none.
    reversals: Mapping[str, Sequence[Reversal]] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        """The steps of all edits, the oldest first."""
        return [step for edit in self.edits for step in edit]

    def lines(self) -> list[str]:
        """Return a line of text for each edit."""
        return ["; ".join(map(str, edit)) for edit in self.edits]

    def overruled(
        self, probabilities: np.ndarray, usages: pl.DataFrame, word: "Word", own: pl.DataFrame
    ) -> np.ndarray:
        """Return the tagger's `probabilities` of `usages`, corrected by the user's edits.

        A usage that the run holds (`own`) gets the sense that it has there, and a dropped one none.
        """
        context = ("left", "target", "right")
        answers: dict[tuple[str, ...], tuple[int, float]] = {}
        original = self.originals[word.entry.word][1]
        for table, labels in (
            (original, np.full(len(original), _DROPPED)),
            (own, word.labels(own)),
        ):
            # Of usages with the same context, the most probable wins; a moved one is certain.
            rows = zip(
                table["probability"].fill_null(0),
                labels,
                table.select("id", *context).rows(),
                strict=True,
            )
            for probability, label, row in sorted(rows):
                answers[row] = answers[row[1:]] = (label, probability)
        probabilities = probabilities.copy()
        for row, found in zip(usages.select("id", *context).rows(), probabilities, strict=True):
            if answer := answers.get(row) or answers.get(row[1:]):
                label, probability = answer
                if label >= 0:
                    found[:] = _favouring(found, label, probability)
                else:
                    found *= 0 if label == _DROPPED else UNASSIGNED / max(found.sum(), UNASSIGNED)
        return probabilities


def _favouring(found: np.ndarray, sense: int, probability: float) -> np.ndarray:
    """Return one usage's probabilities, shifted if need be so that `sense` is the likeliest."""
    if probability < 1 and found[sense] > max(
        np.delete(found, sense).max(initial=0), 1 - found.sum()
    ):
        return found
    weight = max(probability, 0.51)
    return np.asarray((1 - weight) * found + weight * (np.arange(len(found)) == sense))


@dataclass(frozen=True)
class Revision:
    """How an edit passes a sense's probability on when new text is tagged.

    It goes to one destination (rename, merge), to none (drop), or to several, among which
    `tagger` divides it (split, move), or else the tree, given each one's `leaves` (open).
    """

    source: str
    destinations: list[str]
    tagger: Tagger | None = None
    leaves: list[list[int]] | None = None


def revised(
    columns: Mapping[str, np.ndarray],
    revisions: Sequence[Revision],
    usages: Usages,
    space: Space,
    of_leaves: np.ndarray,
) -> dict[str, np.ndarray]:
    """Apply one step's revisions to each sense's probabilities, at once, since senses may swap."""
    after = {sense: columns[sense] for sense in columns.keys() - {r.source for r in revisions}}
    for revision in revisions:
        whole = columns.get(revision.source, np.zeros(len(usages)))
        parts: Any = revision.tagger.tag(usages, space).T if revision.tagger else [1.0]
        if revision.leaves:
            rival = np.max([0 * whole, *after.values()], axis=0)
            parts = _opened(of_leaves, revision.leaves, whole, rival)
        for sense, part in zip(revision.destinations, parts, strict=False):
            after[sense] = after.get(sense, 0) + whole * part
    return after


def _opened(
    of_leaves: np.ndarray, leaves: list[list[int]], whole: np.ndarray, rival: np.ndarray
) -> np.ndarray:
    """Return each subsense's part of a sense's probability, shape (subsenses, usages).

    The best subsense gets all where the usage would otherwise be lost to a `rival` sense.
    """
    parts = np.array([of_leaves[:, own].sum(axis=1) for own in leaves]) + 1e-300
    parts /= parts.sum(axis=0)
    is_lost = (whole >= rival) & (whole * parts.max(axis=0) <= rival)
    return np.where(is_lost, np.equal.outer(np.arange(len(parts)), parts.argmax(axis=0)), parts)


@dataclass(frozen=True, eq=False)
class Baseline:
    """A sense as it was before edits changed its usages, so that moving them back restores it."""

    card: Sense
    stability: float
    members: np.ndarray  # Whether each of the usages as induced was in it.

    def as_json(self) -> dict[str, Any]:
        """Return the baseline as JSON values."""
        members = (self.members.astype(np.uint8) + ord("0")).tobytes().decode()
        return {"card": asdict(self.card), "stability": self.stability, "members": members}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Baseline":
        """Make a baseline from what `as_json` returned."""
        members = np.frombuffer(fields["members"].encode(), np.uint8) == ord("1")
        return cls(Sense.from_json(fields["card"]), fields["stability"], members)


@dataclass(frozen=True)
class Word:
    """A target with its entry, the tagger that labels new usages, and what edits have changed."""

    target: Target
    entry: Entry
    tagger: SenseTree
    evidence: Evidence | None = None
    diagnostics: Diagnostics | None = None
    level: str = "medium"  # The level of the tree that the entry shows.
    hierarchy: Hierarchy | None = None  # Runs before format 4 have only the one level.
    # After edits:
    induced: Sequence[str] = ()  # The senses that `tagger` gives,
    revisions: Sequence[Sequence[Revision]] = ()  # and what each step did to them.
    baselines: Mapping[str, Baseline] = field(default_factory=dict)  # By the sense's id.

    @property
    def ids(self) -> list[str]:
        """The ids of the senses, in their order."""
        return [sense.id for sense in self.entry]

    @property
    def ambiguity(self) -> float | None:
        """How clearly the word has several senses, from 0 to 1."""
        if not self.diagnostics:
            return None
        count = np.count_nonzero(~self.diagnostics.repeats)
        sizes = [count * sense.share for sense in self.entry]
        classes = [(sense.kind == "name", sense.pos) for sense in self.entry]
        return ambiguity(sizes, self.diagnostics.stability, classes)

    def at(self, level: str) -> "Word":
        """Return the word as it was induced, with the senses of a level of its tree."""
        hierarchy, tree = self.hierarchy, self.tagger
        assert hierarchy and not self.revisions, "the inventory checks both"
        mapped = {tuple(sense.leaves): sense for sense in self.entry}
        senses = [
            sense.with_wordnet_match(mapped.get(tuple(sense.leaves), sense))
            for sense in senses_at(tree, hierarchy.cards, level, self.entry.word)
        ]
        word = replace(self, entry=replace(self.entry, senses=senses), level=level)
        return word if nodes_at(tree, level) == list(mapped) else word.with_statistics()

    def with_statistics(self) -> "Word":
        """Return the word as induced, with the stability and the graph's marks of its level."""
        hierarchy, evidence, diagnostics = self.hierarchy, self.evidence, self.diagnostics
        assert hierarchy and diagnostics, "every fitted word has both"
        if evidence:
            marks = np.append(self.tagger.senses(self.level), -1)[hierarchy.marks]
            evidence = replace(evidence, senses=marks.astype(np.int16))
        labels = hierarchy.labels(self.tagger, self.level)
        diagnostics = diagnostics.with_stability(labels, len(self.entry))
        return replace(self, evidence=evidence, diagnostics=diagnostics)

    def as_json(self) -> dict[str, Any]:
        """Return the entry as JSON values, with its ambiguity and each sense's stability."""
        entry = self.entry.as_json()
        if not self.diagnostics:
            return entry
        pairs = zip(entry["senses"], self.diagnostics.stability, strict=True)
        senses = [sense | {"stability": stability} for sense, stability in pairs]
        return entry | {"senses": senses, "ambiguity": self.ambiguity}

    def labels(self, usages: pl.DataFrame) -> np.ndarray:
        """Return the index of the sense of each row of a table of usages; -1 if it has none."""
        found = usages["sense"].replace_strict(
            self.ids, range(len(self.entry)), return_dtype=pl.Int64
        )
        return found.fill_null(-1).to_numpy()

    def induced_labels(self) -> np.ndarray:
        """Return the `LABELS` of the usages that the run holds of a word without edits."""
        hierarchy = self.hierarchy
        assert hierarchy, "every fitted word has one"
        nearest = self.tagger.senses(self.level)[hierarchy.leaves]
        probabilities = hierarchy.probabilities[:, GRANULARITIES.index(self.level)]
        of_leaves = np.equal.outer(hierarchy.leaves, np.arange(len(self.tagger.leaves)))
        return self.labelled(nearest, probabilities, hierarchy.is_unassigned, of_leaves)

    def labelled(
        self,
        nearest: np.ndarray,
        probabilities: np.ndarray,
        is_unassigned: np.ndarray,
        of_leaves: np.ndarray,
    ) -> np.ndarray:
        """Return the `LABELS` of some usages, each with the likeliest subsense of its sense.

        Args:
            nearest: The index of each usage's likeliest sense,
            probabilities: its probability,
            is_unassigned: and whether the usage is too far from it.
            of_leaves: The probabilities of the tree's leaves.
        """
        found = np.zeros(len(nearest), LABELS)
        found["label"] = np.where(is_unassigned, -1, nearest)
        found["nearest"] = np.where(is_unassigned, nearest, -1)
        found["probability"] = probabilities
        for place, sense in enumerate(self.entry):
            if sense.subsenses and (rows := found["label"] == place).any():
                own = of_leaves[rows]
                parts = [own[:, each.leaves].sum(axis=1) for each in sense.subsenses]
                found["subsense"][rows] = np.argmax([np.zeros(len(own)), *parts], axis=0)
        return found

    def collocates(self, labels: np.ndarray, sense: int) -> list[list[Collocate]]:
        """Return a sense's collocates before and after the target, if the run holds them."""
        if not self.diagnostics:
            return []
        scale = self.entry.usages / (len(labels) + self.entry.dropped)
        return [self.diagnostics.collocates(labels == sense, side, scale) for side in (0, 1)]

    def probabilities(
        self, usages: Usages, space: Space, of_leaves: np.ndarray | None = None
    ) -> np.ndarray:
        """Tag usages, and return an array of usages by the senses that the edits have left.

        `of_leaves` is the tagger's result, if the caller has it already.
        """
        of_leaves = self.tagger.tag(usages, space) if of_leaves is None else of_leaves
        found = self.tagger.at(self.level, of_leaves)
        if not self.revisions:
            return found
        columns = dict(zip(self.induced, found.T, strict=True))
        columns[NO_SENSE] = np.where(labels_of(of_leaves) < 0, 1 - found.sum(axis=1), 0)
        for step in filter(None, self.revisions):
            columns = revised(columns, step, usages, space, of_leaves)
        return np.column_stack([columns.get(sense, np.zeros(len(found))) for sense in self.ids])


class SenseIds:
    """The sense ids of several words, for looking up many at once."""

    def __init__(self, ids: Sequence[Sequence[str]]) -> None:
        self._flat = pl.Series([None, *(id_ for own in ids for id_ in own)], dtype=pl.String)
        self._starts = np.cumsum([1, *map(len, ids)])

    def of(self, words: np.ndarray, labels: np.ndarray) -> pl.Series:
        """Return the id for each word's number and label. The label -1 gives null."""
        return self._flat.gather(np.where(labels < 0, 0, self._starts[words] + labels))

    def columns(self, words: np.ndarray, labels: Any) -> dict[str, pl.Series]:
        """Return the `LABEL_COLUMNS` for each word's number and row of `LABELS`."""
        own = pl.DataFrame({name: np.array(labels[name]) for name in LABELS.names or ()})
        sense = self.of(words, own["label"].to_numpy())
        return own.select(
            sense=sense,
            probability=pl.when(pl.col("label") >= 0).then("probability"),
            subsense=pl.when(pl.col("subsense") > 0).then(pl.format("{}.{}", sense, "subsense")),
            nearest_sense=self.of(words, own["nearest"].to_numpy()),
        ).to_dict()
