"""The words and usages of a run in format 1, which is read but no longer written."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wsi.corpus.targets import Target
from wsi.inventory.insight import Insight
from wsi.inventory.records import from_record, with_mapping
from wsi.inventory.samples import Samples
from wsi.inventory.word import Word
from wsi.work.parquet import StoredTable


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
