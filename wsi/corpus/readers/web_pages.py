"""HTML: the visible text of pages, and the attributes and entities of any markup like it."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import partial

from wsi.corpus import files
from wsi.corpus.documents import SLOW, Block, Document, in_pieces
from wsi.corpus.files import InputFile

OPENING = re.compile(r"(?is)(\s*(<\?xml.*?>|<!--.*?-->))*+\s*<(!doctype\s+)?html[\s>]")
_BLOCK_ELEMENTS = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|details|dialog|div|d[dlt]|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|header|legend|li|main|menu|nav|[ou]l|option|p|pre"
    "|section|summary|table|t[dhr]|textarea"
)
# Elements whose text a browser does not show.
_HIDDEN = {"script", "style", "template", "title", "svg", "iframe", "noframes", "noscript", "rt"}
# These count even with the attribute `hidden`: a script reveals a hidden page, and the parser takes
# what follows an <embed> for its content.
_SHOWN = {"html", "body", "embed"}
_EMPTY_LINE = re.compile(r"\n\s*\n")

_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&#?\w{1,32};")


def read(file: InputFile) -> Iterator[Block]:
    """Yield the page as one document, which a worker parses."""
    markup = file.whole_text()
    yield Block(SLOW * len(markup), partial(_documents, markup, file.name, file.metadata))


def _documents(markup: str, name: str, metadata: dict[str, str]) -> Iterator[Document]:
    title, text = title_and_text(markup, name)
    return in_pieces(name, [text], metadata | {"title": title})


def title_and_text(markup: str, name: str) -> tuple[str, str]:
    """Return a page's title, and its visible text with an empty line between passages."""
    from lxml.etree import HTMLParser

    # Without `huge_tree`, the parser would silently stop at a large embedded picture.
    parser = HTMLParser(target=_Page(name), encoding="utf-8", huge_tree=True)
    parser.feed(markup.encode("utf-8", "replace"))
    return parser.close()


class _Page:
    """Collects the title and the text as the parser meets them, so that no tree is built."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._title: list[str] = []
        self._text: list[str] = []
        self._open: list[str] = []  # What becomes of the text in each open element.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        role = self._open[-1] if self._open else "text"
        if tag == "title" and role == "text" and not self._title:
            role = "title"
        elif role == "unseen" or tag in _HIDDEN or ("hidden" in attributes and tag not in _SHOWN):
            role = "unseen"
        elif tag == "br":
            self._text.append("\n")
        elif _BLOCK_ELEMENTS.fullmatch(tag):
            self._text.append("\n\n")
            role = "pre" if tag == "pre" else role
        self._open.append(role)
        files.OPEN_TAGS.check(len(self._open), self._name)

    def end(self, tag: str) -> None:
        if self._open.pop() != "unseen" and _BLOCK_ELEMENTS.fullmatch(tag):
            self._text.append("\n\n")

    def data(self, text: str) -> None:
        role = self._open[-1] if self._open else "text"
        if role == "title":
            self._title.append(text)
        elif role != "unseen":
            self._text.append(text if role == "pre" else text.replace("\n", " "))

    def close(self) -> tuple[str, str]:
        """The title, and the text with an empty line after each passage."""
        passages = map(_on_one_line, _EMPTY_LINE.split("".join(self._text)))
        return _on_one_line("".join(self._title)), "\n\n".join(filter(None, passages))


def _on_one_line(text: str) -> str:
    return re.sub(r"\s{2,}|[^\S ]", " ", text.replace("\xad", "")).strip()


def attributes(tag: str) -> dict[str, str]:
    """Return a tag's attributes as they are written, with quotes or, as in SemCor, without."""
    return {key: double or single or bare for key, double, single, bare in _ATTRIBUTE.findall(tag)}


def unescape(text: str) -> str:
    """Resolve HTML's entities. Unlike `html.unescape`, this leaves `R&copy` and the like alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
