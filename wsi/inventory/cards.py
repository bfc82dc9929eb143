"""A sense's card after edits.

A card depends only on the sense's baseline and on the usages that it has now, not on the edits in
between. So a sense that gets its usages back gets its card back.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum
from typing import TypeVar

import numpy as np

from wsi.induction.contract import Fit
from wsi.inventory import geometry
from wsi.inventory.describing import EXAMPLES, KEYWORDS, describe, example_of
from wsi.inventory.original import DROPPED, Original
from wsi.inventory.senses import Sense
from wsi.inventory.word import Baseline

Item = TypeVar("Item")


def new_baseline(original: Original, members: np.ndarray, confidence: np.ndarray) -> Baseline:
    """For a sense that an edit has made."""
    card = _described(original, members, confidence)
    return Baseline(card, _stability(original, members), members)


def card_for(baseline: Baseline, original: Original, members: np.ndarray) -> tuple[Sense, float]:
    """The card and the stability of a sense that now has these usages.

    The method's own keywords and examples give way to counted ones in proportion to the usages
    that came or went, beyond the first. An example that went is always replaced.
    """
    card, changed = baseline.card, np.count_nonzero(members != baseline.members)
    if not changed:
        return card, baseline.stability
    drift = (changed - 1) / max(int((members | baseline.members).sum()) - 1, 1)
    gone = set(map(example_of, original.table.filter(baseline.members & ~members).to_dicts()))
    examples = [example for example in card.examples if example not in gone]
    if round(drift * KEYWORDS) or examples != card.examples:
        counted = _described(original, members, original.table["probability"].to_numpy())
        card = replace(
            card,
            keywords=_blended(card.keywords, counted.keywords, round(drift * KEYWORDS), KEYWORDS),
            examples=_blended(
                examples,
                counted.examples,
                max(round(drift * EXAMPLES), len(card.examples) - len(examples)),
                EXAMPLES,
            ),
        )
    return card, _stability(original, members)


def _blended(old: Sequence[Item], new: Sequence[Item], most: int, size: int) -> list[Item]:
    """The old items, of which `most` of those that are not among the new may give way."""
    if most >= size:
        return list(new)
    arriving = [item for item in new if item not in old][:most]
    doubtful = [item for item in reversed(old) if item not in new]
    leaving = doubtful[: max(len(old) + len(arriving) - size, 0)]
    return [item for item in old if item not in leaving] + arriving


def _described(original: Original, members: np.ndarray, confidence: np.ndarray) -> Sense:
    fit = Fit((members * (confidence + 1e-9))[:, None], original.word.tagger)
    counting = _counting(original, members)
    return describe(original.usages, fit, ~counting, table=original.table, among=members)[0]


def _stability(original: Original, members: np.ndarray) -> float:
    """Among the other usages as they were induced, so that no other sense's edit changes it."""
    if not (insight := original.word.insight):
        return 0.0
    counting = _counting(original, members)
    labels = np.where(members, 0, original.labels + 1)[counting]
    present, labels = np.unique(labels, return_inverse=True)
    return float(geometry.stability(insight.vectors[counting], labels, len(present)).round(3)[0])


def _counting(original: Original, members: np.ndarray) -> np.ndarray:
    """Repeats count only in a sense that has nothing else, or it would have no share."""
    return ~original.repeats | (members & original.repeats[members].all())


def shares(original: Original, senses: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """Each sense's share, the largest first, and the usages that count towards the shares.

    A run may hold only a part of what it was fitted on, with extra usages of rare senses. So a
    usage stands for an equal part of the sense in which it was induced.
    """
    entry, counting = original.word.entry, np.zeros(len(senses), bool)
    induced = np.array([sense.share for sense in entry])
    held = np.bincount(original.labels[~original.repeats], minlength=len(entry))
    is_whole = len(senses) >= entry.sampled
    weights, origins = {}, {}
    for sense in sorted(set(senses) - {DROPPED}):
        own = (senses == sense) & _counting(original, senses == sense)
        counts = np.bincount(original.labels[own], minlength=len(entry))
        weights[sense] = fsum(counts if is_whole else induced * (counts / np.maximum(held, 1)))
        origins[sense] = counts.argmax()
        counting |= own
    total = fsum(weights.values()) / (1 if is_whole else fsum(induced))
    order = sorted(weights, key=lambda sense: (-weights[sense], origins[sense]))
    return {sense: weights[sense] / total for sense in order}, counting
