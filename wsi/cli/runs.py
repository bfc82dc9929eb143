"""wsi induce, wsi show and wsi tag"""

import logging
import sys
from collections.abc import Collection, Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import wsi
from wsi.cli import options
from wsi.cli.options import Reader, Run, with_reader
from wsi.errors import WsiError, unknown
from wsi.report.terminal import (
    MANY_WORDS,
    clear_progress,
    ignoring_closed_pipe,
    print_concordance,
    print_entries,
    print_json,
    print_overview,
)
from wsi.runtime.files import locked, require_new
from wsi.text import counted

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("wsi")

_SUFFIXES = (".parquet", ".jsonl", ".csv", ".tsv", ".key")
FILE = f"a new {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]} file"
Output = Annotated[Path | None, Option("--output", "-o", help=f"Write {FILE}.")]

_WORDS_SHOWN = 20  # Of a whole vocabulary.
_LITTLE_TEXT = 2_000_000  # Tokens.


def check_output(output: Path | None, *, or_folder: bool = False) -> None:
    """Raise an error unless `output` is None, or a new name with the ending of a known format."""
    known = (*_SUFFIXES, "") if or_folder else _SUFFIXES
    if output and output.suffix.lower() not in known:
        folder = ", or a new folder without a dot in its name" if or_folder else ""
        raise WsiError(f"Cannot write {output}. Name {FILE}{folder}.")
    if output:
        require_new(output)


def write_or_print(
    usages: "Iterable[pl.DataFrame]",
    output: Path | None,
    as_json: bool,
    uncertain: Collection[str] = (),
) -> None:
    """Write tables of usages to `output`, or print them. Senses in `uncertain` get a mark."""
    from wsi.report.exporting import json_rows, write_usages

    count = 0

    def printed(table: "pl.DataFrame") -> "pl.DataFrame":
        nonlocal count
        if as_json and len(table):
            clear_progress()
            stream.write((",\n" if count else '{"usages": [\n') + ",\n".join(json_rows(table)))
        elif not output:
            print_concordance(table.iter_rows(named=True), uncertain)
        count += len(table)
        return table

    # With a file to write, the stream of tables must go on after a reader has closed the pipe.
    stream = ignoring_closed_pipe(sys.stdout) if output else sys.stdout
    tables = map(printed, usages)
    if output:
        write_usages(tables, output, output.suffix[1:].lower())
    for _ in tables:
        pass
    if as_json:
        print("\n]}" if count else '{"usages": []}')
    _report_count(count, output)


def _report_count(count: int, output: Path | None) -> None:
    if output:
        log.warning("Wrote %s to %s", counted(count, "usage"), output)
    elif not count:
        log.warning("None of the words occurs in the text.")


@with_reader
def induce(
    sources: options.SourcesOrSample = None,
    words: options.Words = None,
    words_file: options.WordsFile = None,
    all_words: Annotated[
        bool, Option("--all", help="Every content word that has --min-count usages.")
    ] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Keep the N most clearly ambiguous words.")
    ] = None,
    candidates: Annotated[
        int | None, Option(min=1, help="For --top: among this many frequent words. Default: 1,000.")
    ] = None,
    add_form: Annotated[
        list[str] | None, Option(metavar="WORD=FORM", help="Count this form too. Repeatable.")
    ] = None,
    exclude_form: Annotated[
        list[str] | None, Option(metavar="WORD=FORM", help="Leave this form out. Repeatable.")
    ] = None,
    method: Annotated[str, Option("--method", "-m", help="How to find senses.")] = "default",
    settings: options.Settings = None,
    model: options.Model = None,
    senses: options.Senses = None,
    granularity: options.Granularity = "medium",
    output: Annotated[
        Path | None, Option("--output", "-o", help="The run's folder. Default: new in outputs/.")
    ] = None,
    discard_edits: Annotated[
        bool, Option("--discard-edits", help="Replace the run there even if it has edits.")
    ] = False,
    background: Annotated[
        str | None, Option(metavar="CORPUS", help="A larger corpus for the word space.")
    ] = None,
    vectors: options.Vectors = "lsa",
    window: options.Window = 20,
    dimensions: options.Dimensions = None,
    sample: Annotated[int, Option(min=1, help="Fit each word on at most this many usages.")] = 2000,
    keep: Annotated[
        int | None,
        Option(
            min=1, help="Save this many of them for each word. Default: all, or 200 with --all."
        ),
    ] = None,
    min_count: Annotated[int, Option(min=1, help="Skip words with fewer usages.")] = 5,
    seed: options.Seed = 0,
    fields: options.Fields = None,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Find the senses of words, print them, and save the run."""
    from wsi.induction.methods import get_method
    from wsi.inventory.storage import check_destination
    from wsi.report.explorer import write_pages

    # Mistakes are caught before the long work.
    changes = options.method_settings(settings, model)
    uses_model = hasattr(get_method(method, changes), "prepare")
    space = wsi.SpaceSettings(vectors=vectors, window=window, dimensions=dimensions)
    targets = options.targets(words, words_file, add_form, exclude_form, language=reader.language)
    if output:
        check_destination(output, discard_edits=discard_edits)

    corpus = reader.open_unparsed(sources)
    prints_early = uses_model and not (as_json or top or all_words)

    def print_early(entry: "wsi.Entry") -> None:
        with redirect_stdout(ignoring_closed_pipe(sys.stdout)):  # The run must still be saved.
            print_entries([entry])

    inventory = wsi.induce(
        corpus,
        targets or None,
        all_words=all_words,
        top=top,
        candidates=candidates,
        method=method,
        settings=changes,
        senses=senses,
        granularity=granularity,
        spacy=reader.spacy,
        background=background,
        space=space,
        sample=sample,
        keep=keep,
        min_count=min_count,
        seed=seed,
        jobs=reader.jobs,
        on_entry=print_early if prints_early else None,
    )
    with options.destination(output, corpus.name, "run") as run, locked(run):
        inventory.save(run, discard_edits=discard_edits)
        log.warning("Saved the run in %s", run)
        write_pages(inventory, run, fields)
    if as_json:
        print_json({"run": str(run), **inventory.as_json()})
    elif all_words and not top and len(inventory) > _WORDS_SHOWN:
        print_overview(inventory.only(inventory.most_ambiguous(_WORDS_SHOWN)).values())
        log.warning(
            "These are the %d most ambiguous of %s words. `wsi show` has all.",
            _WORDS_SHOWN,
            f"{len(inventory):,}",
        )
    elif not prints_early:
        print_entries(inventory.values())
    if method.lower() == "default" and corpus.tokens < _LITTLE_TEXT and sources and not background:
        log.warning("With so little text, -m substitutes (a language model) finds better senses.")


def show(
    run: Run,
    word: Annotated[str | None, Argument(help="Only this word.")] = None,
    concordance: Annotated[
        bool, Option("--concordance", "-c", help="A line for each usage, by sense.")
    ] = False,
    sense: Annotated[
        str | None, Option(help="The concordance of a sense or subsense, or of `unassigned`.")
    ] = None,
    limit: Annotated[int, Option(min=0, help="Lines for each sense; 0 for all.")] = 20,
    granularity: options.View = None,
    as_json: options.Json = False,
) -> None:
    """Show a run's senses again, or a concordance."""
    import polars as pl

    words = [word] if word else None
    inventory = options.view(run, granularity, words).only(words)
    if not (concordance or sense):
        if as_json:
            print_json(inventory.as_json())
        else:
            (print_overview if len(inventory) > MANY_WORDS else print_entries)(inventory.values())
        return
    lines = (
        table.sort("probability", descending=True, maintain_order=True)[: limit or None]
        for table in _usages_by_sense(inventory, sense)
    )
    if as_json:
        print_json(inventory.as_json() | {"usages": pl.concat(lines).fill_nan(None).to_dicts()})
    else:
        print_concordance(row for table in lines for row in table.iter_rows(named=True))


def _usages_by_sense(inventory: "wsi.Inventory", wanted: str | None) -> "Iterable[pl.DataFrame]":
    """Yield the usages of each sense and the unassigned ones, or only those that are `wanted`."""
    import polars as pl

    from wsi.inventory.word import NO_SENSE

    is_known = False
    for name, table in inventory.samples.items():
        ids, stem = inventory.outline[name][1], name.replace(" ", "_")
        groups = {id_: pl.col("sense") == id_ for id_ in ids}
        if wanted:
            subsenses = table["subsense"].drop_nulls().unique()
            groups |= {id_: pl.col("subsense") == id_ for id_ in subsenses}
        for id_, condition in (groups | {NO_SENSE: pl.col("sense").is_null()}).items():
            if not wanted or id_ in (wanted, f"{stem}.{wanted}"):
                is_known = True
                yield table.filter(condition)
    if not is_known:
        known = [id_ for _, ids in inventory.outline.values() for id_ in ids]
        raise unknown("sense", wanted, known[:30])


@with_reader
def tag(
    run: Run,
    sources: options.Sources,
    words: options.OnlyWords = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=f"Write {FILE}, or a new folder of Parquet parts."),
    ] = None,
    granularity: options.View = None,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Label every usage of a run's words in new text."""
    check_output(output, or_folder=not as_json)
    inventory = options.view(run, granularity, words)
    names = [inventory[word].word for word in words or ()]
    corpus = inventory.open(*sources, words=names, **reader.keywords)
    if output and output.suffix.lower() in ("", ".parquet") and not as_json:
        _report_count(
            inventory.tag_to_parquet(corpus, output, words=names, jobs=reader.jobs), output
        )
    else:
        printed = (names or inventory) if inventory.mapping and not (output or as_json) else ()
        uncertain = {
            sense.id for name in printed for sense in inventory[name] if sense.is_uncertain
        }
        usages = inventory.tag_batches(corpus, words=names, jobs=reader.jobs)
        write_or_print(usages, output, as_json, uncertain)
