"""Induce some words' senses, map them onto WordNet, and list what either side lacks.

python pipelines/map_to_wordnet.py [CORPUS] [-w WORD]... [--labels PATH] [--wordnet DIR] [-o DIR]
"""

import argparse
import sys
from pathlib import Path

import polars as pl

import wsi

SAMPLE_WORDS = ["apollo", "state", "field", "power", "star", "plant"]


def candidates(inventory: wsi.Inventory) -> pl.DataFrame:
    """A row for each induced sense and candidate, and one for each sense that only WordNet has."""
    rows = []
    for word, entry in inventory.items():
        for sense in entry:
            status = "possibly new" if sense.possibly_new else "mapped"
            found = [(c.key, c.score, c.meaning) for c in sense.wordnet[:3]] or [(None,) * 3]
            rows += [(word, sense.id, status, *candidate) for candidate in found]
        rows += [(word, None, "not found", c.key, None, c.meaning) for c in entry.unattested or ()]
    columns = ["word", "sense", "status", "key", "score", "meaning"]
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="default: the sample")
    parser.add_argument("-w", "--word", action="append", help="repeatable")
    parser.add_argument("--labels", help="SemCor, or other text labelled with sense keys")
    parser.add_argument("--wordnet", help="WordNet's folder")
    parser.add_argument("-o", "--output", type=Path, default=Path("outputs/map_to_wordnet"))
    given = parser.parse_args()

    lexicon = wsi.Lexicon.open(given.wordnet)
    inventory = wsi.induce(given.corpus, given.word or (None if given.corpus else SAMPLE_WORDS))
    mapped = wsi.map_senses(inventory, wordnet=lexicon, labels=given.labels)
    run = mapped.save(given.output)
    draft = run / "candidates.draft"  # So that an interruption leaves no half-written table.
    candidates(mapped).write_parquet(draft)
    draft.replace(run / "candidates.parquet")
    wsi.write_pages(mapped, run)
    print(mapped)
    print(f"Saved the mapped run and candidates.parquet in {run}", file=sys.stderr)


if __name__ == "__main__":
    with wsi.exit_on_error():
        main()
