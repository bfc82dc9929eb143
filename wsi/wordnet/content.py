"""Information content: -log of the probability of meeting a synset or one below it (Resnik 1995).

It is an array with a value for each row of the taxonomy, and NaN where the count is zero.
"""

import math
import re
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.files import damaged, open_text
from wsi.corpus.index import Corpus
from wsi.errors import WsiError
from wsi.wordnet.lexicon import Lexicon

_ADDRESS = re.compile(r"(\d+)([nv])")


def from_corpus(lexicon: Lexicon, corpus: Corpus | None) -> np.ndarray:
    """A word's count is shared among its senses, and each synset gets one more.

    Without a corpus, a synset is therefore as probable as it has descendants.
    """
    counts = np.zeros(len(lexicon.senses))
    if corpus is not None:
        lexicon.require(corpus.language.code)
        words = corpus.vocabulary.words
        count = pl.col("lemma").replace_strict(words["word"], words["count"], default=0)
        counts = lexicon.senses.select(count / pl.len().over("lemma")).to_series().to_numpy()
    return _from_senses(lexicon, counts)


def from_tag_counts(lexicon: Lexicon) -> np.ndarray:
    """From how often each sense was tagged in SemCor, and one more for each synset."""
    return _from_senses(lexicon, lexicon.senses["count"].to_numpy())


def _from_senses(lexicon: Lexicon, counts: np.ndarray) -> np.ndarray:
    own = np.bincount(lexicon.synset_of, counts, len(lexicon.synsets)) + 1
    return _content(lexicon, lexicon.taxonomy.summed_up(own)[:-1], own)


def from_table(lexicon: Lexicon, path: str | Path) -> np.ndarray:
    """From a table of WordNet::Similarity, whose lines read `1740n 1915712 ROOT`."""
    addresses = lexicon.synsets.select("offset", "pos").iter_rows()
    rows = {address: row for row, address in enumerate(addresses)}
    counts, at_roots, listed = np.zeros((3, len(rows)))
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.lower().startswith("wnver"):
                continue
            address, count, is_root = _parse(line, f"{path}, line {number}")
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
    return _content(lexicon, counts, at_roots)


def _parse(line: str, place: str) -> tuple[tuple[int, str], float, bool]:
    name, *rest = line.lower().split()
    try:
        count = float(rest[0])
    except (ValueError, IndexError):
        count = math.nan
    if not (address := _ADDRESS.fullmatch(name)) or not 0 <= count < math.inf:
        raise WsiError(f"{place}: expected a synset and its count, such as '1740n 1915712'.")
    return (int(address[1]), address[2]), count, "root" in rest


def _content(lexicon: Lexicon, counts: np.ndarray, parts_of_total: np.ndarray) -> np.ndarray:
    _, pos = np.unique(lexicon.pos_of, return_inverse=True)
    totals = np.bincount(pos, parts_of_total)[pos]
    known = (counts > 0) & (totals > 0)
    content = np.full(len(counts), np.nan)
    content[known] = np.log(totals[known] / counts[known])
    return np.append(np.where(content < 1e-9, 0, content), 0)
