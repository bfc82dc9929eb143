"""Inducing senses and scoring them, on a benchmark or on pseudowords."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from wsi.corpus.benchmarks.benchmark import DICTIONARY_MEASURES, Documents
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Key, key_field
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages, from_contexts
from wsi.disambiguation.contract import Sources, read_examples
from wsi.errors import WsiError, unknown
from wsi.evaluation import answers, pseudowords
from wsi.evaluation.answers import induced_answers, with_training_files
from wsi.evaluation.measures import Measure
from wsi.evaluation.pseudowords import MEASURES, Found, Trial
from wsi.evaluation.results import Evaluation, Interval, interval
from wsi.evaluation.scoring import MOST_FREQUENT_SENSE, score_keys
from wsi.evaluation.study import Row, Study
from wsi.inducer import induce
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word, pinned, prepare
from wsi.induction.methods import METHODS, get_method, settings_of
from wsi.induction.tagger import labels_of
from wsi.inventory.inventory import Inventory
from wsi.runtime.cache import digest
from wsi.runtime.tasks import run_tasks
from wsi.text import counted
from wsi.vectors.space import LazySpace, SpaceSettings

log = logging.getLogger("wsi")

Methods = str | Method | Sequence[str] | Mapping[str, str | Method]


def evaluate(
    benchmark: Any = None,
    methods: Methods = "default",
    *,
    corpus: Any = None,
    words: str | Iterable[str] | None = None,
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
        benchmark: Its folder or file, or a data frame with the columns `word`, `context` and
            `sense`. Without one, pseudowords are made from `corpus`.
        methods: A method, several names, or methods by the names that their rows should have.
            Reference systems, and scikit-learn's clusterers and classifiers, count as methods.
        corpus: The background corpus. By default a benchmark's own text, or the sample.
        words: Score only these words of the benchmark.
        train: Induce on the benchmark's training files and tag its test, as SemEval-2010 did.
        labels: For supervised systems: labelled text to learn from, in place of cross-validation.
        wordnet: The database's folder, for knowledge-based systems and to choose everyday words.
        spacy: A spaCy model with which to parse the benchmark's contexts.
        seeds: Repeat with this many seeds, counting up from `seed`.

    The other arguments are those of `induce`.

    Returns:
        A row of scores for each method and baseline, with the signature of the settings.
    """
    named = _by_name(methods)
    chosen = {name: _method_or_system(method, settings) for name, method in named.items()}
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
    if benchmark is None and words is not None:
        raise WsiError("Pseudowords are drawn by the seed. Name a benchmark, or drop the words.")
    if benchmark is None and corpus is None:
        corpus = Corpus.sample()
    background = None if corpus is None else Corpus.open(corpus, language=language, jobs=jobs)
    code = background.language.code if background else Language(language or "en").code
    chosen = {name: pinned(method, Language(code)) for name, method in chosen.items()}

    def tasks(own: Corpus, on: Corpus) -> list[Task]:
        vectors = LazySpace(own, on, space, jobs)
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
        return on_pseudowords(chosen, tasks(background, background), wordnet, signature)

    benchmark = answers.open_benchmark(benchmark, code)
    if words is not None:
        benchmark = benchmark.only([words] if isinstance(words, str) else words)
    shown = dict.fromkeys([*benchmark.measures, *DICTIONARY_MEASURES])
    benchmark = replace(benchmark, measures=list(shown))
    analysis = (
        Reading.recorded_in(background.reading.record) if background else Reading(language=code)
    )
    reading, training = replace(analysis, spacy=spacy), {}
    if train:
        benchmark, contexts = with_training_files(benchmark, seed)
        training = from_contexts(contexts, reading)
    documents = benchmark.documents() if benchmark.documents else None
    usages: dict[str, Usages] = {}
    if given or not documents:
        if unmarked := (benchmark.instances["target"] == "").sum():
            log.warning("The target word was not found in %s.", counted(int(unmarked), "instance"))
        usages = from_contexts(benchmark.instances, reading)
    examples = read_examples(labels, list(usages), reading) if labels and learners else {}

    def induced(name: str, documents: Documents, seed: int) -> Inventory:
        """Run the main job as a user does: the method gets the raw text and the words alone."""
        return induce(
            documents.corpus,
            dict.fromkeys(span.target for span in documents.spans),
            method=named[name],
            settings=settings,
            senses=senses,
            granularity=granularity,
            spacy=spacy,
            background=background,
            space=space,
            seed=seed,
            jobs=jobs,
        )

    def evaluation(task: Task) -> Evaluation:
        larger = replace(task, space=background_space)  # Reference systems learn from it alone.
        sources = Sources(task=larger, corpus=background, wordnet=wordnet, examples=examples)
        keys: dict[str, Key] = {}
        sizes: dict[str, dict[str, int]] = {}
        for name, method in chosen.items():
            if name in given:
                keys[name] = answers.reference_answers(method, benchmark, usages, sources)
            elif documents:
                inventory = induced(name, documents, task.seed)
                keys[name] = answers.tagged_answers(inventory, documents, jobs)
                sizes[name] = {key_field(word): len(entry) for word, entry in inventory.items()}
            else:
                keys[name] = induced_answers(method, benchmark, usages, training, task)
        if given:
            found = answers.score_with_references(keys, given, benchmark, task.seed)
        else:
            found = score_keys(keys, benchmark, mapping=True, seed=task.seed)
        # An entry's senses all count, even those that no labelled usage has.
        systems = [s.with_senses(sizes[s.name]) if s.name in sizes else s for s in found.systems]
        return replace(found, systems=systems)

    own_text = (documents or next(iter((training or usages).values()))).corpus
    larger_text = background or own_text
    background_space = LazySpace(larger_text, larger_text, space, jobs)
    evaluations = list(map(evaluation, tasks(own_text, larger_text)))
    bounds = dict.fromkeys([MOST_FREQUENT_SENSE, answers.ORACLE], "the gold labels")
    return Study.of(evaluations, benchmark, given | bounds, signature)


def _method_or_system(method: Any, settings: Mapping[str, Any] | None) -> Any:
    """Return an induction method or a reference system, with the settings applied."""
    is_classifier = hasattr(method, "predict") and not hasattr(method, "fit_predict")
    if method.lower() in METHODS if isinstance(method, str) else not is_classifier:
        return get_method(method, settings)
    from wsi.disambiguation.systems import SYSTEMS, get_system

    if isinstance(method, str) and method.lower() not in SYSTEMS:
        raise unknown("method", method, [*METHODS, *SYSTEMS])
    return get_system(method, settings)


def _by_name(methods: Methods) -> Mapping[str, str | Method]:
    if isinstance(methods, Mapping):
        return methods
    listed: Sequence[Any] = methods if isinstance(methods, list | tuple) else [methods]
    return {m if isinstance(m, str) else f"method {n}": m for n, m in enumerate(listed, 1)}


def on_pseudowords(
    methods: Mapping[str, Method], tasks: Sequence[Task], wordnet: str | Path | None, signature: str
) -> Study:
    """Score the methods on pseudowords. Each seed has a task, and draws its own pseudowords."""
    corpus, seed = tasks[0].background, tasks[0].seed
    lexicon = pseudowords.lexicon_at_hand(corpus, wordnet)
    series = [pseudowords.all_trials(corpus, lexicon, seed=task.seed) for task in tasks]

    def row(name: str, method: Method) -> Row:
        answers = [_found(method, *pair) for pair in zip(series, tasks, strict=True)]
        found = list(map(pseudowords.outcomes, series, answers))
        # Seeds draw different pairs, so no words can be resampled for their mean.
        intervals = {
            measure: _interval_of_mean(values, seed) if len(tasks) == 1 else None
            for measure, values in found[0].items()
        }
        return Row.of(
            name,
            name not in methods,
            [float(np.mean([answer.senses for answer in each])) for each in answers],
            [{m: float(np.mean(values)) for m, values in each.items()} for each in found],
            intervals,
        )

    rows = [row(*named) for named in {**methods, "one cluster": get_method("one-cluster")}.items()]
    title = f"Pseudowords from {corpus.name}: {pseudowords.describe(series[0])}"
    rule = f"wordnet-{lexicon.version}" if lexicon else "length"
    signature = f"wsi:{version('wsi')}|seed:{seed}|everyday:{rule}|{signature}"
    return Study(title, rows, {m: MEASURES[m] for m in rows[0].scores}, signature)


def _found(method: Method, trials: Sequence[Trial], task: Task) -> list[Found]:
    def found(trial: Trial) -> Found:
        log.info("Inducing senses: %s", trial.usages.word)
        fit, level = fit_word(method, trial.usages, task), task.granularity
        senses = len({getattr(leaf, level) for leaf in fit.tree.leaves if leaf.kind == "sense"})
        if trial.kind == "everyday":  # Only its senses are counted, so no more need be tagged.
            return Found(fit.labels(level), senses)
        return Found(labels_of(fit.tree.at(level, fit.extend(trial.usages, task.space))), senses)

    list(prepare(method, [trial.usages for trial in trials], task))
    return list(run_tasks(found, trials, task.jobs))


def _interval_of_mean(values: Sequence[float], seed: int) -> Interval | None:
    statistics = np.array([[(value, 1)] for value in values], float)
    return interval(Measure("mean", ()), statistics, seed=seed)
