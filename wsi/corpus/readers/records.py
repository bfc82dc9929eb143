"""Records, which are texts with metadata: the rows of tables, data frames and data sets.

This module picks the column that holds the text, and makes a document of each row.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from wsi.corpus.documents import Block, Document, in_pieces
from wsi.corpus.files import InputFile
from wsi.corpus.notices import Notice, notify
from wsi.corpus.tables import column_name, parse_rows
from wsi.errors import WsiError

Rows = Sequence[Mapping[str, Any]]
Records = Iterable[tuple[int, Any]]  # A line or row number, and a string or a mapping.
Features = Mapping[str, Any]  # The column types of a `datasets` data set, as a dict.
Labels = dict[str, list[str]]  # The names of each column's classes.

TABLE_OPENING = re.compile(r'(?i)([\w" -]{0,30}[,;\t])+"?text"?([,;\t][\w" -]{1,30})*\n')
CHUNK = 1 << 18  # About this many characters of a file's records are handed on at once.
RECORD_WEIGHT = 500  # The weight of a record, besides that of its text.

# The usual names of the text column, in order of preference.
USUAL_NAMES = ("text", "content", "body", "sentence", "context", "article", "document")
_WHOLE_TEXT = re.compile(r"(full|main|article|body)?[ _-]?(text|content|body|article|document)")
_WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_CUT_OFF = re.compile(r"\[?(…|\.\.\.).{0,40}\Z", re.DOTALL)  # A link may follow the ellipsis.
_MIN_WORD_GAPS = 3  # Running text has at least this many in a cell, on average.
_FAR_LONGER_FACTOR = 3  # A column this many times as long may win over one with a usual name.
_SAMPLE_RECORDS = 50  # The text column is chosen by this many records.
_CELL_CHARACTERS = 20_000  # A column is judged by this much of each cell.


_MEDIA = ("Audio", "Image", "Video", "Pdf", "Nifti")  # Column types that are not read.
# The colons of a Windows drive and of a slice divide nothing.
_HF_PATH = re.compile(r"hf:(?://)?((?:[A-Za-z]:[\\/])?[^:]*)(?::([^:\[]*)(?=:|$))?(?::(.*))?", re.S)
_SLICED_SPLIT = re.compile(r"([^\[\]+]+)\[(\d*):(\d*)\]")


class NoTextError(WsiError):
    """The records hold no running text at all."""


def choose_text_column(rows: Rows, named: str | None, source: str) -> str:
    """Return the `named` column, or else the one that holds the running text in these rows.

    Raises `NoTextError` if none does. `source` names the table in messages.
    """
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if named and column_name(named) in columns:
        return column_name(named)
    running = running_text(rows)
    if not named:
        if usual := next((name for name in USUAL_NAMES if name in columns), None):
            return _usual_or_longer(rows, usual, running, source)
        total = sum(_word_gaps(rows, column) for column in columns)
        # A column name of many words is really the first row of a table without a header.
        if running and _word_gaps(rows, running[0]) > 0.7 * total and len(running[0].split()) < 6:
            return running[0]
    if named:
        problem = f"has no column '{named}'"
    elif running[1:]:
        problem = f"has running text in both '{running[0]}' and '{running[1]}'"
    else:
        problem = "has no column that is plainly the text"
    raise (WsiError if running else NoTextError)(
        f"{source} {problem}. Its columns are: {', '.join(columns)[:300]}. "
        "Name one with --text-column; a table needs a header row."
    )


def running_text(rows: Rows) -> list[str]:
    """Return the columns that hold running text, the longest first."""
    columns = dict.fromkeys(column for row in rows for column in row)
    lengths = {column: _word_gaps(rows, column) for column in columns}
    running = [column for column in columns if lengths[column] >= _MIN_WORD_GAPS * len(rows)]
    return sorted(running, key=lambda column: -lengths[column])


def _usual_or_longer(rows: Rows, usual: str, running: list[str], source: str) -> str:
    """Prefer the longest column if the one with a usual name holds only headlines or stubs."""
    if not running or _word_gaps(rows, running[0]) <= _word_gaps(rows, usual):
        return usual
    longer = running[0]
    is_far_longer = _word_gaps(rows, longer) > _FAR_LONGER_FACTOR * _word_gaps(rows, usual)
    is_headline = usual not in running or bool(_WHOLE_TEXT.fullmatch(longer))
    wins = _is_stub(rows, usual, longer) or (is_far_longer and is_headline)
    if not wins and not is_far_longer:
        return usual
    chosen, other = (longer, usual) if wins else (usual, longer)
    action = f"Took the text from '{chosen}', not '{other}', in"
    notify(Notice(action, "table", source, remedy="--text-column names another column."))
    return chosen


def _is_stub(rows: Rows, short: str, long: str) -> bool:
    """Whether one column nearly always holds the opening of the other."""
    pairs = [(_CUT_OFF.sub("", _cell(row, short)).strip(), _cell(row, long)) for row in rows]
    opens = [text.lstrip().startswith(stub) for stub, text in pairs if stub]
    return sum(opens) > 0.8 * len(opens)


def _word_gaps(rows: Rows, column: str) -> float:
    """Count the gaps between a column's words. Without spaces, two characters are a word."""
    texts = [_cell(row, column).strip() for row in rows]
    return sum(text.count(" ") + len(_WITHOUT_SPACES.findall(text)) / 2 for text in texts)


def _cell(row: Mapping[str, Any], column: str) -> str:
    cell = row.get(column)
    if column in USUAL_NAMES and isinstance(cell, list):  # Sentences or tokens.
        cell = " ".join(part for part in cell if isinstance(part, str))
    return cell[:_CELL_CHARACTERS] if isinstance(cell, str) else ""


class Chunk(NamedTuple):
    """Consecutive records, perhaps not yet parsed. `records` must pickle."""

    size: int  # In characters or bytes.
    rows: int
    records: Callable[[], Records]
    unit: str = "line"  # What a record's number counts.

    @property
    def weight(self) -> int:
        """The estimated cost of indexing the records."""
        return self.size + self.rows * RECORD_WEIGHT


class _Source(NamedTuple):
    name: str  # Empty for texts in memory.
    unit: str

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}" if self.name else f"Item {number} of the corpus"


def in_chunks(records: Iterable[tuple[int, Any, int]], unit: str = "line") -> Iterator[Chunk]:
    """Gather parsed records into chunks. Each comes as (number, record, length)."""
    gathered, size = [], 0
    for number, record, length in records:
        gathered.append((number, record))
        size += length
        if size + len(gathered) * RECORD_WEIGHT > CHUNK:
            yield Chunk(size, len(gathered), partial(iter, gathered), unit)
            gathered, size = [], 0
    yield Chunk(size, len(gathered), partial(iter, gathered), unit)


def in_blocks(chunks: Iterator[Chunk], name: str, text_column: str | None) -> Iterator[Block]:
    """Choose the text column by the first records, and yield a block for each chunk."""
    seen, head = [], list[tuple[int, Any]]()
    while len(head) < _SAMPLE_RECORDS and (chunk := next(chunks, None)):
        seen.append(chunk)
        head += islice(chunk.records(), _SAMPLE_RECORDS - len(head))
    if head:
        source = _Source(name, seen[0].unit)
        column = _find_text_column(head, source, text_column)
        for chunk in chain(seen, chunks):
            yield Block(chunk.weight, partial(_documents, chunk.records, source, column))


def from_records(records: Records, name: str, text_column: str | None) -> Iterator[Document]:
    """Yield the documents of records that are in memory. `name` is their source's, or empty."""
    records, source = iter(records), _Source(name, "item")
    if head := list(islice(records, _SAMPLE_RECORDS)):
        column = _find_text_column(head, source, text_column)
        yield from _documents(partial(chain, head, records), source, column)


def _documents(records: Callable[[], Records], source: _Source, column: str) -> Iterator[Document]:
    """Yield a document for each record with text, named by its `id` or else by its number."""
    for number, record in records():
        fields = _fields(record, source, number)
        if column not in fields:
            raise WsiError(f"{source.place(number)}: no '{column}' field. Mend or remove it.")
        text = fields.pop(column)
        if isinstance(text, list) and all(isinstance(part, str) for part in text):
            text = " ".join(text)
        if text is None or text != text:  # A data frame marks missing text as NaN.
            continue
        if not isinstance(text, str):
            raise WsiError(
                f"{source.place(number)}: '{column}' holds {type(text).__name__}, not text. "
                "Mend it, or name another column with --text-column."
            )
        label = fields.get("id")
        if label in (None, ""):
            label = f"{source.name}:{number}" if source.name else number
        yield from in_pieces(str(label), [text], fields)


def _fields(record: Any, source: _Source, number: int) -> dict[str, Any]:
    if (
        record is None
        or isinstance(record, str)
        or (isinstance(record, float) and record != record)
    ):
        return {"text": record}
    if not isinstance(record, Mapping):
        raise WsiError(
            f"{source.place(number)}: expected a text or an object with a text field, "
            f"but found {type(record).__name__}."
        )
    return {column_name(str(key)): value for key, value in record.items()}


def _find_text_column(head: Records, source: _Source, named: str | None) -> str:
    head = list(head)
    try:
        rows = [_fields(record, source, number) for number, record in head]
    except WsiError as error:
        has_text = any(isinstance(record, str | Mapping) for _, record in head)
        raise (error if has_text else NoTextError(error)) from None
    return choose_text_column(rows, named, source.name or "The corpus")


def read_table(file: InputFile) -> Iterator[Block]:
    """Yield a document for each row of a CSV or other delimited file."""
    return table_blocks(file.text, file.name, file.text_column)


def table_blocks(lines: Iterable[str], name: str, text_column: str | None) -> Iterator[Block]:
    """Parse a table's lines into blocks.

    This is not left to workers, because a row's end can be found only by reading from the start.
    """
    expect = [column_name(text_column)] if text_column else USUAL_NAMES
    rows = parse_rows(lines, name, expect=expect)
    chunks = in_chunks((number, row, sum(map(len, row.values()))) for number, row in rows)
    return in_blocks(chunks, name, text_column)


def object_rows(source: Any) -> Records:
    """Number the rows of a list, a pandas, polars or Arrow table, or a `datasets` data set."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    elif hasattr(source, "iter_rows"):
        source = source.iter_rows(named=True)
    elif hasattr(source, "to_batches"):
        source = chain.from_iterable(batch.to_pylist() for batch in source.to_batches())
    elif isinstance(source, Mapping):  # Named texts, or the splits of a data set.
        source = chain.from_iterable(
            [{"id": key, "text": part}] if isinstance(part, str) else _data_set_rows(part)
            for key, part in source.items()
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise WsiError(
            f"Cannot read a corpus from {type(source).__name__}. "
            "Give a path, a list of strings, a data frame or a data set."
        )
    return enumerate(_data_set_rows(source))


def _data_set_rows(source: Any) -> Iterable[Any]:
    """Return the rows of a `datasets` data set without its media, and with its class names."""
    if not hasattr(source, "select_columns") or not getattr(source, "features", None):
        return source
    types = source.features.to_dict()
    labels = class_labels(types)
    if media := media_columns(types):
        # Removing them would not do: a stream decodes a column before it removes it.
        source = source.select_columns([column for column in types if column not in media])
    return (with_label_names(row, labels) for row in source.with_format(None))


def from_hub(address: str, text_column: str | None) -> Iterator[Document]:
    """Stream the documents of `hf:NAME[:CONFIGURATION[:SPLIT]]`, from the hub or a folder."""
    parts = _HF_PATH.fullmatch(address)
    assert parts
    path, configuration, split = parts.groups()
    folder = Path(path).expanduser()
    if os.environ.get("WSI_OFFLINE") and not folder.is_dir():
        raise WsiError(
            f"The data set {path} is no folder on this computer, and WSI_OFFLINE is set. "
            "Unset it, or download the data set and name its folder."
        )
    name = address.replace(path, folder.name, 1) if folder.is_absolute() else address
    rows = _hub_rows(address, str(folder) if folder.is_dir() else path, configuration, split)
    return from_records(rows, name, text_column)


def _hub_rows(address: str, path: str, configuration: str | None, split: str | None) -> Records:
    start, stop = 0, None
    if sliced := _SLICED_SPLIT.fullmatch(split or ""):
        split, start, stop = sliced[1], int(sliced[2] or 0), int(sliced[3]) if sliced[3] else None
    try:
        yield from islice(object_rows(_load_data_set(path, configuration, split)), start, stop)
    except Exception as error:  # The library passes on whatever its loaders and the network raise.
        raise WsiError(
            f"Cannot read the data set {address} ({error}). "
            "Check its name and the network; the form is hf:NAME:CONFIGURATION:SPLIT."
        ) from None


def _load_data_set(path: str, configuration: str | None, split: str | None) -> Any:
    import datasets

    # Percentages, rows counted from the end and sums of splits need the whole data set.
    streaming = not re.search(r"[\[+]", split or "")
    was_offline = datasets.config.HF_HUB_OFFLINE
    if os.environ.get("WSI_OFFLINE"):  # Or the library would report even a folder's use.
        datasets.config.HF_HUB_OFFLINE = True
    try:
        return datasets.load_dataset(
            path, configuration or None, split=split or None, streaming=streaming
        )
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline


def media_columns(features: Features) -> list[str]:
    """Return the columns with sound or pictures, which are large and costly to decode."""
    return [column for column, feature in features.items() if _has_media(feature)]


def _has_media(feature: Any) -> bool:
    if isinstance(feature, Mapping):
        return feature.get("_type") in _MEDIA or any(map(_has_media, feature.values()))
    return isinstance(feature, list) and any(map(_has_media, feature))


def class_labels(features: Features) -> Labels:
    """Return the class names of each column that holds class numbers, or lists of them."""
    labels = {}
    for column, feature in features.items():
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(item, Mapping) and item.get("_type") == "ClassLabel" and item.get("names"):
            labels[column] = item["names"]
    return labels


def with_label_names(row: dict[str, Any], labels: Labels) -> dict[str, Any]:
    """Return the row with class names in place of class numbers."""
    named = {key: _class_name(row[key], names) for key, names in labels.items() if key in row}
    return row | named if named else row


def _class_name(label: Any, names: list[str]) -> Any:
    if isinstance(label, list):
        return [_class_name(each, names) for each in label]
    if not isinstance(label, int):
        return label
    return names[label] if 0 <= label < len(names) else None  # Unlabelled rows have -1.
