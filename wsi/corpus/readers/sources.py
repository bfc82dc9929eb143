"""Finding the files of a corpus, and the reader for each."""

import logging
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from wsi.corpus.documents import PIECE, Document, in_pieces
from wsi.corpus.files import NotTextError, decoded, open_bytes
from wsi.corpus.readers import Reading, annotated, records, wikipedia
from wsi.errors import WsiError, unknown
from wsi.work.folders import MANIFEST, kind_of

log = logging.getLogger("wsi")

FORMATS = {
    "text": (),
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
    "jsonl": r'\s*\{\s*"[^"\n]*"\s*:',
    "conllu": r"(\s*#.*\n)*\s*1(-\d+)?(\t[^\t\n]*){9}\r?\n",
    "vertical": r"(\s*<.*>\r?\n)+([^\t\n]+\t.*\n(<.*>\r?\n)*){2}",
    "table": r'(?i)([\w" -]{0,30}[,;\t])+"?text"?([,;\t][\w" -]{1,30})*\r?\n',
}
_COMPRESSION = (".gz", ".bz2", ".xz", ".zst")
_BOOKKEEPING = {"__MACOSX", "desktop.ini", "dataset_dict.json", "dataset_info.json", "state.json"}


def list_files(paths: Sequence[Path]) -> dict[Path, bool]:
    """Each file under `paths` once, in a fixed order, and whether the user named it."""
    files: dict[Path, bool] = {}
    for path in paths:
        if not _exists(path):
            raise WsiError(f"There is no file or folder {str(path)[:300]}. Check the path.")
        if path.is_dir():
            files |= {file: False for file in _walk(path) if file not in files}
        else:
            files[path] = True
    return files


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in seen or (MANIFEST in names and kind_of(folder)):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        files = (folder / name for name in sorted(names) if not _is_hidden(name))
        yield from (file for file in files if file.is_file())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _BOOKKEEPING


def read_files(files: dict[Path, bool], reading: Reading) -> Iterator[Document]:
    """The documents of all files. A binary file is passed over unless the user named it."""
    if reading.format and reading.format not in FORMATS:
        raise unknown("format", reading.format, FORMATS)
    for path, named in files.items():
        yield from _read_file(path, path.as_posix(), reading, named=named)


def is_stream(path: str) -> bool:
    return path == "-" or path.startswith("hf:") or (_exists(path) and Path(path).is_fifo())


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (Path.exists raises on a text taken for a path.)


def read_stream(path: str, reading: Reading) -> Iterator[Document]:
    """The documents of standard input, a pipe or a data set on the hub."""
    if path.startswith("hf:"):
        yield from records.from_records(records.hub_rows(path), path, reading.text_column)
        return
    with (
        tempfile.TemporaryDirectory(prefix="wsi-") as scratch,
        nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as pipe,
    ):
        copy = Path(scratch) / "input"  # Readers look at the opening and go back; a pipe cannot.
        with copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield from _read_file(copy, "stdin" if path == "-" else path, reading)


def _read_file(
    path: Path, name: str, reading: Reading, *, named: bool = True
) -> Iterator[Document]:
    with open_bytes(path) as stream:
        for member, content in _members(stream, name):
            try:
                yield from _read(content, member, reading)
            except NotTextError:
                if named and member == name:
                    raise
                log.warning("Passed over %s, which is not text.", member)


def _members(stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The files in a zip or tar archive, or else the stream itself."""
    magic = stream.read(262)
    stream.seek(0)
    if magic.startswith(b"PK\x03\x04") and name.lower().endswith(".zip"):
        with zipfile.ZipFile(stream) as archive:
            for file in sorted(archive.infolist(), key=lambda file: file.filename):
                if file.flag_bits & 1:
                    raise WsiError(f"{name} needs a password. Unpack it first.")
                if not file.is_dir() and _is_visible(file.filename):
                    yield f"{name}/{file.filename}", archive.open(file)
    elif magic[257:] == b"ustar":
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            for entry in tar:
                if (
                    entry.isfile()
                    and _is_visible(entry.name)
                    and (member := tar.extractfile(entry))
                ):
                    yield f"{name}/{entry.name}", member
    else:
        yield name, stream


def _is_visible(member: str) -> bool:
    return not any(map(_is_hidden, PurePath(member).parts))


def _read(stream: IO[bytes], name: str, reading: Reading) -> Iterator[Document]:
    opening = stream.read(8192)
    stream.seek(0)
    kind, column = reading.format or _format_of(name, opening), reading.text_column
    if kind == "wikipedia":
        yield from wikipedia.articles(stream, name)
        return
    if kind in ("parquet", "arrow"):
        rows = records.arrow_rows(stream, name, parquet=kind == "parquet")
        yield from records.from_records(rows, name, column)
        return
    with decoded(stream, name, encoding=reading.encoding, language=reading.language) as text:
        if kind == "conllu":
            yield from annotated.conllu(text, name)
        elif kind == "vertical":
            yield from annotated.vertical(text, name)
        elif kind == "jsonl":
            yield from records.from_records(records.json_lines(text, name), name, column)
        elif kind == "table":
            yield from records.from_records(records.table_rows(text, name, column), name, column)
        else:
            blocks = iter(partial(text.read, PIECE), "")
            yield from in_pieces(name, blocks, {"folder": PurePath(name).parent.name})


def _format_of(name: str, opening: bytes) -> str:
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
