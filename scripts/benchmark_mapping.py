"""Score the mapping without labels, and the flag for new senses.

python scripts/benchmark_mapping.py BENCHMARK CORPUS WORDNET

The benchmark's labels must be WordNet sense keys, whole or without the lemma.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.keys import Answer
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages, from_contexts
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import get_method
from wsi.inventory.descriptions import describe
from wsi.vectors.space import WordSpace
from wsi.wordnet.gloss_match import Matcher
from wsi.wordnet.lexicon import Lexicon

LEAST_USAGES, HOMONYMS = 5, 300


def mapped(
    usages: Usages, method: Method, task: Task, matcher: Matcher, senses: np.ndarray
) -> np.ndarray:
    """Induce a word's senses, and return each usage's probabilities of WordNet's `senses`."""
    fit = fit_word(method, usages, task, len(usages))
    probabilities = fit.tree.at(task.granularity, fit.probabilities)
    keywords = [sense.keywords for sense in describe(usages, probabilities, fit.repeats)]
    match = matcher.match(usages, probabilities.argmax(axis=1), keywords, senses)
    return probabilities @ match.probabilities


def gold_matrix(
    lemma: str, answers: list[Answer], senses: np.ndarray, lexicon: Lexicon
) -> np.ndarray:
    """Usages by senses: the weight that the annotators gave."""
    gold = np.zeros((len(answers), len(senses)))
    for row, answer in zip(gold, answers, strict=True):
        for label, weight in answer:
            for key in label.split(";"):
                row[senses == lexicon.sense(key if "%" in key else f"{lemma}%{key}")] = weight
    return gold


def flags(usages: Usages, gold: np.ndarray, senses: np.ndarray, matcher: Matcher) -> Counter[str]:
    """The usages are grouped by their true sense, which is then left in the lexicon or hidden."""
    labels = np.where(gold.any(axis=1), gold.argmax(axis=1), -1)
    no_keywords: list[list[str]] = [[] for _ in senses]
    known = matcher.match(usages, labels, no_keywords, senses).possibly_new
    found: Counter[str] = Counter()
    for sense in np.flatnonzero(np.bincount(labels + 1)[1:] >= LEAST_USAGES):
        hidden = matcher.match(usages, labels, no_keywords, np.delete(senses, sense)).possibly_new
        found.update(senses=1, known=int(known[sense]), hidden=int(hidden[sense]))
    return found


def flags_for_homonyms(corpus: Corpus, lexicon: Lexicon, matcher: Matcher) -> Counter[str]:
    """A monosemous noun's usages meet an ambiguous noun's senses, with or without its own."""
    frequent = corpus.vocabulary.words.filter(pl.col("count") >= 300)["word"].implode()
    senses = lexicon.senses.with_columns(is_ambiguous=pl.col("lemma").is_duplicated())
    nouns = senses.filter(pl.col("lemma").is_in(frequent), pos="n", is_name=False)
    random = np.random.default_rng(0)
    plain, hosts = (
        random.choice(nouns.filter(is_ambiguous=kind)["lemma"].unique().sort(), HOMONYMS, False)
        for kind in (False, True)
    )
    found: Counter[str] = Counter()
    for word, host, at in zip(plain, hosts, find(corpus, list(map(Target, plain))), strict=True):
        usages = Usages(corpus, word, at.first, at.last).sample(100, 0)
        both = np.append(lexicon.senses_of(word, "n"), lexicon.senses_of(host, "n"))
        found += flags(usages, np.eye(len(both))[[0] * len(usages)], both, matcher)
    return found


def print_flags(found: Counter[str], what: str) -> None:
    print(
        f"\nOf {found['senses']} {what}, flagged as new: "
        f"{found['hidden'] / found['senses']:.1%} when hidden from the lexicon, "
        f"{found['known'] / found['senses']:.1%} when in it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("benchmark", "corpus", "wordnet"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--method", default="default")
    given = parser.parse_args()
    lexicon, corpus = Lexicon.open(given.wordnet), Corpus.open(given.corpus)
    benchmark, space = read_benchmark(given.benchmark), WordSpace.of(corpus)
    task, method = Task(space=lambda: space, background=corpus), get_method(given.method)
    plain, with_prior = Matcher(lexicon, space), Matcher(lexicon, space, prior=True)
    systems = {
        "induced and mapped": (method, task, plain),
        "the same, fine senses": (method, replace(task, granularity="fine"), plain),
        "one cluster, mapped": (get_method("one-cluster"), task, plain),
        "induced and mapped, with --prior": (method, task, with_prior),
    }
    ids = dict(benchmark.instances.group_by("word").agg("id").rows())
    right: dict[str, float] = dict.fromkeys([*systems, "random", "first sense"], 0.0)
    flagged: Counter[str] = Counter()
    total = 0
    for word, usages in from_contexts(benchmark.instances, Reading(language="en")).items():
        target, answers = Target(word), benchmark.gold.words.get(word, {})
        senses = lexicon.senses_of(target.text, target.pos)
        if len(senses) < 2:
            continue
        gold = gold_matrix(target.text, [answers.get(i, ()) for i in ids[word]], senses, lexicon)
        total += sum(id_ in answers for id_ in ids[word])
        for name, (inducer, settings, matcher) in systems.items():
            chosen = mapped(usages, inducer, settings, matcher, senses).argmax(axis=1)
            right[name] += np.count_nonzero(gold[np.arange(len(gold)), chosen])
        right["random"] += np.count_nonzero(gold) / len(senses)
        right["first sense"] += np.count_nonzero(
            gold[:, lexicon.senses["number"][senses].arg_min()]
        )
        flagged += flags(usages, gold, senses, plain)

    print(f"{benchmark.name}: {total:,} instances of polysemous words\n")
    print("| System | Answer is a gold sense |\n|---|---|")
    for name, count in right.items():
        print(f"| {name} | {100 * count / total:.1f} |")
    print_flags(flagged, f"gold senses with {LEAST_USAGES} usages or more")
    print_flags(flags_for_homonyms(corpus, lexicon, plain), "made-up homonyms")


if __name__ == "__main__":
    main()
