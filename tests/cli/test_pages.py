"""A run's pages: what they hold, when they are renewed, and what a closed pipe does to them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Barrier

import polars as pl
import pytest

import wsi
from wsi.cli import app
from wsi.inventory import editing
from wsi.inventory.data import Samples
from wsi.inventory.entry import Candidate

REPORT, COMPARISON = Path("run/report.html"), Path("run/comparison.html")
PIPELINES = Path(__file__).parents[2] / "pipelines"
PRIVATE = {
    "email": ["ann@example.org", "bo@example.org"],
    "reply": ["cy@example.org", "di@example.org"],
    "author": ["Quenby", "Zoltan"],
    "Verantwortlich": ["Ann Quist", "Bo Zander"],
    "helper": ["alice", "susan"],
    "col7": ["jquist", "bzander"],
    "userId": [714523, 826734],
    "type": ["u18377", "u29488"],
    "region": ["+44 161 496 0000", "+44 161 496 0001"],
}


@pytest.fixture(scope="module")
def table(planted):
    return pl.DataFrame(
        record
        | {"year": 1980 + n % 20, "genre": ["News", "Fiction"][n % 2], "note": f"remark-{n}"}
        | {"shelf": ["poetry", "drama"][n % 2]}
        | {name: values[n % 2] for name, values in PRIVATE.items()}
        for n, record in enumerate(planted)
    )


@pytest.fixture(scope="module")
def inventory(table):
    return wsi.induce(table, ["bank", "banjo"])


@pytest.fixture
def run(cli, inventory, table):
    table.write_csv("texts.csv")
    return inventory.save("run")


def read(page):
    return page.read_text("utf-8")


def into_closed_pipe(*arguments, errors_too=False):
    reader, writer = os.pipe()
    os.close(reader)
    errors = writer if errors_too else subprocess.PIPE
    done = subprocess.run([sys.executable, "-u", *arguments], stdout=writer, stderr=errors)
    os.close(writer)
    assert b"Traceback" not in (done.stderr or b"")


def test_commands_that_save_at_once_keep_their_own_folders(run, inventory, monkeypatch):
    save, together = wsi.Inventory.save, Barrier(3, timeout=60)

    def save_together(*arguments, **options):
        together.wait()
        return save(*arguments, **options)

    def induce(number):
        app(["induce", "texts.csv", "-w", "bank", "--seed", str(number)], standalone_mode=False)

    wsi.Corpus.open("texts.csv")
    monkeypatch.setattr(wsi, "induce", lambda *_, seed, **__: with_seed(inventory, seed))
    monkeypatch.setattr(wsi.Inventory, "save", save_together)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(induce, range(3)))
    folders = list(Path("outputs").iterdir())
    assert sorted(wsi.load(folder).settings["seed"] for folder in folders) == [0, 1, 2]


def with_seed(inventory, seed):
    return replace(inventory, settings=inventory.settings | {"seed": seed})


def test_a_closed_pipe_costs_no_page(run, wordnet):
    into_closed_pipe("-m", "wsi", "compare", "run", "--by", "genre")
    assert "Fiction" in read(COMPARISON)
    into_closed_pipe("-m", "wsi", "edit", "run", "rename", "bank.1", "shore", errors_too=True)
    assert "bank.shore" in read(REPORT) and "bank.shore" in read(COMPARISON)
    into_closed_pipe("-m", "wsi", "map", "run", "--wordnet", wordnet)
    assert "mud beside" in read(REPORT) and "mud beside" in read(COMPARISON)
    induce = ["induce", "texts.csv", "-w", "trout", "-w", "absent", "--discard-edits"]
    into_closed_pipe("-m", "wsi", *induce, "-o", "run", errors_too=True)
    assert "trout.1" in read(REPORT) and "trout.1" in read(COMPARISON)


def test_a_closed_pipe_costs_no_file(run):
    into_closed_pipe("-m", "wsi", "tag", "run", "texts.csv", "--json", "-o", "tags.csv")
    assert len(pl.read_csv("tags.csv")) == 250
    into_closed_pipe(PIPELINES / "sense_change.py", "texts.csv", "--by", "genre", "-w", "bank")
    assert "bank.1" in read(Path("outputs/sense_change/change.html"))


def test_pages_are_renewed_with_their_options(cli, run):
    report = ["report", run, "-w", "bank", "--usages", "10", "--fields", "author"]
    compare = ["compare", run, "--by", "year", "--cut", "1990", "--fields", "none"]
    compare += ["-g", "from 1990", "-g", "before 1990", "--unit", "usage", "--seed", "4"]
    assert cli(*report)[0] == cli(*compare)[0] == 0
    for name in ("notes.txt", "first.html"):
        (run / name).write_bytes(before := REPORT.read_bytes())
    _, _, errors = cli("edit", run, "rename", "bank.1", "shore")
    renewed = read(REPORT), read(COMPARISON)
    assert "the fields author." in errors and str(COMPARISON) in errors
    assert cli(*report)[0] == cli(*compare)[0] == 0
    assert renewed == (read(REPORT), read(COMPARISON))
    assert (run / "notes.txt").read_bytes() == (run / "first.html").read_bytes() == before


def test_a_comparison_that_cannot_be_renewed_is_removed_with_its_reason(cli, run, table):
    cli("compare", run, "--by", "genre")
    table.drop("genre").write_csv("plain.csv")
    status, _, errors = cli("induce", "plain.csv", "-w", "bank", "-o", run)
    assert not status and not COMPARISON.exists()
    assert f"Removed {COMPARISON}" in errors and "no field 'genre'" in errors


def test_saving_from_python_leaves_pages_that_report_renews(cli, run):
    cli("report", run, "--fields", "author")
    cli("compare", run, "--by", "genre")
    editing.rename(wsi.load(run), "bank.1", "shore").save(run)
    assert all("wsi report" in read(p) and "bank.1" not in read(p) for p in (REPORT, COMPARISON))
    assert cli("report", run)[0] == 0
    assert "Quenby" in read(REPORT) and "bank.shore" in read(COMPARISON)


def test_the_tour_does_not_replace_an_edited_run(run):
    editing.rename(wsi.load(run), "bank.1", "shore").save("tour/em")
    command = [sys.executable, PIPELINES / "run_all.py", "-o", "tour"]
    assert (
        "edits that would be lost" in subprocess.run(command, capture_output=True, text=True).stderr
    )


def test_a_page_holds_categories_and_no_identifiers(cli, run):
    _, _, errors = cli("induce", "texts.csv", "-w", "bank", "-o", run)
    assert "the fields topic, year, genre, shelf. Left out: note, email" in errors
    cli("compare", run, "--by", "year", "--step", "10")
    for page in map(read, (REPORT, COMPARISON)):
        assert all(value in page for value in ("Fiction", "1987", "drama"))
        private = [str(value) for values in PRIVATE.values() for value in values]
        assert [value for value in [*private, "remark-"] if value in page] == []


def test_fields_are_chosen(cli, run, inventory):
    assert cli("induce", "texts.csv", "-w", "bank", "-o", run, "--fields", "Email, year")[0] == 0
    assert "ann@example.org" in read(REPORT) and "Fiction" not in read(REPORT)
    status, _, errors = cli("report", run, "--fields", "emial")
    assert status and "no field 'emial'" in errors
    assert "no field 'emial'" in cli("edit", run, "drop", "bank.2", "--fields", "emial")[2]
    assert "ann@example.org" not in read(REPORT) and "bank.1" in read(REPORT)
    assert "Fiction" not in wsi.explore(inventory, fields=[]).html
    assert "remark-7" in wsi.explore(inventory, fields="all").html


def with_columns(inventory, **columns):
    return replace(inventory, samples=Samples.of(inventory.usages.with_columns(**columns)))


@pytest.mark.parametrize("root", ["/home/quenby/secret", r"C:\Users\quenby\secret"])
def test_absolute_paths_of_an_old_run_stay_out(cli, inventory, root):
    old = with_columns(inventory, document=pl.format(root + "/x/{}/a.txt", "topic"))
    word = old.words["bank"]
    senses = [
        replace(s, examples=[replace(e, source=f"{root}/x/y/a.txt, line 2") for e in s.examples])
        for s in word.entry
    ]
    words = {**old.words, "bank": replace(word, entry=replace(word.entry, senses=senses))}
    settings = old.settings | {"corpus": f"{root}/x/y", "function_words": "zzyzx"}
    replace(old, words=words, settings=settings).save("run")
    assert "secret" not in wsi.load("run")._repr_html_()
    groups = ["-g", f"{root}/x/river", "-g", f"{root}/x/money"]
    assert cli("compare", "run", "--by", "folder", *groups)[0] == 0
    assert cli("edit", "run", "rename", "bank.1", "shore")[0] == 0
    for page in map(read, (REPORT, COMPARISON)):
        assert "river/a.txt" in page and not any(s in page for s in ("quenby", "secret", "zzyzx"))


def test_an_evaluation_holds_no_absolute_path(cli, run, table, tmp_path):
    rows = table.filter(pl.col("text").str.contains("bank"))
    rows.select(word=pl.lit("bank"), context="text", sense="topic").write_csv("own.csv")
    arguments = [tmp_path / "own.csv", "--corpus", tmp_path / "texts.csv", "-o", tmp_path / "out"]
    assert cli("evaluate", *arguments)[0] == 0
    assert tmp_path.name not in read(Path("out/report.html"))


def test_parts_of_speech_are_a_filter_and_can_be_compared(cli, inventory):
    tagged = with_columns(
        inventory, pos=pl.col("topic").replace_strict({"river": "v"}, default="n")
    )
    assert '"pos":["v"' in wsi.explore(tagged, fields=[]).html
    assert wsi.compare(tagged, "pos").words[0].counts == {"n": [0, 60], "v": [90, 0]}
    old = with_columns(inventory, pos="email")
    assert "ann@example.org" not in wsi.explore(old).html
    assert wsi.compare(old, "pos").groups == PRIVATE["email"]


def test_a_weak_match_is_marked_in_the_terminal(cli, inventory, lexicon):
    mapped = wsi.map_senses(inventory, wordnet=lexicon)
    word = mapped.words["bank"]
    weak = replace(word.entry[0], wordnet=[Candidate("bank%1:17:00::", 0.09, ["bank"], "mud")])
    entry = replace(word.entry, senses=[weak, word.entry[1]])
    replace(mapped, words={**mapped.words, "bank": replace(word, entry=entry)}).save("run")
    for shown in (cli("show", "run")[1], repr(entry)):
        assert "? uncertain; best guess is bank%1:17:00:: (9%)" in " ".join(shown.split())
    Path("new.txt").write_text("A heron and a trout in the river by the bank.")
    assert "bank%1:17:00::?" in cli("tag", "run", "new.txt")[1]
