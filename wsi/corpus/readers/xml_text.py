"""The text of TEI and other XML, with its metadata and the lemmas and tags of `<w>` tokens."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from wsi.corpus import files
from wsi.corpus.documents import PIECE, Document, Token, in_pieces
from wsi.corpus.files import InputFile
from wsi.corpus.readers import concordance
from wsi.corpus.readers.annotated import annotated_token
from wsi.corpus.readers.web_pages import unescape
from wsi.errors import WsiError

# Where each field may stand, the best place first. The names are in lower case.
_HEADER_PATHS = {
    "title": (".//titlestmt/title[@type='main']", ".//titlestmt/title", ".//title"),
    "author": (".//titlestmt/author", ".//author", ".//correspaction[@type='sent']/persname"),
    # The file's own publication comes last: it mostly dates the digital edition, not the text.
    "date": (
        ".//creation//date",
        ".//creation",
        ".//correspaction//date",
        ".//origdate",
        ".//sourcedesc//*[@type='firstEdition']//date",
        ".//sourcedesc//date",
        ".//settingdesc//date",
        ".//publicationstmt//date",
    ),
}
_DATE_ATTRIBUTES = ("when", "when-iso", "date", "value", "from", "notbefore")

_PROLOG = re.compile(
    r"(?is)(\s+|<\?.*?\?>|<!--.*?-->|<!doctype[^\[>]*+(\[.*?\]\s*)?>)*+",
)
_ROOT = re.compile(r"(?i)<(tei(\.2|corpus)?|bncdoc|corpus|doc|text)(\s+[\w:.-]+=[\"']|> *[\n<])")
_READ_CHARACTERS = 1 << 20
_CONTROLS_AS_SPACES = bytes(32 if code < 32 and code != 10 else code for code in range(256))


def _header_fields(header: Element) -> dict[str, str]:
    """Return TEI's title, author and date or, of another header, each element with only text."""
    if header.tag != "teiheader":
        leaves = (element for element in header.iterfind(".//*") if not len(element))
        return {leaf.tag: value for leaf in leaves if (value := _value(leaf))}
    found = {}
    for name, paths in _HEADER_PATHS.items():
        values = (_value(element) for path in paths for element in header.iterfind(path))
        if value := next(filter(None, values), ""):
            found[name] = value
    return found


def _value(element: Element) -> str:
    if element.tag in ("date", "origdate", "creation"):
        if date := next(filter(None, map(element.get, _DATE_ATTRIBUTES)), None):
            return date
        if element.tag == "creation":  # Its text describes the circumstances.
            return ""
    for identifier in element.iter("idno"):
        identifier.text = ""
    return " ".join(" ".join(element.itertext()).split()).replace(" ,", ",")


def _name_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Element names, in lower case and without their namespace.
_TEI = _name_set("tei tei.2 teicorpus bncdoc")
_HEADERS = _name_set("teiheader header metadata meta cesheader title-info document-info")
_SKIPPED = _name_set(
    "binary castlist del desc facsimile figdesc fs fw index interpgrp linkgrp listperson rdg "
    "rdggrp rt script spangrp speaker standoff style"
)
_REJECTED_READINGS = _name_set("abbr am orig sic")  # In a <choice>, beside the editor's reading.
_NOTES = _name_set("note footnote fn")
_TOKENS = _name_set("w pc tok token wf")
_PARAGRAPHS = _name_set("ab head item lg p para paragraph sp u")
_SENTENCES = _name_set("l s sentence")
_SPACED = _name_set("br cb gap lb pb space")
_ONE_LINE = _PARAGRAPHS | _SENTENCES
_LINE_BREAKS = _name_set("cb lb pb")
_INLINE = _name_set(
    "a add app b c choice corr damage em emph ex expan foreign g hi i lem mw name orgname persname "
    "phr placename q ref reg rs said seg span strong sub subst sup supplied term unclear"
)
# Outside TEI: the elements that are documents, and their children that are metadata.
_RECORDS = _name_set(
    "article doc document entry item letter message post record review row speech story text"
)
_FIELDS = _name_set(
    "author category creator date docno genre guid id lang language link pubdate published source "
    "title updated url year"
)
_CONCORDANCE = ("left", "kwic", "right")
_LEMMA_NAMES = ("lemma", "hw", "lem", "base")
_TAG_NAMES = ("pos", "upos", "c5", "c7", "ctag", "tag", "msd", "ana", "type")

# Marks in the collected text for the end of a passage, a line break, and a line break inside a
# word. XML forbids these characters, so no text has them.
_BREAK, _LINE, _GLUE = "\x00", "\x01", "\x02"
_BROKEN_WORD = re.compile(
    rf"[-¬]? ?{_GLUE}[ {_GLUE}{_LINE}]*|(?<=\w)[-¬\xad] ?{_LINE}[ {_LINE}]*(?=[^\W\dA-Z])"
)
_ESCAPED_HTML = re.compile(r"(?i)</?(a|b|br|div|em|h\d|i|img|li|p|span|strong|[ou]l)(\s[^<>]*|/)?>")
_BARE_BRACKET = re.compile(r"<(?=[\s\d=])")
_UNTAGGED = re.compile(r"\w+|\s+|\S")


class _Role(Enum):
    """What an element does to the text inside it."""

    BLOCK = auto()  # Makes it a passage.
    INLINE = auto()  # Nothing.
    SPACED = auto()  # Sets it off by spaces.
    RECORD = auto()  # Makes it a document.
    FIELD = auto()  # Makes it a metadata field.
    NOTE = auto()  # Moves it behind the paragraph.
    TOKEN = auto()  # Makes it one token.
    HEADER = auto()  # Has it searched for metadata.
    SKIPPED = auto()  # Drops it.


class _Word(NamedTuple):
    token: Token
    join: str  # TEI's name for the side on which it has no space.


Content = list[str | _Word]


@dataclass
class _Element:
    name: str
    attributes: dict[str, str]
    role: _Role
    content: Content  # Where its text goes.
    in_prose: bool = False  # Inside a paragraph, or beside text.


@dataclass
class _Record:
    """An element that is a document."""

    name: str
    metadata: dict[str, str]
    content: Content = field(default_factory=list)


def recognises(opening: str) -> bool:
    """Whether a file opens with an XML declaration, or with the root element of a corpus."""
    start = _prolog_end(opening)
    return opening.lstrip()[:5].lower() == "<?xml" or bool(_ROOT.match(opening, start))


def _prolog_end(opening: str) -> int:
    prolog = _PROLOG.match(opening)
    return prolog.end() if prolog else 0


def read(file: InputFile) -> Iterator[Document]:
    """Yield the file's documents as it is read.

    It may have several roots, a bare `&`, and HTML's entities.
    """
    opening = file.text.read(_READ_CHARACTERS)
    start = _prolog_end(opening)
    # With the DOCTYPE gone and each & escaped, the parser has no entity to expand or load.
    first = "<_>" + "\n" * opening.count("\n", 0, start) + opening[start:]
    parser = expat.ParserCreate()
    parser.buffer_text, parser.buffer_size = True, _READ_CHARACTERS
    reader = _Reader(file.name, file.metadata, parser)
    fed, rest = 0, ""
    for block in chain([first], iter(partial(file.text.read, _READ_CHARACTERS), ""), ["</_>"]):
        block, rest = rest + block, ""
        if unfinished := re.search(r"&#?\w{0,32}\Z|<\Z", block[-40:]):
            block, rest = block.removesuffix(unfinished[0]), unfinished[0]
        data = _BARE_BRACKET.sub("&lt;", block.replace("&", "&amp;")).encode("utf-8", "replace")
        data = data.translate(_CONTROLS_AS_SPACES)
        reader.feed(data)
        fed += len(data)
        files.TOKEN.check(fed - parser.CurrentByteIndex, reader.place)  # An open tag.
        yield from reader.finished
        reader.finished.clear()
    reader.feed(b"")


class _Reader:
    """Sorts the parser's events into documents, their text and their metadata."""

    def __init__(self, name: str, metadata: dict[str, str], parser: expat.XMLParserType) -> None:
        self.finished: list[Document] = []
        self._name, self._parser = name, parser
        self._records = [_Record(name, dict(metadata))]
        self._open: list[_Element] = []
        self._notes: Content = []  # They wait for the end of the paragraph that they interrupt.
        self._header = TreeBuilder()
        self._last: _Record | None = None  # Whose text was handed on last.
        self._in_tei = False
        self._size = 0  # Characters since the last document or piece.
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text

    @property
    def place(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber}"

    def feed(self, data: bytes) -> None:
        try:
            self._parser.Parse(data, not data)
        except expat.ExpatError as error:
            inside = f" inside <{self._open[-1].name}>" if self._open[1:] else ""
            raise WsiError(
                f"{self.place}: the XML is cut off or not well-formed "
                f"({expat.ErrorString(error.code)}{inside}). "
                "Mend it, or read it as it stands with --input-format text."
            ) from None
        files.RECORD.check(self._size, self.place)

    def _start(self, tag: str, given: dict[str, str]) -> None:
        if not self._open:  # The root that `read` adds.
            self._open.append(_Element(tag, {}, _Role.RECORD, self._records[0].content))
            return
        if len(self._open) > files.NESTING.most:
            raise files.NESTING.error(self.place)
        name, parent = tag.rpartition(":")[2].lower(), self._open[-1]
        attributes = {
            key.rpartition(":")[2].lower(): unescape(value)
            for key, value in given.items()
            if not key.startswith(("xmlns", "xsi:"))
        }
        role = self._role(name, attributes, parent)
        in_prose = (
            parent.in_prose
            or name in _SENTENCES
            or (name in _PARAGRAPHS and role is not _Role.RECORD)
        )
        element = _Element(name, attributes, role, parent.content, in_prose)
        self._open.append(element)
        match role:
            case _Role.HEADER:
                self._header.start(name, attributes)
            case _Role.RECORD:
                self._start_record(element)
            case _Role.TOKEN | _Role.FIELD | _Role.NOTE:
                element.content = []
            case _Role.BLOCK:
                element.content.append(_BREAK)
            case _Role.SPACED if name in _LINE_BREAKS:
                element.content.append(_GLUE if attributes.get("break") == "no" else _LINE)
            case _Role.SPACED:
                element.content.append(" ")

    def _role(self, name: str, attributes: dict[str, str], parent: _Element) -> _Role:
        if parent.role in (_Role.HEADER, _Role.SKIPPED):
            return parent.role
        if name in _TOKENS or (name in ("c", "word") and attributes.keys() & {"c5", "pos"}):
            return _Role.TOKEN
        if name in _HEADERS:
            return _Role.HEADER
        if name in _SKIPPED and (self._in_tei or name not in ("desc", "speaker", "index")):
            return _Role.SKIPPED
        if parent.name == "choice" and name in _REJECTED_READINGS:
            return _Role.SKIPPED
        if name in _NOTES and parent.in_prose:
            return _Role.NOTE
        if name in _SPACED or (name in _SENTENCES and (self._in_tei or parent.in_prose)):
            return _Role.SPACED
        if name in _TEI or (name in ("u", "sp") and "who" in attributes and not parent.in_prose):
            return _Role.RECORD
        if not self._in_tei and not parent.in_prose:
            if parent.role is _Role.RECORD and (name in _FIELDS or name in _CONCORDANCE):
                return _Role.FIELD
            if self._is_record(name, attributes, parent):
                return _Role.RECORD
        if name in _PARAGRAPHS and (self._in_tei or name != "u"):
            return _Role.BLOCK
        if name in ("cell", "row", "td", "tr", "li", "div", "stage"):
            return _Role.BLOCK
        return _Role.INLINE if name in _INLINE or parent.in_prose else _Role.BLOCK

    def _is_record(self, name: str, attributes: dict[str, str], parent: _Element) -> bool:
        """Whether an element outside TEI is a document: the root, its child, or a `<doc>`."""
        if name == "text" and not attributes:
            return len(self._open) == 1
        if name in _RECORDS or (name, parent.name) == ("line", "lines"):
            return True
        is_part = name in _PARAGRAPHS or name in _INLINE or parent.name in _RECORDS
        return len(self._open) <= 2 and not is_part

    def _start_record(self, element: _Element) -> None:
        self._flush()
        outer, given = self._records[-1], element.attributes
        if element.name in _TEI:
            self._in_tei = True
            given = {key: value for key, value in given.items() if key == "id"}
        elif element.name in ("u", "sp"):
            given, element.in_prose = {"who": given["who"].lstrip("#")}, True
        is_whole = self._in_tei or len(self._open) == 2
        name = outer.name if is_whole else f"{self._name}:{self._parser.CurrentLineNumber}"
        keeps_id = element.name in ("u", "sp", "text")
        inherited = {k: v for k, v in outer.metadata.items() if k != "id" or keeps_id}
        self._records.append(_Record(name, inherited | given))
        element.content = self._records[-1].content

    def _text(self, text: str) -> None:
        element = self._open[-1]
        self._size += len(text)
        text = unescape(text)
        if element.role is _Role.HEADER:
            self._header.data(text)
        elif element.role is not _Role.SKIPPED:
            if not self._in_tei:
                text = _ESCAPED_HTML.sub(" ", text)
            if self._in_tei or element.role is _Role.INLINE or element.name in _ONE_LINE:
                text = text.replace("\n", " ")
            element.content.append(text)
            element.in_prose = element.in_prose or not text.isspace()

    def _end(self, _: str) -> None:
        element = self._open.pop()
        parent = self._open[-1] if self._open else element
        match element.role:
            case _Role.HEADER:
                header = self._header.end(element.name)
                if parent.role is not _Role.HEADER:
                    self._records[-1].metadata |= _header_fields(header)
                    self._header = TreeBuilder()
            case _Role.RECORD:
                self._flush()
                self._records.pop()
            case _Role.FIELD:
                self._records[-1].metadata[element.name] = _one_line_text(element.content)
            case _Role.NOTE:
                self._notes += [_BREAK, *element.content, _BREAK]
            case _Role.TOKEN:
                parent.content += _token_content(element)
            case _Role.SPACED if element.name not in _LINE_BREAKS:
                element.content.append(" ")
            case _Role.BLOCK:
                element.content.append(_BREAK)
                if self._notes and not parent.in_prose:
                    element.content += self._notes
                    self._notes = []
        if element.role in (_Role.BLOCK, _Role.SPACED) and self._size > PIECE // 4:
            self._flush()

    def _flush(self) -> None:
        """Move the innermost document's text so far to `finished`."""
        record = self._records[-1]
        content, metadata = [*record.content, *self._notes], dict(record.metadata)
        record.content.clear()
        self._notes, self._size = [], 0
        name = metadata.get("id") or record.name
        if "kwic" in metadata:
            left, hit, right = (metadata.pop(side, "") for side in _CONCORDANCE)
            self.finished.append(concordance.line(name, left, hit, right, metadata))
            return
        for document in _documents(name, content, metadata):
            self.finished.append(replace(document, continues=record is self._last))
            self._last = record


def _token_content(element: _Element) -> Content:
    """Make the token of an element. One that holds others is annotated like the first of them."""
    inner = [item for item in element.content if isinstance(item, _Word)]
    given = element.attributes
    lemma = next(filter(None, map(given.get, _LEMMA_NAMES)), inner[0].token.lemma if inner else "")
    tag = next(filter(None, map(given.get, _TAG_NAMES)), inner[0].token.tag if inner else "")
    if universal := re.search(r"UPosTag=(\w+)", given.get("msd", "")):
        tag = universal[1]
    tag = tag.removeprefix("mte:").lstrip("#")
    token = annotated_token(_one_line_text(element.content, ""), lemma, tag)
    word = _Word(token, given.get("join", ""))
    if not token.form:  # A part of a contraction, or white space.
        return [word, *element.content]
    last = element.content[-1]
    return [word, " "] if isinstance(last, str) and last.endswith(" ") else [word]


def _one_line_text(content: Content, line_break: str = " ") -> str:
    """The text on one line."""
    text = "".join(item if isinstance(item, str) else item.token.form for item in content)
    text = _BROKEN_WORD.sub("", " ".join(text.split()))
    return " ".join(text.replace(_LINE, line_break).replace(_BREAK, " ").split())


def _documents(name: str, content: Content, metadata: dict[str, str]) -> Iterable[Document]:
    words = [item for item in content if isinstance(item, _Word)]
    if not words:
        # A line end that is not followed by indentation may end a paragraph: it stays.
        text = re.sub(r"\n(?:\s*\n)+", _BREAK, "".join(map(str, content)))
        text = _BROKEN_WORD.sub("", re.sub(r"\s{2,}", " ", text)).replace(_LINE, " ")
        passages = (re.sub(" {2,}", " ", passage).strip() for passage in text.split(_BREAK))
        text = "\n\n".join(filter(None, passages))
        return in_pieces(name, [text + "\n\n"], metadata) if text else ()
    if not (tokens := _tokens(content)):
        return ()
    files.TOKEN.check(max(len(token.form) for token in tokens), name)
    text = "".join(token.form + token.after for token in tokens)
    is_annotated = any(word.token.lemma or word.token.tag for word in words)
    return [Document(name, text, metadata, tokens if is_annotated else None)]


def _tokens(content: Content) -> list[Token]:
    """Return the tokens with the spaces between them. Text outside `<w>` becomes tokens too."""
    tokens: list[Token] = []
    gap, glued = "", False
    for word in _words_and_gaps(content):
        if isinstance(word, str):
            gap = max(gap, word, key=len)
        elif word.token.form:
            if tokens:
                if gap != "\n\n" and (glued or word.join in ("left", "both")):
                    gap = ""
                elif not gap and _needs_space(tokens[-1].form, word.token.form):
                    gap = " "
                tokens[-1] = tokens[-1]._replace(after=gap)
            tokens.append(word.token)
            gap, glued = "", word.join in ("right", "both")
    return [*tokens[:-1], tokens[-1]._replace(after="\n\n")] if tokens else []


def _words_and_gaps(content: Content) -> Iterator[str | _Word]:
    for item in content:
        if isinstance(item, _Word):
            yield item
            continue
        for part in _UNTAGGED.findall(item):
            if part == _BREAK:
                yield "\n\n"
            elif part.isspace() or part == _LINE:
                yield " "
            elif part != _GLUE:
                yield _Word(Token(part), "")


def _needs_space(before: str, after: str) -> bool:
    """Whether a space belongs between two tokens, for files that have nothing between any."""
    is_clitic = after.lower() in ("n't", "n’t")
    return after[0].isalnum() and (before[-1].isalnum() or before[-1] in ".,;:!?") and not is_clitic
