"""Open users' files, whatever their compression, encoding and line ends, within limits on size."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, TextIO

from wsi.corpus.notices import Notice, notify
from wsi.errors import WsiError

HEAD_BYTES = 1 << 20  # The encoding is judged by this much of a file.
_BLOCK = 1 << 16  # Bytes that are read at a time.
_MAX_STRAY_BYTES = 10  # So many bad bytes in a block of UTF-8 are damage, not another encoding.
_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."
_COMPRESSION = (".gz", ".bz2", ".xz", ".zst")
_DECOMPRESSORS = re.compile("zlib|zip|lzma|zstd|tarfile")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_OTHER_SCRIPTS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949")
# A few accents cannot tell Latin code pages apart, but the language can.
_LATIN_CODE_PAGES = {
    **dict.fromkeys(["cs", "hbs", "hu", "pl", "ro", "sk", "sl"], ("cp1250", "iso8859-2")),
    **dict.fromkeys(["et", "lt", "lv"], ("cp1257",)),
    "tr": ("cp1254",),
}

_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE)


class Limit(NamedTuple):
    """A limit on the size of some input, with the message for input that exceeds it."""

    most: int  # The largest size that is allowed.
    problem: str  # Its {} stands for `most`.
    remedy: str

    def error(self, place: str | Path) -> WsiError:
        """Return the error for input at `place` that exceeds the limit."""
        return WsiError(f"{place}: {self.problem.format(f'{self.most:,}')}. {self.remedy}.")

    def check(self, size: int, place: str | Path) -> None:
        """Raise that error if `size` exceeds the limit."""
        if size > self.most:
            raise self.error(place)


RECORD = Limit(
    150_000_000,
    "a line or record is longer than the limit of {} characters",
    "Divide it, or save it as plain text, whose lines have no limit",
)
TOKEN = Limit(
    16_000_000, "a token is longer than the limit of {} characters", "Remove it: it is no word"
)
NESTING = Limit(
    200,
    "the nesting is deeper than the limit of {} levels",
    "Flatten or remove what is nested there",
)
OPEN_TAGS = NESTING._replace(most=10_000)  # Ordinary pages leave many a <font> unclosed.
# A file may unpack to this many bytes or this many times its size, whichever is more. Text packs to
# between a third and a twentieth.
MAX_UNPACKED, MAX_RATIO = 200_000_000, 300


def check_unpacked(unpacked: int, packed: int, name: str | Path) -> None:
    """Raise a `WsiError` if `packed` bytes have unpacked to more than the limit allows."""
    if unpacked > max(MAX_UNPACKED, MAX_RATIO * packed):
        raise WsiError(
            f"{name}: it unpacks to more than the limit of {MAX_UNPACKED:,} bytes and "
            f"{MAX_RATIO} times its size. "
            "If it really is a corpus, unpack it first, or export it as plain text."
        )


def ending(name: str) -> str:
    """Return the file's ending in lower case, without that of its compression."""
    path = PurePath(name.lower())
    return path.with_suffix("").suffix if path.suffix in _COMPRESSION else path.suffix


class NotTextError(WsiError):
    """The file holds something other than text."""


class BinaryError(NotTextError):
    """The file is in no format that holds text."""


class _Filter(io.RawIOBase):
    """A stream that checks another as it is read."""

    def __init__(self, stream: IO[bytes], name: str | Path) -> None:
        self._stream, self._name = stream, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()


class _Unpacked(_Filter):
    """A decompressed stream that raises once it is out of proportion to the packed bytes."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], name: str | Path) -> None:
        super().__init__(stream, name)
        self._packed = packed

    def readinto(self, buffer: Any) -> int:
        check_unpacked(self._stream.tell(), self._packed.tell(), self._name)
        data = self._stream.read(min(len(buffer), HEAD_BYTES))
        buffer[: len(data)] = data
        return len(data)


class _CheckedUtf8(_Filter):
    """A stream that should be UTF-8. The first bad byte gives a notice, and many an error."""

    def __init__(self, stream: IO[bytes], name: str | Path, tolerated: int) -> None:
        super().__init__(stream, name)
        self._tolerated = tolerated
        self._line, self._unfinished, self._is_reported = 1, b"", False

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._line, self._unfinished = 1, b""  # Readers go back only to the start.
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), _BLOCK))
        buffer[: len(data)] = data
        block = self._unfinished + data
        try:
            _, used = codecs.utf_8_decode(block, "strict", not data)
        except UnicodeDecodeError as error:
            _, used = codecs.utf_8_decode(block, "replace", not data)
            self._report(block, error.start)
        self._line += data.count(b"\n") or data.count(b"\r")
        self._unfinished = block[used:]
        return len(data)

    def _report(self, block: bytes, at: int) -> None:
        line = self._line + len(block[: at + 1].splitlines()) - 1
        near = block[max(at - 30, 0) : at + 10].decode("utf-8", "replace")
        place = f"line {line}, near {near!r}"
        good, bad = _utf8_counts(block)
        if max(bad, 1) > max(good, self._tolerated):
            raise WsiError(f"{self._name} is not utf-8 throughout ({place}). {_REMEDY}")
        if not self._is_reported:
            first = f"{self._name} (first on {place})"
            notify(Notice("Replaced bytes that are not UTF-8 in", "file", first))
        self._is_reported = True


def _utf8_counts(data: bytes) -> tuple[int, int]:
    """Count the characters beyond ASCII that are valid UTF-8, and those that are not."""
    valid, _ = codecs.utf_8_decode(data, "ignore", False)
    replaced, _ = codecs.utf_8_decode(data, "replace", False)
    return len(valid) - len(valid.encode("ascii", "ignore")), len(replaced) - len(valid)


class _LimitedLines(io.TextIOWrapper):
    """Text that raises on a line longer than `RECORD` when it is iterated over."""

    place: str | Path

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        most = RECORD.most
        for number, line in enumerate(iter(partial(self.readline, most + 1), ""), 1):
            if len(line) > most:
                raise RECORD.error(f"{self.place}, line {number}")
            yield line


@contextmanager
def open_bytes(path: str | Path, name: str | Path | None = None) -> Iterator[IO[bytes]]:
    """Open a file as bytes, decompressing it if need be.

    A failure to read it becomes a `WsiError` that calls it `name`.
    """
    from xopen import xopen

    name = name or path
    try:
        with Path(path).open("rb") as file, xopen(file, "rb", threads=0) as stream:
            is_plain = stream is file
            yield (file if is_plain else io.BufferedReader(_Unpacked(stream, file, name), _BLOCK))
    except FileNotFoundError:
        raise WsiError(f"There is no file {name}. Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise WsiError(f"Cannot read {name}: {error.strerror}.") from None
    except Exception as error:
        # Each decompressor has an error class of its own; bzip2's is a bare OSError.
        if isinstance(error, EOFError | OSError) or _DECOMPRESSORS.search(type(error).__module__):
            raise damaged(name, error) from None
        raise


def damaged(name: str | Path, cause: object) -> WsiError:
    """Return the error for an archive or other container that cannot be read to its end."""
    return WsiError(f"{name} is cut off or damaged ({cause}). Download or copy it again.")


@contextmanager
def decoded(
    stream: IO[bytes], name: str | Path, *, encoding: str | None = None, language: str = "en"
) -> Iterator[TextIO]:
    """Decode a seekable stream as text in which every line ends in a line feed.

    Raises `BinaryError` if it is no text. The stream is left open.

    Args:
        stream: The bytes, from their start.
        name: The file's name, for messages.
        encoding: If None, it is UTF-8 or else guessed, with a notice.
        language: Decides between the Latin code pages when guessing.
    """
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    good, bad = _utf8_counts(head)
    # Other encodings seldom give valid UTF-8 by chance, but one bad byte makes chardet rule it out.
    is_utf8 = good >= max(bad, 1) and head.count(0) <= len(head) / 50
    is_guessed = not encoding and not is_utf8
    encoding = _guess_encoding(head, language) if is_guessed else encoding or "utf-8-sig"
    try:
        opening = head.decode(encoding or "utf-8", "replace")
    except LookupError:
        raise WsiError(f"There is no encoding '{encoding}'. Try utf-8 or cp1252.") from None
    is_full_of_zeros = opening.count("\0") > len(opening) / 50  # Real corpora have a stray one.
    if is_full_of_zeros or opening.startswith("%PDF-") or (not encoding and "\ufffd" in opening):
        raise BinaryError(f"{name} is a binary file, not text. Save or export it as plain text.")
    codec = codecs.lookup(encoding or "utf-8").name
    if is_guessed and not codec.startswith("utf"):
        remedy = "If that is wrong, name the encoding with --encoding, or save it as UTF-8."
        notify(Notice("Guessed the encoding of", "file", str(name), f" to be {codec}", remedy))
    if codec.startswith("utf-8"):
        checked = _CheckedUtf8(stream, name, _MAX_STRAY_BYTES if is_utf8 else 0)
        text = _LimitedLines(io.BufferedReader(checked, _BLOCK), codec, "replace")
    else:
        text = _LimitedLines(stream, codec)
    text.place = name
    try:
        yield text
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 10].decode("ascii", "replace")
        raise WsiError(
            f"{name} is not {error.encoding} throughout (near {near!r}). {_REMEDY}"
        ) from None
    finally:
        if not text.closed:
            text.detach()  # The stream is the caller's, who may read it again.


def _guess_encoding(head: bytes, language: str) -> str | None:
    import chardet

    likely = _UNICODE + _OTHER_SCRIPTS + _LATIN_CODE_PAGES.get(language, ("cp1252",))
    encoding = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=likely)["encoding"]
    return "utf-8" if encoding == "ascii" else encoding  # Accents may come later.


@contextmanager
def open_text(
    path: str | Path, *, encoding: str | None = None, language: str = "en"
) -> Iterator[TextIO]:
    """Open a text file, compressed or not. `decoded` describes the arguments."""
    with (
        open_bytes(path) as stream,
        decoded(stream, path, encoding=encoding, language=language) as text,
    ):
        yield text


@contextmanager
def opened_as(kind: str, name: str) -> Iterator[None]:
    """Turn a library's failure on a damaged or locked file into a `NotTextError`.

    `kind` is the format as the message names it, such as "a PDF".
    """
    try:
        yield
    except (WsiError, ImportError, MemoryError):
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        raise NotTextError(
            f"{name} is a binary file that does not open as {kind} ({error}). "
            "If it has a password, save it without; if it is cut off or damaged, copy it again."
        ) from None


def check_size(stream: IO[bytes], name: str) -> None:
    """Raise a `WsiError` if the stream is a zip-based file that unpacks past the limit."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
        packed = stream.seek(0, 2)
        check_unpacked(sum(entry.file_size for entry in entries), packed, name)
    stream.seek(0)


@dataclass
class InputFile:
    """An open file, as every reader takes it. Binary formats read `stream`, the others `text`."""

    stream: IO[bytes]  # Seekable, and already decompressed.
    name: str  # For documents and messages.
    packed: int  # The size on disk, in bytes.
    encoding: str | None  # These three are as in `Reading`.
    language: str
    text_column: str | None
    exits: ExitStack  # Closed when the reader is done.

    @cached_property
    def text(self) -> TextIO:
        """The decoded stream. An XML declaration may name its encoding."""
        declared = _XML_ENCODING.match(self.stream.read(200))
        encoding = self.encoding or (declared[1].decode() if declared else None)
        self.stream.seek(0)
        return self.exits.enter_context(
            decoded(self.stream, self.name, encoding=encoding, language=self.language)
        )

    @property
    def metadata(self) -> dict[str, str]:
        """The metadata of a document that is the whole file."""
        return {"folder": PurePath(self.name).parent.name}

    def whole_text(self) -> str:
        """Read all of the text, which must be within the limit on a record."""
        text = self.text.read(RECORD.most + 1)
        RECORD.check(len(text), self.name)
        return text
