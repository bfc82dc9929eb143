import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import to_tree
from sklearn.metrics import adjusted_rand_score

import wsi
from wsi.clustering.base import Hints
from wsi.clustering.partitions import tree, unit
from wsi.clustering.trained_cut import FEATURES, Merges, TrainedCut, merge_features, trained_weights


def senses(*sizes, common=0.2, own=0.35):
    """Cosines are about `common` across senses, and higher by `own` within one."""
    truth = np.repeat(range(len(sizes)), sizes)
    noise = unit(np.random.default_rng(0).normal(size=(len(truth), 300)))
    parts = np.ones((len(truth), 1)), np.eye(len(sizes))[truth], noise
    weights = np.sqrt([common, own, 1 - common - own])
    return np.hstack([part * weight for part, weight in zip(parts, weights, strict=True)]), truth


@pytest.mark.parametrize("rule", trained_weights())
@pytest.mark.parametrize("sizes", [(200,), (12,), (100, 100), (300, 60, 25)])
def test_every_rule_finds_clear_senses_and_no_more(rule, sizes):
    vectors, truth = senses(*sizes)
    assert adjusted_rand_score(truth, TrainedCut(rule=rule).fit_predict(vectors)) == 1


def test_a_rare_sense_is_found_down_to_the_smallest_share():
    vectors, truth = senses(392, 8)
    assert adjusted_rand_score(truth, TrainedCut(rule="bert").fit_predict(vectors)) == 1
    assert not TrainedCut(rule="bert", smallest=0.05).fit_predict(vectors).any()


def test_only_the_last_two_features_depend_on_the_scale():
    vectors = senses(30, 20, 10)[0]
    closer = np.hstack([vectors, np.ones((60, 1)) * 3**0.5]) / 2  # Distances are a quarter.
    hints, merges = Hints(np.arange(60) // 2), Merges.of(tree(vectors, "average"), 2)
    first, second = (merge_features(unit(own), merges, hints) for own in (vectors, closer))
    scales = [1] * (len(FEATURES) - 2) + [4, 4]
    np.testing.assert_allclose(first, second * scales, atol=0.02)
    assert trained_weights()["scale-free"][-3:-1] == [0, 0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 30), st.integers(1, 4), st.integers(0, 99))
def test_merges_are_those_of_scipys_tree(size, min_size, seed):
    linkage = tree(unit(np.random.default_rng(seed).normal(size=(size, 3))), "average")
    pairs = [(node.left, node.right) for node in to_tree(linkage, rd=True)[1][size:]]
    expected = [
        {frozenset(branch.pre_order()) for branch in pair}
        for pair in reversed(pairs)
        if min(branch.count for branch in pair) >= min_size
    ]
    masks = zip(*Merges.of(linkage, min_size).branches(), strict=True)
    assert [{frozenset(np.flatnonzero(mask)) for mask in pair} for pair in masks] == expected


@pytest.mark.parametrize("vectors", [[[1, 0]], [[1, 0], [0, 1]], np.ones((9, 3))])
def test_few_or_equal_vectors_are_one_cluster(vectors):
    assert not TrainedCut().fit_predict(vectors).any()


def test_an_unknown_rule_is_refused():
    with pytest.raises(wsi.WsiError, match="no rule 'gpt'"):
        TrainedCut(rule="gpt")
