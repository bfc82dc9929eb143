"""What every method is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from wsi.corpus.index import Corpus
from wsi.corpus.lending import Lender
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, unknown
from wsi.induction.evidence import Evidence
from wsi.induction.tagger import Tagger
from wsi.vectors.encoders import Space

GRANULARITIES = ("coarse", "medium", "fine")


@dataclass(frozen=True, kw_only=True)
class Task:
    """What the user asks of every word, and what a method may draw on besides its usages."""

    space: Space
    background: Corpus  # The larger corpus, or else the usages' own.
    senses: int | None = None
    granularity: str = "medium"
    seed: int = 0
    jobs: int | None = None
    borrowed: np.ndarray | None = None  # For a clusterer: vectors of the word in the background.
    lender: Lender | None = None

    def expecting(self, words: Iterable[str]) -> "Task":
        """The task for these words, which then share one search of the background."""
        return replace(self, lender=Lender(self.background, self.seed, words))

    def __post_init__(self) -> None:
        if self.granularity not in GRANULARITIES:
            raise unknown("granularity", self.granularity, GRANULARITIES)
        if self.senses is not None and self.senses < 1:
            raise WsiError(f"The number of senses must be 1 or more, not {self.senses}.")
        if not 0 <= self.seed < 2**32:
            raise WsiError(f"The seed must lie between 0 and {2**32 - 1}, not {self.seed}.")


@dataclass(frozen=True)
class Fit:
    probabilities: np.ndarray  # Usages by senses; each row sums to one.
    tagger: Tagger
    keywords: Sequence[Sequence[str]] | None = None  # For each sense, if the method has its own.
    evidence: Evidence | None = None
    agreement: float | None = None  # Of a cheap tagger with the model that taught it.

    @property
    def labels(self) -> np.ndarray:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def without_evidence(self) -> int:
        """How many usages got the priors, where there were senses to choose from."""
        same = np.isclose(self.probabilities, self.tagger.priors, rtol=1e-6, atol=0).all(axis=1)
        return int(same.sum()) if len(self.tagger.priors) > 1 else 0

    def keeping(self, senses: np.ndarray) -> "Fit":
        """The fit with only these senses, in this order."""
        probabilities = self.probabilities[:, senses]
        return Fit(
            probabilities / probabilities.sum(axis=1, keepdims=True),
            self.tagger.keeping(senses),
            self.keywords and [self.keywords[sense] for sense in senses],
            self.evidence and self.evidence.keeping(senses.tolist()),
            self.agreement,
        )


class Method(Protocol):
    """A frozen dataclass of settings. It is given one usage or more, none of them a repeat.

    With spaCy only the passages with the targets are parsed, unless it has `needs_whole_parse`.
    """

    def fit(self, usages: Usages, task: Task) -> Fit: ...
