"""Arrays computed from a corpus, kept for as long as its index is current."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np

from wsi.corpus.index import Corpus
from wsi.errors import WsiError
from wsi.work.cache import cache_entry, digest
from wsi.work.leases import in_use
from wsi.work.writing import replacing

Arrays = dict[str, np.ndarray]

_REVISION = 2  # Raise it when the same settings come to give other arrays.
_DAMAGE = (OSError, ValueError, EOFError, KeyError, BadZipFile)
_in_memory: WeakKeyDictionary[Corpus, dict[str, Arrays]] = WeakKeyDictionary()
_lock = threading.RLock()


def cached_arrays(
    corpus: Corpus, key: Any, compute: Callable[[], Arrays], *, version: Any = None
) -> Arrays:
    """The arrays for `key`. A new index or `version` replaces them, so the cache does not grow."""
    stamp = digest([corpus.fingerprint, key, version, _REVISION])
    with _lock:
        known = _in_memory.setdefault(corpus, {})
        if stamp not in known:
            known[stamp] = _kept(corpus, key, stamp, compute)
        return known[stamp]


def _kept(corpus: Corpus, key: Any, stamp: str, compute: Callable[[], Arrays]) -> Arrays:
    """Of several processes that want the same arrays, one computes them while the others wait."""
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            file = _folder(corpus, key) / "arrays.npz"
            stack.enter_context(in_use(file.parent))
            stack.enter_context(FileLock(file.with_suffix(".lock")))
        except (WsiError, OSError):  # A cache that cannot be written costs time, and nothing else.
            return compute()
        with suppress(*_DAMAGE), np.load(file) as stored:
            if stored["stamp"] == stamp:
                return {name: stored[name] for name in stored if name != "stamp"}
        arrays = compute()
        with suppress(WsiError), replacing(file) as draft, draft.open("wb") as out:
            np.savez(out, allow_pickle=False, stamp=stamp, **arrays)
        return arrays


def _folder(corpus: Corpus, key: Any) -> Path:
    if not corpus.is_temporary:
        about = f"The {key[0]} of {corpus.name}"
        return cache_entry("arrays", [str(corpus.folder.resolve()), key], about, corpus.sources)
    folder = corpus.folder / digest(key)
    folder.mkdir(exist_ok=True)
    return folder
