"""Turn clusters of words into senses of usages: the step that graph and word methods share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from wsi.clustering.partitions import gaussians, merge_greedily, nest, one_hot, posteriors
from wsi.corpus.usages import Usages
from wsi.induction.contexts import OneCluster, own_lemmas, with_background
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.tagger import Tagger
from wsi.runtime.compiled import compiled
from wsi.vectors.encoders import rows_in
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import unit
from wsi.vectors.thesaurus import Thesaurus

_SAME_TOPIC = 0.3  # The cosine from which two groups of usages count as one sense.
_NOISE = 0.7  # The share of a usage's vector that is its own and not its topic's.
_THRESHOLDS = {"coarse": 0.5, "medium": 1.0, "fine": 1.7}  # Clusters this similar are merged.
_WITHOUT_EVIDENCE = 9.0  # A similarity above every threshold.
_MIN_SHARE, _MIN_USAGES = 0.03, 3  # Of a sense.


@dataclass(frozen=True)
class ClusterSimilarity:
    """A measure of how similar two clusters are: their affinity over the product of their norms.

    It is scaled so that clusters at 1 or more are one sense. A cluster whose norm is zero has too
    little evidence to stand alone.
    """

    affinity: np.ndarray  # Clusters by clusters. That of merged clusters is the sum of their parts.
    norms: Callable[[np.ndarray], np.ndarray]  # Computes each cluster's from the affinities.


def merge_clusters(
    measures: Sequence[ClusterSimilarity], scores: np.ndarray, task: Task
) -> np.ndarray:
    """Merge clusters of words into senses, and label them at three levels: shape (3, clusters).

    The most similar pair is merged while it is one sense by every measure. Then a sense with few
    usages joins the one that it is most like. `scores` has the shape (usages, clusters).
    """
    scores, min_size = scores.astype(np.float32), max(_MIN_SHARE * len(scores), _MIN_USAGES)

    def next_pair(
        threshold: float, affinities: np.ndarray, labels: np.ndarray
    ) -> tuple[int, int] | None:
        norms = np.array([each.norms(own) for each, own in zip(measures, affinities, strict=True)])
        similarities = _lowest_similarities(affinities, norms)
        count, is_similar = len(similarities), similarities.max() >= threshold
        if not is_similar or count <= 2 * (task.senses or 0):
            sizes = usages_won(scores @ one_hot(labels))
            if sizes.min() < min_size:
                return int(sizes.argmin()), int(similarities[sizes.argmin()].argmax())
            if not task.senses:
                return None
        return divmod(int(similarities.argmax()), count)

    affinities = np.stack([each.affinity for each in measures])
    thresholds = [_THRESHOLDS["medium"]] * 3 if task.senses else _THRESHOLDS.values()
    coarse, medium, fine = (
        merge_greedily(affinities, partial(next_pair, own), task.senses) for own in thresholds
    )
    return nest(coarse, medium, fine, usages_won(scores))


def parents_of(levels: np.ndarray, grouping: np.ndarray) -> np.ndarray:
    """Return `Fit.parents`, given the clusters' levels and a matrix of clusters by fine senses."""
    return np.asarray(levels[:2, grouping.argmax(axis=0)])


@compiled
def _lowest_similarities(affinities: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """For each two clusters, their lowest similarity by any of the measures."""
    measures, count = norms.shape
    lowest = np.full((count, count), np.inf)
    for measure in range(measures):
        for a in range(count):
            for b in range(count):
                scale = norms[measure, a] * norms[measure, b]
                own = affinities[measure, a, b] / scale if scale > 0 else _WITHOUT_EVIDENCE
                lowest[a, b] = min(lowest[a, b], own)
            lowest[a, a] = -np.inf
    return lowest


def usages_won(scores: np.ndarray) -> np.ndarray:
    """Count, for each column of `scores`, the usages in which it is the highest."""
    return np.bincount(scores.argmax(axis=1)[scores.any(axis=1)], minlength=scores.shape[1])


@dataclass(frozen=True, eq=False)
class Topics:
    """The topic vectors of a word's usages, and the encoder that made them."""

    encoder: SecondOrder
    vectors: np.ndarray

    @classmethod
    def of(cls, usages: Usages, task: Task) -> "Topics":
        encoder = SecondOrder(focus=1.0, neighbours=0, form=0, common=0).fit(usages, task.space)
        return cls(encoder, encoder.encode(usages, task.space))

    def similarity(self, membership: np.ndarray) -> ClusterSimilarity:
        """Return the cosine between clusters' usages, given a matrix of usages by clusters."""
        sums = membership.T @ self.vectors
        # A usage's cosine with itself would make every small cluster look like a topic.
        products = sums @ sums.T - _NOISE * np.diag(membership.T @ (self.vectors**2).sum(axis=1))
        return ClusterSimilarity(
            products, lambda own: np.sqrt(np.maximum(own.diagonal(), 0) * _SAME_TOPIC)
        )

    def fit(self, membership: np.ndarray) -> Fit:
        """Take each sense for the centroid of its usages, and tag every usage by those."""
        placed = membership.any(axis=1)
        model = gaussians(self.vectors[placed], membership[placed])
        return Fit(posteriors(self.vectors, *model), Tagger(self.encoder, *model))


def winners(scores: np.ndarray) -> np.ndarray:
    """Return a one-hot row for each usage's highest score; zeros if all its scores are zero."""
    is_best = np.equal.outer(scores.argmax(axis=1), np.arange(scores.shape[1]))
    return np.asarray(is_best & scores.any(axis=1, keepdims=True), np.float32)


@dataclass(frozen=True, eq=False)
class TargetProfile:
    """The target's vector in the thesaurus. It is made from the usages, so a phrase has one too."""

    thesaurus: Thesaurus
    vector: sparse.csr_array
    own: list[int]  # The target's own rows, which are no neighbours of it.

    @classmethod
    def of(cls, usages: Usages, task: Task, measure: str, enough: int) -> "TargetProfile":
        thesaurus = Thesaurus.of(task.background, measure=measure, jobs=task.jobs)
        pools = with_background(usages, task, enough)
        own = [row for row in map(thesaurus.row, own_lemmas(pools)) if row is not None]
        return cls(thesaurus, thesaurus.vector(*pools), own)

    def neighbours(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the most similar words, as rows of the thesaurus, and their similarities."""
        asked = min(number + len(self.own), len(self.thesaurus.words))
        [rows], [scores] = self.thesaurus.index.nearest(self.vector, asked)
        real = (scores > 0) & ~np.isin(rows, self.own)
        return rows[real][:number], scores[real][:number]


def senses_by_topic(
    usages: Usages,
    words: pl.DataFrame,
    clusters: list[np.ndarray],
    evidence: Evidence,
    task: Task,
    *,
    merge: bool,
) -> Fit:
    """Give each usage to the cluster of words that is nearest to its topic, and merge clusters.

    Args:
        words: A table with `word` and `label`, the best keywords first.
        clusters: The rows of `words` in each cluster.
    """
    space, topics = task.space(), Topics.of(usages, task)
    vectors = space.topics[rows_in(space, space.words, words["word"])]
    centroids = unit(np.array([vectors[members].sum(axis=0) for members in clusters]))
    if not clusters or not (scores := topics.vectors @ centroids.T).any():
        return replace(OneCluster().fit(usages, task), evidence=evidence)
    support = usages_won(scores)
    used = np.flatnonzero(support)
    membership, levels = winners(scores)[:, used], np.tile(np.arange(len(used)), (3, 1))
    if merge or task.senses:
        levels = merge_clusters([topics.similarity(membership)], membership, task)
    grouping = one_hot(levels[2])
    labels, keywords = words["label"].to_numpy(), []
    for sense, is_part in zip((membership @ grouping).T, grouping.T, strict=True):
        parts, topic_cosines = used[is_part > 0], vectors @ unit(sense @ topics.vectors)
        best = _best_first([clusters[part] for part in parts], support[parts], topic_cosines)
        keywords.append(labels[best].tolist())
    fit = replace(topics.fit(membership @ grouping), parents=parents_of(levels, grouping))
    return replace(fit, keywords=keywords, evidence=evidence.with_senses(keywords))


def _best_first(
    clusters: list[np.ndarray], support: np.ndarray, topic_cosines: np.ndarray
) -> list[int]:
    """Rank keywords: a good one fits the topic, and is early in a cluster that won many usages."""
    ranks = [np.arange(1, len(c) + 1) / n for c, n in zip(clusters, support, strict=True)]
    members = np.concatenate(clusters)
    merit = np.maximum(topic_cosines[members], 1e-3) ** 3 / np.sqrt(np.concatenate(ranks))
    return list(dict.fromkeys(members[np.argsort(-merit, kind="stable")].tolist()))


def members_by_label(labels: np.ndarray, min_size: int) -> list[np.ndarray]:
    """Return the positions of each label that occurs at least `min_size` times."""
    found, sizes = np.unique(labels, return_counts=True)
    return [np.flatnonzero(labels == label) for label in found[sizes >= min_size]]
