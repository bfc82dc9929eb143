import runpy
import sys
from pathlib import Path

import pytest

PIPELINES = Path(__file__).parents[2] / "pipelines"


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    """pipeline(name, *arguments) runs a script in an empty folder, and gives its output folder.

    It runs in this process, which has its imports and compiled code ready, and on few pseudowords.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wsi.evaluation.pseudowords.PAIRS", 4)
    monkeypatch.setattr("wsi.evaluation.pseudowords.EVERYDAY_WORDS", 4)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(PIPELINES / f"{name}.py", run_name="__main__")
        return Path("outputs", name)

    return run
