"""A quick look at many words, to find those that are worth inducing in full."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wsi.corpus.finding import Matches, find
from wsi.corpus.index import Corpus
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word, for_each_word
from wsi.induction.methods import get_method
from wsi.inventory.insight import Insight, ambiguity

log = logging.getLogger("wsi")

CANDIDATES = 1000
_SAMPLE = 200


def likely_ambiguous(
    corpus: Corpus, targets: Sequence[Target], number: int, task: Task
) -> list[Target]:
    """The targets that look most ambiguous to the default method, on a small sample of each."""
    if len(targets) <= number:
        return list(targets)
    method, task = get_method("default"), replace(task, senses=None, granularity="medium")

    def score(item: tuple[int, Matches]) -> float:
        place, found = item
        log.info("Looking for ambiguous words: %d of %d", place + 1, len(targets))
        if not len(found):
            return -1
        usages = Usages(corpus, targets[place].name, found.first, found.last)
        usages = usages.sample(_SAMPLE, task.seed)
        fit, repeats = fit_word(method, usages, task)
        sizes = np.bincount(fit.labels[~repeats]).tolist()
        if len(sizes) == 1:
            return 0
        insight = Insight.of(usages, fit.labels, repeats, fit.tagger.encoder, task.space)
        return ambiguity(sizes, insight.stability)

    scores = for_each_word(score, enumerate(find(corpus, targets)), task.jobs)
    return [targets[place] for place in np.argsort(np.negative(scores), kind="stable")[:number]]
