"""Whole vocabularies: what is induced, what is kept, and what is done again."""

import json

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.induction.contexts import ContextMethod
from wsi.inventory.batches import Recipe
from wsi.inventory.editing import drop, merge


@pytest.fixture
def fitted(empty_cache, monkeypatch):
    """The names of the words that get fitted."""
    names, fit = [], Recipe.fit
    monkeypatch.setattr(Recipe, "fit", lambda r, t, m: (names.append(t.name), fit(r, t, m))[1])
    return names


def test_all_is_every_frequent_content_word(whole, topics, corpus_file):
    assert set(whole) == {"bank", "banjo", *(word for own in topics.values() for word in own)}
    frequent = wsi.induce(corpus_file, all_words=True, min_count=110)
    assert set(frequent) == {word for word, entry in whole.items() if entry.usages >= 110}
    with pytest.raises(wsi.WsiError, match="Lower --min-count"):
        wsi.induce(corpus_file, all_words=True, min_count=10_000)
    with pytest.raises(wsi.WsiError, match="not both"):
        wsi.induce(corpus_file, "bank", all_words=True)


def test_a_word_has_the_same_senses_alone_and_however_few_usages_are_kept(whole, corpus_file):
    few = wsi.induce(corpus_file, "bank", keep=1)
    assert few["bank"] == wsi.induce(corpus_file, "bank")["bank"] == whole["bank"]
    assert few.usages["sense"].value_counts()["count"].to_list() == [3, 3]
    assert few.is_sampled and not whole.is_sampled
    assert len(merge(few, "bank.1", "bank.2")["bank"]) == 1


def test_a_changed_setting_redoes_only_what_depends_on_it(fitted, corpus_file, whole, monkeypatch):
    frequent = wsi.induce(corpus_file, all_words=True, min_count=110)
    monkeypatch.setattr("wsi.vectors.space._build", None)
    fitted.clear()
    again = wsi.induce(corpus_file, all_words=True, min_count=20)
    assert sorted(fitted) == sorted(set(whole) - set(frequent))
    assert again.as_json() == whole.as_json() and again.usages.equals(whole.usages)

    changes = [{"seed": 1}, {"senses": 3}, {"sample": 50}, {"granularity": "fine"}, {"keep": 9}]
    for change in [{}, *changes, {"method": "kmeans"}, {"settings": {"threshold": 0.7}}]:
        fitted.clear()
        wsi.induce(corpus_file, "bank", **{"keep": 200} | change)
        assert fitted == ["bank"] * bool(change)
    fitted.clear()
    assert wsi.induce(corpus_file, wsi.Target("bank", add="otter"), keep=200)["bank"].usages > 150


def test_a_changed_corpus_or_space_is_induced_again(fitted, corpus_file, tmp_path):
    lines, file = corpus_file.read_text().splitlines(keepends=True), tmp_path / "a.jsonl"
    for count in (90, 150):
        file.write_text("".join(lines[:count]))
        assert wsi.induce(file, "bank")["bank"].usages == count
    wsi.induce(file, "bank", space=wsi.SpaceSettings(window=3))
    assert fitted == ["bank"] * 3


def test_damaged_words_in_the_cache_are_fitted_again(fitted, empty_cache, corpus_file):
    first = wsi.induce(corpus_file, "bank")
    [file] = empty_cache.glob("words/*/*.parquet")
    content = bytearray(file.read_bytes())
    content[len(content) // 3] ^= 1
    file.write_bytes(content)
    assert wsi.induce(corpus_file, "bank").as_json() == first.as_json()
    assert fitted == ["bank", "bank"]


@pytest.mark.parametrize("failing", ["bank", "otter"])
def test_a_failing_word_is_reported_and_loses_no_other(
    failing, empty_cache, corpus_file, cli, monkeypatch
):
    fit = ContextMethod.fit
    arguments = ["induce", corpus_file, "-w", "bank", "-w", "otter", "-w", "loan", "-o", "run"]
    with monkeypatch.context() as patch:
        patch.setattr(
            ContextMethod, "fit", lambda m, u, t: fit(m, u, t) if u.word != failing else 1 / 0
        )
        for _ in range(2):  # The second time, it is the only word that is left to fit.
            status, _, errors = cli(*arguments)
            assert status == 0 and f"'{failing}' failed: ZeroDivisionError" in errors
    run = wsi.load("run")
    assert set(run) == {"bank", "otter", "loan"} - {failing}
    with pytest.raises(wsi.WsiError, match="failed: ZeroDivisionError"):
        run[failing]
    assert cli(*arguments)[0] == 0 and len(wsi.load("run")) == 3


def test_a_fault_of_the_whole_job_stops_it_early(corpus_file):
    calls = []

    def encoder(usages):
        calls.append(usages["word"][0])
        raise RuntimeError("no GPU")

    with pytest.raises(RuntimeError, match="no GPU"):
        wsi.induce(corpus_file, all_words=True, method=ContextMethod(encoder))
    assert len(calls) == 3


def test_processes_give_what_one_thread_gives(large, empty_cache, corpus_file, whole, all_tagged):
    found = wsi.induce(corpus_file, all_words=True, min_count=20, jobs=2)
    assert found.as_json() == whole.as_json() and found.usages.equals(whole.usages)
    same_tags(found.tag(corpus_file, jobs=2), all_tagged)
    assert not list(empty_cache.glob("tags/*"))


def same_tags(found, expected):
    """Shards of another size may round a probability otherwise."""
    assert found.drop("probability").equals(expected.drop("probability"))
    assert np.allclose(found["probability"], expected["probability"], atol=1e-4, equal_nan=True)


def test_every_usage_is_tagged_in_the_order_of_the_text(whole, all_tagged, planted):
    assert len(all_tagged) == 9 * len(planted) == sum(entry.usages for entry in whole.values())
    words = [word for record in planted for word in record["text"].rstrip(".").split()[1::2]]
    assert all_tagged["target"].to_list() == words
    assert all_tagged["year"].dtype == pl.Int64


@pytest.mark.parametrize("name", ["all.parquet", "parts", "all.jsonl", "all.csv"])
def test_shards_are_streamed_into_one_table(name, large, whole, all_tagged, corpus_file, cli):
    whole.save("run")
    status, _, errors = cli("tag", "run", corpus_file, "-o", name, "--jobs", "2")
    assert status == 0 and f"Wrote {len(all_tagged):,} usages" in errors
    if name.endswith((".jsonl", ".csv")):
        read = pl.read_csv if name.endswith(".csv") else pl.read_ndjson
        assert read(name, infer_schema_length=None)["id", "sense", "year"].equals(
            all_tagged["id", "sense", "year"]
        )
    else:
        same_tags(pl.read_parquet(name), all_tagged)
    assert "exists already" in cli("tag", "run", corpus_file, "-o", name)[2]


def test_workers_follow_edits_that_are_not_saved(large, whole, corpus_file, tmp_path):
    edited = drop(wsi.load(whole.save(tmp_path / "run")), "bank.2")
    senses = edited.tag(corpus_file, words=["bank", "otter"], jobs=2).filter(word="bank")["sense"]
    assert senses.to_list() == ["bank.1"] * 90 + [None] * 60


def test_an_own_encoder_tags_a_large_corpus_in_this_process(large, corpus_file):
    def by_topic(usages):
        return np.column_stack([usages["topic"] == topic for topic in ("river", "money")])

    own = wsi.induce(corpus_file, "bank", method=ContextMethod(by_topic), senses=2, jobs=2)
    assert own.tag(corpus_file, jobs=2)["sense"].to_list() == ["bank.1"] * 90 + ["bank.2"] * 60


def test_the_command_sums_up_a_vocabulary(cli, corpus_file, whole, monkeypatch):
    monkeypatch.setattr("wsi.report.explorer._MANY_WORDS", 50)
    monkeypatch.setattr("wsi.report.explorer._CHOSEN_WORDS", 5)
    status, output, errors = cli("induce", corpus_file, "--all", "--min-count", 20, "-o", "run")
    assert status == 0 and output.startswith("bank: 2 senses") and "of 82 words" in errors
    with open("run/report.html", encoding="utf-8") as page:  # noqa: PTH123
        assert "The 5 most ambiguous of 82 words" in page.read()
    assert json.loads(cli("show", "run", "--json")[1])["words"] == whole.as_json()["words"]


def test_a_string_is_a_path_for_streaming_and_one_word_for_choosing(whole, corpus_file, tmp_path):
    assert whole.tag_to_parquet(str(corpus_file), tmp_path / "a.parquet", words="bank") == 150
    assert list(whole.only("Bank")) == ["bank"]
    with pytest.raises(wsi.WsiError, match="no file"):
        whole.tag_batches("The bank of the river.")
