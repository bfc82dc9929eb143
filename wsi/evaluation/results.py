"""The scores of systems and baselines on one benchmark, with intervals and significance tests."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.metadata import version

import numpy as np

from wsi.corpus.keys import Key, split_word
from wsi.errors import WsiError, unknown
from wsi.evaluation.audit import Audit
from wsi.evaluation.hard_measures import heaviest, paired_with_gold
from wsi.evaluation.measures import MAJOR_SENSES, MEASURES, SENSES, Measure

RESAMPLES = 1000
Interval = tuple[float, float]

COUNTS = {"senses": SENSES, "major_senses": MAJOR_SENSES}
_ALL = MEASURES | COUNTS


@dataclass(frozen=True)
class Difference:
    """One system's score minus another's, with its 95% interval and p-value."""

    value: float
    interval: Interval | None
    p_value: float


def interval(measure: Measure, *runs: np.ndarray, seed: int) -> Interval | None:
    """Return the 95% percentile bootstrap interval over words, or None for a single word.

    `runs` are the statistics of one or more runs on the same words, whose scores are averaged.
    """
    if len(runs[0]) < 2:
        return None
    return _central_95(np.mean([_resampled(measure, run, seed) for run in runs], axis=0))


def difference(measure: Measure, a: np.ndarray, b: np.ndarray, *, seed: int) -> Difference:
    """Compare two systems' statistics by a paired bootstrap and a two-sided permutation test."""
    observed = float(measure.value(a.sum(axis=0)) - measure.value(b.sum(axis=0)))
    swaps = np.random.default_rng(seed).integers(2, size=(RESAMPLES, len(a)))
    moved = np.tensordot(swaps, b - a, axes=1)
    by_chance = measure.value(a.sum(axis=0) + moved) - measure.value(b.sum(axis=0) - moved)
    exceedances = np.count_nonzero(~(np.abs(by_chance) < abs(observed) - 1e-12))
    paired = _resampled(measure, a, seed) - _resampled(measure, b, seed)
    bounds = _central_95(paired) if len(a) > 1 else None
    return Difference(observed, bounds, (1 + int(exceedances)) / (1 + RESAMPLES))


def _resampled(measure: Measure, statistics: np.ndarray, seed: int) -> np.ndarray:
    return measure.value(np.tensordot(_resample_counts(len(statistics), seed), statistics, axes=1))


@lru_cache(maxsize=1)
def _resample_counts(words: int, seed: int) -> np.ndarray:
    """How often each resample holds each word; the same for all systems and measures."""
    rng = np.random.default_rng(seed)
    return rng.multinomial(words, np.full(words, 1 / words), size=RESAMPLES).astype(float)


def _central_95(values: np.ndarray) -> Interval | None:
    ordered = np.sort(values[~np.isnan(values)])
    tail = len(ordered) // 40
    return (float(ordered[tail]), float(ordered[-1 - tail])) if len(ordered) else None


@dataclass(frozen=True)
class Result:
    """One system's scores. They come from `statistics`, arrays of shape (words, ratios, 2)."""

    name: str
    key: Key = field(repr=False)
    words: Sequence[str] = field(repr=False)
    statistics: Mapping[str, np.ndarray] = field(repr=False)
    seed: int = field(repr=False)
    names_senses: bool
    """Whether coverage, precision, recall and F1 took the labels as they are."""
    audit: Audit | None = None
    """What was missing or extra in the key. None for a baseline."""

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each measure's score as a fraction, without those that are undefined for these words."""
        values = {name: self._value(name) for name in self.statistics if name in MEASURES}
        return {name: value for name, value in values.items() if not np.isnan(value)}

    @property
    def senses_per_word(self) -> float:
        """The mean number of clusters in a word."""
        return self._value("senses")

    @property
    def major_senses_per_word(self) -> float:
        """The mean number of clusters with at least two usages and a 5% share."""
        return self._value("major_senses")

    def interval(self, measure: str) -> Interval | None:
        """Return a measure's 95% bootstrap interval over words."""
        return interval(MEASURES[measure], self.statistics[measure], seed=self.seed)

    def by_word(self) -> dict[str, dict[str, float]]:
        """Return each word's scores, and its numbers of `senses` and `major_senses`."""
        columns = {name: _ALL[name].value(array) for name, array in self.statistics.items()}
        return {
            word: {name: float(v[row]) for name, v in columns.items() if not np.isnan(v[row])}
            for row, word in enumerate(self.words)
        }

    def only(self, part_of_speech: str) -> "Result":
        """Return the result for the words of one part of speech, such as "n" for `bank.n`."""
        rows = [row for row, word in enumerate(self.words) if split_word(word)[1] == part_of_speech]
        statistics = {name: array[rows] for name, array in self.statistics.items()}
        return replace(self, words=[self.words[row] for row in rows], statistics=statistics)

    def with_senses(self, counts: Mapping[str, int]) -> "Result":
        """Return the result with each word's number of senses, in place of those in the key."""
        senses = np.array([[(counts.get(word, 0), 1)] for word in self.words], float)
        return replace(self, statistics={**self.statistics, "senses": senses})

    def _value(self, name: str) -> float:
        return float(_ALL[name].value(self.statistics[name].sum(axis=0)))


def measure_title(measure: str, *, cross_validated: bool) -> str:
    """A column's title. Supervised recall is marked if it is not on an official split."""
    is_marked = cross_validated and measure == "supervised_recall"
    return MEASURES[measure].title + (" (CV)" if is_marked else "")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `score` returns: a `Result` for each system and each baseline."""

    benchmark: str
    gold: Key
    systems: Sequence[Result]
    baselines: Sequence[Result]
    measures: Sequence[str]
    """Those to show in a table; the results may hold more."""
    cross_validated: bool
    """Whether supervised recall is cross-validated, for want of official mapping instances."""
    mapping: bool | None
    seed: int
    part_of_speech: str = ""

    def __repr__(self) -> str:
        shown = {name: round(self.scores[name], 4) for name in self.measures if name in self.scores}
        return f"Evaluation({self.systems[0].name!r}, {shown})"

    @property
    def scores(self) -> dict[str, float]:
        """The first system's scores, by measure."""
        return self.systems[0].scores

    @property
    def results(self) -> list[Result]:
        """The systems' results, then the baselines'."""
        return [*self.systems, *self.baselines]

    @property
    def titles(self) -> dict[str, str]:
        """The column title of each measure to show."""
        return {m: measure_title(m, cross_validated=self.cross_validated) for m in self.measures}

    @property
    def parts_of_speech(self) -> list[str]:
        """The parts of speech in the names of the gold words."""
        return sorted({split_word(word)[1] for word in self.gold.words} - {""})

    @property
    def gold_senses_per_word(self) -> float:
        """The mean number of senses in the gold key."""
        words = self.gold.words.values()
        senses = [{label for answer in word.values() for label, _ in answer} for word in words]
        return sum(map(len, senses)) / len(senses)

    @property
    def signature(self) -> str:
        """The version, gold key and settings: with the same signature, scores are comparable."""
        gold = repr([(word, [*answers.items()]) for word, answers in self.gold.words.items()])
        settings = {
            "wsi": version("wsi"),
            "gold": hashlib.sha256(gold.encode()).hexdigest()[:8],
            "pos": self.part_of_speech or "all",
            "splits": "cross-validated" if self.cross_validated else "official",
            "mapping": {None: "auto", True: "yes", False: "no"}[self.mapping],
            "resamples": RESAMPLES,
            "seed": self.seed,
        }
        return "|".join(f"{name}:{value}" for name, value in settings.items())

    def result(self, name: str) -> Result:
        """Return a system's or a baseline's result by its name."""
        for result in self.results:
            if result.name == name:
                return result
        raise unknown("system", name, [result.name for result in self.results])

    def only(self, part_of_speech: str) -> "Evaluation":
        """Return the evaluation for the words of one part of speech, such as "n" for `bank.n`."""
        if not self.parts_of_speech:
            raise WsiError(
                f"The words of {self.benchmark} have no parts of speech. Score them all."
            )
        if part_of_speech not in self.parts_of_speech:
            raise unknown("part of speech", part_of_speech, self.parts_of_speech)
        systems = [result.only(part_of_speech) for result in self.systems]
        return replace(
            self,
            gold=Key({word: self.gold.words[word] for word in systems[0].words}),
            systems=systems,
            baselines=[result.only(part_of_speech) for result in self.baselines],
            part_of_speech=part_of_speech,
        )

    def compare(self, name: str, other: str) -> dict[str, Difference]:
        """Return, for each measure, the score of the system `name` minus that of `other`."""
        a, b = self.result(name), self.result(other)
        return {
            measure: difference(
                MEASURES[measure], a.statistics[measure], b.statistics[measure], seed=self.seed
            )
            for measure in a.scores
            if measure in b.scores
        }

    def confusion(self, word: str, name: str | None = None) -> dict[str, dict[str, int]]:
        """Count a word's instances by cluster and gold sense, for `name` or the first system."""
        if word not in self.gold.words:
            raise unknown("gold word", word, self.gold.words)
        key = (self.result(name) if name else self.systems[0]).key
        table: dict[str, Counter[str]] = {}
        for answer, truth in paired_with_gold(key.words.get(word, {}), self.gold.words[word]):
            table.setdefault(heaviest(answer) or "no answer", Counter())[str(heaviest(truth))] += 1
        rows = sorted(table.items(), key=lambda row: -row[1].total())
        return {cluster: dict(senses.most_common()) for cluster, senses in rows}
