"""More usages of a word, for methods that need many."""

import numpy as np

from wsi.corpus.lending import Lender
from wsi.corpus.repeats import is_repeat
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task


def with_background(usages: Usages, task: Task, enough: int) -> list[Usages]:
    """The usages, and as many from the background corpus as it takes to have `enough`.

    A pseudoword gets none: they could only be found by the names that it hides.
    """
    corpus = task.background
    if usages.disguised or corpus.fingerprint == usages.corpus.fingerprint or len(usages) >= enough:
        return [usages]
    more = (task.lender or Lender(corpus, task.seed)).usages(usages.word, enough - len(usages))
    return [usages, more[~is_repeat(more)]] if len(more) else [usages]


def own_lemmas(pools: list[Usages]) -> list[str]:
    """The words that the target is itself, which are no evidence for any of its senses."""
    lemmas: set[str] = set()
    for usages in pools:
        words = np.unique(usages.corpus.words_at(usages.first[usages.first == usages.last]))
        lemmas.update(usages.corpus.vocabulary.words["word"].gather(words))
    return sorted(lemmas)
