"""Bootstrapping on pseudowords, and the speed of Lesk and maximum similarity beside NLTK.

python scripts/benchmark_disambiguation.py seeds "$WSI_DATA"
python scripts/benchmark_disambiguation.py speed "$WSI_DATA"
"""

import argparse
import re
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from benchmark_similarity import open_nltk

import wsi
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.keys import split_word
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language
from wsi.corpus.usages import DISTANCES, Usages, from_contexts
from wsi.disambiguation.contract import Sources
from wsi.disambiguation.systems import get_system
from wsi.evaluation import pseudowords
from wsi.evaluation.answers import open_benchmark
from wsi.induction.contract import Task
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.space import LazySpace


def task_on(corpus: wsi.Corpus) -> Task:
    return Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), 1), background=corpus, jobs=1)


def seeds(data: Path, seed: int) -> None:
    """Each part's seed is its strongest collocate, which stands in for a user's choice."""
    corpus = wsi.Corpus.open(data / "wikipedia")
    task, accuracy = task_on(corpus), {"50/50": [], "90/10": []}
    for trial in pseudowords.make_trials(corpus, seed=seed):
        if trial.kind in accuracy:
            collocate = FirstOrder(features="topical", size=1)
            parts = {str(part): trial.usages[trial.truth == part] for part in (0, 1)}
            words = {sense: collocate.fit(own, task.space).names for sense, own in parts.items()}
            sources = Sources(task=task, seeds={"word": words})
            usages = {"word": trial.usages}
            found = get_system("yarowsky").learn(usages, sources)(usages)["word"]
            right = np.array(found.labels) == trial.truth.astype(str)
            accuracy[trial.kind].append(np.mean([right[trial.truth == n].mean() for n in (0, 1)]))
    for kind, values in accuracy.items():
        print(f"{kind}: {np.mean(values):.1%} balanced accuracy on {len(values)} pseudowords")


def near(usages: Usages, reach: int) -> list[set[str]]:
    vocabulary, window = usages.corpus.vocabulary, usages.context[:, reach >= DISTANCES]
    words = (row[(row >= 0) & (vocabulary.kinds[row] == CONTENT)] for row in window)
    return [set(vocabulary.words["word"].gather(row)) for row in words]


def on_nltk(wordnet, remember: Callable) -> dict[str, Callable]:
    """Each system's choice for a word and its context. `remember` may memoise the look-ups."""
    function_words, synsets = Language("en").function_words(), remember(wordnet.synsets)

    @remember
    def gloss(synset) -> set[str]:
        words = re.findall(
            r"[a-z]{2,}", " ".join([synset.definition(), *synset.examples()]).lower()
        )
        return {wordnet.morphy(word) or word for word in words if word not in function_words}

    @remember
    def related(synset) -> list:
        return [
            synset,
            *(other for symbol in synset._pointers for other in synset._related(symbol)),
        ]

    def path(synset, context: set[str]) -> float:
        others = (synsets(word, synset.pos()) for word in context)
        return sum(
            max((synset.path_similarity(o) or 0 for o in each), default=0) for each in others
        )

    def best(score: Callable) -> Callable:
        return lambda word, context: max(synsets(*word), key=lambda s: score(s, context), default=0)

    return {
        "lesk": best(lambda synset, context: len(gloss(synset) & context)),
        "extended-lesk": best(lambda s, context: sum(len(gloss(r) & context) for r in related(s))),
        "similarity": best(path),
    }


def speed(data: Path) -> None:
    """CPU seconds of a second run. Both sides have WordNet loaded and the contexts lemmatised.

    wsi looks each word up once, and then decides. The memoised script's caches are full by the
    second run, so it stands beside deciding alone.
    """
    wordnet, _ = open_nltk(data / "wordnet-3.0", data / "wordnet-ic" / "ic-bnc-resnik-add1.dat")
    peers = [on_nltk(wordnet, remember) for remember in (lambda function: function, cache)]
    print("| System | Instances | Look-ups | Deciding | NLTK | Ratio | NLTK memoised | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, part in (
        ("lesk", "ALL"),
        ("extended-lesk", "senseval2"),
        ("similarity", "semeval2007"),
    ):
        usages = from_contexts(open_benchmark(data / "all-words" / part, "en").instances, Reading())
        settings = {"frequencies": True} | ({"measure": "path"} if name == "similarity" else {})
        system, corpus = get_system(name, settings), next(iter(usages.values())).corpus
        sources = Sources(task=task_on(corpus), wordnet=data / "wordnet-3.0")
        asked = [(split_word(word), c) for word, u in usages.items() for c in near(u, system.reach)]
        learning = timed(partial(system.learn, usages, sources))
        ours = timed(partial(system.learn(usages, sources), usages))
        plain, memoised = (timed(partial(answer_all, peer[name], asked)) for peer in peers)
        print(
            f"| {name} | {len(asked):,} | {learning:.3f} | {ours:.3f} | {plain:.3f} "
            f"| {plain / (learning + ours):.1f}x | {memoised:.3f} | {memoised / ours:.1f}x |"
        )


def answer_all(choose: Callable, asked: list) -> list:
    return [choose(word, context) for word, context in asked]


def timed(job: Callable[[], object]) -> float:
    job()
    start = time.process_time()
    job()
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["seeds", "speed"])
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "seeds":
        seeds(arguments.data, seed=0)
    else:
        speed(arguments.data)
