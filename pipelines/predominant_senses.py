"""Rank words' WordNet senses in a corpus, and list those that another corpus ranks otherwise.

python pipelines/predominant_senses.py [CORPUS] [-w WORD]... [--against CORPUS] [--wordnet DIR]
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import polars as pl

import wsi

WORDS, SHOWN = 200, 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="default: the sample")
    parser.add_argument("-w", "--word", action="append", help=f"default: {WORDS} frequent ones")
    parser.add_argument("--against", help="a second corpus")
    parser.add_argument("--wordnet", help="WordNet's folder")
    parser.add_argument("-o", "--output", type=Path, default=Path("outputs/predominant_senses"))
    given = parser.parse_args()

    lexicon = wsi.Lexicon.open(given.wordnet)
    corpus = wsi.Corpus.open(given.corpus) if given.corpus else wsi.Corpus.sample()
    rankings = wsi.rank(corpus, given.word, top=WORDS, wordnet=lexicon)
    other = given.against and wsi.rank(given.against, list(rankings), wordnet=lexicon)
    shifts = rankings.shifts(other) if other else []

    senses = [
        {"word": word, **asdict(sense), "voters": ", ".join(ranking.voters.get(sense.key, ()))}
        for word, ranking in rankings.items()
        for sense in ranking.senses
    ]
    changes = [(shift.word, shift.first.key, shift.second.key, shift.distance) for shift in shifts]
    with wsi.output_folder(given.output, "ranking") as folder:
        pl.DataFrame(senses).write_parquet(folder / "senses.parquet")
        if given.against:
            columns = ["word", "here", "there", "distance"]
            pl.DataFrame(changes, columns, orient="row").write_parquet(folder / "shifts.parquet")
        (folder / "settings.json").write_text(json.dumps(rankings.settings), "utf-8")

    for word in list(rankings)[:SHOWN]:
        print(wsi.plain(f"{word}: {rankings[word].senses[0]}"))
    if given.against:
        print(f"\n{len(shifts)} of {len(rankings)} words have another leader in the other corpus.")
    for shift in shifts[:SHOWN]:
        print(wsi.plain(f"{shift.word}: {shift.first.key} here, {shift.second.key} there"))
    print(f"Saved the tables in {given.output}", file=sys.stderr)


if __name__ == "__main__":
    with wsi.exit_on_error():
        main()
