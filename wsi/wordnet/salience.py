"""How prominent a sense is in the lexicon itself, whatever the corpus."""

import numpy as np
from scipy import sparse

from wsi.wordnet.lexicon import Lexicon

# Fitted on a fixed fifth of the lemmas, as docs/wordnet.md says.
_WEIGHTS = np.array([0.4, 0.5, 0.15, 0.35, -0.3])


def salience(lexicon: Lexicon, senses: np.ndarray) -> np.ndarray:
    """A log weight for each sense, in which sense numbers and tag counts play no part.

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
    return np.asarray(_WEIGHTS @ np.vstack([np.log1p([*mentions, derived]), fields > 0]))


def frequency_prior(lexicon: Lexicon, senses: np.ndarray) -> np.ndarray:
    """A log weight from WordNet's tag counts and sense order, for users who ask for them."""
    count, number = (lexicon.senses[name].to_numpy()[senses] for name in ("count", "number"))
    return np.asarray(np.log(count + 1 / number))
