"""Opening users' files, whatever their compression, encoding and line ends."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO

from wsi.corpus import limits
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


class _Unpacked(io.RawIOBase):
    """A decompressed stream that stops once it has outgrown what was read of the file."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], name: str | Path) -> None:
        self._stream, self._packed, self._name = stream, packed, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        limits.check_unpacked(self._stream.tell(), self._packed.tell(), self._name)
        data = self._stream.read(min(len(buffer), HEAD_BYTES))
        buffer[: len(data)] = data
        return len(data)


class _Text(io.TextIOWrapper):
    """Text whose lines, when they are iterated over, have a limit."""

    place: str | Path

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        most = limits.RECORD.most
        for number, line in enumerate(iter(partial(self.readline, most + 1), ""), 1):
            if len(line) > most:
                raise limits.RECORD.error(f"{self.place}, line {number}")
            yield line


@contextmanager
def open_bytes(path: str | Path, name: str | Path | None = None) -> Iterator[IO[bytes]]:
    """Open a file, compressed or not. A failure to read it becomes an error with its `name`."""
    from xopen import xopen

    name = name or path
    try:
        with Path(path).open("rb") as file, xopen(file, "rb", threads=0) as stream:
            yield (
                file
                if stream is file
                else io.BufferedReader(_Unpacked(stream, file, name), 1 << 16)
            )
    except FileNotFoundError:
        raise WsiError(f"There is no file {name}. Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise WsiError(f"Cannot read {name}: {error.strerror}.") from None
    except Exception as error:
        # Each decompressor has an error class of its own; bzip2's is a bare OSError.
        if isinstance(error, EOFError | OSError) or _UNPACKERS.search(type(error).__module__):
            raise damaged(name, error) from None
        raise


def require(path: Path, hint: str = "") -> None:
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a text taken for a path.)
        raise WsiError(f"There is no file or folder {str(path)[:300]}. Check the path.{hint}")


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
    text = _Text(stream, encoding or "utf-8")
    text.place = name
    try:
        yield text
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
