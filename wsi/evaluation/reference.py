"""Keys of the reference systems. One that needs labels is never tested on those it learnt from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wsi.corpus.benchmarks import Benchmark, Split, read_benchmark
from wsi.corpus.keys import Key
from wsi.corpus.usages import Usages
from wsi.disambiguation.contract import Examples, Sources, System, in_batches
from wsi.disambiguation.knowledge import Knowledge
from wsi.evaluation.clustering import heaviest
from wsi.evaluation.inputs import read_all_words
from wsi.evaluation.results import Evaluation
from wsi.evaluation.scoring import score_keys
from wsi.evaluation.supervised import folds

FEW_LABELS = 20
ORACLE = "oracle"


def read_any(path: str | Path, language: str) -> Benchmark:
    """A benchmark, or an all-words set as one."""
    return read_all_words(Path(path)) or read_benchmark(path, language=language)


def answer(
    system: System, benchmark: Benchmark, usages: Mapping[str, Usages], sources: Sources
) -> Key:
    """Labels come from `sources`, the official training part, or else cross-validation."""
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
        taught = {w: examples(split.mapping, w, rows) for w, rows in training.items() if len(rows)}
        found += answers(system, split.test, replace(sources, examples=taught))
    return Key.from_rows(found)


def scored(
    keys: Mapping[str, Key], given: Mapping[str, str], benchmark: Benchmark, seed: int
) -> Evaluation:
    """One table led by F1, the measure that senses and mapped clusters share, with the oracle."""
    supervised = [key for name, key in keys.items() if given.get(name) == "labels"]
    bound = {ORACLE: oracle(supervised, benchmark.gold)} if len(supervised) > 1 else {}
    measures = list(dict.fromkeys(["f1", *benchmark.measures[:3]]))
    return score_keys({**keys, **bound}, benchmark, measures=measures, seed=seed)


def oracle(keys: Sequence[Key], gold: Key) -> Key:
    """The upper bound of any ensemble (survey §7.3): right wherever one of the keys is right."""
    rows = []
    for word, truths in gold.words.items():
        for id_, truth in truths.items():
            given = [heaviest(key.words.get(word, {}).get(id_, ())) for key in keys]
            rows.append((word, id_, max(given, key=lambda label: dict(truth).get(label or "", 0))))
    return Key.from_rows(rows)
