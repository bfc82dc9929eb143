"""A token on each line: vertical files of CWB and Sketch Engine, COCA's, and taggers' output."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from wsi.corpus.documents import Block, Token
from wsi.corpus.files import InputFile
from wsi.corpus.readers.annotated import PIECE_TOKENS, Columns, Draft, are_tags
from wsi.corpus.readers.web_pages import attributes

_TAGS_THEN_TOKENS = re.compile(r"(\s*+<.*>\n)++([^\s<][^\t\n]*\t.*\n(<.*>\n)*+){2}")
_MARKUP = re.compile(r"<(/?)([\w:.-]++)([^\t]*?)(/?)>\s*$|<[!?].*>\s*$")
_TEXT_NUMBER = re.compile(r"(?:##|@@)(\d+)(?:\s|$)")  # How a text opens in COCA and its kin.
_COMMENT = re.compile(r"# [^\t]+\t*$")
# In a header: the form, the lemma, the tag and the text's name.
_COLUMN_NAMES = (
    ("token", "word", "form"),
    ("lemma",),
    ("upos", "pos", "tag", "xpos"),
    ("doc_id", "text_id", "textid", "doc", "document"),
)
_DOCUMENTS = {"doc", "text"}
_PARAGRAPHS = {"p", "paragraph", "head"}
_SENTENCES = {"s", "sentence"}
# Structures inside a sentence, whose attributes are no metadata.
_INLINE = {"name", "ne", "entity", "hi", "phr", "mwe", "mw", "np", "chunk", "term", "foreign", "g"}
_IDS = ("id", "xml:id", "n")


def recognises(opening: str) -> bool:
    """Whether the lines are the annotated tokens of a text, and not a list or a table."""
    if _TAGS_THEN_TOKENS.match(opening):
        return True
    if opening.count(" ") > 12 * opening.count("\n"):  # A quick answer for most prose.
        return False
    head = [line.strip() for line in opening.split("\n")[:-1][:300]]
    layout = _Layout.guess(head)
    lines = _token_lines(head[layout.preamble :])
    rows = [line.split(layout.separator) for line in lines]
    if len(rows) < max(5, layout.preamble):
        return False
    if (width := Counter(map(len, rows)).most_common(1)[0][0]) == 1:
        is_bare = not any(" " in line or "</" in line for line in lines)
        return is_bare and "." in lines and opening.lstrip().startswith("<")
    form, lemma, tag = layout.columns
    rows = [row for row in rows if len(row) == width and " " not in "".join(row[form : form + 2])]
    if len(rows) < 0.9 * len(lines) or form >= width:
        return False
    if sum(line.count(" ") for line in lines) > 2 * len(lines) and layout.separator:
        return False  # A table of words with their sentences.
    forms = [row[form] for row in rows]
    tags = [row[tag] for row in rows] if tag is not None and tag < width else []
    has_punctuation = any(cell in (".", ",", "?", "!", "。", "।") for cell in forms)
    if not layout.separator:  # Verse and lists have a few words on each line, too.
        return has_punctuation and are_tags(tags) and all(map(_is_capitals, tags))
    if has_punctuation:
        return lemma is not None or are_tags(tags)
    return lemma is not None and are_tags(tags) and len(set(forms)) < len(forms)


def _is_capitals(tag: str) -> bool:
    return tag == tag.upper()


def _token_lines(lines: Iterable[str]) -> list[str]:
    return [
        line
        for line in lines
        if line and not (_MARKUP.match(line) or _TEXT_NUMBER.match(line) or _COMMENT.match(line))
    ]


class _Layout(NamedTuple):
    """How a file's lines divide into cells, and what the cells hold."""

    separator: str | None  # None for spaces.
    columns: Columns
    text: int | None = None  # The column that names each token's text.
    preamble: int = 0  # The lines down to a header, or those of a title.

    @classmethod
    def guess(cls, head: list[str]) -> "_Layout":
        """Guess from the header. Without one, leading numeric columns number texts and tokens."""
        for number, line in enumerate(head[:10], 1):
            names = [cell.strip() for cell in line.lower().split("\t")]
            form, lemma, tag, text = (
                next((names.index(name) for name in usual if name in names), None)
                for usual in _COLUMN_NAMES
            )
            if form is not None and (lemma, tag) != (None, None):
                return cls("\t", Columns(form, lemma, tag), text, number)
        lines = _token_lines(head)
        spaced = sum(" " in line for line in lines)
        has_tabs = sum("\t" in line for line in lines) > spaced / 2
        separator = None if spaced > len(lines) / 2 and not has_tabs else "\t"
        starts = (
            n for n, line in enumerate(head) if "\t" in line or line.startswith(("<", "#", "@"))
        )
        preamble = next(starts, 0) if has_tabs and "\t" in "".join(head[:10]) else 0
        rows = [line.split(separator) for line in _token_lines(head[preamble:])]
        form = 0
        while rows and all(len(row) > form + 1 and row[form].isdecimal() for row in rows):
            form += 1
        return cls(separator, Columns.guess(rows, form), 0 if form > 1 else None, preamble)

    def tokens(self, line: str) -> Iterator[Token]:
        token = self.columns.token([html.unescape(c.strip()) for c in line.split(self.separator)])
        if token.form:
            yield token


class _Structures:
    """The open structures, whose attributes are the metadata of the tokens inside them."""

    def __init__(self) -> None:
        self._open: dict[str, dict[str, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def start(self, element: str, found: dict[str, str]) -> None:
        self.end(element)  # End tags are often left out.
        if element in _DOCUMENTS or not (element in _INLINE or _SENTENCES & self._open.keys()):
            # A number on each sentence would make it a document, and cut its context short.
            is_small = element in _PARAGRAPHS or element in _SENTENCES
            self._open[element] = {k: v for k, v in found.items() if not (is_small and k in _IDS)}

    def end(self, element: str) -> None:
        while element in self._open:
            self._open.popitem()

    def metadata(self) -> dict[str, str]:
        """Merge the attributes of all open structures.

        If two have the same name, the document's keeps it, and the other becomes `element_name`.
        """
        merged: dict[str, str] = {}
        inwards = list(self._open.items())
        documents = [pair for pair in reversed(inwards) if pair[0] in _DOCUMENTS]
        for element, found in documents + [pair for pair in inwards if pair[0] not in _DOCUMENTS]:
            for key, value in found.items():
                merged[f"{element}_{key}" if key in merged else key] = value
        return merged

    def name(self) -> str | None:
        ids = (found.get("id") or found.get("xml:id") for found in reversed(self._open.values()))
        return next(filter(None, ids), None)


def read(file: InputFile) -> Iterator[Block]:
    """Yield a document for each `<doc>` or `<text>`, and wherever the attributes change.

    `<p>` starts a passage, and `<g/>` glues two tokens.
    """
    lines = map(str.strip, file.text)
    head = list(islice(lines, 2000))
    layout = _Layout.guess(head)
    draft, structures = Draft(layout.tokens, file.name), _Structures()
    changed_at, is_new = 0, False
    for number, line in _with_markup(chain(head, lines), layout):
        if line.startswith("<") and (markup := _MARKUP.match(line)):
            closing, element, is_empty = markup[1], (markup[2] or "").lower(), markup[4]
            if element in _PARAGRAPHS:
                draft.follow_with("\n\n")
            elif element == "g":
                draft.follow_with("")
            if closing:
                structures.end(element)
            elif element in _DOCUMENTS or (element and not is_empty):
                found = attributes(markup[3]).items()
                structures.start(element, {k.lower(): html.unescape(v) for k, v in found})
                is_new |= element in _DOCUMENTS
            changed_at = number
        elif line:
            if changed_at:
                metadata = structures.metadata()
                if is_new or metadata != draft.metadata:
                    yield from draft.flush()
                    label = structures.name() or f"{file.name}:{changed_at}"
                    draft = Draft(layout.tokens, label, metadata)
                changed_at, is_new = 0, False
            if draft.tokens > PIECE_TOKENS and draft.gaps.get(draft.tokens - 1) != "":
                yield from draft.flush()
            draft.units.append(line)
            draft.tokens += 1
        elif not structures and draft.units and _ends_sentence(draft.units[-1], layout):
            draft.follow_with("\n\n")  # As in CoNLL-U, the sentences may be shuffled.
    yield from draft.flush()


def _ends_sentence(line: str, layout: _Layout) -> bool:
    return not any(token.form[0].isalnum() or token.form == "," for token in layout.tokens(line))


def _with_markup(lines: Iterable[str], layout: _Layout) -> Iterator[tuple[int, str]]:
    """Number the lines below the header, and turn COCA's text and paragraph marks into tags."""
    form, text = layout.columns.form, ""
    for number, line in islice(enumerate(lines, 1), layout.preamble, None):
        rest = line  # From the form on.
        if line and (form or layout.text is not None):
            cells = line.split(layout.separator)
            rest = "\t".join(cells[form:])
            if rest and layout.text in range(len(cells)) and cells[layout.text or 0] != text:
                text = cells[layout.text or 0]
                yield number, f'<text id="{html.escape(text)}">'
        if not rest.startswith(("#", "@", "<")):
            yield number, line
        elif mark := _TEXT_NUMBER.match(rest):
            yield number, f'<text id="{mark[1]}">'
        elif rest.startswith(("<p>\t", "<h>\t")):
            yield number, "<p/>"
        elif not (layout.separator and _COMMENT.match(line)):
            yield number, line
