"""The index is the same however the work is shared out, and a stopped job goes on."""

import io
import json
import signal
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi import Corpus, WsiError
from wsi.corpus.index import build, shards, vocabulary
from wsi.corpus.index import writer as indexing
from wsi.corpus.readers import arrow, json_records, records
from wsi.corpus.text.scanner import Numbering

PAGE = "<page><title/><ns>0</ns><id>{}</id><revision><text>[[{}]]</text></revision></page>"


def content(index):
    return {file.name: file.read_bytes() for file in index.iterdir() if file.suffix != ".json"}


@pytest.fixture
def texts(planted, tmp_path, monkeypatch):
    """A folder with every format that is cut into blocks, named from the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "texts"
    folder.mkdir()
    table = pl.DataFrame(planted)
    table.write_ndjson(folder / "a.jsonl")
    table.write_json(folder / "b.json")
    table.write_csv(folder / "c.csv")
    table.write_parquet(folder / "d.parquet")
    lines = table["text"].to_list()[::3]
    pages = "".join(PAGE.format(*page) for page in enumerate(lines))
    (folder / "e.xml").write_text(f"<mediawiki>{pages}</mediawiki>")
    (folder / "f.vert").write_text("\n".join(" ".join(lines).split()))
    with (folder / "g.conllu").open("w") as file:
        for line in lines:
            for n, word in enumerate(line.split()):
                print(n + 1, word, "_ X _ _", n, word[0], "_ _", file=file)
            print(file=file)
    for number, line in enumerate(lines[:9]):
        (folder / f"small-{number}.txt").write_text(line)
    return "texts"


def use_small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD", 30_000)
    monkeypatch.setattr(shards, "PARSED_SHARD", 5_000)
    monkeypatch.setattr(vocabulary, "_TASK", 100)
    monkeypatch.setattr(vocabulary, "_LONG_JOB", 0)
    for module in (records, json_records, arrow):
        monkeypatch.setattr(module, "CHUNK", 5_000)


def kept_files(tmp_path):
    return [file for file in tmp_path.glob("cache/shards/*/[!.]*") if file.suffix != ".txt"]


@pytest.mark.parametrize("place", ["here", "processes", "cluster"])
def test_the_same_index_wherever_shards_run(place, texts, tmp_path, monkeypatch, request):
    whole = content(Corpus.open(texts, index="whole", jobs=1).folder)
    assert not (tmp_path / "cache/shards").exists()
    use_small_shards(monkeypatch)
    with wsi.cluster(request.getfixturevalue("scheduler")) if place == "cluster" else nullcontext():
        shared = Corpus.open(texts, index="shared", jobs=1 if place == "here" else 2)
    assert content(shared.folder) == whole
    assert list((tmp_path / "cache/shards").iterdir()) == []


def test_spacy_and_streams_are_shared_out_and_leave_nothing(texts, tmp_path, monkeypatch):
    lines = (tmp_path / texts / "a.jsonl").read_bytes()
    rows = [{"odd": memoryview, **json.loads(line)} for line in lines.splitlines()]

    def indexes(end=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines + end)))
        corpora = Corpus.open("-", jobs=2), Corpus.open(rows, spacy="blank:en", jobs=2)
        return [content(corpus.folder) for corpus in corpora]

    whole = indexes()
    use_small_shards(monkeypatch)
    assert indexes() == whole
    with pytest.raises(WsiError, match=f"stdin, line {len(rows) + 1}: not valid JSON"):
        indexes(b"{broken")
    assert not (tmp_path / "cache").exists()


STOPPED = """
import os, sys
from wsi.cli import main
from wsi.corpus.index import shards, writer as indexing
from wsi.corpus.readers import json_records

shards.SHARD, json_records.CHUNK = 30_000, 5_000
append = indexing._Writer.append

def append_or_stop(writer, batch):
    if writer.documents > 300:
        (os.kill if sys.argv[1] == "9" else os.killpg)(os.getpid(), int(sys.argv[1]))
    append(writer, batch)

indexing._Writer.append = append_or_stop
main(["index", "texts", "-o", "index", "--jobs", "2"])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_job_goes_on_from_its_finished_shards(stop, texts, tmp_path, monkeypatch):
    whole = content(Corpus.open(texts, index="whole").folder)
    command = [sys.executable, "-c", STOPPED, str(getattr(signal, stop).value)]
    stopped = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert stopped.returncode and "Traceback" not in stopped.stderr
    assert not (tmp_path / "index").exists()
    damaged, *finished = kept_files(tmp_path)
    damaged.write_bytes(damaged.read_bytes().replace(b"the", b"THE"))
    written = [file.stat().st_mtime_ns for file in finished]
    assert len(finished) > 3

    monkeypatch.setattr(shards, "SHARD", 30_000)
    monkeypatch.setattr(json_records, "CHUNK", 5_000)
    monkeypatch.setattr(build, "remove", lambda _: None)
    assert content(Corpus.open(texts, index="index", jobs=1).folder) == whole
    assert [file.stat().st_mtime_ns for file in finished] == written


def test_after_a_mistake_only_the_mended_file_is_read_again(texts, tmp_path, monkeypatch):
    use_small_shards(monkeypatch)
    last = tmp_path / texts / "z.jsonl"
    last.write_text('{"text": "fine"}\n{"text": broken}\n')
    with pytest.raises(WsiError, match=r"^texts/z.jsonl, line 2"):
        Corpus.open(texts, jobs=1)
    last.write_text('{"text": "fine"}\n{"text": "mended"}\n')
    done, batches = [], shards._batches
    monkeypatch.setattr(shards, "_batches", lambda *shard: done.append(shard) or batches(*shard))
    corpus = Corpus.open(texts, jobs=1)
    [(last_name, _)] = corpus.documents_at(np.array([corpus.documents - 1]))
    assert (len(done), last_name) == (1, "texts/z.jsonl:2")


def test_a_small_file_in_another_language_does_not_decide(texts, tmp_path, monkeypatch):
    use_small_shards(monkeypatch)
    (tmp_path / texts / "0.txt").write_text("Старый замок стоит на высокой горе. " * 9, "utf-8")
    assert Corpus.open(texts, jobs=1).documents > 100
    monkeypatch.setattr(indexing, "_SAMPLE_BYTES", 50)
    with pytest.raises(WsiError, match="Russian"):
        Corpus.open(texts, index="other", jobs=1)


def test_the_command_takes_a_scheduler(texts, cli, scheduler, monkeypatch):
    use_small_shards(monkeypatch)
    monkeypatch.setattr(shards, "SHARD", 10_000)
    monkeypatch.setattr(shards, "tokenised", None)  # Only the workers can tokenise now.
    status, output, _ = cli(
        "index", f"{texts}/c.csv", f"{texts}/d.parquet", "--scheduler", scheduler
    )
    assert status == 0 and "1,700 documents" in output


@given(st.lists(st.lists(st.binary(max_size=3)), max_size=4), st.integers(0, 3000))
def test_strings_are_numbered_as_a_dict_numbers_them(calls, many):
    numbering, expected = Numbering(), {}
    for strings in [*calls, [b"%d" % (n * n % 2503) for n in range(many)], *calls]:
        offsets = np.cumsum([0, *map(len, strings)])
        data = np.frombuffer(b"".join(strings), np.uint8)
        numbers = numbering.add(data, offsets[:-1], offsets[1:]).tolist()
        assert numbers == [expected.setdefault(string, len(expected)) for string in strings]
    assert numbering.content.tobytes() == b"".join(expected)
