"""The cache is private, has a limit, forgets lost sources, and notices changed files."""

import gc
import json
import os
import shutil
import stat
import sys
import time
from pathlib import Path
from weakref import WeakSet

import numpy as np
import pytest

import wsi
from wsi.vectors.neural.model import Store
from wsi.vectors.space import SpaceSettings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes and links")
TEXT = "The boat lay near the bank of the river, and the water was cold.\n"


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def kept(here, cli):
    """kept(kind) is what the entries are about, after an unrelated command."""

    def subjects(kind=None):
        gc.collect()
        assert cli("show", "run")[0] == 0
        if kind is None:
            return {path.parent.name for path in Path("cache").glob("*/*")} - {"in-use"}
        manifests = Path("cache", kind).glob("*/manifest.json")
        return sorted(json.loads(file.read_text())["name"] for file in manifests)

    return subjects


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def exposed(folder):
    """The files that any user can reach and read."""
    if not mode(folder) & 0o005:
        return []
    return [f for p in Path(folder).iterdir() for f in exposed(p)] if folder.is_dir() else [folder]


def indexed(name, text=TEXT):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return wsi.Corpus.open(name).folder


def age(folder, hours):
    for path in (*folder.iterdir(), folder):
        os.utime(path, (time.time() - hours * 3600,) * 2)


def rewrite(file, content):
    before = file.stat()
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def test_the_cache_is_private(here, cli, wordnet):
    assert cli("induce", "corpus.jsonl", "-w", "bank", "-o", "new")[0] == 0
    wsi.Lexicon.open(wordnet)
    assert {
        mode(p) for p in [here / "cache", *here.glob("cache/*/"), *here.glob("cache/*/*/")]
    } == {0o700}


def test_a_readable_cache_is_closed_but_not_the_users_own_folders(here, cli):
    cli("induce", "corpus.jsonl", "-w", "bank", "-o", "new")
    Path("cache/words/mine.txt").write_text("mine")
    for path in (here / "cache", *here.glob("cache/**/")):
        path.chmod(0o755)
    cli("show", "run")
    assert exposed(here / "cache") == [here / "cache/words/mine.txt"]
    Path("cache/words/mine.txt").unlink()
    cli("show", "run")
    assert mode("cache") == 0o700


@pytest.mark.parametrize(("source", "copy"), [(0o600, 0o600), (0o640, 0o640), (0o644, 0o644)])
def test_a_named_index_is_as_private_as_its_text(source, copy, here):
    Path("corpus.jsonl").chmod(source)
    for name in ("index", "new"):
        wsi.Corpus.open("corpus.jsonl", index=name)
        assert {mode(file) for file in Path(name).iterdir()} == {copy}


def test_all_that_was_made_from_a_lost_source_goes(kept, cli, monkeypatch):
    cli("induce", "corpus.jsonl", "-w", "bank", "-o", "new")
    corpus = wsi.Corpus.open("corpus.jsonl")
    wsi.load("run").tag(wsi.Corpus.open("corpus.jsonl", function_words=["the"]))  # Derives one.
    # Other tests leave corpora open, which would keep the readings in use.
    monkeypatch.setattr("wsi.vectors.neural.model.open_corpora", WeakSet([corpus]))
    Store(Path("cache/models", f"{'a' * 20}.sqlite").absolute()).put({"key": b"value"})
    del corpus
    assert (kept(), len(kept("indexes"))) == ({"indexes", "arrays", "words", "models"}, 3)
    Path("corpus.jsonl").unlink()
    assert kept() == set()
    assert (wsi.Corpus.open("index").documents, list(wsi.load("new"))) == (850, ["bank"])


def test_what_was_made_from_a_named_index_goes_with_it(kept, cli):
    cli("induce", "index", "-w", "bank", "-o", "new")
    Path("corpus.jsonl").unlink()
    assert kept() == {"arrays", "words"}
    shutil.rmtree("index")
    assert kept() == set()


def test_text_that_was_edited_out_goes(kept, cli):
    cli("induce", "corpus.jsonl", "-w", "bank", "-o", "new")
    Path("corpus.jsonl").write_text(json.dumps({"text": TEXT}))
    assert kept() == set()


@pytest.mark.parametrize("files", [2, 100])
def test_one_lost_file_is_noticed_among_many_entries(files, kept):
    model = indexed("other.txt")
    for number in range(60):
        shutil.copytree(model, model.with_name(f"{number:020}"))
    Path("texts/deep").mkdir(parents=True)
    for number in range(files):
        Path(f"texts/deep/{number}.txt").write_text(TEXT)
    wsi.Corpus.open("texts")
    assert "texts" in kept("indexes")
    Path("texts/deep/1.txt").unlink()
    assert kept("indexes") == ["other.txt"] * 61


def test_the_least_recently_used_go_until_the_rest_fits(kept, monkeypatch):
    for hours, name in enumerate("dcba", 1):
        age(folder := indexed(f"{name}.txt"), hours)
    wsi.Corpus.open("a.txt")
    size = sum(file.stat().st_size for file in folder.iterdir())
    monkeypatch.setenv("WSI_CACHE_LIMIT", f"{2.5 * size / 1000:.2f} kB")
    assert kept("indexes") == ["a.txt", "d.txt"]
    monkeypatch.setenv("WSI_CACHE_LIMIT", "0")
    assert kept("indexes") == ["a.txt"]
    age(folder, 25)
    assert kept("indexes") == []


def test_an_open_corpus_keeps_its_index(kept, monkeypatch):
    indexed("a.txt")
    corpus = wsi.Corpus.open("a.txt")
    monkeypatch.setenv("WSI_CACHE_LIMIT", "0")
    Path("a.txt").unlink()
    assert kept("indexes") == ["a.txt"]
    del corpus
    assert kept("indexes") == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_running_job_keeps_its_entries(is_killed, start, kept):
    job = start("induce corpus.jsonl -w bank -o new", "at('os.rename', 'arrays/', pause)")
    job.reach_pause()
    Path("corpus.jsonl").unlink()
    assert kept() == {"indexes", "arrays", "words"}
    if is_killed:
        job.kill()
    assert (job.resume()[0] == 0) != is_killed
    assert kept() == set()


def test_named_indexes_runs_and_other_files_in_the_cache_stay(kept, monkeypatch, contents):
    for name in ("indexes/named", "named"):
        wsi.Corpus.open("corpus.jsonl", index=Path("cache", name))
    shutil.copytree("run", f"cache/words/{'a' * 20}")
    Path("cache/indexes/notes.txt").write_text("mine")
    before = contents("cache")
    indexed("a.txt")
    for name in ("a.txt", "corpus.jsonl"):
        Path(name).unlink()
    monkeypatch.setenv("WSI_CACHE_LIMIT", "0")
    kept()
    assert contents("cache") == before


def test_what_the_last_release_left_goes(kept):
    shutil.copytree("index", f"cache/indexes/{'a' * 20}")  # It noted no sources.
    Path("cache/words", "b" * 20).mkdir(parents=True)
    Path("cache/words", "b" * 20, "about.txt").write_text("Senses")
    assert kept() == set()


def test_the_limit_is_shown_and_checked(here, cli, monkeypatch):
    assert "Its limit is 20.0 GB" in cli("cache")[1]
    for given, limit in (("2.5gb", 2.5e9), ("500 M", 5e8), ("1GiB", 2**30), ("1000", 1000)):
        monkeypatch.setenv("WSI_CACHE_LIMIT", given)
        assert json.loads(cli("cache", "--json")[1])["limit"] == limit
    monkeypatch.setenv("WSI_CACHE_LIMIT", "plenty")
    status, _, errors = cli("index", "corpus.jsonl")
    assert (status, "WSI_CACHE_LIMIT is 'plenty'" in errors) == (1, True)


def write_vectors(file, corpus, seed):
    words, random = corpus.vocabulary.words["word"], np.random.default_rng(seed)
    file.write_text("".join(f"{w} {' '.join(map(str, random.integers(1, 9, 8)))}\n" for w in words))
    return file


def test_vectors_rewritten_with_the_same_size_and_time_are_read_again(here):
    corpus = wsi.Corpus.open("corpus.jsonl")
    first, second = (write_vectors(here / f"{seed}.vec", corpus, seed) for seed in (1, 2))

    def found(file):
        inventory = wsi.induce(corpus, "bank", senses=2, space=SpaceSettings(vectors=str(file)))
        return inventory.usages["probability"].to_list()

    before = found(first)
    rewrite(first, second.read_bytes())
    assert before != found(first) == found(second)


def test_wordnet_rewritten_with_the_same_size_and_time_is_read_again(here, wordnet):
    file = Path(shutil.copytree(wordnet, "wordnet"), "data.noun")
    gloss = wsi.Lexicon.open("wordnet").synsets.filter(pos="n")["definition"][0]
    rewrite(file, file.read_bytes().replace(gloss.encode(), gloss.upper().encode()))
    assert gloss.upper() in wsi.Lexicon.open("wordnet").synsets["definition"]


def test_a_spacy_model_that_has_changed_parses_again(here):
    pytest.importorskip("spacy").blank("en").to_disk("model")
    Path("a.txt").write_text(TEXT)
    before = wsi.Corpus.open("a.txt", spacy=str(here / "model")).fingerprint
    meta = here / "model/meta.json"
    rewrite(meta, meta.read_bytes().replace(b"0.0.0", b"0.0.1"))
    assert wsi.Corpus.open("a.txt", spacy=str(here / "model")).fingerprint != before


def test_every_spelling_of_a_path_shares_its_entries(here, cli, wordnet, monkeypatch):
    for folder in ("data/texts", "data/larger", "elsewhere"):
        Path(folder).mkdir(parents=True)
        shutil.copy("corpus.jsonl", folder)
    write_vectors(here / "data/words.vec", wsi.Corpus.open("index"), 1)
    shutil.copytree(wordnet, "data/wordnet")
    Path("link").symlink_to("data")
    spellings = ["data", "./data", here / "data", "elsewhere/../data", "link", "../data"]
    for number, data in enumerate(spellings):
        monkeypatch.chdir(here / "elsewhere" if data == "../data" else here)
        slash, run = "/" * (number % 2), str(here / f"run{number}")
        inputs = ["--background", f"{data}/larger{slash}", "--vectors", f"{data}/words.vec"]
        assert cli("induce", f"{data}/texts{slash}", "-w", "bank", *inputs, "-o", run)[0] == 0
        wsi.Lexicon.open(f"{data}/wordnet{slash}")
    kinds = {"indexes": 2, "arrays": 1, "lexicons": 1}
    assert {kind: len(list(here.glob(f"cache/{kind}/*"))) for kind in kinds} == kinds


def test_writers_take_turns_on_a_file_system_without_locks(start):
    setup = "import fcntl\ndef refuse(*_): raise OSError(38, 'No locks')\nfcntl.flock = refuse\n"
    first = start("index corpus.jsonl -o new", setup + "at('open', 'tokens.bin', pause)")
    first.reach_pause()
    second = start("index corpus.jsonl -o new", setup)
    assert "Waiting for another process" in second.stderr.readline()
    assert (first.resume()[0], second.end()[0]) == (0, 0)


def test_a_run_is_no_more_readable_than_its_corpus(cli, sentences):
    Path("a.txt").write_text("\n".join(sentences("river", 9, "bank")))
    assert cli("induce", "a.txt", "-w", "bank", "-o", "run")[0] == 0
    assert Path("run").stat().st_mode & 0o004
    Path("a.txt").chmod(0o600)
    assert cli("induce", "a.txt", "-w", "bank", "-o", "run")[0] == 0
    assert cli("edit", "run", "rename", "bank.1", "river")[0] == 0
    assert not any(Path(name).stat().st_mode & 0o077 for name in ("run", "run/usages.parquet"))
