"""What the explorer needs from the corpus, kept by the usage so that it survives edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from wsi.corpus.usages import REACH, Usages
from wsi.corpus.vocabulary import CONTENT
from wsi.inventory import geometry
from wsi.inventory.describing import Bags
from wsi.vectors.encoders import Encoder, Space
from wsi.vectors.space import unit
from wsi.vectors.votes import Votes

SPAN = 3  # A collocate stands within this many tokens of the target.
_COLLOCATES = 6
_BY_CHANCE = 0.6  # About the stability of any half of a shapeless cloud.
_COMMON, _FEW = 0.2, 10  # A share that counts in full; a number of usages that counts half.


@dataclass(frozen=True)
class Collocate:
    word: str
    log_dice: float
    rows: np.ndarray  # The usages that have it.


@dataclass(frozen=True, eq=False)
class Insight:
    """The first three arrays have a row for each of the word's usages in the run."""

    codes: np.ndarray  # The usage's leading principal components, in bytes.
    repeats: np.ndarray
    neighbours: np.ndarray  # Places in `words` of SPAN tokens on each side, or -1.
    words: list[str]
    frequencies: list[int]  # Of `words` in the corpus.
    stability: list[float]  # Of each sense.

    @classmethod
    def of(
        cls, usages: Usages, labels: np.ndarray, repeats: np.ndarray, encoder: Encoder, space: Space
    ) -> "Insight":
        # Votes have a dimension for each sense, so they could only confirm the senses.
        vectors = _bags(usages) if isinstance(encoder, Votes) else encoder.encode(usages, space)
        codes = np.rint(127 * geometry.reduced(vectors)).astype(np.int8)
        vocabulary, near = usages.corpus.vocabulary, np.s_[:, REACH - SPAN : REACH + SPAN]
        tokens = usages.context[near]
        wanted = usages.in_sentence[near] & (tokens >= 0) & (vocabulary.kinds[tokens] == CONTENT)
        words, counts = np.unique(tokens[wanted], return_counts=True)
        words = words[counts > 1]
        places = np.where(wanted & np.isin(tokens, words), np.searchsorted(words, tokens), -1)
        names = vocabulary.words["label"].gather(words).to_list()
        found = cls(
            codes, repeats, places.astype(np.int32), names, vocabulary.counts[words].tolist(), []
        )
        stability = geometry.stability(found.vectors[~repeats], labels[~repeats], labels.max() + 1)
        return replace(found, stability=stability.round(3).tolist())

    @property
    def vectors(self) -> np.ndarray:
        return unit(self.codes.astype(np.float32))

    def keeping(self, kept: np.ndarray, stability: list[float]) -> "Insight":
        """A copy for the usages and the senses that edits have left."""
        return replace(
            self,
            codes=self.codes[kept],
            repeats=self.repeats[kept],
            neighbours=self.neighbours[kept],
            stability=stability,
        )

    def collocates(self, members: np.ndarray, side: int, scale: float) -> list[Collocate]:
        """Some usages' best collocates before (0) or after (1) the target.

        logDice (Rychlý 2008) is 14 + log2(2 f(xy) / (f(x) + f(y))). One usage of the run stands
        for `scale` in the corpus.
        """
        rows = np.flatnonzero(members & ~self.repeats)
        near = np.sort(self.neighbours[rows, side * SPAN : (side + 1) * SPAN], axis=1)
        near[:, 1:][near[:, 1:] == near[:, :-1]] = -1
        counts = np.bincount(near[near >= 0], minlength=len(self.words))
        frequencies = np.array(self.frequencies)
        dice = 2 * np.minimum(scale * counts, frequencies) / (scale * len(rows) + frequencies)
        dice[counts < (2 if scale < 2 else 3)] = 0  # In a sample, two meetings may be luck.
        best = np.argsort(-dice, kind="stable")[: min(_COLLOCATES, np.count_nonzero(dice))]
        return [
            Collocate(self.words[w], 14 + float(np.log2(dice[w])), rows[(near == w).any(axis=1)])
            for w in best
        ]


def _bags(usages: Usages) -> sparse.csr_array:
    """The content words that usages share, by tf-idf."""
    found = Bags.of(usages, REACH)
    cells = np.ones(len(found.rows)), (found.rows, found.columns)
    contains = sparse.csr_array(cells, shape=(len(usages), len(found.words)))
    counts = contains.sum(axis=0)
    weighted = contains * (np.log(len(usages) / counts) * (counts > 1))
    lengths = np.sqrt(weighted.power(2).sum(axis=1))
    bags = sparse.hstack(
        [weighted / np.maximum(lengths, 1e-9)[:, None], np.zeros((len(usages), 1))]
    )
    return sparse.csr_array(bags, dtype=np.float32)


def ambiguity(sizes: Sequence[float], stability: Sequence[float]) -> float:
    """From 0 to 1: high for a word with two senses that are both common and stable.

    >>> ambiguity([990, 990], [1, 1]), ambiguity([990], [1]), ambiguity([990, 990], [1, 0.5])
    (0.99, 0.0, 0.0)
    """
    size = np.array(sizes)
    beyond_chance = np.maximum(np.array(stability) - _BY_CHANCE, 0) / (1 - _BY_CHANCE)
    common = np.sqrt(np.minimum(size / size.sum() / _COMMON, 1)) * size / (size + _FEW)
    return round(float(np.sort(common * beyond_chance)[-2]), 3) if len(size) > 1 else 0.0
