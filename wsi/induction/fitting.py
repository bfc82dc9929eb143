"""What happens around every method's fit."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from wsi.corpus.index import Corpus
from wsi.corpus.language import Language
from wsi.corpus.repeats import is_repeat
from wsi.corpus.usages import Usages
from wsi.induction.contract import Fit, Method, Task
from wsi.induction.neural import ModelMethod
from wsi.vectors.embeddings import file_state
from wsi.vectors.space import SpaceSettings, WordSpace
from wsi.work.cache import digest
from wsi.work.threads import one_thread, ordered_map

Item = TypeVar("Item")
Result = TypeVar("Result")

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
    """The method with its language model, if it has one, named down to the revision."""
    return method.pinned(language) if isinstance(method, ModelMethod) else method


def prepare(method: Method, words: Iterable[Usages], task: Task) -> None:
    """Let a language model read for all words at once. It changes no result, but saves time."""
    if isinstance(method, ModelMethod):
        method.prepare((usages[~is_repeat(usages)] for usages in words), task)


def fit_word(method: Method, usages: Usages, task: Task) -> tuple[Fit, np.ndarray]:
    """The fit, with its senses in falling order of share, and which usages are repeats.

    Repeats are left out of the fit and tagged afterwards. A sense without usages is dropped.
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


def for_each_word(
    work: Callable[[Item], Result], words: Iterable[Item], jobs: int | None
) -> list[Result]:
    """Words run side by side, each on one thread, so that results do not depend on `jobs`."""
    with one_thread():
        return list(ordered_map(work, words, jobs))
