import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import wsi
from wsi.clustering import classic
from wsi.clustering.classic import EM, LINKAGES, Agglomerative, KMeans
from wsi.clustering.distinct import Distinct, relative_similarity
from wsi.clustering.linked import Linked
from wsi.clustering.partitions import cut_tree, gaussians, merge_greedily, one_hot, posteriors, tree
from wsi.clustering.trained_cut import TrainedCut
from wsi.induction.lin import SimilarityTree
from wsi.induction.methods import METHODS, get_method, settings_of
from wsi.vectors.space import unit


def blobs(*sizes, noise=0.12, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    scatter = np.random.default_rng(seed).normal(0, noise, (len(truth), 60))
    return unit(np.eye(60)[truth] + scatter).astype(np.float32), truth


@pytest.mark.parametrize("name", LINKAGES)
@given(st.integers(0, 999), st.integers(1, 9))
def test_cuts_equal_scipys(name, seed, number):
    vectors = unit(np.random.default_rng(seed).normal(size=(25, 5)))
    euclidean = name in ("ward", "centroid", "median")
    merges = linkage(vectors, name, "euclidean" if euclidean else "cosine")
    merges[:, 2] = np.arange(
        24
    )  # Cut by the order of merges, since some heights are not monotonic.
    expected = fcluster(merges, number, "maxclust")
    assert adjusted_rand_score(expected, cut_tree(tree(vectors, name), number)) == 1


def test_a_stray_usage_is_no_cluster():
    vectors, truth = blobs(20, 20)
    labels = cut_tree(tree(np.vstack([vectors, -vectors.mean(axis=0)]), "average"), 2, min_size=2)
    assert (adjusted_rand_score(truth, labels[:-1]), labels[-1]) == (1, -1)


def test_pk2_and_pk3_worked_examples():
    criterion = [10, 14, 19, 19.2, 19.4, 19.6, 19.8]
    # PK2 is 1.40, 1.36, 1.01, ...: mean 1.13 and deviation 0.19, so 1.36 at k = 3 is the least out.
    assert classic.pk2(criterion) == 3
    # PK3 is 0.97, 1.14, 1, 1, 1: only k = 3 lies outside 1.02 ± 0.07.
    assert classic.pk3(criterion) == 3
    assert classic.pk2([1, 2, 4, 8, 16]) == classic.pk3([1, 2, 3, 4, 5]) == 1


@pytest.mark.parametrize("kind", [EM, KMeans, Agglomerative])
@pytest.mark.parametrize("rule", classic.STOPPING_RULES)
def test_every_rule_counts_clear_clusters(kind, rule):
    vectors, truth = blobs(60, 60, 60, noise=0.06)
    assert adjusted_rand_score(truth, kind(stop=rule).fit_predict(vectors)) == 1


@pytest.mark.parametrize("clusterer", [Distinct(), EM(), KMeans(stop="bic")])
@pytest.mark.parametrize("size", [10, 100, 500])
def test_one_is_a_possible_answer(clusterer, size):
    assert len(set(clusterer.fit_predict(blobs(size)[0]))) == 1


@pytest.mark.parametrize("kind", [Distinct, Linked, TrainedCut, EM, KMeans, Agglomerative])
def test_a_clusterer_takes_an_array_and_a_number(kind):
    vectors, truth = blobs(40, 30, 20, noise=0.06)
    labels = kind(3, seed=1).fit_predict(vectors.tolist())
    assert set(labels) == {0, 1, 2} and adjusted_rand_score(truth, labels) == 1
    with pytest.raises(wsi.WsiError, match="finite numbers"):
        kind().fit_predict([[1, np.nan]])
    with pytest.raises(wsi.WsiError, match="no granularity"):
        kind(granularity="tiny")


def test_an_outlier_gets_minus_one():
    vectors, _ = blobs(20, 20)
    labels = Agglomerative(2).fit_predict(np.vstack([vectors, -vectors.mean(axis=0)]))
    assert labels[-1] == -1 and set(labels[:-1]) == {0, 1}


@given(st.integers(0, 999), st.integers(1, 12))
def test_greedy_merging_by_mean_cosine_is_average_link(seed, number):
    vectors = unit(np.random.default_rng(seed).normal(size=(12, 5)))

    def closest(products, labels):
        sizes = np.bincount(labels)
        means = products[0] / np.outer(sizes, sizes) - 9 * np.eye(len(sizes))
        return divmod(means.argmax(), len(sizes))

    expected = fcluster(linkage(vectors, "average", "cosine"), number, "maxclust")
    found = merge_greedily((vectors @ vectors.T)[None], closest, number)
    assert adjusted_rand_score(expected, found) == 1


def test_relative_similarity_is_one_for_halves_of_a_sense_and_zero_for_strangers():
    vectors, _ = blobs(4000, 2000, noise=0.3)
    means = vectors.reshape(3, 2000, -1).mean(axis=1)
    found = [relative_similarity(means @ means.T * 2000**2, np.full(3, 2000), 0, b) for b in (1, 2)]
    assert found == pytest.approx([1, 0], abs=0.04)


def test_probabilities_are_those_of_bayes_rule():
    random = np.random.default_rng(0)
    truth = (random.random(40_000) < 0.25).astype(int)
    vectors = random.normal(size=(len(truth), 2)) * [1, 5] + np.outer(truth, [2, 0])
    # Halfway between the means, the evidence cancels and leaves the prior.
    [halfway] = posteriors(np.array([[1.0, 0]]), *gaussians(vectors, one_hot(truth)))
    assert halfway == pytest.approx([0.75, 0.25], abs=0.02)


def test_settings_by_name():
    method = get_method(
        "agglomerative", {"encoder": "first-order", "size": "50", "linkage": "ward"}
    )
    assert (method.encoder.size, method.clusterer.linkage) == (50, "ward")
    assert settings_of(method)["encoder"] == "first-order"
    assert get_method(method, {"features": "topical, positional"}) != method
    for settings, message in [
        ({"linkge": "ward"}, "no setting 'linkge'.*linkage"),
        ({"linkage": "x"}, "no linkage 'x'"),
        ({"reach": "far"}, "whole number"),
        ({"decay": "nan"}, "a number"),
    ]:
        with pytest.raises(wsi.WsiError, match=message):
            get_method("agglomerative", settings)


def test_methods_that_may_differ_have_different_settings():
    like_the_default = Linked(threshold=0.62, smallest=0.015)
    methods = [*METHODS.values(), wsi.ContextMethod(clusterer=like_the_default)]
    methods += [wsi.ContextMethod(clusterer=DBSCAN(eps)) for eps in (0.3, 0.5)]
    methods += [wsi.ContextMethod(encoder) for encoder in (lambda table: 1, lambda table: 2)]
    methods += [get_method("lin", {"shift": 5}), SimilarityTree(shift=np.int64(6))]
    assert len({json.dumps(settings_of(method)) for method in methods}) == len(methods)
    assert all(settings_of(method) == settings_of(method) for method in METHODS.values())


def test_a_users_encoder_and_clusterer(planted):
    def by_topic(table):
        return table["topic"].to_dummies().to_numpy()

    inventory = wsi.induce(planted, "bank", method=wsi.ContextMethod(by_topic, DBSCAN()))
    assert [sense.share for sense in inventory["bank"]] == [0.6, 0.4]


def test_a_clusterers_labels_stand_where_the_tagger_disagrees(planted):
    method = wsi.ContextMethod(clusterer=lambda vectors: np.arange(len(vectors)) % 2)
    assert (
        wsi.induce(planted, "bank", method=method).usages["sense"].to_list()
        == ["bank.1", "bank.2"] * 75
    )
