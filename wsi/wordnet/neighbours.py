"""The neighbours that vote: from the corpus's thesaurus, or from one that the user brings."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wsi.corpus.files import open_text
from wsi.corpus.finding import find
from wsi.corpus.index import Corpus
from wsi.corpus.language import fold
from wsi.corpus.tables import column_name
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.vectors.thesaurus import Thesaurus
from wsi.wordnet.mccarthy import Neighbours

OwnThesaurus = str | Path | Mapping[str, Neighbours]

_COLUMNS = ["word", "neighbour", "similarity"]
_OTHER_NAMES = {"neighbor": "neighbour", "score": "similarity"}
_FORMAT = "A thesaurus's line has a word, its neighbour and their similarity, with tabs between."
_MOST_USAGES = 2000


def from_corpus(
    corpus: Corpus, targets: Sequence[Target], number: int, jobs: int | None
) -> list[Neighbours]:
    """A phrase, a form or a rare word is not in the thesaurus, and is compared by its usages."""
    thesaurus = Thesaurus.of(corpus, jobs=jobs)
    found: dict[Target, Neighbours] = {t: thesaurus.neighbours(t.text, number) for t in targets}
    others = [target for target in targets if target.pos or not found[target]]
    sampled = find(corpus, others, most=_MOST_USAGES) if others else ()
    for target, matches in zip(others, sampled, strict=True):
        if len(matches) and len(thesaurus.words):
            vector = thesaurus.vector(Usages(corpus, target.name, matches.first, matches.last))
            most = min(number + 1, len(thesaurus.words))
            [rows], [scores] = thesaurus.index.nearest(vector, most)
            own = {fold(target.text), fold(corpus.language.lemma(target.text))}
            nearest = zip(thesaurus.words.gather(rows), scores.tolist(), strict=True)
            found[target] = [(w, score) for w, score in nearest if score and w not in own][:number]
    return [found[target] for target in targets]


def from_own(thesaurus: OwnThesaurus, targets: Sequence[Target], number: int) -> list[Neighbours]:
    """Entries may be named with their part of speech or without."""
    given = thesaurus if isinstance(thesaurus, Mapping) else read_thesaurus(thesaurus)
    entries = {_spelling(word): neighbours for word, neighbours in given.items()}
    found = (entries.get(_spelling(t.name)) or entries.get(_spelling(t.text), []) for t in targets)
    return [sorted(listed, key=lambda pair: (-pair[1], pair[0]))[:number] for listed in found]


def _spelling(word: str) -> str:
    return fold(word.strip()).replace("_", " ")


def read_thesaurus(path: str | Path) -> dict[str, list[tuple[str, float]]]:
    """Each folded word's neighbours. The file may have a title and a header, or neither."""
    thesaurus: dict[str, dict[str, float]] = {}
    order, unread = [0, 1, 2], {}
    for line, cells in _rows(path):
        word, neighbour, value = (cells[at].strip() if at < len(cells) else "" for at in order)
        if word and neighbour and (similarity := _number(value)) is not None:
            if not 0 <= similarity < math.inf:
                raise WsiError(f"{path}, line {line}: a similarity is a number of 0 or more.")
            thesaurus.setdefault(_spelling(word), {})[neighbour] = similarity
            continue
        names = [_OTHER_NAMES.get(name, name) for name in map(column_name, cells)]
        if set(_COLUMNS) <= set(names):
            order = [names.index(name) for name in _COLUMNS]
        elif any(names):
            unread[line] = (_spelling(word), bool(thesaurus))
    for line, (word, is_below_a_row) in unread.items():
        if is_below_a_row or word in thesaurus or not thesaurus:  # Or else it is a title.
            raise WsiError(f"{path}, line {line}: this is no row of a thesaurus. {_FORMAT}")
    if not thesaurus:
        raise WsiError(f"{path} has no rows. {_FORMAT}")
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
