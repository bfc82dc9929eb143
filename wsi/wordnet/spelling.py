"""Words as users, benchmarks and sense-tagged texts spell them, and when two are the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from wsi.corpus.index import Corpus
from wsi.corpus.keys import split_word
from wsi.corpus.language import fold
from wsi.corpus.targets import Target
from wsi.text import counted


def as_target(word: str) -> Target:
    """
    >>> [(t.text, t.pos) for t in map(as_target, ["hot_dog-n", "late.j", "bank.noun", "bank"])]
    [('hot dog', 'n'), ('late', 'a'), ('bank', 'n'), ('bank', '')]
    """
    lemma, pos = split_word(word)
    return Target((lemma.replace("_", " ").strip() or lemma) + (f".{pos}" if pos else ""))


def findable(target: Target, corpus: Corpus) -> Target:
    """In a corpus without tags, a part of speech narrows the senses, and not the usages."""
    return target if corpus.vocabulary.is_tagged else replace(target, name=target.text)


def contexts_of(contexts: pl.DataFrame, wanted: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """The rows whose `word` agrees with a wanted spelling, under the name that comes with it.

    A word without a part of speech agrees with each, unless the contexts spell it just so.
    """
    theirs: dict[str, dict[str, str]] = {}
    for word in contexts["word"].unique(maintain_order=True):
        target = as_target(word)
        theirs.setdefault(fold(target.text), {})[word] = target.pos
    pairs: dict[tuple[str, str], None] = {}
    for spelling, name in wanted:
        target = as_target(spelling)
        namesakes = theirs.get(fold(target.text), {})
        for word, pos in namesakes.items():
            agrees = pos == target.pos or "" in (pos, target.pos)
            if word == spelling or (agrees and spelling not in namesakes):
                pairs[word, name] = None
    names = pl.DataFrame(list(pairs), dict.fromkeys(["word", "name"], pl.String), orient="row")
    return (
        contexts.join(names, "word", maintain_order="left").with_columns(word="name").drop("name")
    )


def some(words: Sequence[str]) -> str:
    """The first few of many words, for a message."""
    more = f" and {counted(len(words) - 5, 'other word')}" if len(words) > 5 else ""
    return ", ".join(f"'{word}'" for word in words[:5]) + more
