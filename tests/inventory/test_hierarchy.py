"""Levels, subsenses and unassigned usages, on a tree whose shape is known."""

import json
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.clustering.partitions import gaussians, one_hot
from wsi.induction.contract import Fit
from wsi.induction.tagger import Tagger

SIZES = {"river": 80, "money": 60, "music": 40, "food": 20}
LEVELS = ["coarse", "medium", "fine"]


@dataclass(frozen=True)
class ByTopic:
    """One coarse sense; river and money share a medium one; food fits nothing."""

    topics: tuple[str, ...] = ("river", "money", "music")

    def fit(self, usages, task):
        encoder = wsi.SecondOrder().fit(usages, task.space)
        vectors = encoder.encode(usages, task.space)
        labels = usages.table["topic"].replace_strict(
            self.topics, range(len(self.topics)), default=-1
        )
        labels = labels.to_numpy()
        known = labels >= 0
        prototypes, *rest = gaussians(vectors[known], one_hot(labels[known]))
        if len(self.topics) == 1:
            prototypes = vectors[known].mean(axis=0, keepdims=True)
        topic = encoder.topic_columns(task.space)
        scores = enumerate(prototypes[:, topic] @ vectors[:, topic].T)
        floors = np.array([(own[labels == n].min() + own[~known].max()) / 2 for n, own in scores])
        tagger = Tagger(encoder, prototypes, *rest, floors)
        parents = np.array([[0, 0, 0], [0, 0, 1]])[:, : len(self.topics)]
        keywords = [[f"{topic}-{n}" for n in (1, 2)] for topic in self.topics]
        return Fit(
            tagger.tag_vectors(usages, vectors, task.space), tagger, keywords, parents=parents
        )


@pytest.fixture(scope="module")
def corpus(sentences):
    return wsi.Corpus.open(
        [
            {"text": text, "topic": topic, "half": str(number % 2)}
            for topic, size in SIZES.items()
            for texts in (sentences(topic, size, "bank"), sentences(topic, 150, seed=1))
            for number, text in enumerate(texts)
        ]
    )


@pytest.fixture(scope="module")
def run(corpus):
    return wsi.induce(corpus, "bank", method=ByTopic())


@pytest.fixture(scope="module")
def new(sentences):
    """A new sentence for each topic."""
    return [sentences(topic, 1, "bank", seed=9)[0] for topic in SIZES]


def shares(senses):
    return {sense.id: round(sense.share, 6) for sense in senses}


def by_topic(table, column):
    return dict(table.select("topic", column).unique().rows())


def ids_of(run, topic):
    return run.usages.filter(topic=topic)["id"].to_list()


def assert_same(found, expected, text):
    assert found.as_json()["words"] == expected.as_json()["words"]
    assert found.settings["granularity"] == expected.settings["granularity"]
    assert found.usages.equals(expected.usages)
    assert found.tag(text).equals(expected.tag(text))


def test_an_entry_has_the_tree_and_the_unassigned_share(run):
    entry = run["bank"]
    assert (shares(entry), entry.unassigned) == ({"bank.1": 0.7, "bank.2": 0.2}, 0.1)
    assert shares(entry[0].subsenses) == {"bank.1.1": 0.4, "bank.1.2": 0.3}
    assert entry[1].subsenses == []
    assert entry[0].keywords == ["river-1", "money-1", "river-2", "money-2"]
    [word] = run.as_json()["words"]
    for sense in (word["senses"][0], word["senses"][0]["subsenses"][0]):
        assert {"kind", "pos", "label", "patterns", "subsenses"} <= sense.keys()
        assert not {"leaves", "wordnet"} & sense.keys()


def test_stored_and_new_usages_get_a_subsense_or_only_the_nearest_sense(run, new):
    stored = run.usages.unique("topic", maintain_order=True)
    for table in (stored, run.tag(new)):
        assert table["sense"].to_list() == ["bank.1", "bank.1", "bank.2", None]
        assert table["subsense"].to_list() == ["bank.1.1", "bank.1.2", None, None]
        assert table["nearest_sense"].is_null().to_list() == [True, True, True, False]
        assert table["probability"].is_null().to_list() == [False, False, False, True]
    assert run.tag("").columns == run.tag(new).columns


def test_a_word_with_one_sense_can_still_refuse_a_usage(corpus, new):
    run = wsi.induce(corpus, "bank", method=ByTopic(("river",)))
    assert run.tag(new)["sense"].to_list() == ["bank.1", None, None, None]


@pytest.mark.parametrize("method", ["default", ByTopic()], ids=["default", "known"])
@pytest.mark.parametrize("start", LEVELS)
def test_a_saved_run_at_another_level_equals_inducing_there(corpus, new, tmp_path, method, start):
    def induced(level):
        return wsi.induce(corpus, "bank", method=method, granularity=level, sample=150, keep=40)

    saved = wsi.load(induced(start).save(tmp_path / "run"))
    for level in LEVELS:
        assert_same(wsi.load(saved.at(level).save(tmp_path / level)), induced(level), new)


def test_an_opened_sense_is_an_edit_that_tagging_follows(run, new, tmp_path):
    opened = wsi.load(run.open_sense("bank.1").save(tmp_path / "run"))
    assert shares(opened["bank"]) == {"bank.1.1": 0.4, "bank.1.2": 0.3, "bank.2": 0.2}
    assert opened["bank"].senses[:2] == run["bank"][0].subsenses
    assert opened.tag(new)["sense"].to_list() == ["bank.1.1", "bank.1.2", "bank.2", None]
    assert opened.usages["probability"].equals(run.at("fine").usages["probability"])
    assert opened.history.lines() == ["Opened bank.1 into bank.1.1 and bank.1.2"]
    assert_same(opened.undo(), run, new)
    twice = run.at("coarse").open_sense("bank.1").open_sense("bank.1.1")
    assert twice.tag(new)["sense"].to_list() == ["bank.1.1.1", "bank.1.1.2", "bank.1.2", None]
    with pytest.raises(wsi.WsiError, match="no subsenses"):
        run.open_sense("bank.2")
    with pytest.raises(wsi.WsiError, match=r"open bank\.1 first"):
        run.rename("bank.1.2", "money")


def test_a_usage_that_was_moved_in_gets_a_subsense_when_the_sense_is_opened(run):
    stray = ids_of(run, "music")[0]
    opened = run.move({stray: "bank.1"}).open_sense("bank.1")
    assert opened.usages.filter(id=stray)["sense"].item() in ("bank.1.1", "bank.1.2")


def test_subsenses_follow_renaming_merging_dropping_and_splitting(run, new):
    renamed = run.rename("bank.1", "place")
    assert renamed.tag(new)["subsense"][0] == renamed.usages["subsense"][0] == "bank.place.1"
    merged = run.merge("bank.2", "bank.1")
    assert shares(merged["bank"][0].subsenses) == {"bank.2.1": 0.7, "bank.2.2": 0.2}
    assert merged.tag(new)["subsense"].to_list() == ["bank.2.1", "bank.2.1", "bank.2.2", None]
    assert set(merged.usages["nearest_sense"]) == {None, "bank.2"}
    dropped = run.drop("bank.2")
    assert shares(dropped["bank"][0].subsenses) == {"bank.1.1": 0.5, "bank.1.2": 0.375}
    assert dropped["bank"].unassigned == 0.125
    assert dropped.tag(new).select("sense", "nearest_sense").row(2) == (None, None)
    split = run.split("bank.1")
    assert not any(sense.subsenses for sense in split["bank"])
    assert split.tag(new)["sense"].to_list() == ["bank.1a", "bank.1b", "bank.2", None]
    for edited in (renamed, merged, dropped, split):
        assert_same(edited.undo(), run, new)


def test_merged_and_split_senses_have_the_grammar_of_their_parts(run):
    def with_grammar(first, second):
        word = run.words["bank"]
        kinds = [first, first, second]
        leaves = [
            a._replace(kind=k, pos=p) for a, (k, p) in zip(word.tagger.leaves, kinds, strict=True)
        ]
        senses = [
            replace(s, kind=k, pos=p) for s, (k, p) in zip(word.entry, kinds[1:], strict=True)
        ]
        entry, tree = replace(word.entry, senses=senses), replace(word.tagger, leaves=leaves)
        return replace(run, words={"bank": replace(word, entry=entry, tagger=tree)})

    def grammar(inventory):
        return [(sense.kind, sense.pos) for sense in inventory["bank"]]

    name, noun, verb = ("name", "n"), ("sense", "n"), ("sense", "v")
    assert grammar(with_grammar(name, noun).merge("bank.1", "2")) == [noun]
    assert grammar(with_grammar(noun, verb).merge("bank.1", "2")) == [("sense", None)]
    assert grammar(with_grammar(name, verb).split("bank.1")) == [name, name, verb]
    alike, apart = (with_grammar(noun, other).words["bank"].ambiguity for other in (noun, verb))
    assert apart == pytest.approx(alike / 2, abs=0.001) and apart > 0


def test_unassigned_usages_can_become_a_sense_and_go_back(run, new):
    food = ids_of(run, "food")
    found = run.move(dict.fromkeys(food, "food"), new_senses=True)
    assert (shares(found["bank"])["bank.food"], found["bank"].unassigned) == (0.1, 0)
    assert found.tag(new)["sense"].to_list() == ["bank.1", "bank.1", "bank.2", "bank.food"]
    assert_same(found.undo(), run, new)
    assert found.move(dict.fromkeys(food, "unassigned"))["bank"] == run["bank"]


def test_usages_can_be_made_unassigned(run, new):
    edited = run.move(dict.fromkeys(ids_of(run, "money"), "Unassigned"))
    assert (shares(edited["bank"]), edited["bank"].unassigned) == (
        {"bank.1": 0.4, "bank.2": 0.2},
        0.4,
    )
    assert by_topic(edited.usages, "nearest_sense")["money"] == "bank.1"
    assert edited.tag(new)["sense"].to_list() == ["bank.1", None, "bank.2", None]
    one = run.usages.row(0, named=True)
    text = one["left"] + one["target"] + one["right"]
    tagged = run.move({one["id"]: "unassigned"}).tag(text)
    assert tagged.select("sense", "nearest_sense").row(0) == (None, "bank.1")
    with pytest.raises(wsi.WsiError, match="without a sense"):
        run.move(dict.fromkeys(run.usages["id"], "unassigned"))


@pytest.mark.parametrize("columns", [pl.all(), ["id", "sense"]], ids=["whole", "two columns"])
def test_a_sheet_moves_usages_from_and_to_unassigned(run, tmp_path, columns):
    sheet = pl.read_csv(wsi.export(run, tmp_path / "usages.csv")).select(columns)
    file = tmp_path / "corrected.csv"
    sheet.write_csv(file)
    assert run.correct(file) is run
    moves = {ids_of(run, "food")[0]: "bank.2", ids_of(run, "river")[0]: "unassigned"}
    sheet.with_columns(sense=pl.col("id").replace_strict(moves, default=pl.col("sense"))).write_csv(
        file
    )
    corrected = run.correct(file)
    assert corrected.history.steps[0].moves == moves
    sheet.write_csv(file)
    assert corrected.correct(file).usages["sense"].equals(run.usages["sense"])


def test_an_edited_word_keeps_its_level_until_its_edits_are_undone(run, new, caplog):
    edited = run.rename("bank.2", "music").at("fine")
    assert "no edit is lost: bank" in caplog.text
    assert edited.tag(new)["sense"].to_list() == ["bank.1", "bank.1", "bank.music", None]
    assert_same(edited.undo(), run.at("fine"), new)


def test_extra_usages_of_rare_senses_count_neither_in_shares_nor_in_a_comparison(corpus, run):
    part = wsi.induce(corpus, "bank", method=ByTopic(), keep=8)
    assert len(part.usages) > 8 and part["bank"] == run["bank"]
    assert shares(part.open_sense("bank.1")["bank"]) == shares(run.open_sense("bank.1")["bank"])
    [change] = wsi.compare(part, "half", min_count=1).words
    assert sum(map(sum, change.counts.values())) <= 8
    whole = wsi.compare(run, "half")
    assert whole.words[0].counts == {"0": [70, 20], "1": [70, 20]}
    assert "Left out: 20 unassigned usages." in whole.notes


def test_the_commands_show_any_level_and_keep_one(run, new, cli, tmp_path):
    def senses(*options):
        return len(json.loads(cli("show", "run", "--json", *options)[1])["words"][0]["senses"])

    def lines(wanted):
        output = cli("show", "run", "--sense", wanted, "--limit", 0, "--json")[1]
        return {usage["topic"] for usage in json.loads(output)["usages"]}

    run.save(tmp_path / "run")
    (tmp_path / "new.txt").write_text(new[1])
    fine = "--granularity", "fine"
    assert (senses(*fine), senses()) == (3, 2)
    assert [lines(name) for name in ("2", "1.2", "unassigned")] == [{"music"}, {"money"}, {"food"}]
    assert (
        json.loads(cli("tag", "run", "new.txt", "--json", *fine)[1])["usages"][0]["sense"]
        == "bank.2"
    )
    assert "bank.3" in cli("export", "run", *fine)[1]
    assert "bank.3" in cli("compare", "run", "--by", "half", "--json", *fine)[1]
    assert cli("report", "run", "-o", "fine.html", *fine)[0] == 0
    assert "coarse, medium, fine" in cli("show", "run", "--granularity", "finest")[2]
    assert (cli("edit", "run", "granularity", "coarse")[0], senses()) == (0, 1)
    assert (cli("edit", "run", "open", "bank.1")[0], senses()) == (0, 2)
    assert (cli("edit", "run", "undo")[0], senses()) == (0, 1)


def test_an_own_encoder_is_given_back_to_the_tagger_of_every_class(tmp_path):
    def encode(table):
        sides = (table["left"] + table["right"]).str.to_lowercase()
        return np.array([[text.count(letter) for letter in "aeioustn"] for text in sides], float)

    run = wsi.induce(
        words="form", method=wsi.ContextMethod(encode, grammar=True), granularity="fine"
    )
    assert len(run.words["form"].tagger.taggers) > 1
    text = ["They formed a new government.", "It is a form of art."]
    assert wsi.load(run.save(tmp_path / "run"), encoder=encode).tag(text).equals(run.tag(text))
