"""wsi evaluate"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wsi.cli import options
from wsi.cli.score import Format, HowToPrint, PerWord, print_tables
from wsi.errors import WsiError
from wsi.report.terminal import print_json

log = logging.getLogger("wsi")


def evaluate(
    benchmark: Annotated[
        Path | None, Argument(help="A benchmark's folder or file. Default: pseudowords.")
    ] = None,
    corpus: Annotated[
        str | None,
        Option("--corpus", metavar="CORPUS", help="The background, or the source of pseudowords."),
    ] = None,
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
    import wsi
    from wsi.report.scorecard import scorecard
    from wsi.report.studies import study_json, study_tables
    from wsi.work.folders import REPORT, check_replaceable
    from wsi.work.locking import locked

    if output:
        check_replaceable(output, "evaluation")
    with wsi.cluster(scheduler):
        study = wsi.evaluate(
            benchmark,
            methods or "default",
            corpus=corpus,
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
