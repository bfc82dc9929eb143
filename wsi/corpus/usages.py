"""Usages: occurrences of a target with their contexts, from a corpus or from a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.documents import Document
from wsi.corpus.index import build
from wsi.corpus.index.corpus import COLUMNS, Corpus, Fields, documents_table
from wsi.corpus.index.vocabulary import CONTENT, NUMBER, PUNCTUATION
from wsi.corpus.sources import Reading
from wsi.corpus.text import scanner
from wsi.runtime.compiled import compiled

REACH = 50  # Tokens of context on each side.

# The position of each column of a window, relative to the target.
OFFSETS = np.concatenate([np.arange(-REACH, 0), np.arange(1, REACH + 1)])
DISTANCES = np.abs(OFFSETS).astype(np.float32)

_SOURCE_TOKENS = (5000, 300, 1)  # A book is many sources.
_MIN_SOURCES = 6  # Counted by the inverse Simpson index, so that small ones count less.
_RUN = 7  # So many content words in a row around the target do not recur by chance.
_MIN_SENTENCE_TOKENS = 5  # A shorter sentence may well recur by chance.
# A hash is the sum of word numbers times a row of these. There is a row for the whole context, one
# for the sentence, and one for each place where a run of content words can start.
_FACTORS = np.random.default_rng(0).integers(2**63, size=(_RUN + 3, 2 * REACH), dtype=np.uint64)


@compiled
def _fill_window(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    window: np.ndarray,
) -> None:
    """Write the words from `low` to `first` and from `last` to `high` into each row of `window`.

    Types are copied in one loop and turned into words in another, so that the processor can fetch
    many of each at once.
    """
    for row in range(len(first)):
        before, after = tokens[low[row] : first[row]], tokens[last[row] + 1 : high[row] + 1]
        left, right = window[row, REACH - len(before) :], window[row, REACH:]
        for at in range(len(before)):
            left[at] = before[at]
        for at in range(len(after)):
            right[at] = after[at]
    for row in range(len(first)):
        for column in range(2 * REACH):
            type_ = window[row, column]
            window[row, column] = word_of_type[np.uint32(type_)] if type_ >= 0 else -1


@compiled
def _sentence_mask(window: np.ndarray, ends_sentence: np.ndarray) -> np.ndarray:
    inside = np.zeros(window.shape, np.bool_)
    for row in range(len(window)):
        for start, stop, step in ((REACH - 1, -1, -1), (REACH, 2 * REACH, 1)):
            for column in range(start, stop, step):
                if window[row, column] < 0 or ends_sentence[window[row, column]]:
                    break
                inside[row, column] = True
    return inside


@compiled
def _edges(
    tokens: np.ndarray,
    places: np.ndarray,
    form_bytes: np.ndarray,
    passages: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    passage: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Return four rows of bytes: context start, target start, target end and context end."""
    bytes_ = np.empty((4, len(first)), np.int64)
    for row in range(len(first)):
        opening = closing = passage[row]
        while passages[closing + 1, 0] <= last[row]:
            closing += 1
        for edge, token in enumerate((low[row], first[row])):
            bytes_[edge, row] = passages[opening, 1] + places[token]
        for edge, token in enumerate((last[row], high[row]), 2):
            bytes_[edge, row] = passages[closing, 1] + places[token] + form_bytes[tokens[token]]
    return bytes_


@dataclass(frozen=True, eq=False)
class Usages:
    """Some usages of one word in a corpus. `table` has them as text, and `window` as numbers.

    Indexing with a slice, a mask or an array of rows gives those usages.
    """

    corpus: Corpus
    word: str
    first: np.ndarray  # The positions in the corpus of each usage's first and last token.
    last: np.ndarray
    is_pseudoword: bool = False  # If so its forms are hidden, since they give its senses away.

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: np.ndarray | slice) -> "Usages":
        part = replace(self, first=self.first[rows], last=self.last[rows])
        computed = {"passages", "window", "in_sentence"} & vars(self).keys()
        vars(part).update({name: vars(self)[name][rows] for name in computed})
        return part

    def sample(self, size: int, seed: int | None) -> "Usages":
        """Return at most `size` usages, drawn at random and kept in corpus order."""
        return self if len(self) <= size else self[sample_indices(len(self), size, seed)]

    @cached_property
    def passages(self) -> np.ndarray:
        """The number of each usage's passage."""
        return self.corpus.passage_of(self.first)

    @property
    def documents(self) -> np.ndarray:
        """The number of each usage's document."""
        return self.corpus.passages[self.passages, 2]

    @property
    def sources(self) -> np.ndarray:
        """A number that changes with the document and, within a long one, every few pages.

        Where that would leave only a few sources, as in a corpus of one file, they are shorter.
        """
        is_new = np.diff(self.documents, prepend=-1) != 0
        offsets = self.first - self.first[is_new][np.cumsum(is_new) - 1]
        for length in _SOURCE_TOKENS[int(is_new.sum() < 3) :]:
            sources = np.cumsum(is_new | (np.diff(offsets // length, prepend=0) != 0))
            if len(self) ** 2 >= _MIN_SOURCES * (np.bincount(sources) ** 2).sum():
                break
        return sources

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last token of each context."""
        starts = self.corpus.passage_starts
        end = starts[self.passages + 1]
        if (self.last >= end).any():
            end = starts[self.corpus.passage_of(self.last) + 1]
        low = np.maximum(self.first - REACH, starts[self.passages])
        return low, np.minimum(self.last + REACH, end - 1)

    @cached_property
    def window(self) -> np.ndarray:
        """The context as rows of `corpus.vocabulary.words`, shape (usages, 2 * REACH).

        The columns lie at OFFSETS from the target. -1 pads beyond the passage.
        """
        tokens, words = self.corpus.arrays["tokens"], self.corpus.vocabulary.word_of_type
        window = np.full((len(self), 2 * REACH), -1, np.int32)
        _fill_window(tokens, words, self.first, self.last, *self._bounds, window)
        return window

    @cached_property
    def own_word(self) -> np.ndarray:
        """Each usage's row in `corpus.vocabulary.words`; -1 for a phrase."""
        return np.where(self.first == self.last, self.corpus.words_at(self.first), -1)

    @cached_property
    def heads(self) -> np.ndarray:
        """The position of each usage's head: *break* in *break out*, *dog* in *hot dog*."""
        tokens, pos = self.corpus.arrays["tokens"], self.corpus.vocabulary.pos_of_type
        opening, closing = pos[tokens[self.first]], pos[tokens[self.last]]
        return np.where((opening == "v") | (closing == "x"), self.first, self.last)

    @cached_property
    def context(self) -> np.ndarray:
        """The window without the target's own word, which says nothing about its sense."""
        return np.where(self.window == self.own_word[:, None], -1, self.window)

    @cached_property
    def in_sentence(self) -> np.ndarray:
        """A mask over `window` of the tokens in the target's own sentence."""
        return _sentence_mask(self.window, self.corpus.vocabulary.ends_sentence)

    @cached_property
    def spellings(self) -> tuple[list[str], np.ndarray]:
        """The `forms` in compact shape: a short list, and each usage's index in it."""
        if self.is_pseudoword:
            return [self.word], np.zeros(len(self), np.int64)
        vocabulary, before = self.corpus.vocabulary, self.window[:, REACH - 1]
        inside = (before >= 0) & (vocabulary.kinds[before] != PUNCTUATION)
        types, written = self.corpus.arrays["tokens"][self.first], vocabulary.types["form"]
        keys, places = np.unique(2 * types + inside, return_inverse=True)  # Odd keys keep case.
        forms = [written[k // 2] if k % 2 else written[k // 2].lower() for k in keys.tolist()]
        return forms, places

    @cached_property
    def forms(self) -> np.ndarray:
        """Each usage's form, in lower case if it opens a passage or follows punctuation."""
        spellings, places = self.spellings
        return np.array(spellings, str)[places]

    def dependencies(self) -> list[list[tuple[str, int]]]:
        """Return each usage's links as (relation, row in `vocabulary.words`).

        A relation to its head reads like `obj-of`, and one to a dependent like `amod`.
        """
        heads, relations = self.corpus.arrays["heads"], self.corpus.arrays["relations"]
        names, found = self.corpus.relation_names, []
        for first, last, low, high in zip(self.first, self.last, *self._bounds, strict=True):
            tokens = np.arange(low, high + 1)
            governors = tokens + heads[low : high + 1]
            is_own = (tokens >= first) & (tokens <= last)
            hangs_on_own = (governors >= first) & (governors <= last)
            upward = is_own & ~hangs_on_own & (governors >= low) & (governors <= high)
            links = [(t, g, "-of") for t, g in zip(tokens[upward], governors[upward], strict=True)]
            links += [(t, t, "") for t in tokens[hangs_on_own & ~is_own]]
            found.append(
                [(names[relations[t]] + way, int(self.corpus.words_at(w))) for t, w, way in links]
            )
        return found

    def spans(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Return the start and end bytes, in the corpus's text, of `left`, `target` and `right`."""
        corpus, (low, high) = self.corpus, self._bounds
        text = corpus.arrays["tokens"], corpus.arrays["places"], corpus.vocabulary.form_bytes
        bounds = _edges(*text, corpus.passages, self.first, self.last, self.passages, low, high)
        return dict(zip(("left", "target", "right"), pairwise(bounds), strict=True))

    def citations(self) -> list[dict[str, Any]]:
        """Return each usage's `left`, `target`, `right`, `line`, `document` and `title`.

        For a few usages, this is quicker than `table`.
        """
        text, spans = self.corpus.arrays["text"], self.spans()
        sides = {side: scanner.strings(text, *span).to_pylist() for side, span in spans.items()}
        documents = self.corpus.documents_at(self.documents)
        lines = self._character_and_line(spans["target"][0])[1].tolist()
        return [
            {side: texts[row] for side, texts in sides.items()}
            | {"line": lines[row], "document": name, "title": metadata.get("title")}
            for row, (name, metadata) in enumerate(documents)
        ]

    def _character_and_line(self, bytes_: np.ndarray) -> np.ndarray:
        """Return the character offset and line in the document of one byte for each usage."""
        rows = self.corpus.passages[self.passages]
        origins = np.ascontiguousarray(rows[:, 1])
        return rows[:, 3:].T + scanner.count_between(self.corpus.arrays["text"], origins, bytes_)

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each usage, with `COLUMNS`, `pos` and the document's metadata.

        `start` and `end` count characters in the document.
        """
        table = self.table_of([self.word], np.zeros(len(self), np.int32))
        return table.with_columns(target="word") if self.is_pseudoword else table

    def table_of(
        self, words: Sequence[str] | pl.Series, which: np.ndarray, fields: Fields | None = None
    ) -> pl.DataFrame:
        """Return `table` for usages that belong to several words.

        Args:
            words: The words.
            which: Each usage's index in `words`.
            fields: The metadata columns. Tables that are to be concatenated need the same ones.
        """
        text, spans = self.corpus.arrays["text"], self.spans()
        start, line = self._character_and_line(spans["target"][0])
        numbers, rows = np.unique(self.documents, return_inverse=True)
        documents = documents_table(self.corpus.documents_at(numbers), fields)[rows]
        word = pl.Series(words, dtype=pl.String).gather(which)
        parts = word.str.replace_all(" ", "_"), pl.Series(numbers[rows]), pl.Series(start)
        own = pl.DataFrame(
            {
                "id": pl.select(pl.format("{}.{}.{}", *parts)).to_series(),
                "word": word,
                "document": documents.drop_in_place("document"),
                "line": line,
                "start": start,
                "end": start + scanner.count_between(text, *spans["target"])[0],
                **{side: pl.Series(scanner.strings(text, *span)) for side, span in spans.items()},
            }
        )
        pos = self.corpus.vocabulary.types["pos"].gather(self.corpus.arrays["tokens"][self.heads])
        own = own.with_columns(pos=pos.replace("", None))
        return own.hstack(documents.get_columns())


def with_labels(table: pl.DataFrame, **labels: Any) -> pl.DataFrame:
    """Return a table of usages with further columns, which go right after `COLUMNS`."""
    columns, new = table.get_columns(), [pl.Series(name, own) for name, own in labels.items()]
    return pl.DataFrame([*columns[: len(COLUMNS)], *new, *columns[len(COLUMNS) :]])


def sample_indices(count: int, size: int, seed: int | None) -> np.ndarray:
    """Return `size` random indices below `count`, in order; all of them if there are no more.

    Without a seed the sample is stratified, one index from each of `size` equal stretches, and
    always the same.
    """
    if count <= size:
        return np.arange(count)
    if seed is None:
        bounds = np.arange(size + 1) * count // size
        return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))


def from_contexts(contexts: pl.DataFrame, reading: Reading) -> dict[str, Usages]:
    """Index a table of contexts, and return each word's usages in the order of its rows.

    `contexts` has the columns `id`, `word`, `left`, `target` and `right`.
    """
    flat = {side: pl.col(side).str.replace_all(r"\s+", " ") for side in ("left", "right")}
    has_target = pl.col("target").str.contains(r"[\p{L}\p{N}]")
    target = (
        pl.when(has_target).then(pl.col("target").str.replace_all(r"\s+", " ")).otherwise("word")
    )
    # Long contexts are trimmed, so that each stays one passage.
    parts = contexts.select(
        left=flat["left"].str.tail(2000) + " ",
        target=target,
        right=" " + flat["right"].str.head(2000),
    )
    texts = parts.select(pl.concat_str(pl.all())).to_series()
    documents = (Document(name, text) for name, text in zip(contexts["id"], texts, strict=True))
    corpus = Corpus(build.build_index(documents, reading, "contexts"))

    sizes = parts.select(pl.all().str.len_bytes()).to_numpy().astype(np.int64)
    begin = np.cumsum(sizes.sum(1) + 1) - (sizes.sum(1) + 1) + sizes[:, 0]
    starts = corpus.starts(np.arange(len(corpus.arrays["tokens"])))
    first = np.searchsorted(starts, begin)
    last = np.maximum(np.searchsorted(starts, begin + sizes[:, 1]) - 1, first)
    groups = contexts.with_row_index().group_by("word", maintain_order=True).agg("index")
    return {word: Usages(corpus, word, first[rows], last[rows]) for word, rows in groups.rows()}


def is_repeat(usages: Usages) -> np.ndarray:
    """Mark the usages whose context, sentence or run of content words an earlier usage has too.

    Numbers are ignored, so that sentences filled in from one template count as one.
    """
    hashes = _hashes(usages.window, usages.in_sentence, usages.corpus.vocabulary.kinds, _FACTORS)
    return _seen_before(hashes)


@compiled
def _hashes(
    window: np.ndarray, in_sentence: np.ndarray, kinds: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Hash each usage once for each row of `factors`. Too short a sentence or run gets 0."""
    hashes = np.zeros((len(window), len(factors)), np.uint64)
    content = np.empty(2 * _RUN, np.uint64)
    for row in range(len(window)):
        context, sentence, length = np.uint64(1), np.uint64(0), 0
        low = high = _RUN  # The nearest content words are content[low:high].
        for distance in range(REACH):
            for column in (REACH - 1 - distance, REACH + distance):
                word = window[row, column]
                if word < 0:
                    continue
                kind, code = kinds[word], np.uint64(word + 2)
                if kind == NUMBER:
                    code = np.uint64(1)
                context += code * factors[0, column]
                if in_sentence[row, column]:
                    sentence += code * factors[1, column]
                    length += 1
                if column < REACH and low > 0 and kind == CONTENT:
                    low -= 1
                    content[low] = code
                elif column >= REACH and high < 2 * _RUN and kind == CONTENT:
                    content[high] = code
                    high += 1
        hashes[row, 0] = context
        if length >= _MIN_SENTENCE_TOKENS:
            hashes[row, 1] = sentence
        for start in range(low, high - _RUN + 1):
            for place in range(_RUN):
                hashes[row, 2 + start] += content[start + place] * factors[2 + start, place]
    return hashes


@compiled
def _seen_before(hashes: np.ndarray) -> np.ndarray:
    """Mark the rows with a hash, other than 0, that occurred earlier. `seen` is a hash table."""
    repeated, seen = np.zeros(len(hashes), np.bool_), np.zeros(2 * hashes.size + 1, np.uint64)
    for row in range(len(hashes)):
        for value in hashes[row]:
            place = np.int64(value % np.uint64(len(seen)))
            while value and seen[place] and seen[place] != value:
                place = (place + 1) % len(seen)
            if value:
                repeated[row] |= seen[place] == value
                seen[place] = value
    return repeated
