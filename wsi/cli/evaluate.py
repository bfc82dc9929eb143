"""wsi evaluate and wsi score"""

import logging
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import wsi
from wsi.cli import options
from wsi.errors import WsiError
from wsi.report.terminal import clear_progress, print_json
from wsi.runtime.files import locked
from wsi.runtime.folders import REPORT, check_replaceable

if TYPE_CHECKING:
    from wsi.report.tables import Table

log = logging.getLogger("wsi")


class Format(StrEnum):
    """The ways to print a table."""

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
    from wsi.report import tables as report

    keys = _named([key, against] if against else [key])
    as_json = as_json or format_ is Format.JSON
    evaluation = score_keys(
        keys, gold, measures=measure, mapping=mapping, seed=seed, only_shown=not as_json
    )
    if pos:
        evaluation = evaluation.only(pos.lower().lstrip("."))

    if as_json:
        document = report.as_json(evaluation)
        if against:
            document["differences"] = {m: asdict(d) for m, d in evaluation.compare(*keys).items()}
        if per_word:
            document["per_word"] = evaluation.systems[0].by_word()
        if word:
            document["confusion"] = evaluation.confusion(word)
        print_json(document)
        return

    tables = [report.summary_table(evaluation)]
    if against:
        tables.append(report.difference_table(evaluation, *keys))
    if per_word:
        tables.append(report.word_table(evaluation))
    if word:
        tables.append(report.confusion_table(evaluation, word))
    print_tables(tables, format_)


def print_tables(tables: "list[Table]", format_: Format) -> None:
    """Print tables in a format other than JSON, with an empty line between them."""
    clear_progress()
    for number, table in enumerate(tables):
        if number:
            echo()
        if format_ is Format.TERMINAL:
            table.print()
        else:
            echo(table.to_latex() if format_ is Format.LATEX else table.to_markdown(), nl=False)


def _named(paths: list[Path]) -> dict[str, Path]:
    """Name each key by its file, or by its number and path if the files have the same name."""
    by_name = {path.name: path for path in paths}
    if len(by_name) == len(paths):
        return by_name
    return {f"{number}: {path}": path for number, path in enumerate(paths, 1)}


def evaluate(
    benchmark: Annotated[
        Path | None, Argument(help="A benchmark's folder or file. Default: pseudowords.")
    ] = None,
    corpus: Annotated[
        str | None,
        Option("--corpus", metavar="CORPUS", help="The background, or the source of pseudowords."),
    ] = None,
    words: options.OnlyWords = None,
    words_file: Annotated[Path | None, Option(help="Score only the words of this list.")] = None,
    methods: Annotated[
        list[str] | None, Option("--method", "-m", help="A method to evaluate. Repeatable.")
    ] = None,
    settings: options.Settings = None,
    model: options.Model = None,
    senses: options.Senses = None,
    granularity: options.Granularity = "medium",
    language: options.Language = None,
    spacy: options.Spacy = None,
    vectors: options.Vectors = "lsa",
    window: options.Window = 20,
    dimensions: options.Dimensions = None,
    train: Annotated[
        bool, Option("--train", help="Induce on the training files, and tag the test.")
    ] = False,
    labels: Annotated[
        Path | None, Option(help="For supervised systems: labels in place of cross-validation.")
    ] = None,
    wordnet: options.WordNet = None,
    seed: options.Seed = 0,
    seeds: Annotated[int, Option(min=1, help="Give the mean and deviation over N seeds.")] = 1,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The evaluation's folder. Default: new in outputs/."),
    ] = None,
    per_word: PerWord = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    format_: HowToPrint = Format.TERMINAL,
    as_json: options.Json = False,
) -> None:
    """Induce senses on a benchmark or on pseudowords, and score them beside the baselines."""
    from wsi.report.scorecard import scorecard
    from wsi.report.tables import study_json, study_tables

    if output:
        check_replaceable(output, "evaluation")
    targets = options.targets(words, words_file, language=language)
    with wsi.cluster(scheduler):
        study = wsi.evaluate(
            benchmark,
            methods or "default",
            corpus=corpus,
            words=[target.name for target in targets] if words or words_file else None,
            settings=options.method_settings(settings, model),
            senses=senses,
            granularity=granularity,
            language=language,
            spacy=spacy,
            space=wsi.SpaceSettings(vectors=vectors, window=window, dimensions=dimensions),
            train=train,
            labels=labels,
            wordnet=wordnet,
            seed=seed,
            seeds=seeds,
            jobs=jobs,
        )
    if benchmark or output:  # Before printing, which ends the process if a pipe is closed.
        name = benchmark.resolve().name if benchmark else ""
        with options.destination(output, name, "evaluation") as folder, locked(folder):
            study.save(folder)
            log.warning("Saved the scores%s in %s", " and keys" if benchmark else "", folder)
            try:
                log.warning("Explore them in a browser: %s", scorecard(study).save(folder / REPORT))
            except WsiError as error:
                log.warning("No page was written. %s", error)
    if per_word and not benchmark:
        log.warning("Pseudowords are not scored word by word. Name a benchmark for --per-word.")
    if as_json or format_ is Format.JSON:
        document = study_json(study)
        if per_word and benchmark:
            document["per_word"] = study.evaluations[0].systems[0].by_word()
        print_json(document)
    else:
        print_tables(study_tables(study, per_word=per_word), format_)
