"""Word documents (.docx)."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.parsers import expat

from wsi.corpus.documents import Document, in_pieces
from wsi.corpus.files import InputFile, check_size, opened_as
from wsi.corpus.readers import web_pages

_NOTE_LINK = re.compile(r'<a href="#(foot|end)note-[^<>]*>[^<>]*</a>')

OPENING = re.compile(r"(?s)PK\x03\x04.*\0word/(_rels/)?document")


def read(file: InputFile) -> Iterator[Document]:
    """Yield one document of paragraphs, tables, text boxes and notes, with changes accepted."""
    import mammoth

    with opened_as("a Word document", file.name):
        check_size(file.stream, file.name)
        _refuse_entities(file.stream)
        page = mammoth.convert_to_html(
            file.stream,
            convert_image=lambda _: [],
            include_embedded_style_map=False,
            external_file_access=False,
        )
    _, text = web_pages.title_and_text(_NOTE_LINK.sub("", page.value), file.name)
    return in_pieces(file.name, [text], file.metadata)


def _refuse_entities(stream: IO[bytes]) -> None:
    """Raise if the file declares XML entities, which Mammoth's parser would expand."""

    def refuse(entity: str, *_: object) -> None:
        raise ValueError(f"it declares the entity '{entity}', which Word never does")

    with zipfile.ZipFile(stream) as archive:
        for entry in archive.infolist():
            parser = expat.ParserCreate()
            parser.EntityDeclHandler = refuse
            with archive.open(entry) as part, suppress(expat.ExpatError):  # Pictures are no XML.
                parser.ParseFile(part)
