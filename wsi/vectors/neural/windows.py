"""The stretch of text that a language model is shown for a usage."""

import re
from typing import Literal, NamedTuple

import numpy as np

from wsi.corpus.text import scanner
from wsi.corpus.usages import REACH, Usages

# How a model reads: with the target in view, with a mask in its place, or as a sentence encoder,
# which gives no substitutes.
Mode = Literal["visible", "masked", "sentence"]


class Window(NamedTuple):
    """A usage's text as a language model sees it."""

    text: str
    start: int  # The target's characters.
    end: int

    @property
    def target(self) -> str:
        """The target as it is written."""
        return self.text[self.start : self.end]

    @classmethod
    def around(cls, left: str, target: str, right: str) -> "Window":
        """Make a window of a target and its two sides, with single spaces."""
        left, target, right = (re.sub(r"\s+", " ", part) for part in (left, target, right))
        return cls(left + target + right, len(left), len(left) + len(target))


class Pass(NamedTuple):
    """One input of the model, and the targets in it."""

    pieces: tuple[int, ...]
    # For each target: its window, its pieces, and the piece at which its substitutes are read.
    targets: list[tuple[Window, range, int]]


def windows(usages: Usages, reach: int) -> list[Window]:
    """Return a window of about 2 * `reach` tokens for each usage.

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
        return [_pseudoword_window(usages.word, before, after) for before, _, after in rows]
    return [Window.around(*row) for row in rows]


def _sides(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return mask[:, :REACH].sum(axis=1), mask[:, REACH:].sum(axis=1)


def _pseudoword_window(name: str, left: str, right: str) -> Window:
    """Make a window in which a pseudoword's name replaces its parts, in the context too."""
    parts = re.compile(rf"(?i)\b({'|'.join(map(re.escape, name.split('+')))})\w{{0,3}}\b")
    return Window.around(parts.sub(lambda _: name, left), name, parts.sub(lambda _: name, right))
