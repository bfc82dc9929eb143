"""What the methods on a co-occurrence graph share (Navigli 2009, §4.3).

Each clusters the words around the target in its own way. The words in a usage then vote for their
clusters, and clusters are merged into senses.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from wsi.clustering.partitions import one_hot, posteriors
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, Vocabulary
from wsi.corpus.usages import DISTANCES, REACH, Usages
from wsi.induction.contexts import OneCluster, own_lemmas, with_background
from wsi.induction.contract import Evidence, Fit, Task
from wsi.induction.tagger import Tagger
from wsi.induction.word_clusters import (
    ClusterSimilarity,
    Topics,
    merge_clusters,
    parents_of,
    usages_won,
    winners,
)
from wsi.vectors.encoders import check_reach, once, rows_in
from wsi.vectors.first_order import Votes, distinct_words

_MAX_VOCABULARY = 200_000  # A rarer word of the background counts as absent from it.

_SAME_LIFT = 0.5  # Words that meet this often, relative to chance, belong to one sense.
_SHARPNESS = 5.0  # The log odds of a usage with the mean sum of votes, all for one sense.
# The settings that turn off our additions to the papers' algorithms.
AS_PUBLISHED: dict[str, Any] = {"decay": 0, "merge": False, "grammar": False, "spread": False}


@dataclass(frozen=True, eq=False)
class Contexts:
    """Which words occur in which usages: the target's own usages, then the background's."""

    words: pl.DataFrame  # word, label, count (of usages), association (with the target)
    voters: sparse.csr_array  # How much each word counts in each usage.
    encoder: Votes

    @classmethod
    def of(cls, pools: list[Usages], words: pl.DataFrame, reach: int, decay: float) -> "Contexts":
        """Look for `words` within `reach` of the usages in `pools`."""
        encoder = Votes(reach=reach, decay=decay, words=tuple(words["word"]))
        voters = sparse.vstack([encoder.voters(usages) for usages in pools], "csr")
        return cls(words, voters, encoder)

    @cached_property
    def contains(self) -> sparse.csr_array:
        """Usages by words: 1 where the word occurs in the usage."""
        return self.voters.sign()

    @property
    def typicality(self) -> np.ndarray:
        """The weight of each word's vote, where a paper gives none."""
        return np.log1p(self.words["association"].to_numpy())

    def cooccurrences(self, *, min_words: int = 1) -> sparse.coo_array:
        """Count the usages that each two words share, of those with at least `min_words`.

        The diagonal holds each word's own count.
        """
        contains = self.contains[np.diff(self.contains.indptr) >= min_words]
        return (contains.T @ contains).tocoo()


def context_words(
    pools: list[Usages], background: Corpus, reach: int, *, nouns: bool = False
) -> pl.DataFrame:
    """Return a table of the content words near the target, the most typical of it first.

    Its `association` is how many times more often a word occurs there than in the background.
    """
    parts = [_count_words(usages, reach, nouns) for usages in pools]
    words = (
        pl.concat(parts)
        .filter(~pl.col("word").is_in(own_lemmas(pools)))
        .group_by("word")
        .agg(pl.col("label").last(), pl.col("count").sum())
    )
    vocabulary = background.vocabulary
    rows = rows_in(vocabulary, vocabulary.words["word"][:_MAX_VOCABULARY], words["word"])
    tokens = sum(int((usages.context[:, reach >= DISTANCES] >= 0).sum()) for usages in pools)
    covered = tokens / len(background.arrays["tokens"])
    expected = np.where(rows >= 0, vocabulary.counts[rows], 0) * covered + 0.5
    association = words["count"].to_numpy() / expected
    # In a corpus that is all about the target, chance says little and must rule out no word.
    association = association + min(10 * covered, 10) ** 2
    return words.with_columns(association=association).sort(
        pl.col("count") * pl.col("association").log(), "word", descending=[True, False]
    )


def _count_words(usages: Usages, reach: int, nouns: bool) -> pl.DataFrame:
    vocabulary = usages.corpus.vocabulary
    words, counts = np.unique(distinct_words(usages, reach)[1], return_counts=True)
    wanted = vocabulary.kinds[words] == CONTENT
    if nouns and vocabulary.is_tagged and not usages.corpus.is_raw:
        wanted &= once(vocabulary, "nouns", lambda: _is_noun(vocabulary))[words]
    names = {name: vocabulary.words[name].gather(words[wanted]) for name in ("word", "label")}
    return pl.DataFrame(names | {"count": pl.Series(counts[wanted])})


def _is_noun(vocabulary: Vocabulary) -> np.ndarray:
    """Which words of a tagged corpus are nouns more often than not."""
    as_noun = (vocabulary.types["count"] * (vocabulary.types["pos"] == "n")).to_numpy()
    return np.asarray(2 * np.bincount(vocabulary.word_of_type, as_noun) >= vocabulary.counts)


@dataclass(frozen=True)
class WordClusters:
    """The clusters that an algorithm found among the words of some `Contexts`."""

    clusters: np.ndarray  # Each word's cluster, or -1.
    weights: np.ndarray  # The weight of its vote.
    evidence: Evidence  # Its nodes are the words' labels.
    hubs: tuple[int, ...] = ()  # A sense's best hub leads its keywords.


@dataclass(frozen=True, kw_only=True)
class VotingMethod:
    """Base of the methods in which the cluster with the highest sum of votes wins a usage.

    Args:
        decay: The vote of a word at distance d from the target counts d ** -decay.
        enough: With fewer usages, more are drawn from the background corpus.
        merge: Merge clusters that are not distinct, and those with few usages.
        grammar: Keep parts of speech, names and expressions apart.
        spread: Train a tagger in the word space on the usages won, so that every context word
            counts. Without it the votes alone tag, as in the papers.
    """

    decay: float = 0.5
    enough: int = 500
    merge: bool = True
    spread: bool = True
    grammar: bool = True

    def senses_by_vote(
        self, usages: Usages, contexts: Contexts, clustering: WordClusters, task: Task
    ) -> Fit:
        """Turn clusters of context words into the senses of the usages, with their keywords."""
        voting = np.flatnonzero(clustering.clusters >= 0)
        found, clusters = np.unique(clustering.clusters[voting], return_inverse=True)
        cells = (clustering.weights[voting], (voting, clusters))
        votes = sparse.csr_array(cells, shape=(len(clustering.clusters), len(found)))
        scores = (contexts.voters[: len(usages)] @ votes).toarray()
        if not scores.any():
            return replace(OneCluster().fit(usages, task), evidence=clustering.evidence)
        topics = Topics.of(usages, task) if self.spread else None
        levels = np.tile(np.arange(len(found)), (3, 1))
        if self.merge or task.senses:
            measures = [topics.similarity(winners(scores))] if topics else []
            levels = merge_clusters([_lift(contexts, votes), *measures], scores, task)
        grouping = one_hot(levels[2])
        grouping = grouping[:, usages_won(scores @ grouping) > 0]
        if topics:
            fit = topics.fit(winners(scores @ grouping))
        else:
            fit = _by_votes(usages, contexts, (votes @ grouping).astype(np.float32))

        labels, merits = contexts.words["label"].to_numpy(), _keyness(contexts, fit).T
        members = [voting[is_member > 0] for is_member in grouping[clusters].T]
        keywords = [
            labels[_ranked(words, merit, clustering.hubs)].tolist()
            for words, merit in zip(members, merits, strict=True)
        ]
        evidence, parents = clustering.evidence.with_senses(keywords), parents_of(levels, grouping)
        return replace(fit, keywords=keywords, evidence=evidence, parents=parents)


def _keyness(contexts: Contexts, fit: Fit) -> np.ndarray:
    """Words by senses: high for a typical word that is often in this sense and seldom in others."""
    counts = contexts.contains[: len(fit.probabilities)].T @ winners(fit.probabilities)
    precision = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray(counts * precision**2 * contexts.typicality[:, None])


def _ranked(words: np.ndarray, merit: np.ndarray, hubs: tuple[int, ...]) -> list[int]:
    """The words by falling merit, but with the best of the hubs among them first."""
    ranked = words[np.argsort(-merit[words], kind="stable")].tolist()
    return list(dict.fromkeys([word for word in ranked if word in hubs][:1] + ranked))


def _lift(contexts: Contexts, votes: sparse.csr_array) -> ClusterSimilarity:
    """How often two clusters' words meet in a usage, relative to chance, as in modularity."""
    present = contexts.contains @ votes
    scale = 1 / np.maximum(present.sum(axis=1), 1e-9)  # A long list of names is still one usage.
    meetings = (present.T @ (present * scale[:, None])).toarray()
    meetings -= np.diag((contexts.contains.T @ scale) @ (votes * votes))  # No word meets itself.

    def norms(meetings: np.ndarray) -> np.ndarray:
        totals = np.maximum(meetings.sum(axis=1), 1e-9)
        return np.asarray(totals * np.sqrt(_SAME_LIFT / totals.sum()))

    return ClusterSimilarity(meetings, norms)


def _by_votes(usages: Usages, contexts: Contexts, votes: np.ndarray) -> Fit:
    """A fit whose tagger only adds up the votes, which have the shape (words, senses)."""
    scores = contexts.voters[: len(usages)] @ votes
    sizes = usages_won(scores) + 1e-6
    priors = sizes / sizes.sum()
    sharpness = np.eye(len(priors)) * _SHARPNESS * sizes.sum() / scores.sum()
    # The offsets cancel the priors, but for a trace that breaks ties.
    model = (sharpness, -(1 - 1e-4) * np.log(priors), priors)
    return Fit(posteriors(scores, *model), Tagger(replace(contexts.encoder, votes=votes), *model))


@dataclass(frozen=True, kw_only=True)
class CooccurrenceMethod(VotingMethod):
    """Base of the methods whose vertices are the words around the target.

    In a corpus that came with tags, only nouns are taken.

    Args:
        reach: Tokens on each side of the target, within its paragraph.
        vertices: At most this many words, the most typical of the target.
        min_vertex: The min_count usages that a word is in. By default it grows with their number.
        min_association: How many times more often than by chance a word is near the target.
    """

    reach: int = REACH
    vertices: int = 600
    min_vertex: int | None = None
    min_association: float = 2.0

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def contexts(self, usages: Usages, task: Task) -> Contexts:
        """Choose the graph's vertices, and find the usages in which each occurs."""
        pools = with_background(usages, task, self.enough)
        min_count = self.min_vertex or 2 + sum(map(len, pools)) // 400
        words = context_words(pools, task.background, self.reach, nouns=True).filter(
            pl.col("count") >= min_count, pl.col("association") >= self.min_association
        )
        return Contexts.of(pools, words.head(self.vertices), self.reach, self.decay)
