"""A method's key for a benchmark. Only the contexts reach the method, never the gold labels."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from wsi.corpus.benchmarks import Benchmark, Split
from wsi.corpus.keys import Key
from wsi.corpus.notices import Notice, messages, show
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import SAMPLE, fit_word, for_each_word, prepare
from wsi.induction.unmet_options import unmet_options
from wsi.text import counted

log = logging.getLogger("wsi")

_LEAST_WEIGHT = 0.2  # Of the best sense's: a less likely sense is left out of an answer.


def answer(
    method: Method,
    benchmark: Benchmark,
    usages: dict[str, Usages],
    training: dict[str, Usages],
    task: Task,
) -> Key:
    """Induce each word's senses on its `training` usages, or else on the usages themselves."""
    samples = {word: training.get(word, usages[word]).sample(SAMPLE, task.seed) for word in usages}
    prepare(method, samples.values(), task)
    task = task.expecting(usages)
    notices: list[Notice] = []

    def probabilities(word: str) -> np.ndarray:
        log.info("Inducing senses: %s", word)
        fitted_on = samples[word]
        fit, repeats = fit_word(method, fitted_on, task)
        senses = fit.probabilities.shape[1]
        notices.extend(unmet_options(method, task, word, int((~repeats).sum()), senses))
        if fitted_on is usages[word]:
            return fit.probabilities
        found = fit.tagger.tag(usages[word], task.space)
        if word not in training:
            found[np.isin(usages[word].first, fitted_on.first)] = fit.probabilities
        return found

    answers = for_each_word(probabilities, usages, task.jobs)
    show(messages(notices))
    ids = dict(benchmark.instances.group_by("word").agg("id").rows())
    wanted = _labelled_instances(benchmark)
    return Key.from_rows(
        (word, instance, _graded(word, row))
        for word, rows in zip(usages, answers, strict=True)
        for instance, row in zip(ids[word], rows, strict=True)
        if (word, instance) in wanted
    )


def _graded(word: str, probabilities: np.ndarray) -> dict[str, float]:
    """The likely senses, best first. No other ties with the best."""
    best, *others = np.argsort(-probabilities, kind="stable")
    weights = {best: 1.0} | {
        sense: min(round(float(weight), 3), 0.999)
        for sense in others
        if (weight := probabilities[sense] / probabilities[best]) >= _LEAST_WEIGHT
    }
    return {f"{word.replace('/', '_')}.c{sense + 1}": weight for sense, weight in weights.items()}


def _labelled_instances(benchmark: Benchmark) -> set[tuple[str, str]]:
    """Those that scoring reads. The official fuzzy measures would count any other as an error."""
    keys = [benchmark.gold, *(s.mapping for splits in benchmark.splits.values() for s in splits)]
    return {(word, id_) for key in keys for word, answers in key.words.items() for id_ in answers}


def with_training_files(benchmark: Benchmark, seed: int) -> tuple[Benchmark, pl.DataFrame]:
    """The part of a benchmark that has training contexts, and a sample of those."""
    words = dict.fromkeys(w for w in benchmark.gold.words if w in benchmark.training_sources)
    if not words:
        raise WsiError(f"{benchmark.name} has no training files here. Leave out --train.")
    if len(words) < len(benchmark.gold.words):
        log.warning("Scoring only the %s with training files.", counted(len(words), "word"))

    def part(key: Key) -> Key:
        return Key({word: key.words[word] for word in words if word in key.words})

    tables = map(benchmark.training, words)
    return replace(
        benchmark,
        gold=part(benchmark.gold),
        source=lambda: (instance for instance in benchmark.source() if instance.word in words),
        splits={
            measure: [Split(part(split.mapping), part(split.test)) for split in splits]
            for measure, splits in benchmark.splits.items()
        },
    ), pl.concat(table.sample(min(len(table), SAMPLE), seed=seed) for table in tables)
