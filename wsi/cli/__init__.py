"""The command line: it parses options, calls the API, and prints.

Each command imports what it needs when it runs, so that `wsi --help` starts at once.
"""

import io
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
from wsi.errors import WsiError
from wsi.report.terminal import redirect_to_devnull, showing_progress
from wsi.runtime.cache import cache_folder, tidy
from wsi.runtime.files import locked, write_error
from wsi.text import plain

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_REPEAT_AFTER = 0.5  # Seconds.


@contextmanager
def _interruptible(received: list[int]) -> Iterator[None]:
    """Make each stop signal raise KeyboardInterrupt, and add its number to `received`.

    Python drops an interrupt that lands in a finaliser, so a timer repeats it until the block ends.
    """

    deaf_until = 0.0

    def stop(number: int, _: Any) -> None:
        nonlocal deaf_until
        if time.monotonic() < deaf_until:  # A launcher may pass on a signal that we also got.
            return
        deaf_until = time.monotonic() + _REPEAT_AFTER
        received.append(number)
        if len(received) == 1 and sys.platform != "win32":
            stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
            sys.unraisablehook = lambda _: None
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, repeat))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, _REPEAT_AFTER, _REPEAT_AFTER)
        raise KeyboardInterrupt

    def repeat(*_: Any) -> None:
        if not sys.exception():  # Or else the command is already cleaning up.
            raise KeyboardInterrupt

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # As under nohup.
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        yield


@contextmanager
def _exit_with_message() -> Iterator[None]:
    """End an interrupt or an expected error with one line and a status, not with a traceback."""
    received: list[int] = []
    try:
        with _interruptible(received):
            try:
                yield
            finally:
                if sys.stdout:
                    sys.stdout.flush()
    except BaseException as error:
        if received:  # A library may have turned the interrupt into an error of its own.
            message = "Interrupted." if received[0] == signal.SIGINT else "Terminated."
            _exit(message, 128 + received[0])
        if isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            _exit(None, 1)
        if cause := _explain(error):
            _exit(f"Error: {plain(cause)}", 1)
        raise


def _explain(error: BaseException) -> str | None:
    """Return the message for an error that the user can mend, or None for any other."""
    if isinstance(error, SystemExit):
        return None
    if isinstance(error, WsiError | PermissionError):  # The latter may come from reading.
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory. Try fewer --jobs, fewer words or a smaller --sample, "
            "or allow the process more."
        )
    if isinstance(error, FileNotFoundError) and str(cache_folder().absolute()) in str(error):
        return "The cache was cleared while it was in use. Run the command again."
    if explained := write_error(error, getattr(error, "filename", None) or "the results"):
        return str(explained)
    return str(error) if isinstance(error, OSError) else None


def _exit(message: str | None, status: int) -> NoReturn:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"{message}\n" if message else "")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and complain.
            redirect_to_devnull(stream)
    sys.exit(status)


def _with_lock(command: Callable[..., None]) -> Callable[..., None]:
    """Lock the run for a command that loads it and writes to it, so that none saves in between."""

    @wraps(command)
    def run_locked(run: Path, **options: Any) -> None:
        with locked(run):
            command(run, **options)

    return run_locked


def _with_polars(command: Callable[..., None]) -> Callable[..., None]:
    """Load polars first, and undo its side effect: that Ctrl-C no longer ends a wait for input."""

    @wraps(command)
    def run(**options: Any) -> None:
        import polars  # noqa: F401

        if sys.platform != "win32":
            signal.siginterrupt(signal.SIGINT, True)
        command(**options)

    return run


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(runs.induce, runs.show, runs.tag, corpora.index),
    *(explore.report, explore.compare, _with_lock(edit.edit), explore.export),
    *(corpora.neighbours, corpora.graph, _with_lock(wordnet.map_), wordnet.rank),
    *(evaluate.score, evaluate.evaluate, disambiguate.disambiguate),
):
    needs_polars = command is not evaluate.score  # Loading it would slow scoring by a tenth.
    app.command(command.__name__.rstrip("_"))(_with_polars(command) if needs_polars else command)
app.command()(corpora.cache)


def _tidy_cache() -> None:
    if not isinstance(sys.exception(), KeyboardInterrupt):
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
    """Run the `wsi` command with these arguments, or else with those of the process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would use a code page for pipes.
            stream.reconfigure(encoding="utf-8", errors="replace")
    with _exit_with_message(), showing_progress():
        app(arguments, prog_name="wsi")
