"""Labelling every usage of an inventory's words in a corpus, a shard at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus, Fields
from wsi.corpus.keys import Answer
from wsi.corpus.search import Finder
from wsi.corpus.usages import Usages, with_labels
from wsi.inventory.word import SenseIds, Word
from wsi.runtime.tasks import run_tasks

Matrix = dict[str, dict[str, float]]
"""P(sense | cluster) as `matrix[cluster][sense]`, without the zeros."""

if TYPE_CHECKING:
    from wsi.inventory.inventory import Inventory

SHARD = 1 << 23  # Tokens. Each word has a fixed cost in each shard, so they are large.
_BATCH, _ROWS = 1000, 50_000  # Usages that are encoded at a time, and that get their text.
_WORTH_A_THREAD = 500


def mapping_matrix(examples: Iterable[tuple[Answer, Answer]]) -> Matrix:
    """Estimate the matrix from usages that have both weighted clusters and weighted senses."""
    matrix: Matrix = {}
    for (clusters, senses), count in Counter(examples).items():
        for cluster, cluster_weight in clusters:
            for sense, sense_weight in senses:
                if mass := count * cluster_weight * sense_weight:
                    row = matrix.setdefault(cluster, {})
                    row[sense] = row.get(sense, 0.0) + mass
    for row in matrix.values():
        total = sum(row.values())
        for sense in row:
            row[sense] /= total
    return matrix


def sense_scores(clusters: Answer, matrix: Matrix) -> dict[str, float]:
    """A usage's cluster weights times the matrix. Empty if none of its clusters is mapped."""
    scores: dict[str, float] = {}
    for cluster, weight in clusters:
        if weight and cluster in matrix:
            for sense, probability in matrix[cluster].items():
                scores[sense] = scores.get(sense, 0.0) + weight * probability
    return scores


def best_sense(clusters: Answer, matrix: Matrix) -> str | None:
    """The sense with the highest score; of equals, the first in alphabetical order."""
    scores = sense_scores(clusters, matrix)
    return max(sorted(scores), key=scores.__getitem__) if scores else None


def best_senses(weights: np.ndarray, clusters: Sequence[str], matrix: Matrix) -> list[str | None]:
    """`best_sense` for each row of an array of usages by clusters."""
    senses = sorted({sense for row in matrix.values() for sense in row})
    dense = [[matrix.get(cluster, {}).get(sense, 0.0) for sense in senses] for cluster in clusters]
    scores = np.hstack([np.zeros((len(weights), 1)), weights @ np.array(dense)])
    answers = [None, *senses]
    return [answers[best] for best in scores.argmax(axis=1).tolist()]


class Tagging:
    """Labels are found word by word, and are small. Their tables have the text, and are not."""

    def __init__(self, inventory: "Inventory", corpus: Corpus, names: Sequence[str]) -> None:
        self.inventory, self.corpus, self.names = inventory, corpus, list(names)
        targets, self._ids = zip(*(inventory.outline[name] for name in names), strict=True)
        self.finder = Finder(corpus, targets)
        self._names, self._sense_ids = pl.Series(self.names), SenseIds(self._ids)
        self._words: dict[int, Word] = {}

    @property
    def shards(self) -> list[range]:
        return self.corpus.shards(SHARD)

    def _word(self, number: int) -> Word:
        """The word without its descriptions, which would take most of a worker's memory."""
        if number not in self._words:
            word = self.inventory.words[self.names[number]]
            senses = [replace(sense, keywords=[], examples=[]) for sense in word.entry]
            entry = replace(word.entry, senses=senses, forms={})
            self._words[number] = replace(word, entry=entry, insight=None, evidence=None)
        return self._words[number]

    def labels(self, shard: range, jobs: int | None) -> pl.DataFrame:
        """The usages that start in the shard, in their order, by position and number."""
        found, inventory = self.finder.within(shard), self.inventory
        count = len(found.first)
        columns: dict[str, Any] = {
            "label": np.zeros(count, np.int16),
            "probability": np.ones(count),
        }
        if inventory.mapping:
            columns |= {"sense_key": np.full(count, None), "possibly_new": np.zeros(count, bool)}
        order = np.argsort(found.targets.astype(np.min_scalar_type(len(self.names))), kind="stable")
        bounds = np.cumsum([0, *np.bincount(found.targets).tolist()]).tolist()
        batches = [
            (number, order[start : min(start + _BATCH, bounds[number + 1])])
            for number in range(len(bounds) - 1)
            if inventory.mapping or self._has_a_choice(number)
            for start in range(bounds[number], bounds[number + 1], _BATCH)
        ]

        def label(batch: tuple[int, np.ndarray]) -> None:
            number, rows = batch
            first = found.first[rows]
            usages = Usages(
                self.corpus, self.names[number], first, first + found.extra_tokens[rows]
            )
            for name, values in self._labelled(self._word(number), usages).items():
                columns[name][rows] = values

        for _ in run_tasks(label, batches, jobs if count > _WORTH_A_THREAD * len(batches) else 1):
            pass
        if inventory.mapping:
            columns["sense_key"] = pl.Series(columns["sense_key"].tolist(), dtype=pl.String)
        return pl.DataFrame(found._asdict() | columns)

    def _has_a_choice(self, number: int) -> bool:
        return len(self._ids[number]) > 1 or self.names[number] in self.inventory.history.originals

    def _labelled(self, word: Word, usages: Usages) -> dict[str, np.ndarray]:
        found, entry = self.inventory.probabilities(usages, word), word.entry
        labels = found.argmax(axis=1)
        columns = {"label": labels, "probability": found[np.arange(len(found)), labels]}
        if entry.unattested is not None:
            matrix = {sense.id: {c.key: c.score for c in sense.wordnet} for sense in entry}
            keys = np.array(best_senses(found, word.ids, matrix), object)
            is_mapped = np.array([bool(sense.wordnet) for sense in entry])  # An edit's is not.
            keys[~is_mapped[labels]] = None
            columns["sense_key"] = keys
            columns["possibly_new"] = np.array([sense.possibly_new for sense in entry])[labels]
        if entry.dropped:
            labels[columns["probability"] < 1 - found.sum(axis=1)] = -1
        return columns

    def fields(self) -> Fields:
        """Known beforehand, so that all tables have the same columns."""
        return self.corpus.fields_at(self.finder.within(shard).first for shard in self.shards)

    def tables(self, labels: pl.DataFrame, fields: Fields) -> Iterator[pl.DataFrame]:
        """One table or more. A usage of a dropped sense has nulls for its labels."""
        for start in range(0, max(len(labels), 1), _ROWS):
            part = labels.slice(start, _ROWS)
            which, first, further, label = (part[name].to_numpy() for name in part.columns[:4])
            usages = Usages(self.corpus, "", np.array(first), first + further)
            rest = part.select(pl.when(pl.col("label") >= 0).then(n) for n in part.columns[4:])
            table = usages.table_of(self._names, which, fields)
            yield with_labels(table, sense=self._sense_ids.of(which, label), **rest.to_dict())
