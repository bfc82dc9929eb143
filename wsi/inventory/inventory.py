"""The inventory that users hold: its data, with methods to tag, edit and save."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wsi.corpus.index.build import EmptyCorpusError
from wsi.corpus.index.corpus import COLUMNS, LABEL_COLUMNS, Corpus
from wsi.corpus.reanalysis import open_with_analysis
from wsi.corpus.text.language import Language
from wsi.errors import WsiError
from wsi.inventory import editing, sheets, storage
from wsi.inventory.data import InventoryData, Names
from wsi.inventory.tagging import Tagging
from wsi.inventory.word import Word
from wsi.runtime.files import replacing, require_new
from wsi.runtime.parquet import write_tables
from wsi.vectors.encoders import OwnEncoder

_WORDNET_COLUMNS = pl.Schema({"sense_key": pl.String(), "possibly_new": pl.Boolean()})


class Inventory(InventoryData):
    """Each word's senses, by the word: `inventory["bank"].senses`.

    An inventory never changes. An edit returns a new one, with the edit added to its history:

    >>> inventory.merge("bank.1", "bank.3").rename("bank.1", "money").save("run")  # doctest: +SKIP
    """

    def tag(self, text: Any, *, words: Names = None, jobs: int | None = None) -> pl.DataFrame:
        """Label every usage of the inventory's words in new text.

        Args:
            text: A string is the text itself. Files are given as a `Path` or a `Corpus`. Lists of
                strings, data frames and data sets work too.
            words: The words to tag; all by default.
            jobs: How many cores to use.

        Returns:
            A row for each usage, in the order of the text, with its `sense`, `probability`,
            `subsense` and `pos`. An unassigned usage has only a `nearest_sense`.
            An inventory that is mapped onto WordNet adds `sense_key` and `possibly_new`.
        """
        try:
            corpus = [text] if isinstance(text, str) else text
            return pl.concat(self.tag_batches(corpus, words=words, jobs=jobs))
        except EmptyCorpusError:
            empty = self.samples.read([]).select(*COLUMNS, *LABEL_COLUMNS)
            more = (_WORDNET_COLUMNS if self.mapping else {}) | {"pos": pl.String()}
            return empty.hstack(pl.DataFrame(schema=more))

    def tag_batches(
        self, corpus: Any, *, words: Names = None, jobs: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """Yield the rows of `tag` as tables whose size does not grow with the corpus.

        The corpus is anything that `Corpus.open` takes, so here a string is a path.
        """
        return self._tagging(corpus, words, jobs).tables()

    def tag_to_parquet(
        self, corpus: Any, path: str | Path, *, words: Names = None, jobs: int | None = None
    ) -> int:
        """Write the rows of `tag_batches` to a new Parquet file, and return their number.

        A `path` without an ending becomes a folder of parts, which the workers write.
        """
        if (path := Path(path)).suffix.lower() not in ("", ".parquet"):
            raise WsiError(f"Cannot write {path}. Name a .parquet file, or a folder.")
        require_new(path)
        tagging = self._tagging(corpus, words, jobs)
        with replacing(path) as draft:
            rows = write_tables(tagging.tables(), draft) if path.suffix else tagging.write(draft)
            require_new(path)
        return rows

    def _tagging(self, corpus: Any, words: Names, jobs: int | None) -> Tagging:
        return Tagging(self, self.open(corpus, words=words, jobs=jobs), self.names(words), jobs)

    def open(self, *sources: Any, words: Names = None, **options: Any) -> Corpus:
        """Open a corpus for tagging, analysed like the one that the senses came from.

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
        targets = [self.outline[name][0] for name in self.names(words)]
        return open_with_analysis(*sources, reading=reading, targets=targets, **where)

    # Each of these functions takes an inventory first and returns the edited one.
    rename = editing.rename
    merge = editing.merge
    split = editing.split
    open_sense = editing.open_sense
    drop = editing.drop
    move = editing.move
    correct = sheets.correct
    undo = editing.undo
    at = editing.at

    def save(self, folder: str | Path, *, discard_edits: bool = False) -> Path:
        """Save the inventory as a run, and return its folder.

        The folder must be new, empty or an earlier run. A run with edits that this inventory does
        not have is replaced only with `discard_edits`.
        """
        return storage.save(self, Path(folder), discard_edits=discard_edits)


def load(folder: str | Path, *, encoder: Any = None) -> Inventory:
    """Open the run that is saved in a folder. Its words and usages are read on demand.

    A run that was made with your own encoder needs that `encoder` again in order to tag new text.
    """
    run = storage.load(Path(folder), Inventory)
    if encoder is None:
        return run
    if not run.has_own_encoder:
        raise WsiError(f"The run {folder} holds its encoder. Leave out `encoder`.")
    own = OwnEncoder(encoder)
    words = {name: _with_encoder(word, own) for name, word in run.words.items()}
    originals = {
        name: (_with_encoder(word, own), table)
        for name, (word, table) in run.history.originals.items()
    }
    return replace(run, words=words, history=replace(run.history, originals=originals))


def _with_encoder(word: Word, own: OwnEncoder) -> Word:
    """Return the word with the user's own encoder put back, since a run does not store it."""

    def restored(tagger: Any) -> Any:
        is_missing = tagger and not tagger.encoder.can_encode_text
        return replace(tagger, encoder=own) if is_missing else tagger

    revisions = [[replace(r, tagger=restored(r.tagger)) for r in step] for step in word.revisions]
    taggers = {name: restored(tagger) for name, tagger in word.tagger.taggers.items()}
    return replace(word, tagger=replace(word.tagger, taggers=taggers), revisions=revisions)
