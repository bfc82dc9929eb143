"""Senses from clusters of words that are like the target.

The papers stop at the clusters. To tag, we give a usage to the cluster whose members' topics are
nearest to its context: where *trout* and *perch* would be at home, *bass* is a fish.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.induction.background import own_lemmas, with_background
from wsi.induction.baselines import OneCluster
from wsi.induction.contract import Fit, Task
from wsi.induction.evidence import Evidence
from wsi.induction.merging import merged, wins
from wsi.induction.topics import Topics, winners
from wsi.vectors.lookups import rows_in
from wsi.vectors.space import unit
from wsi.vectors.thesaurus import Thesaurus


@dataclass(frozen=True, eq=False)
class Profile:
    """The target as the thesaurus sees it. It comes from the usages, never from a name."""

    thesaurus: Thesaurus
    vector: sparse.csr_array
    own: list[int]  # The target's own rows, which are no neighbours of it.

    @classmethod
    def of(cls, usages: Usages, task: Task, measure: str, enough: int) -> "Profile":
        thesaurus = Thesaurus.of(task.background, measure=measure, jobs=task.jobs)
        pools = with_background(usages, task, enough)
        own = [row for row in map(thesaurus.row, own_lemmas(pools)) if row is not None]
        return cls(thesaurus, thesaurus.vector(*pools), own)

    def neighbours(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the thesaurus and their similarities, best first."""
        asked = min(number + len(self.own), len(self.thesaurus.words))
        [rows], [scores] = self.thesaurus.index.nearest(self.vector, asked)
        real = (scores > 0) & ~np.isin(rows, self.own)
        return rows[real][:number], scores[real][:number]


def senses_of_members(
    usages: Usages,
    words: pl.DataFrame,
    clusters: list[np.ndarray],
    evidence: Evidence,
    task: Task,
    *,
    merge: bool,
) -> Fit:
    """`words` has `word` and `label`, the best keywords first; `clusters` are places in it."""
    space, topics = task.space(), Topics.of(usages, task)
    vectors = space.topics[rows_in(space, space.words, words["word"])]
    centroids = unit(np.array([vectors[members].sum(axis=0) for members in clusters]))
    if not clusters or not (scores := topics.vectors @ centroids.T).any():
        return replace(OneCluster().fit(usages, task), evidence=evidence)
    support = wins(scores)
    used = np.flatnonzero(support)
    membership, grouping = winners(scores)[:, used], np.eye(len(used))
    if merge or task.senses:
        grouping = merged([topics.likeness(membership)], membership, task)
    labels, keywords = words["label"].to_numpy(), []
    for sense, is_part in zip((membership @ grouping).T, grouping.T, strict=True):
        parts, fitness = used[is_part > 0], vectors @ unit(sense @ topics.vectors)
        best = _best_first([clusters[part] for part in parts], support[parts], fitness)
        keywords.append(labels[best].tolist())
    fit = topics.fit(membership @ grouping)
    return replace(fit, keywords=keywords, evidence=evidence.with_senses(keywords))


def _best_first(clusters: list[np.ndarray], support: np.ndarray, fitness: np.ndarray) -> list[int]:
    """A good keyword fits the sense's topic, and is early in a cluster that won many usages."""
    turns = [np.arange(1, len(c) + 1) / n for c, n in zip(clusters, support, strict=True)]
    members = np.concatenate(clusters)
    merit = np.maximum(fitness[members], 1e-3) ** 3 / np.sqrt(np.concatenate(turns))
    return list(dict.fromkeys(members[np.argsort(-merit, kind="stable")].tolist()))


def grouped(labels: np.ndarray, smallest: int) -> list[np.ndarray]:
    """The places of each label that occurs at least `smallest` times."""
    found, sizes = np.unique(labels, return_counts=True)
    return [np.flatnonzero(labels == label) for label in found[sizes >= smallest]]
