"""Yarowsky's decision list (survey §3.1), which scikit-learn lacks."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from wsi.induction.tagger import one_hot


class DecisionList(ClassifierMixin, BaseEstimator):
    """The one strongest feature that a usage has decides.

    A feature's strength is log(P(sense | feature) / P(other senses | feature)), for its likeliest
    sense, as in Agirre and Martinez (2000). `smoothing` is added to every count.
    """

    def __init__(self, smoothing: float = 0.1) -> None:
        self.smoothing = smoothing

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> "DecisionList":
        self.classes_ = np.unique(labels)
        membership = one_hot(labels)
        counts = np.vstack([(features > 0).T @ membership, membership.sum(axis=0)]) + self.smoothing
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)  # The last row is the default.
        best = self.shares_.max(axis=1)
        self.strengths_ = np.log(best / np.maximum(1 - best, 1e-9))
        self.strengths_[-1] = 0
        return self

    def rules(self, features: sparse.csr_array) -> np.ndarray:
        """The deciding feature of each usage, or -1 if none favours one sense over all others."""
        # The columns by rising strength, so that the strongest is the row's highest rank.
        useful = np.flatnonzero(self.strengths_ > 0)[::-1]
        by_rank = np.append(-1, useful[np.argsort(self.strengths_[useful], kind="stable")])
        ranks = np.zeros(features.shape[1], np.int32)
        ranks[by_rank[1:]] = np.arange(1, len(by_rank))
        return by_rank[((features > 0) * ranks).tocsr().max(axis=1).toarray()]

    def predict_proba(self, features: sparse.csr_array) -> np.ndarray:
        return np.asarray(self.shares_[self.rules(features)])

    def predict(self, features: sparse.csr_array) -> np.ndarray:
        return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])
