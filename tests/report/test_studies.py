"""An evaluation says the same in the terminal, in JSON and on its page."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.keys import Key
from wsi.evaluation.pseudowords import Found
from wsi.evaluation.scoring import score_keys
from wsi.evaluation.study import Study
from wsi.report.scorecard import scorecard
from wsi.report.tables import study_json, study_tables


@pytest.fixture
def table(sentences, tmp_path):
    rows = [
        {"word": word, "context": text, "sense": topic}
        for word, topics in (("bank.n", ["river", "money"]), ("jam.n", ["music", "food"]))
        for topic in topics
        for text in sentences(topic, 20, word[:-2])
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "own.csv")
    return tmp_path / "own.csv"


@pytest.fixture
def two_seeds(table):
    """The first seed is right on both words, and the second lumps each: ARI 1 and 0."""
    benchmark = read_benchmark(table)
    lumped = Key.from_rows((w, id_, "1") for w, ids in benchmark.gold.words.items() for id_ in ids)
    runs = [score_keys({"mine": key}, benchmark, mapping=True) for key in (benchmark.gold, lumped)]
    return Study.of(runs, benchmark, {}, "seeds:2")


def test_the_interval_beside_a_mean_is_that_of_the_mean(two_seeds):
    found = study_json(two_seeds)
    assert (found["scores"]["ari"], found["intervals"]["ari"]) == (0.5, (0.5, 0.5))
    assert found["parts_of_speech"]["n"]["ari"] == 0.5 and found["major_senses_per_word"] == 1.5
    [table] = study_tables(two_seeds)
    column = table.header.index("ARI")
    assert [row[column] for row in table.rows[:2]] == ["50.0 ±70.7", "50.0..50.0"]


def test_the_page_shows_the_mean_with_its_own_interval(visit, two_seeds, tmp_path):
    page = visit(scorecard(two_seeds).save(tmp_path / "page.html"))
    assert "50.0 ±70.750.0 to 50.0" in page.locator("tbody td").all_text_contents()
    assert "mine by word, first seed" in page.locator("h3").all_text_contents()


def test_pseudowords_of_several_seeds_have_deviations_and_no_interval(cli, monkeypatch):
    def answers(method, trials, task):
        return [Found(np.zeros(len(t.truth), int) if task.seed else t.truth, 1) for t in trials]

    monkeypatch.setattr("wsi.evaluation.evaluate._found", answers)
    found = json.loads(cli("evaluate", "--seeds", "2", "--json")[1])
    assert found["scores"]["accuracy_50_50"] == 0.75 and found["deviations"]["accuracy_50_50"]
    assert not any(found["intervals"].values())


def test_the_page_says_what_each_system_was_given(visit, cli, table):
    def check(file):
        scores = visit(Path(file)).locator("table").first
        header = scores.locator("thead th").all_text_contents()
        assert header[1] == "Given" and any(title.endswith("(CV)") for title in header)
        assert scores.locator("td:nth-child(2)").all_text_contents()[:2] == ["nothing", "labels"]
        assert scores.locator("b").all_text_contents() == ["default"]

    benchmark = replace(read_benchmark(table), measures=["supervised_recall"])
    study = wsi.evaluate(benchmark, ["default", "svm"])
    scorecard(study).save(study.save("out") / "report.html")
    check("out/report.html")
    Path("out/report.html").unlink()
    assert cli("report", "out")[0] == 0
    check("out/report.html")
