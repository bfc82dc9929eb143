from pathlib import Path

import pytest

import wsi
from wsi.corpus.text.language import Language
from wsi.inventory.editing import undo

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture(scope="module")
def inventory(planted):
    return wsi.induce(planted, ["bank", "banjo", "bnak"])


def sense_with(entry, *keywords):
    """The sense that has most of the keywords."""
    best = max(entry, key=lambda sense: len(set(keywords) & {k.lower() for k in sense.keywords}))
    assert set(keywords) & {keyword.lower() for keyword in best.keywords}, entry
    return best


def test_one_sense_stays_whole_and_an_absent_word_is_reported(inventory):
    assert {word: len(entry) for word, entry in inventory.items()} == {"bank": 2, "banjo": 1}
    assert "bnak" not in inventory
    with pytest.raises(wsi.WsiError, match=r"0 usages.*bank \(150\)"):
        inventory["bnak"]


@pytest.mark.parametrize("count", [20, 100, 1000])
def test_a_corpus_of_nothing_but_one_sense(count, sentences):
    assert len(wsi.induce(sentences("river", count, "bank"), "bank")["bank"]) == 1


@pytest.mark.parametrize("count", [10, 100, 1000])
def test_a_corpus_of_nothing_but_two_senses(count, sentences):
    texts = sentences("river", count, "bank") + sentences("money", count, "bank")
    assert [sense.share for sense in wsi.induce(texts, "bank")["bank"]] == [0.5, 0.5]


def test_a_clear_but_rare_sense_survives(sentences):
    texts = sentences("river", 970, "bank") + sentences("money", 30, "bank")
    texts += sentences("music", 500) + sentences("food", 500)
    assert [sense.share for sense in wsi.induce(texts, "bank")["bank"]] == [0.97, 0.03]


def test_boilerplate_is_no_sense(planted, sentences):
    notice = "Subscribe to our banjo newsletter for weekly offers."
    texts = [*planted, *(f"{text} {notice}" for text in sentences("food", 80))]
    entry = wsi.induce(texts, "banjo")["banjo"]
    assert (len(entry), entry.usages, entry.repeats) == (1, 180, 79)
    assert "newsletter" not in entry[0].keywords


def test_examples_are_whole_distinct_sentences_of_their_sense(inventory, planted):
    topic_of = {record["text"]: record["topic"] for record in planted}
    for sense, topic in zip(inventory["bank"], ("river", "money"), strict=True):
        texts = {example.left + example.target + example.right for example in sense.examples}
        assert [topic_of[text] for text in texts] == [topic] * 3


def test_a_frequent_word_is_fitted_on_a_sample_that_no_seed_changes(planted):
    first, second = (wsi.induce(planted, "bank", sample=50, seed=seed) for seed in (0, 1))
    assert (first["bank"].usages, len(first.usages)) == (150, 50)
    assert first["bank"] == second["bank"]
    assert [sense.share for sense in first["bank"]] == [0.6, 0.4]  # It is stratified.


def test_tagging_finds_every_usage_in_order(inventory):
    text = (
        "A banjo tune.\nOtters fish by the muddy river banks.\nThe Bank gave the customer a loan."
    )
    tagged = inventory.tag(text)
    assert tagged["sense"].to_list() == ["banjo.1", "bank.1", "bank.2"]
    assert [text[a:b] for a, b in tagged.select("start", "end").rows()] == [
        "banjo",
        "banks",
        "Bank",
    ]
    assert inventory.tag("Nothing here.").is_empty()
    assert inventory.tag("").is_empty()


def test_tagging_the_corpus_agrees_with_the_run(inventory, planted):
    both = inventory.usages.join(inventory.tag(planted), "id")
    assert len(both) == 250 and both["sense"].equals(both["sense_right"])


def test_markup_stays_text_in_a_notebook():
    page = wsi.induce(["A <script>bank</script> & co"], "bank", min_count=1)._repr_html_()
    assert "<script" not in page and "&lt;script&gt;<b>bank</b>" in page


def test_saving_again_keeps_the_users_files(inventory, tmp_path):
    run = inventory.save(tmp_path / "run")
    (run / "notes.txt").write_text("mine")
    wsi.load(run).save(run)
    assert (run / "notes.txt").read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_failed_save_leaves_the_earlier_run(inventory, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    run = inventory.save(tmp_path / "run")
    monkeypatch.setattr("numpy.savez", full_disk)
    with pytest.raises(wsi.WsiError, match="No space"):
        inventory.save(run)
    assert wsi.load(run).as_json() == inventory.as_json()
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("usages.parquet", lambda content: content[:-9], "cut off"),
        ("words.parquet", lambda content: content[::-1], "damaged"),
        ("manifest.json", lambda c: c.replace(b'"format": ', b'"format": 9'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(file, change, message, inventory, tmp_path):
    run = inventory.save(tmp_path / "run")
    (run / file).write_bytes(change((run / file).read_bytes()))
    with pytest.raises(wsi.WsiError, match=message):
        wsi.load(run)


def test_a_run_of_format_1_keeps_opening():
    """Never make this fixture again: it stands for the runs that users have saved."""
    run = wsi.load(FORMAT_1)
    assert [(sense.id, sense.share) for sense in run["bank"]] == [("bank.1", 0.6), ("bank.2", 0.4)]
    assert (len(run.usages), run.usages["topic"][0], run.skipped[0].word) == (250, "river", "bnak")
    tagged = run.tag(["Trout swim in the stream by the bank.", "The bank manager gave a loan."])
    assert tagged["sense"].to_list() == ["bank.1", "bank.2"]
    assert tagged["probability"].min() > 0.9


def test_format_1_keeps_its_graph_mapping_and_edits():
    run = wsi.load(f"{FORMAT_1}-edited")
    assert [sense.id for sense in run["bank"] if "money" in sense.id] == ["bank.money"]
    [usage] = run.tag("The bank manager gave a loan in cash.").to_dicts()
    assert (usage["sense"], usage["sense_key"]) == ("bank.money", "bank%1:14:00::")
    assert run.graph("bank").degree["<bank>"] > 1
    assert run.words["bank"].ambiguity > 0
    assert [sense.id for sense in undo(undo(run))["bank"]] == ["bank.1", "bank.2"]


def test_format_1_keeps_first_order_features():
    run = wsi.load(f"{FORMAT_1}-first-order")
    tagged = run.tag(["Trout and otter swim by the river bank.", "A loan of cash from the bank."])
    assert tagged["sense"].to_list() == ["bank.1", "bank.2"]


def test_the_sample_has_the_god_and_the_space_programme():
    apollo = wsi.induce(words="apollo")["apollo"]
    assert sense_with(apollo, "god", "delphi") != sense_with(apollo, "nasa", "moon", "crew")
    assert not {word for sense in apollo for word in sense.keywords} & Language().function_words()


HOMONYMS = {
    "bass": ("guitar drum", "fish trout"),
    "crane": ("bird species", "lift construction"),
    "mercury": ("planet venus", "metal vapor"),
    "java": ("island sumatra", "programming language"),
    "bat": ("mammal species", "baseball ball"),
    "spring": ("summer autumn", "water mineral"),
}


def test_wikipedia(data):
    whole = ["photosynthesis", "saxophone"]
    inventory = wsi.induce(data / "wikipedia", [*HOMONYMS, *whole])
    for word, (first, second) in HOMONYMS.items():
        entry = inventory[word]
        assert sense_with(entry, *first.split()) != sense_with(entry, *second.split())
    for word in whole:
        assert [sense.kind for sense in inventory[word]].count("sense") == 1
