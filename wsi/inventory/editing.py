"""Correcting an inventory. Each function returns a new one, with the edit in its log.

>>> inventory = rename(merge(inventory, "bank.1", "bank.3"), "bank.1", "money")  # doctest: +SKIP
>>> inventory.save("outputs/banks")  # doctest: +SKIP
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from wsi.corpus.text.language import fold
from wsi.errors import WsiError, unknown
from wsi.inventory.data import AnyInventory, InventoryData
from wsi.inventory.records import Samples
from wsi.inventory.revisions import Original, State, mapped_like, reversal_of, reverse, take
from wsi.inventory.word import Edit, History, Reversal, Step, Word
from wsi.runtime.cache import digest
from wsi.text import plain

_LISTED = 30


def rename(inventory: AnyInventory, sense: str, name: str) -> AnyInventory:
    """Name a sense. Its id keeps the word in front: `river` gives `bank.river`."""
    word, sense = _find(inventory, sense)
    new = _unused(inventory, word, name, but=sense)
    return _edited(inventory, [Step(word, "rename", [sense], [new])])


def merge(inventory: AnyInventory, *senses: str) -> AnyInventory:
    """Join senses of one word, under the id of the first. After `bank.1`, `3` is `bank.3`."""
    found = [_find(inventory, sense) for sense in senses[:1]]
    found += [_find(inventory, s if "." in s else _id(found[0][0], s)) for s in senses[1:]]
    found = list(dict.fromkeys(found))
    if len(found) < 2 or len({word for word, _ in found}) > 1:
        raise WsiError("To merge, name two or more different senses of one word.")
    (word, first), *others = found
    return _edited(inventory, [Step(word, "merge", [sense for _, sense in others], [first])])


def split(inventory: AnyInventory, sense: str, *, parts: int = 2) -> AnyInventory:
    """Cluster a sense's usages again: `bank.1` gives `bank.1a`, `bank.money` `bank.money-a`."""
    word, sense = _find(inventory, sense)
    if not 2 <= parts <= len(ascii_lowercase):
        raise WsiError(f"A sense can be split into 2 to {len(ascii_lowercase)} parts, not {parts}.")
    stem = sense if re.search(r"\.\d+[a-z]*$", sense) else f"{sense}-"
    into = [_unused(inventory, word, stem + letter) for letter in ascii_lowercase[:parts]]
    return _edited(inventory, [Step(word, "split", [sense], into)])


def drop(inventory: AnyInventory, sense: str) -> AnyInventory:
    """Remove a sense with its usages. Tagging gives usages like them no sense."""
    word, sense = _find(inventory, sense)
    if len(inventory[word]) == 1:
        raise WsiError(f"{sense} is the only sense of '{word}', so it cannot be dropped.")
    return _edited(inventory, [Step(word, "drop", [sense])])


def move(
    inventory: AnyInventory,
    senses: Mapping[str, str],
    *,
    new_senses: bool = False,
    sheet: str | Path = "",
) -> AnyInventory:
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
    origin = (Path(sheet).name, sheet_id(Path(sheet))) if sheet else ("", "")
    edit = [
        Step(word, "move", [], sorted(set(own.values())), own, *origin)
        for word, own in moves.items()
    ]
    return _edited(inventory, edit) if edit else inventory


def sheet_id(sheet: Path) -> str:
    return digest(str(sheet.resolve()))


def undo(inventory: AnyInventory) -> AnyInventory:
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
            (restored, table), reversals[name] = _taken(steps, start, original)
            changed[name] = _mapped_like(word, restored), table
    still = {step.word: history.originals[step.word] for step in earlier}
    return _with(inventory, changed, History(edits, still, [*history.undone, last], reversals))


def words_of(inventory: InventoryData, usages: Iterable[str]) -> list[str]:
    """The words that these ids belong to. An id starts with its word."""
    stems = {fold(plain(usage).rsplit(".", 2)[0]) for usage in usages}
    return [word for word in inventory if fold(plain(word).replace(" ", "_")) in stems]


def placed(inventory: InventoryData, usages: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The word and sense by the id, for all usages of the words that these ids belong to."""
    rows = inventory.samples.read(words_of(inventory, usages)).select("id", "word", "sense").rows()
    return {usage: (word, sense) for usage, word, sense in rows}


def resolve(inventory: InventoryData, word: str, name: str, *, new_senses: bool = False) -> str:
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
    """The id that a name stands for, whether or not the word has such a sense."""
    prefix, name = word.replace(" ", "_") + ".", " ".join(plain(name).split())
    if fold(name[: len(prefix)]) == fold(prefix):
        name = name[len(prefix) :]
    if not name:
        raise WsiError("A sense's name cannot be empty.")
    return prefix + name


def _unused(inventory: InventoryData, word: str, name: str, *, but: str = "") -> str:
    new = _id(word, name)
    taken = (id_ for _, ids in inventory.outline.values() for id_ in ids if id_ != but)
    if fold(new) in map(fold, taken):
        raise WsiError(f"There is a sense {new} already. Merge with it, or rename it first.")
    return new


def _find(inventory: InventoryData, sense: str) -> tuple[str, str]:
    """The word and the exact id."""
    senses = [(name, id_) for name, (_, ids) in inventory.outline.items() for id_ in ids]
    for same in (str, fold):
        if found := [(word, id_) for word, id_ in senses if same(id_) == same(sense.strip())]:
            return found[0]
    typed = fold(sense.strip().replace(" ", "_")) + "."
    near = [id_ for word, id_ in senses if typed.startswith(fold(word.replace(" ", "_")) + ".")]
    ids = near or [id_ for _, id_ in senses]
    raise unknown("sense", sense, ids if len(ids) <= _LISTED else [*ids[:_LISTED], "…"])


def _edited(inventory: AnyInventory, edit: Edit) -> AnyInventory:
    history, changed = inventory.history, {}
    originals, reversals = dict(history.originals), dict(history.reversals)
    for step in edit:
        name = step.word
        before = inventory.words[name], inventory.samples[name]
        original = Original(*originals.setdefault(name, before), inventory)
        changed[name], own = _taken([step], before, original)
        reversals[name] = [*reversals.get(name, ()), *own]
    history = History([*history.edits, edit], originals, history.undone, reversals)
    return _with(inventory, changed, history)


def _taken(steps: list[Step], state: State, original: Original) -> tuple[State, list[Reversal]]:
    reversals = []
    for step in steps:
        before, state = state, take(step, *state, original)
        reversals.append(reversal_of(step, before, state, original))
    return state, reversals


@dataclass(frozen=True)
class _EditedTables:
    """Reads usages through one layer of edited tables, however many edits there were."""

    unedited: Samples
    tables: Mapping[str, pl.DataFrame]

    def __call__(self, words: Sequence[str]) -> pl.DataFrame:
        return self.unedited.replacing(self.tables).read(words)


def _with(inventory: AnyInventory, changed: Mapping[str, State], history: History) -> AnyInventory:
    samples, new = inventory.samples, {name: table for name, (_, table) in changed.items()}
    if isinstance(samples.read, _EditedTables):
        read = replace(samples.read, tables={**samples.read.tables, **new})
    else:
        read = _EditedTables(samples.only([]), new)
    tables = replace(samples.replacing(new), read=read)
    words = {**inventory.words, **{name: word for name, (word, _) in changed.items()}}
    return replace(inventory, words=words, samples=tables, history=history)


def _mapped_like(current: Word, restored: Word) -> Word:
    """A mapping onto WordNet made since the first edit stays, for the senses that it knows."""
    if current.entry.unattested is None:
        return restored
    mapped = {sense.id: sense for sense in current.entry}
    senses = [mapped_like(sense, mapped.get(sense.id, sense)) for sense in restored.entry]
    entry = replace(restored.entry, senses=senses, unattested=current.entry.unattested)
    return replace(restored, entry=entry)
