import pytest

from wsi.inventory.mapping import best_sense, mapping_matrix, sense_scores

MONEY, RIVER = (("money", 1.0),), (("river", 1.0),)


def test_weighted_clusters_are_mapped_by_their_share_of_each_sense():
    matrix = mapping_matrix([((("a", 3.0), ("b", 1.0)), MONEY), ((("a", 1.0),), RIVER)])
    assert matrix == {"a": {"money": 0.75, "river": 0.25}, "b": {"money": 1.0}}
    scores = sense_scores((("a", 0.8), ("b", 0.2)), matrix)
    assert scores == pytest.approx({"money": 0.8, "river": 0.2})


def test_a_tie_goes_to_the_first_sense_and_an_unseen_cluster_to_none():
    a = (("a", 1.0),)
    matrix = mapping_matrix([(a, RIVER), (a, MONEY), ((("weightless", 0.0),), MONEY)])
    assert best_sense(a, matrix) == "money"
    assert best_sense((("weightless", 1.0),), matrix) is None
