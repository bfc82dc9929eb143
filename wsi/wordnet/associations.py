"""Predominant senses from the words around the target (survey §6.1)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index import Corpus
from wsi.corpus.usages import DISTANCES, Usages
from wsi.corpus.vocabulary import CONTENT
from wsi.vectors.cooccurrence import Occurrences
from wsi.wordnet.lexicon import Lexicon

_REACH = 5
_CONTEXT_WORDS, _OCCURRENCES = 20_000, 300


def synonym_counter(lexicon: Lexicon, corpus: Corpus) -> Callable[[np.ndarray, Usages], np.ndarray]:
    """Lapata and Keller: how many usages have a synonym of each sense in their context.

    The count is the mean over a sense's synonyms. One with none borrows its hypernyms' lemmas.
    """
    rows = {word: row for row, word in enumerate(corpus.vocabulary.words["word"].to_list())}
    hypernyms, lemmas = lexicon.related("hypernym", "similar"), lexicon.synsets["words"]

    def synonyms(sense: int) -> set[str]:
        synset = int(lexicon.synset_of[sense])
        own = {lexicon.senses.item(sense, "lemma")}
        above = hypernyms.indices[hypernyms.indptr[synset] : hypernyms.indptr[synset + 1]]
        return set(map(str.lower, lemmas[synset])) - own or (
            {word.lower() for parent in above.tolist() for word in lemmas[parent]} - own
        )

    def together(phrase: str, window: np.ndarray) -> int:
        first, *rest = (rows.get(part, -2) for part in phrase.split())
        ends = window == first
        for shift, word in enumerate(rest, 1):
            ends = ends[:, :-1] & (window[:, shift:] == word)
        return int(ends.any(axis=1).sum())

    def counts(senses: np.ndarray, usages: Usages) -> np.ndarray:
        found = [[together(w, usages.window) for w in synonyms(s)] for s in senses.tolist()]
        return np.array([sum(each) / max(len(each), 1) for each in found])

    return counts


@dataclass(frozen=True, eq=False)
class Categories:
    """Mohammad and Hirst's category voting, with the lexicographer files as categories."""

    lexicon: Lexicon
    association: np.ndarray  # Frequent words of the corpus by categories: their PMI.

    @classmethod
    def of(cls, lexicon: Lexicon, corpus: Corpus) -> "Categories":
        vocabulary = corpus.vocabulary
        words = np.flatnonzero(vocabulary.kinds == CONTENT)[:_CONTEXT_WORDS]
        found = Occurrences.of(corpus, words, most=_OCCURRENCES)
        owners = np.repeat(words, np.diff(found.bounds))
        membership = _membership(lexicon, corpus)
        shape = (words.max(initial=0) + 2, len(vocabulary.words))  # The last row is for the rest.
        counts = np.zeros((shape[0], membership.shape[1]))
        for offset in (*range(-_REACH, 0), *range(1, _REACH + 1)):
            inside = found.room[:, int(offset > 0)] >= abs(offset)
            pairs = (owners[inside], corpus.words_at(found.positions[inside] + offset))
            counts += sparse.coo_array((np.ones(len(pairs[0])), pairs), shape) @ membership
        chance = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        smoothing = counts.shape[1]  # A word that was seldom seen is associated with nothing.
        shares = (counts + smoothing * chance) / (counts.sum(axis=1, keepdims=True) + smoothing)
        return cls(lexicon, np.log(shares / chance))

    def votes(self, senses: np.ndarray, usages: Usages) -> np.ndarray:
        """Each usage votes for the category that its context is most associated with.

        Senses in one category share its votes.
        """
        own = self.lexicon.synsets["category"].gather(self.lexicon.synset_of[senses]).to_numpy()
        categories, category, sizes = np.unique(own, return_inverse=True, return_counts=True)
        near = np.minimum(usages.context[:, DISTANCES <= _REACH], len(self.association) - 1)
        strengths = self.association[near[:, :, None], categories].sum(axis=1)
        choices = strengths[np.abs(strengths).max(axis=1) > 1e-9].argmax(axis=1)
        return (np.bincount(choices, minlength=len(categories)) / sizes)[category]


def _membership(lexicon: Lexicon, corpus: Corpus) -> np.ndarray:
    """The corpus's words by categories. A content word is shared among its senses."""
    words = corpus.vocabulary.words.with_row_index("row").filter(pl.col("kind") == CONTENT)
    categories = lexicon.synsets["category"].to_numpy()
    senses = lexicon.senses.select(
        word="lemma", category=categories[lexicon.synset_of], share=1 / pl.len().over("lemma")
    ).join(words, "word", maintain_order="left")
    membership = np.zeros((len(corpus.vocabulary.words), categories.max() + 1), np.float32)
    row, category, share = (senses[name].to_numpy() for name in ("row", "category", "share"))
    np.add.at(membership, (row, category), share)
    return membership
