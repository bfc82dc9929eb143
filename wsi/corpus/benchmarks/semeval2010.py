"""SemEval-2010 Task 14: a file for each word, whose tags are the instance ids."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wsi.corpus.benchmarks.benchmark import Benchmark, Instance, Split
from wsi.corpus.benchmarks.contexts import instance_at, target_finder
from wsi.corpus.benchmarks.layout import absent, files
from wsi.corpus.benchmarks.markup import Element
from wsi.corpus.keys import read_key

MEASURES = (
    "v_measure",
    "paired_f",
    "geometric_mean",
    "supervised_recall",
    "supervised_recall_60_40",
)
_SPLIT_FOLDERS = {"supervised_recall": "80_20", "supervised_recall_60_40": "60_40"}


def read(path: Path, language: str) -> Benchmark | None:
    """The folder holds the task's three downloads, or `evaluation` alone to score a key."""
    evaluation = path / "evaluation" if (path / "evaluation").is_dir() else path
    gold_file = evaluation / "unsup_eval/keys/all.key"
    if not gold_file.is_file():
        if files(path / "test_data", "*/*.[nv].xml"):
            raise absent(path, "the gold key (evaluation/unsup_eval/keys/all.key)")
        return None

    def instances() -> Iterator[Instance]:
        test_files = files(path / "test_data", "*/*.xml")
        if not test_files:
            raise absent(path, "the contexts (test_data)")
        for file in test_files:
            yield from _read_word(file, language)

    splits = {
        measure: series
        for measure, folder in _SPLIT_FOLDERS.items()
        if (series := _read_splits(evaluation / "sup_eval" / folder / "all"))
    }
    training = {
        file.stem: partial(_read_word, file, language, prefix="train.")
        for file in files(path / "training_data", "*/*.xml")
    }
    gold = read_key(gold_file)
    return Benchmark("SemEval-2010 Task 14", gold, instances, MEASURES, splits, training)


def _read_splits(folder: Path) -> list[Split]:
    return [
        Split(read_key(file), read_key(file.with_name(file.name.replace("mapping", "test"))))
        for file in files(folder, "mapping.*.key")
    ]


def _read_word(file: Path, language: str, *, prefix: str = "") -> Iterator[Instance]:
    """Training files number their instances as the test files do, hence the prefix."""
    word = file.stem
    find = target_finder(word, language)
    for element in Element.from_file(file).instances(rf"{re.escape(word)}\.\d+"):
        text, sentence = element.text_around("TargetSentence")
        offset, limit = sentence or (0, len(text))
        start, end = find(text[offset:limit])
        text = f"{text[:limit]} {text[limit:]}"  # Some sentences end right at the closing tag.
        yield instance_at(prefix + element.tag, word, text, (offset + start, offset + end))
