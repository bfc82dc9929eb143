"""What wsi knows of a language: its lemmas, its function words, and whether a text is in it."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, ClassVar

from wsi.errors import WsiError

if TYPE_CHECKING:
    from simplemma import Lemmatizer

# Soft hyphen, zero-width space, joiners, direction marks, word joiner and byte order mark.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
HYPHENS = "-\u2010\u00ad¬"  # Text from OCR often ends a line with the last of these.

_IGNORED_IN_WORDS = re.compile(
    rf"[{HYPHENS}]\s*\n\s*|[{INVISIBLE}]"
    "|(?<=[\u0400-\u04ff])[\u0300\u0301]"  # Stress marks in Cyrillic.
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"  # Hebrew points and accents.
    "|[\u064b-\u0652\u0670\u0640]"  # Arabic vowel marks, and the stroke that stretches a word.
)
_SIGN_VARIANTS = str.maketrans("’ʼ‘´\u2010\u2011׳״", "''''--'\"")
# Letters that writers of a language use in place of each other.
_LETTER_VARIANTS: dict[str, Mapping[int, int | str]] = {
    "fa": str.maketrans("يىك", "ییک"),
    "fr": str.maketrans({"œ": "oe"}),
    "la": str.maketrans("āēīōūȳăĕĭŏŭ", "aeiouyaeiou"),
    "ro": str.maketrans("şţ", "șț"),
    "ru": str.maketrans("ёѐѝ", "ееи"),
}
DOTLESS_I = ("az", "tr")  # The languages in which I and i are different letters.
# Codes under which simplemma and our lists file a language.
_ALIASES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_LONGEST_WORD = 60  # A longer form is not lemmatised.


def fold(word: str) -> str:
    """Case-fold a word, and write each accented letter in its composed form."""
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
    return _IGNORED_IN_WORDS.sub("", form).translate(_SIGN_VARIANTS) or form


def lemmatised_languages() -> list[str]:
    """Return the codes of the languages that simplemma has lemmas for."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return sorted(SUPPORTED_LANGUAGES)


@dataclass(frozen=True)
class Language:
    """A language, by its ISO 639 code. `en-GB`, `DE`, `no` and `Italian` are understood too.

    Attributes:
        own_forms: The user's lemmas, as lines of a form, a tab and its lemma.
        own_function_words: The user's function words, one on each line, in place of ours.
    """

    code: str = "en"
    own_forms: str = field(default="", repr=False)
    own_function_words: str = field(default="", repr=False)
    # The version of the analysis, which runs record: see `FirstAnalysis`.
    analysis: ClassVar[int] = 2

    def __post_init__(self) -> None:
        given = self.code.strip().lower()
        if len(given) > 3:
            given = next((code for code, name in _names().items() if name.lower() == given), given)
        code = re.split("[-_]", given)[0]
        object.__setattr__(self, "code", _ALIASES.get(code, code))

    @property
    def has_lemmas(self) -> bool:
        """Whether simplemma has a dictionary of the language."""
        return _lemmatizer(self.code) is not None

    @property
    def capitalises_nouns(self) -> bool:
        """Whether letter case tells a noun from another word, as in German."""
        return self.code in ("de", "lb")

    @property
    def has_tagger(self) -> bool:
        """Whether wsi has a part-of-speech tagger for the language."""
        return self.code == "en"

    def fold(self, word: str) -> str:
        """Return the spelling under which this language's words are compared.

        >>> Language("tr").fold("IŞIK"), Language("ru").fold("за́мок"), Language("fr").fold("Cœur")
        ('ışık', 'замок', 'coeur')
        """
        word = plain_spelling(word)
        if self.code in DOTLESS_I:  # The small letter of I is ı, and that of İ is i.
            word = word.replace("I", "ı")
        word = fold(word.replace("İ", "i").lower())
        return (
            word.translate(_LETTER_VARIANTS[self.code]) if self.code in _LETTER_VARIANTS else word
        )

    def is_word(self, form: str) -> bool:
        """Whether the language's dictionary has the form."""
        from simplemma import is_known

        return self.has_lemmas and is_known(form, self.code)

    def is_headword(self, word: str) -> bool:
        """Whether a folded form is a word in its own right, as *saw* is and *went* is not."""
        if not self.has_tagger:
            return False
        from wsi.corpus.text.pos_tagger import english_tagger

        entry = english_tagger().entries.get(word)
        return entry is not None and entry.own_tags > 0

    def lemma(self, form: str, tag: str | None = None) -> str:
        """Return a form's lemma. Case matters: German *Schloss* is a noun and *schloss* a verb.

        `tag` is what the language's tagger gave the form in its context, if anything.
        """
        if self.own_forms and (own := self._own_lemmas.get(self.fold(form))):
            return own
        plain = plain_spelling(form)
        if self.has_tagger:
            from wsi.corpus.text.english import lemma

            return lemma(plain, tag, self._dictionary_lemma)
        folded = self.fold(form)
        if plain != form or folded != fold(plain):  # The dictionary has one spelling or another.
            is_turkish = self.code in DOTLESS_I
            spellings = [folded] if is_turkish else [form, plain, folded]
            plain = max(
                spellings, key=lambda one: (self._dictionary_lemma(one) != one, one == plain)
            )
        found, listed = self._dictionary_lemma(plain), self._function_words
        # French "m" of "m'a" is no form of "mètre".
        return plain if folded in listed and self.fold(found) not in listed else found

    @cached_property
    def _function_words(self) -> frozenset[str]:
        return self.function_words()

    @cached_property
    def _own_lemmas(self) -> dict[str, str]:
        pairs = [line.split("\t") for line in self.own_forms.split("\n")]
        lemmas = {self.fold(lemma): lemma for _, lemma in pairs}
        return lemmas | {self.fold(form): lemma for form, lemma in pairs}

    def _dictionary_lemma(self, form: str) -> str:
        lemmatizer = _lemmatizer(self.code)
        if lemmatizer is None or not 0 < len(form) <= _LONGEST_WORD or not form[0].isalpha():
            return form
        lemma = lemmatizer.lemmatize(form, self.code)
        if self.code == "en" and lemma != form:
            from wsi.corpus.text.english import LEMMAS_OF_FORMS, MENDED_LEMMAS

            return LEMMAS_OF_FORMS.get(form.lower(), MENDED_LEMMAS.get(lemma, lemma))
        return lemma

    def function_words(self) -> frozenset[str]:
        """Return the folded function words, which are none if the language has no list."""
        if self.own_function_words:
            return frozenset(map(self.fold, self.own_function_words.split("\n")))
        return frozenset(map(self.fold, function_words(self.code)))

    def require_known(self) -> None:
        """Raise a `WsiError` if the code is no language's, and so most likely mistyped."""
        if not (self.has_lemmas or self.code in _names() or re.fullmatch("[a-z]{3}", self.code)):
            raise WsiError(
                f"There is no language '{self.code}'. Give its ISO 639 code or its English name. "
                f"These have lemmas: {', '.join(lemmatised_languages())}."
            )

    def check(self, sample: str) -> None:
        """Raise a `WsiError` if the text is plainly in another language.

        Jargon and mixed text pass.
        """
        words = re.findall(r"[^\W\d_]{2,}", sample)
        words = words[:: len(words) // 1000 + 1]
        if not self.has_lemmas or sum(map(len, words)) < 100:
            return
        if (known := self._share_known(words)) > 0.7:
            return
        import py3langid

        other = Language(py3langid.classify(" ".join(words))[0])
        if other.has_lemmas:
            is_other = other._share_known(words) > max(0.7, known + 0.2)
        else:
            foreign_script = sum(word.isascii() for word in words) < len(words) / 2
            is_other = known < 0.2 and foreign_script
        if is_other and other.code != self.code:
            raise WsiError(
                f"The text looks like {other.name}, not {self.name}. Use --language {other.code}."
            )

    @property
    def name(self) -> str:
        """The language's English name, or its code if that is unknown."""
        return _names().get({"hbs": "sh"}.get(self.code, self.code), self.code)

    def _share_known(self, words: list[str]) -> float:
        return sum(map(self.is_word, words)) / len(words)


class FirstAnalysis(Language):
    """The analysis of runs of formats 1 and 2, which they need in order to tag as they did.

    A token ends at every sign, a form has one lemma wherever it stands, and the function words are
    those of stopwordsiso.
    """

    analysis = 1

    @property
    def has_tagger(self) -> bool:
        """Never: this analysis had no tagger."""
        return False

    def fold(self, word: str) -> str:
        """Case-fold a word, and keep all other differences of spelling."""
        return fold(word)

    def lemma(self, form: str, tag: str | None = None) -> str:
        """Return the dictionary's lemma, whatever the tag."""
        return self._dictionary_lemma(form)

    def function_words(self) -> frozenset[str]:
        """Return the stop words of stopwordsiso or, for English, ours with the stems of *isn't*."""
        import stopwordsiso

        if self.code == "en":
            stems = "aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn"
            return super().function_words() | set(stems.split())
        code = {"nb": "no", "nn": "no", "hbs": "hr"}.get(self.code, self.code)
        return frozenset(map(fold, stopwordsiso.stopwords(code)))


@cache
def _names() -> dict[str, str]:
    """Return the English name of each language code."""
    lines = files(__package__).joinpath("language_names.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


@cache
def _lemmatizer(code: str) -> "Lemmatizer | None":
    from simplemma import Lemmatizer

    return Lemmatizer(cache_max_size=0) if code in lemmatised_languages() else None


@cache
def function_words(code: str) -> frozenset[str]:
    """Return our list of a language's function words, case-folded; empty if there is none."""
    for file in files(__package__).joinpath("function_word_lists").iterdir():
        if file.name == f"{code}.txt":
            lines = file.read_text("utf-8").casefold().splitlines()
            return frozenset(word for line in lines for word in line.partition("#")[0].split())
    return frozenset()
