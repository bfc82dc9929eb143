import ast
import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest

import wsi

PIPELINES = Path(__file__).parents[2] / "pipelines"


def rows(table):
    cells = [line.split("|")[1:-1] for line in table.read_text("utf-8").splitlines()]
    return {row[0].strip(): [cell.strip() for cell in row[1:]] for row in cells if row}


@pytest.mark.parametrize("script", sorted(PIPELINES.glob("*.py")), ids=lambda path: path.stem)
def test_a_pipeline_uses_public_names_only(script):
    """tests/test_api_page.py checks that these are the documented ones."""
    nodes = list(ast.walk(ast.parse(script.read_text("utf-8"))))
    modules = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
    assert [name for name in modules if name.startswith("wsi")] == ["wsi"]
    assert not [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module.startswith("wsi")]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    used = {node.attr for node in attributes if getattr(node.value, "id", "") == "wsi"}
    assert used and used <= set(wsi.__all__)
    assert not [node.attr for node in attributes if node.attr.startswith("_")]


def test_induce_senses(pipeline):
    output = pipeline("induce_senses")
    usages = sum(entry.usages for entry in wsi.load(output / "run").values())
    assert len(pl.read_parquet(output / "tagged.parquet")) == usages > 1000


def test_semeval2007_without_the_task_says_so(pipeline, capsys):
    scores = rows(pipeline("semeval2007") / "table.md")
    assert "pseudowords, not SemEval" in capsys.readouterr().out
    assert float(scores["default"][2]) > float(scores["one cluster"][2])


def test_semeval2007_beside_the_participants(tmp_path, monkeypatch, data):
    """With one method and one participant: the test above runs the other methods."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(data / "semeval2007/systems/UBC-AS.key", tmp_path)
    script = runpy.run_path(PIPELINES / "semeval2007.py")
    script["METHODS"][:] = ["default"]
    script["main"](data / "semeval2007", None, tmp_path)
    scores = rows(script["OUTPUT"] / "table.md")
    assert scores["UBC-AS.key"][2] == "78.7" and "default" in scores


def test_ablation(pipeline):
    scores = rows(pipeline("ablation") / "table.md")
    assert {"first-order vectors", "SVD to 25", "word window of 2", "Ward"} <= set(scores)
    assert float(scores["default"][1]) > 30 > float(scores["one cluster"][1])


def test_compare_approaches(pipeline):
    scores = rows(pipeline("compare_approaches") / "table.md")
    assert [scores[name][0] for name in ("default", "svm")] == ["nothing", "labels"]
    assert float(scores["oracle"][3]) >= float(scores["svm"][3]) > float(scores["one cluster"][3])
