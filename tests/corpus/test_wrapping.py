"""Contexts cross the line ends of wrapped prose, and no others."""

import textwrap
from itertools import pairwise

import pytest

from wsi import Corpus
from wsi.corpus.text.tokens import line_wrapping

SAYINGS = [
    "Whoever walks along the bank of a river for long enough will come to the sea or to a bridge.",
    "A bank will lend its money to anyone who can prove that he has no need of it, and no other.",
    "Still waters run deep.",
    "The best time to plant a tree was twenty years ago, and the next best time is after lunch.",
]
PROSE = textwrap.fill(" ".join(SAYINGS * 300), 66)
CONTENTS = "".join(
    f"{number}. The chapter on {'old ' * (number % 7)}rivers\n" for number in range(600)
)


def passages(text):
    corpus = Corpus.open([text])
    data, starts = corpus.arrays["text"].tobytes(), corpus.passages[:, 1]
    return [data[start:end].decode().strip() for start, end in pairwise(starts)]


@pytest.mark.parametrize("rule", ["%", "  * * *", "-" * 66])
def test_a_line_of_punctuation_divides_short_wrapped_paragraphs(rule):
    quotes = [textwrap.fill(saying, 66) + "\n\t\t-- A grandmother" for saying in SAYINGS * 3]
    found = passages("".join(f"{quote}\n{rule}\n" for quote in quotes))
    assert found[::2] == quotes and set(found[1::2]) == {rule.strip()}


def test_a_document_is_not_judged_by_its_opening():
    assert len(CONTENTS) > 20_000 and not line_wrapping(CONTENTS)
    assert line_wrapping(CONTENTS + PROSE)
    assert not line_wrapping(PROSE[:20_000] + "\n" + "\n".join(SAYINGS * 900))


@pytest.mark.parametrize("gap", ["", "%\n", "\n"])
@pytest.mark.parametrize("style", [str, str.lower, lambda line: line.rstrip(".")])
def test_a_sentence_on_each_line_stays_a_passage(gap, style):
    lines = list(map(style, SAYINGS))
    found = passages(("\n".join(lines) + "\n" + gap) * 9)
    assert [passage for passage in found if passage != "%"] == lines * 9


@pytest.mark.parametrize("gap", ["\n\n", "\n \n"])
@pytest.mark.parametrize("count", [2, 200])
def test_double_spaced_text_keeps_its_paragraphs(gap, count):
    paragraph = gap.join(textwrap.wrap(" ".join(SAYINGS), 60))
    assert passages(f"{paragraph}{gap}\n" * count) == [paragraph] * count


@pytest.mark.parametrize("style", [str, str.lower, lambda line: line.rstrip(".")])
def test_short_paragraphs_are_not_double_spaced_lines(style):
    lines = list(map(style, SAYINGS)) * 9
    assert passages("\n\n".join(lines)) == lines
