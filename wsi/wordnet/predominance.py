"""The methods that find a word's predominant sense, and their table (Navigli 2009)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.search import find
from wsi.corpus.targets import Target
from wsi.corpus.usages import DISTANCES, Usages
from wsi.inducer import MIN_COUNT, induce
from wsi.vectors.cooccurrence import Occurrences
from wsi.wordnet import mapping
from wsi.wordnet.lexicon import Lexicon, findable
from wsi.wordnet.mccarthy import (
    Neighbours,
    OwnThesaurus,
    corpus_neighbours,
    neighbours_votes,
    own_neighbours,
)
from wsi.wordnet.signatures import salience
from wsi.wordnet.similarity import Similarity

_WINDOW = 5  # Category voting: tokens on each side.
_CONTEXT_WORDS, _OCCURRENCES = 20_000, 300  # Its most frequent words, and the sample of each.

_MAX_USAGES, _USAGES_TO_CLUSTER = 1000, 300  # Of each target.
# Fitted to WordNet's tag counts for a fixed fifth of the lemmas, as salience was.
_VOTES_POWER, _VOTES_FLOOR, _POS_FLOOR = 1.75, 0.02, 0.05
_MODIFIER_BOOST = 3  # Adjectives and adverbs have few links, which lowers their salience.


def synonym_counter(lexicon: Lexicon, corpus: Corpus) -> Callable[[np.ndarray, Usages], np.ndarray]:
    """Return a function that counts, for each sense, the usages with one of its synonyms nearby.

    The count is the mean over the sense's synonyms. A sense with none uses its hypernyms' lemmas.
    """
    rows = {word: row for row, word in enumerate(corpus.vocabulary.words["word"].to_list())}
    hypernyms, lemmas = lexicon.related("hypernym", "similar"), lexicon.synsets["words"]

    def synonyms(sense: int) -> set[str]:
        synset = int(lexicon.synset_of[sense])
        own = {lexicon.senses.item(sense, "lemma")}
        above = hypernyms.indices[hypernyms.indptr[synset] : hypernyms.indptr[synset + 1]]
        return set(map(str.lower, lemmas[synset])) - own or (
            {word.lower() for parent in above.tolist() for word in lemmas[parent]} - own
        )

    def cooccurrences(phrase: str, window: np.ndarray) -> int:
        first, *rest = (rows.get(part, -2) for part in phrase.split())
        ends = window == first
        for shift, word in enumerate(rest, 1):
            ends = ends[:, :-1] & (window[:, shift:] == word)
        return int(ends.any(axis=1).sum())

    def counts(senses: np.ndarray, usages: Usages) -> np.ndarray:
        found = [[cooccurrences(w, usages.window) for w in synonyms(s)] for s in senses.tolist()]
        return np.array([sum(each) / max(len(each), 1) for each in found])

    return counts


@dataclass(frozen=True, eq=False)
class Categories:
    """Category voting (Mohammad & Hirst 2006), with WordNet's lexicographer files as categories."""

    lexicon: Lexicon
    association: np.ndarray  # Frequent words of the corpus by categories: their PMI.

    @classmethod
    def of(cls, lexicon: Lexicon, corpus: Corpus) -> "Categories":
        """Count which categories occur near each frequent word of the corpus."""
        vocabulary = corpus.vocabulary
        words = np.flatnonzero(vocabulary.kinds == CONTENT)[:_CONTEXT_WORDS]
        found = Occurrences.of(corpus, words, most=_OCCURRENCES)
        owners = np.repeat(words, np.diff(found.bounds))
        membership = _membership(lexicon, corpus)
        shape = (words.max(initial=0) + 2, len(vocabulary.words))  # Last row: all other words.
        counts = np.zeros((shape[0], membership.shape[1]))
        for offset in (*range(-_WINDOW, 0), *range(1, _WINDOW + 1)):
            inside = found.room[:, int(offset > 0)] >= abs(offset)
            pairs = (owners[inside], corpus.words_at(found.positions[inside] + offset))
            counts += sparse.coo_array((np.ones(len(pairs[0])), pairs), shape) @ membership
        chance = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        smoothing = counts.shape[1]  # Shrinks a rare word's PMI towards 0.
        shares = (counts + smoothing * chance) / (counts.sum(axis=1, keepdims=True) + smoothing)
        return cls(lexicon, np.log(shares / chance))

    def votes(self, senses: np.ndarray, usages: Usages) -> np.ndarray:
        """Return each sense's votes. A usage votes for the category that best fits its context.

        Senses in one category share its votes.
        """
        own = self.lexicon.synsets["category"].gather(self.lexicon.synset_of[senses]).to_numpy()
        categories, category, sizes = np.unique(own, return_inverse=True, return_counts=True)
        near = np.minimum(usages.context[:, DISTANCES <= _WINDOW], len(self.association) - 1)
        strengths = self.association[near[:, :, None], categories].sum(axis=1)
        choices = strengths[np.abs(strengths).max(axis=1) > 1e-9].argmax(axis=1)
        return (np.bincount(choices, minlength=len(categories)) / sizes)[category]


def _membership(lexicon: Lexicon, corpus: Corpus) -> np.ndarray:
    """Return words by categories: the share of each content word's senses in each category."""
    words = corpus.vocabulary.words.with_row_index("row").filter(pl.col("kind") == CONTENT)
    categories = lexicon.synsets["category"].to_numpy()
    senses = lexicon.senses.select(
        word="lemma", category=categories[lexicon.synset_of], share=1 / pl.len().over("lemma")
    ).join(words, "word", maintain_order="left")
    membership = np.zeros((len(corpus.vocabulary.words), categories.max() + 1), np.float32)
    row, category, share = (senses[name].to_numpy() for name in ("row", "category", "share"))
    np.add.at(membership, (row, category), share)
    return membership


@dataclass(frozen=True)
class Scores:
    """A method's score for each of one word's senses, and the neighbours' votes if it has any."""

    values: np.ndarray  # 0 or more, in any unit.
    has_evidence: bool
    neighbours: Neighbours = ()
    votes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # Senses by neighbours.


@dataclass(frozen=True, eq=False, kw_only=True)
class RankingTask:
    """The input of every method: the words to rank, the resources and the settings."""

    lexicon: Lexicon
    targets: Sequence[Target]
    senses: Sequence[np.ndarray]  # Of each target.
    corpus: Corpus | None
    thesaurus: OwnThesaurus | None
    neighbours: int
    similarity: Similarity
    seed: int
    jobs: int | None

    @property
    def text(self) -> Corpus:
        """The corpus, for a method that cannot do without one."""
        assert self.corpus, "without a corpus, only methods that need none are accepted"
        return self.corpus

    @cached_property
    def in_corpus(self) -> list[Target]:
        """The targets as they are searched for in the corpus."""
        return [findable(target, self.text) for target in self.targets]

    def usages(self) -> Iterator[Usages]:
        """Yield a sample of each target's usages."""
        found = find(self.text, self.in_corpus, most=_MAX_USAGES, seed=self.seed)
        for target, matches in zip(self.in_corpus, found, strict=True):
            yield Usages(self.text, target.name, matches.first, matches.last)


def mccarthy(task: RankingTask) -> list[Scores]:
    """Score senses by neighbours' votes (McCarthy et al. 2004), within each part of speech."""
    lexicon = task.lexicon
    if task.thesaurus is None:
        voters = corpus_neighbours(task.text, task.in_corpus, task.neighbours, task.jobs)
    else:
        voters = own_neighbours(task.thesaurus, task.targets, task.neighbours)
    sense_pos = [lexicon.pos_of[lexicon.synset_of[senses]] for senses in task.senses]
    votes = [np.zeros((len(c), len(near))) for c, near in zip(sense_pos, voters, strict=True)]
    weighted = _pos_weighter(lexicon)
    glosses = Similarity(lexicon, "overlap")  # Adjectives and adverbs have no taxonomy.
    for pos, similarity in zip("nvar", [task.similarity] * 2 + [glosses] * 2, strict=True):
        words = [word for word, each in enumerate(sense_pos) if pos in each]
        batch = [
            (task.senses[w][sense_pos[w] == pos], weighted(voters[w], pos, set(sense_pos[w])))
            for w in words
        ]
        for word, found in zip(words, neighbours_votes(similarity, batch), strict=True):
            votes[word][sense_pos[word] == pos] = found
    return [
        Scores(v.sum(axis=1), bool(v.any()), near, v) for v, near in zip(votes, voters, strict=True)
    ]


def _pos_weighter(lexicon: Lexicon) -> Callable[[Neighbours, str, set[str]], Neighbours]:
    """Return a function that keeps the part of each neighbour's weight that belongs to `pos`.

    A neighbour with several parts of speech favours those that most other neighbours have.
    """

    @cache
    def senses(word: str, pos: str) -> int:
        return len(lexicon.senses_of(word, pos))

    def weighted(voters: Neighbours, pos: str, possible: set[str]) -> Neighbours:
        if len(possible) == 1 or not voters:
            return voters
        parts, (words, weights) = sorted(possible), zip(*voters, strict=True)
        counts = np.array([[senses(word, part) for part in parts] for word in words])
        affinities = counts * (weights @ np.sign(counts))
        shares = affinities[:, parts.index(pos)] / np.maximum(affinities.sum(axis=1), 1e-30)
        return list(zip(words, (shares * weights).tolist(), strict=True))

    return weighted


def default(task: RankingTask) -> list[Scores]:
    """Combine McCarthy's votes with salience, to score parts of speech and their senses."""
    lexicon, scores = task.lexicon, []
    parts = zip(task.senses, mccarthy(task), _saliences(task), strict=True)
    for senses, voted, salient in parts:
        pos = lexicon.pos_of[lexicon.synset_of[senses]]
        same_pos = np.equal.outer(pos, pos)
        votes = voted.values / (voted.values.sum() or 1)
        of_pos = same_pos @ votes
        within = (votes / np.maximum(of_pos, 1e-30) + _VOTES_FLOOR) ** _VOTES_POWER * salient
        between = np.sqrt(of_pos + _POS_FLOOR) * (same_pos @ salient)
        between[np.isin(pos, ["a", "r"])] *= _MODIFIER_BOOST
        scores.append(replace(voted, values=between * within / (same_pos @ within)))
    return scores


def lexicon_alone(task: RankingTask) -> list[Scores]:
    """Score senses by salience alone. This baseline shows what a corpus adds."""
    return [Scores(weights, True) for weights in _saliences(task)]


def _saliences(task: RankingTask) -> list[np.ndarray]:
    weights = np.exp(salience(task.lexicon, np.concatenate(task.senses)))
    return np.split(weights, np.cumsum([len(senses) for senses in task.senses])[:-1])


def lapata_keller(task: RankingTask) -> list[Scores]:
    """Score senses by how often their synonyms occur near the word (Lapata & Keller 2007)."""
    return _by_usages(task, synonym_counter(task.lexicon, task.text))


def mohammad_hirst(task: RankingTask) -> list[Scores]:
    """Score senses by the usages' votes for their categories (Mohammad & Hirst 2006)."""
    return _by_usages(task, Categories.of(task.lexicon, task.text).votes)


def _by_usages(
    task: RankingTask, count: Callable[[np.ndarray, Usages], np.ndarray]
) -> list[Scores]:
    return [Scores(c, bool(c.any())) for c in map(count, task.senses, task.usages())]


def induced(task: RankingTask, method: str = "default") -> list[Scores]:
    """Induce senses with `method`, map them onto WordNet without labels, and sum their shares."""
    lexicon, targets = task.lexicon, task.in_corpus
    found = zip(targets, find(task.text, targets, most=MIN_COUNT), strict=True)
    entries = {}
    if frequent := [target for target, matches in found if len(matches) >= MIN_COUNT]:
        inventory = induce(
            task.text,
            frequent,
            method=method,
            sample=_USAGES_TO_CLUSTER,
            seed=task.seed,
            jobs=task.jobs,
        )
        background = None if inventory.space else task.text
        mapped = mapping.map_senses(inventory, wordnet=lexicon, background=background)
        entries = {word: entry.senses for word, entry in mapped.items()}
    return [
        Scores(
            mapping.shares(entries.get(target.name, []), senses, lexicon), target.name in entries
        )
        for target, senses in zip(targets, task.senses, strict=True)
    ]


def combined(task: RankingTask) -> list[Scores]:
    """Take the geometric mean of `default` and `induced`, weighted three to one."""
    return [
        replace(
            voted,
            values=voted.values**0.75 * (mapped.values + 0.002) ** 0.25,
            has_evidence=voted.has_evidence or mapped.has_evidence,
        )
        for voted, mapped in zip(default(task), induced(task), strict=True)
    ]


METHODS: dict[str, Callable[[RankingTask], list[Scores]]] = {
    "default": default,
    "combined": combined,
    "mccarthy": mccarthy,
    "lapata-keller": lapata_keller,
    "mohammad-hirst": mohammad_hirst,
    "induced": induced,
    "substitutes": partial(induced, method="substitutes"),
    "lexicon": lexicon_alone,
}
WITH_NEIGHBOURS = ("default", "mccarthy")
