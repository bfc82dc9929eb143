"""Targets: the words to study."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from wsi.corpus.index import Corpus
from wsi.corpus.vocabulary import CONTENT
from wsi.errors import WsiError

_WORD_CLASSES = {"n": "n", "noun": "n", "v": "v", "verb": "v"}
_WORD_CLASSES |= {"a": "a", "j": "a", "adj": "a", "r": "r", "adv": "r"}


@dataclass(frozen=True)
class Target:
    """A word to study: a lemma, surface form or phrase, perhaps with a part of speech (`bank.n`).

    `add` and `exclude` name forms that should or should not count, in any letter case:
    `Target("leaf", add=("leaves",))`.
    """

    name: str
    add: tuple[str, ...] = field(default=(), kw_only=True)
    exclude: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", " ".join(self.name.split()))
        for option in ("add", "exclude"):
            forms = getattr(self, option)
            object.__setattr__(self, option, (forms,) if isinstance(forms, str) else tuple(forms))
        if not self.name:
            raise WsiError("A target word is empty. Name a word or a phrase.")

    @property
    def pos(self) -> str:
        text, _, ending = self.name.rpartition(".")
        return _WORD_CLASSES.get(ending.lower(), "") if text else ""

    @property
    def text(self) -> str:
        return self.name.rpartition(".")[0] if self.pos else self.name


def as_targets(words: str | Target | Iterable[str | Target]) -> list[Target]:
    """One word or several as targets, each name once."""
    listed = [words] if isinstance(words, str | Target) else words
    targets = [word if isinstance(word, Target) else Target(str(word)) for word in listed]
    return list({target.name: target for target in targets}.values())


def near_spellings(corpus: Corpus, target: Target, *, min_count: int) -> dict[str, int]:
    """Words of the corpus that the user may have meant, with their counts."""
    word = corpus.language.fold(target.text)
    candidates = corpus.vocabulary.words.filter(
        pl.col("count") >= min_count,
        pl.col("word") != word,
        pl.col("word").str.len_chars().is_between(len(word) - 2, len(word) + 2),
    )
    counts = dict(candidates.select("word", "count").rows())
    return {near: counts[near] for near in difflib.get_close_matches(word, counts, 3, 0.75)}


def frequent_words(
    corpus: Corpus, number: int | None = None, *, min_count: int = 1
) -> list[Target]:
    """The corpus's content words, the most frequent first."""
    count, words = pl.col("count"), corpus.vocabulary.words.with_row_index("row")
    content = words.filter(pl.col("kind") == CONTENT, count >= min_count)
    if corpus.language.capitalises_nouns:  # "Essen" and "essen" are one word, but two targets.
        label, lemma = pl.col("label"), pl.col("lemma")
        types = corpus.vocabulary.types.join(
            content.select("label", word=pl.col("row").cast(pl.Int32)),
            "word",
            maintain_order="left",
        )
        other = lemma.str.contains(r"^\p{Lu}") != label.str.contains(r"^\p{Lu}")
        content = (
            types.with_columns(other=other, label=pl.when(other).then(lemma).otherwise(label))
            .group_by("word", "other")
            .agg(label.get(count.arg_max()), count.sum())
            .filter(count >= min_count)
            .sort(-count, "label")
        )
    return as_targets(content["label"][:number])
