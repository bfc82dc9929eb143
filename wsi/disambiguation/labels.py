"""Labelled usages to learn from: a user's table, a benchmark, SemCor, or an edited run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus import sense_tagged
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.keys import Key, split_word
from wsi.corpus.language import fold
from wsi.corpus.readers import Reading
from wsi.corpus.usages import from_contexts
from wsi.disambiguation.contract import Examples
from wsi.errors import WsiError
from wsi.inventory.inventory import Inventory
from wsi.inventory.storage import load
from wsi.work.folders import kind_of

_SUREST = 20
_COLUMNS = ("id", "word", "left", "target", "right", "sense")


def read_examples(
    source: str | Path | Inventory, words: Sequence[str] | None, reading: Reading
) -> dict[str, Examples]:
    """The examples of `words`, or of all. A bare `bank` takes those of `bank.n` and `bank.v`."""
    table = _labelled(source, reading.language)
    theirs = table["word"].unique(maintain_order=True).to_list()
    known = set(theirs)
    by_lemma: dict[str, list[tuple[str, str]]] = {}
    for word in theirs:
        lemma, pos = _parts(word)
        by_lemma.setdefault(lemma, []).append((word, pos))
    pairs = [
        (word, name)
        for name, (lemma, pos) in {name: _parts(name) for name in words or theirs}.items()
        for word, their_pos in by_lemma.get(lemma, ())
        if word == name or (name not in known and (pos == their_pos or "" in (pos, their_pos)))
    ]
    if not pairs:
        raise WsiError(f"The labels are for other words: {', '.join(theirs[:10]) or 'none'}.")
    names = pl.DataFrame(pairs, ["word", "name"], orient="row")
    table = table.join(names, "word", maintain_order="left").with_columns(word="name")
    senses = dict(table.group_by("word").agg("sense").rows())
    usages = from_contexts(table, reading)
    return {word: Examples(usages[word], np.array(senses[word])) for word in usages}


def _parts(word: str) -> tuple[str, str]:
    lemma, pos = split_word(word)
    return fold(lemma).replace("_", " "), pos.replace("j", "a")


def _labelled(source: str | Path | Inventory, language: str) -> pl.DataFrame:
    if isinstance(source, Inventory):
        return _of_run(source)
    if kind_of(Path(source)) == "run":
        return _of_run(load(source))
    if text := sense_tagged.recognise(Path(source)):
        return _with_senses(text.contexts(within="document"), text.gold)
    benchmark = read_benchmark(source, language=language)
    return _with_senses(benchmark.instances, benchmark.gold)


def _with_senses(contexts: pl.DataFrame, gold: Key) -> pl.DataFrame:
    rows = [
        (word, id_, max(answer, key=lambda pair: pair[1])[0])
        for word, answers in gold.answered().words.items()
        for id_, answer in answers.items()
    ]
    senses = pl.DataFrame(rows, dict.fromkeys(["word", "id", "sense"], pl.String), orient="row")
    return contexts.join(senses, ["word", "id"], maintain_order="left").select(_COLUMNS)


def _of_run(run: Inventory) -> pl.DataFrame:
    """The usages that the user moved, and those of which the run is surest."""
    moved = [id_ for step in run.history.steps for id_ in step.moves]
    is_sure = (
        pl.col("probability").rank("ordinal", descending=True).over("word", "sense") <= _SUREST
    )
    return (
        run.usages.drop_nulls("sense").filter(is_sure | pl.col("id").is_in(moved)).select(_COLUMNS)
    )
