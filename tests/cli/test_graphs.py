import json
from pathlib import Path

import networkx as nx
import pytest

import wsi
from wsi.report.exporting import graph_text


@pytest.fixture(scope="module")
def index(planted, tmp_path_factory):
    return wsi.Corpus.open(planted, index=tmp_path_factory.mktemp("planted") / "index").folder


def test_neighbours_come_with_shared_features(cli, index, topics):
    status, output, errors = cli(
        "neighbours", index, "-w", "Otters", "-w", "ottre", "-n", 3, "--json"
    )
    [entry] = json.loads(output)["words"]
    assert (status, entry["word"], len(entry["neighbours"])) == (0, "otter", 3)
    assert all(near["word"] in topics["river"] and near["features"] for near in entry["neighbours"])
    assert "Near spellings: otter" in errors
    best = entry["neighbours"][0]
    assert best["features"][0] in cli("neighbours", index, "-w", "otter")[1].splitlines()[1]


def test_neighbours_are_the_same_with_a_cluster(cli, planted, scheduler):
    for name in ("here.txt", "there.txt"):
        Path(name).write_text("\n\n".join(record["text"] for record in planted))
    status, output, _ = cli("neighbours", "there.txt", "-w", "otter", "--scheduler", scheduler)
    assert (status, output) == cli("neighbours", "here.txt", "-w", "otter")[:2]
    assert "Similarity" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "-w"),
        (["-w", "the"], "not in the thesaurus"),
        (["-w", "a", "--measure", "x"], "cosine"),
    ],
)
def test_neighbours_explains_mistakes(cli, index, arguments, message):
    status, _, errors = cli("neighbours", index, *arguments)
    assert status == 1 and message in errors


@pytest.mark.parametrize("method", ["lin", "cbc", "triplets", "hyperlex", "mcl"])
def test_a_runs_graph_is_exported_whole(cli, index, method):
    inventory = wsi.induce(index, "bank", method=method)
    inventory.save("run")
    expected = inventory.graph("bank")
    assert expected.number_of_edges() > 10
    assert nx.utils.graphs_equal(
        nx.Graph(nx.parse_graphml(cli("graph", "run")[1]).edges(data=True)),
        nx.Graph(expected.edges(data=True)),
    )
    assert cli("graph", "run", "bank", "-o", "bank.tsv")[0] == 0
    listed = nx.read_weighted_edgelist("bank.tsv", delimiter="\t")
    assert nx.utils.edges_equal(listed.edges, expected.edges)


def test_graph_explains_mistakes_and_overwrites_nothing(cli, index):
    wsi.induce(index, ["bank", "banjo"], method="mcl").save("run")
    wsi.induce(index, "bank", method="one-cluster").save("plain")
    Path("notes.txt").write_text("mine")
    assert "bank, banjo" in cli("graph", "run")[2]
    assert "graphml, edges" in cli("graph", "run", "bank", "--format", "png")[2]
    assert "keeps no graph" in cli("graph", "plain")[2]
    assert "exists already" in cli("graph", "run", "bank", "-o", "notes.txt")[2]
    assert Path("notes.txt").read_text() == "mine"


def test_words_stay_text():
    graph = nx.Graph([("<b>&\x1b[2J", "=1+1\t2", {"weight": 0.5})])
    assert list(nx.parse_graphml(graph_text(graph))) == ["<b>&\ufffd[2J", "=1+1 2"]
    assert graph_text(graph, "edges") == "<b>&\ufffd[2J\t'=1+1 2\t0.5\n"
