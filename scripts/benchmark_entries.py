"""How often everyday one-meaning words stay whole, and how often two seeds agree on a word.

    python scripts/benchmark_entries.py "$WSI_DATA/wikipedia" "$WSI_DATA/noad/words.txt"

Both count ordinary senses, so names and expressions are left out.
"""

import argparse
from pathlib import Path

import numpy as np

import wsi
from wsi.corpus.word_lists import read_words
from wsi.evaluation.pseudowords import everyday_words, lexicon_at_hand


def ordinary_senses(
    corpus: wsi.Corpus, words: list[str], seed: int, given: argparse.Namespace
) -> dict[str, int]:
    inventory = wsi.induce(
        corpus, words, method=given.method, granularity=given.granularity, seed=seed
    )
    return {word: sum(s.kind == "sense" for s in entry) for word, entry in inventory.items()}


def report(title: str, is_right: dict[str, bool], senses: dict[str, int], show: bool) -> None:
    share, mean = np.mean([*is_right.values()]), np.mean([*senses.values()])
    print(f"{title}: {share:.1%} of {len(is_right)}, at {mean:.2f} ordinary senses a word")
    if show:
        print("  The others:", " ".join(word for word, right in is_right.items() if not right))


def everyday(corpus: wsi.Corpus, given: argparse.Namespace) -> None:
    lexicon = lexicon_at_hand(corpus, given.wordnet)
    words = [each.word for each in everyday_words(corpus, lexicon, given.words, seed=given.seed)]
    senses = ordinary_senses(corpus, words, given.seed, given)
    rule = f"one sense in WordNet {lexicon.version}" if lexicon else "long ones, without WordNet"
    is_whole = {word: count == 1 for word, count in senses.items()}
    report(f"Everyday words ({rule}) with one sense", is_whole, senses, given.show)


def stability(corpus: wsi.Corpus, given: argparse.Namespace) -> None:
    ambiguous = read_words(given.ambiguous, language=corpus.language.code)
    words = ambiguous[:: -(-len(ambiguous) // given.words)]
    first, second = (ordinary_senses(corpus, words, given.seed + step, given) for step in (0, 1))
    agrees = {word: count == second.get(word) for word, count in first.items()}
    report("Ambiguous words with as many senses for two seeds", agrees, first, given.show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("ambiguous", type=Path, nargs="?", help="a list of ambiguous words")
    parser.add_argument("--words", type=int, default=210, help="at most so many of each kind")
    parser.add_argument("--wordnet", type=Path, help="default: one that is installed")
    parser.add_argument("--method", default="default")
    parser.add_argument("--granularity", default="medium")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="list the words that fail")
    arguments = parser.parse_args()
    opened = wsi.Corpus.open(arguments.corpus)
    everyday(opened, arguments)
    if arguments.ambiguous:
        stability(opened, arguments)
