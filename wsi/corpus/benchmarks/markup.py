"""The markup of Senseval and SemEval files.

The older ones are SGML with bare ampersands and no root, which an XML parser would refuse.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wsi.corpus.benchmarks.contexts import Span
from wsi.corpus.files import damaged, open_text
from wsi.corpus.sgml import attributes, unescape
from wsi.errors import WsiError

_ATTRIBUTES = r"""(?:"[^"<]*"|'[^'<]*'|[^<>"']++)*"""
_TAG = re.compile(rf"</?[^\W\d]{_ATTRIBUTES}>")


@dataclass(frozen=True)
class Element:
    """An element, its content still marked up, and the line on which it opens."""

    tag: str
    attributes: dict[str, str]
    content: str
    path: Path
    line: int

    @classmethod
    def from_file(cls, path: Path) -> "Element":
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
        """The elements inside this one whose whole tag name matches."""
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
        """Like `find`, in a file that is there for these elements."""
        if found := list(self.find(tag_pattern)):
            return found
        raise damaged(self.path, "it holds no instances")

    def text(self) -> str:
        return _text(self.content)

    def text_around(self, tag: str) -> tuple[str, Span | None]:
        """The text, and the span in it of the first `tag` element."""
        ahead, *following = re.split(rf"<{tag}(?:\s[^<>]*)?>", self.content, maxsplit=1)
        marked, closing, behind = "".join(following).partition(f"</{tag}>")
        if not closing:
            return self.text(), None
        before, inside = _text(ahead), _text(marked)
        text = before + inside + _text(behind)
        return text, (len(before), len(before) + len(inside))


def _text(markup: str) -> str:
    return unescape(_TAG.sub("", markup))
