"""SenseInducer, and the parts of a method that a user can swap."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, clone, is_clusterer
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import wsi
from wsi.inventory import editing

TRUTH = [0] * 90 + [1] * 60
NEW = ["Trout and otter swim by the river bank.", "No word.", "The bank manager gave a cash loan."]


class Sentences:
    """Has the interface of a sentence-transformers model."""

    def __init__(self, size=256):
        self.size = size

    def encode(self, texts):
        assert isinstance(texts, list)
        return HashingVectorizer(n_features=self.size, stop_words="english").transform(texts)


def of_table(usages):
    return Sentences().encode((usages["left"] + usages["right"]).to_list())


@pytest.fixture(scope="module")
def rows(sentences):
    return sentences("river", 90, "bank") + sentences("money", 60, "bank")


@pytest.fixture(scope="module")
def model(rows):
    return wsi.SenseInducer("bank").fit(rows)


def test_it_gives_what_induce_gives(model, rows):
    assert model.labels_.tolist() == TRUTH
    assert model.entry_ == wsi.induce(rows, "bank")["bank"]


def test_new_rows_get_a_label_each(model):
    assert model.predict(NEW).tolist() == [0, -1, 1]
    assert model.transform(NEW).sum(axis=1) == pytest.approx([1, 0, 1])
    assert model.predict(["", None]).tolist() == [-1, -1]
    assert model.predict(["A band."]).tolist() == [-1]
    assert model.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_offsets_choose_the_usage_and_else_the_first_counts(frame, model, rows):
    twice = f"\ufeff  Café ﬁne. {NEW[0]}\r\n\n{NEW[2]}"
    start = twice.rindex("bank")
    table = {
        "text": ["", twice, twice],
        "start": [None, None, start],
        "end": [None, None, start + 4],
    }
    assert model.predict(frame(table)).tolist() == [-1, 0, 1]
    table = {"text": rows + table["text"]} | {n: [None] * 150 + table[n] for n in ("start", "end")}
    fitted = wsi.SenseInducer(senses=2).fit(frame(table))
    assert fitted.labels_.tolist() == [*TRUTH, -1, 0, 1]
    assert fitted.entry_.forms == {"bank": 152}


def test_rows_beyond_the_sample_are_tagged(rows, monkeypatch):
    monkeypatch.setattr("wsi.inducer.SAMPLE", 100)
    model = wsi.SenseInducer("bank").fit(wsi.find_usages(rows, "bank"))
    assert (model.entry_.sampled, model.labels_.tolist()) == (100, TRUTH)


def test_it_is_a_scikit_learn_estimator(model, rows):
    assert isinstance(model, BaseEstimator) and is_clusterer(model)
    copy = clone(model).set_params(senses=3, clusterer=KMeans(), clusterer__n_init=2)
    with pytest.raises(NotFittedError):
        copy.predict(NEW)
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [t.lower() for t in texts]), copy)
    assert set(pipeline.fit_predict(rows)) == {0, 1, 2}
    assert pipeline.predict_proba(NEW).shape == (3, 3)


def test_a_pickle_opens_in_a_process_where_induce_needs_no_scikit_learn(model):
    code = (
        "import pickle, sys, wsi; wsi.induce; assert 'sklearn' not in sys.modules; "
        f"print(pickle.load(sys.stdin.buffer).predict({NEW}).tolist())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(model))
    assert output.strip() == b"[0, -1, 1]"


@pytest.mark.parametrize(
    "parts",
    [
        {"method": KMeans(2)},
        {"method": "whispers"},
        {"clusterer": wsi.Agglomerative(2)},
        {"encoder": "first-order"},
        {"encoder": Sentences()},
        {"encoder": of_table, "clusterer": KMeans(2, n_init=10)},
        {"encoder": np.eye(2)[[1, *TRUTH]].tolist(), "senses": 2},
    ],
)
def test_parts_swap(parts, rows):
    labels = clone(wsi.SenseInducer("bank", **parts)).fit_predict(["No word.", *rows])
    assert labels[0] == -1 and adjusted_rand_score(TRUTH, labels[1:]) > 0.9


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({"word": None}, NEW, "Name the word"),
        ({"word": "bnak"}, NEW, "None of the rows"),
        ({}, NEW[0], "list of strings"),
        ({}, np.eye(3), "Row 0 is no string"),
        ({}, pl.DataFrame({"sentence": NEW}), "no column 'text'"),
        ({}, [{"text": "A bank", "start": 2, "end": 9}], "Row 0: start 2 and end 9"),
        ({"encoder": np.eye(5)}, NEW, "5 rows, but there are 3"),
        ({"clusterer": KMeans}, NEW, "is no clusterer"),
        ({"method": "mcl", "encoder": of_table}, NEW, "no encoder or clusterer"),
    ],
)
def test_a_mistake_is_explained(options, given, message):
    with pytest.raises(wsi.WsiError, match=message):
        wsi.SenseInducer(**{"word": "bank"} | options).fit(given)


def test_a_matrix_has_a_row_for_each_usage_and_tags_no_new_text(planted):
    vectors = wsi.find_usages(planted, "bank")["topic"].to_dummies().to_numpy()
    inventory = wsi.induce(planted, "bank", method=wsi.ContextMethod(vectors), sample=100)
    assert adjusted_rand_score(inventory.usages["topic"], inventory.usages["sense"]) == 1
    with pytest.raises(wsi.WsiError, match="needs that encoder"):
        inventory.tag(["A bank."] * 150)


def test_a_run_needs_the_users_encoder_only_to_tag(planted, cli, tmp_path):
    method = wsi.ContextMethod(Sentences(), KMeans(2, n_init=10))
    inventory = wsi.induce(planted, "bank", method=method)
    run = inventory.save(tmp_path / "run")
    assert wsi.load(run, encoder=Sentences()).tag(NEW).equals(inventory.tag(NEW))
    for command in [
        ["show", run, "bank"],
        ["compare", run, "--by", "topic"],
        ["edit", run, "split", "bank.1"],
        ["edit", run, "merge", "bank.1a", "bank.1b"],
        ["edit", run, "undo"],
        ["edit", run, "rename", "bank.2", "money"],
        ["report", run, "-o", "page.html"],
    ]:
        status, _, errors = cli(*command)
        assert status == 0, errors
    assert wsi.load(run, encoder=Sentences()).tag(NEW)["sense"][-1] == "bank.money"
    with pytest.raises(wsi.WsiError, match=r"wsi.load\(run, encoder="):
        wsi.load(run).tag(NEW)
    with pytest.raises(wsi.WsiError, match="256 dimensions, but the encoder gives 64"):
        wsi.load(run, encoder=Sentences(64)).tag(NEW)

    editing.split(inventory, "bank.1").save(run, discard_edits=True)
    assert wsi.load(run, encoder=Sentences()).tag(NEW)["sense"][0] in ("bank.1a", "bank.1b")


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_evaluate_takes_a_frame_and_a_clusterer(frame, rows, tmp_path):
    table = {"word": "bank", "Text": rows, "sense": TRUTH}
    pl.DataFrame(table).write_csv(tmp_path / "own.csv")
    found, expected = (
        {row.method: row.scores for row in wsi.evaluate(given, {"mine": KMeans(2)}).results}
        for given in (frame(table), tmp_path / "own.csv")
    )
    assert found == expected and found["mine"]["ari"] > 0.9 > found["one cluster"]["ari"]


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names := {})
    assert (
        len(names["labels"]) == len(names["rows"]) and len(wsi.load("outputs/own")["apollo"]) == 2
    )
