"""A word as it was induced, against which every edit is measured."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from wsi.corpus.readers import Reading
from wsi.corpus.repeats import is_repeat
from wsi.corpus.usages import Usages, from_contexts
from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word

DROPPED = ""  # In place of the sense of a usage that has left the run.
_CONTEXT = ("id", "word", "left", "target", "right")


@dataclass(frozen=True)
class Original:
    """All arrays have a row for each usage as induced, also for those dropped since."""

    word: Word
    table: pl.DataFrame
    inventory: Inventory

    @classmethod
    def of(cls, inventory: Inventory, name: str) -> "Original":
        stored = inventory.history.originals.get(name)
        return cls(*stored or (inventory.words[name], inventory.samples[name]), inventory)

    @cached_property
    def usages(self) -> Usages:
        return _analysed(tuple(self.table.select(_CONTEXT).rows()), self.inventory.reading)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.word.labels(self.table)

    @cached_property
    def repeats(self) -> np.ndarray:
        return self.word.insight.repeats if self.word.insight else is_repeat(self.usages)

    def assignments(self, table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The senses and probabilities that an edited table gives."""
        kept = self.table["id"].is_in(table["id"].implode()).to_numpy()
        senses, probabilities = np.full(len(kept), DROPPED, object), np.zeros(len(kept))
        senses[kept], probabilities[kept] = table["sense"].to_list(), table["probability"]
        return senses, probabilities

    def table_with(self, senses: np.ndarray, probabilities: np.ndarray) -> pl.DataFrame:
        table = self.table.with_columns(sense=pl.Series(senses.tolist()), probability=probabilities)
        return table.filter(senses != DROPPED)


@lru_cache(maxsize=2)
def _analysed(contexts: tuple[tuple[str, ...], ...], reading: Reading) -> Usages:
    """Kept from one edit to the next, since it takes longer than all the rest."""
    [usages] = from_contexts(pl.DataFrame(contexts, _CONTEXT, orient="row"), reading).values()
    return usages
