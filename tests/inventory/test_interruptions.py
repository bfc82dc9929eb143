"""A job is killed, or gets Ctrl-C, at each stage. Run again, it ends as if nothing had happened."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wsi
from wsi.inventory.batches import Recipe
from wsi.inventory.tagging import Tagging

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs process groups")

# The command line, which signals itself when a function is called for the nth time.
INTERRUPTED = """
import importlib, itertools, logging, os, signal, sys, time
from wsi.cli import main
from wsi.inventory import batches, tagging

batches._WORTH_PROCESSES, tagging._MIN_USAGES_FOR_PROCESSES, tagging.SHARD = 0, 0, 2000
module, name, nth, number, *arguments = sys.argv[1:]
module = batches.log if module == "log" else importlib.import_module(module)
function, calls = getattr(module, name), itertools.count(1)

def interrupting(*given, **named):
    if next(calls) == int(nth):
        (os.killpg if int(number) == signal.SIGINT else os.kill)(os.getpid(), int(number))
        time.sleep(1)
    return function(*given, **named)

setattr(module, name, interrupting)
signal.signal(signal.SIGINT, signal.default_int_handler)
main(arguments)
"""
SIGNALS = pytest.mark.parametrize("number", [9, signal.SIGINT], ids=["kill", "ctrl-c"])


def interrupt(moment, number, *arguments):
    """Returns only when the workers have ended too, since they hold the pipes."""
    command = [sys.executable, "-c", INTERRUPTED, *map(str, [*moment, int(number), *arguments])]
    ended = subprocess.run(
        command, capture_output=True, text=True, start_new_session=True, timeout=200
    )
    assert ended.returncode == (130 if number == signal.SIGINT else -9), ended.stderr
    assert "Traceback" not in ended.stderr


def counting(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (calls.append(1), function(*given))[1])
    return calls


@SIGNALS
@pytest.mark.parametrize(
    ("moment", "most_fitted_again"),
    [
        (("wsi.vectors.cooccurrence", "ppmi", 2), 82),
        (("log", "info", 50), 45),
        (("wsi.inventory.storage", "write_tables", 2), 0),
    ],
    ids=["counting", "inducing", "saving"],
)
def test_inducing(
    moment, most_fitted_again, number, cli, empty_cache, corpus_file, whole, monkeypatch
):
    earlier = whole.only(["bank"])
    earlier.save("run")
    arguments = ["induce", corpus_file, "--all", "--min-count", 20, "-o", "run"]
    interrupt(moment, number, *arguments, "--jobs", 2)
    assert wsi.load("run").as_json() == earlier.as_json()

    fitted = counting(monkeypatch, Recipe, "fit")
    assert cli(*arguments, "--jobs", 1)[0] == 0
    assert len(fitted) <= most_fitted_again
    assert wsi.load("run").as_json() == whole.as_json()
    assert wsi.load("run").usages.equals(whole.usages)
    assert sorted(path.name for path in Path().iterdir()) == ["cache", "run"]


@SIGNALS
@pytest.mark.parametrize("output", ["tags.parquet", "tags"])
def test_tagging(
    output, number, cli, large, empty_cache, corpus_file, whole, all_tagged, monkeypatch
):
    whole.save("run")
    shards = len(wsi.Corpus.open(corpus_file).shards(2000))
    arguments = ["tag", "run", corpus_file, "-o", output]
    interrupt(("log", "info", 4), number, *arguments, "--jobs", 2)
    assert not Path(output).exists()

    labelled = counting(monkeypatch, Tagging, "label")
    assert cli(*arguments, "--jobs", 1)[0] == 0
    assert len(labelled) <= shards - 4
    assert_frame_equal(pl.read_parquet(output), all_tagged, abs_tol=1e-4)
    assert sorted(path.name for path in Path().iterdir()) == ["cache", "run", output]
