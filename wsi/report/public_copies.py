"""Copies of usages and senses to pass on, without the absolute paths of the user's machine."""

import os
from dataclasses import replace
from typing import Any

import polars as pl

from wsi.inventory.document_names import public_name, public_names
from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word


def public_table(usages: pl.DataFrame) -> pl.DataFrame:
    """Metadata such as `/wiki/Bank` stays whole: a path starts in a folder that exists."""
    columns = usages.to_dict()
    for name in ("document", *Inventory.metadata(usages)):
        if name in columns and columns[name].dtype == pl.String:
            values = pl.DataFrame({"value": columns[name]})
            value, short = pl.col("value"), public_names(pl.col("value"))
            if name != "document":
                top = value.str.extract(r"^((?:[A-Za-z]:|~)?[/\\]+[^/\\\n]*)[^\n]*$")
                tops = values.select(top.drop_nulls().unique()).to_series()
                short = pl.when(top.is_in([*filter(_is_local, tops)])).then(short).otherwise(value)
            columns[name] = values.select(short).to_series()
    return pl.DataFrame(columns)


def _is_local(top: str) -> bool:
    is_windows_or_home = not top.startswith("/") or top in ("/home", "/Users")
    return is_windows_or_home or (bool(top.strip("/")) and os.path.isdir(top))  # noqa: PTH112


def public(inventory: Inventory) -> Inventory:
    """With the sources of examples shortened, and the paths of models and vectors."""
    words = {name: _public_word(word) for name, word in inventory.words.items()}
    return replace(inventory, words=words, settings=_public_setting(inventory.settings))


def _public_word(word: Word) -> Word:
    senses = [
        replace(sense, examples=[replace(e, source=public_name(e.source)) for e in sense.examples])
        for sense in word.entry
    ]
    return replace(word, entry=replace(word.entry, senses=senses))


def _public_setting(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _public_setting(each) for name, each in value.items()}
    return public_name(value) if isinstance(value, str) and "\n" not in value else value
