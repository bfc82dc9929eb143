import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import wsi
from wsi.induction.hyperlex import (
    HyperLex,
    PageRankHubs,
    distances,
    pagerank,
    spanning_tree,
    under_hubs,
)

# Contexts of "bank": river is in 10, water 5 and mud 4; money 8, loan 4 and rate 2.
WORDS = ["river", "money", "water", "mud", "loan", "rate"]
CONTEXTS = ["river water mud"] * 2 + ["river water"] * 2 + ["river"] * 6 + ["water mud", "mud"]
CONTEXTS += ["money loan"] * 3 + ["money"] * 5 + ["loan rate", "rate"]


@pytest.fixture
def together():
    contains = np.array([[word in c.split() for word in WORDS] for c in CONTEXTS], float)
    return sparse.coo_array(contains.T @ contains)


def edges(graph):
    upper = sparse.triu(graph)
    cells = zip(upper.row, upper.col, upper.data, strict=True)
    return {f"{WORDS[a]}-{WORDS[b]}": round(float(length), 3) for a, b, length in cells}


def test_distances_are_one_minus_the_larger_conditional_probability(together):
    near = {"river-water": 0.2, "water-mud": 0.25, "money-loan": 0.25}
    assert edges(distances(together, 1, 0.9)) == near | {"river-mud": 0.5, "loan-rate": 0.5}
    assert edges(distances(together, 2, 0.9)) == near | {"river-mud": 0.5}
    assert edges(distances(together, 1, 0.25)) == near


def test_hubs_retire_their_neighbours_and_need_close_ones(together):
    graph, frequencies = distances(together, 1, 0.9), together.diagonal()
    assert HyperLex(min_neighbours=1).hubs(graph, frequencies) == [0, 1]
    assert HyperLex(min_neighbours=2).hubs(graph, frequencies) == [0, 4]
    assert HyperLex(min_neighbours=2, max_mean=0.36).hubs(graph, frequencies) == [0]
    assert HyperLex(min_neighbours=1, min_hub=0.3).hubs(graph, frequencies) == [0]


def test_words_hang_under_their_hub_at_the_trees_distance(together):
    above, depth = under_hubs(spanning_tree(distances(together, 1, 0.9), [0, 1]), [0, 1])
    assert above.tolist() == [0, 1, 0, 0, 1, 1]
    assert depth == pytest.approx([0, 0, 0.2, 0.45, 0.25, 0.75])


def test_votes_are_one_over_one_plus_distance():
    others = ["alpha", "beta", "gamma", "delta", "kappa"]  # They keep contexts from being repeats.
    texts = [f"{c} bank {n} {others[n % 5]}{'x' * n}" for n, c in enumerate(CONTEXTS)]
    settings = {"paper": "agirre", "min_vertex": 2, "min_words": 1, "max_distance": 0.9}
    inventory = wsi.induce(texts, "bank", method="hyperlex", settings=settings)
    encoder = inventory.words["bank"].tagger.encoder
    votes = dict(zip(encoder.words, encoder.votes.max(axis=1), strict=True))
    depths = {"river": 0, "money": 0, "water": 0.2, "mud": 0.45, "loan": 0.25, "rate": 0.75}
    assert votes == pytest.approx({word: 1 / (1 + depth) for word, depth in depths.items()})
    assert [sense.keywords[0] for sense in inventory["bank"]] == ["river", "money"]
    tagged = inventory.tag(["bank mud loan", "bank mud rate", "bank money mud water", "bank tea"])
    assert tagged["sense"].to_list() == ["bank.2", "bank.1", "bank.1", "bank.1"]
    assert nx.is_tree(inventory.graph("bank"))


@pytest.fixture(params=range(3))
def graph(request):
    graph = nx.connected_watts_strogatz_graph(60, 6, 0.3, seed=request.param)
    random = np.random.default_rng(request.param)
    nx.set_edge_attributes(graph, {e: random.uniform(0.05, 0.9) for e in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize("damping", [0.5, 0.85])
def test_pagerank_agrees_with_networkx(graph, damping):
    expected = nx.pagerank(graph, damping, tol=1e-12, max_iter=500)
    ranks = pagerank(nx.to_scipy_sparse_array(graph), damping)
    assert ranks / len(graph) == pytest.approx([expected[node] for node in graph], rel=1e-5)


def test_pagerank_hubs_are_the_best_by_closeness(graph):
    hubs = PageRankHubs(most_hubs=4).hubs(nx.to_scipy_sparse_array(graph), np.ones(60))
    for edge in graph.edges.values():
        edge["weight"] = 1 - edge["weight"]
    ranks = nx.pagerank(graph, tol=1e-10, max_iter=500)
    assert hubs == sorted(ranks, key=ranks.get, reverse=True)[:4]


def test_the_spanning_tree_agrees_with_networkx(graph):
    hubs = [3, 17, 40]
    tree = spanning_tree(nx.to_scipy_sparse_array(graph), hubs)
    graph.add_weighted_edges_from((60, hub, 0) for hub in hubs)
    expected = nx.minimum_spanning_tree(graph)
    assert set(map(frozenset, nx.Graph(tree).edges)) == set(map(frozenset, expected.edges))
    lengths, paths = nx.single_source_dijkstra(expected, 60)
    above, depth = under_hubs(tree, hubs)
    assert above.tolist() == [paths[node][1] for node in range(60)]
    assert depth == pytest.approx([lengths[node] for node in range(60)])
