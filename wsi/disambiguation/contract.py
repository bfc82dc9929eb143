"""The interface of a reference system, and the reading and batching of its input."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np
import polars as pl

from wsi.corpus import sense_tagged
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Key
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import fold
from wsi.corpus.usages import Usages, from_contexts
from wsi.errors import WsiError
from wsi.induction.contract import Task
from wsi.inventory.inventory import Inventory, load
from wsi.runtime.folders import kind_of
from wsi.runtime.tasks import run_tasks
from wsi.wordnet.lexicon import Lexicon, as_target, contexts_of, quoted_words

_BATCH = 20_000  # Usages.
_EXTRA_PER_WORD = 10  # Each word costs some time in each batch, so many words get larger batches.

_EXAMPLES_PER_SENSE = 20
_COLUMNS = ("id", "word", "left", "target", "right", "sense")


@dataclass(frozen=True)
class Examples:
    """Labelled usages of one word."""

    usages: Usages
    labels: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.usages[rows], self.labels[rows])


@dataclass(frozen=True, kw_only=True)
class Sources:
    """What a system may learn from: the background corpus, WordNet, examples and seed words."""

    task: Task
    corpus: Corpus | None = None  # The background, if the user named one.
    wordnet: str | Path | Lexicon | None = None
    examples: Mapping[str, Examples] = field(default_factory=dict)
    # The seed words, by word and sense.
    seeds: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    @cached_property
    def lexicon(self) -> Lexicon:
        """WordNet, opened on first use and checked against the corpus's language."""
        lexicon = Lexicon.open(self.wordnet)
        lexicon.require(self.task.background.language.code)
        return lexicon


@dataclass(frozen=True)
class Decision:
    """A system's answers for one word's usages."""

    senses: Sequence[str]
    scores: np.ndarray  # Usages by senses; each row sums to one.
    reason: Callable[[int], str]  # Explains the answer in a row, on demand.

    @property
    def labels(self) -> list[str]:
        """Each usage's best sense."""
        return [self.senses[best] for best in self.scores.argmax(axis=1).tolist()]


WordTagger = Callable[[Usages], Decision]
Decide = Callable[[Mapping[str, Usages]], dict[str, Decision]]
"""A trained system. It takes usages by word, and returns decisions for the words that it knows."""


class System(Protocol):
    """A way to disambiguate. It is a frozen dataclass whose fields are its settings."""

    given: ClassVar[str]  # "labels", "a few labels" or "a dictionary"

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Train for these words, and return the function that tags their usages.

        A system that is given "a few labels" needs all usages here, in corpus order. Others need
        only one for each word.
        """


def word_by_word(learn: Callable[[str], WordTagger], words: list[str], sources: Sources) -> Decide:
    """Train a model for each word with `learn`, in parallel, and join them into one `Decide`."""
    learnt = dict(zip(words, run_tasks(learn, words, sources.task.jobs), strict=True))

    def decide(usages: Mapping[str, Usages]) -> dict[str, Decision]:
        known = [word for word in usages if word in learnt]
        found = list(run_tasks(lambda word: learnt[word](usages[word]), known, sources.task.jobs))
        return dict(zip(known, found, strict=True))

    return decide


def joined(usages: Mapping[str, Usages]) -> Usages:
    """Concatenate the usages of several words of one corpus."""
    parts = list(usages.values())
    first, last = np.concatenate([u.first for u in parts]), np.concatenate([u.last for u in parts])
    return Usages(parts[0].corpus, "", first, last)


def in_batches(usages: Mapping[str, Usages]) -> Iterator[dict[str, Usages]]:
    """Yield the usages by word, in batches of bounded size that follow the corpus's order."""
    words, size = list(usages), _BATCH + _EXTRA_PER_WORD * len(usages)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, usages.values())))
    owners = owners[np.argsort(np.concatenate([u.first for u in usages.values()]), kind="stable")]
    done = dict.fromkeys(words, 0)
    for start in range(0, len(owners), size):
        batch = {}
        for word, count in zip(words, np.bincount(owners[start : start + size]), strict=False):
            if count:
                batch[word] = usages[word][done[word] : done[word] + count]
                done[word] += int(count)
        yield batch


def read_examples(
    source: str | Path | Inventory, words: Sequence[str], reading: Reading
) -> dict[str, Examples]:
    """Read labelled usages by word from a run, SemCor, a benchmark or a table.

    With no `words`, all are read. A bare `bank` takes the examples of `bank.n` and `bank.v`.
    """
    labelled = _read_labelled(source, words, reading.language)
    available = labelled["word"].unique(maintain_order=True).to_list()
    table = contexts_of(labelled, [(word, word) for word in words or available])
    if table.is_empty():
        raise WsiError(
            f"The labels are for other words: {quoted_words(available)}. Name those with -w."
        )
    senses = dict(table.group_by("word").agg("sense").rows())
    usages = from_contexts(table, reading)
    return {word: Examples(usages[word], np.array(senses[word])) for word in usages}


def _read_labelled(
    source: str | Path | Inventory, words: Sequence[str], language: str
) -> pl.DataFrame:
    if isinstance(source, Inventory):
        return _examples_of_run(source, words)
    if kind_of(Path(source)) == "run":
        return _examples_of_run(load(source), words)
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


def _examples_of_run(run: Inventory, words: Sequence[str]) -> pl.DataFrame:
    """Select the usages that the user moved, and each sense's most probable ones."""
    moved = pl.col("id").is_in([id_ for step in run.history.steps for id_ in step.moves])
    rank = pl.col("probability").rank("ordinal", descending=True).over("word", "sense")
    lemmas = {fold(as_target(word).text) for word in words}
    names = [name for name in run if fold(as_target(name).text) in lemmas]
    return pl.concat(
        table.drop_nulls("sense").filter(moved | (rank <= _EXAMPLES_PER_SENSE)).select(_COLUMNS)
        for table in run.samples.only(names or run).batches()
    )
