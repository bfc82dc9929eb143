"""Context encoders: each turns a word's usages into one vector a usage (survey §2.3, §4.1)."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.usages import REACH, Usages
from wsi.errors import WsiError
from wsi.vectors.space import WordSpace, unit

Space = Callable[[], WordSpace]  # Called only by encoders that need one, since it is built then.

Value = TypeVar("Value")

_made: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


class Encoder(Protocol):
    """An encoder that a run can store is a dataclass of JSON values and arrays in `ENCODERS`."""

    def fit(self, usages: Usages, space: Space) -> "Encoder":
        """A copy that has learnt whatever it needs about this word."""

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """A row for each usage; zeros where a context says nothing."""


def learnt(default: Any = None) -> Any:
    """A field that `fit` fills in, as opposed to a setting."""
    return field(default=default, repr=False, compare=False, metadata={"learnt": True})


def with_common_part(vectors: np.ndarray, weight: float) -> np.ndarray:
    """Unit vectors with one more dimension, which all share that have any evidence.

    Usages of one word have something in common that their contexts do not show. Without it, every
    topic would pass for a sense.
    """
    return unit(np.hstack([vectors, np.float32(weight) * vectors.any(axis=1, keepdims=True)]))


def check_reach(reach: int) -> None:
    if not 1 <= reach <= REACH:
        raise WsiError(f"A context reaches 1 to {REACH} tokens to each side, not {reach}.")


@dataclass(frozen=True)
class OwnEncoder:
    """A user's function from a table of usages to a matrix. A run cannot store it.

    On a benchmark it may be the matrix itself, with a row for each instance.
    """

    function: Any

    def fit(self, usages: Usages, space: Space) -> "OwnEncoder":
        return self

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        if callable(self.function):
            given = self.function(usages.table)
        elif self.function.shape[0] == usages.corpus.documents:
            given = self.function[usages.documents]
        else:
            raise WsiError(
                f"The matrix has {self.function.shape[0]} rows, but there are "
                f"{usages.corpus.documents} instances. Give one row for each, in their order."
            )
        vectors = np.asarray(given.toarray() if sparse.issparse(given) else given, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(usages) or not np.isfinite(vectors).all():
            raise WsiError(
                f"The encoder must give a row of finite numbers for each of the {len(usages)} "
                f"usages of '{usages.word}', but it gave an array of shape {vectors.shape}."
            )
        return vectors


def check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise WsiError(f"The setting {name} is a share from 0 to 1, not {share}.")


def check_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise WsiError(f"The setting {name} lies between {low:,} and {high:,}, not {value}.")


def once(owner: Any, name: Hashable, make: Callable[[], Value]) -> Value:
    """What `make` gave the first time. It goes when its owner does, so must not refer to that."""
    known = _made.setdefault(owner, {})
    return known[name] if name in known else known.setdefault(name, make())


def rows_in(owner: Any, among: pl.Series, words: Iterable[str]) -> np.ndarray:
    """Each word's row in the owner's list of words, or -1. `among` is that list, or its start.

    Unlike `indices_of`, it reads `among` only once, so a call's cost follows `words` alone.
    """
    rows = once(owner, len(among), lambda: {word: row for row, word in enumerate(among.to_list())})
    return np.array([rows.get(word, -1) for word in words], np.int64)


def columns_of(names: Iterable[str], among: Iterable[str]) -> np.ndarray:
    """Each name's place in an encoder's short list, or -1. Quicker than `indices_of` for so few."""
    columns = {name: column for column, name in enumerate(among)}
    return np.array([columns.get(name, -1) for name in names], np.int64)
