import gzip
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture
def corpus(planted, tmp_path):
    pl.DataFrame(planted).write_ndjson(tmp_path / "texts.jsonl")
    return "texts.jsonl"


def test_index_induce_show_and_tag(cli, corpus):
    _, out, _ = cli("index", corpus, "-o", "index", "--json")
    assert json.loads(out).items() >= {"documents": 850, "tokens": 850 * 18}.items()
    Path(corpus).unlink()

    status, out, err = cli("induce", "index", "-w", "bank", "-w", "bnk", "-o", "run", "--json")
    [word] = json.loads(out)["words"]
    assert (status, word["usages"], [s["share"] for s in word["senses"]]) == (0, 150, [0.6, 0.4])
    assert "'bnk' has 0 usages" in err and "bank (150)" in err
    assert json.loads(cli("show", "run", "bank", "--json")[1])["words"] == [word]
    shown = cli("show", "run")[1]
    assert "bank.2 40%" in " ".join(shown.split()) and "[bank]" in shown and "texts.jsonl:" in shown
    lines = cli("show", "run", "bank", "--sense", "2", "--limit", "7")[1].splitlines()
    assert [(line[:6], line.index("[bank]")) for line in lines] == [
        ("bank.2", lines[0].index("["))
    ] * 7

    Path("new.txt").write_text("Cash and a loan from the bank.")
    [usage] = json.loads(cli("tag", "run", "new.txt", "--json")[1])["usages"]
    assert (
        usage.items() >= {"document": "new.txt", "start": 25, "end": 29, "sense": "bank.2"}.items()
    )
    assert cli("tag", "run", "new.txt", "-o", "tags.parquet")[0] == 0
    assert pl.read_parquet("tags.parquet")["sense"].to_list() == ["bank.2"]
    assert cli("tag", "run", "new.txt", "-o", "tags.parquet")[0] == 1


def test_by_default_frequent_words_go_to_a_new_folder(cli, corpus, topics):
    words = [word["word"] for word in json.loads(cli("induce", corpus, "--json")[1])["words"]]
    assert len(words) == 20 and set(words) <= {"bank", *(w for ws in topics.values() for w in ws)}
    cli("induce", corpus, "-w", "bank")
    assert sorted(path.name for path in Path("outputs").iterdir()) == ["texts-1", "texts-2"]


def test_words_from_a_file_and_their_forms(cli, corpus):
    Path("words.txt").write_bytes("bank\r\n\r\n banjo \r\n".encode("utf-16"))
    changes = ["--add-form", "bank=otter", "--exclude-form", "bank=bank"]
    _, out, _ = cli("induce", corpus, "--words-file", "words.txt", *changes, "--json")
    assert [list(word["forms"]) for word in json.loads(out)["words"]] == [["otter"], ["banjo"]]


def test_compressed_standard_input(planted, tmp_path):
    text = gzip.compress("\n".join(record["text"] for record in planted).encode())
    command = [sys.executable, "-m", "wsi", "induce", "-", "-w", "bank", "--json"]
    done = subprocess.run(command, input=text, capture_output=True, cwd=tmp_path, check=True)
    assert len(json.loads(done.stdout)["words"][0]["senses"]) == 2


def test_users_text_stays_text(cli):
    rows = [
        {"text": f"\x1b[31m[red]bank[/red] :smile: {n}", "title": "\x1b]0;x\x07"} for n in range(6)
    ]
    pl.DataFrame(rows).write_ndjson("a.jsonl")
    for command in ("induce a.jsonl -w bank -o run", "show run -c", "tag run a.jsonl"):
        _, out, _ = cli(*command.split())
        assert "\x1b" not in out and "\x07" not in out and "[red][bank][/red] :smile:" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere -w bank", "no file or folder nowhere"),
        ("empty -w bank", "is empty"),
        ("binary -w bank", "binary file"),
        ("texts.jsonl -w bank --text-column body", "no column 'body'"),
        ("broken.jsonl -w bank", "line 2"),
        ("cut.gz -w bank", "cut off"),
        ("texts.jsonl -w absent", "0 usages"),
        ("texts.jsonl -w bank.r", "0 usages"),
        ("texts.jsonl -w bank -m best", "no method 'best'"),
        ("texts.jsonl -w bank --granularity huge", "coarse, medium, fine"),
        ("texts.jsonl -w bank --set threshold", "joined by '='"),
        ("texts.jsonl -w bank --language de", "English, not German"),
        ("texts.jsonl -w bank --vectors none.vec", "no file of word vectors"),
        ("run -w bank", "is a wsi run"),
    ],
)
def test_a_mistake_is_one_line_and_the_earlier_run_stays(arguments, message, cli, corpus):
    Path("empty").mkdir()
    Path("binary").write_bytes(bytes(range(256)))
    Path("broken.jsonl").write_text('{"text": "bank"}\n{"text\n')
    Path("cut.gz").write_bytes(gzip.compress(Path(corpus).read_bytes())[:500])
    cli("induce", corpus, "-w", "banjo", "-o", "run")
    before = {file: file.read_bytes() for file in Path("run").iterdir()}
    status, out, err = cli("induce", *arguments.split(), "-o", "run")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before


def test_a_run_never_replaces_a_users_folder(cli, corpus):
    Path("mine").mkdir()
    Path("mine/manifest.json").write_text("{}")
    status, _, err = cli("induce", corpus, "-w", "bank", "-o", "mine")
    assert (status, Path("mine/manifest.json").read_text()) == (1, "{}")
    assert "not a wsi run" in err


def test_help_imports_nothing_heavy():
    code = "import sys, wsi.cli; print(*{'numpy', 'polars', 'numba', 'gensim'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
