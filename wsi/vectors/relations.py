"""The features of the thesaurus: a relation and the word at its other end.

With a parse the relations are dependencies. Without one they are the nearest content word on each
side and the function word or sign next to the word, which stand in for them well.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, PUNCTUATION
from wsi.corpus.usages import Usages
from wsi.runtime.compiled import compiled
from wsi.vectors.cooccurrence import Occurrences, count_features
from wsi.vectors.encoders import rows_in

PROXIMITY = ("after", "before", "soon-after", "soon-before")
_WORDS = 50_000  # Rarer words are the far end of no feature.
_SKIP = 4  # A content word counts as near within this many tokens.
_DEPENDENTS, _DEPENDENT_REACH = 7, 25


@dataclass(frozen=True, eq=False)
class Relations:
    """Numbers a corpus's features as relation * `words` + word."""

    corpus: Corpus
    prefer_syntax: bool = True

    @property
    def is_syntactic(self) -> bool:
        return self.prefer_syntax and self.corpus.is_parsed

    @cached_property
    def names(self) -> list[str]:
        if not self.is_syntactic:
            return list(PROXIMITY)
        return [name + way for name in self.corpus.relation_names for way in ("", "-of")]

    @property
    def words(self) -> int:
        return min(len(self.corpus.vocabulary.words), _WORDS)

    @property
    def size(self) -> int:
        return len(self.names) * self.words

    def label(self, feature: int) -> str:
        relation, word = divmod(int(feature), self.words)
        return f"{self.names[relation]} {self.corpus.vocabulary.words['label'][word]}"

    def of_words(self, found: Occurrences, jobs: int | None) -> list[sparse.csr_array]:
        """How often each word has each feature, in blocks of words."""
        return count_features(found, lambda at, room: self._at(at, at, room), self.size, jobs)

    def of_usages(self, usages: Usages) -> sparse.csr_array:
        """One row of counts for some usages, whatever they are called and wherever they are."""
        starts = usages.corpus.passage_starts
        before, after = usages.first - starts[usages.passages], starts[usages.passages + 1]
        room = np.clip(np.column_stack([before, after - usages.last - 1]), 0, 255).astype(np.uint8)
        theirs = Relations(usages.corpus, self.is_syntactic)
        features = theirs._at(usages.first, usages.last, room)
        features = features[features >= 0]
        if usages.corpus is not self.corpus:
            features = self._translated(features, theirs)
        features, counts = np.unique(features, return_counts=True)
        row = (counts.astype(np.float32), features, np.array([0, len(features)], np.int32))
        return sparse.csr_array(row, shape=(1, self.size))

    def _translated(self, features: np.ndarray, theirs: "Relations") -> np.ndarray:
        relations, words = np.divmod(features, theirs.words)
        known = [self.names.index(name) if name in self.names else -1 for name in theirs.names]
        relations = np.array(known)[relations]
        lemmas = theirs.corpus.vocabulary.words["word"].gather(words)
        ours = self.corpus.vocabulary
        words = rows_in(ours, ours.words["word"][: self.words], lemmas)
        return (relations * self.words + words)[(relations >= 0) & (words >= 0)].astype(np.int32)

    def _at(self, first: np.ndarray, last: np.ndarray, room: np.ndarray) -> np.ndarray:
        arrays, vocabulary = self.corpus.arrays, self.corpus.vocabulary
        text = (arrays["tokens"], vocabulary.word_of_type, vocabulary.kinds, self.words)
        if self.is_syntactic:
            return _dependencies(*text, first, last, room, arrays["heads"], arrays["relations"])
        return _neighbours(*text, first, last, room)


@compiled
def _neighbours(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    kinds: np.ndarray,
    words: int,
    first: np.ndarray,
    last: np.ndarray,
    room: np.ndarray,
) -> np.ndarray:
    features = np.full((len(first), 4), -1, np.int32)
    for at in range(len(first)):
        for side in range(2):
            for distance in range(1, min(room[at, side], _SKIP) + 1):
                word = word_of_type[tokens[last[at] + distance if side else first[at] - distance]]
                if word < words and (distance == 1 or kinds[word] == CONTENT):
                    relation = side + 2 * (distance > 1)
                    features[at, relation] = relation * words + word
                if kinds[word] == CONTENT:
                    break
    return features


@compiled
def _dependencies(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    kinds: np.ndarray,
    words: int,
    first: np.ndarray,
    last: np.ndarray,
    room: np.ndarray,
    heads: np.ndarray,
    relations: np.ndarray,
) -> np.ndarray:
    features = np.full((len(first), _DEPENDENTS + 1), -1, np.int32)
    for at in range(len(first)):
        filled = 0
        low = first[at] - min(room[at, 0], _DEPENDENT_REACH)
        high = last[at] + min(room[at, 1], _DEPENDENT_REACH)
        for token in range(low, high + 1):
            head = token + heads[token]
            is_own = first[at] <= token <= last[at]
            if is_own == (first[at] <= head <= last[at]) or not 0 <= head < len(tokens):
                continue
            word = word_of_type[tokens[head if is_own else token]]
            if word < words and kinds[word] != PUNCTUATION and filled <= _DEPENDENTS:
                features[at, filled] = (2 * relations[token] + is_own) * words + word
                filled += 1
    return features
