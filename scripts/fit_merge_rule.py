"""Fit the networks of wsi/clustering/merge_rule.py, and score them cross-validated by word.

WSI_DATA=... python scripts/fit_merge_rule.py [--write]

They learn from the dev sets, and from words of wikipedia/ that have one sense in WordNet: alone, as
examples of one sense in many subjects, and mixed into pseudowords. The scores are those of
`fit_word` with networks that have seen no label of the word, or of a pseudoword's main part.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from labelled_words import (
    FOLDS,
    Labelled,
    all_usages,
    dictionary_words,
    entry_counts,
    fold_of,
    print_scores,
    sample_words,
    task_for,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import wsi
from wsi.clustering import merge_rule
from wsi.clustering.merge_rule import Groups, MergeRule, Network
from wsi.corpus.usages import Usages
from wsi.induction.contexts import OneCluster
from wsi.induction.contract import Fit, Task
from wsi.induction.fitting import fit_word
from wsi.induction.grammar import Grammar
from wsi.runtime.tasks import one_thread

HIDDEN_UNITS, NETWORKS_AVERAGED = 16, 8
LONG_TAIL = np.array([0.8, 0.1, 0.05, 0.03, 0.02])
Scorer = Callable[[np.ndarray], np.ndarray]


@dataclass
class Case:
    """A word with known senses; -1 marks a usage without a label."""

    usages: Usages
    gold: np.ndarray
    task: Task
    weight: float = 1  # Small sets count for more, and so do the frequent words.
    # For each class of the grammar: its groups, and each group's number of usages of each sense.
    parts: list[tuple[Groups, np.ndarray]] = field(default_factory=list)

    @property
    def fold(self) -> int:
        return fold_of(self.usages.word)

    grammar = True  # A case is also a method, which records what the rule would be given.

    def fit(self, usages: Usages, task: Task) -> Fit:
        _, vectors, hints = wsi.ContextMethod().encode(usages, task)
        is_informative = vectors.any(axis=1)
        gold = self.gold[np.searchsorted(self.usages.first, usages.first[is_informative])]
        if (gold >= 0).sum() >= 6:
            labels, _ = wsi.TrainedMerge().small_groups(vectors[is_informative], hints.background)
            groups = Groups.of(hints.views, labels, hints.sources)
            counts = np.zeros((labels.max() + 1, self.gold.max() + 1))
            np.add.at(counts, (labels[gold >= 0], gold[gold >= 0]), 1)
            self.parts.append((groups, counts))
        return OneCluster().fit(usages, task)


class InflectedPseudoword(Usages):
    """A pseudoword whose forms show their ending, as a real word's do, but not their stem."""

    @cached_property
    def spellings(self) -> tuple[list[str], np.ndarray]:
        types = self.corpus.vocabulary.types[self.corpus.arrays["tokens"][self.first]]
        form = pl.col("form").str.to_lowercase()
        ending = pl.when(form != pl.col("lemma")).then(form.str.tail(1)).otherwise(pl.lit(""))
        endings, places = np.unique(types.select(ending).to_numpy()[:, 0], return_inverse=True)
        return endings.tolist(), places


def as_cases(
    words: Iterable[Labelled], background: wsi.Corpus | None, weight: float = 1
) -> list[Case]:
    words = list(words)
    task = task_for(words[0].usages.corpus, background).expecting(w.usages.word for w in words)
    return [Case(word.usages, word.gold, task, weight) for word in words]


def one_sense_words(corpus: wsi.Corpus, wordnet: Path) -> dict[str, list[Usages]]:
    """By part of speech, the frequent words with one synset, the most frequent first."""
    synsets: dict[str, str] = {}
    for name in ("noun", "verb", "adj", "adv"):
        for line in next(wordnet.rglob(f"index.{name}")).read_text().splitlines():
            if not line.startswith(" "):
                word, pos, count, *_ = line.split()
                synsets[word] = synsets.get(word, "") + pos * int(count)
    frequent = corpus.vocabulary.words.filter(pl.col("count") >= 250)["word"]
    found: dict[str, list[Usages]] = {pos: [] for pos in "nva"}
    for usages in all_usages(corpus, [w for w in frequent if synsets.get(w) in found and w[3:]]):
        is_plain = Grammar.of(usages).classes(usages) == synsets[usages.word]
        if is_plain.mean() > 0.75:
            found[synsets[usages.word]].append(replace(usages[is_plain]))
    return found


def mixture(
    words: list[Usages], sizes: np.ndarray, random: np.random.Generator, task: Task
) -> Case | None:
    """Mix random words at these sizes. Half of all mixtures show their forms' endings."""
    parts: list[Usages] = []
    for size in sizes:
        taken = {part.word for part in parts}
        if not (possible := [w for w in words if len(w) >= size and w.word not in taken]):
            return None
        parts.append(possible[random.integers(len(possible))].sample(size, 0))
    first = np.concatenate([part.first for part in parts])
    order, name = np.argsort(first), "+".join(part.word for part in parts)
    kind = InflectedPseudoword if random.random() < 0.5 else Usages
    usages = kind(parts[0].corpus, name, first[order], first[order], is_pseudoword=True)
    return Case(usages, np.repeat(np.arange(len(sizes)), sizes)[order], task)


def training_sets(data: Path) -> dict[str, list[Case]]:
    wikipedia = wsi.Corpus.open(data / "wikipedia")
    task, random = task_for(wikipedia), np.random.default_rng(0)
    words = one_sense_words(wikipedia, data / "wordnet-3.0")
    frequent = sorted((w for own in words.values() for w in own), key=len, reverse=True)[:240]
    mixed, tails = [], []
    for _ in range(260):
        size, count = np.exp(random.uniform(*np.log([60, 3000]))), random.choice([1, 2, 2, 3, 4, 5])
        sizes = np.maximum(random.dirichlet([0.6] * count) * size, max(5, size / 100)).astype(int)
        mixed.append(
            mixture(words[random.choice(list("nnnnva"))], np.sort(sizes)[::-1], random, task)
        )
    for _ in range(110):
        sizes = (LONG_TAIL * random.choice([3000, 6000, 10_000])).astype(int)
        tails.append(mixture(words["n"], sizes, random, task))
    return {
        "noad": as_cases(dictionary_words(data / "noad"), None),
        "noad, background": as_cases(dictionary_words(data / "noad"), wikipedia),
        "coarsewsd": as_cases(sample_words(data / "coarsewsd"), None, 3),
        "coarsewsd, background": as_cases(sample_words(data / "coarsewsd"), wikipedia, 6),
        "semeval2007-dev": as_cases(sample_words(data / "semeval2007-dev"), wikipedia),
        "line, hard, ...": as_cases(sample_words(data / "line-hard-serve-interest"), wikipedia, 4),
        "one sense": [Case(w, np.zeros(len(w), int), task, 3) for w in frequent],
        "pseudowords": [replace(case, weight=0.6) for case in mixed if case],
        "long tail": [replace(case, weight=4) for case in tails if case],
    }


def examples(case: Case, same_sense: Scorer) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Follow the merging, and return each network's rows: features, answer, weight and fold."""
    rows: tuple[list[np.ndarray], list[np.ndarray]] = [], []
    random = np.random.default_rng(0)
    totals = sum(counts.sum(axis=0) for _, counts in case.parts)
    for groups, counts in case.parts:
        merges = merge_rule.merge_all(groups, same_sense)
        counts, sizes, affinities = counts.copy(), groups.sizes.copy(), groups.affinities.copy()
        means = affinities[:-2].sum(axis=(1, 2)) / max(affinities[-2].sum(), 1)
        for left, (a, b, _, features) in zip(range(len(merges), 0, -1), merges, strict=True):
            # The merge that was made, and others that were not.
            others = [
                random.choice(np.flatnonzero(sizes), 2, False) for _ in range(3 if left < 8 else 1)
            ]
            pairs = np.array([(a, b), *others[: left - 1]]).T.copy()
            described = merge_rule.pair_features(affinities, sizes, means, pairs)
            for (x, y), own in zip(pairs.T, described, strict=True):
                if (labelled := min(counts[x].sum(), counts[y].sum())) >= 2:
                    weight = case.weight * min(labelled / 10, 1) * (1 if left < 8 else 0.4)
                    is_same = counts[x].argmax() == counts[y].argmax()
                    rows[0].append(np.r_[own, is_same, weight, case.fold])
            if left <= merge_rule.LAST_MERGES and counts[b].sum() >= 3:
                dice = 2 * counts[b] / (counts[b].sum() + totals)
                is_sense = np.clip((dice.max() - 0.4) / 0.2, 0, 1) * (
                    dice.argmax() != counts[a].argmax()
                )
                rows[1].append(np.r_[features, 1 - is_sense, case.weight, case.fold])
            counts[a], sizes[a], sizes[b] = counts[a] + counts[b], sizes[a] + sizes[b], 0
            affinities[:, a] += affinities[:, b]
            affinities[:, :, a] += affinities[:, :, b]
    return rows


def train(rows: np.ndarray, networks: int, penalty: float, epochs: int) -> Network:
    """Fit some networks to rows from `examples`, and join them into one that gives their mean."""
    features, (answers, weights, _) = rows[:, :-3], rows[:, -3:].T
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-6
    # A graded answer is a yes and a no, each with its part of the weight.
    weights = np.r_[weights * answers, weights * (1 - answers)]
    inputs = np.tile((features - mean) / deviation, (2, 1))[weights > 0].astype(np.float32)
    answers, weights = np.repeat([1, 0], len(rows))[weights > 0], weights[weights > 0]
    models = []
    for seed in range(networks):
        model = MLPClassifier(
            [HIDDEN_UNITS],
            alpha=penalty,
            batch_size=512,
            learning_rate_init=0.005,
            max_iter=epochs,
            random_state=seed,
        )
        models.append(model.fit(inputs, answers, weights / weights.mean()))
    hidden = np.hstack([model.coefs_[0] for model in models]) / deviation[:, None]
    return Network(
        hidden,
        np.concatenate([model.intercepts_[0] for model in models]) - mean @ hidden,
        np.concatenate([model.coefs_[1][:, 0] for model in models]) / networks,
        np.mean([model.intercepts_[1][0] for model in models]),
    )


def fit_rules(cases: list[Case]) -> list[MergeRule]:
    """Return a rule without each fold, and last one from all folds.

    The first examples come from merging by relative cosine, and later ones from the networks' own
    merging, so that they learn from their mistakes.
    """
    scorers: list[Scorer] = [lambda x: x[:, 0] + 0.4 * np.exp(-x[:, -6])] * FOLDS
    seen = []
    for networks in (1, NETWORKS_AVERAGED):
        seen += [row for case in cases for row in examples(case, scorers[case.fold])[0]]
        rows = np.array(seen)
        folds = range(FOLDS + (networks > 1))
        scorers = [train(rows[rows[:, -1] != fold], networks, 0.5, 12) for fold in folds]
    rows = np.array([row for case in cases for row in examples(case, scorers[case.fold])[1]])
    return [
        MergeRule(scorer, train(rows[rows[:, -1] != fold], NETWORKS_AVERAGED, 1.0, 50))
        for fold, scorer in enumerate(scorers)
    ]


def report(name: str, cases: list[Case], rules: list[MergeRule]) -> None:
    counts = []
    for case in cases:
        with patch.object(merge_rule, "trained_rule", return_value=rules[case.fold]):
            counts.append(entry_counts(wsi.ContextMethod(), case.usages, case.gold, case.task))
    print_scores(name, counts)


def write(rule: MergeRule) -> None:
    arrays = {
        f"{name}.{part}": array
        for name, network in rule._asdict().items()
        for part, array in network._asdict().items()
    }
    np.savez(Path(merge_rule.__file__).with_suffix(".npz"), **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # The number of epochs is fixed.
    sets = training_sets(Path(os.environ["WSI_DATA"]))
    cases = [case for own in sets.values() for case in own]
    with one_thread():
        for case in cases:
            fit_word(case, replace(case.usages), case.task)
        rules = fit_rules(cases)
        if options.write:
            write(rules[-1])
        for name, own in sets.items():
            report(name, own, rules)


if __name__ == "__main__":
    main()
