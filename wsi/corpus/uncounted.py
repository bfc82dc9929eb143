"""Telling users of forms that they may have meant, and that were not counted."""

from collections.abc import Iterator, Sequence

import polars as pl

from wsi.corpus.index import Corpus
from wsi.corpus.spellings import patterns
from wsi.corpus.targets import Target
from wsi.text import plain

_LEAST_SHARE = 0.1  # Of the usages that were found.
_LONGEST_ENDING, _SHOWN = 4, 4
_SMALL_VOCABULARY = 3000  # In forms. It is too small to show which endings alternate.
_OTHER_STEMS = 10


def stem_of(word: str) -> str:
    """What most regular forms of a word begin with."""
    return word[: max(len(word) - 2, 3)]


def uncounted_forms(corpus: Corpus, targets: Sequence[Target]) -> Iterator[str]:
    """A message for each single word that has frequent likely forms which were not counted."""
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
        frequent = counts.filter(pl.col("count") >= max(2, _LEAST_SHARE * found))
        likely = [
            (form, count)
            for form, count in frequent.sort("count", "folded_form", descending=True).rows()[:20]
            if _is_likely_form(form, word, types, corpus.language.has_lemmas)
        ][:_SHOWN]
        if likely:
            listed = ", ".join(f"{form} ({count:,})" for form, count in likely)
            yield plain(
                f"These may be forms of '{target.text}', and were not counted: {listed}. To count "
                f"them: --add-form {target.name}={','.join(form for form, _ in likely)}"
            )


def _is_likely_form(form: str, word: str, types: pl.DataFrame, has_lemmas: bool) -> bool:
    """Whether other words of the corpus change their endings as `word` would have to."""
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
    return alike >= max(_OTHER_STEMS, (len(inflected) if ending else 0) / 20)
