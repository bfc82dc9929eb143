import io
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import wsi

ROOT = Path(__file__).parents[1]


def test_the_commands_do_what_the_tutorial_says(cli, monkeypatch):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    steps = "".join(re.findall(r"```console\n(.*?)```", page, re.S)).split("$ ")[1:]
    assert len(steps) > 10
    printed = {}
    for command, *excerpts in map(str.splitlines, steps):
        piped, _, command = command.rpartition(" | ")
        text = "".join(shlex.split(piped)[1:])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        _, name, *arguments = shlex.split(command)
        status, printed[name], errors = cli(name, *arguments)
        assert status == 0, errors
        if name == "edit":  # What the others print depends on the method's tuning.
            assert all(line in " ".join((printed[name] + errors).split()) for line in excerpts)

    survey = wsi.load("outputs/survey")
    assert len(survey) == 10 and all(len(entry) > 1 for entry in survey.values())
    senses = [sense.id for sense in wsi.load("outputs/study")["union"]]
    assert {"union.federation", "union.association"} <= set(senses)
    assert all(sense in printed["export"] for sense in senses)
    assert any(sense in printed["tag"] for sense in senses)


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
