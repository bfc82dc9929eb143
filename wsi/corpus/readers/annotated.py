"""Corpora with a token on each line: CoNLL-U, and the vertical files of CWB and Sketch Engine.

The caller only finds where documents and their pieces end. A worker parses the tokens' lines.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from wsi.corpus import limits
from wsi.corpus.documents import SLOW, Block, Document, Token
from wsi.corpus.sgml import attributes
from wsi.errors import WsiError

_PIECE_TOKENS = 100_000
_TOKEN_WEIGHT = 20 * SLOW
_NUMBER = re.compile(r"\d{1,9}([-.]\d{1,9})?")
_NO_TOKEN = re.compile(r"\d+[-.]")  # A range of tokens, or an empty node.
_MARKUP = re.compile(r"<(/?)([\w:.-]++)([^\t]*?)/?>\s*$|<[!?].*>\s*$")


@dataclass
class _Draft:
    """The piece of a document that is being read, as units that `parse` turns into tokens."""

    parse: Callable[[Any], Iterable[Token]]
    name: str
    metadata: dict[str, str] = field(default_factory=dict)
    continues: bool = False
    units: list[Any] = field(default_factory=list)
    gaps: dict[int, str] = field(default_factory=dict)  # What follows a unit, if not the usual.
    tokens: int = 0

    def follow_with(self, gap: str) -> None:
        self.gaps[len(self.units) - 1] = gap

    def flush(self) -> Iterator[Block]:
        if self.units:
            piece = replace(self, metadata=dict(self.metadata))
            yield Block(self.tokens * _TOKEN_WEIGHT, piece.documents)
            self.continues = self.continues or self.tokens > 0
        self.units, self.gaps, self.tokens = [], {}, 0

    def documents(self) -> Iterator[Document]:
        tokens: list[Token] = []
        for number, unit in enumerate(self.units):
            tokens += self.parse(unit)
            if tokens and number in self.gaps:
                tokens[-1] = tokens[-1]._replace(after=self.gaps[number])
        if tokens:
            limits.TOKEN.check(max(len(token.form) for token in tokens), self.name)
            text = "".join(t.after if t.fused else t.form + t.after for t in tokens)
            yield Document(self.name, text, self.metadata, tokens, self.continues)


def conllu(lines: Iterable[str], name: str) -> Iterator[Block]:
    """Contexts cross sentences only after `# newdoc` or `# newpar`: treebanks may be shuffled."""
    parse = partial(_sentence, name)
    draft, rows, length, running_text = _Draft(parse, name), list[str](), 0, False
    for number, line in enumerate(chain(lines, [""]), 1):
        opening = line.lstrip()
        if opening and opening[0] != "#":
            rows.append(line)
            draft.tokens += not _NO_TOKEN.match(opening)
            if (length := length + len(line)) > limits.RECORD.most:
                raise limits.RECORD.error(f"{name}, line {number - len(rows) + 1}")
            continue
        if rows:
            draft.units.append((number - len(rows), rows))
            draft.follow_with(" " if running_text else "\n\n")
            rows, length = [], 0
            if draft.tokens > _PIECE_TOKENS:
                yield from draft.flush()
        key, _, value = (part.strip() for part in line.lstrip("# \t").partition("="))
        if key.startswith("newdoc"):
            yield from draft.flush()
            draft, running_text = _Draft(parse, value or f"{name}:{number}"), True
        elif key.startswith("newpar"):
            draft.follow_with("\n\n")
            running_text = True
        elif key.startswith("meta::"):
            draft.metadata[key.removeprefix("meta::").lower()] = value
    yield from draft.flush()


def _sentence(name: str, sentence: tuple[int, list[str]]) -> Iterator[Token]:
    surface, first, last, surface_misc = "", 0, 0, ""
    start, rows = sentence
    for line, row in enumerate(rows, start):
        cells = [cell.strip() for cell in row.strip().split("\t" if "\t" in row else None)]
        if len(cells) != 10 or not _NUMBER.fullmatch(cells[0]):
            raise WsiError(
                f"{name}, line {line}: a CoNLL-U token is its number and nine more "
                f"tab-separated fields, but this line has {len(cells)} fields and begins with "
                f"{cells[0][:20]!r}. Mend the line."
            )
        number, form, lemma, upos, xpos, _, head, relation, _, misc = cells
        if "-" in number:
            (first, last), surface, surface_misc = map(int, number.split("-")), form, misc
        elif "." not in number:
            if head != "_" and not (head.isdecimal() and int(head) <= len(rows)):
                raise WsiError(f"{name}, line {line}: the head '{head}' is no token's number.")
            position = int(number)
            is_part = first <= position <= last
            glued = "SpaceAfter=No" in (surface_misc if is_part else misc) or position < last
            yield Token(
                form=surface if is_part else form,
                lemma="" if lemma == "_" else lemma,
                tag=next((tag for tag in (upos, xpos) if tag != "_"), ""),
                head=0 if head in ("_", "0") else int(head) - position,
                relation="" if relation == "_" else relation,
                after="" if glued else " ",
                fused=is_part and position > first,
            )


def vertical(lines: Iterable[str], name: str) -> Iterator[Block]:
    """`<doc>` or `<text>` starts a document, `<p>` a passage, and `<g/>` glues two tokens."""
    lines = map(str.strip, lines)
    head = list(islice(lines, 2000))
    parse = partial(_token, *_columns([line for line in head if line and not _MARKUP.match(line)]))
    draft = _Draft(parse, name)
    for number, line in enumerate(chain(head, lines), 1):
        if line.startswith("<") and (markup := _MARKUP.match(line)):
            closing, element = markup[1], (markup[2] or "").lower()
            if element in ("doc", "text") and not closing:
                found = attributes(markup[3]).items()
                metadata = {key.lower(): html.unescape(value) for key, value in found}
                if not draft.tokens and not draft.continues:  # A <text> inside a <doc>.
                    metadata = draft.metadata | metadata
                yield from draft.flush()
                draft = _Draft(parse, metadata.get("id", f"{name}:{number}"), metadata)
            elif element in ("p", "head"):
                draft.follow_with("\n\n")
            elif element == "g":
                draft.follow_with("")
        elif line:
            if draft.tokens > _PIECE_TOKENS and draft.gaps.get(draft.tokens - 1) != "":
                yield from draft.flush()
            draft.units.append(line)
            draft.tokens += 1
    yield from draft.flush()


def _token(lemma_at: int, tag_at: int, line: str) -> Iterator[Token]:
    cells = [html.unescape(cell) for cell in line.split("\t")]
    lemma, tag = (cells[at] if 0 < at < len(cells) else "" for at in (lemma_at, tag_at))
    if lempos := re.fullmatch(r"(.+)-([a-z])", lemma):
        lemma = lemma if cells[0].lower().endswith(lemma[-2:]) else lempos[1]
        tag = tag or {"a": "ADV"}.get(lempos[2], lempos[2])
    yield Token(cells[0], "" if lemma in ("<unknown>", "_") else lemma, tag)


def _columns(lines: list[str]) -> tuple[int, int]:
    """Which column holds lemmas, since it begins like the words, and which tags; 0 for none."""
    rows = [line.split("\t") for line in lines]
    like_words, others = [], []
    for column in range(1, max(map(len, rows), default=0)):
        pairs = [(row[0], row[column]) for row in rows if len(row) > column and row[0].isalpha()]
        alike = sum(form[:2].lower() == cell[:2].lower() for form, cell in pairs)
        if alike <= len(pairs) / 2:
            if not all(cell.isdecimal() for _, cell in pairs):
                others.append(column)
        else:  # A column of lower-cased words is no lemma, if there is another.
            like_words.append((all(form.lower() == cell.lower() for form, cell in pairs), column))
    return min(like_words)[1] if like_words else 0, others[0] if others else 0
