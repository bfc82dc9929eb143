"""Keys: each instance's labels, in memory and in the file format of Senseval and SemEval.

A line is `word instance label[/weight] ...`, and `!!` starts a comment:

    bank.n bank.n.7 money/0.8 building/0.2

An all-words key has no column of words:

    d000.s000.t000 refer%2:32:01::
"""

import csv
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from wsi.corpus.files import open_text
from wsi.corpus.notices import Notice, notify
from wsi.corpus.tables import Row, parse_rows
from wsi.errors import WsiError
from wsi.runtime.files import replacing

FORMAT = "A key's line reads: word instance label[/weight] ..., or instance label[/weight] ..."
SENSE_KEY = re.compile(r"([^%\s]+)%([1-5]):\d\d:\d\d:")

_LAYOUT_LINES = 1000  # The layout is decided on these.
_TITLE_LINES = 30  # A header is looked for in this many lines.
_DELIMITER = re.compile("[\t,;|]")
_WEIGHTED = re.compile(r"/[\d.]+(e[+-]?\d+)?$")
_WORD_COLUMNS = ("word", "lemma", "lexelt", "target")
_ID_COLUMNS = ("id", "instance", "instance_id", "usage_id", "context_id")
_LABEL_COLUMNS = ("label", "labels", "sense", "senses", "sense_id", "sense_key", "cluster", "gold")

Answer = tuple[tuple[str, float], ...]
"""One instance's labels and their weights, in the order given. Empty where there is none."""
Answers = Mapping[str, Answer]
"""One word's answers, by instance id."""
Label = Hashable | Mapping[Any, float]

ONLY_WORD = "word"
"""The word of instances whose word is not known."""

_NO_WORD = ""
_FRACTION = re.compile(r"0[.,]\d+|1[.,]0+")
_NUMBERED_ID = re.compile(r"(.+\.[nvajr])\.\d+")
_PART_OF_SPEECH = re.compile(r"(?<=.)[.-]([nvajr])$")


class Line(NamedTuple):
    """A line of a key file, divided into fields but with its labels still as text."""

    number: int
    word: str | None  # None in a key that names no words.
    instance: str
    labels: str  # With spaces between.


class _Columns(NamedTuple):
    word: str | None
    instance: str
    labels: str


_Row = tuple[int, list[str]]  # A line's number and its fields.


def key_field(text: str) -> str:
    """Return a word or id as a key file can hold it: `hot dog` becomes `hot_dog`."""
    return "_".join(text.split())


def key_lines(text: Iterable[str], path: str | Path) -> Iterator[Line]:
    """Divide the lines of a key file into fields. `path` names the file in messages.

    The file may be a lexical sample's key, an all-words key, or a table of either, with or without
    a header.
    """
    text = iter(text)
    start = list(islice(text, _LAYOUT_LINES))
    text = chain(start, text)
    for place, line in enumerate(start[:_TITLE_LINES]):
        is_delimited = bool(_DELIMITER.search(line))
        header = _DELIMITER.split(line.lower()) if is_delimited else line.lower().split()
        if columns := _find_columns([name.strip(' "\r\n') for name in header]):
            if is_delimited:
                return _by_header(parse_rows(text, path, expect=[columns.instance]), columns, path)
            body = islice(enumerate(text, 1), place + 1, None)
            return _by_header(_spaced_rows(body, header), columns, path)
    separator = _separator([line for _, line in _without_comments(enumerate(start))])
    rows = _split_fields(_without_comments(enumerate(text, 1)), separator, path)
    head = list(islice(rows, _LAYOUT_LINES))
    names_words = not _begins_with_ids([fields for _, fields in head])
    head = _without_title(head, names_words, path)
    if separator == "\t":
        _check_spaces(head, names_words, path)
    return _lines_by_position(chain(head, rows), names_words, separator, path)


def _without_comments(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        line = line.partition("!!")[0].rstrip("\r\n")
        if line.strip() and not line.startswith(("# ", "sep=", "```")):
            yield number, line


def _separator(lines: Sequence[str]) -> str | None:
    """Return the character between cells, or None if any white space divides fields."""

    def is_usual(pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in lines) > len(lines)

    if is_usual(r"[^\t]+\t.*\S.*\t"):
        return "\t"
    return next((mark for mark in ",;|" if is_usual(rf"[^\s{mark}]* ?[{mark}]")), None)


def _split_fields(
    lines: Iterable[tuple[int, str]], separator: str | None, path: str | Path
) -> Iterator[_Row]:
    for number, line in lines:
        if separator is None or separator not in line:
            fields = line.split()
        else:
            try:
                [cells] = csv.reader(
                    [line], delimiter=separator, skipinitialspace=True, strict=True
                )
            except csv.Error:
                raise WsiError(
                    f"{path}, line {number}: a quote is misplaced or left open. Mend or remove it."
                ) from None
            fields = [cell.strip() for cell in cells]
        if any(fields):
            yield number, fields


def _find_columns(header: Sequence[str]) -> _Columns | None:
    """Return the columns of word, id and labels, or None if this is no key's header."""
    names = {key_field(name.lstrip("#")): name for name in header}
    word, instance, labels = (
        next((names[name] for name in known if name in names), None)
        for known in (_WORD_COLUMNS, _ID_COLUMNS, _LABEL_COLUMNS)
    )
    return _Columns(word, instance, labels) if instance and labels else None


def _spaced_rows(lines: Iterable[tuple[int, str]], header: list[str]) -> Iterator[tuple[int, Row]]:
    """Yield the rows under a space-separated header. The last column takes any further labels."""
    header = header[1:] if header[0] == "#" else header
    for number, line in _without_comments(lines):
        cells = ["\t".join(cell.split()) for cell in line.split(None, len(header) - 1)]
        yield number, dict(zip(header, chain(cells, repeat("")), strict=False))


def _by_header(
    rows: Iterable[tuple[int, Row]], columns: _Columns, path: str | Path
) -> Iterator[Line]:
    for number, row in rows:
        if not (instance := key_field(row.get(columns.instance, ""))):
            raise WsiError(f"{path}, line {number}: the {columns.instance} is missing. Fill it in.")
        word = columns.word and key_field(row.get(columns.word, ""))
        labels = map(_cell_labels, row.get(columns.labels, "").split("\t"))
        yield Line(number, word, instance, " ".join(labels))


def _lines_by_position(
    rows: Iterable[_Row], names_words: bool, separator: str | None, path: str | Path
) -> Iterator[Line]:
    for number, fields in rows:
        if separator:
            cells = list(filter(None, fields))
            names, labels = cells[: 1 + names_words], cells[1 + names_words :]
            fields = [*map(key_field, names)]
            fields += labels if separator == "\t" else map(_cell_labels, labels)
        if not names_words:
            yield Line(number, None, fields[0], " ".join(fields[1:]))
        elif len(fields) > 1:
            yield Line(number, fields[0], fields[1], " ".join(fields[2:]))
        else:
            raise WsiError(f"{path}, line {number}: there is only one field. {FORMAT}")


def _is_label(field: str) -> bool:
    """Whether a field can only be a label: a sense key, or a name with a weight."""
    return bool(SENSE_KEY.match(field) or _WEIGHTED.search(field))


def _cell_labels(cell: str) -> str:
    """Return a cell as space-separated labels. `river bank` is one, but `a/1 b/2` two."""
    return cell if any(map(_is_label, cell.split())) else key_field(cell)


def _begins_with_ids(head: Sequence[list[str]]) -> bool:
    """Whether this is an all-words key: a label comes second, and first fields seldom recur."""
    rows = [own for fields in head if len(own := list(filter(None, fields))) > 1]
    with_label = sum(len(fields) == 2 or _is_label(fields[1]) for fields in rows)
    firsts, pairs = {fields[0] for fields in rows}, {(fields[0], fields[1]) for fields in rows}
    return 2 * with_label > len(rows) and 2 * len(firsts) > len(pairs)


def _without_title(head: list[_Row], names_words: bool, path: str | Path) -> list[_Row]:
    """Drop the leading rows that have no id, provided that all other rows' ids have a digit."""

    def has_id(fields: list[str]) -> bool:
        ids = list(filter(None, fields))[names_words : names_words + 1]
        return any(map(str.isdigit, "".join(ids)))

    have_ids = [has_id(fields) for _, fields in head]
    start = have_ids.index(True) if any(have_ids) else 0
    title, body = head[:start], head[start:]
    is_title = all(have_ids[start:]) and len(body) > len(title)
    if not is_title or {row[0] for _, row in title} & {row[0] for _, row in body}:
        return head
    if title:
        notify(Notice("Passed over the title of", "key", str(path)))
    return body


def _check_spaces(head: Sequence[_Row], names_words: bool, path: str | Path) -> None:
    """Refuse a cell such as `river bank` in a tab-separated key if it may be one label or two.

    It is two if either part also stands alone.
    """
    cells = [
        (number, cell)
        for number, fields in head
        for cell in list(filter(None, fields))[1 + names_words :]
    ]
    alone = {cell for _, cell in cells}
    for number, cell in cells:
        if not any(part in alone or _is_label(part) for part in cell.split()):
            raise WsiError(
                f"{path}, line {number}: '{cell}' may be one label or several. Write "
                f"{key_field(cell)} for one, or put tabs between several."
            )


@dataclass(frozen=True)
class Key:
    """Each instance's labels, by word and instance id: a system's answers, or the gold standard."""

    words: Mapping[str, Answers] = field(repr=False)
    repeated: int = 0
    """Answers that were replaced by a later one for the same instance."""
    names_words: bool = True
    """False if the file gave only ids, and the words are inferred from those or from sense keys."""

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[str, str, Label]]) -> "Key":
        """Make a key of (word, instance id, label) rows.

        A label may be `{label: weight}` or None.
        """
        return _make_key((word, instance, _as_answer(label)) for word, instance, label in rows)

    def __len__(self) -> int:
        return sum(map(len, self.words.values()))

    def answered(self) -> "Key":
        """Return the key without the instances that have no label."""
        words = {
            word: {instance: answer for instance, answer in answers.items() if answer}
            for word, answers in self.words.items()
        }
        return replace(self, words={word: answers for word, answers in words.items() if answers})


def split_word(word: str) -> tuple[str, str]:
    """Split `bank.n` or `bank-n` into lemma and part of speech, which is empty for `bank`."""
    match = _PART_OF_SPEECH.search(word)
    return (word[: match.start()], match[1]) if match else (word, "")


def word_of_sense(label: str) -> str | None:
    """Return `bank.n` for the WordNet sense key `bank%1:14:00::`, and None for other labels."""
    match = SENSE_KEY.match(label)
    return match and f"{match[1]}.{'nvara'[int(match[2]) - 1]}"


def read_key(path: str | Path) -> Key:
    """Read a key file. Of several lines for one instance, the last counts."""
    with open_text(path) as text:
        key = _make_key(_parse_lines(key_lines(text, path), path))
    if _NO_WORD in key.words:
        key = _with_inferred_words(key)
    if not any(any(answers.values()) for answers in key.words.values()):
        raise WsiError(f"{path} holds no labels. {FORMAT}")
    return key


def write_key(key: Key, path: str | Path) -> None:
    """Write a key file, without unlabelled instances: the official scorers stop at those."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for word, answers in key.answered().words.items():
            for instance, answer in answers.items():
                file.write(_format_line(word, instance, answer))


def _format_line(word: str, instance: str, answer: Answer) -> str:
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


def _make_key(rows: Iterable[tuple[str, str, Answer]]) -> Key:
    words: dict[str, dict[str, Answer]] = {}
    count = 0
    for word, instance, answer in rows:
        if word not in words:
            words[word] = {}
        words[word][instance] = answer
        count += 1
    return Key(words, repeated=count - sum(map(len, words.values())))


def _parse_lines(lines: Iterable[Line], path: str | Path) -> Iterable[tuple[str, str, Answer]]:
    parsed: dict[str, Answer] = {}  # Most lines end like an earlier one.
    for number, word, instance, labels in lines:
        if word == "":
            raise WsiError(f"{path}, line {number}: the word is missing. Fill it in.")
        if labels not in parsed:
            parsed[labels] = _parse_answer(labels, f"{path}, line {number}")
        yield word or _NO_WORD, instance, parsed[labels]


def _with_inferred_words(key: Key) -> Key:
    def word(instance: str, answer: Answer) -> str:
        if numbered := _NUMBERED_ID.fullmatch(instance):
            return numbered[1]
        return (word_of_sense(answer[0][0]) if answer else None) or ONLY_WORD

    rows = ((word(id_, answer), id_, answer) for id_, answer in key.words[_NO_WORD].items())
    return Key(_make_key(rows).words, key.repeated, names_words=False)


def _parse_answer(text: str, place: str) -> Answer:
    pairs = [item.partition("/") for item in text.split()]
    weights = [_as_weight(weight, place) for _, slash, weight in pairs if slash]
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


def _as_weight(value: str | float, place: str) -> float:
    try:
        weight = float(value)
    except (TypeError, ValueError):
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise WsiError(
            f"{place}: {value!r} is not a weight. Write a number of 0 or more, as in label/0.5."
        )
    return weight


def _as_answer(label: Label) -> Answer:
    if isinstance(label, Mapping):
        pairs = [
            (str(name), _as_weight(weight, f"Label {name!r}")) for name, weight in label.items()
        ]
        # Heaviest first, since the SemEval-2010 scorers read only the first label.
        return tuple(sorted((pair for pair in pairs if pair[1]), key=lambda pair: -pair[1]))
    is_absent = label is None or label == "" or label != label
    return () if is_absent else ((str(label), 1.0),)
