"""The graph of nouns that are listed together (Widdows and Dorow 2002)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.corpus.index import Corpus
from wsi.corpus.usages import Usages
from wsi.corpus.vocabulary import CONTENT
from wsi.errors import WsiError
from wsi.vectors.caching import Arrays, cached_arrays
from wsi.vectors.lookups import once

_MOST_SENSES = 20


@dataclass(frozen=True, eq=False)
class Coordination:
    """How often the nouns of a corpus are listed together."""

    words: np.ndarray  # The graph's nodes, as rows of the vocabulary.
    graph: sparse.csr_array
    tokens: np.ndarray  # In order, the position of a noun for each other noun in its list,
    partners: np.ndarray  # and that other noun's node.

    @classmethod
    def of(cls, corpus: Corpus) -> "Coordination":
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
        """How often each node is listed with the usages, and which nodes are not the target."""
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
    """Dorow and Widdows' rounds: cluster the local graph, keep the cluster most tied to the word.

    Its members then leave the graph, so that the next round finds a rarer sense. We stop when no
    cluster has a tie left.
    """
    clusters, is_left = list[np.ndarray](), is_other.copy()
    while len(clusters) < _MOST_SENSES:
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
