"""What one step of an edit does to a word: to its usages, its descriptions and its tagger."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.induction.contexts import ContextMethod
from wsi.induction.contract import Task
from wsi.induction.evidence import Evidence
from wsi.induction.fitting import fit_word
from wsi.induction.tagger import Tagger, gaussians, one_hot
from wsi.inventory import cards
from wsi.inventory.history import Revision, Step
from wsi.inventory.original import DROPPED, Original
from wsi.inventory.senses import Sense
from wsi.inventory.word import Baseline, Word
from wsi.vectors.encoders import Encoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.votes import Votes

_ENOUGH_TO_LEARN = 3  # Fewer usages moved between two senses are exceptions, not a pattern.


@dataclass
class _Draft:
    """A word while a step is taken."""

    word: Word
    table: pl.DataFrame
    original: Original
    senses: np.ndarray  # Each usage's, by id,
    confidence: np.ndarray  # and its probability.
    revisions: list[Revision] = field(default_factory=list)

    @cached_property
    def usages(self) -> Usages:
        if len(self.table) == len(self.original.table):
            return self.original.usages
        return self.original.inventory.contexts(self.table)[self.word.entry.word]

    @property
    def encoder(self) -> Encoder:
        """Votes know only the senses as induced, so they cannot divide one."""
        own = self.word.tagger.encoder
        return FirstOrder(select="frequency") if isinstance(own, Votes) else own

    def edited_table(self) -> pl.DataFrame:
        senses = pl.Series(self.senses.tolist())
        table = self.table.with_columns(sense=senses, probability=self.confidence)
        return table.filter(senses != DROPPED)


def take(
    step: Step, word: Word, table: pl.DataFrame, original: Original
) -> tuple[Word, pl.DataFrame]:
    """The word and its usages after the step."""
    senses = np.array(table["sense"].to_list(), object)
    draft = _Draft(word, table, original, senses, table["probability"].to_numpy().copy())
    {"split": _split, "move": _move}.get(step.action, _redirect)(draft, step)
    word = replace(
        _renamed(word, step) if step.action == "rename" else _redescribed(draft, step),
        induced=word.induced or word.ids,
        revisions=[*word.revisions, draft.revisions],
    )
    if step.action == "merge":  # Doubt between the merged senses is no doubt any more.
        joint = word.probabilities(draft.usages, original.inventory.word_space)
        merged = joint[:, word.ids.index(step.into[0])] * (draft.senses == step.into[0])
        draft.confidence = np.clip(merged, draft.confidence, 1)
    return word, draft.edited_table()


def _redirect(draft: _Draft, step: Step) -> None:
    """Renaming, merging and dropping all send whole senses somewhere."""
    draft.senses[np.isin(draft.senses, step.senses)] = step.into[0] if step.into else DROPPED
    draft.revisions += [Revision(sense, step.into) for sense in step.senses]


def _split(draft: _Draft, step: Step) -> None:
    [sense], usages = step.senses, draft.usages
    members = np.flatnonzero(draft.senses == sense)
    task = Task(
        space=draft.original.inventory.word_space, background=usages.corpus, senses=len(step.into)
    )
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
            usages, space = draft.usages[rows], draft.original.inventory.word_space
            encoder = draft.encoder.fit(usages, space)
            membership = one_hot(draft.senses[rows])
            tagger = Tagger(encoder, *gaussians(encoder.encode(usages, space), membership))
        if into != [source]:
            draft.revisions.append(Revision(source, into, tagger))


def _renamed(word: Word, step: Step) -> Word:
    senses = [replace(s, id=step.into[0]) if s.id in step.senses else s for s in word.entry]
    baselines = {id_: own for id_, own in word.baselines.items() if id_ != step.into[0]}
    baselines.pop(step.senses[0], None)
    if baseline := word.baselines.get(step.senses[0]):
        baselines[step.into[0]] = baseline
    return replace(word, entry=replace(word.entry, senses=senses), baselines=baselines)


def _redescribed(draft: _Draft, step: Step) -> Word:
    """Senses in falling order of share. Only those whose usages changed get another card."""
    word, original = draft.word, draft.original
    before, _ = original.assignments(draft.table)
    after, confidence = original.assignments(draft.edited_table())
    shares, counting = cards.shares(original, after)
    old = {sense.id: sense for sense in word.entry}
    stability = dict(zip(old, word.insight.stability, strict=True)) if word.insight else {}
    baselines = dict(word.baselines)
    touched = {*before[before != after], *after[before != after]} - {DROPPED}
    for id_ in touched & old.keys():
        baselines.setdefault(id_, Baseline(old[id_], stability.get(id_, 0), before == id_))
        if id_ not in shares:  # It may get its usages back, and then needs its WordNet match.
            baselines[id_] = replace(
                baselines[id_], card=mapped_like(baselines[id_].card, old[id_])
            )
    if step.action == "merge":  # The largest part says most about the whole.
        largest = max([*step.into, *step.senses], key=lambda id_: old[id_].share)
        if largest != step.into[0]:
            baselines[step.into[0]], old[step.into[0]] = baselines[largest], old[largest]
    for id_ in step.senses:
        del baselines[id_]
    for id_ in touched & shares.keys():
        members, baseline = after == id_, baselines.get(id_)
        is_back = baseline and step.action == "move" and (baseline.members & members).any()
        if id_ not in old and not is_back:
            baselines[id_] = cards.new_baseline(original, members, confidence)
        card, stability[id_] = cards.card_for(baselines[id_], original, members)
        old[id_] = mapped_like(card, old.get(id_, card))

    ids, kept = list(shares), after != DROPPED
    entry = replace(
        word.entry,
        senses=[replace(old[id_], id=id_, share=share) for id_, share in shares.items()],
        repeats=original.word.entry.repeats - int((original.repeats & (counting | ~kept)).sum()),
        dropped=int((~kept).sum()),
    )
    insight = original.word.insight and replace(original.word.insight, repeats=~counting).keeping(
        kept, [stability[id_] for id_ in ids]
    )
    evidence = word.evidence
    if evidence and ids != word.ids:
        evidence = _evidence(evidence, word.ids, ids, draft.revisions)
    return replace(word, entry=entry, insight=insight, evidence=evidence, baselines=baselines)


def mapped_like(sense: Sense, other: Sense) -> Sense:
    """The sense with the other's match in WordNet."""
    return replace(
        sense, wordnet=other.wordnet, possibly_new=other.possibly_new, labelled=other.labelled
    )


def _evidence(
    evidence: Evidence, old: list[str], new: list[str], revisions: list[Revision]
) -> Evidence:
    """The graph's words follow a merged sense, and go with the first part of a split one."""
    heirs = {r.source: r.destinations[0] for r in revisions if r.destinations}
    members: dict[str, list[str]] = {sense: [] for sense in new}
    for node, attributes in evidence.nodes.items():
        if "sense" in attributes:
            sense = old[attributes["sense"]]
            members.get(sense if sense in new else heirs.get(sense, DROPPED), []).append(node)
    return evidence.keeping([]).with_senses(list(members.values()))
