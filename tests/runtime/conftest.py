import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wsi

# at(event, text, action) acts just before each audited event whose first argument holds the text.
PRELUDE = """
import os, resource, signal, sys, time
def at(event, text, action):
    sys.addaudithook(lambda name, given: name == event and text in str(given[0]) and action())
def send(number):
    return lambda: os.kill(os.getpid(), number)
def pause(times=iter([True])):
    if next(times, False):
        os.mkdir("paused")
        while os.path.exists("paused"):
            time.sleep(0.01)
signal.signal(signal.SIGINT, signal.default_int_handler)
import wsi.report.terminal
wsi.report.terminal._PROGRESS_INTERVAL = 1e9  # A slow machine would add lines of progress.
"""


@pytest.fixture(scope="session")
def originals(planted, tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("originals")
    (folder / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in planted))
    corpus = wsi.Corpus.open(folder / "corpus.jsonl", index=folder / "index")
    wsi.induce(corpus, ["bank"]).save(folder / "run")
    return folder


@pytest.fixture
def here(originals, tmp_path, monkeypatch):
    """The current folder, with corpus.jsonl, its `index`, a `run` of bank, and an empty cache."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Child(subprocess.Popen):
    def end(self):
        """The status and the standard error."""
        errors = self.communicate(timeout=120)[1]
        return self.returncode, errors

    def reach_pause(self):
        while not Path("paused").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                self.wait(0.02)
        return self

    def resume(self):
        Path("paused").rmdir()
        return self.end()


@pytest.fixture
def start(here):
    """start(command, setup) runs wsi in a process of its own, after some Python that sets a trap.
    File modes bind that process even if we are root."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's signals and limits")
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    children = []

    def run(command, setup="", **streams):
        code = f"{PRELUDE}\n{setup}\nfrom wsi.cli import main\nmain()"
        # -B, since a full disk would leave cut-off bytecode behind.
        arguments = [*bound, sys.executable, "-B", "-c", code, *command.split()]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
        environment = os.environ | {"TMPDIR": str(here / "temp")}
        children.append(Child(arguments, env=environment, text=True, **streams))
        return children[-1]

    yield run
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def contents():
    """contents(folder) is each file's bytes by its name."""
    return lambda folder: {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in Path(folder).rglob("*")
        if file.is_file()
    }


@pytest.fixture
def leftovers(here):
    """leftovers() lists hidden drafts and temporary files."""
    return lambda: [*here.rglob(".*"), *(here / "temp").iterdir()]
