"""wsi neighbours and wsi graph"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from wsi.cli import options
from wsi.cli.reader import Reader, with_reader
from wsi.errors import WsiError
from wsi.report.terminal import console, print_json
from wsi.text import plain

if TYPE_CHECKING:
    from wsi.vectors.thesaurus import Thesaurus

log = logging.getLogger("wsi")


@with_reader
def neighbours(
    sources: options.SourcesOrSample = None,
    words: Annotated[list[str] | None, Option("--word", "-w", help="A word. Repeatable.")] = None,
    words_file: options.WordsFile = None,
    number: Annotated[int, Option("--number", "-n", min=1, help="How many neighbours.")] = 20,
    measure: Annotated[str, Option(help="The similarity: lin or cosine.")] = "lin",
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Show the words that are used like a word, and the features that they share with it."""
    import wsi

    targets = options.targets(words, words_file, language=reader.language)
    if not targets:
        raise WsiError("Name a word with -w, as in: wsi neighbours -w court")
    corpus = reader.open(sources)
    thesaurus = wsi.Thesaurus.of(corpus, measure=measure, jobs=reader.jobs)
    entries, problems = [], []
    for target in targets:
        try:
            entries.append(_entry(thesaurus, thesaurus.headword(target), number))
        except WsiError as error:
            problems.append(str(error))
    if not entries:
        raise WsiError(" ".join(problems[:5]))
    for problem in problems:
        log.warning("%s", problem)
    if as_json:
        print_json({"measure": measure, "words": entries})
    else:
        _print_entries(entries)


def _entry(thesaurus: "Thesaurus", word: str, number: int) -> dict[str, Any]:
    found = [
        {"word": other, "similarity": score, "features": thesaurus.shared_features(word, other)}
        for other, score in thesaurus.neighbours(word, number)
    ]
    return {"word": word, "neighbours": found}


def _print_entries(entries: list[dict[str, Any]]) -> None:
    from rich.table import Table

    for entry in entries:
        table = Table(plain(entry["word"]), "Similarity", "Shared features", box=None)
        for near in entry["neighbours"]:
            features = plain(" | ".join(near["features"]))
            table.add_row(plain(near["word"]), f"{near['similarity']:.3f}", features)
        console().print(table, "")


def graph(
    run: options.Run,
    word: Annotated[str | None, Argument(help="Default: the run's only word.")] = None,
    format_: Annotated[
        str | None,
        Option("--format", help="graphml or edges. Default: edges for .tsv, .txt and .abc."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new file. Default: standard output.")
    ] = None,
) -> None:
    """Export the graph, tree or committees behind a word's senses."""
    import wsi
    from wsi.report.graphs import graph_text
    from wsi.work.writing import replacing, require_new

    if output:
        require_new(output)
    inventory = wsi.load(run)
    if word is None and len(inventory) > 1:
        raise WsiError(f"Name one of the run's words: {', '.join(list(inventory)[:30])}.")
    is_list = output and output.suffix.lower() in (".tsv", ".txt", ".abc")
    found = inventory.graph(next(iter(inventory)) if word is None else word)
    text = graph_text(found, (format_ or ("edges" if is_list else "graphml")).lower())
    if output:
        with replacing(output) as draft:
            draft.write_text(text, "utf-8")
    else:
        echo(text, nl=False)
