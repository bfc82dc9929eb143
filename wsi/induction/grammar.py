"""Sort a word's usages into parts of speech, names and fixed expressions, before any clustering.

A usage's *class* is its part of speech (`n`, `v`, `a`, `r`, `x`, or empty without tags), `NAME`, or
an expression, written with `~` for the word: `~ out`, `on ~`. Expressions are found in English.

Runs tag by these rules, so a change to them needs a new run format.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from wsi.corpus.index.vocabulary import CONTENT, FUNCTION, NUMBER, PUNCTUATION
from wsi.corpus.targets import Target
from wsi.corpus.usages import REACH, Usages
from wsi.vectors.encoders import once

NAME = "name"
Offset = int | np.ndarray

_MIN_EXPRESSION_USAGES, _MIN_EXPRESSION_SHARE = 10, 0.0075
_MOSTLY_CAPITALISED = 0.8  # Such a word is a name wherever it has a capital.
_MIN_NOUN_SHARE = 0.01  # Of a common noun's usages in lower case.
_NAME_REACH = 400  # Tokens within which a name's other mentions count.
_MIN_WITHOUT_OBJECT = 0.25  # A preposition that lacks an object this often is a verb's particle.
_MIN_OVERLAP = 0.5  # A phrase and a sense are the same thing if each has this much of the other.

_PARTICLES = "up out down off away apart aside"
_PARTICLES_OR_PREPOSITIONS = "on in over through around along about by"
_PREPOSITIONS = "at by for from in into of off on to under with within without"
_PRONOUNS = "it they he she i we you them him her me us this that"
_DETERMINERS = "the a an this these those my your his its our their"
_AFTER_A_PARTICLE = ". , ; ! ? and as at by from in on to with"
_OPENING_MARKS = '" “ ‘ « ('
_AFTER_A_LABEL = ": - ("  # As in "Subject:" and "Clause (b)".


@dataclass(frozen=True)
class Grammar:
    """The rules that give each usage of one word its class."""

    is_mostly_name: bool = False
    is_common_noun: bool = True  # If not, the word is a name wherever it is a capitalised noun.
    expressions: tuple[str, ...] = ()

    @classmethod
    def of(cls, usages: Usages) -> "Grammar":
        """Learn whether the word is usually a name, and which phrasal verbs it forms."""
        tokens = _Tokens(usages)
        is_capitalised = tokens.is_capitalised(0)[tokens.is_inside_sentence]
        is_noun = tokens.pos[~tokens.is_capitalised(0)] == "n"
        grammar = cls(
            bool(is_capitalised.sum() > _MOSTLY_CAPITALISED * len(is_capitalised)),
            bool(is_noun.sum() >= _MIN_NOUN_SHARE * len(is_noun)),
        )
        if not tokens.can_form_expressions:
            return grammar
        is_verb, has_no_object = tokens.pos == "v", tokens.is_one_of(2, _AFTER_A_PARTICLE)
        particles = _PARTICLES.split()
        for word in _PARTICLES_OR_PREPOSITIONS.split():
            rows = is_verb & tokens.is_one_of(1, word)
            if has_no_object[rows].sum() > _MIN_WITHOUT_OBJECT * rows.sum():
                particles.append(word)
        phrases = [f"~ {particle}" for particle in particles if is_verb.any()]
        frequent = [p for p in phrases if tokens.has(p).sum() >= _min_expression(len(usages))]
        return replace(grammar, expressions=tuple(frequent))

    def classes(self, usages: Usages) -> np.ndarray:
        """Return the class of each usage."""
        tokens = _Tokens(usages)
        classes = tokens.pos.astype(object)
        for phrase in self.expressions:
            classes[tokens.has(phrase)] = phrase
        if not usages.is_pseudoword and not usages.corpus.language.capitalises_nouns:
            is_proper_noun = tokens.is_capitalised(0) & (tokens.pos != "a")
            classes[is_proper_noun if self.is_mostly_name else tokens.is_name()] = NAME
            if not self.is_common_noun:
                classes[is_proper_noun & (tokens.pos == "n")] = NAME
        return classes

    def are_names(self, usages: Usages, senses: np.ndarray) -> np.ndarray:
        """Return whether each sense of a noun is made of names that `classes` missed.

        Those are the names in titles and lists, where a capital alone proves nothing.
        """
        sizes = np.bincount(senses)
        if self.is_mostly_name or usages.is_pseudoword or usages.corpus.language.capitalises_nouns:
            return np.zeros(len(sizes), bool)
        tokens = _Tokens(usages)
        capitals = np.bincount(senses, tokens.is_capitalised(0) & tokens.is_inside_sentence)
        return np.asarray(capitals > sizes / 2)

    def is_in_class(self, name: str, usages: Usages) -> np.ndarray:
        """Return whether each usage is of a class. An untagged one has any part of speech."""
        classes = self.classes(usages)
        return np.asarray((classes == name) | ((classes == "") & (name != NAME)))


def expressions_among(usages: Usages, senses: np.ndarray, word_size: int) -> list[str]:
    """Return the phrases that a method set apart as senses, such as *on board* and *take place*.

    Args:
        usages: The usages of one part of speech.
        senses: Their labels.
        word_size: The number of usages in all classes.
    """
    tokens = _Tokens(usages)
    if not tokens.can_form_expressions or tokens.pos[0] not in ("n", "v") or senses.max() < 1:
        return []
    offset, pattern = (1, "~ {}") if tokens.pos[0] == "v" else (-1, "{} ~")
    neighbours, found = tokens.words(offset), []
    if offset < 0:
        is_candidate = tokens.is_one_of(-1, _PREPOSITIONS)
    else:
        is_candidate = tokens.is_one_of(1, _PREPOSITIONS) | (tokens.kinds(1) == CONTENT)
        is_candidate &= ~tokens.is_one_of(1, "by")  # A passive is no expression.
    for sense in np.unique(senses[is_candidate & (senses >= 0)]):
        members = senses == sense
        [(word, _)] = Counter(neighbours[members & is_candidate].tolist()).most_common(1)
        phrase = pattern.format(usages.corpus.vocabulary.words["word"][word])
        has_phrase = tokens.has(phrase)
        is_own_sense = (has_phrase & members).sum() >= _MIN_OVERLAP * max(
            has_phrase.sum(), members.sum()
        )
        if is_own_sense and _min_expression(word_size) <= has_phrase.sum() < len(usages) / 2:
            found.append(phrase)
    return found


def _min_expression(word_size: int) -> float:
    return max(_MIN_EXPRESSION_USAGES, _MIN_EXPRESSION_SHARE * word_size)


@dataclass(frozen=True)
class _Tokens:
    """The tokens around some usages. An offset of 1 is the token after each usage."""

    usages: Usages

    @cached_property
    def pos(self) -> np.ndarray:
        """Each usage's part of speech. A target that names one, such as `bank.n`, has no other."""
        usages = self.usages
        if (named := Target(usages.word).pos) or usages.is_pseudoword:
            return np.full(len(usages), named)
        return usages.corpus.vocabulary.pos_of_type[usages.corpus.arrays["tokens"][usages.heads]]

    @property
    def can_form_expressions(self) -> bool:
        usages = self.usages
        return usages.corpus.language.code == "en" and bool((usages.first == usages.last).all())

    @cached_property
    def is_inside_sentence(self) -> np.ndarray:
        """Whether a word, a comma or an initial comes before, so that a capital means something."""
        follows_initial = self.is_one_of(-1, ".") & self._form_matches(-2, r"^\p{Lu}$")
        return (self.kinds(-1) != PUNCTUATION) | self.is_one_of(-1, ", &") | follows_initial

    def words(self, offset: Offset) -> np.ndarray:
        """The rows of the vocabulary, or -1 beyond the passage."""
        return self.usages.window[:, REACH + offset - (offset > 0)]

    def kinds(self, offset: Offset) -> np.ndarray:
        words = self.words(offset)
        return np.where(words < 0, PUNCTUATION, self.usages.corpus.vocabulary.kinds[words])

    def is_one_of(self, offset: Offset, lemmas: str) -> np.ndarray:
        vocabulary = self.usages.corpus.vocabulary

        def mask() -> np.ndarray:  # A last entry serves -1.
            return np.append(vocabulary.words["word"].is_in(lemmas.split()).to_numpy(), False)

        return np.asarray(once(vocabulary, ("lemmas", lemmas), mask)[self.words(offset)])

    def is_capitalised(self, offset: Offset) -> np.ndarray:
        is_there = self.words(offset) >= 0 if np.any(offset) else True
        return np.asarray(self._form_matches(offset, r"^\p{Lu}") & is_there)

    def has(self, phrase: str) -> np.ndarray:
        """Whether each usage stands in an expression."""
        before, after = (part.strip() for part in phrase.split("~"))
        if before:  # Not "on boards", nor "on board games".
            is_head = (self.kinds(1) != CONTENT) | ~np.isin(self._pos_at(1), ("n", ""))
            return (self.pos == "n") & self.is_one_of(-1, before) & is_head & self._is_base_form()
        found = self.is_one_of(1, after)
        if after in _PARTICLES.split():  # As in "break it up".
            found = found | (self.is_one_of(1, _PRONOUNS) & self.is_one_of(2, after))
        return np.asarray((self.pos == "v") & found)

    def is_name(self) -> np.ndarray:
        """Whether each usage of an ordinary word is a name or a part of one.

        A capital is not enough: *the State*, *Figure 3*, *Western art* and headings are no names.
        """
        is_name = self._form_matches(0, r"^\p{Lu}.*\p{Ll}")
        if not is_name.any():
            return is_name
        capitalised = _Tokens(self.usages[is_name])
        has_shape = capitalised._is_in_longer_name() | capitalised._stands_alone()
        is_name[is_name] = has_shape & capitalised._needs_no_capital() & capitalised._is_in_prose()
        return is_name

    def _is_in_longer_name(self) -> np.ndarray:
        """As in *Iain Banks*, *Bank Street* and *Bank of England*."""
        found = self.is_one_of(1, "of") & (self.is_capitalised(2) | self.is_one_of(2, "the"))
        for side in (-1, 1):
            found |= self.is_capitalised(side) & (self.kinds(side) != FUNCTION)
        return np.asarray(found)

    def _stands_alone(self) -> np.ndarray:
        """As in *Banks wrote*: a noun without a determiner, and no label before a number."""
        is_label = (self.kinds(1) == NUMBER) | self.is_one_of(1, _AFTER_A_LABEL)
        return np.asarray(
            np.isin(self.pos, ("n", "")) & ~is_label & ~self.is_one_of(-1, _DETERMINERS)
        )

    def _needs_no_capital(self) -> np.ndarray:
        """Whether the start of a sentence does not explain the capital."""
        opens_title = self.is_one_of(-1, _OPENING_MARKS) & self.is_capitalised(1)
        found = self.is_inside_sentence | (opens_title & (self.kinds(1) == CONTENT))
        doubtful = np.flatnonzero(~found)
        found[doubtful] = _Tokens(self.usages[doubtful])._recurs_inside_sentence()
        return np.asarray(found)

    def _recurs_inside_sentence(self) -> np.ndarray:
        """Whether the word also has a capital inside a sentence, nearby in the same document."""
        corpus, first = self.usages.corpus, self.usages.first
        places = first[:, None] + np.arange(-_NAME_REACH, _NAME_REACH)
        places = places.clip(0, len(corpus.arrays["tokens"]) - 1)
        rows, columns = np.nonzero(corpus.words_at(places) == corpus.words_at(first)[:, None])
        places = places[rows, columns]
        others = _Tokens(replace(self.usages, first=places, last=places))
        is_evidence = others.is_capitalised(0) & others.is_inside_sentence
        is_evidence &= others.usages.documents == self.usages.documents[rows]
        return np.bincount(rows[is_evidence], minlength=len(first)) > 0

    def _is_in_prose(self) -> np.ndarray:
        """Whether the lower-case words nearby show that this is no heading in title case."""
        offsets = np.r_[-6:0, 1:7]
        kinds = self.kinds(offsets)
        weights = 3 * (kinds == CONTENT) + (kinds == FUNCTION)
        return np.asarray((weights * ~self.is_capitalised(offsets)).sum(axis=1) >= 3)

    def _types(self, offset: Offset) -> np.ndarray:
        first, last = (np.add.outer(end, offset) for end in (self.usages.first, self.usages.last))
        places = np.where(offset > 0, last, first)
        return np.asarray(self.usages.corpus.arrays["tokens"].take(places, mode="clip"))

    def _pos_at(self, offset: Offset) -> np.ndarray:
        return np.asarray(self.usages.corpus.vocabulary.pos_of_type[self._types(offset)])

    def _form_matches(self, offset: Offset, pattern: str) -> np.ndarray:
        return self._holds(offset, pattern, pl.col("form").str.contains(pattern))

    def _is_base_form(self) -> np.ndarray:
        form, lemma = (pl.col(name).str.to_lowercase() for name in ("form", "lemma"))
        return self._holds(0, "base form", form == lemma)

    def _holds(self, offset: Offset, name: str, condition: pl.Expr) -> np.ndarray:
        """Test the tokens at an offset. The condition is worked out once for all types."""
        vocabulary = self.usages.corpus.vocabulary
        by_type = once(vocabulary, name, lambda: vocabulary.types.select(condition).to_numpy())
        return np.asarray(by_type[self._types(offset), 0])
