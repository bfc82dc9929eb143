"""The main job: finding the senses of words.

`induce` takes a corpus and any number of words, and `SenseInducer` some sentences with one word.
Both find a word's usages, fit them with `fit_word`, and describe the result with `make_entry`.
"""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import polars as pl

from wsi.corpus.index.build import EmptyCorpusError
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.notices import messages, show
from wsi.corpus.reanalysis import open_with_analysis, reanalyse
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target, as_targets, frequent_words, near_spellings, uncounted_forms
from wsi.corpus.text import spacy_parser
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contract import Task
from wsi.induction.fitting import SAMPLE, fit_word, pinned, unmet_options
from wsi.induction.methods import get_method, settings_of, with_parts
from wsi.induction.tagger import labels_of
from wsi.inventory.batches import Fitted, Outcome, Recipe, fit_words, samples_of
from wsi.inventory.entry import Entry, Skipped
from wsi.inventory.hierarchy import describe_nodes, make_entry
from wsi.inventory.inventory import Inventory
from wsi.runtime.cache import cache_entry, code_digest, in_use
from wsi.runtime.tasks import one_thread
from wsi.text import counted
from wsi.vectors.space import LazySpace, SpaceSettings, WordSpace

log = logging.getLogger("wsi")

MIN_COUNT = 5
_DEFAULT_WORDS = 20  # If none is named, so many of the most frequent are studied.
_DEFAULT_CANDIDATES, _SCREENING_SAMPLE = 1000, 200  # For `top`: words, and usages of each.
_KEEP_WITH_ALL_WORDS = 200
_MAX_WARNINGS = 50
_EMPTY_CELLS = ("None", "nan", "<NA>")  # How polars' and pandas' missing values print.


def induce(
    corpus: Any = None,
    words: str | Target | Iterable[str | Target] | None = None,
    *,
    all_words: bool = False,
    top: int | None = None,
    candidates: int | None = None,
    method: Any = "default",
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
    on_entry: Callable[[Entry], object] | None = None,
) -> Inventory:
    """Find the senses of some words.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default, the sample.
        words: The targets. By default, the corpus's most frequent content words.
        all_words: Take every content word that has `min_count` usages.
        top: Keep only this many of the words, the most clearly ambiguous first.
        candidates: With `top` and no `words`: among how many frequent words to look.
        method: A method's name, a method such as a `ContextMethod`, or a clusterer.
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
        on_entry: Called with each word's entry as soon as it is ready, such as `print`. With `top`,
            it sees the candidates that are dropped too.

    Returns:
        Each word's senses and labelled usages, with all that it takes to tag new text.
    """
    chosen = get_method(method, settings)
    _check_word_options(words, all_words, top, candidates)
    if min(sample, min_count, 1 if keep is None else keep) < 1:
        raise WsiError("The sample, the usages to keep and the minimum count must be 1 or more.")
    keep = min(keep or (_KEEP_WITH_ALL_WORDS if all_words and not top else sample), sample)
    named = None if words is None else as_targets(words)

    to_parse = None if getattr(chosen, "needs_whole_parse", False) else named
    corpus = _open_corpus(corpus, language, spacy, to_parse, jobs)
    larger = open_background(background, corpus, jobs)
    chosen, space = pinned(chosen, corpus.language), space or SpaceSettings()
    vectors = LazySpace(corpus, larger, space, jobs)
    task = Task(
        space=vectors,
        background=larger,
        senses=senses,
        granularity=granularity,
        seed=seed,
        jobs=jobs,
    )
    name = method.lower() if isinstance(method, str) else None
    recipe = Recipe(corpus, chosen, name, task, sample, keep)

    if named is not None:
        targets = named
    elif all_words:
        targets = frequent_words(corpus, min_count=min_count)
    else:
        number = (candidates or max(_DEFAULT_CANDIDATES, 3 * top)) if top else _DEFAULT_WORDS
        targets = frequent_words(corpus, number)
    if top:  # Screening is rough, so it passes more words than are wanted.
        targets = _screen_for_ambiguity(recipe, vectors, targets, 2 * top + 10)

    outcomes = []
    with closing(_fit_with_cache(recipe, vectors, targets, min_count)) as results:
        for outcome in results:
            outcomes.append(outcome)
            if on_entry and isinstance(outcome, Fitted):
                on_entry(outcome.word.entry)
    fitted = [each for each in outcomes if isinstance(each, Fitted)]
    # With `all_words`, nobody asked for the words that prove too rare.
    skipped = [o for o in outcomes if isinstance(o, Skipped) and (o.error or not all_words)]
    skipped = _with_near_spellings(skipped, corpus)
    for note in uncounted_forms(corpus, named[:_MAX_WARNINGS] if named else []):
        log.warning("%s", note)
    if not fitted:
        too_rare = f"No content word has {counted(min_count, 'usage')}. Lower --min-count."
        raise WsiError(
            " ".join(map(str, skipped[:5]))
            or (too_rare if all_words else "There are no words to study. Name some.")
        )
    _warn_of_skipped(skipped)
    if top:
        fitted = sorted(fitted, key=lambda each: -(each.word.ambiguity or 0))[:top]
        if (found := sum(len(each.word.entry) > 1 for each in fitted)) < top:
            log.warning("Only %d of the words have several senses.", found)
    show(messages(notice for each in fitted for notice in each.notices))

    recorded = {
        "corpus": corpus.name,
        **corpus.reading.record,
        "background": None if background is None else larger.name,
        "method": name or type(chosen).__name__,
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
    used = vectors() if any(each.word.tagger.uses_space for each in fitted) else None
    return Inventory(by_name, samples_of(fitted, corpus), recorded, used, skipped)


def _check_word_options(
    words: Any, all_words: bool, top: int | None, candidates: int | None
) -> None:
    if top is not None and top < 1:
        raise WsiError(f"The number of words to keep must be 1 or more, not {top}.")
    if candidates is not None and (candidates < 1 or not top or words is not None or all_words):
        raise WsiError("--candidates is a number from 1, for --top without --all or named words.")
    if all_words and words is not None:
        raise WsiError("Name some words or give --all, not both.")


def _open_corpus(
    source: Any,
    language: str | None,
    spacy: str | None,
    to_parse: list[Target] | None,
    jobs: int | None,
) -> Corpus:
    """Open the corpus. With spaCy, parse the passages that hold `to_parse`, or all for None."""
    if spacy and not language and not isinstance(source, Corpus):
        language = spacy_parser.language_of(spacy)
    corpus = Corpus.open(
        Corpus.sample() if source is None else source, language=language, jobs=jobs
    )
    # An index of an earlier release gets today's lemmas, too.
    reading = replace(
        corpus.reading, analysis=Reading.analysis, spacy=spacy or corpus.reading.spacy
    )
    return reanalyse(corpus, reading, to_parse, jobs)


def open_background(background: Any, corpus: Corpus, jobs: int | None) -> Corpus:
    """Open a background with the language and word lists of `corpus`; for None, give `corpus`."""
    if background is None:
        return corpus
    reading = replace(Reading.recorded_in(corpus.reading.record), spacy=None)
    return open_with_analysis(background, reading=reading, jobs=jobs)


def _screen_for_ambiguity(
    recipe: Recipe, vectors: LazySpace, targets: list[Target], number: int
) -> list[Target]:
    """The targets that look most ambiguous to the default method, on a small sample of each."""
    if len(targets) <= number:
        return targets
    task, size = replace(recipe.task, senses=None, granularity="medium"), _SCREENING_SAMPLE
    quick = Recipe(recipe.corpus, get_method("default"), "default", task, size, size)
    outcomes = _fit_with_cache(quick, vectors, targets, 1)
    scores = [(each.word.ambiguity or 0) if isinstance(each, Fitted) else -1 for each in outcomes]
    return [targets[n] for n in sorted(range(len(targets)), key=lambda n: -scores[n])[:number]]


def _fit_with_cache(
    recipe: Recipe, vectors: LazySpace, targets: list[Target], min_count: int
) -> Generator[Outcome]:
    """Fit the words. There is no cache for a stream or a user's code, which can change unseen."""
    corpus, task, folder = recipe.corpus, recipe.task, None
    if recipe.name and not corpus.is_temporary and not task.background.is_temporary:
        options = [task.senses, task.granularity, task.seed, recipe.sample, recipe.keep]
        method = [recipe.name, settings_of(recipe.method)]
        key = [corpus.fingerprint, vectors.key, method, options, code_digest()]
        with suppress(WsiError):  # A job still runs if the cache cannot be written.
            about = f"Senses in {corpus.name}, by {recipe.name}"
            folder = cache_entry("words", key, about, corpus.sources | task.background.sources)
    with in_use(folder):
        yield from fit_words(recipe, targets, min_count, folder)


def _with_near_spellings(skipped: Sequence[Skipped], corpus: Corpus) -> list[Skipped]:
    """Add near spellings to the words that will be reported. They are too slow to find for all."""
    return [
        replace(word, near=near_spellings(corpus, Target(word.word), min_count=word.needed))
        if number < _MAX_WARNINGS and not word.error
        else word
        for number, word in enumerate(skipped)
    ]


def _warn_of_skipped(skipped: Sequence[Skipped]) -> None:
    for word in sorted(skipped, key=lambda word: not word.error)[:_MAX_WARNINGS]:
        log.warning("%s", word)
    if len(skipped) > _MAX_WARNINGS:
        more = len(skipped) - _MAX_WARNINGS
        log.warning("%s more were skipped: see `wsi show --json`.", f"{more:,}")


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


class _SenseInducer:
    """Find the senses of one word in some sentences, as a scikit-learn clusterer.

    The rows `X` are strings, or a data frame with the column `text`. Its columns `start` and `end`
    may mark the word, in characters; otherwise the word's first usage in the row counts. The table
    of `find_usages` works too.

    Args:
        word: A lemma, form or phrase. It may be left out if `start` and `end` mark it.
        method: A method's name, a method such as a `ContextMethod`, or a clusterer.
        encoder: In place of the method's: one of ours or its name, an object whose `encode` takes
            a list of strings, a function from a table of usages to a matrix, or a matrix with a
            row for each row of `X`.
        clusterer: In place of the method's: one of ours, one of scikit-learn's, or a function from
            a matrix to labels.
        senses: The number of senses. By default it is chosen.
        granularity: `coarse`, `medium` or `fine`.
        language: The text's language; English by default.
        background: A larger corpus from which to learn the word space, in place of `X`.
        seed: The same input and seed give the same senses.

    Attributes:
        entry_: The senses, the most frequent first. Label `n` stands for `entry_[n]`.
        labels_: The label of each row that was fitted; -1 if it fits no sense or lacks the word.

    >>> model = SenseInducer("bank")  # doctest: +SKIP
    >>> model.fit_predict(["The bank lent money.", "It rained."])  # doctest: +SKIP
    array([ 0, -1])
    """

    def __init__(
        self,
        word: str | Target | None = None,
        *,
        method: Any = "default",
        encoder: Any = None,
        clusterer: Any = None,
        senses: int | None = None,
        granularity: str = "medium",
        language: str | None = None,
        background: Any = None,
        seed: int = 0,
    ) -> None:
        self.word = word
        self.method = method
        self.encoder = encoder
        self.clusterer = clusterer
        self.senses = senses
        self.granularity = granularity
        self.language = language
        self.background = background
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the word's senses in the rows `X`, and return the model. `y` is ignored."""
        method = with_parts(get_method(self.method), encoder=self.encoder, clusterer=self.clusterer)
        rows = _read_rows(X)
        marked = (row.record["text"][row.span] for row in rows if row.span)
        if not (word := self.word or next(marked, None)):
            raise WsiError('Name the word, as in SenseInducer("bank"), or give start and end.')
        [target] = as_targets(word)
        usages = _one_usage_per_row(rows, target, self.language)
        if not len(usages):
            raise WsiError(f"None of the rows has '{target.name}'. Check the word's spelling.")

        larger = open_background(self.background, usages.corpus, None)
        task = Task(
            space=LazySpace(usages.corpus, larger, SpaceSettings(), None),
            background=larger,
            senses=self.senses,
            granularity=self.granularity,
            seed=self.seed,
        )
        method = pinned(method, usages.corpus.language)
        with one_thread():
            fit = fit_word(method, usages, task, SAMPLE)
            probabilities = fit.tree.at(self.granularity, fit.extend(usages, task.space))
        show(messages(unmet_options(method, task, fit)))

        forms = dict(Counter(usages.table["target"]).most_common())
        self.entry_ = make_entry(fit, describe_nodes(fit), self.granularity, forms)
        self.labels_ = np.full(len(rows), -1)
        self.labels_[usages.documents] = labels_of(probabilities)
        self._target, self._language = target, usages.corpus.language.code
        self._tree, self._level = fit.tree, self.granularity
        self._space_arrays = task.space().arrays() if fit.tree.uses_space else {}
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable sense; -1 if it fits none or lacks the word."""
        return labels_of(self._tag(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each sense's probability, shape (rows, senses); zeros without the word.

        An unassigned row's are those that hold if it must have a sense.
        """
        probabilities = self._tag(X)
        return np.asarray(probabilities / np.maximum(probabilities.sum(1, keepdims=True), 1e-300))

    def _tag(self, X: Any) -> np.ndarray:
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self)
        rows = _read_rows(X)
        probabilities = np.zeros((len(rows), len(self.entry_)))
        with suppress(EmptyCorpusError), one_thread():
            if len(usages := _one_usage_per_row(rows, self._target, self._language)):
                space = partial(WordSpace.from_arrays, self._space_arrays)
                found = self._tree.tag(usages, cache(space))
                probabilities[usages.documents] = self._tree.at(self._level, found)
        return probabilities

    def transform(self, X: Any) -> np.ndarray:
        """Return `predict_proba`, as features for the next step of a pipeline."""
        return self.predict_proba(X)


if TYPE_CHECKING:
    SenseInducer = _SenseInducer


@cache
def __getattr__(name: str) -> type:
    """Add scikit-learn's base classes on first use, since importing them takes over a second."""
    if name != "SenseInducer":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin

    bases = _SenseInducer, ClusterMixin, TransformerMixin, BaseEstimator
    return type(name, bases, {"__doc__": _SenseInducer.__doc__, "__module__": __name__})


class _Row(NamedTuple):
    record: dict[str, Any]  # The text, and any metadata.
    span: slice | None  # The characters of the word, if they are marked.


def _read_rows(given: Any) -> list[_Row]:
    """Read strings, records, or a polars or pandas frame."""
    if isinstance(given, str | Path | Mapping):
        raise WsiError("Give a list of strings or a data frame. For files, use wsi.induce.")
    if hasattr(given, "columns"):
        given = given.to_dicts() if isinstance(given, pl.DataFrame) else given.to_dict("records")
    return [_read_row(number, row) for number, row in enumerate(given)]


def _read_row(number: int, row: Any) -> _Row:
    cells = dict(row) if isinstance(row, Mapping) else {"text": row}
    if "text" not in cells and cells.keys() >= {"left", "target", "right"}:
        left, target, right = (cells.pop(side) or "" for side in ("left", "target", "right"))
        cells |= {"text": left + target + right, "start": len(left), "end": len(left + target)}
    if "text" not in cells:
        raise WsiError(f"There is no column 'text' among {list(cells)}. Rename one.")
    cells = {n: c for n, c in cells.items() if isinstance(c, str) or str(c) not in _EMPTY_CELLS}
    text, start, end = cells.pop("text", ""), cells.pop("start", None), cells.pop("end", None)
    if not isinstance(text, str):
        raise WsiError(f"Row {number} is no string. Give sentences, and any vectors as `encoder`.")
    metadata = {str(name): c for name, c in cells.items() if isinstance(c, str | int | float)}
    record = metadata | {"text": text}
    if start is None and end is None:
        return _Row(record, None)
    are_offsets = all(isinstance(n, Real) and n % 1 == 0 for n in (start, end))
    if not (are_offsets and 0 <= start < end <= len(text) and text[int(start) : int(end)].strip()):
        raise WsiError(
            f"Row {number}: start {start!r} and end {end!r} mark no word of its text. "
            "Count characters from 0, or leave both empty."
        )
    return _Row(record, slice(int(start), int(end)))


def _one_usage_per_row(rows: list[_Row], target: Target, language: str | None) -> Usages:
    """Index each row as a document, and take its marked usage, or else its first, if any."""
    corpus = Corpus.open([row.record for row in rows], language=language, text_column="text")
    [found] = find(corpus, [target])
    every = Usages(corpus, target.name, found.first, found.last)
    with_word, earliest = np.unique(every.documents, return_index=True)
    first, last = np.full((2, len(rows)), -1)
    first[with_word], last[with_word] = found.first[earliest], found.last[earliest]

    tokens = np.arange(len(corpus.arrays["tokens"]))
    starts, ends = corpus.starts(tokens), corpus.ends(tokens)
    passage_rows = np.array(corpus.passages[:, 2])
    for number, (record, span) in enumerate(rows):
        if span:  # The index counts bytes, and knows where each of its passages begins.
            _, byte, _, character, _ = corpus.passages[passage_rows.searchsorted(number)]
            text = record["text"]
            origin = byte - len(text[:character].encode())
            start, end = (origin + len(text[:at].encode()) for at in (span.start, span.stop))
            first[number] = ends.searchsorted(start, "right")
            last[number] = max(starts.searchsorted(end) - 1, first[number])
    return Usages(corpus, target.name, first[first >= 0], last[first >= 0])
