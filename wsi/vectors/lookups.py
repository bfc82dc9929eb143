"""Finding words in lists, and sharing slow look-ups among all the words of a job."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

Value = TypeVar("Value")

_made: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


def once(owner: Any, name: Hashable, make: Callable[[], Value]) -> Value:
    """What `make` gave the first time. It goes when its owner does, so must not refer to that."""
    known = _made.setdefault(owner, {})
    return known[name] if name in known else known.setdefault(name, make())


def rows_in(owner: Any, among: pl.Series, words: Iterable[str]) -> np.ndarray:
    """Each word's row in the owner's list of words, or -1. `among` is that list, or its start.

    Unlike `places`, it reads `among` only once, so a call's cost follows `words` alone.
    """
    rows = once(owner, len(among), lambda: {word: row for row, word in enumerate(among.to_list())})
    return np.array([rows.get(word, -1) for word in words], np.int64)


def columns_of(names: Iterable[str], among: Iterable[str]) -> np.ndarray:
    """Each name's place in an encoder's short list, or -1. Quicker than `places` for so few."""
    columns = {name: column for column, name in enumerate(among)}
    return np.array([columns.get(name, -1) for name in names], np.int64)
