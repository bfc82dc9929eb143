"""Find where targets occur in a corpus, all of them in one pass, a shard at a time."""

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

_MAX_USAGES = 100_000  # Of one word in a background corpus.


@dataclass(frozen=True)
class Matches:
    """The occurrences of one target, or a sample of them, in corpus order."""

    first: np.ndarray  # The position in the corpus of each one's first token.
    last: np.ndarray
    forms: dict[str, int]  # How often each form occurs, sampled or not; the most frequent first.

    def __len__(self) -> int:
        return len(self.first)

    @property
    def total(self) -> int:
        """The number of occurrences in the whole corpus."""
        return sum(self.forms.values())


class ShardMatches(NamedTuple):
    """The occurrences of all of a `Finder`'s targets in one shard, in corpus order."""

    targets: np.ndarray  # Each one's index in `Finder.targets`.
    first: np.ndarray  # The position of its first token.
    extra_tokens: np.ndarray  # How many more tokens it has: 0 unless it is a phrase.


def find(
    corpus: Corpus, targets: Sequence[Target], *, most: int | None = None, seed: int | None = 0
) -> Iterator[Matches]:
    """Yield the matches of each target, in the order of `targets`.

    With `most`, a frequent target keeps a random sample of that size: the same that `Usages.sample`
    would draw with this `seed`.
    """
    finder = Finder(corpus, targets)
    forms = finder.forms()
    totals = [sum(own.values()) for own in forms]
    bounds = np.cumsum([0, *(min(total, most or total) for total in totals)])
    first, extra_tokens = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], np.int16)
    for total, start, end in zip(totals, bounds, bounds[1:], strict=False):
        first[start:end] = sample_indices(total, end - start, seed)
    seen, filled = np.zeros(len(targets), np.int64), bounds[:-1].copy()
    for shard in corpus.shards() if bounds[-1] else ():
        _keep_sampled(*finder.within(shard), bounds, seen, filled, first, extra_tokens)
    for own, start, end in zip(forms, bounds, bounds[1:], strict=False):
        yield Matches(first[start:end], first[start:end] + extra_tokens[start:end], own)


@compiled
def _keep_sampled(
    targets: np.ndarray,
    found_first: np.ndarray,
    found_extra: np.ndarray,
    bounds: np.ndarray,
    seen: np.ndarray,
    filled: np.ndarray,
    first: np.ndarray,
    extra_tokens: np.ndarray,
) -> None:
    """Copy those of a shard's matches that are in the sample to `first` and `extra_tokens`.

    Target t owns `first[bounds[t]:bounds[t + 1]]`. That starts out with the ranks of its sampled
    occurrences, and each rank is overwritten by that occurrence's position. `seen` and `filled`
    carry each target's progress from shard to shard.
    """
    for at, target in enumerate(targets):
        place = filled[target]
        if place < bounds[target + 1] and first[place] == seen[target]:
            first[place], extra_tokens[place] = found_first[at], found_extra[at]
            filled[target] += 1
        seen[target] += 1


class Finder:
    """Finds targets in a corpus, by a table that leads from a type to the patterns it starts."""

    def __init__(self, corpus: Corpus, targets: Sequence[Target]) -> None:
        self.corpus, self.targets = corpus, targets
        rows: dict[tuple[int, int, int, int], None] = {}
        slots: list[list[int]] = []  # The types that may follow a first token, pattern by pattern.
        for number, target_patterns in enumerate(patterns(corpus, targets)):
            for first_types, *rest in target_patterns:
                slot = len(slots) if rest else 0
                rows |= dict.fromkeys((type_, number, slot, len(rest)) for type_ in first_types)
                slots += rest
        ordered = sorted(rows, key=lambda row: row[0])
        self._rows = np.array([*ordered, (-1, -1, 0, 0)], np.int32)
        types, starts = np.unique(self._rows[:-1, 0], return_index=True)
        self._row_of_type = np.full(len(corpus.vocabulary.types), -1, np.int32)
        self._row_of_type[types] = starts
        self._slot_bounds = np.cumsum([0, *map(len, slots)])
        self._slot_types = np.array([type_ for slot in slots for type_ in slot], np.int32)
        self._counts = corpus.vocabulary.types["count"].to_numpy()[self._rows[:-1, 0]]
        self._max_matches_per_token = int(np.diff([*starts, len(ordered)]).max(initial=0))

    @property
    def max_matches(self) -> int:
        """An upper bound on the number of occurrences, which is exact if no target is a phrase."""
        return int(self._counts.sum())

    def within(self, shard: range) -> ShardMatches:
        """Return the occurrences that start at the token positions in `shard`."""
        room = min(self.max_matches, len(shard) * self._max_matches_per_token)
        found = ShardMatches(
            np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room, np.int16)
        )
        tables = self._row_of_type, self._rows, self._slot_bounds, self._slot_types
        text = self.corpus.arrays["tokens"], self.corpus.passage_starts
        count = _scan(*text, shard.start, shard.stop, *tables, *found)
        found = ShardMatches(*(column[:count] for column in found))
        if self._slot_types.size and any(target.exclude for target in self.targets):
            phrases, fold = np.flatnonzero(found.extra_tokens), self.corpus.language.fold
            written = self._forms_of(ShardMatches(*(column[phrases] for column in found)))
            excluded = [
                fold(form) in map(fold, self.targets[target].exclude)
                for target, form in written.iter_rows()
            ]
            found = ShardMatches(*(np.delete(column, phrases[excluded]) for column in found))
        return self._without_neighbours_of_hits(found) if len(self.corpus.hits) else found

    def _without_neighbours_of_hits(self, found: ShardMatches) -> ShardMatches:
        """Drop repeats of a concordance line's hit in its context. Each has a line of its own."""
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
        """Count the written forms of each target, the most frequent first."""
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
            table = self._forms_of(
                ShardMatches(*(column[needs_pass[found.targets]] for column in found))
            )
            for target, form, count in table.group_by("target", "form").len().iter_rows():
                forms[target][form] += count
        return [dict(sorted(own.items(), key=lambda form: (-form[1], form[0]))) for own in forms]

    def _forms_of(self, found: ShardMatches) -> pl.DataFrame:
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
    """Write the matches between `start` and `stop` to the last three arrays, and count them.

    Each of `rows` is a pattern's first type, its target, its first slot, and its number of further
    tokens. A slot lists the types that one further token may be.
    """
    count = passage = 0
    for position in range(start, stop):
        row, matched = row_of_type[tokens[position]], -1
        while row >= 0 and rows[row, 0] == tokens[position]:
            target, slot, length = rows[row, 1], rows[row, 2], rows[row, 3]
            fits = target != matched and count < len(first)
            if length:
                while passages[passage + 1] <= position:
                    passage += 1
                fits &= position + length < passages[passage + 1]
            for step in range(length if fits else 0):
                is_allowed = False
                for at in range(slot_bounds[slot + step], slot_bounds[slot + step + 1]):
                    is_allowed |= slot_types[at] == tokens[position + step + 1]
                fits &= is_allowed
            if fits:
                targets[count], first[count], extra_tokens[count] = target, position, length
                count, matched = count + 1, target
            row += 1
    return count


class BackgroundUsages:
    """Supplies further usages of words from a background corpus.

    The first request finds all the `expected` words too, so that they share one pass.
    """

    def __init__(self, corpus: Corpus, expected: Iterable[str] = ()) -> None:
        self._corpus, self._expected = corpus, list(expected)
        self._found: dict[str, Matches] = {}
        self._lock = Lock()

    def usages(self, word: str, size: int) -> Usages:
        """Return at most `size` usages of the word, sampled at random."""
        with self._lock:
            if word not in self._found:
                words, self._expected = list({word, *self._expected}), []
                found = find(
                    self._corpus, list(map(self._target, words)), most=_MAX_USAGES, seed=None
                )
                self._found.update(zip(words, found, strict=True))
        own = self._found[word]
        return Usages(self._corpus, word, own.first, own.last).sample(size, None)

    def _target(self, word: str) -> Target:
        target = Target(word.replace("_", " ").strip() or word)
        return target if self._corpus.vocabulary.is_tagged else Target(target.text)
