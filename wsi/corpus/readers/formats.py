"""The table of corpus formats.

To add one, write a module with `read(file: InputFile)` that yields documents, and give it a row in
`FORMATS`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, NamedTuple

from wsi.corpus.documents import PIECE, SLOW, Part, in_pieces
from wsi.corpus.files import InputFile, ending
from wsi.corpus.readers import (
    arrow,
    concordance,
    conllu,
    epub,
    excel,
    json_records,
    leipzig,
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


class Format(NamedTuple):
    """A row of `FORMATS`."""

    read: Callable[[InputFile], Iterable[Part]]
    endings: tuple[str, ...] = ()
    recognises: Callable[[str], object] = lambda opening: False  # Tests a file's first characters.
    weight: int = 1  # The cost of reading a byte, where plain text costs 1.
    hides_in: tuple[str, ...] = ()  # Other formats whose endings such files may have.


def _read_text(file: InputFile) -> Iterable[Part]:
    return in_pieces(file.name, iter(partial(file.text.read, PIECE), ""), file.metadata)


# Openings are tried in this order, so a format stands above those that it could be taken for.
FORMATS = {
    "parquet": Format(
        partial(arrow.read, parquet=True),
        (".parquet", ".pq"),
        arrow.PARQUET_OPENING.match,
        weight=4,
    ),
    "arrow": Format(arrow.read, (".arrow",)),
    "pdf": Format(pdf.read, (".pdf",), pdf.OPENING.match, weight=SLOW),
    "epub": Format(epub.read, (".epub",), epub.OPENING.match, weight=4 * SLOW),
    "word": Format(word.read, (".docx", ".docm"), word.OPENING.match, weight=16 * SLOW),
    "excel": Format(
        excel.read, (".xlsx", ".xlsm", ".xls", ".ods"), excel.OPENING.match, weight=4 * SLOW
    ),
    "wikipedia": Format(wikipedia.read, (), wikipedia.OPENING.match, hides_in=("xml",)),
    "html": Format(
        web_pages.read,
        (".html", ".htm", ".xhtml"),
        web_pages.OPENING.match,
        weight=SLOW,
        hides_in=("xml",),
    ),
    "jsonl": Format(
        json_records.read, (".jsonl", ".ndjson", ".json"), json_records.OPENING.match, weight=2
    ),
    "conllu": Format(
        conllu.read, (".conllu", ".conll"), conllu.OPENING.match, weight=SLOW, hides_in=("table",)
    ),
    "subtitles": Format(
        subtitles.read, (".srt", ".vtt", ".ass", ".ssa"), subtitles.OPENING.match, weight=SLOW
    ),
    "concordance": Format(concordance.read, (), concordance.recognises, hides_in=("table",)),
    "vertical": Format(
        vertical.read,
        (".vert", ".vrt", ".vertical"),
        vertical.recognises,
        weight=SLOW,
        hides_in=("table", "xml"),
    ),
    "word-tag": Format(word_tag.read, (), word_tag.recognises),
    "xml": Format(xml_text.read, (".xml", ".tei"), xml_text.recognises, weight=SLOW),
    "leipzig": Format(leipzig.read, (), leipzig.recognises, hides_in=("table",)),
    "table": Format(
        records.read_table, (".csv", ".tsv", ".tab"), records.TABLE_OPENING.match, weight=2
    ),
    "text": Format(_read_text),
}
_BY_ENDING = {suffix: kind for kind, row in FORMATS.items() for suffix in row.endings}
# The weight of a byte, as far as a file's endings tell it.
WEIGHTS = {
    **dict.fromkeys([".gz", ".zst", ".zip", ".tgz"], 4),
    **dict.fromkeys([".bz2", ".xz"], 4 * SLOW),
    **{suffix: FORMATS[kind].weight for suffix, kind in _BY_ENDING.items()},
}


def read(stream: IO[bytes], name: str, reading: Reading, *, packed: int) -> Iterator[Part]:
    """Yield the documents and blocks of a seekable file, in the named or detected format.

    `packed` is the file's size on disk.
    """
    kind = reading.format or format_of(name, stream.read(_OPENING_BYTES))
    stream.seek(0)
    if kind == "concordance" and reading.text_column and not reading.format:
        kind = "table"  # The user asks for one column.
    settings = reading.encoding, reading.language, reading.text_column
    with ExitStack() as exits:
        yield from FORMATS[kind].read(InputFile(stream, name, packed, *settings, exits))


def format_of(name: str, opening: bytes) -> str:
    """Return a file's format: by its ending, or by its first bytes where that leaves a choice."""
    by_ending = _BY_ENDING.get(ending(name))
    # The signs of a format are ASCII, so only UTF-8, -16 and -32 need to be told apart.
    text = re.sub(r"\r\n?", "\n", opening.decode(json.detect_encoding(opening), "replace"))
    if len(opening) < _OPENING_BYTES:  # The whole file, so its last line is complete.
        text = text.removesuffix("\n") + "\n"
    for kind, row in FORMATS.items():
        if (by_ending is None or by_ending in row.hides_in) and row.recognises(text):
            return kind
    return by_ending or "text"
