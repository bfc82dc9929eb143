"""Write an index: tokenise documents into batches, append those in order, add the vocabulary.

A batch numbers its own tokens, types and documents from the start, so workers can make batches
independently. The writer shifts those numbers to the corpus's as it appends each.
"""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from wsi.corpus.documents import Document
from wsi.corpus.index.vocabulary import PUNCTUATION, SEPARATOR, Vocabulary, lemmatised
from wsi.corpus.sources import Reading
from wsi.corpus.text import scanner
from wsi.corpus.text.language import Language
from wsi.corpus.text.scanner import Numbering
from wsi.corpus.text.tokens import line_wrapping, token_spans
from wsi.runtime.tasks import batched
from wsi.text import counted

log = logging.getLogger("wsi")

# The index's flat files. A last row in `passages` and `documents` closes the one before it.
ARRAYS: dict[str, Any] = {
    "text": np.uint8,  # The original text in UTF-8.
    "tokens": np.int32,  # Each token's type.
    "places": np.uint16,  # Each token's first byte, counted from its passage's.
    "heads": np.int16,  # With a parse: each token's distance to its head.
    "relations": np.uint16,  # With a parse: its relation to that head.
    "hits": np.int64,  # Four tokens for each concordance line: see `_hits`.
    "passages": np.int64,  # Five numbers each: see `scanner.cut_passages`.
    "metadata": np.uint8,  # Each document's name and metadata in JSON.
    "documents": np.int64,  # Where in `metadata` each document starts.
}
# The language is checked on this much of the corpus's opening, or on ten times as much of raw text.
_SAMPLE_BYTES = 800_000
_EXCERPTS, _EXCERPT_BYTES = 50, 1000  # The check reads only excerpts, spread over that sample.

BATCH = 1 << 23  # The weight of documents that are tokenised at once, which bounds memory.
_to_json = json.JSONEncoder(default=str, ensure_ascii=False).encode


class Batch(NamedTuple):
    """A stretch of the index. Its first nine arrays are those of `ARRAYS`.

    Its documents are numbered from 1, and 0 means the last one of the batch before.
    """

    text: np.ndarray
    tokens: np.ndarray
    places: np.ndarray
    passages: np.ndarray
    metadata: np.ndarray
    documents: np.ndarray
    heads: np.ndarray
    relations: np.ndarray
    hits: np.ndarray
    relation_names: np.ndarray  # Empty for raw text.
    types: np.ndarray  # The types' keys, one after the other: see `vocabulary.SEPARATOR`.
    type_offsets: np.ndarray
    counts: np.ndarray  # How often each type occurs.
    tail_size: np.ndarray  # The characters and line ends of the batch's last document.


def tokenised(documents: Iterable[Document], language: Language) -> Iterator[Batch]:
    """Tokenise documents into batches. Those with tokens of their own keep them."""
    for _, alike in groupby(documents, lambda document: document.tokens is None):
        yield from (
            _batch(group, language) for group in batched(alike, attrgetter("weight"), BATCH)
        )


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _concatenate(strings: list[bytes], gap: bytes = b"") -> tuple[np.ndarray, np.ndarray]:
    """Return the strings as one array, and the offsets at which they start and the last ends."""
    offsets = np.cumsum([0, *(len(string) + len(gap) for string in strings)])
    return np.frombuffer(gap.join([*strings, b""]), np.uint8), offsets


def _batch(documents: list[Document], language: Language) -> Batch:
    text, bounds = _concatenate([_utf8(document.text) for document in documents], b"\n")
    given = [token for document in documents for token in document.tokens or ()]
    if documents[0].tokens is None:
        starts, ends = token_spans(text, bounds, language)
        numbering, names = Numbering(), {}
        tokens = numbering.add(text, starts, ends)
        types, type_offsets = numbering.content.copy(), numbering.offsets
    else:
        starts = ends = _given_starts(documents, bounds)
        names = {"": 0}
        keys: dict[tuple[str, ...], int] = {}
        tokens = np.array([keys.setdefault(token[:3], len(keys)) for token in given], np.int32)
        types, type_offsets = _concatenate([SEPARATOR.join(map(_utf8, key)) for key in keys])
    relations = [names.setdefault(token.relation, len(names)) for token in given]
    heads = [token.head if abs(token.head) < 2**15 else 0 for token in given]

    wrapping = [line_wrapping(d.text) if d.wrapped is None else d.wrapped for d in documents]
    wrapped = np.array(wrapping, np.int64)
    passages, places = scanner.cut_passages(text, starts, ends, bounds, wrapped)
    origins, tail_size = _origins(documents)
    passages[:, 3:] += origins[passages[:, 2], 1:]
    passages[:, 2] = origins[passages[:, 2], 0]
    entries = [_utf8(_to_json([d.name, d.metadata])) for d in documents if not d.continues]
    metadata, entry_offsets = _concatenate(entries)
    return Batch(
        text=text,
        tokens=tokens,
        places=places,
        passages=passages,
        metadata=metadata,
        documents=entry_offsets[:-1],
        heads=np.array(heads, np.int16),
        relations=np.array(relations, np.uint16),
        hits=_hits(documents, bounds, starts, ends),
        relation_names=np.array(list(names), np.str_),
        types=types,
        type_offsets=type_offsets,
        counts=np.bincount(tokens),
        tail_size=tail_size,
    )


def _hits(
    documents: list[Document], bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Return a row of token positions for each concordance line.

    They are the line's start, its hit's start, its hit's end and the line's end.
    """
    rows = [
        (start, *(start + len(_utf8(document.text[:at])) for at in document.hit), end)
        for document, start, end in zip(documents, bounds, bounds[1:], strict=False)
        if document.hit
    ]
    bytes_ = np.array(rows, starts.dtype).reshape(-1, 4)
    hits = np.searchsorted(starts, bytes_)
    hits[:, 1] = np.minimum(hits[:, 1], np.searchsorted(ends, bytes_[:, 1], "right"))
    return hits[hits[:, 1] < hits[:, 2]]


def _given_starts(documents: list[Document], bounds: np.ndarray) -> np.ndarray:
    """Return the byte at which each token starts, in documents that come tokenised."""
    starts: list[int] = []
    for document, at in zip(documents, bounds.tolist(), strict=False):
        at += len(_utf8(document.text[: len(document.text) - len(document.text.lstrip())]))
        for token in document.tokens or ():
            starts.append(starts[-1] if token.fused else at)
            at += len(_utf8(token.after if token.fused else token.form + token.after))
    return np.array(starts, np.int32)


def _origins(pieces: list[Document]) -> tuple[np.ndarray, np.ndarray]:
    """Return each piece's document number, and the characters and line ends before it there.

    The second result is the characters and line ends of the last document so far.
    """
    origins, number, characters, lines = [], 0, 0, 0
    for piece in pieces:
        if not piece.continues:
            number, characters, lines = number + 1, 0, 0
        origins.append((number, characters, lines))
        characters += len(piece.text)
        lines += piece.text.count("\n")
    return np.array(origins), np.array([characters, lines])


def write_index(
    batches: Iterable[Batch], folder: Path, reading: Reading, jobs: int | None
) -> dict[str, Any]:
    """Write the arrays and vocabulary to `folder`, and return their entries for the manifest."""
    language = reading.analyser
    language.require_known()
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ARRAYS}
        writer = _Writer(files)
        for batch in _checking_language(iter(batches), language):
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


def _checking_language(batches: Iterator[Batch], language: Language) -> Iterator[Batch]:
    """Pass the batches on, but raise as soon as their opening shows another language."""
    opening, size = bytearray(), _SAMPLE_BYTES
    for batch in batches:
        if not opening and not len(batch.relation_names):
            size *= 10
        opening += batch.text[: size - len(opening)].data
        yield batch
        if len(opening) == size:
            break
    starts = range(0, len(opening), max(len(opening) // _EXCERPTS, _EXCERPT_BYTES))
    excerpts = (opening[at : at + _EXCERPT_BYTES].decode("utf-8", "ignore") for at in starts)
    language.check("".join(excerpts))
    yield from batches


class _Writer:
    """Appends batches to the open files of `ARRAYS`."""

    def __init__(self, files: Mapping[str, IO[bytes]]) -> None:
        self.files = files
        self.types = Numbering()
        self.counts = np.zeros(0, np.int64)  # Of each type, with room for more.
        self.relations = {"": 0}
        self.documents = self.tokens = 0
        self.is_raw = True  # No document came with its own tokens.
        self.tail_size = np.zeros(2, np.int64)  # The last document's characters and line ends.

    def append(self, batch: Batch) -> None:
        passages = batch.passages.copy()
        passages[passages[:, 2] == 0, 3:] += self.tail_size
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
        self.tail_size = batch.tail_size + (0 if len(batch.documents) else self.tail_size)

    def _count_types(self, batch: Batch) -> np.ndarray:
        """Add the batch's types to the counts, and return their numbers in the corpus."""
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
