import io
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_commands_print_what_the_tutorial_shows(cli, monkeypatch):
    blocks = re.findall(
        r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S
    )
    steps = "".join(blocks).split("$ ")[1:]
    assert len(steps) > 10
    for command, *excerpts in map(str.splitlines, steps):
        piped, _, command = command.rpartition(" | ")
        text = "".join(shlex.split(piped)[1:])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status, output, errors = cli(*shlex.split(command)[1:])
        assert status == 0, errors
        for excerpt in excerpts:
            assert " ".join(excerpt.split()) in " ".join((output + errors).split())
    survey = json.loads(cli("show", "outputs/survey", "--json")[1])["words"]
    assert len(survey) == 10 and {"Apollo", "solution"} <= {w["word"] for w in survey}


def test_the_sense_change_pipeline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["sense_change.py"])
    runpy.run_path(ROOT / "pipelines/sense_change.py", run_name="__main__")
    output = tmp_path / "outputs/sense_change"
    words = json.loads((output / "change.json").read_text("utf-8"))["words"]
    assert next(each for each in words if each["word"] == "Apollo")["significant"]
    assert (output / "change.html").exists() and "Apollo" in (output / "change.md").read_text(
        "utf-8"
    )
