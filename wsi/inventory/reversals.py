"""What one step of an edit overwrote, so that undo can put it back without a replay.

A reversal is made of JSON values, and holds only what the step changed. So a mapping onto WordNet
that was made after the step survives its undoing.
"""

from dataclasses import asdict, replace

import numpy as np
import polars as pl

from wsi.inventory.history import Reversal, Step
from wsi.inventory.original import DROPPED, Original
from wsi.inventory.senses import Sense
from wsi.inventory.word import Baseline, Word, sense_from_json

State = tuple[Word, pl.DataFrame]


def reversal_of(step: Step, before: State, after: State, original: Original) -> Reversal:
    (old, old_table), (new, new_table) = before, after
    senses, probabilities = original.assignments(old_table)
    new_senses, new_probabilities = original.assignments(new_table)
    rows = np.flatnonzero((senses != new_senses) | (probabilities != new_probabilities))
    heirs = _heirs(step, new)
    reversal: Reversal = {
        "rows": [rows.tolist(), senses[rows].tolist(), probabilities[rows].tolist()],
        "senses": {sense.id: _overwritten(sense, heirs.get(sense.id)) for sense in old.entry},
        "counts": {"repeats": old.entry.repeats, "dropped": old.entry.dropped},
        "baselines": {
            id_: old.baselines[id_].as_json() if id_ in old.baselines else None
            for id_ in sorted({*old.baselines, *new.baselines})
            if old.baselines.get(id_) is not new.baselines.get(id_)
        },
    }
    if old.insight:
        counted = original.repeats[senses != DROPPED] != old.insight.repeats
        reversal["insight"] = [old.insight.stability, np.flatnonzero(counted).tolist()]
    if old.evidence and old.evidence is not new.evidence:
        reversal["evidence"] = old.evidence.senses.tolist()
    return reversal


def reverse(step: Step, reversal: Reversal, after: State, original: Original) -> State:
    """The word and its usages as they were before the step."""
    word, table = after
    senses, probabilities = original.assignments(table)
    rows, old_senses, old_probabilities = reversal["rows"]
    senses[rows], probabilities[rows] = old_senses, old_probabilities
    heirs = {id_: asdict(sense) for id_, sense in _heirs(step, word).items()}
    cards = [sense_from_json(heirs.get(id_, {}) | old) for id_, old in reversal["senses"].items()]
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
    if insight := original.word.insight:
        stability, counted = reversal["insight"]
        insight = insight.keeping(senses != DROPPED, stability)
        insight.repeats[counted] = False
        word = replace(word, insight=insight)
    if word.evidence and "evidence" in reversal:
        marks = np.array(reversal["evidence"], np.int16)
        word = replace(word, evidence=replace(word.evidence, senses=marks))
    return word, original.table_with(senses, probabilities)


def _heirs(step: Step, word: Word) -> dict[str, Sense]:
    """The senses after the step, by the ids that they had before it."""
    former = {step.into[0]: step.senses[0]} if step.action == "rename" else {}
    return {former.get(sense.id, sense.id): sense for sense in word.entry}


def _overwritten(old: Sense, new: Sense | None) -> Reversal:
    changed = [name for name, value in vars(old).items() if not new or value != vars(new)[name]]
    fields = vars(old) if changed in ([], ["share"]) else asdict(old)  # The latter is slow.
    return {name: fields[name] for name in changed}
