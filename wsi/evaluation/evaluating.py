"""Inducing senses and scoring them, on a benchmark or on pseudowords."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wsi.corpus.benchmarks import Benchmark
from wsi.corpus.index import Corpus
from wsi.corpus.language import Language
from wsi.corpus.readers import Reading
from wsi.corpus.usages import from_contexts
from wsi.disambiguation.contract import Sources
from wsi.disambiguation.labels import read_examples
from wsi.errors import WsiError, unknown
from wsi.evaluation import reference
from wsi.evaluation.answering import answer, with_training_files
from wsi.evaluation.baselines import MOST_FREQUENT_SENSE
from wsi.evaluation.pseudoword_study import on_pseudowords
from wsi.evaluation.results import Evaluation
from wsi.evaluation.scoring import score_keys
from wsi.evaluation.study import Study
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import LazySpace, pinned
from wsi.induction.methods import METHODS, get_method, settings_of
from wsi.text import counted
from wsi.vectors.space import SpaceSettings
from wsi.work.cache import digest

log = logging.getLogger("wsi")

Methods = str | Method | Sequence[str] | Mapping[str, str | Method]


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
    given = {name: method.given for name, method in chosen.items() if hasattr(method, "given")}
    if benchmark is None and given:
        raise WsiError(
            f"{next(iter(given))} needs labels or a dictionary. Name a benchmark for it."
        )
    learners = [name for name in given if "labels" in given[name]]
    if labels and not learners:
        log.warning("None of the methods learns from labels, so they are not read. Try -m svm.")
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
        return on_pseudowords(chosen, tasks(background), signature)

    if not isinstance(benchmark, Benchmark):
        benchmark = reference.read_any(benchmark, code)
    like = Reading.recorded_in(background.reading.record) if background else Reading(language=code)
    reading, training = replace(like, spacy=spacy), {}
    if train:
        benchmark, contexts = with_training_files(benchmark, seed)
        training = from_contexts(contexts, reading)
    if unmarked := (benchmark.instances["target"] == "").sum():
        log.warning("The target word was not found in %s.", counted(int(unmarked), "instance"))
    usages = from_contexts(benchmark.instances, reading)
    examples = read_examples(labels, list(usages), reading) if labels and learners else {}

    def evaluation(task: Task) -> Evaluation:
        sources = Sources(task=task, corpus=background, wordnet=wordnet, examples=examples)
        keys = {
            name: reference.answer(method, benchmark, usages, sources)
            if name in given
            else answer(method, benchmark, usages, training, task)
            for name, method in chosen.items()
        }
        if given:
            return reference.scored(keys, given, benchmark, task.seed)
        return score_keys(keys, benchmark, mapping=True, seed=task.seed)

    contexts_alone = next(iter((training or usages).values())).corpus
    evaluations = list(map(evaluation, tasks(background or contexts_alone)))
    bounds = dict.fromkeys([MOST_FREQUENT_SENSE, reference.ORACLE], "the gold labels")
    return Study.of(evaluations, benchmark, given | bounds, signature)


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
