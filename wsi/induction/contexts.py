"""Context clustering (survey §4.1): any encoder with any clusterer."""

from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from wsi.corpus.usages import Usages
from wsi.induction.background import with_background
from wsi.induction.clusterers import Clusterer, OwnClusterer
from wsi.induction.contract import Fit, Task
from wsi.induction.distinct import Distinct
from wsi.induction.partitions import split_until
from wsi.induction.tagger import Tagger, gaussians, one_hot, posteriors
from wsi.vectors.encoders import Encoder, OwnEncoder
from wsi.vectors.neural.encoders import Embeddings
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import unit

_BEST_ENCODER = SecondOrder(focus=2.5, neighbours=0.5, form=0.35)
_ENOUGH = 3000
_COMMON_PART = 0.3  # From scripts/fit_common_part.py, on CoarseWSD-20.
_FEW = 200  # Clusters of fewer usages look much further apart than new usages will find them.


@dataclass(frozen=True, init=False)
class ContextMethod:
    """Encode the usages, and cluster the vectors.

    Besides ours, the encoder may be a function from a table of usages to a matrix, and the
    clusterer one of scikit-learn's or a function from a matrix to labels.
    """

    encoder: Encoder
    clusterer: Clusterer

    def __init__(self, encoder: Any = _BEST_ENCODER, clusterer: Any = None) -> None:
        clusterer = Distinct() if clusterer is None else clusterer
        object.__setattr__(
            self,
            "encoder",
            encoder
            if hasattr(encoder, "encode") and is_dataclass(encoder)
            else OwnEncoder(encoder),
        )
        is_ours = hasattr(clusterer, "cluster")
        object.__setattr__(self, "clusterer", clusterer if is_ours else OwnClusterer(clusterer))

    def fit(self, usages: Usages, task: Task) -> Fit:
        pools = [usages]
        if task.granularity == "fine" and not isinstance(self.encoder, OwnEncoder | Embeddings):
            pools = with_background(usages, task, _ENOUGH)  # Fine differences need many usages.
        encoder = self.encoder.fit(max(pools, key=len), task.space)
        if len(pools) > 1:
            task = replace(task, borrowed=unit(encoder.encode(pools[1], task.space)))
        vectors = encoder.encode(usages, task.space)
        labels = np.full(len(usages), -1)
        informative = vectors.any(axis=1)
        if informative.sum() > 1:
            given = vectors[informative]
            if isinstance(self.encoder, OwnEncoder) and not isinstance(
                self.clusterer, OwnClusterer
            ):
                given = _with_small_common_part(given)
            labels[informative] = self.clusterer.cluster(given, task)
            if task.senses and not isinstance(self.clusterer, OwnClusterer):
                labels = split_until(unit(vectors), labels, task.senses)
        if labels.max() < 0:
            labels[:] = 0
        placed = np.flatnonzero(labels >= 0)
        membership = one_hot(labels[placed])
        model = _tempered(*gaussians(vectors[placed], membership), 1 + _FEW / len(placed))
        probabilities = posteriors(vectors, *model)
        # Where the tagger would overrule the clusterer, the clusterer's label stands, as a doubt.
        overruled = probabilities[placed].argmax(axis=1) != membership.argmax(axis=1)
        doubts = placed[overruled]
        probabilities[doubts] = 0.49 * probabilities[doubts] + 0.51 * membership[overruled].astype(
            float
        )
        return Fit(probabilities, Tagger(encoder, *model))


def _with_small_common_part(vectors: np.ndarray) -> np.ndarray:
    """Subtract enough of the mean that the vectors' mean cosine is at most `_COMMON_PART`.

    Our clusterers take a cosine near zero to mean unrelated. A language model's vectors are all
    much alike, and would pass for one sense.
    """
    scaled = unit(vectors)
    mean = scaled.mean(axis=0)
    common = float(mean @ mean)
    if not _COMMON_PART < common < 1 - 1e-6:
        return vectors
    kept = (_COMMON_PART * (1 - common) / (common * (1 - _COMMON_PART))) ** 0.5
    return np.asarray(scaled - np.float32(1 - kept) * mean)


def _tempered(
    prototypes: np.ndarray, offsets: np.ndarray, priors: np.ndarray, temperature: float
) -> tuple[np.ndarray, ...]:
    """A model that makes the same choices with less confidence."""
    return (
        prototypes / temperature,
        (offsets + np.log(priors)) / temperature - np.log(priors),
        priors,
    )
