"""wsi score"""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from wsi.cli import options
from wsi.report.progress import clear_progress
from wsi.report.terminal import print_json

if TYPE_CHECKING:
    from wsi.report.scores import Table


class Format(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    LATEX = "latex"
    JSON = "json"


HowToPrint = Annotated[Format, Option("--format", case_sensitive=False, help="How to print.")]
PerWord = Annotated[bool, Option("--per-word", help="Add each word's scores.")]


def score(
    key: Annotated[Path, Argument(help="The system's key file.")],
    gold: Annotated[Path, Argument(help="The gold key, or a benchmark's folder or file.")],
    measure: Annotated[
        list[str] | None, Option(help="A measure to show instead of the usual ones. Repeatable.")
    ] = None,
    pos: Annotated[str | None, Option(help="Only this part of speech, such as n or v.")] = None,
    against: Annotated[
        Path | None, Option(help="Another system's key: test whether the two differ.")
    ] = None,
    per_word: PerWord = False,
    word: Annotated[
        str | None, Option("--word", "-w", help="Add this word's cluster-by-sense table.")
    ] = None,
    mapping: Annotated[
        bool | None, Option(help="Map the labels to senses, or take them as the gold key's senses.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the intervals and the random baseline.")] = 0,
    format_: HowToPrint = Format.TERMINAL,
    as_json: options.Json = False,
) -> None:
    """Score a key against a gold key or a benchmark, beside the baselines."""
    from wsi.evaluation.scoring import score_keys
    from wsi.report import scores

    keys = _named([key, against] if against else [key])
    as_json = as_json or format_ is Format.JSON
    evaluation = score_keys(
        keys, gold, measures=measure, mapping=mapping, seed=seed, only_shown=not as_json
    )
    if pos:
        evaluation = evaluation.only(pos.lower().lstrip("."))

    if as_json:
        document = scores.as_json(evaluation)
        if against:
            document["differences"] = {m: asdict(d) for m, d in evaluation.compare(*keys).items()}
        if per_word:
            document["per_word"] = evaluation.systems[0].by_word()
        if word:
            document["confusion"] = evaluation.confusion(word)
        print_json(document)
        return

    tables = [scores.summary_table(evaluation)]
    if against:
        tables.append(scores.comparison_table(evaluation, *keys))
    if per_word:
        tables.append(scores.word_table(evaluation))
    if word:
        tables.append(scores.confusion_table(evaluation, word))
    print_tables(tables, format_)


def print_tables(tables: "list[Table]", format_: Format) -> None:
    from wsi.report.scores import as_latex, as_markdown, print_table

    clear_progress()
    for number, table in enumerate(tables):
        if number:
            echo()
        if format_ is Format.TERMINAL:
            print_table(table)
        else:
            echo((as_latex if format_ is Format.LATEX else as_markdown)(table), nl=False)


def _named(paths: list[Path]) -> dict[str, Path]:
    """Keys go by their file names, or where those are the same, by their places and paths."""
    by_name = {path.name: path for path in paths}
    if len(by_name) == len(paths):
        return by_name
    return {f"{number}: {path}": path for number, path in enumerate(paths, 1)}
