"""Induction beside supervised and knowledge-based disambiguation, on the same data.

    python pipelines/compare_approaches.py [BENCHMARK] [--corpus BACKGROUND] [--wordnet DIR]

Knowledge-based systems need WordNet and real words. Without a benchmark the others run on
pseudowords made from the corpus, and the knowledge-based ones on a few usages of a real word.
"""

import argparse
from pathlib import Path

import wsi

OUTPUT = Path("outputs/compare_approaches")
WITH_TEXT_ALONE = ["default"]
WITH_LABELS = ["yarowsky", "naive-bayes", "svm"]
WITH_A_DICTIONARY = ["first-sense", "extended-lesk", "vector-lesk"]


def main(task: Path | None, background: str | None, wordnet: Path | None) -> None:
    corpus = wsi.Corpus.open(background) if background else None
    if task is None:
        corpus = corpus or wsi.Corpus.sample()
    try:
        wsi.Lexicon.open(wordnet)
        dictionary = WITH_A_DICTIONARY
    except wsi.WsiError as error:
        print(f"No knowledge-based systems. {error}")
        dictionary = []

    methods = WITH_TEXT_ALONE + WITH_LABELS + (dictionary if task else [])
    study = wsi.evaluate(
        task or wsi.pseudoword_benchmark(corpus), methods, corpus=corpus, wordnet=wordnet
    )
    study.save(OUTPUT / "keys")
    [table] = wsi.tabulate(study)
    (OUTPUT / "table.md").write_text(table.to_markdown(), "utf-8")
    table.print()

    if dictionary and task is None:
        print("\nNo dictionary has pseudowords. This is what one makes of a real word:")
        usages = wsi.disambiguate(None, "plant.n", wordnet=wordnet, reasons=True)
        usages.write_parquet(OUTPUT / "plant.parquet")
        wsi.print_concordance(usages.gather_every(25).iter_rows(named=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", nargs="?", type=Path)
    parser.add_argument("--corpus", help="a background corpus")
    parser.add_argument("--wordnet", type=Path, help="WordNet's folder")
    arguments = parser.parse_args()
    with wsi.exit_on_error():
        main(arguments.benchmark, arguments.corpus, arguments.wordnet)
