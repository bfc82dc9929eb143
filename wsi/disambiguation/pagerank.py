"""PageRank over WordNet's graph of synsets (survey §5.3.2)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.disambiguation.contract import Sources
from wsi.disambiguation.knowledge import Dictionary, Evidence, Knowledge, Questions, Weigh
from wsi.induction.hyperlex import pagerank
from wsi.runtime.compiled import compiled
from wsi.wordnet.lexicon import Lexicon

DAMPING = 0.85


@dataclass(frozen=True, kw_only=True)
class WordNetRank(Knowledge):
    """The sense that a random walk visits most.

    Args:
        personalised: Restart the walk at the context's words, but not at the target, as in Agirre
            and Soroa's (2009) word-to-word variant. Otherwise the context plays no part.
        precision: The walk from a context stops spreading below this share for each edge.
    """

    personalised: bool = True
    reach: int = 20
    precision: float = 1e-6

    def weigher(self, dictionary: Dictionary, sources: Sources) -> Weigh:
        lexicon, ours, graph = dictionary.lexicon, dictionary.synsets, synset_graph(sources.lexicon)
        if not self.personalised:
            visits = pagerank(graph, DAMPING)[ours]
            return lambda questions: (visits[questions.sense], lambda _: "the most central sense")
        lemmas, senses = lexicon.senses_by_lemma
        shares = senses.data / np.repeat(np.diff(senses.indptr), np.diff(senses.indptr))
        cells = (shares, lexicon.synset_of[senses.indices], senses.indptr)
        synsets = sparse.csr_array(cells, (len(lemmas), graph.shape[0]))
        read = dictionary.context(lemmas, self.reach, decay=0.5)

        def weigh(questions: Questions) -> Evidence:
            context, wanted = read(questions.usages), ours[questions.sense]

            def why(choice: int) -> str:
                words = context[[questions.usage[choice]]].indices
                ends = np.full(len(words), wanted[choice]), np.arange(len(words) + 1)
                visits = walks(graph, synsets[words], *ends, self.precision)
                return "linked with " + ", ".join(lemmas.gather(words[np.argsort(-visits)[:3]]))

            return walks(graph, context @ synsets, wanted, questions.bounds, self.precision), why

        return weigh


def synset_graph(lexicon: Lexicon) -> sparse.csr_array:
    """All relations both ways, and a link from a gloss to each word in it that has one sense."""
    alone = lexicon.senses["lemma"].is_unique().to_numpy() & (lexicon.gloss_word_of >= 0)
    places = (lexicon.gloss_word_of[alone], lexicon.synset_of[alone])
    shape = (len(lexicon.glosses.vocabulary), len(lexicon.synsets))
    meaning = sparse.csr_array((np.ones(alone.sum(), np.float32), places), shape)
    links = lexicon.related() + lexicon.glosses.bags @ meaning
    return sparse.csr_array((links + links.T).sign(), dtype=float)


def walks(
    graph: sparse.csr_array,
    restarts: sparse.csr_array,
    wanted: np.ndarray,
    bounds: np.ndarray,
    precision: float,
) -> np.ndarray:
    """For row i of `restarts`, the personalised PageRank of wanted[bounds[i]:bounds[i + 1]]."""
    starts = (restarts.indptr, restarts.indices, restarts.data.astype(float))
    return _pushed(graph.indptr, graph.indices, *starts, wanted, bounds, max(precision, 1e-12))


@compiled
def _pushed(
    edges: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    bounds: np.ndarray,
    precision: float,
) -> np.ndarray:
    """Andersen, Chung and Lang's (2006) push, which touches only the nodes that matter."""
    size = len(edges) - 1
    found, ranks, left = np.zeros(len(wanted)), np.zeros(size), np.zeros(size)
    limits = precision * np.maximum(edges[1:] - edges[:-1], 1)
    queue = np.empty(size + 1, np.int64)
    for row in range(len(rows) - 1):
        ranks[:], left[:], head, tail = 0, 0, 0, 0
        total = weights[rows[row] : rows[row + 1]].sum()
        for at in range(rows[row], rows[row + 1]):
            left[origins[at]] = weights[at] / total
            if left[origins[at]] >= limits[origins[at]]:
                queue[tail], tail = origins[at], tail + 1
        while head != tail:
            node, head = queue[head], (head + 1) % len(queue)
            passed = DAMPING * left[node] / max(edges[node + 1] - edges[node], 1)
            ranks[node], left[node] = ranks[node] + left[node], 0
            for other in targets[edges[node] : edges[node + 1]]:
                if left[other] < limits[other] <= left[other] + passed:
                    queue[tail], tail = other, (tail + 1) % len(queue)
                left[other] += passed
        for at in range(bounds[row], bounds[row + 1]):
            found[at] = (1 - DAMPING) * (ranks[wanted[at]] + left[wanted[at]])
    return found
