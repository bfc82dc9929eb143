"""Ctrl-C, SIGTERM, a closed pipe and a lack of memory."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

INDUCE = "induce - --input-format jsonl -w bank -w banjo -o run"


@pytest.mark.parametrize(
    ("number", "event", "text", "message"),
    [
        (signal.SIGINT, "import", "polars", "Interrupted.\n"),
        (signal.SIGTERM, "open", ".run.wsi/draft-", "Terminated.\n"),
        (signal.SIGINT, "os.rename", ".run.wsi/draft-", "Interrupted.\n"),
    ],
)
def test_a_signal_ends_in_one_line_and_leaves_nothing(
    number, event, text, message, start, contents, leftovers
):
    before = contents("run")
    with Path("corpus.jsonl").open() as corpus:
        child = start(INDUCE, f"at({event!r}, {text!r}, send({number:d}))", stdin=corpus)
    assert child.end() == (128 + number, message)
    assert (contents("run"), leftovers()) == (before, [])


def test_ctrl_c_ends_the_wait_for_input(start, leftovers):
    child = start(INDUCE, stdin=subprocess.PIPE)
    while child.poll() is None and not list(Path("temp").glob("*/.*/draft-*")):
        time.sleep(0.02)
    time.sleep(0.3)
    child.send_signal(signal.SIGINT)
    assert (child.wait(60), leftovers()) == (130, [])


def test_an_interrupt_that_is_dropped_still_ends_the_command(start):
    trap = """
class Finalised:
    def __del__(self):
        os.kill(os.getpid(), signal.SIGINT)
def careless():
    try:
        Finalised()
        time.sleep(100)
    except KeyboardInterrupt:
        pass
    time.sleep(100)
at("import", "platformdirs", careless)
"""
    assert start("cache", trap).end() == (130, "Interrupted.\n")


@pytest.mark.parametrize("command", ["show run", "show run --json", "export run"])
def test_a_closed_pipe_is_quiet(command, start):
    reading, writing = os.pipe()
    os.close(reading)
    child = start(command, stdout=writing)
    os.close(writing)
    assert child.end() == (1, "")


def test_a_lack_of_memory_is_a_clear_error(start, contents, leftovers):
    before = contents("run")
    greedy = "at('open', 'draft-', lambda once=iter([2**60]): bytearray(next(once, 0)))"
    status, errors = start("edit run drop bank.1", greedy).end()
    assert (status, errors.count("\n"), "not enough memory" in errors) == (1, 1, True)
    assert (contents("run"), leftovers()) == (before, [])
