"""Concordance lines for the page, which holds as many as can still be mailed."""

import numpy as np
import polars as pl

from wsi.inventory.document_names import public_names
from wsi.inventory.sheets import plain_cells

_LINES_A_PAGE, _FEWEST_A_WORD = 30_000, 50
_LONG_SIDE, _SHORT_SIDE, _LONGEST_VALUE = 300, 100, 80


def lines_a_word(sizes: list[int]) -> int:
    """The most lines that each word can have, if the rare ones leave their room to the others."""
    room = _LINES_A_PAGE
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return max(share, _FEWEST_A_WORD)
        room -= size
    return max(sizes, default=0)


def sampled(groups: np.ndarray, most: int, needed: list[int]) -> np.ndarray:
    """The `needed` rows, a few of each group, and random others up to `most`, in their order."""
    priority = np.random.default_rng(0).random(len(groups))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        priority[members[np.argsort(priority[members])[:3]]] = -1
    priority[needed] = -1
    return np.sort(np.argsort(priority)[: max(most, np.count_nonzero(priority < 0))])


def contexts(*, short: bool) -> list[pl.Expr]:
    """`left`, `target` and `right` on one line each, cut between words."""
    side = _SHORT_SIDE if short else _LONG_SIDE
    left, target, right = (_flat(pl.col(name)) for name in ("left", "target", "right"))
    cut_left = left.str.tail(side).str.replace(r"^\S{0,20}\s*", "… ")
    cut_right = right.str.head(side).str.replace(r"\s\S{0,20}$", "") + " …"
    return [
        pl.when(left.str.len_chars() > side).then(cut_left).otherwise(left),
        target,
        pl.when(right.str.len_chars() > side).then(cut_right).otherwise(right),
    ]


def as_text(column: pl.Expr) -> pl.Expr:
    """A value of the metadata, short enough to be chosen from a list. Paths are shortened."""
    return _flat(public_names(column.cast(pl.String)).str.head(_LONGEST_VALUE)).str.strip_chars()


def _flat(text: pl.Expr) -> pl.Expr:
    return plain_cells(text).str.replace_all("  +", " ")
