"""The command line: it parses, calls the API, and prints."""

import io
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from wsi.cli import (
    cache,
    corpora,
    disambiguate,
    edit,
    evaluate,
    explore,
    graphs,
    runs,
    score,
    wordnet,
)
from wsi.cli.ending import ending_clearly
from wsi.report.progress import reporting
from wsi.work.locking import locked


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
        from wsi.work.upkeep import tidy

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
    with ending_clearly(), reporting():
        app(arguments, prog_name="wsi")
