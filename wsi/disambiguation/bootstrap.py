"""Bootstrapping: learn senses from a few labels, from seed words, or from monosemous relatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from wsi.corpus.search import find
from wsi.corpus.targets import Target
from wsi.corpus.text.language import fold
from wsi.corpus.usages import Usages
from wsi.disambiguation.contract import (
    Decide,
    Decision,
    Examples,
    Sources,
    WordTagger,
    in_batches,
    word_by_word,
)
from wsi.disambiguation.experts import DecisionList, Expert, Features, describe_rule
from wsi.disambiguation.knowledge import Dictionary
from wsi.errors import WsiError

_FEATURE_SAMPLE = 5000


@dataclass(frozen=True, kw_only=True)
class Yarowsky:
    """A decision list labels the usages that it is sure of, and learns again (Yarowsky 1995).

    Labels are given anew in every round, so an early mistake can be undone. As in Collins and
    Singer (1999), only each sense's best few rules apply at first, so that no sense runs away.

    Args:
        rounds: How often to label and learn again.
        rules: How many more rules each sense may use in each round.
        threshold: The minimum log odds of a rule that may label a usage.
        discourse: If a document's labelled usages agree, give all its usages that sense.
    """

    rounds: int = 30
    rules: int = 5
    threshold: float = 2.5
    discourse: bool = True
    given: ClassVar[str] = "a few labels"

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Bootstrap a decision list for each word that has seeds or examples."""
        words = [word for word in usages if word in sources.seeds or word in sources.examples]
        if not words:
            raise WsiError("Bootstrapping needs a start. Give --seed-word or --labels.")
        return word_by_word(lambda w: self._bootstrap(w, usages[w], sources), words, sources)

    def _bootstrap(self, word: str, usages: Usages, sources: Sources) -> WordTagger:
        """Label all of the word's usages, and return a function that looks their labels up."""
        examples, seeds = sources.examples.get(word), sources.seeds.get(word, {})
        senses = sorted({*seeds, *(examples.labels.tolist() if examples else ())})
        features = Features.of(
            "first-order", usages.sample(_FEATURE_SAMPLE, sources.task.seed), sources.task
        )
        parts = (batch[word] for batch in in_batches({word: usages}))
        matrix, documents = features(usages), usages.documents
        fixed = np.concatenate([_seed_labels(part, seeds, senses) for part in parts])
        if examples:
            matrix = sparse.vstack([matrix, features(examples.usages)], format="csr")
            fixed = np.append(fixed, np.searchsorted(senses, examples.labels))
        if absent := [sense for number, sense in enumerate(senses) if number not in fixed]:
            raise WsiError(
                f"No usage of '{word}' has only the seed of '{absent[0]}' near it. Try another."
            )
        labels, own = fixed, slice(len(usages))
        for number in range(1, self.rounds + 1):
            model = DecisionList().fit(matrix[labels >= 0], labels[labels >= 0])
            labels = self._apply_rules(model, matrix, number * self.rules)
            labels[own] = self._spread_in_documents(labels[own], documents, len(senses))
            labels = np.where(fixed >= 0, fixed, labels)

        model = DecisionList().fit(matrix[labels >= 0], labels[labels >= 0])
        scores = model.predict_proba(matrix[own])
        by_rule = scores.argmax(axis=1)
        final = self._spread_in_documents(
            np.where(labels[own] >= 0, labels[own], by_rule), documents, len(senses)
        )
        overruled = final != by_rule
        scores[overruled] = 0.3 * scores[overruled] + 0.7 * np.eye(len(senses))[final[overruled]]

        def reason(row: int) -> str:
            if overruled[row]:
                return "a seed" if fixed[row] == final[row] else "one sense per discourse"
            return describe_rule(model, features, matrix[[row]])

        def decide(some: Usages) -> Decision:
            rows = np.searchsorted(usages.first, some.first)
            return Decision(senses, scores[rows], lambda row: reason(rows[row]))

        return decide

    def _apply_rules(
        self, model: DecisionList, matrix: sparse.csr_array, max_rules: int
    ) -> np.ndarray:
        """Label usages with each sense's `max_rules` strongest rules; -1 where none applies."""
        strengths, favoured = model.strengths_[:-1], model.shares_[:-1].argmax(axis=1)
        usable = np.zeros(len(strengths), bool)
        for sense in range(len(model.classes_)):
            ranked = np.argsort(-strengths * (favoured == sense), kind="stable")[:max_rules]
            usable[ranked] |= (favoured[ranked] == sense) & (strengths[ranked] >= self.threshold)
        rules = model.rules(sparse.csr_array(matrix * usable))
        return np.where(rules >= 0, favoured[rules], -1)

    def _spread_in_documents(
        self, labels: np.ndarray, documents: np.ndarray, senses: int
    ) -> np.ndarray:
        """Apply one sense per discourse: where a document's labels agree, give all that label."""
        _, document, sizes = np.unique(documents, return_inverse=True, return_counts=True)
        votes = np.zeros((len(sizes), senses + 1))
        np.add.at(votes, (document, labels), 1)
        votes = votes[:, :-1]
        agrees = (votes.max(axis=1) >= 2) & (votes.max(axis=1) >= 0.75 * votes.sum(axis=1))
        agrees &= self.discourse & (sizes <= len(labels) / 4)  # Not for one huge file.
        return np.where(agrees[document], votes.argmax(axis=1)[document], labels)


def _seed_labels(
    usages: Usages, seeds: Mapping[str, Sequence[str]], senses: list[str]
) -> np.ndarray:
    """Label each usage whose context has the seed words of exactly one sense; -1 for the rest."""
    corpus, has = usages.corpus, np.zeros((len(usages), len(senses)), bool)
    for sense, words in seeds.items():
        lemmas = {fold(lemma) for word in words for lemma in (word, corpus.language.lemma(word))}
        rows = corpus.vocabulary.words["word"].is_in(lemmas).arg_true().to_numpy()
        has[:, senses.index(sense)] = np.isin(usages.context, rows).any(axis=1)
    return np.where(has.sum(axis=1) == 1, has.argmax(axis=1), -1)


@dataclass(frozen=True, kw_only=True)
class MonosemousRelatives:
    """Trains on usages of each sense's unambiguous synonyms, hypernyms and hyponyms.

    Args:
        examples: At most this many usages of each sense's relatives.
    """

    examples: int = 100
    given: ClassVar[str] = "a dictionary"

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Find the relatives in the background corpus, and train a classifier for each word."""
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
                substitutes = Usages(corpus, word, first, last, is_pseudoword=True)
                examples[word] = Examples(substitutes, np.array(labels))
        if not examples:
            raise WsiError(
                "The corpus has no unambiguous relative of these words. Give a larger --background."
            )
        expert = Expert(LogisticRegression(class_weight="balanced"), "second-order")
        return expert.learn(usages, replace(sources, examples=examples))


def _relatives(dictionary: Dictionary) -> pl.DataFrame:
    """Return rows of `word`, sense `key` and `relative`, without relatives that senses share."""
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
