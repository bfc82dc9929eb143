"""Tokens, lemmas, tags and dependencies from spaCy, which is an optional dependency."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from wsi.corpus.documents import Document, Token, in_pieces
from wsi.errors import WsiError
from wsi.runtime.tasks import require_shared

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
    """Load a spaCy model, and return its language's code."""
    return str(_pipeline(model).lang)


def portable(model: str) -> str:
    """Return a name under which a worker in another current folder finds the model."""
    if model and (folder := Path(model).absolute()).joinpath("config.cfg").is_file():
        require_shared(folder)
        return str(folder)
    return model


def parsed(documents: Iterable[Document], model: str) -> Iterator[Document]:
    """Yield the documents in pieces, with spaCy's tokens and their text unchanged."""
    return chain.from_iterable(parsed_each(documents, model))


def parsed_each(documents: Iterable[Document], model: str) -> Iterator[list[Document]]:
    """Yield a list for each document: its pieces, with spaCy's tokens."""
    pieces = (
        (piece.text if piece.tokens is None else "", (number, piece))
        for number, document in enumerate(documents)
        for piece in short_pieces(document)
    )
    analyses = _pipeline(model).pipe(pieces, as_tuples=True, batch_size=16)
    for _, own in groupby(analyses, lambda pair: pair[1][0]):
        yield [_with_tokens(piece, analysis) for analysis, (_, piece) in own]


def _with_tokens(piece: Document, analysis: Any) -> Document:
    if piece.tokens is not None:
        return piece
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
    return replace(piece, tokens=tokens)


def short_pieces(document: Document) -> Iterator[Document]:
    """Cut a document into the pieces in which it is parsed. Such a piece is not cut again."""
    if document.tokens is not None:
        yield document
        return
    metadata = json.loads(json.dumps(document.metadata, default=str))  # Now it pickles.
    for piece in in_pieces(document.name, [document.text], metadata, size=_LONGEST_TEXT):
        continues = piece.continues or document.continues
        hit = None if piece.continues else document.hit
        yield replace(piece, continues=continues, hit=hit, wrapped=document.wrapped)
