"""Scoring keys against a gold standard, beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wsi.corpus.benchmarks import Benchmark, Split
from wsi.corpus.keys import Answer, Key
from wsi.errors import WsiError, unknown
from wsi.evaluation.audit import Audit, aligned, audit, names_senses
from wsi.evaluation.baselines import MOST_FREQUENT_SENSE, baselines
from wsi.evaluation.inputs import Labels, as_gold, as_key, check_lengths, name_of
from wsi.evaluation.measures import GRADED, HARD, MEASURES
from wsi.evaluation.results import COUNTS, Evaluation, Result
from wsi.evaluation.supervised import WordSplit, folds
from wsi.evaluation.word import Word

Splits = Mapping[str, Sequence[Split]]

_SHOWN_IF_HARD = ("fscore", "v_measure", "paired_f", "ari", "bcubed", "supervised_recall", "f1")


def score(
    key: Labels,
    gold: Labels | Benchmark,
    *,
    measures: Sequence[str] | None = None,
    mapping: bool | None = None,
    seed: int = 0,
) -> Evaluation:
    """Score a system's labels.

    >>> round(score([0, 0, 1, 1], ["river", "river", "river", "money"]).scores["purity"], 2)
    0.75

    Args:
        key: A key file, or `[label]`, `{id: label}`, `{word: [label]}` or `{word: {id: label}}`.
            In a list and in the last form, a label may be `{label: weight}`. None is no answer.
        gold: The same, or a benchmark or its path.
        measures: The measures to compute. By default all, but the slower graded ones on a
            benchmark only if they are its own.
        mapping: False if the labels are the gold key's senses, True if they are clusters. By
            default the SemEval-2013 measures map them, and F1 does unless most are gold senses.
        seed: For the intervals and the random baseline.
    """
    return score_keys(
        {name_of(key, "system"): key}, gold, measures=measures, mapping=mapping, seed=seed
    )


def score_keys(
    keys: Mapping[str, Labels],
    gold: Labels | Benchmark,
    *,
    measures: Sequence[str] | None = None,
    mapping: bool | None = None,
    seed: int = 0,
    only_shown: bool = False,
) -> Evaluation:
    """Score several systems, by name, under one protocol: see `score`.

    `only_shown` saves the time of the measures that a table leaves out.
    """
    if not keys or seed < 0:
        raise WsiError("Give at least one key, and a seed of 0 or more.")
    for labels in keys.values():
        check_lengths(labels, gold)
    given = {name: as_key(labels) for name, labels in keys.items()}
    standard = as_gold(gold)
    truth = standard if isinstance(standard, Key) else standard.gold
    official = {} if isinstance(standard, Key) else standard.splits
    training = _training_part(official, truth)
    systems = {name: aligned(name, key, truth, training) for name, key in given.items()}
    audits = {name: audit(name, key, truth, training) for name, key in systems.items()}

    # One table has one protocol, so a key without the training part decides for all.
    if any(0 < len(training) == found.missing_for_mapping for found in audits.values()):
        official, training = {}, Key({})
    shown, computed = _choose_measures(measures, standard, official)
    protocol = _Protocol(truth, official, folds(truth), shown if only_shown else computed, seed)
    trivial = baselines(truth, training, seed=seed)
    return Evaluation(
        name_of(gold, "gold labels") if isinstance(standard, Key) else standard.name,
        truth,
        [protocol.result(name, key, mapping, audits[name]) for name, key in systems.items()],
        [protocol.result(name, key, name != MOST_FREQUENT_SENSE) for name, key in trivial.items()],
        shown,
        cross_validated="supervised_recall" not in official,
        mapping=mapping,
        seed=seed,
    )


@dataclass(frozen=True)
class _Protocol:
    gold: Key
    official: Splits
    folds: Sequence[Split]
    measures: Sequence[str]
    seed: int

    def result(
        self, name: str, key: Key, mapping: bool | None, found: Audit | None = None
    ) -> Result:
        as_senses = names_senses(key, self.gold) if mapping is None else not mapping
        splits = {"supervised_recall": self.folds, **self.official}
        measures = {measure: MEASURES[measure] for measure in self.measures} | COUNTS
        rows: dict[str, list] = {measure: [] for measure in measures}
        for spelling, answers in self.gold.words.items():
            word = Word(
                answers,
                key.words.get(spelling, {}),
                {measure: _of_word(spelling, series) for measure, series in splits.items()},
                _of_word(spelling, self.folds),
                map_for_f1=not as_senses,
                map_for_ranking=mapping is not False,
            )
            for label, measure in measures.items():
                rows[label].append(measure.statistics(word))
        statistics = {label: np.array(column, float) for label, column in rows.items()}
        return Result(name, key, list(self.gold.words), statistics, self.seed, as_senses, found)


def _of_word(word: str, splits: Sequence[Split]) -> list[WordSplit]:
    return [(split.mapping.words.get(word, {}), split.test.words.get(word, {})) for split in splits]


def _training_part(official: Splits, gold: Key) -> Key:
    """The official mapping instances that are not scored themselves."""
    words: dict[str, dict[str, Answer]] = {}
    for split in official.get("supervised_recall", ()):
        for word, answers in split.mapping.words.items():
            scored = gold.words.get(word, {})
            unscored = {id_: answer for id_, answer in answers.items() if id_ not in scored}
            words.setdefault(word, {}).update(unscored)
    return Key(words)


def _choose_measures(
    asked: Sequence[str] | None, standard: Benchmark | Key, official: Splits
) -> tuple[list[str], list[str]]:
    """The measures to show, and those to compute."""
    possible = [name for name in MEASURES if name != "supervised_recall_60_40" or name in official]
    if asked:
        asked = [asked] if isinstance(asked, str) else asked
        names = list(dict.fromkeys(name.strip().lower().replace("-", "_") for name in asked))
        if wrong := [name for name in names if name not in possible]:
            raise unknown("measure", wrong[0], possible)
        return names, names
    if isinstance(standard, Key):
        answers = [answer for word in standard.words.values() for answer in word.values()]
        is_graded = sum(map(len, answers)) > len(answers)
        return list(GRADED if is_graded else _SHOWN_IF_HARD), possible
    shown = [name for name in standard.measures if name in possible]
    return shown, [name for name in possible if name in HARD or name in shown]
