"""Edits, sheets and exports lose no work and leak no path."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import wsi
from wsi.inventory import editing
from wsi.inventory.data import Samples
from wsi.inventory.sheets import correct

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORTED_BY_0_2 = ["id", "word", "sense", "left", "target", "right", "exported_sense"]


@pytest.fixture(scope="module")
def corpus(planted, sentences):
    food = [{"text": text, "topic": "food"} for text in sentences("food", 30, "bank")]
    return wsi.Corpus.open(pl.DataFrame(planted + food))


@pytest.fixture(scope="module")
def run(corpus):
    return wsi.induce(corpus, ["bank", "banjo"])


@pytest.fixture(scope="module", params=[{}, {"method": "hyperlex"}, {"keep": 40}], ids=str)
def any_run(corpus, request):
    return wsi.induce(corpus, "bank", **request.param)


def members(inventory, sense):
    return inventory.usages.filter(sense=sense)["id"].to_list()


def senses(inventory):
    return dict(inventory.usages.select("id", "sense").rows())


def cards(inventory):
    return {card["id"]: card for card in inventory.as_json()["words"][0]["senses"]}


def moved(inventory, *usages, to="bank.2"):
    return senses(inventory) | dict.fromkeys(usages, to)


@pytest.fixture
def sheet(tmp_path):
    """Writes a copy of an export, in which some usages were given bank.2."""

    def write(inventory, folder, *usages, columns=None):
        export = wsi.export(inventory, tmp_path / "export.csv")
        rows = list(csv.DictReader(export.read_text("utf-8-sig").splitlines()))
        export.unlink()
        (tmp_path / folder).mkdir(exist_ok=True)
        with (path := tmp_path / folder / "usages.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, columns or list(rows[0]), extrasaction="ignore")
            writer.writeheader()
            writer.writerows(r | {"sense": "bank.2"} if r["id"] in usages else r for r in rows)
        return path

    return write


@pytest.mark.parametrize("columns", [None, EXPORTED_BY_0_2, ["id", "sense"]])
@pytest.mark.parametrize("second", ["second", "first"])
def test_two_corrected_copies_both_count(run, sheet, columns, second, tmp_path):
    a, b, c, *_ = members(run, "bank.1")
    saved = correct(run, sheet(run, "first", a, b, columns=columns)).save(tmp_path / "run")
    both = correct(wsi.load(saved), sheet(run, second, b, c, columns=columns))
    assert senses(both) == moved(run, a, b, c)


@pytest.mark.parametrize("columns", [None, ["id", "sense"]])
def test_a_sheet_takes_back_its_own_corrections_only(run, sheet, columns):
    a, b, c, d, e, *_ = members(run, "bank.1")
    edited = correct(run, sheet(run, "first", a, b, c, columns=columns))
    edited = correct(edited, sheet(run, "second", d, columns=columns))
    edited = correct(edited, sheet(run, "first", a, b, e, columns=columns))
    assert senses(edited) == moved(run, a, b, d, e)
    edited = editing.move(edited, {a: "3"})
    edited = correct(edited, sheet(run, "first", a, columns=columns))
    assert senses(edited) == moved(run, d) | {a: "bank.3"}


def test_a_list_of_corrections_means_every_row(run, tmp_path):
    usage, edited = members(run, "bank.1")[0], run
    for name, sense in [("a", 2), ("b", 1), ("a", 2)]:
        (tmp_path / name).write_text(f"id,sense\n{usage},{sense}\n")
        edited = correct(edited, tmp_path / name)
        assert senses(edited)[usage] == f"bank.{sense}"


@pytest.mark.parametrize("other", [{"seed": 1}, {"method": "hyperlex"}])
def test_a_sheet_of_another_run_is_refused(run, corpus, sheet, other):
    foreign = wsi.induce(corpus, "bank", **other)
    assert set(senses(foreign)) <= set(senses(run))
    with pytest.raises(wsi.WsiError, match="line 2: the sheet is from another run"):
        correct(run, sheet(foreign, "other", members(run, "bank.1")[0]))


def test_an_unmarked_sheet_is_known_by_its_content(run, corpus, sheet):
    foreign = wsi.induce(corpus, "bank", senses=5)
    with pytest.raises(wsi.WsiError, match=r"another run: .* was exported as"):
        correct(run, sheet(foreign, "other", columns=EXPORTED_BY_0_2))
    foreign = replace(run, samples=Samples.of(run.usages.with_columns(left=pl.lit("Other text"))))
    with pytest.raises(wsi.WsiError, match=r"another run: .* another context"):
        correct(run, sheet(foreign, "other", columns=EXPORTED_BY_0_2))


@pytest.mark.parametrize("columns", [None, EXPORTED_BY_0_2, ["id", "sense"]])
def test_a_sheet_outlives_edits_before_and_after_its_export(run, sheet, columns):
    usage = members(run, "bank.1")[0]
    edited = editing.split(editing.rename(run, "bank.1", "shore"), "bank.shore")
    path = sheet(edited, "first", usage, columns=columns)
    edited = editing.drop(editing.merge(edited, "bank.shore-a", "shore-b"), "bank.3")
    assert senses(correct(edited, path)) == moved(edited, usage)


def test_a_bare_copy_corrects_a_split(run, tmp_path):
    edited = editing.split(run, "bank.1")
    wanted = moved(edited, members(edited, "bank.1a")[0], to="bank.1b")
    pl.DataFrame({"id": [*wanted], "sense": [*wanted.values()]}).write_csv(tmp_path / "own.csv")
    assert senses(correct(edited, tmp_path / "own.csv")) == wanted


def test_one_moved_usage_changes_little_and_moving_it_back_nothing(any_run, tmp_path):
    for start in (any_run, editing.merge(any_run, "bank.3", "bank.2")):
        before = cards(start)
        quoted = before["bank.1"]["examples"][0]["source"]
        usage = start.usages.filter(sense="bank.1").sort(pl.col("document") != quoted)["id"][0]
        there = wsi.load(editing.move(start, {usage: "3"}).save(tmp_path, discard_edits=True))
        for id_, card in cards(there).items():
            assert len(set(card["keywords"]) - set(before[id_]["keywords"])) <= (start != any_run)
        assert cards(there).get("bank.2") == before.get("bank.2")
        is_held = usage in start.usages.filter(document=quoted)["id"]
        assert (quoted in [e["source"] for e in cards(there)["bank.1"]["examples"]]) != is_held
        assert editing.move(there, {usage: "1"}).as_json() == start.as_json()


def test_a_card_follows_many_moves_and_comes_back(any_run, topics):
    edited, river = any_run, members(any_run, "bank.1")
    for usages in (river[:4], river[4:]):
        edited = editing.move(edited, dict.fromkeys(usages, "3"))
    assert set(cards(edited)["bank.3"]["keywords"]) & set(topics["river"])
    back = editing.move(edited, dict.fromkeys(river, "1"), new_senses=True)
    assert back.as_json() == any_run.as_json()


@pytest.mark.parametrize(
    "edit",
    [
        lambda i: editing.rename(i, "bank.2", "money"),
        lambda i: editing.merge(i, "bank.2", "bank.3"),
        lambda i: editing.split(i, "bank.2"),
        lambda i: editing.drop(i, "bank.2"),
    ],
)
def test_an_edit_leaves_other_cards_alone(any_run, edit):
    blurred = editing.move(any_run, dict.fromkeys(members(any_run, "bank.2")[:6], "1"))
    before, after = cards(blurred)["bank.1"], cards(edited := edit(blurred))["bank.1"]
    assert after | ({"share": before["share"]} if edited["bank"].dropped else {}) == before


def test_a_merged_sense_has_the_match_of_its_largest_part():
    run = editing.undo(wsi.load(FIXTURES / "run-format-2"))
    large, small = run["bank"]
    merged = editing.merge(run, small.id, large.id)
    assert merged["bank"][0].wordnet == large.wordnet != small.wordnet
    assert editing.undo(merged).as_json() == run.as_json()


def test_undo_makes_no_edit_again(run, tmp_path, monkeypatch):
    states = [run]
    for usage in members(run, "bank.1")[:3]:
        states.append(editing.move(states[-1], {usage: "2"}))
    edited = wsi.load(states.pop().save(tmp_path))
    monkeypatch.setattr(editing, "apply_step", None)
    for earlier in reversed(states):
        edited = editing.undo(edited)
        assert edited.as_json() == earlier.as_json() and edited.usages.equals(earlier.usages)


def test_hundreds_of_edits_in_memory(run):
    for _ in range(550):
        run = editing.undo(editing.rename(run, "bank.1", "shore"))
    assert len(run.by_word()["banjo"])


def test_a_repeated_edit_is_not_overwritten(run, tmp_path):
    there_and_back = editing.rename(editing.rename(run, "bank.1", "shore"), "bank.shore", "1")
    editing.rename(there_and_back, "bank.1", "shore").save(tmp_path)
    with pytest.raises(wsi.WsiError, match="1 edit that would be lost"):
        there_and_back.save(tmp_path)


@pytest.mark.parametrize("name", ["run-format-1-edited", "run-format-2"])
def test_new_edits_of_an_old_run_are_undone_and_then_its_own(name, tmp_path):
    folder = shutil.copytree(FIXTURES / name, tmp_path / "run")
    old = wsi.load(FIXTURES / name)
    first, second, *_ = old.words["bank"].ids
    editing.move(old, {members(old, first)[0]: second}).save(folder)
    run = editing.undo(wsi.load(folder))
    assert run.as_json() == old.as_json() and run.usages.equals(old.usages)
    while run.history.edits:
        run = wsi.load(editing.undo(run).save(folder))
    assert run.by_word()["bank"].equals(old.history.originals["bank"][1])


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet", "json", "markdown"])
def test_no_export_holds_an_absolute_path(planted, tmp_path, format):
    home = "/home/ann/secret"
    records = [
        record | {"id": f"{home}/news/{n}.txt", "file": f"{home}/a/b.wav", "page": "/wiki/A/B/C"}
        for n, record in enumerate(planted)
    ]
    run = wsi.induce(records, "bank")
    run = replace(run, settings=run.settings | {"space": {"vectors": f"{home}/models/en.vec"}})
    path = wsi.export(run, tmp_path / "out", format=format)
    is_binary = format == "parquet"
    text = json.dumps(pl.read_parquet(path).rows()) if is_binary else path.read_text("utf-8")
    assert "news/" in text and "secret" not in text
    assert format in ("json", "markdown") or "/wiki/A/B/C" in text
