"""Second-order context vectors: a context is the sum of its words' vectors."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from wsi.corpus.usages import DISTANCES, OFFSETS, REACH, Usages
from wsi.runtime.compiled import vectorised
from wsi.vectors.encoders import Encoder, Space, check_reach, learnt, once, with_common_part
from wsi.vectors.space import WordSpace, unit

_CLOSE, _CODE_SIZE = 4, 96  # Tokens that count as close, and the length of a word's random code.
_USAGES_FOR_CENTRE = 300  # More hardly move their mean.
_NO_FOCUS = np.zeros(0, np.float32)
# For the left and the right side: the six nearest tokens, each weighted by 1 / distance.
_SIDE_WEIGHTS = [((np.sign(OFFSETS) == side) & (DISTANCES <= 6)) / DISTANCES for side in (-1, 1)]


@dataclass(frozen=True, kw_only=True)
class SecondOrder(Encoder):
    """The sum of the context words' topic vectors, weighted by rarity (Schütze 1998).

    Args:
        reach: Tokens on each side of the target.
        decay: A word at distance d counts d ** -decay.
        focus: How much more those words count that are typical of the target's contexts. It keeps
            the subject of an article from passing for a sense.
        neighbours: The weight of the roles of the nearest words, the left apart from the right.
        form: The weight of the target's own form (*arms*, *Apple*).
        common: The weight of what all usages share. `form` does the same job.
    """

    reach: int = REACH
    decay: float = 0.5
    focus: float = 0.0
    neighbours: float = 0.0
    form: float = 0.0
    common: float = 0.0
    centre: np.ndarray | None = learnt()  # The mean topic of the usages.
    collocates: np.ndarray | None = learnt()  # Rows of the space,
    association: np.ndarray | None = learnt()  # and their PMI with the target.
    forms: tuple[str, ...] = learnt(())

    uses_space = True

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def topic_columns(self, space: Space) -> slice:
        return slice(space().topics.shape[1])

    def views(self, usages: Usages, vectors: np.ndarray, space: Space) -> list[np.ndarray]:
        """Return the four parts of the usages' `vectors`, and three views of the closest words.

        Those are their topic, which content words they are, and which two words are adjacent. One
        sense keeps its collocates from subject to subject, and two senses do not.
        """
        if not (self.neighbours and self.forms) or self.common:
            return []
        words, rows = space(), space().rows(usages)
        topics, roles = words.topics.shape[1], words.roles.shape[1]
        parts = np.split(vectors, np.cumsum([topics, roles, roles]), axis=1)
        rows = np.where(usages.in_sentence, rows, -1)
        association = np.ones(len(words.rarity), np.float32)
        if self.association is not None:
            association[self.collocates] += self.association

        def sums(table: np.ndarray, importance: np.ndarray, nearness: np.ndarray) -> np.ndarray:
            out = np.zeros((len(rows), table.shape[1]), np.float32)
            _write_sums(
                table, rows, importance, nearness.astype(np.float32), _NO_FOCUS, out, 0, 1.0
            )
            return out

        codes = once(words, "codes", lambda: _random_codes(len(words.rarity)))
        is_close, is_known = DISTANCES <= _CLOSE, np.sign(words.rarity)
        before, after = (sums(codes, is_known, np.equal(OFFSETS, side)) for side in (-1, 1))
        return [
            *map(np.ascontiguousarray, parts),
            sums(words.topics, words.rarity * words.has_topic, is_close / DISTANCES),
            sums(codes, association * words.has_topic, is_close),
            before + after[:, ::-1],
        ]

    def fit(self, usages: Usages, space: Space) -> "SecondOrder":
        """Return a copy that knows the target's commonest forms, mean topic and collocates."""
        forms = Counter(usages.forms.tolist()).most_common(8) if self.form else []
        fitted = replace(self, centre=None, forms=tuple(form for form, _ in forms))
        if not self.focus:
            return fitted
        words, rows = space(), space().rows(usages)
        near = rows[:, REACH - 10 : REACH + 10]
        collocates, counts = np.unique(near[near >= 0], return_counts=True)
        expected = counts.sum() * np.exp(-words.rarity[collocates]) + 0.5
        attracted = counts - 1 > expected
        rows = np.ascontiguousarray(rows[:: len(rows) // _USAGES_FOR_CENTRE + 1])
        topics = np.zeros((len(rows), words.topics.shape[1]), np.float32)
        fitted._add_topics(rows, words, topics)
        return replace(
            fitted,
            centre=unit(topics.mean(axis=0)),
            collocates=collocates[attracted],
            association=np.log((counts - 1)[attracted] / expected[attracted]).astype(np.float32),
        )

    def with_background(self, usages: Usages, space: Space) -> "SecondOrder":
        """Return a copy whose collocates are those of either corpus."""
        if self.centre is None:
            return self
        other, association = self.fit(usages, space), np.zeros(len(space().rarity), np.float32)
        association[self.collocates] = self.association
        np.maximum.at(association, np.asarray(other.collocates), np.asarray(other.association))
        collocates = np.flatnonzero(association).astype(np.int32)
        centre = unit(self.centre + other.centre)
        return replace(
            self, centre=centre, collocates=collocates, association=association[collocates]
        )

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """Return a unit vector for each usage: its topic, its neighbours' roles and its form."""
        words, rows = space(), space().rows(usages)
        topics, roles = words.topics.shape[1], words.roles.shape[1] if self.neighbours else 0
        vectors = np.zeros((len(rows), topics + 2 * roles + len(self.forms)), np.float32)
        squares = self._add_topics(rows, words, vectors).astype(np.float32)
        for side, nearness in enumerate(_SIDE_WEIGHTS if self.neighbours else ()):
            weights = np.sqrt(words.rarity), nearness, _NO_FOCUS
            start, length = topics + side * roles, float(self.neighbours)
            squares += length**2 * _write_sums(words.roles, rows, *weights, vectors, start, length)
        if self.forms:
            spellings, places = usages.spellings
            own = np.array([self.forms.index(s) if s in self.forms else -1 for s in spellings], int)
            known = np.flatnonzero((own[places] >= 0) & (squares > 0))
            vectors[known, topics + 2 * roles + own[places[known]]] = self.form
            squares[known] += self.form**2
        vectors *= 1 / np.sqrt(np.maximum(squares, 1e-24))[:, None]
        return with_common_part(vectors, self.common) if self.common else vectors

    def _add_topics(self, rows: np.ndarray, space: WordSpace, vectors: np.ndarray) -> np.ndarray:
        """Write each context's topic into the first columns of `vectors`, and return which have
        one.
        """
        importance, focus = space.rarity * space.has_topic, _NO_FOCUS
        if self.centre is not None and self.association is not None:
            importance[self.collocates] *= 1 + self.association
            focus = np.float32(self.focus) * self.centre.reshape(space.topics.shape[1])
        nearness = DISTANCES**-self.decay * (self.reach >= DISTANCES)
        return _write_sums(space.topics, rows, importance, nearness, focus, vectors, 0, 1.0)


def _random_codes(count: int) -> np.ndarray:
    """A vector of random signs for each word. Their sums compare like bags of words, but faster."""
    bits = np.random.default_rng(0).integers(2, size=(count, _CODE_SIZE), dtype=np.int8)
    return (2 * bits - 1).astype(np.float32)


def _write_sums(
    vectors: np.ndarray,
    rows: np.ndarray,
    importance: np.ndarray,
    nearness: np.ndarray,
    focus: np.ndarray,
    out: np.ndarray,
    start: int,
    length: float,
) -> np.ndarray:
    """Write each context's weighted sum of word vectors, scaled to `length`, into `out`.

    The sum fills columns of zeros from `start` on. A word's vector is weighted by its importance,
    its nearness and exp(vector · focus). Returns which contexts have a sum.
    """
    has_sum, columns = np.zeros(len(rows), bool), np.flatnonzero(nearness)
    terms = np.empty(len(columns) + 4, np.uint32), np.empty(len(columns) + 4, np.float32)
    focused = np.zeros(len(vectors) if len(focus) else 0, np.float32)  # Filled as words are met.
    weighting = importance, nearness, columns, focus, focused
    _weighted_sums(vectors, rows, weighting, terms, out, start, length, has_sum)
    return has_sum


@vectorised
def _weighted_sums(
    vectors: np.ndarray,
    rows: np.ndarray,
    weighting: tuple[np.ndarray, ...],
    terms: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
    start: int,
    length: float,
    has_sum: np.ndarray,
) -> None:
    (importance, nearness, columns, focus, focused), (words, weights) = weighting, terms
    for usage in range(len(rows)):
        count, total = 0, out[usage, start : start + vectors.shape[1]]
        for column in columns:
            word = rows[usage, column]
            words[count], weights[count] = word, importance[word] * nearness[column]
            count += weights[count] > 0
        for at in range(count if len(focus) else 0):
            if not focused[words[at]]:
                product, vector = np.float32(0), vectors[words[at]]
                for i in range(len(focus)):
                    product += vector[i] * focus[i]
                focused[words[at]] = math.exp(product)
            weights[at] *= focused[words[at]]
        for at in range(count, count + 4):
            words[at] = weights[at] = 0
        for at in range(0, count, 4):  # Four at a time, since memory is the bottleneck.
            a, b = vectors[words[at]], vectors[words[at + 1]]
            c, d = vectors[words[at + 2]], vectors[words[at + 3]]
            p, q, r, s = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
            for i in range(len(total)):
                total[i] += p * a[i] + q * b[i] + r * c[i] + s * d[i]
        square = np.float32(0)
        for i in range(len(total)):
            square += total[i] * total[i]
        has_sum[usage] = square > 1e-24
        scale = np.float32(length / math.sqrt(square) if has_sum[usage] else 0)
        for i in range(len(total)):
            total[i] *= scale
