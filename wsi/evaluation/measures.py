"""The table of measures.

A measure is built from ratios. Each word adds to a ratio's numerator and denominator, so the score
of any subset or resample of the words takes only a sum.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from wsi.corpus.keys import Answer, Answers
from wsi.evaluation import graded_measures, hard_measures
from wsi.evaluation.dictionary_measure import SenseCounts, count_senses
from wsi.evaluation.hard_measures import (
    Contingency,
    Hardening,
    Tally,
    WordSplit,
    mapped_answers,
    paired_with_gold,
    tally_after_mapping,
    tally_directly,
)


@dataclass(frozen=True)
class WordAnswers:
    """One word's gold and system answers, with the intermediate results that measures share."""

    gold: Answers
    answers: Answers
    splits: Mapping[str, Sequence[WordSplit]]
    """The splits of each kind of supervised recall, by the measure's name."""
    folds: Sequence[WordSplit]
    map_for_f1: bool  # Whether labels are clusters that must first be mapped to senses.
    map_for_ranking: bool  # The same, for SemEval-2013's measures of single instances.

    @cached_property
    def table(self) -> Contingency:
        """The contingency table of each instance's label with the most weight."""
        return self._table(hard_measures.heaviest)

    @cached_property
    def table_2007(self) -> Contingency:
        """The table as SemEval-2007 reads weighted answers."""
        return self.table if self._is_hard else self._table(hard_measures.heaviest_together)

    @cached_property
    def table_2010(self) -> Contingency:
        """The table as SemEval-2010 reads weighted answers."""
        return self.table if self._is_hard else self._table(hard_measures.first_listed)

    @cached_property
    def senses(self) -> SenseCounts:
        """The counts behind the dictionary measure."""
        return count_senses(self.table)

    @cached_property
    def supervised(self) -> Tally:
        """The counts behind supervised recall."""
        return tally_after_mapping(self.answers, self.splits["supervised_recall"])

    @cached_property
    def tally(self) -> Tally:
        """The counts behind coverage, precision, recall and F1."""
        return self.supervised if self.map_for_f1 else tally_directly(self.answers, self.gold)

    @cached_property
    def fuzzy_nmi(self) -> float:
        """The word's fuzzy NMI."""
        return graded_measures.fuzzy_nmi(*self._parallel_lists)

    @cached_property
    def fuzzy_bcubed(self) -> tuple[float, float]:
        """The word's fuzzy B-cubed precision and recall."""
        return graded_measures.fuzzy_bcubed(*self._parallel_lists)

    @cached_property
    def rankings(self) -> list[tuple[dict[str, float], dict[str, float], int]]:
        """Each distinct pair of gold and answered sense weights, and how often it occurs."""
        gold, answers = self._scaled
        if self.map_for_ranking:
            answers = mapped_answers(answers, gold, self.folds)
        pairs = Counter(paired_with_gold(answers, gold))
        return [(dict(truth), dict(answer), n) for (answer, truth), n in pairs.items() if answer]

    @cached_property
    def inventory_size(self) -> int:
        """The number of senses that positional tau takes the word to have."""
        sides = [self.gold] if self.map_for_ranking else [self.gold, self.answers]
        return len({label for side in sides for answer in side.values() for label, _ in answer})

    @cached_property
    def _is_hard(self) -> bool:
        return all(len(answer) < 2 for answer in self._distinct)

    @cached_property
    def _distinct(self) -> set[Answer]:
        return {(), *self.gold.values(), *filter(None, map(self.answers.get, self.gold))}

    @cached_property
    def _scaled(self) -> tuple[Answers, Answers]:
        scaled = cache(graded_measures.scaled)
        gold = {instance: scaled(answer) for instance, answer in self.gold.items()}
        return gold, {id_: scaled(answer) for id_, answer in self.answers.items() if answer}

    @cached_property
    def _parallel_lists(self) -> tuple[list[Answer], list[Answer]]:
        gold, answers = self._scaled
        either = {**gold, **answers}
        return [gold.get(id_, ()) for id_ in either], [answers.get(id_, ()) for id_ in either]

    def _table(self, harden: Hardening) -> Contingency:
        label = {answer: harden(answer) for answer in self._distinct}
        pairs = paired_with_gold(self.answers, self.gold)
        return Contingency.of((label[truth], label[answer]) for answer, truth in pairs)


Ratio = Callable[[WordAnswers], tuple[float, float]]


@dataclass(frozen=True)
class Measure:
    """A measure: its column title, its ratios, and the function that combines their values."""

    title: str
    ratios: Sequence[Ratio]
    combine: Callable[..., np.ndarray] = np.asarray

    def statistics(self, word: WordAnswers) -> list[tuple[float, float]]:
        """Return one word's numerator and denominator for each ratio."""
        return [ratio(word) for ratio in self.ratios]

    def value(self, totals: np.ndarray) -> np.ndarray:
        """Return scores from summed statistics of shape (..., ratios, 2); NaN where undefined."""
        with np.errstate(invalid="ignore"):
            return self.combine(*np.moveaxis(totals[..., 0] / totals[..., 1], -1, 0))


def _weighted(measure: Callable[[Contingency], float], table: str = "table") -> Ratio:
    """A mean over words, weighted by their instances."""
    return lambda word: (measure(getattr(word, table)) * len(word.gold), len(word.gold))


def _ari_if_polysemous(word: WordAnswers) -> tuple[float, float]:
    return _ARI(word) if len(word.table.senses) > 1 else (0, 0)


def _recall_60_40(word: WordAnswers) -> tuple[float, float]:
    tally = tally_after_mapping(word.answers, word.splits["supervised_recall_60_40"])
    return tally.correct, tally.total


def _f1(correct: float, attempted: float, total: int) -> tuple[float, float]:
    return 2 * correct, attempted + total


def _ranking(measure: Callable[..., float], *, needs_size: bool = False) -> Ratio:
    """The F1 of an instance measure's mean over the answered instances and over all."""

    def ratio(word: WordAnswers) -> tuple[float, float]:
        size = [word.inventory_size] if needs_size else []
        earned = sum(n * measure(gold, answer, *size) for gold, answer, n in word.rankings)
        return _f1(earned, sum(n for _, _, n in word.rankings), len(word.gold))

    return ratio


def _harmonic_mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(a + b > 0, 2 * a * b / (a + b), 0)


def _sense_f(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """It is 0 if no sense is shown, but undefined if there is no main sense to find."""
    return np.where(np.isnan(recall), np.nan, _harmonic_mean(precision, recall))


_SENSE_PRECISION: list[Ratio] = [lambda word: (word.senses.shown_paired, word.senses.shown)]
_SENSE_RECALL: list[Ratio] = [lambda word: (word.senses.main_paired, word.senses.main)]
_ARI = _weighted(hard_measures.ari)
_V_MEASURE = _weighted(hard_measures.v_measure, "table_2010")
_PAIRED_F = _weighted(hard_measures.paired_f, "table_2010")
_FUZZY_NMI: list[Ratio] = [lambda word: (word.fuzzy_nmi, 1)]
_FUZZY_BCUBED: list[Ratio] = [
    lambda word: (word.fuzzy_bcubed[0], 1),
    lambda word: (word.fuzzy_bcubed[1], 1),
]

HARD = {
    "fscore": Measure("FScore", [_weighted(hard_measures.fscore, "table_2007")]),
    "purity": Measure("Purity", [_weighted(hard_measures.purity, "table_2007")]),
    "entropy": Measure("Entropy", [_weighted(hard_measures.entropy, "table_2007")]),
    "v_measure": Measure("V-measure", [_V_MEASURE]),
    "paired_f": Measure("Paired F", [_PAIRED_F]),
    "geometric_mean": Measure("Geo. mean", [_V_MEASURE, _PAIRED_F], lambda v, f: np.sqrt(v * f)),
    "ari": Measure("ARI", [_ARI]),
    "ari_polysemous": Measure("ARI, polysemous", [_ari_if_polysemous]),
    "bcubed": Measure("B-cubed", [_weighted(hard_measures.bcubed)]),
    "supervised_recall": Measure(
        "Sup. recall", [lambda word: (word.supervised.correct, word.supervised.total)]
    ),
    "supervised_recall_60_40": Measure("Sup. recall 60/40", [_recall_60_40]),
    "coverage": Measure("Coverage", [lambda word: (word.tally.attempted, word.tally.total)]),
    "precision": Measure("Precision", [lambda word: (word.tally.correct, word.tally.attempted)]),
    "recall": Measure("Recall", [lambda word: (word.tally.correct, word.tally.total)]),
    "f1": Measure("F1", [lambda word: _f1(*word.tally)]),
    "sense_f": Measure("Sense F", _SENSE_PRECISION + _SENSE_RECALL, _sense_f),
    "sense_precision": Measure("Sense precision", _SENSE_PRECISION),
    "sense_recall": Measure("Sense recall", _SENSE_RECALL),
    "minor_recall": Measure(
        "Minor recall", [lambda word: (word.senses.minor_paired, word.senses.minor)]
    ),
}
GRADED = {
    "fuzzy_nmi": Measure("Fuzzy NMI", _FUZZY_NMI),
    "fuzzy_bcubed": Measure("Fuzzy B-cubed", _FUZZY_BCUBED, _harmonic_mean),
    "fuzzy_geometric_mean": Measure(
        "Fuzzy geo. mean",
        _FUZZY_NMI + _FUZZY_BCUBED,
        lambda nmi, precision, recall: np.sqrt(nmi * _harmonic_mean(precision, recall)),
    ),
    "jaccard": Measure("Jaccard", [_ranking(graded_measures.jaccard)]),
    "positional_tau": Measure(
        "Pos. tau", [_ranking(graded_measures.positional_tau, needs_size=True)]
    ),
    "weighted_ndcg": Measure("Weighted NDCG", [_ranking(graded_measures.weighted_ndcg)]),
}
MEASURES = HARD | GRADED

SENSES = Measure("Senses", [lambda word: (hard_measures.count_clusters(word.table), 1)])
MAJOR_SENSES = Measure(
    "Major", [lambda word: (hard_measures.count_clusters(word.table, usages=2, share=0.05), 1)]
)
