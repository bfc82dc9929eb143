import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl

import wsi

SCRIPT = Path(__file__).parents[2] / "pipelines" / "run_all.py"


def test_the_tour_needs_no_arguments(pipeline, capsys):
    folder = pipeline("run_all")
    scores = capsys.readouterr().out.partition("Scores")[2]
    apollo = pl.read_parquet(folder / "contexts.parquet").filter(word="apollo")
    for name in ("first-order", "second-order"):
        assert len(np.load(folder / f"{name}.npz")["arr_0"]) == len(apollo) > 100
    for method in ("em", "agglomerative", "cbc", "hyperlex", "mcl"):
        assert len(wsi.load(folder / method)["apollo"]) > 1
        assert method in scores
    assert nx.read_graphml(folder / "hyperlex.graphml").degree["<apollo>"] > 1


def test_a_mistake_is_one_message_and_leaves_nothing(tmp_path):
    (tmp_path / "text.txt").write_text("Nothing to see.")
    command = [sys.executable, SCRIPT, "text.txt", "-w", "bank", "-o", "tour"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.stderr == "Error: The corpus has none of the words bank. Name others.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["text.txt"]
