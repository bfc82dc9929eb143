"""Supervised word experts: a classifier for each word, and ensembles of classifiers."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from wsi.clustering.partitions import one_hot
from wsi.corpus.usages import Usages
from wsi.disambiguation.contract import (
    Decide,
    Decision,
    Examples,
    Sources,
    WordTagger,
    word_by_word,
)
from wsi.errors import WsiError, unknown
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import ENCODERS, get_method
from wsi.induction.tagger import SenseTree
from wsi.vectors.encoders import Encoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.second_order import SecondOrder

_BATCH = 2000
# Larger than those for clustering, since labels tell a classifier which features matter.
_LARGE_ENCODERS: dict[str, Encoder] = {
    "first-order": FirstOrder(size=5000, select="frequency", common=0),
    "second-order": SecondOrder(focus=1, neighbours=0.7, form=0.35),
}


class DecisionList(ClassifierMixin, BaseEstimator):
    """A decision list (Yarowsky 1994): a usage's strongest feature alone decides its sense.

    A feature's strength is log(P(sense | feature) / P(other senses | feature)), for its likeliest
    sense, as in Agirre and Martinez (2000). `smoothing` is added to every count.
    """

    def __init__(self, smoothing: float = 0.1) -> None:
        self.smoothing = smoothing

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> "DecisionList":
        """Count senses by feature in a matrix of usages by features, and return self."""
        self.classes_ = np.unique(labels)
        membership = one_hot(labels)
        counts = np.vstack([(features > 0).T @ membership, membership.sum(axis=0)]) + self.smoothing
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)  # The last row is the default.
        best = self.shares_.max(axis=1)
        self.strengths_ = np.log(best / np.maximum(1 - best, 1e-9))
        self.strengths_[-1] = 0
        return self

    def rules(self, features: sparse.csr_array) -> np.ndarray:
        """Return each usage's deciding feature, or -1 if none has positive strength."""
        # The columns by rising strength, so that the strongest is the row's highest rank.
        useful = np.flatnonzero(self.strengths_ > 0)[::-1]
        by_rank = np.append(-1, useful[np.argsort(self.strengths_[useful], kind="stable")])
        ranks = np.zeros(features.shape[1], np.int32)
        ranks[by_rank[1:]] = np.arange(1, len(by_rank))
        return by_rank[((features > 0) * ranks).tocsr().max(axis=1).toarray()]

    def predict_proba(self, features: sparse.csr_array) -> np.ndarray:
        """Return usages by senses: the senses' shares under each usage's deciding feature."""
        return np.asarray(self.shares_[self.rules(features)])

    def predict(self, features: sparse.csr_array) -> np.ndarray:
        """Return each usage's most probable sense."""
        return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])


@dataclass(frozen=True)
class Features:
    """Fitted encoders. Call it with usages to get a sparse matrix of usages by features."""

    encoders: list[Encoder]
    induced: SenseTree | None
    task: Task

    @classmethod
    def of(cls, names: str, usages: Usages, task: Task) -> "Features":
        """Fit the encoders in `names`, split by commas. `induced` adds the default's senses."""
        known = [*ENCODERS, "induced"]
        wanted = [name.strip() for name in names.split(",")]
        if wrong := [name for name in wanted if name not in known]:
            raise unknown("kind of features", wrong[0], known)
        encoders = [
            _LARGE_ENCODERS.get(name) or ENCODERS[name]() for name in wanted if name in ENCODERS
        ]
        induced = None
        if "induced" in wanted:
            induced = fit_word(get_method("default"), usages, task).tree
        return cls([encoder.fit(usages, task.space) for encoder in encoders], induced, task)

    def __call__(self, usages: Usages) -> sparse.csr_array:
        def batch(part: Usages) -> sparse.csr_array:
            views = [encoder.encode(part, self.task.space) for encoder in self.encoders]
            views += [self.induced.tag(part, self.task.space)] if self.induced else []
            return sparse.csr_array(np.hstack(views, dtype=np.float32))

        parts = (usages[start : start + _BATCH] for start in range(0, len(usages), _BATCH))
        return sparse.vstack(list(map(batch, parts)), format="csr")

    def name(self, column: int) -> str:
        """Describe a column. Only the first encoder's features can have names."""
        names = getattr(self.encoders[0], "names", ()) if self.encoders else ()
        if column >= len(names):
            return f"feature {column}"
        place, _, word = names[column].rpartition(" ")
        if not place:
            return f"'{word}' nearby"
        return f"'{word}' at {place}" if place[0] in "+-" else f"{place} '{word}'"


@dataclass(frozen=True)
class Expert:
    """Any scikit-learn classifier, trained on one word's labelled usages.

    Args:
        features: Encoders' names and perhaps `induced`, joined by commas.
    """

    classifier: Any
    features: str = "first-order,second-order"
    given: ClassVar[str] = "labels"

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Train a copy of the classifier for each word that has examples."""
        examples, task = sources.examples, sources.task
        if not (words := [word for word in usages if word in examples]):
            raise WsiError("A word expert needs labelled usages of its words. Give --labels.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Networks get a fixed budget.
            warnings.filterwarnings("ignore", "The number of unique classes")  # For rare senses.
            return word_by_word(lambda word: self._train(examples[word], task), words, sources)

    def _train(self, examples: Examples, task: Task) -> WordTagger:
        senses = np.unique(examples.labels).tolist()
        if len(senses) == 1:
            return lambda u: Decision(
                senses, np.ones((len(u), 1)), lambda _: "the only sense labelled"
            )
        features = Features.of(self.features, examples.usages, task)
        known, model = features(examples.usages), clone(self.classifier)
        if "random_state" in model.get_params():
            model.set_params(random_state=task.seed)
        if "n_neighbors" in model.get_params():
            model.set_params(n_neighbors=min(model.n_neighbors, known.shape[0]))
        takes_sparse = isinstance(model, DecisionList) or get_tags(model).input_tags.sparse
        model.fit(known if takes_sparse else known.toarray(), examples.labels)

        def decide(usages: Usages) -> Decision:
            matrix = features(usages)
            scores = _scores(model, matrix if takes_sparse else matrix.toarray())

            def reason(row: int) -> str:
                usage, sense = matrix[[row]], int(scores[row].argmax())
                if isinstance(model, DecisionList):
                    return describe_rule(model, features, usage)
                if isinstance(model, BernoulliNB):
                    return _strongest_features(model, features, usage, sense)
                return _nearest_example(examples, known, usage, senses[sense])

            return Decision(senses, scores, reason)

        return decide


def _scores(model: Any, features: Any) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(features))
    if not hasattr(model, "decision_function"):
        return np.equal.outer(model.predict(features), model.classes_).astype(float)
    margins = model.decision_function(features)
    return np.asarray(softmax(3 * (np.c_[-margins, margins] if margins.ndim == 1 else margins), 1))


def describe_rule(model: DecisionList, features: Features, usage: sparse.csr_array) -> str:
    """Explain the decision for one usage, which is given as a matrix of one row."""
    [column] = model.rules(usage)
    if column < 0:
        return "no rule applies, so the most frequent sense"
    return f"rule: {features.name(column)} (log odds {model.strengths_[column]:.1f})"


def _strongest_features(model: Any, features: Features, usage: sparse.csr_array, sense: int) -> str:
    log_probabilities = model.feature_log_prob_[:, usage.indices]
    margin = log_probabilities[sense] - np.delete(log_probabilities, sense, axis=0).max(axis=0)
    best = usage.indices[np.argsort(-margin, kind="stable")[: min(3, (margin > 0).sum())]]
    return ", ".join(map(features.name, best)) or "the sense's prior"


def _nearest_example(examples: Examples, known: Any, usage: sparse.csr_array, sense: str) -> str:
    similarity = np.where(examples.labels == sense, known @ usage.toarray()[0], -np.inf)
    nearest = examples.usages.table.row(int(similarity.argmax()), named=True)
    left, target, right = nearest["left"], nearest["target"], nearest["right"]
    return "nearest example: " + " ".join(f"{left[-50:]}[{target}]{right[:50]}".split())


EXPERTS = {
    "decision-list": Expert(DecisionList(), "first-order"),
    "decision-tree": Expert(DecisionTreeClassifier(min_samples_leaf=2), "first-order"),
    "naive-bayes": Expert(BernoulliNB(alpha=0.05), "first-order"),
    "neural-network": Expert(MLPClassifier((64,), max_iter=15, learning_rate_init=0.01)),
    "nearest-neighbours": Expert(KNeighborsClassifier(15, weights="distance", metric="cosine")),
    "svm": Expert(LinearSVC(C=0.5)),
    "adaboost": Expert(
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=100), "first-order"
    ),
}

# Each turns scores of shape (members, usages, senses) into (usages, senses); see Navigli (2009).
COMBINATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "vote": lambda scores: (scores == scores.max(axis=2, keepdims=True)).sum(axis=0),
    "mixture": lambda scores: (scores / scores.max(axis=2, keepdims=True)).sum(axis=0),
    "rank": lambda scores: rankdata(scores, axis=2).sum(axis=0),
}


@dataclass(frozen=True)
class Ensemble:
    """Several experts, combined by `vote`, `mixture` or `rank`. The mixture breaks ties."""

    combination: str
    members: str = "decision-list,naive-bayes,nearest-neighbours,neural-network,svm"
    given: ClassVar[str] = "labels"

    def __post_init__(self) -> None:
        if self.combination not in COMBINATIONS:
            raise unknown("combination", self.combination, COMBINATIONS)
        if wrong := [name for name in self.members.split(",") if name not in EXPERTS]:
            raise unknown("word expert", wrong[0], EXPERTS)

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Train every member, and return a function that combines their scores."""
        members = [EXPERTS[name].learn(usages, sources) for name in self.members.split(",")]

        def decide(usages: Mapping[str, Usages]) -> dict[str, Decision]:
            answers = [member(usages) for member in members]
            return {word: self._combined([each[word] for each in answers]) for word in answers[0]}

        return decide

    def _combined(self, answers: list[Decision]) -> Decision:
        scores = np.stack([decision.scores for decision in answers])
        total = COMBINATIONS[self.combination](scores) + 1e-3 * COMBINATIONS["mixture"](scores)

        def reason(row: int) -> str:
            agree = scores[:, row].argmax(axis=1) == total[row].argmax()
            return "chosen by " + (
                ", ".join(compress(self.members.split(","), agree)) or "compromise"
            )

        return Decision(answers[0].senses, total / total.sum(axis=1, keepdims=True), reason)
