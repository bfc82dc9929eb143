"""Senses as the branches of a tree of similar words (Lin 1998)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import unknown
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.word_clusters import TargetProfile, members_by_label, senses_by_topic
from wsi.vectors.thesaurus import MEASURES

ROOT = -1


@dataclass(frozen=True, kw_only=True)
class SimilarityTree:
    """The target's neighbours form a tree, and each subtree of the root is a sense.

    The pruning is our choice. Where a word's parent is not among its own `shift` nearest words the
    meaning has shifted, and its subtree is cut off and stands alone.

    Args:
        neighbours: How many words the tree has.
        min_members: Smaller subtrees are dropped.
        similarity: `lin` or `cosine`.
        enough: With fewer usages, more are drawn from the background corpus.
        merge: Merge subtrees whose usages are alike, and those with few usages.
        grammar: Keep parts of speech, names and expressions apart.
    """

    neighbours: int = 300
    shift: int | None = 20
    min_members: int = 3
    similarity: str = "lin"
    enough: int = 2000
    merge: bool = True
    grammar: bool = True

    needs_whole_parse = True  # For the thesaurus.
    papers: ClassVar[dict[str, dict[str, Any]]] = {
        "lin": {"neighbours": 40, "shift": None, "min_members": 1, "merge": False, "grammar": False}
    }

    def __post_init__(self) -> None:
        if self.similarity not in MEASURES:
            raise unknown("similarity", self.similarity, MEASURES)

    def fit(self, usages: Usages, task: Task) -> Fit:
        profile = TargetProfile.of(usages, task, self.similarity, self.enough)
        thesaurus, (rows, to_target) = profile.thesaurus, profile.neighbours(self.neighbours)
        parents, strengths = similarity_tree(to_target, thesaurus.index.between(rows))
        if self.shift is not None:
            nearest = thesaurus.arrays["neighbours"][rows, : self.shift]
            stays_attached = (nearest == rows[parents, None]).any(axis=1) & (parents != ROOT)
            parents = np.where(stays_attached, parents, ROOT)
            strengths = np.where(stays_attached, strengths, to_target)
        words, size = thesaurus.table[rows], len(rows) + 1
        tree = sparse.coo_array((strengths, (np.arange(size - 1), parents % size)), (size, size))
        labels = [*words["label"], f"<{usages.word}>"]
        evidence = Evidence.of(labels, tree + tree.T, similarity=np.append(to_target, 1))
        clusters = members_by_label(branches(parents), self.min_members)
        return senses_by_topic(usages, words, clusters, evidence, task, merge=self.merge)


def similarity_tree(to_target: np.ndarray, between: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's parent and its similarity to it. The target is the parent `ROOT`.

    A word's parent is the most similar of the target and the words before it.

    >>> similarity_tree(np.array([0.5, 0.4]), np.array([[1, 0.6], [0.6, 1]]))
    (array([-1,  0]), array([0.5, 0.6]))
    """
    candidates = np.column_stack([to_target, np.tril(between, -1)])
    return candidates.argmax(axis=1) - 1, candidates.max(axis=1)


def branches(parents: np.ndarray) -> np.ndarray:
    """Return, for each word, the child of the root under which it hangs."""
    tops = np.arange(len(parents))
    for word in np.flatnonzero(parents != ROOT):
        tops[word] = tops[parents[word]]
    return tops
