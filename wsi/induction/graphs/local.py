"""Senses as the clusters of a target's local graph (Dorow and Widdows 2003; Biemann 2006)."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import unknown
from wsi.induction.background import with_background
from wsi.induction.contract import Fit, Task
from wsi.induction.evidence import Evidence
from wsi.induction.graphs.cooccurrence import OnCooccurrences
from wsi.induction.graphs.coordination import Coordination, strongest_clusters
from wsi.induction.graphs.markov import check_settings, markov_labels
from wsi.induction.graphs.voting import AS_PUBLISHED, Ballot
from wsi.induction.graphs.whispers import whispers_labels
from wsi.induction.words.members import Profile, grouped, senses_of_members
from wsi.vectors.collocations import log_likelihood
from wsi.vectors.similarity import is_among_best, with_values

GRAPHS = ("cooccurrence", "neighbours", "coordination")
_FEWEST_MEMBERS = 3


@dataclass(frozen=True, kw_only=True)
class _OnLocalGraph(OnCooccurrences):
    """The target is not in its graph, so the words of different senses fall apart.

    Args:
        graph: `cooccurrence` joins the words around the target by log-likelihood, `neighbours`
            its neighbours in the thesaurus by similarity, and `coordination` the nouns that a
            parse has in lists with it.
        edges: Each word is joined to this many others, the strongest.
        neighbours: The size of the graph of neighbours.
        n1, n2: The graph of coordination has the target's n1 nouns, and n2 of each of those.
    """

    graph: str = "cooccurrence"
    edges: int = 12
    neighbours: int = 300
    n1: int = 20
    n2: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.graph not in GRAPHS:
            raise unknown("graph", self.graph, GRAPHS)

    @property
    def needs_whole_parse(self) -> bool:
        return self.graph != "cooccurrence"

    def fit(self, usages: Usages, task: Task) -> Fit:
        if self.graph == "neighbours":
            return self._on_neighbours(usages, task)
        if self.graph == "coordination":
            return self._on_coordination(usages, task)
        contexts = self.contexts(usages, task)
        graph = significant_edges(contexts.together(), contexts.voters.shape[0], self.edges)
        clusters = np.where(np.diff(graph.indptr) > 0, self.labels(graph, task.seed), -1)
        words = contexts.words
        evidence = Evidence.of(words["label"].to_list(), graph, count=words["count"])
        return self.elect(usages, contexts, Ballot(clusters, contexts.typicality, evidence), task)

    def _on_neighbours(self, usages: Usages, task: Task) -> Fit:
        profile = Profile.of(usages, task, "lin", self.enough)
        rows, similarities = profile.neighbours(self.neighbours)
        graph, words = profile.thesaurus.graph(rows, self.edges), profile.thesaurus.table[rows]
        evidence = Evidence.of(words["label"].to_list(), graph, similarity=similarities)
        clusters = grouped(self.labels(graph, task.seed), _FEWEST_MEMBERS)
        return senses_of_members(usages, words, clusters, evidence, task, merge=self.merge)

    def _on_coordination(self, usages: Usages, task: Task) -> Fit:
        pools = with_background(usages, task, self.enough)
        pools = [pool for pool in pools if pool.corpus.is_parsed] or pools
        corpus = pools[-1].corpus
        lists = Coordination.of(corpus)
        graph, (ties, is_other) = lists.graph, lists.ties(pools[-1])
        labels_of = partial(self.labels, seed=task.seed)
        found = strongest_clusters(graph, ties, is_other, labels_of, self.n1, self.n2)
        rows = np.concatenate([np.zeros(0, int), *found])
        rows = rows[np.argsort(-ties[rows], kind="stable")]
        words = corpus.vocabulary.words[lists.words[rows]]
        evidence = Evidence.of(words["label"].to_list(), graph[rows][:, rows], count=ties[rows])
        clusters = [np.flatnonzero(np.isin(rows, cluster)) for cluster in found]
        return senses_of_members(usages, words, clusters, evidence, task, merge=self.merge)

    def labels(self, graph: sparse.csr_array, seed: int) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class MarkovSenses(_OnLocalGraph):
    """Markov clustering of the local graph."""

    inflation: float = 2.0
    expansion: int = 2

    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "dorow": AS_PUBLISHED
        | {"graph": "coordination", "n1": 20, "n2": 10, "inflation": 2, "expansion": 2}
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        check_settings(self.inflation, self.expansion)

    def labels(self, graph: sparse.csr_array, seed: int) -> np.ndarray:
        return markov_labels(graph, self.inflation, self.expansion)


@dataclass(frozen=True, kw_only=True)
class WhispersSenses(_OnLocalGraph):
    """Chinese Whispers on the local graph."""

    iterations: int = 20

    papers: ClassVar[dict[str, dict[str, Any]]] = {"biemann": AS_PUBLISHED}

    def labels(self, graph: sparse.csr_array, seed: int) -> np.ndarray:
        return whispers_labels(graph, self.iterations, seed)


def significant_edges(together: sparse.coo_array, contexts: int, edges: int) -> sparse.csr_array:
    """Each word's strongest ties by log-likelihood, among pairs that meet more than once."""
    counts, frequencies = together.tocsr(), together.diagonal()
    rows, columns = counts.tocoo().coords
    strength = log_likelihood(counts.data, frequencies[rows], frequencies[columns], contexts)
    strength *= (rows != columns) & (counts.data > 1)
    graph = with_values(counts, strength * is_among_best(counts, strength, edges))
    return graph.maximum(graph.T)
