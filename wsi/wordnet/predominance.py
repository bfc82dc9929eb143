"""The ways to find a word's predominant sense, and their combination (survey §6.1)."""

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
from wsi.wordnet import mccarthy as neighbours
from wsi.wordnet.lexicon import Lexicon, findable
from wsi.wordnet.mccarthy import Neighbours, neighbours_votes
from wsi.wordnet.signatures import salience
from wsi.wordnet.similarity import Similarity

_REACH = 5
_CONTEXT_WORDS, _OCCURRENCES = 20_000, 300

_USAGES, _USAGES_TO_CLUSTER = 1000, 300
# Fitted on the same lemmas as the weights of salience.
_VOTES_POWER, _VOTES_FLOOR, _POS_FLOOR = 1.75, 0.02, 0.05
_FOR_FEW_LINKS = 3  # Adjectives and adverbs have no taxonomy, which lowers their salience.


def synonym_counter(lexicon: Lexicon, corpus: Corpus) -> Callable[[np.ndarray, Usages], np.ndarray]:
    """Lapata and Keller: how many usages have a synonym of each sense in their context.

    The count is the mean over a sense's synonyms. One with none borrows its hypernyms' lemmas.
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

    def together(phrase: str, window: np.ndarray) -> int:
        first, *rest = (rows.get(part, -2) for part in phrase.split())
        ends = window == first
        for shift, word in enumerate(rest, 1):
            ends = ends[:, :-1] & (window[:, shift:] == word)
        return int(ends.any(axis=1).sum())

    def counts(senses: np.ndarray, usages: Usages) -> np.ndarray:
        found = [[together(w, usages.window) for w in synonyms(s)] for s in senses.tolist()]
        return np.array([sum(each) / max(len(each), 1) for each in found])

    return counts


@dataclass(frozen=True, eq=False)
class Categories:
    """Mohammad and Hirst's category voting, with the lexicographer files as categories."""

    lexicon: Lexicon
    association: np.ndarray  # Frequent words of the corpus by categories: their PMI.

    @classmethod
    def of(cls, lexicon: Lexicon, corpus: Corpus) -> "Categories":
        vocabulary = corpus.vocabulary
        words = np.flatnonzero(vocabulary.kinds == CONTENT)[:_CONTEXT_WORDS]
        found = Occurrences.of(corpus, words, most=_OCCURRENCES)
        owners = np.repeat(words, np.diff(found.bounds))
        membership = _membership(lexicon, corpus)
        shape = (words.max(initial=0) + 2, len(vocabulary.words))  # The last row is for the rest.
        counts = np.zeros((shape[0], membership.shape[1]))
        for offset in (*range(-_REACH, 0), *range(1, _REACH + 1)):
            inside = found.room[:, int(offset > 0)] >= abs(offset)
            pairs = (owners[inside], corpus.words_at(found.positions[inside] + offset))
            counts += sparse.coo_array((np.ones(len(pairs[0])), pairs), shape) @ membership
        chance = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        smoothing = counts.shape[1]  # A word that was seldom seen is associated with nothing.
        shares = (counts + smoothing * chance) / (counts.sum(axis=1, keepdims=True) + smoothing)
        return cls(lexicon, np.log(shares / chance))

    def votes(self, senses: np.ndarray, usages: Usages) -> np.ndarray:
        """Each usage votes for the category that its context is most associated with.

        Senses in one category share its votes.
        """
        own = self.lexicon.synsets["category"].gather(self.lexicon.synset_of[senses]).to_numpy()
        categories, category, sizes = np.unique(own, return_inverse=True, return_counts=True)
        near = np.minimum(usages.context[:, DISTANCES <= _REACH], len(self.association) - 1)
        strengths = self.association[near[:, :, None], categories].sum(axis=1)
        choices = strengths[np.abs(strengths).max(axis=1) > 1e-9].argmax(axis=1)
        return (np.bincount(choices, minlength=len(categories)) / sizes)[category]


def _membership(lexicon: Lexicon, corpus: Corpus) -> np.ndarray:
    """The corpus's words by categories. A content word is shared among its senses."""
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
    """What a method says of one word's senses."""

    values: np.ndarray  # 0 or more, in any unit.
    has_evidence: bool
    neighbours: Neighbours = ()
    votes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # Senses by neighbours.


@dataclass(frozen=True, eq=False, kw_only=True)
class Question:
    """Some words, and all that a method may draw on."""

    lexicon: Lexicon
    targets: Sequence[Target]
    senses: Sequence[np.ndarray]  # Of each target.
    corpus: Corpus | None
    thesaurus: neighbours.OwnThesaurus | None
    neighbours: int
    similarity: Similarity
    seed: int
    jobs: int | None

    @property
    def text(self) -> Corpus:
        assert self.corpus, "without a corpus, only methods that need none are accepted"
        return self.corpus

    @cached_property
    def in_corpus(self) -> list[Target]:
        return [findable(target, self.text) for target in self.targets]

    def usages(self) -> Iterator[Usages]:
        found = find(self.text, self.in_corpus, most=_USAGES, seed=self.seed)
        for target, matches in zip(self.in_corpus, found, strict=True):
            yield Usages(self.text, target.name, matches.first, matches.last)


def mccarthy(question: Question) -> list[Scores]:
    """Senses are compared within each part of speech."""
    lexicon = question.lexicon
    if question.thesaurus is None:
        args = (question.in_corpus, question.neighbours, question.jobs)
        voters = neighbours.from_corpus(question.text, *args)
    else:
        voters = neighbours.from_own(question.thesaurus, question.targets, question.neighbours)
    classes = [lexicon.pos_of[lexicon.synset_of[senses]] for senses in question.senses]
    votes = [np.zeros((len(c), len(near))) for c, near in zip(classes, voters, strict=True)]
    weighted = _weigher(lexicon)
    glosses = Similarity(lexicon, "overlap")  # Adjectives and adverbs have no taxonomy.
    for pos, similarity in zip("nvar", [question.similarity] * 2 + [glosses] * 2, strict=True):
        words = [word for word, each in enumerate(classes) if pos in each]
        asked = [
            (question.senses[w][classes[w] == pos], weighted(voters[w], pos, set(classes[w])))
            for w in words
        ]
        for word, found in zip(words, neighbours_votes(similarity, asked), strict=True):
            votes[word][classes[word] == pos] = found
    return [
        Scores(v.sum(axis=1), bool(v.any()), near, v) for v, near in zip(votes, voters, strict=True)
    ]


def _weigher(lexicon: Lexicon) -> Callable[[Neighbours, str, set[str]], Neighbours]:
    """A neighbour's weight goes to those of its parts of speech that most neighbours have."""

    @cache
    def senses(word: str, pos: str) -> int:
        return len(lexicon.senses_of(word, pos))

    def weighted(voters: Neighbours, pos: str, possible: set[str]) -> Neighbours:
        if len(possible) == 1 or not voters:
            return voters
        parts, (words, weights) = sorted(possible), zip(*voters, strict=True)
        counts = np.array([[senses(word, part) for part in parts] for word in words])
        claims = counts * (weights @ np.sign(counts))
        shares = claims[:, parts.index(pos)] / np.maximum(claims.sum(axis=1), 1e-30)
        return list(zip(words, (shares * weights).tolist(), strict=True))

    return weighted


def default(question: Question) -> list[Scores]:
    """McCarthy's votes and the senses' salience choose a part of speech, and a sense within it."""
    lexicon, scores = question.lexicon, []
    parts = zip(question.senses, mccarthy(question), _saliences(question), strict=True)
    for senses, voted, salient in parts:
        pos = lexicon.pos_of[lexicon.synset_of[senses]]
        same_pos = np.equal.outer(pos, pos)
        votes = voted.values / (voted.values.sum() or 1)
        of_pos = same_pos @ votes
        within = (votes / np.maximum(of_pos, 1e-30) + _VOTES_FLOOR) ** _VOTES_POWER * salient
        between = np.sqrt(of_pos + _POS_FLOOR) * (same_pos @ salient)
        between[np.isin(pos, ["a", "r"])] *= _FOR_FEW_LINKS
        scores.append(replace(voted, values=between * within / (same_pos @ within)))
    return scores


def lexicon_alone(question: Question) -> list[Scores]:
    """The baseline that shows what a corpus adds."""
    return [Scores(weights, True) for weights in _saliences(question)]


def _saliences(question: Question) -> list[np.ndarray]:
    weights = np.exp(salience(question.lexicon, np.concatenate(question.senses)))
    return np.split(weights, np.cumsum([len(senses) for senses in question.senses])[:-1])


def lapata_keller(question: Question) -> list[Scores]:
    return _by_usages(question, synonym_counter(question.lexicon, question.text))


def mohammad_hirst(question: Question) -> list[Scores]:
    return _by_usages(question, Categories.of(question.lexicon, question.text).votes)


def _by_usages(
    question: Question, count: Callable[[np.ndarray, Usages], np.ndarray]
) -> list[Scores]:
    return [Scores(c, bool(c.any())) for c in map(count, question.senses, question.usages())]


def induced(question: Question, method: str = "default") -> list[Scores]:
    """The shares of the induced senses, mapped without labels."""
    lexicon, targets = question.lexicon, question.in_corpus
    found = zip(targets, find(question.text, targets, most=MIN_COUNT), strict=True)
    entries = {}
    if frequent := [target for target, matches in found if len(matches) >= MIN_COUNT]:
        inventory = induce(
            question.text,
            frequent,
            method=method,
            sample=_USAGES_TO_CLUSTER,
            seed=question.seed,
            jobs=question.jobs,
        )
        background = None if inventory.space else question.text
        mapped = mapping.map_senses(inventory, wordnet=lexicon, background=background)
        entries = {word: entry.senses for word, entry in mapped.items()}
    return [
        Scores(
            mapping.shares(entries.get(target.name, []), senses, lexicon), target.name in entries
        )
        for target, senses in zip(targets, question.senses, strict=True)
    ]


def combined(question: Question) -> list[Scores]:
    """The geometric mean of `default` and `induced`, three to one. It takes far longer."""
    return [
        replace(
            voted,
            values=voted.values**0.75 * (mapped.values + 0.002) ** 0.25,
            has_evidence=voted.has_evidence or mapped.has_evidence,
        )
        for voted, mapped in zip(default(question), induced(question), strict=True)
    ]


METHODS: dict[str, Callable[[Question], list[Scores]]] = {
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
