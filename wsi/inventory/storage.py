"""Runs: inventories saved in a folder, without pickles and without the corpus."""

import json
import shutil
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from wsi.errors import WsiError
from wsi.inventory.history import Edit, History, Step
from wsi.inventory.insight import Insight
from wsi.inventory.inventory import Inventory, stacked
from wsi.inventory.records import Arrays, from_record, to_record
from wsi.inventory.senses import Skipped
from wsi.inventory.word import Word
from wsi.text import counted
from wsi.vectors.space import WordSpace
from wsi.work.folders import (
    check_replaceable,
    kind_of,
    read_manifest,
    replacing_folder,
    write_manifest,
)

FORMAT = 1
_MAPPING, _INSIGHTS, _EDITS = "wordnet.json", "insights.parquet", "edits.json"
_UNEDITED = "unedited-"  # Starts the names of the files that hold edited words as they were.
_DAMAGE = (OSError, ValueError, KeyError, TypeError, BadZipFile, pl.exceptions.PolarsError)


def save(inventory: Inventory, folder: Path, *, discard_edits: bool = False) -> Path:
    history = inventory.history
    check_destination(folder, history, discard_edits=discard_edits)
    with replacing_folder(folder, "run") as draft:
        _write_words(inventory, draft)
        if inventory.space:
            np.savez(draft / "space.npz", allow_pickle=False, **inventory.space.arrays())
        if history.edits:
            log = [list(map(asdict, edit)) for edit in history.edits]
            (draft / _EDITS).write_text(json.dumps(log, ensure_ascii=False, indent=1), "utf-8")
            words = {name: word for name, (word, _) in history.originals.items()}
            usages = stacked([table for _, table in history.originals.values()])
            _write_words(replace(inventory, words=words, usages=usages), draft, _UNEDITED)
        write_manifest(draft, "run", FORMAT, {"settings": inventory.settings})
    return folder


def check_destination(
    folder: Path, history: History | None = None, *, discard_edits: bool = False
) -> None:
    """Refuse a folder that is not ours, or a run with edits that are not in the history."""
    check_replaceable(folder, "run")
    if discard_edits or kind_of(folder) != "run" or not (folder / _EDITS).exists():
        return
    known = [*history.edits, *history.undone] if history else []
    try:
        lost = counted(n, "edit") if (n := sum(e not in known for e in _read_edits(folder))) else ""
    except _DAMAGE:
        lost = "edits"
    if lost:
        raise WsiError(
            f"The run {folder} holds {lost} that would be lost. Name another folder, "
            "or give --discard-edits (in Python, discard_edits=True)."
        )


def save_mapping(inventory: Inventory, folder: Path) -> None:
    """Add the mapping to the run that the inventory came from. Its other files stay as they are."""
    manifest = read_manifest(folder, "run", FORMAT)
    with replacing_folder(folder, "run") as draft:
        for name in manifest.pop("files"):
            shutil.copy2(folder / name, draft / name)
        _write_mapping(inventory, draft / _MAPPING)
        write_manifest(draft, "run", manifest["format"], manifest)


def _write_words(inventory: Inventory, folder: Path, prefix: str = "") -> None:
    arrays: Arrays = {}
    words = inventory.words
    records = [to_record(word, f"{n}.", arrays) for n, word in enumerate(words.values())]
    content = {"words": records, "skipped": [asdict(word) for word in inventory.skipped]}
    (folder / f"{prefix}senses.json").write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    np.savez(folder / f"{prefix}taggers.npz", allow_pickle=False, **arrays)
    tables = {"usages.parquet": inventory.usages}
    if rows := [{"word": k, **word.insight.as_row()} for k, word in words.items() if word.insight]:
        tables[_INSIGHTS] = pl.DataFrame(rows, infer_schema_length=None)
    for name, table in tables.items():
        with (folder / f"{prefix}{name}").open("wb") as out:
            table.write_parquet(out)
    if inventory.mapping:
        _write_mapping(inventory, folder / f"{prefix}{_MAPPING}")


def _write_mapping(inventory: Inventory, file: Path) -> None:
    mapped = (entry for entry in inventory.values() if entry.unattested is not None)
    words = {entry.word: entry.parts_as_json()[1] for entry in mapped}
    file.write_text(json.dumps({"settings": inventory.mapping, "words": words}), "utf-8")


def load(folder: str | Path) -> Inventory:
    """Open a saved run."""
    folder = Path(folder)
    manifest = read_manifest(folder, "run", FORMAT)
    files = manifest["files"]
    try:
        inventory = _read_words(folder, files, manifest["settings"])
        if "space.npz" in files:
            space = WordSpace.from_arrays(_read_arrays(folder / "space.npz"))
            inventory = replace(inventory, space=space)
        if _EDITS in files:
            old = _read_words(folder, files, manifest["settings"], _UNEDITED)
            originals = {name: (old.words[name], table) for name, table in old.by_word().items()}
            inventory = replace(inventory, history=History(_read_edits(folder), originals))
    except _DAMAGE as error:
        raise WsiError(f"The run {folder} is damaged ({error!r}). Copy or make it again.") from None
    return inventory


def _read_words(
    folder: Path, files: Collection[str], settings: dict[str, Any], prefix: str = ""
) -> Inventory:
    content = json.loads((folder / f"{prefix}senses.json").read_text("utf-8"))
    arrays = _read_arrays(folder / f"{prefix}taggers.npz")
    listed = [from_record(word, f"{n}.", arrays) for n, word in enumerate(content["words"])]
    words: dict[str, Word] = {word.target.name: word for word in listed}
    mapping: Mapping[str, Any] = {}
    if prefix + _MAPPING in files:
        mapping = json.loads((folder / f"{prefix}{_MAPPING}").read_text("utf-8"))
        for name, mapped in mapping["words"].items():
            words[name] = replace(words[name], entry=words[name].entry.with_mapping(mapped))
    if prefix + _INSIGHTS in files:
        for row in _read_table(folder / f"{prefix}{_INSIGHTS}").iter_rows(named=True):
            name = row.pop("word")
            words[name] = replace(words[name], insight=Insight.from_row(row))
    usages = _read_table(folder / f"{prefix}usages.parquet")
    skipped = [Skipped(**word) for word in content["skipped"]]
    return Inventory(words, usages, settings, None, skipped, mapping.get("settings"))


def _read_edits(folder: Path) -> list[Edit]:
    log = json.loads((folder / _EDITS).read_text("utf-8"))
    return [[Step(**step) for step in edit] for edit in log]


def _read_table(file: Path) -> pl.DataFrame:
    return pl.read_parquet(file.read_bytes())  # A mapped file could not be replaced on Windows.


def _read_arrays(file: Path) -> Arrays:
    with np.load(file, allow_pickle=False) as stored:
        return dict(stored)
