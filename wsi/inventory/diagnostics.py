"""Diagnostics of a word's senses: a map and a tree of its usages, stability and collocates.

What they need from the corpus is stored for each usage, so that they can be renewed after an edit.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import sparse

from wsi.clustering.partitions import one_hot, tree
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.usages import REACH, Usages
from wsi.inventory.descriptions import Bags
from wsi.runtime.compiled import compiled
from wsi.vectors.encoders import Encoder, Space
from wsi.vectors.space import unit

DIMENSIONS = 16
_RESAMPLES, _RESAMPLE_SIZE = 8, 120
_BRANCHES, _TREE_SIZE = 14, 200

SPAN = 3  # A collocate stands within this many tokens of the target.
_COLLOCATES = 6
_CHANCE_STABILITY = 0.6  # About the stability of any half of a shapeless cloud.
# For ambiguity: the share at which a sense counts in full, and the size at which it counts half.
_FULL_SHARE, _HALF_SIZE = 0.2, 10
_ACROSS_CLASSES = 0.5  # A noun and its verb, or a word and a name, may be no two meanings of it.


def reduced(vectors: np.ndarray | sparse.csr_array) -> np.ndarray:
    """Project rows on their leading principal components, and scale them to length one."""
    mean = np.asarray(vectors.mean(axis=0), np.float32)
    axes = np.random.default_rng(0).standard_normal((len(mean), DIMENSIONS - 1), np.float32)
    for _ in range(3):
        scores = vectors @ axes - mean @ axes
        axes = np.linalg.qr(vectors.T @ scores)[0]
    scores = vectors @ axes - mean @ axes
    leading = (scores @ np.linalg.eigh(scores.T @ scores)[1])[:, ::-1]
    leading = np.pad(leading, ((0, 0), (0, DIMENSIONS - 1 - leading.shape[1])))
    # Without a common part, the core of a dominant sense would be blown up into a shell.
    radius = np.sqrt((leading**2).sum(axis=1).mean())
    return unit(np.column_stack([leading, np.full(len(leading), radius)]))


def positions(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Project usages linearly onto a plane, with each sense in a direction of its own."""
    centred = (vectors - vectors.mean(axis=0))[:, : max(len(vectors) // 5, 2)]
    membership = one_hot(labels)
    senses = membership.shape[1]
    if senses == 1:
        return centred[:, :2]
    means = membership.T @ centred / membership.sum(axis=0)[:, None]
    plane = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0]
    angles = 2 * np.pi / senses * np.arctan2(plane[:, 1], plane[:, 0]).argsort().argsort()
    anchors = membership @ np.column_stack([np.cos(angles), np.sin(angles)])
    weighted = centred * (membership @ membership.mean(axis=0) ** -0.5)[:, None]
    ridge = 0.002 * len(vectors) * np.eye(centred.shape[1])
    found = centred @ np.linalg.solve(weighted.T @ centred + ridge, weighted.T @ anchors)
    if senses == 2:  # Two senses need one axis; the other shows what varies most within them.
        within = centred - membership @ means
        found[:, 1] = within @ np.linalg.eigh(within.T @ within)[1][:, -1]
    return np.asarray(found)


def stability(vectors: np.ndarray, labels: np.ndarray, senses: int) -> np.ndarray:
    """Measure how well each sense comes back when resamples are clustered (Hennig 2007).

    It is the mean Jaccard coefficient of the sense with the best part that one cut through Ward's
    tree gives: a branch or, as suits a broad sense, all but a branch. Rare senses are drawn more
    often than their share, so that each resample holds some of them.
    """
    random, sizes = np.random.default_rng(0), np.bincount(labels, minlength=senses)
    size = min(_RESAMPLE_SIZE, round(0.8 * len(labels)))
    if senses == 1 or size < 3:
        return np.full(senses, float(senses == 1))
    best, seen = np.zeros(senses), np.zeros(senses)
    for _ in range(_RESAMPLES):
        keys = random.exponential(size=len(labels)) * np.sqrt(sizes[labels])
        drawn = np.argpartition(keys, size - 1)[:size]
        counts = np.zeros((2 * size - 1, senses))
        counts[np.arange(size), labels[drawn]] = 1
        _add_up(tree(vectors[drawn], "ward"), counts)
        whole = counts[-1]
        parts = np.vstack([counts[size:-1], whole - counts[size:-1]])
        best += (parts / (parts.sum(axis=1)[:, None] + whole - parts)).max(axis=0)
        seen += whole > 0
    return best / np.maximum(seen, 1)


@compiled
def _add_up(merges: np.ndarray, counts: np.ndarray) -> None:
    """Give each node of a tree the sum of its two children's rows."""
    for merge in range(len(merges)):
        for column in range(counts.shape[1]):
            children = counts[int(merges[merge, 0]), column] + counts[int(merges[merge, 1]), column]
            counts[len(merges) + 1 + merge, column] = children


@dataclass(frozen=True)
class Dendrogram:
    """The top of a tree of usages: its leaves are branches, each with several usages."""

    branches: list[list[int]]  # The usages of each, the most typical first.
    merges: list[tuple[int, int, float]]  # As in SciPy: merge i makes node len(branches) + i.


def dendrogram(vectors: np.ndarray) -> Dendrogram:
    """Return the top of Ward's tree of some evenly spaced usages."""
    rows = np.unique(np.linspace(0, len(vectors) - 1, _TREE_SIZE).astype(int))
    merges = tree(vectors[rows], "ward")
    below = len(rows) - min(_BRANCHES, len(rows))
    members = {leaf: [row] for leaf, row in enumerate(rows.tolist())}
    for node, (a, b) in enumerate(merges[:below, :2].astype(int).tolist(), len(rows)):
        members[node] = members.pop(a) + members.pop(b)
    nodes = [*members, *range(len(rows) + below, 2 * len(rows) - 1)]
    branches = [
        np.array(own)[np.argsort(-vectors[own] @ vectors[own].sum(axis=0))].tolist()
        for own in members.values()
    ]
    top = [(nodes.index(a), nodes.index(b), round(h, 3)) for a, b, h, _ in merges[below:].tolist()]
    return Dendrogram(branches, top)


@dataclass(frozen=True)
class Collocate:
    """A word that stands near the target, with its logDice score."""

    word: str
    log_dice: float
    rows: np.ndarray  # The usages that have it.


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """What a run stores for diagnosing one word. The arrays have a row for each of its usages."""

    codes: np.ndarray  # The usage's leading principal components, as int8.
    repeats: np.ndarray  # Whether the usage repeats another.
    neighbours: np.ndarray  # Indices in `words` of SPAN tokens on each side, or -1.
    words: list[str]
    frequencies: list[int]  # Of `words` in the corpus.
    stability: list[float]  # Of each sense.
    # Whether the usage was added to the random ones for a rare sense. Not known before format 4.
    is_extra: np.ndarray | None = None

    @classmethod
    def of(
        cls, usages: Usages, repeats: np.ndarray, encoder: Encoder, space: Space
    ) -> "Diagnostics":
        """Compute all but the stability, using the word's encoder."""
        # Votes have a dimension for each sense, so they could only confirm the senses.
        vectors = _bags(usages) if encoder.encodes_senses else encoder.encode(usages, space)
        codes = np.rint(127 * reduced(vectors)).astype(np.int8)
        vocabulary, near = usages.corpus.vocabulary, np.s_[:, REACH - SPAN : REACH + SPAN]
        tokens = usages.context[near]
        wanted = usages.in_sentence[near] & (tokens >= 0) & (vocabulary.kinds[tokens] == CONTENT)
        words, counts = np.unique(tokens[wanted], return_counts=True)
        words = words[counts > 1]
        places = np.where(wanted & np.isin(tokens, words), np.searchsorted(words, tokens), -1)
        names = vocabulary.words["label"].gather(words).to_list()
        return cls(
            codes, repeats, places.astype(np.int32), names, vocabulary.counts[words].tolist(), []
        )

    def with_stability(self, labels: np.ndarray, senses: int) -> "Diagnostics":
        """Return a copy with the stability of so many senses. The label -1 is in none."""
        rows = ~self.repeats & (labels >= 0)
        stable = stability(self.vectors[rows], labels[rows], senses)
        return replace(self, stability=stable.round(3).tolist())

    @property
    def is_counted(self) -> np.ndarray:
        """Whether each usage may count in statistics: it was drawn at random, and is no repeat."""
        return ~self.repeats if self.is_extra is None else ~self.repeats & ~self.is_extra

    @property
    def vectors(self) -> np.ndarray:
        """The usages' principal components, as rows of length one."""
        return unit(self.codes.astype(np.float32))

    def keeping(self, kept: np.ndarray, stability: list[float]) -> "Diagnostics":
        """Return a copy with only the usages in the mask `kept`, and with a new `stability`."""
        return replace(
            self,
            codes=self.codes[kept],
            repeats=self.repeats[kept],
            neighbours=self.neighbours[kept],
            stability=stability,
            is_extra=None if self.is_extra is None else self.is_extra[kept],
        )

    def collocates(self, members: np.ndarray, side: int, scale: float) -> list[Collocate]:
        """Return the best collocates of the usages in `members`, before (side 0) or after (1).

        logDice (Rychlý 2008) is 14 + log2(2 f(xy) / (f(x) + f(y))). One usage of the run stands
        for `scale` in the corpus.
        """
        rows = np.flatnonzero(members & ~self.repeats)
        near = np.sort(self.neighbours[rows, side * SPAN : (side + 1) * SPAN], axis=1)
        near[:, 1:][near[:, 1:] == near[:, :-1]] = -1
        counts = np.bincount(near[near >= 0], minlength=len(self.words))
        frequencies = np.array(self.frequencies)
        dice = 2 * np.minimum(scale * counts, frequencies) / (scale * len(rows) + frequencies)
        dice[counts < (2 if scale < 2 else 3)] = 0  # In a sample, two co-occurrences may be chance.
        best = np.argsort(-dice, kind="stable")[: min(_COLLOCATES, np.count_nonzero(dice))]
        return [
            Collocate(self.words[w], 14 + float(np.log2(dice[w])), rows[(near == w).any(axis=1)])
            for w in best
        ]


def _bags(usages: Usages) -> sparse.csr_array:
    """Return the tf-idf vectors of the content words that usages share."""
    found = Bags.of(usages, REACH)
    cells = np.ones(len(found.rows)), (found.rows, found.columns)
    contains = sparse.csr_array(cells, shape=(len(usages), len(found.words)))
    counts = contains.sum(axis=0)
    weighted = contains * (np.log(len(usages) / counts) * (counts > 1))
    lengths = np.sqrt(weighted.power(2).sum(axis=1))
    bags = sparse.hstack(
        [weighted / np.maximum(lengths, 1e-9)[:, None], np.zeros((len(usages), 1))]
    )
    return sparse.csr_array(bags, dtype=np.float32)


def ambiguity(
    sizes: Sequence[float], stability: Sequence[float], classes: Sequence[Hashable] | None = None
) -> float:
    """Score a word from 0 to 1: high if two of its senses are both common and stable.

    Two senses of different `classes`, such as parts of speech, count half.

    >>> ambiguity([990, 990], [1, 1]), ambiguity([990], [1]), ambiguity([990, 990], [1, 0.5])
    (0.99, 0.0, 0.0)
    >>> ambiguity([990, 990], [1, 1], ["n", "v"])
    0.495
    """
    size = np.array(sizes)
    beyond_chance = np.maximum(np.array(stability) - _CHANCE_STABILITY, 0) / (1 - _CHANCE_STABILITY)
    shares = size / (size.sum() or 1)
    common = np.sqrt(np.minimum(shares / _FULL_SHARE, 1)) * size / (size + _HALF_SIZE)
    senses = zip((common * beyond_chance).tolist(), classes or [None] * len(size), strict=True)
    pairs = (
        min(a, b) * (1 if of_a == of_b else _ACROSS_CLASSES)
        for (a, of_a), (b, of_b) in combinations(senses, 2)
    )
    return round(float(max(pairs, default=0)), 3)
