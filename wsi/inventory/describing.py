"""Keywords and examples for senses, whichever method found them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.usages import DISTANCES, Usages
from wsi.corpus.vocabulary import CONTENT, FUNCTION, SENTENCE_ENDS
from wsi.induction.contract import Fit
from wsi.inventory.senses import Example, Sense

KEYWORDS, EXAMPLES = 10, 3
_NEAR = 15
_LONGEST_SIDE = 160
# A stop after an initial or a title such as "Dr." does not end a sentence.
_SENTENCE_GAP = re.compile(
    rf"""(?<!\b\w)(?<!\b[A-Z][a-z])[.!?]["”’)]*\s+(?=[^a-z\s])|[{SENTENCE_ENDS[3:]}]\s*"""
)


def describe(
    usages: Usages, fit: Fit, repeats: np.ndarray, *, table: pl.DataFrame | None = None
) -> list[Sense]:
    """Give `table` for usages that were read back from it, and so have lost their documents."""
    documents = usages.documents if table is None else table["document"].rank("dense").to_numpy()
    vocabulary = usages.corpus.vocabulary
    words, contains = content_words(usages, _NEAR)
    labels = np.where(repeats, -1, fit.labels)
    chance = vocabulary.counts[words] / vocabulary.counts.sum()
    readability = _readability(usages)
    senses = []
    for sense, confidence in enumerate(fit.probabilities.T):
        members = np.flatnonzero(labels == sense)
        siblings = np.flatnonzero((labels != sense) & ~repeats)
        keyness = _keyness(contains, members, siblings, documents, chance)
        best = np.argsort(-keyness, kind="stable")[: min(KEYWORDS, np.count_nonzero(keyness))]
        keywords = vocabulary.words["label"].gather(words[best]).to_list()
        merit = (confidence**2 * readability)[members]
        chosen = members[_varied(contains[members], keyness, merit, documents[members])]
        quoted = usages[chosen].quoted() if table is None else table[chosen].to_dicts()
        senses.append(
            Sense(
                id=f"{usages.word.replace(' ', '_')}.{sense + 1}",
                share=len(members) / np.count_nonzero(~repeats),
                keywords=list(fit.keywords[sense][:KEYWORDS]) if fit.keywords else keywords,
                examples=list(map(_example, quoted)),
            )
        )
    return senses


def content_words(usages: Usages, reach: int) -> tuple[np.ndarray, sparse.csr_array]:
    """The content words near the target, and which usage has which."""
    corpus, window = usages.corpus, usages.window[:, reach >= DISTANCES]
    own = corpus.words_at(np.concatenate([usages.first, usages.last]))
    wanted = (window >= 0) & (corpus.vocabulary.kinds[window] == CONTENT) & ~np.isin(window, own)
    words, columns = np.unique(window[wanted], return_inverse=True)
    places = (np.nonzero(wanted)[0], columns)
    contains = sparse.csr_array((np.ones(len(columns)), places), shape=(len(usages), len(words)))
    return words, contains.sign()


def _keyness(
    contains: sparse.csr_array,
    members: np.ndarray,
    siblings: np.ndarray,
    documents: np.ndarray,
    chance: np.ndarray,
) -> np.ndarray:
    """How much more a word occurs with this sense than with the others, or than anywhere."""
    _, document, usages_in = np.unique(documents[members], return_inverse=True, return_counts=True)
    weights = usages_in[document] ** -0.5  # One long article must not supply all the keywords.
    rate = weights @ contains[members] / weights.sum()
    with_siblings = contains[siblings].sum(axis=0) / max(len(siblings), 1)
    # In a corpus that is all about the target, chance says little, so it alone rules out no word.
    expected = np.maximum(with_siblings, np.minimum(2 * _NEAR * chance, rate / 1.1))
    luck = 0.5 / weights.sum()  # Keeps a word that one usage happens to hold from ranking high.
    return np.asarray(rate * np.log(np.maximum((rate + luck) / (expected + luck), 1)) ** 1.5)


def _readability(usages: Usages) -> np.ndarray:
    """Higher for a sentence of prose of middling length than for a heading, list or formula."""
    kinds, inside = usages.corpus.vocabulary.kinds[usages.window], usages.in_sentence
    length = inside.sum(axis=1) + 1
    content, function = (((kinds == kind) & inside).sum(axis=1) for kind in (CONTENT, FUNCTION))
    is_prose = ((content + function + 1) / length) ** 3 * np.minimum((function + 0.5) / length, 0.3)
    return np.asarray(is_prose * np.exp(-(np.log(length / 17) ** 2) * 2))


def _varied(
    contains: sparse.csr_array, keyness: np.ndarray, merit: np.ndarray, documents: np.ndarray
) -> list[int]:
    """Readable usages rich in keywords, each with other keywords and from another document."""
    chosen: list[int] = []
    value, merit = keyness.copy(), merit + 1e-30
    for _ in range(min(EXAMPLES, len(merit))):
        best = int(np.argmax(merit * np.sqrt(contains @ value + 1e-9)))
        chosen.append(best)
        value[contains[[best]].indices] *= 0.2
        merit[documents == documents[best]] *= 0.3
        merit[best] = -1
    return chosen


def _example(usage: Mapping[str, Any]) -> Example:
    """The usage's sentence, shortened if it is long."""
    target = usage["target"]
    text = re.sub(r"\s+", " ", usage["left"]) + target
    start = len(text) - len(target)
    text += re.sub(r"\s+", " ", usage["right"])
    gaps = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text)), len(text)]
    left = text[max(gap for gap in gaps if gap <= start) : start]
    right = text[start + len(target) : min(gap for gap in gaps if gap >= start + len(target))]
    if len(left) > _LONGEST_SIDE:
        left = "… " + left[-_LONGEST_SIDE:].split(" ", 1)[-1]
    if len(right) > _LONGEST_SIDE:
        right = right[:_LONGEST_SIDE].rsplit(" ", 1)[0] + " …"
    return Example(left, " ".join(target.split()), right.rstrip(), source(usage))


def source(usage: Mapping[str, Any]) -> str:
    """Where a row of a table of usages comes from."""
    name = usage.get("title") or usage["document"]
    return f"{name}, line {usage['line']}" if usage["line"] > 1 else str(name)
