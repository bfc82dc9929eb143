"""More usages of a word, for methods that need many."""

import numpy as np

from wsi.corpus.finding import find
from wsi.corpus.repeats import is_repeat
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task


def with_background(usages: Usages, task: Task, enough: int) -> list[Usages]:
    """The usages, and as many from the background corpus as it takes to have `enough`.

    A pseudoword gets none: they could only be found by the names that it hides.
    """
    corpus = task.background
    if usages.disguised or corpus.fingerprint == usages.corpus.fingerprint or len(usages) >= enough:
        return [usages]
    target = Target(usages.word.replace("_", " ").strip() or usages.word)
    [found] = find(corpus, [target if corpus.vocabulary.is_tagged else Target(target.text)])
    if not len(found):
        return [usages]
    more = Usages(corpus, usages.word, found.first, found.last)
    more = more.sample(enough - len(usages), task.seed)
    return [usages, more[~is_repeat(more)]]


def own_lemmas(pools: list[Usages]) -> list[str]:
    """The words that the target is itself, which are no evidence for any of its senses."""
    lemmas: set[str] = set()
    for usages in pools:
        words = np.unique(usages.corpus.words_at(usages.first[usages.first == usages.last]))
        lemmas.update(usages.corpus.vocabulary.words["word"].gather(words))
    return sorted(lemmas)
