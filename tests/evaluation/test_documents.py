"""Benchmarks of whole documents, and CoarseWSD-20."""

import json

import polars as pl
import pytest

import wsi
from wsi.corpus.benchmarks import read_benchmark
from wsi.evaluation.answers import tagged_answers

HEADER = "document,start,end,word,sense\n"


@pytest.fixture
def folder(sentences, tmp_path):
    """Documents of two paragraphs. Only *jam*'s musical usages have no label."""
    documents, rows = [], []
    for word, topics in (("bank", ["river", "money"]), ("jam", ["music", "food"])):
        for topic in topics:
            for sentence in sentences(topic, 40, word):
                name, text = f"text {len(documents)}", f"Café’s menu.\n\n{sentence}"
                documents.append({"id": name, "text": text})
                start, sense = text.index(f" {word} ") + 1, topic.replace("music", "")
                rows.append(f"{name},{start},{start + len(word)},{word},{sense}\n")
    (folder := tmp_path / "own").mkdir()
    pl.DataFrame(documents).write_ndjson(folder / "documents.jsonl")
    (folder / "senses.csv").write_text(HEADER + "".join(rows))
    return folder


def test_the_answers_are_those_of_induce_and_tag(folder):
    study = wsi.evaluate(folder, senses=3, seed=1)
    documents = folder / "documents.jsonl"
    tags = wsi.induce(documents, ["bank", "jam"], senses=3, seed=1).tag(documents)
    tagged = {
        f"{document.replace(' ', '_')}:{start}": ((sense, 1),)
        for document, start, sense in tags.drop_nulls("sense")["document", "start", "sense"].rows()
    }
    [evaluation] = study.evaluations
    assert len(evaluation.gold) == 120
    for word, gold in evaluation.gold.words.items():
        assert evaluation.systems[0].key.words[word] == {i: tagged[i] for i in gold if i in tagged}


def test_senses_without_labelled_usages_count_and_the_key_scores_the_same(cli, folder):
    found = json.loads(cli("evaluate", folder, "--senses", 2, "--json", "-o", "keys")[1])
    assert (found["senses_per_word"], found["gold_senses_per_word"]) == (2, 1.5)
    assert found["scores"]["sense_f"] == found["scores"]["minor_recall"] == 1
    assert found["results"][1]["scores"]["sense_f"] == pytest.approx(0.8)
    again = json.loads(cli("score", "keys/default.key", folder, "--mapping", "--json")[1])
    assert again["scores"] == found["scores"]


def test_an_unassigned_usage_has_no_answer(folder, monkeypatch):
    documents = read_benchmark(folder).documents()
    inventory = wsi.induce(documents.corpus, ["bank", "jam"])
    tags = inventory.tag(documents.corpus)
    tags = tags.with_columns(sense=pl.when(pl.col("word") == "jam").then(pl.lit("jam.1")))
    monkeypatch.setattr(type(inventory), "tag_batches", lambda *_, **__: [tags])
    key = tagged_answers(inventory, documents, 1)
    assert (list(key.words), len(key)) == (["jam"], 40)


def test_some_words_alone(cli, folder):
    (folder / "some.txt").write_text("Bank\n")
    found = json.loads(cli("evaluate", folder, "--words-file", folder / "some.txt", "--json")[1])
    assert (found["words"], found["instances"]) == (1, 80)
    assert "bank" in cli("evaluate", folder, "-w", "bnak")[2]


def test_a_reference_system_gets_the_spans(folder):
    assert wsi.evaluate(folder, ["naive-bayes", "default"]).scores["f1"] > 0.95


def test_offsets_from_one_are_refused(folder):
    table = pl.read_csv(folder / "senses.csv")
    table.with_columns(pl.col("start", "end") + 1).write_csv(folder / "senses.csv")
    with pytest.raises(wsi.WsiError, match=r"line 2 .* from 0"):
        wsi.evaluate(folder)


@pytest.fixture
def files(tmp_path):
    for name, text in (("a/one.txt", "Ünï.\n\nTwo hot dogs."), ("b/one.txt", "A hot dog.")):
        (tmp_path / "documents" / name).parent.mkdir(parents=True)
        (tmp_path / "documents" / name).write_bytes(text.encode())
    return tmp_path


def test_a_folder_of_files_and_a_table_as_a_spreadsheet_saves_it(files):
    rows = "Senses\n\nFile;Lemma;Start;End;Label\na\\one.txt;hot dog;10,0;18,0;Food\n"
    rows += "b/one;Hot dog;2;9;food\n" * 2 + "b/one;hot dog;2;9;food\n" * 2
    (files / "labels.csv").write_text(rows, "utf-16")
    benchmark = read_benchmark(files)
    assert benchmark.instances["left", "target"].rows() == [("Two ", "hot dogs"), ("A ", "hot dog")]
    assert list(benchmark.gold.words["hot_dog"].values()) == [(("food", 1),)] * 2
    assert {span.target for span in benchmark.documents().spans} == {"hot dog"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("one.txt,2,5,hot,warm", "line 2: 2 documents are named 'one.txt'"),
        ("two.txt,2,5,hot,warm", "line 2: no document is named 'two.txt'"),
        ("b/one,5,2,hot,warm", "line 2: start and end"),
        ("b/one,2.5,5,hot,warm", "line 2: start and end"),
        ("b/one,2,5,,warm", "line 2: there is no word"),
        ("b/one,2,5,hot,warm\nb/one,2,5,hot,spicy", "line 3: .* another sense on line 2"),
        ("b/one,2,5,hot,\na/one,0,3,hot,NA", "no gold senses"),
    ],
)
def test_faults_in_the_table_are_named(files, rows, message):
    (files / "senses.csv").write_text(HEADER + rows)
    with pytest.raises(wsi.WsiError, match=message):
        read_benchmark(files).documents()


def test_coarsewsd_joins_train_and_test_and_draws_500(tmp_path):
    (word := tmp_path / "bank").mkdir()
    (word / "classes_map.txt").write_text('{"0": "money", "1": "river"}')
    for label, part in enumerate(["train", "test"]):
        (word / f"{part}.data.txt").write_text(f"3\tbank , {part} bank .\n" * 300)
        (word / f"{part}.gold.txt").write_text(f"{label}\n" * 300)
    benchmark = read_benchmark(tmp_path)
    gold = benchmark.gold.words["bank.n"]
    assert (len(gold), benchmark.measures[0]) == (500, "sense_f")
    assert {(left, gold[id_][0][0]) for id_, left in benchmark.instances["id", "left"].rows()} == {
        ("bank , train ", "money"),
        ("bank , test ", "river"),
    }
    assert read_benchmark(word).gold == benchmark.gold == benchmark.only(["bank"]).gold
    (word / "test.gold.txt").write_text("1\n")
    with pytest.raises(wsi.WsiError, match=r"300 lines, but test\.gold\.txt has 1"):
        read_benchmark(tmp_path)


def test_one_cluster_on_noad(data):
    study = wsi.evaluate(data / "noad", "one-cluster")
    [evaluation] = study.evaluations
    assert (len(evaluation.gold.words), len(evaluation.gold)) == (418, 63270)
    assert evaluation.result("one cluster").scores["sense_f"] == pytest.approx(0.585, abs=0.002)
    assert evaluation.systems[0].audit.missing < 0.05 * 63270
