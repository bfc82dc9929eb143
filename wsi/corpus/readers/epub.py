"""EPUB books: a zip archive of web pages, and a package file that gives their order."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from wsi.corpus import files
from wsi.corpus.documents import Document, in_pieces
from wsi.corpus.files import InputFile, NotTextError, check_size, decoded, opened_as
from wsi.corpus.readers import web_pages

_FIELDS = {"title": "title", "author": "creator", "date": "date"}
_EMPTY_ELEMENT = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>")

OPENING = re.compile(r"(?s)PK\x03\x04.{0,80}application/epub\+zip")


def read(file: InputFile) -> Iterator[Document]:
    """Yield the chapters in reading order as one document, without the table of contents."""
    with opened_as("an EPUB book", file.name):
        check_size(file.stream, file.name)
        with zipfile.ZipFile(file.stream) as book:
            path = _xml(book, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
            package = _xml(book, path)
            found = {key: package.findtext(f".//{{*}}{tag}") for key, tag in _FIELDS.items()}
            about = {key: " ".join(value.split()) for key, value in found.items() if value}
            chapters = list(_chapters(package, posixpath.dirname(path)))
            if _encrypted(book) & set(chapters):
                raise NotTextError(f"{file.name} is copy-protected (DRM). Use an unprotected copy.")
            texts = (_text(book, chapter, file.name) for chapter in chapters)
            yield from in_pieces(file.name, texts, file.metadata | about)


def _xml(book: zipfile.ZipFile, path: str) -> Any:
    from lxml import etree

    return etree.fromstring(book.read(path), etree.XMLParser(resolve_entities=False))


def _chapters(package: Any, folder: str) -> Iterator[str]:
    items = {item.get("id"): item for item in package.iterfind(".//{*}manifest/{*}item")}
    for reference in package.iterfind(".//{*}spine/{*}itemref"):
        item = items.get(reference.get("idref"), {})
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split():
            yield posixpath.normpath(posixpath.join(folder, unquote(item.get("href"))))


def _encrypted(book: zipfile.ZipFile) -> set[str]:
    if (path := "META-INF/encryption.xml") not in book.namelist():
        return set()
    return {unquote(entry.get("URI")) for entry in _xml(book, path).iter("{*}CipherReference")}


def _text(book: zipfile.ZipFile, chapter: str, name: str) -> str:
    place = f"{name}/{chapter}"
    files.RECORD.check(book.getinfo(chapter).file_size, place)
    with decoded(io.BytesIO(book.read(chapter)), place) as page:
        # To an HTML parser, XHTML's <script/> opens an element that swallows the chapter.
        _, text = web_pages.title_and_text(_EMPTY_ELEMENT.sub("", page.read()), place)
    return f"{text}\n\n" if text else ""
