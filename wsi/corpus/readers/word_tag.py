"""Running text with a tag on each word: `bank_NN1`, `bank/nn`, or with a lemma, `bank_NN_bank`."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from wsi.corpus.documents import Block, Token
from wsi.corpus.files import InputFile
from wsi.corpus.readers.annotated import PIECE_TOKENS, Columns, Draft, are_tags

# Tags, and the brackets and rules of the Penn Treebank, between the tokens.
_MARKUP = re.compile(r"</?[A-Za-z][^<>\n]*>(?![_/|])|(?<!\S)([\[\]^]|={5,})(?!\S)")


class _Layout(NamedTuple):
    """The sign between a word's parts, their number, and what each part holds."""

    separator: str
    parts: int
    columns: Columns

    @classmethod
    def guess(cls, words: list[str]) -> "_Layout":
        separator = max("_/|", key=lambda sign: sum(sign in word[1:] for word in words))
        parts = 3 if sum(word.count(separator) > 1 for word in words) > len(words) / 2 else 2
        rows = [word.rsplit(separator, 2) for word in words]
        return cls(separator, parts, Columns.guess(rows) if parts == 3 else Columns(tag=1))

    def token(self, word: str) -> Token:
        cells = word.rsplit(self.separator, self.parts - 1)
        return self.columns.token(cells) if cells[0] else Token(word)

    def tokens(self, line: str) -> Iterator[Token]:
        return map(self.token, _words(line))


def _words(text: str) -> list[str]:
    return _MARKUP.sub(" ", text).split()


def recognises(opening: str) -> bool:
    """Whether nearly every word of a file's opening has a tag.

    Tagged punctuation, or tags in capitals, tell such text from a list of paths or identifiers.
    """
    if max(map(opening.count, "_/|")) < opening.count(" ") / 10:  # A quick answer for prose.
        return False
    words = _words(opening)
    layout = _Layout.guess(words)
    if len(words) < 4 or sum(layout.separator in word for word in words) < 0.8 * len(words):
        return False
    tokens = [layout.token(word) for word in words]
    tags = [token.tag for token in tokens if token.tag]
    has_punctuation = any(token.tag and token.form in (".", ",", "?", "!") for token in tokens)
    is_capitals = all(tag == tag.upper() for tag in tags) and len(words) > 2 * opening.count("\n")
    return are_tags(tags) and (has_punctuation or is_capitals)


def read(file: InputFile) -> Iterator[Block]:
    """Yield one document. A passage is a line, or a paragraph if sentences end inside lines."""
    lines = iter(file.text)
    head = list(islice(lines, 200))
    layout = _Layout.guess(_words("".join(head)[:100_000]))
    stops = [
        [token.form in (".", "?", "!") for token in layout.tokens(line[:2000])] for line in head
    ]
    # Lines are wrapped if fewer than half of those with a full stop end with one.
    at_ends = sum(line[-1] for line in stops if line)
    is_wrapped = at_ends < min(sum(map(sum, stops)), sum(map(bool, stops))) / 2
    draft = Draft(layout.tokens, file.name, file.metadata)
    for line in chain(head, lines):
        if count := len(line.split()):
            if draft.tokens > PIECE_TOKENS:
                yield from draft.flush()
            draft.units.append(line)
            draft.tokens += count
            draft.follow_with(" " if is_wrapped else "\n")
        else:
            draft.follow_with("\n\n")
    yield from draft.flush()
