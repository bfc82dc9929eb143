"""The tagger: all that a fit keeps in order to label new usages."""

from dataclasses import dataclass, replace

import numpy as np

from wsi.clustering.partitions import posteriors
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.vectors.encoders import Encoder, Space


@dataclass(frozen=True, eq=False)
class Tagger:
    """A linear classifier of usages into one word's senses.

    P(sense | usage) is proportional to prior * exp(vector · prototype + offset).

    A usage whose vector is zero gives no evidence, and gets the priors.
    """

    encoder: Encoder
    prototypes: np.ndarray  # Senses by dimensions.
    offsets: np.ndarray
    priors: np.ndarray

    def tag(self, usages: Usages, space: Space) -> np.ndarray:
        """Return the probability of each sense for each usage, shape (usages, senses)."""
        if len(self.priors) == 1:
            return np.ones((len(usages), 1))
        vectors = self.encoder.encode(usages, space)
        if vectors.shape[1] != self.prototypes.shape[1]:
            raise WsiError(
                f"The senses of '{usages.word}' were found in {self.prototypes.shape[1]} "
                f"dimensions, but the encoder gives {vectors.shape[1]}. Use the same encoder."
            )
        return posteriors(vectors, self.prototypes, self.offsets, self.priors)

    def keeping(self, senses: np.ndarray) -> "Tagger":
        """Return the tagger for only these senses, in this order."""
        priors = self.priors[senses] / self.priors[senses].sum()
        return replace(
            self, prototypes=self.prototypes[senses], offsets=self.offsets[senses], priors=priors
        )
