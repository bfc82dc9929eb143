"""An inventory in the formats that other programs read."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import networkx
import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Key, one_field, write_key
from wsi.errors import WsiError, unknown
from wsi.inventory.inventory import Inventory, Names
from wsi.inventory.sheets import no_formula, sheet_text
from wsi.inventory.word import Word
from wsi.report.privacy import public, public_table
from wsi.report.senses import FORMS_SHOWN
from wsi.runtime.atomic import replacing, require_new
from wsi.runtime.parquet import write_tables
from wsi.text import markdown_text, plain
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import WordSpace, unit

if TYPE_CHECKING:
    import datasets

Tables = Iterable[pl.DataFrame]  # One or more, with the same columns.

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_USAGE_TEXTS = (*_SEPARATORS, "jsonl")
_USAGE_FILES: dict[str, Callable[[Tables, Path], object]] = {
    "parquet": write_tables,
    "dataset": lambda tables, path: to_dataset(pl.concat(tables)).save_to_disk(path),
    "key": lambda tables, path: write_key(_key(tables), path),
}
_SUFFIXES = {"md": "markdown", "vec": "vectors", "ndjson": "jsonl"}

GRAPH_FORMATS = ("graphml", "edges")
_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


def dictionary(inventory: Inventory) -> str:
    entries = [_entry(inventory.words[name], table) for name, table in inventory.by_word().items()]
    return "\n\n".join([*entries, f"Corpus: {markdown_text(inventory.settings['corpus'])}."]) + "\n"


def _entry(word: Word, table: pl.DataFrame) -> str:
    entry, labels = word.entry, word.labels(table)
    forms = ", ".join(list(entry.forms)[:FORMS_SHOWN])
    lines = [
        f"## {markdown_text(entry.word)}",
        "",
        f"{entry.summary}. Forms: {markdown_text(forms)}.",
    ]
    for place, sense in enumerate(entry):
        facts = {"Keywords": ", ".join(sense.keywords), "WordNet": sense.verdict}
        for title, found in zip(("Before", "After"), word.collocates(labels, place), strict=False):
            facts[f"{title} it"] = ", ".join(collocate.word for collocate in found)
        lines += ["", f"{place + 1}. **{markdown_text(sense.id)}** ({sense.share:.0%})"]
        lines += [f"    - {title}: {markdown_text(text)}" for title, text in facts.items() if text]
        for example in sense.examples:
            left, target, right, source = map(markdown_text, vars(example).values())
            lines.append(f"    - “{left}**{target}**{right}” ({source})")
    return "\n".join(lines)


SENSE_TEXTS: dict[str, Callable[[Inventory], str]] = {
    "json": lambda inventory: json.dumps(inventory.as_json(), indent=1) + "\n",
    "markdown": dictionary,
    "vectors": lambda inventory: _word2vec_text(sense_vectors(inventory)),
}
FORMATS = (*_USAGE_TEXTS, *_USAGE_FILES, *SENSE_TEXTS)


def export(
    inventory: Inventory, path: str | Path, *, format: str | None = None, words: Names = None
) -> Path:
    """Write a new file, or for `dataset` a folder. By default the name's ending gives the format.

    Usages go as `csv`, `tsv`, `jsonl`, `parquet`, `dataset` or a SemEval `key`; senses as `json`,
    `markdown` or word2vec `vectors`.
    """
    path = Path(path)
    format = format_of(path, format)
    require_new(path)  # It may be a sheet that holds a day's corrections.
    inventory = inventory.only(words)
    if format in SENSE_TEXTS:
        return _write_text(as_text(inventory, format), path, "utf-8")
    return write_usages(map(public_table, inventory.samples.batches()), path, format, run=inventory)


def write_usages(tables: Tables, path: Path, format: str, *, run: Inventory | None = None) -> Path:
    if format in _USAGE_TEXTS:  # Excel takes a sheet for UTF-8 only if it starts with the mark.
        encoding = "utf-8" if format == "jsonl" else "utf-8-sig"
        return _write_text(_usage_text(tables, format, run), path, encoding)
    with replacing(path) as draft:
        _USAGE_FILES[format](tables, draft)
    return path


def as_text(inventory: Inventory, format: str) -> Iterable[str]:
    """The export, piece by piece."""
    if format in _USAGE_FILES:
        raise WsiError(f"The format {format} is not printed. Name a new file with -o.")
    if format in _USAGE_TEXTS:
        return _usage_text(map(public_table, inventory.samples.batches()), format, inventory)
    return [SENSE_TEXTS[format](public(inventory))]


def json_rows(table: pl.DataFrame) -> Iterator[str]:
    return map(json.dumps, table.fill_nan(None).iter_rows(named=True))


def _usage_text(tables: Tables, format: str, run: Inventory | None) -> Iterator[str]:
    for number, table in enumerate(tables):
        if format in _SEPARATORS:
            yield sheet_text(table, _SEPARATORS[format], header=not number, run=run)
        else:
            yield "".join(f"{row}\n" for row in json_rows(table))


def _write_text(pieces: Iterable[str], path: Path, encoding: str) -> Path:
    with (
        replacing(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as out,
    ):
        out.writelines(pieces)
    return path


def format_of(path: Path | None, format: str | None) -> str:
    name = (format or (path.suffix[1:] if path else "csv")).lower()
    if (name := _SUFFIXES.get(name, name)) in FORMATS:
        return name
    if format:
        raise unknown("format", format, FORMATS)
    raise WsiError(f"The name {path} shows no format. Give --format: {', '.join(FORMATS)}.")


def to_dataset(usages: pl.DataFrame) -> "datasets.Dataset":
    import datasets

    return datasets.Dataset.from_polars(public_table(usages))


def _key(tables: Tables) -> Key:
    rows = (row for table in tables for row in table["word", "id", "sense"].drop_nulls().rows())
    return Key.from_rows((one_field(w), one_field(id_), _token(sense)) for w, id_, sense in rows)


def _token(sense: str) -> str:
    """What keys and vector files reserve is escaped as in a URL, so that ids stay unique."""
    return re.sub(r"[\s/!]", lambda found: quote(found[0], safe=""), sense)


def sense_vectors(inventory: Inventory) -> dict[str, np.ndarray]:
    """Each sense's mean context, in one word space for all words and methods.

    What all contexts share is taken off, or any two senses would be much alike.
    """
    space = inventory.space or WordSpace.of(_all_contexts(inventory))
    usual = unit(np.exp(-space.rarity) * space.rarity @ space.topics)
    vectors = {}
    for table in inventory.samples.batches():
        own = table.partition_by("word", as_dict=True)
        for name, usages in inventory.contexts(table).items():
            word, encoded = inventory.words[name], SecondOrder().encode(usages, lambda: space)
            labels = word.labels(own[name,])
            for place, sense in enumerate(word.ids):
                mean = encoded[labels == place].mean(axis=0)
                vectors[sense] = unit(mean - (mean @ usual) * usual)
    return vectors


def _all_contexts(inventory: Inventory) -> Corpus:
    return next(iter(inventory.contexts(inventory.usages).values())).corpus


def _word2vec_text(vectors: dict[str, np.ndarray]) -> str:
    lines = [f"{len(vectors)} {len(next(iter(vectors.values())))}"]
    lines += [" ".join([_token(s), *(f"{x:.5f}" for x in row)]) for s, row in vectors.items()]
    return "\n".join(lines) + "\n"


def graph_text(graph: networkx.Graph, format: str = "graphml") -> str:
    """GraphML with all attributes, or a tab-separated line for each edge: two ends and a number."""
    if format not in GRAPH_FORMATS:
        raise unknown("graph format", format, GRAPH_FORMATS)
    graph = networkx.relabel_nodes(graph, _inert)
    if format == "graphml":
        for _, attributes in graph.nodes(data=True):
            attributes.update({k: _inert(v) for k, v in attributes.items() if isinstance(v, str)})
        return "\n".join(networkx.generate_graphml(graph, named_key_ids=True)) + "\n"
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(
        (no_formula(first), no_formula(second), *attributes.values())
        for first, second, attributes in graph.edges(data=True)
    )
    return text.getvalue()


def _inert(text: object) -> str:
    return plain(str(text)).translate(_NOT_XML)
