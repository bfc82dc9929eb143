"""Correcting an inventory. Each function returns a new one, with the edit in its log.

>>> inventory = rename(merge(inventory, "bank.1", "bank.3"), "bank.1", "money")  # doctest: +SKIP
>>> inventory.save("outputs/banks")  # doctest: +SKIP
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from string import ascii_lowercase

import polars as pl

from wsi.corpus.language import fold
from wsi.errors import WsiError, unknown
from wsi.inventory.history import Edit, History, Step
from wsi.inventory.inventory import Inventory
from wsi.inventory.revising import take
from wsi.inventory.word import Word
from wsi.text import plain

_LISTED = 30


def rename(inventory: Inventory, sense: str, name: str) -> Inventory:
    """Name a sense. Its id keeps the word in front: `river` gives `bank.river`."""
    word, sense = _find(inventory, sense)
    new = _unused(inventory, word, name, but=sense)
    return _edited(inventory, [Step(word, "rename", [sense], [new])])


def merge(inventory: Inventory, *senses: str) -> Inventory:
    """Join senses of one word, under the id of the first. After `bank.1`, `3` is `bank.3`."""
    found = [_find(inventory, sense) for sense in senses[:1]]
    found += [_find(inventory, s if "." in s else _id(found[0][0], s)) for s in senses[1:]]
    found = list(dict.fromkeys(found))
    if len(found) < 2 or len({word for word, _ in found}) > 1:
        raise WsiError("To merge, name two or more different senses of one word.")
    (word, first), *others = found
    return _edited(inventory, [Step(word, "merge", [sense for _, sense in others], [first])])


def split(inventory: Inventory, sense: str, *, parts: int = 2) -> Inventory:
    """Cluster a sense's usages again: `bank.1` gives `bank.1a`, `bank.money` `bank.money-a`."""
    word, sense = _find(inventory, sense)
    if not 2 <= parts <= len(ascii_lowercase):
        raise WsiError(f"A sense can be split into 2 to {len(ascii_lowercase)} parts, not {parts}.")
    stem = sense if re.search(r"\.\d+[a-z]*$", sense) else f"{sense}-"
    into = [_unused(inventory, word, stem + letter) for letter in ascii_lowercase[:parts]]
    return _edited(inventory, [Step(word, "split", [sense], into)])


def drop(inventory: Inventory, sense: str) -> Inventory:
    """Remove a sense with its usages. Tagging gives usages like them no sense."""
    word, sense = _find(inventory, sense)
    if len(inventory[word]) == 1:
        raise WsiError(f"{sense} is the only sense of '{word}', so it cannot be dropped.")
    return _edited(inventory, [Step(word, "drop", [sense])])


def move(
    inventory: Inventory, senses: Mapping[str, str], *, new_senses: bool = False, sheet: str = ""
) -> Inventory:
    """Give usages, by their ids, other senses. If all have them already, nothing is logged.

    A name that no sense has is an error, unless `new_senses` allows it to start one.
    """
    known = placed(inventory, senses)
    moves: dict[str, dict[str, str]] = {}
    spellings: dict[str, str] = {}
    for usage, name in senses.items():
        if usage not in known:
            raise WsiError(f"The run has no usage '{usage}'. `wsi export` lists their ids.")
        word, old = known[usage]
        new = resolve(inventory, word, name, new_senses=new_senses)
        if new != old:
            moves.setdefault(word, {})[usage] = spellings.setdefault(fold(new), new)
    edit = [
        Step(word, "move", into=sorted(set(own.values())), moves=own, sheet=sheet)
        for word, own in moves.items()
    ]
    return _edited(inventory, edit) if edit else inventory


def undo(inventory: Inventory) -> Inventory:
    """Take back the last edit: its words start again as induced, and go through the others."""
    history = inventory.history
    if not history.edits:
        raise WsiError("There is no edit to undo.")
    *edits, last = history.edits
    before = History(edits)
    changed = {}
    for name in (step.word for step in last):
        changed[name] = history.originals[name]
        for step in before.steps:
            if step.word == name:
                changed[name] = take(step, *changed[name], inventory)
        word, table = changed[name]
        changed[name] = (_mapped_like(inventory.words[name], word), table)
    still = {step.word: history.originals[step.word] for step in before.steps}
    return _with(inventory, changed, History(edits, still, [*history.undone, last]))


def placed(inventory: Inventory, usages: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The word and sense by the id, for all usages of the words that these ids belong to."""
    # An id starts with its word.
    stems = {fold(plain(usage).rsplit(".", 2)[0]) for usage in usages}
    words = [word for word in inventory if fold(plain(word).replace(" ", "_")) in stems]
    rows = inventory.samples.read(words).select("id", "word", "sense").rows()
    return {usage: (word, sense) for usage, word, sense in rows}


def resolve(inventory: Inventory, word: str, name: str, *, new_senses: bool = False) -> str:
    """The id of a word's sense, from the id or the part after the word, in any letter case."""
    ids = inventory.words[word].ids
    wanted = fold(_id(word, name))
    if found := [id_ for id_ in ids if fold(id_) == wanted]:
        return found[0]
    if not new_senses:
        raise WsiError(
            f"'{word}' has no sense '{name}'. Choose from: {', '.join(ids)}; "
            "or start a new sense with --new-senses."
        )
    return _unused(inventory, word, name)


def _id(word: str, name: str) -> str:
    prefix, name = word.replace(" ", "_") + ".", " ".join(plain(name).split())
    if fold(name[: len(prefix)]) == fold(prefix):
        name = name[len(prefix) :]
    if not name:
        raise WsiError("A sense's name cannot be empty.")
    return prefix + name


def _unused(inventory: Inventory, word: str, name: str, *, but: str = "") -> str:
    new = _id(word, name)
    taken = (id_ for _, ids in inventory.outline.values() for id_ in ids if id_ != but)
    if fold(new) in map(fold, taken):
        raise WsiError(f"There is a sense {new} already. Merge with it, or rename it first.")
    return new


def _find(inventory: Inventory, sense: str) -> tuple[str, str]:
    """The word and the exact id."""
    senses = [(name, id_) for name, (_, ids) in inventory.outline.items() for id_ in ids]
    for same in (str, fold):
        if found := [(word, id_) for word, id_ in senses if same(id_) == same(sense.strip())]:
            return found[0]
    typed = fold(sense.strip().replace(" ", "_")) + "."
    near = [id_ for word, id_ in senses if typed.startswith(fold(word.replace(" ", "_")) + ".")]
    ids = near or [id_ for _, id_ in senses]
    raise unknown("sense", sense, ids if len(ids) <= _LISTED else [*ids[:_LISTED], "…"])


def _edited(inventory: Inventory, edit: Edit) -> Inventory:
    tables, history = inventory.by_word(), inventory.history
    before = {step.word: (inventory.words[step.word], tables[step.word]) for step in edit}
    changed = {step.word: take(step, *before[step.word], inventory) for step in edit}
    originals = {**before, **history.originals}
    return _with(inventory, changed, History([*history.edits, edit], originals, history.undone))


def _with(
    inventory: Inventory, changed: Mapping[str, tuple[Word, pl.DataFrame]], history: History
) -> Inventory:
    tables = inventory.samples.replacing({name: table for name, (_, table) in changed.items()})
    words = {**inventory.words, **{name: word for name, (word, _) in changed.items()}}
    return replace(inventory, words=words, samples=tables, history=history)


def _mapped_like(current: Word, restored: Word) -> Word:
    """A mapping onto WordNet made since the first edit stays, for the senses that it knows."""
    if current.entry.unattested is None:
        return restored
    mapped = {sense.id: sense for sense in current.entry}
    senses = [
        replace(sense, wordnet=m.wordnet, possibly_new=m.possibly_new, labelled=m.labelled)
        if (m := mapped.get(sense.id))
        else sense
        for sense in restored.entry
    ]
    entry = replace(restored.entry, senses=senses, unattested=current.entry.unattested)
    return replace(restored, entry=entry)
