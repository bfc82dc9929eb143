"""Writing the index: batches of documents are tokenised in parallel and appended in order."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from wsi.corpus import scanning
from wsi.corpus.documents import PIECE, Document, is_hard_wrapped
from wsi.corpus.language import Language
from wsi.corpus.vocabulary import PUNCTUATION, TypeKey, VocabularyBuilder
from wsi.work.threads import ordered_map

log = logging.getLogger("wsi")

# The index's flat files. A last row in `passages` and `documents` closes the one before it.
ARRAYS: dict[str, Any] = {
    "text": np.uint8,  # The original text in UTF-8.
    "tokens": np.int32,  # Each token's type.
    "places": np.uint16,  # Each token's first byte, counted from its passage's.
    "heads": np.int16,  # With a parse: each token's distance to its head.
    "relations": np.uint16,  # With a parse: its relation to that head.
    "passages": np.int64,  # Five numbers each: see `scanning.cut_passages`.
    "metadata": np.uint8,  # Each document's name and metadata in JSON.
    "documents": np.int64,  # Where in `metadata` each document starts.
}


@dataclass(frozen=True)
class _Batch:
    documents: list[Document]
    text: np.ndarray
    types: list[TypeKey]
    tokens: np.ndarray  # Rows of `types`.
    counts: np.ndarray
    passages: np.ndarray
    places: np.ndarray


def write_index(
    documents: Iterable[Document],
    folder: Path,
    language: Language,
    *,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Write the arrays and the vocabulary, and return what the manifest says of them."""
    batches = _batches(documents)
    head = list(islice(batches, 1))
    if head:
        if head[0][0].tokens is None:
            language.require_lemmas()
        sampled = head[0][:: len(head[0]) // 50 + 1]
        language.check(" ".join(_middle(d.text, 50_000 // len(sampled)) for d in sampled))
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ARRAYS}
        writer = _Writer(files, language)
        for batch in ordered_map(_tokenise, chain(head, batches), jobs):
            writer.append(batch)
            log.info("Indexing: %s documents", f"{writer.documents:,}")
        return writer.finish(folder)


def _middle(text: str, length: int) -> str:
    start = max(0, (len(text) - length) // 2)
    return text[start : start + length]


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Runs of documents that are all raw or all tokenised, of a size that bounds memory."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        is_raw = document.tokens is None
        if batch and (size > 2 * PIECE or is_raw != (batch[0].tokens is None)):
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text) * (1 if is_raw else 10) + 200
    if batch:
        yield batch


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _tokenise(documents: list[Document]) -> _Batch:
    texts = [_utf8(document.text) for document in documents]
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    data = np.frombuffer(b"\n".join([*texts, b""]), np.uint8)
    if documents[0].tokens is None:
        starts, ends = scanning.token_spans(data)
        encoded = scanning.strings(data, starts, ends).dictionary_encode()
        types = encoded.dictionary.to_pylist()
        tokens = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(starts))
    else:
        starts, types, tokens = _given_tokens(documents, bounds)
    wrapped = np.array([is_hard_wrapped(document.text) for document in documents], np.int64)
    passages, places = scanning.cut_passages(data, starts, bounds, wrapped)
    return _Batch(documents, data, types, tokens, np.bincount(tokens), passages, places)


def _given_tokens(
    documents: list[Document], bounds: np.ndarray
) -> tuple[np.ndarray, list[TypeKey], np.ndarray]:
    numbers: dict[TypeKey, int] = {}
    starts: list[int] = []
    tokens = []
    for document, at in zip(documents, bounds.tolist(), strict=False):
        at += len(_utf8(document.text[: len(document.text) - len(document.text.lstrip())]))
        for token in document.tokens or ():
            starts.append(starts[-1] if token.fused else at)
            at += len(_utf8(token.after if token.fused else token.form + token.after))
            tokens.append(numbers.setdefault(token[:3], len(numbers)))
    return np.array(starts, np.int32), list(numbers), np.array(tokens, np.int32)


class _Writer:
    def __init__(self, files: Mapping[str, IO[bytes]], language: Language) -> None:
        self.files = files
        self.vocabulary = VocabularyBuilder(language)
        self.relations = {"": 0}
        self.documents = self.tokens = 0
        self.characters, self.lines = 0, 1  # How far into the last document its pieces reach.

    def append(self, batch: _Batch) -> None:
        passages = batch.passages
        origins = np.array([self._add_document(document) for document in batch.documents])
        origin = origins[passages[:, 2]]
        passages[:, :2] += self.tokens, self.files["text"].tell()
        passages[:, 2] = origin[:, 0]
        passages[:, 3:] += origin[:, 1:]
        self._write("passages", passages)
        self._write("text", batch.text)
        self._write("places", batch.places)
        self._write("tokens", self.vocabulary.add(batch.types, batch.counts)[batch.tokens])
        given = [token for document in batch.documents for token in document.tokens or ()]
        if any(token.relation for token in given):
            numbers = [self.relations.setdefault(t.relation, len(self.relations)) for t in given]
            heads = [token.head if abs(token.head) < 2**15 else 0 for token in given]
            for name, values in (("heads", heads), ("relations", numbers)):
                self.files[name].seek(2 * self.tokens)  # Unparsed tokens before these read as 0.
                self._write(name, values)
        self.tokens += len(batch.tokens)

    def _add_document(self, document: Document) -> tuple[int, int, int]:
        """The document's number, and the character and line at which this piece of it starts."""
        if not document.continues:
            self._close_document()
            entry = json.dumps([document.name, document.metadata], default=str, ensure_ascii=False)
            self.files["metadata"].write(_utf8(entry))
            self.documents, self.characters, self.lines = self.documents + 1, 0, 1
        origin = self.documents - 1, self.characters, self.lines
        self.characters += len(document.text)
        self.lines += document.text.count("\n")
        return origin

    def _close_document(self) -> None:
        self._write("documents", [self.files["metadata"].tell()])

    def _write(self, name: str, values: Any) -> None:
        self.files[name].write(np.ascontiguousarray(values, ARRAYS[name]).data)

    def finish(self, folder: Path) -> dict[str, Any]:
        self._close_document()
        self._write("passages", [self.tokens, self.files["text"].tell(), self.documents, 0, 0])
        if len(self.relations) > 1:
            for name in ("heads", "relations"):
                self.files[name].truncate(2 * self.tokens)
        self.vocabulary.add([], np.zeros(0, np.int64))
        vocabulary = self.vocabulary.finish()
        vocabulary.save(folder)
        words = int(vocabulary.counts[vocabulary.kinds != PUNCTUATION].sum())
        return {"documents": self.documents, "tokens": words, "relations": list(self.relations)}
