import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.corpus.keys import Key
from wsi.evaluation.wordnet_scores import agreement
from wsi.induction.methods import METHODS
from wsi.inventory.mapping import best_sense, best_senses
from wsi.runtime.folders import write_manifest

SHORE, LENDER, KEYS = "bank%1:17:00::", "bank%1:14:00::", "bank%1:06:00::"


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(pl.DataFrame(planted))


@pytest.fixture(scope="module")
def inventory(corpus):
    """bank.1 is the river's, and bank.2 the one with money."""
    return wsi.induce(corpus, ["bank", "banjo", "soup"])


@pytest.fixture(scope="module")
def mapped(inventory, lexicon):
    return wsi.map_senses(inventory, wordnet=lexicon)


def best(entry):
    return [sense.wordnet[0].key for sense in entry]


def test_senses_map_without_labels(mapped):
    assert best(mapped["bank"]) == [SHORE, LENDER]
    assert not any(sense.possibly_new for sense in mapped["bank"])
    for sense in mapped["bank"]:
        scores = [candidate.score for candidate in sense.wordnet]
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) == pytest.approx(1)
    assert KEYS in [candidate.key for candidate in mapped["bank"].unattested]
    assert not {SHORE, LENDER} & {candidate.key for candidate in mapped["bank"].unattested}
    assert "the mud beside a river" in repr(mapped)
    assert "the mud beside a river" in mapped._repr_html_()


def test_mapping_a_word_at_a_time_changes_nothing(inventory, mapped, lexicon, monkeypatch):
    monkeypatch.setattr("wsi.wordnet.mapping._USAGES_AT_ONCE", 10)
    for word, entry in wsi.map_senses(inventory, wordnet=lexicon).items():
        for sense, expected in zip(entry, mapped[word], strict=True):
            scores = {candidate.key: candidate.score for candidate in sense.wordnet}
            assert scores == pytest.approx({c.key: c.score for c in expected.wordnet})


def test_a_run_none_of_whose_words_is_in_the_lexicon(corpus, lexicon, caplog):
    mapped = wsi.map_senses(wsi.induce(corpus, ["soup", "onion"]), wordnet=lexicon)
    assert all(sense.possibly_new for entry in mapped.values() for sense in entry)
    assert "does not have 'soup', 'onion'" in caplog.text


def test_a_word_or_a_sense_that_the_lexicon_lacks_is_flagged(inventory, make_wordnet, tmp_path):
    mapped = wsi.map_senses(inventory, wordnet=make_wordnet(tmp_path, without=["shore"]))
    assert [sense.possibly_new for sense in mapped["bank"]] == [True, False]
    assert all(sense.possibly_new and not sense.wordnet for sense in mapped["soup"])
    assert mapped.tag("The soup has garlic.").select("sense_key", "possibly_new").rows() == [
        (None, True)
    ]


@pytest.mark.parametrize("method", METHODS)
def test_every_methods_senses_can_be_mapped(corpus, lexicon, method):
    mapped = wsi.map_senses(wsi.induce(corpus, "bank", method=method), wordnet=lexicon)
    assert best(mapped["bank"])[0] in (SHORE, LENDER)
    assert all(len(sense.wordnet) == (3 if sense.pos == "n" else 4) for sense in mapped["bank"])


def test_sense_order_and_counts_matter_only_if_asked_for(inventory, mapped, make_wordnet, tmp_path):
    other = make_wordnet(tmp_path, backwards=True, counts={KEYS: 900})

    def scores(inventory):
        return {c.key: c.score for c in inventory["bank"][0].wordnet}

    assert scores(wsi.map_senses(inventory, wordnet=other)) == pytest.approx(scores(mapped))
    assert scores(wsi.map_senses(inventory, wordnet=other, prior=True))[KEYS] > scores(mapped)[KEYS]


def test_labels_give_the_mapping_matrix_and_glosses_the_rest(inventory, lexicon, caplog):
    ids = inventory.usages.filter(sense="bank.1")["id"][:5]
    labels = [KEYS, KEYS.upper(), KEYS, SHORE, "bank%1:99:00::"]
    key = Key.from_rows(("bank", id_, label) for id_, label in zip(ids, labels, strict=True))
    first, second = wsi.map_senses(inventory, wordnet=lexicon, labels=key)["bank"]
    assert [(c.key, c.score) for c in first.wordnet] == [(KEYS, 0.75), (SHORE, 0.25)]
    assert (first.labelled, second.labelled, second.wordnet[0].key) == (4, 0, LENDER)
    assert "bank%1:99:00::" in caplog.text


def test_semcors_sentences_are_tagged_and_then_mapped(inventory, lexicon, sentences, tmp_path):
    tagged = "<wf pos=NN lemma=bank wnsn=1 lexsn=1:06:00::>bank</wf>"
    marked = (
        "".join(tagged if word == "bank" else f"<wf pos=X>{word}</wf>" for word in text.split())
        for text in sentences("money", 3, "bank", seed=9)
    )
    text = "".join(f"<s>{sentence}</s>" for sentence in marked)
    (tmp_path / "br-x01").write_text(f"<contextfile>{text}</contextfile>")
    entry = wsi.map_senses(inventory, wordnet=lexicon, labels=tmp_path)["bank"]
    assert (best(entry), entry[1].labelled) == ([SHORE, KEYS], 3)


@pytest.mark.parametrize(
    ("line", "message"), [("bank nowhere x", "labels no usage"), ("bank {} river", "sense keys")]
)
def test_useless_labels_are_explained(inventory, lexicon, tmp_path, line, message):
    (tmp_path / "a.key").write_text(line.format(inventory.usages["id"][0]))
    with pytest.raises(wsi.WsiError, match=message):
        wsi.map_senses(inventory, wordnet=lexicon, labels=tmp_path / "a.key")


def test_another_language_is_refused(lexicon):
    corpus = wsi.Corpus.open([f"Die Bank hat {n} Kunden." for n in range(9)], language="de")
    with pytest.raises(wsi.WsiError, match=r"in German, but WordNet 0\.1 is in English"):
        wsi.map_senses(wsi.induce(corpus, "Bank", method="one-cluster"), wordnet=lexicon)
    with pytest.raises(wsi.WsiError, match="in German"):
        wsi.rank(corpus, "Bank", wordnet=lexicon)


def test_many_usages_get_the_senses_that_scoring_would_give():
    matrix = {"a": {"x": 0.5, "y": 0.5}, "b": {"y": 0.2, "z": 0.8}}
    weights = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet([1] * 3, 50)])
    expected = [best_sense(tuple(zip("abc", row, strict=True)), matrix) for row in weights]
    assert best_senses(weights, "abc", matrix) == expected


def test_a_saved_run_keeps_its_mapping(mapped, inventory, tmp_path):
    assert wsi.load(mapped.save(tmp_path)).as_json() == mapped.as_json()
    assert "wordnet" not in json.dumps(wsi.load(inventory.save(tmp_path)).as_json())


def test_the_commands_map_show_and_tag(cli, inventory, wordnet, sentences, tmp_path):
    run = inventory.save(tmp_path / "run")
    manifest = json.loads((run / "manifest.json").read_text())
    (run / "manifest.json").unlink()
    (run / "optional.json").write_text("a part that this code does not know")
    write_manifest(run, "run", 2, {"settings": manifest["settings"], "skipped": [], "note": "kept"})
    (run / "notes.txt").write_text("mine")
    before = {file.name: file.read_bytes() for file in run.iterdir() if file.stem != "manifest"}

    for _ in range(2):
        status, output, _ = cli("map", run, "--wordnet", wordnet, "--json")
    document = json.loads(output)
    assert (status, document["mapping"]["wordnet"]) == (0, "0.1")
    assert document["words"][0]["senses"][0]["wordnet"][0]["key"] == SHORE
    assert all((run / name).read_bytes() == content for name, content in before.items())
    manifest = json.loads((run / "manifest.json").read_text())
    assert (manifest["format"], manifest["note"]) == (2, "kept")

    moved = shutil.move(run, tmp_path / "moved")
    assert json.loads(cli("show", moved, "--json")[1])["words"] == document["words"]
    assert "the mud beside a river or stream" in cli("show", moved)[1]
    (tmp_path / "new.txt").write_text(sentences("money", 1, "bank", seed=5)[0])
    tagged = json.loads(cli("tag", moved, "new.txt", "-w", "bank", "--json")[1])["usages"]
    assert [usage["sense_key"] for usage in tagged] == [LENDER]
    assert LENDER in cli("tag", moved, "new.txt")[1]


def test_precision_and_recall_count_a_sense_once(inventory, lexicon):
    word = inventory.words["bank"]
    lists = [["meadow", "marsh"], ["shore"], ["branch", "firm"], ["goose"], []]
    senses = [replace(word.entry[0], keywords=keywords) for keywords in lists]
    words = {"bank": replace(word, entry=replace(word.entry, senses=senses))}
    found = agreement(replace(inventory, words=words), wordnet=lexicon)
    assert (found.precision, found.recall) == (2 / 5, 2 / 4)


def test_wikipedias_senses_map_to_the_right_synsets(data, princeton):
    expected = {
        "bass": ["musical instruments", "fish"],
        "crane": ["moves heavy objects", "wading bird"],
        "mercury": ["metallic element", "planet"],
        "java": ["programming language", "island"],
        "bat": ["baseball", "mammal"],
    }
    mapped = wsi.map_senses(wsi.induce(data / "wikipedia", expected), wordnet=princeton)
    for word, meanings in expected.items():
        glosses = " ".join(s.wordnet[0].gloss for s in mapped[word] if not s.possibly_new)
        assert all(meaning in glosses for meaning in meanings), mapped[word]


def test_grammar_restricts_a_senses_candidates(inventory, lexicon):
    def mapped_as(name, kind, pos, phrase=""):
        word = inventory.words[name]
        leaves = [leaf._replace(phrase=phrase) for leaf in word.tagger.leaves]
        senses = [replace(sense, kind=kind, pos=pos) for sense in word.entry]
        entry, tree = replace(word.entry, senses=senses), replace(word.tagger, leaves=leaves)
        run = replace(inventory, words={name: replace(word, entry=entry, tagger=tree)})
        return wsi.map_senses(run.only(name), wordnet=lexicon)[name][0]

    def keys(sense):
        return {candidate.key for candidate in sense.wordnet}

    assert keys(mapped_as("bank", "sense", "n")) == {SHORE, LENDER, KEYS}
    assert keys(mapped_as("bank", "sense", "v")) == {"bank%2:40:00::"}
    assert keys(mapped_as("bank", "expression", "v", "hand in")) == {"hand_in%2:40:00::"}
    assert keys(mapped_as("bank", "expression", "v", "bank on")) == {"bank%2:40:00::"}
    for sense in (mapped_as("banjo", "name", "n"), mapped_as("banjo", "sense", "v")):
        assert sense.verdict == "not in WordNet"
