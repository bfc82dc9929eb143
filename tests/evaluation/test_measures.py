import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from wsi.evaluation import graded_measures
from wsi.evaluation.scoring import score

label_pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=30)


@given(label_pairs)
def test_ari_and_v_measure_agree_with_scikit_learn(pairs):
    clusters, senses = zip(*pairs, strict=True)
    scores = score(clusters, senses, measures=["ari", "v_measure"]).scores
    assert scores["ari"] == pytest.approx(metrics.adjusted_rand_score(senses, clusters))
    assert scores["v_measure"] == pytest.approx(metrics.v_measure_score(senses, clusters), abs=1e-9)


@given(label_pairs)
def test_bcubed_agrees_with_its_definition_by_instance(pairs):
    clusters, senses = np.array(pairs).T
    same_cluster, same_sense = clusters == clusters[:, None], senses == senses[:, None]
    both = (same_cluster & same_sense).sum(axis=1)
    precision, recall = (np.mean(both / same.sum(axis=1)) for same in (same_cluster, same_sense))
    bcubed = score(clusters, senses, measures=["bcubed"]).scores["bcubed"]
    assert bcubed == pytest.approx(2 * precision * recall / (precision + recall))


@given(label_pairs)
def test_every_score_is_a_fraction_and_ignores_the_names_of_clusters(pairs):
    clusters, senses = zip(*pairs, strict=True)
    scores = score(clusters, senses, mapping=True).scores
    assert all(-1 <= value <= 1 + 1e-9 for value in scores.values())
    assert score([f"c{9 - c}" for c in clusters], senses, mapping=True).scores == pytest.approx(
        scores
    )


def test_a_worked_example():
    scores = score(list("xxxyyy"), list("aaaabb")).scores
    assert scores["purity"] == pytest.approx(5 / 6)
    assert scores["fscore"] == pytest.approx(4 / 6 * 6 / 7 + 2 / 6 * 4 / 5)
    assert scores["entropy"] == pytest.approx(0.5 * 0.918296)
    assert scores["paired_f"] == pytest.approx(2 * 4 / (7 + 6))
    assert scores["geometric_mean"] ** 2 == pytest.approx(scores["v_measure"] * 8 / 13)


def test_coverage_precision_recall_and_f1_of_answers_that_are_gold_senses():
    scores = score(["a", "b", "b", None, "a"], ["a", "a", "b", "b", "a"]).scores
    found = [scores[name] for name in ("coverage", "precision", "recall", "f1")]
    assert found == pytest.approx([4 / 5, 3 / 4, 3 / 5, 2 / 3])


def test_ari_on_polysemous_words_gives_no_credit_for_leaving_a_word_whole():
    gold = {"one": ["a"] * 4, "two": ["a", "a", "b", "b"]}
    scores = score({"one": [0] * 4, "two": [0] * 4}, gold).scores
    assert (scores["ari"], scores["ari_polysemous"]) == (0.5, 0)
    assert "ari_polysemous" not in score([0, 0], ["a", "a"]).scores


def test_major_senses_need_two_usages_and_a_twentieth():
    key = {"rare": [0, 0, 1, None, None], "common": [0] * 53 + [1] * 3 + [2] * 2 + [3] * 2}
    system = score(key, {word: ["a"] * len(key[word]) for word in key}).systems[0]
    assert system.senses_per_word == (2 + 4) / 2
    assert system.major_senses_per_word == (1 + 2) / 2


def graded_task(size):
    rng = np.random.default_rng(0)
    key = [dict(enumerate(weights)) for weights in rng.dirichlet([1] * 3, size)]
    return key, rng.integers(4, size=size)


def test_fuzzy_bcubed_is_the_same_in_blocks(monkeypatch):
    whole = score(*graded_task(60), measures=["fuzzy_bcubed"]).scores
    monkeypatch.setattr(graded_measures, "_PAIRS_AT_ONCE", 500)
    assert score(*graded_task(60), measures=["fuzzy_bcubed"]).scores == pytest.approx(whole)


def test_memory_grows_with_the_instances_not_their_pairs():
    def peak(size):
        task = list(range(size)), [number % 5 for number in range(size)]
        tracemalloc.start()
        score(*task)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3000) < 15 * peak(300)
