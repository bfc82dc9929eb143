"""Map an inventory's senses onto WordNet, with labelled usages or without."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wsi.corpus import benchmarks, sense_tagged
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Answer, Key, read_key
from wsi.corpus.usages import Usages, from_contexts
from wsi.errors import WsiError
from wsi.induction.tagger import labels_of
from wsi.inventory.data import stacked
from wsi.inventory.entry import Candidate, Entry, Sense
from wsi.inventory.inventory import Inventory
from wsi.inventory.mapping import mapping_matrix
from wsi.inventory.word import Word
from wsi.runtime.tasks import one_thread
from wsi.text import counted
from wsi.vectors.space import WordSpace
from wsi.wordnet.gloss_match import Match, Matcher
from wsi.wordnet.lexicon import Lexicon, contexts_of, quoted_words

log = logging.getLogger("wsi")

Labelled = list[tuple[str, Answer]]
"""For each usage of one word, the id of its induced sense and its weighted sense keys."""
Rows = Iterable[tuple[str, str, str]]  # A word, a usage's id and its induced sense.

_MIN_ATTESTED_SCORE = 0.1  # An induced sense may lump several of WordNet's together.
_USAGES_AT_ONCE, _MAX_SPACE_USAGES = 50_000, 200_000


class _Candidates(NamedTuple):
    senses: np.ndarray  # Rows of `Lexicon.senses`: the word's, and those of its expressions.
    allowed: np.ndarray  # Induced senses by these: whether their grammar agrees.


def labelled_usages(
    inventory: Inventory, source: str | Path | Key, lexicon: Lexicon
) -> dict[str, Labelled]:
    """Pair gold sense keys with induced senses, by word.

    A key file labels the inventory's own usages. SemCor or a benchmark brings its own contexts,
    which the inventory tags. Labels that WordNet lacks are left out, with a warning.
    """
    gold, senses = _gold_and_senses(inventory, source, lexicon)
    name = "The key" if isinstance(source, Key) else source
    answers = {id_: a for word in gold.answered().words.values() for id_, a in word.items()}
    rows = [(word, sense, answers[id_]) for word, id_, sense in senses if id_ in answers]
    if not rows:
        raise WsiError(
            f"{name} labels no usage of the run's words. A key's line reads: word id sense-key, "
            f"with an id from the run's usages.parquet, such as {next(_own_senses(inventory))[1]}."
        )

    keys = {label: lexicon.canonical_key(label) for _, _, answer in rows for label, _ in answer}
    if unknown := [label for label, key in keys.items() if not key]:
        problem = f"{name} has {counted(len(unknown), 'label')} that WordNet {lexicon.version}"
        problem += f" lacks, such as '{unknown[0]}'."
        if len(unknown) == len(keys):
            raise WsiError(f"{problem} Label with sense keys, which `wsi map --json` lists.")
        log.warning("%s They are left out.", problem)
    found: dict[str, Labelled] = {}
    for word, sense, answer in rows:
        if known := tuple((keys[label], weight) for label, weight in answer if keys[label]):
            found.setdefault(word, []).append((sense, known))
    return found


def _gold_and_senses(
    inventory: Inventory, source: str | Path | Key, lexicon: Lexicon
) -> tuple[Key, Rows]:
    if isinstance(source, Key):
        return source, _own_senses(inventory)
    if text := sense_tagged.recognise(Path(source)):
        return text.gold, _tagged_senses(inventory, text.contexts(), lexicon)
    if benchmark := benchmarks.recognise(Path(source)):
        return benchmark.gold, _tagged_senses(inventory, benchmark.instances, lexicon)
    return read_key(source), _own_senses(inventory)


def _own_senses(inventory: Inventory) -> Iterator[tuple[str, str, str]]:
    for table in inventory.samples.batches():
        yield from table.select("word", "id", "sense").drop_nulls().iter_rows()


def _tagged_senses(inventory: Inventory, contexts: pl.DataFrame, lexicon: Lexicon) -> Rows:
    """Tag those contexts whose lemma is one of the inventory's words."""
    lemmas = (lexicon.senses["lemma"] + "." + lexicon.senses["pos"]).to_numpy()
    wanted = [
        (lemma, name)
        for name, (target, _) in inventory.outline.items()
        for lemma in lemmas[lexicon.senses_of(target.text, target.pos)]
    ]
    contexts = contexts_of(contexts, wanted)
    ids = dict(contexts.group_by("word").agg("id").rows())
    for name, usages in inventory.contexts(contexts).items() if ids else ():
        indices = labels_of(inventory.probabilities(usages)).tolist()
        for id_, index in zip(ids[name], indices, strict=True):
            if index >= 0:
                yield name, id_, inventory.outline[name][1][index]


def map_senses(
    inventory: Inventory,
    *,
    wordnet: str | Path | Lexicon | None = None,
    labels: str | Path | Key | None = None,
    background: Any = None,
    prior: bool = False,
) -> Inventory:
    """Return a copy of the inventory in which each sense has WordNet candidates, the best first.

    Args:
        wordnet: The database's folder. By default NLTK's, Debian's or a downloaded one.
        labels: Usages labelled with sense keys: a key for the inventory's own usages, SemCor,
            an all-words set or a benchmark. Senses with no such usage are mapped by glosses.
        background: A corpus whose word space should serve instead of the inventory's.
        prior: Favour the senses that WordNet's tag counts and sense order call frequent.

    >>> import wsi
    >>> mapped = map_senses(wsi.induce(words="apollo"))
    >>> any("Greek god" in sense.wordnet[0].gloss for sense in mapped["apollo"])
    True
    """
    lexicon, language = Lexicon.open(wordnet), inventory.settings["language"]
    lexicon.require(language)
    labelled = {} if labels is None else labelled_usages(inventory, labels, lexicon)
    if background is not None:
        space = WordSpace.of(Corpus.open(background, language=language))
    else:
        space = inventory.space or _space_of_contexts(inventory)
    known = {
        name: lexicon.senses_of(target.text, target.pos)
        for name, (target, _) in inventory.outline.items()
    }
    if absent := [name for name, senses in known.items() if not len(senses)]:
        log.warning("WordNet %s does not have %s.", lexicon.version, quoted_words(absent))
    candidates = {
        name: _candidates(word, known[name], lexicon) for name, word in inventory.words.items()
    }
    present = {name: own for name, own in candidates.items() if len(own.senses)}
    with one_thread():  # The products are small: more threads would only spin.
        matches = dict(_matches(inventory, present, Matcher(lexicon, space, prior=prior)))

    words = {}
    for name, word in inventory.words.items():
        senses = _map_by_glosses(word.entry, matches.get(name), candidates[name], lexicon)
        senses = _map_by_labels(senses, labelled.get(name, []), lexicon)
        unattested = _unattested(senses, known[name], lexicon)
        words[name] = replace(word, entry=replace(word.entry, senses=senses, unattested=unattested))
    recorded = {"wordnet": lexicon.version, "prior": prior, "labels": None}
    if labels is not None:
        recorded["labels"] = "key" if isinstance(labels, Key) else Path(labels).resolve().name
    return replace(inventory, words=words, mapping=recorded)


def _candidates(word: Word, known: np.ndarray, lexicon: Lexicon) -> _Candidates:
    """Find the WordNet senses that each induced sense may be, given the word's own, `known`.

    A name must be a name there, an expression that WordNet lists one of that phrase's senses, and
    any other sense of the same part of speech.
    """
    pos, choices = lexicon.pos_of[lexicon.synset_of[known]], []
    for sense in word.entry:
        phrases = sorted({word.tagger.leaves[leaf].phrase for leaf in sense.leaves} - {""})
        listed = [row for p in phrases for row in lexicon.senses_of(p, "v" * (sense.pos == "v"))]
        if sense.kind == "name":
            choices.append(known[lexicon.is_name[known]])
        elif sense.kind == "expression" and listed:
            choices.append(np.array(listed))
        else:
            choices.append(known[pos == sense.pos] if sense.pos else known)
    senses = np.concatenate([known, np.setdiff1d(np.concatenate(choices), known)])
    return _Candidates(senses, np.array([np.isin(senses, own) for own in choices]))


def _space_of_contexts(inventory: Inventory) -> WordSpace:
    """Build a word space from a sample of the run's usages, for methods that keep none."""
    step = sum(inventory.samples.sizes.values()) // _MAX_SPACE_USAGES + 1
    table = stacked([batch.gather_every(step) for batch in inventory.samples.batches()])
    return WordSpace.of(next(iter(_usages(inventory, table).values())).corpus)


def _usages(inventory: Inventory, table: pl.DataFrame) -> dict[str, Usages]:
    """Matching needs no parse, so the contexts are read without spaCy."""
    return from_contexts(table, replace(inventory.reading, spacy=None))


def _matches(
    inventory: Inventory, known: Mapping[str, _Candidates], matcher: Matcher
) -> Iterator[tuple[str, Match]]:
    """Match each word with its glosses, in batches that bound memory."""
    done = 0
    for table in inventory.samples.only(known).batches(_USAGES_AT_ONCE):
        log.info("Mapping onto WordNet: word %d of %d", done + 1, len(known))
        usages, arguments = _usages(inventory, table), []
        for (name,), rows in table.select("word", "sense").group_by("word", maintain_order=True):
            word = inventory.words[name]
            keywords = [sense.keywords for sense in word.entry]
            senses, allowed = known[name]
            allowed = allowed | ~allowed.any(axis=1, keepdims=True)  # Such a match is ignored.
            arguments.append((usages[name], word.labels(rows), keywords, senses, allowed))
        yield from zip(usages, matcher.match_many(arguments), strict=True)
        done += len(usages)


def _map_by_glosses(
    entry: Entry, match: Match | None, candidates: _Candidates, lexicon: Lexicon
) -> list[Sense]:
    senses = []
    for place, (sense, allowed) in enumerate(zip(entry, candidates.allowed, strict=True)):
        found, is_new = [], True
        if match and allowed.any():
            scores = match.probabilities[place, allowed]
            found = lexicon.candidates(candidates.senses[allowed], scores)
            is_new = bool(match.possibly_new[place])
        senses.append(replace(sense, wordnet=found, possibly_new=is_new, labelled=0))
    return senses


def _map_by_labels(senses: list[Sense], labelled: Labelled, lexicon: Lexicon) -> list[Sense]:
    matrix = mapping_matrix((((id_, 1.0),), answer) for id_, answer in labelled)

    def mapped(sense: Sense) -> Sense:
        row = dict(sorted(matrix[sense.id].items()))
        known = np.array([lexicon.sense(key) for key in row])
        candidates = lexicon.candidates(known, np.array(list(row.values())))
        count = sum(id_ == sense.id for id_, _ in labelled)
        return replace(sense, wordnet=candidates, possibly_new=False, labelled=count)

    return [mapped(sense) if sense.id in matrix else sense for sense in senses]


def _unattested(senses: list[Sense], known: np.ndarray, lexicon: Lexicon) -> list[Candidate]:
    """Return the word's WordNet senses that no induced sense maps to."""
    attested = {
        candidate.key
        for sense in senses
        for index, candidate in enumerate(sense.wordnet)
        if not sense.possibly_new
        if sense.labelled or index == 0 or candidate.score >= _MIN_ATTESTED_SCORE
    }
    listed = lexicon.candidates(known, shares(senses, known, lexicon))
    return [candidate for candidate in listed if candidate.key not in attested]


def shares(senses: list[Sense], known: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Return the share of a word's usages that maps to each of the WordNet senses `known`."""
    found = dict.fromkeys(lexicon.senses["key"].gather(known), 0.0)
    for sense in senses:
        for candidate in sense.wordnet:
            if candidate.key in found:
                found[candidate.key] += sense.share * candidate.score
    return np.array(list(found.values()))
