"""The vocabulary of a corpus, at two levels.

A *type* is a form as written with its lemma and word class: `Banks`/`bank`/n. A *word* is a lemma
with its case folded: `bank`. Tokens point to types, and types to words.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute

from wsi.corpus.documents import word_class
from wsi.corpus.text import pos_tagger
from wsi.corpus.text.language import FirstAnalysis, Language, plain_spelling
from wsi.corpus.text.pos_tagger import CLASS_OF_TAG, TAGS, TAGS_OF_CLASS, bits
from wsi.corpus.text.scanner import Numbering
from wsi.corpus.text.tokens import IS_ADDRESS
from wsi.runtime.compiled import compiled
from wsi.runtime.tasks import run_tasks

# A type's key is its form in UTF-8, or its form, lemma and tag with this byte between them.
SEPARATOR = b"\xff"
_TASK = 20_000  # Types that one task lemmatises. A core does some 200,000 a second.
_LONG_JOB = 250_000  # Fewer types are not worth starting worker processes for.
_SHARD = 1 << 21  # Tokens that are tagged at a time.
_SIMPLE_ASCII = r"^[ -HJ-~]*$"  # ASCII, without the I that Turkish folds in its own way.

CONTENT, FUNCTION, NUMBER, PUNCTUATION = range(4)  # The kinds of word.
SENTENCE_ENDS = ".!?。！？।؟։"


def lemmatised(
    keys: Numbering, counts: np.ndarray, index: Path, language: Language, jobs: int | None
) -> pl.DataFrame:
    """Tag and lemmatise the types of a new index, and return their form, lemma, pos and count.

    Tagging splits a type that occurs with several tags, and so rewrites the index's tokens.

    Args:
        keys: The types as the writer numbered them: see `SEPARATOR`.
        counts: How often each occurs.
        index: The folder in which the tokens and passages are written.
        language: Supplies the tagger and the lemmas.
        jobs: How many cores to use.
    """
    types = _decode_types(keys).with_columns(count=counts)
    if language.has_tagger and ((types["lemma"] == "") | (types["pos"] == "")).any():
        types = _split_types_by_tag(types, index, jobs)
    else:
        types = types.with_columns(tag=pl.lit(None, pl.String))
    lemmas = types["lemma"].clone()
    if "plain" in types.columns and not language.own_forms:
        lemmas = types.select(_lemma_without_lookup()).to_series()
    rows = (lemmas == "").arg_true()
    slices = types[rows].select("form", "tag").iter_slices(_TASK)
    task = partial(_lemmas, language)
    is_long = len(rows) > _LONG_JOB
    found = run_tasks(task, slices, jobs, on="processes") if is_long else map(task, slices)
    lemmas.scatter(rows, pl.Series([lemma for part in found for lemma in part], dtype=pl.String))
    return types.with_columns(lemma=lemmas).select("form", "lemma", "pos", "count")


def folded(words: pl.Series, language: Language) -> pl.Series:
    """Apply `Language.fold` to a series of words."""
    rows = (~words.str.contains(_SIMPLE_ASCII)).arg_true()
    others = pl.Series(list(map(language.fold, words[rows])), dtype=pl.String)
    return words.str.to_lowercase().scatter(rows, others)


def _lemmas(language: Language, types: pl.DataFrame) -> list[str]:
    return [language.lemma(form, tag) for form, tag in types.iter_rows()]


def _decode_types(keys: Numbering) -> pl.DataFrame:
    """Return the types' form, lemma, tag and pos, which are empty where the corpus gives none."""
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


def _lemma_without_lookup() -> pl.Expr:
    """Make rare names and numbers, which are most types, their own lemmas."""
    form, lemma = pl.col("form"), pl.col("lemma")
    is_known = form.str.to_lowercase().is_in(pos_tagger.english_tagger().lexicon["form"].implode())
    is_evident = pl.col("tag").is_in(["NNP", "CD"]) & form.str.contains(r"^[\w.,]+$") & ~is_known
    return (
        pl.when((lemma == "") & is_evident & (form == pl.col("plain"))).then(form).otherwise(lemma)
    )


def _split_types_by_tag(types: pl.DataFrame, index: Path, jobs: int | None) -> pl.DataFrame:
    """Tag the index's tokens, make a type of each pair of type and tag, and renumber the tokens."""
    tagger = pos_tagger.english_tagger()
    rows = (~types["form"].str.contains("^[ -~]*$")).arg_true()
    spellings = pl.Series(list(map(plain_spelling, types["form"][rows])), dtype=pl.String)
    types = types.with_columns(plain=types["form"].clone().scatter(rows, spellings))
    described = tagger.describe(types["plain"])
    allowed = described[:-1, pos_tagger.ALLOWED]
    allowed[:] = _restrict_to_corpus_tags(allowed, types)

    capacity = int(np.bitwise_count(allowed).sum())
    first_of_type, count = np.full(len(types), -1, np.int32), 0
    tagged_types = np.zeros((capacity, 4), np.int64)  # As in `_renumber`.

    def tag(passages: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        start, size = int(passages[0]), int(passages[-1] - passages[0])
        tokens = np.fromfile(index / "tokens.bin", np.int32, size, offset=4 * start)
        return start, tokens, tagger.tag(tokens, passages - start, described)

    with (index / "tokens.bin").open("r+b") as file:
        for start, tokens, tags in run_tasks(tag, _passage_shards(index), jobs):
            count = _renumber(tokens, tags, first_of_type, tagged_types, count)
            file.seek(4 * start)
            file.write(tokens.data)
    source, tags, counts, _ = tagged_types[:count].T
    ours, pos = pl.Series(TAGS).gather(tags), pl.col("pos")
    return types[source].with_columns(
        tag=ours,
        count=counts,
        pos=pl.when(pos == "").then(ours.replace_strict(CLASS_OF_TAG)).otherwise(pos),
    )


def _restrict_to_corpus_tags(allowed: np.ndarray, types: pl.DataFrame) -> np.ndarray:
    """Narrow each type's allowed tags to the corpus's own, so the tagger only adds detail."""
    of_class = {pos: bits(*tags) for pos, tags in TAGS_OF_CLASS.items() if pos != "x"}
    wanted = types["pos"].replace_strict(of_class, default=0).to_numpy()
    plainest = wanted & -wanted
    allowed = np.where(wanted == 0, allowed, np.where(allowed & wanted, allowed & wanted, plainest))
    same = {tag: bits(tag) for tag in ("NNS", "VB", "VBD", "VBN", "VBG", "VBZ")}
    exact = types["tag"].replace_strict(same, default=0).to_numpy()
    return np.where(exact, exact, allowed)


def _passage_shards(index: Path) -> Iterator[np.ndarray]:
    """Yield, for each shard, the first token of its passages and the token after the last."""
    starts = np.array(np.memmap(index / "passages.bin", np.int64, "r")[::5])
    cuts = np.unique([*np.searchsorted(starts, np.arange(0, starts[-1], _SHARD)), len(starts) - 1])
    return (starts[low : high + 1] for low, high in pairwise(cuts))


@compiled
def _renumber(
    tokens: np.ndarray,
    tags: np.ndarray,
    first_of_type: np.ndarray,
    tagged_types: np.ndarray,
    count: int,
) -> int:
    """Number each pair of a type and a tag as it appears, and return how many there now are.

    A row of `tagged_types` has the type, the tag, their count, and the type's next row or -1.
    """
    for at in range(len(tokens)):
        type_, tag = tokens[at], tags[at]
        row, previous = first_of_type[type_], -1
        while row >= 0 and tagged_types[row, 1] != tag:
            row, previous = tagged_types[row, 3], row
        if row < 0:
            row, count = count, count + 1
            tagged_types[row, 0], tagged_types[row, 1], tagged_types[row, 3] = type_, tag, -1
            if previous < 0:
                first_of_type[type_] = row
            else:
                tagged_types[previous, 3] = row
        tagged_types[row, 2] += 1
        tokens[at] = row
    return count


def indices_of(words: pl.Series, among: pl.Series) -> np.ndarray:
    """Return each word's index in the list `among`, or -1 if it is not there."""
    return words.replace_strict(among, np.arange(len(among)), default=-1).to_numpy()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The types and the words of a corpus, with their columns as arrays for quick look-up."""

    types: pl.DataFrame  # form, folded_form, lemma, pos, count, word (a row of `words`)
    words: pl.DataFrame  # word, label (its usual spelling), count, kind; most frequent first

    @cached_property
    def word_of_type(self) -> np.ndarray:
        """Each type's row in `words`."""
        return self.types["word"].to_numpy()

    @cached_property
    def pos_of_type(self) -> np.ndarray:
        """Each type's word class: n, v, a, r, x for any other, or empty if it is untagged."""
        classes = ["", *"nvarx"]
        return np.array(classes)[self.types["pos"].cast(pl.Enum(classes)).to_physical().to_numpy()]

    @cached_property
    def form_bytes(self) -> np.ndarray:
        """The length of each type's form in UTF-8."""
        return self.types["form"].str.len_bytes().to_numpy()

    @cached_property
    def folded_forms(self) -> pl.Series:
        """Each type's form as `Language.fold` writes it. Format 1 has no such column."""
        if "folded_form" in self.types.columns:
            return self.types["folded_form"]
        return folded(self.types["form"], FirstAnalysis())

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each word's kind: `CONTENT`, `FUNCTION`, `NUMBER` or `PUNCTUATION`."""
        return self.words["kind"].to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each word occurs."""
        return self.words["count"].to_numpy()

    @cached_property
    def ends_sentence(self) -> np.ndarray:
        """Whether each word is a sign that ends a sentence."""
        return self.words["word"].is_in(list(SENTENCE_ENDS)).to_numpy()

    @cached_property
    def is_tagged(self) -> bool:
        """Whether any type has a part of speech."""
        return bool((self.types["pos"] != "").any())

    def indices_in(self, words: pl.Series) -> np.ndarray:
        """Return each word's index in another list of words, or -1.

        An extra -1 at the end makes the padding of a window, which is -1, map to itself.
        """
        return np.append(indices_of(self.words["word"], words), -1).astype(np.int32)

    def save(self, folder: Path) -> None:
        """Write both tables to an index's folder."""
        self.types.write_parquet(folder / "types.parquet", compression="lz4")
        self.words.write_parquet(folder / "words.parquet", compression="lz4")

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        """Read the vocabulary from an index's folder."""
        tables = ((folder / f"{name}.parquet").read_bytes() for name in ("types", "words"))
        return cls(*map(pl.read_parquet, tables))

    @classmethod
    def build(cls, types: pl.DataFrame, language: Language) -> "Vocabulary":
        """Group types into words. `types` has the columns form, lemma, pos and count."""
        spellings = {"folded_form": "form", "folded": "lemma"}
        types = types.with_columns(**{n: folded(types[c], language) for n, c in spellings.items()})
        return cls(*_group_into_words(types, language))


def _group_into_words(types: pl.DataFrame, language: Language) -> tuple[pl.DataFrame, pl.DataFrame]:
    form, lemma, count = pl.col("form"), pl.col("lemma"), pl.col("count")
    words = (
        types.with_columns(
            is_lemma=form.str.to_lowercase() == lemma.str.to_lowercase(),
            is_closed=(pl.col("pos") == "x") | _is_closed_form(language),
        )
        .group_by(word="folded")
        .agg(
            *(column.get(count.arg_max()) for column in (form, lemma)),
            *((count * pl.col(flag)).sum().alias(flag) for flag in ("is_lemma", "is_closed")),
            count.sum(),
        )
        .sort("count", "word", descending=[True, False])
    )
    # If the corpus hardly ever has the lemma ("geminus" for "Gemini"), a form is the label.
    is_unused = (pl.col("is_lemma") * 50 < count) & (count >= 50)
    words = words.with_columns(label=pl.when(is_unused).then(form).otherwise(lemma))
    words = words.select("word", "label", "count", kind=_word_kind(language).cast(pl.Int8))
    rows = words.select(folded="word", word=pl.int_range(pl.len(), dtype=pl.Int32))
    return types.join(rows, "folded", maintain_order="left").drop("folded"), words


def _is_closed_form(language: Language) -> pl.Expr:
    """Whether a type's form is a listed function word, or a web or e-mail address."""
    if isinstance(language, FirstAnalysis):
        return pl.lit(False)
    form = pl.col("folded_form")
    # The English list holds lemmas too, and "less" must not make "little" a function word.
    listed = (
        [] if language.has_tagger and not language.own_function_words else language.function_words()
    )
    return form.is_in(list(listed)) | form.str.contains(IS_ADDRESS)


def _word_kind(language: Language) -> pl.Expr:
    word, label, count = pl.col("word"), pl.col("label"), pl.col("count")
    if listed := language.function_words():
        is_function = word.is_in(listed)
    else:  # Without a list, function words are the short ones at the top of the Zipf curve.
        is_function = (pl.int_range(pl.len()) < 120) & (count > count.sum() / 1000)
        is_function &= word.str.len_chars() <= 5
    is_fragment = word.str.contains(r"^[\p{Latin}\p{Cyrillic}\p{Greek}]$|_\d") | (
        label.str.contains("^[A-Za-z][a-z]$")
    )
    return (
        pl.when(~word.str.contains(r"[\p{L}\p{Nd}]"))
        .then(PUNCTUATION)
        .when(word.str.contains(r"^\W*\p{N}"))
        .then(NUMBER)
        .when(is_function | is_fragment | (pl.col("is_closed") * 2 > count))
        .then(FUNCTION)
        .otherwise(CONTENT)
    )
