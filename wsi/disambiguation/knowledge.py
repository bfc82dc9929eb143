"""Knowledge-based systems, which score a usage's WordNet senses by its context (Navigli 2009)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.usages import DISTANCES, Usages
from wsi.disambiguation.contract import Decide, Decision, Sources, joined
from wsi.errors import WsiError
from wsi.vectors.encoders import check_reach
from wsi.vectors.second_order import SecondOrder
from wsi.wordnet.lexicon import Lexicon, as_target, quoted_words
from wsi.wordnet.ranking import rank
from wsi.wordnet.signatures import Signatures, frequency_prior, salience
from wsi.wordnet.similarity import Similarity, ic_from_corpus

ContextScores = tuple[np.ndarray, Callable[[int], str]]  # Each candidate's score and reason.
_BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The WordNet senses of the words to disambiguate in one corpus."""

    lexicon: Lexicon
    corpus: Corpus
    senses: np.ndarray  # Rows of `lexicon.senses`, one word after another.
    words: dict[str, range]  # Each word's positions in `senses`.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], lexicon: Lexicon) -> "Dictionary":
        """Look the words up, and leave out those that WordNet lacks."""
        senses: list[int] = []
        words = {}
        for word, target in zip(usages, map(as_target, usages), strict=True):
            if own := lexicon.senses_of(target.text, target.pos).tolist():
                words[word] = range(len(senses), len(senses) + len(own))
                senses += own
        if not words:
            raise WsiError(
                f"WordNet {lexicon.version} does not have {quoted_words(list(usages))}. "
                "Check the spelling."
            )
        return cls(lexicon, usages[next(iter(words))].corpus, np.array(senses), words)

    @property
    def synsets(self) -> np.ndarray:
        """The synset of each of `senses`."""
        return self.lexicon.synset_of[self.senses]

    def context(
        self, lemmas: pl.Series, reach: int, decay: float = 0
    ) -> Callable[[Usages], sparse.csr_array]:
        """Return a function from usages to a matrix of usages by `lemmas`.

        It counts the content words within `reach` tokens, each weighted by distance ** -decay.
        """
        vocabulary = self.corpus.vocabulary
        places = vocabulary.indices_in(lemmas)
        places[:-1][vocabulary.kinds != CONTENT] = -1

        def read(usages: Usages) -> sparse.csr_array:
            columns = places[usages.context]
            rows, slots = np.nonzero((columns >= 0) & (reach >= DISTANCES))
            cells = ((DISTANCES**-decay)[slots], (rows, columns[rows, slots]))
            return sparse.csr_array(cells, shape=(len(usages), len(lemmas)))

        return read


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every pair of a usage and one of its word's senses, in flat arrays ordered by usage."""

    usages: Usages  # Those of all the words, one word after another.
    bounds: np.ndarray  # The candidates of usage u are bounds[u]:bounds[u + 1].
    usage: np.ndarray  # Each candidate's row in `usages`.
    sense: np.ndarray  # Each candidate's position in `Dictionary.senses`.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], dictionary: Dictionary) -> "Candidates":
        """List the candidates of usages whose words are all in the dictionary."""
        spans = [(dictionary.words[word].start, len(dictionary.words[word])) for word in usages]
        firsts, sizes = np.repeat(spans, list(map(len, usages.values())), axis=0).T
        bounds, usage = np.append(0, sizes.cumsum()), np.repeat(np.arange(len(sizes)), sizes)
        sense = np.arange(len(usage)) + (firsts - bounds[:-1])[usage]
        return cls(joined(usages), bounds, usage, sense)

    def match_pos(self, dictionary: Dictionary) -> np.ndarray:
        """Mark candidates that have their usage's part of speech; all of them if none has."""
        usages = self.usages
        tags = usages.corpus.vocabulary.types["pos"].gather(
            usages.corpus.arrays["tokens"][usages.first]
        )
        of_senses = dictionary.lexicon.senses["pos"].gather(dictionary.senses)
        agrees = (tags.gather(self.usage) == of_senses.gather(self.sense)).to_numpy()
        agrees = agrees & (usages.first == usages.last)[self.usage]  # A phrase has no one tag.
        return np.asarray(agrees | (self.totals(agrees.astype(int)) == 0))

    def totals(self, scores: np.ndarray) -> np.ndarray:
        """Return, for each candidate, the sum of the scores of its usage's candidates."""
        return np.asarray(np.add.reduceat(scores, self.bounds[:-1])[self.usage])

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """Scale scores to sum to one for each usage. If all are zero, they become equal."""
        scores = scores + 1e-30
        return np.asarray(scores / self.totals(scores))


ContextScorer = Callable[[Candidates], ContextScores]


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Gives every usage its word's predominant sense. Subclasses add a `context_scorer`.

    Args:
        frequencies: Let WordNet's tag counts and sense order say which sense is predominant.
            Otherwise `wsi rank` does, from the background corpus or else from the lexicon.
        prior: The weight of predominance beside the context. At 0 it only breaks ties.
        reach: Tokens of context on each side.
    """

    frequencies: bool = False
    prior: float = 0.0
    reach: int = 50
    given: ClassVar[str] = "a dictionary"

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def context_scorer(self, dictionary: Dictionary, sources: Sources) -> ContextScorer:
        """Return a function that scores candidates by their contexts. Here all score zero."""
        return lambda candidates: (np.zeros(len(candidates.usage)), lambda _: "")

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        """Prepare the words' senses and priors, and return the function that tags usages."""
        dictionary = Dictionary.of(usages, sources.lexicon)
        score_context = self.context_scorer(dictionary, sources)
        predominance = self._predominance(dictionary, sources)
        keys = sources.lexicon.senses["key"].gather(dictionary.senses).to_list()
        fallback = "WordNet's first sense" if self.frequencies else "the predominant sense"

        def decide(usages: Mapping[str, Usages]) -> dict[str, Decision]:
            if not (known := {w: own for w, own in usages.items() if w in dictionary.words}):
                return {}
            candidates = Candidates.of(known, dictionary)
            scores, explain = score_context(candidates)
            allowed = candidates.match_pos(dictionary)
            scores = scores * allowed
            final = self._with_prior(candidates, scores, predominance[candidates.sense] * allowed)
            final = final if allowed.all() else candidates.shares(final * allowed)

            def reason(start: int, senses: int, row: int) -> str:
                first = start + row * senses
                best = first + int(final[first : first + senses].argmax())
                return (scores[best] > 0 and explain(best)) or fallback

            decisions, end = {}, 0
            for word, own in known.items():
                senses = keys[dictionary.words[word].start : dictionary.words[word].stop]
                start, end = end, end + len(own) * len(senses)
                table = final[start:end].reshape(-1, len(senses))
                decisions[word] = Decision(senses, table, partial(reason, start, len(senses)))
            return decisions

        return decide

    def _with_prior(
        self, candidates: Candidates, scores: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """Combine the context's scores with the prior. A usage with no score gets the prior."""
        expected = candidates.shares(prior)
        smoothed = np.maximum(candidates.shares(scores), 0.01 * (self.prior > 0))
        tie_break = 1 + 1e-7 * expected
        final = candidates.shares(smoothed * (expected + 1e-4) ** self.prior * tie_break)
        return np.where(candidates.totals(scores) > 0, final, expected)

    def _predominance(self, dictionary: Dictionary, sources: Sources) -> np.ndarray:
        """Return a weight for each of the dictionary's senses, by how common it is."""
        lexicon, senses = dictionary.lexicon, dictionary.senses
        if self.frequencies:
            by_order = 1 + 1 / lexicon.senses["number"].to_numpy()[senses]
            return np.asarray(np.exp(frequency_prior(lexicon, senses)) * by_order)
        if sources.corpus is None:
            return np.asarray(np.exp(salience(lexicon, senses)))
        targets = list(map(as_target, dictionary.words))
        rankings = rank(sources.corpus, targets, wordnet=lexicon, jobs=sources.task.jobs)
        scores = []
        for target, places in zip(targets, dictionary.words.values(), strict=True):
            by_key = {sense.key: sense.score for sense in rankings[target.name].senses}
            scores += [by_key[key] for key in lexicon.senses["key"][senses[places]]]
        return np.array(scores)


@dataclass(frozen=True, kw_only=True)
class Lesk(Knowledge):
    """Chooses the sense whose gloss shares most content words with the context (Lesk 1986).

    Args:
        extended: Add the overlaps of the glosses of all directly related synsets.
    """

    extended: bool = False

    def context_scorer(self, dictionary: Dictionary, sources: Sources) -> ContextScorer:
        """Score a candidate by the number of words that its gloss and its context share."""
        lexicon, synsets = dictionary.lexicon, dictionary.synsets
        words, bags = lexicon.glosses.vocabulary, lexicon.glosses.bags
        read, glosses = dictionary.context(words, self.reach), bags[synsets]
        if self.extended:
            glosses += lexicon.related()[synsets] @ bags
            glosses.sort_indices()

        def score_context(candidates: Candidates) -> ContextScores:
            context = read(candidates.usages).sign()

            def shared(chosen: np.ndarray | list[int]) -> sparse.csr_array:
                return glosses[candidates.sense[chosen]] * context[candidates.usage[chosen]]

            def explain(candidate: int) -> str:
                found = words.gather(shared([candidate]).indices)
                return f"gloss and context share {', '.join(found)}"

            return _in_blocks(lambda block: shared(block).sum(axis=1), candidates), explain

        return score_context


@dataclass(frozen=True, kw_only=True)
class VectorLesk(Knowledge):
    """Lesk in the word space: compares the context's vector with each sense's topic signature.

    Args:
        sharpness: The inverse temperature of the softmax over the cosines.
    """

    prior: float = 1.0
    sharpness: float = 8.0

    def context_scorer(self, dictionary: Dictionary, sources: Sources) -> ContextScorer:
        """Score a candidate by the cosine of its context and its signature."""
        space = sources.task.space()
        signatures = Signatures(dictionary.lexicon, space)
        topics = signatures.topics(signatures.words(dictionary.senses))

        def score_context(candidates: Candidates) -> ContextScores:
            usage, sense = candidates.usage, candidates.sense
            contexts = SecondOrder(reach=self.reach).encode(candidates.usages, sources.task.space)
            rows_of = cache(lambda: space.rows(candidates.usages))

            def cosines(block: np.ndarray) -> np.ndarray:
                return np.einsum("ij,ij->i", topics[sense[block]], contexts[usage[block]])

            def explain(candidate: int) -> str:
                rows = np.unique(rows_of()[usage[candidate], self.reach >= DISTANCES])
                best = _top_words(space.words, rows, space.topics[rows] @ topics[sense[candidate]])
                return best and f"nearest to its glosses: {best}"

            return np.exp(self.sharpness * _in_blocks(cosines, candidates)), explain

        return score_context


@dataclass(frozen=True, kw_only=True)
class MaximumSimilarity(Knowledge):
    """Chooses the sense most similar to the context's words (Pedersen et al. 2005).

    Args:
        measure: A measure of `Similarity`.
    """

    measure: str = "overlap"
    reach: int = 10

    def context_scorer(self, dictionary: Dictionary, sources: Sources) -> ContextScorer:
        """Score a candidate by the sum, over context words, of its best similarity to a sense."""
        lexicon, synsets = dictionary.lexicon, dictionary.synsets
        lemmas, senses = lexicon.senses_by_lemma
        similarity = Similarity(lexicon, self.measure, ic_from_corpus(lexicon, sources.corpus))
        read = dictionary.context(lemmas, self.reach)

        def score_context(candidates: Candidates) -> ContextScores:
            context = read(candidates.usages)

            def by_word(chosen: np.ndarray | list[int]) -> sparse.csr_array:
                """Return candidates by lemmas: the similarity of each context word."""
                words = context[candidates.usage[chosen]]
                theirs = senses[words.indices]
                ours = np.repeat(synsets[candidates.sense[chosen]], np.diff(words.indptr))
                pairs = np.repeat(ours, np.diff(theirs.indptr)), lexicon.synset_of[theirs.indices]
                best = np.maximum.reduceat(np.append(similarity(*pairs), 0), theirs.indptr[:-1])
                return sparse.csr_array((best, words.indices, words.indptr), shape=words.shape)

            def explain(candidate: int) -> str:
                words = by_word([candidate])
                return f"similar to {_top_words(lemmas, words.indices, words.data)}"

            return _in_blocks(lambda block: by_word(block).sum(axis=1), candidates), explain

        return score_context


def _top_words(words: pl.Series, rows: np.ndarray, scores: np.ndarray) -> str:
    """Join up to three words with the highest positive scores."""
    return ", ".join(words.gather(rows[np.argsort(-scores)[: min(3, (scores > 0).sum())]]))


def _in_blocks(score: Callable[[np.ndarray], np.ndarray], candidates: Candidates) -> np.ndarray:
    chosen = np.arange(len(candidates.usage))
    blocks = np.array_split(chosen, len(chosen) // _BLOCK + 1)
    return np.concatenate([score(block) for block in blocks]).astype(float)
