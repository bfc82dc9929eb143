"""Where tokens end, and which line ends close a passage.

The compiled scanner cuts at every sign. That is wrong for addresses, contractions and words broken
at a line end. Array operations find those few places, and regular expressions look at just them.

A line end closes a passage unless the document is hard-wrapped, which `line_wrapping` judges.
"""

import re
import string
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wsi.corpus.text import scanner
from wsi.corpus.text.language import HYPHENS, INVISIBLE, FirstAnalysis, Language

Spans = tuple[np.ndarray, np.ndarray]  # The bytes at which tokens start, and at which they end.

WITHOUT_SPACES = ("bo", "ja", "km", "lo", "my", "th", "yue", "zh")
# Thai, Lao, Tibetan and Burmese; Khmer; kana; Chinese characters.
_UNSPACED_SCRIPTS = (
    *(range(0x0E00, 0x10A0), range(0x1780, 0x1800), range(0x3040, 0x3100)),
    *(range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x32400)),
)
_DOMAINS = ("com", "org", "net", "edu", "gov", "co.", "info")
_PATH = r"""[^\s<>"\u2018-\u201f\u3000-\u9fff\uff00-\uffef]*[\w/]"""
# Text that is one token although it holds signs.
_ONE_TOKEN = re.compile(
    rf"""(?ix)
    \b(?:(?:https?|ftp)://|www\.){_PATH}
    | (?<![a-z\d_.+-])[a-z\d_.+-]++@[a-z\d-]++(?:\.[a-z\d-]++)+
    | (?<![a-z\d.-])(?:[a-z\d-]++\.)+(?-i:com|org|net|edu|gov|info|co\.[a-z]{{2}})\b
      (?:\.[a-z]{{2}}\b)?(?:/{_PATH})?
    | n['’]t\b
    | [бпвмфрзткгхд]['’][яюєїеёі]  # Ukrainian and Belarusian м'яч
    | l·l  # Catalan col·legi
    | [א-ת][״׳"'][א-ת]  # Hebrew abbreviations and borrowed sounds
    """
)
IS_ADDRESS = r"://|^www\.|.@.|[a-z\d]\.[a-z]{2}"  # For a word that is already one token.
_LONGEST_ADDRESS = 2000
_UP_TO_A_SPACE = re.compile(rb"\S*")
_LINE_END = re.compile(rf"([^\W\d_]+)([{HYPHENS}])[^\S\n]*\n\n?[^\S\n]*([^\W\d_]+)")

# Wrapping is judged on some samples of this length from across a document.
_SAMPLE_CHARACTERS, _SAMPLES = 2000, 10
_MIN_MARGIN, _MAX_MARGIN = 25, 160  # The line lengths at which people wrap text.
_IN_RULE = string.punctuation + string.whitespace  # As in `scanner.cut_passages`.
_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")

LinePair = tuple[str, str]  # Two lines in a row.


def token_spans(data: np.ndarray, bounds: np.ndarray, language: Language) -> Spans:
    """Tokenise UTF-8 text, and return the bytes at which the tokens start and end.

    Args:
        data: Documents, each followed by a line feed.
        bounds: The byte at which each document starts, and at which the last one ends.
        language: Decides how text without spaces and words broken at a line end are treated.
    """
    if isinstance(language, FirstAnalysis):
        return scanner.token_spans(data)
    if language.code in WITHOUT_SPACES:
        starts, ends = _words_or_characters(data, bounds)
    else:
        starts, ends = scanner.token_spans(data, INVISIBLE)
    if not len(starts):
        return starts, ends
    spans = [*_inner_signs(data, starts), *_broken_words(data, starts, ends, bounds, language)]
    return _join_spans(starts, ends, np.array(spans, np.int32)) if spans else (starts, ends)


def _words_or_characters(data: np.ndarray, bounds: np.ndarray) -> Spans:
    """Tokenise a script without spaces by character, except in documents that space their words."""
    words = scanner.token_spans(data)
    characters = scanner.token_spans(data, single=_UNSPACED_SCRIPTS)
    spaces = np.flatnonzero((data[1:-1] == ord(" ")) & (data[:-2] > 127) & (data[2:] > 127))
    counts = [np.diff(np.searchsorted(places, bounds)) for places in (spaces, characters[0])]
    is_spaced = 7 * counts[0] > counts[1]  # More than one space for seven characters.
    pairs = np.hstack(
        [
            np.array(spans)[:, is_spaced[np.searchsorted(bounds, spans[0], "right") - 1] == wanted]
            for spans, wanted in ((words, True), (characters, False))
        ]
    )
    starts, ends = np.ascontiguousarray(pairs[:, np.argsort(pairs[0])])
    return starts, ends


def _inner_signs(data: np.ndarray, starts: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the start and end byte of each match of `_ONE_TOKEN`."""
    text, done = data.data, 0
    for sign in _candidate_signs(data, starts).tolist():
        if sign < done:
            continue
        before = bytes(text[max(sign - 200, done) : sign])[::-1]
        start = sign - _bytes_before_space(before)
        done = sign + _bytes_before_space(bytes(text[sign : sign + _LONGEST_ADDRESS]))
        run = bytes(text[start:done]).decode("utf-8", "surrogateescape")
        for match in _ONE_TOKEN.finditer(run):
            low, high = (len(run[:at].encode("utf-8", "surrogateescape")) for at in match.span())
            yield start + low, start + high


def _bytes_before_space(text: bytes) -> int:
    match = _UP_TO_A_SPACE.match(text)
    return match.end() if match else 0


def _candidate_signs(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the bytes of the signs around which `_ONE_TOKEN` may match."""
    is_opening = np.isin(np.arange(256), list(b".:@'\"\xc2\xd7\xe2"))  # The last three start · ״ ’
    at = starts[is_opening.take(data.take(starts))]
    at = at[data[at - 1] > ord(" ")]
    at = at[data[at + 1] > ord(" ")]

    def spells(text: str, offset: int = 0) -> np.ndarray:
        places = enumerate(text.encode(), offset)
        same = [data.take(at + step, mode="clip") | 32 == byte | 32 for step, byte in places]
        return np.asarray(np.all(same, axis=0))

    is_candidate = spells("://") | spells("www.", -3) | spells("@") | spells("l·l", -1)
    is_candidate |= spells("n't", -1) | spells("n’t", -1) | (data[at - 1] > 127) & ~spells(".")
    for domain in _DOMAINS:
        is_candidate |= spells(f".{domain}")
    return np.asarray(at[is_candidate])


def _broken_words(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, bounds: np.ndarray, language: Language
) -> Iterator[tuple[int, int]]:
    """Yield the start and end byte of each word that a hyphen divides at the end of a line."""
    is_word = language.is_word
    line_ends = np.setdiff1d(np.flatnonzero(data == ord("\n")), bounds - 1, assume_unique=True)
    following = np.searchsorted(starts, line_ends.astype(starts.dtype))
    following = np.unique(following[(following > 0) & (following < len(starts))])
    last_bytes = [hyphen.encode()[-1] for hyphen in HYPHENS]
    is_sign = np.isin(data[ends[following - 1] - 1], last_bytes) & (following > 1)
    is_soft = data[ends[following - 1]] == "\u00ad".encode()[0]
    firsts = (following - 1 - is_sign)[is_sign | is_soft]
    spans = np.column_stack([starts[firsts], ends[following[is_sign | is_soft]]])
    documents = np.searchsorted(bounds, spans, "right")
    for start, end in spans[documents[:, 0] == documents[:, 1]].tolist():
        if match := _LINE_END.fullmatch(data[start:end].tobytes().decode()):
            head, hyphen, tail = match.groups()
            is_compound = (is_word(head) and is_word(tail)) or tail[0].isupper() or len(head) < 2
            if hyphen == "\u00ad" or is_word(head + tail) or not is_compound:
                yield start, end


def _join_spans(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> Spans:
    """Make one token of all that each span of bytes touches."""
    first = np.searchsorted(ends, spans[:, 0].copy(), "right")
    sizes = np.maximum(np.searchsorted(starts, spans[:, 1].copy()) - first - 1, 0)
    inner = np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return np.delete(starts, inner + 1), np.delete(ends, inner)


def line_wrapping(text: str) -> int:
    """Return 1 if a text's lines are wrapped, 2 if it is also double-spaced, and otherwise 0.

    That is the number of line feeds in a row that do not end a passage.
    """
    sample = text if len(text) <= _SAMPLE_CHARACTERS * _SAMPLES else _sample(text)
    if sample.count("\n") <= len(sample) / _MAX_MARGIN:
        return 0
    return 2 if _is_double_spaced(sample) else int(_lines_are_full(sample))


def _is_double_spaced(sample: str) -> bool:
    """Whether an empty line follows each full line, even in the middle of a sentence."""
    if not _EMPTY_LINE.search(sample):
        return False
    lines = [line.strip() for line in sample.split("\n")]
    if sum(map(all, pairwise(lines))) > sum(map(bool, lines)) / 10:
        return False
    breaks = list(pairwise(filter(None, lines)))
    run_on = sum(line[-1] not in ".!?" and not after[0].isupper() for line, after in breaks)
    return run_on >= max(2, len(breaks) / 3) and _lines_are_full(_EMPTY_LINE.sub("\n", sample))


def _lines_are_full(sample: str) -> bool:
    """Whether the lines end because they are full, and not because a text does."""
    lines = [line.rstrip() if line.strip(_IN_RULE) else "" for line in sample.split("\n")]
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks:
        return False
    return _most_are_full(sample, lines, breaks) or _sentences_run_on(lines, breaks)


def _sample(text: str) -> str:
    """Join stretches from all over the text, since its opening may be a licence or contents."""
    step = len(text) // _SAMPLES
    starts = range((step - _SAMPLE_CHARACTERS) // 2, len(text) - _SAMPLE_CHARACTERS + 1, step)
    whole_lines = (text.find("\n", at, at + _MAX_MARGIN) + 1 or at for at in starts)
    return "\n\n".join([text[at : at + _SAMPLE_CHARACTERS] for at in whole_lines])


def _most_are_full(sample: str, lines: list[str], breaks: list[LinePair]) -> bool:
    """Whether most lines reach the margin, as in wrapped text with long paragraphs."""
    if not _MIN_MARGIN <= (margin := _margin(lines)) <= _MAX_MARGIN:
        return False
    unfinished = [pair for pair in breaks if pair[0][-1] not in ".!?"]
    # A typist's margin is ragged, but then sentences end inside the lines.
    if len(re.findall(r"[.!?]\S? +\S", sample)) >= len(breaks) / 10:
        return _count_full(unfinished, margin - 3) > 0.55 * len(breaks)
    return _count_full(unfinished, max(map(len, lines))) > 0.8 * len(breaks)


def _sentences_run_on(lines: list[str], breaks: list[LinePair]) -> bool:
    """Whether sentences cross line ends, as in wrapped text with short paragraphs and headings.

    Paragraphs open with a capital, and a line that opens without one mostly follows a full one.
    """
    if sum(len(line) for line in lines if len(line) > 2 * _MAX_MARGIN) > sum(map(len, lines)) / 20:
        return False  # Whole paragraphs stand on one line, too.
    openings = [
        line.lstrip(_IN_RULE)[:1] for above, line in pairwise(["", *lines]) if line and not above
    ]
    run_on = [pair for pair in breaks if pair[1].lstrip()[0].islower()]
    capitals = sum(map(str.isupper, openings))
    if capitals < max(3, len(openings) / 2) or len(run_on) < max(3, len(breaks) / 5):
        return False
    margin = _margin([line for line, _ in run_on])
    unfinished = [pair for pair in run_on if pair[0][-1] not in ".!?"]
    are_full = _count_full(unfinished, margin - 10) > 0.6 * len(run_on)
    return _MIN_MARGIN <= margin <= _MAX_MARGIN and are_full


def _margin(lines: list[str]) -> int:
    widths = sorted(len(line) for line in lines if line)
    return widths[len(widths) * 9 // 10]


def _count_full(breaks: list[LinePair], margin: int) -> int:
    """Count the lines that have no room for the first word of the next."""
    return sum(len(line) + 1 + len(after.split(None, 1)[0]) > margin for line, after in breaks)
