"""The tagger: all that a fit keeps in order to label new usages."""

from dataclasses import dataclass, replace

import numpy as np

from wsi.corpus.usages import Usages
from wsi.vectors.encoders import Encoder, Space

_LEAST_VARIANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Tagger:
    """P(sense | usage) is proportional to prior * exp(vector · prototype + offset).

    A usage whose vector is zero gives no evidence, and gets the priors.
    """

    encoder: Encoder
    prototypes: np.ndarray  # Senses by dimensions.
    offsets: np.ndarray
    priors: np.ndarray

    def tag(self, usages: Usages, space: Space) -> np.ndarray:
        if len(self.priors) == 1:
            return np.ones((len(usages), 1))
        vectors = self.encoder.encode(usages, space)
        return posteriors(vectors, self.prototypes, self.offsets, self.priors)

    def keeping(self, senses: np.ndarray) -> "Tagger":
        priors = self.priors[senses] / self.priors[senses].sum()
        return replace(
            self, prototypes=self.prototypes[senses], offsets=self.offsets[senses], priors=priors
        )


def posteriors(
    vectors: np.ndarray, prototypes: np.ndarray, offsets: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    products = prototypes @ vectors.T  # Senses by usages, since numpy is slow along short rows.
    has_evidence = products.any(axis=0)
    has_evidence[~has_evidence] = vectors[~has_evidence].any(axis=1)
    scores = (products + offsets[:, None]) * has_evidence
    scores = scores + np.log(np.maximum(priors, 1e-300))[:, None]
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0)).T


def gaussians(
    vectors: np.ndarray, membership: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prototypes, offsets and priors of spherical Gaussians with one shared variance.

    The variance is measured along the directions in which the means differ. That of all
    directions would be far smaller, and make every answer certain.
    """
    sizes = np.maximum(membership.sum(axis=0), 1e-9)
    means = (membership.T.astype(vectors.dtype) @ vectors / sizes[:, None]).astype(np.float64)
    priors = sizes / sizes.sum()
    directions = means - priors @ means
    along = vectors @ directions.T.astype(vectors.dtype)
    spread = priors @ ((along**2).mean(axis=0) - priors @ (means @ directions.T) ** 2)
    variance = spread / max(priors @ (directions**2).sum(axis=1), 1e-30)
    scale = max(float(np.vdot(vectors, vectors)) / len(vectors), 1e-30)
    variance = max(variance, _LEAST_VARIANCE * scale)
    return (means / variance).astype(np.float32), -(means**2).sum(axis=1) / (2 * variance), priors


def one_hot(labels: np.ndarray) -> np.ndarray:
    """Usages by the labels that occur."""
    present, labels = np.unique(labels, return_inverse=True)
    return np.equal.outer(labels, np.arange(len(present))).astype(np.float32)
