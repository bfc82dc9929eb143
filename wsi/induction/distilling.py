"""A cheap, count-based tagger that learns from a language model's labels."""

from dataclasses import replace

import numpy as np

from wsi.clustering.partitions import one_hot, posteriors
from wsi.corpus.usages import Usages
from wsi.induction.contract import Fit, Task
from wsi.induction.tagger import Referral, Tagger
from wsi.vectors.second_order import SecondOrder

_ENCODER = SecondOrder(neighbours=1.0, form=0.35)
_N_FOLDS = 5
_ALPHA = 1 / 30  # The strength of the logistic regression's regularisation.
_BALANCE = 0.5  # A usage weighs its sense's share to the power of minus this, to keep rare senses.
_SURE = 0.95  # A usage with a likelier sense is never handed to the model.


def distil(usages: Usages, fit: Fit, task: Task, doubtful: float) -> tuple[Tagger, float]:
    """Train a cheap tagger on a model's fit, which gets the share `doubtful` of usages back.

    Also return how often the two agree on the medium sense of a held-out usage.
    """
    encoder, labels, parents = _ENCODER.fit(usages, task.space), fit.labels, fit.levels[1]
    vectors = encoder.encode(usages, task.space)
    tagger = Tagger(encoder, *_regression(vectors, labels))
    held_out = _cross_validated(vectors, labels, task.seed) @ one_hot(parents)
    confidence = held_out.max(axis=1)
    agrees = np.unique(parents)[held_out.argmax(axis=1)] == parents[labels]
    if doubtful and len(set(parents)) > 1:
        least = min(float(np.quantile(confidence, doubtful)), _SURE)
        tagger = replace(tagger, referral=Referral(fit.tagger, parents, least))
        agrees |= confidence < least
    return tagger, float(agrees.mean())


def _cross_validated(vectors: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Return each vector's probabilities by a regression that has not seen it."""
    folds = np.random.default_rng(seed).permutation(len(labels)) % _N_FOLDS
    probabilities = np.zeros((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        unseen = folds == fold
        model = _regression(vectors[~unseen], labels[~unseen])
        cells = np.ix_(unseen, np.unique(labels[~unseen]))
        probabilities[cells] = posteriors(vectors[unseen], *model)
    return probabilities


def _regression(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Logistic regression as a tagger's prototypes, offsets and priors."""
    from sklearn.linear_model import LogisticRegression

    _, senses, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    priors = sizes / len(labels)
    weights = np.zeros((len(priors), vectors.shape[1]), np.float32)
    intercepts = np.zeros(len(priors))
    if len(priors) > 1:
        emphasis = priors[senses] ** -_BALANCE
        model = LogisticRegression(alpha=_ALPHA, max_iter=1000)
        model.fit(vectors, labels, sample_weight=emphasis / emphasis.mean())
        rows = slice(-len(model.coef_), None)  # Of two classes, only the second has weights.
        weights[rows], intercepts[rows] = model.coef_, model.intercept_
    return weights, intercepts - np.log(priors), priors
