"""How often nouns that have one sense in WordNet are left whole.

    python scripts/benchmark_one_sense.py "$WSI_DATA/wikipedia" --wordnet "$WSI_DATA/wordnet-3.0"

They are general words, and so a harder test than the technical terms of `wsi evaluate`.
"""

import argparse
import random
from pathlib import Path

import wsi

USAGES, WORDS = 500, 200


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--wordnet", type=Path, required=True)
    arguments = parser.parse_args()
    corpus, lexicon = wsi.Corpus.open(arguments.corpus), wsi.Lexicon.open(arguments.wordnet)
    nouns = set(lexicon.senses.filter(lexicon.senses["lemma"].is_unique(), pos="n")["lemma"])
    enough = corpus.vocabulary.words.filter(corpus.vocabulary.counts >= USAGES)["label"]
    words = random.Random(1).sample([word for word in enough if word in nouns], WORDS)
    senses = [len(entry) for entry in wsi.induce(corpus, words, sample=USAGES).values()]
    whole, mean = senses.count(1) / WORDS, sum(senses) / WORDS
    print(f"{whole:.1%} of {WORDS} nouns left whole, {mean:.2f} senses a word")
