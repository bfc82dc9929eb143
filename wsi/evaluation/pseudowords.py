"""Pseudowords (Gale et al. 1992; Schütze 1998): mixed words, as a test that needs no labels."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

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
from wsi.evaluation.dictionary_measure import contingency, paired_senses
from wsi.runtime.cache import cache_folder
from wsi.text import counted
from wsi.wordnet import database
from wsi.wordnet.lexicon import Lexicon

USAGES, PAIRS = 500, 25
TAIL_USAGES, TAILS, TAIL_PERCENTS = 10_000, 8, (80, 10, 5, 3, 2)
EVERYDAY_WORDS = 40
MEASURES = {
    "accuracy_50_50": "50/50 accuracy",
    "two_senses_50_50": "Two senses found",
    "accuracy_90_10": "90/10 accuracy",
    "left_whole": "One sense left whole",
    "long_tail_found": "Long tail found",
    "everyday_left_whole": "Everyday words left whole",
}
_MIN_LETTERS = 9
_CANDIDATES, _POOL = 200, 60
_MIN_USAGES = 20
_MIN_TAIL_USAGES = 250  # The rarest word then has five.
_BLOCK_TOKENS = 2000  # A block of this many tokens is taken to have one topic.


@dataclass(frozen=True)
class Trial:
    """The usages of one pseudoword, or of a single word as a control."""

    kind: str  # "50/50", "90/10", "control", "long tail" or "everyday"
    usages: Usages
    truth: np.ndarray  # For each usage, the number of the word that it really is.


class Found(NamedTuple):
    """What a method found in a trial."""

    labels: (
        np.ndarray
    )  # For each usage (of an everyday word, each fitted one); -1 if it is unassigned.
    senses: int  # Ordinary ones: neither names nor expressions.


def all_trials(corpus: Corpus, lexicon: Lexicon | None, *, seed: int) -> list[Trial]:
    """Draw the trials of `wsi evaluate`: pairs with their controls, long tails, everyday words."""
    terms = _technical_terms(corpus)
    trials = _pair_trials(terms, seed) + _long_tails(terms, seed)
    everyday = everyday_words(corpus, lexicon, EVERYDAY_WORDS, seed=seed)
    return trials + [Trial("everyday", word, np.zeros(len(word), int)) for word in everyday]


def make_trials(corpus: Corpus, *, seed: int) -> list[Trial]:
    """Draw pairs of unrelated words. Each gives a 50/50 mix, a 90/10 mix and two controls."""
    return _pair_trials(_technical_terms(corpus), seed)


def _pair_trials(terms: Sequence[Usages], seed: int) -> list[Trial]:
    chosen = _unrelated_pairs(_pool(terms), np.random.default_rng(seed))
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


def _long_tails(terms: Sequence[Usages], seed: int) -> list[Trial]:
    """Mix each of some frequent terms with four unrelated ones, as large as their counts allow."""
    random, trials = np.random.default_rng(seed), []
    nouns = [term for term in terms if _word_class(term) in ("n", "")]
    by_count = sorted(nouns, key=lambda term: -min(len(term), _tail_sizes(TAIL_USAGES)[0]))
    heads, pool = by_count[: 2 * TAILS], _pool(nouns)
    for head in random.permutation(len(heads)):
        words, size = [heads[head]], min(TAIL_USAGES, 100 * len(heads[head]) // TAIL_PERCENTS[0])
        for percent in TAIL_PERCENTS[1:]:
            drawn = (pool[index] for index in random.permutation(len(pool)))
            # The first word with enough usages, or else the most frequent.
            ranked = sorted(drawn, key=lambda term: -min(size * percent // 100, len(term)))
            unrelated = (term for term in ranked if all(_are_unrelated(term, w) for w in words))
            if (term := next(unrelated, None)) is None:
                break
            words.append(term)
            size = min(size, 100 * len(term) // percent)
        if len(words) == len(TAIL_PERCENTS) and size >= _MIN_TAIL_USAGES:
            parts = zip(words, _tail_sizes(size), strict=True)
            trials.append(mix("long tail", *(word.sample(n, seed) for word, n in parts)))
        if len(trials) == TAILS:
            break
    return trials


def _tail_sizes(usages: int) -> list[int]:
    return [usages * percent // 100 for percent in TAIL_PERCENTS]


def everyday_words(
    corpus: Corpus, lexicon: Lexicon | None, number: int, *, seed: int
) -> list[Usages]:
    """Draw frequent, evenly spread words with one sense in the lexicon, or without one, long words.

    Names and adverbs are left out.
    """
    words = _content_words(corpus)
    if lexicon:
        only_senses = lexicon.senses.filter(pl.col("lemma").is_unique(), pl.col("pos") != "r")
        lemmas = only_senses.filter(~pl.col("is_name"))["lemma"]
        words = words.filter(pl.col("word").is_in(lemmas.implode()))
        labels = [word for word in _frequent(words) if len(lexicon.senses_of(word)) == 1]
    else:
        labels = _frequent(words.filter(pl.col("word").str.len_chars() >= _MIN_LETTERS))
    found = [word for word in _uncapitalised(corpus, labels) if _word_class(word) not in ("r", "x")]
    even = sorted(found, key=_evenness, reverse=True)[: len(found) // 2]
    return [even[index] for index in np.random.default_rng(seed).permutation(len(even))[:number]]


def lexicon_at_hand(corpus: Corpus, wordnet: str | Path | None) -> Lexicon | None:
    """Open the WordNet that is named or installed, if the corpus is in its language.

    It is never downloaded for this.
    """
    if corpus.language.code != Lexicon.language.code:
        return None
    if wordnet:
        return Lexicon.open(wordnet)
    for place in (*database.nltk_places(), database.DEBIAN, cache_folder() / database.WORDNET):
        with suppress(WsiError):
            return Lexicon.open(place)
    return None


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


def _technical_terms(corpus: Corpus) -> list[Usages]:
    """Find long, seldom capitalised words. The burstiest come first, as likeliest of one sense."""
    content = _content_words(corpus)
    words = content.filter(pl.col("word").str.len_chars() >= _MIN_LETTERS)
    terms = _uncapitalised(corpus, _frequent(words if len(words) >= 10 else content))
    return sorted(terms, key=lambda term: len(_blocks(term)) / len(term))


def _pool(terms: Iterable[Usages]) -> list[Usages]:
    return list(islice((t for t in terms if is_repeat(t[:USAGES]).mean() < 0.2), _POOL))


def _content_words(corpus: Corpus) -> pl.DataFrame:
    return corpus.vocabulary.words.filter(pl.col("kind") == CONTENT, pl.col("count") >= _MIN_USAGES)


def _frequent(words: pl.DataFrame) -> list[str]:
    """Those with enough usages for a whole trial or, in a small corpus, the most frequent."""
    return words["label"].head(max(_CANDIDATES, int((words["count"] >= USAGES).sum()))).to_list()


def _uncapitalised(corpus: Corpus, words: Iterable[str]) -> list[Usages]:
    targets = [Target(word) for word in words]
    return [
        Usages(corpus, target.name, found.first, found.last)
        for target, found in zip(targets, find(corpus, targets) if targets else (), strict=True)
        if len(found) >= _MIN_USAGES
        and (corpus.language.capitalises_nouns or _share_capitalised(found) < 0.2)
    ]


def _word_class(word: Usages) -> str:
    """The word's commonest part of speech; empty in an untagged corpus."""
    tags = word.corpus.vocabulary.pos_of_type[word.corpus.arrays["tokens"][word.first]]
    return str(mode(tags.tolist()))


def _share_capitalised(found: Matches) -> float:
    return sum(count for form, count in found.forms.items() if form[0].isupper()) / len(found)


def _blocks(word: Usages) -> np.ndarray:
    blocks = word.first // _BLOCK_TOKENS
    return blocks[np.diff(blocks, prepend=-1) > 0]


def _block_count(corpus: Corpus) -> float:
    return len(corpus.arrays["tokens"]) / _BLOCK_TOKENS + 1


def _evenness(word: Usages) -> float:
    """The blocks that hold a word, over those that would if its usages fell at random."""
    total = _block_count(word.corpus)
    return len(_blocks(word)) / float(total * -np.expm1(-len(word) / total))


def _are_unrelated(word: Usages, other: Usages) -> bool:
    """Whether two words share no more blocks of text than expected by chance."""
    own, theirs = _blocks(word), _blocks(other)
    return bool(np.isin(theirs, own).sum() <= len(own) * len(theirs) / _block_count(word.corpus))


def _unrelated_pairs(
    words: list[Usages], random: np.random.Generator
) -> list[tuple[Usages, Usages]]:
    waiting = [words[index] for index in random.permutation(len(words))]
    chosen: list[tuple[Usages, Usages]] = []
    while waiting and len(chosen) < PAIRS:
        word = waiting.pop()
        for other in waiting:
            if _are_unrelated(word, other):
                waiting.remove(other)
                chosen.append((word, other))
                break
    return chosen


def balanced_accuracy(truth: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean recall of the true senses, under the best one-to-one match with clusters.

    A usage with the label -1 is in no cluster.

    >>> balanced_accuracy(np.array([0, 0, 0, 0, 1]), np.array([2, 2, 2, 0, 1]))
    0.875
    """
    from scipy.optimize import linear_sum_assignment

    counts = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(counts, (truth[labels >= 0], labels[labels >= 0]), 1)
    recall = counts / np.bincount(truth)[:, None]
    return float(recall[linear_sum_assignment(recall, maximize=True)].sum() / len(recall))


def outcomes(trials: Sequence[Trial], answers: Sequence[Found]) -> dict[str, list[float]]:
    """Return each measure's values on the trials that it applies to, if there are any."""
    values: dict[str, list[float]] = {name: [] for name in MEASURES}
    for trial, (labels, senses) in zip(trials, answers, strict=True):
        if trial.kind == "control":
            values["left_whole"].append(senses == 1)
        elif trial.kind == "everyday":
            values["everyday_left_whole"].append(senses == 1)
        elif trial.kind == "long tail":
            paired = paired_senses(contingency(trial.truth, labels))
            values["long_tail_found"].append(len(paired) / len(TAIL_PERCENTS))
        else:
            name = f"accuracy_{trial.kind.replace('/', '_')}"
            values[name].append(balanced_accuracy(trial.truth, labels))
        if trial.kind == "50/50":
            values["two_senses_50_50"].append(senses == 2)
    return {name: own for name, own in values.items() if own}


def describe(trials: Sequence[Trial]) -> str:
    """Say how many trials there are of each kind, and how large the pseudowords are."""
    parts = []
    for kind, noun in (("50/50", "pair"), ("long tail", "long tail")):
        if sizes := [len(trial.usages) for trial in trials if trial.kind == kind]:
            usages = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
            parts.append(f"{counted(len(sizes), noun)}, {usages} usages")
    everyday = sum(trial.kind == "everyday" for trial in trials)
    return "; ".join([*parts, counted(everyday, "everyday word")])
