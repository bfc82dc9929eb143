"""The ways to find a word's predominant sense, and their combination (survey §6.1)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from wsi.corpus.finding import find
from wsi.corpus.index import Corpus
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.inventory.inducing import MIN_COUNT, induce
from wsi.wordnet import mapping, neighbours
from wsi.wordnet.associations import Categories, synonym_counter
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.mccarthy import Neighbours, neighbours_votes
from wsi.wordnet.salience import salience
from wsi.wordnet.similarity import Similarity
from wsi.wordnet.spelling import findable

_USAGES, _USAGES_TO_CLUSTER = 1000, 300
# Fitted on the same lemmas as the weights of salience.
_VOTES_POWER, _VOTES_FLOOR, _POS_FLOOR = 1.75, 0.02, 0.05
_FOR_FEW_LINKS = 3  # Adjectives and adverbs have no taxonomy, which lowers their salience.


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
