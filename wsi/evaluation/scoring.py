"""Score keys against a gold standard, beside the baselines."""

import logging
import os
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wsi.corpus.benchmarks import Benchmark, Instance, Split, read_benchmark, recognise, tables
from wsi.corpus.keys import ONLY_WORD, Answer, Answers, Key, read_key
from wsi.errors import WsiError, unknown
from wsi.evaluation.audit import Audit, aligned, audit, has_sense_keys, names_senses
from wsi.evaluation.hard_measures import WordSplit, folds
from wsi.evaluation.measures import GRADED, HARD, MEASURES, WordAnswers
from wsi.evaluation.results import COUNTS, Evaluation, Result
from wsi.text import counted

RANDOM_CLUSTERS = 4  # As in SemEval-2010.
MOST_FREQUENT_SENSE = "most frequent sense"

log = logging.getLogger("wsi")

Labels = Key | str | os.PathLike | Mapping[Any, Any] | Iterable[Any]

ALL_WORDS_MEASURES = ("f1", "precision", "recall", "coverage")

Splits = Mapping[str, Sequence[Split]]

_SHOWN_IF_HARD = ("fscore", "v_measure", "paired_f", "ari", "bcubed", "supervised_recall", "f1")


def baselines(gold: Key, training: Key, *, seed: int) -> dict[str, Key]:
    """Return each baseline's key, by name, for the instances of `gold` and `training`.

    A word's most frequent sense is counted in `training` if it is there, and otherwise in `gold`.
    """
    ids = {word: [*answers, *training.words.get(word, ())] for word, answers in gold.words.items()}
    clusters = [((str(number), 1.0),) for number in range(RANDOM_CLUSTERS)]
    rng = random.Random(seed)
    rules: dict[str, Callable[[str], Answers]] = {
        "one cluster": lambda word: dict.fromkeys(ids[word], clusters[0]),
        # Training instances are left out: their clusters would hold no test instance.
        "one per instance": lambda word: {id_: ((id_, 1.0),) for id_ in gold.words[word]},
        "random": lambda word: dict(
            zip(ids[word], rng.choices(clusters, k=len(ids[word])), strict=True)
        ),
        MOST_FREQUENT_SENSE: lambda word: dict.fromkeys(
            ids[word], _most_frequent_sense(training.words.get(word) or gold.words[word])
        ),
    }
    return {name: Key({word: rule(word) for word in ids}) for name, rule in rules.items()}


def _most_frequent_sense(answers: Answers) -> Answer:
    counts = Counter(label for answer in answers.values() for label, _ in answer)
    return ((max(sorted(counts), key=counts.__getitem__), 1.0),)


def as_key(labels: Labels) -> Key:
    """Read labels: a path, `[label]`, `{id: label}`, `{word: [label]}` or `{word: {id: label}}`."""
    if isinstance(labels, Key):
        return labels
    if isinstance(labels, str | os.PathLike):
        path = Path(labels)
        if path.is_dir():
            raise WsiError(f"{path} is a folder. Give the system's key first, then the gold one.")
        return (None if path.suffix == ".key" else tables.read_answers(path)) or read_key(path)
    is_by_word = isinstance(labels, Mapping) and any(map(_is_collection, labels.values()))
    words = labels if isinstance(labels, Mapping) and is_by_word else {ONLY_WORD: labels}
    return Key.from_rows(
        (str(word), str(id_), _checked(label))
        for word, answers in words.items()
        for id_, label in _items(answers)
    )


def as_gold(gold: Labels | Benchmark) -> Benchmark | Key:
    """Read a gold standard: a `Benchmark` if it is one or names one, and otherwise a `Key`."""
    if isinstance(gold, Benchmark):
        return gold
    if isinstance(gold, str | os.PathLike):
        path = Path(gold)
        if path.suffix != ".key" and (benchmark := recognise(path)):
            return benchmark
        if path.is_dir() or path.suffix.lower() == ".xml":
            return read_all_words(path) or read_benchmark(path)
    if not (key := as_key(gold).answered()):
        raise WsiError("There are no gold labels. Give at least one.")
    name = name_of(gold, "gold labels")
    if key.repeated:
        log.warning(
            "%s has %s for an instance that has a line already, and only the last one counts. "
            "Put all of an instance's labels on one line.",
            name,
            counted(key.repeated, "line"),
        )
    if not key.names_words and has_sense_keys(key):
        return Benchmark(name, key, list, ALL_WORDS_MEASURES)
    return key


def read_all_words(path: Path) -> Benchmark | None:
    """Read an all-words set or SemCor as a benchmark. Returns None for any other path."""
    from wsi.corpus import sense_tagged

    if not (text := sense_tagged.recognise(path)):
        return None

    def instances() -> Iterable[Instance]:
        return map(Instance._make, text.contexts(within="document").iter_rows())

    return Benchmark(text.name, text.gold, instances, ALL_WORDS_MEASURES)


def name_of(labels: object, default: str) -> str:
    """Return the file's name if `labels` is a path, and otherwise `default`."""
    return Path(labels).name if isinstance(labels, str | os.PathLike) else default


def check_lengths(labels: Labels, gold: Labels | Benchmark) -> None:
    """Raise if lists of labels and of gold labels differ in length, as they match by position."""
    if isinstance(labels, Mapping) and isinstance(gold, Mapping):
        for word in labels.keys() & gold.keys():
            check_lengths(labels[word], gold[word])
    elif (a := _length(labels)) is not None and (b := _length(gold)) is not None and a != b:
        raise WsiError(f"There are {a} labels for {b} gold ones. Put None where one is missing.")


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _length(labels: Any) -> int | None:
    is_list = _is_collection(labels) and not isinstance(labels, Mapping)
    return len(labels) if is_list and hasattr(labels, "__len__") else None


def _items(answers: Any) -> Iterable[tuple[Any, Any]]:
    if not _is_collection(answers):
        raise WsiError(f"{answers!r} is not a list or dict of labels. Give one for each word.")
    return answers.items() if isinstance(answers, Mapping) else enumerate(answers)


def _checked(label: Any) -> Any:
    is_weight = isinstance(label, float) and label == label and not label.is_integer()
    if is_weight or (_is_collection(label) and not isinstance(label, Mapping)):
        raise WsiError(
            f"{label!r} is not a label. Give weighted labels as [{{label: weight}}, ...] "
            "or as {word: {id: {label: weight}}}."
        )
    return label


def score(
    key: Labels,
    gold: Labels | Benchmark,
    *,
    measures: Sequence[str] | None = None,
    mapping: bool | None = None,
    seed: int = 0,
) -> Evaluation:
    """Score a system's labels against gold labels, beside the baselines.

    >>> round(score([0, 0, 1, 1], ["river", "river", "river", "money"]).scores["purity"], 2)
    0.75

    Args:
        key: A key file, or `[label]`, `{id: label}`, `{word: [label]}` or `{word: {id: label}}`.
            In a list and in the last form, a label may be `{label: weight}`. None is no answer.
        gold: The same, or a benchmark or its path.
        measures: The measures to compute. By default all; on a benchmark, the slow graded
            measures only if it uses them.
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
    """Score several systems under one protocol. `keys` has each one's labels by its name.

    With `only_shown`, only the measures in the printed table are computed. The other arguments are
    those of `score`.

    >>> found = score_keys({"right": [0, 0, 1], "lumped": [0, 0, 0]}, ["river", "river", "money"])
    >>> found.compare("right", "lumped")["ari"].value
    1.0
    """
    if not keys or seed < 0:
        raise WsiError("Give at least one key, and a seed of 0 or more.")
    for labels in keys.values():
        check_lengths(labels, gold)
    given = {name: as_key(labels) for name, labels in keys.items()}
    reference = as_gold(gold)
    truth = reference if isinstance(reference, Key) else reference.gold
    official = {} if isinstance(reference, Key) else reference.splits
    training = _training_part(official, truth)
    systems = {name: aligned(name, key, truth, training) for name, key in given.items()}
    audits = {name: audit(name, key, truth, training) for name, key in systems.items()}

    # All rows share one protocol: if any key lacks the training part, all are cross-validated.
    if any(0 < len(training) == found.missing_for_mapping for found in audits.values()):
        official, training = {}, Key({})
    shown, computed = _choose_measures(measures, reference, official)
    protocol = _Protocol(truth, official, folds(truth), shown if only_shown else computed, seed)
    others = baselines(truth, training, seed=seed)
    return Evaluation(
        name_of(gold, "gold labels") if isinstance(reference, Key) else reference.name,
        truth,
        [protocol.result(name, key, mapping, audits[name]) for name, key in systems.items()],
        [protocol.result(name, key, name != MOST_FREQUENT_SENSE) for name, key in others.items()],
        shown,
        cross_validated="supervised_recall" not in official,
        mapping=mapping,
        seed=seed,
    )


@dataclass(frozen=True)
class _Protocol:
    """What every system and baseline in one evaluation is scored with."""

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
            word = WordAnswers(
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
    """Return the official mapping instances that are not in the gold key."""
    words: dict[str, dict[str, Answer]] = {}
    for split in official.get("supervised_recall", ()):
        for word, answers in split.mapping.words.items():
            scored = gold.words.get(word, {})
            unscored = {id_: answer for id_, answer in answers.items() if id_ not in scored}
            words.setdefault(word, {}).update(unscored)
    return Key(words)


def _choose_measures(
    asked: Sequence[str] | None, reference: Benchmark | Key, official: Splits
) -> tuple[list[str], list[str]]:
    """Return the measures to show, and those to compute."""
    possible = [name for name in MEASURES if name != "supervised_recall_60_40" or name in official]
    if asked:
        asked = [asked] if isinstance(asked, str) else asked
        names = list(dict.fromkeys(name.strip().lower().replace("-", "_") for name in asked))
        if wrong := [name for name in names if name not in possible]:
            raise unknown("measure", wrong[0], possible)
        return names, names
    if isinstance(reference, Key):
        answers = [answer for word in reference.words.values() for answer in word.values()]
        is_graded = sum(map(len, answers)) > len(answers)
        return list(GRADED if is_graded else _SHOWN_IF_HARD), possible
    shown = [name for name in reference.measures if name in possible]
    return shown, [name for name in possible if name in HARD or name in shown]
