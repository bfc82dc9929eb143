"""Inducing the senses of pseudowords, and scoring them beside one cluster."""

import logging
from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np

from wsi.evaluation.measures import Measure
from wsi.evaluation.pseudowords import MEASURES, Trial, make_trials, outcomes
from wsi.evaluation.significance import Interval, interval
from wsi.evaluation.study import Row, Study
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word, for_each_word, prepare
from wsi.induction.methods import get_method
from wsi.text import counted

log = logging.getLogger("wsi")


def on_pseudowords(methods: Mapping[str, Method], tasks: Sequence[Task], signature: str) -> Study:
    """There is a task for each seed, which also draws the pseudowords."""
    corpus, seed = tasks[0].background, tasks[0].seed
    series = [make_trials(corpus, seed=task.seed) for task in tasks]

    def row(name: str, method: Method) -> Row:
        answers = [_labels(method, *pair) for pair in zip(series, tasks, strict=True)]
        found = list(map(outcomes, series, answers))
        # Seeds draw different pairs, so no words can be resampled for their mean.
        intervals = {
            measure: _interval_of_mean(values, seed) if len(tasks) == 1 else None
            for measure, values in found[0].items()
        }
        return Row.of(
            name,
            name not in methods,
            [float(np.mean([len(np.unique(labels)) for labels in each])) for each in answers],
            [{m: float(np.mean(values)) for m, values in each.items()} for each in found],
            intervals,
        )

    rows = [row(*named) for named in {**methods, "one cluster": get_method("one-cluster")}.items()]
    sizes = [len(trial.usages) for trial in series[0]]
    usages = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else max(sizes)
    title = f"Pseudowords from {corpus.name}: {counted(len(sizes) // 4, 'pair')}, {usages} usages"
    return Study(title, rows, MEASURES, f"wsi:{version('wsi')}|seed:{seed}|{signature}")


def _labels(method: Method, trials: Sequence[Trial], task: Task) -> list[np.ndarray]:
    def labels(trial: Trial) -> np.ndarray:
        log.info("Inducing senses: %s", trial.usages.word)
        return fit_word(method, trial.usages, task)[0].labels

    prepare(method, (trial.usages for trial in trials), task)
    return for_each_word(labels, trials, task.jobs)


def _interval_of_mean(values: Sequence[float], seed: int) -> Interval | None:
    statistics = np.array([[(value, 1)] for value in values], float)
    return interval(Measure("mean", ()), statistics, seed=seed)
