"""The hierarchy of hypernyms as arrays, with searches for many pairs of synsets at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wsi.runtime.compiled import compiled

_BLOCK = 16  # 32-bit ranks in a cache line.


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """Each synset's ancestors, itself among them, in rising order of their rows.

    Verbs have many roots. One more row, after the last synset, is a root above them all.
    """

    bounds: np.ndarray  # The ancestors of synset s are bounds[s]:bounds[s + 1].
    ancestors: np.ndarray
    steps: np.ndarray  # The edges on the shortest path to each of those ancestors.
    least_depth: np.ndarray  # Each synset's shortest path to a root other than the added one.
    most_depth: np.ndarray  # And its longest.

    @classmethod
    def of(cls, synsets: pl.DataFrame, links: pl.DataFrame) -> "Taxonomy":
        """Build the taxonomy from the database's tables."""
        verb_root = len(synsets)
        parents: list[list[int]] = [[] for _ in range(verb_root + 1)]
        for source, _, target in links.filter(relation="hypernym").iter_rows():
            parents[source].append(target)
        bounds, pairs, depths = [0], [], []
        for synset, pos in enumerate([*synsets["pos"], ""]):
            above = _steps_up(synset, parents)
            farthest = max(above.values())
            to_roots = [steps for ancestor, steps in above.items() if not parents[ancestor]]
            depths.append((min(to_roots, default=farthest), _longest_path_up((synset,), parents)))
            pairs += sorted(above.items()) + [(verb_root, farthest + 1)] * (pos == "v")
            bounds.append(len(pairs))
        columns = [*np.array(pairs, np.int32).T, *np.array(depths, np.int32).T]
        return cls(np.array(bounds, np.int32), *map(np.ascontiguousarray, columns))

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return each pair's shortest path length through a common ancestor, or infinity."""
        return _distances(self.bounds, self.ancestors, self.steps, first, second)

    def subtree_sums(self, counts: np.ndarray) -> np.ndarray:
        """Return each synset's count plus those of all its descendants."""
        passed_up = np.repeat(np.append(counts, 0), np.diff(self.bounds))
        return np.bincount(self.ancestors, passed_up)


class Subsumers:
    """For pairs of synsets, finds the common ancestor with the highest `priority`, or -1.

    A synset's ancestors are stored as their ranks, in blocks that fit a cache line. Comparing whole
    blocks needs no branch, and is several times as fast as merging two sorted lists.
    """

    def __init__(self, taxonomy: Taxonomy, priority: np.ndarray) -> None:
        by_priority = np.argsort(-priority, kind="stable")[: np.count_nonzero(~np.isnan(priority))]
        self._by_rank = np.append(by_priority, -1)
        ranks = np.full(len(priority), len(by_priority), np.int32)
        ranks[by_priority] = np.arange(len(by_priority))
        sizes = np.diff(taxonomy.bounds)
        self._starts = np.append(0, np.cumsum(-(-sizes // _BLOCK))).astype(np.uint32)
        shifts = np.repeat(self._starts[:-1].astype(int) * _BLOCK - taxonomy.bounds[:-1], sizes)
        self._blocks = np.full((self._starts[-1], _BLOCK), len(by_priority), np.int32)
        self._blocks.ravel()[np.arange(len(shifts)) + shifts] = ranks[taxonomy.ancestors]

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        none = len(self._by_rank) - 1
        return self._by_rank[_best_shared(self._starts, self._blocks, none, first, second)]


def _steps_up(synset: int, parents: list[list[int]]) -> dict[int, int]:
    """Return the distance to each ancestor, by breadth-first search."""
    steps, queue = {synset: 0}, [synset]
    for child in queue:
        for parent in parents[child]:
            if parent not in steps:
                steps[parent] = steps[child] + 1
                queue.append(parent)
    return steps


def _longest_path_up(path: tuple[int, ...], parents: list[list[int]]) -> int:
    """Return the length of the longest path to a root. It stops at a cycle, which verbs have."""
    lengths = [_longest_path_up((*path, up), parents) for up in parents[path[-1]] if up not in path]
    return max(lengths) if lengths else len(path) - 1


@compiled
def _distances(
    bounds: np.ndarray,
    ancestors: np.ndarray,
    steps: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> np.ndarray:
    found = np.full(len(first), np.inf)
    for pair in range(len(first)):
        a, a_end = bounds[first[pair]], bounds[first[pair] + 1]
        b, b_end = bounds[second[pair]], bounds[second[pair] + 1]
        while a < a_end and b < b_end:
            left, right = ancestors[a], ancestors[b]
            if left == right:
                found[pair] = min(found[pair], steps[a] + steps[b])
            a, b = a + (left <= right), b + (right <= left)
    return found


@compiled
def _best_shared(
    starts: np.ndarray, blocks: np.ndarray, none: int, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    found = np.empty(len(first), np.int64)
    for pair in range(len(first)):
        best = nothing = np.int32(none)
        for a in range(starts[first[pair]], starts[first[pair] + 1]):
            for b in range(starts[second[pair]], starts[second[pair] + 1]):
                ours, theirs = blocks[a], blocks[b]
                for lane in range(_BLOCK):
                    rank, is_shared = ours[lane], False
                    for other in range(_BLOCK):
                        is_shared |= theirs[other] == rank
                    best = min(best, rank if is_shared else nothing)
        found[pair] = best
    return found
