"""Markov clustering and Chinese Whispers on users' graphs."""

import shutil
import subprocess
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from wsi import WsiError
from wsi.clustering.graphs import chinese_whispers, markov_clusters

both = pytest.mark.parametrize("cluster", [markov_clusters, chinese_whispers])


def weighted(graph, seed=0):
    random = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {e: random.uniform(0.2, 1) for e in graph.edges}, "weight")
    return graph


def labels(clusters):
    return [label for _, label in sorted((n, i) for i, c in enumerate(clusters) for n in c)]


def partition(clusters):
    return set(map(frozenset, clusters))


@pytest.mark.skipif(not shutil.which("mcl"), reason="needs the program mcl (Debian: mcl)")
@pytest.mark.parametrize("inflation", [1.4, 2, 4])
@pytest.mark.parametrize("nodes", [150, 1500])
def test_mcl_agrees_with_van_dongens_program(nodes, inflation):
    graph = weighted(nx.random_geometric_graph(nodes, (5 / nodes) ** 0.5, seed=1))
    graph.remove_nodes_from(list(nx.isolates(graph)))
    edges = "".join(f"{a}\t{b}\t{w}\n" for a, b, w in graph.edges(data="weight"))
    command = ["mcl", "-", "--abc", "-I", str(inflation), "-o", "-"]
    output = subprocess.run(command, input=edges, text=True, capture_output=True, check=True).stdout
    expected = [list(map(int, line.split())) for line in output.splitlines()]
    found = markov_clusters(graph, inflation=inflation)
    assert len(expected) > 3
    assert adjusted_rand_score(labels(expected), labels(found)) > 0.97


@pytest.mark.parametrize("expansion", [2, 3])
def test_mcl_agrees_with_unpruned_matrix_powers(expansion):
    weights = nx.to_numpy_array(weighted(nx.random_geometric_graph(80, 0.22, seed=2)))
    flow = weights + np.diag(weights.max(axis=1))
    for _ in range(60):
        flow = np.linalg.matrix_power(flow / flow.sum(axis=1, keepdims=True), expansion) ** 2
    found = markov_clusters(weights, expansion=expansion)
    assert len(found) > 2
    assert adjusted_rand_score(flow.argmax(axis=1), labels(found)) == 1


@both
@pytest.mark.parametrize(
    "form", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.to_numpy_array, nx.to_scipy_sparse_array]
)
def test_two_cliques_with_a_bridge_fall_apart(cluster, form):
    assert partition(cluster(form(nx.barbell_graph(5, 0)))) == partition([range(5), range(5, 10)])


@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.csr_matrix, sparse.coo_array, sparse.lil_matrix]
)
def test_inflation_matters_and_pruning_works_for_every_sparse_type(form):
    matrix = form(nx.to_numpy_array(nx.random_geometric_graph(200, 0.15, seed=0)))
    before = matrix.toarray()
    sizes = [len(markov_clusters(matrix, inflation=value)) for value in (1.1, 1.6, 2.5)]
    assert sizes[0] < sizes[1] < sizes[2]
    assert np.array_equal(matrix.toarray(), before)


@both
@given(nodes=st.integers(0, 40), density=st.floats(0, 1), seed=st.integers(0, 99))
def test_each_node_is_in_one_cluster_of_its_own_component(cluster, nodes, density, seed):
    graph = nx.gnp_random_graph(nodes, density**3, seed)
    clusters = cluster(graph)
    assert sorted(node for nodes in clusters for node in nodes) == list(graph)
    assert all(set(c) <= nx.node_connected_component(graph, c[0]) for c in clusters)


@pytest.mark.parametrize("inflation", [1.1, 2, 8.4, 60])
def test_a_node_that_two_clusters_attract_equally_joins_one(inflation):
    for graph in (nx.path_graph(5), nx.barbell_graph(4, 1), weighted(nx.grid_2d_graph(12, 12))):
        found = markov_clusters(graph, inflation=inflation)
        assert sorted(node for cluster in found for node in cluster) == sorted(graph)


@both
@pytest.mark.parametrize("weight", [-0.5, float("nan"), float("inf")])
def test_a_bad_weight_is_named(cluster, weight):
    graph = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {"weight": weight})])
    with pytest.raises(WsiError, match=f"from 'b' to 'c' weighs {weight}"):
        cluster(graph)


@both
@pytest.mark.parametrize("graph", [np.ones((2, 3)), "edges.tsv", [(1, 2), (2, 3), (3, 4)]])
def test_what_is_no_graph_is_refused(cluster, graph):
    with pytest.raises(WsiError, match="square"):
        cluster(graph)


@pytest.mark.parametrize("settings", [{"inflation": 1}, {"expansion": 1}, {"keep": 0}])
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(WsiError, match=f"The setting {next(iter(settings))}"):
        markov_clusters(nx.path_graph(3), **settings)


def test_a_hub_does_not_make_the_expansion_dense():
    star = nx.to_scipy_sparse_array(nx.star_graph(6000))  # Its square has 36 million entries.
    markov_clusters(nx.path_graph(3))
    tracemalloc.start()
    clusters = markov_clusters(star, keep=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(clusters) == 1
    assert peak < 30e6


def test_identical_graphs_give_identical_clusters():
    graph = nx.random_geometric_graph(1200, 0.05, seed=3)
    shuffled = nx.Graph()
    shuffled.add_nodes_from(reversed(list(graph)))
    shuffled.add_edges_from(reversed(list(graph.edges)))
    first = markov_clusters(graph, inflation=8.4, jobs=1)
    assert first == markov_clusters(shuffled, inflation=8.4, jobs=3)
    assert chinese_whispers(graph, seed=5) == chinese_whispers(shuffled, seed=5)


@both
def test_the_scale_of_the_weights_is_of_no_account(cluster):
    weights = nx.to_numpy_array(weighted(nx.karate_club_graph()))
    assert cluster(weights * 2.0**200) == cluster(weights) == cluster(weights / 2.0**200)


def test_whispers_ends_where_every_node_has_its_strongest_label():
    graph = weighted(nx.random_geometric_graph(200, 0.15, seed=0))
    label = labels(chinese_whispers(graph, iterations=100))
    assert 3 < len(set(label)) < 40
    for node in graph:
        near = [label[other] for other in graph[node]]
        strength = np.bincount(near, [edge["weight"] for edge in graph[node].values()])
        assert strength.argmax() == label[node]
