"""An inventory as plain data: its words, their usages, the settings and the log of edits."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import COLUMNS, LABEL_COLUMNS
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target
from wsi.corpus.text.language import fold
from wsi.corpus.usages import Usages, from_contexts
from wsi.errors import WsiError
from wsi.inventory.entry import Entry, Skipped
from wsi.inventory.word import LABELS, History, SenseIds, Word
from wsi.runtime.tasks import batched
from wsi.vectors.space import WordSpace

if TYPE_CHECKING:
    import networkx

Names = str | Sequence[str] | None  # Of words; None stands for all.
Outline = dict[str, tuple[Target, list[str]]]  # Each word's target, and its senses' ids.

_BATCH_ROWS = 10_000


class MissingWordError(WsiError, KeyError):
    """The inventory has no such word."""

    __str__ = WsiError.__str__  # A KeyError would put its message in quotes.


@dataclass(frozen=True, eq=False, repr=False)
class Samples(Mapping[str, pl.DataFrame]):
    """A mapping from each word to its table of usages, which is read on demand."""

    sizes: Mapping[str, int]
    read_stored: Callable[[Sequence[str]], pl.DataFrame]  # As `read`, for words not in `tables`.
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # In memory, as after an edit.

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Samples":
        """Divide one table of usages by word."""
        parts = {word: rows for (word,), rows in table.partition_by("word", as_dict=True).items()}
        return cls({}, lambda _: table.clear()).replacing(parts)

    def read(self, words: Sequence[str]) -> pl.DataFrame:
        """Return the rows of these words as one table, in this order."""
        parts = [
            stacked([self.tables[w] for w in run]) if in_memory else self.read_stored(list(run))
            for in_memory, run in groupby(words, self.tables.__contains__)
        ]
        return stacked(parts) if parts else self.read_stored([])

    def __getitem__(self, word: str) -> pl.DataFrame:
        if word not in self.sizes:
            raise KeyError(word)
        return self.read([word])

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __contains__(self, word: object) -> bool:
        return word in self.sizes

    def items(self) -> Any:
        """Yield each word with its table. They are read in batches, which is much faster."""
        for words in self.groups():
            table, start = self.read(words), 0
            for word in words:
                yield word, table.slice(start, self.sizes[word])
                start += self.sizes[word]

    def groups(self, size: int = _BATCH_ROWS) -> Iterator[list[str]]:
        """Yield the words in lists that have about `size` usages each."""
        return batched(self, self.sizes.__getitem__, size)

    def batches(self, size: int = _BATCH_ROWS) -> Iterator[pl.DataFrame]:
        """Yield all rows as tables of whole words, with about `size` rows each."""
        return map(self.read, self.groups(size))

    def only(self, words: Iterable[str]) -> "Samples":
        """Return the samples of these words."""
        return replace(self, sizes={word: self.sizes[word] for word in words})

    def replacing(self, tables: Mapping[str, pl.DataFrame]) -> "Samples":
        """Return a copy in which some words have other tables."""
        sizes = {**self.sizes, **{word: len(rows) for word, rows in tables.items()}}
        return replace(self, sizes=sizes, tables={**self.tables, **tables})


def induced_columns(words: Sequence[Word]) -> dict[str, pl.Series]:
    """Return the `LABEL_COLUMNS` of the usages that a run holds of some words without edits."""
    labels = [word.induced_labels() for word in words]
    which = np.repeat(np.arange(len(words)), list(map(len, labels)))
    ids = SenseIds([word.ids for word in words])
    return ids.columns(which, np.concatenate([np.zeros(0, LABELS), *labels]))


def stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate tables of usages, whose documents may have different metadata."""
    return pl.concat(tables, how="diagonal_relaxed")


@dataclass(frozen=True, eq=False, repr=False)
class InventoryData(Mapping[str, Entry]):
    """A mapping from each word to its entry, with all that a run stores.

    Storing, tagging and editing work on this class. `Inventory` offers them as methods.
    """

    words: Mapping[str, Word]
    samples: Samples
    settings: dict[str, Any]
    space: WordSpace | None = None
    skipped: Sequence[Skipped] = field(default_factory=list)
    mapping: dict[str, Any] | None = None  # If mapped onto WordNet: its version, and the settings.
    history: History = field(default_factory=History)
    # If it was loaded and has not changed since: the run's folder and `storage.stamp`.
    origin: tuple[Path, str] | None = field(default=None, init=False)

    def __getitem__(self, word: str) -> Entry:
        if word in self.words:
            return self.words[word].entry
        for name in self.words:
            if fold(name) == fold(str(word)):
                return self.words[name].entry
        reason = next((f" {skipped}" for skipped in self.skipped if skipped.word == word), "")
        known = ", ".join(list(self.words)[:30]) + (", …" if len(self) > 30 else "")
        raise MissingWordError(f"There are no senses of '{word}'.{reason} The words are: {known}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))

    def _repr_html_(self) -> str:
        return "".join(entry._repr_html_() for entry in self.values())

    @cached_property
    def usages(self) -> pl.DataFrame:
        """The sampled usages of all words as one table, with their senses."""
        return self.samples.read(list(self))

    def by_word(self) -> Samples:
        """Return a mapping from each word to its rows of `usages`, which are read on demand."""
        return self.samples

    @cached_property
    def outline(self) -> Outline:
        """Each word's target and sense ids. A stored run gives them without decoding its words."""
        if hasattr(self.words, "outline"):
            return self.words.outline()
        return {name: (word.target, word.ids) for name, word in self.words.items()}

    @property
    def has_own_encoder(self) -> bool:
        """Whether the senses came from the user's own encoder, which a run does not store."""
        return bool(self.settings.get("method_settings", {}).get("encoder") == "own")

    @property
    def is_sampled(self) -> bool:
        """Whether some word has usages in the corpus that the inventory does not hold."""
        sizes = self.samples.sizes
        return any(sizes[name] + entry.dropped < entry.usages for name, entry in self.items())

    def only(self, words: Names) -> Self:
        """Return the inventory of some words, or of all if none is named."""
        if not words:
            return self
        chosen = {name: self.words[name] for name in self.names(words)}
        return replace(self, words=chosen, samples=self.samples.only(chosen))

    def names(self, words: Names) -> list[str]:
        """Return the words as the inventory spells them, or all of its words if none is named."""
        if not words:
            return list(self)
        listed = [words] if isinstance(words, str) else words
        return list(dict.fromkeys(self[word].word for word in listed))

    def most_ambiguous(self, number: int) -> list[str]:
        """Return the `number` most clearly ambiguous words, the clearest first."""
        scores = {name: word.ambiguity or 0 for name, word in self.words.items()}
        return sorted(scores, key=lambda name: -scores[name])[:number]

    @staticmethod
    def metadata(usages: pl.DataFrame) -> list[str]:
        """Return the names of the columns of a table of usages that hold documents' metadata."""
        ours = (*COLUMNS, *LABEL_COLUMNS, "pos")
        return [name for name in usages.columns if name not in ours]

    def contexts(self, usages: pl.DataFrame) -> dict[str, Usages]:
        """Analyse rows of `usages` again, without the corpus, and return each word's usages."""
        return from_contexts(usages, self.reading)

    @property
    def reading(self) -> Reading:
        """How the corpus was analysed, and so how new text must be."""
        return Reading.recorded_in(self.settings)

    def as_json(self) -> dict[str, Any]:
        """Return the entries, the skipped words and the settings, as `--json` prints them."""
        lists = self.settings.keys() & {"forms", "function_words"}  # Only their sizes are shown.
        return {
            "words": [word.as_json() for word in self.words.values()],
            "skipped": [vars(skipped) for skipped in self.skipped],
            "settings": self.settings
            | {name: len(self.settings[name].splitlines()) for name in lists},
        } | ({"mapping": self.mapping} if self.mapping else {})

    def probabilities(
        self, usages: Usages, word: Word | None = None, of_leaves: np.ndarray | None = None
    ) -> np.ndarray:
        """Return an array of usages by senses. A row lacks the probability of having none."""
        word = word or self.words[usages.word]
        found = word.probabilities(usages, self.word_space, of_leaves)
        if usages.word in self.history.originals:
            found = self.history.overruled(found, usages.table, word, self.samples[usages.word])
        return found

    def graph(self, word: str) -> "networkx.Graph":
        """Return the graph that a word's senses were found in. A node's `sense` is a sense id."""
        entry = self[word]
        evidence = self.words[entry.word].evidence
        if evidence is None:
            raise WsiError(f"The method {self.settings['method']} keeps no graph. Try -m hyperlex.")
        graph = evidence.to_networkx()
        for _, attributes in graph.nodes(data=True):
            if "sense" in attributes:
                attributes["sense"] = entry[attributes["sense"]].id
        return graph

    def word_space(self) -> WordSpace:
        """Return the word space. An inventory has one if any of its encoders needs it."""
        assert self.space, "an encoder that asks for the space now asked for it when it was fitted"
        return self.space


# For functions that return an inventory of the class that they were given.
