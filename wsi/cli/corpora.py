"""wsi index, wsi cache, wsi neighbours and wsi graph"""

import logging
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import wsi
from wsi.cli import options
from wsi.cli.options import Reader, with_reader
from wsi.errors import WsiError, unknown
from wsi.report.terminal import console, print_json
from wsi.runtime.cache import KINDS, CacheEntry, cache_folder, clear, entries, size_limit, tidy
from wsi.runtime.files import replacing, require_new
from wsi.text import counted, in_bytes, plain

log = logging.getLogger("wsi")


@with_reader
def index(
    sources: options.Sources,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The index's folder. Default: the cache.")
    ] = None,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Tokenise a corpus once. Its index is accepted wherever a corpus is."""
    corpus = reader.open(sources, index=output)
    if corpus.is_temporary:
        raise WsiError("The index of a stream is not cached. Name a folder for it with -o.")
    if as_json:
        counts = {"documents": corpus.documents, "tokens": corpus.tokens}
        print_json({"index": str(corpus.folder), "language": corpus.language.code, **counts})
    else:
        size = f"{counted(corpus.documents, 'document')}, {counted(corpus.tokens, 'token')}"
        console().print(plain(f"{corpus.folder}: {size}"), soft_wrap=True)


def cache(
    action: Annotated[str, Argument(help="show or clear.")] = "show",
    kinds: Annotated[
        list[str] | None, Argument(metavar="[KIND]...", help="Only these kinds. Default: all.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show what the cache holds, or clear it. All of it can be made again.

    \b
    wsi cache
    wsi cache clear
    wsi cache clear words tags
    """
    action, kinds = action.lower(), [kind.lower() for kind in kinds or ()]
    if action not in ("show", "clear"):
        raise unknown("action", action, ["show", "clear"])
    folder, limit = cache_folder().absolute(), size_limit()
    if folder.exists() and not folder.is_dir():
        raise WsiError(f"The cache {folder} is not a folder. Set WSI_CACHE to one.")
    if strays := [kind for kind in kinds if kind not in KINDS]:
        raise unknown("kind", strays[0], KINDS)
    if action == "show":
        tidy()
    found = [entry for entry in entries() if not kinds or entry.kind in kinds]
    found.sort(key=lambda entry: (entry.kind, -entry.size, entry.path))
    if action == "clear":
        is_gone = {entry.path: clear(entry) for entry in found}
        for entry in found:
            if not is_gone[entry.path]:
                log.warning("Kept %s, which is in use.", entry.path)
        found = [entry for entry in found if is_gone[entry.path]]

    size = sum(entry.size for entry in found)
    if as_json:
        totals = {"cache": str(folder), "bytes": size, "limit": limit}
        print_json(totals | {"entries": list(map(_as_json, found))})
        return
    total = f"{counted(len(found), 'item')}, {in_bytes(size)}"
    if action == "clear":
        echo(plain(f"Cleared {total}, from {folder}"))
    else:
        echo(plain(f"The cache is {folder}: {total}"))
        echo(f"Its limit is {in_bytes(limit)}. WSI_CACHE_LIMIT sets another.")
        _print_cache(found)


def _last_use(entry: CacheEntry) -> datetime:
    return datetime.fromtimestamp(int(entry.last_use)).astimezone()


def _as_json(entry: CacheEntry) -> dict[str, Any]:
    what = {"kind": entry.kind, "about": entry.about, "path": str(entry.path)}
    return what | {"bytes": entry.size, "last_use": _last_use(entry).isoformat()}


def _print_cache(found: list[CacheEntry]) -> None:
    """Print the cache's entries by kind. The subject comes last, since it may be long."""
    if found:
        echo(f"\n{'Kind':<12}{'Size':>9}  {'Last use':<16}  Of")
    for kind in dict.fromkeys(entry.kind for entry in found):
        alike = [entry for entry in found if entry.kind == kind]
        for entry in alike:
            when = f"{_last_use(entry):%Y-%m-%d %H:%M}"
            echo(plain(f"{kind:<12}{in_bytes(entry.size):>9}  {when}  {entry.about}"))
        if len(alike) > 1:
            echo(f"{'  together':<12}{in_bytes(sum(entry.size for entry in alike)):>9}")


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
    targets = options.targets(words, words_file, language=reader.language)
    if not targets:
        raise WsiError("Name a word with -w, as in: wsi neighbours -w court")
    corpus = reader.open(sources)
    thesaurus = wsi.Thesaurus.of(corpus, measure=measure, jobs=reader.jobs)
    entries, problems = [], []
    for target in targets:
        try:
            entries.append(_neighbours_of(thesaurus, thesaurus.headword(target), number))
        except WsiError as error:
            problems.append(str(error))
    if not entries:
        raise WsiError(" ".join(problems[:5]))
    for problem in problems:
        log.warning("%s", problem)
    if as_json:
        print_json({"measure": measure, "words": entries})
    else:
        _print_neighbours(entries)


def _neighbours_of(thesaurus: "wsi.Thesaurus", word: str, number: int) -> dict[str, Any]:
    found = [
        {"word": other, "similarity": score, "features": thesaurus.shared_features(word, other)}
        for other, score in thesaurus.neighbours(word, number)
    ]
    return {"word": word, "neighbours": found}


def _print_neighbours(entries: list[dict[str, Any]]) -> None:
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
    from wsi.report.exporting import graph_text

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
