"""Input past a limit is refused under a memory cap, and large ordinary input is not."""

import base64
import bz2
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wsi import Corpus, WsiError
from wsi.corpus import files
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.sense_tagged import read_sense_tagged

MEGABYTE = 1_000_000
DUMP = "<mediawiki><page><title>A</title><ns>0</ns><id>1</id><revision><text>"
END = "</text></revision></page></mediawiki>"


def packed(opening, unit, megabytes, pack=gzip.compress):
    """A small file of this many megabytes: packed streams can be joined."""
    return pack(opening.encode()) + pack(unit.encode() * (MEGABYTE // len(unit))) * megabytes


def zip_bomb():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b" " * MEGABYTE)
        archive.filelist *= 5000  # Every entry points at the same bytes.
    return out.getvalue()


def tar_bomb():
    entry = tarfile.TarInfo("a.txt")
    entry.size = 5000 * MEGABYTE
    return gzip.compress(entry.tobuf()) + packed("", " ", 5000)


def parquet_bomb():
    out = io.BytesIO()
    column = pa.DictionaryArray.from_arrays([0] * 5000, [" " * 10 * MEGABYTE])
    pq.write_table(pa.table({"text": column}), out, store_schema=False, write_statistics=False)
    return out.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


LINE, TOKEN = "a line or record is longer than the limit of 150,000,000", "a token is longer"
NESTING, UNPACKED = "the nesting is deeper than the limit of 200", "it unpacks to more than"
BOMBS = {
    "line.jsonl.gz": (lambda: packed('{"text": "a"}\n{"text": "', "a ", 5000), f"line 2: {LINE}"),
    "element.json.gz": (lambda: packed('[\n"a",\n"', "a ", 5000), f"line 3: {LINE}"),
    "line.csv.gz": (lambda: packed("id,text\n1,", "a ", 5000), f"line 2: {LINE}"),
    "line.conllu.gz": (lambda: packed("1\t", "a ", 5000), f"line 1: {LINE}"),
    "line.key.gz": (lambda: packed("bank 1 ", "a ", 5000), f"line 1: {LINE}"),
    "page.xml.gz": (lambda: packed(DUMP, "a ", 5000), f"line 1: {LINE}"),
    "tag.xml.gz": (lambda: packed('<mediawiki a="', "a", 5000), TOKEN),
    "token.txt.gz": (lambda: packed("", "a", 5000), TOKEN),
    "deep.jsonl": (lambda: b'{"text": "a", "b":' + b"[" * 200 + b"]" * 200 + b"}", NESTING),
    "deeper.json": (lambda: b"[" * MEGABYTE, f"line 1: {NESTING}"),
    "deep.xml.gz": (lambda: packed("<mediawiki>", "<a>", 5000), f"line 1: {NESTING}"),
    "page.html.gz": (lambda: packed("<p>", "a ", 5000), LINE),
    "deep.html": (lambda: b"<div>" * MEGABYTE, "the nesting is deeper than the limit of 10,000"),
    "spaces.txt.gz": (lambda: packed("", " ", 5000), UNPACKED),
    "spaces.json.bz2": (lambda: packed("[", " ", 5000, bz2.compress), UNPACKED),
    "spaces.json.xz": (lambda: packed("[", " ", 5000, lzma.compress), UNPACKED),
    "spaces.json.zst": (lambda: packed("[", " ", 5000, zstd), UNPACKED),
    "spaces.zip": (zip_bomb, UNPACKED),
    "spaces.tar.gz": (tar_bomb, UNPACKED),
    "spaces.parquet": (parquet_bomb, UNPACKED),
}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from wsi import Corpus, WsiError
from wsi.corpus.keys import read_key

for name in sys.argv[1:]:
    try:
        print(read_key(name) if ".key" in name else Corpus.open(name, jobs=1))
    except (WsiError, MemoryError) as error:
        print(repr(error))
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs Linux's limit on a process's memory")
    folder = tmp_path_factory.mktemp("bombs")
    for name, (content, _) in BOMBS.items():
        (folder / name).write_bytes(content())
    few_threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command, environment = [sys.executable, "-c", CAPPED, *BOMBS], os.environ | few_threads
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(BOMBS, done.stdout.splitlines(), strict=True))


@pytest.mark.parametrize("name", BOMBS)
def test_past_a_limit_a_file_is_refused_in_two_gigabytes(name, refusals):
    assert name in refusals[name] and BOMBS[name][1] in refusals[name]


def test_a_quote_that_swallows_the_rest_of_a_table(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "RECORD", files.RECORD._replace(most=1000))
    (tmp_path / "a.csv").write_text("id,text\n" + "1,fine\n" * 300 + '2,"open\n' + "3,lost\n" * 300)
    with pytest.raises(WsiError, match=r"line 302 \(is a quote never closed\?\).*limit of 1,000"):
        Corpus.open(tmp_path)
    (tmp_path / "a.csv").write_text('id,text\n2,"open\n' + "3,lost\n" * 300)
    with pytest.raises(WsiError, match=r"line 1 \(is a quote never closed"):
        Corpus.open(tmp_path)


def test_what_is_only_large_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "RECORD", files.RECORD._replace(most=400_000))
    monkeypatch.setattr(files, "MAX_UNPACKED", 1000)
    noise = random.Random(0).randbytes(100_000)
    texts = ["the river bank"] * 30_000 + [base64.b64encode(noise).decode(), noise.hex()]
    (tmp_path / "array.json").write_text(json.dumps([*texts, "银行" * 9000]))
    (tmp_path / "line.txt.gz").write_bytes(gzip.compress(" ".join(texts).encode()))
    (tmp_path / "nested.jsonl").write_text('{"text": "a", "b":' + "[" * 199 + "]" * 199 + "}")
    names = pl.Series([noise[n : n + 50].hex() for n in range(30_002)], dtype=pl.Categorical)
    table = pl.DataFrame({"text": texts, "name": names})
    table.write_parquet(tmp_path / "categories.parquet")
    table.write_ipc_stream(tmp_path / "categories.arrow")
    monkeypatch.setattr("wsi.corpus.text.language.Language.check", lambda *_: None)
    assert Corpus.open(tmp_path, jobs=1).documents == 30_003 + 1 + 1 + 2 * 30_002


@pytest.fixture(params=["outside", "laughs"])
def doctype(request, tmp_path):
    """A declaration of the entity `e`: a local file, or a billion words."""
    (tmp_path / ".secret").write_text("leaked")
    if request.param == "outside":
        return f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / ".secret").as_uri()}">]>'
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return f'<!DOCTYPE a [<!ENTITY e0 "leaked ">{levels}<!ENTITY e "&e9;">]>'


def test_a_dump_that_declares_entities_is_refused(doctype, tmp_path):
    (tmp_path / "a.xml").write_text(f"{doctype}{DUMP}a &e; bank{END}")
    with pytest.raises(WsiError, match=r"a.xml, line 1: the entity 'e0?' is declared"):
        Corpus.open(tmp_path / "a.xml", format="wikipedia")


@pytest.mark.parametrize(("name", "root"), [("a.xhtml", "html"), ("a.xml", "TEI")])
def test_markup_leaves_declared_entities_alone(doctype, name, root, tmp_path):
    (tmp_path / name).write_text(f"{doctype}<{root}><p>a &e; bank</p></{root}>")
    text = Corpus.open(tmp_path / name).arrays["text"].tobytes()
    assert b"a &e; bank" in text and b"leaked leaked" not in text


def test_a_dump_does_not_load_an_outside_definition(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY e "leaked">')
    doctype = f'<!DOCTYPE mediawiki SYSTEM "{(tmp_path / "a.dtd").as_uri()}">'
    (tmp_path / "a.xml").write_text(f"{doctype}{DUMP}a &e; bank{END}")
    corpus = Corpus.open(tmp_path / "a.xml", format="wikipedia")
    assert corpus.arrays["text"].tobytes().split() == [b"a", b"bank"]


def test_benchmarks_and_tagged_texts_leave_declared_entities_alone(doctype, tmp_path):
    (tmp_path / "sample.xml").write_text(
        f'{doctype}<lexelt item="bank.n"><instance id="1"><answer senseid="a"/>'
        "<context>&e; &amp; <head>bank</head></context></instance></lexelt>"
    )
    assert read_benchmark(tmp_path / "sample.xml").instances["left"].to_list() == ["&e; & "]
    (tmp_path / "a.gold.key.txt").write_text("1 bank%1:17:01::")
    (tmp_path / "a.data.xml").write_text(
        f'{doctype}<corpus><wf>&e;</wf><instance id="1" pos="NOUN">bank</instance></corpus>'
    )
    assert read_sense_tagged(tmp_path / "a.data.xml").tokens["form"].to_list() == ["&e;", "bank"]
