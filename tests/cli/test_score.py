import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from wsi.cli.evaluate import score


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, labels in {"gold": "aabbaaab", "mine": "xxxyxxx", "rival": "xxyyxxxy"}.items():
        lines = [f"{'bow.n' if n < 4 else 'bow.v'} {n} {label}\n" for n, label in enumerate(labels)]
        (tmp_path / f"{name}.key").write_text("".join(lines))


def run(*arguments):
    app = typer.Typer()
    app.command()(score)
    return (
        CliRunner().invoke(app, ["mine.key", "gold.key", *arguments], catch_exceptions=False).stdout
    )


def test_the_table_has_the_baselines_the_gaps_and_the_protocol():
    output = run()
    for part in (
        "one cluster",
        "one per instance",
        "random",
        "most frequent sense",
        "95% interval",
    ):
        assert part in output
    assert "mine.key: 1 instance missing, 0 extra, 0 repeated." in output
    assert "cross-validated in five folds" in output


def test_json_holds_scores_and_what_else_was_asked_for():
    document = json.loads(run("--json", "--against", "rival.key", "--per-word", "-w", "bow.n"))
    assert document["scores"]["purity"] == 7 / 8
    assert document["missing"] == 1
    assert document["parts_of_speech"]["n"]["purity"] == document["per_word"]["bow.n"]["purity"]
    assert document["differences"]["purity"]["value"] == -1 / 8
    assert document["confusion"] == {"x": {"a": 2, "b": 1}, "y": {"b": 1}}
    assert [result["baseline"] for result in document["results"]] == [False] * 2 + [True] * 4


def test_markdown_for_one_measure_and_part_of_speech():
    output = run("--format", "markdown", "--measure", "Purity", "--pos", "n", "-w", "bow.n")
    assert "| mine.key | 2.00 | 1.00 | 75.0 |" in output
    assert "| x | 2 | 1 |" in output


def test_latex_with_a_comparison_and_each_word():
    output = run("--format", "latex", "--measure", "purity", "--against", "rival.key", "--per-word")
    assert r"Purity & -12.5 & -25.0..0.0 & 1.000 \\" in output
    assert r"bow.v & 4 & 1 & 100.0 \\" in output


def test_scoring_against_a_benchmark_loads_no_heavy_package(tmp_path):
    (tmp_path / "keys/gold").mkdir(parents=True)
    (tmp_path / "gold.key").rename(tmp_path / "keys/gold/all.key")
    program = (
        "import sys, pathlib, wsi.cli.evaluate as cli;"
        "cli.score(pathlib.Path('mine.key'), pathlib.Path('.'));"
        "sys.exit(str({'polars', 'scipy', 'sklearn', 'simplemma'} & set(sys.modules) or '') or 0)"
    )
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (finished.returncode, finished.stderr) == (0, b"")
