"""A distributional thesaurus: words are similar if they stand in the same relations (Lin 1998)."""

import logging
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index import Corpus
from wsi.corpus.targets import Target, near_spellings
from wsi.corpus.usages import Usages
from wsi.corpus.vocabulary import CONTENT
from wsi.errors import WsiError, unknown
from wsi.vectors.caching import Arrays, cached_arrays
from wsi.vectors.cooccurrence import Occurrences
from wsi.vectors.lookups import once, rows_in
from wsi.vectors.relations import Relations
from wsi.vectors.similarity import (
    MEASURES,
    InvertedIndex,
    discounted_pmi,
    is_among_best,
    lin_information,
    with_values,
)
from wsi.work.threads import ordered_map

log = logging.getLogger("wsi")

WORDS, MIN_COUNT = 30_000, 3
FEATURES = 400  # A word keeps those with the highest count times weight.
STORED = 100  # Neighbours of each word. More are found when they are asked for.
_OCCURRENCES = 10_000  # Of each word, evenly spread.
REVISION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Thesaurus:
    """The most frequent content words of a corpus, as rows of features, with their neighbours."""

    corpus: Corpus
    measure: str
    arrays: Arrays

    @classmethod
    def of(
        cls, corpus: Corpus, *, measure: str = "lin", words: int = WORDS, jobs: int | None = None
    ) -> "Thesaurus":
        """The thesaurus by `lin` or `cosine` similarity, built once and cached with the index."""
        if measure not in MEASURES:
            raise unknown("similarity", measure, MEASURES)
        if words < 1:
            raise WsiError(f"A thesaurus has 1 word or more, not {words}.")
        arrays = cached_arrays(
            corpus,
            ["thesaurus", measure, words],
            lambda: _build(corpus, measure, words, jobs),
            version=REVISION,
        )
        return cls(corpus, measure, arrays)

    def neighbours(self, word: str, k: int = 50) -> list[tuple[str, float]]:
        """The `k` most similar folded lemmas with their scores, best first; none if unknown."""
        if (row := self.row(word)) is None or k < 1:
            return []
        if k <= STORED:
            rows, scores = self.arrays["neighbours"][row], self.arrays["scores"][row]
        else:
            [rows], [scores] = self.index.nearest(self.weights[[row]], min(k + 1, len(self.words)))
        real = (scores > 0) & (rows != row)
        return list(zip(self.words.gather(rows[real][:k]), scores[real].tolist(), strict=False))

    def shared_features(self, word: str, other: str, number: int = 5) -> list[str]:
        """The features that both words have, the most typical of both first."""
        rows = [self.row(word), self.row(other)]
        if None in rows:
            return []
        ours, theirs = (self.weights[[row]] * self.counts[[row]].log1p() for row in rows)
        both = ours.minimum(theirs)
        best = np.argsort(-both.data, kind="stable")[:number]
        return [self.relations.label(feature) for feature in both.indices[best]]

    def headword(self, target: Target) -> str:
        """The entry for a word as a user writes it, which may be inflected."""
        lemma = self.corpus.language.lemma(target.text)
        for word in (target.text, lemma):
            if self.row(word) is not None:
                return self.corpus.language.fold(word)
        near = near_spellings(self.corpus, target, min_count=MIN_COUNT)
        known = ", ".join(word for word in near if self.row(word) is not None)
        raise WsiError(
            f"'{target.name}' is not in the thesaurus, which has the corpus's {len(self.words):,} "
            f"most frequent content words with {MIN_COUNT} usages or more, and no phrases."
            + (f" Near spellings: {known}." if known else "")
        )

    def row(self, word: str) -> int | None:
        [row] = rows_in(self.index, self.words, [self.corpus.language.fold(word)]).tolist()
        return None if row < 0 else row

    def vector(self, *usages: Usages) -> sparse.csr_array:
        """The weighted features of some usages, from any corpus, as if they were one word's.

        None is pruned, since a rare sense has only rare features.
        """
        counts = reduce(add, map(self.relations.of_usages, usages))
        return with_values(counts, _weights(counts, self.arrays["totals"], self.measure))

    def graph(self, rows: np.ndarray, edges: int) -> sparse.csr_array:
        """Symmetric similarities among some rows: each word to the `edges` nearest of them."""
        place = np.full(len(self.words), -1)
        place[rows] = np.arange(len(rows))
        others, scores = place[self.arrays["neighbours"][rows]], self.arrays["scores"][rows]
        linked = (others >= 0) & (scores > 0)
        linked &= linked.cumsum(axis=1) <= edges
        ends = (np.nonzero(linked)[0], others[linked])
        graph = sparse.csr_array((scores[linked], ends), shape=(len(rows), len(rows)))
        return graph.maximum(graph.T)

    @cached_property
    def table(self) -> pl.DataFrame:
        """Each row's `word`, a folded lemma, and `label`, its usual spelling."""
        words = self.corpus.vocabulary.words
        return once(
            self.index, "table", lambda: words.select("word", "label")[self.arrays["words"]]
        )

    @cached_property
    def words(self) -> pl.Series:
        return self.table["word"]

    @cached_property
    def relations(self) -> Relations:
        return Relations(self.corpus)

    @cached_property
    def weights(self) -> sparse.csr_array:
        return self._matrix("weights")

    @cached_property
    def counts(self) -> sparse.csr_array:
        return self._matrix("counts")

    @cached_property
    def index(self) -> InvertedIndex:
        """Shared by all who open this thesaurus, as are the look-ups that it owns."""
        name = ("thesaurus", self.measure, len(self.arrays["words"]))
        return once(self.corpus, name, lambda: InvertedIndex(self.weights, self.measure))

    def _matrix(self, values: str) -> sparse.csr_array:
        parts = (self.arrays[values], self.arrays["features"], self.arrays["starts"])
        return sparse.csr_array(parts, shape=(len(self.arrays["words"]), self.relations.size))


def _weights(counts: sparse.csr_array, totals: np.ndarray, measure: str) -> np.ndarray:
    if measure == "lin":
        weights = lin_information(counts, totals)
    else:
        weights = discounted_pmi(counts, totals, counts.sum(axis=1))
    # What one word has once, it shares with none.
    return np.asarray(weights * (totals.ravel()[counts.indices] > 1), np.float32)


def _pruned(
    counts: sparse.csr_array, totals: np.ndarray, measure: str
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The weights and the counts of each word's best features."""
    values = _weights(counts, totals, measure)
    values *= is_among_best(counts, values * counts.data, FEATURES)
    return with_values(counts, values), with_values(counts, counts.data * (values > 0))


def _build(corpus: Corpus, measure: str, most: int, jobs: int | None) -> Arrays:
    log.info("Building the thesaurus")
    vocabulary, relations = corpus.vocabulary, Relations(corpus)
    words = np.flatnonzero((vocabulary.kinds == CONTENT) & (vocabulary.counts >= MIN_COUNT))[:most]
    blocks = relations.of_words(Occurrences.of(corpus, words, most=_OCCURRENCES), jobs)
    sums = (np.bincount(block.indices, block.data, relations.size) for block in blocks)
    totals = reduce(add, sums).astype(np.float32).reshape(len(relations.names), relations.words)
    pruned = ordered_map(lambda block: _pruned(block, totals, measure), blocks, jobs)
    weights, counts = (sparse.vstack(parts, "csr") for parts in zip(*pruned, strict=True))
    neighbours, scores = InvertedIndex(weights, measure).nearest(
        weights, STORED, jobs=jobs, own=True
    )
    return {
        "words": words,
        "starts": weights.indptr,
        "features": weights.indices,
        "weights": weights.data,
        "counts": counts.data,
        "word_totals": np.concatenate([block.sum(axis=1) for block in blocks]),
        "totals": totals,
        "neighbours": neighbours,
        "scores": scores,
    }
