"""Keywords and examples for senses, whichever method found them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.vocabulary import CONTENT, FUNCTION, SENTENCE_ENDS
from wsi.corpus.usages import REACH, Usages
from wsi.induction.tagger import Leaf, labels_of
from wsi.inventory.entry import Example, Sense

KEYWORDS, EXAMPLES = 10, 3
_KEYWORD_WINDOW = 15
_MAX_SIDE_LENGTH = 160
# A stop after an initial or a title such as "Dr." does not end a sentence.
_SENTENCE_GAP = re.compile(
    rf"""(?<!\b\w)(?<!\b[A-Z][a-z])[.!?]["”’)]*\s+(?=[^a-z\s])|[{SENTENCE_ENDS[3:]}]\s*"""
)


def describe(
    usages: Usages,
    probabilities: np.ndarray,
    repeats: np.ndarray,
    *,
    table: pl.DataFrame | None = None,
    among: np.ndarray | bool = True,
    leaves: Sequence[Leaf] | None = None,
) -> list[Sense]:
    """Return the senses of a fit, each with its id, share, label, keywords, patterns and examples.

    Calls with the same `Usages` object share their analysis of the contexts.

    Args:
        usages: The usages that were fitted.
        probabilities: Their probabilities for each sense. An unassigned usage is in none.
        repeats: Whether each usage repeats another. Those are left out.
        table: The usages' table, if they were read back from one and so lack their documents.
        among: Which usages belong to the senses. The others serve only as a contrast.
        leaves: For each sense, any leaf of it, which gives its kind, part of speech and phrase.
    """
    documents = usages.documents if table is None else table["document"].rank("dense").to_numpy()
    vocabulary, bags = usages.corpus.vocabulary, Bags.of(usages, _KEYWORD_WINDOW)
    labels = np.where(~repeats & among, labels_of(probabilities), -1)
    chance = vocabulary.counts[bags.words] / len(usages.corpus.arrays["tokens"])
    readability, everywhere = _readability(usages), bags.sum(~repeats)
    keywords, chosen, spellings = [], [], vocabulary.words["label"]
    for sense, confidence in enumerate(probabilities.T):
        members = labels == sense
        siblings = np.count_nonzero(~repeats & ~members)
        with_siblings = (everywhere - bags.sum(members)) / max(siblings, 1)
        keyness = _keyness(bags, members, documents, with_siblings, chance)
        best = np.flatnonzero(keyness)
        best = best[np.argsort(-keyness[best], kind="stable")[:KEYWORDS]]
        keywords.append([spellings[word] for word in bags.words[best].tolist()])
        chosen.append(
            _choose_examples(bags, members, keyness, confidence**2 * readability, documents)
        )
    rows = np.array([row for own in chosen for row in own], int)
    examples = map(
        example_of, usages[rows].citations() if table is None else table[rows].to_dicts()
    )
    leaves = leaves or [Leaf("sense", "", "", 0, 0, 0)] * len(chosen)
    return [
        Sense(
            id=f"{usages.word.replace(' ', '_')}.{sense + 1}",
            share=np.count_nonzero(labels == sense) / np.count_nonzero(~repeats),
            keywords=keywords[sense],
            examples=list(islice(examples, len(own))),
            kind=leaves[sense].kind,
            pos=leaves[sense].pos or None,
            label=leaves[sense].phrase,
        )
        for sense, own in enumerate(chosen)
    ]


@dataclass(frozen=True)
class Bags:
    """The content words near the target. Usage `rows[i]` has `words[columns[i]]`."""

    words: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, usages: Usages, reach: int) -> "Bags":
        """Collect the words within `reach` tokens of each usage, other than the target's own."""
        corpus = usages.corpus
        window = np.sort(usages.window[:, REACH - reach : REACH + reach], axis=1)
        wanted = (window >= 0) & (corpus.vocabulary.kinds.take(window) == CONTENT)
        wanted[:, 1:] &= window[:, 1:] != window[:, :-1]
        for own in set(corpus.words_at(np.concatenate([usages.first, usages.last])).tolist()):
            wanted &= window != own
        cells = np.flatnonzero(wanted)
        words, columns = np.unique(window.take(cells), return_inverse=True)
        return cls(words, cells // (2 * reach), columns)

    def sum(self, weights: np.ndarray) -> np.ndarray:
        """Return for each word the total weight of the usages that have it."""
        return np.bincount(self.columns, weights[self.rows], len(self.words))


def _keyness(
    bags: Bags,
    members: np.ndarray,
    documents: np.ndarray,
    with_siblings: np.ndarray,
    chance: np.ndarray,
) -> np.ndarray:
    """Score each word by how much more it occurs with this sense than with others or by chance."""
    _, document, usages_in = np.unique(documents[members], return_inverse=True, return_counts=True)
    weights = np.zeros(len(members))
    weights[members] = usages_in[document] ** -0.5  # One article must not supply all the keywords.
    rate = bags.sum(weights) / (total := max(weights.sum(), 1))
    # In a corpus that is all about the target, chance says little, so it alone rules out no word.
    expected = np.maximum(with_siblings, np.minimum(2 * _KEYWORD_WINDOW * chance, rate / 1.1))
    smoothing = 0.5 / total  # Keeps a word that one usage happens to hold from ranking high.
    gain = np.log(np.maximum((rate + smoothing) / (expected + smoothing), 1))
    return np.asarray(rate * gain * np.sqrt(gain))


def _readability(usages: Usages) -> np.ndarray:
    """Score each usage: high for prose of medium length, low for a heading, list or formula."""
    kinds, inside = usages.corpus.vocabulary.kinds.take(usages.window), usages.in_sentence
    places = inside, inside & (kinds == CONTENT), inside & (kinds == FUNCTION)
    length, content, function = (np.count_nonzero(own, axis=1) for own in places)
    length += 1
    is_prose = ((content + function + 1) / length) ** 3 * np.minimum((function + 0.5) / length, 0.3)
    return np.asarray(is_prose * np.exp(-(np.log(length / 17) ** 2) * 2))


def _choose_examples(
    bags: Bags, members: np.ndarray, keyness: np.ndarray, merit: np.ndarray, documents: np.ndarray
) -> list[int]:
    """Choose readable usages rich in keywords, that differ in keywords and in documents."""
    chosen: list[int] = []
    rows, columns = (cells[members[bags.rows]] for cells in (bags.rows, bags.columns))
    value, merit = keyness.copy(), np.where(members, merit + 1e-30, -1)
    for _ in range(min(EXAMPLES, int(members.sum()))):
        richness = np.bincount(rows, value[columns], len(merit))
        best = int(np.argmax(merit * np.sqrt(richness + 1e-9)))
        chosen.append(best)
        value[columns[rows == best]] *= 0.2
        merit[documents == documents[best]] *= 0.3
        merit[best] = -1
    return chosen


def example_of(usage: Mapping[str, Any]) -> Example:
    """Return the sentence of a row of a table of usages, shortened if it is long."""
    target = usage["target"]
    text = re.sub(r"\s+", " ", usage["left"]) + target
    start = len(text) - len(target)
    text += re.sub(r"\s+", " ", usage["right"])
    gaps = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text)), len(text)]
    left = text[max(gap for gap in gaps if gap <= start) : start]
    right = text[start + len(target) : min(gap for gap in gaps if gap >= start + len(target))]
    if len(left) > _MAX_SIDE_LENGTH:
        left = "… " + left[-_MAX_SIDE_LENGTH:].split(" ", 1)[-1]
    if len(right) > _MAX_SIDE_LENGTH:
        right = right[:_MAX_SIDE_LENGTH].rsplit(" ", 1)[0] + " …"
    return Example(left, " ".join(target.split()), right.rstrip(), source(usage))


def source(usage: Mapping[str, Any]) -> str:
    """Return the document and line that a row of a table of usages comes from."""
    name = usage.get("title") or usage["document"]
    return f"{name}, line {usage['line']}" if usage["line"] > 1 else str(name)
