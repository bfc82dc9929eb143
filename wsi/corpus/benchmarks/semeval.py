"""The XML benchmarks: Senseval's lexical samples, and SemEval-2007, 2010 and 2013.

Each `read_` function returns None for a path that is not in its format. The published files are not
all well-formed, so they are read with regular expressions.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wsi.corpus.benchmarks.benchmark import (
    Benchmark,
    Instance,
    Span,
    Split,
    absent,
    files,
    instance_at,
    opening,
    target_finder,
    target_span,
)
from wsi.corpus.files import damaged, open_text
from wsi.corpus.keys import Answers, Key, key_field, read_key, split_word
from wsi.corpus.readers.web_pages import attributes, unescape
from wsi.errors import WsiError

_ATTRIBUTES = r"""(?:"[^"<]*"|'[^'<]*'|[^<>"']++)*"""
_TAG = re.compile(rf"</?[^\W\d]{_ATTRIBUTES}>")

SEMEVAL2007_MEASURES = ("fscore", "purity", "entropy", "supervised_recall", "ari_polysemous")
_TEST_KEY = "keys/senseinduction_test.key"
_TRAINING_KEY = "keys/senseinduction_train.key"

SEMEVAL2010_MEASURES = (
    "v_measure",
    "paired_f",
    "geometric_mean",
    "supervised_recall",
    "supervised_recall_60_40",
)
_SPLIT_FOLDERS = {"supervised_recall": "80_20", "supervised_recall_60_40": "60_40"}

SEMEVAL2013_MEASURES = (
    "fuzzy_nmi",
    "fuzzy_bcubed",
    "fuzzy_geometric_mean",
    "jaccard",
    "positional_tau",
    "weighted_ndcg",
)


@dataclass(frozen=True)
class Element:
    """An XML element with its raw content. `element["id"]` gives an attribute that must exist."""

    tag: str
    attributes: dict[str, str]
    content: str
    path: Path
    line: int

    @classmethod
    def from_file(cls, path: Path) -> "Element":
        """Read a whole file as the content of a nameless element."""
        with open_text(path) as text:
            return cls("", {}, text.read(), path, 1)

    def __getitem__(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise WsiError(
                f"{self.path}, line {self.line}: <{self.tag}> has no {attribute}. "
                f'Add {attribute}="...".'
            )
        return self.attributes[attribute]

    def find(self, tag_pattern: str) -> Iterator["Element"]:
        """Yield the elements inside this one whose whole tag name matches."""
        text, line, position = self.content, self.line, 0
        opening = re.compile(rf"<({tag_pattern})(?=[\s/>])({_ATTRIBUTES})>")
        match = opening.search(text)
        while match:
            line += text.count("\n", position, match.start())
            position, tag = match.start(), match[1]
            following = opening.search(text, match.end())
            limit = following.start() if following else len(text)
            end = match.end() if match[2].endswith("/") else text.find(f"</{tag}>", position, limit)
            if end < 0:
                raise WsiError(
                    f"{self.path}, line {line}: <{tag}> is never closed. "
                    f"Add </{tag}> or, if the file is cut off, download it again."
                )
            given = {key: unescape(value) for key, value in attributes(match[2]).items()}
            yield Element(tag, given, text[match.end() : end], self.path, line)
            match = following

    def instances(self, tag_pattern: str) -> list["Element"]:
        """Return what `find` yields, and raise if that is nothing."""
        if found := list(self.find(tag_pattern)):
            return found
        raise damaged(self.path, "it holds no instances")

    def text(self) -> str:
        """Return the content without tags and entities."""
        return _text(self.content)

    def text_around(self, tag: str) -> tuple[str, Span | None]:
        """Return the text, and the span in it of the first `tag` element, if there is one."""
        ahead, *following = re.split(rf"<{tag}(?:\s[^<>]*)?>", self.content, maxsplit=1)
        marked, closing, behind = "".join(following).partition(f"</{tag}>")
        if not closing:
            return self.text(), None
        before, inside = _text(ahead), _text(marked)
        text = before + inside + _text(behind)
        return text, (len(before), len(before) + len(inside))


def _text(markup: str) -> str:
    return unescape(_TAG.sub("", markup))


def read_senseval(path: Path, language: str) -> Benchmark | None:
    """Read a lexical sample. Its gold senses are its `<answer>`s, or a key file beside it."""
    samples = find_samples(path)
    if not samples:
        return None
    words: dict[str, Answers] = {}
    for sample in samples:
        for word, answers in _gold(sample).words.items():
            words[word] = {**words.get(word, {}), **answers}
    return Benchmark("lexical sample", Key(words), partial(read_instances, samples, language))


def find_samples(path: Path) -> list[Path]:
    """Return the file, or those files of the folder, that are lexical samples."""
    # A README may quote the format.
    candidates = [file for file in files(path) if "readme" not in file.name.lower()]
    return [file for file in candidates if "<lexelt " in opening(file)]


def read_instances(samples: Sequence[Path], language: str) -> Iterator[Instance]:
    """Yield the instances of some lexical samples."""
    for sample in samples:
        for word, id_, element in _elements(sample):
            text, head = next(element.find("context"), element).text_around("head")
            yield instance_at(id_, word, text, head or target_finder(word, language)(text))


def _elements(sample: Path) -> Iterator[tuple[str, str, Element]]:
    for lexelt in Element.from_file(sample).find("lexelt"):
        word = ".".join(filter(None, split_word(key_field(lexelt["item"]))))
        for element in lexelt.find("instance"):
            yield word, key_field(element["id"]), element


def _gold(sample: Path) -> Key:
    elements = list(_elements(sample))
    embedded = Key.from_rows(
        (word, id_, {answer["senseid"]: 1 for answer in element.find("answer")})
        for word, id_, element in elements
    ).answered()
    if embedded:
        return embedded
    key_file = _key_beside(sample)
    key = read_key(key_file).words
    # Senseval-2 keys say `art` for the lexelt `art.n`.
    gold = Key.from_rows(
        (word, id_, dict((key.get(word) or key.get(split_word(word)[0], {})).get(id_, ())))
        for word, id_, _ in elements
    ).answered()
    if not gold:
        raise WsiError(f"{key_file} labels no instance of {sample}. Put that file's key beside it.")
    return gold


def _key_beside(sample: Path) -> Path:
    keys = files(sample.parent, "*.[kK][eE][yY]")
    named = [key for key in keys if key.stem in (sample.name, sample.stem, "gold")]
    if len(named or keys) != 1:
        raise WsiError(
            f"{sample} has no <answer>s, and {len(keys)} key files lie beside it. "
            f"Save its gold key there as {sample.stem}.key."
        )
    return (named or keys)[0]


def read_semeval2007(path: Path, language: str) -> Benchmark | None:
    """Read SemEval-2007 Task 2. All instances are labelled, and only the test part is scored."""
    folders = [path] if path.is_dir() else list(path.resolve().parents)[:2]
    root = next((folder for folder in folders if (folder / _TEST_KEY).is_file()), None)
    if root is None or not (path.is_dir() or find_samples(path)):
        return None

    def instances() -> Iterator[Instance]:
        samples = find_samples(path) or find_samples(root / "data")
        if not samples:
            raise absent(root, "the contexts (English_sense_induction.xml)")
        # The whole input file holds every instance of an excerpt that lies beside it.
        return read_instances([max(samples, key=lambda file: file.stat().st_size)], language)

    gold = read_key(root / _TEST_KEY)
    splits = {}
    if (root / _TRAINING_KEY).is_file():
        splits["supervised_recall"] = [Split(read_key(root / _TRAINING_KEY), gold)]
    return Benchmark("SemEval-2007 Task 2", gold, instances, SEMEVAL2007_MEASURES, splits)


def read_semeval2010(path: Path, language: str) -> Benchmark | None:
    """Read SemEval-2010 Task 14: its three downloads, or `evaluation` alone to score a key."""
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
    return Benchmark(
        "SemEval-2010 Task 14", gold, instances, SEMEVAL2010_MEASURES, splits, training
    )


def _read_splits(folder: Path) -> list[Split]:
    return [
        Split(read_key(file), read_key(file.with_name(file.name.replace("mapping", "test"))))
        for file in files(folder, "mapping.*.key")
    ]


def _read_word(file: Path, language: str, *, prefix: str = "") -> Iterator[Instance]:
    """Yield one word's instances. `prefix` keeps training ids apart from the same test ids."""
    word = file.stem
    find = target_finder(word, language)
    for element in Element.from_file(file).instances(rf"{re.escape(word)}\.\d+"):
        text, sentence = element.text_around("TargetSentence")
        offset, limit = sentence or (0, len(text))
        start, end = find(text[offset:limit])
        text = f"{text[:limit]} {text[limit:]}"  # Some sentences end right at the closing tag.
        yield instance_at(prefix + element.tag, word, text, (offset + start, offset + end))


def read_semeval2013(path: Path, language: str) -> Benchmark | None:
    """Read SemEval-2013 Task 13.

    Contexts come from `xml-format`, since the Senseval copy has instances that were withdrawn.
    """
    gold_file = path / "keys/gold/all.key"
    if not gold_file.is_file():
        return None

    def instances() -> Iterator[Instance]:
        word_files = files(path / "contexts/xml-format", "*.xml")
        if not word_files:
            raise absent(path, "the contexts (contexts/xml-format)")
        for file in word_files:
            for element in Element.from_file(file).instances("instance"):
                word, text = f"{element['lemma']}.{element['partOfSpeech']}", element.text()
                offsets = f"{element['tokenStart']}:{element['tokenEnd']}"
                span = target_span(text, offsets, target_finder(word, language))
                yield instance_at(element["id"], word, text, span)

    return Benchmark("SemEval-2013 Task 13", read_key(gold_file), instances, SEMEVAL2013_MEASURES)
