"""Runs: inventories saved in a folder, without pickles and without the corpus."""

import json
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from wsi.corpus.targets import Target
from wsi.errors import WsiError
from wsi.inventory import records
from wsi.inventory.data import AnyInventory, InventoryData
from wsi.inventory.diagnostics import Insight
from wsi.inventory.entry import Skipped
from wsi.inventory.records import Samples, from_record, with_mapping
from wsi.inventory.word import Edit, History, Step, Word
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

FORMAT = 3
_WORDS, _USAGES, _SPACE = "words.parquet", "usages.parquet", "space.npz"
_MAPPING, _EDITS, _UNDO = "wordnet.json", "edits.json", "undo.json"
_UNEDITED = "unedited-"  # Starts the names of the files that hold edited words as they were.
_WORDS_A_GROUP = 128
_DAMAGE = (OSError, ValueError, KeyError, TypeError, BadZipFile, pl.exceptions.PolarsError)


def read_words(
    files: Mapping[str, Path], mapped: Mapping[str, Any]
) -> tuple[dict[str, Word], Samples, list[dict[str, Any]]]:
    """The words, their usages, and the words that were skipped."""
    content = json.loads(files["senses.json"].read_text("utf-8"))
    with np.load(files["taggers.npz"], allow_pickle=False) as stored:
        arrays = dict(stored)
    words = {}
    for number, record in enumerate(content["words"]):
        word = from_record(Target(**record["target"]), record, f"{number}.", arrays)
        words[word.target.name] = with_mapping(word, mapped.get(word.target.name))
    if "insights.parquet" in files:
        for row in StoredTable(files["insights.parquet"]).read().iter_rows(named=True):
            name = row.pop("word")
            words[name] = replace(words[name], insight=_insight(row))
    return words, Samples.of(StoredTable(files["usages.parquet"]).read()), content["skipped"]


def _insight(row: dict[str, Any]) -> Insight:
    arrays: dict[str, Any] = {
        "codes": np.frombuffer(row["codes"], "i1").reshape(-1, 16),
        "repeats": np.frombuffer(row["repeats"], "?"),
        "neighbours": np.frombuffer(row["neighbours"], "<i4").reshape(-1, 6),
    }
    return Insight(**row | arrays)


def save(inventory: InventoryData, folder: Path, *, discard_edits: bool = False) -> Path:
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
    """Refuse a folder that is not ours, or a run with edits that are not in the history."""
    check_replaceable(folder, "run")
    if discard_edits or kind_of(folder) != "run" or not (folder / _EDITS).exists():
        return
    known = Counter(map(repr, [*history.edits, *history.undone] if history else []))
    try:
        missing = (Counter(map(repr, _read_edits(folder))) - known).total()
        lost = counted(missing, "edit") if missing else ""
    except _DAMAGE:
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
        own = [records.to_row(word, samples.sizes.get(word.target.name, 0)) for word in words]
        return pl.DataFrame(own, records.SCHEMA)

    groups = batched(inventory.words.values(), lambda _: 1, _WORDS_A_GROUP)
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


def load(folder: Path, cls: type[AnyInventory]) -> AnyInventory:
    """Open a saved run as an instance of `cls`. Its words and usages are read on demand."""
    manifest = read_manifest(folder, "run", FORMAT)
    with unchanged(folder, manifest):
        origin = folder.absolute(), stamp(folder)
        try:
            inventory = _read(folder, manifest, cls)
        except _DAMAGE as error:
            raise WsiError(
                f"The run {folder} is damaged ({error!r}). Copy or make it again."
            ) from None
    object.__setattr__(inventory, "origin", origin)
    return inventory


def _read(folder: Path, manifest: Mapping[str, Any], cls: type[AnyInventory]) -> AnyInventory:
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
    """Changes whenever a run is saved in the folder."""
    try:
        state = (folder / MANIFEST).stat()
    except OSError:
        return ""
    return digest([str(folder.resolve()), state.st_size, state.st_mtime_ns, state.st_ino])


def _read_words(
    folder: Path, manifest: Mapping[str, Any], cls: type[AnyInventory], prefix: str = ""
) -> AnyInventory:
    files = {n.removeprefix(prefix): folder / n for n in manifest["files"] if n.startswith(prefix)}
    mapping = json.loads(files[_MAPPING].read_text("utf-8")) if _MAPPING in files else {}
    words: Mapping[str, Word]
    if manifest["format"] == 1:
        words, samples, skipped = read_words(files, mapping.get("words", {}))
    else:
        words = records.StoredWords(StoredTable(files[_WORDS]), mapping.get("words", {}))
        samples = Samples.stored(words.sizes(), StoredTable(files[_USAGES]))
        skipped = manifest["skipped"]
    absent = [Skipped(**word) for word in skipped]
    return cls(words, samples, manifest["settings"], None, absent, mapping.get("settings"))


def _read_edits(folder: Path) -> list[Edit]:
    log = json.loads((folder / _EDITS).read_text("utf-8"))
    return [[Step(**step) for step in edit] for edit in log]
