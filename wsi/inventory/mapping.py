"""Mapping induced clusters onto given senses through a matrix (Agirre and Soroa 2007)."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wsi.corpus.keys import Answer

Matrix = dict[str, dict[str, float]]
"""P(sense | cluster) as `matrix[cluster][sense]`, without the zeros."""


def mapping_matrix(examples: Iterable[tuple[Answer, Answer]]) -> Matrix:
    """Estimate the matrix from usages that have both weighted clusters and weighted senses."""
    matrix: Matrix = {}
    for (clusters, senses), count in Counter(examples).items():
        for cluster, cluster_weight in clusters:
            for sense, sense_weight in senses:
                if mass := count * cluster_weight * sense_weight:
                    row = matrix.setdefault(cluster, {})
                    row[sense] = row.get(sense, 0.0) + mass
    for row in matrix.values():
        total = sum(row.values())
        for sense in row:
            row[sense] /= total
    return matrix


def sense_scores(clusters: Answer, matrix: Matrix) -> dict[str, float]:
    """Multiply a usage's cluster weights by the matrix. Unmapped clusters give no scores."""
    scores: dict[str, float] = {}
    for cluster, weight in clusters:
        if weight and cluster in matrix:
            for sense, probability in matrix[cluster].items():
                scores[sense] = scores.get(sense, 0.0) + weight * probability
    return scores


def best_sense(clusters: Answer, matrix: Matrix) -> str | None:
    """Return the sense with the highest score; of equals, the first in alphabetical order."""
    scores = sense_scores(clusters, matrix)
    return max(sorted(scores), key=scores.__getitem__) if scores else None


def best_senses(weights: np.ndarray, clusters: Sequence[str], matrix: Matrix) -> list[str | None]:
    """Return `best_sense` for each row of an array of usages by clusters."""
    senses = sorted({sense for row in matrix.values() for sense in row})
    dense = [[matrix.get(cluster, {}).get(sense, 0.0) for sense in senses] for cluster in clusters]
    scores = np.hstack([np.zeros((len(weights), 1)), weights @ np.array(dense)])
    answers = [None, *senses]
    return [answers[best] for best in scores.argmax(axis=1).tolist()]
