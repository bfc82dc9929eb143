"""The ways in which a corpus may spell a target, as sequences of its types."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wsi.corpus import scanning
from wsi.corpus.index import Corpus
from wsi.corpus.language import Language, fold
from wsi.corpus.targets import Target
from wsi.errors import WsiError

Pattern = list[list[int]]  # For each token of a spelling, the types that it may be, sorted.


def patterns(corpus: Corpus, targets: Sequence[Target]) -> list[list[Pattern]]:
    """For each target, the patterns that can occur. Of two at one token, the first wins."""
    for target in targets:
        if target.pos and not corpus.vocabulary.is_tagged:
            raise WsiError(
                f"'{target.name}' names a part of speech, but the corpus has no tags. "
                f"Use CoNLL-U or vertical files, tag it with --spacy MODEL, "
                f"or ask for '{target.text}'."
            )
    spellings = [_spellings(target) for target in targets]
    types = _Types(corpus, {part for ways in spellings for parts, _ in ways for part in parts})
    return [
        list(filter(all, (types.pattern(way, target, inflected=all_) for way, all_ in ways)))
        for target, ways in zip(targets, spellings, strict=True)
    ]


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

    def pattern(self, parts: tuple[str, ...], target: Target, *, inflected: bool) -> Pattern:
        slots = [
            self._inflections(p) if inflected else self.by_form.get(fold(p), []) for p in parts
        ]
        if target.pos:  # Of a phrase, the first word of a verb and the last of anything else.
            head = 0 if target.pos == "v" else -1
            slots[head] = [row for row in slots[head] if row["pos"] == target.pos]
        if len(slots) == 1 and target.exclude:
            excluded = set(map(fold, target.exclude))
            slots = [[row for row in slots[0] if fold(row["form"]) not in excluded]]
        return [sorted({row["type"] for row in rows}) for rows in slots]

    def _inflections(self, part: str) -> list[dict]:
        by_lemma, by_form = self.by_lemma.get(fold(part), []), self.by_form.get(fold(part), [])
        if not self.language.capitalises_nouns:
            return by_lemma + by_form
        # Case tells "Schloss" from "schloss", and "Essen" from "essen".
        if in_case := [row for row in by_lemma if row["lemma"][0].isupper() == part[0].isupper()]:
            return in_case + [row for row in by_form if row["form"] == part]
        return by_lemma or by_form
