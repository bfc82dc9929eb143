"""The vocabulary of a corpus, at two levels.

A *type* is a form as written with its lemma and word class: `Banks`/`bank`/n. A *word* is a lemma
with its case folded: `bank`. Tokens point to types, and types to words.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.documents import word_class
from wsi.corpus.language import Language, fold
from wsi.work.tasks import distribute

# A type's key is its form in UTF-8, or its form, lemma and tag with this byte between them.
SEPARATOR = b"\xff"
CONTENT, FUNCTION, NUMBER, PUNCTUATION = range(4)
SENTENCE_ENDS = ".!?。！？।؟։"
_TASK, _LONG_JOB = 20_000, 250_000  # In types, of which a core lemmatises some 200,000 a second.


def places(words: pl.Series, among: pl.Series) -> np.ndarray:
    """Each word's row in another list, or -1."""
    return words.replace_strict(among, np.arange(len(among)), default=-1).to_numpy()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    types: pl.DataFrame  # form, lemma, pos, count, word (a row of `words`)
    words: pl.DataFrame  # word, label (its usual spelling), count, kind; most frequent first

    @cached_property
    def word_of_type(self) -> np.ndarray:
        return self.types["word"].to_numpy()

    @cached_property
    def form_bytes(self) -> np.ndarray:
        return self.types["form"].str.len_bytes().to_numpy()

    @cached_property
    def lower_forms(self) -> pl.Series:
        return self.types["form"].str.to_lowercase()

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.words["kind"].to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return self.words["count"].to_numpy()

    @cached_property
    def ends_sentence(self) -> np.ndarray:
        return self.words["word"].is_in(list(SENTENCE_ENDS)).to_numpy()

    @cached_property
    def is_tagged(self) -> bool:
        return bool((self.types["pos"] != "").any())

    def places_in(self, words: pl.Series) -> np.ndarray:
        """Each word's place in another list of words, or -1; a last -1 is for padding."""
        return np.append(places(self.words["word"], words), -1).astype(np.int32)

    def save(self, folder: Path) -> None:
        self.types.write_parquet(folder / "types.parquet", compression="lz4")
        self.words.write_parquet(folder / "words.parquet", compression="lz4")

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        tables = ((folder / f"{name}.parquet").read_bytes() for name in ("types", "words"))
        return cls(*map(pl.read_parquet, tables))

    @classmethod
    def build(
        cls,
        keys: np.ndarray,
        offsets: np.ndarray,
        counts: np.ndarray,
        language: Language,
        jobs: int | None,
    ) -> "Vocabulary":
        """Lemmatise each type once, and gather types into words. `offsets` divide the `keys`."""
        edges = (offsets[at : at + _TASK + 1] for at in range(0, len(counts) or 1, _TASK))
        shares = ((keys[some[0] : some[-1]].tobytes(), some - some[0]) for some in edges)
        task = partial(_lemmatised, language)
        is_long = len(counts) > _LONG_JOB
        parts = distribute(task, shares, jobs, long=True) if is_long else map(task, shares)
        return cls(*_with_words(pl.concat(list(parts)).with_columns(count=counts), language))


def _lemmatised(language: Language, share: tuple[bytes, np.ndarray]) -> pl.DataFrame:
    keys, offsets = share
    forms, lemmas, classes = [], [], []
    class_of = cache(lambda tag: word_class(tag.decode()))
    for start, end in pairwise(offsets.tolist()):
        form, _, rest = keys[start:end].partition(SEPARATOR)
        lemma, _, tag = rest.partition(SEPARATOR)
        forms.append(form.decode())
        lemmas.append(lemma.decode() if lemma else language.lemma(forms[-1]))
        classes.append(class_of(tag) if tag else "")
    columns = {"form": forms, "lemma": lemmas, "pos": classes, "folded": list(map(fold, lemmas))}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def _with_words(types: pl.DataFrame, language: Language) -> tuple[pl.DataFrame, pl.DataFrame]:
    form, lemma, count = pl.col("form"), pl.col("lemma"), pl.col("count")
    words = (
        types.with_columns(
            is_lemma=form.str.to_lowercase() == lemma.str.to_lowercase(),
            is_closed=pl.col("pos") == "x",
        )
        .group_by(word="folded")
        .agg(
            *(column.get(count.arg_max()) for column in (form, lemma)),
            *((count * pl.col(flag)).sum().alias(flag) for flag in ("is_lemma", "is_closed")),
            count.sum(),
        )
        .sort("count", "word", descending=[True, False])
    )
    # A lemma that the corpus all but never uses ("geminus" for "Gemini") would only puzzle.
    is_unused = (pl.col("is_lemma") * 50 < count) & (count >= 50)
    words = words.with_columns(label=pl.when(is_unused).then(form).otherwise(lemma))
    words = words.select("word", "label", "count", kind=_kind(language).cast(pl.Int8))
    rows = words.select(folded="word", word=pl.int_range(pl.len(), dtype=pl.Int32))
    return types.join(rows, "folded", maintain_order="left").drop("folded"), words


def _kind(language: Language) -> pl.Expr:
    word, label, count = pl.col("word"), pl.col("label"), pl.col("count")
    if listed := language.function_words():
        is_function = word.is_in(listed)
    else:  # Without a list, function words are the short ones at the top of the Zipf curve.
        is_function = (pl.int_range(pl.len()) < 120) & (count > count.sum() / 1000)
        is_function &= word.str.len_chars() <= 5
    is_fragment = word.str.contains(r"^[\p{Latin}\p{Cyrillic}\p{Greek}]$|_\d") | (
        label.str.contains("^[A-Za-z][a-z]$")
    )
    return (
        pl.when(~word.str.contains(r"[\p{L}\p{Nd}]"))
        .then(PUNCTUATION)
        .when(word.str.contains(r"^\W*\p{N}"))
        .then(NUMBER)
        .when(is_function | is_fragment | (pl.col("is_closed") * 2 > count))
        .then(FUNCTION)
        .otherwise(CONTENT)
    )
