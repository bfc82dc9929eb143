"""Showing the library's log on standard error: warnings as lines, progress as one live line."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from wsi.report.streams import tolerant
from wsi.text import plain

_PATIENCE = 5  # Seconds between lines where there is no terminal to redraw.


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._shown = 0  # The length of the live line.
        self._last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = plain(record.getMessage())
        self.clear()
        if record.levelno >= logging.WARNING:
            print(message, file=sys.stderr)
        elif self._live:
            self._shown = sys.stderr.write(message[:76] + " …")
            sys.stderr.flush()
        elif time.monotonic() - self._last > _PATIENCE:
            self._last = time.monotonic()
            print(message, file=sys.stderr)

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * self._shown, end="\r", file=sys.stderr, flush=True)
            self._shown = 0


def clear_progress() -> None:
    """Wipe the live line, before results are printed."""
    for handler in logging.getLogger("wsi").handlers:
        if isinstance(handler, _Handler):
            handler.clear()


@contextmanager
def reporting() -> Iterator[None]:
    log, handler = logging.getLogger("wsi"), _Handler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with redirect_stderr(tolerant(sys.stderr)):
            yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(level)
