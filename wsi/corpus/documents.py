"""Documents as readers yield them, with their names and metadata."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Protocol, TypeVar

import polars as pl

from wsi.corpus import files
from wsi.runtime.tasks import batched

PIECE = 1 << 22  # A longer document is indexed in pieces of about this many characters.
SLOW = 4  # The weight of a character of markup or annotation.

NamedMetadata = tuple[str, dict[str, Any]]  # Its name and its metadata.
Fields = dict[str, set[str]]  # The kinds of value that each field has.

COLUMNS = ("id", "word", "document", "line", "start", "end", "left", "target", "right")
_RESERVED = {*COLUMNS, "pos", "sense", "probability", "sense_key", "possibly_new", "reason"}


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


class _Weighed(Protocol):
    @property
    def weight(self) -> int: ...


Item = TypeVar("Item", bound=_Weighed)


def in_groups(items: Iterable[Item], weight: int) -> Iterator[list[Item]]:
    """Consecutive items, as few at a time as reach this weight."""
    return batched(items, lambda item: item.weight, weight)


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


def fields_of(documents: Iterable[NamedMetadata]) -> Fields:
    kinds = dict.fromkeys(
        (key, _kind(value)) for _, metadata in documents for key, value in metadata.items()
    )
    fields: Fields = {key: set() for key, _ in kinds}
    for key, kind in kinds:
        fields[key] |= {kind} - {"NoneType"}
    return fields


def _kind(value: Any) -> str:
    return "huge" if type(value) is int and abs(value) >= 2**63 else type(value).__name__


def documents_table(documents: list[NamedMetadata], fields: Fields | None = None) -> pl.DataFrame:
    """A row for each."""
    fields = fields_of(documents) if fields is None else fields
    columns = {"document": pl.Series([name for name, _ in documents], dtype=pl.String)}
    for key, kinds in fields.items():
        name = key
        while name in _RESERVED or name in columns or (name != key and name in fields):
            name = f"document_{name}"
        columns[name] = _column([metadata.get(key) for _, metadata in documents], kinds)
    return pl.DataFrame(columns)


def _column(values: list[Any], kinds: set[str]) -> pl.Series:
    """Values of one simple type keep it; nested and mixed ones become text."""
    if kinds in ({"int"}, {"bool"}):
        return pl.Series(values, dtype=pl.Int64 if "int" in kinds else pl.Boolean)
    if "float" in kinds and kinds <= {"int", "float"}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    texts = [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    return pl.Series(texts, dtype=pl.String)


def names_of(paths: Sequence[Path]) -> list[str]:
    """A relative path as it was typed. An absolute one from the current folder, if it lies in
    that, or else by as few of its last parts as tell it from the others.
    """
    here, home = Path.cwd(), Path(os.path.expanduser("~"))  # noqa: PTH111  (Never raises.)
    names = {path: path.as_posix() for path in paths if not path.anchor}
    outside = {}
    for path in paths:
        if path.anchor:
            plain = Path(os.path.abspath(path))  # noqa: PTH100  (Links keep their names.)
            inside = [
                p for p in (plain, plain.parent.resolve() / plain.name) if here in (p, *p.parents)
            ]
            if inside and here not in home.parents and here.name:
                names[path] = inside[0].relative_to(here).as_posix()
            else:
                outside[path] = plain
    # A file keeps its folder, which is its metadata.
    folders = {path: plain if plain.is_dir() else plain.parent for path, plain in outside.items()}
    taken = {PurePath(name).parts[0] for name in names.values() if name != "."}
    short = _shortened(set(folders.values()), taken, home)
    for path, folder in folders.items():
        names[path] = (short[folder] / outside[path].relative_to(folder)).as_posix()
    return [names[path] for path in paths]


def _shortened(folders: set[Path], taken: set[str], home: Path) -> dict[Path, PurePath]:
    """The last parts of each folder, without the name of the user's home."""
    parts = {
        f: f.relative_to(home).parts if f.is_relative_to(home) else f.parts[1:] for f in folders
    }
    for length in range(1, max([1, *map(len, parts.values())]) + 1):
        short = {folder: PurePath(*own[-length:]) for folder, own in parts.items()}
        counts = Counter([*short.values(), *map(PurePath, taken)])
        if all(counts[name] == 1 for name in short.values()):
            return short
    return {folder: PurePath(str(n), short[folder]) for n, folder in enumerate(sorted(folders), 1)}


def is_direct(path: Path) -> bool:
    """Whether this is the shortest way from the current folder, with no link or detour."""
    with suppress(ValueError):  # Windows has no way to another drive.
        return os.path.relpath(os.path.realpath(path)) == str(path)
    return False
