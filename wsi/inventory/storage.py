"""Saving an inventory as a run and loading it: a folder without pickles or the corpus.

The first half writes and reads the files, and the second turns a word into a row and back.
docs/runs.md describes the format.
"""

import json
import math
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, fields, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from wsi.corpus.targets import Target
from wsi.errors import WsiError
from wsi.induction.contract import Evidence
from wsi.induction.grammar import Grammar
from wsi.induction.methods import STORED_ENCODERS
from wsi.induction.tagger import Leaf, Referral, SenseTree, Tagger
from wsi.inventory.data import InventoryData, Outline, Samples
from wsi.inventory.diagnostics import Diagnostics
from wsi.inventory.entry import Entry, Sense, Skipped
from wsi.inventory.hierarchy import Hierarchy, cards_in
from wsi.inventory.word import Baseline, Edit, History, Revision, Step, Word
from wsi.runtime.cache import digest
from wsi.runtime.files import restrict
from wsi.runtime.folders import (
    MANIFEST,
    check_replaceable,
    kind_of,
    read_manifest,
    replacing_folder,
    unchanged,
    write_manifest,
)
from wsi.runtime.parquet import StoredTable, write_tables
from wsi.runtime.tasks import batched, run_tasks
from wsi.text import counted
from wsi.vectors.space import WordSpace

FORMAT = 5
_WORDS, _USAGES, _SPACE = "words.parquet", "usages.parquet", "space.npz"
_MAPPING, _EDITS, _UNDO = "wordnet.json", "edits.json", "undo.json"
_UNEDITED = "unedited-"  # Starts the names of the files that hold edited words as they were.
_WORDS_PER_ROW_GROUP = 128
_READ_ERRORS = (OSError, ValueError, KeyError, TypeError, BadZipFile, pl.exceptions.PolarsError)

Arrays = dict[str, np.ndarray]
Record = dict[str, Any]
_TAGGER_ARRAYS = ("prototypes", "offsets", "priors", "floors")
# A row of words.parquet: JSON for what people read, and bytes for the arrays.
SCHEMA: dict[str, Any] = {
    "word": pl.String,
    "target": pl.String,
    "senses": pl.List(pl.String),
    "rows": pl.Int64,  # Of the run's table of usages.
    "record": pl.String,
    "arrays": pl.Binary,
}


def save(inventory: InventoryData, folder: Path, *, discard_edits: bool = False) -> Path:
    """Save an inventory as a run, and return the folder. See `Inventory.save`."""
    history = inventory.history
    check_destination(folder, history, discard_edits=discard_edits)
    with replacing_folder(folder, "run") as draft:
        # Another process may have saved an edit while this one waited for its turn.
        check_destination(folder, history, discard_edits=discard_edits)
        umask = inventory.settings.get("umask", 0)
        restrict([draft], umask)
        _write_words(inventory, draft)
        if inventory.space:
            np.savez(draft / _SPACE, allow_pickle=False, **inventory.space.arrays())
        if history.edits:
            log = [list(map(vars, edit)) for edit in history.edits]
            (draft / _EDITS).write_text(json.dumps(log, ensure_ascii=False, indent=1), "utf-8")
            (draft / _UNDO).write_text(json.dumps(history.reversals), "utf-8")
            words = {name: word for name, (word, _) in history.originals.items()}
            tables = {name: table for name, (_, table) in history.originals.items()}
            samples = inventory.samples.replacing(tables).only(words)
            _write_words(replace(inventory, words=words, samples=samples), draft, _UNEDITED)
        skipped = [asdict(word) for word in inventory.skipped]
        write_manifest(draft, "run", FORMAT, {"settings": inventory.settings, "skipped": skipped})
        restrict(draft.iterdir(), umask)
    restrict([folder], umask)  # A folder that is replaced keeps its mode.
    return folder


def check_destination(
    folder: Path, history: History | None = None, *, discard_edits: bool = False
) -> None:
    """Raise an error if the folder is not a run's to take, or has edits that `history` lacks."""
    check_replaceable(folder, "run")
    if discard_edits or kind_of(folder) != "run" or not (folder / _EDITS).exists():
        return
    known = Counter(map(repr, [*history.edits, *history.undone] if history else []))
    try:
        missing = (Counter(map(repr, _read_edits(folder))) - known).total()
        lost = counted(missing, "edit") if missing else ""
    except _READ_ERRORS:
        lost = "edits"
    if lost:
        raise WsiError(
            f"The run {folder} holds {lost} that would be lost. Name another folder, "
            "or give --discard-edits (in Python, discard_edits=True)."
        )


def save_mapping(inventory: InventoryData, folder: Path) -> None:
    """Add the mapping to the run that the inventory came from. Its other files stay as they are."""
    manifest = read_manifest(folder, "run", FORMAT)
    with replacing_folder(folder, "run") as draft:
        for name in manifest.pop("files"):
            shutil.copy2(folder / name, draft / name)
        _write_mapping(inventory, draft / _MAPPING)
        write_manifest(draft, "run", manifest["format"], manifest)


def _write_words(inventory: InventoryData, folder: Path, prefix: str = "") -> None:
    samples = inventory.samples.only(name for name in inventory if name in inventory.samples)

    def rows(words: list[Word]) -> pl.DataFrame:
        own = [to_row(word, samples.sizes.get(word.target.name, 0)) for word in words]
        return pl.DataFrame(own, SCHEMA)

    groups = batched(inventory.words.values(), lambda _: 1, _WORDS_PER_ROW_GROUP)
    tables = {
        _USAGES: run_tasks(samples.read, [*samples.groups()] or [[]], None),
        _WORDS: map(rows, groups),
    }
    list(
        run_tasks(lambda name: write_tables(tables[name], folder / f"{prefix}{name}"), tables, None)
    )
    if inventory.mapping:
        _write_mapping(inventory, folder / f"{prefix}{_MAPPING}")


def _write_mapping(inventory: InventoryData, file: Path) -> None:
    mapped = (entry for entry in inventory.values() if entry.unattested is not None)
    words = {entry.word: entry.parts_as_json()[1] for entry in mapped}
    file.write_text(json.dumps({"settings": inventory.mapping, "words": words}), "utf-8")


def load[Run: InventoryData](folder: Path, cls: type[Run]) -> Run:
    """Open a saved run as an instance of `cls`. Its words and usages are read on demand."""
    manifest = read_manifest(folder, "run", FORMAT)
    with unchanged(folder, manifest):
        origin = folder.absolute(), stamp(folder)
        try:
            inventory = _read(folder, manifest, cls)
        except _READ_ERRORS as error:
            raise WsiError(
                f"The run {folder} is damaged ({error!r}). Copy or make it again."
            ) from None
    object.__setattr__(inventory, "origin", origin)
    return inventory


def _read[Run: InventoryData](folder: Path, manifest: Mapping[str, Any], cls: type[Run]) -> Run:
    inventory = _read_words(folder, manifest, cls)
    if _SPACE in manifest["files"]:
        with np.load(folder / _SPACE, allow_pickle=False) as stored:
            inventory = replace(inventory, space=WordSpace.from_arrays(dict(stored)))
    if _EDITS in manifest["files"]:
        old = _read_words(folder, manifest, cls, _UNEDITED)
        originals = {name: (old.words[name], table) for name, table in old.samples.items()}
        reversals = json.loads((folder / _UNDO).read_bytes()) if _UNDO in manifest["files"] else {}
        history = History(_read_edits(folder), originals, reversals=reversals)
        inventory = replace(inventory, history=history)
    return inventory


def stamp(folder: Path) -> str:
    """Return a hash that changes whenever a run is saved in the folder."""
    try:
        state = (folder / MANIFEST).stat()
    except OSError:
        return ""
    return digest([str(folder.resolve()), state.st_size, state.st_mtime_ns, state.st_ino])


def _read_words[Run: InventoryData](
    folder: Path, manifest: Mapping[str, Any], cls: type[Run], prefix: str = ""
) -> Run:
    files = {n.removeprefix(prefix): folder / n for n in manifest["files"] if n.startswith(prefix)}
    mapping = json.loads(files[_MAPPING].read_text("utf-8")) if _MAPPING in files else {}
    words: Mapping[str, Word]
    if manifest["format"] == 1:
        words, samples, skipped = _read_format_1(files, mapping.get("words", {}))
    else:
        words = _StoredWords(StoredTable(files[_WORDS]), mapping.get("words", {}))
        samples = _stored_samples(words.sizes(), StoredTable(files[_USAGES]))
        skipped = manifest["skipped"]
    if manifest["format"] < 4:
        samples = _with_new_columns(samples)
    absent = [Skipped(**word) for word in skipped]
    return cls(words, samples, manifest["settings"], None, absent, mapping.get("settings"))


def _with_new_columns(samples: Samples) -> Samples:
    """Add the columns that tables of usages lacked before format 4."""

    def read(words: Sequence[str]) -> pl.DataFrame:
        table, new = samples.read(words), ("subsense", "nearest_sense")
        table = table.rename({name: f"document_{name}" for name in new}, strict=False)
        before = table.columns[: table.get_column_index("probability") + 1]
        empty = (pl.lit(None, pl.String).alias(name) for name in new)
        return table.select(*before, *empty, pl.exclude(before))

    return Samples(samples.sizes, read)


def _read_edits(folder: Path) -> list[Edit]:
    log = json.loads((folder / _EDITS).read_text("utf-8"))
    return [[Step(**step) for step in edit] for edit in log]


def _stored_samples(sizes: Mapping[str, int], table: StoredTable) -> Samples:
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))

    def read(words: Sequence[str]) -> pl.DataFrame:
        return pl.concat([table.slice(starts[w], sizes[w]) for w in words] or [table.slice(0, 0)])

    return Samples(sizes, read)


class UnstorableError(WsiError):
    """The word's encoder is of a class that a run has no name for."""


class _StoredWords(Mapping[str, Word]):
    """The words of a run, each decoded when it is asked for."""

    def __init__(self, table: StoredTable, mapped: Mapping[str, Any]) -> None:
        self._table, self._mapped = table, mapped
        self._listed = table.read(["word", "target", "senses", "rows"])
        self._places = {name: place for place, name in enumerate(self._listed["word"])}
        self._word = lru_cache(maxsize=256)(self._decode)

    def __getitem__(self, name: str) -> Word:
        return self._word(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def sizes(self) -> dict[str, int]:
        """Return each word's number of rows in the table of usages."""
        return dict(self._listed.select("word", "rows").iter_rows())

    def outline(self) -> Outline:
        """Return each word's target and sense ids, without decoding the words."""
        return {name: (_target(text), ids) for name, text, ids, _ in self._listed.iter_rows()}

    def _decode(self, name: str) -> Word:
        word = from_row(self._table.slice(self._places[name], 1).row(0, named=True))
        return _with_mapping(word, self._mapped.get(name))


def _with_mapping(word: Word, mapped: Record | None) -> Word:
    return replace(word, entry=word.entry.with_mapping(mapped)) if mapped else word


def _target(text: str) -> Target:
    name, add, exclude = json.loads(text)
    return Target(name, add=add, exclude=exclude)


def to_row(word: Word, rows: int) -> Record:
    """Return a word as a row of `SCHEMA`, without its mapping. `rows` is its number of usages."""
    arrays: Arrays = {}
    record = {
        "entry": word.entry.parts_as_json()[0],
        "grammar": word.tagger.grammar and asdict(word.tagger.grammar),
        "taggers": {
            name: _encode_tagger(tagger, f"{name}.", arrays)
            for name, tagger in word.tagger.taggers.items()
        },
        "leaves": word.tagger.leaves,
        "level": word.level,
        "hierarchy": _encode_hierarchy(word, arrays),
        "evidence": word.evidence and word.evidence.as_json(),
        "induced": word.induced,
        "revisions": [
            [
                [
                    each.source,
                    each.destinations,
                    _encode_tagger(each.tagger, f"{n}.{m}.", arrays),
                    each.leaves,
                ]
                for m, each in enumerate(step)
            ]
            for n, step in enumerate(word.revisions)
        ],
        "baselines": {id_: own.as_json() for id_, own in word.baselines.items()},
        "insight": word.diagnostics and _split_fields(word.diagnostics, "insight.", arrays),
    }
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    return {
        "word": word.target.name,
        "target": json.dumps(astuple(word.target)),
        "senses": word.ids,
        "rows": rows,
        "record": json.dumps(record | {"layout": layout}, ensure_ascii=False),
        "arrays": b"".join(array.tobytes() for array in arrays.values()),
    }


def from_row(row: Record) -> Word:
    """Make a word from a row that `to_row` returned."""
    record, arrays, start = json.loads(row["record"]), {}, 0
    for name, (kind, shape) in record["layout"].items():
        flat = np.frombuffer(row["arrays"], kind, math.prod(shape), start)
        arrays[name], start = flat.reshape(shape).copy(), start + flat.nbytes
    word = _from_record(_target(row["target"]), record, "", arrays)
    if diagnostics := record["insight"]:
        own: Record = {key: arrays[f"insight.{key}"] for key in diagnostics["arrays"]}
        return replace(word, diagnostics=Diagnostics(**diagnostics["state"], **own))
    return word


def _from_record(target: Target, record: Record, prefix: str, arrays: Arrays) -> Word:
    """Make a word, without diagnostics, from its JSON and the arrays named with `prefix`."""
    graph, entry = record["evidence"], Entry.from_json(record["entry"])
    return Word(
        target,
        entry,
        _decode_tree(record, prefix, arrays),
        graph and Evidence.listed(**graph),
        level=record.get("level", "medium"),
        hierarchy=_decode_hierarchy(record, entry, arrays),
        induced=record.get("induced", ()),
        revisions=[
            [
                Revision(
                    source,
                    into,
                    tagger and _decode_tagger(tagger, f"{prefix}{n}.{m}.", arrays),
                    *leaves,
                )
                for m, (source, into, tagger, *leaves) in enumerate(step)
            ]
            for n, step in enumerate(record.get("revisions", ()))
        ],
        baselines={i: Baseline.from_json(own) for i, own in record.get("baselines", {}).items()},
    )


def _encode_hierarchy(word: Word, arrays: Arrays) -> Record | None:
    """Return the cards that the entry does not show as they are, and add to `arrays`."""
    if not (hierarchy := word.hierarchy):
        return None
    shown = {} if word.revisions else dict(cards_in(word.entry))
    cards = [card.as_json() for node, card in hierarchy.cards.items() if node not in shown]
    fields = _split_fields(hierarchy, "hierarchy.", arrays)
    return {"cards": cards, "arrays": fields["arrays"]}


def _decode_hierarchy(record: Record, entry: Entry, arrays: Arrays) -> Hierarchy | None:
    if not (stored := record.get("hierarchy")):
        return None
    shown = [] if record["revisions"] else entry.senses
    cards = dict(cards_in([*shown, *map(Sense.from_json, stored["cards"])]))
    return Hierarchy(cards, **{key: arrays[f"hierarchy.{key}"] for key in stored["arrays"]})


def _decode_tree(record: Record, prefix: str, arrays: Arrays) -> SenseTree:
    if "encoder" in record:  # Formats 1 to 3 have one level, and no grammar.
        return SenseTree.flat(_decode_tagger(record["encoder"], prefix, arrays))
    rules = record["grammar"]
    return SenseTree(
        rules and Grammar(**rules | {"expressions": tuple(rules["expressions"])}),
        {name: _decode_tagger(own, f"{name}.", arrays) for name, own in record["taggers"].items()},
        list(map(Leaf._make, record["leaves"])),
    )


def _split_fields(data: Any, prefix: str, arrays: Arrays) -> Record:
    """Return a dataclass's JSON values and its arrays' names, and add the arrays to `arrays`."""
    state = {
        field.name: getattr(data, field.name)
        for field in fields(data)
        if "code" not in field.metadata
    }
    names = [key for key, value in state.items() if isinstance(value, np.ndarray)]
    arrays |= {prefix + key: state.pop(key) for key in names}
    return {"state": state, "arrays": names}


def _encode_tagger(tagger: Tagger | None, prefix: str, arrays: Arrays) -> Record | None:
    if tagger is None:
        return None
    encoder: Any = tagger.encoder
    name = next((name for name, kind in STORED_ENCODERS.items() if type(encoder) is kind), None)
    if name is None:
        raise UnstorableError(
            f"A run cannot store the encoder {type(encoder).__name__}. Add it to ENCODERS."
        )
    stored = {key: getattr(tagger, key) for key in _TAGGER_ARRAYS}
    arrays |= {prefix + key: array for key, array in stored.items() if array is not None}
    record = {"name": name, **_split_fields(encoder, f"{prefix}encoder.", arrays)}
    if referral := tagger.referral:
        slow = _encode_tagger(referral.tagger, f"{prefix}referral.", arrays)
        record["referral"] = [slow, referral.parents.tolist(), referral.min_confidence]
    return record


def _decode_tagger(stored: Record, prefix: str, arrays: Arrays) -> Tagger:
    state = {k: tuple(v) if isinstance(v, list) else v for k, v in stored["state"].items()}
    state |= {key: arrays[f"{prefix}encoder.{key}"] for key in stored["arrays"]}
    encoder = STORED_ENCODERS[stored["name"]](**state)
    own: Record = {key: arrays[prefix + key] for key in _TAGGER_ARRAYS if prefix + key in arrays}
    if "referral" in stored:
        slow, parents, min_confidence = stored["referral"]
        tagger = _decode_tagger(slow, f"{prefix}referral.", arrays)
        own["referral"] = Referral(tagger, np.array(parents), min_confidence)
    return Tagger(encoder, **own)


def _read_format_1(
    files: Mapping[str, Path], mapped: Mapping[str, Any]
) -> tuple[dict[str, Word], Samples, list[dict[str, Any]]]:
    """Read a run of format 1: return its words, their usages and the skipped words."""
    content = json.loads(files["senses.json"].read_text("utf-8"))
    with np.load(files["taggers.npz"], allow_pickle=False) as stored:
        arrays = dict(stored)
    words = {}
    for number, record in enumerate(content["words"]):
        word = _from_record(Target(**record["target"]), record, f"{number}.", arrays)
        words[word.target.name] = _with_mapping(word, mapped.get(word.target.name))
    if "insights.parquet" in files:
        for row in StoredTable(files["insights.parquet"]).read().iter_rows(named=True):
            name = row.pop("word")
            row["codes"] = np.frombuffer(row["codes"], "i1").reshape(-1, 16)
            row["repeats"] = np.frombuffer(row["repeats"], "?")
            row["neighbours"] = np.frombuffer(row["neighbours"], "<i4").reshape(-1, 6)
            words[name] = replace(words[name], diagnostics=Diagnostics(**row))
    return words, Samples.of(StoredTable(files["usages.parquet"]).read()), content["skipped"]
