"""The default clusterer: make many small groups, merge them by a trained rule, and cut the tree."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from wsi.clustering import merge_rule
from wsi.clustering.base import Hints
from wsi.clustering.distinct import Distinct, initial_groups, subdivide, with_neighbours
from wsi.clustering.partitions import gaussians, one_hot, posteriors

# All were chosen on the sets of scripts/fit_merge_rule.py.
_MAX_GROUPS, _GROUPS_PER_ROOT, _N_COMPONENTS = 48, 1.3, 24
_COARSE_ODDS, _MEDIUM_ODDS, _FINE_ODDS = -0.6, 0.35, 2.1  # A merge with lower log odds is undone.
_MIN_SHARE, _MIN_SIZES = 0.03, (4, 25)  # A cluster has this share, but within these sizes.
_MIN_FINE_SHARE = 0.03
# A small cluster is junk if its topics are as unlike as unrelated contexts'. A large one may be a
# sense that belongs to no subject.
_MAX_JUNK_SHARE, _MIN_TOPIC_COHESION = 0.05, 0.03
# So few vectors make groups that are too small for the rule to find fine clusters. Average link
# finds them, in the clusters that have this share of the word.
_FEW_VECTORS, _LARGE_SHARE = 400, 0.4


@dataclass(frozen=True, kw_only=True)
class TrainedMerge(Distinct):
    """Merge groups by the rule of `merge_rule`. It needs the views of the default encoder.

    On any other vectors it is `Distinct`.

    Args:
        threshold: Two groups are one cluster if the rule finds that this probable; by default
            0.59. A higher one gives more clusters.
        smallest: The least share of a cluster. By default 3%, or 25 vectors if that is less.
    """

    def fit_tree(self, vectors: np.ndarray, hints: Hints) -> np.ndarray:
        if not hints.views:
            return super().fit_tree(vectors, hints)
        labels, smoothed = self.small_groups(vectors, hints.background)
        groups = merge_rule.Groups.of(hints.views, labels, hints.sources)
        whole = len(vectors) / hints.share
        levels = _reassign(vectors, self._cut(groups, whole)[:, labels])
        if len(vectors) <= _FEW_VECTORS and not self.n_clusters:
            min_size = max(2.0, _MIN_FINE_SHARE * whole)
            levels[2] = subdivide(smoothed, levels[1], min_size, _LARGE_SHARE * whole)
        return levels

    def small_groups(
        self, vectors: np.ndarray, background: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each vector's first group, and the vectors, smoothed if that will be needed."""
        count, smoothed = len(vectors), vectors
        if background is not None or count <= _FEW_VECTORS:
            smoothed = with_neighbours(vectors, background)
        number = min(_MAX_GROUPS, int(_GROUPS_PER_ROOT * count**0.5), count // 3)
        grouped = vectors if background is None else smoothed
        labels = initial_groups(grouped, max(number, self.n_clusters or 1), _N_COMPONENTS)
        return np.unique(labels, return_inverse=True)[1], smoothed

    def _cut(self, groups: merge_rule.Groups, whole: float) -> np.ndarray:
        """Return each group's coarse, medium and fine cluster as three rows, with -1 for junk.

        `whole` is the number of the word's usages, in these groups or not.
        """
        rule = merge_rule.trained_rule()
        merges = merge_rule.merge_all(groups, rule.same_sense)
        odds, sizes = merge_rule.merge_odds(merges, rule), np.array([m.size for m in merges])
        min_size = np.clip(_MIN_SHARE * whole, *_MIN_SIZES)
        if self.smallest is not None:
            min_size = max(self.smallest * whole, 2)
        is_final = sizes < min_size
        is_final[: -merge_rule.LAST_MERGES] = True
        if self.n_clusters:
            ranks = np.argsort(np.lexsort((odds, is_final)))
            return np.tile(merge_rule.labels_after(merges, ranks >= self.n_clusters - 1), (3, 1))

        if self.threshold is not None:
            odds = odds + _MEDIUM_ODDS - logit(min(self.threshold, 1))
        coarse, medium = (is_final | (odds >= least) for least in (_COARSE_ODDS, _MEDIUM_ODDS))
        fine = medium & (is_final | (odds >= _FINE_ODDS) | (sizes < _MIN_FINE_SHARE * whole))
        levels = np.array([merge_rule.labels_after(merges, own) for own in (coarse, medium, fine)])
        totals = np.bincount(levels[1], groups.sizes)
        is_small = totals[levels[1]] < min(_MAX_JUNK_SHARE * whole, totals.max())
        levels[:, is_small & (groups.cohesion(levels[1]) < _MIN_TOPIC_COHESION)] = -1
        return levels


def _reassign(vectors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Move each vector to its most probable fine cluster, and with it at the other levels."""
    placed = np.flatnonzero(levels[2] >= 0)
    vectors, membership = vectors[placed], one_hot(levels[2, placed])
    leaves = posteriors(vectors, *gaussians(vectors, membership)).argmax(axis=1)
    levels[:, placed] = levels[:, placed[membership.argmax(axis=0)[leaves]]]
    return levels
