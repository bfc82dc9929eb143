"""Index the text of an index again, with other tokens, lemmas or parses.

This lets spaCy parse only the passages with some targets, and lets a run tag an index that was made
with other word lists or by another release.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from wsi.corpus.documents import Block, Document
from wsi.corpus.index import build
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.search import Finder
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target, stem_of
from wsi.corpus.text import spacy_parser
from wsi.corpus.text.tokens import WITHOUT_SPACES, line_wrapping
from wsi.corpus.usages import Usages
from wsi.runtime.cache import digest
from wsi.runtime.tasks import batched

log = logging.getLogger("wsi")

_PARSING_WEIGHT = 160  # Parsing a character costs this many times as much as indexing it.
_BLOCK_WEIGHT = 1 << 23
_DOCUMENTS_AT_ONCE = 1000

Piece = tuple[Document, bool]  # Some passages of a document, and whether to parse them.


def open_with_analysis(
    *sources: Any,
    reading: Reading,
    targets: Sequence[Target] | None = None,
    index: str | Path | None = None,
    jobs: int | None = None,
) -> Corpus:
    """Open files, texts or an index as `Corpus.read` does, then `reanalyse` it for `targets`."""
    is_parsed_whole = index or reading.analysis < Reading.analysis
    first = reading if is_parsed_whole else replace(reading, spacy=None)
    return reanalyse(
        Corpus.read(*sources, reading=first, index=index, jobs=jobs), reading, targets, jobs
    )


def reanalyse(
    corpus: Corpus, reading: Reading, targets: Sequence[Target] | None, jobs: int | None
) -> Corpus:
    """Return the corpus with the language settings, word lists and spaCy model of `reading`.

    spaCy parses the passages that may hold the `targets`, or all if that is None. A corpus that
    came with its own tokens, or that spaCy has parsed, is returned as it is.
    """
    corpus.require(reading.language, reading.spacy if corpus.reading.spacy else None)
    reading = replace(corpus.reading, **reading.record)
    if reading == corpus.reading or not corpus.is_raw:
        if reading.spacy and not corpus.reading.spacy:
            log.warning(
                "The corpus has tokens of its own, so spaCy is not used. "
                "`wsi index --spacy` parses any documents that have none."
            )
        return corpus
    is_parsed = np.zeros(len(corpus.passages) - 1, bool)
    if reading.spacy:
        # Runs of an older analysis were made from text that was parsed whole.
        is_current = reading.analysis == Reading.analysis
        is_parsed[_needed_passages(corpus, targets if is_current else None)] = True
    parts = _blocks(_pieces(corpus, is_parsed), spacy_parser.portable(reading.spacy or ""))
    key = digest(np.flatnonzero(is_parsed).tolist())
    return Corpus(build.derived_index(parts, reading, corpus.folder, key, jobs))


def _needed_passages(corpus: Corpus, targets: Sequence[Target] | None) -> np.ndarray | slice:
    language = corpus.language
    # Where we have no words or no lemmas, the word space needs spaCy's too.
    if targets is None or language.code in WITHOUT_SPACES or not language.has_lemmas:
        return slice(None)
    forms = corpus.vocabulary.folded_forms.unique()
    widened = []
    for target in targets:
        word = language.fold(target.text)  # spaCy may know forms that our dictionary lacks.
        is_alike = forms.str.starts_with(stem_of(word)) & (forms.str.len_chars() <= len(word) + 4)
        alike = () if language.has_tagger else forms.filter(is_alike)
        widened.append(Target(target.text, add=(*target.add, target.text, *alike)))
    finder = Finder(corpus, widened)
    return np.concatenate([corpus.passage_of(finder.within(s).first) for s in corpus.shards()])


def _pieces(corpus: Corpus, is_parsed: np.ndarray) -> Iterator[Piece]:
    """Yield every document of the index again, with the same offsets and line numbers."""
    firsts = np.searchsorted(corpus.passages[:, 2], np.arange(corpus.documents + 1)).tolist()
    hits, ends = _hits(corpus), corpus.ends(corpus.passage_starts[1:] - 1).tolist()
    for start in range(0, corpus.documents, _DOCUMENTS_AT_ONCE):
        numbers = np.arange(start, min(start + _DOCUMENTS_AT_ONCE, corpus.documents))
        for number, (name, metadata) in zip(numbers, corpus.documents_at(numbers), strict=True):
            low, high = firsts[number], firsts[number + 1]
            texts, flags = _passage_texts(corpus, low, high, ends[low:high]), is_parsed[low:high]
            whole = Document(name, "".join(texts), metadata, hit=hits.get(int(number)))
            if whole.hit or not (flags.any() or whole.weight > _BLOCK_WEIGHT):
                yield whole, bool(flags.any())
                continue
            whole = replace(whole, wrapped=line_wrapping(whole.text))
            blocks = np.cumsum(list(map(len, texts))) // np.where(flags, 10_000, _BLOCK_WEIGHT)
            runs = groupby(zip(flags, blocks, texts, strict=True), lambda passage: passage[:2])
            for place, ((flag, _), run) in enumerate(runs):
                text = "".join(passage[2] for passage in run)
                yield replace(whole, text=text, continues=place > 0), bool(flag)


def _passage_texts(corpus: Corpus, low: int, high: int, ends: list[int]) -> list[str]:
    """Return one document's passages, each padded with white space up to the start of the next."""
    data, rows = corpus.arrays["text"].data, corpus.passages[low:high].tolist()
    texts, characters, lines = list[str](), 0, 1
    for (_, start, _, character, line), end in zip(rows, ends, strict=True):
        gap = ("\n" * (line - lines)).rjust(character - characters)
        if texts:
            texts[-1] += gap
        text = str(data[start:end], "utf-8")
        texts.append(text if texts else gap + text)
        characters, lines = character + len(text), line + text.count("\n")
    return texts


def _hits(corpus: Corpus) -> dict[int, tuple[int, int]]:
    """Return the character span of each concordance line's hit, by document number."""
    if not len(corpus.hits):
        return {}
    usages = Usages(corpus, "", corpus.hits[:, 1].copy(), corpus.hits[:, 2] - 1)
    return dict(
        zip(usages.documents.tolist(), usages.table.select("start", "end").rows(), strict=True)
    )


def _blocks(pieces: Iterator[Piece], model: str) -> Iterator[Block]:
    for group in batched(pieces, _weight, _BLOCK_WEIGHT):
        yield Block(sum(map(_weight, group)), partial(_with_parses, group, model))


def _weight(piece: Piece) -> int:
    return piece[0].weight * (_PARSING_WEIGHT if piece[1] else 1)


def _with_parses(pieces: list[Piece], model: str) -> Iterator[Document]:
    parses = spacy_parser.parsed_each((document for document, parse in pieces if parse), model)
    for document, parse in pieces:
        yield from next(parses) if parse else [document]
