"""Diachronic word usage graphs: for each word, a table of uses and a table of their clusters."""

import re
from collections.abc import Iterator
from pathlib import Path

from wsi.corpus.benchmarks.benchmark import Benchmark
from wsi.corpus.benchmarks.layout import absent, files
from wsi.corpus.benchmarks.tabular import Record, from_records
from wsi.corpus.files import open_text
from wsi.corpus.keys import one_field
from wsi.corpus.language import fold
from wsi.corpus.tables import Row, read_rows
from wsi.errors import WsiError

_EXCLUDED = "-1"
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*"(?![^\t\n])')


def read(path: Path, language: str) -> Benchmark | None:
    """Uses that the annotators excluded are left out."""
    uses = files(path / "data", "*/uses.?sv")
    if not uses:
        return None
    clusters = files(path / "clusters/opt", "*.?sv") or files(path / "clusters", "*.?sv")
    if not clusters:
        raise absent(path, "the gold clusters (clusters/opt)")
    by_word = {fold(file.stem): file for file in clusters}
    records = (
        record for file in uses for record in _records(file, by_word.get(fold(file.parent.name)))
    )
    return from_records("DWUG", path, records, language)


def _records(uses: Path, clusters: Path | None) -> Iterator[Record]:
    rows = _rows(clusters, "identifier", "cluster") if clusters else []
    senses = {one_field(row["identifier"]): _cluster(row["cluster"]) for _, row in rows}
    for line, row in _rows(uses, "identifier", "lemma", "context"):
        # The English set writes `plane_nn` and `tip_vb`.
        word = re.sub(r"_(?:(n)n|(v)b)$", r".\1\2", one_field(row["lemma"]))
        id_, offsets = one_field(row["identifier"]), row.get("indexes_target_token", "")
        if (sense := senses.get(id_, "")) != _EXCLUDED:
            yield Record(f"{uses}, line {line}", id_, word, sense, row["context"], offsets)


def _cluster(cell: str) -> str:
    """The cluster's number, also after a data frame or a spreadsheet has written it `-1.0`."""
    try:
        return f"{float(cell.replace('−', '-')):.15g}"
    except ValueError:
        return cell.strip()


def _is_saved_again(table: Path) -> bool:
    """In the published tables quotes are plain text. Other programs save them as syntax."""
    with open_text(table) as stream:
        text = stream.read()
    has_syntax = '""' in text or text.startswith('"')
    return "\t" not in text or (has_syntax and '"' not in _QUOTED_CELL.sub("", text))


def _rows(table: Path, *columns: str) -> Iterator[tuple[int, Row]]:
    for line, row in read_rows(table, expect=columns, quoting=_is_saved_again(table)):
        if missing := [column for column in columns if column not in row]:
            raise WsiError(f"{table} has no column '{missing[0]}'. Use the published file.")
        yield line, row
