"""What every method is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import sparse

from wsi.clustering.base import check_options
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.search import BackgroundUsages
from wsi.corpus.usages import Usages
from wsi.induction.tagger import SenseTree, Tagger, labels_of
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
    # If the method is given one class of the grammar: its share, and a test of further usages.
    share: float = 1.0
    is_in_class: Callable[[Usages], np.ndarray] | None = None

    def expecting(self, words: Iterable[str]) -> "Task":
        """Return the task for these words, which then share one search of the background."""
        return replace(self, more_usages=BackgroundUsages(self.background, words))

    def __post_init__(self) -> None:
        check_options(self.senses, self.granularity, self.seed)


@dataclass(frozen=True)
class Fit:
    """A method's result for some usages: their finest senses, and how those nest."""

    probabilities: np.ndarray  # Usages by senses. A row sums to one, or to `UNASSIGNED` or less.
    tagger: Tagger
    keywords: Sequence[Sequence[str]] | None = None  # For each sense, if the method has its own.
    evidence: Evidence | None = None
    agreement: float | None = None  # How often the tagger agrees with the model that it imitates.
    # Two rows, which label each sense with its coarse and its medium sense. None if all are alike.
    parents: np.ndarray | None = None
    has_substitutes: bool = False  # Whether the keywords could stand in the target's place.

    @property
    def labels(self) -> np.ndarray:
        """Each usage's nearest sense."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def levels(self) -> np.ndarray:
        """Three rows, which label each sense at the coarse, the medium and the fine level."""
        fine = np.arange(self.probabilities.shape[1])
        return np.array([*([fine, fine] if self.parents is None else self.parents), fine])

    @property
    def has_no_evidence(self) -> np.ndarray:
        """Whether each usage got the priors, where there were senses to choose from."""
        same = np.isclose(self.probabilities, self.tagger.priors, rtol=1e-6, atol=0).all(axis=1)
        return np.asarray(same & (len(self.tagger.priors) > 1))

    def keeping(self, senses: np.ndarray) -> "Fit":
        """Return the fit with only these senses, in this order."""
        kept = self.probabilities[:, senses] + 1e-300
        totals = self.probabilities.sum(axis=1, keepdims=True)
        return Fit(
            kept * (totals / kept.sum(axis=1, keepdims=True)),
            self.tagger.keeping(senses),
            self.keywords and [self.keywords[sense] for sense in senses],
            self.evidence and self.evidence.keeping(senses.tolist()),
            self.agreement,
            None if self.parents is None else self.parents[:, senses],
            self.has_substitutes,
        )


@dataclass(frozen=True)
class WordFit:
    """A word's tree of senses, and the usages that it was fitted on."""

    usages: Usages  # A random sample and, of a frequent word, some unusual usages besides.
    is_sampled: np.ndarray  # Whether each is in the random sample, which alone counts in shares.
    repeats: np.ndarray  # Whether each repeats another, and so counts in nothing.
    probabilities: np.ndarray  # Usages by the tree's leaves.
    tree: SenseTree
    without_evidence: int  # How many sampled usages got the priors.
    keywords: Sequence[Sequence[str]]  # For each leaf; empty unless the method has its own.
    evidence: Evidence | None  # For the main class. Its nodes are marked with leaves.
    agreement: float | None
    has_substitutes: bool

    def labels(self, level: str = "medium") -> np.ndarray:
        """Return each usage's sense at a level, or -1 if it is unassigned."""
        return labels_of(self.tree.at(level, self.probabilities))

    def extend(self, usages: Usages, space: Space) -> np.ndarray:
        """Return the leaves' probabilities for `usages`, among which are all that were fitted."""
        if len(usages) == len(self.usages):
            return self.probabilities
        probabilities = self.tree.tag(usages, space)
        probabilities[np.isin(usages.first, self.usages.first)] = self.probabilities
        return probabilities


class Method(Protocol):
    """A way to find senses: a frozen dataclass of settings, with `fit`.

    It may also have:
        grammar: True if it is to be fitted on each part of speech and on the names apart.
        papers: The settings of each publication, for `--set paper=`.
        needs_whole_parse: True if spaCy must parse all passages, not only those with a target.
        pinned, prepare: See the functions of these names in `fitting`.
    """

    def fit(self, usages: Usages, task: Task) -> Fit:
        """Find the senses of one word. There is at least one usage, and none is a repeat."""
