"""Usages that have both an induced sense and WordNet sense keys, for the mapping matrix."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from wsi.corpus import benchmarks, sense_tagged
from wsi.corpus.keys import Answer, Key, read_key
from wsi.errors import WsiError
from wsi.inventory.inventory import Inventory
from wsi.text import counted
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.spelling import contexts_of

log = logging.getLogger("wsi")

Labelled = list[tuple[str, Answer]]
"""For each usage of one word, the id of its induced sense and its weighted sense keys."""
Rows = Iterable[tuple[str, str, str]]  # A word, a usage's id and its induced sense.


def labelled_usages(
    inventory: Inventory, source: str | Path | Key, lexicon: Lexicon
) -> dict[str, Labelled]:
    """A key labels the inventory's own usages. Other sources bring contexts, which are tagged."""
    gold, senses = _read(inventory, source, lexicon)
    name = "The key" if isinstance(source, Key) else source
    answers = {id_: a for word in gold.answered().words.values() for id_, a in word.items()}
    rows = [(word, sense, answers[id_]) for word, id_, sense in senses if id_ in answers]
    if not rows:
        raise WsiError(
            f"{name} labels no usage of the run's words. A key's line reads: word id sense-key, "
            f"with an id from the run's usages.parquet, such as {next(_own(inventory))[1]}."
        )

    keys = {label: lexicon.spelled(label) for _, _, answer in rows for label, _ in answer}
    if strange := [label for label, key in keys.items() if not key]:
        problem = f"{name} has {counted(len(strange), 'label')} that WordNet {lexicon.version}"
        problem += f" lacks, such as '{strange[0]}'."
        if len(strange) == len(keys):
            raise WsiError(f"{problem} Label with sense keys, which `wsi map --json` lists.")
        log.warning("%s They are left out.", problem)
    found: dict[str, Labelled] = {}
    for word, sense, answer in rows:
        if known := tuple((keys[label], weight) for label, weight in answer if keys[label]):
            found.setdefault(word, []).append((sense, known))
    return found


def _read(inventory: Inventory, source: str | Path | Key, lexicon: Lexicon) -> tuple[Key, Rows]:
    if isinstance(source, Key):
        return source, _own(inventory)
    if text := sense_tagged.recognise(Path(source)):
        return text.gold, _tagged(inventory, text.contexts(), lexicon)
    if benchmark := benchmarks.recognise(Path(source)):
        return benchmark.gold, _tagged(inventory, benchmark.instances, lexicon)
    return read_key(source), _own(inventory)


def _own(inventory: Inventory) -> Iterator[tuple[str, str, str]]:
    for table in inventory.samples.batches():
        yield from table.select("word", "id", "sense").iter_rows()


def _tagged(inventory: Inventory, contexts: pl.DataFrame, lexicon: Lexicon) -> Rows:
    """The contexts that are of one of the lemmas behind the inventory's words."""
    lemmas = (lexicon.senses["lemma"] + "." + lexicon.senses["pos"]).to_numpy()
    wanted = [
        (lemma, name)
        for name, (target, _) in inventory.outline.items()
        for lemma in lemmas[lexicon.senses_of(target.text, target.pos)]
    ]
    contexts = contexts_of(contexts, wanted)
    ids = dict(contexts.group_by("word").agg("id").rows())
    for name, usages in inventory.contexts(contexts).items() if ids else ():
        places = inventory.probabilities(usages).argmax(axis=1).tolist()
        for id_, place in zip(ids[name], places, strict=True):
            yield name, id_, inventory.outline[name][1][place]
