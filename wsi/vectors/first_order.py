"""Encoders that look at the context words themselves: `FirstOrder` and `Votes`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.usages import DISTANCES, OFFSETS, REACH, Usages
from wsi.errors import WsiError, unknown
from wsi.vectors.encoders import Encoder, Space, check_reach, columns_of, learnt, with_common_part
from wsi.vectors.space import unit

FEATURE_KINDS = ("topical", "positional", "syntactic")


@dataclass(frozen=True, kw_only=True)
class FirstOrder(Encoder):
    """Which of the word's most telling features a usage has, weighted by their idf.

    Args:
        features: Any of `topical` (content words within `reach`), `positional` (the two tokens on
            each side, by place) and `syntactic` (head and dependents, where there is a parse).
        select: Keep the `size` features best by `frequency` or by `association` with the target.
        common: The weight of what all usages share.
    """

    features: str = ",".join(FEATURE_KINDS)
    reach: int = 25
    select: str = "association"
    size: int = 1000
    common: float = 0.1
    names: tuple[str, ...] = learnt(())
    weights: np.ndarray | None = learnt()

    def __post_init__(self) -> None:
        check_reach(self.reach)
        for kind in self._kinds:
            if kind not in FEATURE_KINDS:
                raise unknown("kind of feature", kind, FEATURE_KINDS)
        if self.select not in ("association", "frequency"):
            raise unknown("way to select features", self.select, ["association", "frequency"])

    def fit(self, usages: Usages, space: Space) -> "FirstOrder":
        """Return a copy with the features selected for these usages, and their idf."""
        if self._kinds == ["syntactic"] and not usages.corpus.is_parsed:
            raise WsiError("Syntactic features need a parse. Use CoNLL-U files, or --spacy MODEL.")
        frequencies, tokens = usages.corpus.vocabulary.counts, len(usages.corpus.arrays["tokens"])
        found: list[tuple[float, str, int]] = []
        for prefix, _, occurring, slots in self._features(usages):
            words, counts = np.unique(occurring, return_counts=True)
            words, counts = words[counts > 1], counts[counts > 1]
            scores = counts.astype(float)
            if self.select == "association":  # Local mutual information.
                scores *= np.log1p(counts / (len(usages) * slots * frequencies[words] / tokens))
            names = _feature_names(usages, prefix, words)
            found += zip((-scores).tolist(), names, counts.tolist(), strict=True)
        best = sorted(found)[: self.size]
        weights = np.log([len(usages) / count for _, _, count in best]).astype(np.float32) + 1
        return replace(self, names=tuple(name for _, name, _ in best), weights=weights)

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """Return a unit vector for each usage, with a dimension for each feature."""
        vectors = np.zeros((len(usages), len(self.names) + 1), np.float32)
        for prefix, rows, occurring, _ in self._features(usages) if self.names else ():
            words, which = np.unique(occurring, return_inverse=True)
            vectors[rows, columns_of(_feature_names(usages, prefix, words), self.names)[which]] = 1
        weighted = unit(vectors[:, :-1] * np.asarray(self.weights, np.float32))
        return with_common_part(weighted, self.common)

    @property
    def _kinds(self) -> list[str]:
        return [kind.strip() for kind in self.features.split(",")]

    def _features(self, usages: Usages) -> Iterator[tuple[str, np.ndarray, np.ndarray, int]]:
        """Yield the features that the usages have, a kind at a time.

        Each item is the prefix of the features' names, the usage and the word of each occurrence,
        and the number of tokens in a context that can have such a feature.
        """
        window, vocabulary = usages.context, usages.corpus.vocabulary
        if "topical" in self._kinds:
            rows, words = distinct_words(usages, self.reach)
            is_content = vocabulary.kinds[words] == CONTENT
            yield "", rows[is_content], words[is_content], 2 * self.reach
        if "positional" in self._kinds:
            for column in range(REACH - 2, REACH + 2):
                rows = np.flatnonzero(window[:, column] >= 0)
                yield f"{OFFSETS[column]:+d} ", rows, window[rows, column], 1
        if "syntactic" in self._kinds and usages.corpus.is_parsed:
            links: dict[str, set[tuple[int, int]]] = {}
            for row, dependencies in enumerate(usages.dependencies()):
                for relation, word in dependencies:
                    links.setdefault(relation, set()).add((row, word))
            for relation, pairs in links.items():
                rows, words = np.array(sorted(pairs)).T
                yield f"{relation} ", rows, words, 1


def distinct_words(usages: Usages, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct words within `reach` of each usage, as parallel arrays.

    The first has the index of the usage, and the second the word's row in the vocabulary.
    """
    near = np.sort(usages.context[:, reach >= DISTANCES], axis=1)
    is_new = np.diff(near, prepend=-1) > 0
    return np.nonzero(is_new)[0], near[is_new]


def _feature_names(usages: Usages, prefix: str, words: np.ndarray) -> list[str]:
    lemmas = usages.corpus.vocabulary.words["word"].gather(words)
    return [prefix + lemma for lemma in lemmas.to_list()]


@dataclass(frozen=True, kw_only=True)
class Votes(Encoder):
    """The encoder of the graph methods: context words vote for the senses that they belong to.

    It has a dimension for each sense. A word within `reach` votes once, with the weight d ** -decay
    at its nearest distance d from the target.
    """

    reach: int = REACH
    decay: float = 0.0
    words: tuple[str, ...] = learnt(())
    votes: np.ndarray | None = learnt()  # Words by senses.

    encodes_senses = True

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """Return the sum of the votes for each usage and sense."""
        return np.asarray(self.voters(usages) @ self.votes, np.float32)

    def voters(self, usages: Usages) -> sparse.csr_array:
        """Return the weight with which each of `words` votes in each usage."""
        by_distance = np.argsort(DISTANCES, kind="stable")[: 2 * self.reach]
        columns = self._columns(usages, usages.context[:, by_distance])
        rows, slots = np.nonzero(columns >= 0)
        columns = columns[rows, slots]
        _, nearest = np.unique(rows * len(self.words) + columns, return_index=True)
        weights = DISTANCES[by_distance][slots[nearest]] ** -self.decay
        cells = (weights, (rows[nearest], columns[nearest]))
        return sparse.csr_array(cells, shape=(len(usages), len(self.words)))

    def _columns(self, usages: Usages, window: np.ndarray) -> np.ndarray:
        """Return the window as indices into `words`, or -1."""
        found, which = np.unique(window, return_inverse=True)
        lemmas = usages.corpus.vocabulary.words["word"].gather(found[found >= 0]).to_list()
        columns = np.full(len(found), -1)
        columns[found >= 0] = columns_of(lemmas, self.words)
        return np.asarray(columns[which].reshape(window.shape))
