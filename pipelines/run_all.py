"""The tour: from text to contexts, vectors and senses by five methods, scores and WordNet.

    python pipelines/run_all.py [CORPUS ...] [-w WORD]... [-o FOLDER]

Without arguments it studies three words of the sample. Each stage leaves its result in the folder.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl

import wsi

METHODS = ["em", "agglomerative", "cbc", "hyperlex", "mcl"]
SAMPLE_WORDS = ["apollo", "court", "plant"]
MOST_USAGES = 2000


def contexts(corpus, words, folder):
    """Each word's usages, with the text to their left and right."""
    found = {word: wsi.find_usages(corpus, word, sample=MOST_USAGES) for word in words}
    found = {word: usages for word, usages in found.items() if len(usages)}
    if not found:
        raise wsi.WsiError(f"The corpus has none of the words {', '.join(words)}. Name others.")
    pl.concat(found.values(), how="diagonal_relaxed").write_parquet(folder / "contexts.parquet")
    for word, usages in found.items():
        print(f"{wsi.plain(word)}: {len(usages):,} usages")
    return found


def vectors(corpus, found, folder):
    """A row for each usage: which words it has, and the sum of those words' vectors."""
    for name, encoder in {
        "first-order": wsi.FirstOrder(),
        "second-order": wsi.SecondOrder(),
    }.items():
        matrices = [wsi.usage_vectors(corpus, w, encoder, sample=MOST_USAGES) for w in found]
        np.savez_compressed(folder / f"{name}.npz", *matrices)
        print(f"{name}: " + ", ".join(f"{len(m)} x {m.shape[1]}" for m in matrices))


def senses(corpus, words, folder):
    """A run for each method, which `wsi show`, `wsi tag` and `wsi graph` open."""
    runs = {method: wsi.induce(corpus, words, method=method) for method in METHODS}
    for method, inventory in runs.items():
        inventory.save(folder / method)
    for word in runs[METHODS[0]]:
        print(f"\n{wsi.plain(word)}")
        for method, inventory in runs.items():
            for number, sense in enumerate(inventory[word]):
                keywords = wsi.plain(", ".join(sense.keywords[:7]))
                print(f"  {'' if number else method:14}{sense.share:4.0%}  {keywords}")
    return runs


def graphs(runs, folder):
    """The first word's committees, spanning tree and co-occurrence graph."""
    for method in ("cbc", "hyperlex", "mcl"):
        graph = runs[method].graph(next(iter(runs[method])))
        (folder / f"{method}.graphml").write_text(wsi.graph_text(graph), "utf-8")
        print(f"{method}: {len(graph)} nodes, {graph.number_of_edges()} edges")


def scores(corpus, folder):
    """Pseudowords need no labels, so any corpus that is large enough can score the methods."""
    try:
        study = wsi.evaluate(methods=METHODS, corpus=corpus)
    except wsi.WsiError as error:
        print(f"No scores. {error}")
        return
    study.save(folder / "scores")
    for table in wsi.tabulate(study):
        table.print()


def wordnet(corpus, inventory, folder):
    """Each sense's WordNet sense, and each word's predominant one."""
    try:
        lexicon = wsi.Lexicon.open()
        mapped = wsi.map_senses(inventory, wordnet=lexicon)
        rankings = wsi.rank(corpus, list(mapped), wordnet=lexicon)
    except wsi.WsiError as error:
        print(f"No mapping or ranking. {wsi.plain(str(error))}")
        return
    mapped.save(folder / "mapped")
    (folder / "ranking.json").write_text(json.dumps(rankings.as_json()), "utf-8")
    print(mapped)
    for word, ranking in rankings.items():
        print(wsi.plain(f"Predominant sense of {word}: {ranking.senses[0]}"))


def main(sources, words, output):
    if sources and not words:
        raise wsi.WsiError("Name the words to study in your corpus, as in: -w bank -w plant")
    words = list(dict.fromkeys(words or SAMPLE_WORDS))
    saved_runs = [output / name for name in (*METHODS, "mapped")]
    for run in filter(Path.exists, saved_runs):
        if wsi.load(run).history.edits:
            raise wsi.WsiError(f"The run {run} holds edits that would be lost. Give another -o.")
    with wsi.output_folder(output, "tour") as folder:
        corpus = wsi.Corpus.open(*sources) if sources else wsi.Corpus.sample()
        print(f"1. Contexts in {wsi.plain(corpus.name)}, {corpus.tokens:,} tokens")
        found = contexts(corpus, words, folder)
        print("\n2. Vectors")
        vectors(corpus, found, folder)
        print("\n3. Senses")
        runs = senses(corpus, words, folder)
        print("\n4. Graphs")
        graphs(runs, folder)
        print("\n5. Scores")
        scores(corpus, folder)
        print("\n6. WordNet")
        wordnet(corpus, runs[METHODS[0]], folder)
    for run in saved_runs:
        if any(run.glob("*.html")):
            wsi.write_pages(wsi.load(run), run)
    print(f"\nThe results are in {output}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="*", metavar="CORPUS", help="default: the sample")
    parser.add_argument("-w", "--word", action="append", dest="words", help="repeatable")
    parser.add_argument("-o", "--output", type=Path, default=Path("outputs/run_all"))
    with wsi.exit_on_error():
        main(**vars(parser.parse_args()))
