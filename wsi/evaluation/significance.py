"""Uncertainty over the choice of words, from statistics of shape (words, ratios, 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wsi.evaluation.measures import Measure

RESAMPLES = 1000
Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """One system's score less another's."""

    value: float
    interval: Interval | None
    p_value: float


def interval(measure: Measure, statistics: np.ndarray, *, seed: int) -> Interval | None:
    """The 95% percentile bootstrap interval. One word has none."""
    return interval_of_mean(measure, [statistics], seed=seed)


def interval_of_mean(measure: Measure, runs: Sequence[np.ndarray], *, seed: int) -> Interval | None:
    """The interval of the mean score of several runs on the same words, resampled together."""
    if len(runs[0]) < 2:
        return None
    return _middle(np.mean([_resampled(measure, run, seed) for run in runs], axis=0))


def difference(measure: Measure, a: np.ndarray, b: np.ndarray, *, seed: int) -> Difference:
    """A paired bootstrap interval, and a two-sided test that swaps the systems word by word."""
    observed = float(measure.value(a.sum(axis=0)) - measure.value(b.sum(axis=0)))
    swaps = np.random.default_rng(seed).integers(2, size=(RESAMPLES, len(a)))
    moved = np.tensordot(swaps, b - a, axes=1)
    by_chance = measure.value(a.sum(axis=0) + moved) - measure.value(b.sum(axis=0) - moved)
    as_large = np.count_nonzero(~(np.abs(by_chance) < abs(observed) - 1e-12))
    paired = _resampled(measure, a, seed) - _resampled(measure, b, seed)
    bounds = _middle(paired) if len(a) > 1 else None
    return Difference(observed, bounds, (1 + int(as_large)) / (1 + RESAMPLES))


def _resampled(measure: Measure, statistics: np.ndarray, seed: int) -> np.ndarray:
    return measure.value(np.tensordot(_draws(len(statistics), seed), statistics, axes=1))


@lru_cache(maxsize=1)
def _draws(words: int, seed: int) -> np.ndarray:
    """How often each resample holds each word; the same for all systems and measures."""
    rng = np.random.default_rng(seed)
    return rng.multinomial(words, np.full(words, 1 / words), size=RESAMPLES).astype(float)


def _middle(values: np.ndarray) -> Interval | None:
    ordered = np.sort(values[~np.isnan(values)])
    tail = len(ordered) // 40
    return (float(ordered[tail]), float(ordered[-1 - tail])) if len(ordered) else None
