"""The formats of corpus files, and the reader for each."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import IO

from wsi.corpus.documents import PIECE, SLOW, Part, in_pieces
from wsi.corpus.files import decoded
from wsi.corpus.readers import (
    Reading,
    annotated,
    arrow,
    json_records,
    records,
    web_pages,
    wikipedia,
)

FORMATS = {
    "text": (),
    "html": (".html", ".htm", ".xhtml"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "table": (".csv", ".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "arrow": (".arrow",),
    "conllu": (".conllu", ".conll"),
    "vertical": (".vert", ".vrt", ".vertical"),
    "wikipedia": (),
}
_OPENINGS = {
    "wikipedia": r"\s*(<\?xml.*?>\s*)?<mediawiki",
    "html": r"(?is)(\s*(<\?xml.*?>|<!--.*?-->))*+\s*<(!doctype\s+)?html[\s>]",
    "jsonl": r'\s*\{\s*"[^"\n]*"\s*:',
    "conllu": r"(\s*#.*\n)*\s*1(-\d+)?(\t[^\t\n]*){9}\r?\n",
    "vertical": r"(\s*<.*>\r?\n)+([^\t\n]+\t.*\n(<.*>\r?\n)*){2}",
    "table": r'(?i)([\w" -]{0,30}[,;\t])+"?text"?([,;\t][\w" -]{1,30})*\r?\n',
}
_COMPRESSION = (".gz", ".bz2", ".xz", ".zst")
# A byte's weight, as far as a file's endings tell it.
WEIGHTS = {
    **dict.fromkeys([".gz", ".zst", ".zip", ".tgz", *FORMATS["parquet"]], 4),
    **dict.fromkeys([".bz2", ".xz"], 4 * SLOW),
    **dict.fromkeys([*FORMATS["jsonl"], *FORMATS["table"]], 2),
    **dict.fromkeys([".xml", *FORMATS["html"], *FORMATS["conllu"], *FORMATS["vertical"]], SLOW),
}


def read(stream: IO[bytes], name: str, reading: Reading, *, packed: int) -> Iterator[Part]:
    opening = stream.read(8192)
    stream.seek(0)
    kind, column = reading.format or format_of(name, opening), reading.text_column
    if kind == "wikipedia":
        yield from wikipedia.articles(stream, name)
        return
    if kind in ("parquet", "arrow"):
        chunks = arrow.chunks(stream, name, packed, parquet=kind == "parquet")
        yield from records.in_blocks(chunks, name, column)
        return
    with decoded(stream, name, encoding=reading.encoding, language=reading.language) as text:
        metadata = {"folder": PurePath(name).parent.name}
        if kind == "html":
            yield web_pages.page(text, name, metadata)
        elif kind == "conllu":
            yield from annotated.conllu(text, name)
        elif kind == "vertical":
            yield from annotated.vertical(text, name)
        elif kind == "jsonl":
            yield from records.in_blocks(json_records.chunks(text, name), name, column)
        elif kind == "table":
            yield from records.in_blocks(records.table_chunks(text, name, column), name, column)
        else:
            blocks = iter(partial(text.read, PIECE), "")
            yield from in_pieces(name, blocks, metadata)


def format_of(name: str, opening: bytes) -> str:
    """By the file's ending, or else by how it opens."""
    path = PurePath(name.lower())
    ending = path.with_suffix("").suffix if path.suffix in _COMPRESSION else path.suffix
    for kind, endings in FORMATS.items():
        if ending in endings:
            return kind
    if opening.startswith(b"PAR1\x15"):
        return "parquet"
    text = opening.decode("utf-8-sig", "replace")
    return next((kind for kind, pattern in _OPENINGS.items() if re.match(pattern, text)), "text")
