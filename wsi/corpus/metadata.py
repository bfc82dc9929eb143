"""The names and metadata of documents as columns."""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

Document = tuple[str, dict[str, Any]]  # Its name and its metadata.
Fields = dict[str, set[str]]  # The kinds of value that each field has.

COLUMNS = ("id", "word", "document", "line", "start", "end", "left", "target", "right")
_RESERVED = {*COLUMNS, "pos", "sense", "probability", "sense_key", "possibly_new", "reason"}


def fields_of(documents: Iterable[Document]) -> Fields:
    kinds = dict.fromkeys(
        (key, _kind(value)) for _, metadata in documents for key, value in metadata.items()
    )
    fields: Fields = {key: set() for key, _ in kinds}
    for key, kind in kinds:
        fields[key] |= {kind} - {"NoneType"}
    return fields


def _kind(value: Any) -> str:
    return "huge" if type(value) is int and abs(value) >= 2**63 else type(value).__name__


def documents_table(documents: list[Document], fields: Fields | None = None) -> pl.DataFrame:
    """A row for each."""
    fields = fields_of(documents) if fields is None else fields
    columns = {"document": pl.Series([name for name, _ in documents], dtype=pl.String)}
    for key, kinds in fields.items():
        name = key
        while name in _RESERVED or name in columns or (name != key and name in fields):
            name = f"document_{name}"
        columns[name] = _column([metadata.get(key) for _, metadata in documents], kinds)
    return pl.DataFrame(columns)


def _column(values: list[Any], kinds: set[str]) -> pl.Series:
    """Values of one simple type keep it; nested and mixed ones become text."""
    if kinds in ({"int"}, {"bool"}):
        return pl.Series(values, dtype=pl.Int64 if "int" in kinds else pl.Boolean)
    if "float" in kinds and kinds <= {"int", "float"}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    texts = [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    return pl.Series(texts, dtype=pl.String)
