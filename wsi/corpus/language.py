"""What wsi knows of a language: its lemmas, its function words, and whether a text is in it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from wsi.corpus import english
from wsi.errors import WsiError

if TYPE_CHECKING:
    from simplemma import Lemmatizer

_ALIASES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_STOP_LISTS = {"nb": "no", "nn": "no", "hbs": "hr"}
_LONGEST_WORD = 60


def fold(word: str) -> str:
    """The spelling under which words are compared: no case, and one way to write an accent."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).casefold()


def lemmatised_languages() -> list[str]:
    """The codes of the languages that need no extra."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return sorted(SUPPORTED_LANGUAGES)


@dataclass(frozen=True)
class Language:
    """A language, by its ISO 639 code. `en-GB`, `DE`, `no` and `Italian` are understood too."""

    code: str = "en"

    def __post_init__(self) -> None:
        given = self.code.strip().lower()
        if len(given) > 3:
            given = next((code for code, name in _names().items() if name.lower() == given), given)
        code = re.split("[-_]", given)[0]
        object.__setattr__(self, "code", _ALIASES.get(code, code))

    @property
    def has_lemmas(self) -> bool:
        return _lemmatizer(self.code) is not None

    @property
    def capitalises_nouns(self) -> bool:
        return self.code in ("de", "lb")

    def lemma(self, form: str) -> str:
        """The dictionary form. Case matters: German *Schloss* is a noun and *schloss* a verb."""
        lemmatizer = _lemmatizer(self.code)
        if lemmatizer is None or not 0 < len(form) <= _LONGEST_WORD or not form[0].isalpha():
            return form
        lemma = lemmatizer.lemmatize(form, self.code)
        if self.code == "en" and lemma != form:
            return english.LEMMAS_OF_FORMS.get(
                form.lower(), english.MENDED_LEMMAS.get(lemma, lemma)
            )
        return lemma

    def function_words(self) -> frozenset[str]:
        """Folded function words; none for a language that has no list."""
        if self.code == "en":
            return frozenset(english.FUNCTION_WORDS.split())
        import stopwordsiso

        return frozenset(map(fold, stopwordsiso.stopwords(_STOP_LISTS.get(self.code, self.code))))

    def require_lemmas(self) -> None:
        if not self.has_lemmas:
            raise WsiError(
                f"There are no lemmas for the language '{self.code}'. Give a spaCy model with "
                f"--spacy, or choose from: {', '.join(lemmatised_languages())}."
            )

    def check(self, sample: str) -> None:
        """Refuse text that is plainly in another language. Jargon and mixed text pass."""
        words = re.findall(r"[^\W\d_]{2,}", sample)
        words = words[:: len(words) // 1000 + 1]
        if sum(map(len, words)) < 100 or (known := self._share_known(words)) > 0.7:
            return
        import py3langid

        other = Language(py3langid.classify(" ".join(words))[0])
        if other.has_lemmas:
            plain, remedy = other._share_known(words) > max(0.7, known + 0.2), ""
        else:
            foreign_script = sum(word.isascii() for word in words) < len(words) / 2
            plain, remedy = known < 0.2 and foreign_script, " and a spaCy model (--spacy)"
        if plain and other != self:
            raise WsiError(
                f"The text looks like {other.name}, not {self.name}. "
                f"Use --language {other.code}{remedy}."
            )

    @property
    def name(self) -> str:
        return _names().get({"hbs": "sh"}.get(self.code, self.code), self.code)

    def _share_known(self, words: list[str]) -> float:
        from simplemma import is_known

        return sum(is_known(word, self.code) for word in words) / len(words)


@cache
def _names() -> dict[str, str]:
    """The English name of each code."""
    from babel import Locale

    return dict(Locale("en").languages)


@cache
def _lemmatizer(code: str) -> "Lemmatizer | None":
    from simplemma import Lemmatizer

    return Lemmatizer(cache_max_size=0) if code in lemmatised_languages() else None
