"""Words' senses in order of dominance, and the differences between two corpora."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from wsi.inventory.inventory import MissingWordError
from wsi.inventory.senses import Candidate
from wsi.text import plain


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
    """What `rank` returns: `rankings["bank"].senses[0].key`."""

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
        return {"words": [each.as_json() for each in self.values()], "settings": self.settings}

    def shifts(self, other: "Rankings") -> list[Shift]:
        """Among the words with evidence in both, those with another leader; the widest first."""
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
