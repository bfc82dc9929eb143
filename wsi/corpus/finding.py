"""Where targets occur in a corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wsi.corpus import scanning
from wsi.corpus.index import Corpus
from wsi.corpus.language import Language, fold
from wsi.corpus.targets import Target
from wsi.errors import WsiError


@dataclass(frozen=True)
class Matches:
    """The occurrences of a target, in corpus order."""

    first: np.ndarray  # Token positions.
    last: np.ndarray
    forms: dict[str, int]  # Most frequent first.

    def __len__(self) -> int:
        return len(self.first)


def find(corpus: Corpus, targets: Sequence[Target]) -> Iterator[Matches]:
    """The matches of each target, from one pass over the tokens."""
    for target in targets:
        if target.pos and not corpus.vocabulary.is_tagged:
            raise WsiError(
                f"'{target.name}' names a part of speech, but the corpus has no tags. "
                f"Use CoNLL-U or vertical files, tag it with --spacy MODEL, "
                f"or ask for '{target.text}'."
            )
    spellings = [_spellings(target) for target in targets]
    types = _Types(corpus, {part for ways in spellings for parts, _ in ways for part in parts})
    patterns = [
        [types.pattern(parts, target, inflected=inflected) for parts, inflected in ways]
        for target, ways in zip(targets, spellings, strict=True)
    ]
    anchors = [[_rarest(corpus, pattern) for pattern in ways] for ways in patterns]
    wanted = [
        pattern[anchor]
        for ways, places in zip(patterns, anchors, strict=True)
        for pattern, anchor in zip(ways, places, strict=True)
    ]
    positions = _positions_by_type(corpus, wanted)
    for target, ways, places in zip(targets, patterns, anchors, strict=True):
        spans = [_complete(corpus, positions, *way) for way in zip(ways, places, strict=True)]
        yield _with_forms(corpus, target, *np.concatenate(spans, axis=1))


def _spellings(target: Target) -> list[tuple[tuple[str, ...], bool]]:
    """The token sequences to look for, and whether their inflections count."""
    # A corpus that came tokenised may keep "e-mail" or "hot dog" as one token.
    return [
        (parts, text == target.text)
        for text in (target.text, *target.add)
        for parts in dict.fromkeys([_split(text), tuple(text.split()), (text,), _characters(text)])
        if parts
    ]


def _characters(text: str) -> tuple[str, ...]:
    """A script without letter case may have been tokenised character by character."""
    return tuple(text) if text.isalpha() and text.lower() == text.upper() else ()


def _split(text: str) -> tuple[str, ...]:
    if text.isalpha():
        return (text,)
    data = np.frombuffer(text.encode("utf-8", "replace"), np.uint8)
    return tuple(scanning.strings(data, *scanning.token_spans(data)).to_pylist())


class _Types:
    """The types of a corpus that are spelled like the given tokens or have them as lemma."""

    def __init__(self, corpus: Corpus, parts: set[str]) -> None:
        self.language: Language = corpus.language
        vocabulary = corpus.vocabulary
        words = vocabulary.words["word"].is_in({fold(part) for part in parts}).arg_true()
        forms = {form for part in parts for form in (part.lower(), fold(part))}
        near = vocabulary.types.with_row_index("type").filter(
            pl.col("word").is_in(words.to_list()) | vocabulary.lower_forms.is_in(forms)
        )
        self.by_lemma: dict[str, list[dict]] = {}
        self.by_form: dict[str, list[dict]] = {}
        for row in near.iter_rows(named=True):
            self.by_lemma.setdefault(fold(row["lemma"]), []).append(row)
            self.by_form.setdefault(fold(row["form"]), []).append(row)

    def pattern(
        self, parts: tuple[str, ...], target: Target, *, inflected: bool
    ) -> list[np.ndarray]:
        """For each token of a spelling, the types that it may be."""
        slots = [
            self._inflections(p) if inflected else self.by_form.get(fold(p), []) for p in parts
        ]
        if target.pos:  # Of a phrase, the first word of a verb and the last of anything else.
            head = 0 if target.pos == "v" else -1
            slots[head] = [row for row in slots[head] if row["pos"] == target.pos]
        return [np.unique([row["type"] for row in rows]).astype(np.int64) for rows in slots]

    def _inflections(self, part: str) -> list[dict]:
        by_lemma, by_form = self.by_lemma.get(fold(part), []), self.by_form.get(fold(part), [])
        if not self.language.capitalises_nouns:
            return by_lemma + by_form
        # Case tells "Schloss" from "schloss", and "Essen" from "essen".
        if in_case := [row for row in by_lemma if row["lemma"][0].isupper() == part[0].isupper()]:
            return in_case + [row for row in by_form if row["form"] == part]
        return by_lemma or by_form


def _rarest(corpus: Corpus, pattern: list[np.ndarray]) -> int:
    counts = corpus.vocabulary.types["count"].to_numpy()
    return int(np.argmin([counts[types].sum() for types in pattern]))


def _positions_by_type(corpus: Corpus, wanted: list[np.ndarray]) -> dict[int, np.ndarray]:
    is_wanted = np.zeros(len(corpus.vocabulary.types), bool)
    for types in wanted:
        is_wanted[types] = True
    tokens = corpus.arrays["tokens"]
    total = corpus.vocabulary.types["count"].to_numpy()[is_wanted].sum()
    found = _where(tokens, is_wanted, total)
    found = found[np.argsort(tokens[found], kind="stable")]
    types, starts = np.unique(tokens[found], return_index=True)
    return dict(zip(types.tolist(), np.split(found, starts[1:]), strict=False))


@scanning.compiled
def _where(tokens: np.ndarray, is_wanted: np.ndarray, total: int) -> np.ndarray:
    found, count = np.empty(total, np.int64), 0
    for position in range(len(tokens)):
        if is_wanted[tokens[position]] and count < total:
            found[count] = position
            count += 1
    return found[:count]


def _complete(
    corpus: Corpus, positions: dict[int, np.ndarray], pattern: list[np.ndarray], anchor: int
) -> np.ndarray:
    """The first and last tokens of the pattern's occurrences, given where its anchor is."""
    tokens = corpus.arrays["tokens"]
    first = (
        np.concatenate([np.zeros(0, np.int64), *(positions[t] for t in pattern[anchor])]) - anchor
    )
    reach = len(pattern) - 1
    if reach:
        first = first[(first >= 0) & (first + reach < len(tokens))]
        for offset, types in enumerate(pattern):
            first = first[np.isin(tokens[first + offset], types)]
        first = first[corpus.passage_of(first) == corpus.passage_of(first + reach)]
    return np.stack([first, first + reach])


def _with_forms(corpus: Corpus, target: Target, first: np.ndarray, last: np.ndarray) -> Matches:
    first, chosen = np.unique(first, return_index=True)
    last = last[chosen]
    if (first == last).all():
        written = corpus.vocabulary.types["form"].gather(corpus.arrays["tokens"][first])
    else:
        text = scanning.strings(corpus.arrays["text"], corpus.starts(first), corpus.ends(last))
        written = pl.Series(text).str.replace_all(r"\s+", " ")
    excluded = set(map(fold, target.exclude))
    keep = ~written.is_in([form for form in written.unique() if fold(form) in excluded]).to_numpy()
    counts = Counter(dict(sorted(written.filter(keep).value_counts().rows())))
    return Matches(first[keep], last[keep], dict(counts.most_common()))
