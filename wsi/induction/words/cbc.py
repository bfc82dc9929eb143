"""Phase III of Clustering by Committee (Pantel and Lin 2002): a word's senses."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contract import Fit, Task
from wsi.induction.evidence import Evidence
from wsi.induction.words.committees import Committees
from wsi.induction.words.members import Profile, senses_of_members
from wsi.vectors.settings import check_between
from wsi.vectors.thesaurus import STORED

_CANDIDATES = 200


@dataclass(frozen=True, kw_only=True)
class ClusteringByCommittee:
    """The target joins its most similar committee, loses the features they share, and goes on.

    Args:
        top: A candidate committee is drawn from a word's `top` neighbours.
        theta1: A committee's similarity to each earlier one is below this.
        theta2: A word less similar than this to every committee is a residue.
        sigma: The target joins no committee that is less similar than this.
        distinct: Nor one this similar to a committee that it has joined. The paper gives no value.
        most: Nor more committees than this.
        enough: With fewer usages, more are drawn from the background corpus.
        merge: Merge committees whose usages are alike, and those with few usages.
    """

    top: int = 20
    theta1: float = 0.35
    theta2: float = 0.25
    sigma: float = 0.025
    distinct: float = 0.25
    most: int = 15
    enough: int = 2000
    merge: bool = True

    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "pantel": {"top": 20, "theta1": 0.35, "theta2": 0.25, "sigma": 0.18, "merge": False}
    }

    def __post_init__(self) -> None:
        check_between("top", self.top, 2, STORED)
        if not 0 < self.theta1 < 1:
            raise WsiError(f"The setting theta1 lies above 0 and below 1, not {self.theta1}.")

    needs_whole_parse = True  # For the thesaurus.

    def fit(self, usages: Usages, task: Task) -> Fit:
        profile = Profile.of(usages, task, "cosine", self.enough)
        thesaurus = profile.thesaurus
        committees = Committees.of(thesaurus, self.top, self.theta1, self.theta2, task.jobs)
        joined = assign(profile.vector, committees.centroids, self.sigma, self.distinct, self.most)
        members = {c: np.setdiff1d(committees.members(c), profile.own) for c in joined}
        rows = np.unique(np.concatenate([np.zeros(0, int), *members.values()]))
        likeness = thesaurus.weights[rows] @ profile.vector.toarray()[0]
        rows = rows[np.argsort(-likeness, kind="stable")]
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
        return senses_of_members(usages, words, found, evidence, task, merge=self.merge)


def assign(
    vector: sparse.csr_array, centroids: sparse.csr_array, sigma: float, distinct: float, most: int
) -> dict[int, float]:
    """The committees that a word joins, in order, with its cosine to each at that time.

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
