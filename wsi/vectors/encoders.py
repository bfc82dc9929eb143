"""Context encoders, which turn each usage into a vector (Navigli 2009, §2.3 and §4.1).

Here are their base class, the adapter for a user's own encoder, and helpers that they share.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from scipy import sparse

from wsi.clustering.partitions import unit
from wsi.corpus.search import find
from wsi.corpus.targets import Target
from wsi.corpus.usages import REACH, Usages
from wsi.errors import WsiError
from wsi.vectors.space import WordSpace

Space = Callable[[], WordSpace]  # Builds the word space when it is first called.

_memos: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


class Encoder:
    """Base of the encoders.

    Each is a frozen dataclass of JSON values and arrays, so that a run can store it.
    """

    uses_space: ClassVar = False  # If so, a run must hold the word space.
    uses_background: ClassVar = True  # Whether it gains from the background's usages.
    encodes_senses: ClassVar = False  # Whether its dimensions are the senses already found.

    @property
    def can_encode_text(self) -> bool:
        """Whether it can encode usages other than those that it was fitted on."""
        return True

    def topic_columns(self, space: Space) -> slice:
        """Return the columns that say what a context is about."""
        return slice(None)

    def views(self, usages: Usages, vectors: np.ndarray, space: Space) -> list[np.ndarray]:
        """Return the matrices that the trained merge rule compares, if this encoder has them."""
        return []

    def fit(self, usages: Usages, space: Space) -> Self:
        """Return a copy that has learnt whatever it needs about this word."""
        return self

    def with_background(self, usages: Usages, space: Space) -> Self:
        """Return a fitted encoder that has also learnt from the word's usages in another corpus."""
        return self

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """Return a row for each usage; zeros where a context says nothing."""
        raise NotImplementedError


def learnt(default: Any = None) -> Any:
    """Declare a dataclass field that `fit` fills in, as opposed to a setting."""
    return field(default=default, repr=False, compare=False, metadata={"learnt": True})


def with_common_part(vectors: np.ndarray, weight: float) -> np.ndarray:
    """Add a dimension that is `weight` in every non-zero vector, and scale to length one.

    Usages of one word have something in common that their contexts do not show. Without it, every
    topic would pass for a sense.
    """
    return unit(np.hstack([vectors, np.float32(weight) * vectors.any(axis=1, keepdims=True)]))


def check_reach(reach: int) -> None:
    """Raise unless a context can reach that many tokens to each side."""
    if not 1 <= reach <= REACH:
        raise WsiError(f"A context reaches 1 to {REACH} tokens to each side, not {reach}.")


@dataclass(frozen=True)
class OwnEncoder(Encoder):
    """Adapter for a user's own encoder, which a run does not store.

    Args:
        function: An object whose `encode` takes a list of strings; a function that takes a table
            of usages; a matrix with a row for each document or each usage; or, in a run that was
            opened without its encoder, None.
    """

    function: Any = field(default=None, metadata={"code": True})
    corpus: str | None = learnt()  # The fingerprint of the corpus that it was fitted on.

    uses_background = False

    @property
    def can_encode_text(self) -> bool:
        return hasattr(self.function, "encode") or callable(self.function)

    def fit(self, usages: Usages, space: Space) -> Self:
        return replace(self, corpus=usages.corpus.fingerprint)

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        if hasattr(self.function, "encode"):
            texts = usages.table.select(pl.concat_str("left", "target", "right")).to_series()
            given = self.function.encode(texts.to_list())
        elif callable(self.function):
            given = self.function(usages.table)
        elif self.function is not None and usages.corpus.fingerprint == self.corpus:
            given = self.function[self._rows(usages)]
        else:
            raise WsiError(
                f"The senses of '{usages.word}' were found with your own encoder or vectors, so "
                "new text needs that encoder. Open the saved run with wsi.load(run, encoder=...), "
                "and give an object with `encode` or a function."
            )
        vectors = np.asarray(given.toarray() if sparse.issparse(given) else given, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(usages) or not np.isfinite(vectors).all():
            raise WsiError(
                f"The encoder must give a row of finite numbers for each of the {len(usages)} "
                f"usages of '{usages.word}', but it gave an array of shape {vectors.shape}."
            )
        return vectors

    def _rows(self, usages: Usages) -> np.ndarray:
        """Each usage's row of the matrix."""
        rows, corpus = self.function.shape[0], usages.corpus
        if rows == corpus.documents:
            return usages.documents
        [found] = find(corpus, [Target(usages.word)])
        if rows == len(found) and np.isin(usages.first, found.first).all():
            return np.searchsorted(found.first, usages.first)
        raise WsiError(
            f"The matrix has {rows} rows, but there are {corpus.documents} instances or texts. "
            "Give one row for each, in their order, or one for each row of wsi.find_usages."
        )


def as_encoder(given: Any) -> Encoder:
    """Return one of our encoders as it is, and a user's own inside the adapter."""
    if isinstance(given, Encoder):
        return given
    if isinstance(given, str | type):
        raise WsiError(
            f"{given!r} is no encoder. Give one such as wsi.FirstOrder(), an object with `encode`, "
            "a function, or a matrix."
        )
    if (own := OwnEncoder(given)).can_encode_text:
        return own
    return OwnEncoder(sparse.csr_array(given) if sparse.issparse(given) else np.asarray(given))


def once[Value](owner: Any, name: Hashable, make: Callable[[], Value]) -> Value:
    """Call `make` once for each owner and name, and keep the result while the owner lives.

    The result must not refer to the owner, or neither is ever freed.
    """
    known = _memos.setdefault(owner, {})
    return known[name] if name in known else known.setdefault(name, make())


def rows_in(owner: Any, among: pl.Series, words: Iterable[str]) -> np.ndarray:
    """Return each word's row in the long list `among`, or -1.

    The look-up table is built once for each `owner` and length of `among`.
    """
    rows = once(owner, len(among), lambda: {word: row for row, word in enumerate(among.to_list())})
    return np.array([rows.get(word, -1) for word in words], np.int64)


def columns_of(names: Iterable[str], among: Iterable[str]) -> np.ndarray:
    """Return each name's place in the short list `among`, or -1."""
    columns = {name: column for column, name in enumerate(among)}
    return np.array([columns.get(name, -1) for name in names], np.int64)
