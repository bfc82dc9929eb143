"""Disambiguation by PageRank over WordNet's graph of synsets (Agirre & Soroa 2009)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.disambiguation.contract import Sources
from wsi.disambiguation.knowledge import (
    Candidates,
    ContextScorer,
    ContextScores,
    Dictionary,
    Knowledge,
)
from wsi.induction.hyperlex import pagerank
from wsi.runtime.compiled import compiled
from wsi.wordnet.lexicon import Lexicon

DAMPING = 0.85


@dataclass(frozen=True, kw_only=True)
class WordNetPageRank(Knowledge):
    """Chooses the sense that a random walk over WordNet visits most.

    Args:
        personalised: Restart the walk at the context's words, but not at the target, as in Agirre
            and Soroa's (2009) word-to-word variant. Otherwise the context plays no part.
        precision: A node passes its rank on only while that is at least this much for each edge.
    """

    personalised: bool = True
    reach: int = 20
    precision: float = 1e-6

    def context_scorer(self, dictionary: Dictionary, sources: Sources) -> ContextScorer:
        """Score a candidate by its synset's PageRank."""
        lexicon, ours, graph = dictionary.lexicon, dictionary.synsets, synset_graph(sources.lexicon)
        if not self.personalised:
            visits = pagerank(graph, DAMPING)[ours]
            return lambda candidates: (visits[candidates.sense], lambda _: "the most central sense")
        lemmas, senses = lexicon.senses_by_lemma
        shares = senses.data / np.repeat(np.diff(senses.indptr), np.diff(senses.indptr))
        cells = (shares, lexicon.synset_of[senses.indices], senses.indptr)
        synsets = sparse.csr_array(cells, (len(lemmas), graph.shape[0]))
        read = dictionary.context(lemmas, self.reach, decay=0.5)

        def score_context(candidates: Candidates) -> ContextScores:
            context, wanted = read(candidates.usages), ours[candidates.sense]

            def explain(candidate: int) -> str:
                words = context[[candidates.usage[candidate]]].indices
                ends = np.full(len(words), wanted[candidate]), np.arange(len(words) + 1)
                visits = walks(graph, synsets[words], *ends, self.precision)
                return "linked with " + ", ".join(lemmas.gather(words[np.argsort(-visits)[:3]]))

            visits = walks(graph, context @ synsets, wanted, candidates.bounds, self.precision)
            return visits, explain

        return score_context


def synset_graph(lexicon: Lexicon) -> sparse.csr_array:
    """Return an undirected graph of all relations, and of glosses with their monosemous words."""
    monosemous = lexicon.senses["lemma"].is_unique().to_numpy() & (lexicon.gloss_word_of >= 0)
    places = (lexicon.gloss_word_of[monosemous], lexicon.synset_of[monosemous])
    shape = (len(lexicon.glosses.vocabulary), len(lexicon.synsets))
    meaning = sparse.csr_array((np.ones(monosemous.sum(), np.float32), places), shape)
    links = lexicon.related() + lexicon.glosses.bags @ meaning
    return sparse.csr_array((links + links.T).sign(), dtype=float)


def walks(
    graph: sparse.csr_array,
    restarts: sparse.csr_array,
    wanted: np.ndarray,
    bounds: np.ndarray,
    precision: float,
) -> np.ndarray:
    """Return personalised PageRanks, with one walk for each row of `restarts`.

    Walk i gives the ranks of the nodes `wanted[bounds[i]:bounds[i + 1]]`.
    """
    starts = (restarts.indptr, restarts.indices, restarts.data.astype(float))
    return _push(graph.indptr, graph.indices, *starts, wanted, bounds, max(precision, 1e-12))


@compiled
def _push(
    edges: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    bounds: np.ndarray,
    precision: float,
) -> np.ndarray:
    """Approximate PageRank by local pushes (Andersen, Chung & Lang 2006)."""
    size = len(edges) - 1
    found, ranks, residual = np.zeros(len(wanted)), np.zeros(size), np.zeros(size)
    limits = precision * np.maximum(edges[1:] - edges[:-1], 1)
    queue = np.empty(size + 1, np.int64)
    for row in range(len(rows) - 1):
        ranks[:], residual[:], head, tail = 0, 0, 0, 0
        total = weights[rows[row] : rows[row + 1]].sum()
        for at in range(rows[row], rows[row + 1]):
            residual[origins[at]] = weights[at] / total
            if residual[origins[at]] >= limits[origins[at]]:
                queue[tail], tail = origins[at], tail + 1
        while head != tail:
            node, head = queue[head], (head + 1) % len(queue)
            passed = DAMPING * residual[node] / max(edges[node + 1] - edges[node], 1)
            ranks[node], residual[node] = ranks[node] + residual[node], 0
            for other in targets[edges[node] : edges[node + 1]]:
                if residual[other] < limits[other] <= residual[other] + passed:
                    queue[tail], tail = other, (tail + 1) % len(queue)
                residual[other] += passed
        for at in range(bounds[row], bounds[row + 1]):
            found[at] = (1 - DAMPING) * (ranks[wanted[at]] + residual[wanted[at]])
    return found
