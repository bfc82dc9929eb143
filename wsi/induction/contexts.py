"""Context clustering (survey §4.1): any encoder with any clusterer."""

from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from wsi.clustering.classic import Clusterer, OwnClusterer
from wsi.clustering.distinct import Distinct
from wsi.clustering.partitions import split_until
from wsi.corpus.search import BackgroundUsages
from wsi.corpus.usages import Usages, is_repeat
from wsi.induction.contract import Fit, Task
from wsi.induction.tagger import Tagger, gaussians, one_hot, posteriors
from wsi.vectors.encoders import Encoder, OwnEncoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.neural.encoders import Embeddings
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import unit

_BEST_ENCODER = SecondOrder(focus=2.5, neighbours=0.5, form=0.35)
_ENOUGH = 3000
_COMMON_PART = 0.3  # From scripts/fit_common_part.py, on CoarseWSD-20.
_FEW = 200  # Clusters of fewer usages look much further apart than new usages will find them.


def with_background(usages: Usages, task: Task, enough: int) -> list[Usages]:
    """The usages, and as many from the background corpus as it takes to have `enough`.

    A pseudoword gets none: they could only be found by the names that it hides.
    """
    corpus = task.background
    if (
        usages.is_pseudoword
        or corpus.fingerprint == usages.corpus.fingerprint
        or len(usages) >= enough
    ):
        return [usages]
    more = (task.lender or BackgroundUsages(corpus, task.seed)).usages(
        usages.word, enough - len(usages)
    )
    return [usages, more[~is_repeat(more)]] if len(more) else [usages]


def own_lemmas(pools: list[Usages]) -> list[str]:
    """The words that the target is itself, which are no evidence for any of its senses."""
    lemmas: set[str] = set()
    for usages in pools:
        words = np.unique(usages.corpus.words_at(usages.first[usages.first == usages.last]))
        lemmas.update(usages.corpus.vocabulary.words["word"].gather(words))
    return sorted(lemmas)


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


@dataclass(frozen=True)
class OneCluster:
    """Every word has one sense."""

    def fit(self, usages: Usages, task: Task) -> Fit:
        blind = FirstOrder(features="positional", weights=np.zeros(0, np.float32))
        tagger = Tagger(blind, np.zeros((1, 1), np.float32), np.zeros(1), np.ones(1))
        return Fit(np.ones((len(usages), 1)), tagger)
