"""WordNet's glosses as sparse matrices, and extended gloss overlap (Banerjee & Pedersen 2003)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.text.language import Language, fold
from wsi.runtime.compiled import compiled

_MAX_PHRASE_WORDS = 4


def content_words(texts: pl.Series) -> pl.DataFrame:
    """Lemmatise English texts. Returns a row per content word: `text` (its number) and `word`."""
    english = Language("en")
    forms = pl.DataFrame({"form": texts.str.extract_all(r"\p{L}{2,}")}).with_row_index("text")
    forms = forms.filter(pl.col("form").list.len() > 0).explode("form")
    lemmas = {form: fold(english.lemma(form)) for form in forms["form"].unique()}
    words = forms.select("text", word=pl.col("form").replace(lemmas))
    return words.filter(~pl.col("word").is_in(english.function_words()))


def gloss_tables(synsets: pl.DataFrame, senses: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the tables of gloss tokens and of lemmas' words, for `Glosses.from_tables`."""
    names = senses.with_row_index("text").with_columns(weight=1 / pl.len().over("lemma"))
    parts = content_words(names["lemma"]).join(names, "text", maintain_order="left")
    return {
        "glosses": content_words(synsets["definition"] + " " + synsets["examples"]),
        "names": parts.select("synset", "word", pl.col("weight") / pl.len().over("text")),
    }


@dataclass(frozen=True, eq=False)
class Glosses:
    """The content words of each synset's definition and examples, and of its lemmas."""

    vocabulary: pl.Series
    synsets: np.ndarray  # The synset of each gloss token.
    words: np.ndarray  # The vocabulary row of each gloss token.
    names: sparse.csr_array  # Synsets by words. A lemma with n senses counts 1/n in each.

    @classmethod
    def from_tables(cls, tokens: pl.DataFrame, names: pl.DataFrame, size: int) -> "Glosses":
        """Number the words of the two `gloss_tables`. `size` is the number of synsets."""
        vocabulary = pl.concat([tokens["word"], names["word"]]).unique().sort()
        words, parts = (
            table["word"].cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int64)
            for table in (tokens, names)
        )
        weights = (names["weight"].to_numpy(), (names["synset"].to_numpy(), parts))
        by_synset = sparse.csr_array(weights, (size, len(vocabulary)), np.float32)
        return cls(vocabulary, tokens["text"].to_numpy(), words, by_synset)

    @cached_property
    def bags(self) -> sparse.csr_array:
        """Synsets by words: 1 where the gloss has the word."""
        return self._indicator(self.synsets, self.words, len(self.vocabulary))

    @cached_property
    def by_word(self) -> sparse.csr_array:
        """Words by synsets. A last, empty row is for the words that are in no gloss."""
        return sparse.vstack([self.bags.T, sparse.csr_array((1, self.bags.shape[0]))], format="csr")

    @cached_property
    def phrases(self) -> sparse.csr_array:
        """Synsets by n-grams: 1 where the gloss has the n-gram. Single words come first."""
        blocks, numbers = [self.bags], self.words
        for extra_words in range(1, _MAX_PHRASE_WORDS):
            longer = numbers[:-1] * len(self.vocabulary) + self.words[extra_words:]
            distinct, numbers = np.unique(longer, return_inverse=True)
            in_one_gloss = self.synsets[:-extra_words] == self.synsets[extra_words:]
            synsets = self.synsets[extra_words:][in_one_gloss]
            blocks.append(self._indicator(synsets, numbers[in_one_gloss], len(distinct)))
        return sparse.hstack(blocks, format="csr")

    def _indicator(self, rows: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        ones = np.ones(len(rows), np.float32)
        return sparse.csr_array((ones, (rows, columns)), shape=(self.names.shape[0], width)).sign()

    def overlaps(
        self, first: np.ndarray, second: np.ndarray, related: sparse.csr_array
    ) -> np.ndarray:
        """Score the overlap of pairs of synsets' glosses, extended by those of `related` synsets.

        A shared phrase of n words holds n words and n(n - 1)/2 longer sequences. Counting each
        of the latter twice gives the paper's n², with no search for the longest phrase.
        """
        needed, rows = np.unique(np.concatenate([first, second]), return_inverse=True)
        extended = self.phrases[needed] + related[needed] @ self.phrases
        pairs = rows.reshape(2, -1)
        return _overlap_scores(
            extended.indptr, extended.indices, extended.shape[1], len(self.vocabulary), *pairs
        )


@compiled
def _overlap_scores(
    bounds: np.ndarray,
    phrases: np.ndarray,
    width: int,
    single_words: int,
    first: np.ndarray,
    second: np.ndarray,
) -> np.ndarray:
    found, weight = np.zeros(len(first)), np.zeros(width, np.uint8)
    marked = phrases[:0]
    for pair in range(len(first)):
        if pair == 0 or first[pair] != first[pair - 1]:
            weight[marked] = 0
            marked = phrases[bounds[first[pair]] : bounds[first[pair] + 1]]
            weight[marked] = 1 + (marked >= single_words)
        total = 0
        for at in range(bounds[second[pair]], bounds[second[pair] + 1]):
            total += weight[phrases[at]]
        found[pair] = total
    return found
