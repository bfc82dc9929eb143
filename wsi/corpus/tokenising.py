"""From documents to a batch: a stretch of the index whose numbers all start at 0."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wsi.corpus import scanning
from wsi.corpus.documents import Document, in_groups
from wsi.corpus.numbering import Numbering
from wsi.corpus.vocabulary import SEPARATOR
from wsi.corpus.wrapping import is_hard_wrapped

BATCH = 1 << 23  # The weight of documents that are tokenised at once, which bounds memory.
_json = json.JSONEncoder(default=str, ensure_ascii=False).encode


class Batch(NamedTuple):
    """The first eight are as in `indexing.ARRAYS`. Document 0 is the one before the batch."""

    text: np.ndarray
    tokens: np.ndarray
    places: np.ndarray
    passages: np.ndarray
    metadata: np.ndarray
    documents: np.ndarray
    heads: np.ndarray
    relations: np.ndarray
    relation_names: np.ndarray  # None for raw text.
    types: np.ndarray  # The types' keys, one after the other: see `vocabulary.SEPARATOR`.
    type_offsets: np.ndarray
    counts: np.ndarray
    reach: np.ndarray  # How many characters and line ends of the last document are here.


def tokenised(documents: Iterable[Document]) -> Iterator[Batch]:
    for _, alike in groupby(documents, lambda document: document.tokens is None):
        yield from map(_batch, in_groups(alike, BATCH))


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _joined(strings: list[bytes], gap: bytes = b"") -> tuple[np.ndarray, np.ndarray]:
    """The strings as one array, and where each starts and the last one ends."""
    offsets = np.cumsum([0, *(len(string) + len(gap) for string in strings)])
    return np.frombuffer(gap.join([*strings, b""]), np.uint8), offsets


def _batch(documents: list[Document]) -> Batch:
    text, bounds = _joined([_utf8(document.text) for document in documents], b"\n")
    given = [token for document in documents for token in document.tokens or ()]
    if documents[0].tokens is None:
        starts, ends = scanning.token_spans(text)
        numbering, names = Numbering(), {}
        tokens = numbering.add(text, starts, ends)
        types, type_offsets = numbering.content.copy(), numbering.offsets
    else:
        starts, names = _given_starts(documents, bounds), {"": 0}
        keys: dict[tuple[str, ...], int] = {}
        tokens = np.array([keys.setdefault(token[:3], len(keys)) for token in given], np.int32)
        types, type_offsets = _joined([SEPARATOR.join(map(_utf8, key)) for key in keys])
    relations = [names.setdefault(token.relation, len(names)) for token in given]
    heads = [token.head if abs(token.head) < 2**15 else 0 for token in given]

    wrapped = np.array([is_hard_wrapped(document.text) for document in documents], np.int64)
    passages, places = scanning.cut_passages(text, starts, bounds, wrapped)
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
        relation_names=np.array(list(names), np.str_),
        types=types,
        type_offsets=type_offsets,
        counts=np.bincount(tokens),
        reach=reach,
    )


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
