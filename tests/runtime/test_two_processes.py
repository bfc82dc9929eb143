"""Two processes on one index or run, and what a killed one leaves to the next."""

import os
import signal
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest

import wsi

RENAME = "edit run rename bank.1 shore"
BEFORE, AFTER = ["bank.1", "bank.2"], ["bank.shore", "bank.2"]
IN_THE_GAP = "at('os.rename', 'draft-', pause)"
WHILE_WRITING = "at('open', 'draft-', pause)"
ONCE_VERIFIED = "n = iter([0, 1]); at('open', {!r}, lambda: next(n, 0) and pause())"


def senses():
    return [sense.id for sense in wsi.load("run")["bank"]]


@pytest.fixture
def mine(here):
    files = [Path("run/notes.txt"), Path("run/drafts/first.txt")]
    files[1].parent.mkdir()
    for file in files:
        file.write_text("mine")
    return lambda: [(file.read_text(), file.stat().st_ino) for file in files]


def test_a_kill_at_any_rename_loses_nothing(start, mine, cli, leftovers):
    before, seen = mine(), []
    for step in count():
        kill = f"n = iter(range(99)); at('os.rename', 'run', lambda: next(n) == {step} and die())"
        status, _ = start(RENAME, f"die = send(signal.SIGKILL); {kill}").end()
        seen.append((Path("run").exists(), senses()))
        assert mine() == before
        if seen[-1][1] == AFTER:
            assert cli("edit", "run", "undo")[0] == 0
        if status != -signal.SIGKILL:
            break
    assert seen[:3] == [(True, BEFORE), (False, BEFORE), (True, AFTER)]
    assert (status, leftovers()) == (0, [])


def test_a_folder_made_anew_after_a_kill_gets_the_run_back(start, mine):
    before = mine()
    start(RENAME, "at('os.rename', 'draft-', send(signal.SIGKILL))").end()
    Path("run").mkdir()
    assert (senses(), mine()) == (BEFORE, before)


def test_a_reader_waits_for_the_end_of_a_swap(start):
    writer = start(RENAME, IN_THE_GAP).reach_pause()
    assert not Path("run").exists()
    reader = start("export run -o senses.json")
    assert "Waiting for another process" in reader.stderr.readline()
    assert (writer.resume()[0], reader.end()[0]) == (0, 0)
    assert "bank.shore" in Path("senses.json").read_text()


def test_two_edits_at_once_are_both_kept(start, leftovers):
    first = start(RENAME, WHILE_WRITING).reach_pause()
    second = start("edit run rename bank.2 money")
    assert "Waiting for another process" in second.stderr.readline()
    assert senses() == BEFORE
    assert (first.resume()[0], second.end()[0]) == (0, 0)
    assert (senses(), leftovers()) == (["bank.shore", "bank.money"], [])


def test_a_new_run_does_not_replace_an_edit_that_it_waited_for(start):
    edit = start(RENAME, WHILE_WRITING).reach_pause()
    induce = start("induce index -w banjo -o run")
    assert "Waiting for another process" in induce.stderr.readline()
    assert (edit.resume()[0], induce.end()[0], senses()) == (0, 1, AFTER)


def test_a_mapping_does_not_undo_an_edit(start, wordnet):
    mapping = start(f"map run --wordnet {wordnet}", "at('open', 'data.noun', pause)").reach_pause()
    edit = start(RENAME)
    assert "Waiting for another process" in edit.stderr.readline()
    assert (mapping.resume()[0], edit.end()[0]) == (0, 0)
    assert (senses(), bool(wsi.load("run").mapping)) == (AFTER, True)


def test_two_indexers_with_caches_of_their_own_take_turns(start, monkeypatch, leftovers):
    first = start("index corpus.jsonl -o new", "at('open', '.new.wsi/draft-', pause)").reach_pause()
    monkeypatch.setenv("WSI_CACHE", "other-cache")
    second = start("index corpus.jsonl -o new")
    assert "Waiting for another process" in second.stderr.readline()
    assert (first.resume()[0], second.end()[0]) == (0, 0)
    assert (wsi.Corpus.open("new").documents, leftovers()) == (850, [])


def test_a_run_that_is_replaced_while_it_is_opened_is_not_mixed_up(start, cli):
    reader = start("tag run index", ONCE_VERIFIED.format("space.npz")).reach_pause()
    cli(*RENAME.split())
    status, errors = reader.resume()
    assert (status, errors.count("\n"), "Another process replaced" in errors) == (1, 1, True)


def test_an_index_that_is_replaced_while_it_is_opened_is_not_mixed_up(start, planted):
    reader = start("tag run index", ONCE_VERIFIED.format("tokens.bin")).reach_pause()
    wsi.Corpus.open(planted[::-2], index="index")
    status, errors = reader.resume()
    assert (status, errors.count("\n"), "Another process replaced" in errors) == (1, 1, True)


def test_the_next_process_clears_away_a_killed_one(start, cli, leftovers):
    with Path("corpus.jsonl").open() as text:
        kill = "at('os.rename', 'draft-', send(signal.SIGKILL))"
        start("index - --input-format jsonl", kill, stdin=text).end()
    start("export run -o a.csv", kill).end()
    assert {path.parent.name for path in leftovers()} >= {"temp", Path.cwd().name}
    start("index -", stdin=subprocess.DEVNULL).end()
    assert cli("export", "run", "-o", "a.csv")[0] == 0
    assert leftovers() == []


def test_a_draft_from_another_host_stays_until_it_is_a_week_old(start, cli, leftovers):
    """Its writer is killed here, which looks like a file system whose locks do not cross hosts."""
    elsewhere = "import platform; platform.node = lambda: 'elsewhere'"
    start(RENAME, f"{elsewhere}; at('os.rename', 'run', send(signal.SIGKILL))").end()
    [draft] = Path().glob(".run.wsi/draft-*")
    assert (cli(*RENAME.split())[0], draft.exists()) == (0, True)
    for path in (draft, *draft.rglob("*")):
        os.utime(path, (time.time() - 8 * 24 * 3600,) * 2)
    assert (cli("edit", "run", "undo")[0], leftovers()) == (0, [])


def test_a_file_system_without_locks_still_takes_runs(here, cli, monkeypatch, leftovers):
    def refuse(*_):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert (cli(*RENAME.split())[0], senses(), leftovers()) == (0, AFTER, [])
