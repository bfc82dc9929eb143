"""Read all the files of a corpus: unpack archives, join metadata tables, and skip stray files."""

import io
import math
import posixpath
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO

from wsi.corpus.documents import Block, Document, Part
from wsi.corpus.files import BinaryError, NotTextError, check_unpacked, decoded, ending, open_bytes
from wsi.corpus.notices import Notice, collected, collecting, notify
from wsi.corpus.readers import formats, json_records, metadata_tables, records
from wsi.corpus.readers.metadata_tables import Row
from wsi.corpus.readers.records import NoTextError
from wsi.corpus.sources import File, Reading, is_hidden
from wsi.errors import WsiError
from wsi.runtime.folders import PAGE_OPENING

Members = Iterator[tuple[str, Callable[[], IO[bytes]]]]  # Each one's name, and what opens it.

_MAX_BUFFERED_BYTES = 1 << 24

_OPENING_BYTES = 1 << 16
_USAGE_COLUMNS = {"id", "word", "sense", "left", "target", "right"}
# How the files begin that wsi itself writes.
_EXPORT_OPENING = re.compile(
    "|".join(
        [
            re.escape(PAGE_OPENING),
            r'"id"[,\t]"word"[,\t]"sense"[,\t]"probability"[,\t]',  # A sheet, whatever its name.
            r'\{\s*"(usages|words)": \[\s*\{\s*"(id|word)": ',  # What --json prints.
            r"(\S{1,200}) \3\.\d+\.\d+ \S+( \S+)*\n",  # A key.
            r"## .+\n\n.+\. Forms: .*\.\n\n(### .+\n\n)?1\. \*\*",  # Dictionary entries.
            r"\d+ \d+\n\S+( -?\d\.\d{5}){2}",  # Sense vectors.
        ]
    )
)

_FILE_WEIGHT = 20_000  # The cost of opening a file and finding its encoding.


def members(stream: IO[bytes], name: str, packed: int) -> Members:
    """Yield the name and opener of each file in a zip or tar archive, or else of the stream."""
    magic = stream.read(262)
    stream.seek(0)
    if magic.startswith(b"PK\x03\x04") and name.lower().endswith(".zip"):
        yield from _zip_members(stream, name, packed)
    elif magic[257:] == b"ustar":
        yield from _tar_members(stream, name, packed)
    else:
        yield name, lambda: stream


def _zip_members(stream: IO[bytes], name: str, packed: int) -> Members:
    with zipfile.ZipFile(stream) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()), packed, name)
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if entry.flag_bits & 1:
                raise WsiError(f"{name} needs a password. Unpack it first.")
            if not entry.is_dir() and _is_visible(entry.filename):
                yield f"{name}/{entry.filename}", partial(archive.open, entry)


def _tar_members(stream: IO[bytes], name: str, packed: int) -> Members:
    with tarfile.open(fileobj=stream, mode="r:") as tar:
        unpacked = 0
        for entry in tar:
            check_unpacked(unpacked := unpacked + entry.size, packed, name)
            if entry.isfile() and _is_visible(entry.name):
                yield f"{name}/{entry.name}", partial(_open_tar_member, tar, entry)
        paths = {posixpath.normpath(path) for path in tar.getnames()}
        for link in (entry for entry in tar if entry.issym() and _is_visible(entry.name)):
            target = posixpath.join(posixpath.dirname(link.name), link.linkname)
            if posixpath.normpath(target) not in paths:
                notify(Notice("Passed over", "broken link", f"{name}/{link.name}"))


def _open_tar_member(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    """Buffer a small member: to seek back, a compressed tar is unpacked again from its start."""
    member = tar.extractfile(entry)
    assert member
    return io.BytesIO(member.read()) if entry.size < _MAX_BUFFERED_BYTES else member


def _is_visible(member: str) -> bool:
    return not any(map(is_hidden, PurePath(member).parts))


def is_export(stream: IO[bytes], name: str, reading: Reading, packed: int) -> bool:
    """Whether wsi wrote the file, which a spreadsheet may since have saved again."""
    opening = _opening(stream)
    if _EXPORT_OPENING.match(opening):
        return True
    kind = ending(name)
    is_binary = kind in metadata_tables.BINARY
    if not is_binary and (kind not in metadata_tables.ENDINGS or "target" not in opening.lower()):
        return False
    try:
        rows = metadata_tables.rows(stream, name, reading, packed)
        with suppress(WsiError), collecting([]), closing(rows):  # Its reader reports errors.
            return any(row.keys() >= _USAGE_COLUMNS for _, row in islice(rows, 1))
        return False
    finally:
        stream.seek(0)


def is_stray_json(stream: IO[bytes], name: str, reading: Reading, *, among_texts: bool) -> bool:
    """Whether a JSON file among other texts holds settings or a description, and no records."""
    if not among_texts or reading.format or ending(name) != ".json":
        return False
    fields = [reading.text_column] if reading.text_column else records.USUAL_NAMES
    opening = _opening(stream)
    if re.search(rf'"({"|".join(map(re.escape, fields))})"\s*:\s*["\[]', opening, re.IGNORECASE):
        return False
    is_short, is_list = len(opening) < _OPENING_BYTES / 2, opening.lstrip().startswith("[")
    try:
        with collecting([]), decoded(stream, name, encoding=reading.encoding) as text:
            values = (r for chunk in json_records.chunks(text, name) for r in chunk.records())
            head = [record for _, record in islice(values, 50)]
    except WsiError:  # Settings often have comments, but a long list is a damaged corpus.
        return is_short or not is_list
    finally:
        stream.seek(0)
    if head and all(isinstance(record, str) for record in head):  # Sentences, or a word list.
        return is_short and not records.running_text([{"text": record} for record in head])
    return len(head) < 2 and not is_list


def _opening(stream: IO[bytes]) -> str:
    """Return the file's first characters. Dropping zeros makes UTF-16 readable too."""
    opening = stream.read(_OPENING_BYTES).replace(b"\0", b"").replace(b"\r\n", b"\n")
    stream.seek(0)
    return opening.decode("utf-8-sig", "ignore")


def join_metadata(files: list[File], reading: Reading, notices: list[Notice]) -> list[File]:
    """Return the files with the fields that depend on the other files: see `File.metadata`.

    What the user should hear of it is appended to `notices`.
    """
    file_of = {name: number for number, file in enumerate(files) for name in _member_names(file)}
    with collecting(notices):
        tables, rows = _metadata_by_file(files, file_of, reading)
    own_rows: list[dict[str, Row]] = [{} for _ in files]
    own_tables: list[tuple[str, ...]] = [() for _ in files]
    for name, row in rows.items():
        own_rows[file_of[name]][name] = row
    for name in tables:
        own_tables[file_of[name]] += (name,)
    among_texts = 2 * sum(ending(name) == ".json" for name in file_of) <= len(file_of)
    return [
        file._replace(metadata=metadata, tables=names, among_texts=among_texts)
        for file, metadata, names in zip(files, own_rows, own_tables, strict=True)
    ]


def _member_names(file: File) -> list[str]:
    """Return the names of an archive's members, or the file's own name."""
    if ending(file.name) not in (".zip", ".tar", ".tgz", ".tbz2", ".txz", ""):
        return [file.name]
    with open_bytes(file.path, file.name) as stream:
        return [name for name, _ in members(stream, file.name, file.size)]


def _metadata_by_file(
    files: list[File], file_of: Mapping[str, int], reading: Reading
) -> tuple[list[str], dict[str, Row]]:
    """Return the names of the corpus's metadata tables, and each text's row of metadata.

    `file_of` has the index in `files` of each file and archive member.
    """
    own = [file.name for file in files if str(file.path) == reading.metadata]
    wanted = set(metadata_tables.candidates(list(file_of))).difference(own)
    if not wanted and not reading.metadata:
        return [], {}
    names = metadata_tables.FileNames(name for name in file_of if name not in own)
    tables: dict[str, metadata_tables.Table] = {}
    for number in sorted({file_of[name] for name in wanted}):
        tables |= _read_metadata_tables(files[number], wanted, names, reading)
    for name in tables:
        notify(Notice("Joined", "table", name, " to the texts as metadata"))
    own += tables
    if reading.metadata:  # It comes last, so that its values override the others.
        path = Path(reading.metadata)
        name = next((file.name for file in files if file.path == path), path.name)
        with open_bytes(path, name) as stream:
            table = list(metadata_tables.rows(stream, name, reading, path.stat().st_size))
        tables.pop(name, None)
        tables[name] = table
    rows: dict[str, Row] = {}
    for name, table in tables.items():
        for text, row in metadata_tables.join(table, name, names).items():
            rows[text] = rows.get(text, {}) | row
    endings = set(map(ending, rows))  # Pictures and the like need no row.
    for name in file_of.keys() - rows.keys() - set(own):
        if ending(name) in endings:
            notify(Notice("Found no row of metadata for", "file", name))
    return own, rows


def _read_metadata_tables(
    file: File, wanted: set[str], names: metadata_tables.FileNames, reading: Reading
) -> dict[str, metadata_tables.Table]:
    """Read those of the `wanted` tables, in a file or archive, that describe other files."""
    tables = {}
    with open_bytes(file.path, file.name) as stream:
        for name, content in members(stream, file.name, file.size):
            if name not in wanted or is_export(table := content(), name, reading, file.size):
                continue
            rows = metadata_tables.rows(table, name, reading, file.size)
            notices: list[Notice] = []
            # A damaged table is left to its reader, which says what is wrong.
            with suppress(WsiError), collecting(notices), closing(rows):
                if found := metadata_tables.rows_if_metadata(rows, name, names):
                    tables[name] = found
            for notice in notices if name in tables else ():
                notify(notice)
    return tables


def read(
    files: Iterable[File], reading: Reading, notices: list[Notice] | None = None
) -> Iterator[Part]:
    """Yield the documents and blocks of all files, appending any notices to `notices`.

    A file that holds no text is skipped with a notice, unless the user named it.
    """
    parts = (part for file in files for part in _read_file(file, reading))
    return parts if notices is None else collected(parts, notices)


def _read_file(file: File, reading: Reading) -> Iterator[Part]:
    if file.name in file.tables:
        return
    with open_bytes(file.path, file.name) as stream:
        for name, content in members(stream, file.name, file.size):
            if name in file.tables:
                continue
            if file.named and name == file.name:
                parts = formats.read(content(), name, reading, packed=file.size)
            else:
                parts = _read_or_skip(content(), name, file, reading)
            row = file.metadata.get(name)
            for part in parts:
                yield _with_metadata(part, row) if row else part


def _read_or_skip(stream: IO[bytes], name: str, file: File, reading: Reading) -> Iterator[Part]:
    without_text = Notice(
        "Passed over",
        "file",
        name,
        " with no field of running text",
        "Name one with --text-column.",
    )
    try:
        if is_export(stream, name, reading, file.size):
            notify(Notice("Passed over", "file", name, " that wsi wrote"))
        elif is_stray_json(stream, name, reading, among_texts=file.among_texts):
            notify(without_text)
        else:
            yield from formats.read(stream, name, reading, packed=file.size)
    except BinaryError:
        notify(Notice("Passed over", "binary file", name))
    except NotTextError as error:  # Such as a scan, or a document with a password.
        cause = str(error).replace(name, "Such a file", 1)
        notify(Notice("Passed over", "file", name, remedy=cause))
    except NoTextError:
        notify(without_text)


def _with_metadata(part: Part, row: Row) -> Part:
    if isinstance(part, Document):
        return replace(part, metadata=part.metadata | row)
    return Block(part.weight, partial(_read_with_metadata, part, row))


def _read_with_metadata(block: Block, row: Row) -> Iterator[Document]:
    return (replace(document, metadata=document.metadata | row) for document in block.read())


def read_stream(path: str, reading: Reading, notices: list[Notice]) -> Iterator[Part]:
    """Yield the documents and blocks of standard input, a pipe or an `hf:` data set."""
    if path.startswith("hf:"):
        yield from records.from_hub(path, reading.text_column)
        return
    name = "stdin" if path == "-" else Path(path).name if Path(path).is_absolute() else path
    with (
        tempfile.TemporaryDirectory(prefix="wsi-") as scratch,
        nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as pipe,
    ):
        copy = Path(scratch) / "input"  # Readers look at the opening and go back; a pipe cannot.
        with copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        reading = replace(reading, metadata=None)  # That table describes files.
        files = join_metadata([File.at(copy, name, named=True)], reading, notices)
        yield from read(files, reading)


def weight(file: File) -> int:
    """Estimate the cost of reading a file, in characters of plain text."""
    endings = PurePath(file.name.lower()).suffixes
    factors = (formats.WEIGHTS.get(suffix, 1) for suffix in endings)
    return file.size * math.prod(factors) + _FILE_WEIGHT
