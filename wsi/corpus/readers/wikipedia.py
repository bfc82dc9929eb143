"""Articles from a MediaWiki XML dump."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TextIO
from xml.parsers import expat

from wsi.corpus import files
from wsi.corpus.documents import SLOW, Block, Document
from wsi.corpus.files import InputFile, damaged
from wsi.errors import WsiError

Namespaces = dict[str, str]  # Each namespace's key, by its name in lower case.

_FILE, _CATEGORY = "6", "14"
_CANONICAL = {"file": _FILE, "image": _FILE, "category": _CATEGORY}  # These work in every wiki.
# A dump does not list the aliases of its namespaces, such as the German "Bild".
_MEDIA = re.compile(r"\.(jpe?g|png|gif|svg|tiff?|webp|og[gav]|webm|wav|mp3|pdf|djvu)\s*$", re.I)
_LANGUAGE_LINK = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_PREFIXED_LINK = re.compile(
    r"\[\[([^\[\]|:\n]{1,40}):([^\[\]|\n]*+)((?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+)\]\]"
)
_PARAMETER = re.compile(r"(?:\[\[[^\[\]]*+\]\]|[^|])++")
_OPTION = re.compile(r"[^\s=\[{<]+\s*=|[\dx ]+\s*\w{0,4}$")  # As in "alt=A map" and "200 px".
_NOT_PROSE = re.compile(
    r"<(gallery|imagemap|timeline)\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?\1))*+</\1\s*>", re.IGNORECASE
)
_MAGIC_WORD = re.compile(r"__[^\W_a-z]++(?:_[^\W_a-z]++)*+__")  # As in __NOTOC__.
_LEFTOVER_MARKUP = re.compile(r"'{2,}|^[=*#:; ]+|=+ *$|\( *[,;]* *\)", re.MULTILINE)
_REDIRECT = re.compile(r"\s*[#＃][^\s\[]++\s*:?\s*\[\[")

_FIELDS = {
    "namespaces": ("namespace",),
    "page": ("title", "ns", "id", "redirect"),
    "revision": ("timestamp", "text"),
}
_LANGUAGE = re.compile(rb"""xml:lang=["']([a-z]+)""")
_READ_CHARACTERS = 1 << 20

OPENING = re.compile(r"(?s)(\s+|<\?xml.*?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<mediawiki")


def is_redirect(markup: str) -> bool:
    """Whether the page opens like `#REDIRECT [[Target]]`, whatever the wiki's word for it."""
    return bool(_REDIRECT.match(markup))


def plain_text(markup: str, namespaces: Namespaces) -> str:
    """Strip wiki markup. Captions of single pictures stay, and galleries and categories go."""
    from gensim.corpora.wikicorpus import filter_wiki

    markup = _MAGIC_WORD.sub("", _NOT_PROSE.sub("", markup))
    markup = _PREFIXED_LINK.sub(partial(_link_text, _CANONICAL | namespaces), markup)
    return _LEFTOVER_MARKUP.sub("", filter_wiki(markup))


def _link_text(namespaces: Namespaces, link: re.Match[str]) -> str:
    """Return what the text keeps of a link such as [[File:Map.png|thumb|A caption]]."""
    from gensim.corpora.wikicorpus import remove_template

    prefix, target, parameters = link.groups()
    namespace = namespaces.get(prefix.replace("_", " ").strip().casefold())
    if namespace == _FILE or _MEDIA.search(target):
        texts = [text.strip() for text in _PARAMETER.findall(remove_template(parameters))]
        # Each language has its own words for "thumb" and "left", so one word is no caption.
        captions = [text for text in texts if _is_phrase(text) and not _OPTION.match(text)]
        return captions[-1] if captions else ""
    is_translation = namespace is None and not parameters and _LANGUAGE_LINK.fullmatch(prefix)
    return "" if namespace == _CATEGORY or is_translation else link[0]


def _is_phrase(text: str) -> bool:
    return " " in text or "[[" in text or (len(text) > 6 and max(text) >= "\u3040")


class _Page(NamedTuple):
    title: str
    id: str
    text: str


def read(file: InputFile) -> Iterator[Block]:
    """Yield the newest text of each page in the main namespace, except redirects.

    Removing the markup is left to a worker.
    """
    opening = file.stream.read(2048)
    file.stream.seek(0)
    language = found[1].decode() if (found := _LANGUAGE.search(opening)) else "en"
    dump = _Dump(file.name)
    for page in dump.articles(replace(file, language=language).text):
        yield Block(SLOW * len(page.text), partial(_article, page, dump.namespaces))


def _article(page: _Page, namespaces: Namespaces) -> Iterator[Document]:
    text = plain_text(page.text, namespaces)
    yield Document(page.title, text, {"id": page.id, "title": page.title})


class _Dump:
    """A parser that keeps only the fields of each page and its newest revision, within limits."""

    def __init__(self, name: str) -> None:
        self.namespaces: Namespaces = {}
        self._name = name
        self._open: list[str] = []
        self._page: dict[str, str] = {}
        self._revision: dict[str, str] = {}
        self._attributes: dict[str, str] = {}  # Of the field that is open.
        self._finished: list[_Page] = []
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text, parser.buffer_size = True, _READ_CHARACTERS
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity

    @property
    def _place(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber}"

    def articles(self, text: TextIO) -> Iterator[_Page]:
        read, data = 0, b"<"
        while data:
            data = text.read(_READ_CHARACTERS).encode()
            data = data if read else data.lstrip()  # Nothing may precede the XML declaration.
            read += len(data)
            try:
                self._parser.Parse(data, not data)
            except expat.ExpatError as error:
                raise damaged(self._name, error) from None
            files.TOKEN.check(read - self._parser.CurrentByteIndex, self._place)  # An open tag.
            files.RECORD.check(sum(map(len, self._text)), self._place)
            yield from self._finished
            self._finished.clear()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag != "mediawiki":
            raise WsiError(f"{self._name} is not a MediaWiki dump. Check --input-format.")
        if self._open and tag in _FIELDS.get(self._open[-1], ()):
            self._attributes = attributes
            self._parser.CharacterDataHandler = self._text.append
        self._open.append(tag)
        if len(self._open) > files.NESTING.most:
            raise files.NESTING.error(self._place)

    def _end(self, tag: str) -> None:
        self._open.pop()
        if self._parser.CharacterDataHandler:
            self._parser.CharacterDataHandler = None
            self._keep(tag, "".join(self._text))
            self._text.clear()
        elif tag == "revision":
            # Histories come oldest or newest first. Timestamps sort as text.
            is_newer = self._revision.get("timestamp", "") >= self._page.get("timestamp", "")
            if is_newer or "text" not in self._page:
                self._page |= self._revision
            self._revision = {}
        elif tag == "page":
            self._finish(self._page)
            self._page = {}

    def _keep(self, field: str, value: str) -> None:
        if field == "namespace":
            self.namespaces[value.strip().casefold()] = self._attributes.get("key", "")
        elif field in _FIELDS["page"]:
            self._page[field] = value
        elif "deleted" in self._attributes:  # The text is hidden, so an older one has to do.
            self._revision = {"timestamp": "", "text": ""}
        else:
            self._revision[field] = value

    def _finish(self, page: dict[str, str]) -> None:
        if missing := [field for field in ("id", "title", "text") if field not in page]:
            raise damaged(self._name, f"a page has no <{missing[0]}>")
        prefix, colon, _ = page["title"].partition(":")  # Old dumps have no <ns>.
        namespace = page.get("ns", self.namespaces.get(prefix.casefold(), "0") if colon else "0")
        is_article = namespace.strip() == "0" and "redirect" not in page
        if is_article and page["text"] and not is_redirect(page["text"]):
            self._finished.append(_Page(page["title"], page["id"], page["text"]))

    def _refuse_entity(self, entity: str, *_: object) -> None:
        raise WsiError(
            f"{self._place}: the entity '{entity}' is declared, which no MediaWiki dump does. "
            "wsi resolves no such entities: write their text out, and remove the DOCTYPE."
        )
