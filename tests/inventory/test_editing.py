import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.inventory import editing


@pytest.fixture(scope="module")
def records(planted, sentences):
    return planted + [{"text": text, "topic": "food"} for text in sentences("food", 30, "bank")]


@pytest.fixture(scope="module")
def corpus(records):
    return wsi.Corpus.open(pl.DataFrame(records))


@pytest.fixture(scope="module", params=["default", "hyperlex"])
def inventory(corpus, request):
    found = wsi.induce(corpus, ["bank", "banjo"], method=request.param)
    assert by_topic(found) == {"river": {"bank.1"}, "money": {"bank.2"}, "food": {"bank.3"}}
    return found


@pytest.fixture
def tags(sentences, tmp_path):
    """The senses that an inventory, saved and loaded, gives new sentences on a topic."""

    def tagged(inventory, topic):
        loaded = wsi.load(inventory.save(tmp_path / "run", discard_edits=True))
        return set(loaded.tag(sentences(topic, 10, "bank", seed=99))["sense"])

    return tagged


def by_topic(inventory):
    rows = inventory.by_word()["bank"].group_by("topic").agg("sense").rows()
    return {topic: set(senses) for topic, senses in rows}


def ids(inventory, topic):
    return inventory.by_word()["bank"].filter(topic=topic)["id"].to_list()


def test_rename(inventory, tags):
    edited = editing.rename(inventory, "BANK.2", "a money  lender")
    assert by_topic(edited)["money"] == tags(edited, "money") == {"bank.a money lender"}
    assert edited["bank"][1].keywords == inventory["bank"][1].keywords
    assert inventory["bank"][1].id == "bank.2"


def test_merge(inventory, tags, topics):
    edited = editing.merge(inventory, "bank.3", "bank.1")
    assert [(s.id, s.share) for s in edited["bank"]] == [("bank.3", 2 / 3), ("bank.2", 1 / 3)]
    assert tags(edited, "river") == tags(edited, "food") == {"bank.3"}
    assert set(edited["bank"][0].keywords) & set(topics["river"])
    if edited.words["bank"].evidence:
        assert edited.graph("bank").nodes["trout"]["sense"] == "bank.3"


def test_split_finds_what_was_merged(inventory, tags, topics):
    edited = editing.split(editing.merge(inventory, "bank.1", "bank.2"), "bank.1")
    assert by_topic(edited) == {"river": {"bank.1a"}, "money": {"bank.1b"}, "food": {"bank.3"}}
    assert {topic: tags(edited, topic) for topic in by_topic(edited)} == by_topic(edited)
    assert set(edited["bank"][1].keywords) <= set(topics["money"])
    assert min(edited.words["bank"].diagnostics.stability) > 0.9


def test_drop(inventory, tags):
    edited = editing.drop(inventory, "bank.2")
    assert "money" not in by_topic(edited) and "60 dropped" in edited["bank"].summary
    assert [sense.share for sense in edited["bank"]] == [0.75, 0.25]
    assert tags(edited, "money") == {None} and tags(edited, "food") == {"bank.3"}


def test_short_names_in_a_merge_and_the_parts_of_a_named_sense(inventory):
    merged = editing.rename(editing.merge(inventory, "bank.1", "2"), "bank.1", "mixed")
    assert editing.split(merged, "bank.mixed").words["bank"].ids == [
        "bank.mixed-a",
        "bank.mixed-b",
        "bank.3",
    ]


def test_shares_stay_those_of_the_whole_sample_when_a_run_keeps_a_part(records):
    found = wsi.induce(pl.DataFrame(records + records[:40]), "bank", keep=25)
    river, money, food = (sense.share for sense in found["bank"])
    merged = editing.merge(found, "bank.1", "bank.2")["bank"]
    assert [sense.share for sense in merged] == pytest.approx([river + money, food])
    assert merged.repeats == found["bank"].repeats == 40
    dropped = editing.drop(found, "bank.1")["bank"]
    assert [sense.share for sense in dropped] == pytest.approx([2 / 3, 1 / 3])


def test_one_moved_usage_is_an_exception(inventory, corpus, tags):
    moved = ids(inventory, "river")[5]
    edited = editing.move(inventory, {moved: "2"})
    again = edited.tag(corpus, words=["bank"])
    assert again.select("id", "sense").equals(edited.by_word()["bank"].select("id", "sense"))
    assert again.filter(id=moved).select("sense", "probability").row(0) == ("bank.2", 1)
    assert tags(edited, "river") == {"bank.1"}


def test_moved_usages_teach_a_new_sense(inventory, tags):
    merged = editing.merge(inventory, "bank.1", "bank.3")
    edited = editing.move(merged, dict.fromkeys(ids(merged, "food"), "larder"), new_senses=True)
    assert tags(edited, "food") == {"bank.larder"} and tags(edited, "river") == {"bank.1"}


def test_a_sense_that_loses_all_its_usages_is_gone(inventory, tags):
    edited = editing.move(inventory, dict.fromkeys(ids(inventory, "food"), "bank.2"))
    assert edited.words["bank"].ids == ["bank.1", "bank.2"] and tags(edited, "food") == {"bank.2"}


def test_senses_can_swap_their_usages(inventory, tags):
    swap = dict.fromkeys(ids(inventory, "food"), "2") | dict.fromkeys(ids(inventory, "money"), "3")
    edited = editing.move(inventory, swap)
    assert tags(edited, "food") == {"bank.2"} and tags(edited, "money") == {"bank.3"}


@pytest.mark.parametrize("seed", range(2))
def test_tagging_agrees_with_the_run_after_any_edits(inventory, corpus, seed):
    random = np.random.default_rng(seed)
    for turn in range(6):
        senses, usages = inventory.words["bank"].ids, inventory.by_word()["bank"]["id"]
        one, other = random.choice(senses, 2).tolist()
        moves = {id_: str(random.choice([one, f"new {turn}"])) for id_ in random.choice(usages, 5)}
        with suppress(wsi.WsiError):
            inventory = [
                partial(editing.merge, inventory, one, other),
                partial(editing.split, inventory, one),
                partial(editing.drop, inventory, one),
                partial(editing.move, inventory, moves, new_senses=True),
            ][random.integers(4)]()
    tagged = inventory.tag(corpus).drop_nulls("sense").select("id", "sense")
    assert set(tagged.rows()) == set(inventory.usages.select("id", "sense").rows())
    assert sum(s.share for s in inventory["bank"]) == pytest.approx(1) and inventory.history.edits


def test_undo_retraces_every_state(inventory, corpus, tmp_path):
    edits = [
        lambda i: editing.move(i, dict.fromkeys(ids(i, "river")[:4], "3")),
        lambda i: editing.split(i, "bank.1", parts=3),
        lambda i: editing.rename(i, "banjo.1", "instrument"),
        lambda i: editing.merge(i, "bank.2", "bank.1b"),
        lambda i: editing.drop(i, "bank.3"),
    ]
    states, run = [inventory], inventory.save(tmp_path / "run")
    for edit in edits:
        states.append(wsi.load(edit(states[-1]).save(run)))
    for earlier in reversed(states[:-1]):
        undone = wsi.load(editing.undo(wsi.load(run)).save(run))
        assert undone.as_json() == earlier.as_json() and undone.usages.equals(earlier.usages)
    assert np.allclose(undone.tag(corpus)["probability"], inventory.tag(corpus)["probability"])
    assert not list(run.glob("*edit*"))


def test_saving_does_not_lose_edits(inventory, tmp_path):
    run = editing.rename(inventory, "bank.1", "shore").save(tmp_path / "run")
    for other in (inventory, editing.drop(inventory, "bank.2")):
        with pytest.raises(wsi.WsiError, match="1 edit that would be lost"):
            other.save(run)
    assert wsi.load(run)["bank"][0].id == "bank.shore"


def test_a_mapping_survives_edits_and_undo(inventory, data, tags, tmp_path):
    renamed = editing.rename(inventory, "bank.1", "shore")
    mapped = wsi.map_senses(renamed, wordnet=data / "wordnet-3.0")
    assert tags(editing.drop(mapped, "bank.3"), "food") == {None}
    undone = editing.undo(editing.undo(wsi.load(tmp_path / "run")))
    assert wsi.load(undone.save(tmp_path / "run"))["bank"][1].wordnet == mapped["bank"][1].wordnet


def test_a_run_of_the_first_format_can_be_edited(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-format-1", tmp_path / "run")
    old = wsi.load(run)
    word = next(iter(old))
    editing.split(old, old[word][0].id).save(run)
    assert len(wsi.load(run)[word]) == len(old[word]) + 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda i: editing.rename(i, "bank.9", "x"), "no sense 'bank.9'.*bank.1, bank.2, bank.3"),
        (lambda i: editing.rename(i, "bank.1", "2"), "bank.2 already"),
        (lambda i: editing.rename(i, "bank.1", " "), "cannot be empty"),
        (lambda i: editing.merge(i, "bank.1", "banjo.1"), "of one word"),
        (lambda i: editing.merge(i, "bank.1", "bank.1"), "different senses"),
        (lambda i: editing.drop(i, "banjo.1"), "only sense"),
        (lambda i: editing.move(i, {"nowhere": "1"}), "no usage 'nowhere'"),
        (lambda i: editing.move(i, {ids(i, "food")[0]: "7"}), "--new-senses"),
        (editing.undo, "no edit"),
    ],
)
def test_mistakes(inventory, edit, message):
    with pytest.raises(wsi.WsiError, match=message):
        edit(inventory)


def test_one_usage_cannot_be_split(inventory):
    single = editing.move(inventory, {ids(inventory, "food")[0]: "odd"}, new_senses=True)
    with pytest.raises(wsi.WsiError, match="too few"):
        editing.split(single, "bank.odd")


def test_edits_are_methods_of_an_inventory(whole, tmp_path):
    edited = wsi.load(whole.only("bank").save(tmp_path / "run")).rename("bank.1", "shore")
    merged = edited.merge("bank.shore", "bank.2")
    assert (merged.words["bank"].ids, len(merged.tag("The bank lends."))) == (["bank.shore"], 1)
    assert merged.undo().drop("bank.2").words["bank"].ids == ["bank.shore"]
    assert merged.undo().undo().as_json() == whole.only("bank").as_json()
