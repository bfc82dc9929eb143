"""An inventory: the senses of some targets, with what is needed to tag new text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wsi.corpus.index.build import EmptyCorpusError
from wsi.corpus.index.corpus import COLUMNS, Corpus
from wsi.corpus.reanalysis import open_with_analysis
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language, fold
from wsi.corpus.usages import Usages, from_contexts
from wsi.errors import WsiError
from wsi.inventory.entry import Entry, Skipped
from wsi.inventory.records import Outline, Samples, StoredWords
from wsi.inventory.word import History, Word
from wsi.runtime.atomic import replacing, require_new
from wsi.runtime.parquet import write_tables
from wsi.vectors.space import WordSpace

if TYPE_CHECKING:
    import networkx

    from wsi.inventory.tagging import Tagging

_KEY_COLUMNS = pl.Schema({"sense_key": pl.String(), "possibly_new": pl.Boolean()})
Names = str | Sequence[str] | None  # Of words; none stands for all.


class MissingWordError(WsiError, KeyError):
    """The inventory has no such word."""

    __str__ = WsiError.__str__  # A KeyError would put its message in quotes.


@dataclass(frozen=True, eq=False, repr=False)
class Inventory(Mapping[str, Entry]):
    """Each word's senses, by the word: `inventory["bank"].senses`."""

    words: Mapping[str, Word]
    samples: Samples
    settings: dict[str, Any]
    space: WordSpace | None = None
    skipped: Sequence[Skipped] = field(default_factory=list)
    mapping: dict[str, Any] | None = None  # If mapped onto WordNet: its version, and the settings.
    history: History = field(default_factory=History)
    # The run that holds just this, and its stamp. A changed copy has none.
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
        """The sample of every word, with `sense` and `probability`, all in memory."""
        return self.samples.read(list(self))

    def by_word(self) -> Samples:
        """Each word's part of `usages`, read when it is asked for."""
        return self.samples

    @cached_property
    def outline(self) -> Outline:
        if isinstance(self.words, StoredWords):
            return self.words.outline()
        return {name: (word.target, word.ids) for name, word in self.words.items()}

    @property
    def is_sampled(self) -> bool:
        sizes = self.samples.sizes
        return any(sizes[name] + entry.dropped < entry.usages for name, entry in self.items())

    def only(self, words: Names) -> "Inventory":
        """The inventory of some words; of all, if none is named."""
        if not words:
            return self
        chosen = {name: self.words[name] for name in self._names(words)}
        return replace(self, words=chosen, samples=self.samples.only(chosen))

    def _names(self, words: str | Sequence[str]) -> list[str]:
        listed = [words] if isinstance(words, str) else words
        return list(dict.fromkeys(self[word].word for word in listed))

    def most_ambiguous(self, number: int) -> list[str]:
        scores = {name: word.ambiguity or 0 for name, word in self.words.items()}
        return sorted(scores, key=lambda name: -scores[name])[:number]

    @staticmethod
    def metadata(usages: pl.DataFrame) -> list[str]:
        """The columns that came with the documents."""
        ours = (*COLUMNS, "sense", "probability", "pos")
        return [name for name in usages.columns if name not in ours]

    def contexts(self, usages: pl.DataFrame) -> dict[str, Usages]:
        """Rows of our table as usages again, without the corpus."""
        return from_contexts(usages, self.reading)

    @property
    def reading(self) -> Reading:
        """How the corpus was analysed, and so how new text must be."""
        return Reading.recorded_in(self.settings)

    def as_json(self) -> dict[str, Any]:
        lists = self.settings.keys() & {"forms", "function_words"}  # Only their sizes are shown.
        return {
            "words": [word.as_json() for word in self.words.values()],
            "skipped": [vars(skipped) for skipped in self.skipped],
            "settings": self.settings
            | {name: len(self.settings[name].splitlines()) for name in lists},
        } | ({"mapping": self.mapping} if self.mapping else {})

    def tag(self, text: Any, *, words: Names = None, jobs: int | None = None) -> pl.DataFrame:
        """Every usage of our words with its `sense` and `probability`, in the order of the text.

        A string is the text itself. Files are given as a `Path` or a `Corpus`; lists of strings,
        data frames and data sets work too. A mapped inventory adds `sense_key` and `possibly_new`.
        """
        try:
            corpus = [text] if isinstance(text, str) else text
            return pl.concat(self.tag_batches(corpus, words=words, jobs=jobs))
        except EmptyCorpusError:
            empty = self.samples.read([]).select(*COLUMNS, "sense", "probability")
            more = (_KEY_COLUMNS if self.mapping else {}) | {"pos": pl.String()}
            return empty.hstack(pl.DataFrame(schema=more))

    def tag_batches(
        self, corpus: Any, *, words: Names = None, jobs: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """What `tag` gives, as tables of a size that does not grow with the corpus.

        The corpus is anything that `Corpus.open` takes, so here a string is a path.
        """
        from wsi.inventory.streaming import tables

        return tables(self._tagging(corpus, words, jobs), jobs)

    def tag_to_parquet(
        self, corpus: Any, path: str | Path, *, words: Names = None, jobs: int | None = None
    ) -> int:
        """Write what `tag_batches` gives into a new file, and return the number of usages.

        A name without an ending becomes a folder of parts, which the workers write.
        """
        from wsi.inventory.streaming import tables, write_parts

        if (path := Path(path)).suffix.lower() not in ("", ".parquet"):
            raise WsiError(f"Cannot write {path}. Name a .parquet file, or a folder.")
        require_new(path)
        tagging = self._tagging(corpus, words, jobs)
        with replacing(path) as draft:
            if path.suffix:
                rows = write_tables(tables(tagging, jobs), draft)
            else:
                rows = write_parts(tagging, draft, jobs)
            require_new(path)
        return rows

    def _tagging(self, corpus: Any, words: Names, jobs: int | None) -> "Tagging":
        from wsi.inventory.tagging import Tagging

        names = self._names(words) if words else list(self)
        return Tagging(self, self.open(corpus, words=words, jobs=jobs), names)

    def probabilities(self, usages: Usages, word: Word | None = None) -> np.ndarray:
        """Some usages of one of our words, by its senses. Dropped senses' part is missing."""
        word = word or self.words[usages.word]
        found = word.probabilities(usages, self.word_space)
        if usages.word in self.history.originals:
            found = self.history.overruled(found, usages.table, word, self.samples[usages.word])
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

    def open(self, *sources: Any, words: Names = None, **options: Any) -> Corpus:
        """A corpus to tag, analysed like the one that the senses came from.

        It takes the options of `Corpus.open`. With spaCy, only the passages with our words are
        parsed, or those with `words`.
        """
        ours, named = Language(self.settings["language"]), options.pop("language", None)
        if named and Language(named) != ours:
            raise WsiError(f"The senses are of {ours.name} words. Leave out --language {named}.")
        if [options.pop(name, None) for name in ("forms", "function_words")] != [None, None]:
            raise WsiError("A run has its own lists. Leave out --forms and --function-words.")
        where = {name: options.pop(name, None) for name in ("index", "jobs")}
        reading = replace(self.reading, **{name: value for name, value in options.items() if value})
        targets = [self.outline[name][0] for name in (self._names(words) if words else self)]
        return open_with_analysis(*sources, reading=reading, targets=targets, **where)

    def word_space(self) -> WordSpace:
        assert self.space, "an encoder that asks for the space now asked for it when it was fitted"
        return self.space

    def save(self, folder: str | Path, *, discard_edits: bool = False) -> Path:
        """Save as a run, in a new or empty folder or in place of an earlier run.

        A run with edits that this inventory does not have is replaced only with `discard_edits`.
        """
        from wsi.inventory.storage import save

        return save(self, Path(folder), discard_edits=discard_edits)
