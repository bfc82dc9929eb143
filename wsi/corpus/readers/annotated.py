"""What the readers of tokenised corpora share: documents made of tokens, and their annotation.

The caller only finds where documents and their pieces end. A worker parses the tokens' lines.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wsi.corpus import files
from wsi.corpus.documents import SLOW, Block, Document, Token, word_class

PIECE_TOKENS = 100_000  # A longer document is handed on in pieces.
_TOKEN_WEIGHT = 20 * SLOW
_MISSING_LEMMAS = {"", "_", "<unknown>", "@card@", "@ord@"}
_TAG = re.compile(r"[A-Za-z][A-Za-z0-9$:+*.,()@%|=_^-]{0,40}|\$?[^\w\s]{1,3}|-[A-Z]+-")


@dataclass
class Draft:
    """The piece of a tokenised document that is being read.

    It collects *units*, such as lines or sentences, which a worker turns into tokens with `parse`.
    """

    parse: Callable[[Any], Iterable[Token]]
    name: str
    metadata: dict[str, str] = field(default_factory=dict)
    continues: bool = False
    units: list[Any] = field(default_factory=list)
    # The text after a unit, by its index, if not the usual.
    gaps: dict[int, str] = field(default_factory=dict)
    tokens: int = 0

    def follow_with(self, gap: str) -> None:
        """Set the text that follows the last unit, such as an empty line to end a passage."""
        self.gaps[len(self.units) - 1] = gap

    def flush(self) -> Iterator[Block]:
        """Yield the units so far as a block, if there are any, and start the next piece."""
        if self.units:
            piece = replace(self, metadata=dict(self.metadata))
            yield Block(self.tokens * _TOKEN_WEIGHT, piece.documents)
            self.continues = self.continues or self.tokens > 0
        self.units, self.gaps, self.tokens = [], {}, 0

    def documents(self) -> Iterator[Document]:
        """Parse the units, and yield the document if it has any token."""
        tokens: list[Token] = []
        for number, unit in enumerate(self.units):
            tokens += self.parse(unit)
            if tokens and number in self.gaps:
                tokens[-1] = tokens[-1]._replace(after=self.gaps[number])
        if tokens:
            files.TOKEN.check(max(len(token.form) for token in tokens), self.name)
            text = "".join(t.after if t.fused else t.form + t.after for t in tokens)
            yield Document(self.name, text, self.metadata, tokens, self.continues)


class Columns(NamedTuple):
    """The indices of a token's form, lemma and tag among the cells of its line."""

    form: int = 0
    lemma: int | None = None
    tag: int | None = None

    @classmethod
    def guess(cls, rows: Sequence[Sequence[str]], form: int = 0) -> "Columns":
        """Guess the columns from some rows, given that of the form.

        Lemmas begin like their forms. The tags are in the first other column that is not numbers.
        """
        words = [row for row in rows if len(row) > form and row[form].isalpha()]
        like_forms, others = [], []
        for column in range(form + 1, max(map(len, words), default=0)):
            pairs = [(row[form].lower(), row[column].lower()) for row in words if len(row) > column]
            if sum(word[:2] == cell[:2] for word, cell in pairs) > len(pairs) / 2:
                # A column of lower-cased forms is no lemma, if there is another.
                like_forms.append((all(word == cell for word, cell in pairs), column))
            elif any(cell.strip("0123456789_-") for _, cell in pairs):
                others.append(column)
        return cls(form, min(like_forms)[1] if like_forms else None, others[0] if others else None)

    def token(self, cells: Sequence[str]) -> Token:
        """Make the token of one line's cells."""
        form, lemma, tag = (cells[at] if at is not None and at < len(cells) else "" for at in self)
        if lempos := re.fullmatch(r"(.+)-([a-z])", lemma):  # Sketch Engine's "bank-n".
            lemma = lemma if form.lower().endswith(lemma[-2:]) else lempos[1]
            tag = tag or {"a": "ADV"}.get(lempos[2], lempos[2])
        return annotated_token(form, lemma, tag)


def annotated_token(form: str, lemma: str, tag: str) -> Token:
    """Make a token, with an empty lemma where the tagger wrote a placeholder.

    Where a tagger offers several lemmas, as in `say|said`, a verb takes the uninflected one.
    """
    if "|" in lemma and (offered := lemma.replace("|", " ").split()):
        is_verb = word_class(tag) == "v"
        lemma = min(offered, key=lambda one: is_verb and one.lower() == form.lower())
    is_missing = lemma in _MISSING_LEMMAS or (lemma == "|" and form != "|")
    return Token(form, "" if is_missing else lemma, tag)


def are_tags(cells: Sequence[str]) -> bool:
    """Whether these could be the parts of speech of running text: nouns, and other things."""
    classes = {word_class(cell) for cell in set(cells)}
    shaped = sum(bool(_TAG.fullmatch(cell)) for cell in cells)
    return shaped >= 0.9 * len(cells) and {"n", "x"} <= classes
