"""Seeing and clearing the cache."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import wsi
from wsi.runtime.cache import cache_entry
from wsi.vectors.neural.model import Store

LIKE_OURS = "0123456789abcdef0123"


@pytest.fixture
def listed(here, cli):
    return lambda *arguments: json.loads(cli("cache", *arguments, "--json")[1])


@pytest.fixture
def filled(here, wordnet):
    corpus = wsi.Corpus.open("corpus.jsonl")
    wsi.WordSpace.of(corpus)
    wsi.Lexicon.open(wordnet)
    Store(here / f"cache/models/{'a' * 20}.sqlite").put({"key": b"value"})
    (cache_entry("words", "key", "Senses in a corpus", {}) / "part").write_bytes(bytes(1000))
    return corpus.folder


def test_the_listing_accounts_for_every_byte(filled, listed, cli, contents):
    shown = listed()
    about = {entry["kind"]: entry["about"] for entry in shown["entries"]}
    assert about.keys() >= {"indexes", "arrays", "lexicons", "models", "words"}
    assert (about["indexes"], about["words"]) == ("corpus.jsonl", "Senses in a corpus")
    assert shown["bytes"] == sum(map(len, contents("cache").values()))
    status, out, _ = cli("cache")
    assert (status, shown["cache"] in out, "1.0 kB" in out) == (0, True, True)


def test_an_absent_cache_is_empty_and_stays_absent(listed, cli):
    assert (listed()["entries"], cli("cache", "clear")[0], Path("cache").exists()) == ([], 0, False)


def test_opening_an_index_is_a_use(filled, listed):
    for path in (*filled.iterdir(), filled):
        os.utime(path, (1e9, 1e9))
    assert listed("show", "indexes")["entries"][0]["last_use"].startswith("2001-09-0")
    wsi.Corpus.open("corpus.jsonl")
    assert listed("show", "indexes")["entries"][0]["last_use"] > "2025"


def test_clearing_some_kinds_leaves_the_others(filled, listed, cli):
    before = listed()["entries"]
    assert {entry["kind"] for entry in listed("clear", "Words", "indexes")["entries"]} == {
        "words",
        "indexes",
    }
    assert listed()["entries"] == [e for e in before if e["kind"] not in ("words", "indexes")]
    status, _, errors = cli("cache", "clear", "..")
    assert (status, "Choose from: indexes" in errors) == (1, True)


def test_clearing_deletes_all_of_ours_and_nothing_else(filled, cli, contents):
    names = ["notes.txt", "words/list.txt", "words/mine/about.txt", f"words/{LIKE_OURS}/a.txt"]
    names += [f"arrays/{LIKE_OURS}.npz", f"models/{LIKE_OURS}.sqlite", f"locks/{LIKE_OURS}"]
    names += ["wordnet-3.0/data.noun", f"indexes/{LIKE_OURS}/manifest.json"]
    names += [f"indexes/{filled.name}/notes.txt"]
    for name in names:
        Path("cache", name).parent.mkdir(exist_ok=True)
        Path("cache", name).write_text("mine")
    shutil.copytree("index", "cache/indexes/named")
    Path("cache/indexes", "b" * 20).symlink_to(Path("index").absolute())
    index = contents("index")
    assert cli("cache", "clear")[0] == 0
    left = {name for name in contents("cache") if not name.startswith("in-use/")}
    assert left == {*names, *(f"indexes/named/{name}" for name in index)}
    assert contents("index") == index
    assert wsi.Corpus.open("corpus.jsonl").documents == 850


def test_users_text_in_the_listing_stays_text(here, cli):
    cache_entry("words", "key", "\x1b[2J[bold]a\nb", {})
    assert cli("cache")[1].endswith("\ufffd[2J[bold]a b\n")


def test_a_draft_is_cleared_only_once_its_writer_is_dead(start, cli, contents):
    writer = start("index corpus.jsonl", "at('open', 'tokens.bin', pause)").reach_pause()
    status, _, errors = cli("cache", "clear")
    assert (status, "in use" in errors, bool(contents("cache"))) == (0, True, True)
    writer.send_signal(signal.SIGKILL)
    writer.end()
    assert (cli("cache", "clear")[0], contents("cache")) == (0, {})


@pytest.mark.parametrize(
    ("event", "text"),
    [("os.utime", "indexes/"), ("os.rename", "arrays/")],
)
def test_clearing_under_a_job_gives_the_same_senses_or_a_clear_error(event, text, start, cli):
    job = start("induce corpus.jsonl -w bank -o new", f"at({event!r}, {text!r}, pause)")
    job.reach_pause()
    assert cli("cache", "clear")[0] == 0
    status, errors = job.resume()
    if status:
        assert errors.count("\n") == 1
        assert "cleared" in errors or "removed" in errors
    else:
        new, old = (wsi.load(run).usages["id", "sense", "probability"] for run in ("new", "run"))
        assert new.equals(old)
