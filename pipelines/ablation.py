"""What each choice is worth: first- and second-order vectors, SVD sizes, windows, clusterers.

    python pipelines/ablation.py [BENCHMARK] [--corpus CORPUS] [--senses K]

Each row changes one thing in the first. Without a benchmark, it runs on pseudowords.
"""

import argparse
from functools import partial
from pathlib import Path

import wsi

OUTPUT = Path("outputs/ablation")
MEASURES = ["ari", "bcubed", "geometric_mean", "supervised_recall"]

METHODS = {
    "default": wsi.ContextMethod(),
    "first-order vectors": wsi.ContextMethod(wsi.FirstOrder()),
    "plain second-order vectors": wsi.ContextMethod(wsi.SecondOrder(common=0.33)),
    "contexts of 5 tokens": wsi.ContextMethod(wsi.SecondOrder(reach=5, common=0.33)),
    "EM": wsi.ContextMethod(clusterer=wsi.EM()),
    "k-means": wsi.ContextMethod(clusterer=wsi.KMeans()),
    "average link": wsi.ContextMethod(clusterer=wsi.Agglomerative()),
    "Ward": wsi.ContextMethod(clusterer=wsi.Agglomerative(linkage="ward")),
}
SPACES = {
    "no SVD": wsi.SpaceSettings(vectors="ppmi"),
    "SVD to 25": wsi.SpaceSettings(dimensions=25),
    "SVD to 300": wsi.SpaceSettings(dimensions=300),
    "word window of 2": wsi.SpaceSettings(window=2),
    "word window of 50": wsi.SpaceSettings(window=50),
}


def main(path: Path | None, source: str | None, senses: int | None) -> None:
    corpus = wsi.Corpus.open(source) if source else None
    if path is None:
        corpus = corpus or wsi.Corpus.sample()
    benchmark = path or wsi.pseudoword_benchmark(corpus)

    evaluate = partial(wsi.evaluate, benchmark, corpus=corpus, senses=senses)
    study = evaluate(METHODS)
    results = [row for row in study.results if not row.baseline]
    for name, space in SPACES.items():
        results.append(evaluate({name: "default"}, space=space).results[0])
    results += [row for row in study.results if row.method == "one cluster"]

    rows = [
        [
            row.method,
            f"{row.senses_per_word:.2f}",
            *(f"{100 * row.scores[m]:z.1f}" for m in MEASURES),
        ]
        for row in results
    ]
    table = wsi.Table(study.title, ["Change", "Senses", *MEASURES], rows, [study.signature])
    OUTPUT.mkdir(parents=True, exist_ok=True)
    (OUTPUT / "table.md").write_text(table.to_markdown(), "utf-8")
    table.print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", nargs="?", type=Path)
    parser.add_argument("--corpus", help="the background corpus; for pseudowords, their source")
    parser.add_argument("--senses", type=int, help="tell every method the number of senses")
    arguments = parser.parse_args()
    with wsi.exit_on_error():
        main(arguments.benchmark, arguments.corpus, arguments.senses)
