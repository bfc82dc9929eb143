"""Tag a corpus with a reference system."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus, Fields
from wsi.corpus.search import Finder, find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target, as_targets
from wsi.corpus.usages import Usages, with_labels
from wsi.disambiguation.contract import Decide, Decision, Sources, in_batches, joined, read_examples
from wsi.disambiguation.systems import get_system
from wsi.errors import WsiError
from wsi.inducer import open_background
from wsi.induction.contract import Task
from wsi.inventory.inventory import Inventory
from wsi.vectors.space import LazySpace, SpaceSettings
from wsi.wordnet.lexicon import as_target, findable, quoted_words

log = logging.getLogger("wsi")

Words = str | Target | Iterable[str | Target]


def disambiguate(corpus: Any = None, words: Words | None = None, **options: Any) -> pl.DataFrame:
    """Tag every usage of some words with a supervised, bootstrapped or knowledge-based system.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default, the sample.
        words: The targets. By default, those that have labels or seeds.
        method: A system's name or a scikit-learn classifier. By default `yarowsky` with seeds,
            `svm` with labels, and else `vector-lesk`.
        settings: Changes to the system's settings.
        labels: A table of word, context and sense, a benchmark, SemCor, or an edited run.
        seeds: Words that signal each sense: `{"plant": {"flora": "species", "factory": "power"}}`.
        background: A larger corpus for the word space, relatives and predominant senses.
        reasons: Add a column that says why.
        wordnet, seed, jobs: As for `rank`.

    Returns:
        A row for each usage, with `sense` and `probability`, as from `Inventory.tag`.

    >>> text = "I inserted the key and locked the door."
    >>> disambiguate([text], "key.n", method="lesk", reasons=True).select("sense", "reason").row(0)
    ('key%1:06:00::', 'gloss and context share insert, lock')
    """
    return pl.concat(disambiguate_batches(corpus, words, **options))


def disambiguate_batches(
    corpus: Any = None,
    words: Words | None = None,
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
) -> Iterator[pl.DataFrame]:
    """Yield the result of `disambiguate` in tables whose size does not grow with the corpus."""
    default = "yarowsky" if seeds else "svm" if labels else "vector-lesk"
    system = get_system(default if method is None else method, settings)
    if (labels and "labels" not in system.given) or (seeds and system.given != "a few labels"):
        raise WsiError(f"The system {method} would ignore your labels or seeds. Try -m {default}.")
    corpus = Corpus.open(Corpus.sample() if corpus is None else corpus, jobs=jobs)
    larger = open_background(background, corpus, jobs)
    targets = [] if words is None else as_targets(words)
    reading = Reading.recorded_in(corpus.reading.record)
    examples = read_examples(labels, [t.name for t in targets], reading) if labels else {}
    targets = targets or as_targets([*examples, *(seeds or ())])
    if not targets:
        raise WsiError("There are no words to disambiguate. Name some with -w.")

    searched = [findable(replace(t, name=as_target(t.name).name), corpus) for t in targets]
    most = None if system.given == "a few labels" else 1  # Only bootstrapping needs them all.
    found = zip(targets, find(corpus, searched, most=most), strict=True)
    usages = {t.name: Usages(corpus, t.name, m.first, m.last) for t, m in found if len(m)}
    if not usages:
        raise WsiError(
            f"The corpus has none of the words, such as '{targets[0].name}'. Name others."
        )
    sources = Sources(
        task=Task(
            space=LazySpace(larger, larger, SpaceSettings(), jobs),
            background=larger,
            seed=seed,
            jobs=jobs,
        ),
        corpus=None if background is None else larger,
        wordnet=wordnet,
        examples=examples,
        seeds={
            word: {sense: [w] if isinstance(w, str) else w for sense, w in senses.items()}
            for word, senses in (seeds or {}).items()
        },
    )
    names = [target.name for target in targets]
    return _tables(system.learn(usages, sources), corpus, Finder(corpus, searched), names, reasons)


def _tables(
    decide: Decide, corpus: Corpus, finder: Finder, names: Sequence[str], reasons: bool
) -> Iterator[pl.DataFrame]:
    fields = corpus.fields_at(finder.within(shard).first for shard in corpus.shards())
    decided: set[str] = set()
    for shard in corpus.shards():
        log.info("Disambiguating: %d%%", 100 * shard.start // len(corpus.arrays["tokens"]))
        found = finder.within(shard)
        together = Usages(corpus, "", found.first, found.first + found.extra_tokens)
        order, sizes = np.argsort(found.targets, kind="stable"), np.bincount(found.targets)
        usages = {
            name: replace(together[rows], word=name)
            for name, rows in zip(names, np.split(order, sizes.cumsum()), strict=False)
            if len(rows)
        }
        for batch in in_batches(usages) if usages else ():
            if decisions := decide(batch):
                decided.update(decisions)
                yield _table({word: batch[word] for word in decisions}, decisions, fields, reasons)
    if left_out := [name for name in names if name not in decided]:
        log.warning(
            "There are no usages, or no senses to give them, of %s.", quoted_words(left_out)
        )


def _table(
    usages: Mapping[str, Usages],
    decisions: Mapping[str, Decision],
    fields: Fields,
    reasons: bool,
) -> pl.DataFrame:
    """Build one table for all the words of a batch, in the order of the text."""
    answered, together = decisions.values(), joined(usages)
    answers = {
        "sense": [label for decision in answered for label in decision.labels],
        "probability": np.concatenate([d.scores.max(axis=1) for d in answered], dtype=float),
    }
    if reasons:
        answers["reason"] = [d.reason(row) for d in answered for row in range(len(d.scores))]
    which = np.repeat(np.arange(len(usages)), list(map(len, usages.values())))
    table = with_labels(together.table_of(list(usages), which, fields), **answers)
    return table[np.argsort(together.first, kind="stable")]
