"""The different ways to write one word, and the spelling under which they are compared."""

import re
import unicodedata
from collections.abc import Mapping

# Soft hyphen, zero-width space, joiners, direction marks, word joiner and byte order mark.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
HYPHENS = "-\u2010\u00ad¬"  # Text from OCR often ends a line with the last of these.

_NO_PART_OF_A_WORD = re.compile(
    rf"[{HYPHENS}]\s*\n\s*|[{INVISIBLE}]"
    "|(?<=[\u0400-\u04ff])[\u0300\u0301]"  # Stress marks in Cyrillic.
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"  # Hebrew points and accents.
    "|[\u064b-\u0652\u0670\u0640]"  # Arabic vowel marks, and the stroke that stretches a word.
)
_SAME_SIGN = str.maketrans("’ʼ‘´\u2010\u2011׳״", "''''--'\"")
# Letters that writers of a language use in place of each other.
_SAME_LETTER: dict[str, Mapping[int, int | str]] = {
    "fa": str.maketrans("يىك", "ییک"),
    "fr": str.maketrans({"œ": "oe"}),
    "la": str.maketrans("āēīōūȳăĕĭŏŭ", "aeiouyaeiou"),
    "ro": str.maketrans("şţ", "șț"),
    "ru": str.maketrans("ёѐѝ", "ееи"),
}
DOTLESS_I = ("az", "tr")


def fold(word: str) -> str:
    """Remove letter case, and write each accent in one way."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).casefold()


def plain_spelling(form: str) -> str:
    """Write a token as a dictionary would, apart from its letter case.

    >>> [plain_spelling(form) for form in ("ﬁelds", "settle-\\nment", "haven’t")]
    ['fields', 'settlement', "haven't"]
    """
    if form.isascii() and "\n" not in form:
        return form
    if form[:1].isalpha():  # Signs stay as they are, or "™" would become a word.
        form = unicodedata.normalize("NFKC", form)
    return _NO_PART_OF_A_WORD.sub("", form).translate(_SAME_SIGN) or form


def lower_case(word: str, language: str) -> str:
    """In Turkish, the small letter of I is ı, and that of İ is i."""
    if language in DOTLESS_I:
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()


def folded_spelling(form: str, language: str) -> str:
    """The spelling that all ways to write a word have in common.

    >>> [folded_spelling(*pair) for pair in (("IŞIK", "tr"), ("за́мок", "ru"), ("Cœur", "fr"))]
    ['ışık', 'замок', 'coeur']
    """
    folded = fold(lower_case(plain_spelling(form), language))
    return folded.translate(_SAME_LETTER[language]) if language in _SAME_LETTER else folded
