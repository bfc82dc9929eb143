"""Concordances exported by Sketch Engine, AntConc, CQPweb and the like. The hit is the usage."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from wsi.corpus.documents import Document
from wsi.corpus.files import InputFile
from wsi.corpus.readers.web_pages import unescape
from wsi.corpus.tables import parse_rows
from wsi.errors import WsiError

_CONTEXT_COLUMN = r"(context[ _-]?)?({})([ _-]?context)?"
# The names of the columns with the left context, the hit and the right context.
_COLUMNS = (
    re.compile(_CONTEXT_COLUMN.format("left|before|pre")),
    re.compile(r"kwic|hit|node( word)?|key ?word|match|query item|search term|target|cent(re|er)"),
    re.compile(_CONTEXT_COLUMN.format("right|after|post")),
)
# Lines of text with a marked hit, as CQPweb and BNCweb, Sketch Engine and CQP write them.
_MARKED_LINES = tuple(
    re.compile(rf"(?:(?P<reference>{reference}))?+(?P<left>.*?){hit}(?P<right>.*)")
    for reference, hit in [
        (r"(?:[^\t<]*\t)+", r"<<<(?P<hit>[^<>]+)>>>"),
        (r"[^\t|<]*[\t|]", r"<(?:coll|kwic)>(?P<hit>[^<>]+)</(?:coll|kwic)>"),
        (r"[^\t|<]*[\t|]", r"(?<!\S)<\s(?P<hit>[^<>]+)\s>(?!\S)"),
        (r" *\d+:(?: <\w+ [^<>]*>:)?", r"(?<=\s)<(?P<hit>[^<>/]+)>(?!\S)"),
    ]
)
_STRUCTURE = re.compile(r"</?[A-Za-z]\w*(\s+[\w:]+=[^<>]*)?/?>")
_LAYOUT_LINES = 50

Row = dict[str, str]


def recognises(opening: str) -> bool:
    """Whether a file's opening is a concordance: with a header, marked hits or a column of hits."""
    lines = opening.split("\n")[:-1][:_LAYOUT_LINES]
    return bool(_header(lines) or _hit_pattern(lines) or ("\t" in opening and _hit_column(lines)))


def read(file: InputFile) -> Iterator[Document]:
    """Yield a document for each line of a concordance file."""
    return documents(file.text, file.name)


def documents(lines: Iterable[str], name: str) -> Iterator[Document]:
    """Yield a document for each line, with its other columns as metadata."""
    lines = iter(lines)
    head = list(islice(lines, _LAYOUT_LINES))
    lines = chain(head, lines)
    columns = ["left", "hit", "right"]
    if header := _header(head):
        columns, rows = header, parse_rows(lines, name, expect=header[1:2])
    elif pattern := _hit_pattern(head):
        rows = _marked_rows(lines, pattern)
    elif at := _hit_column(head):
        rows = _tabbed_rows(lines, at)
    else:
        raise WsiError(
            f"{name} shows no hits. Give the table a header with Left, KWIC and Right, "
            "or mark each line's hit as <<< hit >>>."
        )
    for number, row in rows:
        left, hit, right = (_without_markup(row.pop(column, "")) for column in columns)
        if hit:
            yield line(row.get("id") or f"{name}:{number}", left, hit, right, _metadata(row))


def line(name: str, left: str, hit: str, right: str, metadata: dict[str, str]) -> Document:
    """Make the document of one concordance line."""
    before = f"{left} " if left else ""
    text = f"{before}{hit} {right}".rstrip()
    return Document(name, text, metadata, hit=(len(before), len(before) + len(hit)))


def _without_markup(cell: str) -> str:
    return " ".join(unescape(_STRUCTURE.sub(" ", cell)).split())


def _metadata(row: Mapping[str, str]) -> Row:
    """Drop the columns in which CQPweb repeats the line with tags."""
    return {key: value for key, value in row.items() if not key.startswith("tagged ")}


def _header(lines: list[str]) -> list[str] | None:
    """Return the names of the left, hit and right columns, or None if no line is such a header."""
    for text in lines[:30]:
        for separator in (sign for sign in "\t,;|" if text.count(sign) > max(1, len(text) / 30)):
            cells = [cell.strip().strip('"').strip().lower() for cell in text.split(separator)]
            found = [next(filter(column.fullmatch, cells), "") for column in _COLUMNS]
            is_prose = separator in ",;" and f"{separator} " in text and "kwic" not in cells
            if all(found) and not is_prose:
                return found
    return None


def _data_lines(lines: list[str]) -> list[str]:
    return [text.rstrip("\n") for text in lines if text.strip() and not re.match(r"#\D", text)]


def _are_hits(hits: list[str]) -> bool:
    """Whether these could be one query's hits: short, and mostly forms of a word or two."""
    stems = Counter(hit.strip().lower()[:2] for hit in hits if hit.strip()[:1].isalpha())
    is_short = all(len(hit.split()) <= 5 for hit in hits)
    return len(hits) > 2 and is_short and sum(n for _, n in stems.most_common(2)) > 0.7 * len(hits)


def _hit_pattern(lines: list[str]) -> re.Pattern[str] | None:
    """Return the pattern that every line fits, apart from a few about the query at the top."""
    lines = [text[:2000] for text in _data_lines(lines)]
    for pattern in _MARKED_LINES if any("<" in text for text in lines) else ():
        found = [match for text in lines if (match := pattern.match(text))]
        if pattern is _MARKED_LINES[-1]:  # Without CQP's numbers, it could be any tag.
            found = [match for match in found if match["reference"]]
        above = lines.index(found[0].string) if found else 0
        is_every_line = len(found) == len(lines) - above and above <= min(10, len(found))
        if is_every_line and _are_hits([match["hit"] for match in found]):
            return pattern
    return None


def _marked_rows(lines: Iterable[str], pattern: re.Pattern[str]) -> Iterator[tuple[int, Row]]:
    for number, text in enumerate(lines, 1):
        if match := pattern.match(text):
            row = match.groupdict("")
            row["right"] = row["right"].strip().partition("\t")[0]
            yield number, row | {"reference": " ".join(row["reference"].strip("\t |:").split())}


def _hit_column(lines: list[str]) -> int | None:
    """Return the column that interrupts a sentence, in tab-separated lines without a header."""
    rows = [[cell.strip() for cell in text.split("\t")] for text in _data_lines(lines)]
    for at in range(1, min(map(len, rows), default=0) - 1):
        runs_on = sum(
            " " in left and left[-1] not in ".!?" and " " in right and not right[0].isupper()
            for left, right in ((row[at - 1], row[at + 1]) for row in rows)
        )
        has_header = not any(" " in cell for cell in rows[0])
        if runs_on > len(rows) / 2 and not has_header and _are_hits([row[at] for row in rows]):
            return at
    return None


def _tabbed_rows(lines: Iterable[str], at: int) -> Iterator[tuple[int, Row]]:
    for number, text in enumerate(lines, 1):
        cells = text.rstrip("\n").split("\t")
        row = dict(zip(("left", "hit", "right"), cells[at - 1 :], strict=False))
        yield number, row | {"reference": " ".join(cells[: at - 1] + cells[at + 2 :]).strip()}
