"""Measures for answers with one sense each, and supervised scoring through a mapping."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, repeat
from math import comb, log
from operator import itemgetter
from typing import NamedTuple

from wsi.corpus.benchmarks import Split
from wsi.corpus.keys import Answer, Answers, Key
from wsi.inventory.mapping import best_sense, mapping_matrix, sense_scores

Hardening = Callable[[Answer], Hashable]
"""Turns a weighted answer into one cluster. Missing answers form the cluster None."""

FOLDS = 5

WordSplit = tuple[Answers, Answers]
"""One word's gold answers for mapping and for testing."""


def heaviest(answer: Answer) -> str | None:
    """Return the label with the most weight, the first of any tied, or None for no answer."""
    return max(answer, key=itemgetter(1))[0] if answer else None


def heaviest_together(answer: Answer) -> tuple[str, ...] | None:
    """Return all labels tied for the most weight, which SemEval-2007 treats as one cluster."""
    most = max((weight for _, weight in answer), default=0)
    return tuple(label for label, weight in answer if weight == most) or None


def first_listed(answer: Answer) -> str | None:
    """Return the first label whatever its weight, as SemEval-2010 does."""
    return answer[0][0] if answer else None


@dataclass(frozen=True)
class Contingency:
    """A sparse contingency table of gold senses by clusters, with its margins."""

    cells: Counter[tuple[Hashable, Hashable]]
    senses: Counter[Hashable]
    clusters: Counter[Hashable]
    total: int

    @classmethod
    def of(cls, pairs: Iterable[tuple[Hashable, Hashable]]) -> "Contingency":
        """Count pairs of (sense, cluster), one for each instance."""
        cells = list(pairs)
        senses, clusters = (Counter(map(itemgetter(side), cells)) for side in (0, 1))
        return cls(Counter(cells), senses, clusters, len(cells))


def fscore(table: Contingency) -> float:
    """Each sense's best F with any cluster, weighted by the size of the sense."""
    best = dict.fromkeys(table.senses, 0.0)
    for (sense, cluster), n in table.cells.items():
        best[sense] = max(best[sense], 2 * n / (table.senses[sense] + table.clusters[cluster]))
    return sum(best[sense] * size for sense, size in table.senses.items()) / table.total


def purity(table: Contingency) -> float:
    """The share of instances that have their cluster's commonest sense."""
    largest = dict.fromkeys(table.clusters, 0)
    for (_, cluster), n in table.cells.items():
        largest[cluster] = max(largest[cluster], n)
    return sum(largest.values()) / table.total


def entropy(table: Contingency) -> float:
    """The entropy of the senses within a cluster, as a share of its maximum. Lower is better."""
    if len(table.senses) == 1:
        return 0.0
    within = _entropy(table.cells, table.total) - _entropy(table.clusters, table.total)
    return within / log(len(table.senses))


def v_measure(table: Contingency) -> float:
    """The harmonic mean of homogeneity and completeness (Rosenberg & Hirschberg 2007)."""
    marginal = _entropy(table.senses, table.total) + _entropy(table.clusters, table.total)
    information = max(marginal - _entropy(table.cells, table.total), 0.0)
    return 2 * information / marginal if marginal else 1.0


def paired_f(table: Contingency) -> float:
    """F over pairs of instances. As in SemEval-2010's scorer, a lone instance pairs with itself."""
    alone = sum(
        table.senses[sense] == table.clusters[cluster] == 1 for sense, cluster in table.cells
    )
    sizes = [*table.senses.values(), *table.clusters.values()]
    return 2 * (_pairs(table.cells) + alone) / sum(comb(size, 2) or 1 for size in sizes)


def ari(table: Contingency) -> float:
    """The adjusted Rand index (Hubert & Arabie 1985)."""
    both, gold, same_cluster = _pairs(table.cells), _pairs(table.senses), _pairs(table.clusters)
    if both == gold == same_cluster:
        return 1.0
    expected = gold * same_cluster / comb(table.total, 2)
    return (both - expected) / ((gold + same_cluster) / 2 - expected)


def bcubed(table: Contingency) -> float:
    """The F of B-cubed precision and recall (Bagga & Baldwin 1998)."""
    precision = sum(n * n / table.clusters[cluster] for (_, cluster), n in table.cells.items())
    recall = sum(n * n / table.senses[sense] for (sense, _), n in table.cells.items())
    return 2 * precision * recall / (precision + recall) / table.total


def count_clusters(table: Contingency, *, usages: int = 1, share: float = 0.0) -> int:
    """Count the clusters with at least `usages` instances and this `share` of all."""
    return sum(
        cluster is not None and size >= usages and size / table.total >= share
        for cluster, size in table.clusters.items()
    )


def _entropy(counts: Counter, total: int) -> float:
    return sum(n / total * log(total / n) for n in counts.values())


def _pairs(counts: Counter) -> int:
    return sum(comb(n, 2) for n in counts.values())


class Tally(NamedTuple):
    """The instances that were answered correctly, that were answered, and that there are."""

    correct: float
    attempted: float
    total: int


def folds(gold: Key) -> list[Split]:
    """Split the gold key for cross-validation, dealing instances out in turn as in SemEval-2013."""
    splits = []
    for held_out in range(FOLDS):
        mapping: dict[str, dict[str, Answer]] = {word: {} for word in gold.words}
        test: dict[str, dict[str, Answer]] = {word: {} for word in gold.words}
        position = count()
        for word, answers in gold.words.items():
            for instance, answer in answers.items():
                part = test if next(position) % FOLDS == held_out else mapping
                part[word][instance] = answer
        splits.append(Split(Key(mapping), Key(test)))
    return splits


def paired_with_gold(answers: Answers, gold: Answers) -> Iterator[tuple[Answer, Answer]]:
    """Yield the system's answer and the gold one, for each gold instance."""
    return zip(map(answers.get, gold, repeat(())), gold.values(), strict=True)


def tally_directly(answers: Answers, gold: Answers) -> Tally:
    """Score as Senseval did: an answer earns the share of its weight that is on gold senses."""
    correct = attempted = 0.0
    for (answer, truth), n in Counter(paired_with_gold(answers, gold)).items():
        whole = max(total := sum(weight for _, weight in answer), 1)
        correct += n * sum(weight for label, weight in answer if label in dict(truth)) / whole
        attempted += n * total / whole
    return Tally(correct, attempted, len(gold))


def tally_after_mapping(answers: Answers, splits: Iterable[WordSplit]) -> Tally:
    """Map clusters to senses on each split's mapping part, and score its test part."""
    correct = attempted = total = 0
    for mapping, test in splits:
        matrix = mapping_matrix(paired_with_gold(answers, mapping))
        for (answer, truth), n in Counter(paired_with_gold(answers, test)).items():
            if (sense := best_sense(answer, matrix)) is not None:
                attempted += n
                correct += n * (sense in dict(truth))
        total += len(test)
    return Tally(correct, attempted, total)


def mapped_answers(answers: Answers, gold: Answers, splits: Iterable[WordSplit]) -> Answers:
    """Map the clusters of each split's test instances to weighted senses.

    The mapping is learnt from the answers in `gold` for the split's mapping instances.
    """
    mapped = {}
    for mapping, test in splits:
        matrix = mapping_matrix(paired_with_gold(answers, {id_: gold[id_] for id_ in mapping}))
        for instance in test:
            mapped[instance] = tuple(sense_scores(answers.get(instance, ()), matrix).items())
    return mapped
