"""The dictionary measure: how many of a dictionary's senses an entry lists, and how many it adds.

It counts senses and not usages, so a rare sense weighs as much as a frequent one.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from wsi.evaluation.hard_measures import Contingency

MAIN_USAGES, MAIN_PERCENT = 5, 2  # A main gold sense has at least these.
SHOWN_USAGES = 3  # An induced sense with fewer is neither paired nor counted.
MIN_DICE = 0.5


class SenseCounts(NamedTuple):
    """The counts behind the measure, for one word or summed: `SenseCounts(*np.sum(words, 0))`."""

    shown: int  # Induced senses.
    shown_paired: int
    main: int  # Gold senses.
    main_paired: int
    minor: int  # Main senses other than the commonest.
    minor_paired: int

    @property
    def scores(self) -> dict[str, float]:
        """The four measures by name. One with nothing to count is 0."""
        shown, shown_paired, main, main_paired, minor, minor_paired = map(int, self)
        precision, recall = shown_paired / max(shown, 1), main_paired / max(main, 1)
        return {
            "sense_f": 2 * precision * recall / (precision + recall or 1),
            "sense_precision": precision,
            "sense_recall": recall,
            "minor_recall": minor_paired / max(minor, 1),
        }


def sense_counts(gold: np.ndarray, induced: np.ndarray) -> SenseCounts:
    """Count one word's senses, from an integer gold label and induced label for each usage.

    A usage with the gold label -1 is left out. One with the induced label -1 is in no sense.

    >>> sense_counts(np.repeat([0, 1], [12, 6]), np.repeat([7, -1], [15, 3]))
    SenseCounts(shown=1, shown_paired=1, main=2, main_paired=1, minor=1, minor_paired=0)
    """
    return count_senses(contingency(gold, induced))


def contingency(gold: np.ndarray, induced: np.ndarray) -> Contingency:
    """Tabulate labels like those of `sense_counts`."""
    pairs = zip(np.asarray(gold).tolist(), np.asarray(induced).tolist(), strict=True)
    return Contingency.of((g, i if i >= 0 else None) for g, i in pairs if g >= 0)


def count_senses(table: Contingency) -> SenseCounts:
    """Count one word's shown, main and minor senses, and those of each kind that are paired."""
    paired = paired_senses(table)
    main = [
        sense
        for sense, size in table.senses.items()
        if size >= MAIN_USAGES and 100 * size >= MAIN_PERCENT * table.total
    ]
    # Of senses tied for the commonest, a paired one is left out, whatever the order of the usages.
    main.sort(key=lambda sense: (table.senses[sense], sense in paired), reverse=True)
    found = [sense in paired for sense in main]
    return SenseCounts(
        len(_shown(table)), len(paired), len(main), sum(found), len(main[1:]), sum(found[1:])
    )


def paired_senses(table: Contingency) -> dict[Hashable, Hashable]:
    """Pair gold senses one to one with shown induced senses, by falling Dice coefficient.

    Of tied pairs the one with more usages goes first, and then the one that occurs first.
    """
    free = _shown(table)
    dice = {
        (sense, cluster): 2 * both / (table.senses[sense] + table.clusters[cluster])
        for (sense, cluster), both in table.cells.most_common()
    }
    paired: dict[Hashable, Hashable] = {}
    for sense, cluster in sorted(dice, key=lambda pair: -dice[pair]):
        if dice[sense, cluster] >= MIN_DICE and sense not in paired and cluster in free:
            paired[sense] = cluster
            free.remove(cluster)
    return paired


def _shown(table: Contingency) -> set[Hashable]:
    return {cluster for cluster, size in table.clusters.items() if size >= SHOWN_USAGES} - {None}
