from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import fisher_exact

import wsi
from wsi.change.comparison import distance, permutation_test
from wsi.inventory.data import Samples

STEADY = ["bank", "crane", "match", "seal"]


@pytest.fixture(scope="module")
def inventory(sentences):
    """Every word has two senses throughout, but *mouse* trades one for another in 2000."""
    records = []
    for year in (1985, 1995, 2005, 2015):
        plan = [(word, topic) for word in STEADY for topic in ("river", "money")]
        plan += [("mouse", "river"), ("mouse", "food" if year < 2000 else "music")]
        for seed, (word, topic) in enumerate(plan, 100 * year):
            texts = sentences(topic, 8 + seed * 7 % 5, word, seed)
            records += [{"text": text, "Year": year, "date": f"3 May {year}"} for text in texts]
    return wsi.induce(pl.DataFrame(records), [*STEADY, "mouse"])


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), min_size=1, max_size=6))
def test_two_groups_have_scipys_distance(columns):
    counts = np.array([*columns, (1, 1)]).T
    assert distance(counts) == pytest.approx(np.nan_to_num(jensenshannon(*counts, 2)), abs=1e-6)


@pytest.mark.parametrize("table", [[[3, 0], [0, 3]], [[7, 3], [2, 8]], [[5, 5], [4, 6]]])
def test_small_counts_get_fishers_p_value(table):
    groups, senses = np.divmod(np.repeat(np.arange(4), np.ravel(table)), 2)
    p_value, _ = permutation_test(np.eye(2, dtype=int)[senses], groups, seed=0)
    assert p_value == pytest.approx(fisher_exact(table).pvalue, rel=0.3)


def test_the_planted_change_ranks_first(inventory, topics):
    first, *others = wsi.compare(inventory, "year", cuts=[2000]).words
    assert first.word == "mouse" and first.significant and first.p_value < 1e-6
    assert not any(other.significant or other.gained for other in others)
    keywords = {sense.id: set(sense.keywords) for sense in inventory["mouse"]}
    [gained], [lost] = first.gained, first.lost
    assert keywords[gained] <= set(topics["music"]) and keywords[lost] <= set(topics["food"])


@pytest.mark.parametrize(
    ("by", "how", "groups"),
    [
        ("Year", {}, ["1985", "1995", "2005", "2015"]),
        ("year", {"groups": ["2015", "1985"]}, ["2015", "1985"]),
        ("year", {"groups": [1995, 2005]}, ["1995", "2005"]),
        ("date", {"step": 20}, ["1980–1999", "2000–2019"]),
        ("date", {"cuts": [2010, 1990]}, ["before 1990", "1990–2009", "from 2010"]),
    ],
)
def test_groups(inventory, by, how, groups):
    found = wsi.compare(inventory, by, **how)
    assert found.groups == [*found.words[0].counts] == groups and found.words[0].word == "mouse"


def test_random_halves_of_real_text_are_flagged_by_chance_only():
    """An article keeps to one sense, which a test that shuffles usages takes for a change."""
    found = wsi.induce(None, ["apollo", "court", "plant", "state", "power", "field"])
    documents, random = found.usages["document"].unique().sort(), np.random.default_rng(0)
    flagged = {"document": [], "usage": []}
    for _ in range(25):
        half = pl.col("document").replace_strict(documents, random.integers(2, size=len(documents)))
        split = replace(found, samples=Samples.of(found.usages.with_columns(half=half)))
        flagged["document"] += [c.p_value <= 0.05 for c in wsi.compare(split, "half").words]
    flagged["usage"] = [c.significant for c in wsi.compare(split, "half", unit="usage").words]
    assert np.mean(flagged["document"]) < 0.09 and np.mean(flagged["usage"]) >= 0.5


def test_folders_of_one_file_each_are_tested_by_line(sentences, tmp_path):
    for folder, topic in [("then", "river"), ("now", "money")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "all.txt").write_text("\n\n".join(sentences(topic, 60, "bank")))
    found = wsi.compare(wsi.induce(tmp_path, "bank"), "folder")
    assert found.unit == "line" and found.words[0].significant
    assert [group.rpartition("/")[2] for group in found.groups] == ["then", "now"]


@pytest.mark.parametrize(
    ("by", "how", "message"),
    [
        ("genre", {}, "no field 'genre'.*year, date"),
        ("year", {"groups": ["1985", "1900"]}, "'1900'.*1985, 1995"),
        ("year", {"cuts": [3000]}, "nothing to compare"),
        ("year", {"min_count": 500}, "--min-count"),
        ("year", {"unit": "page"}, "no unit 'page'"),
    ],
)
def test_mistakes(inventory, by, how, message):
    with pytest.raises(wsi.WsiError, match=message):
        wsi.compare(inventory, by, **how)


def test_a_group_of_one_document_is_said_to_prove_little(sentences):
    records = [{"text": text, "kind": "quip"} for text in sentences("river", 30, "bank")]
    records.append({"text": "\n".join(sentences("money", 30, "bank")), "kind": "manual"})
    notes = wsi.compare(wsi.induce(pl.DataFrame(records), "bank"), "kind").notes
    assert "1 document against 30 can prove little. --unit line tests paragraphs." in notes
