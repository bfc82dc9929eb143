"""Senses from clusters of context words, which vote in each usage."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.induction.baselines import OneCluster
from wsi.induction.contract import Fit, Task
from wsi.induction.evidence import Evidence
from wsi.induction.graphs.contexts import Contexts
from wsi.induction.merging import Likeness, merged, wins
from wsi.induction.tagger import Tagger, posteriors
from wsi.induction.topics import Topics, winners

_SAME_LIFT = 0.5  # Words that meet this often, relative to chance, belong to one sense.
_SHARPNESS = 5.0  # The log odds of a usage with the mean sum of votes, all for one sense.
AS_PUBLISHED: dict[str, Any] = {"decay": 0, "merge": False, "spread": False}


@dataclass(frozen=True)
class Ballot:
    """What an algorithm found among the words of some `Contexts`."""

    clusters: np.ndarray  # Each word's cluster, or -1.
    weights: np.ndarray  # The weight of its vote.
    evidence: Evidence  # Its nodes are the words' labels.
    hubs: tuple[int, ...] = ()  # A sense's best hub leads its keywords.


@dataclass(frozen=True, kw_only=True)
class Voting:
    """The cluster with the highest sum of votes wins a usage.

    Args:
        decay: The vote of a word at distance d from the target counts d ** -decay.
        enough: With fewer usages, more are drawn from the background corpus.
        merge: Merge clusters that are not distinct, and those with few usages.
        spread: Let the usages won teach a tagger in the word space, so that every context word
            counts. Without it the votes alone tag, as in the papers.
    """

    decay: float = 0.5
    enough: int = 500
    merge: bool = True
    spread: bool = True

    def elect(self, usages: Usages, contexts: Contexts, ballot: Ballot, task: Task) -> Fit:
        voting = np.flatnonzero(ballot.clusters >= 0)
        found, clusters = np.unique(ballot.clusters[voting], return_inverse=True)
        cells = (ballot.weights[voting], (voting, clusters))
        votes = sparse.csr_array(cells, shape=(len(ballot.clusters), len(found)))
        scores = (contexts.voters[: len(usages)] @ votes).toarray()
        if not scores.any():
            return replace(OneCluster().fit(usages, task), evidence=ballot.evidence)
        topics = Topics.of(usages, task) if self.spread else None
        grouping = np.eye(len(found))
        if self.merge or task.senses:
            views = [topics.likeness(winners(scores))] if topics else []
            grouping = merged([_lift(contexts, votes), *views], scores, task)
        grouping = grouping[:, wins(scores @ grouping) > 0]
        if topics:
            fit = topics.fit(winners(scores @ grouping))
        else:
            fit = _by_votes(usages, contexts, (votes @ grouping).astype(np.float32))

        labels, merits = contexts.words["label"].to_numpy(), _keyness(contexts, fit).T
        members = [voting[is_member > 0] for is_member in grouping[clusters].T]
        keywords = [
            labels[_ranked(words, merit, ballot.hubs)].tolist()
            for words, merit in zip(members, merits, strict=True)
        ]
        return replace(fit, keywords=keywords, evidence=ballot.evidence.with_senses(keywords))


def _keyness(contexts: Contexts, fit: Fit) -> np.ndarray:
    """Words by senses: high for a typical word that is often in this sense and seldom in others."""
    counts = contexts.contains[: len(fit.probabilities)].T @ winners(fit.probabilities)
    precision = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray(counts * precision**2 * contexts.typicality[:, None])


def _ranked(words: np.ndarray, merit: np.ndarray, hubs: tuple[int, ...]) -> list[int]:
    ranked = words[np.argsort(-merit[words], kind="stable")].tolist()
    return list(dict.fromkeys([word for word in ranked if word in hubs][:1] + ranked))


def _lift(contexts: Contexts, votes: sparse.csr_array) -> Likeness:
    """How often two clusters' words meet in a usage, relative to chance, as in modularity."""
    present = contexts.contains @ votes
    scale = 1 / np.maximum(present.sum(axis=1), 1e-9)  # A long list of names is still one usage.
    meetings = (present.T @ (present * scale[:, None])).toarray()
    meetings -= np.diag((contexts.contains.T @ scale) @ (votes * votes))  # No word meets itself.

    def norms(meetings: np.ndarray) -> np.ndarray:
        totals = np.maximum(meetings.sum(axis=1), 1e-9)
        return np.asarray(totals * np.sqrt(_SAME_LIFT / totals.sum()))

    return Likeness(meetings, norms)


def _by_votes(usages: Usages, contexts: Contexts, votes: np.ndarray) -> Fit:
    scores = contexts.voters[: len(usages)] @ votes
    sizes = wins(scores) + 1e-6
    priors = sizes / sizes.sum()
    sharpness = np.eye(len(priors)) * _SHARPNESS * sizes.sum() / scores.sum()
    # The offsets cancel the priors, but for a trace that breaks ties.
    model = (sharpness, -(1 - 1e-4) * np.log(priors), priors)
    return Fit(posteriors(scores, *model), Tagger(replace(contexts.encoder, votes=votes), *model))
