"""A language model by name. It is loaded only if it has to read something new."""

import json
import logging
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wsi.errors import WsiError
from wsi.vectors.neural.locating import locate
from wsi.vectors.neural.store import Store
from wsi.vectors.neural.windows import Window
from wsi.work.cache import cache_folder, digest
from wsi.work.threads import ordered_map

if TYPE_CHECKING:
    from wsi.vectors.neural.network import Network

log = logging.getLogger("wsi")

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_FORMAT = 1  # Raise it when the same window comes to give other readings.
_opening = Lock()


class Readings(NamedTuple):
    """A row for each window."""

    states: np.ndarray  # The upper layers at the target,
    contexts: np.ndarray  # and their mean over the window.
    substitutes: np.ndarray  # Places in the model's `words`, the likeliest first.
    logits: np.ndarray  # Theirs, less that of the first.


class LanguageModel:
    """Get one from `open_model`."""

    def __init__(self, name: str, folder: Path, revision: str, precision: str, cache: Path) -> None:
        self.name, self.folder, self.revision, self.precision = name, folder, revision, precision
        self._store = Store(cache / "models" / f"{digest([revision, precision, _FORMAT])}.sqlite")
        self._loading, self._studying = Lock(), Lock()
        self._network: Network | None = None

    @property
    def network(self) -> "Network":
        from wsi.vectors.neural.network import Network

        with self._loading:
            try:
                self._network = self._network or Network(self.folder, self.precision)
            except Exception as error:  # Each library that reads a file has errors of its own.
                cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
                raise WsiError(
                    f"Cannot load {self.name}: {cause}. Give a masked language model that needs "
                    "no code of its own, such as google-bert/bert-base-uncased."
                ) from None
        return self._network

    @property
    def words(self) -> list[str]:
        """The word that each piece spells, or "" if it spells none."""
        return self._description["words"]

    @cached_property
    def _description(self) -> dict[str, list]:
        if not self._store.get(["description"]):
            found = {"words": self.network.words, "sizes": self.network.sizes}
            self._store.put({"description": json.dumps(found).encode()})
        return json.loads(self._store.get(["description"])["description"])

    def study(self, windows: Sequence[Window], jobs: int | None = None) -> None:
        """Read and keep those windows that are new."""
        new = [w for w in dict.fromkeys(windows) if not self._store.get([digest(w)])]
        if not new:
            return
        done = 0
        with self._studying:  # One word at a time, on all of the workers.
            for found in ordered_map(self.network.read, self.network.batches(new), jobs):
                self._store.put({digest(w): np.array(r, self._record).tobytes() for w, r in found})
                done += len(found)
                log.info("Reading with %s: usage %d of %d", self.name, done, len(new))

    def read(self, windows: Sequence[Window]) -> Readings:
        self.study(windows)
        keys = list(map(digest, windows))
        kept = self._store.get(keys)
        records = np.frombuffer(b"".join(kept[key] for key in keys), self._record)
        return Readings(*(records[field] for field in Readings._fields))

    @cached_property
    def _record(self) -> np.dtype:
        kinds, sizes = ("<f2", "<f2", "<i4", "<f2"), self._description["sizes"]
        return np.dtype(list(zip(Readings._fields, kinds, sizes, strict=True)))


def open_model(name: str, revision: str | None = None, precision: str = "auto") -> LanguageModel:
    """A model from the hub or a folder. All threads share it."""
    with _opening:
        if Path(name).expanduser().is_dir():  # A run must find it from anywhere.
            name = str(Path(name).expanduser().resolve())
        folder, revision = _located(name, revision)
        if precision == "auto":
            from wsi.vectors.neural.precision import fastest

            precision = fastest()
        return _shared(name, folder, revision, precision, cache_folder())


_located = lru_cache(maxsize=8)(locate)
_shared = lru_cache(maxsize=2)(LanguageModel)
