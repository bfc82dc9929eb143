"""How well usages are found and tagged in raw English: python scripts/benchmark_usages.py

Recall and parts of speech are measured on `noad/`, and intruders against SemCor's lemmas. The
tagger was fitted on neither.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl

import wsi
from wsi.corpus.search import find
from wsi.corpus.sense_tagged import read_sense_tagged
from wsi.corpus.usages import Usages

CLASSES = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def usages_of(corpus: wsi.Corpus, words: list[str]) -> pl.DataFrame:
    found = list(find(corpus, list(map(wsi.Target, words))))
    first, last = (np.concatenate([getattr(m, end) for m in found]) for end in ("first", "last"))
    which = np.repeat(np.arange(len(words)), list(map(len, found)))
    return Usages(corpus, "", first, last).table_of(words, which)


def labelled_usages(data: Path) -> pl.DataFrame:
    """NOAD's labelled usages, with the `pos` that we give them, or null if they are not found."""
    gold = pl.read_csv(data / "noad/senses.tsv", separator="\t", quote_char=None).select(
        "document", "start", word="lemma", gold=pl.col("pos").replace_strict(CLASSES, default="x")
    )
    corpus = wsi.Corpus.open(data / "noad/documents.parquet")
    found = usages_of(corpus, gold["word"].unique().sort().to_list())
    return gold.join(found, ["word", "document", "start"], how="left")


def semcor_usages(data: Path, words: list[str] | None) -> pl.DataFrame:
    """What we find of these words, or of all with 20 labels, where SemCor gives a `lemma`.

    Its compounds and names are passed over: *bank* in *bank account* is no other word.
    """
    tokens = read_sense_tagged(data / "semcor").tokens
    size = pl.col("form").str.len_chars() + 1
    tokens = tokens.with_columns(start=(size.cum_sum() - size).over("sentence").cast(pl.Int64))
    texts = tokens.group_by("sentence", maintain_order=True).agg(text=pl.col("form").str.join(" "))
    is_name = pl.col("lemma").is_in(["person", "group", "location"]) & pl.col("form").str.contains(
        "^[A-Z]"
    )
    gold = tokens.drop_nulls("id").filter(
        ~is_name, pl.all_horizontal(pl.col("form", "lemma").str.contains(r"^[A-Za-z]+$"))
    )
    words = words or gold["lemma"].value_counts().filter(pl.col("count") >= 20)["lemma"].to_list()
    found = usages_of(wsi.Corpus.open(texts), sorted(words))
    return found.join(gold.select("sentence", "start", "lemma", gold="pos"), ["sentence", "start"])


def is_regular_form(usages: pl.DataFrame, wordnet: wsi.Lexicon) -> pl.Series:
    """Whether one of `word` and `lemma` is a regular form or a comparative of the other.

    WordNet has lemmas for many such forms (*years*, *larger*, *staining*, *fixed*), and SemCor
    uses them where NOAD gives the base. Homographs such as *left* and *opera* are none.
    """

    def is_form(form: str, base: str) -> bool:
        classes = "nvar" if form.endswith(("s", "ed", "ing")) else "ar"
        is_regular = form.endswith(("er", "est")) and form.startswith(base[:-1])
        return is_regular or any(base in wordnet.lemmas(form, pos) for pos in classes)

    pairs = usages.select("word", "lemma").rows()
    return pl.Series([is_form(lemma, word) or is_form(word, lemma) for word, lemma in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", type=int, default=0, help="List this many kinds of error.")
    errors, data = parser.parse_args().errors, Path(os.environ["WSI_DATA"])

    def list_errors(table: pl.DataFrame, *columns: str) -> None:
        kinds = table.group_by(*columns).len().sort("len", *columns, descending=True)
        if errors:
            print("  " + "; ".join(" ".join(map(str, row)) for row in kinds.head(errors).rows()))

    noad, is_found = labelled_usages(data), pl.col("target").is_not_null()
    losing = noad.group_by("word").agg(found=is_found.mean()).filter(pl.col("found") <= 0.9)
    print(f"noad: {noad.select(is_found.mean()).item():.2%} of {len(noad):,} usages found")
    print(f"noad: {len(losing)} words lose a tenth: {', '.join(sorted(losing['word']))}")
    list_errors(noad.filter(~is_found), "word", "gold")
    if "pos" in noad.columns:
        tagged = noad.filter(is_found)
        print(f"noad: {(tagged['pos'] == tagged['gold']).mean():.2%} of parts of speech right")
        list_errors(tagged.filter(pl.col("pos") != pl.col("gold")), "word", "gold", "pos")
    wordnet = wsi.Lexicon.open(data / "wordnet-3.0")
    for name, words in (("noad's words", list(set(noad["word"]))), ("all frequent words", None)):
        found = semcor_usages(data, words)
        other = found.filter(pl.col("word") != pl.col("lemma"))
        wrong = other.filter(~is_regular_form(other, wordnet))
        print(
            f"SemCor, {name}: of {len(found):,} usages, {len(wrong) / len(found):.2%} belong to "
            f"another word, and {len(other) / len(found):.2%} have another lemma"
        )
        list_errors(wrong, "word", "lemma")


if __name__ == "__main__":
    main()
