"""Context clustering (Navigli 2009, §4.1): any encoder with any clusterer."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wsi.clustering.base import Clusterer, Hints, OwnClusterer, as_clusterer
from wsi.clustering.partitions import gaussians, one_hot, split_until, unit
from wsi.clustering.trained import TrainedMerge
from wsi.corpus.search import BackgroundUsages
from wsi.corpus.usages import Usages, is_repeat
from wsi.induction.contract import Fit, Task
from wsi.induction.tagger import UNASSIGNED, Tagger
from wsi.vectors.encoders import Encoder, OwnEncoder, as_encoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.second_order import SecondOrder

DEFAULT_ENCODER = SecondOrder(focus=1.0, neighbours=0.5, form=0.35)
_ENOUGH_USAGES = 2500  # A rarer word borrows the rest from the background.
_MAX_MEAN_COSINE = 0.3  # Fitted on CoarseWSD-20 by scripts/fit_common_part.py.
# Clusters of few usages look further apart than new usages will find them. With this many, the
# tagger's log odds are halved.
_HALF_CONFIDENCE_AT = 200
# A usage does not fit a sense if it is less like it than all but this share of its members, and
# than this part of their mean.
_ODD_SHARE, _MAX_FLOOR = 0.07, 0.45
_MIN_USAGES_TO_ABSTAIN = 20


@dataclass(frozen=True, init=False)
class ContextMethod:
    """Encode each usage as a vector, and cluster the vectors.

    Args:
        encoder: One of ours; an object whose `encode` takes a list of strings; a function from a
            table of usages to a matrix; or the matrix itself. By default, `default`'s.
        clusterer: One of ours; one of scikit-learn's; or a function from a matrix to labels. By
            default, `TrainedMerge`. Its outliers are unassigned.
        grammar: Whether to keep parts of speech, names and expressions apart. By default they
            are, unless a part is the user's own or has a number of clusters.
    """

    encoder: Encoder
    clusterer: Clusterer
    grammar: bool | None

    def __init__(
        self, encoder: Any = None, clusterer: Any = None, grammar: bool | None = None
    ) -> None:
        encoder = DEFAULT_ENCODER if encoder is None else as_encoder(encoder)
        clusterer = TrainedMerge() if clusterer is None else as_clusterer(clusterer)
        is_own = isinstance(encoder, OwnEncoder) or isinstance(clusterer, OwnClusterer)
        if grammar is None:
            grammar = not is_own and not clusterer.n_clusters
        object.__setattr__(self, "encoder", encoder)
        object.__setattr__(self, "clusterer", clusterer)
        object.__setattr__(self, "grammar", grammar)

    def fit(self, usages: Usages, task: Task) -> Fit:
        """Find the senses of some usages of one word."""
        encoder, vectors, hints = self.encode(usages, task)
        levels = self._cluster(vectors, hints, task)
        tagger = _fit_tagger(encoder, vectors, levels[2])
        if self.grammar and not task.senses and len(usages) >= _MIN_USAGES_TO_ABSTAIN:
            topic = encoder.topic_columns(task.space)
            floors = _floors(vectors[:, topic], levels[2], tagger.prototypes[:, topic])
            tagger = replace(tagger, floors=floors)
        probabilities = tagger.tag_vectors(usages, vectors, task.space)
        probabilities[(levels[2] < 0) & vectors.any(axis=1)] *= UNASSIGNED
        leaves, members = np.unique(levels[2], return_index=True)
        parents = levels[:2, members[leaves >= 0]]
        return Fit(_agreeing_with(levels[2], probabilities), tagger, parents=parents)

    def encode(self, usages: Usages, task: Task) -> tuple[Encoder, np.ndarray, Hints]:
        """Return the fitted encoder, the usages' vectors, and what else the clusterer may use."""
        enough = _ENOUGH_USAGES if self.encoder.uses_background else 0
        _, *more = with_background(usages, task, enough)
        encoder = self.encoder.fit(usages, task.space)
        if more:
            encoder = encoder.with_background(more[0], task.space)
        vectors = encoder.encode(usages, task.space)
        background = unit(encoder.encode(more[0], task.space)) if more else None
        is_informative = np.asarray(vectors.any(axis=1))
        rows = slice(None) if is_informative.all() else is_informative
        views = encoder.views(usages[rows], vectors[rows], task.space)
        return encoder, vectors, Hints(usages.sources[rows], views, background, task.share)

    def _cluster(self, vectors: np.ndarray, hints: Hints, task: Task) -> np.ndarray:
        """Label the vectors at three levels. Zero vectors and outliers get -1, unless all would."""
        own = self.clusterer  # An option of the task that is not at its default comes first.
        clusterer = replace(
            own, n_clusters=task.senses or own.n_clusters, seed=task.seed or own.seed
        )
        levels, informative = np.full((3, len(vectors)), -1), vectors.any(axis=1)
        if informative.sum() > 1:
            given, is_ours = vectors[informative], not isinstance(clusterer, OwnClusterer)
            if is_ours and isinstance(self.encoder, OwnEncoder):
                given = _with_small_common_part(given)
            levels[:, informative] = clusterer.fit_tree(given, hints)
            if is_ours and clusterer.n_clusters:  # Refining clusters can empty some.
                levels[:] = split_until(unit(vectors), levels[0], clusterer.n_clusters)
        return levels if levels.max() >= 0 else np.zeros_like(levels)


def _fit_tagger(encoder: Encoder, vectors: np.ndarray, labels: np.ndarray) -> Tagger:
    """Fit a Gaussian to each cluster."""
    placed = np.flatnonzero(labels >= 0)
    model = gaussians(vectors[placed], one_hot(labels[placed]))
    return Tagger(encoder, *_soften(*model, 1 + _HALF_CONFIDENCE_AT / len(placed)))


def _agreeing_with(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Where the tagger disagrees with the clusterer, let the clusterer win, but narrowly."""
    placed = np.flatnonzero(labels >= 0)
    membership = one_hot(labels[placed]).astype(float)
    disagrees = probabilities[placed].argmax(axis=1) != membership.argmax(axis=1)
    rows = placed[disagrees]
    totals = probabilities[rows].sum(axis=1, keepdims=True)
    probabilities[rows] = 0.49 * probabilities[rows] + 0.51 * totals * membership[disagrees]
    return probabilities


def _floors(vectors: np.ndarray, labels: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """For each cluster, the product with its prototype that all but its oddest members reach.

    A member is measured against the mean of the others, as a new usage would be.
    """
    floors = []
    for label, prototype in zip(np.unique(labels[labels >= 0]), prototypes, strict=True):
        own = vectors[labels == label]
        mean, others = own.mean(axis=0), max(len(own) - 1, 1)
        products = (len(own) * (own @ mean) - np.einsum("ij,ij->i", own, own)) / others
        floor = min(np.quantile(products, _ODD_SHARE), _MAX_FLOOR * products.mean())
        floors.append(floor * np.linalg.norm(prototype) / max(np.linalg.norm(mean), 1e-12))
    return np.array(floors)


def _with_small_common_part(vectors: np.ndarray) -> np.ndarray:
    """Subtract enough of the mean that the vectors' mean cosine is at most `_MAX_MEAN_COSINE`.

    Our clusterers take a cosine near zero to mean unrelated. A language model's vectors are all
    much alike, and would pass for one sense.
    """
    scaled = unit(vectors)
    mean = scaled.mean(axis=0)
    common = float(mean @ mean)
    if not _MAX_MEAN_COSINE < common < 1 - 1e-6:
        return vectors
    kept = (_MAX_MEAN_COSINE * (1 - common) / (common * (1 - _MAX_MEAN_COSINE))) ** 0.5
    return np.asarray(scaled - np.float32(1 - kept) * mean)


def _soften(
    prototypes: np.ndarray, offsets: np.ndarray, priors: np.ndarray, temperature: float
) -> tuple[np.ndarray, ...]:
    """Return a model that makes the same choices with less confidence."""
    return (
        prototypes / temperature,
        (offsets + np.log(priors)) / temperature - np.log(priors),
        priors,
    )


@dataclass(frozen=True)
class OneCluster:
    """The baseline: every word has one sense."""

    def fit(self, usages: Usages, task: Task) -> Fit:
        blind = FirstOrder(features="positional", weights=np.zeros(0, np.float32))
        tagger = Tagger(blind, np.zeros((1, 1), np.float32), np.zeros(1), np.ones(1))
        return Fit(np.ones((len(usages), 1)), tagger)


def with_background(usages: Usages, task: Task, enough: int) -> list[Usages]:
    """Return a list of the usages and, if they are not `enough`, more from the background corpus.

    A pseudoword gets no more, since finding them would take the words that it hides.
    """
    corpus = task.background
    if (
        usages.is_pseudoword
        or corpus.fingerprint == usages.corpus.fingerprint
        or len(usages) >= enough
    ):
        return [usages]
    more = (task.more_usages or BackgroundUsages(corpus)).usages(usages.word, enough - len(usages))
    if len(more):
        more = more[~is_repeat(more) & (task.is_in_class(more) if task.is_in_class else True)]
    return [usages, more] if len(more) else [usages]


def own_lemmas(pools: list[Usages]) -> list[str]:
    """Return the target's own lemmas, which are no evidence for any of its senses."""
    lemmas: set[str] = set()
    for usages in pools:
        words = np.unique(usages.corpus.words_at(usages.first[usages.first == usages.last]))
        lemmas.update(usages.corpus.vocabulary.words["word"].gather(words))
    return sorted(lemmas)
