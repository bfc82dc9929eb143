"""How a command ends when it fails or is stopped: with one line and the usual status."""

import os
import signal
import sys
import threading
import time
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

from wsi.errors import WsiError
from wsi.text import plain
from wsi.work.cache import cleared_error
from wsi.work.writing import write_error

_SIGNALS = {"SIGINT": "Interrupted.", "SIGTERM": "Terminated.", "SIGHUP": "Terminated."}


@contextmanager
def ending_clearly() -> Iterator[None]:
    received: list[signal.Signals] = []
    try:
        with _stopping_on_signals(received):
            try:
                yield
            finally:
                if sys.stdout:
                    sys.stdout.flush()
    except BaseException as error:
        if received:  # A library may have turned the interrupt into an error of its own.
            _end(_SIGNALS[received[0].name], 128 + received[0])
        if isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            _end(None, 1)
        if message := _explained(error):
            _end(f"Error: {plain(message)}", 1)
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
    for stream, text in ((sys.stdout, None), (sys.stderr, message)):
        try:
            print(text or "", end="\n" if text else "", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


@contextmanager
def _stopping_on_signals(received: list[signal.Signals]) -> Iterator[None]:
    """Any of the signals unwinds the command as Ctrl-C does, so that drafts are removed."""
    deaf_until = 0.0

    def stop(number: int, _: Any) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:  # A launcher may pass on a signal that we also got.
            deaf_until = time.monotonic() + 0.5
            received.append(signal.Signals(number))
            raise KeyboardInterrupt

    def repeat(lost: Any) -> None:
        """Python drops an error in a finaliser or in a callback from C, as while compiling."""
        nonlocal deaf_until
        if not (received and isinstance(lost.exc_value, KeyboardInterrupt)):
            return report(lost)
        deaf_until = 0.0
        again = threading.Timer(0.01, interrupt_main, [received[0]])
        again.daemon = True
        return again.start()

    with ExitStack() as stack:
        report, sys.unraisablehook = sys.unraisablehook, repeat
        stack.callback(setattr, sys, "unraisablehook", report)
        for number in (each for each in signal.Signals if each.name in _SIGNALS):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # As under nohup.
                with suppress(ValueError):  # Only the main thread gets signals.
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            _wake_on_signals(stack)
        yield


def _wake_on_signals(stack: ExitStack) -> None:
    """Once polars is loaded, Ctrl-C no longer ends a wait for input or for a thread, so Python
    never gets to act on it. A second, harmless signal does end the wait."""
    heard, told = os.pipe()
    os.set_blocking(told, False)

    def relay(main: int) -> None:
        while number := os.read(heard, 1):
            if number[0] != signal.SIGURG:
                signal.pthread_kill(main, signal.SIGURG)
        os.close(heard)

    threading.Thread(target=relay, args=[threading.get_ident()], daemon=True).start()
    stack.callback(os.close, told)
    stack.callback(signal.signal, signal.SIGURG, signal.signal(signal.SIGURG, lambda *_: None))
    stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told))
