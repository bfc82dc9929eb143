"""Editing an inventory. Each edit returns a new inventory, with the edit added to its history.

The edits are also methods of `Inventory`: `merge(inventory, a, b)` is `inventory.merge(a, b)`.
"""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from wsi.clustering.base import GRANULARITIES
from wsi.corpus.text.language import fold
from wsi.errors import WsiError, unknown
from wsi.inventory.data import InventoryData, Samples, induced_columns
from wsi.inventory.revisions import (
    Original,
    State,
    apply_step,
    reversal_of,
    reverse,
)
from wsi.inventory.word import NO_SENSE, Edit, History, Reversal, Step, Word
from wsi.runtime.cache import digest
from wsi.text import counted, plain

log = logging.getLogger("wsi")

_MAX_LISTED = 30


def rename[Run: InventoryData](inventory: Run, sense: str, name: str) -> Run:
    """Give the sense with this id a name. The word stays in front: `river` gives `bank.river`."""
    word, sense = _find(inventory, sense)
    new = _new_id(inventory, word, name, but=sense)
    return _apply_edit(inventory, [Step(word, "rename", [sense], [new])])


def merge[Run: InventoryData](inventory: Run, *senses: str) -> Run:
    """Join senses of one word under the first one's id. After `bank.1`, `3` means `bank.3`."""
    found = [_find(inventory, sense) for sense in senses[:1]]
    for sense in senses[1:]:
        is_short = "." not in sense or re.fullmatch(r"[\d.]+", sense)
        found.append(_find(inventory, _id(found[0][0], sense) if is_short else sense))
    found = list(dict.fromkeys(found))
    if len(found) < 2 or len({word for word, _ in found}) > 1:
        raise WsiError("To merge, name two or more different senses of one word.")
    (word, first), *others = found
    return _apply_edit(inventory, [Step(word, "merge", [sense for _, sense in others], [first])])


def split[Run: InventoryData](inventory: Run, sense: str, *, parts: int = 2) -> Run:
    """Divide a sense into `parts` senses, by clustering its usages again.

    `bank.1` gives `bank.1a` and `bank.1b`; `bank.money` gives `bank.money-a` and `bank.money-b`.
    """
    word, sense = _find(inventory, sense)
    if not 2 <= parts <= len(ascii_lowercase):
        raise WsiError(f"A sense can be split into 2 to {len(ascii_lowercase)} parts, not {parts}.")
    stem = sense if re.search(r"\.\d+[a-z]*$", sense) else f"{sense}-"
    into = [_new_id(inventory, word, stem + letter) for letter in ascii_lowercase[:parts]]
    return _apply_edit(inventory, [Step(word, "split", [sense], into)])


def open_sense[Run: InventoryData](inventory: Run, sense: str) -> Run:
    """Replace a sense by its subsenses, which keep their ids: `bank.1.1` and `bank.1.2`."""
    word, sense = _find(inventory, sense)
    attested = set(inventory.samples[word]["subsense"])
    [subsenses] = (each.subsenses for each in inventory[word] if each.id == sense)
    into = [_new_id(inventory, word, each.id) for each in subsenses if each.id in attested]
    if len(into) < 2:
        raise WsiError(f"{sense} has no subsenses to open. To divide it anew, split it.")
    return _apply_edit(inventory, [Step(word, "open", [sense], into)])


def drop[Run: InventoryData](inventory: Run, sense: str) -> Run:
    """Remove a sense with its usages. Tagging gives usages like them no sense."""
    word, sense = _find(inventory, sense)
    if len(inventory[word]) == 1:
        raise WsiError(f"{sense} is the only sense of '{word}', so it cannot be dropped.")
    return _apply_edit(inventory, [Step(word, "drop", [sense])])


def move[Run: InventoryData](
    inventory: Run,
    senses: Mapping[str, str],
    *,
    new_senses: bool = False,
    sheet: str | Path = "",
) -> Run:
    """Move usages to other senses. If all are there already, the inventory is returned as it is.

    Args:
        senses: The new sense for each usage, by the usage's id; `unassigned` for none.
        new_senses: Whether an unknown name starts a new sense. Otherwise it is an error.
        sheet: The file that the moves came from, for the history.
    """
    known = current_senses(inventory, senses)
    moves: dict[str, dict[str, str]] = {}
    spellings: dict[str, str] = {}
    for usage, name in senses.items():
        if usage not in known:
            raise WsiError(f"The run has no usage '{usage}'. `wsi export` lists their ids.")
        word, old = known[usage]
        new = resolve(inventory, word, name, new_senses=new_senses)
        if new != old:
            moves.setdefault(word, {})[usage] = spellings.setdefault(fold(new), new)
    origin = (Path(sheet).name, sheet_id(Path(sheet))) if sheet else ("", "")
    edit = [
        Step(word, "move", [], sorted(set(own.values())), own, *origin)
        for word, own in moves.items()
    ]
    return _apply_edit(inventory, edit) if edit else inventory


def sheet_id(sheet: Path) -> str:
    """Return a hash of a sheet's path, which tells it from other sheets of the same name."""
    return digest(str(sheet.resolve()))


def undo[Run: InventoryData](inventory: Run) -> Run:
    """Take back the last edit."""
    history = inventory.history
    if not history.edits:
        raise WsiError("There is no edit to undo.")
    *edits, last = history.edits
    earlier, changed, reversals = History(edits).steps, {}, dict(history.reversals)
    for step in last:
        name, original = step.word, Original.of(inventory, step.word)
        word = inventory.words[name]
        if reversals.get(name):
            *reversals[name], reversal = reversals[name]
            changed[name] = reverse(step, reversal, (word, inventory.samples[name]), original)
        else:  # An older format kept no reversals. One replay makes them for all further undos.
            steps = [each for each in earlier if each.word == name]
            start = original.word, original.table
            (restored, table), reversals[name] = _apply_steps(steps, start, original)
            changed[name] = _keep_mapping(word, restored), table
    originals = {step.word: history.originals[step.word] for step in earlier}
    for name in changed.keys() - originals.keys():  # Its edits may have kept it at another level.
        word, table = changed[name]
        if word.hierarchy and word.level != (level := inventory.settings["granularity"]):
            changed[name] = (word := word.at(level)), table.with_columns(**induced_columns([word]))
    return _with_changes(
        inventory, changed, History(edits, originals, [*history.undone, last], reversals)
    )


def at[Run: InventoryData](inventory: Run, granularity: str) -> Run:
    """Return the inventory at `coarse`, `medium` or `fine`, as if it had been induced so.

    It takes no fitting and no corpus. An edited word stays as it is, with a warning.
    """
    if granularity not in GRANULARITIES:
        raise unknown("granularity", granularity, GRANULARITIES)
    if granularity == inventory.settings.get("granularity", "medium"):
        return inventory
    words, edited = dict(inventory.words), inventory.history.originals
    if not all(word.hierarchy for word in words.values()):
        raise WsiError(
            "This run is from an earlier release, which kept only one granularity. "
            f"Induce it again with --granularity {granularity}."
        )
    if kept := [name for name in words if name in edited and words[name].level != granularity]:
        log.warning(
            "Kept the senses of %s as they are, so that no edit is lost: %s. "
            "Open single senses, or undo the edits.",
            counted(len(kept), "edited word"),
            ", ".join(kept[:_MAX_LISTED]) + (", …" if kept[_MAX_LISTED:] else ""),
        )
    changed = {name: word.at(granularity) for name, word in words.items() if name not in edited}
    senses = (sense for word in changed.values() for sense in word.entry)
    if inventory.mapping and (new := sum(not sense.verdict for sense in senses)):
        log.warning("Not mapped onto WordNet at this level: %s. Map again.", counted(new, "sense"))
    before = inventory.samples

    def read(names: Sequence[str]) -> pl.DataFrame:
        return before.read(names).with_columns(**induced_columns([changed[n] for n in names]))

    return replace(
        inventory,
        words=words | changed,
        samples=Samples(before.sizes, read, {n: before[n] for n in words if n in edited}),
        settings=inventory.settings | {"granularity": granularity},
    )


def words_of(inventory: InventoryData, usages: Iterable[str]) -> list[str]:
    """Return the words that these usage ids belong to. An id starts with its word."""
    stems = {fold(plain(usage).rsplit(".", 2)[0]) for usage in usages}
    return [word for word in inventory if fold(plain(word).replace(" ", "_")) in stems]


def current_senses(inventory: InventoryData, usages: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return the word and sense of each usage id, for all words that these ids belong to."""
    rows = inventory.samples.read(words_of(inventory, usages)).select("id", "word", "sense").rows()
    return {usage: (word, sense or NO_SENSE) for usage, word, sense in rows}


def resolve(inventory: InventoryData, word: str, name: str, *, new_senses: bool = False) -> str:
    """Return a sense's exact id, given the id or its part after the word, in any letter case."""
    ids = inventory.words[word].ids
    wanted = fold(_id(word, name))
    if found := [id_ for id_ in ids if fold(id_) == wanted]:
        return found[0]
    if fold(name.strip()) == NO_SENSE:
        return NO_SENSE
    if not new_senses:
        raise WsiError(
            f"'{word}' has no sense '{name}'. Choose from: {', '.join(ids)}, {NO_SENSE}; "
            "or start a new sense with --new-senses."
        )
    return _new_id(inventory, word, name)


def _id(word: str, name: str) -> str:
    """Return the id that a name stands for, whether or not the word has such a sense."""
    prefix, name = word.replace(" ", "_") + ".", " ".join(plain(name).split())
    if fold(name[: len(prefix)]) == fold(prefix):
        name = name[len(prefix) :]
    if not name:
        raise WsiError("A sense's name cannot be empty.")
    return prefix + name


def _new_id(inventory: InventoryData, word: str, name: str, *, but: str = "") -> str:
    """Return the id for a new name, which no sense except `but` may have."""
    new = _id(word, name)
    taken = (id_ for _, ids in inventory.outline.values() for id_ in ids if id_ != but)
    if fold(new) in map(fold, taken):
        raise WsiError(f"There is a sense {new} already. Merge with it, or rename it first.")
    return new


def _find(inventory: InventoryData, sense: str) -> tuple[str, str]:
    """Return the word and the exact id of a sense that the user has named."""
    senses = [(name, id_) for name, (_, ids) in inventory.outline.items() for id_ in ids]
    for same in (str, fold):
        if found := [(word, id_) for word, id_ in senses if same(id_) == same(sense.strip())]:
            return found[0]
    typed = fold(sense.strip().replace(" ", "_")) + "."
    for word, parent in (pair for pair in senses if typed.startswith(fold(pair[1]) + ".")):
        below = (each.id for own in inventory[word] for each in own.subsenses)
        if typed[:-1] in map(fold, below):
            raise WsiError(f"{sense} is a subsense. To edit it, open {parent} first.")
    near = [id_ for word, id_ in senses if typed.startswith(fold(word.replace(" ", "_")) + ".")]
    ids = near or [id_ for _, id_ in senses]
    raise unknown("sense", sense, ids if len(ids) <= _MAX_LISTED else [*ids[:_MAX_LISTED], "…"])


def _apply_edit[Run: InventoryData](inventory: Run, edit: Edit) -> Run:
    history, changed = inventory.history, {}
    originals, reversals = dict(history.originals), dict(history.reversals)
    for step in edit:
        name = step.word
        before = inventory.words[name], inventory.samples[name]
        original = Original(*originals.setdefault(name, before), inventory)
        changed[name], own = _apply_steps([step], before, original)
        reversals[name] = [*reversals.get(name, ()), *own]
    history = History([*history.edits, edit], originals, history.undone, reversals)
    return _with_changes(inventory, changed, history)


def _apply_steps(
    steps: list[Step], state: State, original: Original
) -> tuple[State, list[Reversal]]:
    reversals = []
    for step in steps:
        before, state = state, apply_step(step, *state, original)
        reversals.append(reversal_of(step, before, state, original))
    return state, reversals


def _with_changes[Run: InventoryData](
    inventory: Run, changed: Mapping[str, State], history: History
) -> Run:
    samples = inventory.samples.replacing({name: table for name, (_, table) in changed.items()})
    words = {**inventory.words, **{name: word for name, (word, _) in changed.items()}}
    return replace(inventory, words=words, samples=samples, history=history)


def _keep_mapping(current: Word, restored: Word) -> Word:
    """Keep a mapping onto WordNet that was made after the edit, for the senses that it knows."""
    if current.entry.unattested is None:
        return restored
    mapped = {sense.id: sense for sense in current.entry}
    senses = [sense.with_wordnet_match(mapped.get(sense.id, sense)) for sense in restored.entry]
    entry = replace(restored.entry, senses=senses, unattested=current.entry.unattested)
    return replace(restored, entry=entry)
