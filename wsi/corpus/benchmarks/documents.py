"""Benchmarks of whole documents: a corpus, and a table that gives the senses of some spans."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from wsi.corpus.benchmarks.benchmark import (
    DICTIONARY_MEASURES,
    Benchmark,
    Documents,
    Instance,
    LabelledSpan,
    instance_at,
    the_one,
)
from wsi.corpus.benchmarks.tables import SENSE_COLUMNS, WORD_COLUMNS, cell, find_tables
from wsi.corpus.keys import Key, key_field
from wsi.corpus.tables import Row, read_rows
from wsi.corpus.text.language import Language, fold
from wsi.errors import WsiError

if TYPE_CHECKING:
    from wsi.corpus.index.corpus import Corpus

_DOCUMENT_COLUMNS = ("document", "doc", "file")
_NO_SENSE = ("", "NA", "NaN", "#N/A")  # As R, pandas and spreadsheets write an empty cell.
_CONTEXT_CHARACTERS = 600  # To each side of an instance's target.
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3})+|\d{1,18})(?:[.,]00?)?")


def read_documents(path: Path, language: str) -> Benchmark | None:
    """Read a table of labelled spans, with the corpus beside it whose name begins `documents`."""
    tables = find_tables(path, _DOCUMENT_COLUMNS, ["start"], ["end"], WORD_COLUMNS, SENSE_COLUMNS)
    if not tables:
        return None
    table = the_one(tables, path)
    beside = sorted(entry for entry in table.parent.iterdir() if entry != table)
    sources = [entry for entry in beside if entry.name.lower().startswith("documents")]
    if not sources:
        raise WsiError(
            f"{table} labels spans, but their text is not beside it. "
            "Put it in a folder named documents, or in a file such as documents.jsonl."
        )
    spans, gold = _read_spans(table, Language(language))

    @cache
    def documents() -> Documents:
        from wsi.corpus.index.corpus import Corpus  # Scoring a key needs no index.

        corpus = Corpus.open(*sources, language=language)
        return Documents(corpus, _with_corpus_names(spans, corpus, table))

    name = table.resolve().parent.name or table.name
    measures = (*DICTIONARY_MEASURES, "ari", "bcubed")
    return Benchmark(name, gold, lambda: _instances(documents()), measures, documents=documents)


def _read_spans(table: Path, language: Language) -> tuple[list[LabelledSpan], Key]:
    """Return the spans that have a sense, and those senses."""
    lines = read_rows(table, expect=(*WORD_COLUMNS, *SENSE_COLUMNS, "start"))
    rows = [(line, row) for line, row in lines if cell(row, SENSE_COLUMNS).strip() not in _NO_SENSE]
    if not rows:
        raise WsiError(f"{table} has no gold senses. Give a file in which they are filled in.")
    typed = Counter(" ".join(cell(row, WORD_COLUMNS).split()) for _, row in rows)
    # Spreadsheets capitalise what people type, so a word takes its commonest spelling.
    usual = {fold(word): word for word, _ in reversed(typed.most_common())}
    spans: dict[tuple[str, str], LabelledSpan] = {}
    senses: dict[tuple[str, str], str] = {}
    for line, row in rows:
        target = " ".join(cell(row, WORD_COLUMNS).split())
        target = target if language.capitalises_nouns else usual[fold(target)]
        span = _span(row, target, table, line)
        key, sense = (span.word, span.id), fold(key_field(cell(row, SENSE_COLUMNS)))
        first = spans.setdefault(key, span)
        if senses.setdefault(key, sense) != sense:
            raise WsiError(
                f"{table}, line {line}: this span has another sense on line {first.line}. Keep one."
            )
    return list(spans.values()), Key.from_rows((*key, sense) for key, sense in senses.items())


def _span(row: Row, target: str, table: Path, line: int) -> LabelledSpan:
    document, cells = cell(row, _DOCUMENT_COLUMNS).strip(), [row["start"], row["end"]]
    if not (document and target):
        missing = "word" if document else "document"
        raise WsiError(f"{table}, line {line}: there is no {missing}. Add it, or delete the row.")
    matches = (_WHOLE_NUMBER.fullmatch(offset.strip()) for offset in cells)
    offsets = [int(re.sub(r"\D", "", match[1])) for match in matches if match]
    if len(offsets) < 2 or offsets[0] >= offsets[1]:
        raise WsiError(
            f"{table}, line {line}: start and end are {cells}. "
            "Give whole numbers that count characters from 0, with the end excluded."
        )
    id_ = f"{key_field(document)}:{offsets[0]}"
    return LabelledSpan(id_, key_field(target), target, document, offsets[0], offsets[1], line)


def _document_names(corpus: "Corpus") -> list[str]:
    import numpy as np

    return [name for name, _ in corpus.documents_at(np.arange(corpus.documents))]


def _with_corpus_names(
    spans: Sequence[LabelledSpan], corpus: "Corpus", table: Path
) -> list[LabelledSpan]:
    """Name each span's document as the corpus does. A table may leave out folders and endings."""
    names = Counter(_document_names(corpus))
    by_short_name = defaultdict(set)
    for name in names:
        for parts in (name.split("/"), name.removesuffix(PurePosixPath(name).suffix).split("/")):
            for first in range(len(parts)):
                by_short_name[fold("/".join(parts[first:]))].add(name)

    full: dict[str, str] = {}
    for span in spans:
        if (typed := span.document) in full:
            continue
        found = [typed] if typed in names else [*by_short_name[fold(typed.replace("\\", "/"))]]
        if (count := sum(names[name] for name in found)) != 1:
            problem = f"{count} documents are" if count else "no document is"
            raise WsiError(
                f"{table}, line {span.line}: {problem} named '{typed}'. Give each document an id "
                f"or file name of its own, and use that. The first is '{next(iter(names))}'."
            )
        full[typed] = found[0]
    return [span._replace(document=full[span.document]) for span in spans]


def _instances(documents: Documents) -> Iterator[Instance]:
    """Yield each span with its context, which does not leave its passage."""
    corpus = documents.corpus
    numbers = {name: number for number, name in enumerate(_document_names(corpus))}
    _, first_bytes, owners, first_characters, _ = corpus.passages.T.copy()

    @cache
    def text_of(passage: int) -> str:
        stored = corpus.arrays["text"][first_bytes[passage] : first_bytes[passage + 1]]
        return stored.tobytes().decode(errors="replace")

    for span in documents.spans:
        low, high = owners[:-1].searchsorted([numbers[span.document], numbers[span.document] + 1])
        passage = low + first_characters[low:high].searchsorted(span.start, "right") - 1
        text = text_of(passage) if passage >= low else ""
        start, end = (int(at - first_characters[passage]) for at in (span.start, span.end))
        skipped = max(start - _CONTEXT_CHARACTERS, 0)
        context = text[skipped : end + _CONTEXT_CHARACTERS]
        yield instance_at(span.id, span.word, context, (start - skipped, end - skipped))
