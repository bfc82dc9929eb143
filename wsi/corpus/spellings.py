"""The ways in which a corpus may spell a target, as sequences of its types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus import scanning
from wsi.corpus.index import Corpus
from wsi.corpus.language import Language
from wsi.corpus.targets import Target
from wsi.errors import WsiError

Pattern = list[list[int]]  # For each token of a spelling, the types that it may be, sorted.
Type = dict[str, Any]  # A row of `Vocabulary.types`, with its number as `type`.


def patterns(corpus: Corpus, targets: Sequence[Target]) -> list[list[Pattern]]:
    """For each target, the patterns that can occur. Of two at one token, the first wins."""
    for target in targets:
        if target.pos and not corpus.vocabulary.is_tagged:
            remedy = (
                "Run `wsi index` again"
                if Language(corpus.language.code).has_tagger
                else "Use tagged files or --spacy MODEL"
            )
            raise WsiError(
                f"'{target.name}' names a part of speech, but the corpus has no tags. "
                f"{remedy}, or ask for '{target.text}'."
            )
    spellings = [_spellings(target, corpus.language) for target in targets]
    types = _Types(corpus, {part for ways in spellings for parts, _ in ways for part in parts})
    return [
        list(filter(all, (types.pattern(way, target, inflected=all_) for way, all_ in ways)))
        for target, ways in zip(targets, spellings, strict=True)
    ]


def _spellings(target: Target, language: Language) -> list[tuple[tuple[str, ...], bool]]:
    """The token sequences to look for, and whether their inflections count."""
    # A corpus that came tokenised may keep "e-mail" or "hot dog" as one token.
    return [
        (parts, number == 0)
        for number, text in enumerate([target.text, *target.add])
        for parts in dict.fromkeys(
            [_split(text, language), tuple(text.split()), (text,), _characters(text)]
        )
        if parts
    ]


def _characters(text: str) -> tuple[str, ...]:
    """A script without letter case may have been tokenised character by character."""
    return tuple(text) if text.isalpha() and text.lower() == text.upper() else ()


def _split(text: str, language: Language) -> tuple[str, ...]:
    if text.isalpha():
        return (text,)
    data = np.frombuffer(f"{text}\n".encode("utf-8", "replace"), np.uint8)
    spans = language.token_spans(data, np.array([0, len(data)]))
    return tuple(scanning.strings(data, *spans).to_pylist())


class _Types:
    """The types of a corpus that are spelled like the given tokens or have them as lemma."""

    def __init__(self, corpus: Corpus, parts: set[str]) -> None:
        self.language, self.fold = corpus.language, corpus.language.fold
        vocabulary, wanted = corpus.vocabulary, list(set(map(self.fold, parts)))
        words = vocabulary.words["word"].is_in(wanted).arg_true()
        near = vocabulary.types.with_row_index("type").filter(
            pl.col("word").is_in(words.to_list()) | vocabulary.folded_forms.is_in(wanted)
        )
        self.by_lemma: dict[str, list[Type]] = {}
        self.by_form: dict[str, list[Type]] = {}
        for row in near.iter_rows(named=True):
            self.by_lemma.setdefault(self.fold(row["lemma"]), []).append(row)
            self.by_form.setdefault(self.fold(row["form"]), []).append(row)

    def pattern(self, parts: tuple[str, ...], target: Target, *, inflected: bool) -> Pattern:
        slots = [
            self._inflections(part) if inflected else self.by_form.get(self.fold(part), [])
            for part in parts
        ]
        if inflected and len(slots) == 1:
            slots = [[row for row in slots[0] if not self._is_other_verb(row, parts[0])]]
        if target.pos:  # Of a phrase, the first word of a verb and the last of anything else.
            head = 0 if target.pos == "v" else -1
            slots[head] = [row for row in slots[head] if row["pos"] == target.pos]
        if len(slots) == 1 and target.exclude:
            excluded = set(map(self.fold, target.exclude))
            slots = [[row for row in slots[0] if self.fold(row["form"]) not in excluded]]
        return [sorted({row["type"] for row in rows}) for rows in slots]

    def _is_other_verb(self, row: Type, word: str) -> bool:
        """Whoever asks for the word *rose* does not mean the past of *rise*."""
        word = self.fold(word)
        is_other = row["pos"] == "v" and self.fold(row["lemma"]) != word
        return is_other and self.language.is_headword(word)

    def _inflections(self, part: str) -> list[Type]:
        by_lemma, by_form = (
            rows.get(self.fold(part), []) for rows in (self.by_lemma, self.by_form)
        )
        if not self.language.capitalises_nouns:
            return by_lemma + by_form
        # Case tells "Schloss" from "schloss", and "Essen" from "essen".
        if in_case := [row for row in by_lemma if row["lemma"][0].isupper() == part[0].isupper()]:
            return in_case + [row for row in by_form if row["form"] == part]
        return by_lemma or by_form
