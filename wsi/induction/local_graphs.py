"""Senses as the clusters of a target's local graph (Dorow and Widdows 2003; Biemann 2006)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.clustering.graphs import check_settings, markov_labels, whispers_labels
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, unknown
from wsi.induction.contexts import with_background
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.cooccurrence_graph import AS_PUBLISHED, CooccurrenceMethod, WordClusters
from wsi.induction.word_clusters import TargetProfile, members_by_label, senses_by_topic
from wsi.vectors.collocations import log_likelihood
from wsi.vectors.encoders import once
from wsi.vectors.space import Arrays, cached_arrays
from wsi.vectors.thesaurus import is_among_best, with_values

_MAX_SENSES = 20

GRAPHS = ("cooccurrence", "neighbours", "coordination")
_MIN_MEMBERS = 3


@dataclass(frozen=True, eq=False)
class Coordination:
    """How often the nouns of a corpus are listed together."""

    words: np.ndarray  # The graph's nodes, as rows of the vocabulary.
    graph: sparse.csr_array
    tokens: np.ndarray  # In order, the position of a noun for each other noun in its list,
    partners: np.ndarray  # and that other noun's node.

    @classmethod
    def of(cls, corpus: Corpus) -> "Coordination":
        """Build a parsed corpus's graph, or return the one built before."""
        if not corpus.is_parsed:
            raise WsiError(
                "The graph of coordinated nouns needs a parse. "
                "Use CoNLL-U files or --spacy MODEL, or --set graph=neighbours."
            )

        def make() -> Coordination:
            pairs = cached_arrays(corpus, ["conjuncts"], lambda: _conjuncts(corpus))["pairs"]
            pairs = pairs[:, np.argsort(pairs[0], kind="stable")]
            words, nodes = np.unique(corpus.words_at(pairs), return_inverse=True)
            nodes = nodes.reshape(pairs.shape)
            edges = nodes[:, nodes[0] != nodes[1]]
            graph = sparse.csr_array((np.ones(edges.shape[1]), tuple(edges)), (len(words),) * 2)
            return cls(words, graph, pairs[0].copy(), nodes[1].copy())

        return once(corpus, "coordination", make)

    def ties(self, usages: Usages) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each node is listed with the usages, and which are not the target."""
        is_other = ~np.isin(self.words, usages.corpus.words_at(usages.last))
        own = np.unique(usages.last)
        spans = map(slice, self.tokens.searchsorted(own), self.tokens.searchsorted(own, "right"))
        partners = np.concatenate([self.partners[span] for span in spans])
        return np.bincount(partners, minlength=len(self.words)) * is_other, is_other


def _conjuncts(corpus: Corpus) -> Arrays:
    """The token positions of each pair of nouns in one list, in both orders: shape (2, pairs)."""
    from scipy.sparse.csgraph import connected_components

    is_conjunct = np.array([name.split(":")[0] == "conj" for name in corpus.relation_names])
    later = np.flatnonzero(is_conjunct[corpus.arrays["relations"]])
    earlier = np.clip(later + corpus.arrays["heads"][later], 0, len(corpus.arrays["tokens"]) - 1)
    tokens, ends = np.unique([later, earlier], return_inverse=True)
    links = sparse.coo_array((np.ones(len(later)), ends.reshape(2, -1)), (len(tokens),) * 2)
    # Some parsers hang every item on the first, and others each on the one before.
    count, lists = connected_components(links, directed=False)
    vocabulary = corpus.vocabulary
    nouns = (vocabulary.types["pos"] == "n").to_numpy()[corpus.arrays["tokens"][tokens]]
    nouns = np.flatnonzero(nouns & (vocabulary.kinds[corpus.words_at(tokens)] == CONTENT))
    in_list = sparse.csr_array((np.ones(len(nouns)), (nouns, lists[nouns])), (len(tokens), count))
    pairs = tokens[np.array((in_list @ in_list.T).tocoo().coords)]
    return {"pairs": pairs[:, pairs[0] != pairs[1]]}


def strongest_clusters(
    graph: sparse.csr_array,
    ties: np.ndarray,
    is_other: np.ndarray,
    labels_of: Callable[[sparse.csr_array], np.ndarray],
    n1: int,
    n2: int,
) -> list[np.ndarray]:
    """Return the nodes of each sense, found in rounds as by Dorow and Widdows (2003).

    A round clusters the local graph and keeps the cluster that is most often listed with the target
    (`ties`). Its members then leave the graph, so that the next round finds a rarer sense. We stop
    when no cluster has a tie left.
    """
    clusters, is_left = list[np.ndarray](), is_other.copy()
    while len(clusters) < _MAX_SENSES:
        tied = np.flatnonzero(ties * is_left)
        near = _strongest(tied, ties[tied], n1)
        rows = (graph[[word]] for word in near)
        beyond = [_strongest(row.indices, row.data * is_left[row.indices], n2) for row in rows]
        nodes = np.unique(np.concatenate([near, *beyond]))
        nodes = nodes[_without_leaves(graph[nodes][:, nodes], ties[nodes] > 0)]
        if not ties[nodes].any():
            break
        labels = labels_of(graph[nodes][:, nodes])
        clusters.append(nodes[labels == np.bincount(labels, ties[nodes]).argmax()])
        is_left[clusters[-1]] = False
    return clusters


def _strongest(words: np.ndarray, weights: np.ndarray, number: int) -> np.ndarray:
    return words[np.argsort(-weights, kind="stable")[: min(number, np.count_nonzero(weights))]]


def _without_leaves(graph: sparse.csr_array, is_tied: np.ndarray) -> np.ndarray:
    """The nodes that remain when those of degree one are removed over and over."""
    kept = np.ones(len(is_tied), bool)
    while (leaves := kept & (graph.sign() @ kept + is_tied < 2)).any():
        kept &= ~leaves
    return kept


@dataclass(frozen=True, kw_only=True)
class _LocalGraphMethod(CooccurrenceMethod):
    """Base of the methods that cluster a graph of the target's related words, without the target.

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
        graph = significant_edges(contexts.cooccurrences(), contexts.voters.shape[0], self.edges)
        clusters = np.where(np.diff(graph.indptr) > 0, self.labels(graph, task.seed), -1)
        words = contexts.words
        evidence = Evidence.of(words["label"].to_list(), graph, count=words["count"])
        return self.senses_by_vote(
            usages, contexts, WordClusters(clusters, contexts.typicality, evidence), task
        )

    def _on_neighbours(self, usages: Usages, task: Task) -> Fit:
        profile = TargetProfile.of(usages, task, "lin", self.enough)
        rows, similarities = profile.neighbours(self.neighbours)
        graph, words = profile.thesaurus.graph(rows, self.edges), profile.thesaurus.table[rows]
        evidence = Evidence.of(words["label"].to_list(), graph, similarity=similarities)
        clusters = members_by_label(self.labels(graph, task.seed), _MIN_MEMBERS)
        return senses_by_topic(usages, words, clusters, evidence, task, merge=self.merge)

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
        return senses_by_topic(usages, words, clusters, evidence, task, merge=self.merge)

    def labels(self, graph: sparse.csr_array, seed: int) -> np.ndarray:
        """Return each node's cluster."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class MarkovSenses(_LocalGraphMethod):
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
class WhispersSenses(_LocalGraphMethod):
    """Chinese Whispers on the local graph."""

    iterations: int = 20

    papers: ClassVar[dict[str, dict[str, Any]]] = {"biemann": AS_PUBLISHED}

    def labels(self, graph: sparse.csr_array, seed: int) -> np.ndarray:
        return whispers_labels(graph, self.iterations, seed)


def significant_edges(
    cooccurrences: sparse.coo_array, contexts: int, edges: int
) -> sparse.csr_array:
    """Return the graph of each word's `edges` best pairs by log-likelihood.

    A pair must occur more than once. `contexts` is the number of usages that were counted.
    """
    counts, frequencies = cooccurrences.tocsr(), cooccurrences.diagonal()
    rows, columns = counts.tocoo().coords
    strength = log_likelihood(counts.data, frequencies[rows], frequencies[columns], contexts)
    strength *= (rows != columns) & (counts.data > 1)
    graph = with_values(counts, strength * is_among_best(counts, strength, edges))
    return graph.maximum(graph.T)
