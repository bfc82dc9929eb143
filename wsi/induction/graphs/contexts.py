"""The words around a target, and how often they occur together there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index import Corpus
from wsi.corpus.usages import DISTANCES, Usages
from wsi.corpus.vocabulary import CONTENT, Vocabulary
from wsi.induction.background import own_lemmas
from wsi.vectors.first_order import distinct_words
from wsi.vectors.lookups import once, rows_in
from wsi.vectors.votes import Votes

_COUNTED = 200_000  # A rarer word of the background counts as absent from it.


@dataclass(frozen=True, eq=False)
class Contexts:
    """Usages by words. The target's own usages come first, and those of the background after."""

    words: pl.DataFrame  # word, label, count (of usages), association (with the target)
    voters: sparse.csr_array  # How much each word counts in each usage.
    encoder: Votes

    @classmethod
    def of(cls, pools: list[Usages], words: pl.DataFrame, reach: int, decay: float) -> "Contexts":
        encoder = Votes(reach=reach, decay=decay, words=tuple(words["word"]))
        voters = sparse.vstack([encoder.voters(usages) for usages in pools], "csr")
        return cls(words, voters, encoder)

    @cached_property
    def contains(self) -> sparse.csr_array:
        return self.voters.sign()

    @property
    def typicality(self) -> np.ndarray:
        """The weight of each word's vote, where a paper gives none."""
        return np.log1p(self.words["association"].to_numpy())

    def together(self, *, fewest_words: int = 1) -> sparse.coo_array:
        """In how many contexts each pair occurs; on the diagonal, each word."""
        contains = self.contains[np.diff(self.contains.indptr) >= fewest_words]
        return (contains.T @ contains).tocoo()


def context_words(
    pools: list[Usages], background: Corpus, reach: int, *, nouns: bool = False
) -> pl.DataFrame:
    """The content words near the target, the most typical of it first.

    `association` is how many times more often a word occurs there than in the background.
    """
    parts = [_counted(usages, reach, nouns) for usages in pools]
    words = (
        pl.concat(parts)
        .filter(~pl.col("word").is_in(own_lemmas(pools)))
        .group_by("word")
        .agg(pl.col("label").last(), pl.col("count").sum())
    )
    vocabulary = background.vocabulary
    rows = rows_in(vocabulary, vocabulary.words["word"][:_COUNTED], words["word"])
    tokens = sum(int((usages.context[:, reach >= DISTANCES] >= 0).sum()) for usages in pools)
    covered = tokens / len(background.arrays["tokens"])
    expected = np.where(rows >= 0, vocabulary.counts[rows], 0) * covered + 0.5
    association = words["count"].to_numpy() / expected
    # In a corpus that is all about the target, chance says little and must rule out no word.
    association = association + min(10 * covered, 10) ** 2
    return words.with_columns(association=association).sort(
        pl.col("count") * pl.col("association").log(), "word", descending=[True, False]
    )


def _counted(usages: Usages, reach: int, nouns: bool) -> pl.DataFrame:
    vocabulary = usages.corpus.vocabulary
    words, counts = np.unique(distinct_words(usages, reach)[1], return_counts=True)
    wanted = vocabulary.kinds[words] == CONTENT
    if nouns and vocabulary.is_tagged and not usages.corpus.is_raw:
        wanted &= once(vocabulary, "nouns", lambda: _is_noun(vocabulary))[words]
    names = {name: vocabulary.words[name].gather(words[wanted]) for name in ("word", "label")}
    return pl.DataFrame(names | {"count": pl.Series(counts[wanted])})


def _is_noun(vocabulary: Vocabulary) -> np.ndarray:
    """Which words of a tagged corpus are nouns more often than not."""
    as_noun = (vocabulary.types["count"] * (vocabulary.types["pos"] == "n")).to_numpy()
    return np.asarray(2 * np.bincount(vocabulary.word_of_type, as_noun) >= vocabulary.counts)
