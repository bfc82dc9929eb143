"""The command line: it parses, calls the API, and prints."""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from wsi.cli import corpora, disambiguate, edit, evaluate, explore, runs, wordnet
from wsi.cli import corpora as cache
from wsi.cli import corpora as graphs
from wsi.cli import evaluate as score
from wsi.errors import WsiError
from wsi.report.terminal import redirect_to_devnull, showing_progress
from wsi.runtime.atomic import write_error
from wsi.runtime.cache import cleared_error
from wsi.runtime.locks import locked
from wsi.text import plain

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
            redirect_to_devnull(stream)
    sys.exit(status)


def _in_turn(command: Callable[..., None]) -> Callable[..., None]:
    """The command loads a run and saves it changed, so no other may save in between."""

    @wraps(command)
    def alone(run: Path, **options: Any) -> None:
        with locked(run):
            command(run, **options)

    return alone


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(runs.induce, runs.show, runs.tag, corpora.index),
    *(explore.report, explore.compare, _in_turn(edit.edit), explore.export),
    *(graphs.neighbours, graphs.graph, _in_turn(wordnet.map_), wordnet.rank),
    *(score.score, evaluate.evaluate, disambiguate.disambiguate, cache.cache),
):
    app.command(command.__name__.rstrip("_"))(command)


def _tidy_cache() -> None:
    if not isinstance(sys.exception(), KeyboardInterrupt):
        from wsi.runtime.eviction import tidy

        tidy()


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"wsi {version('wsi')}")
        raise typer.Exit


@app.callback()
def wsi(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Word sense induction: from raw text to each word's senses. Try: wsi induce -w apollo"""
    context.call_on_close(_tidy_cache)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would use a code page for pipes.
            stream.reconfigure(encoding="utf-8", errors="replace")
    with ending_clearly(), showing_progress():
        app(arguments, prog_name="wsi")
