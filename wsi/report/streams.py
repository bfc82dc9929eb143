"""Output whose reader may leave early, as `head` does. That must not cost the work."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from wsi.errors import WsiError
from wsi.text import plain


class _Tolerant:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows's.
                raise
            discard(self._stream)
        return len(text)


def tolerant(stream: TextIO) -> TextIO:
    """The stream, which drops what is written to it once its pipe is closed."""
    return cast(TextIO, _Tolerant(stream))


def discard(stream: TextIO) -> None:
    """Send the rest of the stream nowhere, including what it has buffered."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def pipeline() -> Iterator[None]:
    """For a script that prints between its stages: it outlives a closed pipe, and a user's
    mistake ends it with one message."""
    with redirect_stdout(tolerant(sys.stdout)), redirect_stderr(tolerant(sys.stderr)):
        try:
            yield
        except (WsiError, OSError) as error:
            sys.exit(f"Error: {plain(str(error))}")
