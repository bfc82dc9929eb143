"""SemEval-2013's measures for answers with weighted senses (Jurgens and Klapaftis 2013)."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from math import log2

import numpy as np

from wsi.corpus.keys import Answer

_BIN_EDGES = np.arange(1, 10) / 10
_PAIRS_AT_ONCE = 1 << 20

Members = list[tuple[np.ndarray, np.ndarray]]
"""For each label, the rows that have it and their weights."""

Ratings = Mapping[str, float]


def scaled(answer: Answer) -> Answer:
    """Return the answer with its weights divided by the largest."""
    most = max((weight for _, weight in answer), default=0)
    return tuple((label, weight / most if most else 1.0) for label, weight in answer)


def fuzzy_bcubed(gold: Sequence[Answer], answers: Sequence[Answer]) -> tuple[float, float]:
    """Return fuzzy B-cubed precision and recall, for answers in the same order as `gold`.

    They measure how much of two instances' agreement in one key holds in the other. Time is
    quadratic in the number of distinct answers, and memory is linear.
    """
    distinct = Counter(zip(_shared_labels(gold), _shared_labels(answers), strict=True))
    counts = np.array(list(distinct.values()))
    senses, clusters = (_members(side) for side in zip(*distinct, strict=True))
    totals = np.zeros(2)
    step = max(_PAIRS_AT_ONCE // len(distinct), 1)
    for start in range(0, len(distinct), step):
        rows = range(start, min(start + step, len(distinct)))
        others = counts - np.eye(len(rows), len(distinct), start)
        sides = [_agreement(members, rows, len(distinct)) for members in (clusters, senses)]
        common = np.minimum(sides[0][0], sides[1][0])
        for side, (agreement, share_a_label) in enumerate(sides):
            kept = np.divide(common, agreement, out=np.zeros_like(common), where=agreement > 0)
            partners = np.maximum((others * share_a_label).sum(axis=1), 1)
            totals[side] += counts[rows] @ ((others * kept).sum(axis=1) / partners)
    precision, recall = totals / sum(map(bool, gold))
    return precision, recall


def _shared_labels(answers: Sequence[Answer]) -> list[Answer]:
    """Drop the labels that only one instance has, since they form no pair."""
    sizes = Counter(label for answer in answers for label, _ in answer)
    shared = {answer: tuple(item for item in answer if sizes[item[0]] > 1) for answer in {*answers}}
    return [shared[answer] for answer in answers]


def _members(answers: Sequence[Answer]) -> Members:
    weights: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for row, answer in enumerate(answers):
        for label, weight in answer:
            weights[label][row] = weight
    return [(np.array([*rows]), np.array([*rows.values()])) for rows in weights.values()]


def _agreement(members: Members, rows: range, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for `rows` by all answers, their agreement and whether they share a label."""
    agreement, share_a_label = np.zeros((len(rows), size)), np.zeros((len(rows), size), bool)
    for holders, weights in members:
        here = (rows.start <= holders) & (holders < rows.stop)
        pairs = holders[here, None] - rows.start, holders
        agreement[pairs] += 1 - np.abs(weights[here, None] - weights)
        share_a_label[pairs] = True
    return agreement, share_a_label


def fuzzy_nmi(gold: Sequence[Answer], answers: Sequence[Answer]) -> float:
    """Return fuzzy normalised mutual information, for answers in the same order as `gold`.

    Each label is a variable whose values are its weights in ten bins. The mutual information of
    each label with its best match is summed, and divided by the larger total entropy.
    """
    if not any(answers):
        return 0.0
    rows, senses, weights = _entries(gold)
    sense_weights = np.zeros((len(gold), senses.max() + 1))
    sense_weights[rows, senses] = weights
    rows, clusters, weights = _entries(answers)

    # A cluster must not match a sense by being its complement (Lancichinetti et al. 2009).
    presence = _entropy_terms(_joint(np.ceil(sense_weights), rows, clusters, np.ceil(weights)))
    alike = presence[..., 1, 1] + presence[..., 0, 0] >= presence[..., 0, 1] + presence[..., 1, 0]

    joint = _joint(_bins(sense_weights), rows, clusters, _bins(weights))
    cluster_entropy = _entropy_terms(joint[:, 0].sum(axis=2)).sum(axis=1)
    sense_entropy = _entropy_terms(joint[0].sum(axis=1)).sum(axis=1)
    information = cluster_entropy[:, None] + sense_entropy - _entropy_terms(joint).sum(axis=(2, 3))
    information = np.maximum(information, 0) * alike
    mutual = (information.max(axis=0).sum() + information.max(axis=1).sum()) / 2
    most = max(cluster_entropy.sum(), sense_entropy.sum())
    return mutual / most if most else 1.0


def _entries(answers: Sequence[Answer]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the answers as a sparse matrix's rows, label columns and weights."""
    columns: dict[str, int] = {}
    entries = [
        (row, columns.setdefault(label, len(columns)), weight)
        for row, answer in enumerate(answers)
        for label, weight in answer
    ]
    rows, labels, weights = map(np.array, zip(*entries, strict=True))
    return rows, labels, weights


def _bins(weights: np.ndarray) -> np.ndarray:
    """Return each weight's bin. Unused bins above the lowest are skipped in the numbering."""
    bins = np.searchsorted(_BIN_EDGES, weights)
    used = np.bincount(bins.ravel()) > 0
    used[0] = False
    return used.cumsum()[bins]


def _joint(
    sense_levels: np.ndarray, rows: np.ndarray, clusters: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Probabilities by (cluster, sense, cluster's level, sense's level), from sparse clusters."""
    sense_levels, levels = sense_levels.astype(int), levels.astype(int)
    instances, senses = sense_levels.shape
    shape = clusters.max() + 1, senses, levels.max() + 1, sense_levels.max() + 1
    cells = clusters[:, None], np.arange(senses), levels[:, None], sense_levels[rows]
    flat = np.ravel_multi_index(cells, shape).ravel()
    joint = np.bincount(flat, minlength=np.prod(shape)).reshape(shape)
    sense_totals = (sense_levels[..., None] == np.arange(shape[3])).sum(axis=0)
    joint[:, :, 0] += sense_totals - joint.sum(axis=2)
    return joint / instances


def _entropy_terms(probabilities: np.ndarray) -> np.ndarray:
    return -probabilities * np.log(np.where(probabilities > 0, probabilities, 1))


def jaccard(gold: Ratings, answer: Ratings) -> float:
    """Return the Jaccard index of the senses that one instance has in the two keys."""
    return len(gold.keys() & answer.keys()) / len(gold.keys() | answer.keys())


def positional_tau(gold: Ratings, answer: Ratings, senses: int) -> float:
    """Return the similarity of two rankings of senses, where a swap near the top costs more.

    `senses` is the number of senses that the word has.
    """
    named = sorted(gold.keys() | answer.keys(), reverse=True)
    if len(named) == 1:
        return 1.0
    gold_order = sorted(named, key=lambda sense: -gold.get(sense, 0))
    answer_order = sorted(named, key=lambda sense: -answer.get(sense, 0))
    ranks = [answer_order.index(sense) for sense in gold_order]
    return 1 - _kendall_distance(ranks, senses) / _max_kendall_distance(len(named), senses)


def _kendall_distance(ranks: Sequence[int], senses: int) -> float:
    """Kendall's distance with position weights (Kumar & Vassilvitskii 2010)."""
    # Passing position k costs 1 - k / senses; a sense pays the mean over those that it passes.
    moves = [
        (rank, 1 if rank == origin else 1 - (origin + rank - 1) / (2 * senses))
        for origin, rank in enumerate(ranks)
    ]
    return sum(cost * other for (a, cost), (b, other) in combinations(moves, 2) if a > b)


@cache
def _max_kendall_distance(length: int, senses: int) -> float:
    return _kendall_distance(range(length)[::-1], senses)


def weighted_ndcg(gold: Ratings, answer: Ratings) -> float:
    """Return the similarity of two sets of weights. As in the official scorer, it is below 1."""
    order = sorted(gold.keys() | answer.keys(), key=lambda sense: (-answer.get(sense, 0), sense))
    gain = 0.0
    for rank, sense in enumerate(order, 1):
        truth, guess = gold.get(sense, 0), answer.get(sense, 0)
        closeness = min(truth, guess) / max(truth, guess) if truth or guess else 1
        gain += closeness * (2 ** (1 + truth) - 1) / log2(1 + rank)
    ideal = enumerate(sorted(gold.values(), reverse=True), 1)
    return gain / sum(2 ** (1 + truth) / log2(1 + rank) for rank, truth in ideal)
