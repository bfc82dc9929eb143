"""What `wsi tag` and `wsi disambiguate` do with their table of usages."""

import logging
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wsi.errors import WsiError
from wsi.report.progress import clear_progress
from wsi.report.streams import tolerant
from wsi.text import counted
from wsi.work.writing import require_new

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("wsi")

_SUFFIXES = (".parquet", ".jsonl", ".csv", ".tsv", ".key")
FILE = f"a new {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]} file"
Output = Annotated[Path | None, Option("--output", "-o", help=f"Write {FILE}.")]


def check(output: Path | None, *, or_folder: bool = False) -> None:
    known = (*_SUFFIXES, "") if or_folder else _SUFFIXES
    if output and output.suffix.lower() not in known:
        folder = ", or a new folder without a dot in its name" if or_folder else ""
        raise WsiError(f"Cannot write {output}. Name {FILE}{folder}.")
    if output:
        require_new(output)


def deliver(
    usages: "pl.DataFrame | Iterable[pl.DataFrame]",
    output: Path | None,
    as_json: bool,
    uncertain: Collection[str] = (),
) -> None:
    """Write or print one table, or a stream of them. `uncertain` is as for `print_concordance`."""
    import polars as pl

    from wsi.report.exporting import json_rows, write_usages
    from wsi.report.senses import print_concordance

    count = 0

    def printed(table: pl.DataFrame) -> pl.DataFrame:
        nonlocal count
        if as_json and len(table):
            clear_progress()
            stream.write((",\n" if count else '{"usages": [\n') + ",\n".join(json_rows(table)))
        elif not output:
            print_concordance(table.iter_rows(named=True), uncertain)
        count += len(table)
        return table

    # With a file to write, the stream of tables must go on after a reader has closed the pipe.
    stream = tolerant(sys.stdout) if output else sys.stdout
    tables = map(printed, [usages] if isinstance(usages, pl.DataFrame) else usages)
    if output:
        write_usages(tables, output, output.suffix[1:].lower())
    for _ in tables:
        pass
    if as_json:
        print("\n]}" if count else '{"usages": []}')
    report(count, output)


def report(count: int, output: Path | None) -> None:
    if output:
        log.warning("Wrote %s to %s", counted(count, "usage"), output)
    elif not count:
        log.warning("None of the words occurs in the text.")
