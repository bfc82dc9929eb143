"""Files that lie among a corpus's texts and are no part of it: settings, and wsi's own output."""

import re
from contextlib import closing, suppress
from itertools import islice
from typing import IO

from wsi.corpus.files import decoded
from wsi.corpus.notices import collecting
from wsi.corpus.readers import Reading, json_records, table_files, text_column
from wsi.errors import WsiError
from wsi.work.folders import PAGE_OPENING

_OPENING = 1 << 16  # Bytes.
_USAGE_COLUMNS = {"id", "word", "sense", "left", "target", "right"}
_EXPORTS = re.compile(
    "|".join(
        [
            re.escape(PAGE_OPENING),
            r'"id"[,\t]"word"[,\t]"sense"[,\t]"probability"[,\t]',  # A sheet, whatever its name.
            r'\{\s*"(usages|words)": \[\s*\{\s*"(id|word)": ',  # What --json prints.
            r"(\S{1,200}) \3\.\d+\.\d+ \S+( \S+)*\n",  # A key.
            r"## .+\n\n.+\. Forms: .*\.\n\n1\. \*\*",  # Dictionary entries.
            r"\d+ \d+\n\S+( -?\d\.\d{5}){2}",  # Sense vectors.
        ]
    )
)


def is_export(stream: IO[bytes], name: str, reading: Reading, packed: int) -> bool:
    """Whether wsi wrote the file, which a spreadsheet may since have saved again."""
    opening = _opening(stream)
    if _EXPORTS.match(opening):
        return True
    kind = table_files.ending(name)
    is_binary = kind in table_files.BINARY
    if not is_binary and (kind not in table_files.ENDINGS or "target" not in opening.lower()):
        return False
    try:
        rows = table_files.rows(stream, name, reading, packed)
        with suppress(WsiError), collecting([]), closing(rows):  # Its reader will speak.
            return any(row.keys() >= _USAGE_COLUMNS for _, row in islice(rows, 1))
        return False
    finally:
        stream.seek(0)


def is_stray_json(stream: IO[bytes], name: str, reading: Reading, *, among_texts: bool) -> bool:
    """Whether a JSON file among other texts holds settings or a description, and no records."""
    if not among_texts or reading.format or table_files.ending(name) != ".json":
        return False
    fields = [reading.text_column] if reading.text_column else text_column.USUAL_NAMES
    opening = _opening(stream)
    if re.search(rf'"({"|".join(map(re.escape, fields))})"\s*:\s*["\[]', opening, re.IGNORECASE):
        return False
    is_short, is_list = len(opening) < _OPENING / 2, opening.lstrip().startswith("[")
    try:
        with collecting([]), decoded(stream, name, encoding=reading.encoding) as text:
            records = (r for chunk in json_records.chunks(text, name) for r in chunk.records())
            head = [record for _, record in islice(records, 50)]
    except WsiError:  # Settings often have comments, but a long list is a damaged corpus.
        return is_short or not is_list
    finally:
        stream.seek(0)
    if head and all(isinstance(record, str) for record in head):  # Sentences, or a word list.
        return is_short and not text_column.running_text([{"text": record} for record in head])
    return len(head) < 2 and not is_list


def _opening(stream: IO[bytes]) -> str:
    """The file's first characters. Without its zeros, UTF-16 from a Windows shell reads too."""
    opening = stream.read(_OPENING).replace(b"\0", b"").replace(b"\r\n", b"\n")
    stream.seek(0)
    return opening.decode("utf-8-sig", "ignore")
