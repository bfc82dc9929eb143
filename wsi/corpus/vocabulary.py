"""The vocabulary of a corpus, at two levels.

A *type* is a form as written with its lemma and word class: `Banks`/`bank`/n. A *word* is a lemma
with its case folded: `bank`. Tokens point to types, and types to words.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.language import FirstAnalysis, Language
from wsi.corpus.lemmatisation import folded
from wsi.corpus.text.tokens import IS_ADDRESS

CONTENT, FUNCTION, NUMBER, PUNCTUATION = range(4)
SENTENCE_ENDS = ".!?。！？।؟։"


def places(words: pl.Series, among: pl.Series) -> np.ndarray:
    """Each word's row in another list, or -1."""
    return words.replace_strict(among, np.arange(len(among)), default=-1).to_numpy()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    types: pl.DataFrame  # form, folded_form, lemma, pos, count, word (a row of `words`)
    words: pl.DataFrame  # word, label (its usual spelling), count, kind; most frequent first

    @cached_property
    def word_of_type(self) -> np.ndarray:
        return self.types["word"].to_numpy()

    @cached_property
    def pos_of_type(self) -> np.ndarray:
        """n, v, a, r, x for any other class, or nothing."""
        classes = ["", *"nvarx"]
        return np.array(classes)[self.types["pos"].cast(pl.Enum(classes)).to_physical().to_numpy()]

    @cached_property
    def form_bytes(self) -> np.ndarray:
        return self.types["form"].str.len_bytes().to_numpy()

    @cached_property
    def folded_forms(self) -> pl.Series:
        """Each type's form as `Language.fold` writes it. Format 1 has no such column."""
        if "folded_form" in self.types.columns:
            return self.types["folded_form"]
        return folded(self.types["form"], FirstAnalysis())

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
    def build(cls, types: pl.DataFrame, language: Language) -> "Vocabulary":
        """Gather types into words. `types` has the columns form, lemma, pos and count."""
        spellings = {"folded_form": "form", "folded": "lemma"}
        types = types.with_columns(**{n: folded(types[c], language) for n, c in spellings.items()})
        return cls(*_with_words(types, language))


def _with_words(types: pl.DataFrame, language: Language) -> tuple[pl.DataFrame, pl.DataFrame]:
    form, lemma, count = pl.col("form"), pl.col("lemma"), pl.col("count")
    words = (
        types.with_columns(
            is_lemma=form.str.to_lowercase() == lemma.str.to_lowercase(),
            is_closed=(pl.col("pos") == "x") | _is_closed_form(language),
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


def _is_closed_form(language: Language) -> pl.Expr:
    """Lists of function words hold forms as well as lemmas. An address is no content word."""
    if isinstance(language, FirstAnalysis):
        return pl.lit(False)
    form = pl.col("folded_form")
    # The English list holds lemmas too, and "less" must not make "little" a function word.
    listed = (
        [] if language.has_tagger and not language.own_function_words else language.function_words()
    )
    return form.is_in(list(listed)) | form.str.contains(IS_ADDRESS)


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
