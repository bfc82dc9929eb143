"""Rank words' WordNet senses by how dominant they are in a corpus."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.targets import Target, as_targets
from wsi.errors import WsiError, unknown
from wsi.inducer import MIN_COUNT
from wsi.inventory.data import MissingWordError
from wsi.inventory.entry import Candidate
from wsi.text import plain
from wsi.wordnet.lexicon import Lexicon, quoted_words
from wsi.wordnet.mccarthy import OwnThesaurus
from wsi.wordnet.predominance import METHODS, WITH_NEIGHBOURS, RankingTask, Scores
from wsi.wordnet.signatures import frequency_prior
from wsi.wordnet.similarity import Similarity, ic_from_corpus, ic_from_table, ic_from_tag_counts

log = logging.getLogger("wsi")


@dataclass(frozen=True)
class Ranking:
    """A word's WordNet senses, the best first. Their scores sum to one, or are all zero."""

    word: str
    senses: list[Candidate]
    voters: dict[str, dict[str, float]]  # By sense key: the neighbours that favour it.
    has_evidence: bool  # False if the corpus or thesaurus says nothing about the word.

    @property
    def leaders(self) -> list[Candidate]:
        """The senses that share the highest score; none if no sense has a score."""
        best = self.senses[0].score
        return [sense for sense in self.senses if sense.score > best * (1 - 1e-9)]

    def as_json(self) -> dict[str, Any]:
        """Return the ranking as plain data."""
        senses = [asdict(s) | {"voters": self.voters.get(s.key, {})} for s in self.senses]
        return {"word": self.word, "has_evidence": self.has_evidence, "senses": senses}

    def __repr__(self) -> str:
        return "\n".join(map(plain, [self.word, *(f"  {sense}" for sense in self.senses)]))


@dataclass(frozen=True)
class Shift:
    """A word whose leading sense differs between two corpora."""

    word: str
    first: Candidate
    second: Candidate
    distance: float  # The share of the scores that moves from one sense to another.


@dataclass(frozen=True, eq=False, repr=False)
class Rankings(Mapping[str, Ranking]):
    """What `rank` returns: each word's `Ranking`, as in `rankings["bank"].senses[0].key`."""

    words: Mapping[str, Ranking]
    settings: dict[str, Any]

    def __getitem__(self, word: str) -> Ranking:
        if word not in self.words:
            raise MissingWordError(f"'{word}' was not ranked.")
        return self.words[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))

    def as_json(self) -> dict[str, Any]:
        """Return what `wsi rank --json` prints."""
        return {"words": [each.as_json() for each in self.values()], "settings": self.settings}

    def shifts(self, other: "Rankings") -> list[Shift]:
        """Return the words whose leading sense differs in `other`, the largest shift first.

        Words without evidence in either are left out.
        """
        found = []
        for word, ours in self.items():
            theirs = other.get(word)
            if not (theirs and ours.has_evidence and theirs.has_evidence):
                continue
            if not {sense.key for sense in ours.leaders} & {sense.key for sense in theirs.leaders}:
                scores = {sense.key: sense.score for sense in theirs.senses}
                moved = sum(max(s.score - scores.get(s.key, 0), 0) for s in ours.senses)
                found.append(Shift(word, ours.senses[0], theirs.senses[0], moved))
        return sorted(found, key=lambda shift: -shift.distance)


def rank(
    corpus: Any = None,
    words: str | Target | Iterable[str | Target] | None = None,
    *,
    top: int = 20,
    method: str | None = None,
    thesaurus: OwnThesaurus | None = None,
    neighbours: int = 50,
    measure: str = "jcn",
    ic: str | Path | None = None,
    prior: bool = False,
    wordnet: str | Path | Lexicon | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Rankings:
    """Rank each word's WordNet senses, the predominant one first.

    Args:
        corpus: A `Corpus`, or anything that `Corpus.open` takes. By default the sample, or none
            if there is a `thesaurus`.
        words: The targets, such as `bank` or `bank.n`. By default, frequent ambiguous words.
        top: Without `words`, how many of those frequent words to rank.
        method: `default`, `combined`, `mccarthy`, `lapata-keller`, `mohammad-hirst`, `induced`,
            `substitutes` or `lexicon`. With a `thesaurus` and no method, its neighbours decide.
        thesaurus: A file of word, neighbour and similarity, or `{word: [(neighbour, score)]}`.
        neighbours: How many neighbours vote.
        measure: The similarity of senses, for nouns and verbs.
        ic: Information content: `corpus` (the default), `counts` or a Pedersen table's path.
        prior: Weigh the scores by WordNet's tag counts and sense order.
        wordnet: The database's folder. By default NLTK's, Debian's or a downloaded one.
        seed: For sampling usages.
        jobs: The number of workers. By default one for each core.

    Returns:
        A mapping from each word that WordNet has to its `Ranking`.

    >>> neighbours = {"bass": [("trout", 0.4), ("perch", 0.3)]}
    >>> "fish" in rank(None, "bass", thesaurus=neighbours)["bass"].senses[0].gloss
    True
    """
    method = (method or ("default" if thesaurus is None else "mccarthy")).lower()
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if thesaurus is not None and method not in WITH_NEIGHBOURS:
        raise WsiError(f"The method {method} takes no thesaurus. Drop it, or use mccarthy.")
    if top < 1:
        raise WsiError(f"Cannot rank {top} words. Give a `top` of 1 or more.")
    if neighbours < 1 or seed < 0:
        raise WsiError("The number of neighbours must be 1 or more, and the seed 0 or more.")
    lexicon = Lexicon.open(wordnet)
    if corpus is not None or thesaurus is None:
        corpus = Corpus.open(Corpus.sample() if corpus is None else corpus, jobs=jobs)
        lexicon.require(corpus.language.code)
    if words is None:
        words = ambiguous_words([corpus], lexicon, top) if corpus else []
    senses = _senses_by_target(lexicon, words)
    task = RankingTask(
        lexicon=lexicon,
        targets=list(senses),
        senses=list(senses.values()),
        corpus=corpus,
        thesaurus=thesaurus,
        neighbours=neighbours,
        similarity=Similarity(lexicon, measure.lower(), _information_content(lexicon, corpus, ic)),
        seed=seed,
        jobs=jobs,
    )
    log.info("Ranking senses")
    rankings = [
        _ranking(target.name, rows, scores, lexicon, prior)
        for (target, rows), scores in zip(senses.items(), METHODS[method](task), strict=True)
    ]
    if without_evidence := [ranking.word for ranking in rankings if not ranking.has_evidence]:
        source = "corpus" if thesaurus is None else "thesaurus"
        log.warning("The %s has no evidence for %s.", source, quoted_words(without_evidence))
    settings = {
        "wordnet": lexicon.version,
        "corpus": corpus and corpus.name,
        "method": method,
        "thesaurus": thesaurus and ("own" if isinstance(thesaurus, Mapping) else str(thesaurus)),
        "neighbours": neighbours,
        "measure": measure.lower(),
        "ic": str(ic or ("corpus" if corpus else "taxonomy")),
        "prior": prior,
        "seed": seed,
    }
    return Rankings({ranking.word: ranking for ranking in rankings}, settings)


def ambiguous_words(corpora: Sequence[Corpus], lexicon: Lexicon, number: int) -> list[str]:
    """Return `number` polysemous content words, by their lowest count in any of the corpora."""
    lemmas = lexicon.senses["lemma"]
    ambiguous = pl.col("word").is_in(lemmas.filter(lemmas.is_duplicated()).implode())
    counts = pl.concat(c.vocabulary.words.filter(ambiguous, kind=CONTENT) for c in corpora)
    shared = counts.filter(pl.len().over("word") == len(corpora))
    least = shared.group_by("word").agg(pl.min("count")).filter(pl.col("count") >= MIN_COUNT)
    return least.sort("count", "word", descending=[True, False])["word"].head(number).to_list()


def _senses_by_target(
    lexicon: Lexicon, words: str | Target | Iterable[str | Target]
) -> dict[Target, np.ndarray]:
    targets = as_targets(words)
    senses = {target: lexicon.senses_of(target.text, target.pos) for target in targets}
    absent = [target.name for target, rows in senses.items() if not len(rows)]
    problem = f"WordNet {lexicon.version} does not have {quoted_words(absent)}."
    if len(absent) == len(senses):
        nothing = "There are no words to rank. Name some with -w."
        raise WsiError(f"{problem} Check the spelling." if absent else nothing)
    if absent:
        log.warning("%s", problem)
    return {target: rows for target, rows in senses.items() if len(rows)}


def _information_content(
    lexicon: Lexicon, corpus: Corpus | None, ic: str | Path | None
) -> np.ndarray:
    if ic is None or ic == "corpus":
        return ic_from_corpus(lexicon, corpus)
    return ic_from_tag_counts(lexicon) if ic == "counts" else ic_from_table(lexicon, ic)


def _ranking(
    word: str, senses: np.ndarray, scores: Scores, lexicon: Lexicon, prior: bool
) -> Ranking:
    values = scores.values / (scores.values.sum() or 1)
    if prior:
        values = (values + 0.01) * np.exp(frequency_prior(lexicon, senses))
        values /= values.sum()
    # A neighbour gives something to almost every sense. It is listed under the one it favours.
    voters: dict[str, dict[str, float]] = {}
    if scores.votes.any():
        keys, most = lexicon.senses["key"][senses].to_list(), scores.votes.max(axis=0)
        favoured = scores.votes.argmax(axis=0).tolist()
        for voter in np.argsort(-most, kind="stable")[: np.count_nonzero(most)].tolist():
            name = scores.neighbours[voter][0]
            voters.setdefault(keys[favoured[voter]], {})[name] = float(most[voter])
    return Ranking(word, lexicon.candidates(senses, values), voters, scores.has_evidence)
