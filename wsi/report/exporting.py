"""An inventory in the formats that other programs read."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np
import polars as pl

from wsi.corpus.keys import Key, one_field, write_key
from wsi.errors import WsiError, unknown
from wsi.inventory.inventory import Inventory
from wsi.inventory.sheets import sheet_text
from wsi.report.dictionary import dictionary
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import WordSpace, unit
from wsi.work.writing import replacing

if TYPE_CHECKING:
    import datasets

_USAGE_TEXTS: dict[str, Callable[[pl.DataFrame], str]] = {
    "csv": lambda usages: sheet_text(usages, ","),
    "tsv": lambda usages: sheet_text(usages, "\t"),
    "jsonl": lambda usages: "".join(
        json.dumps(row) + "\n" for row in usages.fill_nan(None).iter_rows(named=True)
    ),
}
_USAGE_FILES: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "parquet": lambda usages, path: usages.write_parquet(path),
    "dataset": lambda usages, path: to_dataset(usages).save_to_disk(path),
    "key": lambda usages, path: write_key(_key(usages), path),
}
SENSE_TEXTS: dict[str, Callable[[Inventory], str]] = {
    "json": lambda inventory: json.dumps(inventory.as_json(), indent=1) + "\n",
    "markdown": dictionary,
    "vectors": lambda inventory: _word2vec_text(sense_vectors(inventory)),
}
FORMATS = (*_USAGE_TEXTS, *_USAGE_FILES, *SENSE_TEXTS)
_SUFFIXES = {"md": "markdown", "vec": "vectors", "ndjson": "jsonl"}


def export(
    inventory: Inventory, path: str | Path, *, format: str | None = None, words: Sequence[str] = ()
) -> Path:
    """Write a new file, or for `dataset` a folder. By default the name's ending gives the format.

    Usages go as `csv`, `tsv`, `jsonl`, `parquet`, `dataset` or a SemEval `key`; senses as `json`,
    `markdown` or word2vec `vectors`.
    """
    path = Path(path)
    format = format_of(path, format)
    if path.exists():  # It may be a sheet that holds a day's corrections.
        raise WsiError(f"{path} exists already. Remove it, or choose another name.")
    inventory = only(inventory, words)
    if format not in SENSE_TEXTS:
        return write_usages(inventory.usages, path, format)
    return _write_text(as_text(inventory, format), path, "utf-8")


def write_usages(usages: pl.DataFrame, path: Path, format: str) -> Path:
    if format in _USAGE_TEXTS:  # Excel takes a sheet for UTF-8 only if it starts with the mark.
        encoding = "utf-8" if format == "jsonl" else "utf-8-sig"
        return _write_text(_USAGE_TEXTS[format](usages), path, encoding)
    with replacing(path) as draft:
        _USAGE_FILES[format](usages, draft)
    return path


def as_text(inventory: Inventory, format: str) -> str:
    if format in _USAGE_FILES:
        raise WsiError(f"The format {format} is not printed. Name a new file with -o.")
    if format in _USAGE_TEXTS:
        return _USAGE_TEXTS[format](inventory.usages)
    return SENSE_TEXTS[format](inventory)


def _write_text(text: str, path: Path, encoding: str) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(text.encode(encoding, "replace"))
    return path


def format_of(path: Path | None, format: str | None) -> str:
    name = (format or (path.suffix[1:] if path else "csv")).lower()
    if (name := _SUFFIXES.get(name, name)) in FORMATS:
        return name
    if format:
        raise unknown("format", format, FORMATS)
    raise WsiError(f"The name {path} shows no format. Give --format: {', '.join(FORMATS)}.")


def only(inventory: Inventory, words: Sequence[str]) -> Inventory:
    """The inventory of some words; of all, if none is named."""
    if not words:
        return inventory
    names = [inventory[word].word for word in words]
    usages = inventory.usages.filter(pl.col("word").is_in(names))
    return replace(inventory, words={name: inventory.words[name] for name in names}, usages=usages)


def to_dataset(usages: pl.DataFrame) -> "datasets.Dataset":
    import datasets

    return datasets.Dataset.from_polars(usages)


def _key(usages: pl.DataFrame) -> Key:
    rows = usages.select("word", "id", "sense").drop_nulls().iter_rows()
    return Key.from_rows((one_field(w), one_field(id_), _token(sense)) for w, id_, sense in rows)


def _token(sense: str) -> str:
    """What keys and vector files reserve is escaped as in a URL, so that ids stay unique."""
    return re.sub(r"[\s/!]", lambda found: quote(found[0], safe=""), sense)


def sense_vectors(inventory: Inventory) -> dict[str, np.ndarray]:
    """Each sense's mean context, in one word space for all words and methods.

    What all contexts share is taken off, or any two senses would be much alike.
    """
    contexts = inventory.contexts(inventory.usages)
    space = inventory.space or WordSpace.of(next(iter(contexts.values())).corpus)
    usual = unit(np.exp(-space.rarity) * space.rarity @ space.topics)
    vectors = {}
    for name, table in inventory.by_word().items():
        word, encoded = (
            inventory.words[name],
            SecondOrder().encode(contexts.pop(name), lambda: space),
        )
        labels = word.labels(table)
        for place, sense in enumerate(word.ids):
            mean = encoded[labels == place].mean(axis=0)
            vectors[sense] = unit(mean - (mean @ usual) * usual)
    return vectors


def _word2vec_text(vectors: dict[str, np.ndarray]) -> str:
    lines = [f"{len(vectors)} {len(next(iter(vectors.values())))}"]
    lines += [" ".join([_token(s), *(f"{x:.5f}" for x in row)]) for s, row in vectors.items()]
    return "\n".join(lines) + "\n"
