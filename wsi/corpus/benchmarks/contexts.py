"""From a benchmark's text to natural text with the target set apart."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache

from wsi.corpus.benchmarks.benchmark import Instance
from wsi.corpus.keys import split_word
from wsi.corpus.language import Language, fold
from wsi.corpus.sgml import unescape

Span = tuple[int, int]
Finder = Callable[[str], Span]

_TOKEN = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")
_BRACKET = re.compile(r"-[LR][RCS]B-")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}


def instance_at(id_: str, word: str, text: str, span: Span) -> Instance:
    """The instance whose target is `text[start:end]`, with single spaces and real brackets."""
    start, end = span
    padded = text[start:end]
    start += len(padded) - len(padded.lstrip())
    end = start + len(padded.strip())
    left, target, right = (_natural(part) for part in (text[:start], text[start:end], text[end:]))
    return Instance(id_, word, left.lstrip(), target, right.rstrip())


def _natural(text: str) -> str:
    text = _BRACKET.sub(lambda bracket: _BRACKETS[bracket[0]], unescape(text))
    return re.sub(r"\s+", " ", text)


def target_span(text: str, offsets: str, find: Finder) -> Span:
    """The first span of `3-7,20-24`, `3:7` or `(3, 7)`, unless it is absent or cuts a word."""
    numbers = [int(number) for number in re.findall(r"\d{1,18}", offsets)]
    if len(numbers) < 2 or not text[numbers[0] : numbers[1]].strip():
        return find(text)
    stated = numbers[0], numbers[1]
    if any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha() for edge in stated):
        start, end = find(text)
        return (start, end) if start < end else stated  # Some scripts have no spaces.
    return stated


def target_finder(word: str, language: str) -> Finder:
    """A function that finds an unmarked target in a text.

    It takes the first form of the word, else the token spelled most like it (*figgered* for
    *figure*), else the empty span at the end of the text.
    """
    parts = _TOKEN.findall(split_word(word)[0]) or [word]
    wanted = [fold(part) for part in parts]
    lemma = Language(language).lemma

    @cache
    def readings(form: str) -> set[str]:
        return {fold(form), fold(lemma(form)), fold(lemma(form.lower()))}

    def find(text: str) -> Span:
        tokens = list(_TOKEN.finditer(text))
        for start, first in enumerate(tokens[: max(len(tokens) - len(wanted) + 1, 0)]):
            if wanted[0] in readings(first[0]):
                run = tokens[start : start + len(wanted)]
                if all(part in readings(t[0]) for part, t in zip(wanted, run, strict=True)):
                    return first.start(), run[-1].end()
        head = wanted[0]
        alike = {fold(t[0]): t.span() for t in reversed(tokens) if fold(t[0])[0] == head[0]}
        closest = get_close_matches(head, alike, n=1, cutoff=0.55)
        return alike[closest[0]] if closest else (len(text), len(text))

    return find
