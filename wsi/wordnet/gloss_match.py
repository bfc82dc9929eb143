"""Match a word's induced senses with its WordNet senses by their glosses, without labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from wsi.corpus.index.vocabulary import Vocabulary
from wsi.corpus.text.language import fold
from wsi.corpus.usages import DISTANCES, Usages
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import WordSpace, unit
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.signatures import Signatures, frequency_prior, salience

# Fitted on SemCor-WSI.
_TOPIC_WEIGHT, _OVERLAP_WEIGHT, _SALIENCE_WEIGHT = 4.6, 4.2, 1.3
_KEYWORD_NORM = 0.3  # The length of the keywords' vector, where the contexts' is 1.
_NULL_SENSES = 2000
_NEW_SENSE_P_VALUE = 0.15

Keywords = Sequence[Sequence[str]]
Arguments = tuple[Usages, np.ndarray, Keywords, np.ndarray, np.ndarray | None]  # Of `match`.


@dataclass(frozen=True)
class Match:
    """How well each of a word's induced senses matches each of its WordNet senses."""

    probabilities: np.ndarray  # Induced senses by WordNet senses; each row sums to one.
    p_values: np.ndarray  # By induced sense: the chance that random senses would match as well.

    @property
    def possibly_new(self) -> np.ndarray:
        """For each induced sense, whether no WordNet sense matches it better than chance."""
        return self.p_values > _NEW_SENSE_P_VALUE


class Matcher:
    """Compares induced senses with WordNet senses' signatures, by shared words and by topic.

    With `prior`, WordNet's tag counts and sense order take the place of salience.
    """

    def __init__(self, lexicon: Lexicon, space: WordSpace, *, prior: bool = False) -> None:
        self._lexicon, self._space, self._prior = lexicon, space, prior
        self._signatures = Signatures(lexicon, space)
        self._columns = {word: row for row, word in enumerate(lexicon.glosses.vocabulary.to_list())}
        self._rows = {word: row for row, word in enumerate(space.words.to_list())}
        # An even sample of ambiguous words' senses gives the null distribution of similarity.
        ambiguous = lexicon.senses["lemma"].is_duplicated().arg_true().to_numpy()
        self._null_rows = ambiguous[:: len(ambiguous) // _NULL_SENSES + 1]
        self._null = self._signatures_of(self._null_rows)

    def match(
        self,
        usages: Usages,
        labels: np.ndarray,
        keywords: Keywords,
        senses: np.ndarray,
        allowed: np.ndarray | None = None,
    ) -> Match:
        """Match one word's induced senses.

        Args:
            labels: The number of each usage's induced sense, or -1.
            keywords: The keywords of each induced sense.
            senses: The word's rows in `lexicon.senses`.
            allowed: Which of them each induced sense may match: one at least, and by default all.
        """
        return next(self.match_many([(usages, labels, keywords, senses, allowed)]))

    def match_many(self, words: Sequence[Arguments]) -> Iterator[Match]:
        """Yield `match` for each tuple of arguments, much faster than one word at a time."""
        all_senses, end = np.concatenate([senses for *_, senses, _ in words]), 0
        signatures, topics = self._signatures_of(all_senses)
        log_prior = self._log_prior(all_senses, topics)
        for usages, labels, keywords, senses, allowed in words:
            own = slice(end, end + len(senses))
            end = own.stop
            members = np.equal.outer(np.arange(len(keywords)), labels).astype(np.float32)
            profiles = self._profiles(usages, members, keywords)
            similarity = _similarity(*profiles, signatures[own], topics[own])
            allowed = np.ones(similarity.shape, bool) if allowed is None else allowed
            similarity = np.where(allowed, similarity, -np.inf)
            scores = similarity + self._spelling_scores(usages, members, senses)
            # The prior is about the word as a whole, so it counts less for a minor sense.
            scores += members.mean(axis=1, keepdims=True) * log_prior[own]
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            null = _similarity(*profiles, *self._null)[:, ~np.isin(self._null_rows, senses)]
            better = (null >= similarity.max(axis=1, keepdims=True)).sum(1) / max(null.shape[1], 1)
            yield Match(
                odds / odds.sum(axis=1, keepdims=True), 1 - (1 - better) ** allowed.sum(axis=1)
            )

    def _profiles(
        self, usages: Usages, members: np.ndarray, keywords: Keywords
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each induced sense as a vector over gloss words, and as a topic vector."""
        columns = _gloss_columns(usages.corpus.vocabulary, self._lexicon)[usages.context]
        usage, place = np.nonzero(columns >= 0)
        near = (DISTANCES[place] ** -0.5, (usage, columns[usage, place]))
        words = members @ sparse.coo_array(near, shape=(len(usages), len(self._columns)))
        topics = members @ SecondOrder().encode(usages, lambda: self._space)

        key_words, key_topics = np.zeros_like(words), np.zeros_like(topics)
        for sense, listed in enumerate(keywords):
            parts = fold(" ".join(listed)).split()
            key_words[sense, [self._columns[p] for p in parts if p in self._columns]] = 1
            key_topics[sense] = self._space.topics[[self._rows.get(p, -1) for p in parts]].sum(0)
        used = np.flatnonzero((words + key_words).any(axis=0))  # About 5% of the columns.
        specificity = self._signatures.specificity[used]
        in_contexts = unit(np.sqrt(words[:, used]) * specificity)
        words[:, used] = unit(in_contexts + _KEYWORD_NORM * unit(key_words[:, used] * specificity))
        return words, unit(unit(topics) + _KEYWORD_NORM * unit(key_topics))

    def _signatures_of(self, senses: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        words = self._signatures.words(senses)
        lengths = np.sqrt((words * words).sum(axis=1)) + 1e-9
        return sparse.csr_array(words / lengths[:, None]), self._signatures.topics(words)

    def _log_prior(self, senses: np.ndarray, topics: np.ndarray) -> np.ndarray:
        """Score senses without usages: by salience, and by similarity to the word's vector."""
        if self._prior:
            return frequency_prior(self._lexicon, senses)
        signatures, space = self._signatures, self._space
        rows = [self._rows.get(lemma, -1) for lemma in self._lexicon.senses["lemma"][senses]]
        topics = topics * space.topics[rows]
        roles = signatures.roles(signatures.relatives(senses)) * unit(space.roles[rows])
        return np.asarray(
            _SALIENCE_WEIGHT * salience(self._lexicon, senses) + topics.sum(1) + roles.sum(1)
        )

    def _spelling_scores(
        self, usages: Usages, members: np.ndarray, senses: np.ndarray
    ) -> np.ndarray:
        """Score by word forms: names have capitals, and only verbs have a past tense."""
        lexicon = self._lexicon
        forms, form = usages.spellings
        counts = np.stack([np.bincount(form, weights, len(forms)) for weights in members])

        def share(holds: list[bool]) -> np.ndarray:
            return np.asarray((counts @ holds + 0.5) / (counts.sum(axis=1) + 1))[:, None]

        likelihood = np.ones((len(members), len(senses)))
        if _has_capitals(usages.corpus.vocabulary):
            capital = share([each[:1].isupper() for each in forms])
            likelihood *= np.where(lexicon.is_name[senses], capital + 0.05, 1.2 - capital)
        is_verb = lexicon.pos_of[lexicon.synset_of[senses]] == "v"
        tensed = share([_is_tensed(lexicon, each) for each in forms])
        likelihood *= np.where(is_verb, np.minimum(tensed / 0.3, 1) + 0.05, 1.05 - tensed)
        return np.log(likelihood)


@lru_cache(1)
def _gloss_columns(vocabulary: Vocabulary, lexicon: Lexicon) -> np.ndarray:
    return vocabulary.indices_in(lexicon.glosses.vocabulary)


@lru_cache(1)
def _has_capitals(vocabulary: Vocabulary) -> bool:
    return vocabulary.types["form"].head(5000).str.contains(r"\p{Lu}").any()


def _is_tensed(lexicon: Lexicon, form: str) -> bool:
    inflected = any(lemma != fold(form) for lemma in lexicon.lemmas(form, "v"))
    return inflected and not form.endswith("s") and not lexicon.lemmas(form, "n")


def _similarity(
    words: np.ndarray, topics: np.ndarray, gloss_words: sparse.csr_array, gloss_topics: np.ndarray
) -> np.ndarray:
    shared = np.sqrt((gloss_words @ words.T).T)
    return np.asarray(_TOPIC_WEIGHT * topics @ gloss_topics.T + _OVERLAP_WEIGHT * shared)
