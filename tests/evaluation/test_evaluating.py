import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.keys import Key, read_key
from wsi.evaluation import pseudowords


@pytest.fixture
def table(sentences, tmp_path):
    rows = [
        {"word": word, "context": text, "sense": topic}
        for word, topics in (("bank", ["river", "money"]), ("jam", ["music", "food"]))
        for topic in topics
        for text in sentences(topic, 40, word)
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "own.csv")
    return tmp_path / "own.csv"


def test_a_table_is_scored_and_its_keys_score_the_same(cli, table):
    _, out, _ = cli("evaluate", table, "-m", "kmeans", "-m", "default", "-o", "keys", "--json")
    results = json.loads(out)["results"]
    assert [row["method"] for row in results[:3]] == ["kmeans", "default", "one cluster"]
    assert [(row["senses_per_word"], row["scores"]["ari"]) for row in results[1:3]] == [
        (2, 1),
        (1, 0),
    ]
    _, again, _ = cli("score", "keys/default.key", table, "--mapping", "--json")
    assert json.loads(again)["scores"] == results[1]["scores"]
    assert "±0.0" in cli("evaluate", table, "--seeds", "2")[1]


def test_a_cluster_gives_the_same_scores(cli, table, scheduler):
    status, there, _ = cli("evaluate", table, "--json", "--scheduler", scheduler)
    assert (status, there) == (0, cli("evaluate", table, "--json")[1])


def test_induction_never_sees_the_gold_labels(table):
    benchmark = read_benchmark(table)
    words = benchmark.gold.words
    noise = Key.from_rows((w, id_, n % 3) for w in words for n, id_ in enumerate(words[w]))
    first, second = (
        wsi.evaluate(b).evaluations[0] for b in (benchmark, replace(benchmark, gold=noise))
    )
    assert first.systems[0].key == second.systems[0].key
    assert first.scores["ari"] > 0.9 > 0.1 > second.scores["ari"]


def test_a_matrix_of_usage_vectors(table):
    senses = pl.read_csv(table)["sense"].to_dummies().to_numpy()
    assert wsi.evaluate(table, wsi.ContextMethod(senses)).scores["ari"] == 1
    with pytest.raises(wsi.WsiError, match="159 rows, but there are 160"):
        wsi.evaluate(table, wsi.ContextMethod(senses[1:]))


def test_the_whole_2007_file_is_clustered_together_and_split_officially(sentences, tmp_path):
    topics = ["river", "money"] * 30
    texts = [sentences(topic, 1, "bank", seed)[0] for seed, topic in enumerate(topics)]
    texts = [text.replace("bank", "<head> bank </head>") for text in texts]
    instances = "".join(
        f'<instance id="bank.n.{n}" corpus="wsj">\n{text}\n</instance>\n'
        for n, text in enumerate(texts)
    )
    (tmp_path / "keys").mkdir()
    (tmp_path / "English_sense_induction.xml").write_text(
        f'<corpus lang="en">\n<lexelt item="bank.n">\n{instances}</lexelt>\n</corpus>'
    )
    # The training part has the labels the other way round, so only the official split scores zero.
    swapped = {"river": "money", "money": "river"}
    lines = [f"bank.n bank.n.{n} {swapped[t] if n < 40 else t}\n" for n, t in enumerate(topics)]
    for name, part in (("_train", lines[:40]), ("_test", lines[40:]), ("", lines)):
        (tmp_path / "keys" / f"senseinduction{name}.key").write_text("".join(part))
    study = wsi.evaluate(tmp_path)
    assert not study.evaluations[0].cross_validated
    assert (study.scores["fscore"], study.scores["supervised_recall"]) == (1, 0)
    assert len(read_key(study.save(tmp_path / "ours") / "default.key")) == 60


def test_balanced_accuracy():
    truth = np.array([0] * 9 + [1])
    assert pseudowords.balanced_accuracy(truth, np.zeros(10, int)) == 0.5
    assert pseudowords.balanced_accuracy(truth, 1 - truth) == 1
    assert pseudowords.balanced_accuracy(truth, np.array([0] * 6 + [2] * 3 + [1])) == pytest.approx(
        5 / 6
    )


def test_pseudowords_hide_their_parts_and_follow_the_seed():
    corpus = wsi.Corpus.sample()
    trials, again, other = (pseudowords.make_trials(corpus, seed=seed) for seed in (1, 1, 2))
    names = [[trial.usages.word for trial in series] for series in (trials, again, other)]
    assert names[0] == names[1] != names[2]
    for trial in trials[:8]:
        share = {"50/50": 0.5, "90/10": 0.1, "control": 0}[trial.kind]
        assert trial.truth.mean() == pytest.approx(share, abs=0.05)
        assert len({*trial.usages.forms, *trial.usages.table["target"]}) == 1


def test_unassigned_usages_are_in_no_cluster():
    truth = np.array([0, 0, 1, 1])
    assert pseudowords.balanced_accuracy(truth, np.array([0, -1, 1, -1])) == 0.5
    assert pseudowords.balanced_accuracy(truth, np.full(4, -1)) == 0


def test_long_tails_have_their_shares_and_are_scored_by_the_words_found():
    trials = pseudowords.all_trials(wsi.Corpus.sample(), None, seed=0)
    tails = [trial for trial in trials if trial.kind == "long tail"]
    for tail in tails:
        assert len(set(tail.usages.word.split("+"))) == 5
        shares = np.bincount(tail.truth) / len(tail.truth)
        assert shares == pytest.approx([0.8, 0.1, 0.05, 0.03, 0.02], abs=0.01)
    # The third word is lumped with the first, and the rarest is unassigned.
    answer = pseudowords.Found(np.array([0, 1, 0, 2, -1])[tails[0].truth], 3)
    assert pseudowords.outcomes(tails[:1], [answer]) == {"long_tail_found": [0.6]}


def test_everyday_words_are_evenly_spread_and_have_one_sense_in_wordnet(data):
    corpus = wsi.Corpus.sample()
    lexicon = pseudowords.lexicon_at_hand(corpus, data / "wordnet-3.0")
    words = pseudowords.everyday_words(corpus, lexicon, 30, seed=0)
    assert [len(lexicon.senses_of(word.word)) for word in words] == [1] * 30
    terms = [t.usages for t in pseudowords.make_trials(corpus, seed=0) if t.kind == "control"]
    everyday, technical = (
        np.mean([len(set(word.documents)) / len(word) for word in some]) for some in (words, terms)
    )
    assert everyday > 1.5 * technical


def test_wordnet_is_not_downloaded_for_everyday_words(monkeypatch, tmp_path):
    monkeypatch.setenv("WSI_CACHE", str(tmp_path))
    monkeypatch.setattr("wsi.wordnet.database.DEBIAN", tmp_path / "absent")
    monkeypatch.setattr("wsi.wordnet.database.nltk_places", list)
    monkeypatch.setattr("wsi.wordnet.database._download", lambda _: pytest.fail("downloads"))
    assert pseudowords.lexicon_at_hand(wsi.Corpus.open(["A text."]), None) is None


def test_with_no_benchmark_pseudowords_come_from_the_sample(cli):
    ours, baseline = json.loads(cli("evaluate", "--json")[1])["results"]
    assert ours["scores"]["accuracy_50_50"] > 0.75
    assert list(baseline["scores"].values()) == [0.5, 0, 0.5, 1, pytest.approx(0.2), 1]
    Path("tiny.txt").write_text("Too little text.")
    assert "too small" in cli("evaluate", "--corpus", "tiny.txt")[2]


def test_the_manuals_own_encoder_example(table, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text("utf-8")
    [example] = [
        c for c in re.findall(r"```python\n(.*?)```", manual, re.S) if "ContextMethod" in c
    ]
    monkeypatch.chdir(table.parent)
    exec(example, {})
    scores = dict(line.rsplit(" ", 1) for line in capsys.readouterr().out.splitlines())
    assert min(float(scores[name]) for name in ("my encoder", "my clusterer", "my matrix")) > 0.9


FLOORS = [
    ("semeval2010", "fine", {"geometric_mean": 0.37, "supervised_recall": 0.645}),
    ("semeval2013", "fine", {"fuzzy_geometric_mean": 0.25}),
    ("semeval2007", "coarse", {"fscore": 0.79, "supervised_recall": 0.795, "ari_polysemous": 0.05}),
    ("semcor-wsi", "medium", {"ari_polysemous": 0.02}),
]


@pytest.mark.parametrize(("name", "granularity", "floors"), FLOORS)
def test_the_default_holds_its_floors(name, granularity, floors, data):
    study = wsi.evaluate(data / name, corpus=data / "wikipedia", granularity=granularity)
    one_cluster = study.evaluations[0].result("one cluster").scores
    for measure, floor in floors.items():
        assert study.scores[measure] >= floor > one_cluster[measure], measure
    if name == "semcor-wsi":  # Its own measure favours one cluster, so this bounds the loss.
        assert study.scores["bcubed"] > one_cluster["bcubed"] - 0.016
    assert study.evaluations[0].systems[0].major_senses_per_word > 1


def test_the_default_holds_its_floors_on_pseudowords(data):
    scores = wsi.evaluate(corpus=data / "wikipedia").scores
    # Many of the mixed words have a rare sense of their own, which then makes a third.
    floors = dict(zip(pseudowords.MEASURES, (0.90, 0.4, 0.80, 0.75, 0.75), strict=False))
    assert not {m: scores[m] for m, floor in floors.items() if scores[m] < floor}


def test_the_default_beats_one_cluster_against_a_dictionary(data):
    words = (data / "noad/words.txt").read_text().split()[::2]
    study = wsi.evaluate(data / "noad", words=words)
    one_cluster = study.evaluations[0].result("one cluster").scores
    assert study.scores["sense_f"] > one_cluster["sense_f"] + 0.07
    assert study.scores["minor_recall"] > 0.3


def test_inducing_on_the_2010_training_files(data):
    study = wsi.evaluate(data / "semeval2010", corpus=data / "wikipedia", train=True)
    [evaluation] = study.evaluations
    assert (len(evaluation.gold.words), evaluation.cross_validated) == (4, False)
    assert evaluation.systems[0].audit.missing == 0


@pytest.mark.parametrize(("name", "language"), [("russe/wiki-wiki", "ru"), ("nordiachange", "nb")])
def test_other_languages_need_only_their_code(name, language, data):
    evaluation = wsi.evaluate(data / name, language=language).evaluations[0]
    assert evaluation.scores["ari"] > evaluation.result("random").scores["ari"] + 0.2
    one_cluster = evaluation.result("one cluster").scores
    assert evaluation.scores["ari_polysemous"] > 0.03 > one_cluster["ari_polysemous"]
    with pytest.raises(wsi.WsiError, match="--language"):
        wsi.evaluate(data / name)
