"""What one step of an edit does to a word: to its usages, its descriptions and its tagger."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from wsi.corpus.repeats import is_repeat
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contexts import ContextMethod
from wsi.induction.contract import Fit, Task
from wsi.induction.evidence import Evidence
from wsi.induction.fitting import fit_word
from wsi.induction.tagger import Tagger, gaussians, one_hot
from wsi.inventory.describing import describe
from wsi.inventory.history import Revision, Step
from wsi.inventory.inventory import Inventory
from wsi.inventory.senses import Sense
from wsi.inventory.word import Word
from wsi.vectors.encoders import Encoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.votes import Votes

_ENOUGH_TO_LEARN = 3  # Fewer usages moved between two senses are exceptions, not a pattern.
_DROPPED = ""


@dataclass
class _Draft:
    """A word while a step is taken."""

    word: Word
    table: pl.DataFrame
    inventory: Inventory
    senses: np.ndarray  # Each usage's, by id,
    confidence: np.ndarray  # and its probability.
    revisions: list[Revision] = field(default_factory=list)

    @cached_property
    def usages(self) -> Usages:
        return self.inventory.contexts(self.table)[self.word.entry.word]

    @property
    def encoder(self) -> Encoder:
        """Votes know only the senses as induced, so they cannot divide one."""
        own = self.word.tagger.encoder
        return FirstOrder(select="frequency") if isinstance(own, Votes) else own


def take(
    step: Step, word: Word, table: pl.DataFrame, inventory: Inventory
) -> tuple[Word, pl.DataFrame]:
    """The word and its usages after the step."""
    senses = np.array(table["sense"].to_list(), object)
    draft = _Draft(word, table, inventory, senses, table["probability"].to_numpy().copy())
    {"split": _split, "move": _move}.get(step.action, _redirect)(draft, step)
    kept = draft.senses != _DROPPED
    word = replace(
        _renamed(word, step) if step.action == "rename" else _redescribed(draft),
        induced=word.induced or word.ids,
        revisions=[*word.revisions, draft.revisions],
    )
    if step.action == "merge":  # Doubt between the merged senses is no doubt any more.
        joint = word.probabilities(draft.usages, inventory.word_space)
        merged = joint[:, word.ids.index(step.into[0])] * (draft.senses == step.into[0])
        draft.confidence = np.clip(merged, draft.confidence, 1)
    table = table.with_columns(sense=pl.Series(draft.senses.tolist()), probability=draft.confidence)
    return word, table.filter(kept)


def _redirect(draft: _Draft, step: Step) -> None:
    """Renaming, merging and dropping all send whole senses somewhere."""
    draft.senses[np.isin(draft.senses, step.senses)] = step.into[0] if step.into else _DROPPED
    draft.revisions += [Revision(sense, step.into) for sense in step.senses]


def _split(draft: _Draft, step: Step) -> None:
    [sense], usages = step.senses, draft.usages
    members = np.flatnonzero(draft.senses == sense)
    task = Task(space=draft.inventory.word_space, background=usages.corpus, senses=len(step.into))
    fit, _ = fit_word(ContextMethod(draft.encoder), usages[members], task)
    if fit.probabilities.shape[1] < len(step.into):
        raise WsiError(
            f"The usages of {sense} are too few or too alike for {len(step.into)} parts. "
            "Move some to a new sense instead."
        )
    draft.senses[members] = np.array(step.into, object)[fit.labels]
    draft.confidence[members] *= fit.probabilities.max(axis=1)
    draft.revisions.append(Revision(sense, step.into, fit.tagger))


def _move(draft: _Draft, step: Step) -> None:
    """The tagger learns to divide each sense that lost usages as the user divided it."""
    before = draft.senses.copy()
    for row, usage in enumerate(draft.table["id"]):
        if usage in step.moves:
            draft.senses[row], draft.confidence[row] = step.moves[usage], 1
    for source in sorted(set(before[before != draft.senses])):
        counts = Counter(draft.senses[before == source].tolist())
        into = sorted(
            sense
            for sense, count in counts.items()
            if count >= _ENOUGH_TO_LEARN
            or sense == source
            or sense not in draft.word.ids
            or source not in counts
        )
        tagger = None
        if len(into) > 1:
            rows = np.flatnonzero((before == source) & np.isin(draft.senses, into))
            usages, space = draft.usages[rows], draft.inventory.word_space
            encoder = draft.encoder.fit(usages, space)
            membership = one_hot(draft.senses[rows])
            tagger = Tagger(encoder, *gaussians(encoder.encode(usages, space), membership))
        draft.revisions.append(Revision(source, into, tagger))


def _renamed(word: Word, step: Step) -> Word:
    senses = [replace(s, id=step.into[0]) if s.id in step.senses else s for s in word.entry]
    return replace(word, entry=replace(word.entry, senses=senses))


def _redescribed(draft: _Draft) -> Word:
    """Senses in falling order of share. Those whose usages changed are described again."""
    word, kept = draft.word, draft.senses != _DROPPED
    known = word.insight.repeats if word.insight else is_repeat(draft.usages)
    repeats = known & np.isin(draft.senses, draft.senses[~known])  # Or a sense had no share.
    shares = _shares(draft, ~repeats)
    ids = list(shares)
    membership = np.equal.outer(draft.senses, np.array(ids, object))
    fit = Fit((membership * (draft.confidence[:, None] + 1e-9))[kept], word.tagger)
    fresh = describe(draft.usages[kept], fit, repeats[kept], table=draft.table.filter(kept))
    old = {sense.id: sense for sense in word.entry}

    def updated(id_: str, new: Sense, members: np.ndarray) -> Sense:
        if id_ not in old:
            return replace(new, id=id_, share=shares[id_])
        if np.array_equal(members, draft.table["sense"] == id_):
            return replace(old[id_], share=shares[id_])
        return replace(old[id_], share=shares[id_], keywords=new.keywords, examples=new.examples)

    entry = replace(
        word.entry,
        senses=list(map(updated, ids, fresh, membership.T)),
        repeats=word.entry.repeats - int(known.sum() - repeats[kept].sum()),
        dropped=word.entry.dropped + int((~kept).sum()),
    )
    labels = np.where(kept, membership.argmax(axis=1), -1)
    insight = word.insight and replace(word.insight, repeats=repeats).relabelled(labels)
    evidence = word.evidence and _evidence(word.evidence, word.ids, ids, draft.revisions)
    return replace(word, entry=entry, insight=insight, evidence=evidence)


def _shares(draft: _Draft, counting: np.ndarray) -> dict[str, float]:
    """Each sense's new share, the largest first, from the usages that count.

    A run may hold only a part of what it was fitted on, with extra usages of rare senses. So a
    usage stands for an equal part of the sense that it had.
    """
    entry = draft.word.entry
    before = draft.table["sense"].filter(counting).to_list()
    held = Counter(before)
    is_whole = len(draft.table) + entry.dropped >= entry.sampled
    worth = {s.id: 1 if is_whole else s.share / max(held[s.id], 1) for s in entry}
    weights: dict[str, float] = {}
    for old, new in zip(before, draft.senses[counting].tolist(), strict=True):
        if new != _DROPPED:
            weights[new] = weights.get(new, 0) + worth[old]
    total = sum(weights.values())
    return {sense: weights[sense] / total for sense in sorted(weights, key=lambda s: -weights[s])}


def _evidence(
    evidence: Evidence, old: list[str], new: list[str], revisions: list[Revision]
) -> Evidence:
    """The graph's words follow a merged sense, and go with the first part of a split one."""
    heirs = {r.source: r.destinations[0] for r in revisions if r.destinations}
    members: dict[str, list[str]] = {sense: [] for sense in new}
    for node, attributes in evidence.nodes.items():
        if "sense" in attributes:
            sense = old[attributes["sense"]]
            members.get(sense if sense in new else heirs.get(sense, _DROPPED), []).append(node)
    return evidence.keeping([]).with_senses(list(members.values()))
