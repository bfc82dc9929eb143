"""Inducing senses and scoring them, on a benchmark or on pseudowords."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from wsi.corpus.benchmarks import Benchmark
from wsi.corpus.index import Corpus
from wsi.corpus.keys import write_key
from wsi.corpus.language import Language
from wsi.corpus.readers import Reading
from wsi.corpus.usages import from_contexts
from wsi.disambiguation.contract import Sources
from wsi.disambiguation.labels import read_examples
from wsi.errors import WsiError, unknown
from wsi.evaluation import pseudowords, reference
from wsi.evaluation.answering import answer, with_training_files
from wsi.evaluation.baselines import MOST_FREQUENT_SENSE
from wsi.evaluation.measures import MEASURES, Measure
from wsi.evaluation.results import Evaluation
from wsi.evaluation.scoring import score_keys
from wsi.evaluation.significance import Interval, interval
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import LazySpace, fit_word, for_each_word, pinned
from wsi.induction.methods import METHODS, get_method, settings_of
from wsi.text import counted
from wsi.vectors.space import SpaceSettings
from wsi.work.cache import digest
from wsi.work.folders import replacing_folder, write_manifest

log = logging.getLogger("wsi")

Methods = str | Method | Sequence[str] | Mapping[str, str | Method]


@dataclass(frozen=True)
class Row:
    """A method's or a baseline's figures: the means over the seeds, and their deviations."""

    method: str
    baseline: bool
    senses_per_word: float
    scores: dict[str, float]
    intervals: dict[str, Interval | None]  # Over words, for the first seed.
    deviations: dict[str, float]
    given: str = "nothing"  # Or "labels", "a few labels", "a dictionary".


@dataclass(frozen=True)
class Study:
    """What `evaluate` returns. `scores` are those of the first method."""

    title: str
    results: list[Row]
    measures: dict[str, str]  # Those to show, with their titles.
    signature: str
    evaluations: Sequence[Evaluation] = ()  # On a benchmark: one for each seed, with the keys.
    benchmark: Benchmark | None = None

    @property
    def scores(self) -> dict[str, float]:
        return self.results[0].scores

    def save(self, folder: str | Path) -> Path:
        """Write the scores, and on a benchmark each method's key for the first seed."""
        with replacing_folder(Path(folder), "evaluation") as draft:
            for system in self.evaluations[0].systems if self.evaluations else ():
                write_key(system.key, draft / f"{quote(system.name, safe='')}.key")
            rows = [asdict(row) for row in self.results]
            content = {"benchmark": self.title, "signature": self.signature, "results": rows}
            write_manifest(draft, "evaluation", 1, content)
        return Path(folder)


def evaluate(
    benchmark: str | Path | Benchmark | None = None,
    methods: Methods = "default",
    *,
    corpus: Any = None,
    settings: Mapping[str, Any] | None = None,
    senses: int | None = None,
    granularity: str = "medium",
    language: str | None = None,
    spacy: str | None = None,
    space: SpaceSettings | None = None,
    train: bool = False,
    labels: str | Path | None = None,
    wordnet: str | Path | None = None,
    seed: int = 0,
    seeds: int = 1,
    jobs: int | None = None,
) -> Study:
    """Induce senses with each method, and score them beside the baselines.

    Args:
        benchmark: Its folder or file. Without one, pseudowords are made from `corpus`.
        methods: A method, several names, or methods by the names that their rows should have.
            Reference systems and scikit-learn classifiers count as methods here.
        corpus: The background corpus. By default a benchmark's own contexts, or the sample.
        train: Induce on the benchmark's training files and tag its test, as SemEval-2010 did.
        labels: For supervised systems: labelled text to learn from, in place of cross-validation.
        wordnet: For knowledge-based systems: the database's folder.
        spacy: A spaCy model with which to parse the benchmark's contexts.
        seeds: Repeat with this many seeds, counting up from `seed`.

    The other arguments are those of `induce`.
    """
    chosen = {name: _chosen(method, settings) for name, method in _named(methods).items()}
    if not chosen or seeds < 1:
        raise WsiError("Give at least one method and one seed.")
    space = space or SpaceSettings()
    systems = [name for name, method in chosen.items() if hasattr(method, "given")]
    if benchmark is None and train:
        raise WsiError("Pseudowords have no training files. Name a benchmark, or drop --train.")
    if benchmark is None and corpus is None:
        corpus = Corpus.sample()
    background = None if corpus is None else Corpus.open(corpus, language=language, jobs=jobs)
    code = background.language.code if background else Language(language or "en").code
    chosen = {name: pinned(method, Language(code)) for name, method in chosen.items()}

    def tasks(on: Corpus) -> list[Task]:
        vectors = LazySpace(on, space, jobs)
        first = Task(
            space=vectors, background=on, senses=senses, granularity=granularity, jobs=jobs
        )
        return [replace(first, seed=seed + step) for step in range(seeds)]

    recorded = {
        "granularity": granularity,
        "senses": senses or "auto",
        "corpus": f"{background.name}({background.tokens})" if background else "none",
        "language": code,
        "train": "yes" if train else "no",
        "seeds": seeds,
        "settings": digest([spacy, asdict(space), [settings_of(m) for m in chosen.values()]])[:8],
    }
    signature = "|".join(f"{name}:{value}" for name, value in recorded.items())
    if benchmark is None:
        assert background
        if systems:
            raise WsiError(f"{systems[0]} needs labels or a dictionary. Name a benchmark for it.")
        return _on_pseudowords(chosen, tasks(background), signature)

    if not isinstance(benchmark, Benchmark):
        benchmark = reference.read_any(benchmark, code)
    reading, training = Reading(language=code, spacy=spacy), {}
    if train:
        benchmark, contexts = with_training_files(benchmark, seed)
        training = from_contexts(contexts, reading)
    if unmarked := (benchmark.instances["target"] == "").sum():
        log.warning("The target word was not found in %s.", counted(int(unmarked), "instance"))
    usages = from_contexts(benchmark.instances, reading)
    examples = read_examples(labels, list(usages), reading) if labels else {}

    def evaluation(task: Task) -> Evaluation:
        if not systems:
            keys = {
                name: answer(m, benchmark, usages, training, task) for name, m in chosen.items()
            }
            return score_keys(keys, benchmark, mapping=True, seed=task.seed)
        sources = Sources(task=task, corpus=background, wordnet=wordnet, examples=examples)
        keys = {
            name: reference.answer(method, benchmark, usages, sources)
            if name in systems
            else answer(method, benchmark, usages, training, task)
            for name, method in chosen.items()
        }
        return reference.scored(keys, given, benchmark, task.seed)

    given = {name: chosen[name].given for name in systems}
    evaluations = list(
        map(evaluation, tasks(background or next(iter((training or usages).values())).corpus))
    )
    given |= {MOST_FREQUENT_SENSE: "the gold labels", reference.ORACLE: "the gold labels"}
    return _of_evaluations(evaluations, benchmark, given, signature)


def _chosen(method: Any, settings: Mapping[str, Any] | None) -> Any:
    """An induction method or a reference system."""
    is_ours = (
        method.lower() in METHODS if isinstance(method, str) else not hasattr(method, "predict")
    )
    if is_ours:
        return get_method(method, settings)
    from wsi.disambiguation.systems import SYSTEMS, get_system  # Slow: it imports scikit-learn.

    if isinstance(method, str) and method.lower() not in SYSTEMS:
        raise unknown("method", method, [*METHODS, *SYSTEMS])
    return get_system(method, settings)


def _named(methods: Methods) -> Mapping[str, str | Method]:
    if isinstance(methods, Mapping):
        return methods
    listed: Sequence[Any] = methods if isinstance(methods, list | tuple) else [methods]
    return {m if isinstance(m, str) else f"method {n}": m for n, m in enumerate(listed, 1)}


def _of_evaluations(
    evaluations: list[Evaluation], benchmark: Benchmark, given: dict[str, str], signature: str
) -> Study:
    first = evaluations[0]
    rows = [
        _row(
            results[0].name,
            results[0].audit is None,
            [result.senses_per_word for result in results],
            [result.scores for result in results],
            {measure: results[0].interval(measure) for measure in results[0].scores},
        )
        for results in zip(*(evaluation.results for evaluation in evaluations), strict=True)
    ]
    titles = {measure: MEASURES[measure].title for measure in first.measures}
    rows = [replace(row, given=given.get(row.method, row.given)) for row in rows]
    signature = f"{first.signature}|{signature}"
    return Study(first.benchmark, rows, titles, signature, evaluations, benchmark)


def _on_pseudowords(methods: Mapping[str, Method], tasks: list[Task], signature: str) -> Study:
    corpus, seed = tasks[0].background, tasks[0].seed
    series = [pseudowords.make_trials(corpus, seed=task.seed) for task in tasks]

    def row(name: str, method: Method) -> Row:
        answers = [
            _labels(method, trials, task) for trials, task in zip(series, tasks, strict=True)
        ]
        outcomes = list(map(pseudowords.outcomes, series, answers))
        return _row(
            name,
            name not in methods,
            [float(np.mean([len(np.unique(labels)) for labels in each])) for each in answers],
            [{m: float(np.mean(values)) for m, values in each.items()} for each in outcomes],
            {m: _interval_of_mean(values, seed) for m, values in outcomes[0].items()},
        )

    rows = [row(*named) for named in {**methods, "one cluster": get_method("one-cluster")}.items()]
    sizes = [len(trial.usages) for trial in series[0]]
    usages = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else max(sizes)
    title = f"Pseudowords from {corpus.name}: {counted(len(sizes) // 4, 'pair')}, {usages} usages"
    return Study(title, rows, pseudowords.MEASURES, f"wsi:{version('wsi')}|seed:{seed}|{signature}")


def _labels(method: Method, trials: list[pseudowords.Trial], task: Task) -> list[np.ndarray]:
    def labels(trial: pseudowords.Trial) -> np.ndarray:
        log.info("Inducing senses: %s", trial.usages.word)
        return fit_word(method, trial.usages, task)[0].labels

    return for_each_word(labels, trials, task.jobs)


def _interval_of_mean(values: list[float], seed: int) -> Interval | None:
    return interval(
        Measure("mean", ()), np.array([[(value, 1)] for value in values], float), seed=seed
    )


def _row(
    name: str,
    baseline: bool,
    senses: list[float],
    scores: list[dict[str, float]],
    intervals: dict[str, Interval | None],
) -> Row:
    series = {m: [each[m] for each in scores if m in each] for m in scores[0]}
    means = {m: float(np.mean(values)) for m, values in series.items()}
    spread = {m: float(np.std(values, ddof=1)) for m, values in series.items() if len(values) > 1}
    return Row(name, baseline, float(np.mean(senses)), means, intervals, spread)
