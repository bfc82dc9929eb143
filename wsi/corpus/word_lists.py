"""Users' lists of words and of word forms, as people type them and programs export them."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wsi.corpus.files import open_text
from wsi.corpus.text.language import Language, fold
from wsi.errors import WsiError
from wsi.text import counted, plain

log = logging.getLogger("wsi")

Row = list[str]

_LAYOUT_SHARE = 0.8  # A file has a layout if this share of its lines fit it.
_TITLE_LINES = 10
_LONGEST_PHRASE = 6

_COMMENT = re.compile(r"^\W*#.*|^\s*(//|```|;\s|\[[^\"']).*|\s(#|//)\s.*|^\W*sep=.\W*$")
_LIST_MARK = re.compile(r"^([-*•–]|\d+[.)])\s+(?=[^\W\d])")
_NUMBER = re.compile(r"[(\[]?[-+]?\d[\d.,'\s]*(e[-+]?\d+)?%?[)\]:]?", re.IGNORECASE)
_NO_COUNT = re.compile(r"nan|n/?a|inf(inity)?|null|#.*|.*\d.*")
_TAG = re.compile(r"[nvajr]|noun|verb|adj(ective)?|adv(erb)?|[A-Z][A-Z\d$;:.|+-]*|.*\w=\w.*")
_ARROW = re.compile(r"\s*(?:-+>|=>|→|=|:\s)\s*")

# Column names. The first kind is unlikely to be a target, so it heads even a plain list.
_LIST_NAME = re.compile(r"((target|head|key|stop|function)[ _-]?)?words?( ?list)?|lemma(s|ta)?")
_WORD_NAME = re.compile(rf"{_LIST_NAME.pattern}|(target|term|item|token|type|form|phrase)s?")
_OTHER_NAME = re.compile(r"freq\w*|counts?|rank|range|n|no|id|pos|tag|score|total|hits|notes?")
_LEMMA_NAME = re.compile(r"lemma(s|ta)?|(head ?word|lexeme|(base|dictionary)( ?form)?|stem|root)s?")
_FORM_NAME = re.compile(r"((word|surface|inflected|full)[ _-]?)?forms?|(word|token|inflection)s?")


def read_words(path: str | Path, *, language: str = "en") -> list[str]:
    """Read the words and phrases of a list, each once, without header, comments, counts or ranks.

    Numbers are counts or ranks when they have a column of their own or nearly every line has one,
    so "catch 22" among plain words is a phrase. `language` helps to guess a legacy encoding.
    """
    lines = _content_lines(path, language)
    if separator := _separator(lines):
        words = _words_of_table(_cells(lines, separator), separator, path)
    else:
        words = _words_of_lines(lines, path)
    if not (words := list(dict.fromkeys(filter(None, map(_unquoted, words))))):
        raise WsiError(f"{path} is empty. Put a word on each line.")
    return words


def read_forms(path: str | Path, *, language: str = "en") -> dict[str, str]:
    """Read each form's lemma from a table of the two, or from lines like `go -> goes, went`.

    Without a header, the lemmas are in the column that repeats itself, or that the lemmatiser of
    `language` leads to. Of several lemmas for one form, the first counts.
    """
    lines = _content_lines(path, language)
    arrows = [sides for line in lines if len(sides := _ARROW.split(line, maxsplit=1)) == 2]
    if arrows and _is_most([not re.search(r"\w[\t,;]+\w", left) for left, _ in arrows]):
        # Some lists give a lemma's frequency: go/120.
        rows = [[re.sub(r"/\d+$", "", left), *re.split("[\t,;|]", rest)] for left, rest in arrows]
        rows = [list(map(_unquoted, row)) for row in rows]
    else:
        arrows, separator = [], _separator(lines)
        rows = _cells(lines, separator) if separator else [line.split() for line in lines]
    pairs = _pairs_by_header(rows)
    if pairs is None:
        pairs = _pairs_without_header(rows, path, Language(language), has_arrows=bool(arrows))
    lemmas: dict[str, str] = {}
    ambiguous = {form for form, lemma in pairs if lemmas.setdefault(form, lemma) != lemma}
    if not lemmas:
        raise WsiError(f"{path} holds no forms. Put a form, a tab and its lemma on each line.")
    if ambiguous:
        several = f"{counted(len(ambiguous), 'form')}, such as '{plain(min(ambiguous))}'"
        log.warning("%s gives several lemmas for %s. The first counts.", path, several)
    return lemmas


def _content_lines(path: str | Path, language: str) -> list[str]:
    """The lines that hold something other than a comment."""
    with open_text(path, language=language) as text:
        lines = [_COMMENT.sub("", line.replace("\ufeff", "")).strip(" \xa0\n") for line in text]
    return [_LIST_MARK.sub("", line) for line in lines if re.search(r"\w", line)]


def _separator(lines: list[str]) -> str | None:
    """The character between cells, if any line has two. A comma within a number is none."""
    bare = [re.sub(r'"[^"]*"|(?<=\s)\d+(,\d+)+$', "x", line) for line in lines]
    uses = {sign: sum(sign in line.strip(sign) for line in bare) for sign in "\t;|,"}
    most = max(uses.values())
    return next((sign for sign, n in uses.items() if n and 2 * n >= most), None)


def _cells(lines: list[str], separator: str) -> list[Row]:
    # Line by line, so that a stray quote swallows no other.
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return [list(map(_unquoted, row)) for row in rows]


def _unquoted(cell: str) -> str:
    cell = " ".join(cell.split()).strip(' ,;:|"“”„[]')
    return cell[1:-1] if re.fullmatch("['‘].+['’]", cell) else cell


def _is_most(flags: Sequence[object]) -> bool:
    return sum(map(bool, flags)) >= _LAYOUT_SHARE * len(flags) > 0


def _column(rows: list[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place]]


def _find_name(row: Row, name: re.Pattern[str]) -> int | None:
    return next((n for n, cell in enumerate(row) if name.fullmatch(cell.lower())), None)


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _without_titles(rows: list[Row]) -> list[Row]:
    """Drop the titles above the first row with two cells, if most rows from there on have two."""
    is_wide = [sum(map(bool, row)) > 1 for row in rows]
    start = is_wide.index(True) if any(is_wide) else 0
    are_titles = all(" " in "".join(row) for row in rows[:start])
    return rows[start:] if are_titles and _is_most(is_wide[start:]) else rows


def _words_of_table(rows: list[Row], separator: str, path: str | Path) -> list[str]:
    rows = _without_titles(rows)
    if len(rows) > 1 and rows[-1][0] in ("Total", "TOTAL") and _has_number(rows[-1]):
        rows = rows[:-1]
    for number, row in enumerate(rows[:_TITLE_LINES]):
        place = _find_name(row, _LIST_NAME)
        if place is None and (number == 0 or _find_name(row, _OTHER_NAME) is not None):
            place = _find_name(row, _WORD_NAME)
        if _has_number(row) or (len(rows) == 1 and _find_name(row, _OTHER_NAME) is None):
            break
        if place is not None and (number == 0 or sum(map(bool, row)) > 1):
            body = [other for other in rows[number + 1 :] if other != row]
            return _column(body, place)
    numbered = list(map(_has_number, rows))
    if any(numbered):
        # A header in any language shows by having no number where the rows have one.
        start = numbered.index(True)
        names = [cell for cell in rows[start - 1] if cell and not _NO_COUNT.fullmatch(cell.lower())]
        if start and all(numbered[start:]) and len(names) > 1:
            rows = rows[start:]
    elif len(rows) == 1 or (separator in ",;" and len({len(row) for row in rows}) > 1):
        return [cell for row in rows for cell in row]
    columns = (_column(rows, place) for place in range(max(map(len, rows))))
    texts = [c for c in columns if c and not _is_most(list(map(_NUMBER.fullmatch, c)))]
    if len(texts) > 1:
        log.warning("%s has no header 'word'. Its first column of text is read.", path)
    return texts[0] if texts else []


def _words_of_lines(lines: list[str], path: str | Path) -> list[str]:
    lines = [line for line in lines if not line.endswith(":")]
    for number, line in enumerate(lines[:-1][:_TITLE_LINES]):
        if all(" " in title for title in lines[:number]) and _is_header(line, lines[-1], path):
            log.warning("%s: '%s' is taken for a header.", path, plain(line))
            lines = lines[number + 1 :]
            break
    rows = [re.findall(r'"[^"]*"|\S+', line) for line in lines]
    if _is_most([len(row) > _LONGEST_PHRASE and not _has_number(row) for row in rows]):
        return [word for row in rows for word in row]
    if _is_most(numbered := [len(row) > 1 and _has_number(row) for row in rows]):
        start = numbered.index(True)
        body = rows[start:] if all(len(row) > 1 for row in rows[:start]) else rows
        words = [" ".join(row) for row in _without_counts(body)]
        # "Apollo 11" and "Apollo 13" are two phrases, not one word counted twice.
        if len(set(words)) > max(1, len(words) / 2):
            log.warning("%s: its numbers are taken for counts. Quote a phrase with a number.", path)
            return words
    return lines


def _is_header(line: str, last: str, path: str | Path) -> bool:
    line = _unquoted(line)
    names = line.lower().split()
    if _LIST_NAME.fullmatch(line.lower()):
        return True
    if len(names) > 1:
        has_both = all(_find_name(names, kind) is not None for kind in (_WORD_NAME, _OTHER_NAME))
        return has_both and _has_number(last.split())
    stands_out = line[:1].isupper() and last.islower()
    is_table = Path(path).suffix.lower() in (".csv", ".tsv")
    return bool(_WORD_NAME.fullmatch(line.lower())) and (stands_out or is_table)


def _without_counts(rows: list[Row]) -> list[Row]:
    """Strip the leading ranks, and the trailing counts and tags, that most rows have."""
    for end, rest, kinds in ((0, slice(1, None), [_NUMBER]), (-1, slice(-1), [_NUMBER, _TAG])):
        while True:
            spare = [len(row) > 1 and any(k.fullmatch(row[end]) for k in kinds) for row in rows]
            if not _is_most(spare):
                break
            rows = [row[rest] if cut else row for row, cut in zip(rows, spare, strict=True)]
    return rows


def _pairs_by_header(rows: list[Row]) -> list[tuple[str, str]] | None:
    """Return the (form, lemma) pairs, or None if no header names the two columns."""
    for number, header in enumerate(rows[:_TITLE_LINES]):
        form, lemma = _find_name(header, _FORM_NAME), _find_name(header, _LEMMA_NAME)
        if form is None or lemma is None:
            continue
        last = None if form == len(header) - 1 else form + 1  # Forms may run on past the header.
        return [
            (each, row[lemma])
            for row in rows[number + 1 :]
            if row != header and lemma < len(row) and row[lemma]
            for each in _split_commas(row[form:last])
        ]
    return None


def _split_commas(cells: Row) -> list[str]:
    return [form for cell in cells for part in cell.split(",") if (form := part.strip())]


def _pairs_without_header(
    rows: list[Row], path: str | Path, language: Language, *, has_arrows: bool
) -> list[tuple[str, str]]:
    rows = _without_titles(rows)
    if not has_arrows and rows:
        columns = [_column(rows, place) for place in range(max(map(len, rows)))]
        places = [n for n, c in enumerate(columns) if not _is_most([*map(_NUMBER.fullmatch, c)])]
        words = [n for n in places if not _is_most([*map(_TAG.fullmatch, columns[n])])]
        places = words if len(words) > 1 else places  # Words in capitals look like tags.
        rows = [[row[n] for n in places if n < len(row)] for row in rows]
    rows = [[row[0], *rest] for row in rows if row and row[0] and (rest := _split_commas(row[1:]))]
    pairs = [(row[0], other) for row in rows for other in row[1:]]
    if not pairs:
        return []
    evidence = _lemma_columns(pairs, language)
    if has_arrows and evidence != {1}:
        evidence = {0}
    if len(evidence) != 1:
        left, right = next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
        raise WsiError(
            f"{path} does not show whether '{left}' or '{right}' is the lemma. "
            "Add a first line that names the columns 'form' and 'lemma'."
        )
    return pairs if evidence == {1} else [(form, lemma) for lemma, form in pairs]


def _lemma_columns(pairs: list[tuple[str, str]], language: Language) -> set[int]:
    """Return the columns (0, 1) that hold lemmas, by the lemmatiser or by repeated values."""
    pairs = list(dict.fromkeys(pairs))
    sample = [pair for pair in pairs[:: len(pairs) // 1000 + 1] if fold(pair[0]) != fold(pair[1])]
    votes = Counter(
        side
        for pair in sample
        for side in (0, 1)
        if fold(language.lemma(pair[1 - side])) == fold(pair[side])
    )
    repeats = Counter({side: len(pairs) - len({pair[side] for pair in pairs}) for side in (0, 1)})
    return {side for n in (votes, repeats) for side in (0, 1) if n[side] > 2 * n[1 - side]}
