"""Pseudowords (Gale et al. 1992; Schütze 1998): mixed words, as a test that needs no labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from wsi.corpus.benchmarks import Benchmark, Instance
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.keys import Key
from wsi.corpus.search import Matches, find
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages, is_repeat
from wsi.errors import WsiError

USAGES, PAIRS = 500, 25
MEASURES = {
    "accuracy_50_50": "50/50 accuracy",
    "two_senses_50_50": "Two senses found",
    "accuracy_90_10": "90/10 accuracy",
    "left_whole": "One sense left whole",
}
_MIN_LETTERS = 9
_CANDIDATES, _POOL = 200, 60
_MIN_USAGES = 20
_BLOCK_TOKENS = 2000  # A block of this many tokens is taken to have one topic.


@dataclass(frozen=True)
class Trial:
    """The usages of one pseudoword, or of a single word as a control."""

    kind: str  # "50/50", "90/10" or "control"
    usages: Usages
    truth: np.ndarray  # For each usage, the number of the word that it really is.


def make_trials(corpus: Corpus, *, seed: int) -> list[Trial]:
    """Draw pairs of unrelated words. Each gives a 50/50 mix, a 90/10 mix and two controls."""
    random = np.random.default_rng(seed)
    chosen = _unrelated_pairs(_monosemous_words(corpus), random)
    if not chosen:
        raise WsiError(
            f"The corpus is too small for pseudowords, which need two unrelated words with "
            f"{_MIN_USAGES} usages each. Give a larger one with --corpus."
        )
    trials = []
    for first, second in chosen:
        size = min(USAGES, len(first), len(second))
        for kind, rarer in (("50/50", size // 2), ("90/10", size // 10)):
            trials.append(mix(kind, first.sample(size - rarer, seed), second.sample(rarer, seed)))
        trials += [mix("control", word.sample(size, seed)) for word in (first, second)]
    return trials


def pseudoword_benchmark(corpus: Corpus, *, seed: int = 0) -> Benchmark:
    """Return a benchmark of pseudowords from a corpus, for `evaluate` and `score`.

    Each pseudoword merges two unrelated words, which are its gold senses.
    """
    instances, gold = [], []
    mixed = [trial for trial in make_trials(corpus, seed=seed) if trial.kind != "control"]
    for number, trial in enumerate(mixed, 1):
        word, parts = f"pseudoword{number}", trial.usages.word.split("+")
        contexts = trial.usages.table.select("left", "right").rows()
        for row, ((left, right), sense) in enumerate(zip(contexts, trial.truth, strict=True)):
            # The text must not name a part, and so give the answer away.
            left, right = (re.sub(_any_form(parts), word, side) for side in (left, right))
            instances.append(Instance(f"{word}.{row}", word, left, word, right))
            gold.append((word, f"{word}.{row}", parts[sense]))
    return Benchmark(f"Pseudowords from {corpus.name}", Key.from_rows(gold), lambda: instances)


def _any_form(words: list[str]) -> str:
    return rf"(?i)\b({'|'.join(map(re.escape, words))})\w{{0,2}}\b"


def mix(kind: str, *words: Usages) -> Trial:
    """Merge the usages of several words under one name, in corpus order."""
    first, last = np.hstack([(word.first, word.last) for word in words])
    truth = np.repeat(np.arange(len(words)), list(map(len, words)))
    name = "+".join(word.word for word in words)
    order = np.argsort(first)
    return Trial(
        kind, Usages(words[0].corpus, name, first, last, is_pseudoword=True)[order], truth[order]
    )


def _monosemous_words(corpus: Corpus) -> list[Usages]:
    """Find words that probably have one sense: long, seldom capitalised, and bursty."""
    content = corpus.vocabulary.words.filter(
        pl.col("kind") == CONTENT, pl.col("count") >= _MIN_USAGES
    )
    words = content.filter(pl.col("word").str.len_chars() >= _MIN_LETTERS)
    words = words if len(words) >= 10 else content
    words = words.head(max(_CANDIDATES, int((words["count"] >= USAGES).sum())))
    targets = [Target(label) for label in words["label"]]
    terms = [
        Usages(corpus, target.name, found.first, found.last)
        for target, found in zip(targets, find(corpus, targets), strict=True)
        if len(found) >= _MIN_USAGES
        and (corpus.language.capitalises_nouns or _share_capitalised(found) < 0.2)
    ]
    terms.sort(key=lambda term: len(_blocks(term)) / len(term))
    return list(islice((t for t in terms if is_repeat(t[:USAGES]).mean() < 0.2), _POOL))


def _share_capitalised(found: Matches) -> float:
    return sum(count for form, count in found.forms.items() if form[0].isupper()) / len(found)


def _blocks(word: Usages) -> np.ndarray:
    return np.unique(word.first // _BLOCK_TOKENS)


def _unrelated_pairs(
    words: list[Usages], random: np.random.Generator
) -> list[tuple[Usages, Usages]]:
    """Pair words that share no more blocks of text than expected by chance."""
    waiting = [words[index] for index in random.permutation(len(words))]
    chosen: list[tuple[Usages, Usages]] = []
    while waiting and len(chosen) < PAIRS:
        word = waiting.pop()
        total = len(word.corpus.arrays["tokens"]) / _BLOCK_TOKENS + 1
        own = _blocks(word)
        for other in waiting:
            theirs = _blocks(other)
            if np.isin(theirs, own).sum() <= len(own) * len(theirs) / total:
                waiting.remove(other)
                chosen.append((word, other))
                break
    return chosen


def balanced_accuracy(truth: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean recall of the true senses, under the best one-to-one match with clusters.

    >>> balanced_accuracy(np.array([0, 0, 0, 0, 1]), np.array([2, 2, 2, 0, 1]))
    0.875
    """
    from scipy.optimize import linear_sum_assignment

    counts = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(counts, (truth, labels), 1)
    recall = counts / counts.sum(axis=1, keepdims=True)
    return float(recall[linear_sum_assignment(recall, maximize=True)].sum() / len(recall))


def outcomes(trials: Sequence[Trial], answers: Sequence[np.ndarray]) -> dict[str, list[float]]:
    """Score each trial's labels. Returns each measure's values on the trials it applies to."""
    values: dict[str, list[float]] = {name: [] for name in MEASURES}
    for trial, labels in zip(trials, answers, strict=True):
        senses = len(np.unique(labels))
        if trial.kind == "control":
            values["left_whole"].append(senses == 1)
        else:
            name = f"accuracy_{trial.kind.replace('/', '_')}"
            values[name].append(balanced_accuracy(trial.truth, labels))
        if trial.kind == "50/50":
            values["two_senses_50_50"].append(senses == 2)
    return values
