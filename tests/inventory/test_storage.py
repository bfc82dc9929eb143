import json
import tempfile
from pathlib import Path

import pytest
from fixtures.make_run import answers
from hypothesis import given, settings
from hypothesis import strategies as st

import wsi
from wsi.inventory.editing import rename, undo

FIXTURES = Path(__file__).parents[1] / "fixtures"
NEW_TEXT = ["Trout and otter swim by the river bank.", "The bank manager gave a loan in cash."]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
METADATA = st.dictionaries(
    st.sampled_from(["year", "sense", "^a.*$", "é"]), VALUES | st.lists(VALUES, max_size=2)
)
RECORDS = st.lists(st.tuples(st.text(max_size=20), METADATA), min_size=1, max_size=6)


def assert_same(found, expected):
    assert found.as_json() == expected.as_json()
    assert found.usages.equals(expected.usages)
    assert found.tag(NEW_TEXT).equals(expected.tag(NEW_TEXT))
    assert list(found.history.edits) == list(expected.history.edits)


@settings(max_examples=15)
@given(RECORDS, st.text("aé./ 名", min_size=1).filter(str.strip))
def test_any_text_metadata_and_name_come_back(records, name):
    texts = [metadata | {"text": f"{text} bank of hot dogs"} for text, metadata in records]
    inventory = rename(wsi.induce(texts, ["bank", "hot dog"], min_count=1), "bank.1", name)
    with tempfile.TemporaryDirectory() as folder:
        loaded = wsi.load(inventory.save(Path(folder, "run")))
    assert_same(loaded, inventory)
    assert_same(undo(loaded), undo(inventory))


@pytest.mark.parametrize("old", sorted(FIXTURES.glob("run-format-*")), ids=lambda path: path.name)
def test_a_run_of_any_format_is_saved_again_whole(old, tmp_path):
    before = wsi.load(old)
    after = wsi.load(before.save(tmp_path / "run"))
    assert_same(after, before)
    for name, word in before.words.items():
        if word.evidence:
            assert after.words[name].evidence.as_json() == word.evidence.as_json()
    assert wsi.explore(after).html == wsi.explore(before).html
    if before.history.edits:
        assert_same(undo(after), undo(before))


def test_a_large_run_is_read_in_parts_even_after_it_was_replaced(whole, tmp_path, monkeypatch):
    monkeypatch.setattr("wsi.runtime.parquet._SMALL", 0)
    monkeypatch.setattr("wsi.inventory.storage._WORDS_PER_ROW_GROUP", 7)
    loaded = wsi.load(whole.save(tmp_path / "run"))
    whole.only(["bank"]).save(tmp_path / "run")
    for word in reversed(list(whole)):
        assert loaded[word] == whole[word]
        assert loaded.by_word()[word].equals(whole.usages.filter(word=word))


def test_a_run_of_format_2_keeps_opening():
    """Never make this fixture again: it stands for the runs that users have saved."""
    run = wsi.load(FIXTURES / "run-format-2")
    assert sorted(sense.id for sense in run["bank"]) == ["bank.1a", "bank.1b", "bank.money"]
    assert (len(run.usages), run.usages["topic"][0], run.skipped[0].word) == (120, "river", "bnak")
    river, money = run.tag(NEW_TEXT).to_dicts()
    assert river["sense"].startswith("bank.1") and river["sense_key"] is None  # Not yet mapped.
    assert (money["sense"], money["sense_key"]) == ("bank.money", "bank%1:14:00::")
    assert run.words["bank"].ambiguity > 0
    assert [sense.share for sense in undo(undo(run))["bank"]] == [0.6, 0.4]


@pytest.mark.parametrize("old", sorted(FIXTURES.glob("run-format-[123]*")), ids=lambda p: p.name)
def test_a_run_from_before_the_tree_has_plain_senses_at_one_level(old):
    run = wsi.load(old)
    assert {(s.kind, s.pos, len(s.subsenses)) for s in run["bank"]} == {("sense", None, 0)}
    assert run.usages["subsense"].is_null().all() and run["bank"].unassigned == 0
    with pytest.raises(wsi.WsiError, match="Induce it again with --granularity fine"):
        run.at("fine")
    edited = run.move({run.usages["id"][0]: "unassigned"})
    assert edited.usages["sense"][0] is None and edited["bank"].unassigned > 0
    assert_same(undo(edited), run)


@pytest.mark.parametrize(("number", "tolerance"), [(4, 1e-4), (5, 0.01)])
def test_a_run_of_a_later_format_keeps_tagging_as_it_did(number, tolerance, request):
    """Never make the fixtures again: they stand for users' runs. Format 5's refers to a model."""
    if number == 5:
        request.getfixturevalue("small_model")
    folder = FIXTURES / f"run-format-{number}"
    recorded = json.loads((folder / "tags.json").read_text("utf-8"))
    found = answers(wsi.load(folder), recorded["text"])
    assert found.keys() == recorded["tags"].keys()
    for view, rows in recorded["tags"].items():
        assert found[view] == [pytest.approx(row, abs=tolerance) for row in rows]
