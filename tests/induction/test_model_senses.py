"""What `substitutes` does with a model's outputs: choosing, referring, labelling and printing."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import wsi
from wsi.corpus.search import find
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task
from wsi.induction.methods import get_method
from wsi.inventory.descriptions import label_with_substitutes
from wsi.inventory.entry import Pattern, Sense
from wsi.vectors.neural import catalogue, checkpoints
from wsi.vectors.neural import model as models
from wsi.vectors.neural.head import Head, load_head
from wsi.vectors.neural.model import LanguageModel, open_model
from wsi.vectors.neural.windows import Window
from wsi.vectors.space import LazySpace


def test_short_names_stand_for_a_model_of_the_language():
    assert "distilbert" in catalogue.model_name("fast", Language("en"))
    assert "xlm" in catalogue.model_name(None, Language("ru"))
    assert catalogue.model_name("./fast", Language("en")) == "./fast"


def test_a_threshold_turns_off_what_is_trained(small_model):
    def pinned(**settings):
        return get_method("substitutes", {"model": "fast"} | settings).pinned(Language("en"))

    assert pinned().clusterer.rule and pinned().clusterer.threshold is None
    assert pinned(trained=False).clusterer.threshold and not pinned(trained=False).encoder.head
    assert not pinned(threshold=0.4).encoder.trained


def test_a_head_adds_a_hidden_layer_to_the_standardised_states():
    head = Head(np.array([1, 1]), np.array([2, 1]), np.array([[1], [-1]]), np.array([[0, 10]]))
    assert head(np.array([[5, 2], [1, 2]])).tolist() == [[2, 11], [0, 1]]
    assert load_head("bert-base-uncased-1")(np.ones((3, 768))).shape == (3, 768)
    with pytest.raises(wsi.WsiError, match="Upgrade"):
        load_head("../of-a-later-release")


def test_a_masked_target_is_not_seen(small_model):
    model = open_model(small_model, mode="masked")
    shown = [Window.around("She drank a cup of ", word, ".") for word in ("gravel", "hot dogs")]
    found = model.read(shown)
    np.testing.assert_array_equal(*found.states)
    assert {"tea", "coffee"} <= {model.words[piece] for piece in found.substitutes[0, :5]}


def test_a_run_with_a_sentence_encoder(small_model, sentences, tmp_path, monkeypatch):
    """The small model stands in for both XLM-R and the sentence encoder."""
    both = catalogue.Calibration(sentence_model=small_model)
    monkeypatch.setitem(catalogue._CALIBRATIONS, "distilbert-base-uncased", both)
    texts = sentences("river", 10, "bank") + sentences("money", 6, "bank")
    run = wsi.induce(texts, "bank", method="substitutes", settings={"model": "fast"}, senses=2)
    assert run.words["bank"].tagger.encoder.sentence_centre is not None
    for sense in run["bank"].senses:
        assert f"({', '.join(sense.keywords[:2])})" not in sense.label
    monkeypatch.undo()
    tags = wsi.load(run.save(tmp_path / "run")).tag(sentences("money", 2, "bank", seed=5))
    assert tags["sense"].to_list() == ["bank.2"] * 2


def test_the_model_reads_the_odd_usages(planted, sentences):
    odd = sentences("food", 4, "banjo", seed=8)
    corpus = wsi.Corpus.open([*odd, *(record["text"] for record in planted)])
    [found] = find(corpus, [wsi.Target("banjo")])
    usages = Usages(corpus, "banjo", found.first, found.last)
    task = Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), None), background=corpus)
    rows = get_method("substitutes", {"model_usages": 20}).rows_to_read(usages, task)
    assert len(set(rows)) == 20 and {0, 1, 2, 3} <= set(rows)


@pytest.fixture(scope="module")
def taught(small_model, planted):
    settings = {"model": "fast", "model_usages": 40}
    return wsi.induce(planted, "bank", method="substitutes", settings=settings)


# The corpus lacks these words, so the cheap tagger has nothing to go by.
UNFAMILIAR = "Bankrupt shareholders sued their bank over unpaid dividends."


def test_only_doubtful_usages_go_to_the_model(taught, sentences, tmp_path, monkeypatch):
    read, whole = [], LanguageModel.read
    monkeypatch.setattr(
        LanguageModel, "read", lambda m, shown: read.extend(shown) or whole(m, shown)
    )
    texts = [UNFAMILIAR, *sentences("river", 10, "bank", seed=3)]
    tags = taught.tag(texts)
    assert tags["sense"].to_list() == ["bank.2"] + ["bank.1"] * 10
    assert read[0].text == UNFAMILIAR and len(read) < 5
    assert_frame_equal(wsi.load(taught.save(tmp_path / "run")).tag(texts), tags)


def test_without_the_extra_the_cheap_tagger_answers_alone(taught, caplog, monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: None)
    monkeypatch.delattr(LanguageModel, "read")
    assert len(taught.tag([UNFAMILIAR])) == 1
    assert "no model checks the doubtful usages" in caplog.text


def test_a_label_names_substitutes(taught):
    for sense in taught["bank"].senses:
        assert set(sense.label.partition("(")[2].rstrip(")").split(", ")) <= set(sense.keywords)


@pytest.mark.parametrize(
    ("changes", "label"),
    [
        ({}, "raise a hand (lift, hoist)"),
        ({"label": "raise (arm, wave)"}, "raise (lift, hoist)"),
        ({"keywords": ["raised"]}, "raise a hand"),
        ({"kind": "expression", "label": "raise up"}, "raise up"),
    ],
)
def test_labels_join_a_pattern_and_two_substitutes(changes, label):
    keywords, pattern = (
        ["Raiser", "lift", "lifting", "hoist"],
        Pattern("object", "hand", "raise a hand", 9),
    )
    sense = Sense("raise.1", 1, keywords, [], label=pattern.text, patterns=[pattern])
    assert label_with_substitutes(replace(sense, **changes), "raise.v") == label


def test_an_entry_is_ready_before_the_next_word_is_read(
    small_model, sentences, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("WSI_CACHE", str(tmp_path))
    monkeypatch.setattr(models, "_MIN_ROUND", 1)
    caplog.set_level(logging.INFO, "wsi")
    texts, seen = sentences("river", 6, "bank") + sentences("music", 6, "banjo"), {}

    def note(entry):
        seen[entry.word] = [line for line in caplog.messages if line.startswith("Reading")][-1]

    settings = {"model": "fast"}
    wsi.induce(texts, ["bank", "banjo"], method="substitutes", settings=settings, on_entry=note)
    assert "usage 6 of 12" in seen["bank"] and seen["banjo"].endswith("12 of 12, 0 s left")


def test_the_command_hints_at_the_model_and_prints_each_entry_once(cli, small_model, sentences):
    Path("a.txt").write_text("\n\n".join(sentences("river", 6, "bank")))
    assert cli("induce", "a.txt", "-w", "bank")[2].count("-m substitutes") == 1
    status, out, errors = cli(
        "induce", "a.txt", "-w", "bank", "-m", "substitutes", "--model", "fast"
    )
    assert (status, out.count("in 6 usages")) == (0, 1) and "-m substitutes" not in errors
