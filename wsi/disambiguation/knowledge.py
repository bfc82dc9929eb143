"""Knowledge-based systems (survey §5). Each scores a usage's WordNet senses by its context."""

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
from wsi.wordnet import similarity as content
from wsi.wordnet.lexicon import Lexicon, as_target, some
from wsi.wordnet.ranking import rank
from wsi.wordnet.signatures import Signatures, frequency_prior, salience
from wsi.wordnet.similarity import Similarity

Evidence = tuple[np.ndarray, Callable[[int], str]]  # A score for each choice, and its reason.
_BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The senses of the words that WordNet has, for their usages in one corpus."""

    lexicon: Lexicon
    corpus: Corpus
    senses: np.ndarray  # Rows of `lexicon.senses`, one word after another,
    words: dict[str, range]  # and each word's places among them.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], lexicon: Lexicon) -> "Dictionary":
        senses: list[int] = []
        words = {}
        for word, target in zip(usages, map(as_target, usages), strict=True):
            if own := lexicon.senses_of(target.text, target.pos).tolist():
                words[word] = range(len(senses), len(senses) + len(own))
                senses += own
        if not words:
            raise WsiError(
                f"WordNet {lexicon.version} does not have {some(list(usages))}. Check the spelling."
            )
        return cls(lexicon, usages[next(iter(words))].corpus, np.array(senses), words)

    @property
    def synsets(self) -> np.ndarray:
        return self.lexicon.synset_of[self.senses]

    def context(
        self, lemmas: pl.Series, reach: int, decay: float = 0
    ) -> Callable[[Usages], sparse.csr_array]:
        """Usages by `lemmas`: the content words within reach, each weighing distance ** -decay."""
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
class Questions:
    """A *choice* is one usage with one of its senses. A word's choices are usages by senses."""

    usages: Usages  # Those of all the words, one word after another.
    bounds: np.ndarray  # The choices of usage u are bounds[u]:bounds[u + 1].
    usage: np.ndarray  # Of each choice,
    sense: np.ndarray  # and its place in the dictionary's senses.

    @classmethod
    def of(cls, usages: Mapping[str, Usages], dictionary: Dictionary) -> "Questions":
        spans = [
            (places.start, len(places)) for places in map(dictionary.words.__getitem__, usages)
        ]
        firsts, sizes = np.repeat(spans, list(map(len, usages.values())), axis=0).T
        bounds, usage = np.append(0, sizes.cumsum()), np.repeat(np.arange(len(sizes)), sizes)
        sense = np.arange(len(usage)) + (firsts - bounds[:-1])[usage]
        return cls(joined(usages), bounds, usage, sense)

    def fit_their_tags(self, dictionary: Dictionary) -> np.ndarray:
        """Which choices have their usage's part of speech; all of them if none has."""
        usages = self.usages
        tags = usages.corpus.vocabulary.types["pos"].gather(
            usages.corpus.arrays["tokens"][usages.first]
        )
        of_senses = dictionary.lexicon.senses["pos"].gather(dictionary.senses)
        agrees = (tags.gather(self.usage) == of_senses.gather(self.sense)).to_numpy()
        agrees = agrees & (usages.first == usages.last)[self.usage]  # A phrase has no one tag.
        return np.asarray(agrees | (self.totals(agrees.astype(int)) == 0))

    def totals(self, scores: np.ndarray) -> np.ndarray:
        """For each choice, the sum of the scores of its usage's choices."""
        return np.asarray(np.add.reduceat(scores, self.bounds[:-1])[self.usage])

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """The scores of choices, scaled to sum to one for each usage; equal if all are zero."""
        scores = scores + 1e-30
        return np.asarray(scores / self.totals(scores))


Weigh = Callable[[Questions], Evidence]


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Alone, this gives every usage its word's predominant sense. Subclasses weigh the context.

    Args:
        frequencies: Let WordNet's tag counts and sense order say which sense is predominant.
            Otherwise `wsi rank` does, from the background corpus or else from the lexicon.
        prior: How much that counts beside the context. At 0 it is only the back-off for ties.
        reach: Tokens of context on each side.
    """

    frequencies: bool = False
    prior: float = 0.0
    reach: int = 50
    given: ClassVar[str] = "a dictionary"

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def weigher(self, dictionary: Dictionary, sources: Sources) -> Weigh:
        return lambda questions: (np.zeros(len(questions.usage)), lambda _: "")

    def learn(self, usages: Mapping[str, Usages], sources: Sources) -> Decide:
        dictionary = Dictionary.of(usages, sources.lexicon)
        weigh = self.weigher(dictionary, sources)
        predominance = self._predominance(dictionary, sources)
        keys = sources.lexicon.senses["key"].gather(dictionary.senses).to_list()
        fallback = "WordNet's first sense" if self.frequencies else "the predominant sense"

        def decide(usages: Mapping[str, Usages]) -> dict[str, Decision]:
            if not (known := {w: own for w, own in usages.items() if w in dictionary.words}):
                return {}
            questions = Questions.of(known, dictionary)
            scores, why = weigh(questions)
            fits = questions.fit_their_tags(dictionary)
            scores = scores * fits
            final = self._with_prior(questions, scores, predominance[questions.sense] * fits)
            final = final if fits.all() else questions.shares(final * fits)

            def reason(start: int, senses: int, row: int) -> str:
                best = (first := start + row * senses) + int(final[first : first + senses].argmax())
                return (scores[best] > 0 and why(best)) or fallback

            decisions, end = {}, 0
            for word, own in known.items():
                senses = keys[dictionary.words[word].start : dictionary.words[word].stop]
                start, end = end, end + len(own) * len(senses)
                table = final[start:end].reshape(-1, len(senses))
                decisions[word] = Decision(senses, table, partial(reason, start, len(senses)))
            return decisions

        return decide

    def _with_prior(
        self, questions: Questions, scores: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        expected = questions.shares(prior)
        smoothed = np.maximum(questions.shares(scores), 0.01 * (self.prior > 0))
        final = questions.shares(smoothed * (expected + 1e-4) ** self.prior * (1 + 1e-7 * expected))
        return np.where(questions.totals(scores) > 0, final, expected)

    def _predominance(self, dictionary: Dictionary, sources: Sources) -> np.ndarray:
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
    """The sense whose gloss shares most content words with the context (survey §5.1).

    Args:
        extended: Add the overlaps of the glosses of all directly related synsets.
    """

    extended: bool = False

    def weigher(self, dictionary: Dictionary, sources: Sources) -> Weigh:
        lexicon, synsets = dictionary.lexicon, dictionary.synsets
        words, bags = lexicon.glosses.vocabulary, lexicon.glosses.bags
        read, glosses = dictionary.context(words, self.reach), bags[synsets]
        if self.extended:
            glosses += lexicon.related()[synsets] @ bags
            glosses.sort_indices()

        def weigh(questions: Questions) -> Evidence:
            context = read(questions.usages).sign()

            def shared(choices: np.ndarray | list[int]) -> sparse.csr_array:
                return glosses[questions.sense[choices]] * context[questions.usage[choices]]

            def why(choice: int) -> str:
                found = words.gather(shared([choice]).indices)
                return f"gloss and context share {', '.join(found)}"

            return _in_blocks(lambda block: shared(block).sum(axis=1), questions), why

        return weigh


@dataclass(frozen=True, kw_only=True)
class VectorLesk(Knowledge):
    """Lesk by topic: the context against the glosses and relatives, in the word space."""

    prior: float = 1.0
    sharpness: float = 8.0

    def weigher(self, dictionary: Dictionary, sources: Sources) -> Weigh:
        space = sources.task.space()
        signatures = Signatures(dictionary.lexicon, space)
        topics = signatures.topics(signatures.words(dictionary.senses))

        def weigh(questions: Questions) -> Evidence:
            usage, sense = questions.usage, questions.sense
            contexts = SecondOrder(reach=self.reach).encode(questions.usages, sources.task.space)
            rows_of = cache(lambda: space.rows(questions.usages))

            def cosines(block: np.ndarray) -> np.ndarray:
                return np.einsum("ij,ij->i", topics[sense[block]], contexts[usage[block]])

            def why(choice: int) -> str:
                rows = np.unique(rows_of()[usage[choice], self.reach >= DISTANCES])
                best = _best(space.words, rows, space.topics[rows] @ topics[sense[choice]])
                return best and f"nearest to its glosses: {best}"

            return np.exp(self.sharpness * _in_blocks(cosines, questions)), why

        return weigh


@dataclass(frozen=True, kw_only=True)
class MaximumSimilarity(Knowledge):
    """Each context word adds the similarity of its most similar sense (survey §5.3.1)."""

    measure: str = "overlap"
    reach: int = 10

    def weigher(self, dictionary: Dictionary, sources: Sources) -> Weigh:
        lexicon, synsets = dictionary.lexicon, dictionary.synsets
        lemmas, senses = lexicon.senses_by_lemma
        similarity = Similarity(
            lexicon, self.measure, content.ic_from_corpus(lexicon, sources.corpus)
        )
        read = dictionary.context(lemmas, self.reach)

        def weigh(questions: Questions) -> Evidence:
            context = read(questions.usages)

            def by_word(choices: np.ndarray | list[int]) -> sparse.csr_array:
                """Choices by lemmas."""
                words = context[questions.usage[choices]]
                theirs = senses[words.indices]
                ours = np.repeat(synsets[questions.sense[choices]], np.diff(words.indptr))
                pairs = np.repeat(ours, np.diff(theirs.indptr)), lexicon.synset_of[theirs.indices]
                best = np.maximum.reduceat(np.append(similarity(*pairs), 0), theirs.indptr[:-1])
                return sparse.csr_array((best, words.indices, words.indptr), shape=words.shape)

            def why(choice: int) -> str:
                words = by_word([choice])
                return f"similar to {_best(lemmas, words.indices, words.data)}"

            return _in_blocks(lambda block: by_word(block).sum(axis=1), questions), why

        return weigh


def _best(words: pl.Series, rows: np.ndarray, scores: np.ndarray) -> str:
    """Up to three of these words, those with the highest scores above 0."""
    return ", ".join(words.gather(rows[np.argsort(-scores)[: min(3, (scores > 0).sum())]]))


def _in_blocks(score: Callable[[np.ndarray], np.ndarray], questions: Questions) -> np.ndarray:
    choices = np.arange(len(questions.usage))
    blocks = np.array_split(choices, len(choices) // _BLOCK + 1)
    return np.concatenate([score(block) for block in blocks]).astype(float)
