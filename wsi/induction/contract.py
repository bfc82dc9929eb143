"""What every method is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import sparse

from wsi.clustering.base import check_options
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.search import BackgroundUsages
from wsi.corpus.usages import Usages
from wsi.induction.tagger import Tagger
from wsi.vectors.encoders import Space

if TYPE_CHECKING:
    import networkx

Nodes = dict[str, dict[str, Any]]
Edge = tuple[str, str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Evidence:
    """The graph of words from which a method drew its senses.

    It is held in arrays, since a vocabulary's graphs would not fit in memory as dictionaries.
    """

    labels: np.ndarray  # The nodes' names.
    columns: dict[str, np.ndarray]  # The nodes' attributes.
    senses: np.ndarray  # Each node's place in the word's list of senses, or -1.
    ends: np.ndarray  # The two nodes of each edge, shape (2, edges).
    measure: str  # What the edges' values are, such as `weight` or `distance`.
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
        """Build it from a symmetric array of `measure`, and a column for each node attribute."""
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
        """Build it from nodes and edges that all have the same attributes, apart from `sense`."""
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
        """Each edge's two nodes and its attributes, as JSON values."""
        labels = self.labels.tolist()
        rows = zip(*self.ends.tolist(), self.values.tolist(), strict=True)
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
        """Return the same graph in networkx."""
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
    more_usages: BackgroundUsages | None = None  # Finds a word in the background.

    def expecting(self, words: Iterable[str]) -> "Task":
        """Return the task for these words, which then share one search of the background."""
        return replace(self, more_usages=BackgroundUsages(self.background, self.seed, words))

    def __post_init__(self) -> None:
        check_options(self.senses, self.granularity, self.seed)


@dataclass(frozen=True)
class Fit:
    """A method's result for one word."""

    probabilities: np.ndarray  # Usages by senses; each row sums to one.
    tagger: Tagger
    keywords: Sequence[Sequence[str]] | None = None  # For each sense, if the method has its own.
    evidence: Evidence | None = None
    agreement: float | None = None  # How often the tagger agrees with the model that it imitates.

    @property
    def labels(self) -> np.ndarray:
        """Each usage's most probable sense."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def without_evidence(self) -> int:
        """How many usages got the priors, where there were senses to choose from."""
        same = np.isclose(self.probabilities, self.tagger.priors, rtol=1e-6, atol=0).all(axis=1)
        return int(same.sum()) if len(self.tagger.priors) > 1 else 0

    def extend(self, sample: Usages, usages: Usages, space: Space) -> np.ndarray:
        """Return the probabilities of all `usages`, given the `sample` of them that was fitted."""
        if len(sample) == len(usages):
            return self.probabilities
        probabilities = self.tagger.tag(usages, space)
        probabilities[np.isin(usages.first, sample.first)] = self.probabilities
        return probabilities

    def keeping(self, senses: np.ndarray) -> "Fit":
        """Return the fit with only these senses, in this order."""
        probabilities = self.probabilities[:, senses]
        return Fit(
            probabilities / probabilities.sum(axis=1, keepdims=True),
            self.tagger.keeping(senses),
            self.keywords and [self.keywords[sense] for sense in senses],
            self.evidence and self.evidence.keeping(senses.tolist()),
            self.agreement,
        )


class Method(Protocol):
    """A way to find senses: a frozen dataclass of settings, with `fit`.

    It may also have:
        papers: The settings of each publication, for `--set paper=`.
        needs_whole_parse: True if spaCy must parse all passages, not only those with a target.
        pinned, prepare: See the functions of these names in `fitting`.
    """

    def fit(self, usages: Usages, task: Task) -> Fit:
        """Find the senses of one word. There is at least one usage, and none is a repeat."""
