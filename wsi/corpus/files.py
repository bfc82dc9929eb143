"""Opening users' files, whatever their compression, encoding and line ends, and writing safely."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from wsi.errors import WsiError

HEAD_BYTES = 1 << 20
_UNPACKERS = re.compile("zlib|zip|lzma|zstd|tarfile")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_OTHER_SCRIPTS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949")
# A few accents cannot tell Latin code pages apart, but the language can.
_LATIN_CODE_PAGES = {
    **dict.fromkeys(["cs", "hbs", "hu", "pl", "ro", "sk", "sl"], ("cp1250", "iso8859-2")),
    **dict.fromkeys(["et", "lt", "lv"], ("cp1257",)),
    "tr": ("cp1254",),
}


class NotTextError(WsiError):
    """The file holds something other than text."""


@contextmanager
def open_bytes(path: str | Path) -> Iterator[IO[bytes]]:
    """Open a file, compressed or not. A failure to read it becomes an error that names it."""
    from xopen import xopen

    try:
        with xopen(Path(path), "rb", threads=0) as stream:
            yield stream
    except FileNotFoundError:
        raise WsiError(f"There is no file {path}. Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise WsiError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:
        # Each decompressor has an error class of its own; bzip2's is a bare OSError.
        if isinstance(error, EOFError | OSError) or _UNPACKERS.search(type(error).__module__):
            raise damaged(path, error) from None
        raise


def damaged(name: str | Path, cause: object) -> WsiError:
    """The error for an archive or other container that cannot be read to its end."""
    return WsiError(f"{name} is cut off or damaged ({cause}). Download or copy it again.")


@contextmanager
def decoded(
    stream: IO[bytes], name: str | Path, *, encoding: str | None = None, language: str = "en"
) -> Iterator[TextIO]:
    """The text of a seekable stream, with every line ending in a line feed."""
    import chardet

    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    likely = _UNICODE + _OTHER_SCRIPTS + _LATIN_CODE_PAGES.get(language, ("cp1252",))
    if not encoding:
        encoding = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=likely)["encoding"]
        encoding = "utf-8" if encoding == "ascii" else encoding  # Accents may come later.
    try:
        opening = head.decode(encoding or "utf-8", "replace")
    except LookupError:
        raise WsiError(f"There is no encoding '{encoding}'. Try utf-8 or cp1252.") from None
    is_full_of_zeros = opening.count("\0") > len(opening) / 50  # Real corpora have a stray one.
    if is_full_of_zeros or opening.startswith("%PDF-") or (not encoding and "\ufffd" in opening):
        raise NotTextError(f"{name} is a binary file, not text. Save or export it as plain text.")
    try:
        yield io.TextIOWrapper(stream, encoding or "utf-8")
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 10].decode("ascii", "replace")
        raise WsiError(
            f"{name} is not {error.encoding} throughout (near {near!r}). "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from None


@contextmanager
def open_text(
    path: str | Path, *, encoding: str | None = None, language: str = "en"
) -> Iterator[TextIO]:
    """Open a text file as users save them."""
    with (
        open_bytes(path) as stream,
        decoded(stream, path, encoding=encoding, language=language) as text,
    ):
        yield text
