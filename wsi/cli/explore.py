"""wsi report, wsi compare and wsi export"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import wsi
from wsi.cli import options
from wsi.cli.evaluate import Format, HowToPrint, print_tables
from wsi.errors import WsiError
from wsi.report.terminal import print_json
from wsi.runtime.files import locked
from wsi.runtime.folders import COMPARISON, REPORT, is_placeholder, kind_of

log = logging.getLogger("wsi")

PageFile = Annotated[
    Path | None, Option("--output", "-o", help="The page's file. Default: in the run's folder.")
]


def report(
    run: Annotated[Path, Argument(help="A run's folder, or an evaluation's.")],
    output: PageFile = None,
    words: options.OnlyWords = None,
    usages: Annotated[
        int | None, Option(min=0, help="Lines for each word; 0 for all. Default: a mailable page.")
    ] = None,
    top: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="The N most ambiguous words; 0 for all. Default: all, or 300 of over 2,000.",
        ),
    ] = None,
    granularity: options.View = None,
    fields: options.Fields = None,
    as_json: options.Json = False,
) -> None:
    """Write the explorer: one HTML file that works offline and can be mailed."""
    from wsi.report.explorer import explore, save_page, write_page

    path = _page_file(output, run, REPORT)
    has_options = bool(words or fields or granularity) or usages is not None or top is not None
    with locked(run):  # An edit in between would leave the page out of date.
        if kind_of(run) == "evaluation":
            from wsi.report.scorecard import saved_scorecard

            if has_options:
                raise WsiError(
                    f"{run} is an evaluation. "
                    "--word, --usages, --top, --granularity and --fields are for runs."
                )
            log.warning("Wrote %s", saved_scorecard(run).save(path))
        else:
            inventory = options.view(run, granularity)
            if is_placeholder(path) and not (output or has_options):
                write_page(inventory, path)
            else:
                page = explore(inventory, words=words, usages=usages, top=top, fields=fields)
                save_page(page, path, "Wrote")
            if is_placeholder(run / COMPARISON) and not output:
                write_page(wsi.load(run), run / COMPARISON)
    if as_json:
        print_json({"report": str(path)})


def compare(
    run: options.Run,
    by: Annotated[
        str, Option(metavar="FIELD", help="A metadata field, folder, document or pos. Required.")
    ] = "",
    groups: Annotated[
        list[str] | None, Option("--group", "-g", help="Only this value. Repeatable, in order.")
    ] = None,
    cuts: Annotated[
        list[str] | None,
        Option("--cut", help="Start a period at this number or date: 1990, 2021-04. Repeatable."),
    ] = None,
    step: Annotated[
        int | None, Option(min=1, help="Periods of this length: 10 for decades.")
    ] = None,
    date_order: Annotated[
        str | None, Option(help="dmy or mdy, for dates like 01/02/2020 if none shows which.")
    ] = None,
    unit: Annotated[
        str | None, Option(help="What the test shuffles: document, line or usage.")
    ] = None,
    min_count: Annotated[int, Option(min=1, help="The usages of a word that a group needs.")] = 5,
    limit: Annotated[int, Option(min=0, help="Words to print; 0 for all.")] = 40,
    output: PageFile = None,
    granularity: options.View = None,
    fields: options.Fields = None,
    seed: options.Seed = 0,
    format_: HowToPrint = Format.TERMINAL,
    as_json: options.Json = False,
) -> None:
    """Rank words by how the shares of their senses differ between years, genres or folders."""
    from wsi.report.explorer import explore, save_page
    from wsi.report.tables import change_tables

    with locked(run):  # An edit in between would leave the page out of date.
        inventory = options.view(run, granularity)
        found = wsi.compare(
            inventory,
            by,
            groups=groups or (),
            cuts=cuts or (),
            step=step,
            date_order=date_order,
            unit=unit,
            min_count=min_count,
            seed=seed,
        )
        page = explore(inventory, comparison=found, fields=fields)
        try:
            save_page(page, _page_file(output, run, COMPARISON), "The plots are in")
        finally:  # The ranking is worth having even where no page can be written.
            if as_json or format_ is Format.JSON:
                print_json(found.as_json())
            else:
                print_tables(change_tables(found, limit=limit or None), format_)


def _page_file(output: Path | None, run: Path, name: str) -> Path:
    return output if output and not output.is_dir() else (output or run) / name


def export(
    run: options.Run,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new file. Default: standard output.")
    ] = None,
    format_: Annotated[
        str | None,
        Option(
            "--format",
            help="Usages: csv, tsv, jsonl, parquet, dataset or key. Senses: json, markdown or "
            "vectors. Default: by the file's ending, or csv.",
        ),
    ] = None,
    words: options.OnlyWords = None,
    granularity: options.View = None,
) -> None:
    """Hand on a run's usages or senses, with its edits."""
    from wsi.report import exporting

    chosen = exporting.format_of(output, format_)
    inventory = options.view(run, granularity, words).only(words)
    if output:
        log.warning("Wrote %s", exporting.export(inventory, output, format=chosen))
    else:
        for piece in exporting.as_text(inventory, chosen):
            echo(piece, nl=False)
    if not exporting.FORMATS[chosen].senses_text and inventory.is_sampled:
        log.warning("These are the run's sample of the usages. `wsi tag` labels all of a corpus.")
