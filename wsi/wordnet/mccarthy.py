"""A word's distributional neighbours vote for its senses (McCarthy et al. 2004)."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from wsi.corpus.files import open_text
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.search import find
from wsi.corpus.tables import column_name
from wsi.corpus.targets import Target
from wsi.corpus.text.language import fold
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.vectors.thesaurus import Thesaurus
from wsi.wordnet.similarity import Similarity

Neighbours = Sequence[tuple[str, float]]

_WORDS_AT_ONCE = 1000

OwnThesaurus = str | Path | Mapping[str, Neighbours]

_COLUMNS = ["word", "neighbour", "similarity"]
_COLUMN_ALIASES = {"neighbor": "neighbour", "score": "similarity"}
_HINT = "A thesaurus's line has a word, its neighbour and their similarity, with tabs between."
_MAX_USAGES = 2000


def votes(distributional: np.ndarray, semantic: np.ndarray) -> np.ndarray:
    """Senses by neighbours: each neighbour's weight, divided among the senses by similarity.

    `distributional` is each neighbour's similarity to the word in the thesaurus, and `semantic`
    the WordNet similarity of each sense to each neighbour.

    >>> votes(np.array([0.2, 0.1]), np.array([[3.0, 0.0], [1.0, 0.0]])).round(2)
    array([[0.15, 0.  ],
           [0.05, 0.  ]])
    """
    total = semantic.sum(axis=0)
    return np.asarray(distributional * semantic / np.where(total > 0, total, 1))


def neighbours_votes(
    similarity: Similarity, words: Sequence[tuple[np.ndarray, Neighbours]]
) -> Iterator[np.ndarray]:
    """Yield the `votes` of each word, which is given as its senses and its neighbours."""
    lexicon = similarity.lexicon

    @cache
    def synsets_of(neighbour: str, parts_of_speech: str) -> list[int]:
        return lexicon.synset_of[lexicon.senses_of(neighbour, parts_of_speech)].tolist()

    for start in range(0, len(words), _WORDS_AT_ONCE):
        batch, firsts, seconds, sizes = words[start : start + _WORDS_AT_ONCE], [], [], []
        for senses, neighbours in batch:
            own = lexicon.synset_of[senses]
            parts_of_speech = "".join(sorted(set(lexicon.pos_of[own].tolist())))
            each = [synsets_of(neighbour, parts_of_speech) for neighbour, _ in neighbours]
            theirs = np.array([synset for synsets in each for synset in synsets], np.int64)
            firsts.append(np.repeat(own, len(theirs)))
            seconds.append(np.tile(theirs, len(own)))
            sizes.append(np.array([len(synsets) for synsets in each], np.int64))
        values = similarity(np.concatenate(firsts), np.concatenate(seconds))
        by_word = np.split(values, np.cumsum([len(first) for first in firsts]))
        for (senses, neighbours), found, size in zip(batch, by_word, sizes, strict=False):
            best = np.zeros((len(senses), len(neighbours)))
            starts = (np.cumsum(size) - size)[size > 0]
            best[:, size > 0] = np.maximum.reduceat(found.reshape(len(senses), -1), starts, axis=1)
            yield votes(np.array([weight for _, weight in neighbours]), best)


def corpus_neighbours(
    corpus: Corpus, targets: Sequence[Target], number: int, jobs: int | None
) -> list[Neighbours]:
    """Return each target's `number` nearest neighbours in the corpus's thesaurus.

    Phrases, tagged targets and rare words have no entry there, so theirs is made from their usages.
    """
    thesaurus = Thesaurus.of(corpus, jobs=jobs)
    found: dict[Target, Neighbours] = {t: thesaurus.neighbours(t.text, number) for t in targets}
    others = [target for target in targets if target.pos or not found[target]]
    sampled = find(corpus, others, most=_MAX_USAGES) if others else ()
    for target, matches in zip(others, sampled, strict=True):
        if len(matches) and len(thesaurus.words):
            vector = thesaurus.vector(Usages(corpus, target.name, matches.first, matches.last))
            most = min(number + 1, len(thesaurus.words))
            [rows], [scores] = thesaurus.index.nearest(vector, most)
            own = {fold(target.text), fold(corpus.language.lemma(target.text))}
            nearest = zip(thesaurus.words.gather(rows), scores.tolist(), strict=True)
            found[target] = [(w, score) for w, score in nearest if score and w not in own][:number]
    return [found[target] for target in targets]


def own_neighbours(
    thesaurus: OwnThesaurus, targets: Sequence[Target], number: int
) -> list[Neighbours]:
    """Return each target's `number` nearest neighbours in a thesaurus that the user gives.

    Its entries may be named with a part of speech or without.
    """
    given = thesaurus if isinstance(thesaurus, Mapping) else read_thesaurus(thesaurus)
    entries = {_normalise(word): neighbours for word, neighbours in given.items()}
    found = (
        entries.get(_normalise(t.name)) or entries.get(_normalise(t.text), []) for t in targets
    )
    return [sorted(listed, key=lambda pair: (-pair[1], pair[0]))[:number] for listed in found]


def _normalise(word: str) -> str:
    return fold(word.strip()).replace("_", " ")


def read_thesaurus(path: str | Path) -> dict[str, list[tuple[str, float]]]:
    """Read lines of word, neighbour and similarity into each word's neighbours.

    The file may have a title and a header. Words are folded to lower case.
    """
    thesaurus: dict[str, dict[str, float]] = {}
    order, unread = [0, 1, 2], {}
    for line, cells in _rows(path):
        word, neighbour, value = (cells[at].strip() if at < len(cells) else "" for at in order)
        if word and neighbour and (similarity := _number(value)) is not None:
            if not 0 <= similarity < math.inf:
                raise WsiError(f"{path}, line {line}: a similarity is a number of 0 or more.")
            thesaurus.setdefault(_normalise(word), {})[neighbour] = similarity
            continue
        names = [_COLUMN_ALIASES.get(name, name) for name in map(column_name, cells)]
        if set(_COLUMNS) <= set(names):
            order = [names.index(name) for name in _COLUMNS]
        elif any(names):
            unread[line] = (_normalise(word), bool(thesaurus))
    for line, (word, is_below_a_row) in unread.items():
        if is_below_a_row or word in thesaurus or not thesaurus:  # Otherwise it is a title.
            raise WsiError(f"{path}, line {line}: this is no row of a thesaurus. {_HINT}")
    if not thesaurus:
        raise WsiError(f"{path} has no rows. {_HINT}")
    return {word: list(neighbours.items()) for word, neighbours in thesaurus.items()}


def _rows(path: str | Path) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as text:
        head = [line for _ in range(200) if (line := text.readline())]
        separator = max("\t;,| ", key=lambda s: sum(line.count(s) >= 2 for line in head))
        text.seek(0)
        for number, line in enumerate(text, 1):  # A line at a time, since a word may be a quote.
            cells = line.rstrip("\n").split(separator)
            if '"' in line and (separator != "\t" or line.count('"') % 2 == 0):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield number, cells


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
