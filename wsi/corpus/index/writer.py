"""Writing the index: batches are appended in order, and their numbers made the corpus's own."""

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
from wsi.corpus.text.tokens import is_hard_wrapped, token_spans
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
    "hits": np.int64,  # Four tokens for each concordance line: see `tokenising._hits`.
    "passages": np.int64,  # Five numbers each: see `scanning.cut_passages`.
    "metadata": np.uint8,  # Each document's name and metadata in JSON.
    "documents": np.int64,  # Where in `metadata` each document starts.
}
_OPENING = 800_000  # The language is judged by this many bytes, or ten times as many of raw text.
_WINDOW, _WINDOWS = 1000, 50

BATCH = 1 << 23  # The weight of documents that are tokenised at once, which bounds memory.
_json = json.JSONEncoder(default=str, ensure_ascii=False).encode


class Batch(NamedTuple):
    """The first nine are as in `indexing.ARRAYS`. Document 0 is the one before the batch."""

    text: np.ndarray
    tokens: np.ndarray
    places: np.ndarray
    passages: np.ndarray
    metadata: np.ndarray
    documents: np.ndarray
    heads: np.ndarray
    relations: np.ndarray
    hits: np.ndarray
    relation_names: np.ndarray  # None for raw text.
    types: np.ndarray  # The types' keys, one after the other: see `lemmatisation.SEPARATOR`.
    type_offsets: np.ndarray
    counts: np.ndarray
    reach: np.ndarray  # How many characters and line ends of the last document are here.


def tokenised(documents: Iterable[Document], language: Language) -> Iterator[Batch]:
    for _, alike in groupby(documents, lambda document: document.tokens is None):
        yield from (
            _batch(group, language) for group in batched(alike, attrgetter("weight"), BATCH)
        )


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _joined(strings: list[bytes], gap: bytes = b"") -> tuple[np.ndarray, np.ndarray]:
    """The strings as one array, and where each starts and the last one ends."""
    offsets = np.cumsum([0, *(len(string) + len(gap) for string in strings)])
    return np.frombuffer(gap.join([*strings, b""]), np.uint8), offsets


def _batch(documents: list[Document], language: Language) -> Batch:
    text, bounds = _joined([_utf8(document.text) for document in documents], b"\n")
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
        types, type_offsets = _joined([SEPARATOR.join(map(_utf8, key)) for key in keys])
    relations = [names.setdefault(token.relation, len(names)) for token in given]
    heads = [token.head if abs(token.head) < 2**15 else 0 for token in given]

    judged = [is_hard_wrapped(d.text) if d.wrapped is None else d.wrapped for d in documents]
    wrapped = np.array(judged, np.int64)
    passages, places = scanner.cut_passages(text, starts, ends, bounds, wrapped)
    origins, reach = _origins(documents)
    passages[:, 3:] += origins[passages[:, 2], 1:]
    passages[:, 2] = origins[passages[:, 2], 0]
    entries = [_utf8(_json([d.name, d.metadata])) for d in documents if not d.continues]
    metadata, entry_offsets = _joined(entries)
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
        reach=reach,
    )


def _hits(
    documents: list[Document], bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """For each concordance line: its first token, its hit's first, and the tokens after both."""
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
    starts: list[int] = []
    for document, at in zip(documents, bounds.tolist(), strict=False):
        at += len(_utf8(document.text[: len(document.text) - len(document.text.lstrip())]))
        for token in document.tokens or ():
            starts.append(starts[-1] if token.fused else at)
            at += len(_utf8(token.after if token.fused else token.form + token.after))
    return np.array(starts, np.int32)


def _origins(pieces: list[Document]) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's document, and the characters and line ends before it; those after the last."""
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
