"""Finding reprints and boilerplate, which must not count twice."""

import numpy as np

from wsi.corpus.usages import REACH, Usages
from wsi.corpus.vocabulary import CONTENT, NUMBER
from wsi.work.compiling import compiled

_RUN = 7  # This many content words in a row, around the target, do not recur by chance.
_SHORTEST_SENTENCE = 5
# A hash is the sum of words times these: for the context, the sentence, and each place of a run.
_MIXERS = np.random.default_rng(0).integers(2**63, size=(_RUN + 3, 2 * REACH), dtype=np.uint64)


def is_repeat(usages: Usages) -> np.ndarray:
    """Whether an earlier usage has the same context, sentence, or run of content words.

    Numbers are ignored, so that sentences filled in from one template count as one.
    """
    hashes = _hashes(usages.window, usages.in_sentence, usages.corpus.vocabulary.kinds, _MIXERS)
    return _seen_before(hashes)


@compiled
def _hashes(
    window: np.ndarray, in_sentence: np.ndarray, kinds: np.ndarray, mixers: np.ndarray
) -> np.ndarray:
    """Usages by mixers. A sentence that is too short, or a run that does not fit, gets 0."""
    hashes, content = np.zeros((len(window), len(mixers)), np.uint64), np.empty(2 * _RUN, np.uint64)
    for row in range(len(window)):
        context, sentence, length = np.uint64(1), np.uint64(0), 0
        low = high = _RUN  # The nearest content words are content[low:high].
        for distance in range(REACH):
            for column in (REACH - 1 - distance, REACH + distance):
                word = window[row, column]
                if word < 0:
                    continue
                kind, code = kinds[word], np.uint64(word + 2)
                if kind == NUMBER:
                    code = np.uint64(1)
                context += code * mixers[0, column]
                if in_sentence[row, column]:
                    sentence += code * mixers[1, column]
                    length += 1
                if column < REACH and low > 0 and kind == CONTENT:
                    low -= 1
                    content[low] = code
                elif column >= REACH and high < 2 * _RUN and kind == CONTENT:
                    content[high] = code
                    high += 1
        hashes[row, 0] = context
        if length >= _SHORTEST_SENTENCE:
            hashes[row, 1] = sentence
        for start in range(low, high - _RUN + 1):
            for place in range(_RUN):
                hashes[row, 2 + start] += content[start + place] * mixers[2 + start, place]
    return hashes


@compiled
def _seen_before(hashes: np.ndarray) -> np.ndarray:
    repeated, seen = np.zeros(len(hashes), np.bool_), np.zeros(2 * hashes.size + 1, np.uint64)
    for row in range(len(hashes)):
        for value in hashes[row]:
            place = np.int64(value % np.uint64(len(seen)))
            while value and seen[place] and seen[place] != value:
                place = (place + 1) % len(seen)
            if value:
                repeated[row] |= seen[place] == value
                seen[place] = value
    return repeated
