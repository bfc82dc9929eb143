"""Which WordNet senses a word's induced senses are, judged without labels."""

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
_TOPIC, _SHARED_WORDS, _SALIENCE = 4.6, 4.2, 1.3
_KEYWORDS = 0.3  # The length of the keywords' vector beside that of the contexts.
_STRANGERS = 2000
_NEW_ABOVE = 0.15

Keywords = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Match:
    probabilities: np.ndarray  # Induced senses by WordNet senses; each row sums to one.
    chance: np.ndarray  # That as many senses drawn at random would hold one that fits as well.

    @property
    def possibly_new(self) -> np.ndarray:
        return self.chance > _NEW_ABOVE


class Matcher:
    """Compares usages and keywords with each sense's signature, word by word and by topic."""

    def __init__(self, lexicon: Lexicon, space: WordSpace, *, prior: bool = False) -> None:
        self._lexicon, self._space, self._prior = lexicon, space, prior
        self._signatures = Signatures(lexicon, space)
        self._columns = {word: row for row, word in enumerate(lexicon.glosses.vocabulary.to_list())}
        self._rows = {word: row for row, word in enumerate(space.words.to_list())}
        # Senses of ambiguous words, evenly spread, show how well a sense fits by chance.
        ambiguous = lexicon.senses["lemma"].is_duplicated().arg_true().to_numpy()
        self._stranger_rows = ambiguous[:: len(ambiguous) // _STRANGERS + 1]
        self._strangers = self._described(self._stranger_rows)

    def match(
        self, usages: Usages, labels: np.ndarray, keywords: Keywords, senses: np.ndarray
    ) -> Match:
        """`labels` gives each usage's induced sense, as a place in `keywords`."""
        return next(self.match_many([(usages, labels, keywords, senses)]))

    def match_many(
        self, words: Sequence[tuple[Usages, np.ndarray, Keywords, np.ndarray]]
    ) -> Iterator[Match]:
        """`match` for many words. Describing their senses together takes a fraction of the time."""
        all_senses, end = np.concatenate([senses for *_, senses in words]), 0
        signatures, topics = self._described(all_senses)
        expected = self._expectation(all_senses, topics)
        for usages, labels, keywords, senses in words:
            own = slice(end, end := end + len(senses))
            members = np.equal.outer(np.arange(len(keywords)), labels).astype(np.float32)
            profiles = self._profiles(usages, members, keywords)
            fit = _fit(*profiles, signatures[own], topics[own])
            scores = fit + self._forms(usages, members, senses)
            # What is expected of the word as a whole says little about one of its minor senses.
            scores += members.mean(axis=1, keepdims=True) * expected[own]
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            rivals = _fit(*profiles, *self._strangers)[:, ~np.isin(self._stranger_rows, senses)]
            better = (rivals >= fit.max(axis=1, keepdims=True)).sum(1) / max(rivals.shape[1], 1)
            yield Match(odds / odds.sum(axis=1, keepdims=True), 1 - (1 - better) ** len(senses))

    def _profiles(
        self, usages: Usages, members: np.ndarray, keywords: Keywords
    ) -> tuple[np.ndarray, np.ndarray]:
        """The induced senses as words of the glosses, and as topics."""
        columns = _gloss_words(usages.corpus.vocabulary, self._lexicon)[usages.context]
        usage, place = np.nonzero(columns >= 0)
        near = (DISTANCES[place] ** -0.5, (usage, columns[usage, place]))
        words = members @ sparse.coo_array(near, shape=(len(usages), len(self._columns)))
        topics = members @ SecondOrder().encode(usages, lambda: self._space)

        key_words, key_topics = np.zeros_like(words), np.zeros_like(topics)
        for sense, listed in enumerate(keywords):
            parts = fold(" ".join(listed)).split()
            key_words[sense, [self._columns[p] for p in parts if p in self._columns]] = 1
            key_topics[sense] = self._space.topics[[self._rows.get(p, -1) for p in parts]].sum(0)
        used = np.flatnonzero((words + key_words).any(axis=0))  # One column in twenty.
        specificity = self._signatures.specificity[used]
        in_contexts = unit(np.sqrt(words[:, used]) * specificity)
        words[:, used] = unit(in_contexts + _KEYWORDS * unit(key_words[:, used] * specificity))
        return words, unit(unit(topics) + _KEYWORDS * unit(key_topics))

    def _described(self, senses: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        words = self._signatures.words(senses)
        lengths = np.sqrt((words * words).sum(axis=1)) + 1e-9
        return sparse.csr_array(words / lengths[:, None]), self._signatures.topics(words)

    def _expectation(self, senses: np.ndarray, topics: np.ndarray) -> np.ndarray:
        """Before any usage is seen: salience, and how like its relatives the word behaves."""
        if self._prior:
            return frequency_prior(self._lexicon, senses)
        signatures, space = self._signatures, self._space
        rows = [self._rows.get(lemma, -1) for lemma in self._lexicon.senses["lemma"][senses]]
        topics = topics * space.topics[rows]
        roles = signatures.roles(signatures.relatives(senses)) * unit(space.roles[rows])
        return np.asarray(
            _SALIENCE * salience(self._lexicon, senses) + topics.sum(1) + roles.sum(1)
        )

    def _forms(self, usages: Usages, members: np.ndarray, senses: np.ndarray) -> np.ndarray:
        """A log weight from spelling: names have capitals, and only verbs have a past tense."""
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
def _gloss_words(vocabulary: Vocabulary, lexicon: Lexicon) -> np.ndarray:
    return vocabulary.indices_in(lexicon.glosses.vocabulary)


@lru_cache(1)
def _has_capitals(vocabulary: Vocabulary) -> bool:
    return vocabulary.types["form"].head(5000).str.contains(r"\p{Lu}").any()


def _is_tensed(lexicon: Lexicon, form: str) -> bool:
    inflected = any(lemma != fold(form) for lemma in lexicon.lemmas(form, "v"))
    return inflected and not form.endswith("s") and not lexicon.lemmas(form, "n")


def _fit(
    words: np.ndarray, topics: np.ndarray, their_words: sparse.csr_array, their_topics: np.ndarray
) -> np.ndarray:
    shared = np.sqrt((their_words @ words.T).T)
    return np.asarray(_TOPIC * topics @ their_topics.T + _SHARED_WORDS * shared)
