"""The lemma and the part of speech of each type, as the last step of writing an index.

What the corpus gives is kept. The rest comes from the dictionary, form by form, or from the tagger
where the language has one. The tagger reads the whole index, and divides a type such as *left* into
one for each tag that it gets.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute

from wsi.corpus.documents import word_class
from wsi.corpus.language import Language
from wsi.corpus.numbering import Numbering
from wsi.corpus.text import pos_tagger
from wsi.corpus.text.pos_tagger import CLASS_OF_TAG, TAGS, TAGS_OF_CLASS, bits
from wsi.corpus.text.spelling import plain_spelling
from wsi.work.compiling import compiled
from wsi.work.tasks import distribute
from wsi.work.threads import ordered_map

# A type's key is its form in UTF-8, or its form, lemma and tag with this byte between them.
SEPARATOR = b"\xff"
_TASK, _LONG_JOB = 20_000, 250_000  # In types, of which a core lemmatises some 200,000 a second.
_SHARD = 1 << 21  # Tokens that are tagged at a time.
_IS_PLAIN = r"^[ -HJ-~]*$"  # ASCII, without the I that Turkish folds in its own way.


def lemmatised(
    keys: Numbering, counts: np.ndarray, index: Path, language: Language, jobs: int | None
) -> pl.DataFrame:
    """The types as form, lemma, pos and count. The tokens in the folder `index` point to them."""
    types = _as_given(keys).with_columns(count=counts)
    if language.has_tagger and ((types["lemma"] == "") | (types["pos"] == "")).any():
        types = _tagged(types, index, jobs)
    else:
        types = types.with_columns(tag=pl.lit(None, pl.String))
    lemmas = types["lemma"].clone()
    if "plain" in types.columns and not language.own_forms:
        lemmas = types.select(_evident_lemma()).to_series()
    rows = (lemmas == "").arg_true()
    shares = types[rows].select("form", "tag").iter_slices(_TASK)
    task = partial(_lemmas, language)
    is_long = len(rows) > _LONG_JOB
    found = distribute(task, shares, jobs, long=True) if is_long else map(task, shares)
    lemmas.scatter(rows, pl.Series([lemma for share in found for lemma in share], dtype=pl.String))
    return types.with_columns(lemma=lemmas).select("form", "lemma", "pos", "count")


def folded(words: pl.Series, language: Language) -> pl.Series:
    """`Language.fold` for many words."""
    rows = (~words.str.contains(_IS_PLAIN)).arg_true()
    others = pl.Series(list(map(language.fold, words[rows])), dtype=pl.String)
    return words.str.to_lowercase().scatter(rows, others)


def _lemmas(language: Language, types: pl.DataFrame) -> list[str]:
    return [language.lemma(form, tag) for form, tag in types.iter_rows()]


def _as_given(keys: Numbering) -> pl.DataFrame:
    """The columns form, lemma, tag and pos, which are empty where the corpus has none."""
    buffers = [None, pa.py_buffer(keys.offsets), pa.py_buffer(keys.content)]
    strings = pa.Array.from_buffers(pa.large_binary(), keys.count, buffers)
    parts = pl.Series(pyarrow.compute.split_pattern(strings, SEPARATOR))
    types = pl.DataFrame(
        {
            name: parts.list.get(place, null_on_oob=True).cast(pl.String).fill_null("")
            for place, name in enumerate(["form", "lemma", "tag"])
        }
    )
    classes = {tag: word_class(tag) for tag in types["tag"].unique()}
    return types.with_columns(pos=pl.col("tag").replace(classes))


def _evident_lemma() -> pl.Expr:
    """Most types are rare names and numbers, which need no look-up."""
    form, lemma = pl.col("form"), pl.col("lemma")
    is_known = form.str.to_lowercase().is_in(pos_tagger.english_tagger().lexicon["form"].implode())
    is_evident = pl.col("tag").is_in(["NNP", "CD"]) & form.str.contains(r"^[\w.,]+$") & ~is_known
    return (
        pl.when((lemma == "") & is_evident & (form == pl.col("plain"))).then(form).otherwise(lemma)
    )


def _tagged(types: pl.DataFrame, index: Path, jobs: int | None) -> pl.DataFrame:
    """Divide the types by the tagger's `tag`, and renumber the index's tokens."""
    tagger = pos_tagger.english_tagger()
    rows = (~types["form"].str.contains("^[ -~]*$")).arg_true()
    spellings = pl.Series(list(map(plain_spelling, types["form"][rows])), dtype=pl.String)
    types = types.with_columns(plain=types["form"].clone().scatter(rows, spellings))
    described = tagger.describe(types["plain"])
    allowed = described[:-1, pos_tagger.ALLOWED]
    allowed[:] = _agreeing_with_corpus(allowed, types)

    room = int(np.bitwise_count(allowed).sum())
    first_of_type, count = np.full(len(types), -1, np.int32), 0
    divided = np.zeros((room, 4), np.int64)  # As in `_renumber`.

    def tag(passages: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        start, size = int(passages[0]), int(passages[-1] - passages[0])
        tokens = np.fromfile(index / "tokens.bin", np.int32, size, offset=4 * start)
        return start, tokens, tagger.tag(tokens, passages - start, described)

    with (index / "tokens.bin").open("r+b") as file:
        for start, tokens, tags in ordered_map(tag, _shards(index), jobs):
            count = _renumber(tokens, tags, first_of_type, divided, count)
            file.seek(4 * start)
            file.write(tokens.data)
    source, tags, counts, _ = divided[:count].T
    ours, pos = pl.Series(TAGS).gather(tags), pl.col("pos")
    return types[source].with_columns(
        tag=ours,
        count=counts,
        pos=pl.when(pos == "").then(ours.replace_strict(CLASS_OF_TAG)).otherwise(pos),
    )


def _agreeing_with_corpus(allowed: np.ndarray, types: pl.DataFrame) -> np.ndarray:
    """Where the corpus has tags, the tagger only adds the detail that a lemma needs."""
    of_class = {pos: bits(*tags) for pos, tags in TAGS_OF_CLASS.items() if pos != "x"}
    wanted = types["pos"].replace_strict(of_class, default=0).to_numpy()
    plainest = wanted & -wanted
    allowed = np.where(wanted == 0, allowed, np.where(allowed & wanted, allowed & wanted, plainest))
    same = {tag: bits(tag) for tag in ("NNS", "VB", "VBD", "VBN", "VBG", "VBZ")}
    exact = types["tag"].replace_strict(same, default=0).to_numpy()
    return np.where(exact, exact, allowed)


def _shards(index: Path) -> Iterator[np.ndarray]:
    """The first tokens of some passages, and the token after them."""
    starts = np.array(np.memmap(index / "passages.bin", np.int64, "r")[::5])
    cuts = np.unique([*np.searchsorted(starts, np.arange(0, starts[-1], _SHARD)), len(starts) - 1])
    return (starts[low : high + 1] for low, high in pairwise(cuts))


@compiled
def _renumber(
    tokens: np.ndarray, tags: np.ndarray, first_of_type: np.ndarray, divided: np.ndarray, count: int
) -> int:
    """Number each pair of a type and a tag as it appears, and return how many there now are.

    A row of `divided` has the type, the tag, their count, and the type's next row or -1.
    """
    for at in range(len(tokens)):
        type_, tag = tokens[at], tags[at]
        row, previous = first_of_type[type_], -1
        while row >= 0 and divided[row, 1] != tag:
            row, previous = divided[row, 3], row
        if row < 0:
            row, count = count, count + 1
            divided[row, 0], divided[row, 1], divided[row, 3] = type_, tag, -1
            if previous < 0:
                first_of_type[type_] = row
            else:
                divided[previous, 3] = row
        divided[row, 2] += 1
        tokens[at] = row
    return count
