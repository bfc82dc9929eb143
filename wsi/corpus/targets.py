"""Targets, the words to study, and the forms in which a corpus spells them."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.text import scanner
from wsi.corpus.text.language import Language
from wsi.corpus.text.tokens import token_spans
from wsi.errors import WsiError
from wsi.text import plain

_WORD_CLASSES = {"n": "n", "noun": "n", "v": "v", "verb": "v"}
_WORD_CLASSES |= {"a": "a", "j": "a", "adj": "a", "r": "r", "adv": "r"}

Pattern = list[list[int]]  # For each token of a spelling, the types that it may be, sorted.
Type = dict[str, Any]  # A row of `Vocabulary.types`, with its number as `type`.

# An uncounted form is worth a message if it has this share of the usages that were found.
_MIN_FORM_SHARE = 0.1
_LONGEST_ENDING, _FORMS_SHOWN = 4, 4
_SMALL_VOCABULARY = 3000  # In forms. It is too small to show which endings alternate.
_MIN_STEMS_ALIKE = 10  # So many other words must change their ending in the same way.


@dataclass(frozen=True)
class Target:
    """A word to study: a lemma, surface form or phrase, perhaps with a part of speech (`bank.n`).

    `add` and `exclude` name forms that should or should not count, in any letter case:
    `Target("leaf", add=("leaves",))`.
    """

    name: str
    add: tuple[str, ...] = field(default=(), kw_only=True)
    exclude: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", " ".join(self.name.split()))
        for option in ("add", "exclude"):
            forms = getattr(self, option)
            object.__setattr__(self, option, (forms,) if isinstance(forms, str) else tuple(forms))
        if not self.name:
            raise WsiError("A target word is empty. Name a word or a phrase.")

    @property
    def pos(self) -> str:
        """The part of speech that the name ends in, as n, v, a or r; empty if there is none."""
        text, _, ending = self.name.rpartition(".")
        return _WORD_CLASSES.get(ending.lower(), "") if text else ""

    @property
    def text(self) -> str:
        """The name without its part of speech."""
        return self.name.rpartition(".")[0] if self.pos else self.name


def as_targets(words: str | Target | Iterable[str | Target]) -> list[Target]:
    """Turn one word or several into a list of targets, each name once."""
    listed = [words] if isinstance(words, str | Target) else words
    targets = [word if isinstance(word, Target) else Target(str(word)) for word in listed]
    return list({target.name: target for target in targets}.values())


def near_spellings(corpus: Corpus, target: Target, *, min_count: int) -> dict[str, int]:
    """Return up to three words of the corpus that the user may have meant, with their counts."""
    word = corpus.language.fold(target.text)
    candidates = corpus.vocabulary.words.filter(
        pl.col("count") >= min_count,
        pl.col("word") != word,
        pl.col("word").str.len_chars().is_between(len(word) - 2, len(word) + 2),
    )
    counts = dict(candidates.select("word", "count").rows())
    return {near: counts[near] for near in difflib.get_close_matches(word, counts, 3, 0.75)}


def frequent_words(
    corpus: Corpus, number: int | None = None, *, min_count: int = 1
) -> list[Target]:
    """Return the `number` most frequent content words that have `min_count` usages or more."""
    count, words = pl.col("count"), corpus.vocabulary.words.with_row_index("row")
    content = words.filter(pl.col("kind") == CONTENT, count >= min_count)
    if corpus.language.capitalises_nouns:  # "Essen" and "essen" are one word, but two targets.
        label, lemma = pl.col("label"), pl.col("lemma")
        types = corpus.vocabulary.types.join(
            content.select("label", word=pl.col("row").cast(pl.Int32)),
            "word",
            maintain_order="left",
        )
        other = lemma.str.contains(r"^\p{Lu}") != label.str.contains(r"^\p{Lu}")
        content = (
            types.with_columns(other=other, label=pl.when(other).then(lemma).otherwise(label))
            .group_by("word", "other")
            .agg(label.get(count.arg_max()), count.sum())
            .filter(count >= min_count)
            .sort(-count, "label")
        )
    return as_targets(content["label"][:number])


def patterns(corpus: Corpus, targets: Sequence[Target]) -> list[list[Pattern]]:
    """Return, for each target, the sequences of types that spell it in this corpus.

    Where two of a target's patterns match at one token, the first wins. Raises a `WsiError` if a
    target has a part of speech and the corpus has no tags.
    """
    for target in targets:
        if target.pos and not corpus.vocabulary.is_tagged:
            remedy = (
                "Run `wsi index` again"
                if Language(corpus.language.code).has_tagger
                else "Use tagged files or --spacy MODEL"
            )
            raise WsiError(
                f"'{target.name}' names a part of speech, but the corpus has no tags. "
                f"{remedy}, or ask for '{target.text}'."
            )
    known = corpus.target_patterns
    if new := {t: _spellings(t, corpus.language) for t in targets if t not in known}:
        tokens = {token for spellings in new.values() for parts, _ in spellings for token in parts}
        types = _TypeLookup(corpus, tokens)
        for target, spellings in new.items():
            found = (types.pattern(parts, target, inflected=flag) for parts, flag in spellings)
            known[target] = list(filter(all, found))  # A token that no type spells cannot match.
    return [known[target] for target in targets]


def _spellings(target: Target, language: Language) -> list[tuple[tuple[str, ...], bool]]:
    """Return the token sequences to look for, each with whether its inflections count."""
    # A corpus that came tokenised may keep "e-mail" or "hot dog" as one token.
    return [
        (parts, number == 0)
        for number, text in enumerate([target.text, *target.add])
        for parts in dict.fromkeys(
            [_tokenise(text, language), tuple(text.split()), (text,), _characters(text)]
        )
        if parts
    ]


def _characters(text: str) -> tuple[str, ...]:
    """Split a word of a script without letter case, which a corpus may tokenise by character."""
    return tuple(text) if text.isalpha() and text.lower() == text.upper() else ()


def _tokenise(text: str, language: Language) -> tuple[str, ...]:
    if text.isalpha():
        return (text,)
    data = np.frombuffer(f"{text}\n".encode("utf-8", "replace"), np.uint8)
    spans = token_spans(data, np.array([0, len(data)]), language)
    return tuple(scanner.strings(data, *spans).to_pylist())


class _TypeLookup:
    """The types of a corpus that have one of the given tokens as their form or lemma."""

    def __init__(self, corpus: Corpus, parts: set[str]) -> None:
        self.language, self.fold = corpus.language, corpus.language.fold
        vocabulary, wanted = corpus.vocabulary, list(set(map(self.fold, parts)))
        words = vocabulary.words["word"].is_in(wanted).arg_true()
        near = vocabulary.types.with_row_index("type").filter(
            pl.col("word").is_in(words.to_list()) | vocabulary.folded_forms.is_in(wanted)
        )
        self.by_lemma: dict[str, list[Type]] = {}
        self.by_form: dict[str, list[Type]] = {}
        for row in near.iter_rows(named=True):
            self.by_lemma.setdefault(self.fold(row["lemma"]), []).append(row)
            self.by_form.setdefault(self.fold(row["form"]), []).append(row)

    def pattern(self, parts: tuple[str, ...], target: Target, *, inflected: bool) -> Pattern:
        """Return the types that each token of a spelling of the target may be."""
        slots = [
            self._inflections(part) if inflected else self.by_form.get(self.fold(part), [])
            for part in parts
        ]
        if inflected and len(slots) == 1:
            slots = [[row for row in slots[0] if not self._is_other_verb(row, parts[0])]]
        if target.pos:  # Of a phrase, the first word of a verb and the last of anything else.
            head = 0 if target.pos == "v" else -1
            slots[head] = [row for row in slots[head] if row["pos"] == target.pos]
        if len(slots) == 1 and target.exclude:
            excluded = set(map(self.fold, target.exclude))
            slots = [[row for row in slots[0] if self.fold(row["form"]) not in excluded]]
        return [sorted({row["type"] for row in rows}) for rows in slots]

    def _is_other_verb(self, row: Type, word: str) -> bool:
        """Whether the type only looks like the word, as the past of *rise* looks like *rose*."""
        word = self.fold(word)
        is_other = row["pos"] == "v" and self.fold(row["lemma"]) != word
        return is_other and self.language.is_headword(word)

    def _inflections(self, part: str) -> list[Type]:
        by_lemma, by_form = (
            rows.get(self.fold(part), []) for rows in (self.by_lemma, self.by_form)
        )
        if not self.language.capitalises_nouns:
            return by_lemma + by_form
        # Case tells "Schloss" from "schloss", and "Essen" from "essen".
        if in_case := [row for row in by_lemma if row["lemma"][0].isupper() == part[0].isupper()]:
            return in_case + [row for row in by_form if row["form"] == part]
        return by_lemma or by_form


def stem_of(word: str) -> str:
    """Return the prefix that most regular forms of a word share."""
    return word[: max(len(word) - 2, 3)]


def uncounted_forms(corpus: Corpus, targets: Sequence[Target]) -> Iterator[str]:
    """Yield a message for each one-word target that has frequent likely forms which it misses."""
    targets = [target for target in targets if " " not in target.text and not target.pos]
    if not targets or (corpus.vocabulary.is_tagged and not corpus.language.has_tagger):
        return
    types = corpus.vocabulary.types.with_columns(folded_form=corpus.vocabulary.folded_forms)
    types = types.with_row_index("type")
    for target, ways in zip(targets, patterns(corpus, targets), strict=True):
        counted = [type_ for way in ways if len(way) == 1 for type_ in way[0]]
        word, found = corpus.language.fold(target.text), int(types["count"].gather(counted).sum())
        excluded = list(map(corpus.language.fold, target.exclude))
        is_near = pl.col("folded_form").str.starts_with(stem_of(word))
        others = types.filter(is_near).filter(
            ~pl.col("type").is_in(counted), ~pl.col("folded_form").is_in(excluded)
        )
        if corpus.language.has_tagger:
            verbs = others.filter(folded_form=word).sort("count", descending=True)
            if verbs["count"].sum() > found:
                yield plain(
                    f"'{target.text}' also stands {verbs['count'].sum():,} times as a form of the "
                    f"verb '{verbs['lemma'][0]}'. To count those: --add-form {target.name}={word}"
                )
            continue
        others = others.filter(~pl.col("folded_form").is_in(list(corpus.language.function_words())))
        counts = others.group_by("folded_form").agg(pl.sum("count"))
        frequent = counts.filter(pl.col("count") >= max(2, _MIN_FORM_SHARE * found))
        likely = [
            (form, count)
            for form, count in frequent.sort("count", "folded_form", descending=True).rows()[:20]
            if _is_likely_form(form, word, types, corpus.language.has_lemmas)
        ][:_FORMS_SHOWN]
        if likely:
            listed = ", ".join(f"{form} ({count:,})" for form, count in likely)
            yield plain(
                f"These may be forms of '{target.text}', and were not counted: {listed}. To count "
                f"them: --add-form {target.name}={','.join(form for form, _ in likely)}"
            )


def _is_likely_form(form: str, word: str, types: pl.DataFrame, has_lemmas: bool) -> bool:
    """Whether other words of the corpus inflect as `word` would have to in order to give `form`."""
    shared = max(size for size in range(len(word) + 1) if form.startswith(word[:size]))
    own_ending, ending = word[shared:], form[shared:]
    if len(ending) > _LONGEST_ENDING:
        return False
    if len(types) < _SMALL_VOCABULARY:
        return len(own_ending) <= 1
    inflected = types.filter(pl.col("folded_form").str.ends_with(ending))
    expected = inflected["folded_form"].str.strip_suffix(ending) + own_ending
    if has_lemmas:
        agrees = expected == inflected["lemma"].str.to_lowercase()
    else:
        agrees = expected.is_in(types["folded_form"].implode())
    alike = expected.filter(agrees & (expected.str.len_chars() > 3)).n_unique()
    return alike >= max(_MIN_STEMS_ALIKE, (len(inflected) if ending else 0) / 20)
