"""Compare the six taxonomy measures with NLTK's, in value and in speed.

python scripts/benchmark_similarity.py WORDNET IC_TABLE
"""

import argparse
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from wsi.wordnet import similarity
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.similarity import JCN_OF_EQUALS, Similarity

MEASURES = ("path", "lch", "wup", "res", "jcn", "lin")


def open_nltk(wordnet: Path, table: Path) -> tuple[Any, Any]:
    """NLTK's reader of a database, and its information content."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetICCorpusReader

    class Reader(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """It would look for NLTK's own copy, for the sake of other languages."""

    nltk.data.path += [str(wordnet), str(table.parent)]
    with warnings.catch_warnings(action="ignore"):
        reader = Reader(str(wordnet), None)
    return reader, WordNetICCorpusReader(str(table.parent), table.name).ic(table.name)


def seeded_pairs(lexicon: Lexicon, pos: str, size: int) -> np.ndarray:
    """Half are drawn at random. The others are near in the files, and so mostly in meaning."""
    random, rows = np.random.default_rng(0), np.flatnonzero(lexicon.pos_of == pos)
    first, second = random.integers(len(rows), size=(2, size))
    second[::2] = (first[::2] + random.integers(1, 200, len(first[::2]))) % len(rows)
    return rows[np.stack([first, second])]


def with_nltk(reader: Any, table: Any, lexicon: Lexicon, pairs: np.ndarray) -> Callable:
    """A function from a measure's name to NLTK's values for the pairs."""
    first, second = (
        [
            reader.synset_from_pos_and_offset(*address)
            for address in lexicon.synsets.select("pos", "offset")[side].iter_rows()
        ]
        for side in pairs
    )

    def values(measure: str) -> np.ndarray:
        method = getattr(type(first[0]), f"{measure}_similarity")
        more = [table] if measure in ("res", "jcn", "lin") else []
        found = [method(a, b, *more) for a, b in zip(first, second, strict=True)]
        return np.minimum(found, JCN_OF_EQUALS)

    return values


def seconds(work: Callable, *arguments: Any) -> float:
    """The least CPU time of three runs."""
    return min(timeit.repeat(lambda: work(*arguments), timer=time.process_time, repeat=3, number=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--pairs", type=int, default=5000, help="Of each part of speech.")
    given = parser.parse_args()
    lexicon = Lexicon.open(given.wordnet)
    information = similarity.ic_from_table(lexicon, given.table)
    nltk = open_nltk(given.wordnet, given.table)
    print("| Words | Measure | Pairs that differ | NLTK, pairs/s | wsi, pairs/s | Ratio |")
    print("|---|---|---|---|---|---|")
    for pos, name in (("n", "nouns"), ("v", "verbs")):
        pairs = seeded_pairs(lexicon, pos, given.pairs)
        theirs = with_nltk(*nltk, lexicon, pairs)
        for measure in MEASURES:  # Both sides are timed warm.
            ours = Similarity(lexicon, measure, information)
            differing = np.count_nonzero(~np.isclose(ours(*pairs), theirs(measure)))
            slow, fast = seconds(theirs, measure), seconds(ours, *pairs)
            speeds = f"{given.pairs / slow:,.0f} | {given.pairs / fast:,.0f} | {slow / fast:.0f}"
            print(f"| {name} | {measure} | {differing} | {speeds} |")


if __name__ == "__main__":
    main()
