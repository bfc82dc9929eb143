"""A compiled part-of-speech tagger for English.

It goes from left to right, and decides only where its lexicon allows a form several tags. The
decision is a logistic regression over hashed features of five tokens and of the tags before.
`scripts/fit_pos_tagger.py` makes the lexicon and the weights.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import polars as pl

from wsi.runtime.compiled import compiled, inlined

# The Penn Treebank's tags, with some joined (JJR and RBR hold the superlatives), by word class.
TAGS_OF_CLASS = {
    "n": ("NN", "NNS", "NNP", "NNPS"),
    "v": ("VB", "VBZ", "VBD", "VBN", "VBG", "MD"),
    "a": ("JJ", "JJR"),
    "r": ("RB", "RBR"),
    "x": ("DT", "PRP", "WP", "IN", "TO", "RP", "CC", "CD", "UH", "SYM"),
}
TAGS = tuple(tag for tags in TAGS_OF_CLASS.values() for tag in tags)
CLASS_OF_TAG = {tag: pos for pos, tags in TAGS_OF_CLASS.items() for tag in tags}
# The features of a decision, the bits of their hash, and the width to which a row of weights is
# padded so that it lies in one cache line.
FEATURES, HASH_BITS, WIDTH = 26, 17, 32

# The columns of a type's description.
_WORD, _CLASS, _USUAL, _SHAPE, _SUFFIX, _SHORT_SUFFIX, ALLOWED = range(7)
_FIRST_VERB, _LAST_VERB, _ADVERB, _CONJUNCTION = map(TAGS.index, ("VB", "MD", "RB", "CC"))
_NO_TAG = len(TAGS)
_SHAPES = {
    "lower": r"^\p{Ll}[\p{Ll}']*$",
    "title": r"^\p{Lu}[\p{Ll}']*$",
    "upper": r"^\p{Lu}[\p{Lu}']*$",
    "number": r"^\d",
    "mixed": r"^\p{Lu}",
    "other": r"[\p{L}\d]",
    "stop": r"^[.!?]$",
    "sign": "",
}
_STOP = list(_SHAPES).index("stop") + 1
_TAG_OF_BIT = np.zeros(37, np.uint8)  # Powers of two leave different remainders by 37.
_TAG_OF_BIT[[(1 << tag) % 37 for tag in range(_NO_TAG)]] = range(_NO_TAG)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def bits(*tags: str) -> int:
    """Return a set of tags as a bit mask over `TAGS`."""
    return sum(1 << TAGS.index(tag) for tag in tags)


class Entry(NamedTuple):
    """What the lexicon knows of a form, in lower case."""

    rank: int  # By frequency, from 0.
    base_tags: int  # As `bits`: the tags under which it can be inflected, however rarely.
    usual: int  # The index in `TAGS` of its commonest tag.
    inflection: str  # Its commonest tag as an inflected form, if it has one.
    own_tags: int  # As `bits`: the tags under which it is its own lemma.
    is_capitalised: bool


@dataclass(frozen=True, eq=False)
class PosTagger:
    """A lexicon of forms and their possible tags, and the weights that choose among those."""

    lexicon: pl.DataFrame  # A row for each form: as `Entry`, with its `ambiguity_class`.
    weights: np.ndarray  # Hashed features by tags.

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The lexicon as a dict, by lower-case form."""
        rows = self.lexicon.with_row_index("rank").select("form", *Entry._fields).iter_rows()
        return {row[0]: Entry._make(row[1:]) for row in rows}

    def describe(self, forms: pl.Series) -> np.ndarray:
        """Return a row of features for each form, and a last row for the edge of a passage."""
        form, lower = pl.col("written"), pl.col("form")
        table = pl.DataFrame({"written": forms}).with_columns(
            form=form.str.to_lowercase(),
            shape=pl.coalesce(
                pl.when(form.str.contains(pattern)).then(number)
                for number, pattern in enumerate(_SHAPES.values(), 1)
            ),
        )
        known = self.lexicon.with_row_index("word", 1)
        table = table.join(known, "form", how="left", maintain_order="left")
        features = table.select(
            pl.col("word", "ambiguity_class").fill_null(0),
            pl.col("usual").fill_null(_NO_TAG),
            "shape",
            _suffix_code(lower, 3).alias("suffix"),
            _suffix_code(lower, 2).alias("short suffix"),
            _allowed_tags().alias("allowed"),
        )
        edge = np.array([-1, -1, _NO_TAG + 1, 0, 0, 0, 0], np.int32)
        return np.ascontiguousarray(np.vstack([features.cast(pl.Int32).to_numpy(), edge]))

    def tag(self, tokens: np.ndarray, passages: np.ndarray, types: np.ndarray) -> np.ndarray:
        """Return each token's tag, as an index into `TAGS`.

        Args:
            tokens: Rows of `types`.
            passages: Where in `tokens` each passage starts, and where the last one ends.
            types: What `describe` gave.
        """
        tags = np.empty(len(tokens), np.uint8)
        tag_passages(
            tokens, passages, types, self.weights, tags, np.empty((1, FEATURES), np.uint32)
        )
        return tags


@cache
def english_tagger() -> PosTagger:
    """Load the English tagger that comes with wsi, once in a process."""
    folder = files(__package__) / "english_tagger"
    with (folder / "weights.npz").open("rb") as file, np.load(file) as stored:
        weights = np.zeros((1 << HASH_BITS, WIDTH), np.int8)
        weights[:, : len(TAGS)] = stored["weights"].T
    return PosTagger(pl.read_parquet((folder / "lexicon.parquet").read_bytes()), weights)


def _suffix_code(word: pl.Expr, letters: int) -> pl.Expr:
    """Encode a word's last letters as a number that no library's version can change."""
    ascii_ = word.str.tail(letters).str.replace_all("[^a-z]", "0")
    return ascii_.str.to_integer(base=36, strict=False).fill_null(0)


def _allowed_tags() -> pl.Expr:
    """A known form's tags, or else those that its ending admits; and a name's if capitalised."""
    form = pl.col("form")

    def shaped(*shapes: str) -> pl.Expr:
        return pl.col("shape").is_in([list(_SHAPES).index(shape) + 1 for shape in shapes])

    guessed = (
        pl.when(shaped("stop", "sign"))
        .then(bits("SYM"))
        .when(shaped("number"))
        .then(bits("CD"))
        .when(shaped("other"))
        .then(bits("NN"))
        .when(form.str.ends_with("s"))
        .then(bits("NN", "NNS", "VBZ", "JJ"))
        .when(form.str.ends_with("ed"))
        .then(bits("NN", "VBD", "VBN", "JJ"))
        .when(form.str.ends_with("ing"))
        .then(bits("NN", "VBG", "JJ"))
        .when(form.str.contains("(er|est)$"))
        .then(bits("NN", "VB", "JJ", "JJR"))
        .otherwise(bits("NN", "VB", "JJ", "RB"))
    )
    name = pl.when(form.str.ends_with("s")).then(bits("NNP", "NNPS")).otherwise(bits("NNP"))
    is_closed = pl.col("tags").is_in([bits(tag) for tag in TAGS_OF_CLASS["x"]]).fill_null(False)
    as_name = (
        pl.when(shaped("upper", "mixed") | shaped("title") & ~is_closed).then(name).otherwise(0)
    )
    return pl.col("tags").fill_null(guessed) | as_name


@inlined
def _hash(template: int, first: int, second: int, third: int) -> np.uint64:
    """Return the row of the weights for a feature template and its three values."""
    key = (((np.int64(template) * 1_000_003 + first) * 1_000_003) + second) * 1_000_003 + third
    return (np.uint64(key) * _HASH_FACTOR) >> np.uint64(64 - HASH_BITS)


@compiled
def tag_passages(
    tokens: np.ndarray,
    passages: np.ndarray,
    types: np.ndarray,
    weights: np.ndarray,
    tags: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Fill `tags`, as `PosTagger.tag` describes.

    `rows` gets the rows of `weights` that each decision used, which fitting needs. To keep none,
    give it a single line. This is one function because calls with arrays would triple its time.
    """
    edge = len(types) - 1
    for passage in range(len(passages) - 1):
        start, end = passages[passage], passages[passage + 1]
        for at in range(start, end):
            own = tokens[at]
            allowed = types[own, ALLOWED]
            if not allowed & (allowed - 1):  # Only one tag is allowed.
                tags[at] = _TAG_OF_BIT[allowed % 37]
                continue
            left = tokens[at - 1] if at > start else edge
            far_left = tokens[at - 2] if at > start + 1 else edge
            right = tokens[at + 1] if at + 1 < end else edge
            far_right = tokens[at + 2] if at + 2 < end else edge
            last = int(tags[at - 1]) if at > start else _NO_TAG
            second_last = int(tags[at - 2]) if at > start + 1 else _NO_TAG
            # The sentence's last verb, the last tag that is no adverb, and the one before an "and".
            verb, verb_word, governor, conjunct = _NO_TAG, 0, _NO_TAG, _NO_TAG
            for back in range(at - 1, max(at - 12, start - 1), -1):
                tag = int(tags[back])
                if governor == _NO_TAG and tag != _ADVERB:
                    governor = tag
                    if tag == _CONJUNCTION and back > start:
                        conjunct = int(tags[back - 1])
                if _FIRST_VERB <= tag <= _LAST_VERB:
                    verb, verb_word = tag, types[tokens[back], _WORD]
                    break
                if types[tokens[back], _SHAPE] == _STOP:
                    break
            word, class_, shape = types[own, _WORD], types[own, _CLASS], types[own, _SHAPE]
            usual, ending = types[own, _USUAL], types[own, _SHORT_SUFFIX]
            before, after = types[left, _WORD], types[right, _WORD]
            next_tag, second_next = types[right, _USUAL], types[far_right, _USUAL]
            line = at if len(rows) > 1 else 0
            rows[line, 0] = _hash(0, word, shape, 0)
            rows[line, 1] = _hash(1, types[own, _SUFFIX], word == 0, 0)
            rows[line, 2] = _hash(2, ending, shape, word == 0)
            rows[line, 3] = _hash(3, class_, shape, last)
            rows[line, 4] = _hash(4, last, second_last, 0)
            rows[line, 5] = _hash(5, word, last, 0)
            rows[line, 6] = _hash(6, before, 0, 0)
            rows[line, 7] = _hash(7, after, 0, 0)
            rows[line, 8] = _hash(8, types[far_left, _WORD], last, 0)
            rows[line, 9] = _hash(9, types[far_right, _WORD], 0, 0)
            rows[line, 10] = _hash(10, types[right, _CLASS], types[right, _SHAPE], 0)
            rows[line, 11] = _hash(11, usual, next_tag, second_next)
            rows[line, 12] = _hash(12, usual, last, next_tag)
            rows[line, 13] = _hash(13, before, usual, 0)
            rows[line, 14] = _hash(14, after, usual, 0)
            rows[line, 15] = _hash(15, word, next_tag, 0)
            rows[line, 16] = _hash(
                16, shape, types[left, _SHAPE] * 16 + types[right, _SHAPE], usual
            )
            rows[line, 17] = _hash(17, verb, governor, usual)
            rows[line, 18] = _hash(18, verb_word, governor, 0)
            rows[line, 19] = _hash(19, conjunct, usual, verb)
            rows[line, 20] = _hash(20, before, word, 0)
            rows[line, 21] = _hash(21, word, after, 0)
            rows[line, 22] = _hash(22, last, types[right, _CLASS], 0)
            rows[line, 23] = _hash(23, last, second_last, usual)
            rows[line, 24] = _hash(24, types[right, _CLASS], second_next, 0)
            rows[line, 25] = _hash(25, last, after, 0)
            best = -np.inf
            while allowed:
                tag, score = _TAG_OF_BIT[(allowed & -allowed) % 37], 0
                for feature in range(FEATURES):
                    score += weights[rows[line, feature], tag]
                if score > best:
                    best, tags[at] = score, tag
                allowed &= allowed - 1
