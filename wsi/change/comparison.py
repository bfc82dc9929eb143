"""Compare the shares of senses between groups of documents: years, genres, folders."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.special import entr, gammaincc

from wsi.change.groups import Cut, group_values
from wsi.errors import WsiError, unknown
from wsi.inventory.data import stacked
from wsi.inventory.entry import public_name
from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word
from wsi.text import counted, plain

_ROUNDS, _SHUFFLES_PER_ROUND = 10, 200
_STOP_AFTER_EXCEEDANCES = 30  # Shuffles that are at least as extreme as the data.

UNITS = {"document": ["document"], "line": ["document", "line"], "usage": ["id"]}
_FEW_DOCUMENTS = 5  # With fewer outside the largest group, a note says that the test is weak.
_KEYWORDS = 5  # For each sense.
_MAX_NAMED = 20  # Skipped words that a note names.
_MIN_GAINED_USAGES, _MIN_GAIN_RATIO = 3, 10  # For a sense to count as gained or lost.


def distance(counts: np.ndarray) -> np.ndarray:
    """Return the Jensen-Shannon distance, from 0 to 1, for counts of shape (..., groups, senses).

    Two groups are weighted equally. More groups are weighted by size, so that one small group's
    noise does not dominate, and their divergence is divided by its maximum.

    >>> distance(np.array([[[9, 0], [0, 2]], [[4, 4], [1, 1]]])).round(6)
    array([1., 0.])
    """
    if counts.shape[-2] == 2:
        counts = counts / counts.sum(axis=-1, keepdims=True)
    return np.sqrt(_mutual_information(counts) / np.log2(max(min(counts.shape[-2:]), 2)))


def _mutual_information(counts: np.ndarray) -> np.ndarray:
    """Return the bits shared by group and sense: the size-weighted Jensen-Shannon divergence."""
    joint = counts / counts.sum(axis=(-2, -1), keepdims=True)
    margins = entr(joint.sum(axis=-1)).sum(axis=-1) + entr(joint.sum(axis=-2)).sum(axis=-1)
    return np.asarray(np.maximum(margins - entr(joint).sum(axis=(-2, -1)), 0) / np.log(2))


def permutation_test(counts: np.ndarray, groups: np.ndarray, *, seed: int) -> tuple[float, float]:
    """Test whether senses depend on the group, by shuffling units between the groups.

    `counts` has a row of sense counts for each unit, such as a document, and `groups` each unit's
    group. Returns the p-value, and the mean `distance` of the shuffles.

    Shuffling stops early if the result is clearly not significant (Besag & Clifford 1991). If no
    shuffle is as extreme as the data, a gamma distribution fitted to the shuffles gives the
    p-value, so that it can survive a correction for thousands of words.
    """
    random = np.random.default_rng(seed)
    starts = np.concatenate([[0], np.cumsum(np.bincount(groups))[:-1]])

    def tables(orders: np.ndarray) -> np.ndarray:
        sums = [np.add.reduceat(sense[orders], starts, axis=-1) for sense in counts.T]
        return np.stack(sums, axis=-1)

    observed = _mutual_information(tables(np.argsort(groups)))
    in_order = np.tile(np.arange(len(groups)), (_SHUFFLES_PER_ROUND, 1))
    null, distances = np.zeros(0), []
    for _ in range(_ROUNDS):
        shuffled = tables(random.permuted(in_order, axis=1))
        null = np.append(null, _mutual_information(shuffled))
        distances.append(distance(shuffled).mean())
        exceedances = int(np.count_nonzero(null >= observed - 1e-12))
        if exceedances >= _STOP_AFTER_EXCEEDANCES:
            break
    p_value = (1 + exceedances) / (1 + len(null))
    if not exceedances and null.var() > 0:
        scale = null.var() / null.mean()
        p_value = min(p_value, float(gammaincc(null.mean() / scale, observed / scale)))
    return p_value, float(np.mean(distances))


@dataclass(frozen=True)
class Change:
    """One word's senses in each group that has enough of its usages."""

    word: str
    distance: float  # Jensen–Shannon, from 0 to 1.
    chance: float  # The mean distance when the groups are shuffled.
    p_value: float
    q_value: float  # Adjusted for the number of words (Benjamini & Hochberg 1995).
    senses: list[str]
    keywords: list[list[str]]
    counts: dict[str, list[int]]  # Usages by group and sense.
    significant: bool = False
    gained: list[str] = field(default_factory=list)  # From the first group to the last.
    lost: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns: the words by falling distance."""

    FALSE_DISCOVERY_RATE: ClassVar[float] = 0.05

    by: str
    groups: list[str]
    unit: str
    words: list[Change]
    skipped: list[str]
    notes: list[str]
    ordered: bool = False  # Without an order of the groups, no sense is gained or lost.
    options: dict[str, Any] = field(default_factory=dict)  # The arguments of `compare`.

    def __repr__(self) -> str:
        return "\n".join(
            plain(f"{each.word}: distance {each.distance:.2f}, q {each.q_value:.2g}")
            for each in self.words
        )

    def as_json(self) -> dict[str, Any]:
        """Return what `wsi compare --json` prints."""
        return {name: value for name, value in asdict(self).items() if name != "options"}


def compare(
    inventory: Inventory,
    by: str,
    *,
    groups: Sequence[str | int] = (),
    cuts: Sequence[Cut] = (),
    step: int | None = None,
    date_order: str | None = None,
    unit: str | None = None,
    min_count: int = 5,
    seed: int = 0,
) -> Comparison:
    """Rank the words by how much the shares of their senses differ between groups.

    Args:
        by: A metadata field, `folder`, `document`, or `pos` for the part of speech.
        groups: Only these values, in this order. By default all: numbers, dates and labels such
            as old and new in their own order, and others in none.
        cuts: Make periods that start at these numbers, years or dates: `[1990, "2021-04"]`.
        step: Make periods of this length instead, in years for dates: 10 for decades.
        date_order: `dmy` or `mdy`, for dates like 01/02/2020 if none of them shows which.
        unit: What the test shuffles: `document`, `line` or `usage`. Usages of one document tend
            to share a sense, so it is the document unless each group is a single one.
        min_count: A group with fewer usages of a word is left out for that word.
        seed: For the permutation test.

    >>> import wsi
    >>> inventory = wsi.induce(words="apollo")
    >>> [change] = compare(inventory, "title", groups=["Apollo", "Apollo 11"]).words
    >>> change.word, change.significant
    ('apollo', True)
    """
    if unit is not None and unit not in UNITS:
        raise unknown("unit", unit, UNITS)
    usages = stacked([t.drop("left", "target", "right") for t in inventory.samples.batches()])
    by, values = _field_values(usages, by)
    grouping = group_values(
        dict(values.drop_nulls().value_counts().rows()),
        by,
        cuts=cuts,
        step=step,
        date_order=date_order,
        language=inventory.settings["language"],
    )
    if groups:
        grouping = grouping.only([str(group) for group in groups], by)
    order = grouping.names
    if len(order) < 2:
        problem = f"There is nothing to compare: '{by}' makes {counted(len(order), 'group')}."
        raise WsiError(" ".join([problem, *grouping.notes]))

    options = {
        "by": by,
        "groups": list(map(public_name, order)) if groups else [],
        "cuts": list(map(str, cuts)),
        "step": step and int(step),
        "date_order": date_order,
        "unit": unit,
        "min_count": int(min_count),
        "seed": int(seed),
    }
    values = values.replace_strict(grouping.of_value, default=None, return_dtype=pl.String)
    table = usages.select("id", "word", "document", "line", "sense").with_columns(
        group=values.replace_strict(order, range(len(order)), default=None, return_dtype=pl.Int64)
    )
    documents = table.drop_nulls("group").unique(["document", "group"])["group"].unique_counts()
    unit = unit or ("line" if documents.sum() == len(order) else "document")
    changes, skipped, unassigned = [], [], 0
    for (word,), rows in table.partition_by("word", as_dict=True).items():
        if diagnostics := inventory.words[word].diagnostics:
            rows = rows.filter(diagnostics.is_counted)
        unassigned += rows["sense"].null_count()
        rows = rows.drop_nulls(["sense", "group"]).filter(pl.len().over("group") >= min_count)
        if rows["group"].n_unique() < 2:
            skipped.append(word)
        else:
            changes.append(_change(inventory.words[word], rows, order, UNITS[unit], seed))
    if not changes:
        raise WsiError(
            f"No word has {counted(min_count, 'usage')} in each of two groups of '{by}'. "
            "Join values into periods with --step or --cut, or lower --min-count."
        )

    notes = [f"The test shuffles {unit}s; q allows for testing {counted(len(changes), 'word')}."]
    # The test has little power if all groups but the largest have few documents.
    if unit == "document" and (others := sum(sorted(documents)[:-1])) < _FEW_DOCUMENTS:
        notes.append(
            f"{counted(others, 'document')} against {max(documents):,} can prove little. "
            "--unit line tests paragraphs."
        )
    notes += grouping.notes
    if missing := values.null_count():
        notes.append(f"Left out: {counted(missing, 'usage')} with no {by}.")
    if unassigned:
        notes.append(f"Left out: {counted(unassigned, 'unassigned usage')}.")
    if skipped:
        more = len(skipped) - _MAX_NAMED
        named = ", ".join(skipped[:_MAX_NAMED]) + (f", and {more:,} more" if more > 0 else "")
        notes.append(f"Without {counted(min_count, 'usage')} in each of two groups: {named}.")
    if inventory.is_sampled:
        notes.append("Counts are of the run's sample of each word; see --sample and --keep.")
    if grouping.is_ordered:
        notes.append(
            f"The first group is '{order[0]}' and the last '{order[-1]}'; --group reorders them."
        )
    else:
        notes.append(
            "The groups have no known order, so change has no direction. "
            "To give it one, name them from first to last: --group A --group B."
        )
    ranked = _with_significance(changes, grouping.is_ordered)
    ranked.sort(key=lambda change: (-round(change.distance, 9), change.p_value))
    return Comparison(by, order, unit, ranked, skipped, notes, grouping.is_ordered, options)


def _field_values(usages: pl.DataFrame, by: str) -> tuple[str, pl.Series]:
    """Find the field that `by` means, and return its name and each usage's value as text."""
    fields = {name: usages[name] for name in ["document", *Inventory.metadata(usages)]}
    if "pos" in usages.columns:
        fields["pos"] = usages["pos"]
    fields.setdefault("folder", usages["document"].str.extract(r"^(.*)[/\\]"))
    known = [name for name, values in fields.items() if values.null_count() < len(values)]
    for wanted in (by, f"document_{by}"):
        for name in [name for name in known if name == wanted] + known:
            if name.casefold() == wanted.strip().casefold():
                values = fields[name].alias("value").cast(pl.String).str.strip_chars()
                return name, values.replace(["", "NaN"], None)
    if not by:
        raise WsiError(f"Say what to compare with --by. Choose from: {', '.join(known)}.")
    raise unknown("field", by, known)


def _change(word: Word, rows: pl.DataFrame, names: list[str], unit: list[str], seed: int) -> Change:
    """Count and test one word's usages. `names` are the groups, `unit` the columns of a unit."""
    units = rows.select(pl.struct(*unit, "group").rank("dense") - 1).to_series().to_numpy()
    present, groups = np.unique(rows["group"].to_numpy(), return_inverse=True)
    labels = word.labels(rows)
    by_unit = np.zeros((units.max() + 1, len(word.entry)), int)
    np.add.at(by_unit, (units, labels), 1)
    group_of_unit = groups[np.unique(units, return_index=True)[1]]
    counts = np.array([by_unit[group_of_unit == g].sum(axis=0) for g in range(len(present))])
    p_value, chance = permutation_test(by_unit, group_of_unit, seed=seed)
    named = {names[group]: row for group, row in zip(present, counts.tolist(), strict=True)}
    keywords = [sense.keywords[:_KEYWORDS] for sense in word.entry]
    found = float(distance(counts))
    return Change(word.entry.word, found, chance, p_value, p_value, word.ids, keywords, named)


def _with_significance(changes: list[Change], has_direction: bool) -> list[Change]:
    """Add q-values and, for significant words in ordered groups, the senses gained and lost."""
    from scipy.stats import false_discovery_control

    judged = []
    adjusted = false_discovery_control([change.p_value for change in changes]).tolist()
    for change, q_value in zip(changes, adjusted, strict=True):
        significant = q_value <= Comparison.FALSE_DISCOVERY_RATE
        change = replace(change, q_value=q_value, significant=significant)
        first, *_, last = change.counts.values()
        if change.significant and has_direction:
            gained = _gained_senses(change.senses, first, last)
            lost = _gained_senses(change.senses, last, first)
            change = replace(change, gained=gained, lost=lost)
        judged.append(change)
    return judged


def _gained_senses(senses: list[str], before: list[int], after: list[int]) -> list[str]:
    """Return the senses that occur in `after`, and far less than expected in `before`."""
    expected = [count * sum(before) / sum(after) for count in after]
    return [
        sense
        for sense, old, new, expected_count in zip(senses, before, after, expected, strict=True)
        if min(new, expected_count) >= _MIN_GAINED_USAGES
        and old * _MIN_GAIN_RATIO <= expected_count
    ]
