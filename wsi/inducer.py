"""The main job: from a corpus and some words to an inventory."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.notices import messages, show
from wsi.corpus.reanalysis import open_with_analysis, reanalyse
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target, as_targets, frequent_words, near_spellings, uncounted_forms
from wsi.corpus.text import spacy_parser
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import SAMPLE, LazySpace, pinned
from wsi.induction.methods import get_method, settings_of
from wsi.inventory.batches import Fitted, Recipe, fit_words, samples_of
from wsi.inventory.entry import Skipped
from wsi.inventory.inventory import Inventory
from wsi.runtime.cache import cache_entry, code_digest, in_use
from wsi.text import counted
from wsi.vectors.space import SpaceSettings

log = logging.getLogger("wsi")

MIN_COUNT = 5
_FREQUENT_WORDS, _CANDIDATES = 20, 1000
_QUICK_SAMPLE = _KEPT_OF_ALL = 200
_WARNINGS = 50


def induce(
    corpus: Any = None,
    words: str | Target | Iterable[str | Target] | None = None,
    *,
    all_words: bool = False,
    top: int | None = None,
    candidates: int | None = None,
    method: str | Method = "default",
    settings: Mapping[str, Any] | None = None,
    senses: int | None = None,
    granularity: str = "medium",
    language: str | None = None,
    spacy: str | None = None,
    background: Any = None,
    space: SpaceSettings | None = None,
    sample: int = SAMPLE,
    keep: int | None = None,
    min_count: int = MIN_COUNT,
    seed: int = 0,
    jobs: int | None = None,
) -> Inventory:
    """Find the senses of some words.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default, the sample.
        words: The targets. By default, the corpus's most frequent content words.
        all_words: Take every content word that has `min_count` usages.
        top: Keep only this many of the words, the most clearly ambiguous first.
        candidates: With `top` and no `words`: among how many frequent words to look.
        method: A method's name, or a method such as a `ContextMethod`.
        settings: Changes to the method's settings, such as `{"linkage": "ward"}`.
        senses: The number of senses of every word. By default it is chosen for each.
        granularity: `coarse`, `medium` or `fine`.
        language: The corpus's language; English by default.
        spacy: A spaCy model, which tags and parses the passages that hold the words.
        background: A larger corpus from which to learn the word space.
        space: How to make the word space.
        sample: A more frequent word is fitted on this many usages.
        keep: How many of those usages the inventory holds: all, or 200 with `all_words`. It
            changes no sense.
        min_count: A rarer word is not fitted, but listed in `Inventory.skipped`.
        seed: The same input and seed give the same senses.
        jobs: How many cores to use.
    """
    chosen = get_method(method, settings)
    if min(sample, min_count, 1 if keep is None else keep) < 1:
        raise WsiError("The sample, the usages to keep and the minimum count must be 1 or more.")
    if top is not None and top < 1:
        raise WsiError(f"The number of words to keep must be 1 or more, not {top}.")
    if candidates is not None and (candidates < 1 or not top or words is not None or all_words):
        raise WsiError("--candidates is a number from 1, for --top without --all or named words.")
    if all_words and words is not None:
        raise WsiError("Name some words or give --all, not both.")
    named = None if words is None else as_targets(words)
    if spacy and not language and not isinstance(corpus, Corpus):
        language = spacy_parser.language_of(spacy)
    corpus = Corpus.open(
        Corpus.sample() if corpus is None else corpus, language=language, jobs=jobs
    )
    # An index of an earlier release gets today's lemmas, too.
    reading = replace(
        corpus.reading, analysis=Reading.analysis, spacy=spacy or corpus.reading.spacy
    )
    needed = None if getattr(chosen, "needs_whole_parse", False) else named
    corpus = reanalyse(corpus, reading, needed, jobs)
    chosen, space = pinned(chosen, corpus.language), space or SpaceSettings()
    larger = open_background(background, corpus, jobs)
    vectors = LazySpace(larger, space, jobs)
    task = Task(
        space=vectors,
        background=larger,
        senses=senses,
        granularity=granularity,
        seed=seed,
        jobs=jobs,
    )
    keep = min(keep or (_KEPT_OF_ALL if all_words and not top else sample), sample)
    name = method.lower() if isinstance(method, str) else None
    recipe = Recipe(corpus, chosen, name, task, sample, keep)
    if named is not None:
        targets = named
    elif all_words:
        targets = frequent_words(corpus, min_count=min_count)
    else:
        pool = (candidates or max(_CANDIDATES, 3 * top)) if top else _FREQUENT_WORDS
        targets = frequent_words(corpus, pool)
    if top:  # A quick look is rough, so more words than are wanted get a full one.
        targets = _likely_ambiguous(recipe, vectors, targets, 2 * top + 10)

    with in_use(kept := _cache_of(recipe, vectors)):
        outcomes = fit_words(recipe, targets, min_count, kept)
    fitted = [each for each in outcomes if isinstance(each, Fitted)]
    absent = [each for each in outcomes if isinstance(each, Skipped)]
    # A word that nobody named, and that proves too rare, is no news.
    skipped = _explained([each for each in absent if each.error or not all_words], corpus)
    for note in uncounted_forms(corpus, named[:_WARNINGS] if named else []):
        log.warning("%s", note)
    if not fitted:
        none = f"No content word has {counted(min_count, 'usage')}. Lower --min-count."
        raise WsiError(
            " ".join(map(str, skipped[:5]))
            or (none if all_words else "There are no words to study. Name some.")
        )
    _report(skipped)
    if top:
        fitted = sorted(fitted, key=lambda each: -(each.word.ambiguity or 0))[:top]
        if (found := sum(len(each.word.entry) > 1 for each in fitted)) < top:
            log.warning("Only %d of the words have several senses.", found)
    show(messages(notice for each in fitted for notice in each.notices))
    recorded = {
        "corpus": corpus.name,
        **corpus.reading.record,
        "background": None if background is None else larger.name,
        "method": name or type(method).__name__,
        "method_settings": settings_of(chosen),
        "space": asdict(space),
        "senses": senses,
        "granularity": granularity,
        "sample": sample,
        "keep": keep,
        "seed": seed,
    }
    if umask := corpus.umask | larger.umask:  # The run holds text, and is as private as that is.
        recorded["umask"] = umask
    by_name = {each.word.target.name: each.word for each in fitted}
    used = vectors() if any(each.word.tagger.encoder.uses_space for each in fitted) else None
    return Inventory(by_name, samples_of(fitted, corpus), recorded, used, skipped)


def find_usages(
    corpus: Any, word: str | Target, *, sample: int | None = None, seed: int = 0
) -> pl.DataFrame:
    """Find a word's usages in a corpus, as a concordance in the order of the text.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes.
        word: A lemma, form or phrase, perhaps with a part of speech.
        sample: Return at most this many usages, drawn at random with `seed`.

    Returns:
        A row for each usage: its `left` context, `target` and `right` context, its place
        (`document`, `line`, `start`, `end`), and the document's metadata.
    """
    if sample is not None and sample < 1:
        raise WsiError(f"The sample must be 1 or more, not {sample}.")
    corpus, [target] = Corpus.open(corpus), as_targets(word)
    [found] = find(corpus, [target], most=sample, seed=seed)
    return Usages(corpus, target.name, found.first, found.last).table


def _cache_of(recipe: Recipe, vectors: LazySpace) -> Path | None:
    """Where finished words are kept. A stream or a user's code could change unnoticed."""
    corpus, task = recipe.corpus, recipe.task
    if not recipe.name or corpus.is_temporary or task.background.is_temporary:
        return None
    asked = [task.senses, task.granularity, task.seed, recipe.sample, recipe.keep]
    method = [recipe.name, settings_of(recipe.method)]
    key = [corpus.fingerprint, vectors.key, method, asked, code_digest()]
    with suppress(WsiError):  # Without a cache, a job only cannot resume.
        about = f"Senses in {corpus.name}, by {recipe.name}"
        return cache_entry("words", key, about, corpus.sources | task.background.sources)
    return None


def _likely_ambiguous(
    recipe: Recipe, vectors: LazySpace, targets: list[Target], number: int
) -> list[Target]:
    """The targets that look most ambiguous to the default method, on a small sample of each."""
    if len(targets) <= number:
        return targets
    task = replace(recipe.task, senses=None, granularity="medium")
    quick = Recipe(
        recipe.corpus, get_method("default"), "default", task, _QUICK_SAMPLE, _QUICK_SAMPLE
    )
    with in_use(kept := _cache_of(quick, vectors)):
        outcomes = fit_words(quick, targets, 1, kept)
    scores = [(each.word.ambiguity or 0) if isinstance(each, Fitted) else -1 for each in outcomes]
    return [targets[n] for n in sorted(range(len(targets)), key=lambda n: -scores[n])[:number]]


def _explained(skipped: Sequence[Skipped], corpus: Corpus) -> list[Skipped]:
    """Near spellings are slow to find, so only the words that will be reported get them."""
    return [
        replace(word, near=near_spellings(corpus, Target(word.word), min_count=word.needed))
        if number < _WARNINGS and not word.error
        else word
        for number, word in enumerate(skipped)
    ]


def _report(skipped: Sequence[Skipped]) -> None:
    for word in sorted(skipped, key=lambda word: not word.error)[:_WARNINGS]:
        log.warning("%s", word)
    if len(skipped) > _WARNINGS:
        log.warning("%s more were skipped: see `wsi show --json`.", f"{len(skipped) - _WARNINGS:,}")


def open_background(background: Any, corpus: Corpus, jobs: int | None) -> Corpus:
    """The background corpus with the language and lists of `corpus`, or else `corpus` itself."""
    if background is None:
        return corpus
    reading = replace(Reading.recorded_in(corpus.reading.record), spacy=None)
    return open_with_analysis(background, reading=reading, jobs=jobs)
