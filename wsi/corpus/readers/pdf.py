"""The text of PDF files, in paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import IO

from wsi.corpus import files
from wsi.corpus.documents import Document, in_pieces
from wsi.corpus.files import InputFile, NotTextError, opened_as
from wsi.corpus.notices import Notice, notify

_BROKEN_WORD = re.compile(r"(?<!\w)(\w++)\ufffe(\w+)")  # PDFium marks a line-end hyphen so.
_SENTENCE_END = re.compile(r"[.!?:。][\"'”’»)]?$")

Page = list[str]  # Its lines.

OPENING = re.compile(r"%PDF-\d")


def read(file: InputFile) -> Iterator[Document]:
    """Yield the file as one document, without running heads and page numbers."""
    texts, pictures = _page_texts(file.stream, file.name)
    if not any(map(str.strip, texts)):
        raise NotTextError(
            f"{file.name} is a scan without text. Run text recognition (OCR) on it first."
        )
    if pictures > len(texts) / 10:
        place = f"{file.name} ({pictures} of {len(texts)} pages)"
        notify(Notice("Passed over scanned pages without text in", "file", place))
    pages = [[" ".join(x.split()) for x in text.splitlines() if x.strip()] for text in texts]
    lines = [line for page in _without_margins(pages) for line in page]
    return in_pieces(file.name, [_paragraphs(lines)], file.metadata)


def _page_texts(stream: IO[bytes], name: str) -> tuple[list[str], int]:
    """Return each page's text, and the number of pages that hold only a picture."""
    import pypdfium2

    texts, pictures, size = [], 0, 0
    with opened_as("a PDF", name), closing(pypdfium2.PdfDocument(stream.read())) as document:
        for page in document:
            with closing(page):
                text = page.get_textpage().get_text_range()
                if not text.strip():
                    pictures += any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            files.RECORD.check(size := size + len(text), name)
            texts.append(re.sub("[\x02\ufffe]", "\ufffe\n", text))
    return texts, pictures


def _without_margins(pages: list[Page]) -> Iterator[Page]:
    """Drop the first and last lines that recur on many pages, whatever their numbers."""

    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    counts = Counter(form for page in pages for form in set(map(shape, page[:2] + page[-2:])))
    often = max(2, min(len(pages) / 3, 5))
    for page in pages:
        for end in (0, 0, -1, -1):
            is_margin = len(page) > 1 and (counts[shape(page[end])] >= often or page[end].isdigit())
            if is_margin and not re.search(r"[^\W\d][.!?]$", page[end]):
                page.pop(end)
        yield page


def _paragraphs(lines: list[str]) -> str:
    """Join lines into paragraphs, each of which ends with a line shorter than its neighbours."""
    parts: list[str] = []
    for at, (line, following) in enumerate(pairwise([*lines, ""])):
        width = max(map(len, lines[max(at - 2, 0) : at + 3]))
        is_short = len(line) < width * (0.85 if _SENTENCE_END.search(line) else 0.6)
        if following[:1].islower():
            line, gap = re.sub(r"(?<=\w)-$", "\ufffe", line), " "  # At the foot of a page.
        else:
            gap = "\n\n" if is_short else " "
        parts += line, "" if line.endswith("\ufffe") else gap
    return _with_whole_words("".join(parts).strip())


def _with_whole_words(text: str) -> str:
    """Join words broken at a line end.

    The hyphen stays in names, and in compounds seen elsewhere.
    """
    compounds = set(re.findall(r"(?<!\w)(?=(\w++-\w+))", text.lower()))

    def joined(broken: re.Match[str]) -> str:
        compound = f"{broken[1]}-{broken[2]}"
        is_name = broken[2].istitle() or broken[1].isdigit()
        return compound if is_name or compound.lower() in compounds else broken[1] + broken[2]

    return _BROKEN_WORD.sub(joined, text).replace("\ufffe", "-")
