"""Arrays computed from a corpus, kept for as long as its index is current."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np

from wsi.corpus.index import Corpus
from wsi.errors import WsiError
from wsi.work.cache import cache_folder, digest
from wsi.work.writing import replacing

Arrays = dict[str, np.ndarray]

_REVISION = 2  # Raise it when the same settings come to give other arrays.
_in_memory: WeakKeyDictionary[Corpus, dict[str, Arrays]] = WeakKeyDictionary()
_lock = threading.RLock()


def cached_arrays(
    corpus: Corpus, key: Any, compute: Callable[[], Arrays], *, version: Any = None
) -> Arrays:
    """The arrays for `key`. A new index or `version` replaces them, so the cache does not grow."""
    file = cache_folder() / "arrays" / f"{digest([str(corpus.folder.resolve()), key])}.npz"
    stamp = digest([corpus.fingerprint, key, version, _REVISION])
    with _lock:
        known = _in_memory.setdefault(corpus, {})
        if stamp not in known:
            known[stamp] = compute() if corpus.is_temporary else _on_disk(file, stamp, compute)
        return known[stamp]


def _on_disk(file: Path, stamp: str, compute: Callable[[], Arrays]) -> Arrays:
    with suppress(OSError, ValueError, EOFError, KeyError, BadZipFile), np.load(file) as stored:
        if stored["stamp"] == stamp:
            return {name: stored[name] for name in stored if name != "stamp"}
    arrays = compute()
    # A cache that cannot be written costs time, and nothing else.
    with suppress(WsiError), replacing(file) as draft, draft.open("wb") as out:
        np.savez(out, allow_pickle=False, stamp=stamp, **arrays)
    return arrays
