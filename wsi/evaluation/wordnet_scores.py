"""Score induced senses, and rankings of predominant senses, against WordNet."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import rel_entr

from wsi.corpus.keys import Key, split_word
from wsi.corpus.sense_tagged import SenseTagged
from wsi.errors import WsiError
from wsi.inventory.inventory import Inventory
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.ranking import Ranking, Rankings
from wsi.wordnet.similarity import Similarity, ic_from_tag_counts

_KEYWORDS, _THRESHOLD = 4, 0.25  # As in Pantel and Lin (2002).

MIN_TAG_COUNT = 3

Counts = Mapping[str, Mapping[str, float]]
"""By word (`bank.n`), how often each sense key was tagged."""


@dataclass(frozen=True)
class Agreement:
    """Mean precision and recall over the `words` that WordNet has; None if it has none."""

    words: int
    precision: float | None
    recall: float | None


def agreement(inventory: Inventory, *, wordnet: str | Path | Lexicon | None = None) -> Agreement:
    """Return the precision and recall of induced senses against WordNet (Pantel & Lin 2002).

    An induced sense matches the WordNet sense most similar to its first four keywords, if their
    mean similarity by Lin's measure is at least 0.25. If several match one sense, only one counts
    as correct. Recall is over all of WordNet's noun and verb senses, whereas the paper pools those
    that any of its systems found.
    """
    lexicon = Lexicon.open(wordnet)
    lexicon.require(inventory.settings["language"])
    similarity = Similarity(lexicon, "lin", ic_from_tag_counts(lexicon))

    def best_similarity(synsets: np.ndarray, keyword: str) -> np.ndarray:
        theirs = lexicon.synset_of[lexicon.senses_of(keyword, "nv")]
        values = similarity(np.repeat(synsets, len(theirs)), np.tile(theirs, len(synsets)))
        return np.asarray(values.reshape(len(synsets), -1).max(axis=1, initial=0))

    scores = []
    for word in inventory.words.values():
        synsets = lexicon.synset_of[lexicon.senses_of(word.target.text, word.target.pos)]
        synsets = synsets[np.isin(lexicon.pos_of[synsets], ["n", "v"])]
        if len(synsets):
            means = [
                np.mean([best_similarity(synsets, key) for key in sense.keywords[:_KEYWORDS]], 0)
                for sense in word.entry
                if sense.keywords
            ]
            found = {int(mean.argmax()) for mean in means if mean.max() >= _THRESHOLD}
            scores.append((len(found) / len(word.entry), len(found) / len(synsets)))
    precision, recall = np.mean(scores, axis=0).tolist() if scores else (None, None)
    return Agreement(len(scores), precision, recall)


@dataclass(frozen=True)
class Dominance:
    """Scores of rankings against tag counts. A tie earns its expected score, and no answer 0."""

    types: float  # Words whose chosen sense has the top count.
    tokens: float  # Tagged tokens that have their word's chosen sense.
    divergence: float  # The mean Jensen-Shannon divergence from the tagged shares, in bits.


def counts_in(gold: Key, lexicon: Lexicon) -> Counts:
    """Count each word's sense keys in a tagged text. A token with several is split among them."""
    counts: dict[str, dict[str, float]] = {}
    for word, answers in gold.words.items():
        for answer, times in Counter(answers.values()).items():
            for key in (keys := _known_keys(answer, lexicon)):
                row = counts.setdefault(word.replace("_", " "), {})
                row[key] = row.get(key, 0) + times / len(keys)
    return counts


def _known_keys(answer: Iterable[tuple[str, float]], lexicon: Lexicon) -> list[str]:
    return [key for label, _ in answer if (key := lexicon.canonical_key(label))]


def scorable(counts: Counts, lexicon: Lexicon) -> Counts:
    """Keep the polysemous words that were tagged often enough to have a predominant sense."""
    return {
        word: row
        for word, row in counts.items()
        if sum(row.values()) >= MIN_TAG_COUNT and len(lexicon.senses_of(*split_word(word))) > 1
    }


def baselines(words: Iterable[str], lexicon: Lexicon) -> dict[str, Rankings]:
    """Return the rankings by chance and by WordNet's first sense, the most frequent in SemCor."""
    numbers = lexicon.senses["number"].to_numpy()
    senses = {word: lexicon.senses_of(*split_word(word)) for word in words}

    def ranked(weights: np.ndarray) -> Rankings:
        rankings = {
            word: Ranking(word, lexicon.candidates(rows, weights[rows] / total), {}, True)
            for word, rows in senses.items()
            if (total := weights[rows].sum())
        }
        return Rankings(rankings, {})

    by_count = lexicon.senses["count"].to_numpy() + 0.01 / numbers
    return {"random": ranked(np.ones(len(numbers))), "first sense": ranked(by_count)}


def score_dominance(rankings: Rankings, counts: Counts) -> Dominance:
    """Score the leading senses, and the whole distributions, against the tag counts."""
    if not counts:
        raise WsiError(f"No ambiguous word was tagged {MIN_TAG_COUNT} times or more.")
    types, tokens, divergence = [], [], []
    for word, gold in counts.items():
        leaders = rankings[word].leaders if word in rankings else []
        chosen = [gold.get(sense.key, 0) for sense in leaders] or [0]
        types.append(np.mean(np.equal(chosen, max(gold.values()))))
        tokens.append(np.mean(chosen))
        ours = {sense.key: sense.score for sense in rankings[word].senses} if leaders else {}
        pairs = np.array([(ours.get(key, 0), gold.get(key, 0)) for key in {**ours, **gold}])
        divergence.append(_jensen_shannon(pairs / pairs.sum(axis=0)) if leaders else 1)
    total = sum(sum(gold.values()) for gold in counts.values())
    return Dominance(float(np.mean(types)), float(sum(tokens) / total), float(np.mean(divergence)))


def _jensen_shannon(shares: np.ndarray) -> float:
    """Return the Jensen-Shannon divergence of two columns, in bits."""
    return float(rel_entr(shares, shares.mean(axis=1, keepdims=True)).sum() / np.log(4))


def score_as_tagger(rankings: Rankings, gold: Key, lexicon: Lexicon) -> float:
    """Return the accuracy of tagging every instance with its word's leading sense."""
    right = 0.0
    for word, answers in gold.words.items():
        ranking = rankings.get(word.replace("_", " "))
        leaders = {sense.key for sense in ranking.leaders} if ranking else set()
        for answer, times in Counter(answers.values()).items():
            right += times * len(leaders & {*_known_keys(answer, lexicon)}) / max(len(leaders), 1)
    return right / len(gold)


def score_on_text(rankings: Rankings, text: SenseTagged, lexicon: Lexicon) -> dict[str, float]:
    """Return `score_as_tagger` as `tagger`, with the fields of `Dominance` if it is defined."""
    counts = scorable(counts_in(text.gold, lexicon), lexicon)
    dominance = asdict(score_dominance(rankings, counts)) if counts else {}
    return {"tagger": score_as_tagger(rankings, text.gold, lexicon)} | dominance
