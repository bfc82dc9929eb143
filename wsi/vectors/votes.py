"""The encoder of the graph methods: context words vote for the senses that they belong to."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.corpus.usages import DISTANCES, REACH, Usages
from wsi.vectors.encoders import Space, check_reach, columns_of, learnt


@dataclass(frozen=True, kw_only=True)
class Votes:
    """A dimension for each sense: the sum of the votes of the words within `reach`.

    A word votes once, and counts d ** -decay at its nearest distance d from the target.
    """

    reach: int = REACH
    decay: float = 0.0
    words: tuple[str, ...] = learnt(())
    votes: np.ndarray | None = learnt()  # Words by senses.

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def fit(self, usages: Usages, space: Space) -> "Votes":
        return self

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        return np.asarray(self.voters(usages) @ self.votes, np.float32)

    def voters(self, usages: Usages) -> sparse.csr_array:
        """Usages by `words`: how much each counts."""
        outwards = np.argsort(DISTANCES, kind="stable")[: 2 * self.reach]
        columns = self._columns(usages, usages.context[:, outwards])
        rows, slots = np.nonzero(columns >= 0)
        columns = columns[rows, slots]
        _, nearest = np.unique(rows * len(self.words) + columns, return_index=True)
        weights = DISTANCES[outwards][slots[nearest]] ** -self.decay
        cells = (weights, (rows[nearest], columns[nearest]))
        return sparse.csr_array(cells, shape=(len(usages), len(self.words)))

    def _columns(self, usages: Usages, window: np.ndarray) -> np.ndarray:
        """The window as places in `words`, or -1."""
        found, which = np.unique(window, return_inverse=True)
        lemmas = usages.corpus.vocabulary.words["word"].gather(found[found >= 0]).to_list()
        columns = np.full(len(found), -1)
        columns[found >= 0] = columns_of(lemmas, self.words)
        return np.asarray(columns[which].reshape(window.shape))
