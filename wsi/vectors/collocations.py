"""Each word's most significant co-occurrences within sentences."""

import logging

import numpy as np
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.runtime.compiled import compiled
from wsi.vectors.cooccurrence import Occurrences, count_features
from wsi.vectors.space import Arrays, cached_arrays
from wsi.vectors.thesaurus import is_among_best, rows_of, with_values

log = logging.getLogger("wsi")

REACH = 20  # Tokens on each side, within the sentence.
_MAX_WORDS = 30_000  # Only the most frequent words have collocates.
_MAX_OCCURRENCES = 1000  # Of each word, evenly spread.


def log_likelihood(
    both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float
) -> np.ndarray:
    """Return G² (Dunning 1993) for pairs that co-occur more often than by chance, else 0.

    Args:
        both: How often each pair occurs together.
        first: How often its first word occurs.
        second: How often its second word does.
        total: The number of observations.

    >>> log_likelihood(np.array([10, 5]), np.array([10, 10]), np.array([10, 10]), 20).round(2)
    array([27.73,  0.  ])
    """
    both, first, second = (np.asarray(counts, float) for counts in (both, first, second))

    def x_log_x(*cells: np.ndarray | float) -> np.ndarray:
        return np.asarray(sum(cell * np.log(np.maximum(cell, 1e-9)) for cell in cells))

    cells = x_log_x(both, first - both, second - both, total - first - second + both, total)
    margins = x_log_x(first, total - first, second, total - second)
    return np.where(both * total > first * second, np.maximum(2 * (cells - margins), 0), 0)


def collocations(corpus: Corpus, size: int, *, jobs: int | None = None) -> sparse.csr_array:
    """Return each word's `size` best collocates, as a sparse matrix of log-likelihoods.

    Rows and columns are rows of the corpus's vocabulary. The matrix is cached with the index.
    """
    arrays = cached_arrays(corpus, ["collocations", size], lambda: _build(corpus, size, jobs))
    shape = (len(arrays["starts"]) - 1,) * 2
    return sparse.csr_array((arrays["strengths"], arrays["words"], arrays["starts"]), shape)


def _best_collocates(counts: sparse.csr_array, corpus: Corpus, size: int) -> sparse.csr_array:
    """Turn rows of co-occurrence counts into the log-likelihoods of each row's `size` best."""
    vocabulary, known = corpus.vocabulary, slice(counts.shape[1])
    total = float(vocabulary.counts[known] @ (vocabulary.kinds[known] == CONTENT))
    # A token counts once for each word near it, so these counts can exceed a small corpus's size.
    scale = max(1.0, 4 * counts.sum(axis=1).max(initial=0) / max(total, 1))
    repeated = with_values(counts, counts.data * (counts.data > 1))
    around = counts.sum(axis=1)[rows_of(repeated)]
    anywhere = np.maximum(scale * vocabulary.counts[repeated.indices], repeated.data)
    strength = log_likelihood(repeated.data, around, anywhere, scale * total)
    return with_values(repeated, strength * is_among_best(repeated, strength, size))


def _build(corpus: Corpus, size: int, jobs: int | None) -> Arrays:
    log.info("Counting co-occurrences")
    vocabulary = corpus.vocabulary
    known = min(len(vocabulary.words), _MAX_WORDS)
    text = (corpus.arrays["tokens"], vocabulary.word_of_type, vocabulary.ends_sentence)
    wanted = (vocabulary.kinds == CONTENT) & (np.arange(len(vocabulary.words)) < known)
    blocks = count_features(
        Occurrences.of(corpus, np.arange(known), most=_MAX_OCCURRENCES),
        lambda positions, room: _sentence_words(*text, wanted, positions, room),
        known,
        jobs,
        then=lambda counts: _best_collocates(counts, corpus, size),
    )
    best = sparse.vstack(blocks, "csr")
    return {"strengths": best.data, "words": best.indices, "starts": best.indptr}


@compiled
def _sentence_words(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    ends_sentence: np.ndarray,
    wanted: np.ndarray,
    positions: np.ndarray,
    room: np.ndarray,
) -> np.ndarray:
    """Return the `wanted` words in the sentence around each position, padded with -1."""
    words = np.full((len(positions), 2 * REACH), -1, np.int32)
    for at, position in enumerate(positions):
        own = word_of_type[tokens[position]]
        for side in range(2):
            for distance in range(1, min(room[at, side], REACH) + 1):
                word = word_of_type[tokens[position + (distance if side else -distance)]]
                if ends_sentence[word]:
                    break
                if wanted[word] and word != own:
                    words[at, side * REACH + distance - 1] = word
    return words
