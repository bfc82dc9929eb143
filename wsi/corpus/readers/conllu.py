"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from wsi.corpus import files
from wsi.corpus.documents import Block, Token
from wsi.corpus.files import InputFile
from wsi.corpus.readers.annotated import PIECE_TOKENS, Draft
from wsi.errors import WsiError

OPENING = re.compile(r"(\s*#.*\n)*+\s*1(-\d+)?(\t[^\t\n]*){9}\n")
_NUMBER = re.compile(r"\d{1,9}([-.]\d{1,9})?")
_NO_TOKEN = re.compile(r"\d+[-.]")  # A range of tokens, or an empty node.


def read(file: InputFile) -> Iterator[Block]:
    """Yield a document for each `# newdoc`, or else one for the file.

    Contexts cross sentences only after `# newdoc` or `# newpar`, since treebanks may be shuffled.
    """
    parse = partial(_sentence_tokens, file.name)
    draft, rows, length, running_text = Draft(parse, file.name), list[str](), 0, False
    for number, line in enumerate(chain(file.text, [""]), 1):
        opening = line.lstrip()
        if opening and opening[0] != "#":
            rows.append(line)
            draft.tokens += not _NO_TOKEN.match(opening)
            if (length := length + len(line)) > files.RECORD.most:
                raise files.RECORD.error(f"{file.name}, line {number - len(rows) + 1}")
            continue
        if rows:
            draft.units.append((number - len(rows), rows))
            draft.follow_with(" " if running_text else "\n\n")
            rows, length = [], 0
            if draft.tokens > PIECE_TOKENS:
                yield from draft.flush()
        key, _, value = (part.strip() for part in line.lstrip("# \t").partition("="))
        if key.startswith("newdoc"):
            yield from draft.flush()
            draft, running_text = Draft(parse, value or f"{file.name}:{number}"), True
        elif key.startswith("newpar"):
            draft.follow_with("\n\n")
            running_text = True
        elif key.startswith("meta::"):
            draft.metadata[key.removeprefix("meta::").lower()] = value
    yield from draft.flush()


def _sentence_tokens(name: str, sentence: tuple[int, list[str]]) -> Iterator[Token]:
    """Parse a sentence, given as the number of its first line and its lines."""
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
