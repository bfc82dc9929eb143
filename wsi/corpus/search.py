"""Where targets occur in a corpus. All are looked for at once, a shard at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.targets import Target, patterns
from wsi.corpus.text import scanner
from wsi.corpus.usages import Usages, sample_indices
from wsi.runtime.compiled import compiled

_MOST = 100_000  # Of a word.


@dataclass(frozen=True)
class Matches:
    """The occurrences of a target, or a sample of them, in corpus order."""

    first: np.ndarray  # Token positions.
    last: np.ndarray
    forms: dict[str, int]  # Of all occurrences, the most frequent first.

    def __len__(self) -> int:
        return len(self.first)

    @property
    def total(self) -> int:
        return sum(self.forms.values())


class ShardMatches(NamedTuple):
    """The occurrences of many targets, in corpus order."""

    targets: np.ndarray  # Places in the finder's list.
    first: np.ndarray
    extra_tokens: np.ndarray  # Tokens after the first.


def find(
    corpus: Corpus, targets: Sequence[Target], *, most: int | None = None, seed: int = 0
) -> Iterator[Matches]:
    """The matches of each target. With `most`, only those that `Usages.sample` would keep."""
    finder = Finder(corpus, targets)
    forms = finder.forms()
    totals = [sum(own.values()) for own in forms]
    bounds = np.cumsum([0, *(min(total, most or total) for total in totals)])
    first, extra_tokens = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], np.int16)
    for total, start, end in zip(totals, bounds, bounds[1:], strict=False):
        first[start:end] = sample_indices(total, end - start, seed)
    seen, filled = np.zeros(len(targets), np.int64), bounds[:-1].copy()
    for shard in corpus.shards() if bounds[-1] else ():
        _pick(*finder.within(shard), bounds, seen, filled, first, extra_tokens)
    for own, start, end in zip(forms, bounds, bounds[1:], strict=False):
        yield Matches(first[start:end], first[start:end] + extra_tokens[start:end], own)


@compiled
def _pick(
    targets: np.ndarray,
    found_first: np.ndarray,
    found_extra: np.ndarray,
    bounds: np.ndarray,
    seen: np.ndarray,
    filled: np.ndarray,
    first: np.ndarray,
    extra_tokens: np.ndarray,
) -> None:
    """`first` holds which of each target's occurrences are wanted, until it gets their places."""
    for at, target in enumerate(targets):
        place = filled[target]
        if place < bounds[target + 1] and first[place] == seen[target]:
            first[place], extra_tokens[place] = found_first[at], found_extra[at]
            filled[target] += 1
        seen[target] += 1


class Finder:
    """Some targets' patterns, in tables that are entered by the type of a pattern's first token."""

    def __init__(self, corpus: Corpus, targets: Sequence[Target]) -> None:
        self.corpus, self.targets = corpus, targets
        rows: dict[tuple[int, int, int, int], None] = {}
        slots: list[list[int]] = []  # The types that may follow a first token, pattern by pattern.
        for number, ways in enumerate(patterns(corpus, targets)):
            for opening, *rest in ways:
                slot = len(slots) if rest else 0
                rows |= dict.fromkeys((type_, number, slot, len(rest)) for type_ in opening)
                slots += rest
        ordered = sorted(rows, key=lambda row: row[0])
        self._rows = np.array([*ordered, (-1, -1, 0, 0)], np.int32)
        types, starts = np.unique(self._rows[:-1, 0], return_index=True)
        self._row_of_type = np.full(len(corpus.vocabulary.types), -1, np.int32)
        self._row_of_type[types] = starts
        self._slot_bounds = np.cumsum([0, *map(len, slots)])
        self._slot_types = np.array([type_ for slot in slots for type_ in slot], np.int32)
        self._counts = corpus.vocabulary.types["count"].to_numpy()[self._rows[:-1, 0]]
        self._most_a_token = int(np.diff([*starts, len(ordered)]).max(initial=0))

    @property
    def max_matches(self) -> int:
        """A bound on the number of occurrences, which is exact if no target is a phrase."""
        return int(self._counts.sum())

    def within(self, shard: range) -> ShardMatches:
        """The occurrences that start at these tokens."""
        room = min(self.max_matches, len(shard) * self._most_a_token)
        found = ShardMatches(
            np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room, np.int16)
        )
        tables = self._row_of_type, self._rows, self._slot_bounds, self._slot_types
        text = self.corpus.arrays["tokens"], self.corpus.passage_starts
        count = _scan(*text, shard.start, shard.stop, *tables, *found)
        found = ShardMatches(*(column[:count] for column in found))
        if self._slot_types.size and any(target.exclude for target in self.targets):
            phrases, fold = np.flatnonzero(found.extra_tokens), self.corpus.language.fold
            written = self._written(ShardMatches(*(column[phrases] for column in found)))
            excluded = [
                fold(form) in map(fold, self.targets[target].exclude)
                for target, form in written.iter_rows()
            ]
            found = ShardMatches(*(np.delete(column, phrases[excluded]) for column in found))
        return self._without_neighbours_of_hits(found) if len(self.corpus.hits) else found

    def _without_neighbours_of_hits(self, found: ShardMatches) -> ShardMatches:
        """A concordance line is one usage of its hit. The same word beside it has its own line."""
        hits, last = self.corpus.hits, found.first + found.extra_tokens
        line = np.maximum(np.searchsorted(hits[:, 0], found.first, "right") - 1, 0)
        line_start, hit_start, hit_end, line_end = hits[line].T
        in_line = (line_start <= found.first) & (found.first < line_end)
        is_beside = in_line & ((last < hit_start) | (found.first >= hit_end))
        words_of_hit = self.corpus.words_at(np.array([hit_start, hit_end - 1]))
        words = self.corpus.words_at(np.array([found.first, last]))
        is_same = (words[:, None] == words_of_hit).any(axis=(0, 1))
        return ShardMatches(*(column[~(is_beside & is_same)] for column in found))

    def forms(self) -> list[dict[str, int]]:
        """How often each target is written in each way. Phrases take a pass over the text."""
        forms = [Counter[str]() for _ in self.targets]
        types, targets, _, extra_tokens = self._rows[:-1].T
        needs_pass = np.full(len(self.targets), len(self.corpus.hits) > 0)
        needs_pass[targets[extra_tokens > 0]] = True
        written = self.corpus.vocabulary.types["form"].gather(types)
        for target, form, count in zip(targets, written, self._counts.tolist(), strict=True):
            if not needs_pass[target]:
                forms[target][form] += count
        for shard in self.corpus.shards() if needs_pass.any() else ():
            found = self.within(shard)
            table = self._written(
                ShardMatches(*(column[needs_pass[found.targets]] for column in found))
            )
            for target, form, count in table.group_by("target", "form").len().iter_rows():
                forms[target][form] += count
        return [dict(sorted(own.items(), key=lambda form: (-form[1], form[0]))) for own in forms]

    def _written(self, found: ShardMatches) -> pl.DataFrame:
        corpus = self.corpus
        spans = corpus.starts(found.first), corpus.ends(found.first + found.extra_tokens)
        text = pl.Series(scanner.strings(corpus.arrays["text"], *spans))
        return pl.DataFrame({"target": found.targets, "form": text.str.replace_all(r"\s+", " ")})


@compiled
def _scan(
    tokens: np.ndarray,
    passages: np.ndarray,
    start: int,
    stop: int,
    row_of_type: np.ndarray,
    rows: np.ndarray,
    slot_bounds: np.ndarray,
    slot_types: np.ndarray,
    targets: np.ndarray,
    first: np.ndarray,
    extra_tokens: np.ndarray,
) -> int:
    count = passage = 0
    for position in range(start, stop):
        row, matched = row_of_type[tokens[position]], -1
        while row >= 0 and rows[row, 0] == tokens[position]:
            target, slot, more = rows[row, 1], rows[row, 2], rows[row, 3]
            fits = target != matched and count < len(first)
            if more:
                while passages[passage + 1] <= position:
                    passage += 1
                fits &= position + more < passages[passage + 1]
            for step in range(more if fits else 0):
                is_allowed = False
                for at in range(slot_bounds[slot + step], slot_bounds[slot + step + 1]):
                    is_allowed |= slot_types[at] == tokens[position + step + 1]
                fits &= is_allowed
            if fits:
                targets[count], first[count], extra_tokens[count] = target, position, more
                count, matched = count + 1, target
            row += 1
    return count


class BackgroundUsages:
    """The first request finds all the `expected` words, so that they share one pass."""

    def __init__(self, corpus: Corpus, seed: int, expected: Iterable[str] = ()) -> None:
        self._corpus, self._seed, self._expected = corpus, seed, list(expected)
        self._found: dict[str, Matches] = {}
        self._lock = Lock()

    def usages(self, word: str, size: int) -> Usages:
        with self._lock:
            if word not in self._found:
                words, self._expected = list({word, *self._expected}), []
                found = find(
                    self._corpus, list(map(self._target, words)), most=_MOST, seed=self._seed
                )
                self._found.update(zip(words, found, strict=True))
        own = self._found[word]
        return Usages(self._corpus, word, own.first, own.last).sample(size, self._seed)

    def _target(self, word: str) -> Target:
        target = Target(word.replace("_", " ").strip() or word)
        return target if self._corpus.vocabulary.is_tagged else Target(target.text)
