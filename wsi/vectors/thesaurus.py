"""A distributional thesaurus: words are similar if they stand in the same relations (Lin 1998).

A word's *features* are pairs of a relation and the word at its other end. With a parse, the
relations are dependencies. Without one they are the nearest content word on each side, and the
function word or sign next to the word.
"""

import logging
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np
import polars as pl
from scipy import sparse

from wsi.clustering.graphs import kth_largest
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, PUNCTUATION
from wsi.corpus.targets import Target, near_spellings
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, unknown
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import run_tasks
from wsi.vectors.cooccurrence import Occurrences, count_features
from wsi.vectors.encoders import once, rows_in
from wsi.vectors.space import Arrays, cached_arrays

log = logging.getLogger("wsi")

MEASURES = ("lin", "cosine")
WORDS, MIN_COUNT = 30_000, 3  # By default, the most frequent content words that occur this often.
MAX_FEATURES = 400  # A word keeps those with the highest count times weight.
STORED_NEIGHBOURS = 100  # Of each word. More are computed when they are asked for.
_MAX_OCCURRENCES = 10_000  # Of each word, evenly spread.
_BLOCK_ROWS = 512  # Words whose neighbours are found in one task.
REVISION = 1  # Raise it when the same settings come to give another thesaurus.

PROXIMITY = ("after", "before", "soon-after", "soon-before")  # The relations without a parse.
_MAX_FEATURE_WORDS = 50_000  # Only the most frequent words can be part of a feature.
_NEAR_TOKENS = 4  # A content word counts as near within this many tokens.
_MAX_DEPENDENTS, _DEPENDENT_REACH = 7, 25


@dataclass(frozen=True, eq=False)
class Relations:
    """A corpus's features, each numbered `relation * words + word`."""

    corpus: Corpus
    prefer_syntax: bool = True

    @property
    def is_syntactic(self) -> bool:
        """Whether the relations are dependencies."""
        return self.prefer_syntax and self.corpus.is_parsed

    @cached_property
    def names(self) -> list[str]:
        """The name of each relation."""
        if not self.is_syntactic:
            return list(PROXIMITY)
        return [name + way for name in self.corpus.relation_names for way in ("", "-of")]

    @property
    def words(self) -> int:
        """How many of the most frequent words can be part of a feature."""
        return min(len(self.corpus.vocabulary.words), _MAX_FEATURE_WORDS)

    @property
    def size(self) -> int:
        """The number of possible features."""
        return len(self.names) * self.words

    def label(self, feature: int) -> str:
        """Return a feature as people read it: its relation and its word."""
        relation, word = divmod(int(feature), self.words)
        return f"{self.names[relation]} {self.corpus.vocabulary.words['label'][word]}"

    def of_words(self, found: Occurrences, jobs: int | None) -> list[sparse.csr_array]:
        """Count how often each word has each feature, and return the matrix as blocks of rows."""
        return count_features(
            found, lambda at, room: self._features_at(at, at, room), self.size, jobs
        )

    def of_usages(self, usages: Usages) -> sparse.csr_array:
        """Count the features of some usages, from this corpus or another, into one row."""
        starts = usages.corpus.passage_starts
        before, after = usages.first - starts[usages.passages], starts[usages.passages + 1]
        room = np.clip(np.column_stack([before, after - usages.last - 1]), 0, 255).astype(np.uint8)
        theirs = Relations(usages.corpus, self.is_syntactic)
        features = theirs._features_at(usages.first, usages.last, room)
        features = features[features >= 0]
        if usages.corpus is not self.corpus:
            features = self._translated(features, theirs)
        features, counts = np.unique(features, return_counts=True)
        row = (counts.astype(np.float32), features, np.array([0, len(features)], np.int32))
        return sparse.csr_array(row, shape=(1, self.size))

    def _translated(self, features: np.ndarray, theirs: "Relations") -> np.ndarray:
        """Renumber another corpus's features as this one's, and drop those that it lacks."""
        relations, words = np.divmod(features, theirs.words)
        known = [self.names.index(name) if name in self.names else -1 for name in theirs.names]
        relations = np.array(known)[relations]
        lemmas = theirs.corpus.vocabulary.words["word"].gather(words)
        ours = self.corpus.vocabulary
        words = rows_in(ours, ours.words["word"][: self.words], lemmas)
        return (relations * self.words + words)[(relations >= 0) & (words >= 0)].astype(np.int32)

    def _features_at(self, first: np.ndarray, last: np.ndarray, room: np.ndarray) -> np.ndarray:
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
    """Return the proximity features of each occurrence, padded with -1."""
    features = np.full((len(first), 4), -1, np.int32)
    for at in range(len(first)):
        for side in range(2):
            for distance in range(1, min(room[at, side], _NEAR_TOKENS) + 1):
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
    """Return the features of each occurrence's head and dependents, padded with -1."""
    features = np.full((len(first), _MAX_DEPENDENTS + 1), -1, np.int32)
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
            if word < words and kinds[word] != PUNCTUATION and filled <= _MAX_DEPENDENTS:
                features[at, filled] = (2 * relations[token] + is_own) * words + word
                filled += 1
    return features


def rows_of(matrix: sparse.csr_array) -> np.ndarray:
    """Return the row of each stored value of a sparse matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Return a copy of the matrix with these values, of which only positive ones are stored."""
    values = np.maximum(values, 0).astype(np.float32)
    other = sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    other.eliminate_zeros()
    return other


def is_among_best(matrix: sparse.csr_array, scores: np.ndarray, number: int) -> np.ndarray:
    """Mark the stored values whose score is positive and among the `number` best of its row."""
    return _among_best(scores.astype(np.float32), matrix.indptr, number)


@compiled
def _among_best(values: np.ndarray, starts: np.ndarray, number: int) -> np.ndarray:
    chosen = np.zeros(len(values), np.bool_)
    for row in range(len(starts) - 1 if number else 0):
        own = values[starts[row] : starts[row + 1]]
        cutoff = 0 if len(own) <= number else max(kth_largest(own, number), 0)
        ties = number - (own > cutoff).sum() if cutoff else 0
        for at in range(len(own)):
            ties -= own[at] == cutoff
            chosen[starts[row] + at] = own[at] > cutoff or (own[at] == cutoff and ties >= 0)
    return chosen


@compiled
def _top_indices(values: np.ndarray, number: int) -> np.ndarray:
    """Return the indices of the `number` largest positive values, the largest first."""
    places, count = np.empty(number + 1, np.int64), 0
    for at in range(len(values) if number else 0):
        if values[at] > (values[places[number - 1]] if count == number else 0):
            slot = count
            while slot and values[places[slot - 1]] < values[at]:
                places[slot] = places[slot - 1]
                slot -= 1
            places[slot], count = at, min(count + 1, number)
    return places[:count]


def lin_information(counts: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """Return Lin's (1998) mutual information for each stored count.

    That is log(|w,r,w'| |*,r,*| / (|w,r,*| |*,r,w'|)). `totals` has the corpus's count of each
    feature, as relations by words.
    """
    relations, words = totals.shape
    relation = counts.indices // words
    cell = rows_of(counts) * relations + relation
    expected = np.bincount(cell, counts.data)[cell] * totals.ravel()[counts.indices]
    return _log_ratio(counts.data * totals.sum(axis=1)[relation], expected)


def discounted_pmi(
    counts: sparse.csr_array, totals: np.ndarray, row_totals: np.ndarray
) -> np.ndarray:
    """Return the discounted PMI of Pantel and Lin (2002) for each stored count.

    That is PMI times F/(F+1) * m/(m+1), where F is the count and m the smaller of its row's and its
    feature's total.
    """
    of_row, of_feature = row_totals[rows_of(counts)], totals.ravel()[counts.indices]
    smaller = np.minimum(of_row, of_feature)
    discount = counts.data / (counts.data + 1) * smaller / (smaller + 1)
    return discount * _log_ratio(counts.data * totals.sum(), of_row * of_feature)


def _log_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.log(np.divide(observed, expected, out=np.ones(len(observed)), where=expected > 0))


@dataclass(frozen=True, eq=False)
class InvertedIndex:
    """Finds the rows of `weights` most similar to a query, among those that share a feature."""

    weights: sparse.csr_array
    measure: str

    def nearest(
        self, queries: sparse.csr_array, number: int, *, jobs: int | None = 1, own: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each query's `number` most similar rows and their scores, best first.

        Both are padded with a score of 0. If `own`, the queries are the rows themselves, and none
        is its own neighbour.
        """
        columns, sizes = self._inverted
        postings = (columns.indptr, columns.indices, columns.data, sizes)

        def block(start: int) -> tuple[np.ndarray, np.ndarray]:
            part = queries[start : start + _BLOCK_ROWS]
            asked = (part.indptr, part.indices, part.data, self._norms(part))
            return _nearest(*asked, *postings, self.measure == "lin", number, start if own else -1)

        found = list(run_tasks(block, range(0, max(queries.shape[0], 1), _BLOCK_ROWS), jobs))
        rows, scores = zip(*found, strict=True)
        return np.concatenate(rows), np.concatenate(scores)

    def between(self, rows: np.ndarray) -> np.ndarray:
        """Return the square matrix of similarities among these rows."""
        part = self.weights[rows]
        sizes = self._norms(part)
        used, columns = np.unique(part.indices, return_inverse=True)
        part = sparse.csr_array((part.data, columns, part.indptr), (len(rows), len(used)))
        if self.measure == "lin":
            shared = (part @ part.sign().T).toarray()
            return np.asarray((shared + shared.T) / np.add.outer(sizes, sizes))
        return np.asarray((part @ part.T).toarray() / np.outer(sizes, sizes))

    @cached_property
    def _inverted(self) -> tuple[sparse.csc_array, np.ndarray]:
        return self.weights.tocsc(), self._norms(self.weights)

    def _norms(self, rows: sparse.csr_array) -> np.ndarray:
        sizes = rows.sum(axis=1) if self.measure == "lin" else np.sqrt((rows * rows).sum(axis=1))
        return np.asarray(np.maximum(sizes, 1e-9), np.float32)


@compiled
def _nearest(
    starts: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    posting_starts: np.ndarray,
    posted_rows: np.ndarray,
    posted_weights: np.ndarray,
    row_sizes: np.ndarray,
    is_lin: bool,
    number: int,
    first_row: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The loop of `InvertedIndex.nearest`. Four arrays hold the queries, and four the index.

    If the queries are rows of the index, `first_row` is that of the first. Otherwise it is -1.
    """
    rows = np.zeros((len(sizes), number), np.int32)
    scores = np.zeros((len(sizes), number), np.float32)
    for query in range(len(sizes)):
        shared = np.zeros(len(row_sizes), np.float32)
        for at in range(starts[query], starts[query + 1]):
            low, high = posting_starts[features[at]], posting_starts[features[at] + 1]
            ours, others, theirs = weights[at], posted_rows[low:high], posted_weights[low:high]
            for n in range(len(others)):
                shared[np.uint32(others[n])] += ours + theirs[n] if is_lin else ours * theirs[n]
        shared /= row_sizes + sizes[query] if is_lin else row_sizes * sizes[query]
        if first_row >= 0:
            shared[first_row + query] = 0
        best = _top_indices(shared, number)
        rows[query, : len(best)], scores[query, : len(best)] = best, shared[best]
    return rows, scores


@dataclass(frozen=True, eq=False, repr=False)
class Thesaurus:
    """The most frequent content words of a corpus, as rows of features, with their neighbours."""

    corpus: Corpus
    measure: str
    arrays: Arrays

    @classmethod
    def of(
        cls, corpus: Corpus, *, measure: str = "lin", words: int = WORDS, jobs: int | None = None
    ) -> "Thesaurus":
        """Return a corpus's thesaurus, which is built once and cached with its index.

        `measure` is `lin` or `cosine`, and `words` how many of the most frequent words it covers.
        """
        if measure not in MEASURES:
            raise unknown("similarity", measure, MEASURES)
        if words < 1:
            raise WsiError(f"A thesaurus has 1 word or more, not {words}.")
        arrays = cached_arrays(
            corpus,
            ["thesaurus", measure, words],
            lambda: _build(corpus, measure, words, jobs),
            version=REVISION,
        )
        return cls(corpus, measure, arrays)

    def neighbours(self, word: str, k: int = 50) -> list[tuple[str, float]]:
        """Return the `k` most similar folded lemmas and their scores; none for an unknown word."""
        if (row := self.row(word)) is None or k < 1:
            return []
        if k <= STORED_NEIGHBOURS:
            rows, scores = self.arrays["neighbours"][row], self.arrays["scores"][row]
        else:
            [rows], [scores] = self.index.nearest(self.weights[[row]], min(k + 1, len(self.words)))
        is_other = (scores > 0) & (rows != row)
        return list(
            zip(self.words.gather(rows[is_other][:k]), scores[is_other].tolist(), strict=False)
        )

    def shared_features(self, word: str, other: str, number: int = 5) -> list[str]:
        """Return `number` features that both words have, the most typical of both first."""
        rows = [self.row(word), self.row(other)]
        if None in rows:
            return []
        ours, theirs = (self.weights[[row]] * self.counts[[row]].log1p() for row in rows)
        both = ours.minimum(theirs)
        best = np.argsort(-both.data, kind="stable")[:number]
        return [self.relations.label(feature) for feature in both.indices[best]]

    def headword(self, target: Target) -> str:
        """Return the thesaurus's word for a target, which may be inflected.

        Raises a `WsiError` if the thesaurus lacks it.
        """
        lemma = self.corpus.language.lemma(target.text)
        for word in (target.text, lemma):
            if self.row(word) is not None:
                return self.corpus.language.fold(word)
        near = near_spellings(self.corpus, target, min_count=MIN_COUNT)
        known = ", ".join(word for word in near if self.row(word) is not None)
        raise WsiError(
            f"'{target.name}' is not in the thesaurus, which has the corpus's {len(self.words):,} "
            f"most frequent content words with {MIN_COUNT} usages or more, and no phrases."
            + (f" Near spellings: {known}." if known else "")
        )

    def row(self, word: str) -> int | None:
        """Return a word's row, or None if the thesaurus lacks it."""
        [row] = rows_in(self.index, self.words, [self.corpus.language.fold(word)]).tolist()
        return None if row < 0 else row

    def vector(self, *usages: Usages) -> sparse.csr_array:
        """Return the weighted features of usages from any corpus, as if they were one word's.

        No feature is pruned, since a rare sense has only rare features.
        """
        counts = reduce(add, map(self.relations.of_usages, usages))
        return with_values(counts, _weights(counts, self.arrays["totals"], self.measure))

    def graph(self, rows: np.ndarray, edges: int) -> sparse.csr_array:
        """Return a symmetric matrix that links each of these rows to its `edges` nearest."""
        place = np.full(len(self.words), -1)
        place[rows] = np.arange(len(rows))
        others, scores = place[self.arrays["neighbours"][rows]], self.arrays["scores"][rows]
        linked = (others >= 0) & (scores > 0)
        linked &= linked.cumsum(axis=1) <= edges
        ends = (np.nonzero(linked)[0], others[linked])
        graph = sparse.csr_array((scores[linked], ends), shape=(len(rows), len(rows)))
        return graph.maximum(graph.T)

    @cached_property
    def table(self) -> pl.DataFrame:
        """Each row's `word`, a folded lemma, and `label`, its usual spelling."""
        words = self.corpus.vocabulary.words
        return once(
            self.index, "table", lambda: words.select("word", "label")[self.arrays["words"]]
        )

    @cached_property
    def words(self) -> pl.Series:
        """Each row's folded lemma."""
        return self.table["word"]

    @cached_property
    def relations(self) -> Relations:
        """The numbering of the features, which are the columns."""
        return Relations(self.corpus)

    @cached_property
    def weights(self) -> sparse.csr_array:
        """The weight of each word's best features."""
        return self._matrix("weights")

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How often each word has those features."""
        return self._matrix("counts")

    @cached_property
    def index(self) -> InvertedIndex:
        """The inverted index of `weights`, shared by all who open this thesaurus."""
        name = ("thesaurus", self.measure, len(self.arrays["words"]))
        return once(self.corpus, name, lambda: InvertedIndex(self.weights, self.measure))

    def _matrix(self, values: str) -> sparse.csr_array:
        parts = (self.arrays[values], self.arrays["features"], self.arrays["starts"])
        return sparse.csr_array(parts, shape=(len(self.arrays["words"]), self.relations.size))


def _weights(counts: sparse.csr_array, totals: np.ndarray, measure: str) -> np.ndarray:
    if measure == "lin":
        weights = lin_information(counts, totals)
    else:
        weights = discounted_pmi(counts, totals, counts.sum(axis=1))
    # A feature that occurs only once cannot be shared.
    return np.asarray(weights * (totals.ravel()[counts.indices] > 1), np.float32)


def _pruned(
    counts: sparse.csr_array, totals: np.ndarray, measure: str
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the weights and the counts of each word's `MAX_FEATURES` best features."""
    values = _weights(counts, totals, measure)
    values *= is_among_best(counts, values * counts.data, MAX_FEATURES)
    return with_values(counts, values), with_values(counts, counts.data * (values > 0))


def _build(corpus: Corpus, measure: str, most: int, jobs: int | None) -> Arrays:
    log.info("Building the thesaurus")
    vocabulary, relations = corpus.vocabulary, Relations(corpus)
    words = np.flatnonzero((vocabulary.kinds == CONTENT) & (vocabulary.counts >= MIN_COUNT))[:most]
    blocks = relations.of_words(Occurrences.of(corpus, words, most=_MAX_OCCURRENCES), jobs)
    sums = (np.bincount(block.indices, block.data, relations.size) for block in blocks)
    totals = reduce(add, sums).astype(np.float32).reshape(len(relations.names), relations.words)
    pruned = run_tasks(lambda block: _pruned(block, totals, measure), blocks, jobs)
    weights, counts = (sparse.vstack(parts, "csr") for parts in zip(*pruned, strict=True))
    neighbours, scores = InvertedIndex(weights, measure).nearest(
        weights, STORED_NEIGHBOURS, jobs=jobs, own=True
    )
    return {
        "words": words,
        "starts": weights.indptr,
        "features": weights.indices,
        "weights": weights.data,
        "counts": counts.data,
        "word_totals": np.concatenate([block.sum(axis=1) for block in blocks]),
        "totals": totals,
        "neighbours": neighbours,
        "scores": scores,
    }
