"""Labelled usages to learn from: a user's table, a benchmark, SemCor, or an edited run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus import sense_tagged
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.keys import Key
from wsi.corpus.language import fold
from wsi.corpus.readers import Reading
from wsi.corpus.usages import from_contexts
from wsi.disambiguation.contract import Examples
from wsi.errors import WsiError
from wsi.inventory.inventory import Inventory
from wsi.inventory.storage import load
from wsi.wordnet.spelling import as_target, contexts_of, some
from wsi.work.folders import kind_of

_SUREST = 20
_COLUMNS = ("id", "word", "left", "target", "right", "sense")


def read_examples(
    source: str | Path | Inventory, words: Sequence[str], reading: Reading
) -> dict[str, Examples]:
    """The examples of `words`, or of all. A bare `bank` takes those of `bank.n` and `bank.v`."""
    labelled = _labelled(source, words, reading.language)
    theirs = labelled["word"].unique(maintain_order=True).to_list()
    table = contexts_of(labelled, [(word, word) for word in words or theirs])
    if table.is_empty():
        raise WsiError(f"The labels are for other words: {some(theirs)}. Name those with -w.")
    senses = dict(table.group_by("word").agg("sense").rows())
    usages = from_contexts(table, reading)
    return {word: Examples(usages[word], np.array(senses[word])) for word in usages}


def _labelled(source: str | Path | Inventory, words: Sequence[str], language: str) -> pl.DataFrame:
    if isinstance(source, Inventory):
        return _of_run(source, words)
    if kind_of(Path(source)) == "run":
        return _of_run(load(source), words)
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


def _of_run(run: Inventory, words: Sequence[str]) -> pl.DataFrame:
    """The usages that the user moved, and those of which the run is surest."""
    moved = pl.col("id").is_in([id_ for step in run.history.steps for id_ in step.moves])
    rank = pl.col("probability").rank("ordinal", descending=True).over("word", "sense")
    lemmas = {fold(as_target(word).text) for word in words}
    names = [name for name in run if fold(as_target(name).text) in lemmas]
    return pl.concat(
        table.drop_nulls("sense").filter(moved | (rank <= _SUREST)).select(_COLUMNS)
        for table in run.samples.only(names or run).batches()
    )
