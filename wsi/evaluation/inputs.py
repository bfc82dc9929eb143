"""From what a caller has (paths, lists, dicts) to keys and benchmarks."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wsi.corpus.benchmarks import Benchmark, Instance, read_benchmark, recognise, russe
from wsi.corpus.keys import ONLY_WORD, Key, read_key
from wsi.errors import WsiError
from wsi.evaluation.audit import has_sense_keys
from wsi.text import counted

log = logging.getLogger("wsi")

Labels = Key | str | os.PathLike | Mapping[Any, Any] | Iterable[Any]

ALL_WORDS_MEASURES = ("f1", "precision", "recall", "coverage")


def as_key(labels: Labels) -> Key:
    """A path, or `[label]`, `{id: label}`, `{word: [label]}` or `{word: {id: label}}`."""
    if isinstance(labels, Key):
        return labels
    if isinstance(labels, str | os.PathLike):
        path = Path(labels)
        if path.is_dir():
            raise WsiError(f"{path} is a folder. Give the system's key first, then the gold one.")
        return (None if path.suffix == ".key" else russe.read_answers(path)) or read_key(path)
    is_by_word = isinstance(labels, Mapping) and any(map(_is_collection, labels.values()))
    words = labels if isinstance(labels, Mapping) and is_by_word else {ONLY_WORD: labels}
    return Key.from_rows(
        (str(word), str(id_), _checked(label))
        for word, answers in words.items()
        for id_, label in _items(answers)
    )


def as_gold(gold: Labels | Benchmark) -> Benchmark | Key:
    """A benchmark where one is meant, and otherwise the gold labels."""
    if isinstance(gold, Benchmark):
        return gold
    if isinstance(gold, str | os.PathLike):
        path = Path(gold)
        if path.suffix != ".key" and (benchmark := recognise(path)):
            return benchmark
        if path.is_dir() or path.suffix.lower() == ".xml":
            return read_all_words(path) or read_benchmark(path)
    if not (key := as_key(gold).answered()):
        raise WsiError("There are no gold labels. Give at least one.")
    name = name_of(gold, "gold labels")
    if key.repeated:
        log.warning(
            "%s has %s for an instance that has a line already, and only the last one counts. "
            "Put all of an instance's labels on one line.",
            name,
            counted(key.repeated, "line"),
        )
    if not key.names_words and has_sense_keys(key):
        return Benchmark(name, key, list, ALL_WORDS_MEASURES)
    return key


def read_all_words(path: Path) -> Benchmark | None:
    """An all-words set or SemCor as a benchmark, if that is what the path holds."""
    from wsi.corpus import sense_tagged  # Slow: it imports polars.

    if not (text := sense_tagged.recognise(path)):
        return None

    def instances() -> Iterable[Instance]:
        return map(Instance._make, text.contexts(within="document").iter_rows())

    return Benchmark(text.name, text.gold, instances, ALL_WORDS_MEASURES)


def name_of(labels: object, default: str) -> str:
    return Path(labels).name if isinstance(labels, str | os.PathLike) else default


def check_lengths(labels: Labels, gold: Labels | Benchmark) -> None:
    """Lists are matched by position, so a difference in length is a mistake."""
    if isinstance(labels, Mapping) and isinstance(gold, Mapping):
        for word in labels.keys() & gold.keys():
            check_lengths(labels[word], gold[word])
    elif (a := _length(labels)) is not None and (b := _length(gold)) is not None and a != b:
        raise WsiError(f"There are {a} labels for {b} gold ones. Put None where one is missing.")


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _length(labels: Any) -> int | None:
    is_list = _is_collection(labels) and not isinstance(labels, Mapping)
    return len(labels) if is_list and hasattr(labels, "__len__") else None


def _items(answers: Any) -> Iterable[tuple[Any, Any]]:
    if not _is_collection(answers):
        raise WsiError(f"{answers!r} is not a list or dict of labels. Give one for each word.")
    return answers.items() if isinstance(answers, Mapping) else enumerate(answers)


def _checked(label: Any) -> Any:
    is_weight = isinstance(label, float) and label == label and not label.is_integer()
    if is_weight or (_is_collection(label) and not isinstance(label, Mapping)):
        raise WsiError(
            f"{label!r} is not a label. Give weighted labels as [{{label: weight}}, ...] "
            "or as {word: {id: {label: weight}}}."
        )
    return label
