import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import wsi
from wsi.corpus.keys import Key, read_key
from wsi.disambiguation.experts import COMBINATIONS, EXPERTS, DecisionList
from wsi.disambiguation.systems import SYSTEMS
from wsi.evaluation.answers import oracle

LEARNERS = [name for name, system in SYSTEMS.items() if "labels" in system.given]


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(planted)


@pytest.fixture(scope="module")
def labels(sentences, tmp_path_factory):
    rows = [
        {"word": "bank.n", "context": text, "sense": topic}
        for topic in ("river", "money")
        for text in sentences(topic, 50, "bank", seed=77)
    ]
    file = tmp_path_factory.mktemp("labels") / "labels.csv"
    pl.DataFrame(rows).write_csv(file)
    return file


def accuracy(usages):
    return (usages["sense"] == usages["topic"]).mean()


def test_naviglis_naive_bayes_example():
    """Navigli (2009): a prior of 0.36 and five features give the financial bank 0.016."""
    finance = np.arange(900)[:, None] < 900 * np.array([0.66, 0.35, 0.76, 0.44, 0.6]) - 0.5
    others = np.arange(1600)[:, None] < np.full(5, 160)
    model = clone(EXPERTS["naive-bayes"].classifier)
    model.fit(np.vstack([finance, others]), ["finance"] * 900 + ["river"] * 1600)
    usage = np.ones((1, 5))
    assert np.exp(model.predict_joint_log_proba(usage))[0, 0] == pytest.approx(0.01668, abs=2e-5)
    assert model.predict(usage) == ["finance"]


def test_in_a_decision_list_one_strong_feature_beats_two_weak_ones():
    features = sparse.csr_array([[1, 0, 0]] * 3 + [[0, 1, 1]] * 4 + [[0, 1, 1]] * 2)
    model = DecisionList().fit(features, np.array([*"aaabbbbaa"]))
    assert model.strengths_[:3] == pytest.approx(np.log([3.1 / 0.1, 4.1 / 2.1, 4.1 / 2.1]), 1e-4)
    asked = sparse.csr_array([[1, 1, 1], [0, 1, 0], [0, 0, 0]])
    assert (model.predict(asked).tolist(), model.rules(asked).tolist()) == ([*"aba"], [0, 1, -1])


def test_three_ways_to_combine_can_choose_three_senses():
    scores = np.array([[5, 0, 4], [5, 0, 4], [5, 0, 4], [0, 5, 4], [0, 5, 4.0]])[:, None]
    assert COMBINATIONS["vote"](scores).tolist() == [[3, 2, 0]]
    assert COMBINATIONS["mixture"](scores) == pytest.approx(np.array([[3, 2, 4]]))
    assert COMBINATIONS["rank"](scores).tolist() == [[11, 9, 10]]


def test_the_oracle_is_right_where_any_key_is():
    gold, *keys = (
        Key.from_rows(("w", str(n), label) for n, label in enumerate(labels))
        for labels in ("aab", "aba", "baa")
    )
    assert [answer[0][0] for answer in oracle(keys, gold).words["w"].values()] == [*"aaa"]


@pytest.mark.parametrize("method", [*LEARNERS, GaussianNB()], ids=str)
def test_every_learner_finds_the_senses_and_says_why(method, corpus, labels):
    usages, again = (
        wsi.disambiguate(corpus, "bank", method=method, labels=labels, reasons=True, jobs=jobs)
        for jobs in (1, 2)
    )
    assert accuracy(usages) > (0.85 if method == "decision-tree" else 0.95)
    assert usages["probability"].is_between(0.5, 1).all() and usages["reason"].str.len_chars().min()
    assert usages.equals(again)


@pytest.mark.parametrize("method", ["yarowsky", "decision-list"])
def test_batches_change_nothing(method, corpus, labels, monkeypatch):
    whole = wsi.disambiguate(corpus, "bank", method=method, labels=labels, reasons=True)
    monkeypatch.setattr("wsi.disambiguation.contract._BATCH", 30)
    assert whole.equals(
        wsi.disambiguate(corpus, "bank", method=method, labels=labels, reasons=True)
    )


def test_labels_that_no_method_learns_from_are_reported(labels, caplog):
    wsi.evaluate(labels, "one-cluster", labels=labels)
    assert "None of the methods learns from labels" in caplog.text


def test_induced_senses_are_features(corpus, labels):
    assert accuracy(wsi.disambiguate(corpus, labels=labels, settings={"features": "induced"})) == 1


def test_one_seed_word_a_sense(corpus):
    seeds = {"bank": {"river": "otters", "money": "vault"}}
    usages = wsi.disambiguate(corpus, seeds=seeds, reasons=True)
    assert accuracy(usages) > 0.97
    assert usages["reason"].str.starts_with("rule: ").mean() > 0.9
    with pytest.raises(wsi.WsiError, match="seed of 'money'"):
        wsi.disambiguate(corpus, seeds={"bank": {"river": "otter", "money": "zebra"}})


def test_one_sense_per_discourse(sentences):
    texts = [
        "\n".join([*sentences(topic, 4, "bank", seed), "The bank."])
        for seed in range(15)
        for topic in ("river", "money")
    ]
    seeds = {"bank": {"river": "otter", "money": "vault"}}
    for discourse, expected in ((True, 2), (False, 1)):
        usages = wsi.disambiguate(texts, seeds=seeds, settings={"discourse": discourse})
        assert usages.filter(left="The ", right=".")["sense"].n_unique() == expected


def test_an_edited_run_teaches_a_tagger(cli, planted):
    pl.DataFrame(planted).write_ndjson("texts.jsonl")
    cli("induce", "texts.jsonl", "-w", "bank", "-o", "run")
    assert cli("edit", "run", "rename", "bank.2", "money")[0] == 0
    for method in ("yarowsky", "svm"):
        _, out, _ = cli("disambiguate", "texts.jsonl", "--labels", "run", "-m", method, "--json")
        pairs = {(usage["topic"], usage["sense"]) for usage in json.loads(out)["usages"]}
        assert pairs == {("river", "bank.1"), ("money", "bank.money")}


def test_the_command_writes_what_tag_writes(cli, planted, labels):
    pl.DataFrame(planted).write_ndjson("texts.jsonl")
    cli("induce", "texts.jsonl", "-w", "bank", "-o", "run")
    for ending in ("parquet", "key"):
        cli("tag", "run", "texts.jsonl", "-o", f"tag.{ending}")
        cli("disambiguate", "texts.jsonl", "-w", "bank", "--labels", labels, "-o", f"svm.{ending}")
    induced = pl.read_parquet("tag.parquet").drop("subsense", "nearest_sense")
    assert induced.schema == pl.read_parquet_schema("svm.parquet")
    assert wsi.score(read_key("tag.key"), read_key("svm.key")).scores["ari"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-w bank -m svm", "Give --labels"),
        ("-w bank -m yarowsky", "Give --seed-word"),
        ("-w bank -m lesk --seed-word a=b", "would ignore"),
        ("-w bank -w mud --seed-word a=b", "one target"),
        ("-w zebra --seed-word a=b", "none of the words"),
        ("-w mud --labels labels.csv", "other words: 'bank.n'"),
        ("-w bank -m best", "no system 'best'"),
    ],
)
def test_mistakes(arguments, message, cli, labels):
    Path("a.txt").write_text("Mud on the bank.")
    Path("labels.csv").write_bytes(labels.read_bytes())
    status, _, err = cli("disambiguate", "a.txt", *arguments.split())
    assert status == 1 and message in err


def test_cross_validation_keeps_the_tested_labels_from_the_learner(labels, tmp_path):
    noise = np.random.default_rng(0).choice(["x", "y"], 100)
    pl.read_csv(labels).with_columns(sense=noise).write_csv(tmp_path / "noise.csv")
    methods = ["nearest-neighbours", "svm", "default"]
    real, random = (wsi.evaluate(file, methods) for file in (labels, tmp_path / "noise.csv"))
    assert real.scores["f1"] == 1 and random.scores["f1"] < 0.7
    assert [(row.method, row.given) for row in real.results[1:4]] == [
        ("svm", "labels"),
        ("default", "nothing"),
        ("oracle", "the gold labels"),
    ]


def test_line_hard_serve_and_interest(data):
    study = wsi.evaluate(data / "line-hard-serve-interest", "svm", corpus=data / "wikipedia")
    assert study.scores["f1"] > 0.88 > study.evaluations[0].result("one cluster").scores["f1"]
