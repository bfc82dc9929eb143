"""The real benchmarks, against the sizes that their authors give."""

import pytest

from wsi.corpus.benchmarks import read_benchmark


@pytest.mark.parametrize(
    ("folder", "language", "words", "instances"),
    [
        ("semeval2007", "en", 100, 4851),
        ("semeval2007-dev", "en", 100, 5467),
        ("semeval2007-task17", "en", 100, 4851),
        ("semeval2010", "en", 100, 8915),
        ("semeval2013", "en", 50, 4664),
        ("semcor-wsi", "en", 1271, 15308),
        ("coarsewsd", "en", 10, 5000),
        ("noad", "en", 418, 63270),
        ("line-hard-serve-interest", "en", 4, 15225),
        ("russe/wiki-wiki", "ru", 4, 439),
        ("russe/active-dict", "ru", 85, 2073),
        ("nordiachange", "nb", 40, 828),
    ],
)
def test_every_gold_instance_has_its_context(data, folder, language, words, instances):
    benchmark = read_benchmark(data / folder, language=language)
    frame = benchmark.instances
    assert frame.columns == ["id", "word", "left", "target", "right"]
    assert (frame["word"].n_unique(), frame.height) == (words, instances)
    gold = {(id_, word) for word, answers in benchmark.gold.words.items() for id_ in answers}
    assert set(frame.select("id", "word").rows()) == gold
    assert (frame["target"] == "").mean() < 0.01
    text = frame["left"] + frame["target"] + frame["right"]
    assert not text.str.contains("&amp;|&quot;|-LRB-|</?(head|wf|TargetSentence)").any()


def test_2010_has_its_splits_and_training_contexts(data):
    benchmark = read_benchmark(data / "semeval2010")
    sizes = {name: [len(s.test) for s in series] for name, series in benchmark.splits.items()}
    assert sizes == {"supervised_recall": [1780] * 5, "supervised_recall_60_40": [3563] * 5}
    targets = benchmark.training("reap.v")["target"].str.to_lowercase()
    assert len(targets) == 729
    assert targets.str.starts_with("reap").all()
