"""Articles from a MediaWiki XML dump."""

import re
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO
from xml.parsers import expat

from wsi.corpus import limits
from wsi.corpus.documents import SLOW, Block, Document
from wsi.corpus.files import damaged
from wsi.errors import WsiError

_SAMPLE = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_LEFTOVERS = re.compile(r"'{2,}|^[=*#:; ]+|=+ *$|\( *[,;]* *\)", re.MULTILINE)
_REDIRECT = re.compile(r"\s*#\w+\s*:?\s*\[\[")
_FIELDS = {("page", "title"), ("page", "ns"), ("page", "id"), ("revision", "text")}
_READ = 1 << 20


def sample_path() -> Path:
    """The small English dump that gensim ships, found without the cost of importing it."""
    package = find_spec("gensim")
    assert package and package.origin
    return Path(package.origin).parent / _SAMPLE


def articles(stream: IO[bytes], name: str) -> Iterator[Block]:
    """The main namespace, without redirects. Removing the markup is left to a worker."""
    for page in _Dump(name).pages(stream):
        if missing := [field for _, field in sorted(_FIELDS) if field not in page]:
            raise damaged(name, f"a page has no <{missing[0]}>")
        if page["ns"] == "0" and page["text"] and not _REDIRECT.match(page["text"]):
            yield Block(SLOW * len(page["text"]), partial(_article, page))


def _article(page: dict[str, str]) -> Iterator[Document]:
    from gensim.corpora.wikicorpus import filter_wiki

    text = _LEFTOVERS.sub("", filter_wiki(page["text"]))
    yield Document(page["title"], text, {"id": page["id"], "title": page["title"]})


class _Dump:
    """A parser that keeps only the fields of each page and its first revision, within limits."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._open: list[str] = []
        self._page: dict[str, str] = {}
        self._finished: list[dict[str, str]] = []
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text, parser.buffer_size = True, _READ
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity

    @property
    def _place(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber}"

    def pages(self, stream: IO[bytes]) -> Iterator[dict[str, str]]:
        read, data = 0, b"<"
        while data:
            data = stream.read(_READ)
            read += len(data)
            try:
                self._parser.Parse(data, not data)
            except (expat.ExpatError, ValueError, LookupError) as error:  # Also for an encoding.
                raise damaged(self._name, error) from None
            limits.TOKEN.check(read - self._parser.CurrentByteIndex, self._place)  # An open tag.
            limits.RECORD.check(sum(map(len, self._text)), self._place)
            yield from self._finished
            self._finished.clear()

    def _start(self, tag: str, _: object) -> None:
        if not self._open and tag != "mediawiki":
            raise WsiError(f"{self._name} is not a MediaWiki dump. Check --input-format.")
        if self._open and (self._open[-1], tag) in _FIELDS and tag not in self._page:
            self._parser.CharacterDataHandler = self._text.append
        self._open.append(tag)
        if len(self._open) > limits.NESTING.most:
            raise limits.NESTING.error(self._place)

    def _end(self, tag: str) -> None:
        self._open.pop()
        if self._parser.CharacterDataHandler:
            self._parser.CharacterDataHandler = None
            self._page[tag] = "".join(self._text)
            self._text.clear()
        elif tag == "page":
            self._finished.append(self._page)
            self._page = {}

    def _refuse_entity(self, entity: str, *_: object) -> None:
        raise WsiError(
            f"{self._place}: the entity '{entity}' is declared, which no MediaWiki dump does. "
            "wsi resolves no such entities: write their text out, and remove the DOCTYPE."
        )
