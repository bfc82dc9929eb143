"""What a fit keeps in order to label new usages: the tree of senses, and its linear classifiers."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wsi.clustering.partitions import one_hot, posteriors
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.grammar import Grammar
from wsi.vectors.encoders import Encoder, Space
from wsi.vectors.neural.checkpoints import has_extra

log = logging.getLogger("wsi")

# An unassigned usage's probabilities sum to this, so that "no sense" is its likeliest label, while
# the largest of them still marks the nearest sense.
UNASSIGNED = 0.25
_FULL_CONTEXT = 12  # Content words.


@dataclass(frozen=True, eq=False)
class Tagger:
    """A linear classifier of usages into senses.

    P(sense | usage) is proportional to prior * exp(vector · prototype + offset).
    A usage whose vector is zero gives no evidence, and gets the priors.
    """

    encoder: Encoder
    prototypes: np.ndarray  # Senses by dimensions.
    offsets: np.ndarray
    priors: np.ndarray
    # A usage fits no sense if the topic's part of vector · prototype is below these for all.
    floors: np.ndarray | None = None
    referral: "Referral | None" = field(default=None, kw_only=True)

    def tag(self, usages: Usages, space: Space) -> np.ndarray:
        """Return the probability of each sense for each usage, shape (usages, senses)."""
        if len(self.priors) == 1 and self.floors is None:
            return np.ones((len(usages), 1))
        vectors = self.encoder.encode(usages, space)
        if vectors.shape[1] != self.prototypes.shape[1]:
            raise WsiError(
                f"The senses of '{usages.word}' were found in {self.prototypes.shape[1]} "
                f"dimensions, but the encoder gives {vectors.shape[1]}. Use the same encoder."
            )
        probabilities = self.tag_vectors(usages, vectors, space)
        return (
            self.referral.revise(probabilities, usages, space) if self.referral else probabilities
        )

    def tag_vectors(self, usages: Usages, vectors: np.ndarray, space: Space) -> np.ndarray:
        """Return what `tag` does, given the usages' vectors."""
        probabilities = posteriors(vectors, self.prototypes, self.offsets, self.priors)
        if self.floors is None:
            return probabilities
        topic = self.encoder.topic_columns(space)
        products, floors = self.prototypes[:, topic] @ vectors[:, topic].T, self.floors[:, None]
        far = np.flatnonzero((products < floors).all(axis=0) & products.any(axis=0))
        # The topic of a short context is noisy, so less is asked of it.
        window, kinds = usages[far].window, usages.corpus.vocabulary.kinds
        content_words = ((window >= 0) & (kinds[window] == CONTENT)).sum(axis=1)
        lowered = floors * np.minimum(content_words / _FULL_CONTEXT, 1)
        probabilities[far[(products[:, far] < lowered).all(axis=0)]] *= UNASSIGNED
        return probabilities

    def keeping(self, senses: np.ndarray) -> "Tagger":
        """Return the tagger for only these senses, in this order."""
        return replace(
            self,
            prototypes=self.prototypes[senses],
            offsets=self.offsets[senses],
            priors=self.priors[senses] / self.priors[senses].sum(),
            floors=None if self.floors is None else self.floors[senses],
            referral=self.referral and self.referral.keeping(senses),
        )


@dataclass(frozen=True, eq=False)
class Referral:
    """How a cheap tagger hands its doubtful usages to a slow one, which has a language model."""

    tagger: Tagger
    parents: np.ndarray  # Each sense's medium sense. Doubt between subsenses is not worth the time.
    min_confidence: float

    def confidence(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the probability of each usage's likeliest medium sense."""
        return np.asarray((probabilities @ one_hot(self.parents)).max(axis=1))

    def revise(self, probabilities: np.ndarray, usages: Usages, space: Space) -> np.ndarray:
        """Replace the cheap tagger's `probabilities` by the slow one's where they are doubtful."""
        is_doubtful = self.confidence(probabilities) < self.min_confidence
        if is_doubtful.any() and not has_extra():
            _warn_of_missing_model()
        elif is_doubtful.any():
            probabilities[is_doubtful] = self.tagger.tag(usages[is_doubtful], space)
        return probabilities

    def keeping(self, senses: np.ndarray) -> "Referral":
        """Return the referral for only these senses, in this order."""
        return replace(self, tagger=self.tagger.keeping(senses), parents=self.parents[senses])


@cache
def _warn_of_missing_model() -> None:
    log.warning("The extra 'neural' is not installed, so no model checks the doubtful usages.")


def labels_of(probabilities: np.ndarray) -> np.ndarray:
    """Return each usage's most probable sense, or -1 if it more probably has none."""
    is_unassigned = probabilities.max(axis=1) < 1 - probabilities.sum(axis=1)
    return np.where(is_unassigned, -1, probabilities.argmax(axis=1))


class Leaf(NamedTuple):
    """A fine sense. At each level, senses are numbered from 0 in falling order of share."""

    kind: str  # sense, expression or name
    pos: str  # n, v, a, r, x, or empty if it is not known
    phrase: str  # Of an expression: "break out".
    coarse: int
    medium: int
    fine: int


@dataclass(frozen=True, eq=False)
class SenseTree:
    """A word's nested senses, with all that it takes to tag its usages.

    The grammar gives a usage its class, and that class's tagger chooses among its leaves.
    """

    grammar: Grammar | None  # Without one, all usages are of the same class.
    taggers: Mapping[str, Tagger]  # By class. The first is the word's main class.
    leaves: Sequence[Leaf]  # In the order of the taggers' senses.

    @classmethod
    def flat(cls, tagger: Tagger) -> "SenseTree":
        """Return a tree whose every level has the tagger's senses."""
        return cls(
            None, {"": tagger}, [Leaf("sense", "", "", n, n, n) for n in range(len(tagger.priors))]
        )

    @property
    def encoder(self) -> Encoder:
        """The encoder of the main class."""
        return next(iter(self.taggers.values())).encoder

    @property
    def uses_space(self) -> bool:
        """Whether tagging needs the word space."""
        return any(tagger.encoder.uses_space for tagger in self.taggers.values())

    def senses(self, level: str) -> np.ndarray:
        """Return the number of each leaf's sense at `coarse`, `medium` or `fine`."""
        return np.array([getattr(leaf, level) for leaf in self.leaves])

    def at(self, level: str, probabilities: np.ndarray) -> np.ndarray:
        """Add up the probabilities of leaves, to give those of the senses at a level."""
        return np.asarray(probabilities @ one_hot(self.senses(level)).astype(float))

    def tag(self, usages: Usages, space: Space) -> np.ndarray:
        """Return the probability of each leaf for each usage, shape (usages, leaves).

        A usage of a class that has no senses is unassigned, and nearest to one of the main class.
        """
        names = list(self.taggers)
        classes = self.grammar.classes(usages) if self.grammar else np.full(len(usages), names[0])
        members = [classes == name for name in names]
        is_unknown = ~np.any(members, axis=0)
        members[0] |= is_unknown
        probabilities, start = np.zeros((len(usages), len(self.leaves))), 0
        for rows, tagger in zip(members, self.taggers.values(), strict=True):
            columns = slice(start, start := start + len(tagger.priors))
            if rows.any():
                probabilities[rows, columns] = tagger.tag(
                    usages if rows.all() else usages[rows], space
                )
        probabilities[is_unknown] *= UNASSIGNED
        return self.nested(probabilities)

    def nested(self, probabilities: np.ndarray) -> np.ndarray:
        """Shift probabilities where need be, so that a usage's likeliest senses lie on one branch.

        The likeliest medium sense decides, and within it the likeliest leaf.
        """
        coarse, medium = self.senses("coarse"), self.senses("medium")
        if coarse.max() + 1 == len(self.leaves):
            return probabilities
        chosen = self.at("medium", probabilities).argmax(axis=1)
        leaves = np.where(medium == chosen[:, None], probabilities, -1).argmax(axis=1)
        differs = probabilities.argmax(axis=1) != leaves
        differs |= self.at("coarse", probabilities).argmax(axis=1) != coarse[leaves]
        rows = np.flatnonzero(differs)
        totals = probabilities[rows].sum(axis=1)
        probabilities[rows] *= 0.49
        probabilities[rows, leaves[rows]] += 0.51 * totals
        return probabilities
