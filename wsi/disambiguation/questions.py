"""Usages of many words with their WordNet senses, as flat arrays for scoring all at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index import Corpus
from wsi.corpus.usages import DISTANCES, Usages
from wsi.corpus.vocabulary import CONTENT
from wsi.disambiguation.contract import joined
from wsi.errors import WsiError
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.spelling import as_target, some


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The senses of the words that WordNet has, for their usages in one corpus."""

    lexicon: Lexicon
    corpus: Corpus
    senses: np.ndarray  # Rows of `lexicon.senses`, one word after another,
    words: dict[str, range]  # and each word's places among them.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], lexicon: Lexicon) -> "Dictionary":
        senses: list[int] = []
        words = {}
        for word, target in zip(usages, map(as_target, usages), strict=True):
            if own := lexicon.senses_of(target.text, target.pos).tolist():
                words[word] = range(len(senses), len(senses) + len(own))
                senses += own
        if not words:
            raise WsiError(
                f"WordNet {lexicon.version} does not have {some(list(usages))}. Check the spelling."
            )
        return cls(lexicon, usages[next(iter(words))].corpus, np.array(senses), words)

    @property
    def synsets(self) -> np.ndarray:
        return self.lexicon.synset_of[self.senses]

    def context(
        self, lemmas: pl.Series, reach: int, decay: float = 0
    ) -> Callable[[Usages], sparse.csr_array]:
        """Usages by `lemmas`: the content words within reach, each weighing distance ** -decay."""
        vocabulary = self.corpus.vocabulary
        places = vocabulary.places_in(lemmas)
        places[:-1][vocabulary.kinds != CONTENT] = -1

        def read(usages: Usages) -> sparse.csr_array:
            columns = places[usages.context]
            rows, slots = np.nonzero((columns >= 0) & (reach >= DISTANCES))
            cells = ((DISTANCES**-decay)[slots], (rows, columns[rows, slots]))
            return sparse.csr_array(cells, shape=(len(usages), len(lemmas)))

        return read


@dataclass(frozen=True, eq=False)
class Questions:
    """A *choice* is one usage with one of its senses. A word's choices are usages by senses."""

    usages: Usages  # Those of all the words, one word after another.
    bounds: np.ndarray  # The choices of usage u are bounds[u]:bounds[u + 1].
    usage: np.ndarray  # Of each choice,
    sense: np.ndarray  # and its place in the dictionary's senses.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], dictionary: Dictionary) -> "Questions":
        spans = [
            (places.start, len(places)) for places in map(dictionary.words.__getitem__, usages)
        ]
        firsts, sizes = np.repeat(spans, list(map(len, usages.values())), axis=0).T
        bounds, usage = np.append(0, sizes.cumsum()), np.repeat(np.arange(len(sizes)), sizes)
        sense = np.arange(len(usage)) + (firsts - bounds[:-1])[usage]
        return cls(joined(usages), bounds, usage, sense)

    def fit_their_tags(self, dictionary: Dictionary) -> np.ndarray:
        """Which choices have their usage's part of speech; all of them if none has."""
        usages = self.usages
        tags = usages.corpus.vocabulary.types["pos"].gather(
            usages.corpus.arrays["tokens"][usages.first]
        )
        of_senses = dictionary.lexicon.senses["pos"].gather(dictionary.senses)
        agrees = (tags.gather(self.usage) == of_senses.gather(self.sense)).to_numpy()
        agrees = agrees & (usages.first == usages.last)[self.usage]  # A phrase has no one tag.
        return np.asarray(agrees | (self.totals(agrees.astype(int)) == 0))

    def totals(self, scores: np.ndarray) -> np.ndarray:
        """For each choice, the sum of the scores of its usage's choices."""
        return np.asarray(np.add.reduceat(scores, self.bounds[:-1])[self.usage])

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """The scores of choices, scaled to sum to one for each usage; equal if all are zero."""
        scores = scores + 1e-30
        return np.asarray(scores / self.totals(scores))
