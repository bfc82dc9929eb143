"""What one step of an edit does to a word: to its usages, its descriptions and its tagger."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from math import fsum

import numpy as np
import polars as pl

from wsi.clustering.base import GRANULARITIES
from wsi.clustering.partitions import gaussians, one_hot
from wsi.corpus.sources import Reading
from wsi.corpus.usages import Usages, from_contexts, is_repeat
from wsi.errors import WsiError
from wsi.induction.contexts import ContextMethod
from wsi.induction.contract import Evidence, Task
from wsi.induction.fitting import fit_word
from wsi.induction.tagger import Tagger
from wsi.inventory.data import InventoryData
from wsi.inventory.descriptions import EXAMPLES, KEYWORDS, describe, example_of
from wsi.inventory.diagnostics import stability as bootstrap_stability
from wsi.inventory.entry import Example, Sense
from wsi.inventory.hierarchy import as_probabilities, nodes_at, with_id
from wsi.inventory.word import NO_SENSE, Baseline, Reversal, Revision, SenseIds, Step, Word
from wsi.vectors.encoders import Encoder
from wsi.vectors.first_order import FirstOrder

DROPPED = ""  # In place of the sense of a usage that has left the run.
_CONTEXT = ("id", "word", "left", "target", "right")


_MIN_MOVES_TO_LEARN = 3  # Fewer usages moved between two senses are exceptions, not a pattern.

State = tuple[Word, pl.DataFrame]  # A word and its table of usages.


@dataclass(frozen=True)
class Original:
    """A word and its table as they were induced. Its arrays keep a row for dropped usages too."""

    word: Word
    table: pl.DataFrame
    inventory: InventoryData

    @classmethod
    def of(cls, inventory: InventoryData, name: str) -> "Original":
        """Return a word of an inventory as it was before any edit."""
        stored = inventory.history.originals.get(name)
        return cls(*stored or (inventory.words[name], inventory.samples[name]), inventory)

    @cached_property
    def usages(self) -> Usages:
        """The usages, analysed again from their text."""
        return _analyse(tuple(self.table.select(_CONTEXT).rows()), self.inventory.reading)

    @cached_property
    def labels(self) -> np.ndarray:
        """The index of each usage's sense as induced, or -1."""
        return self.word.labels(self.table)

    @cached_property
    def leaves(self) -> np.ndarray:
        """Each usage's nearest leaf. Before format 4, a word's senses are its leaves."""
        return self.word.hierarchy.leaves if self.word.hierarchy else self.labels

    def weight(self, members: np.ndarray) -> float:
        """Return how many usages of the random sample these usages stand for.

        A run may hold only a part of the sample, with extra usages of rare senses. So a usage
        stands for an equal part of the leaf in which it was induced, or of those without one.
        """
        origins, sizes, held = self._strata
        counts = np.bincount(origins[members], minlength=len(sizes))
        return fsum(np.where(held > 0, sizes * counts / np.maximum(held, 1), counts))

    @cached_property
    def _strata(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each usage's leaf plus one, or 0; and the sizes of these in the sample and in the run."""
        entry, hierarchy = self.word.entry, self.word.hierarchy
        leaves = entry.senses
        if hierarchy:
            leaves = [hierarchy.cards[leaf,] for leaf in range(len(self.word.tagger.leaves))]
        shares = np.array([entry.unassigned, *(leaf.share for leaf in leaves)])
        origins = np.where(self.labels < 0, 0, self.leaves + 1)
        held = np.bincount(origins[~self.repeats], minlength=len(shares))
        return origins, np.rint(shares * (entry.sampled - entry.repeats)), held

    @cached_property
    def repeats(self) -> np.ndarray:
        """Whether each usage repeats another."""
        return self.word.diagnostics.repeats if self.word.diagnostics else is_repeat(self.usages)

    def assignments(self, table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return each original usage's sense and probability in an edited table."""
        kept = self.table["id"].is_in(table["id"].implode()).to_numpy()
        senses, probabilities = np.full(len(kept), DROPPED, object), np.zeros(len(kept))
        senses[kept] = table["sense"].fill_null(NO_SENSE).to_list()
        probabilities[kept] = table["probability"].fill_null(0)
        return senses, probabilities

    def table_with(self, word: Word, senses: np.ndarray, probabilities: np.ndarray) -> pl.DataFrame:
        """Return the table of the edited `word`, given its usages' senses and probabilities."""
        places = {id_: place for place, id_ in enumerate(word.ids)}
        labels = np.array([places.get(sense, -1) for sense in senses])
        of_leaves = np.equal.outer(self.leaves, np.arange(len(word.tagger.leaves)))
        # An unassigned usage is nearest to the sense that has most of its leaf.
        by_leaf = of_leaves.T @ np.equal.outer(labels, np.arange(len(places))).astype(float)
        nearest = np.where(labels < 0, by_leaf.argmax(axis=1)[self.leaves], labels)
        found = word.labelled(nearest, probabilities, labels < 0, of_leaves)
        columns = SenseIds([word.ids]).columns(np.zeros(len(found), int), found)
        return self.table.with_columns(**columns).filter(senses != DROPPED)


@lru_cache(maxsize=2)
def _analyse(contexts: tuple[tuple[str, ...], ...], reading: Reading) -> Usages:
    """Analyse the contexts. Cached, since that takes longer than the rest of an edit."""
    [usages] = from_contexts(pl.DataFrame(contexts, _CONTEXT, orient="row"), reading).values()
    return usages


def _new_baseline(original: Original, members: np.ndarray, confidence: np.ndarray) -> Baseline:
    """Describe a sense that an edit has made."""
    card = _describe(original, members, confidence)
    return Baseline(card, _stability(original, members), members)


def _describe_changed(
    baseline: Baseline, original: Original, members: np.ndarray
) -> tuple[Sense, float]:
    """Return the description and the stability of a sense that now has these usages.

    The method's own keywords and examples give way to counted ones in proportion to the usages
    that came or went, beyond the first. An example that went is always replaced.
    """
    card, changed = baseline.card, np.count_nonzero(members != baseline.members)
    if not changed:
        return card, baseline.stability
    drift = (changed - 1) / max(int((members | baseline.members).sum()) - 1, 1)
    gone = set(map(example_of, original.table.filter(baseline.members & ~members).to_dicts()))
    card, examples = _without_examples(card, gone), [e for e in card.examples if e not in gone]
    if round(drift * KEYWORDS) or examples != card.examples:
        counted = _describe(original, members, original.assignments(original.table)[1])
        card = replace(
            card,
            label=counted.label if drift > 0.5 else card.label,
            patterns=counted.patterns if round(drift * KEYWORDS) else card.patterns,
            keywords=_blend(card.keywords, counted.keywords, round(drift * KEYWORDS), KEYWORDS),
            examples=_blend(
                examples,
                counted.examples,
                max(round(drift * EXAMPLES), len(card.examples) - len(examples)),
                EXAMPLES,
            ),
        )
    return card, _stability(original, members)


def _without_examples(card: Sense, gone: set[Example]) -> Sense:
    """Return the card without these examples in its subsenses."""
    subsenses = [
        replace(_without_examples(each, gone), examples=[e for e in each.examples if e not in gone])
        for each in card.subsenses
    ]
    return replace(card, subsenses=subsenses)


def _blend[Item](old: Sequence[Item], new: Sequence[Item], most: int, size: int) -> list[Item]:
    """Return the old items, with up to `most` of them replaced by new ones, and `size` at most."""
    if most >= size:
        return list(new)
    arriving = [item for item in new if item not in old][:most]
    replaceable = [item for item in reversed(old) if item not in new]
    leaving = replaceable[: max(len(old) + len(arriving) - size, 0)]
    return [item for item in old if item not in leaving] + arriving


def _describe(original: Original, members: np.ndarray, confidence: np.ndarray) -> Sense:
    """Describe some usages as one sense, of the kind and part of speech that most of them have."""
    leaves = original.word.tagger.leaves
    own = (leaves[leaf]._replace(coarse=0, medium=0, fine=0) for leaf in original.leaves[members])
    [(leaf, _)] = Counter(own).most_common(1)
    if leaf.pos and np.mean(original.labels[members] < 0) > 0.5:  # The leaf is only the nearest.
        [(pos, _)] = Counter(original.table["pos"].filter(members)).most_common(1)
        leaf = leaf._replace(pos=pos or leaf.pos)
    return describe(
        original.usages,
        as_probabilities(members[:, None], confidence),
        ~_counted_usages(original, members),
        table=original.table,
        leaves=[leaf],
    )[0]


def _stability(original: Original, members: np.ndarray) -> float:
    """Measure it against the other senses as induced, so that editing those changes nothing."""
    if not (diagnostics := original.word.diagnostics):
        return 0.0
    is_counted = _counted_usages(original, members) & (members | (original.labels >= 0))
    labels = np.where(members, 0, original.labels + 1)[is_counted]
    present, labels = np.unique(labels, return_inverse=True)
    return float(
        bootstrap_stability(diagnostics.vectors[is_counted], labels, len(present)).round(3)[0]
    )


def _counted_usages(original: Original, members: np.ndarray) -> np.ndarray:
    """Return which usages count. Repeats do only in a sense that has no other usages."""
    return ~original.repeats | (members & original.repeats[members].all())


def _shares(
    original: Original, senses: np.ndarray
) -> tuple[Callable[[np.ndarray], float], np.ndarray]:
    """Return a function that gives the share of some usages, and which usages count in shares."""
    is_counted = (senses == NO_SENSE) & ~original.repeats
    for sense in set(senses) - {DROPPED, NO_SENSE}:
        is_counted |= (senses == sense) & _counted_usages(original, senses == sense)
    total = original.weight(is_counted) or 1
    return lambda members: original.weight(members & is_counted) / total, is_counted


def _with_shares(
    card: Sense, members: np.ndarray, share: Callable[[np.ndarray], float], leaves: np.ndarray
) -> Sense:
    """Return the card with the share of its `members`, and with those of its subsenses."""
    subsenses = [
        _with_shares(each, members & np.isin(leaves, each.leaves), share, leaves)
        for each in card.subsenses
    ]
    return replace(card, share=share(members), subsenses=subsenses)


@dataclass
class _Draft:
    """A word and its usages while a step is being applied."""

    word: Word
    table: pl.DataFrame
    original: Original
    senses: np.ndarray  # Each usage's, by id,
    confidence: np.ndarray  # and its probability.
    revisions: list[Revision] = field(default_factory=list)
    cards: dict[str, Sense] = field(default_factory=dict)  # Of new senses that have one already.

    @cached_property
    def usages(self) -> Usages:
        if len(self.table) == len(self.original.table):
            return self.original.usages
        return self.original.inventory.contexts(self.table)[self.word.entry.word]

    @property
    def encoder(self) -> Encoder:
        """The word's own encoder, unless it is missing or knows only the senses as induced."""
        own = self.word.tagger.encoder
        return (
            FirstOrder(select="frequency") if own.encodes_senses or not own.can_encode_text else own
        )

    def edited_table(self) -> pl.DataFrame:
        senses = pl.Series(self.senses.tolist())
        table = self.table.with_columns(sense=senses, probability=self.confidence)
        return table.filter(senses != DROPPED)


def apply_step(step: Step, word: Word, table: pl.DataFrame, original: Original) -> State:
    """Return the word and its table of usages after a step."""
    senses = np.array(table["sense"].fill_null(NO_SENSE).to_list(), object)
    confidence = table["probability"].fill_null(0).to_numpy().copy()
    draft = _Draft(word, table, original, senses, confidence)
    {"split": _split, "open": _open, "move": _move}.get(step.action, _redirect)(draft, step)
    word = replace(
        _renamed(word, step) if step.action == "rename" else _describe_again(draft, step),
        induced=word.induced or word.ids,
        revisions=[*word.revisions, draft.revisions],
    )
    if step.action == "merge" and _can_tag(word):
        # Doubt between the merged senses is no doubt any more.
        joint = word.probabilities(draft.usages, original.inventory.word_space)
        merged = joint[:, word.ids.index(step.into[0])] * (draft.senses == step.into[0])
        draft.confidence = np.clip(merged, draft.confidence, 1)
    return word, original.table_with(word, *original.assignments(draft.edited_table()))


def _can_tag(word: Word) -> bool:
    return all(tagger.encoder.can_encode_text for tagger in word.tagger.taggers.values())


def _redirect(draft: _Draft, step: Step) -> None:
    """Rename, merge or drop: send all usages of some senses to another sense, or to none."""
    draft.senses[np.isin(draft.senses, step.senses)] = step.into[0] if step.into else DROPPED
    draft.revisions += [Revision(sense, step.into) for sense in step.senses]


def _split(draft: _Draft, step: Step) -> None:
    """Cluster the usages of one sense into as many parts as the step names."""
    [sense], usages = step.senses, draft.usages
    members = np.flatnonzero(draft.senses == sense)
    task = Task(
        space=draft.original.inventory.word_space, background=usages.corpus, senses=len(step.into)
    )
    fit = fit_word(ContextMethod(draft.encoder), usages[members], task, len(members))
    if fit.probabilities.shape[1] < len(step.into):
        raise WsiError(
            f"The usages of {sense} are too few or too alike for {len(step.into)} parts. "
            "Move some to a new sense instead."
        )
    parts = fit.tree.at("fine", fit.probabilities)
    draft.senses[members] = np.array(step.into, object)[parts.argmax(axis=1)]
    draft.confidence[members] *= parts.max(axis=1) / parts.sum(axis=1)
    tagger = fit.tree.taggers[""].keeping(np.argsort(fit.tree.senses("fine")))
    # The parts share all of the sense, so none of its usages is too far from them.
    draft.revisions.append(Revision(sense, step.into, replace(tagger, floors=None)))


def _open(draft: _Draft, step: Step) -> None:
    """Give the usages of one sense their subsenses as senses."""
    [sense], word, original = step.senses, draft.word, draft.original
    subsenses = word.entry[word.ids.index(sense)].subsenses
    draft.cards = {each.id: each for each in subsenses if each.id in step.into}
    leaves = [each.leaves for each in draft.cards.values()]
    draft.revisions.append(Revision(sense, step.into, leaves=leaves))
    own = np.array(draft.table["subsense"].to_list(), object)
    if len(strays := np.flatnonzero((draft.senses == sense) & ~np.isin(own, step.into))):
        own[strays] = step.into[0]  # They were moved here, so the tagger has to choose.
        if _can_tag(word):
            found = word.tagger.tag(draft.usages[strays], original.inventory.word_space)
            best = np.argmax([found[:, each].sum(axis=1) for each in leaves], axis=0)
            own[strays] = np.array(step.into, object)[best]
    hierarchy, kept = word.hierarchy, original.assignments(draft.table)[0] != DROPPED
    assert hierarchy, "or there would be no subsenses"
    for column, level in enumerate(GRANULARITIES):
        nodes = nodes_at(word.tagger, level)
        ids = [id_ for id_, card in draft.cards.items() if tuple(card.leaves) in nodes]
        rows = draft.table["subsense"].is_in(ids).fill_null(False).to_numpy()
        draft.confidence[rows] = hierarchy.probabilities[kept, column][rows]
    draft.senses = np.where(draft.senses == sense, own, draft.senses)


def _move(draft: _Draft, step: Step) -> None:
    """Move usages, and fit a tagger that divides each sense which lost some in the same way."""
    before = draft.senses.copy()
    for row, usage in enumerate(draft.table["id"]):
        if usage in step.moves:
            draft.senses[row] = step.moves[usage]
            draft.confidence[row] = step.moves[usage] != NO_SENSE
    for source in sorted(set(before[before != draft.senses])):
        senses = np.where(before == source, draft.senses, DROPPED)
        if source == NO_SENSE and source not in senses:  # New text may still fit nothing,
            senses[before != source] = source  # so the other usages serve as the contrast.
        counts = Counter(senses[senses != DROPPED].tolist())
        into = sorted(
            sense
            for sense, count in counts.items()
            if count >= _MIN_MOVES_TO_LEARN
            or sense == source
            or sense not in (*draft.word.ids, NO_SENSE)
            or source not in counts
        )
        tagger = None
        if len(into) > 1:
            rows = np.flatnonzero(np.isin(senses, into))
            usages, space = draft.usages[rows], draft.original.inventory.word_space
            encoder = draft.encoder.fit(usages, space)
            membership = one_hot(senses[rows])
            tagger = Tagger(encoder, *gaussians(encoder.encode(usages, space), membership))
        if into != [source]:
            draft.revisions.append(Revision(source, into, tagger))


def _renamed(word: Word, step: Step) -> Word:
    senses = [with_id(s, step.into[0]) if s.id in step.senses else s for s in word.entry]
    baselines = {id_: own for id_, own in word.baselines.items() if id_ != step.into[0]}
    baselines.pop(step.senses[0], None)
    if baseline := word.baselines.get(step.senses[0]):
        baselines[step.into[0]] = baseline
    return replace(word, entry=replace(word.entry, senses=senses), baselines=baselines)


def _describe_again(draft: _Draft, step: Step) -> Word:
    """Return the word with its senses sorted by share, and the changed ones described again."""
    word, original = draft.word, draft.original
    before, _ = original.assignments(draft.table)
    after, confidence = original.assignments(draft.edited_table())
    share, is_counted = _shares(original, after)
    shares = {id_: share(after == id_) for id_ in sorted(set(after) - {DROPPED, NO_SENSE})}
    if not shares:
        raise WsiError(f"That would leave '{word.entry.word}' without a sense.")
    old = {sense.id: sense for sense in word.entry}
    stability = dict(zip(old, word.diagnostics.stability, strict=True)) if word.diagnostics else {}
    baselines = dict(word.baselines)
    touched = {*before[before != after], *after[before != after], *step.senses} - {
        DROPPED,
        NO_SENSE,
    }
    for id_ in touched & old.keys():
        baselines.setdefault(id_, Baseline(old[id_], stability.get(id_, 0), before == id_))
        if id_ not in shares:  # It may get its usages back, and then needs its WordNet match.
            baselines[id_] = replace(
                baselines[id_], card=baselines[id_].card.with_wordnet_match(old[id_])
            )
    if step.action == "merge":  # The largest part says most about the whole.
        parts = sorted((old[id_] for id_ in [*step.into, *step.senses]), key=lambda s: -s.share)
        largest = baselines.get(parts[0].id) or Baseline(parts[0], 0, before == parts[0].id)
        baselines[step.into[0]] = replace(largest, card=_merged(largest.card, parts))
        old[step.into[0]] = parts[0]
        touched.add(step.into[0])
    for id_ in step.senses:
        del baselines[id_]
    for id_ in touched & shares.keys():
        members, baseline = after == id_, baselines.get(id_)
        is_back = baseline and step.action == "move" and (baseline.members & members).any()
        if id_ in draft.cards:
            own = members & np.isin(original.leaves, draft.cards[id_].leaves)
            baselines[id_] = Baseline(draft.cards[id_], _stability(original, own), own)
        elif id_ not in old and not is_back:
            baselines[id_] = _new_baseline(original, members, confidence)
        card, stability[id_] = _describe_changed(baselines[id_], original, members)
        old[id_] = card.with_wordnet_match(old.get(id_, card))

    def rank(id_: str) -> tuple[float, int]:  # Of equals, the one that was first when induced.
        return -shares[id_], int(
            np.bincount(original.labels[(after == id_) & is_counted] + 1).argmax()
        )

    ids, kept = sorted(shares, key=rank), after != DROPPED
    entry = replace(
        word.entry,
        senses=[
            with_id(_with_shares(old[id_], after == id_, share, original.leaves), id_)
            for id_ in ids
        ],
        unassigned=share(after == NO_SENSE),
        repeats=original.word.entry.repeats - int((original.repeats & (is_counted | ~kept)).sum()),
        dropped=int((~kept).sum()),
    )
    diagnostics = original.word.diagnostics and replace(
        original.word.diagnostics, repeats=~is_counted
    ).keeping(kept, [stability[id_] for id_ in ids])
    evidence = word.evidence
    if evidence and ids != word.ids:
        evidence = _evidence(evidence, word.ids, ids, draft.revisions)
        if word.hierarchy and (marks := word.hierarchy.marks) is not None:
            for id_, card in draft.cards.items():
                evidence.senses[np.isin(marks, card.leaves)] = ids.index(id_)
    return replace(
        word, entry=entry, diagnostics=diagnostics, evidence=evidence, baselines=baselines
    )


def _merged(card: Sense, parts: Sequence[Sense]) -> Sense:
    """Return `card` with what the merged senses share, and with them as its subsenses.

    `parts` has the largest first. One that the tree lacks, such as half of a split sense, cannot
    be told from the others any more, and then there are no subsenses.
    """
    kinds, classes = {part.kind for part in parts}, {part.pos for part in parts}
    kind = kinds.pop() if len(kinds) == 1 else "sense"
    labels = [part.label for part in parts if part.kind == kind] or [card.label]
    is_in_tree = all(part.leaves for part in parts)
    return replace(
        card,
        kind=kind,
        pos=classes.pop() if len(classes) == 1 else None,
        label="; ".join(dict.fromkeys(labels)) if kind == "expression" else labels[0],
        subsenses=list(parts) if is_in_tree else [],
        leaves=sorted(leaf for part in parts for leaf in part.leaves) if is_in_tree else [],
    )


def _evidence(
    evidence: Evidence, old: list[str], new: list[str], revisions: list[Revision]
) -> Evidence:
    """Relabel the graph: nodes follow a merged sense, and go to the first part of a split one."""
    successors = {r.source: r.destinations[0] for r in revisions if r.destinations}
    members: dict[str, list[str]] = {sense: [] for sense in new}
    for node, attributes in evidence.nodes.items():
        if "sense" in attributes:
            sense = old[attributes["sense"]]
            members.get(sense if sense in new else successors.get(sense, DROPPED), []).append(node)
    return evidence.keeping([]).with_senses(list(members.values()))


def reversal_of(step: Step, before: State, after: State, original: Original) -> Reversal:
    """Return the values that a step overwrote, from which `reverse` undoes it."""
    (old, old_table), (new, new_table) = before, after
    senses, probabilities = original.assignments(old_table)
    new_senses, new_probabilities = original.assignments(new_table)
    rows = np.flatnonzero((senses != new_senses) | (probabilities != new_probabilities))
    later = _by_former_id(step, new)
    reversal: Reversal = {
        "rows": [rows.tolist(), senses[rows].tolist(), probabilities[rows].tolist()],
        "senses": {sense.id: _overwritten(sense, later.get(sense.id)) for sense in old.entry},
        "counts": {name: getattr(old.entry, name) for name in ("repeats", "dropped", "unassigned")},
        "baselines": {
            id_: old.baselines[id_].as_json() if id_ in old.baselines else None
            for id_ in sorted({*old.baselines, *new.baselines})
            if old.baselines.get(id_) is not new.baselines.get(id_)
        },
    }
    if old.diagnostics:
        counted = original.repeats[senses != DROPPED] != old.diagnostics.repeats
        reversal["insight"] = [old.diagnostics.stability, np.flatnonzero(counted).tolist()]
    if old.evidence and old.evidence is not new.evidence:
        reversal["evidence"] = old.evidence.senses.tolist()
    return reversal


def reverse(step: Step, reversal: Reversal, after: State, original: Original) -> State:
    """Return the word and its table of usages as they were before a step."""
    word, table = after
    senses, probabilities = original.assignments(table)
    rows, old_senses, old_probabilities = reversal["rows"]
    senses[rows], probabilities[rows] = old_senses, old_probabilities
    later = {id_: asdict(sense) for id_, sense in _by_former_id(step, word).items()}
    cards = [Sense.from_json(later.get(id_, {}) | old) for id_, old in reversal["senses"].items()]
    changed = reversal["baselines"]
    baselines = {id_: own for id_, own in word.baselines.items() if id_ not in changed}
    baselines |= {id_: Baseline.from_json(old) for id_, old in changed.items() if old}
    word = replace(
        word,
        entry=replace(word.entry, senses=cards, **reversal["counts"]),
        induced=word.induced if word.revisions[1:] else (),
        revisions=word.revisions[:-1],
        baselines=baselines,
    )
    if diagnostics := original.word.diagnostics:
        stability, counted = reversal["insight"]
        diagnostics = diagnostics.keeping(senses != DROPPED, stability)
        diagnostics.repeats[counted] = False
        word = replace(word, diagnostics=diagnostics)
    if word.evidence and "evidence" in reversal:
        marks = np.array(reversal["evidence"], np.int16)
        word = replace(word, evidence=replace(word.evidence, senses=marks))
    return word, original.table_with(word, senses, probabilities)


def _by_former_id(step: Step, word: Word) -> dict[str, Sense]:
    """Return the senses after a step, by the ids that they had before it."""
    former = {step.into[0]: step.senses[0]} if step.action == "rename" else {}
    return {former.get(sense.id, sense.id): sense for sense in word.entry}


def _overwritten(old: Sense, new: Sense | None) -> Reversal:
    """Return the fields of the old sense that differ in the new one."""
    changed = [name for name, value in vars(old).items() if not new or value != vars(new)[name]]
    fields = vars(old) if changed in ([], ["share"]) else asdict(old)  # The latter is slow.
    return {name: fields[name] for name in changed}
