"""`Benchmark`, which every format is read into, and the helpers that their readers share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wsi.corpus.files import NotTextError, open_text
from wsi.corpus.keys import Key, key_field, split_word
from wsi.corpus.readers.web_pages import unescape
from wsi.corpus.text.language import Language, fold
from wsi.errors import WsiError, unknown

if TYPE_CHECKING:
    import polars as pl

    from wsi.corpus.index.corpus import Corpus

DICTIONARY_MEASURES = ("sense_f", "sense_precision", "sense_recall", "minor_recall")

Span = tuple[int, int]
Finder = Callable[[str], Span]

_TOKEN = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")
_BRACKET = re.compile(r"-[LR][RCS]B-")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}

_OPENING_CHARACTERS = 8192


class Instance(NamedTuple):
    """One usage to label. `target` is empty where the text holds nothing like the word."""

    id: str
    word: str
    left: str
    target: str
    right: str


Source = Callable[[], Iterable[Instance]]


class LabelledSpan(NamedTuple):
    """Where an instance lies in a benchmark's documents."""

    id: str
    word: str  # As keys spell it: `hot_dog`.
    target: str  # As users name it: `hot dog`.
    document: str
    start: int
    end: int
    line: int  # In the table of senses, for messages.


class Documents(NamedTuple):
    """A benchmark's whole documents, and its instances' places in them."""

    corpus: "Corpus"
    spans: Sequence[LabelledSpan]


@dataclass(frozen=True)
class Split:
    """Gold labels on which clusters are mapped to senses, and those that test the mapping."""

    mapping: Key
    test: Key


@dataclass(frozen=True)
class Benchmark:
    """Usages to label and, apart from them, their gold senses.

    Contexts are read when first asked for, so scoring a key does not pay for them.
    """

    name: str
    gold: Key
    source: Source = field(repr=False)
    measures: Sequence[str] = ("ari", "bcubed", "v_measure", "paired_f", "supervised_recall")
    """The measures to show: those that the benchmark's authors report come first."""
    splits: Mapping[str, Sequence[Split]] = field(default_factory=dict, repr=False)
    """The official splits, by the measure that each series yields."""
    training_sources: Mapping[str, Source] = field(default_factory=dict, repr=False)
    """For the words that have them, unlabelled contexts to induce senses from."""
    documents: Callable[[], Documents] | None = field(default=None, repr=False)
    """Opens the whole documents, if it has them. Methods then get those, and not the instances."""

    @cached_property
    def instances(self) -> "pl.DataFrame":
        """All usages to label, scored or not, as `id`, `word`, `left`, `target`, `right`."""
        return _as_table(self.source())

    def training(self, word: str) -> "pl.DataFrame":
        """Read the word's unlabelled training contexts. There are no rows if it has none."""
        return _as_table(self.training_sources[word]() if word in self.training_sources else [])

    def only(self, words: Iterable[str]) -> "Benchmark":
        """Return the part that has these words. `bank` stands for `bank.n` and `bank.v` too."""
        spellings: dict[str, list[str]] = {}
        for word in self.gold.words:
            for spelling in {fold(word), fold(split_word(word)[0])}:
                spellings.setdefault(spelling, []).append(word)
        kept = set()
        for word in map(key_field, words):
            if fold(word) not in spellings:
                raise unknown("gold word", word, self.gold.words)
            kept.update([word] if word in self.gold.words else spellings[fold(word)])
        if not kept:
            raise WsiError(f"The list of words is empty. Name some of those of {self.name}.")

        def part(key: Key) -> Key:
            return replace(key, words={w: own for w, own in key.words.items() if w in kept})

        def documents() -> Documents:
            assert self.documents
            corpus, spans = self.documents()
            return Documents(corpus, [span for span in spans if span.word in kept])

        return replace(
            self,
            gold=part(self.gold),
            source=lambda: (instance for instance in self.source() if instance.word in kept),
            splits={
                measure: [Split(part(split.mapping), part(split.test)) for split in splits]
                for measure, splits in self.splits.items()
            },
            documents=documents if self.documents else None,
        )


def _as_table(instances: Iterable[Instance]) -> "pl.DataFrame":
    import polars as pl

    schema = dict.fromkeys(Instance._fields, pl.String)
    return pl.DataFrame(list(map(tuple, instances)), schema=schema, orient="row")


def instance_at(id_: str, word: str, text: str, span: Span) -> Instance:
    """Make the instance whose target is `span` of `text`, with single spaces and real brackets."""
    start, end = span
    padded = text[start:end]
    start += len(padded) - len(padded.lstrip())
    end = start + len(padded.strip())
    left, target, right = (_normalise(part) for part in (text[:start], text[start:end], text[end:]))
    return Instance(id_, word, left.lstrip(), target, right.rstrip())


def _normalise(text: str) -> str:
    text = _BRACKET.sub(lambda bracket: _BRACKETS[bracket[0]], unescape(text))
    return re.sub(r"\s+", " ", text)


def target_span(text: str, offsets: str, find: Finder) -> Span:
    """Parse the first span of `3-7,20-24`, `3:7` or `(3, 7)`.

    If there is none, or it cuts a word of `text`, `find` locates the target instead.
    """
    numbers = [int(number) for number in re.findall(r"\d{1,18}", offsets)]
    if len(numbers) < 2 or not text[numbers[0] : numbers[1]].strip():
        return find(text)
    stated = numbers[0], numbers[1]
    if any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha() for edge in stated):
        start, end = find(text)
        return (start, end) if start < end else stated  # Some scripts have no spaces.
    return stated


def target_finder(word: str, language: str) -> Finder:
    """Return a function that gives the span of an unmarked target in a text.

    It takes the first form of the word, else the token spelled most like it (*figgered* for
    *figure*), else the empty span at the end of the text.
    """
    parts = _TOKEN.findall(split_word(word)[0]) or [word]
    wanted = [fold(part) for part in parts]
    lemma = Language(language).lemma

    @cache
    def spellings(form: str) -> set[str]:
        return {fold(form), fold(lemma(form)), fold(lemma(form.lower()))}

    def find(text: str) -> Span:
        tokens = list(_TOKEN.finditer(text))
        for start, first in enumerate(tokens[: max(len(tokens) - len(wanted) + 1, 0)]):
            if wanted[0] in spellings(first[0]):
                run = tokens[start : start + len(wanted)]
                if all(part in spellings(t[0]) for part, t in zip(wanted, run, strict=True)):
                    return first.start(), run[-1].end()
        head = wanted[0]
        alike = {fold(t[0]): t.span() for t in reversed(tokens) if fold(t[0])[0] == head[0]}
        closest = get_close_matches(head, alike, n=1, cutoff=0.55)
        return alike[closest[0]] if closest else (len(text), len(text))

    return find


def files(path: Path, pattern: str = "*") -> list[Path]:
    """Return the file itself, or the folder's visible files that match, in order."""
    if path.is_file():
        return [path]
    return sorted(file for file in path.glob(pattern) if file.is_file() and file.name[0] != ".")


def opening(path: Path) -> str:
    """Return a file's first characters, or none if it is not text."""
    try:
        with open_text(path) as text:
            return text.read(_OPENING_CHARACTERS)
    except NotTextError:
        return ""


def the_one(candidates: Sequence[Path], folder: Path) -> Path:
    """Return the only candidate. If the folder holds several, raise an error that lists them."""
    if len(candidates) > 1:
        names = ", ".join(str(candidate) for candidate in candidates)
        raise WsiError(f"{folder} holds several benchmarks. Name one of them: {names}.")
    return candidates[0]


def absent(folder: Path, what: str) -> WsiError:
    """Return the error for a needed part of a benchmark that the folder lacks."""
    return WsiError(f"{folder} lacks {what}. Unpack the benchmark's whole download there.")
