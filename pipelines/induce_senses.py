"""From raw text to senses, one stage after another.

python pipelines/induce_senses.py [CORPUS] [-w WORD]... [--language en]
"""

import argparse
import json
from pathlib import Path

import wsi

OUTPUT = Path("outputs/induce_senses")


def main(source: str | None, words: list[str] | None, language: str | None) -> None:
    print("1. The corpus is tokenised and lemmatised once, into an index.")
    corpus = wsi.Corpus.open(source, language=language) if source else wsi.Corpus.sample()
    print(corpus, "in", corpus.folder)

    print("\n2. The word space gives each word a vector. It is cached with the index.")
    space = wsi.WordSpace.of(corpus)
    print(f"{len(space.words):,} words in {space.topics.shape[1]} dimensions")

    print("\n3. Each word's usages become vectors, and their clusters become senses.")
    inventory = wsi.induce(corpus, words or (None if source else ["apollo", "court", "plant"]))
    print(inventory)

    print("\n4. The run is saved. It needs no corpus from here on.")
    run = inventory.save(OUTPUT / "run")
    wsi.write_pages(inventory, run)
    (OUTPUT / "senses.json").write_text(json.dumps(inventory.as_json(), indent=1), "utf-8")
    print(run)

    print("\n5. The run tags text: here, every usage in the corpus.")
    tagged = OUTPUT / "tagged.parquet"
    tagged.unlink(missing_ok=True)  # It is of the run that has just been replaced.
    print(f"{wsi.load(run).tag_to_parquet(corpus, tagged):,} usages in {tagged}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="default: the sample")
    parser.add_argument("-w", "--word", action="append", help="default: frequent words")
    parser.add_argument("-l", "--language", help="default: en")
    arguments = parser.parse_args()
    with wsi.exit_on_error():
        main(arguments.corpus, arguments.word, arguments.language)
