"""Documents as readers yield them, with their names and metadata."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wsi.corpus import files

PIECE = 1 << 22  # A longer document is indexed in pieces of about this many characters.
SLOW = 4  # The weight of a character of markup or annotation.

NamedMetadata = tuple[str, dict[str, Any]]  # Its name and its metadata.


class Token(NamedTuple):
    form: str
    lemma: str = ""  # Empty where the source has none.
    tag: str = ""
    head: int = 0  # Distance in tokens to the syntactic head; 0 for none.
    relation: str = ""
    after: str = " "  # The text between this token and the next.
    fused: bool = False  # Shares its form with the token before it, as in "zum" = "zu" + "dem".


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    tokens: list[Token] | None = None
    continues: bool = False  # A further piece of the document before it.
    hit: tuple[int, int] | None = None  # In a concordance line, the characters of its one usage.
    wrapped: int | None = None  # What `is_hard_wrapped` gave, if it is known.

    @property
    def weight(self) -> int:
        return len(self.text) * (1 if self.tokens is None else 10) + 200

    def read(self) -> Iterable["Document"]:
        return (self,)


class Block(NamedTuple):
    """Input that is still to be parsed. `read` must pickle."""

    weight: int
    read: Callable[[], Iterable[Document]]


Part = Document | Block


def in_pieces(
    name: str, blocks: Iterable[str], metadata: dict[str, Any], *, size: int = PIECE
) -> Iterator[Document]:
    """One document from consecutive blocks of its text, cut where a context loses least."""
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
    """A tag as n, v, a or r, or x for any other class. Auxiliaries are verbs.

    It knows the Universal, Penn, Brown, CLAWS, STTS, MULTEXT, EAGLES and Prague tags. `MD` is x:
    it is a modal to Penn and Brown, but an ordinal to CLAWS.
    """
    if not tag:
        return ""
    if _POSITIONAL.fullmatch(tag):
        return {"N": "n", "V": "v", "A": "a", "D": "r"}.get(tag[0], "x")
    if tag.islower() or _SPELT_OUT.match(tag):
        tag = tag.upper()
    return next((pos for pos, pattern in _WORD_CLASSES.items() if re.match(pattern, tag)), "x")
