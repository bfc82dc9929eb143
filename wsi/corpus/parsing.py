"""Tokens, tags and dependencies from spaCy, an extra."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from wsi.corpus.documents import Document, Token, in_pieces
from wsi.errors import WsiError

_LONGEST_TEXT = 20_000  # A parser's memory grows with the text that it is given at once.


@cache
def _pipeline(model: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise WsiError(
            "--spacy needs spaCy. In wsi's folder, run: pip install '.[spacy]'"
        ) from None
    try:
        return spacy.load(model, exclude=["ner"])
    except (OSError, ImportError) as error:
        raise WsiError(
            f"Cannot load the spaCy model '{model}' ({error}) "
            f"Install it with: python -m spacy download {model}"
        ) from None


def language_of(model: str) -> str:
    return str(_pipeline(model).lang)


def parsed(documents: Iterable[Document], model: str) -> Iterator[Document]:
    """The documents with spaCy's tokens, and their text unchanged."""
    pieces = ((piece.text, piece) for document in documents for piece in short_pieces(document))
    for analysis, piece in _pipeline(model).pipe(pieces, as_tuples=True, batch_size=16):
        if piece.tokens is not None:
            yield piece
            continue
        words = [word for word in analysis if not word.is_space]
        number = {word.i: position for position, word in enumerate(words)}
        next_starts = [word.idx for word in words[1:]] + [len(piece.text)]
        tokens = [
            Token(
                word.text,
                word.lemma_,
                word.pos_,
                number.get(word.head.i, position) - position,
                word.dep_,
                piece.text[word.idx + len(word) : next_starts[position]],
            )
            for position, word in enumerate(words)
        ]
        yield replace(piece, tokens=tokens)


def short_pieces(document: Document) -> Iterator[Document]:
    """The document in the pieces in which it is parsed. Such a piece is not cut again."""
    if document.tokens is not None:
        yield document
        return
    metadata = json.loads(json.dumps(document.metadata, default=str))  # Now it pickles.
    for piece in in_pieces(document.name, [document.text], metadata, size=_LONGEST_TEXT):
        yield replace(piece, continues=piece.continues or document.continues)
