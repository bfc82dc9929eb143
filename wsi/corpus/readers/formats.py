"""The formats of corpus files: a row for each, with its endings, its opening and its reader."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, NamedTuple, TextIO

from wsi.corpus.documents import PIECE, SLOW, Part, in_pieces
from wsi.corpus.files import declared_encoding, decoded
from wsi.corpus.readers import (
    arrow,
    concordance,
    conllu,
    epub,
    excel,
    json_records,
    leipzig,
    metadata_tables,
    pdf,
    records,
    subtitles,
    vertical,
    web_pages,
    wikipedia,
    word,
    word_tag,
    xml_text,
)
from wsi.corpus.sources import Reading

_OPENING_BYTES = 8192


@dataclass
class Input:
    """An open file. Binary formats read its `stream`, and the others its `text`."""

    stream: IO[bytes]
    name: str
    reading: Reading
    packed: int  # Its size on the disk.
    exits: ExitStack

    @cached_property
    def text(self) -> TextIO:
        encoding = self.reading.encoding or declared_encoding(self.stream.read(200))
        self.stream.seek(0)
        return self.exits.enter_context(
            decoded(self.stream, self.name, encoding=encoding, language=self.reading.language)
        )

    @property
    def metadata(self) -> dict[str, str]:
        return {"folder": PurePath(self.name).parent.name}

    def documents(self, chunks: Iterator[records.Chunk]) -> Iterable[Part]:
        return records.in_blocks(chunks, self.name, self.reading.text_column)


class Format(NamedTuple):
    read: Callable[[Input], Iterable[Part]]
    endings: tuple[str, ...] = ()
    recognises: Callable[[str], object] = lambda opening: False
    weight: int = 1  # Of a byte, next to one of plain text.
    # Formats whose endings it is also saved with. There, too, its opening decides.
    hides_in: tuple[str, ...] = ()


def _opens(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).match


def _plain_text(file: Input) -> Iterable[Part]:
    return in_pieces(file.name, iter(partial(file.text.read, PIECE), ""), file.metadata)


def _table(lines: Iterable[str], name: str, column: str | None) -> Iterable[Part]:
    return records.in_blocks(records.table_chunks(lines, name, column), name, column)


def _sheet(lines: Iterator[str], name: str, column: str | None) -> Iterator[Part]:
    head = list(islice(lines, 30))
    if not column and concordance.recognises("".join(head)):
        yield from concordance.read(chain(head, lines), name)
    else:
        yield from _table(chain(head, lines), name, column)


# Openings are tried in this order, so a format stands above those that it could be taken for.
FORMATS = {
    "parquet": Format(
        lambda file: file.documents(
            arrow.chunks(file.stream, file.name, file.packed, parquet=True)
        ),
        endings=(".parquet", ".pq"),
        recognises=_opens("PAR1\x15"),
        weight=4,
    ),
    "arrow": Format(
        lambda file: file.documents(
            arrow.chunks(file.stream, file.name, file.packed, parquet=False)
        ),
        endings=(".arrow",),
    ),
    "pdf": Format(
        lambda file: pdf.read(file.stream, file.name, file.metadata),
        endings=(".pdf",),
        recognises=_opens(r"%PDF-\d"),
        weight=SLOW,
    ),
    "epub": Format(
        lambda file: epub.read(file.stream, file.name, file.metadata),
        endings=(".epub",),
        recognises=_opens(r"(?s)PK\x03\x04.{0,80}application/epub\+zip"),
        weight=4 * SLOW,
    ),
    "word": Format(
        lambda file: word.read(file.stream, file.name, file.metadata),
        endings=(".docx", ".docm"),
        recognises=_opens(r"(?s)PK\x03\x04.*\0word/(_rels/)?document"),
        weight=16 * SLOW,
    ),
    "excel": Format(
        lambda file: excel.read(
            file.stream, file.name, partial(_sheet, column=file.reading.text_column)
        ),
        endings=(".xlsx", ".xlsm", ".xls", ".ods"),
        recognises=_opens(r"(?s)PK\x03\x04.*\0xl/(_rels/)?work"),
        weight=4 * SLOW,
    ),
    "wikipedia": Format(
        lambda file: wikipedia.articles(file.stream, file.name, file.reading.encoding),
        recognises=_opens(r"(?s)(\s+|<\?xml.*?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<mediawiki"),
        hides_in=("xml",),
    ),
    "html": Format(
        lambda file: [web_pages.page(file.text, file.name, file.metadata)],
        endings=(".html", ".htm", ".xhtml"),
        recognises=web_pages.OPENING.match,
        weight=SLOW,
        hides_in=("xml",),
    ),
    "jsonl": Format(
        lambda file: file.documents(json_records.chunks(file.text, file.name)),
        endings=(".jsonl", ".ndjson", ".json"),
        recognises=_opens(r'\s*\{\s*"[^"\n]*"\s*:'),
        weight=2,
    ),
    "conllu": Format(
        lambda file: conllu.read(file.text, file.name),
        endings=(".conllu", ".conll"),
        recognises=conllu.OPENING.match,
        weight=SLOW,
        hides_in=("table",),
    ),
    "subtitles": Format(
        lambda file: subtitles.read(file.text, file.name, file.metadata),
        endings=(".srt", ".vtt", ".ass", ".ssa"),
        recognises=subtitles.OPENING.match,
        weight=SLOW,
    ),
    "concordance": Format(
        lambda file: concordance.read(file.text, file.name),
        recognises=concordance.recognises,
        hides_in=("table",),
    ),
    "vertical": Format(
        lambda file: vertical.read(file.text, file.name),
        endings=(".vert", ".vrt", ".vertical"),
        recognises=vertical.recognises,
        weight=SLOW,
        hides_in=("table", "xml"),
    ),
    "word-tag": Format(
        lambda file: word_tag.read(file.text, file.name, file.metadata),
        recognises=word_tag.recognises,
    ),
    "xml": Format(
        lambda file: xml_text.read(file.text, file.name, file.metadata),
        endings=(".xml", ".tei"),
        recognises=xml_text.recognises,
        weight=SLOW,
    ),
    "leipzig": Format(
        lambda file: leipzig.read(file.text, file.name),
        recognises=leipzig.recognises,
        hides_in=("table",),
    ),
    "table": Format(
        lambda file: _table(file.text, file.name, file.reading.text_column),
        endings=(".csv", ".tsv", ".tab"),
        recognises=_opens(r'(?i)([\w" -]{0,30}[,;\t])+"?text"?([,;\t][\w" -]{1,30})*\n'),
        weight=2,
    ),
    "text": Format(_plain_text),
}
_BY_ENDING = {ending: kind for kind, row in FORMATS.items() for ending in row.endings}
# A byte's weight, as far as a file's endings tell it.
WEIGHTS = {
    **dict.fromkeys([".gz", ".zst", ".zip", ".tgz"], 4),
    **dict.fromkeys([".bz2", ".xz"], 4 * SLOW),
    **{ending: FORMATS[kind].weight for ending, kind in _BY_ENDING.items()},
}


def read(stream: IO[bytes], name: str, reading: Reading, *, packed: int) -> Iterator[Part]:
    """The documents of a seekable file, in the format that is named or else recognised."""
    kind = reading.format or format_of(name, stream.read(_OPENING_BYTES))
    stream.seek(0)
    if kind == "concordance" and reading.text_column and not reading.format:
        kind = "table"  # The user asks for one column.
    with ExitStack() as exits:
        yield from FORMATS[kind].read(Input(stream, name, reading, packed, exits))


def format_of(name: str, opening: bytes) -> str:
    """By the file's ending, or by how it opens where the ending leaves a choice."""
    by_ending = _BY_ENDING.get(metadata_tables.ending(name))
    # The signs of a format are ASCII, so only UTF-8, -16 and -32 need to be told apart.
    text = re.sub(r"\r\n?", "\n", opening.decode(json.detect_encoding(opening), "replace"))
    if len(opening) < _OPENING_BYTES:  # The whole file, so its last line is complete.
        text = text.removesuffix("\n") + "\n"
    for kind, row in FORMATS.items():
        if (by_ending is None or by_ending in row.hides_in) and row.recognises(text):
            return kind
    return by_ending or "text"
