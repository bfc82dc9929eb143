"""The benchmarks that are tables: a user's own, RUSSE, SemCor-WSI, DWUG and CoarseWSD-20.

Each `read_` function returns None for a path that is not in its format.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from wsi.corpus.benchmarks.benchmark import (
    DICTIONARY_MEASURES,
    Benchmark,
    Instance,
    absent,
    files,
    instance_at,
    opening,
    target_finder,
    target_span,
    the_one,
)
from wsi.corpus.files import open_text
from wsi.corpus.keys import Key, key_field
from wsi.corpus.tables import Row, read_rows
from wsi.corpus.text.language import Language, fold
from wsi.errors import WsiError

WORD_COLUMNS = ("word", "lemma")
_CONTEXT_COLUMNS = ("context", "sentence", "text")
SENSE_COLUMNS = ("sense", "label", "gold")

_GOLD, _PREDICTED = "gold_sense_id", "predict_sense_id"
_RUSSE_HEADER = (["context_id"], ["word"], [_GOLD], ["context"])

SEMCOR_WSI_MEASURES = ("bcubed", "ari_polysemous", "v_measure", "paired_f")
_PARTS_OF_SPEECH = {"N": ".n", "V": ".v", "J": ".a", "R": ".r"}

_EXCLUDED_CLUSTER = "-1"
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*"(?![^\t\n])')

COARSEWSD_USAGES = 500  # A word's, drawn from its training and test sentences together.


class Record(NamedTuple):
    """One instance as a table gives it. The sense and the target's offsets may be empty."""

    place: str  # The file and line, for messages.
    id: str
    word: str
    sense: str
    context: str
    offsets: str


def find_tables(path: Path, *columns: Collection[str]) -> list[Path]:
    """Return the file, or the folder's files, whose header has a name from each of `columns`."""

    def is_header(line: str) -> bool:
        cells = {cell.strip(' "') for cell in re.split("[\t,;|]", line.lower())}
        return all(cells.intersection(names) for names in columns)

    return [file for file in files(path) if any(map(is_header, opening(file).splitlines()))]


def from_records(
    name: str,
    path: Path | str,
    records: Iterable[Record],
    language: str,
    measures: Sequence[str] = Benchmark.measures,
) -> Benchmark:
    """Make a benchmark. A record without a sense is an instance to label, but is not scored."""
    rows = list(_checked(records))
    gold = Key.from_rows((row.word, row.id, row.sense.strip()) for row in rows).answered()
    if not gold:
        raise WsiError(f"{path} has no gold senses. Give a file in which they are filled in.")

    def instances() -> Iterator[Instance]:
        finder = cache(target_finder)
        for row in rows:
            span = target_span(row.context, row.offsets, finder(row.word, language))
            yield instance_at(row.id, row.word, row.context, span)

    return Benchmark(name, gold, instances, measures)


def _checked(records: Iterable[Record]) -> Iterator[Record]:
    places: dict[tuple[str, str], str] = {}
    for record in records:
        for column in ("word", "id", "context"):
            if not getattr(record, column).strip():
                raise WsiError(f"{record.place}: there is no {column}. Add it, or delete the row.")
        first = places.setdefault((record.word, record.id), record.place)
        if first != record.place:
            raise WsiError(f"{record.place}: '{record.id}' is also the id at {first}. Change one.")
        yield record


def read_own_table(path: Path, language: str) -> Benchmark | None:
    """Read a table of word, context and sense, with perhaps `id` and offsets `start` and `end`."""
    tables = find_tables(path, WORD_COLUMNS, _CONTEXT_COLUMNS, SENSE_COLUMNS)
    if not tables:
        return None
    table = the_one(tables, path)
    lines = read_rows(table, expect=WORD_COLUMNS + _CONTEXT_COLUMNS + SENSE_COLUMNS)
    rows = ((f"{table}, line {line}", row) for line, row in lines)
    return from_records(table.name, table, _own_table_records(rows, Language(language)), language)


def read_frame(frame: Any, language: str) -> Benchmark:
    """Read a polars or pandas data frame that has the columns of a user's own table."""
    import polars as pl

    table = frame if isinstance(frame, pl.DataFrame) else pl.from_pandas(frame)
    table = table.rename(str.lower)
    if not all(
        {*names} & {*table.columns} for names in (WORD_COLUMNS, _CONTEXT_COLUMNS, SENSE_COLUMNS)
    ):
        raise WsiError(f"The data frame has {table.columns}. Give word, context and sense.")
    known = {*WORD_COLUMNS, *_CONTEXT_COLUMNS, *SENSE_COLUMNS, "id", "start", "end"}.intersection(
        table.columns
    )
    records = table.select(*known).cast(pl.String).fill_null("").to_dicts()
    rows = ((f"Row {number}", row) for number, row in enumerate(records))
    name = "The data frame"
    return from_records(name, name, _own_table_records(rows, Language(language)), language)


def _own_table_records(rows: Iterable[tuple[str, Row]], language: Language) -> Iterator[Record]:
    seen: Counter[str] = Counter()
    spellings: dict[str, str] = {}

    def as_first_typed(text: str) -> str:
        """Spreadsheets capitalise what people type, so `Money` is the sense `money`."""
        return spellings.setdefault(fold(key_field(text)), key_field(text))

    for place, row in rows:
        word = key_field(cell(row, WORD_COLUMNS))
        word = word if language.capitalises_nouns else as_first_typed(word)
        seen[word] += 1
        id_ = key_field(row.get("id", f"{word}.{seen[word]}"))
        sense, context = as_first_typed(cell(row, SENSE_COLUMNS)), cell(row, _CONTEXT_COLUMNS)
        yield Record(place, id_, word, sense, context, _offsets(row, place))


def _offsets(row: Row, place: str) -> str:
    cells = [re.sub(r"[.,]0+$", "", row.get(column, "").strip()) for column in ("start", "end")]
    if all(cells) and not all(map(str.isdecimal, cells)):
        raise WsiError(f"{place}: start and end are {cells}. Give whole numbers, or none.")
    return ":".join(cells)


def cell(row: Row, names: Sequence[str]) -> str:
    """Return the row's cell under the first of these names that it has."""
    return next((row[name] for name in names if name in row), "")


def read_russe(path: Path, language: str) -> Benchmark | None:
    """Read a RUSSE table. Of several in a folder, it is the one with gold senses and no answers."""
    tables = find_tables(path, *_RUSSE_HEADER)
    if not tables:
        return None
    labelled = [table for table in tables if _is_filled(table, _GOLD)] or tables
    unanswered = [table for table in labelled if not _is_filled(table, _PREDICTED)]
    table = the_one(unanswered or labelled, path)
    return from_records("RUSSE", table, _russe_records(table, _GOLD), language)


def read_answers(path: Path) -> Key | None:
    """Read a system's answers from a RUSSE table."""
    if not path.is_file() or not find_tables(path, *_RUSSE_HEADER):
        return None
    if not _is_filled(path, _PREDICTED):
        raise WsiError(f"{path} holds no answers. Fill in its column {_PREDICTED}.")
    return Key.from_rows((row.word, row.id, row.sense) for row in _russe_records(path, _PREDICTED))


def _is_filled(table: Path, column: str) -> bool:
    return any(record.sense for record in _russe_records(table, column))


def _russe_records(table: Path, column: str) -> Iterator[Record]:
    for line, row in read_rows(table, expect=[_GOLD]):
        id_, word = key_field(row["context_id"]), key_field(row["word"])
        sense, offsets = row.get(column, "").strip(), row.get("positions", "")
        yield Record(f"{table}, line {line}", id_, word, sense, row["context"], offsets)


def read_semcor_wsi(path: Path, language: str) -> Benchmark | None:
    """Read SemCor-WSI. It has no ids, so each word's instances are numbered from 1."""
    tables = find_tables(path, ["sentence"], ["lemma"], ["lexsn"], ["pos"])
    if not tables:
        return None
    table = the_one(tables, path)
    return from_records(
        "SemCor-WSI", table, _semcor_wsi_records(table), language, SEMCOR_WSI_MEASURES
    )


def _semcor_wsi_records(table: Path) -> Iterator[Record]:
    seen: Counter[str] = Counter()
    for line, row in read_rows(table, expect=["lexsn"]):
        word = key_field(row["lemma"]) + _PARTS_OF_SPEECH.get(row["pos"].strip()[:1].upper(), "")
        seen[word] += 1
        id_, sentence = f"{word}.{seen[word]}", row["sentence"].replace("_", " ")
        offsets = row.get("position", "")
        yield Record(f"{table}, line {line}", id_, word, row["lexsn"], sentence, offsets)


def read_dwug(path: Path, language: str) -> Benchmark | None:
    """Read a DWUG folder, without the uses that its annotators excluded."""
    uses = files(path / "data", "*/uses.?sv")
    if not uses:
        return None
    clusters = files(path / "clusters/opt", "*.?sv") or files(path / "clusters", "*.?sv")
    if not clusters:
        raise absent(path, "the gold clusters (clusters/opt)")
    by_word = {fold(file.stem): file for file in clusters}
    records = (
        record
        for file in uses
        for record in _dwug_records(file, by_word.get(fold(file.parent.name)))
    )
    return from_records("DWUG", path, records, language)


def _dwug_records(uses: Path, clusters: Path | None) -> Iterator[Record]:
    rows = _dwug_rows(clusters, "identifier", "cluster") if clusters else []
    senses = {key_field(row["identifier"]): _cluster(row["cluster"]) for _, row in rows}
    for line, row in _dwug_rows(uses, "identifier", "lemma", "context"):
        # The English set writes `plane_nn` and `tip_vb`.
        word = re.sub(r"_(?:(n)n|(v)b)$", r".\1\2", key_field(row["lemma"]))
        id_, offsets = key_field(row["identifier"]), row.get("indexes_target_token", "")
        if (sense := senses.get(id_, "")) != _EXCLUDED_CLUSTER:
            yield Record(f"{uses}, line {line}", id_, word, sense, row["context"], offsets)


def _cluster(cell: str) -> str:
    """Normalise a cluster's number, which a spreadsheet may have saved as `-1.0`."""
    try:
        return f"{float(cell.replace('−', '-')):.15g}"
    except ValueError:
        return cell.strip()


def _has_csv_quotes(table: Path) -> bool:
    """Whether quotes are syntax, as when a program saved the table. As published they are text."""
    with open_text(table) as stream:
        text = stream.read()
    has_syntax = '""' in text or text.startswith('"')
    return "\t" not in text or (has_syntax and '"' not in _QUOTED_CELL.sub("", text))


def _dwug_rows(table: Path, *columns: str) -> Iterator[tuple[int, Row]]:
    for line, row in read_rows(table, expect=columns, quoting=_has_csv_quotes(table)):
        if missing := [column for column in columns if column not in row]:
            raise WsiError(f"{table} has no column '{missing[0]}'. Use the published file.")
        yield line, row


def read_coarsewsd(path: Path, language: str) -> Benchmark | None:
    """Read CoarseWSD-20, or one word's folder of it. The draw of usages is always the same."""
    if not path.is_dir():
        return None
    folders = [folder for folder in [path, *sorted(path.glob("*/"))] if _coarsewsd_parts(folder)]
    if not folders:
        return None
    records = []
    for folder in folders:
        every = list(_coarsewsd_records(folder))
        drawn = random.Random(0).sample(range(len(every)), min(len(every), COARSEWSD_USAGES))
        records += [every[row] for row in sorted(drawn)]
    measures = (*DICTIONARY_MEASURES, "ari", "bcubed", "supervised_recall")
    return from_records("CoarseWSD-20", path, records, language, measures)


def _coarsewsd_parts(folder: Path) -> list[str]:
    return [part for part in ("train", "test") if (folder / f"{part}.data.txt").is_file()]


def _coarsewsd_records(folder: Path) -> Iterator[Record]:
    word, names = f"{key_field(folder.resolve().name)}.n", _class_names(folder / "classes_map.txt")
    for part in _coarsewsd_parts(folder):
        data, gold = folder / f"{part}.data.txt", folder / f"{part}.gold.txt"
        if not gold.is_file():
            raise absent(folder, gold.name)
        sentences, labels = _filled_lines(data), _filled_lines(gold)
        if len(sentences) != len(labels):
            raise WsiError(
                f"{data} has {len(sentences):,} lines, but {gold.name} has {len(labels):,}. "
                "Give one label for each sentence, and no header."
            )
        for number, (line, text) in enumerate(sentences):
            place, (position, *tokens) = f"{data}, line {line}", text.split()
            if not position.isdecimal() or int(position) >= len(tokens):
                raise WsiError(
                    f"{place}: '{position[:40]}' is not the number of a token. Begin each line "
                    "with the target's number, from 0, and a tab."
                )
            end = len(" ".join(tokens[: int(position) + 1]))
            offsets, label = f"{end - len(tokens[int(position)])}:{end}", labels[number][1]
            id_, sense = f"{word}.{part}.{number + 1}", key_field(names.get(label, label))
            yield Record(place, id_, word, sense, " ".join(tokens), offsets)


def _class_names(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    with open_text(path) as text:
        try:
            return {number: str(name) for number, name in json.load(text).items()}
        except (ValueError, AttributeError):
            raise WsiError(f"{path} is not a JSON object. Use the published file.") from None


def _filled_lines(path: Path) -> list[tuple[int, str]]:
    with open_text(path) as text:
        return [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()]
