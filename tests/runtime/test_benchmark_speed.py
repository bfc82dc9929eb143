"""The speed benchmark's table leaves nothing out."""

import runpy
from pathlib import Path

import wsi
from wsi.cli import app

ROOT = Path(__file__).parents[2]
# These do next to no work of their own, or are timed as a part of a command.
UNTIMED = {"cluster", "exit_on_error", "graph_text", "output_folder", "plain", "tabulate"}
UNTIMED |= {"print_concordance", "score_keys", "write_pages"}


def test_every_command_function_and_pipeline_has_a_job():
    names = " ".join(job.name for job in runpy.run_path(ROOT / "scripts/speed/jobs.py")["JOBS"])
    wanted = [
        f"`wsi {command.name or command.callback.__name__}" for command in app.registered_commands
    ]
    wanted += [f"`wsi.{name}(" for name in wsi.__all__ if name.islower() and name not in UNTIMED]
    wanted += [f"`{script.name}" for script in ROOT.glob("pipelines/*.py")]
    assert [name for name in wanted if name not in names] == []
