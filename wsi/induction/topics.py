"""The topics of usages, with which clusters of words are compared and extended to any context."""

from dataclasses import dataclass

import numpy as np

from wsi.corpus.usages import Usages
from wsi.induction.contract import Fit, Task
from wsi.induction.merging import Likeness
from wsi.induction.tagger import Tagger, gaussians, posteriors
from wsi.vectors.second_order import SecondOrder

_SAME_TOPIC = 0.3  # The cosine from which two groups of usages count as one sense.
_NOISE = 0.7  # The share of a usage's vector that is its own and not its topic's.


@dataclass(frozen=True, eq=False)
class Topics:
    encoder: SecondOrder
    vectors: np.ndarray

    @classmethod
    def of(cls, usages: Usages, task: Task) -> "Topics":
        encoder = SecondOrder(focus=1.0, neighbours=0, form=0, common=0).fit(usages, task.space)
        return cls(encoder, encoder.encode(usages, task.space))

    def likeness(self, membership: np.ndarray) -> Likeness:
        """The cosine between the usages of two clusters, given usages by clusters."""
        sums = membership.T @ self.vectors
        # A usage's likeness to itself would make every small cluster look like a topic.
        products = sums @ sums.T - _NOISE * np.diag(membership.T @ (self.vectors**2).sum(axis=1))
        return Likeness(products, lambda own: np.sqrt(np.maximum(own.diagonal(), 0) * _SAME_TOPIC))

    def fit(self, membership: np.ndarray) -> Fit:
        """Each sense is the centroid of its usages, and every usage is tagged by those."""
        placed = membership.any(axis=1)
        model = gaussians(self.vectors[placed], membership[placed])
        return Fit(posteriors(self.vectors, *model), Tagger(self.encoder, *model))


def winners(scores: np.ndarray) -> np.ndarray:
    """One-hot for each usage's highest score; zeros for a usage without any."""
    is_best = np.equal.outer(scores.argmax(axis=1), np.arange(scores.shape[1]))
    return np.asarray(is_best & scores.any(axis=1, keepdims=True), np.float32)
