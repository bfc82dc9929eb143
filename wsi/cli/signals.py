"""Ctrl-C, SIGTERM and SIGHUP unwind a command, so that it removes its drafts."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_MOMENT = 0.5  # Seconds.


@contextmanager
def interruptible(received: list[int]) -> Iterator[None]:
    """Each of the signals raises KeyboardInterrupt, and its number is added to `received`."""
    deaf_until = 0.0

    def stop(number: int, _: Any) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:  # A launcher may pass on a signal that we also got.
            deaf_until = time.monotonic() + _MOMENT
            received.append(number)
            raise KeyboardInterrupt

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _STOPS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # As under nohup.
                    stack.callback(signal.signal, number, signal.signal(number, stop))
            if sys.platform != "win32":
                stack.enter_context(_insisting(received))
        yield


@contextmanager
def _insisting(received: list[int]) -> Iterator[None]:
    """Follow a signal up with harmless ones until the command ends.

    Once polars is loaded, Ctrl-C itself no longer ends a wait for input or for a thread. And an
    interrupt is dropped if it lands in a finaliser, in a callback from C, or in some imports.
    """
    heard, told = os.pipe()
    os.set_blocking(told, False)
    done, main, report = threading.Event(), threading.get_ident(), sys.unraisablehook

    def remind() -> None:
        while number := os.read(heard, 1):
            while number[0] in _STOPS and not done.wait(_MOMENT / 5):
                signal.pthread_kill(main, signal.SIGURG)

    def again(*_: Any) -> None:
        if received and not done.is_set() and not sys.exception():  # Else it is cleaning up.
            raise KeyboardInterrupt

    def quietly(lost: Any) -> None:
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            report(lost)

    reminder = threading.Thread(target=remind, daemon=True)
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGURG, signal.signal(signal.SIGURG, again))
        stack.callback(setattr, sys, "unraisablehook", report)
        sys.unraisablehook = quietly
        reminder.start()
        stack.callback(os.close, heard)
        stack.callback(reminder.join)
        stack.callback(os.close, told)
        stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told))
        stack.callback(done.set)
        yield
