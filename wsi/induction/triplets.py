"""Triplet clustering (Bordag 2006): a word and two of its collocates have but one sense."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from wsi.corpus.usages import REACH, Usages
from wsi.errors import check_between, check_share
from wsi.induction.contexts import with_background
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.cooccurrence_graph import (
    AS_PUBLISHED,
    Contexts,
    VotingMethod,
    WordClusters,
    context_words,
)
from wsi.runtime.compiled import compiled
from wsi.vectors import collocations
from wsi.vectors.encoders import rows_in

_LATER_WINDOW = 100  # The least window of every pass after the first.


@dataclass(frozen=True, kw_only=True)
class Triplets(VotingMethod):
    """Triplets of the target and two collocates are clustered by the collocates all three share.

    Our choices: the overlap of two sets is their intersection's share of the smaller. A cluster's
    set is what it has at least half as often as its most frequent item, since its full union would
    swallow everything. A word belongs to the cluster in which it has the highest count.

    Args:
        collocates: How many co-occurrences each word has.
        window: The target's are taken this many at a time.
        min_shared: A triplet that shares fewer is dropped.
        overlap: Clusters that overlap more are merged.
        min_members: Smaller clusters are dropped.
        passes: Words without a cluster are taken again in a wider window, since those of a rare
            sense lie far apart in the list. Bordag makes one pass.
    """

    collocates: int = 200
    window: int = 30
    min_shared: int = 4
    overlap: float = 0.8
    min_members: int = 4
    passes: int = 2

    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "bordag": {"collocates": 200, "window": 30, "min_shared": 4, "overlap": 0.8}
        | {"min_members": 8, "passes": 1}
        | AS_PUBLISHED
    }

    def __post_init__(self) -> None:
        check_between("window", self.window, 2, 200)
        check_between("collocates", self.collocates, 2, 1000)
        check_between("passes", self.passes, 0, 10)
        check_share("overlap", self.overlap)

    def fit(self, usages: Usages, task: Task) -> Fit:
        pools, corpus = with_background(usages, task, self.enough), task.background
        lists = collocations.collocations(corpus, self.collocates, jobs=task.jobs)
        words = context_words(pools, corpus, collocations.REACH).filter(
            pl.col("count") > 1, pl.col("association") > 1
        )
        known = corpus.vocabulary.words["word"][: lists.shape[0]]
        rows = rows_in(corpus.vocabulary, known, words["word"])
        words, rows = words.filter(rows >= 0)[: self.collocates], rows[rows >= 0][: self.collocates]
        shared = lists[rows][:, rows]
        clusters = self.clusters(shared.toarray() > 0)
        evidence = Evidence.of(
            words["label"].to_list(), shared.maximum(shared.T), count=words["count"]
        )
        contexts = Contexts.of(pools, words, REACH, self.decay)
        return self.senses_by_vote(
            usages, contexts, WordClusters(clusters, contexts.typicality, evidence), task
        )

    def clusters(self, lists: np.ndarray) -> np.ndarray:
        """Return the cluster of each of the target's collocates, or -1.

        `lists[a, b]` says whether `b` is a collocate of `a`.
        """
        clusters = np.full(len(lists), -1)
        for width in [self.window, *[max(self.window, _LATER_WINDOW)] * (self.passes - 1)]:
            found = self._one_pass(lists, np.flatnonzero(clusters < 0), width)
            is_new = (clusters < 0) & (found >= 0)
            clusters[is_new] = found[is_new] + clusters.max(initial=-1) + 1
        return clusters

    def _one_pass(self, lists: np.ndarray, words: np.ndarray, width: int) -> np.ndarray:
        """Cluster the pairs of `words`, taken `width` at a time; return each word's cluster."""
        size = len(lists)
        # For each cluster of triplets, the counts of their shared collocates and of their words.
        features = keys = np.zeros((0, size), np.int32)
        for start in range(0, len(words), width):
            window = words[start : start + width]
            pairs = window[np.array(np.triu_indices(len(window), 1))]
            shared = lists[pairs[0]] & lists[pairs[1]]
            large = shared.sum(axis=1) >= max(self.min_shared, 1)
            named = np.zeros((large.sum(), size), np.int32)
            named[np.arange(len(named)), pairs[:, large]] = 1
            features, keys = np.vstack([features, shared[large]]), np.vstack([keys, named])
            features, keys = merge_overlapping(features, keys, self.overlap)
        keys, features = merge_overlapping(keys, features, self.overlap)
        large = np.count_nonzero(keys, axis=1) >= self.min_members
        keys, features = keys[large], features[large]
        if not len(keys):
            return np.full(size, -1)
        clusters = np.where(keys.any(axis=0), keys.argmax(axis=0), -1)
        # A word that is left over joins the cluster that has most of its collocates.
        in_common = lists.astype(np.float32) @ _cores(features).T
        found = in_common / np.maximum(lists.sum(axis=1), 1)[:, None]
        joins = (clusters < 0) & (found.max(axis=1) >= self.overlap)
        return np.where(joins, found.argmax(axis=1), clusters)


@compiled
def merge_overlapping(
    rows: np.ndarray, others: np.ndarray, overlap: float
) -> tuple[np.ndarray, np.ndarray]:
    """Add each row of counts to the earlier row that it overlaps most, if by more than `overlap`.

    The rows of `others` are added up in the same way.
    """
    sets, along, cores, count = rows.copy(), others.copy(), _cores(rows), 0
    sizes = cores.sum(axis=1)
    for row in range(len(sets)):
        members, into, most = np.flatnonzero(cores[row]), count, overlap
        for other in range(count):
            common = 0
            for member in members:
                common += cores[other, member]
            share = common / min(sizes[row], sizes[other])
            if share > most:
                into, most = other, share
        if into == count:
            sets[count], along[count], count = sets[row], along[row], count + 1
        else:
            sets[into] += sets[row]
            along[into] += along[row]
        cores[into] = _cores(sets[into : into + 1])[0]
        sizes[into] = cores[into].sum()
    return sets[:count], along[:count]


@compiled
def _cores(counts: np.ndarray) -> np.ndarray:
    """Which items each row has at least half as often as its most frequent one."""
    cores = np.zeros(counts.shape, np.bool_)
    for row in range(len(counts)):
        cores[row] = 2 * counts[row] >= counts[row].max()
    return cores
