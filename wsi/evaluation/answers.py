"""Running a method or a reference system on a benchmark, to get its answers as a key.

An induction method gets only the contexts, never the gold labels.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.benchmarks import Benchmark, Split, read_benchmark
from wsi.corpus.benchmarks.benchmark import DICTIONARY_MEASURES, Documents
from wsi.corpus.benchmarks.tables import read_frame
from wsi.corpus.keys import Key, key_field
from wsi.corpus.notices import Notice, messages, show
from wsi.corpus.usages import Usages
from wsi.disambiguation.contract import Examples, Sources, System, in_batches
from wsi.disambiguation.knowledge import Knowledge
from wsi.errors import WsiError
from wsi.evaluation.hard_measures import folds, heaviest
from wsi.evaluation.results import Evaluation
from wsi.evaluation.scoring import read_all_words, score_keys
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import SAMPLE, fit_word, prepare, unmet_options
from wsi.inventory.inventory import Inventory
from wsi.runtime.tasks import run_tasks
from wsi.text import counted

log = logging.getLogger("wsi")

_MIN_WEIGHT = 0.2  # An answer leaves out senses that are less probable, relative to the best.

FEW_LABELS = 20  # For each word of a semi-supervised system.
ORACLE = "oracle"


def induced_answers(
    method: Method,
    benchmark: Benchmark,
    usages: dict[str, Usages],
    training: dict[str, Usages],
    task: Task,
) -> Key:
    """Induce each word's senses, and return graded labels for its `usages`.

    A word that has `training` usages is fitted on those, and its `usages` are only tagged.
    """
    samples = {word: training.get(word, usages[word]) for word in usages}
    list(prepare(method, list(samples.values()), task))
    task = task.expecting(usages)
    notices: list[Notice] = []

    def probabilities(word: str) -> np.ndarray:
        log.info("Inducing senses: %s", word)
        fit = fit_word(method, samples[word], task)
        notices.extend(unmet_options(method, task, fit))
        tag = fit.tree.tag if word in training else fit.extend
        return fit.tree.at(task.granularity, tag(usages[word], task.space))

    answers = list(run_tasks(probabilities, usages, task.jobs))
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
    """The likely senses with their weights. The best comes first, and alone weighs 1."""
    best, *others = np.argsort(-probabilities, kind="stable")
    weights = {best: 1.0} | {
        sense: min(round(float(weight), 3), 0.999)
        for sense in others
        if (weight := probabilities[sense] / probabilities[best]) >= _MIN_WEIGHT
    }
    return {f"{word.replace('/', '_')}.c{sense + 1}": weight for sense, weight in weights.items()}


def _labelled_instances(benchmark: Benchmark) -> set[tuple[str, str]]:
    """The instances that are scored. The official fuzzy measures count any other as an error."""
    keys = [benchmark.gold, *(s.mapping for splits in benchmark.splits.values() for s in splits)]
    return {(word, id_) for key in keys for word, answers in key.words.items() for id_ in answers}


def with_training_files(benchmark: Benchmark, seed: int) -> tuple[Benchmark, pl.DataFrame]:
    """Return the part of a benchmark that has training contexts, and a sample of those."""
    words = dict.fromkeys(w for w in benchmark.gold.words if w in benchmark.training_sources)
    if not words:
        raise WsiError(f"{benchmark.name} has no training files here. Leave out --train.")
    if len(words) < len(benchmark.gold.words):
        log.warning("Scoring only the %s with training files.", counted(len(words), "word"))
    tables = map(benchmark.training, words)
    samples = pl.concat(table.sample(min(len(table), SAMPLE), seed=seed) for table in tables)
    return benchmark.only(words), samples


def tagged_answers(inventory: Inventory, documents: Documents, jobs: int | None) -> Key:
    """Tag the documents, and answer each instance with the sense of the usage that starts there.

    An instance that is not found, or is unassigned, has no answer.
    """
    senses: dict[tuple[str, str, int], str | None] = {}
    for table in inventory.tag_batches(documents.corpus, jobs=jobs):
        places = table.select("word", "document", "start").iter_rows()
        senses.update(zip(places, table["sense"], strict=True))
    rows, lost = [], []
    for span in documents.spans:
        place = span.target, span.document, span.start
        if sense := senses.get(place):
            rows.append((span.word, span.id, key_field(sense).replace("/", "_")))
        elif place not in senses and span.target in inventory:
            lost.append(span)
    if 2 * len(lost) > sum(span.target in inventory for span in documents.spans):
        span = lost[0]
        raise WsiError(
            f"Most labelled spans do not begin where their word does: line {span.line} of the "
            f"table has '{span.target}' at {span.start} in {span.document}. Count characters "
            "from 0, as `wsi tag` does."
        )
    return Key.from_rows(rows)


def open_benchmark(source: Any, language: str) -> Benchmark:
    """Return a benchmark from its path, an all-words set's path, a data frame, or itself."""
    if isinstance(source, Benchmark):
        return source
    if hasattr(source, "columns"):
        return read_frame(source, language)
    return read_all_words(Path(source)) or read_benchmark(source, language=language)


def reference_answers(
    system: System, benchmark: Benchmark, usages: Mapping[str, Usages], sources: Sources
) -> Key:
    """Return a reference system's answers.

    A system that needs labels learns from `sources.examples`, or else from the benchmark's official
    training part, or else by cross-validation.
    """
    ids = {w: np.array(i) for w, i in benchmark.instances.group_by("word").agg("id").rows()}

    def rows_in(key: Key, word: str) -> np.ndarray:
        return np.flatnonzero([id_ in key.words.get(word, ()) for id_ in ids[word].tolist()])

    def answers(system: System, test: Key, sources: Sources) -> list[tuple[str, str, str]]:
        rows = {word: found for word in usages if len(found := rows_in(test, word))}
        asked = {word: usages[word][rows[word]] for word in rows}
        decide = system.learn(asked, sources)
        labels: dict[str, list[str]] = defaultdict(list)
        for batch in in_batches(asked):
            for word, decision in decide(batch).items():
                labels[word] += decision.labels
        return [
            (word, id_, label)
            for word in labels
            for id_, label in zip(ids[word][rows[word]].tolist(), labels[word], strict=True)
        ]

    def examples(key: Key, word: str, rows: np.ndarray) -> Examples:
        labels = np.array([heaviest(key.words[word][id_]) for id_ in ids[word][rows].tolist()])
        found = Examples(usages[word][rows], labels)
        if system.given == "labels":
            return found
        return found[np.random.default_rng(sources.task.seed).permutation(len(rows))[:FEW_LABELS]]

    gold = benchmark.gold
    if "labels" not in system.given:
        return Key.from_rows(answers(system, gold, sources))
    if sources.examples:
        known = answers(system, gold, sources)
        unseen = Key({w: a for w, a in gold.words.items() if w not in sources.examples})
        has_sense_keys = "%" in next(iter(sources.examples.values())).labels[0]
        if unseen.words and has_sense_keys:  # The usual back-off of all-words tasks.
            known += answers(Knowledge(frequencies=True), unseen, sources)
        return Key.from_rows(known)

    splits: Sequence[Split] = benchmark.splits.get("supervised_recall", ())
    if len(splits) != 1 or not any(len(rows_in(splits[0].mapping, word)) for word in usages):
        splits = folds(gold)
    found = []
    for split in splits:
        training = {word: rows_in(split.mapping, word) for word in usages}
        labelled = {
            w: examples(split.mapping, w, rows) for w, rows in training.items() if len(rows)
        }
        found += answers(system, split.test, replace(sources, examples=labelled))
    return Key.from_rows(found)


def score_with_references(
    keys: Mapping[str, Key], given: Mapping[str, str], benchmark: Benchmark, seed: int
) -> Evaluation:
    """Score reference systems beside methods. F1 comes first, since it applies to both.

    `given` says what each reference system was given. Several supervised ones get an oracle.
    """
    supervised = [key for name, key in keys.items() if given.get(name) == "labels"]
    bound = {ORACLE: oracle(supervised, benchmark.gold)} if len(supervised) > 1 else {}
    measures = list(dict.fromkeys(["f1", *benchmark.measures[:3], *DICTIONARY_MEASURES]))
    return score_keys({**keys, **bound}, benchmark, measures=measures, seed=seed)


def oracle(keys: Sequence[Key], gold: Key) -> Key:
    """Return the key that is right wherever one of `keys` is (Navigli 2009, §7.3)."""
    rows = []
    for word, truths in gold.words.items():
        for id_, truth in truths.items():
            given = [heaviest(key.words.get(word, {}).get(id_, ())) for key in keys]
            rows.append((word, id_, max(given, key=lambda label: dict(truth).get(label or "", 0))))
    return Key.from_rows(rows)
