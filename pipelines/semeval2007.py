"""SemEval-2007 Task 2: our methods beside the participants.

    python pipelines/semeval2007.py [TASK_FOLDER] [--corpus BACKGROUND] [--systems KEYS_FOLDER]

Without the task's files, its protocol runs on pseudowords made from the corpus.
"""

import argparse
from pathlib import Path

import wsi

OUTPUT = Path("outputs/semeval2007")
METHODS = ["default", "em", "agglomerative", "kmeans"]
MEASURES = ["fscore", "purity", "entropy", "supervised_recall"]


def main(task: Path | None, background: str | None, systems: Path | None) -> None:
    corpus = wsi.Corpus.open(background) if background else None
    if task is None:
        print("No task folder was named, so these are pseudowords, not SemEval-2007's words.")
        corpus = corpus or wsi.Corpus.sample()
    benchmark = task or wsi.pseudoword_benchmark(corpus)

    # 1. Each method clusters every word's instances, and writes its key.
    study = wsi.evaluate(benchmark, METHODS, corpus=corpus, granularity="coarse")
    ours = study.save(OUTPUT / "keys")

    # 2. Our keys and the participants' are scored under one protocol.
    keys = {method: ours / f"{method}.key" for method in METHODS}
    if task:
        theirs = sorted((systems or task / "systems").glob("*.key"))
        keys |= {key.name: key for key in theirs}
    [table] = wsi.tabulate(wsi.score_keys(keys, benchmark, measures=MEASURES, mapping=True))
    (OUTPUT / "table.md").write_text(table.to_markdown(), "utf-8")
    table.print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", nargs="?", type=Path, help="the task's folder")
    parser.add_argument("--corpus", help="a background corpus")
    parser.add_argument("--systems", type=Path, help="participants' keys; default: TASK/systems")
    arguments = parser.parse_args()
    with wsi.exit_on_error():
        main(arguments.task, arguments.corpus, arguments.systems)
