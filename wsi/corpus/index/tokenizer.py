"""From documents to a batch: a stretch of the index whose numbers all start at 0."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wsi.corpus.documents import Document, in_groups
from wsi.corpus.index.vocabulary import SEPARATOR
from wsi.corpus.text import scanner
from wsi.corpus.text.language import Language
from wsi.corpus.text.scanner import Numbering
from wsi.corpus.text.tokens import is_hard_wrapped, token_spans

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
        yield from (_batch(group, language) for group in in_groups(alike, BATCH))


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
