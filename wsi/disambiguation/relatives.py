"""Training examples that need no labelling: the usages of monosemous relatives (survey §3.8.2)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from wsi.corpus.finding import find
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.disambiguation.contract import Decide, Examples, Sources
from wsi.disambiguation.experts import Expert
from wsi.disambiguation.questions import Dictionary
from wsi.errors import WsiError


@dataclass(frozen=True, kw_only=True)
class MonosemousRelatives:
    """Usages of a sense's unambiguous synonyms, hypernyms and hyponyms stand in for its own.

    Args:
        examples: At most this many usages of each sense's relatives.
    """

    examples: int = 100
    given: ClassVar[str] = "a dictionary"

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        corpus, seed = sources.task.background, sources.task.seed
        relatives = _relatives(Dictionary.of(usages, sources.lexicon))
        names = relatives["relative"].unique().sort().to_list()
        matches = dict(zip(names, find(corpus, [Target(name) for name in names]), strict=True))
        examples = {}
        for (word,), group in relatives.group_by("word", maintain_order=True):
            spans, labels = [], []
            for key, lemmas in group.group_by("key", maintain_order=True).agg("relative").rows():
                found = np.hstack([[matches[name].first, matches[name].last] for name in lemmas])
                chosen = np.random.default_rng(seed).permutation(found.shape[1])[: self.examples]
                spans.append(found[:, chosen])
                labels += [key] * len(chosen)
            if labels:
                first, last = np.hstack(spans)
                stand_ins = Usages(corpus, word, first, last, disguised=True)
                examples[word] = Examples(stand_ins, np.array(labels))
        if not examples:
            raise WsiError(
                "The corpus has no unambiguous relative of these words. Give a larger --background."
            )
        expert = Expert(LogisticRegression(class_weight="balanced"), "second-order")
        return expert.learn(usages, replace(sources, examples=examples))


def _relatives(dictionary: Dictionary) -> pl.DataFrame:
    """Rows of `word`, sense `key` and `relative`. One that two senses share serves neither."""
    lexicon, rows, synsets = dictionary.lexicon, dictionary.senses, dictionary.synsets
    words = pl.Series([word for word, places in dictionary.words.items() for _ in places])
    asked = lexicon.senses[rows].select("key", word=words)
    which, near = lexicon.related("hypernym", "hyponym")[synsets].nonzero()
    reach = asked[np.append(np.arange(len(rows)), which)].with_columns(
        synset=pl.Series(np.append(synsets, near)).cast(lexicon.senses["synset"].dtype)
    )
    monosemous = lexicon.senses.filter(pl.col("lemma").is_unique()).select(
        "synset", relative="lemma"
    )
    found = reach.join(monosemous, "synset", maintain_order="left_right")
    return found.filter(pl.col("key").n_unique().over("word", "relative") == 1)
