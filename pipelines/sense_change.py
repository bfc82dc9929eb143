"""How the senses of words differ between periods, genres or any other groups of documents.

python pipelines/sense_change.py [CORPUS --by FIELD] [-w WORD]... [--cut DATE]... [--language en]

The sample has no dates, so without a corpus its articles are compared with each other.
"""

import argparse
import json
from pathlib import Path

import wsi

OUTPUT = Path("outputs/sense_change")


def main(options: argparse.Namespace) -> None:
    print("1. One corpus holds all the groups, so that they share their senses.")
    if options.corpus:
        corpus = wsi.Corpus.open(options.corpus, language=options.language)
    else:
        corpus = wsi.Corpus.sample()
    print(corpus)

    print("\n2. Senses are induced for the words named, or for the most clearly ambiguous ones.")
    inventory = wsi.induce(corpus, options.word, top=None if options.word else options.top)
    print(", ".join(inventory), "in", inventory.save(OUTPUT / "run"))
    wsi.write_pages(inventory, OUTPUT / "run")

    print(f"\n3. The shares of each word's senses are compared by {options.by}.")
    comparison = wsi.compare(
        inventory,
        options.by,
        groups=options.group or (),
        cuts=options.cut or (),
        step=options.step,
        date_order=options.date_order,
    )
    tables = wsi.tabulate(comparison)
    tables[0].print()
    (OUTPUT / "change.md").write_text("\n".join(t.to_markdown() for t in tables), "utf-8")
    (OUTPUT / "change.json").write_text(json.dumps(comparison.as_json(), indent=1), "utf-8")

    print("\n4. The explorer plots the shares, and shows the usages behind them.")
    page = wsi.explore(inventory, comparison=comparison, fields=options.fields)
    print(page.save(OUTPUT / "change.html"))
    print("The page quotes lines. Its metadata:", wsi.plain(", ".join(page.fields)) or "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="default: the sample")
    parser.add_argument("--by", default="document", help="a metadata field, or folder")
    parser.add_argument("-w", "--word", action="append", help="default: ambiguous words")
    parser.add_argument("--top", type=int, default=20, help="how many ambiguous words")
    parser.add_argument("-g", "--group", action="append", help="only these values, in this order")
    parser.add_argument("--cut", action="append", help="start a period at this number or date")
    parser.add_argument("--date-order", help="dmy or mdy, for dates like 01/02/2020")
    parser.add_argument("--step", type=int, help="periods of this length")
    parser.add_argument("--fields", action="append", help="the metadata that the page holds")
    parser.add_argument("-l", "--language", help="default: en")
    with wsi.exit_on_error():
        main(parser.parse_args())
