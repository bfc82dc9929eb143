"""An inventory: the senses of some targets, with what is needed to tag new text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wsi.corpus.finding import find
from wsi.corpus.index import Corpus
from wsi.corpus.language import fold
from wsi.corpus.opening import EmptyCorpusError
from wsi.corpus.readers import Reading
from wsi.corpus.usages import COLUMNS, Usages, from_contexts
from wsi.errors import WsiError
from wsi.inventory.history import History
from wsi.inventory.mapping import best_senses
from wsi.inventory.senses import Entry, Skipped
from wsi.inventory.word import Word
from wsi.vectors.space import WordSpace

if TYPE_CHECKING:
    import networkx

_BATCH = 20_000
_KEY_COLUMNS = pl.Schema({"sense_key": pl.String(), "possibly_new": pl.Boolean()})


class MissingWordError(WsiError, KeyError):
    """The inventory has no such word."""

    __str__ = WsiError.__str__  # A KeyError would put its message in quotes.


@dataclass(frozen=True, eq=False, repr=False)
class Inventory(Mapping[str, Entry]):
    """Each word's senses, by the word: `inventory["bank"].senses`."""

    words: Mapping[str, Word]
    usages: pl.DataFrame  # The sample of each word, with `sense` and `probability`.
    settings: dict[str, Any]
    space: WordSpace | None = None
    skipped: Sequence[Skipped] = field(default_factory=list)
    mapping: dict[str, Any] | None = None  # If mapped onto WordNet: its version, and the settings.
    history: History = field(default_factory=History)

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

    @property
    def is_sampled(self) -> bool:
        return any(entry.sampled < entry.usages for entry in self.values())

    def by_word(self) -> dict[str, pl.DataFrame]:
        tables = self.usages.partition_by("word", as_dict=True)
        return {word: tables[word,] for word in self}

    @staticmethod
    def metadata(usages: pl.DataFrame) -> list[str]:
        """The columns that came with the documents."""
        return [name for name in usages.columns if name not in (*COLUMNS, "sense", "probability")]

    def contexts(self, usages: pl.DataFrame) -> dict[str, Usages]:
        """Rows of our table as usages again, without the corpus."""
        reading = Reading(language=self.settings["language"], spacy=self.settings["spacy"])
        return from_contexts(usages, reading)

    def as_json(self) -> dict[str, Any]:
        return {
            "words": [word.as_json() for word in self.words.values()],
            "skipped": [vars(skipped) for skipped in self.skipped],
            "settings": self.settings,
        } | ({"mapping": self.mapping} if self.mapping else {})

    def tag(self, text: Any, *, words: Sequence[str] | None = None) -> pl.DataFrame:
        """Every usage of our words with its `sense` and `probability`, in the order of the text.

        A string is the text itself. Files are given as a `Path` or a `Corpus`; lists of strings,
        data frames and data sets work too. A mapped inventory adds `sense_key` and `possibly_new`.
        """
        tagged = [self.words[self[word].word] for word in words or self]
        try:
            corpus = self.open([text] if isinstance(text, str) else text)
        except EmptyCorpusError:
            return self._no_usages()
        tables, positions = [], []
        for word, found in zip(tagged, find(corpus, [w.target for w in tagged]), strict=True):
            usages = Usages(corpus, word.target.name, found.first, found.last)
            positions.append(found.first)
            for start in range(0, len(usages), _BATCH):
                batch = usages[start : start + _BATCH]
                tables.append(labelled(batch, self.probabilities(batch), word.entry))
        if not tables:
            return self._no_usages()
        return stacked(tables)[np.argsort(np.concatenate(positions), kind="stable")]

    def _no_usages(self) -> pl.DataFrame:
        empty = self.usages.select(*COLUMNS, "sense", "probability").clear()
        return empty.hstack(pl.DataFrame(schema=_KEY_COLUMNS)) if self.mapping else empty

    def probabilities(self, usages: Usages) -> np.ndarray:
        """Some usages of one of our words, by its senses. Dropped senses' part is missing."""
        word = self.words[usages.word]
        found = word.probabilities(usages, self.word_space)
        if usages.word in self.history.originals:
            own = self.usages.filter(pl.col("word") == usages.word)
            found = self.history.overruled(found, usages.table, word, own)
        return found

    def graph(self, word: str) -> "networkx.Graph":
        """The method's evidence for a word's senses. A node's `sense` is a sense's id."""
        entry = self[word]
        evidence = self.words[entry.word].evidence
        if evidence is None:
            raise WsiError(f"The method {self.settings['method']} keeps no graph. Try -m hyperlex.")
        graph = evidence.to_networkx()
        for _, attributes in graph.nodes(data=True):
            if "sense" in attributes:
                attributes["sense"] = entry[attributes["sense"]].id
        return graph

    def open(self, *sources: Any, **options: Any) -> Corpus:
        """A corpus to tag, analysed like the one that the senses came from."""
        analysis = {"language": self.settings["language"], "spacy": self.settings["spacy"]}
        return Corpus.open(*sources, **analysis | {k: v for k, v in options.items() if v})

    def word_space(self) -> WordSpace:
        assert self.space, "an encoder that asks for the space now asked for it when it was fitted"
        return self.space

    def save(self, folder: str | Path, *, discard_edits: bool = False) -> Path:
        """Save as a run, in a new or empty folder or in place of an earlier run.

        A run with edits that this inventory does not have is replaced only with `discard_edits`.
        """
        from wsi.inventory.storage import save

        return save(self, Path(folder), discard_edits=discard_edits)


def labelled(usages: Usages, probabilities: np.ndarray, entry: Entry) -> pl.DataFrame:
    ids = pl.Series([sense.id for sense in entry])
    table = usages.table.with_columns(
        sense=ids.gather(probabilities.argmax(axis=1)), probability=probabilities.max(axis=1)
    )
    first: tuple[str, ...] = (*COLUMNS, "sense", "probability")
    if entry.unattested is not None:
        table = table.with_columns(_in_sense_keys(probabilities, entry))
        first += tuple(_KEY_COLUMNS)
    if entry.dropped:
        rest = pl.Series(1 - probabilities.sum(axis=1))
        is_ours = pl.col("probability") >= rest
        table = table.with_columns(pl.when(is_ours).then(c) for c in first[len(COLUMNS) :])
    return table.select(*first, *(pl.selectors.by_name(c) for c in table.columns if c not in first))


def _in_sense_keys(probabilities: np.ndarray, entry: Entry) -> pl.DataFrame:
    matrix = {sense.id: {c.key: c.score for c in sense.wordnet} for sense in entry}
    keys = best_senses(probabilities, [sense.id for sense in entry], matrix)
    is_new = np.array([sense.possibly_new for sense in entry])[probabilities.argmax(axis=1)]
    return pl.DataFrame([keys, is_new], schema=_KEY_COLUMNS, orient="col")


def stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One table of several, whose documents may have different metadata."""
    return pl.concat(tables, how="diagonal_relaxed")
