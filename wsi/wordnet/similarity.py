"""Information content, and the similarity of many pairs of synsets at once."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.files import damaged, open_text
from wsi.corpus.index.corpus import Corpus
from wsi.errors import WsiError, unknown
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.taxonomy import Subsumers

_ADDRESS = re.compile(r"(\d+)([nv])")

MEASURES = ("path", "lch", "wup", "res", "jcn", "lin", "overlap")
JCN_OF_EQUALS = 1e9  # For 1/0. It outweighs every other value, yet can be summed.
_OVERLAP_RELATIONS = (
    "hypernym",
    "hyponym",
    "holonym",
    "meronym",
    "attribute",
    "similar",
    "see also",
)

Synsets = np.ndarray | Sequence[str]


def ic_from_corpus(lexicon: Lexicon, corpus: Corpus | None) -> np.ndarray:
    """Return each synset's information content from a corpus's word counts.

    A word's count is divided among its senses, with add-one smoothing. Without a corpus, a synset's
    probability is therefore proportional to its number of descendants.
    """
    counts = np.zeros(len(lexicon.senses))
    if corpus is not None:
        lexicon.require(corpus.language.code)
        words = corpus.vocabulary.words
        count = pl.col("lemma").replace_strict(words["word"], words["count"], default=0)
        counts = lexicon.senses.select(count / pl.len().over("lemma")).to_series().to_numpy()
    return _ic_from_senses(lexicon, counts)


def ic_from_tag_counts(lexicon: Lexicon) -> np.ndarray:
    """Return each synset's information content from WordNet's tag counts, each plus one."""
    return _ic_from_senses(lexicon, lexicon.senses["count"].to_numpy())


def _ic_from_senses(lexicon: Lexicon, counts: np.ndarray) -> np.ndarray:
    own = np.bincount(lexicon.synset_of, counts, len(lexicon.synsets)) + 1
    return _information_content(lexicon, lexicon.taxonomy.subtree_sums(own)[:-1], own)


def ic_from_table(lexicon: Lexicon, path: str | Path) -> np.ndarray:
    """Read each synset's information content from a table of WordNet::Similarity.

    Its lines read `1740n 1915712 ROOT`: offset and part of speech, count, and whether it is a root.
    """
    addresses = lexicon.synsets.select("offset", "pos").iter_rows()
    rows = {address: row for row, address in enumerate(addresses)}
    counts, at_roots, listed = np.zeros((3, len(rows)))
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.lower().startswith("wnver"):
                continue
            address, count, is_root = _parse_ic_line(line, f"{path}, line {number}")
            if address not in rows:
                raise WsiError(
                    f"{path}, line {number}: this WordNet {lexicon.version} has no synset "
                    f"{line.split()[0]}. The table is for another copy or version (Debian's has "
                    "other offsets than Princeton's). Name that copy with --wordnet, or drop --ic."
                )
            counts[rows[address]], at_roots[rows[address]] = count, count * is_root
            listed[rows[address]] = 1
    if not at_roots.any():
        raise WsiError(f"{path} has no line marked ROOT. Give a table of WordNet::Similarity.")
    expected = np.isin(lexicon.pos_of, ["n", "v"]).sum()
    if listed.sum() < 0.99 * expected:  # The published tables leave out a few dozen.
        raise damaged(path, f"it has {listed.sum():,.0f} of the {expected:,} noun and verb synsets")
    return _information_content(lexicon, counts, at_roots)


def _parse_ic_line(line: str, place: str) -> tuple[tuple[int, str], float, bool]:
    name, *rest = line.lower().split()
    try:
        count = float(rest[0])
    except (ValueError, IndexError):
        count = math.nan
    if not (address := _ADDRESS.fullmatch(name)) or not 0 <= count < math.inf:
        raise WsiError(f"{place}: expected a synset and its count, such as '1740n 1915712'.")
    return (int(address[1]), address[2]), count, "root" in rest


def _information_content(
    lexicon: Lexicon, counts: np.ndarray, parts_of_total: np.ndarray
) -> np.ndarray:
    """Return -log(count / total of its part of speech), or NaN, and a last 0 for the verb root."""
    _, pos = np.unique(lexicon.pos_of, return_inverse=True)
    totals = np.bincount(pos, parts_of_total)[pos]
    known = (counts > 0) & (totals > 0)
    content = np.full(len(counts), np.nan)
    content[known] = np.log(totals[known] / counts[known])
    return np.append(np.where(content < 1e-9, 0, content), 0)


@dataclass(frozen=True, eq=False)
class Similarity:
    """A measure of similarity. Call it with two equally long lists of sense keys or synset rows.

    Every measure is symmetric and finite. All but `overlap` are 0 for synsets that share no
    ancestor: those of two parts of speech, and different adjectives or adverbs.

    Args:
        measure: `path`, `lch`, `wup`, `res`, `jcn`, `lin` or `overlap`.
        content: Information content for `res`, `jcn` and `lin`, from an `ic_from_…` function of
            this module. By default it comes from the shape of the taxonomy.

    >>> wu_palmer = Similarity(Lexicon.open(), "wup")
    >>> wu_palmer(["dog%1:05:00::"], ["cat%1:05:00::"]).round(2)
    array([0.86])
    """

    lexicon: Lexicon
    measure: str = "jcn"
    content: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise unknown("measure of similarity", self.measure, MEASURES)

    def __call__(self, first: Synsets, second: Synsets) -> np.ndarray:
        if len(first) != len(second):
            raise WsiError(f"Pairs need equally long lists, not {len(first)} and {len(second)}.")
        measure = getattr(self, f"_{self.measure}")  # Each of MEASURES is a method below.
        return np.asarray(measure(self._synsets(first), self._synsets(second)))

    def _synsets(self, given: Synsets) -> np.ndarray:
        if not isinstance(given, np.ndarray) or given.dtype.kind not in "iu":
            return self.lexicon.synsets_of(list(given))
        if len(given) and not 0 <= given.min() <= given.max() < len(self.lexicon.synsets):
            raise WsiError(f"Synsets are numbered from 0 to {len(self.lexicon.synsets) - 1}.")
        return given.astype(np.int64, copy=False)

    def _path(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return 1 / (self.lexicon.taxonomy.distances(first, second) + 1)

    def _lch(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Leacock and Chodorow (1998): -log(nodes on the path / twice the taxonomy's depth)."""
        return np.log(np.maximum(2 * self._height[first] * self._path(first, second), 1))

    def _wup(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Wu and Palmer (1994): twice the subsumer's depth over the depths of both through it."""
        taxonomy = self.lexicon.taxonomy
        deepest = self._deepest(first, second)
        is_own = (deepest == first) | (deepest == second)
        subsumer = np.where(is_own, deepest, self._lowest(first, second))
        known = np.maximum(subsumer, 0)
        apart = taxonomy.distances(first, known) + taxonomy.distances(second, known)
        depth = 2 * (taxonomy.most_depth[known] + 1)
        return np.where(first == second, 1, depth / (depth + apart) * (subsumer >= 0))

    def _res(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Resnik (1995): the information content of the most informative common ancestor."""
        subsumer = self._most_informative(first, second)
        return np.where(subsumer >= 0, self._content[subsumer], 0)

    def _jcn(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Jiang and Conrath (1997): the inverse of the information that the two do not share."""
        subsumer = self._most_informative(first, second)
        a, b = self._content[first], self._content[second]
        inverse = 1 / np.maximum(a + b - 2 * self._content[subsumer], 1 / JCN_OF_EQUALS)
        defined = (a > 0) & (b > 0) & (subsumer >= 0)
        return np.where(first == second, JCN_OF_EQUALS, np.where(defined, inverse, 0))

    def _lin(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Lin (1998): the share of their information that the two have in common."""
        total = self._content[first] + self._content[second]
        share = 2 * self._res(first, second) / np.where(total > 0, total, np.inf)
        return np.where(first == second, 1, share)

    def _overlap(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.lexicon.glosses.overlaps(
            first, second, self.lexicon.related(*_OVERLAP_RELATIONS)
        )

    @cached_property
    def _content(self) -> np.ndarray:
        return ic_from_corpus(self.lexicon, None) if self.content is None else self.content

    @cached_property
    def _height(self) -> np.ndarray:
        """For each synset, the depth of its part of speech's taxonomy."""
        pos, depths = self.lexicon.pos_of, self.lexicon.taxonomy.most_depth[:-1]
        height = np.ones(len(pos))
        for part, added_root in (("n", 0), ("v", 1)):
            height[pos == part] = depths[pos == part].max(initial=1) + added_root
        return height

    @cached_property
    def _most_informative(self) -> Subsumers:
        return Subsumers(self.lexicon.taxonomy, self._content)

    @cached_property
    def _deepest(self) -> Subsumers:
        """Finds the common ancestor with the most ancestors, as when one subsumes the other."""
        return Subsumers(self.lexicon.taxonomy, np.diff(self.lexicon.taxonomy.bounds))

    @cached_property
    def _lowest(self) -> Subsumers:
        """Finds the common ancestor of greatest minimum depth. Ties are broken as in NLTK."""
        names = self.lexicon.synsets["words"].list.first().str.to_lowercase()
        order = np.append(names.rank("ordinal").to_numpy(), 0)
        taxonomy = self.lexicon.taxonomy
        return Subsumers(taxonomy, taxonomy.least_depth - order / len(order))
