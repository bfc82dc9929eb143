"""Keys: each instance's labels, in memory and in the file format of Senseval and SemEval.

A line is `word instance label[/weight] ...`, and `!!` starts a comment:

    bank.n bank.n.7 money/0.8 building/0.2

An all-words key has no column of words:

    d000.s000.t000 refer%2:32:01::
"""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wsi.corpus.files import open_text
from wsi.corpus.key_layouts import FORMAT, SENSE_KEY, Line, key_lines
from wsi.corpus.key_layouts import one_field as one_field
from wsi.errors import WsiError
from wsi.work.writing import replacing

Answer = tuple[tuple[str, float], ...]
"""One instance's labels and their weights, in the order given. Empty where there is none."""
Answers = Mapping[str, Answer]
"""One word's answers, by instance id."""
Label = Hashable | Mapping[Any, float]

ONLY_WORD = "word"
"""The word of instances whose word is not known."""

_UNNAMED = ""
_FRACTION = re.compile(r"0[.,]\d+|1[.,]0+")
_NUMBERED_ID = re.compile(r"(.+\.[nvajr])\.\d+")
_PART_OF_SPEECH = re.compile(r"(?<=.)[.-]([nvajr])$")


@dataclass(frozen=True)
class Key:
    """Answers by word and instance id: a system's, or the gold standard."""

    words: Mapping[str, Answers] = field(repr=False)
    repeated: int = 0
    """Answers that were replaced by a later one for the same instance."""
    names_words: bool = True
    """False if the file gave only ids, and the words are inferred from those or from sense keys."""

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[str, str, Label]]) -> "Key":
        """A key of (word, instance id, label). A label may be `{label: weight}`, or None."""
        return _collect((word, instance, _answer(label)) for word, instance, label in rows)

    def __len__(self) -> int:
        return sum(map(len, self.words.values()))

    def answered(self) -> "Key":
        """The key without the instances that have no label."""
        words = {
            word: {instance: answer for instance, answer in answers.items() if answer}
            for word, answers in self.words.items()
        }
        return replace(self, words={word: answers for word, answers in words.items() if answers})


def split_word(word: str) -> tuple[str, str]:
    """The lemma and part of speech of `bank.n` or `bank-n`. The latter is empty for `bank`."""
    match = _PART_OF_SPEECH.search(word)
    return (word[: match.start()], match[1]) if match else (word, "")


def word_of_sense(label: str) -> str | None:
    """The word of a WordNet sense key: `bank.n` for `bank%1:14:00::`. None for another label."""
    match = SENSE_KEY.match(label)
    return match and f"{match[1]}.{'nvara'[int(match[2]) - 1]}"


def read_key(path: str | Path) -> Key:
    """Read a key file. Of several lines for one instance, the last counts."""
    with open_text(path) as text:
        key = _collect(_parse(key_lines(text, path), path))
    if _UNNAMED in key.words:
        key = _with_inferred_words(key)
    if not any(any(answers.values()) for answers in key.words.values()):
        raise WsiError(f"{path} holds no labels. {FORMAT}")
    return key


def write_key(key: Key, path: str | Path) -> None:
    """Write a key that the official scorers accept: they stop at a line without a label."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for word, answers in key.answered().words.items():
            for instance, answer in answers.items():
                file.write(_line(word, instance, answer))


def _line(word: str, instance: str, answer: Answer) -> str:
    labels = [label for label, _ in answer]
    names = [word, instance, *labels]
    if " ".join(names).split() != names or "/" in "".join(labels) or "!!" in " ".join(names):
        raise WsiError(
            f"A key file cannot hold {names}. "
            "Rename so that nothing has a space or '!!', and no label has a slash."
        )
    if any(weight != 1 for _, weight in answer):
        labels = [f"{label}/{weight!r}" for label, weight in answer]
    return f"{word} {instance} {' '.join(labels)}\n"


def _collect(rows: Iterable[tuple[str, str, Answer]]) -> Key:
    words: dict[str, dict[str, Answer]] = {}
    count = 0
    for word, instance, answer in rows:
        if word not in words:
            words[word] = {}
        words[word][instance] = answer
        count += 1
    return Key(words, repeated=count - sum(map(len, words.values())))


def _parse(lines: Iterable[Line], path: str | Path) -> Iterable[tuple[str, str, Answer]]:
    parsed: dict[str, Answer] = {}  # Most lines end like an earlier one.
    for number, word, instance, labels in lines:
        if word == "":
            raise WsiError(f"{path}, line {number}: the word is missing. Fill it in.")
        if labels not in parsed:
            parsed[labels] = _parse_answer(labels, f"{path}, line {number}")
        yield word or _UNNAMED, instance, parsed[labels]


def _with_inferred_words(key: Key) -> Key:
    def word(instance: str, answer: Answer) -> str:
        if numbered := _NUMBERED_ID.fullmatch(instance):
            return numbered[1]
        return (word_of_sense(answer[0][0]) if answer else None) or ONLY_WORD

    rows = ((word(id_, answer), id_, answer) for id_, answer in key.words[_UNNAMED].items())
    return Key(_collect(rows).words, key.repeated, names_words=False)


def _parse_answer(text: str, place: str) -> Answer:
    pairs = [item.partition("/") for item in text.split()]
    weights = [_weight(weight, place) for _, slash, weight in pairs if slash]
    labels = dict.fromkeys(label for label, _, _ in pairs)
    first, *others = labels or [""]
    if not _FRACTION.fullmatch(first) and (weight := next(filter(_FRACTION.fullmatch, others), "")):
        raise WsiError(
            f"{place}: {weight} looks like a weight, not a label. "
            f"Join it to its label with a slash, as in {first}/0.5."
        )
    # The official scorers' rule: unless each label has exactly one weight, all are equal.
    if not len(weights) == len(labels) == len(pairs):
        weights = [1.0] * len(labels)
    return tuple(zip(labels, weights, strict=True))


def _weight(value: str | float, place: str) -> float:
    try:
        weight = float(value)
    except (TypeError, ValueError):
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise WsiError(
            f"{place}: {value!r} is not a weight. Write a number of 0 or more, as in label/0.5."
        )
    return weight


def _answer(label: Label) -> Answer:
    if isinstance(label, Mapping):
        pairs = [(str(name), _weight(weight, f"Label {name!r}")) for name, weight in label.items()]
        # Heaviest first, since the SemEval-2010 scorers read only the first label.
        return tuple(sorted((pair for pair in pairs if pair[1]), key=lambda pair: -pair[1]))
    is_absent = label is None or label == "" or label != label
    return () if is_absent else ((str(label), 1.0),)
