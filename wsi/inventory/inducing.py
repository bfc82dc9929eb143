"""The main job: from a corpus and some words to an inventory."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from wsi.corpus.finding import Matches, find
from wsi.corpus.index import Corpus
from wsi.corpus.targets import Target, as_targets, frequent_words, near_spellings
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import SAMPLE, LazySpace, fit_word, for_each_word, pinned, prepare
from wsi.induction.methods import get_method, settings_of
from wsi.inventory.describing import describe
from wsi.inventory.insight import Insight
from wsi.inventory.inventory import Inventory, labelled, stacked
from wsi.inventory.screening import CANDIDATES, likely_ambiguous
from wsi.inventory.senses import Entry, Skipped
from wsi.inventory.word import Word
from wsi.vectors.space import SpaceSettings

log = logging.getLogger("wsi")

MIN_COUNT = 5
_FREQUENT_WORDS = 20


def induce(
    corpus: Any = None,
    words: str | Target | Iterable[str | Target] | None = None,
    *,
    top: int | None = None,
    candidates: int | None = None,
    method: str | Method = "default",
    settings: Mapping[str, Any] | None = None,
    senses: int | None = None,
    granularity: str = "medium",
    language: str | None = None,
    background: Any = None,
    space: SpaceSettings | None = None,
    sample: int = SAMPLE,
    min_count: int = MIN_COUNT,
    seed: int = 0,
    jobs: int | None = None,
) -> Inventory:
    """Find the senses of some words.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default, the sample.
        words: The targets. By default, the corpus's most frequent content words.
        top: Keep only this many of the words, the most clearly ambiguous first.
        candidates: With `top` and no `words`: among how many frequent words to look.
        method: A method's name, or a method such as a `ContextMethod`.
        settings: Changes to the method's settings, such as `{"linkage": "ward"}`.
        senses: The number of senses of every word. By default it is chosen for each.
        granularity: `coarse`, `medium` or `fine`.
        language: The corpus's language; English by default.
        background: A larger corpus from which to learn the word space.
        space: How to make the word space.
        sample: A more frequent word is fitted on this many usages.
        min_count: A rarer word is not fitted, but listed in `Inventory.skipped`.
        seed: The same input and seed give the same senses.
        jobs: How many cores to use.
    """
    chosen = get_method(method, settings)
    if sample < 1 or min_count < 1:
        raise WsiError("The sample size and the minimum count must be 1 or more.")
    if top is not None and top < 1:
        raise WsiError(f"The number of words to keep must be 1 or more, not {top}.")
    if candidates is not None and (candidates < 1 or not top or words is not None):
        raise WsiError("--candidates is a number from 1, for --top where no words are named.")
    corpus = Corpus.open(
        Corpus.sample() if corpus is None else corpus, language=language, jobs=jobs
    )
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
    pool = (candidates or max(CANDIDATES, 3 * top)) if top else _FREQUENT_WORDS
    targets = frequent_words(corpus, pool) if words is None else as_targets(words)
    if top:  # A quick look is rough, so more words than are wanted get a full one.
        targets = likely_ambiguous(corpus, targets, 2 * top + 10, task)
    skipped: list[Skipped] = []

    def frequent_enough() -> Iterator[tuple[Target, Matches]]:
        for number, (target, found) in enumerate(zip(targets, find(corpus, targets), strict=True)):
            log.info("Inducing senses: word %d of %d", number + 1, len(targets))
            if len(found) >= min_count:
                yield target, found
            else:
                near = near_spellings(corpus, target, min_count=min_count)
                skipped.append(Skipped(target.name, len(found), min_count, near))

    def sampled(target: Target, found: Matches) -> Usages:
        return Usages(corpus, target.name, found.first, found.last).sample(sample, seed)

    def induce_word(item: tuple[Target, Matches]) -> tuple[Word, pl.DataFrame]:
        target, found = item
        usages = sampled(target, found)
        fit, repeats = fit_word(chosen, usages, task)
        entry = Entry(
            word=target.name,
            usages=len(found),
            sampled=len(usages),
            repeats=int(repeats.sum()),
            without_evidence=fit.without_evidence,
            forms=found.forms,
            senses=describe(usages, fit, repeats),
            agreement=fit.agreement,
        )
        insight = Insight.of(usages, fit.labels, repeats, fit.tagger.encoder, vectors)
        table = labelled(usages, fit.probabilities, entry)
        return Word(target, entry, fit.tagger, fit.evidence, insight), table

    matches = zip(targets, find(corpus, targets), strict=True)  # Read only for a language model.
    prepare(chosen, (sampled(*match) for match in matches if len(match[1]) >= min_count), task)
    results = for_each_word(induce_word, frequent_enough(), jobs)
    if not results:
        raise WsiError(" ".join(map(str, skipped[:5])) or "There are no words to study. Name some.")
    for word in skipped:
        log.warning("%s", word)
    if top:
        results = sorted(results, key=lambda result: -(result[0].ambiguity or 0))[:top]
        if (found := sum(len(word.entry) > 1 for word, _ in results)) < top:
            log.warning("Only %d of the words have several senses.", found)
    recorded = {
        "corpus": corpus.name,
        "language": corpus.language.code,
        "spacy": corpus.reading.spacy,
        "background": None if background is None else larger.name,
        "method": method.lower() if isinstance(method, str) else type(method).__name__,
        "method_settings": settings_of(chosen),
        "space": asdict(space),
        "senses": senses,
        "granularity": granularity,
        "sample": sample,
        "seed": seed,
    }
    by_name = {word.target.name: word for word, _ in results}
    return Inventory(
        by_name, stacked([table for _, table in results]), recorded, vectors.built, skipped
    )


def open_background(background: Any, corpus: Corpus, jobs: int | None) -> Corpus:
    """The background corpus in the language of `corpus`, or else `corpus` itself."""
    if background is None:
        return corpus
    return Corpus.open(background, language=corpus.language.code, jobs=jobs)
