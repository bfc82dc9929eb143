"""Topic signatures of WordNet senses, from their glosses and relatives, and priors over senses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wsi.corpus.index.vocabulary import indices_of
from wsi.vectors.space import WordSpace, unit
from wsi.wordnet.lexicon import Lexicon

# Relative to 1 for a word of the gloss or a related lemma. Fitted on SemCor-WSI.
_SYNONYM_WEIGHT, _SISTER_WEIGHT, _RELATED_GLOSS_WEIGHT = 1.5, 0.75, 0.75

# For mentions within 0, 1 and 2 links, derived words, and having a subject field.
# Fitted to WordNet's tag counts for a fixed fifth of the lemmas.
_SALIENCE_WEIGHTS = np.array([0.4, 0.5, 0.15, 0.35, -0.3])


@dataclass(frozen=True, eq=False)
class Signatures:
    """Senses as weighted words of `lexicon.glosses.vocabulary`, and as vectors in a word space.

    A word's vector sums up its contexts in the corpus. A monosemous relative therefore brings
    contexts that are certain to fit the sense, and it weighs more than an ambiguous one.
    """

    lexicon: Lexicon
    space: WordSpace

    def relatives(self, senses: np.ndarray) -> sparse.csr_array:
        """Return senses by words: synonyms, and the lemmas of nearby synsets."""
        synsets, names = self.lexicon.synset_of[senses], self.lexicon.glosses.names
        related, hyponyms = self.lexicon.related, self.lexicon.related("hyponym")
        sisters = _damp_by_degree(related("hypernym")[synsets] @ hyponyms, power=1)
        near = _damp_by_degree(related()[synsets]) + _SISTER_WEIGHT * sisters
        near += _damp_by_degree(hyponyms[synsets] @ hyponyms)
        return self._without_target(senses, _SYNONYM_WEIGHT * names[synsets] + near @ names)

    def words(self, senses: np.ndarray) -> sparse.csr_array:
        """Return senses by words: `relatives`, and the words of their own and related glosses."""
        synsets, bags = self.lexicon.synset_of[senses], self.lexicon.glosses.bags
        related = _RELATED_GLOSS_WEIGHT * _damp_by_degree(self.lexicon.related()[synsets]) @ bags
        words = self._without_target(senses, bags[synsets] + related) + self.relatives(senses)
        return (words * self.specificity).tocsr()

    def topics(self, words: sparse.csr_array) -> np.ndarray:
        """Turn rows of weighted words into unit vectors in the space of topics."""
        return self._project(words, self.space.topics)

    def roles(self, words: sparse.csr_array) -> np.ndarray:
        """Turn rows of weighted words into unit vectors in the space of grammatical roles."""
        return self._project(words, self._unit_roles)

    @cached_property
    def specificity(self) -> np.ndarray:
        """Each word's inverse frequency among the glosses."""
        bags = self.lexicon.glosses.bags
        return np.log((bags.shape[0] + 5) / (bags.sum(axis=0) + 4)).astype(np.float32)

    def _project(self, words: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
        parts = (words.data, self._rows[words.indices], words.indptr)
        return unit(sparse.csr_array(parts, (words.shape[0], len(vectors))) @ vectors)

    def _without_target(self, senses: np.ndarray, words: sparse.csr_array) -> sparse.csr_array:
        """Zero each sense's own lemma, which all of the word's senses share."""
        own = np.repeat(self.lexicon.gloss_word_of[senses], np.diff(words.indptr))
        words.data[words.indices == own] = 0
        return words

    @cached_property
    def _rows(self) -> np.ndarray:
        rows = indices_of(self.lexicon.glosses.vocabulary, self.space.words)
        return rows % len(self.space.topics)  # Unknown words get the last row, of zeros.

    @cached_property
    def _unit_roles(self) -> np.ndarray:
        return unit(self.space.roles)


def _damp_by_degree(links: sparse.csr_array, *, power: float = 1 / 3) -> sparse.csr_array:
    """The more links a synset has, the less each counts."""
    sizes = np.maximum(np.diff(links.indptr), 1).astype(np.float32)
    return sparse.csr_array(links * sizes[:, None] ** -power)


def salience(lexicon: Lexicon, senses: np.ndarray) -> np.ndarray:
    """Estimate how common each sense is, as a log weight, without sense numbers or tag counts.

    Glosses are a small corpus: those near a word's common sense use the word most. A common sense
    also has more derived words, and is seldom marked with a subject field.
    """
    synsets = lexicon.synset_of[senses]
    using = lexicon.glosses.by_word[lexicon.gloss_word_of[senses]]
    places = (np.ones(len(senses)), synsets, np.arange(len(senses) + 1))
    reached, mentions = sparse.csr_array(places, shape=using.shape), []
    for steps in range(3):
        reached = (reached @ lexicon.related()).sign() if steps else reached
        mentions.append((reached * using).sum(axis=1))
    derived, fields = (lexicon.related(r)[synsets].sum(axis=1) for r in ("derivation", "domain"))
    return np.asarray(_SALIENCE_WEIGHTS @ np.vstack([np.log1p([*mentions, derived]), fields > 0]))


def frequency_prior(lexicon: Lexicon, senses: np.ndarray) -> np.ndarray:
    """Return a log weight for each sense from WordNet's tag counts and sense order."""
    count, number = (lexicon.senses[name].to_numpy()[senses] for name in ("count", "number"))
    return np.asarray(np.log(count + 1 / number))
