"""The names and metadata of documents as columns."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

Document = tuple[str, dict[str, Any]]  # Its name and its metadata.
Fields = dict[str, set[str]]  # The kinds of value that each field has.

COLUMNS = ("id", "word", "document", "line", "start", "end", "left", "target", "right")
_RESERVED = {*COLUMNS, "sense", "probability", "sense_key", "possibly_new", "reason"}


def fields_of(documents: Iterable[Document]) -> Fields:
    kinds = dict.fromkeys(
        (key, _kind(value)) for _, metadata in documents for key, value in metadata.items()
    )
    return joined({key: {kind} - {"NoneType"}} for key, kind in kinds)


def _kind(value: Any) -> str:
    return "huge" if type(value) is int and abs(value) >= 2**63 else type(value).__name__


def joined(parts: Iterable[Fields]) -> Fields:
    fields: Fields = {}
    for part in parts:
        for key, kinds in part.items():
            fields.setdefault(key, set()).update(kinds)
    return fields


def documents_table(documents: list[Document], fields: Fields | None = None) -> pa.Table:
    """A row for each. Tables that are to be put together need the `fields` of them all."""
    fields = fields_of(documents) if fields is None else fields
    columns = {"document": pa.array([name for name, _ in documents], pa.large_string())}
    for key, kinds in fields.items():
        name = key
        while name in _RESERVED or name in columns or (name != key and name in fields):
            name = f"document_{name}"
        columns[name] = _column([metadata.get(key) for _, metadata in documents], kinds)
    return pa.table(columns)


def _column(values: list[Any], kinds: set[str]) -> pa.Array:
    """Values of one simple type keep it; nested and mixed ones become text."""
    if kinds in ({"int"}, {"bool"}):
        return pa.array(values, pa.int64() if "int" in kinds else pa.bool_())
    if "float" in kinds and kinds <= {"int", "float"}:
        return pa.array([None if v is None else float(v) for v in values], pa.float64())
    texts = [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    return pa.array(texts, pa.large_string())
