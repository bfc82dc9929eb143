"""Data sets named `hf:NAME[:CONFIGURATION[:SPLIT]]`, on the Hugging Face hub or in a folder."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from wsi.corpus.documents import Document
from wsi.corpus.readers import records
from wsi.errors import WsiError

# The colons of a Windows drive and of a slice divide nothing.
_ADDRESS = re.compile(r"hf:(?://)?((?:[A-Za-z]:[\\/])?[^:]*)(?::([^:\[]*)(?=:|$))?(?::(.*))?", re.S)
_SLICE = re.compile(r"([^\[\]+]+)\[(\d*):(\d*)\]")


def documents(address: str, text_column: str | None) -> Iterator[Document]:
    """Stream the data set's rows."""
    parts = _ADDRESS.fullmatch(address)
    assert parts
    path, configuration, split = parts.groups()
    folder = Path(path).expanduser()
    if os.environ.get("WSI_OFFLINE") and not folder.is_dir():
        raise WsiError(
            f"The data set {path} is no folder on this computer, and WSI_OFFLINE is set. "
            "Unset it, or download the data set and name its folder."
        )
    name = address.replace(path, folder.name, 1) if folder.is_absolute() else address
    rows = _rows(address, str(folder) if folder.is_dir() else path, configuration, split)
    return records.from_records(rows, name, text_column)


def _rows(address: str, path: str, configuration: str | None, split: str | None) -> records.Records:
    start, stop = 0, None
    if sliced := _SLICE.fullmatch(split or ""):
        split, start, stop = sliced[1], int(sliced[2] or 0), int(sliced[3]) if sliced[3] else None
    try:
        yield from islice(records.object_rows(_load(path, configuration, split)), start, stop)
    except Exception as error:  # The library passes on whatever its loaders and the network raise.
        raise WsiError(
            f"Cannot read the data set {address} ({error}). "
            "Check its name and the network; the form is hf:NAME:CONFIGURATION:SPLIT."
        ) from None


def _load(path: str, configuration: str | None, split: str | None) -> Any:
    import datasets

    # Percentages, rows counted from the end and sums of splits need the whole data set.
    streaming = not re.search(r"[\[+]", split or "")
    was_offline = datasets.config.HF_HUB_OFFLINE
    if os.environ.get("WSI_OFFLINE"):  # Or the library would report even a folder's use.
        datasets.config.HF_HUB_OFFLINE = True
    try:
        return datasets.load_dataset(
            path, configuration or None, split=split or None, streaming=streaming
        )
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline
