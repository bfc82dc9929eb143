"""Tokens that are more than a run of letters: addresses, contractions and broken words.

The compiled scanner cuts at every sign. The few places where that is wrong are found with array
operations, and only those are looked at with regular expressions.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np

from wsi.corpus.text import scanner as scanning
from wsi.corpus.text.language import HYPHENS, INVISIBLE

Spans = tuple[np.ndarray, np.ndarray]  # The bytes at which tokens start, and at which they end.

WITHOUT_SPACES = ("bo", "ja", "km", "lo", "my", "th", "yue", "zh")
# Thai, Lao, Tibetan and Burmese; Khmer; kana; Chinese characters.
_UNSPACED_SCRIPTS = (
    *(range(0x0E00, 0x10A0), range(0x1780, 0x1800), range(0x3040, 0x3100)),
    *(range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x32400)),
)
_DOMAINS = ("com", "org", "net", "edu", "gov", "co.", "info")
_PATH = r"""[^\s<>"\u2018-\u201f\u3000-\u9fff\uff00-\uffef]*[\w/]"""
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


def token_spans(
    data: np.ndarray, bounds: np.ndarray, language: str, is_word: Callable[[str], bool]
) -> Spans:
    """Tokenise UTF-8 text.

    Args:
        data: Documents, each followed by a line feed.
        bounds: The byte at which each document starts, and at which the last one ends.
        language: The language's code.
        is_word: Whether the language's dictionary has a word.
    """
    if language in WITHOUT_SPACES:
        starts, ends = _words_or_characters(data, bounds)
    else:
        starts, ends = scanning.token_spans(data, INVISIBLE)
    if not len(starts):
        return starts, ends
    spans = [*_with_inner_signs(data, starts), *_broken_words(data, starts, ends, bounds, is_word)]
    return _joined(starts, ends, np.array(spans, np.int32)) if spans else (starts, ends)


def _words_or_characters(data: np.ndarray, bounds: np.ndarray) -> Spans:
    """A document keeps its words if they are set apart by spaces, and else is cut at characters."""
    words = scanning.token_spans(data)
    characters = scanning.token_spans(data, single=_UNSPACED_SCRIPTS)
    spaces = np.flatnonzero((data[1:-1] == ord(" ")) & (data[:-2] > 127) & (data[2:] > 127))
    counts = [np.diff(np.searchsorted(places, bounds)) for places in (spaces, characters[0])]
    is_spaced = 7 * counts[0] > counts[1]
    pairs = np.hstack(
        [
            np.array(spans)[:, is_spaced[np.searchsorted(bounds, spans[0], "right") - 1] == wanted]
            for spans, wanted in ((words, True), (characters, False))
        ]
    )
    starts, ends = np.ascontiguousarray(pairs[:, np.argsort(pairs[0])])
    return starts, ends


def _with_inner_signs(data: np.ndarray, starts: np.ndarray) -> Iterator[tuple[int, int]]:
    """The bytes of each match of `_ONE_TOKEN`."""
    text, done = data.data, 0
    for sign in _suspect_signs(data, starts).tolist():
        if sign < done:
            continue
        before = bytes(text[max(sign - 200, done) : sign])[::-1]
        start = sign - _length_of_run(before)
        done = sign + _length_of_run(bytes(text[sign : sign + _LONGEST_ADDRESS]))
        run = bytes(text[start:done]).decode("utf-8", "surrogateescape")
        for match in _ONE_TOKEN.finditer(run):
            low, high = (len(run[:at].encode("utf-8", "surrogateescape")) for at in match.span())
            yield start + low, start + high


def _length_of_run(text: bytes) -> int:
    match = _UP_TO_A_SPACE.match(text)
    return match.end() if match else 0


def _suspect_signs(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The signs around which `_ONE_TOKEN` may match."""
    is_opening = np.isin(np.arange(256), list(b".:@'\"\xc2\xd7\xe2"))  # Or the bytes of · ״ ’
    at = starts[is_opening.take(data.take(starts))]
    at = at[data[at - 1] > ord(" ")]
    at = at[data[at + 1] > ord(" ")]

    def reads(text: str, offset: int = 0) -> np.ndarray:
        places = enumerate(text.encode(), offset)
        same = [data.take(at + step, mode="clip") | 32 == byte | 32 for step, byte in places]
        return np.asarray(np.all(same, axis=0))

    is_suspect = reads("://") | reads("www.", -3) | reads("@") | reads("l·l", -1)
    is_suspect |= reads("n't", -1) | reads("n’t", -1) | (data[at - 1] > 127) & ~reads(".")
    for domain in _DOMAINS:
        is_suspect |= reads(f".{domain}")
    return np.asarray(at[is_suspect])


def _broken_words(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    is_word: Callable[[str], bool],
) -> Iterator[tuple[int, int]]:
    """The bytes of each word that a hyphen divides at the end of a line."""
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


def _joined(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> Spans:
    """Make one token of all that each span of bytes touches."""
    first = np.searchsorted(ends, spans[:, 0].copy(), "right")
    sizes = np.maximum(np.searchsorted(starts, spans[:, 1].copy()) - first - 1, 0)
    inner = np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return np.delete(starts, inner + 1), np.delete(ends, inner)
