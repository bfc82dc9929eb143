"""Fitting one word: `fit_word`, which every caller goes through, and what it needs around it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from wsi.clustering.base import OwnClusterer
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.notices import Notice
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages, is_repeat
from wsi.induction.contexts import OneCluster
from wsi.induction.contract import Fit, Method, Task
from wsi.runtime.cache import digest
from wsi.text import counted
from wsi.vectors.space import SpaceSettings, WordSpace, file_state

SAMPLE = 2000  # A more frequent word is fitted on this many of its usages.


class LazySpace:
    """A corpus's word space, built when an encoder first asks for it."""

    def __init__(self, corpus: Corpus, settings: SpaceSettings, jobs: int | None) -> None:
        self._corpus, self._settings, self._jobs = corpus, settings.with_absolute_path(), jobs
        self._built: WordSpace | None = None
        self._lock = Lock()

    def __call__(self) -> WordSpace:
        with self._lock:
            self._built = self._built or WordSpace.of(self._corpus, self._settings, jobs=self._jobs)
        return self._built

    @property
    def key(self) -> list[Any]:
        """All that the space depends on."""
        settings = self._settings
        return [self._corpus.fingerprint, asdict(settings), file_state(settings.vectors)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker reads the space from the cache, once for all of its tasks."""
        return _shared_space, (self._corpus, self._settings, digest(self.key))


@lru_cache(maxsize=1)
def _shared_space(corpus: Corpus, settings: SpaceSettings, _key: str) -> LazySpace:
    return LazySpace(corpus, settings, 1)


def pinned(method: Method, language: Language) -> Method:
    """Return the method with its language model, if it has one, named down to the revision."""
    return method.pinned(language) if hasattr(method, "pinned") else method


def prepare(method: Method, words: Iterable[Usages], task: Task) -> None:
    """Let the method do in one go what many words need. It changes no result, but saves time."""
    if hasattr(method, "prepare"):
        method.prepare((usages[~is_repeat(usages)] for usages in words), task)


def fit_word(method: Method, usages: Usages, task: Task) -> tuple[Fit, np.ndarray]:
    """Find the senses of one word with any method.

    Repeats are left out of the fit and tagged afterwards. A sense without usages is dropped.

    Returns:
        The fit, with its senses in falling order of share, and whether each usage is a repeat.
    """
    repeats = is_repeat(usages)
    fit = method.fit(usages[~repeats] if repeats.any() else usages, task)
    sizes = np.bincount(fit.labels)
    fit = fit.keeping(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])
    probabilities = np.empty((len(usages), fit.probabilities.shape[1]))
    probabilities[~repeats] = fit.probabilities
    if repeats.any():
        probabilities[repeats] = fit.tagger.tag(usages[repeats], task.space)
    return replace(fit, probabilities=probabilities), repeats


def unmet_options(
    method: Method, task: Task, word: str, fit: Fit, repeats: np.ndarray
) -> list[Notice]:
    """Return a notice for each option that could not be met, such as the number of senses."""
    notices, senses = [], fit.probabilities.shape[1]
    if task.senses and senses != task.senses:
        action = f"Could not find {counted(task.senses, 'sense')} for"
        cause = _why_another_number(method, task.senses, int((~repeats).sum()))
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
