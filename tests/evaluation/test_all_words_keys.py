"""Keys without a column of words, as a system's and as the gold standard."""

import pytest

import wsi

GOLD = """\
d0.s0.t0 bank%1:14:00::
d0.s0.t1 lend%2:40:00::
d0.s1.t0 bank%1:17:01:: bank%1:17:00::
d0.s1.t1 steep%3:00:00::
d0.s2.t0 steep%5:00:00:immoderate:00
"""
# Right on the second and third; no answer for the last. Its wrong senses are not in the gold key.
SYSTEM = """\
d0.s0.t0 bank%1:06:00::
d0.s0.t1 lend%2:40:00::
d0.s1.t0 bank%1:17:00::
d0.s1.t1 steep%2:30:00::
"""


def scored(tmp_path, system, gold=GOLD):
    (tmp_path / "system.txt").write_text(system)
    (tmp_path / "gold.txt").write_text(gold)
    return wsi.score(tmp_path / "system.txt", tmp_path / "gold.txt")


@pytest.mark.parametrize("word", ["", "d0 "])
def test_a_worked_example(tmp_path, word):
    found = scored(tmp_path, "".join(word + line for line in SYSTEM.splitlines(keepends=True)))
    assert {word: len(ids) for word, ids in found.gold.words.items()} == {
        "bank.n": 2,
        "lend.v": 1,
        "steep.a": 2,
    }
    assert found.measures[0] == "f1"
    assert (found.scores["precision"], found.scores["recall"]) == (2 / 4, 2 / 5)
    assert (found.systems[0].audit.missing, found.systems[0].audit.extra) == (1, 0)


def test_sense_keys_that_are_mostly_wrong_are_not_mapped_like_clusters(tmp_path):
    gold = "".join(f"bank.n {n} bank%1:14:00::\n" for n in range(10))
    assert scored(tmp_path, gold.replace(":14:", ":06:", 7), gold).scores["f1"] == pytest.approx(
        0.3
    )


def test_clusters_by_id_meet_a_gold_key_by_word(tmp_path):
    gold = "bow 1 knot\nbow 2 knot\nbow 3 ship\nbass 4 fish\nbass 5 voice\n"
    assert scored(tmp_path, "1 a\n2 a\n3 b\n4 a\n5 a\n", gold).scores["purity"] == 4 / 5
    with pytest.raises(wsi.WsiError, match="id 1 for both bow and bass"):
        scored(tmp_path, "1 a\n2 a\n3 b\n", gold.replace("4", "1"))


def test_the_key_of_another_set_with_the_same_ids_is_refused(tmp_path):
    with pytest.raises(wsi.WsiError, match=r"another data set.*plant\.n for d0\.s0\.t0"):
        scored(tmp_path, SYSTEM.replace("bank", "plant").replace("lend", "grow"))


def test_a_gold_key_with_a_line_for_each_label_is_reported(tmp_path, caplog):
    scored(tmp_path, "bow 1 a\nbow 2 b\n", "bow 1 knot\nbow 1 ship\nbow 2 knot\n")
    assert "gold.txt has 1 line for an instance that has a line already" in caplog.text


@pytest.mark.parametrize("gold", ["ALL/ALL.gold.key.txt", "ALL/ALL.data.xml", "ALL"])
def test_the_published_key_is_read_whole(data, tmp_path, gold):
    lines = (data / "all-words/ALL/ALL.gold.key.txt").read_text().splitlines()
    answers = [" ".join(line.split()[:2]) for line in lines[:5000]]
    (tmp_path / "system.key").write_text("\n".join(answers))
    found = wsi.score(tmp_path / "system.key", data / "all-words" / gold, measures=["recall"])
    assert len(found.gold) == len(lines) == 7253
    assert found.scores["recall"] == pytest.approx(5000 / 7253)
