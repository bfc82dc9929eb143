"""Tagging a corpus with a reference system."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.finding import find
from wsi.corpus.index import Corpus
from wsi.corpus.keys import split_word
from wsi.corpus.readers import Reading
from wsi.corpus.targets import Target, as_targets
from wsi.corpus.usages import COLUMNS, Usages
from wsi.disambiguation.contract import Decision, Sources
from wsi.disambiguation.labels import read_examples
from wsi.disambiguation.systems import get_system
from wsi.errors import WsiError
from wsi.induction.contract import Task
from wsi.induction.fitting import LazySpace
from wsi.inventory.inducing import open_background
from wsi.inventory.inventory import Inventory, stacked
from wsi.vectors.space import SpaceSettings

log = logging.getLogger("wsi")


def disambiguate(
    corpus: Any = None,
    words: str | Target | Iterable[str | Target] | None = None,
    *,
    method: Any = None,
    settings: Mapping[str, Any] | None = None,
    labels: str | Path | Inventory | None = None,
    seeds: Mapping[str, Mapping[str, str | Sequence[str]]] | None = None,
    background: Any = None,
    wordnet: str | Path | None = None,
    reasons: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> pl.DataFrame:
    """Every usage of the words with its `sense` and `probability`, as `Inventory.tag` gives them.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default, the sample.
        words: The targets. By default, those that have labels or seeds.
        method: A system's name or a scikit-learn classifier. By default `yarowsky` with seeds,
            `svm` with labels, and else `vector-lesk`.
        labels: A table of word, context and sense, a benchmark, SemCor, or an edited run.
        seeds: Words that signal each sense: `{"plant": {"flora": "species", "factory": "power"}}`.
        background: A larger corpus for the word space, relatives and predominant senses.
        reasons: Add a column that says why.
    """
    usual = "yarowsky" if seeds else "svm" if labels else "vector-lesk"
    system = get_system(usual if method is None else method, settings)
    if (labels and "labels" not in system.given) or (seeds and system.given != "a few labels"):
        raise WsiError(f"The system {method} would ignore your labels or seeds. Try -m {usual}.")
    corpus = Corpus.open(Corpus.sample() if corpus is None else corpus, jobs=jobs)
    larger = open_background(background, corpus, jobs)
    targets = [] if words is None else as_targets(words)
    reading = Reading(language=corpus.language.code, spacy=corpus.reading.spacy)
    examples = read_examples(labels, [t.name for t in targets], reading) if labels else {}
    targets = targets or as_targets([*examples, *(seeds or ())])
    if not targets:
        raise WsiError("There are no words to disambiguate. Name some with -w.")

    found = zip(targets, find(corpus, [_findable(t, corpus) for t in targets]), strict=True)
    usages = {t.name: Usages(corpus, t.name, m.first, m.last) for t, m in found if len(m)}
    if not usages:
        raise WsiError(f"The corpus has none of the words, such as '{targets[0].name}'.")
    sources = Sources(
        task=Task(
            space=LazySpace(larger, SpaceSettings(), jobs), background=larger, seed=seed, jobs=jobs
        ),
        corpus=None if background is None else larger,
        wordnet=wordnet,
        examples=examples,
        seeds={
            word: {sense: [w] if isinstance(w, str) else w for sense, w in senses.items()}
            for word, senses in (seeds or {}).items()
        },
    )
    decisions = system.decide(usages, sources)
    if left_out := [target.name for target in targets if target.name not in decisions]:
        log.warning("No usages, or no senses to give them: %s", ", ".join(left_out[:20]))
    tables = [_table(usages[word], decision, reasons) for word, decision in decisions.items()]
    order = np.argsort(np.concatenate([usages[word].first for word in decisions]), kind="stable")
    return stacked(tables)[order]


def _findable(target: Target, corpus: Corpus) -> Target:
    """Without tags, a part of speech narrows the senses to choose from, and not the usages."""
    lemma, pos = split_word(target.name)
    name = lemma.replace("_", " ") + (f".{pos}" if pos and corpus.vocabulary.is_tagged else "")
    return replace(target, name=name)


def _table(usages: Usages, decision: Decision, reasons: bool) -> pl.DataFrame:
    answers = {"sense": decision.labels, "probability": decision.scores.max(axis=1).astype(float)}
    if reasons:
        answers["reason"] = [decision.reason(row) for row in range(len(usages))]
    table = usages.table
    return table.select(COLUMNS).hstack(pl.DataFrame(answers)).hstack(table.drop(COLUMNS))
