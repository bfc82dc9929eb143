"""Score the rankings of predominant senses.

python scripts/benchmark_ranking.py $WSI_DATA lin|nouns|semcor|all-words|speed [--tuning]
"""

import argparse
import os
import tempfile
import time
import zlib
from pathlib import Path

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import split_word
from wsi.corpus.sense_tagged import read_sense_tagged
from wsi.evaluation import wordnet_scores
from wsi.evaluation.wordnet_scores import Counts
from wsi.report.wordnet import dominance_table, tagger_table
from wsi.vectors.thesaurus import Thesaurus
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.mccarthy import read_thesaurus
from wsi.wordnet.ranking import Rankings, rank

SYSTEMS = {
    "default": {},
    "combined": {"method": "combined"},
    "mccarthy, jcn": {"method": "mccarthy"},
    "mccarthy, overlap": {"method": "mccarthy", "measure": "overlap"},
    "lapata-keller": {"method": "lapata-keller"},
    "mohammad-hirst": {"method": "mohammad-hirst"},
    "induced": {"method": "induced"},
    "lexicon": {"method": "lexicon"},
}


def is_for_tuning(word: str) -> bool:
    """Settings are chosen on this fixed fifth of the lemmas, and reported on the rest."""
    return zlib.crc32(split_word(word)[0].encode()) % 5 == 0


def lins_nouns(data: Path, lexicon: Lexicon) -> Counts:
    """The polysemous nouns of Lin's thesaurus, with WordNet's tag counts."""
    nouns = {f"{word}.n" for word in read_thesaurus(data / "lin-thesaurus/nouns.tsv")}
    counts: dict[str, dict[str, float]] = {}
    for lemma, pos, key, count in lexicon.senses["lemma", "pos", "key", "count"].iter_rows():
        if count and (word := f"{lemma}.{pos}") in nouns:
            counts.setdefault(word, {})[key] = count
    return wordnet_scores.scorable(counts, lexicon)


def print_speed(corpus: Corpus, lexicon: Lexicon, words: list[str]) -> None:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["WSI_CACHE"] = empty
        start = time.process_time()
        Thesaurus.of(corpus)
        print(f"Building the thesaurus: {time.process_time() - start:.1f} s of CPU time")
        start = time.process_time()
        rank(corpus, words, wordnet=lexicon)
        print(f"Ranking {len(words):,} nouns: {time.process_time() - start:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["lin", "nouns", "semcor", "all-words", "speed"])
    parser.add_argument("--tuning", action="store_true", help="Use the words for tuning.")
    parser.add_argument("--system", action="append", choices=SYSTEMS, help="Default: all.")
    given = parser.parse_args()
    data, lexicon = given.data, Lexicon.open(given.data / "wordnet-3.0")

    def ranked(words: list[str]) -> dict[str, Rankings]:
        corpus = Corpus.open(data / "wikipedia")
        names = given.system or SYSTEMS
        systems = {name: rank(corpus, words, wordnet=lexicon, **SYSTEMS[name]) for name in names}
        return systems | wordnet_scores.baselines(words, lexicon)

    def held_out(counts: Counts) -> Counts:
        return {w: c for w, c in counts.items() if is_for_tuning(w) == given.tuning}

    if given.part == "speed":
        print_speed(Corpus.open(data / "wikipedia"), lexicon, list(lins_nouns(data, lexicon)))
    elif given.part == "lin":
        counts = lins_nouns(data, lexicon)
        settings = {
            "thesaurus": data / "lin-thesaurus/nouns.tsv",
            "ic": data / "wordnet-ic/ic-bnc-resnik-add1.dat",
        }
        systems = {"mccarthy": rank(None, counts, method="mccarthy", wordnet=lexicon, **settings)}
        systems |= wordnet_scores.baselines(counts, lexicon)
        print(dominance_table(systems, counts).to_markdown())
    elif given.part == "nouns":
        counts = held_out(lins_nouns(data, lexicon))
        print(dominance_table(ranked(list(counts)), counts).to_markdown())
    elif given.part == "semcor":
        counts = wordnet_scores.counts_in(read_sense_tagged(data / "semcor").gold, lexicon)
        counts = held_out(wordnet_scores.scorable(counts, lexicon))
        systems = ranked(list(counts))
        for pos in "nvar":
            part = {word: row for word, row in counts.items() if word[-1] == pos}
            print(dominance_table(systems, part).to_markdown())
    else:
        text = read_sense_tagged(data / "all-words" / ("semeval2007" if given.tuning else "ALL"))
        systems = ranked([word.replace("_", " ") for word in text.gold.words])
        print(tagger_table(systems, text, lexicon).to_markdown())


if __name__ == "__main__":
    main()
