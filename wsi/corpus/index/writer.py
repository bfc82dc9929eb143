"""Writing the index: batches are appended in order, and their numbers made the corpus's own."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from wsi.corpus.index.tokenizer import Batch
from wsi.corpus.index.vocabulary import PUNCTUATION, Vocabulary, lemmatised
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language
from wsi.corpus.text.scanner import Numbering
from wsi.text import counted

log = logging.getLogger("wsi")

# The index's flat files. A last row in `passages` and `documents` closes the one before it.
ARRAYS: dict[str, Any] = {
    "text": np.uint8,  # The original text in UTF-8.
    "tokens": np.int32,  # Each token's type.
    "places": np.uint16,  # Each token's first byte, counted from its passage's.
    "heads": np.int16,  # With a parse: each token's distance to its head.
    "relations": np.uint16,  # With a parse: its relation to that head.
    "hits": np.int64,  # Four tokens for each concordance line: see `tokenising._hits`.
    "passages": np.int64,  # Five numbers each: see `scanning.cut_passages`.
    "metadata": np.uint8,  # Each document's name and metadata in JSON.
    "documents": np.int64,  # Where in `metadata` each document starts.
}
_OPENING = 800_000  # The language is judged by this many bytes, or ten times as many of raw text.
_WINDOW, _WINDOWS = 1000, 50


def write_index(
    batches: Iterable[Batch], folder: Path, reading: Reading, jobs: int | None
) -> dict[str, Any]:
    """Write the arrays and the vocabulary, and return what the manifest says of them."""
    language = reading.analyser
    language.require_known()
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ARRAYS}
        writer = _Writer(files)
        for batch in _in_language(iter(batches), language):
            writer.append(batch)
            log.info("Indexing: %s", counted(writer.documents, "document"))
        writer.close()
    types = lemmatised(writer.types, writer.counts, folder, language, jobs)
    vocabulary = Vocabulary.build(types, language)
    vocabulary.save(folder)
    words = int(vocabulary.counts[vocabulary.kinds != PUNCTUATION].sum())
    return {
        "documents": writer.documents,
        "tokens": words,
        "relations": list(writer.relations),
        "is_raw": writer.is_raw,
    }


def _in_language(batches: Iterator[Batch], language: Language) -> Iterator[Batch]:
    """Pass the batches on, and refuse them as soon as their opening shows another language."""
    opening, size = bytearray(), _OPENING
    for batch in batches:
        if not opening and not len(batch.relation_names):
            size *= 10
        opening += batch.text[: size - len(opening)].data
        yield batch
        if len(opening) == size:
            break
    starts = range(0, len(opening), max(len(opening) // _WINDOWS, _WINDOW))
    language.check("".join(opening[at : at + _WINDOW].decode("utf-8", "ignore") for at in starts))
    yield from batches


class _Writer:
    def __init__(self, files: Mapping[str, IO[bytes]]) -> None:
        self.files = files
        self.types = Numbering()
        self.counts = np.zeros(0, np.int64)  # Of each type, with room for more.
        self.relations = {"": 0}
        self.documents = self.tokens = 0
        self.is_raw = True  # No document came with its own tokens.
        self.reach = np.zeros(2, np.int64)  # The characters and line ends of the last document.

    def append(self, batch: Batch) -> None:
        passages = batch.passages.copy()
        passages[passages[:, 2] == 0, 3:] += self.reach
        passages += self.tokens, self.files["text"].tell(), self.documents - 1, 0, 1
        self._write("passages", passages)
        self._write("documents", batch.documents + self.files["metadata"].tell())
        for name in ("metadata", "text", "places"):
            self._write(name, getattr(batch, name))
        self._write("tokens", self._count_types(batch).take(batch.tokens))
        self._write("hits", batch.hits + self.tokens)
        if names := batch.relation_names.tolist():
            self.is_raw = False
            numbers = np.array([self.relations.setdefault(n, len(self.relations)) for n in names])
            for name, values in (("heads", batch.heads), ("relations", numbers[batch.relations])):
                self.files[name].seek(2 * self.tokens)  # Raw tokens before these read as 0.
                self._write(name, values)
        self.tokens += len(batch.tokens)
        self.documents += len(batch.documents)
        self.reach = batch.reach + (0 if len(batch.documents) else self.reach)

    def _count_types(self, batch: Batch) -> np.ndarray:
        """The corpus's numbers for the batch's types."""
        numbers = self.types.add(batch.types, batch.type_offsets[:-1], batch.type_offsets[1:])
        if len(self.counts) < self.types.count:
            self.counts = np.pad(self.counts, (0, self.types.count))
        np.add.at(self.counts, numbers, batch.counts)
        return numbers

    def _write(self, name: str, values: Any) -> None:
        self.files[name].write(np.ascontiguousarray(values, ARRAYS[name]).data)

    def close(self) -> None:
        self._write("documents", [self.files["metadata"].tell()])
        self._write("passages", [self.tokens, self.files["text"].tell(), self.documents, 0, 0])
        for name in ("heads", "relations"):
            self.files[name].truncate(2 * self.tokens if len(self.relations) > 1 else 0)
        self.counts = self.counts[: self.types.count]
