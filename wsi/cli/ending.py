"""How a command ends when it fails or is stopped: with one line and the usual status."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from wsi.cli.signals import interruptible
from wsi.errors import WsiError
from wsi.report.streams import discard
from wsi.text import plain
from wsi.work.cache import cleared_error
from wsi.work.writing import write_error


@contextmanager
def ending_clearly() -> Iterator[None]:
    received: list[int] = []
    try:
        with interruptible(received):
            try:
                yield
            finally:
                if sys.stdout:
                    sys.stdout.flush()
    except BaseException as error:
        if received:  # A library may have turned the interrupt into an error of its own.
            message = "Interrupted." if received[0] == signal.SIGINT else "Terminated."
            _end(message, 128 + received[0])
        if isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            _end(None, 1)
        if cause := _explained(error):
            _end(f"Error: {plain(cause)}", 1)
        raise


def _explained(error: BaseException) -> str | None:
    if isinstance(error, SystemExit):
        return None
    if isinstance(error, WsiError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory. Try fewer --jobs, fewer words or a smaller --sample, "
            "or allow the process more."
        )
    if isinstance(error, PermissionError):  # It may as well come from reading.
        return str(error)
    name = getattr(error, "filename", None) or "the results"
    if clear := write_error(error, name) or cleared_error(error):
        return str(clear)
    return str(error) if isinstance(error, OSError) else None


def _end(message: str | None, status: int) -> NoReturn:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"{message}\n" if message else "")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and complain.
            discard(stream)
    sys.exit(status)
