"""What readers yield: documents, their tokens, and blocks of input that are still to be parsed.

A *weight* estimates the cost of reading and indexing something, in characters of plain text. Work
is shared out by weight.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wsi.corpus import files

PIECE = 1 << 22  # A longer document is indexed in pieces of about this many characters.
SLOW = 4  # The weight of a character of markup or annotation, which is slow to parse.

NamedMetadata = tuple[str, dict[str, Any]]  # A document's name and its metadata.


class Token(NamedTuple):
    """A token of a corpus that comes tokenised, or that spaCy has parsed."""

    form: str
    lemma: str = ""  # Empty where the source has none.
    tag: str = ""
    head: int = 0  # Distance in tokens to the syntactic head; 0 for none.
    relation: str = ""
    after: str = " "  # The text between this token and the next.
    fused: bool = False  # Shares its form with the token before it, as in "zum" = "zu" + "dem".


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its name and metadata, or a piece of a long one."""

    name: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    tokens: list[Token] | None = None  # None for raw text, which wsi tokenises itself.
    continues: bool = False  # Whether it is a further piece of the document before it.
    hit: tuple[int, int] | None = None  # In a concordance line, the characters of its one usage.
    wrapped: int | None = None  # The result of `line_wrapping`, if already known.

    @property
    def weight(self) -> int:
        """The estimated cost of indexing it, in characters of plain text."""
        return len(self.text) * (1 if self.tokens is None else 10) + 200

    def read(self) -> Iterable["Document"]:
        """Return the document itself, so that it can be used like a `Block`."""
        return (self,)


class Block(NamedTuple):
    """Input that a worker is to parse: `read()` gives its documents, and must pickle."""

    weight: int
    read: Callable[[], Iterable[Document]]


Part = Document | Block


def in_pieces(
    name: str, blocks: Iterable[str], metadata: dict[str, Any], *, size: int = PIECE
) -> Iterator[Document]:
    """Yield one document in pieces of at most `size` characters.

    `blocks` are consecutive stretches of its text. A cut falls between paragraphs if possible, or
    else between lines, sentences or words.
    """
    rest, continues, unbroken = "", False, 0
    for block in blocks:
        rest, start = rest + block, 0
        while len(rest) - start > size:
            low, high = start + size // 2, start + size
            cuts = (rest.rfind(gap, low, high) + len(gap) for gap in ("\n\n", "\n", ". ", " "))
            cut = next((cut for cut in cuts if cut > low), high)
            piece = rest[start:cut]
            unbroken = unbroken + len(piece) if piece.isalnum() else 0
            files.TOKEN.check(unbroken, name)
            yield Document(name, piece, metadata, continues=continues)
            start, continues = cut, True
        rest = rest[start:]
    yield Document(name, rest, metadata, continues=continues)


# How the tags of each class begin. A capital before a small letter is MULTEXT's.
_WORD_CLASSES = {
    "n": "N(?!UM|EG|IL|ULL)|PROPN|SUBST",
    "v": r"V|AUX|(BE(DZ?|[GMNRZ])?|DO[DZ]?|HV[DGNZ]?)\b",  # The last are Brown's auxiliaries.
    "r": "ADV|AV|R(?!PK?$|EL|OOT)|WRB|W?QL|P(RO|W)?AV",  # RP is a verb's particle.
    "a": "J|ADJ|AJ|A$|A[a-z-]|A[FGPSQ][PCS][MFN-]|A[QO]0|AFP",
}
_SPELT_OUT = re.compile("Ad[jpv]|Art|Aux|Num|Prop|Subst")  # As in Finnish and Dutch tag sets.
_POSITIONAL = re.compile(r"[A-Z].[\w-]{11}-[\w-]")  # The Prague tags, of 15 places.


def word_class(tag: str) -> str:
    """Reduce a part-of-speech tag to n, v, a or r, or to x for any other class.

    It knows the Universal, Penn, Brown, CLAWS, STTS, MULTEXT, EAGLES and Prague tags. Auxiliaries
    are verbs. `MD` is x: it is a modal to Penn and Brown, but an ordinal to CLAWS.
    """
    if not tag:
        return ""
    if _POSITIONAL.fullmatch(tag):
        return {"N": "n", "V": "v", "A": "a", "D": "r"}.get(tag[0], "x")
    if tag.islower() or _SPELT_OUT.match(tag):
        tag = tag.upper()
    return next((pos for pos, pattern in _WORD_CLASSES.items() if re.match(pattern, tag)), "x")
