"""Lin's tree, committees and triplets, on examples small enough to work out on paper."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import wsi
from wsi.induction import cbc
from wsi.induction.cbc import assign
from wsi.induction.lin import ROOT, branches, similarity_tree
from wsi.induction.triplets import Triplets, merge_overlapping
from wsi.vectors.space import unit
from wsi.vectors.thesaurus import Thesaurus


def test_each_word_joins_the_most_similar_word_before_it():
    # The neighbours of "duty": responsibility, obligation, tariff, tax, levy.
    between = squareform([0.5, 0.05, 0.1, 0, 0.1, 0.1, 0, 0.4, 0.3, 0.6])
    parents, strengths = similarity_tree(np.array([0.3, 0.25, 0.2, 0.15, 0.1]), between)
    assert parents.tolist() == [ROOT, 0, ROOT, 2, 3]
    assert strengths == pytest.approx([0.3, 0.5, 0.2, 0.4, 0.6])
    assert branches(parents).tolist() == [0, 0, 2, 2, 2]


@given(st.integers(2, 12), st.integers(0, 999))
def test_the_best_cluster_is_the_best_of_scipys_average_link(size, seed):
    vectors = unit(np.random.default_rng(seed).random((size, 6)) ** 4)
    similar = vectors @ vectors.T
    merges = hierarchy.linkage(1 - squareform(similar, checks=False), "average")
    clusters = [node.pre_order() for node in hierarchy.to_tree(merges, rd=True)[1][size:]]
    scores = [len(c) * np.mean([similar[pair] for pair in combinations(c, 2)]) for c in clusters]
    is_member, score = cbc.best_cluster(similar)
    assert np.flatnonzero(is_member).tolist() == sorted(clusters[np.argmax(scores)])
    assert score == pytest.approx(max(scores))


@pytest.fixture(scope="module")
def thesaurus():
    return Thesaurus.of(wsi.Corpus.sample(), measure="cosine", words=600)


def test_a_centroid_is_the_pmi_of_the_mean_frequencies(thesaurus):
    counts = thesaurus.counts[[500, 590]].toarray().mean(axis=0)
    totals, total = thesaurus.arrays["totals"].ravel(), thesaurus.arrays["word_totals"][[500, 590]]
    f, of_feature = counts[counts > 0], totals[counts > 0]
    least = np.minimum(of_feature, total.mean())
    pmi = np.log(f * totals.sum() / of_feature / total.mean()).clip(0)
    [centroid] = cbc.centroids(thesaurus, np.array([[500, -1, 590]])).toarray()
    assert centroid[counts > 0] == pytest.approx(
        unit(pmi * f / (f + 1) * least / (least + 1)), 1e-3
    )


def test_committees_are_unlike_and_residues_bring_more(thesaurus):
    first_round = cbc.find_committees(thesaurus, 10, 0.35, 0)
    found = cbc.find_committees(thesaurus, 10, 0.35, 0.25)
    assert 5 < len(first_round) < len(found)
    centroids = cbc.centroids(thesaurus, found).toarray()
    assert np.triu(centroids @ centroids.T, 1).max() < 0.35
    covering = unit(thesaurus.weights.toarray()) @ centroids[: len(first_round)].T
    later = found[len(first_round) :]
    assert covering[later[later >= 0]].max() < 0.25


def test_removing_a_committees_features_lets_a_rare_sense_surface():
    bass = sparse.csr_array([[6.0, 8, 0, 1, 0]])
    strings, brass, fish = [0.6, 0.8, 0, 0, 0], [0, 0.6, 0.8, 0, 0], [0, 0, 0, 0.6, 0.8]
    centroids = sparse.csr_array([brass, fish, strings])
    # At first the cosines are 0.48, 0.06 and 0.995; without the strings' features, 0 and 0.6.
    assert assign(bass, centroids, 0.18, 1, 9) == pytest.approx({2: 10 / 101**0.5, 1: 0.6})
    assert list(assign(bass, centroids, 0.7, 1, 9)) == [2]


def test_a_committee_like_one_already_joined_is_passed_over():
    word, centroids = (
        sparse.csr_array([[3.0, 4, 1]]),
        sparse.csr_array([[0.6, 0.8, 0], [0, 0.6, 0.8]]),
    )
    assert list(assign(word, centroids, 0.18, 0.5, 9)) == [0, 1]
    assert list(assign(word, centroids, 0.18, 0.4, 9)) == [0]


def test_overlapping_triplets_add_up_their_counts():
    features = np.array([[1, 1, 1, 1, 1, 0], [0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 0, 0]])
    merged, keys = merge_overlapping(features, np.eye(3, dtype=int), 0.8)
    assert merged.tolist() == [[2, 2, 2, 2, 1, 0], [0, 0, 0, 1, 1, 1]]
    assert keys.tolist() == [[1, 0, 1], [0, 1, 0]]


def test_triplets_part_collocates_that_share_nothing():
    sense = np.array([0, 1] * 10 + [2] * 3)
    lists = np.equal.outer(sense, sense) & ~np.eye(23, dtype=bool)
    clusters = Triplets(min_members=8, passes=1).clusters(lists)
    assert clusters.tolist() == [*clusters[:2]] * 10 + [-1] * 3
    assert -1 < clusters[0] != clusters[1] > -1
