"""wsi disambiguate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from wsi.cli import options, runs
from wsi.cli.options import Reader, with_reader
from wsi.errors import WsiError


@with_reader
def disambiguate(
    sources: options.SourcesOrSample = None,
    words: options.Words = None,
    words_file: options.WordsFile = None,
    method: Annotated[
        str | None,
        Option("--method", "-m", help="The system. Default: the best for what is given."),
    ] = None,
    settings: options.Settings = None,
    labels: Annotated[
        Path | None,
        Option(help="A table of word, context and sense, a benchmark, SemCor, or an edited run."),
    ] = None,
    seed_words: Annotated[
        list[str] | None,
        Option(
            "--seed-word", metavar="SENSE=WORD", help="A word that signals a sense. Repeatable."
        ),
    ] = None,
    background: Annotated[
        str | None, Option(metavar="CORPUS", help="A larger corpus to learn about words from.")
    ] = None,
    wordnet: options.WordNet = None,
    why: Annotated[bool, Option("--why", help="Give each answer's reason.")] = False,
    output: runs.Output = None,
    seed: options.Seed = 0,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Tag text with a reference system, which learns from labels, seed words or WordNet."""
    from wsi.corpus.reanalysis import reanalyse
    from wsi.disambiguation.tagging import disambiguate_batches

    runs.check_output(output)
    targets = options.targets(words, words_file, language=reader.language)
    seeds: dict[str, list[str]] = {}
    for sense, listed in options.pairs(seed_words, "--seed-word"):
        seeds.setdefault(sense, []).extend(word.strip() for word in listed.split(","))
    if seeds and len(targets) != 1:
        raise WsiError("Seed words are for one target. Name it with -w.")
    corpus = reader.open_unparsed(sources)
    if reader.spacy:
        reading = replace(corpus.reading, spacy=reader.spacy)
        corpus = reanalyse(corpus, reading, targets or None, reader.jobs)
    usages = disambiguate_batches(
        corpus,
        targets or None,
        method=method,
        settings=dict(options.pairs(settings, "--set")),
        labels=labels,
        seeds={targets[0].name: seeds} if seeds else None,
        background=background,
        wordnet=wordnet,
        reasons=why,
        seed=seed,
        jobs=reader.jobs,
    )
    runs.write_or_print(usages, output, as_json)
