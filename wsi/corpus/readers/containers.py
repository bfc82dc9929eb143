"""What the readers of Word, Excel, EPUB and PDF files share: limits and errors."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from wsi.corpus import limits
from wsi.corpus.files import NotTextError
from wsi.errors import WsiError


@contextmanager
def opened_as(kind: str, name: str) -> Iterator[None]:
    """Turn a library's failure on a damaged or locked file into a message."""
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
    """Refuse a zip-based file that unpacks past the limit."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
        packed = stream.seek(0, 2)
        limits.check_unpacked(sum(entry.file_size for entry in entries), packed, name)
    stream.seek(0)
