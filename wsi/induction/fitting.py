"""Fitting one word: `fit_word`, which every caller goes through, and what it needs around it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from wsi.clustering.base import GRANULARITIES, OwnClusterer
from wsi.corpus.notices import Notice
from wsi.corpus.targets import Target
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages, is_repeat, sample_indices
from wsi.induction.contexts import OneCluster
from wsi.induction.contract import Fit, Method, Task, WordFit
from wsi.induction.grammar import NAME, Grammar, expressions_among
from wsi.induction.tagger import Leaf, SenseTree, labels_of
from wsi.runtime.tasks import batched
from wsi.text import counted
from wsi.vectors.second_order import SecondOrder

SAMPLE = 2000  # Of a more frequent word, so many usages are drawn, from all over the corpus.
SEARCH_FACTOR = 10  # Unusual usages are sought among this many times the sample,
_UNUSUAL_SHARE = 0.5  # and may add this much to it.
_SEARCH_ENCODER = SecondOrder(reach=20)
_MIN_CLASS_USAGES, _MIN_CLASS_SHARE = 3, 0.01  # A smaller class may be the tagger's errors.
_MIN_MODIFIER_SHARE = 0.025  # It errs more often on adjectives and adverbs.
_PREPARED_AT_ONCE = 500_000  # Usages.
_MIN_NAME_SHARE = 0.05  # Rarer names share one item.


def pinned(method: Method, language: Language) -> Method:
    """Return the method with its language model, if it has one, named down to the revision."""
    return method.pinned(language) if hasattr(method, "pinned") else method


def prepare(
    method: Method, words: Sequence[Usages], task: Task, sample: int = SAMPLE
) -> Iterator[int]:
    """Let the method do in one go what many words need. It changes no result, but saves time.

    Whenever more of the words are ready to be fitted, their number is yielded.
    """

    def parts(usages: Usages) -> Iterator[tuple[Usages, Task]]:
        # A copy, so that the contexts of all words are not kept in memory.
        chosen, is_sampled, repeats = _choose_usages(method, replace(usages), task, sample)
        grammar = _grammar(method, chosen[is_sampled & ~repeats], task)
        for name, rows in _classes(grammar, chosen, is_sampled, repeats).items():
            if "~" not in name:
                yield chosen[rows], replace(task, share=len(rows) / (~repeats).sum())

    if not hasattr(method, "prepare"):
        yield len(words)
        return
    done = 0
    for batch in batched(words, lambda usages: min(len(usages), sample), _PREPARED_AT_ONCE):
        yield from (done + ready for ready in method.prepare(map(parts, batch)))
        done += len(batch)


def fit_word(method: Method, usages: Usages, task: Task, sample: int = SAMPLE) -> WordFit:
    """Find the tree of one word's senses with any method.

    The method sees a stratified `sample` of the usages and some unusual ones, without repeats, and
    one class of the grammar at a time.
    """
    usages, is_sampled, repeats = _choose_usages(method, usages, task, sample)
    grammar = _grammar(method, usages[is_sampled & ~repeats], task)
    size = int((~repeats).sum())
    fits: dict[str, tuple[np.ndarray, Fit]] = {}  # Each class's rows, and their senses.

    def fit_classes() -> dict[str, tuple[np.ndarray, Fit]]:
        found = {}
        for name, rows in _classes(grammar, usages, is_sampled, repeats).items():
            if name in fits and np.array_equal(fits[name][0], rows):
                found[name] = fits[name]
                continue
            own = OneCluster() if "~" in name else method
            is_in_class = partial(grammar.is_in_class, name) if grammar else None
            part = replace(task, share=len(rows) / size, is_in_class=is_in_class)
            fit = own.fit(usages[rows], part)
            found[name] = rows, _for_random_sample(fit, is_sampled[rows])
        return found

    fits = fit_classes()
    # A phrase that came out as a sense becomes a class, and the rest of its class is fitted again.
    phrases = [
        phrase
        for name, (rows, fit) in fits.items()
        if grammar and name in ("n", "v")
        for phrase in expressions_among(usages[rows], fit.levels[1][fit.labels], size)
    ]
    if grammar and phrases:
        grammar = replace(grammar, expressions=(*phrases, *grammar.expressions))
        fits = fit_classes()
    return _join_classes(usages, is_sampled, repeats, grammar, fits, task)


def _has_grammar(method: Method, task: Task) -> bool:
    """A number of senses that the user asks for leaves no room for further classes."""
    return bool(getattr(method, "grammar", False)) and not task.senses


def _grammar(method: Method, usages: Usages, task: Task) -> Grammar | None:
    return Grammar.of(usages) if _has_grammar(method, task) else None


def _choose_usages(
    method: Method, usages: Usages, task: Task, sample: int
) -> tuple[Usages, np.ndarray, np.ndarray]:
    """Return the usages to fit, which of them are in the sample, and which are repeats.

    A rare sense has too few usages in the random sample to be seen. So the usages beyond it whose
    topics are least like the word's usual one are fitted too.
    """
    usages = usages.sample(SEARCH_FACTOR * sample, None)
    is_sampled = np.zeros(len(usages), bool)
    is_sampled[sample_indices(len(usages), sample, None)] = True
    is_chosen, room = is_sampled.copy(), int(_UNUSUAL_SHARE * sample)
    if len(usages) > sample and _has_grammar(method, task):
        topics = _SEARCH_ENCODER.encode(usages, task.space)
        others = np.flatnonzero(~is_sampled & topics.any(axis=1))
        typicality = (topics @ topics.mean(axis=0))[others]
        is_chosen[others[np.argsort(typicality, kind="stable")[:room]]] = True
    usages, is_sampled = (usages if is_chosen.all() else usages[is_chosen]), is_sampled[is_chosen]
    order = np.argsort(~is_sampled, kind="stable")  # So that the unusual usage is the repeat.
    repeats = np.empty(len(usages), bool)
    repeats[order] = is_repeat(usages if is_sampled.all() else usages[order])
    return usages, is_sampled, repeats


def _classes(
    grammar: Grammar | None, usages: Usages, is_sampled: np.ndarray, repeats: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the rows to fit in each class that is large enough, the main class first."""
    classes = grammar.classes(usages) if grammar else np.full(len(usages), "")
    sizes = Counter(classes[is_sampled & ~repeats].tolist())
    main, *others = sorted(sizes, key=lambda name: ("~" in name, -sizes[name], name))
    names = [main]
    for name in others:
        share = _MIN_MODIFIER_SHARE if name in ("a", "r", "x") else _MIN_CLASS_SHARE
        if "~" in name or sizes[name] >= max(_MIN_CLASS_USAGES, share * sizes.total()):
            names.append(name)
    return {name: np.flatnonzero((classes == name) & ~repeats) for name in names}


def _for_random_sample(fit: Fit, is_sampled: np.ndarray) -> Fit:
    """Drop the senses that no sampled usage has, and take the unusual usages out of the priors."""
    count = fit.probabilities.shape[1]
    sampled, fitted = (
        np.bincount(own, minlength=count) for own in (fit.labels[is_sampled], fit.labels)
    )
    if not is_sampled.all():
        weights = (sampled + 1) / (fitted + 1)
        weighted = fit.probabilities * weights
        weighted *= (fit.probabilities.sum(axis=1) / weighted.sum(axis=1))[:, None]
        tagger = replace(fit.tagger, priors=fit.tagger.priors * weights)
        fit = replace(fit, probabilities=weighted, tagger=tagger)
    labels = labels_of(fit.probabilities[is_sampled])
    return fit.keeping(np.unique(labels[labels >= 0] if labels.max() >= 0 else fit.labels))


def _join_classes(
    usages: Usages,
    is_sampled: np.ndarray,
    repeats: np.ndarray,
    grammar: Grammar | None,
    fits: dict[str, tuple[np.ndarray, Fit]],
    task: Task,
) -> WordFit:
    """Make one tree of the classes' senses, and tag the usages that were not fitted."""
    is_counted = is_sampled & ~repeats
    kinds: list[tuple[str, str, str]] = []
    levels: list[np.ndarray] = []
    keywords: list[Sequence[str]] = []
    probabilities = np.zeros((len(usages), sum(len(f.tagger.priors) for _, f in fits.values())))
    for name, (rows, fit) in fits.items():
        start, count, own = len(kinds), len(fit.tagger.priors), fit.levels
        probabilities[rows, start : start + count] = fit.probabilities
        kinds += [_kind_of_class(name, Target(usages.word))] * count
        if name == NAME and start:  # The word is not mainly a name.
            sizes = np.bincount(fit.labels[is_sampled[rows]], minlength=count)
            own = _pool_names(own, sizes / is_counted.sum())
        elif grammar and name == "n" and count > 1:
            is_name = grammar.are_names(usages[rows], own[1][fit.labels])[own[1]]
            own[0, is_name] = -1
            for leaf in np.flatnonzero(is_name):
                kinds[start + leaf] = _kind_of_class(NAME, Target(usages.word))
        levels.append(np.array([np.unique(row, return_inverse=True)[1] for row in own]) + start)
        keywords += fit.keywords or [[]] * count

    def tree(numbers: Iterable[np.ndarray]) -> SenseTree:
        places = np.array(list(numbers)).T.tolist()
        leaves = [Leaf(*kind, *place) for kind, place in zip(kinds, places, strict=True)]
        return SenseTree(grammar, {name: fit.tagger for name, (_, fit) in fits.items()}, leaves)

    unordered = tree(np.unique(row, return_inverse=True)[1] for row in np.hstack(levels))
    if len(rest := np.flatnonzero(~probabilities.any(axis=1))):
        probabilities[rest] = unordered.tag(usages[rest], task.space)
    counted_rows = unordered.nested(probabilities)[is_counted]
    sizes = np.bincount(labels_of(counted_rows) + 1, minlength=len(kinds) + 1)[1:]
    main = next(iter(fits.values()))[1]
    return WordFit(
        usages,
        is_sampled,
        repeats,
        probabilities,
        tree(_by_falling_size(unordered.senses(level), sizes) for level in GRANULARITIES),
        sum(int(fit.has_no_evidence[is_sampled[rows]].sum()) for rows, fit in fits.values()),
        keywords,
        main.evidence,
        main.agreement,
        main.has_substitutes,
    )


def _kind_of_class(name: str, target: Target) -> tuple[str, str, str]:
    """Return the kind, the part of speech and the phrase of a class's senses."""
    if name == NAME:
        return "name", "n", ""
    if "~" in name:
        return "expression", "v" if name[0] == "~" else "n", name.replace("~", target.text)
    return "sense", name or target.pos, ""


def _pool_names(levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give the names of an ordinary word one coarse sense, and the rare ones one medium sense."""
    medium = levels[1]
    totals = np.bincount(medium, shares)[medium]
    is_pooled = totals < _MIN_NAME_SHARE
    if 0 < shares[is_pooled].sum() < _MIN_NAME_SHARE and not is_pooled.all():
        is_pooled |= totals == totals[~is_pooled].min()  # The pool is too rare to stand alone.
    medium = np.where(is_pooled, -1, medium)
    return np.array([np.zeros_like(medium), medium, medium])


def _by_falling_size(senses: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Renumber the leaves' senses, the largest first, given each leaf's size."""
    totals = np.bincount(senses, sizes)
    return np.argsort(np.argsort(-totals, kind="stable"))[senses]


def unmet_options(method: Method, task: Task, fit: WordFit) -> list[Notice]:
    """Return a notice for each option that could not be met, such as the number of senses."""
    notices, word, senses = [], fit.usages.word, len(fit.tree.leaves)
    if task.senses and senses != task.senses:
        action = f"Could not find {counted(task.senses, 'sense')} for"
        cause = _why_another_number(method, task.senses, int((~fit.repeats).sum()))
        notices.append(Notice(action, "word", f"{word} (found {senses:,})", remedy=cause))
    if task.granularity != "medium" and (reason := _why_no_granularity(method, task)):
        action = f"The granularity '{task.granularity}' did not set the number of senses of"
        notices.append(Notice(action, "word", word, remedy=reason))
    return notices


def _why_another_number(method: Method, asked: int, usages: int) -> str:
    if isinstance(method, OneCluster):
        return "The method one-cluster always gives one."
    read = getattr(method, "model_usages", usages)
    if read < min(asked, usages) and not getattr(method, "every_usage", False):
        return f"The model reads only {read:,} usages: raise the setting model_usages."
    if usages < asked:
        return "Each sense needs a usage of the sample that is no repeat. Ask for fewer."
    if not hasattr(method, "clusterer"):
        return "This method cannot divide the clusters that it finds; the default method can."
    if isinstance(method.clusterer, OwnClusterer):
        return "Your clusterer gave that number."
    return "Too few of the contexts differ. Ask for fewer."


def _why_no_granularity(method: Method, task: Task) -> str | None:
    if task.senses:
        return "The number that was asked for comes first."
    if isinstance(method, OneCluster):
        return "The method one-cluster always gives one."
    if isinstance(getattr(method, "clusterer", None), OwnClusterer):
        return "Your clusterer decides that: change its own parameters."
    if not getattr(method, "merge", True):
        return "It acts on the merging of clusters, which is off: set merge=true."
    return None
