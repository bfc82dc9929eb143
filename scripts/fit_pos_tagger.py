"""Fit the English part-of-speech tagger: python scripts/fit_pos_tagger.py --teacher en_core_web_lg

A spaCy model tags raw text from $WSI_DATA, and our tagger learns to give the same tags. No gold
label is used. WordNet adds the parts of speech that a rarer word may have. Neither `noad/` nor
`semcor/` is read, so `benchmark_usages.py` measures on text that the tagger has not seen.
"""

import argparse
import os
import re
from pathlib import Path

import numpy as np
import polars as pl

import wsi
from wsi.corpus.text import pos_tagger, scanner
from wsi.corpus.text.english import irregular_forms
from wsi.corpus.text.language import Language, plain_spelling
from wsi.corpus.text.pos_tagger import (
    ALLOWED,
    FEATURES,
    HASH_BITS,
    TAGS,
    TAGS_OF_CLASS,
    WIDTH,
    PosTagger,
    bits,
    tag_passages,
)
from wsi.corpus.text.tokens import token_spans
from wsi.runtime.compiled import compiled

DATA = Path(os.environ["WSI_DATA"])
PARAGRAPHS = 40_000
EPOCHS, RATE, L1, WEIGHT_STEP = 3, 0.15, 1.5, 1 / 10
OUR_TAGS = {tag: tag for tag in TAGS} | {"VBP": "VB", "JJS": "JJR", "RBS": "RBR", "FW": "NN"}
OUR_TAGS |= dict.fromkeys(["PRP$", "POS", "PDT", "WP$"], "DT")
OUR_TAGS |= {"WDT": "WP", "WRB": "WP", "EX": "PRP", "AFX": "JJ"}
INFLECTED = ("NNS", "VBZ", "VBD", "VBN", "VBG", "JJR", "RBR")
UNINFLECTED = ("NN", "VB", "JJ", "RB", "MD")


def texts() -> dict[str, list[str]]:
    """Encyclopedia articles, news, and WordNet's examples, which are closer to speech."""
    articles = pl.concat(pl.read_parquet(DATA / f"wikipedia/part-{n}.parquet") for n in (0, 1))
    paragraphs = articles["text"].str.split("\n").explode()
    news = (pl.read_ndjson(file)["text"] for file in sorted(DATA.glob("domains/*.jsonl")))
    glosses = "".join(file.read_text() for file in sorted(DATA.glob("wordnet-3.0/data.*")))
    return {
        "wiki": list(paragraphs.filter(paragraphs.str.len_chars() > 20).sample(PARAGRAPHS, seed=0)),
        "domains": list(pl.concat(news)),
        "wn": re.findall(r'"([^"\n]+)"', glosses),
    }


def taught(teacher: str, folder: Path) -> pl.DataFrame:
    """The texts with the teacher's `starts` and `tags`. They are kept in the folder."""
    import spacy

    folder.mkdir(parents=True, exist_ok=True)
    tables = []
    for name, some in texts().items():
        if not (file := folder / f"{name}.parquet").exists():
            analyses = spacy.load(teacher, enable=["tok2vec", "tagger"]).pipe(some, batch_size=64)
            rows = [(d.text, [t.idx for t in d], [t.tag_ for t in d]) for d in analyses]
            pl.DataFrame(rows, ["text", "starts", "tags"], orient="row").write_parquet(file)
        tables.append(pl.read_parquet(file))
    return pl.concat(tables)


def our_tokens(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each of our tokens, with the tag of the teacher's token in which it starts."""
    data = np.frombuffer("".join(text + "\n" for text in table["text"]).encode(), np.uint8)
    bounds = np.cumsum([0, *(table["text"].str.len_bytes() + 1)])
    starts, ends = token_spans(data, bounds, Language("und"))  # No dictionary.
    characters = np.cumsum(data & 0xC0 != 0x80) - 1
    theirs = (
        table.with_columns(origin=characters[bounds[:-1]]).explode("starts", "tags").drop_nulls()
    )
    which = np.searchsorted(theirs["starts"] + theirs["origin"], characters[starts], "right") - 1
    forms = pl.Series(scanner.strings(data, starts, ends))
    tags = theirs["tags"].replace_strict(OUR_TAGS, default="SYM").gather(which)
    is_word = pl.col("form").str.contains(r"[\p{L}\d]")
    return pl.DataFrame(
        {
            "passage": np.searchsorted(bounds, starts, "right"),
            "form": forms.replace({form: plain_spelling(form) for form in forms.unique()}),
            "tag": tags,
        }
    ).with_columns(tag=pl.when(is_word).then("tag").otherwise(pl.lit("SYM")))


def with_one_closed_tag(tokens: pl.DataFrame) -> pl.DataFrame:
    """Whether "to" or "that" is one function word or another matters to nobody, and costs time."""
    tag, form = pl.col("tag"), pl.col("form").str.to_lowercase().alias("lower")
    is_closed = tag.is_in(TAGS_OF_CLASS["x"])
    counts = tokens.filter(is_closed).group_by(form, "tag").len().sort("len", "tag")
    commonest = dict(counts.select("lower", "tag").rows())
    return tokens.with_columns(tag=pl.when(is_closed).then(form.replace(commonest)).otherwise(tag))


def possible_tags(wordnet: wsi.Lexicon, form: str, common: set[tuple[str, str]]) -> set[str]:
    """The tags that WordNet's lemmas admit."""
    found = set()
    for pos, tag in (("n", "NN"), ("v", "VB"), ("a", "JJ"), ("r", "RB")):
        for lemma in wordnet.lemmas(form, pos):
            if (lemma, pos) not in common:
                continue
            if lemma == form:
                found.add(tag)
            elif pos == "v":
                found |= {"s": {"VBZ"}, "g": {"VBG"}}.get(form[-1], {"VBD", "VBN"})
            else:
                found.add(tag + ("S" if pos == "n" else "R"))
    return found


def lexicon_of(tokens: pl.DataFrame) -> pl.DataFrame:
    wordnet = wsi.Lexicon.open(DATA / "wordnet-3.0")
    common = set(wordnet.senses.filter(~wordnet.is_name).select("lemma", "pos").rows())
    table = tokens.with_columns(pl.col("form").str.to_lowercase(), written="form")
    irregular = irregular_forms()
    counts: dict[str, dict[str, int]] = {form: {} for form in irregular}
    for form, tag, count in table.group_by("form", "tag").len().sort("form", "tag").rows():
        counts.setdefault(form, {})[tag] = count
    in_lower_case = dict(
        table.filter(pl.col("form") == pl.col("written"))["form"].value_counts().rows()
    )
    rows = []
    for form, seen in counts.items():
        total, lower = sum(seen.values()), in_lower_case.get(form, 0)
        possible = possible_tags(wordnet, form, common) if form.isalpha() else set()
        least = 0 if form in irregular else 2 if possible else 50 if form[0].isdigit() else 8
        if total < least or not (total or possible):
            continue
        own = {tag: count for tag, count in seen.items() if not tag.startswith("NNP")}
        size = sum(own.values())
        tags = possible | {
            t for t, n in own.items() if n >= max(2, size / (50 if possible else 200))
        }
        if size > 1000 and form not in irregular:  # A frequent word has shown what it can be.
            tags = {tag for tag in tags if own.get(tag, 0) >= size / 2000}
        is_capitalised = lower < total / (2 if seen.get("JJ", 0) > total / 2 else 20)
        if is_capitalised or not tags:
            tags |= {"NNS" if seen.get("NNPS", 0) > total / 4 else "NN"}
        ranked = sorted(seen if is_capitalised else own or seen, key=lambda tag: -seen[tag])
        frequent = [tag for tag in ranked[:3] if seen[tag] > seen[ranked[0]] / 20]
        ranked = ranked or sorted(tags)[-1:]
        inflections = [tag for tag in INFLECTED if tag in tags]
        entries = own_tags(form, own, possible, counts.get(form + "s", {}).get("NNS", 0))
        is_name = is_capitalised and seen.get("NNPS", 0) < total / 2
        is_name |= "NNS" not in tags and seen.get("NNP", 0) > total / 2  # "United"
        if is_name or entries & {"NN", "JJ"}:
            entries.add("NNP")
        rows.append(
            {
                "form": form,
                "count": total,
                "tags": bits(*tags),
                "usual": TAGS.index(ranked[0]),
                "ambiguity_class": " ".join(frequent[:1] + sorted(frequent[1:])),
                "inflection": max(inflections, key=lambda tag: own.get(tag, 0), default=""),
                "base_tags": bits(*(tags | possible) & set(UNINFLECTED)),
                "own_tags": bits(*entries),
                "is_capitalised": is_capitalised,
            }
        )
    lexicon = pl.DataFrame(rows).sort("count", "form", descending=[True, False]).drop("count")
    return lexicon.with_columns(
        pl.col("ambiguity_class").rank("dense").cast(pl.Int16),
        pl.col("tags", "base_tags", "own_tags").cast(pl.Int32),
        pl.col("usual").cast(pl.Int8),
    )


def own_tags(form: str, seen: dict[str, int], possible: set[str], plurals: int) -> set[str]:
    """The tags under which a dictionary would give the form an entry of its own.

    The noun "meeting" has one. The noun "selling" only names the verb's action, and has none.
    """
    if not possible & set(INFLECTED):
        return {tag for tag in UNINFLECTED if tag in seen or tag in possible}
    own = {tag for tag in UNINFLECTED if tag in seen and tag in possible} | possible & {"VB"}
    nouns, total = seen.get("NN", 0), sum(seen.values())
    if possible & {"JJR", "RBR"} or seen.get("JJ", 0) < total / 5:
        own -= {"JJ", "RB"}
    if form.endswith("ing"):
        is_noun = plurals >= max(2, nouns / 5) or nouns > 0.95 * (total + 1)
    else:
        is_noun = not re.search("[^s]s$", form) or nouns > total / 10
    return own if is_noun else own - {"NN"}


def in_other_cases(tokens: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Some passages lose their capitals or get more, as in real corpora."""
    lots = np.random.default_rng(seed).random(tokens["passage"].max() + 1)[tokens["passage"]]
    form, lot = pl.col("form"), pl.Series(lots)
    return tokens.with_columns(
        form=pl.when(lot < 0.06)
        .then(form.str.to_lowercase())
        .when(lot < 0.07)
        .then(form.str.to_uppercase())
        .when((lot < 0.5) & (pl.col("passage") != pl.col("passage").shift()))
        .then(form.str.head(1).str.to_uppercase() + form.str.slice(1))
        .otherwise(form)
    )


def fit(tokens: pl.DataFrame, lexicon: pl.DataFrame) -> np.ndarray:
    """The weights as tags by features, rounded so that most are zero."""
    weights, sums, squares = np.zeros((3, 1 << HASH_BITS, WIDTH), np.float32)
    passages = np.append(np.unique(tokens["passage"], return_index=True)[1], len(tokens))
    gold = tokens["tag"].replace_strict(TAGS, range(len(TAGS))).to_numpy()
    for epoch in range(EPOCHS):
        random = np.random.default_rng(epoch)
        forms = in_other_cases(tokens, epoch)["form"]
        # Some rare words are hidden, so that unknown ones are learnt too.
        is_known = (np.arange(len(lexicon)) < 8000) | (random.random(len(lexicon)) > 0.15)
        names = lexicon["form"].zip_with(pl.Series(is_known), lexicon["form"] + " ")
        types = PosTagger(lexicon.with_columns(names), weights).describe(forms.unique().sort())
        numbers = (forms.rank("dense") - 1).to_numpy().astype(np.int32)
        order = random.permutation(len(passages) - 1)
        errors = _learn(numbers, passages, order, types, gold, weights, sums, squares)
        print(f"Epoch {epoch + 1}: {errors / len(tokens):.2%} differ from the teacher", flush=True)
    return np.round(weights[:, : len(TAGS)].T / WEIGHT_STEP).clip(-127, 127).astype(np.int8)


@compiled
def _learn(tokens, passages, order, types, gold, weights, sums, squares):
    """One pass of dual averaging with AdaGrad steps (Duchi, Hazan and Singer 2011)."""
    errors = 0
    for passage in order:
        start, end = passages[passage], passages[passage + 1]
        own, right = tokens[start:end], gold[start:end]
        tags, rows = np.zeros(len(own), np.uint8), np.zeros((len(own) + 1, FEATURES), np.uint32)
        tag_passages(own, np.array([0, len(own)]), types, weights, tags, rows)
        errors += (tags != right).sum()
        for at in range(len(own)):
            allowed = types[own[at], ALLOWED]
            if not allowed & (allowed - 1) or not allowed >> right[at] & 1:
                continue
            choices = [tag for tag in range(len(TAGS)) if allowed >> tag & 1]
            scores = np.zeros(len(choices))
            for place, tag in enumerate(choices):
                for row in rows[at]:
                    scores[place] += weights[row, tag]
            odds = np.exp(scores - scores.max())
            for place, tag in enumerate(choices):
                gradient = odds[place] / odds.sum() - (tag == right[at])
                for row in rows[at]:
                    sums[row, tag] += gradient
                    squares[row, tag] += gradient**2
                    pull = np.sign(sums[row, tag]) * max(abs(sums[row, tag]) - L1, 0)
                    weights[row, tag] = -pull * RATE / np.sqrt(0.1 + squares[row, tag])
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", default="en_core_web_lg", help="A spaCy model.")
    parser.add_argument("--keep", type=Path, default=Path("outputs/teacher"), help="For its tags.")
    options = parser.parse_args()
    tokens = with_one_closed_tag(our_tokens(taught(options.teacher, options.keep)))
    lexicon = lexicon_of(tokens)
    weights = fit(tokens, lexicon)
    folder = Path(pos_tagger.__file__).with_name("english_tagger")
    folder.mkdir(exist_ok=True)
    lexicon.write_parquet(folder / "lexicon.parquet", compression_level=22, statistics=False)
    np.savez_compressed(folder / "weights.npz", weights=weights)
    print(f"{len(tokens):,} tokens, {len(lexicon):,} forms, {np.count_nonzero(weights):,} weights")


if __name__ == "__main__":
    main()
