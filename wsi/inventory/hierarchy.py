"""A word's senses at every level of its tree, described once, so that a run can change level."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from wsi.clustering.base import GRANULARITIES
from wsi.induction.contract import WordFit
from wsi.induction.tagger import SenseTree, labels_of
from wsi.inventory.descriptions import KEYWORDS, describe, label_with_substitutes
from wsi.inventory.entry import Entry, Sense

Node = tuple[int, ...]  # A sense of any level, given by its leaves.
Cards = Mapping[Node, Sense]  # The nodes' descriptions, without ids and subsenses.


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """What a run keeps of all levels. The arrays have a row for each usage as it was induced."""

    cards: Cards
    leaves: np.ndarray  # The usage's nearest leaf,
    is_unassigned: np.ndarray  # whether it is too far even from that,
    probabilities: np.ndarray  # and the probability of its coarse, medium and fine sense.
    marks: np.ndarray | None = None  # The leaf of each node of the method's graph, or -1.

    @classmethod
    def of(cls, fit: WordFit, rows: np.ndarray) -> "Hierarchy":
        """Describe a fit, of whose usages the run will hold `rows`."""
        tree, found = fit.tree, fit.probabilities[rows]
        probabilities = [tree.at(level, found).max(axis=1) for level in GRANULARITIES]
        return cls(
            describe_nodes(fit),
            found.argmax(axis=1).astype(np.int16),
            labels_of(found) < 0,
            np.column_stack(probabilities).astype(np.float32),
            fit.evidence.senses if fit.evidence else None,
        )

    def labels(self, tree: SenseTree, level: str) -> np.ndarray:
        """Return each usage's sense at a level, or -1 if it is unassigned."""
        return np.where(self.is_unassigned, -1, tree.senses(level)[self.leaves])


def nodes_at(tree: SenseTree, level: str) -> list[Node]:
    """Return the senses of a level, in falling order of share."""
    leaves: dict[int, list[int]] = {}
    for number, leaf in enumerate(tree.leaves):
        leaves.setdefault(getattr(leaf, level), []).append(number)
    return [tuple(leaves[sense]) for sense in sorted(leaves)]


def describe_nodes(fit: WordFit) -> dict[Node, Sense]:
    """Describe each node from all fitted usages, and give it its share of the random sample."""
    cards: dict[Node, Sense] = {}
    leaves, is_counted = labels_of(fit.probabilities), fit.is_sampled & ~fit.repeats
    sizes = np.bincount(leaves[is_counted] + 1, minlength=len(fit.tree.leaves) + 1)[1:].tolist()
    for level in ("medium", "coarse", "fine"):
        if not (new := [node for node in nodes_at(fit.tree, level) if node not in cards]):
            continue
        members = np.column_stack([np.isin(leaves, node) for node in new])
        confidence = fit.tree.at(level, fit.probabilities).max(axis=1)
        found = describe(
            fit.usages,
            as_probabilities(members, confidence),
            fit.repeats,
            leaves=[fit.tree.leaves[node[0]] for node in new],
            taken=[card.label for card in cards.values()],
        )
        for node, card in zip(new, found, strict=True):
            own = [fit.keywords[leaf] for leaf in sorted(node, key=lambda leaf: -sizes[leaf])]
            keywords = [*filter(None, chain(*zip_longest(*own)))] or card.keywords
            cards[node] = replace(
                card,
                id="",
                share=sum(sizes[leaf] for leaf in node) / int(is_counted.sum()),
                keywords=list(dict.fromkeys(keywords))[:KEYWORDS],
                leaves=list(node),
            )
    if fit.has_substitutes:
        for node, card in cards.items():
            label = label_with_substitutes(card, fit.usages.word)
            if all(label != other.label for other in cards.values()):
                cards[node] = replace(card, label=label)
    return cards


def as_probabilities(members: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Return probabilities by which each usage has the sense that `members` marks, or none."""
    return np.asarray(members * np.maximum(confidence, 0.51)[:, None])


def make_entry(fit: WordFit, cards: Cards, level: str, forms: dict[str, int]) -> Entry:
    """Return the entry of a fit. `forms` counts all usages, sampled or not, by spelling."""
    is_counted = fit.is_sampled & ~fit.repeats
    return Entry(
        word=fit.usages.word,
        usages=sum(forms.values()),
        sampled=int(fit.is_sampled.sum()),
        repeats=int((fit.repeats & fit.is_sampled).sum()),
        without_evidence=fit.without_evidence,
        forms=forms,
        senses=senses_at(fit.tree, cards, level, fit.usages.word),
        agreement=fit.agreement,
        unassigned=float(np.mean(labels_of(fit.probabilities[is_counted]) < 0)),
    )


def senses_at(tree: SenseTree, cards: Cards, level: str, word: str) -> list[Sense]:
    """Return a word's senses at a level. Each has its children as subsenses, if it has several."""

    def nested(nodes: list[Node], lower: Sequence[list[Node]]) -> list[Sense]:
        senses = []
        for node in nodes:
            children = [child for child in lower[0] if child[0] in node] if lower else []
            subsenses = nested(children, lower[1:]) if len(children) > 1 else []
            senses.append(replace(cards[node], subsenses=subsenses))
        return senses

    top, *lower = (nodes_at(tree, each) for each in GRANULARITIES[GRANULARITIES.index(level) :])
    return numbered(nested(top, lower), word.replace(" ", "_"))


def numbered(senses: Iterable[Sense], stem: str) -> list[Sense]:
    """Give senses the ids `stem.1`, `stem.2` and so on, and their subsenses `stem.1.1`."""
    return [with_id(sense, f"{stem}.{number}") for number, sense in enumerate(senses, 1)]


def with_id(sense: Sense, id_: str) -> Sense:
    """Return the sense with another id, which the ids of its subsenses follow."""
    return replace(sense, id=id_, subsenses=numbered(sense.subsenses, id_))


def cards_in(senses: Iterable[Sense]) -> Iterator[tuple[Node, Sense]]:
    """Yield the node and the card of these senses and of all below them."""
    for sense in senses:
        yield tuple(sense.leaves), replace(sense, id="", subsenses=[])
        yield from cards_in(sense.subsenses)
