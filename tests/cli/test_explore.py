"""wsi report, compare, edit and export."""

import csv
import io
import json
import re
from pathlib import Path

import polars as pl
import pytest

import wsi
from wsi.corpus.keys import read_key
from wsi.inventory.sheets import no_formula, sheet_text
from wsi.text import plain

HOSTILE = "=1+1 \x1b[2J ../<b>*x*</b> !!"


@pytest.fixture(scope="module")
def inventory(planted):
    records = [record | {"@note": HOSTILE, "Sense": "-blå"} for record in planted]
    return wsi.induce(pl.DataFrame(records), ["bank", "banjo"])


@pytest.fixture
def run(cli, inventory):
    return inventory.save("run")


def senses(run):
    return dict(wsi.load(run).usages.select("id", "sense").rows())


def exported(cli):
    return list(csv.DictReader(io.StringIO(cli("export", "run")[1])))


def save_sheet(rows, *, separator=",", encoding="utf-8", title=""):
    with Path("sheet.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        file.write(title)
        writer = csv.DictWriter(file, rows[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def test_induce_writes_the_page_and_keeps_edits(cli, planted):
    pl.DataFrame(planted).write_csv("texts.csv")
    induce = ["induce", "texts.csv", "--top", "1", "-o", "run"]
    page = Path("run/report.html")
    assert str(page) in cli(*induce)[2]
    assert cli("edit", "run", "rename", "bank.1", "shore")[0] == 0
    assert "bank.shore" in page.read_text("utf-8")
    status, _, error = cli(*induce)
    assert status and "--discard-edits" in error and "bank.shore" in cli("show", "run")[1]
    assert cli("compare", "run", "--by", "topic")[0] == 0 and Path("run/comparison.html").exists()
    assert cli(*induce, "--discard-edits")[0] == 0
    assert "bank.shore" not in page.read_text("utf-8") + Path("run/comparison.html").read_text(
        "utf-8"
    )
    page.unlink()
    assert cli("report", "run")[0] == 0 and page.exists()


def test_users_files_are_not_overwritten(cli, run):
    for name, command in [("run/report.html", "report"), ("mine.csv", "export")]:
        Path(name).write_text("mine")
        status, _, error = cli(command, run, "-o", name)
        assert status and "exists" in error and Path(name).read_text() == "mine"
    assert "No page was written" in cli("edit", run, "drop", "bank.2")[2]
    assert Path("run/report.html").read_text() == "mine" and len(wsi.load(run)["bank"]) == 1


def test_the_log_and_undo(cli, run):
    before = senses(run)
    cli("edit", run, "merge", "bank.1", "bank.2")
    cli("edit", run, "split", "bank.1")
    log = "1. Merged bank.2 into bank.1\n2. Split bank.1 into bank.1a and bank.1b\n"
    assert cli("edit", run)[1] == log
    assert len(json.loads(cli("edit", run, "undo", "--json")[1])["edits"]) == 1
    assert "Undone: Merged" in cli("edit", run, "undo")[2] and senses(run) == before
    assert "wsi edit RUN rename SENSE NAME" in cli("edit", run, "rename", "bank.1", "a", "b")[2]


def test_first_tries_are_told_the_way(cli, run):
    assert "comes first. Write: wsi edit RUN drop SENSE." in cli("edit", "drop", run, "bank.2")[2]
    assert "Choose from: bank.1, bank.2." in cli("edit", run, "drop", "bank")[2]
    status, _, error = cli("compare", run)
    assert status and "--by. Choose from: document" in error and "topic" in error


def test_a_page_of_the_most_ambiguous_words(cli, run, inventory, monkeypatch):
    assert cli("report", run, "--top", "1")[0] == 0
    page = Path("run/report.html").read_text("utf-8")
    assert "The 1 most ambiguous of 2 words" in page and "banjo.1" not in page
    monkeypatch.setattr("wsi.report.explorer._MANY_WORDS", 1)
    monkeypatch.setattr("wsi.report.explorer._CHOSEN_WORDS", 1)
    assert wsi.explore(inventory).html.count("banjo.1") == 0
    assert "banjo.1" in wsi.explore(inventory, top=0).html
    with pytest.raises(wsi.WsiError, match="-1 words"):
        wsi.explore(inventory, top=-1)


def test_cells_are_cleaned_like_any_text():
    signs = [chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000]
    texts = [f"{sign}=1{sign}" for sign in signs]
    usages = pl.DataFrame({"left": texts}).with_columns(
        probability=1.0,
        **{name: pl.lit("x") for name in ("id", "word", "sense", "target", "right")},
    )
    cells = [row["left"] for row in csv.DictReader(io.StringIO(sheet_text(usages, ",")))]
    assert cells == [no_formula(plain(text)) for text in texts]


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"separator": ";", "encoding": "cp1252", "title": "Checked on Monday\r\n\r\n"},
        {"separator": "\t", "encoding": "utf-16"},
    ],
)
def test_a_corrected_sheet_comes_back(cli, run, how):
    rows, expected = exported(cli), senses(run)
    for row, typed in zip(rows, ["bank.2", " Bank.2 ", "2", "2,0"], strict=False):
        row["sense"], expected[row["id"]] = typed, "bank.2"
    save_sheet(rows[::-1], **how)
    assert "Moved 4 usages to bank.2" in cli("edit", run, "import", "sheet.csv")[2]
    assert senses(run) == expected
    assert "Nothing changed" in cli("edit", run, "import", "sheet.csv")[2]
    rows[0]["sense"] = "bank.1"
    save_sheet(rows, **how)
    assert "Moved 1 usage to bank.1" in cli("edit", run, "import", "sheet.csv")[2]


def test_an_old_sheet_does_not_undo_later_edits(cli, run):
    rows = exported(cli)
    cli("edit", run, "move", rows[1]["id"], "bank.2")
    cli("edit", run, "rename", "bank.1", "shore")
    expected = senses(run) | {rows[0]["id"]: "bank.ferry"}
    save_sheet([rows[0] | {"sense": "ferry"}, *rows[1:]])
    cli("edit", run, "import", "sheet.csv", "--new-senses")
    assert senses(run) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sense": "bnak.2"}, "line 3: 'bank' has no sense 'bnak.2'"),
        ({"sense": ""}, "line 3: .* has no sense"),
        ({"id": "7", "sense": "2"}, "line 3: the run has no usage '7'"),
    ],
)
def test_a_faulty_sheet_changes_nothing(cli, run, change, message):
    (first, second, *_), before = exported(cli), senses(run)
    save_sheet([first | {"sense": "2"}, second | change])
    status, _, error = cli("edit", run, "import", "sheet.csv")
    assert status and re.search(f"sheet.csv, {message}", error) and senses(run) == before


def test_usages_are_exported_whole(cli, run, inventory):
    import datasets

    for name, *more in [("u.parquet",), ("u.JSONL",), ("u.key",), ("set", "--format", "dataset")]:
        assert cli("export", run, "-o", name, *more)[0] == 0
    rows = inventory.usages.to_dicts()
    assert pl.read_parquet("u.parquet").to_dicts() == pl.read_ndjson("u.JSONL").to_dicts() == rows
    assert datasets.load_from_disk("set").to_list() == rows
    assert read_key("u.key").words["bank"][rows[0]["id"]] == ((rows[0]["sense"], 1.0),)
    [entry] = json.loads(cli("export", run, "--format", "json", "-w", "banjo")[1])["words"]
    assert entry["senses"][0]["keywords"] == inventory["banjo"][0].keywords


@pytest.mark.parametrize("method", ["default", "whispers"])
def test_gensim_finds_like_senses_of_other_words(planted, tmp_path, method):
    from gensim.models import KeyedVectors

    found = wsi.induce(pl.DataFrame(planted), ["bank", "trout", "loan"], method=method)
    vectors = KeyedVectors.load_word2vec_format(wsi.export(found, tmp_path / "senses.vec"))
    nearest = [vectors.most_similar(sense)[0][0] for sense in ("bank.1", "bank.2")]
    assert [sense.split(".")[0] for sense in nearest] == ["trout", "loan"]


def test_names_and_metadata_stay_text(cli, run):
    from gensim.models import KeyedVectors
    from markdown_it import MarkdownIt

    printed = [cli("edit", run, "rename", "bank.1", HOSTILE), cli("edit", run, "log")]
    printed += [cli("compare", run, "--by", "topic"), cli("show", run, "-c"), cli("export", run)]
    printed += [cli("export", run, "--format", "markdown")]
    for status, output, error in printed:
        assert not status and "<b>" in output.replace("\\", "") and "\x1b" not in output + error
    html = MarkdownIt().render(printed[-1][1])
    assert "&lt;b&gt;*x*&lt;/b&gt;" in html and "<strong>bank</strong>" in html
    cells = [cell for row in exported(cli) for pair in row.items() for cell in pair]
    assert "'@note" in cells and not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
    for name in ("s.key", "s.vec", "s.csv"):
        assert cli("export", run, "-o", name)[0] == 0
    [(label, _)] = next(iter(read_key("s.key").words["bank"].values()))
    assert label in KeyedVectors.load_word2vec_format("s.vec")
    assert "Nothing changed" in cli("edit", run, "import", "s.csv")[2]
    assert {path.name for path in Path().iterdir()} == {"run", "s.key", "s.vec", "s.csv"}
