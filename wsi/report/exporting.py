"""Write results in the formats that other programs read. A format is a row of `FORMATS`."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import networkx
import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Key, key_field, write_key
from wsi.corpus.search import find
from wsi.corpus.targets import Target, as_targets
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, unknown
from wsi.inventory.data import Names
from wsi.inventory.entry import Sense, percent
from wsi.inventory.inventory import Inventory
from wsi.inventory.sheets import no_formula, sheet_text
from wsi.inventory.word import Word
from wsi.report.privacy import public_inventory, public_table
from wsi.report.terminal import FORMS_SHOWN
from wsi.runtime.files import replacing, require_new
from wsi.runtime.folders import replacing_folder, write_manifest
from wsi.runtime.parquet import write_tables
from wsi.text import markdown_text, plain
from wsi.vectors.encoders import Encoder
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import WordSpace, unit

if TYPE_CHECKING:
    import datasets

Tables = Iterable[pl.DataFrame]  # One or more, with the same columns.

GRAPH_FORMATS = ("graphml", "edges")
_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


@dataclass(frozen=True, kw_only=True)
class Format:
    """A row of `FORMATS`. Exactly one of its three functions is set."""

    senses_text: Callable[[Inventory], str] | None = None
    usages_text: Callable[[Tables, Inventory | None], Iterable[str]] | None = None
    usages_file: Callable[[Tables, Path], object] | None = None
    encoding: str = "utf-8"
    endings: tuple[str, ...] = ()  # File endings that choose it, besides its own name.


def export(
    inventory: Inventory, path: str | Path, *, format: str | None = None, words: Names = None
) -> Path:
    """Write an inventory to a new file, or for `dataset` a folder, and return its path.

    Args:
        format: For usages `csv`, `tsv`, `jsonl`, `parquet`, `dataset` or a SemEval `key`; for
            senses `json`, `markdown` or word2vec `vectors`. By default the path's ending decides.
        words: Only these words.

    >>> import wsi
    >>> export(wsi.induce(words="apollo"), "apollo.md").read_text("utf-8").splitlines()[0]
    '## apollo'
    """
    path = Path(path)
    format = format_of(path, format)
    require_new(path)  # It may be a sheet that holds a day's corrections.
    inventory = inventory.only(words)
    if FORMATS[format].senses_text:
        return _write_text(as_text(inventory, format), path, FORMATS[format].encoding)
    return write_usages(map(public_table, inventory.samples.batches()), path, format, run=inventory)


def write_usages(tables: Tables, path: Path, format: str, *, run: Inventory | None = None) -> Path:
    """Write tables of usages to one file. A spreadsheet records the `run` that they come from."""
    chosen = FORMATS[format]
    if chosen.usages_text:
        return _write_text(chosen.usages_text(tables, run), path, chosen.encoding)
    assert chosen.usages_file, f"{format} holds senses"
    with replacing(path) as draft:
        chosen.usages_file(tables, draft)
    return path


def as_text(inventory: Inventory, format: str) -> Iterable[str]:
    """Return an export in a text format, in pieces, for printing."""
    chosen = FORMATS[format]
    if chosen.senses_text:
        return [chosen.senses_text(public_inventory(inventory))]
    if chosen.usages_text:
        return chosen.usages_text(map(public_table, inventory.samples.batches()), inventory)
    raise WsiError(f"The format {format} is not printed. Name a new file with -o.")


def _write_text(pieces: Iterable[str], path: Path, encoding: str) -> Path:
    with (
        replacing(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as out,
    ):
        out.writelines(pieces)
    return path


def format_of(path: Path | None, format: str | None) -> str:
    """Return the name of a format: the one given, or else that of the path's ending, or csv."""
    name = (format or (path.suffix[1:] if path else "csv")).lower()
    for known, row in FORMATS.items():
        if name in (known, *row.endings):
            return known
    if format:
        raise unknown("format", format, FORMATS)
    raise WsiError(f"The name {path} shows no format. Give --format: {', '.join(FORMATS)}.")


def _markdown(inventory: Inventory) -> str:
    """Return a dictionary with an entry for each word."""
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
    for heading, senses in entry.sections.items():
        lines += ["", f"### {heading}"] if heading else []
        for number, sense in enumerate(senses, 1):
            sides = word.collocates(labels, word.ids.index(sense.id))
            collocates = {
                title: ", ".join(collocate.word for collocate in found)
                for title, found in zip(("Before it", "After it"), sides, strict=False)
            }
            head, *details = _sense_lines(sense, collocates)
            lines += ["", f"{number}. {head}", *details]
    return "\n".join(lines)


def _sense_lines(sense: Sense, more_facts: dict[str, str]) -> list[str]:
    """Return a sense's first line, and a nested list of its details and subsenses."""
    facts = {
        relation.capitalize(): "; ".join(f"{pattern.text} ({pattern.count})" for pattern in own)
        for relation, own in sense.patterns_by_relation.items()
    }
    facts |= {"Keywords": ", ".join(sense.keywords), "WordNet": sense.verdict, **more_facts}
    share, label = markdown_text(percent(sense.share)), markdown_text(sense.label)
    lines = [f"**{markdown_text(sense.id)}** ({share}) {label}".rstrip()]
    lines += [f"    - {title}: {markdown_text(text)}" for title, text in facts.items() if text]
    for example in sense.examples:
        left, target, right, source = map(markdown_text, vars(example).values())
        lines.append(f"    - “{left}**{target}**{right}” ({source})")
    for subsense in sense.subsenses:
        head, *details = _sense_lines(subsense, {})
        lines += [f"    - {head}", *(f"    {line}" for line in details)]
    return lines


def json_rows(table: pl.DataFrame) -> Iterator[str]:
    """Return each row of a table as a JSON object."""
    return map(json.dumps, table.fill_nan(None).iter_rows(named=True))


def _json_lines(tables: Tables, run: Inventory | None) -> Iterator[str]:
    return ("".join(f"{row}\n" for row in json_rows(table)) for table in tables)


def _sheet(separator: str, tables: Tables, run: Inventory | None) -> Iterator[str]:
    return (sheet_text(t, separator, header=not n, run=run) for n, t in enumerate(tables))


def to_dataset(usages: pl.DataFrame) -> "datasets.Dataset":
    """Return a table of usages as a Hugging Face dataset, with absolute paths shortened."""
    import datasets

    return datasets.Dataset.from_polars(public_table(usages))


def _key(tables: Tables) -> Key:
    """Return a key, in which an unassigned usage has its nearest sense."""
    nearest = pl.coalesce(pl.selectors.by_name("sense", "nearest_sense", require_all=False))
    rows = (row for t in tables for row in t.select("word", "id", nearest).drop_nulls().rows())
    return Key.from_rows((key_field(w), key_field(id_), _escaped(sense)) for w, id_, sense in rows)


def _escaped(sense: str) -> str:
    """Escape, as in a URL, the characters that key and vector files reserve."""
    return re.sub(r"[\s/!]", lambda found: quote(found[0], safe=""), sense)


def sense_vectors(inventory: Inventory) -> dict[str, np.ndarray]:
    """Return each sense's mean context vector, in one word space for all words and methods.

    The component that all contexts share is removed, or any two senses would look alike.
    """
    if (space := inventory.space) is None:  # The words' contexts all lie in one corpus.
        space = WordSpace.of(next(iter(inventory.contexts(inventory.usages).values())).corpus)
    common = unit(np.exp(-space.rarity) * space.rarity @ space.topics)
    vectors = {}
    for table in inventory.samples.batches():
        own = table.partition_by("word", as_dict=True)
        for name, usages in inventory.contexts(table).items():
            word, encoded = inventory.words[name], SecondOrder().encode(usages, lambda: space)
            labels = word.labels(own[name,])
            for place, sense in enumerate(word.ids):
                mean = encoded[labels == place].mean(axis=0)
                vectors[sense] = unit(mean - (mean @ common) * common)
    return vectors


def usage_vectors(
    corpus: Any, word: str | Target, encoder: Encoder, *, sample: int | None = None, seed: int = 0
) -> np.ndarray:
    """Fit one of our encoders on a word's usages, and return a row for each of them.

    The rows are those of `find_usages` with the same `sample` and `seed`.

    >>> import wsi
    >>> len(usage_vectors(wsi.Corpus.sample(), "apollo", wsi.SecondOrder(), sample=50))
    50
    """
    corpus, [target] = Corpus.open(corpus), as_targets(word)
    [found] = find(corpus, [target], most=sample, seed=seed)
    if not len(found):
        raise WsiError(f"The corpus has no usage of '{target.name}'. Check the spelling.")
    usages = Usages(corpus, target.name, found.first, found.last)
    space = cache(partial(WordSpace.of, corpus))
    return encoder.fit(usages, space).encode(usages, space)


def _word2vec_text(vectors: dict[str, np.ndarray]) -> str:
    lines = [f"{len(vectors)} {len(next(iter(vectors.values())))}"]
    lines += [" ".join([_escaped(s), *(f"{x:.5f}" for x in row)]) for s, row in vectors.items()]
    return "\n".join(lines) + "\n"


FORMATS = {
    # Excel reads a sheet as UTF-8 only if it starts with a byte order mark.
    "csv": Format(usages_text=partial(_sheet, ","), encoding="utf-8-sig"),
    "tsv": Format(usages_text=partial(_sheet, "\t"), encoding="utf-8-sig"),
    "jsonl": Format(usages_text=_json_lines, endings=("ndjson",)),
    "parquet": Format(usages_file=write_tables),
    "dataset": Format(usages_file=lambda t, path: to_dataset(pl.concat(t)).save_to_disk(path)),
    "key": Format(usages_file=lambda tables, path: write_key(_key(tables), path)),
    "json": Format(senses_text=lambda run: json.dumps(run.as_json(), indent=1) + "\n"),
    "markdown": Format(senses_text=_markdown, endings=("md",)),
    "vectors": Format(senses_text=lambda run: _word2vec_text(sense_vectors(run)), endings=("vec",)),
}


@contextmanager
def output_folder(path: str | Path, kind: str) -> Iterator[Path]:
    """Yield an empty folder for a script's results, which moves to `path` if the block succeeds.

    It replaces only an earlier folder of the same `kind`, a word such as "study". Files that the
    user added to that folder are kept.
    """
    with replacing_folder(Path(path), kind) as draft:
        yield draft
        write_manifest(draft, kind, 1, {})


def graph_text(graph: networkx.Graph, format: str = "graphml") -> str:
    """Return a graph as `graphml`, or as `edges`: tab-separated lines of two nodes and a weight.

    >>> graph_text(networkx.Graph([("river", "shore", {"weight": 2})]), "edges").split()
    ['river', 'shore', '2']
    """
    if format not in GRAPH_FORMATS:
        raise unknown("graph format", format, GRAPH_FORMATS)
    graph = networkx.relabel_nodes(graph, _xml_safe)
    if format == "graphml":
        for _, attributes in graph.nodes(data=True):
            attributes |= {k: _xml_safe(v) for k, v in attributes.items() if isinstance(v, str)}
        return "\n".join(networkx.generate_graphml(graph, named_key_ids=True)) + "\n"
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(
        (no_formula(first), no_formula(second), *attributes.values())
        for first, second, attributes in graph.edges(data=True)
    )
    return text.getvalue()


def _xml_safe(text: object) -> str:
    return plain(str(text)).translate(_NOT_XML)
