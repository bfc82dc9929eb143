"""The trained rule that merges small groups of usages into a tree, and says where to cut it.

Two groups are compared in several views of their contexts: the topic, the word's form, and the
words close to it. One small network gives the odds that they belong to the same sense, and so the
order of the merges. Another gives the odds that the smaller group is no sense of its own.
`scripts/fit_merge_rule.py` fits both on words with known senses.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from wsi.clustering.partitions import merge_greedily, one_hot
from wsi.runtime.compiled import compiled, vectorised

N_VIEWS = 7
N_FEATURES = 5 * (N_VIEWS + 1) + 6
LAST_MERGES = 12  # Earlier merges are never undone, unless a number of clusters is asked for.
_JOINT_WEIGHTS = np.array([0.62, 0.15, 0.15, 0.08])  # Of the first views in the encoder's vectors.
# Columns of the features.
_TOPIC_RATIO, _LOG_TOPIC_COHESIONS, _NEIGHBOUR_RATIOS, _LOG_TOTAL = 5, [6, 7], [10, 15, 35], -4
# For `merge_odds`. They were set by hand, and checked on the sets of the fitting script.
_FEW, _ODDS_OF_FEW = 40, 1.5
_FREQUENT, _ODDS_PER_TENFOLD = 300, 0.45
_SAME_NEIGHBOURS, _SAME_NEIGHBOURS_WEIGHT = 0.7, 12.0
_NARROW, _UNRELATED, _ODDS_OF_UNRELATED = 0.5, 0.1, -2.0
_PRIOR_PAIRS = 4.0  # A mean cosine is smoothed by this many pairs at the mean of all groups.
_MIN_COSINE = 0.01  # Keeps ratios and logarithms finite.


class Network(NamedTuple):
    """A perceptron with one hidden layer, which turns rows of features into log odds."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        hidden = np.maximum(features @ self.hidden_weights + self.hidden_biases, 0)
        return np.asarray(hidden @ self.weights + self.bias)


class MergeRule(NamedTuple):
    """The two networks. For both, higher log odds speak for a merge."""

    same_sense: Callable[[np.ndarray], np.ndarray]
    no_own_sense: Callable[[np.ndarray], np.ndarray]


@cache
def trained_rule() -> MergeRule:
    """Load the weights that come with the package."""
    with (files(__package__) / "merge_rule.npz").open("rb") as file, np.load(file) as stored:
        return MergeRule._make(
            Network._make(stored[f"{network}.{part}"] for part in Network._fields)
            for network in MergeRule._fields
        )


@dataclass(frozen=True)
class Groups:
    """All that the rule knows of some groups of vectors.

    Usages from one source, such as an article, are alike whatever their sense. So only pairs from
    different sources count towards a cosine.
    """

    sizes: np.ndarray
    # Groups by groups: the sums of cosines in all views together and in each; then the numbers of
    # pairs from different sources and from the same.
    affinities: np.ndarray

    @classmethod
    def of(cls, views: Sequence[np.ndarray], labels: np.ndarray, sources: np.ndarray) -> "Groups":
        """Measure the groups `labels`. Vectors with the same source must be next to each other."""
        membership = one_hot(labels).T
        sizes, cosines = membership.sum(axis=1, dtype=float), []
        for vectors in [*views, np.ones((len(labels), 1), np.float32)]:
            sums, same_source = (membership @ vectors).astype(float), np.zeros((len(sizes),) * 2)
            buffer = np.zeros(sums.shape, np.float32)
            _add_same_source(vectors, labels, sources, buffer, same_source)
            mean_square = max(float(np.vdot(vectors, vectors)) / len(vectors), 1e-9)
            cosines.append((sums @ sums.T - same_source) / mean_square)
        joint = np.tensordot(_JOINT_WEIGHTS, cosines[: len(_JOINT_WEIGHTS)], 1)
        return cls(sizes, np.array([joint, *cosines, same_source - np.diag(sizes)]))

    def cohesion(self, clusters: np.ndarray) -> np.ndarray:
        """Return for each group the mean cosine of topics within its cluster."""
        is_mate = clusters[:, None] == clusters
        cosines, pairs = (((is_mate @ self.affinities[n]) * is_mate).sum(axis=1) for n in (1, -2))
        return np.asarray(np.divide(cosines, pairs, out=np.ones(len(pairs)), where=pairs > 0))


class Merge(NamedTuple):
    """One step of the merging. Each side is named by a group that was in it from the start."""

    larger: int
    smaller: int
    size: float  # Of the smaller side.
    features: np.ndarray


def merge_all(groups: Groups, same_sense: Callable[[np.ndarray], np.ndarray]) -> list[Merge]:
    """Merge the two groups that are most likely one sense, until one is left."""
    count, merges = len(groups.sizes), list[Merge]()
    totals = groups.affinities.sum(axis=(1, 2))
    means = totals[:-2] / max(totals[-2], 1)
    sizes, names = groups.sizes.copy(), list(range(count))
    scores, stale = np.full((count, count), -np.inf), np.array(np.triu_indices(count, 1))

    def next_pair(affinities: np.ndarray, _: np.ndarray) -> tuple[int, int]:
        nonlocal sizes, scores, stale
        scores[stale[0], stale[1]] = same_sense(pair_features(affinities, sizes, means, stale))
        a, b = divmod(int(scores.argmax()), len(sizes))
        larger, smaller = (a, b) if sizes[a] >= sizes[b] else (b, a)
        [features] = pair_features(affinities, sizes, means, np.array([[a], [b]]))
        merges.append(Merge(names[larger], names[smaller], sizes[smaller], features))
        sizes[a], names[a] = sizes[a] + sizes[b], names[larger]
        del names[b]
        kept = np.arange(len(sizes)) != b
        sizes, scores = sizes[kept], scores[kept][:, kept]
        others = np.flatnonzero(np.arange(len(sizes)) != a)
        stale = np.array([np.minimum(others, a), np.maximum(others, a)])
        return a, b

    merge_greedily(groups.affinities, next_pair, 1)
    return merges


def merge_odds(merges: Sequence[Merge], rule: MergeRule) -> np.ndarray:
    """Return the log odds that each merge is right: the mean of the two networks'.

    Three corrections cover the cases of which the networks have seen few.
    """
    features = np.array([merge.features for merge in merges]).reshape(-1, N_FEATURES)
    odds = (rule.same_sense(features) + rule.no_own_sense(features)) / 2
    usages = np.exp(features[:, _LOG_TOTAL])
    # A handful of usages always falls into parts.
    odds += _ODDS_OF_FEW * np.maximum(_FEW / usages - 1, 0)
    # A frequent word's groups stay apart on weaker evidence, unless they have the same neighbours:
    # that is one meaning in two subjects.
    shared = np.maximum(features[:, _NEIGHBOUR_RATIOS].mean(axis=1) - _SAME_NEIGHBOURS, 0)
    tenfolds = np.log10(np.maximum(usages / _FREQUENT, 1))
    odds += tenfolds * (_SAME_NEIGHBOURS_WEIGHT * shared - _ODDS_PER_TENFOLD)
    # Two very narrow topics with nothing in common are two senses.
    is_narrow = features[:, _LOG_TOPIC_COHESIONS].min(axis=1) > math.log(_NARROW)
    is_apart = is_narrow & (features[:, _TOPIC_RATIO] < _UNRELATED)
    return np.asarray(np.where(is_apart, np.minimum(odds, _ODDS_OF_UNRELATED), odds))


def labels_after(merges: Sequence[Merge], is_made: np.ndarray) -> np.ndarray:
    """Return each group's cluster if only some merges are made. More merges give coarser ones."""
    labels = np.arange(len(merges) + 1)
    for merge, made in zip(reversed(merges), is_made[::-1], strict=True):
        if made:
            labels[merge.smaller] = labels[merge.larger]
    return labels


@compiled
def pair_features(
    affinities: np.ndarray, sizes: np.ndarray, means: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Describe each pair of groups, given as two rows, by `N_FEATURES` numbers.

    In each view these are the cosine across the groups relative to that within them, each group's
    cohesion, that of all groups, and the distance between the two means. Then come the sizes, and
    how much the groups share or repeat their sources.
    """
    features, total = np.empty((pairs.shape[1], N_FEATURES)), 0.0
    for size in sizes:
        total += size
    counts, shared = affinities[-2], affinities[-1]
    for pair in range(pairs.shape[1]):
        a, b, row = pairs[0, pair], pairs[1, pair], features[pair]
        if sizes[a] < sizes[b]:
            a, b = b, a
        for view in range(len(means)):
            sums, prior = affinities[view], _PRIOR_PAIRS * means[view]
            in_a = max((sums[a, a] + prior) / (counts[a, a] + _PRIOR_PAIRS), 0) + _MIN_COSINE
            in_b = max((sums[b, b] + prior) / (counts[b, b] + _PRIOR_PAIRS), 0) + _MIN_COSINE
            across = (sums[a, b] + prior) / (counts[a, b] + _PRIOR_PAIRS) + _MIN_COSINE
            row[5 * view] = min(max(across / math.sqrt(in_a * in_b), -0.5), 1.5)
            row[5 * view + 1], row[5 * view + 2] = math.log(in_a), math.log(in_b)
            row[5 * view + 3] = math.log(max(means[view], 0) + _MIN_COSINE)
            row[5 * view + 4] = math.sqrt(max(in_a + in_b - 2 * across, 0))
        row[-6], row[-5], row[-4] = math.log(sizes[b]), math.log(sizes[a]), math.log(total)
        expected = math.sqrt((shared[a, a] + 1) * (shared[b, b] + 1))
        row[-3] = math.log((shared[a, b] + 1) / (expected + 1))
        row[-2], row[-1] = shared[b, b] / sizes[b] ** 2, shared[a, a] / sizes[a] ** 2
    return features


@vectorised
def _add_same_source(
    vectors: np.ndarray, labels: np.ndarray, sources: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Add to `out` the dot products of vectors with the same source. `sums` is a zeroed buffer."""
    is_present, present, found = np.zeros(len(sums), np.bool_), np.empty(len(sums), np.int64), 0
    for row in range(len(vectors)):
        group = labels[row]
        if not is_present[group]:
            is_present[group], present[found], found = True, group, found + 1
        for column in range(sums.shape[1]):
            sums[group, column] += vectors[row, column]
        if row + 1 < len(vectors) and sources[row + 1] == sources[row]:
            continue
        for a in present[:found]:
            for b in present[:found]:
                product = np.float32(0)
                for column in range(sums.shape[1]):
                    product += sums[a, column] * sums[b, column]
                out[a, b] += product
        for a in present[:found]:
            is_present[a] = False
            for column in range(sums.shape[1]):
                sums[a, column] = 0
        found = 0
