"""Clustering by Committee (Lin and Pantel 2002; Pantel and Lin 2002)."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import WsiError, check_between
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.word_clusters import TargetProfile, senses_by_topic
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import run_tasks
from wsi.vectors.space import Arrays, cached_arrays
from wsi.vectors.thesaurus import (
    MAX_FEATURES,
    REVISION,
    STORED_NEIGHBOURS,
    InvertedIndex,
    Thesaurus,
    discounted_pmi,
    is_among_best,
    rows_of,
    with_values,
)

log = logging.getLogger("wsi")

_BLOCK = 1024  # Candidate committees that are handled at once.
_CANDIDATES = 200  # A word can join only its nearest committees.


@dataclass(frozen=True, eq=False)
class Committees:
    """Small, tight clusters of words, no two of them alike."""

    arrays: Arrays

    @classmethod
    def of(
        cls, thesaurus: Thesaurus, top: int, theta1: float, theta2: float, jobs: int | None = None
    ) -> "Committees":
        """Find a corpus's committees, or read them from the cache of its index."""

        def build() -> Arrays:
            log.info("Finding committees")
            members = find_committees(thesaurus, top, theta1, theta2, jobs)
            weights = centroids(thesaurus, members)
            parts = {"data": weights.data, "indices": weights.indices, "starts": weights.indptr}
            return parts | {"members": members, "shape": np.array(weights.shape)}

        key = ["committees", thesaurus.measure, len(thesaurus.words), top, theta1, theta2]
        return cls(cached_arrays(thesaurus.corpus, key, build, version=REVISION))

    def members(self, committee: int) -> np.ndarray:
        """Return a committee's words, as rows of the thesaurus."""
        row = self.arrays["members"][committee]
        return np.asarray(row[row >= 0])

    @cached_property
    def centroids(self) -> sparse.csr_array:
        """Committees by features; each row has length one."""
        parts = tuple(self.arrays[name] for name in ("data", "indices", "starts"))
        return sparse.csr_array(parts, shape=tuple(self.arrays["shape"]))


def find_committees(
    thesaurus: Thesaurus, top: int, theta1: float, theta2: float, jobs: int | None = None
) -> np.ndarray:
    """Return a row of members for each committee, padded with -1.

    Words that no committee covers are residues. The search repeats among them alone, until it
    finds no committee that is unlike all earlier ones.
    """
    committees, words = np.zeros((0, top), np.int32), np.arange(len(thesaurus.words))
    accepted = centroids(thesaurus, committees)
    seen: set[bytes] = set()
    while len(words):
        candidates, before = _candidates(thesaurus, words, top, jobs), len(committees)
        candidates = candidates[_unseen(candidates, seen)]  # What failed once would fail again.
        for start in range(0, len(candidates), _BLOCK):
            block = candidates[start : start + _BLOCK]
            vectors = centroids(thesaurus, block)
            new = _unlike(vectors, accepted, theta1, jobs)
            committees = np.concatenate([committees, block[new]])
            accepted = sparse.vstack([accepted, vectors[new]], "csr")
        if len(committees) == before:
            break
        index = InvertedIndex(accepted[before:], "cosine")
        words = words[index.nearest(thesaurus.weights[words], 1, jobs=jobs)[1][:, 0] < theta2]
    return committees


def centroids(thesaurus: Thesaurus, members: np.ndarray) -> sparse.csr_array:
    """Return each committee's unit vector: the PMI of its members' mean feature counts."""
    rows, slots = np.nonzero(members >= 0)
    cells = (1 / np.bincount(rows)[rows].astype(np.float32), (rows, members[rows, slots]))
    mean = sparse.csr_array(cells, shape=(len(members), len(thesaurus.words)), dtype=np.float32)
    mean.indices, mean.indptr = mean.indices.astype(np.int32), mean.indptr.astype(np.int32)
    counts, totals = mean @ thesaurus.counts, mean @ thesaurus.arrays["word_totals"]
    weights = discounted_pmi(counts, thesaurus.arrays["totals"], totals)
    best = with_values(counts, weights * is_among_best(counts, weights * counts.data, MAX_FEATURES))
    lengths = np.sqrt(np.bincount(rows_of(best), best.data**2))
    return with_values(best, best.data / lengths[rows_of(best)])


def _candidates(thesaurus: Thesaurus, words: np.ndarray, top: int, jobs: int | None) -> np.ndarray:
    """The best cluster among each word's `top` neighbours in `words`, the best of all first."""
    near, weights = thesaurus.arrays["neighbours"][words], thesaurus.weights
    usable = np.isin(near, words) & (thesaurus.arrays["scores"][words] > 0)
    first = np.argsort(~usable, axis=1, kind="stable")[:, :top]
    near = np.take_along_axis(np.where(usable, near, -1), first, axis=1)
    matrix = (weights.data, weights.indices, weights.indptr, weights.shape[1])
    blocks = np.array_split(near, len(near) // _BLOCK + 1)
    scores = np.concatenate(list(run_tasks(lambda b: _keep_best(b, *matrix), blocks, jobs)))
    return np.asarray(near[np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]])


def _unseen(candidates: np.ndarray, seen: set[bytes]) -> list[int]:
    """The rows of `candidates` whose members are not yet in `seen`, to which they are added."""
    places = []
    for place, members in enumerate(np.sort(candidates)):
        if members.tobytes() not in seen:
            seen.add(members.tobytes())
            places.append(place)
    return places


@compiled
def _keep_best(
    near: np.ndarray, weights: np.ndarray, features: np.ndarray, starts: np.ndarray, size: int
) -> np.ndarray:
    """Blank all but the best cluster in each row of `near`, and return the clusters' scores."""
    scores, vector = np.zeros(len(near)), np.zeros(size, np.float32)
    for row in range(len(near)):
        words = near[row][near[row] >= 0]
        products = np.zeros((len(words), len(words)))
        for i, word in enumerate(words):
            own = slice(starts[word], starts[word + 1])
            vector[features[own]] = weights[own]
            for j in range(i + 1):
                product = np.float32(0)
                for at in range(np.uint64(starts[words[j]]), np.uint64(starts[words[j] + 1])):
                    product += weights[at] * vector[np.uint32(features[at])]
                products[i, j] = products[j, i] = product
            vector[features[own]] = 0
        lengths = np.sqrt(np.diag(products))
        is_member, scores[row] = best_cluster(products / np.outer(lengths, lengths))
        near[row, : len(words)] = np.where(is_member, words, -1)
    return scores


@compiled
def best_cluster(similarities: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the members and score of the average-link cluster with most size * mean similarity."""
    count = len(similarities)
    links, inner, sizes = similarities.copy(), np.zeros(count), np.ones(count)
    labels, best, best_score = np.arange(count), np.zeros(count, np.bool_), 0.0
    for _ in range(count - 1):
        keep, drop, closest = 0, 0, -1.0
        for i in range(count):
            for j in range(i):
                if sizes[i] and sizes[j] and links[i, j] > closest * sizes[i] * sizes[j]:
                    keep, drop, closest = j, i, links[i, j] / (sizes[i] * sizes[j])
        inner[keep] += inner[drop] + links[keep, drop]
        for other in range(count):
            links[keep, other] = links[other, keep] = links[keep, other] + links[drop, other]
            labels[other] = keep if labels[other] == drop else labels[other]
        sizes[keep], sizes[drop] = sizes[keep] + sizes[drop], 0
        score = 2 * inner[keep] / (sizes[keep] - 1)
        if score > best_score:
            best, best_score = labels == keep, score
    return best, best_score


def _unlike(
    vectors: sparse.csr_array, accepted: sparse.csr_array, theta1: float, jobs: int | None
) -> np.ndarray:
    """Which rows, taken in order, are unlike the accepted ones and the rows taken before."""
    _, closest = InvertedIndex(accepted, "cosine").nearest(vectors, 1, jobs=jobs)
    fresh = np.flatnonzero(closest[:, 0] < theta1)
    alike = InvertedIndex(vectors, "cosine").between(fresh) >= theta1
    is_taken = np.zeros(len(fresh), bool)
    for place in range(len(fresh)):
        is_taken[place] = not (alike[place] & is_taken).any()
    return fresh[is_taken]


@dataclass(frozen=True, kw_only=True)
class ClusteringByCommittee:
    """Each committee that the target joins is a sense.

    The target joins its most similar committee, loses the features that they share, and repeats.

    Args:
        top: A candidate committee is drawn from a word's `top` neighbours.
        theta1: A committee's similarity to each earlier one is below this.
        theta2: A word less similar than this to every committee is a residue.
        sigma: The target joins no committee that is less similar than this.
        distinct: Nor one this similar to a committee that it has joined. The paper gives no value.
        most: Nor more committees than this.
        enough: With fewer usages, more are drawn from the background corpus.
        merge: Merge committees whose usages are alike, and those with few usages.
        grammar: Keep parts of speech, names and expressions apart.
    """

    top: int = 20
    theta1: float = 0.35
    theta2: float = 0.25
    sigma: float = 0.025
    distinct: float = 0.25
    most: int = 15
    enough: int = 2000
    merge: bool = True
    grammar: bool = True

    needs_whole_parse = True  # For the thesaurus.
    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "pantel": {
            "top": 20,
            "theta1": 0.35,
            "theta2": 0.25,
            "sigma": 0.18,
            "merge": False,
            "grammar": False,
        }
    }

    def __post_init__(self) -> None:
        check_between("top", self.top, 2, STORED_NEIGHBOURS)
        if not 0 < self.theta1 < 1:
            raise WsiError(f"The setting theta1 lies above 0 and below 1, not {self.theta1}.")

    def fit(self, usages: Usages, task: Task) -> Fit:
        profile = TargetProfile.of(usages, task, "cosine", self.enough)
        thesaurus = profile.thesaurus
        committees = Committees.of(thesaurus, self.top, self.theta1, self.theta2, task.jobs)
        joined = assign(profile.vector, committees.centroids, self.sigma, self.distinct, self.most)
        members = {c: np.setdiff1d(committees.members(c), profile.own) for c in joined}
        rows = np.unique(np.concatenate([np.zeros(0, int), *members.values()]))
        to_target = thesaurus.weights[rows] @ profile.vector.toarray()[0]
        rows = rows[np.argsort(-to_target, kind="stable")]
        words = thesaurus.table[rows]
        clusters = {c: np.flatnonzero(np.isin(rows, own)) for c, own in members.items()}
        target, labels = f"<{usages.word}>", words["label"].to_list()
        nodes = {target: {"role": "target"}} | {label: {"role": "word"} for label in labels}
        edges = []
        for number, (committee, similarity) in enumerate(joined.items(), 1):
            name = f"<committee {number}>"
            nodes[name] = {"role": "committee"}
            edges.append((target, name, {"weight": round(similarity, 4)}))
            edges += [(name, labels[place], {"weight": 1.0}) for place in clusters[committee]]
        found = [cluster for cluster in clusters.values() if len(cluster)]
        evidence = Evidence.listed(nodes, edges)
        return senses_by_topic(usages, words, found, evidence, task, merge=self.merge)


def assign(
    vector: sparse.csr_array, centroids: sparse.csr_array, sigma: float, distinct: float, most: int
) -> dict[int, float]:
    """Return the committees that a word joins, in order, with its cosine to each at that time.

    The centroids have length one.
    """
    nearest = np.argsort(-(centroids @ vector.toarray()[0]), kind="stable")[:_CANDIDATES]
    candidates, left = centroids[nearest], vector.data.astype(float)
    on_features = candidates[:, vector.indices]
    is_open, joined = np.ones(len(nearest), bool), dict[int, float]()
    while is_open.any() and left.any() and len(joined) < most:
        similarities = is_open * (on_features @ left) / np.linalg.norm(left)
        best = int(similarities.argmax())
        if similarities[best] < max(sigma, 1e-9):
            break
        joined[int(nearest[best])] = float(similarities[best])
        left[on_features[[best]].indices] = 0
        is_open &= candidates @ candidates[[best]].toarray()[0] < distinct
        is_open[best] = False
    return joined
