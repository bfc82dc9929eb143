"""What every method is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.search import BackgroundUsages
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, unknown
from wsi.induction.tagger import Tagger
from wsi.vectors.encoders import Space

if TYPE_CHECKING:
    import networkx

Nodes = dict[str, dict[str, Any]]
Edge = tuple[str, str, dict[str, Any]]

GRANULARITIES = ("coarse", "medium", "fine")


@dataclass(frozen=True, eq=False)
class Evidence:
    """A graph in arrays, since a vocabulary's graphs would not fit in memory as dictionaries."""

    labels: np.ndarray
    columns: dict[str, np.ndarray]  # The nodes' attributes.
    senses: np.ndarray  # Each node's place in the word's list of senses, or -1.
    ends: np.ndarray  # Shape (2, edges).
    measure: str
    values: np.ndarray

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        graph: sparse.sparray,
        *,
        measure: str = "weight",
        **columns: Any,
    ) -> "Evidence":
        """From a symmetric array of `measure`, and a column for each attribute of the nodes."""
        upper = sparse.triu(graph, 1)
        return cls(
            np.array(labels, np.dtypes.StringDType()),
            {name: np.array(column) for name, column in columns.items()},
            np.full(len(labels), -1, np.int16),
            np.array(upper.coords, np.min_scalar_type(len(labels))),
            measure,
            upper.data,
        )

    @classmethod
    def listed(cls, nodes: Nodes, edges: Sequence[Edge]) -> "Evidence":
        """From `nodes` and `edges`. All have the same attributes, apart from `sense`."""
        place, rows = {label: number for number, label in enumerate(nodes)}, list(nodes.values())
        names = [name for row in rows[:1] for name in row if name != "sense"]
        [measure] = edges[0][2] if edges else ["weight"]
        ends = [[place[a] for a, _, _ in edges], [place[b] for _, b, _ in edges]]
        return cls(
            np.array(list(nodes), np.dtypes.StringDType()),
            {name: np.array([row[name] for row in rows]) for name in names},
            np.array([row.get("sense", -1) for row in rows], np.int16),
            np.array(ends, np.min_scalar_type(len(rows))),
            measure,
            np.array([attributes[measure] for _, _, attributes in edges], np.float32),
        )

    @property
    def nodes(self) -> Nodes:
        """Each node's attributes, as JSON values. One that is in no sense has no `sense`."""
        columns = (column.tolist() for column in self.columns.values())
        rows = zip(self.labels.tolist(), self.senses.tolist(), *columns, strict=True)
        return {
            label: dict(zip(self.columns, own, strict=True)) | ({} if at < 0 else {"sense": at})
            for label, at, *own in rows
        }

    @property
    def edges(self) -> list[Edge]:
        labels, rows = (
            self.labels.tolist(),
            zip(*self.ends.tolist(), self.values.tolist(), strict=True),
        )
        return [(labels[a], labels[b], {self.measure: float(f"{v:.5g}")}) for a, b, v in rows]

    def as_json(self) -> dict[str, Any]:
        """The arguments of `listed`."""
        return {"nodes": self.nodes, "edges": self.edges}

    def with_senses(self, members: Sequence[Sequence[str]]) -> "Evidence":
        """The same graph, in which each sense's members are marked."""
        marks = {node: sense for sense, nodes in enumerate(members) for node in nodes}
        senses = list(map(marks.get, self.labels.tolist(), self.senses.tolist()))
        return replace(self, senses=np.array(senses, np.int16))

    def keeping(self, senses: Sequence[int]) -> "Evidence":
        """The same graph for a fit that has only these senses, in this order."""
        place = {int(sense): number for number, sense in enumerate(senses)}
        renumbered = [place.get(sense, -1) for sense in self.senses.tolist()]
        return replace(self, senses=np.array(renumbered, np.int16))

    def to_networkx(self) -> "networkx.Graph":
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.nodes.items())
        graph.add_edges_from(self.edges)
        return graph


@dataclass(frozen=True, kw_only=True)
class Task:
    """What the user asks of every word, and what a method may draw on besides its usages."""

    space: Space
    background: Corpus  # The larger corpus, or else the usages' own.
    senses: int | None = None
    granularity: str = "medium"
    seed: int = 0
    jobs: int | None = None
    borrowed: np.ndarray | None = None  # For a clusterer: vectors of the word in the background.
    lender: BackgroundUsages | None = None

    def expecting(self, words: Iterable[str]) -> "Task":
        """The task for these words, which then share one search of the background."""
        return replace(self, lender=BackgroundUsages(self.background, self.seed, words))

    def __post_init__(self) -> None:
        if self.granularity not in GRANULARITIES:
            raise unknown("granularity", self.granularity, GRANULARITIES)
        if self.senses is not None and self.senses < 1:
            raise WsiError(f"The number of senses must be 1 or more, not {self.senses}.")
        if not 0 <= self.seed < 2**32:
            raise WsiError(f"The seed must lie between 0 and {2**32 - 1}, not {self.seed}.")


@dataclass(frozen=True)
class Fit:
    probabilities: np.ndarray  # Usages by senses; each row sums to one.
    tagger: Tagger
    keywords: Sequence[Sequence[str]] | None = None  # For each sense, if the method has its own.
    evidence: Evidence | None = None
    agreement: float | None = None  # Of a cheap tagger with the model that taught it.

    @property
    def labels(self) -> np.ndarray:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def without_evidence(self) -> int:
        """How many usages got the priors, where there were senses to choose from."""
        same = np.isclose(self.probabilities, self.tagger.priors, rtol=1e-6, atol=0).all(axis=1)
        return int(same.sum()) if len(self.tagger.priors) > 1 else 0

    def keeping(self, senses: np.ndarray) -> "Fit":
        """The fit with only these senses, in this order."""
        probabilities = self.probabilities[:, senses]
        return Fit(
            probabilities / probabilities.sum(axis=1, keepdims=True),
            self.tagger.keeping(senses),
            self.keywords and [self.keywords[sense] for sense in senses],
            self.evidence and self.evidence.keeping(senses.tolist()),
            self.agreement,
        )


class Method(Protocol):
    """A frozen dataclass of settings. It is given one usage or more, none of them a repeat.

    With spaCy only the passages with the targets are parsed, unless it has `needs_whole_parse`.
    """

    def fit(self, usages: Usages, task: Task) -> Fit: ...
