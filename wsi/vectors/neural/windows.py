"""The stretch of text that a language model is shown for a usage."""

import re
from typing import NamedTuple

import numpy as np

from wsi.corpus.text import scanner
from wsi.corpus.usages import REACH, Usages


class Window(NamedTuple):
    text: str
    start: int  # The target's characters.
    end: int

    @property
    def target(self) -> str:
        return self.text[self.start : self.end]

    @classmethod
    def around(cls, left: str, target: str, right: str) -> "Window":
        left, target, right = (re.sub(r"\s+", " ", part) for part in (left, target, right))
        return cls(left + target + right, len(left), len(left) + len(target))


class Pass(NamedTuple):
    """One input, and for each target in it the places of its pieces and of its substitutes."""

    pieces: tuple[int, ...]
    targets: list[tuple[Window, range, int]]


def windows(usages: Usages, reach: int) -> list[Window]:
    """About 2 * `reach` tokens for each usage.

    A shorter sentence lies in the middle, so that all its targets share one text and one pass of
    the model. A longer one is trimmed around the target.
    """
    before, after = _sides(usages.in_sentence)
    spare = 2 * reach - (before + after + usages.last - usages.first + 1)
    available = _sides(usages.window >= 0)
    left = np.minimum(np.where(spare > 0, before + spare // 2, reach), available[0])
    right = np.minimum(np.where(spare > 0, after + 1 + spare // 2, reach), available[1])
    corpus = usages.corpus
    start, end = corpus.starts(usages.first), corpus.ends(usages.last)
    bounds = corpus.starts(usages.first - left), start, end, corpus.ends(usages.last + right)
    parts = [scanner.strings(corpus.arrays["text"], *bounds[n : n + 2]) for n in range(3)]
    rows = zip(*(part.to_pylist() for part in parts), strict=True)
    if usages.is_pseudoword:
        return [_disguised(usages.word, before, after) for before, _, after in rows]
    return [Window.around(*row) for row in rows]


def _sides(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return places[:, :REACH].sum(axis=1), places[:, REACH:].sum(axis=1)


def _disguised(name: str, left: str, right: str) -> Window:
    """A pseudoword's name stands for its parts, in the context too."""
    parts = re.compile(rf"(?i)\b({'|'.join(map(re.escape, name.split('+')))})\w{{0,3}}\b")
    return Window.around(parts.sub(lambda _: name, left), name, parts.sub(lambda _: name, right))
