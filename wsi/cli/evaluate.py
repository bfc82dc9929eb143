"""wsi evaluate"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wsi.cli import options
from wsi.cli.score import Format, HowToPrint, PerWord, print_tables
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
    from wsi.report.scores import word_table
    from wsi.report.studies import study_json, study_tables
    from wsi.work.folders import REPORT, check_replaceable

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
    if benchmark and not output:
        output = options.new_folder(benchmark.resolve().name)
    if output:  # Before printing, which ends the process if a pipe is closed.
        folder = study.save(output)
        log.warning("Saved the scores%s in %s", " and keys" if benchmark else "", folder)
        log.warning("Explore them in a browser: %s", scorecard(study).save(folder / REPORT))
    if per_word and not benchmark:
        log.warning("Pseudowords are not scored word by word. Name a benchmark for --per-word.")
    by_word = study.evaluations[:1] if per_word else []
    if as_json or format_ is Format.JSON:
        words = {"per_word": by_word[0].systems[0].by_word()} if by_word else {}
        print_json(study_json(study) | words)
    else:
        print_tables([*study_tables(study), *map(word_table, by_word)], format_)
