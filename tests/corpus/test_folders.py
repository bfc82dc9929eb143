"""A folder's metadata is joined, its strays are named, and its path is spelled in any way."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from wsi import Corpus, WsiError
from wsi.corpus.index import shards

INPUTS = Path(__file__).parents[1] / "fixtures/inputs"
YEARS = ["1900"] * 3 + ["2000"] * 3
SENTENCE = "The bank refused the loan to the farmer."


@pytest.fixture
def texts(tmp_path, monkeypatch):
    """Six texts, named from the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "cache"))
    only_texts = shutil.ignore_patterns("*.csv", "*.json")
    return shutil.copytree(INPUTS / "folder-with-metadata", Path("texts"), ignore=only_texts)


def documents(corpus):
    return list(map(tuple, corpus.documents_at(np.arange(corpus.documents))))


def names(corpus):
    return [name for name, _ in documents(corpus)]


def years(corpus):
    return [metadata.get("year") for _, metadata in documents(corpus)]


def table(cell="t{}.txt", header="file,year", separator=","):
    rows = [f"{cell.format(n)}{separator}{year}" for n, year in enumerate(YEARS)]
    return "\n".join([header, *rows]) + "\n"


def sheet(rows, path):
    """The least that a spreadsheet needs."""
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ("".join(map(text.format, row)) for row in rows)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')


def test_a_folder_with_metadata_is_compared_by_year(cli):
    folder = INPUTS / "folder-with-metadata"
    status, _, errors = cli("induce", folder, "-w", "bank", "-o", "run")
    assert status == 0 and "info.json" in errors and "metadata.csv" in errors
    assert cli("export", "run", "-o", "usages.jsonl")[0] == 0
    assert pl.read_ndjson("usages.jsonl").sort("document").select("document", "year").rows() == [
        (f"folder-with-metadata/t{n}.txt", year) for n, year in enumerate(YEARS)
    ]
    status, output, _ = cli("compare", "run", "--by", "year", "--min-count", "2")
    assert status == 0 and "1900" in output and "2000" in output


RECORDS = [{"Name": f"t{n}", "year": year} for n, year in enumerate(YEARS)]
TABLES = {
    "no-ending.csv": table("t{}").encode(),
    "capitals.CSV": table("T{}.TXT", " Document ,YEAR").encode("utf-8-sig"),
    "paths.csv": table("texts/t{}.txt").encode(),
    "windows.tsv": table("C:\\Ann\\t{}.txt", "text\tyear", "\t").encode("utf-16"),
    "other-ending.csv": ("My notes\n\n" + table("./t{}.xml", "id;year", ";") + ";\n").encode(),
    "more-rows.csv": (table() + "".join(f"u{n}.txt,1\n" for n in range(99))).encode(),
    "titles.csv": table("A long title of many words,t{}.txt", "title,file,year").encode(),
    "records.json": json.dumps(RECORDS).encode(),
    "by-name.json": json.dumps({row["Name"]: {"year": row["year"]} for row in RECORDS}).encode(),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)).encode(),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_joined_however_it_names_the_files(name, texts):
    (texts / name).write_bytes(TABLES[name])
    assert years(Corpus.open(texts)) == YEARS
    elsewhere = (texts / name).rename(name)
    assert years(Corpus.open(texts, metadata=elsewhere)) == YEARS


def test_a_spreadsheet_is_joined(texts):
    rows = [line.split(",") for line in table().split()]
    sheet([["My notes"], *rows], texts / "notes.ods")
    assert years(Corpus.open(texts)) == YEARS


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_table_in_an_archive_is_joined(kind, texts):
    (texts / "zz.csv").write_text(table())
    (texts / "info.json").write_text('{"version": 1}')
    assert years(Corpus.open(shutil.make_archive("packed", kind, texts))) == YEARS


def test_a_table_is_joined_when_a_shell_names_every_file(texts):
    (texts / "metadata.csv").write_text(table())
    assert years(Corpus.open(*sorted(texts.iterdir()))) == YEARS
    assert years(Corpus.open(texts, metadata=texts / "metadata.csv")) == YEARS


def test_namesakes_in_several_folders(texts):
    shutil.copytree(texts, "both/a")
    shutil.copytree(texts, "both/b")
    Path("years.csv").write_text("file,year\na/t0.txt,1\nb/t0,2\na/t9.txt,3\n")
    assert years(Corpus.open("both", metadata="years.csv"))[::6] == ["1", "2"]
    Path("years.csv").write_text(table())
    with pytest.raises(WsiError, match=r"'t0.txt' may be both/a/t0.txt or both/b/t0.txt"):
        Corpus.open("both", metadata="years.csv")
    Path("both/a/metadata.csv").write_text(table())
    Path("both/b/metadata.csv").write_text(table().replace("00\n", "50\n"))
    assert years(Corpus.open("both"))[::3] == ["1900", "2000", "1950", "2050"]


def test_a_changed_table_renews_the_index_and_gaps_are_named(texts, caplog):
    Path("years.csv").write_text(table())
    assert years(Corpus.open(texts, metadata="years.csv")) == YEARS
    Path("years.csv").write_text(table().replace("t5", "t6").replace("1900", "1901"))
    assert years(Corpus.open(texts, metadata="years.csv")) == [*["1901"] * 3, "2000", "2000", None]
    assert "no row of metadata for 1 file: texts/t5.txt" in caplog.text
    assert "no file for 1 row of years.csv: t6.txt" in caplog.text


def test_a_table_that_cannot_be_joined(texts):
    with pytest.raises(WsiError, match=r"no file or folder .*years\.csv"):
        Corpus.open(texts, metadata="years.csv")
    Path("years.csv").write_text(table("other{}"))
    with pytest.raises(WsiError, match=r"years\.csv names no file.*file, year"):
        Corpus.open(texts, metadata="years.csv")
    Path("years.csv").write_text(table() + "T0,1950\n")
    with pytest.raises(WsiError, match=r"row 8: texts/t0\.txt has other metadata in row 2"):
        Corpus.open(texts, metadata="years.csv")
    with pytest.raises(WsiError, match="joined on the names of files"):
        Corpus.open([SENTENCE], metadata="years.csv")


def test_long_file_names_are_no_running_text(texts):
    for number in range(6):
        (texts / f"t{number}.txt").rename(texts / f"Letter to my aunt {number}.txt")
    (texts / "letters.csv").write_text(table("Letter to my aunt {}", "document,year"))
    assert years(Corpus.open(texts)) == YEARS


def test_a_table_of_texts_stays_corpus(texts):
    (texts / "t0.txt").rename(texts / "1.txt")
    (texts / "a.csv").write_text("id,review\n" + "".join(f"{n},{SENTENCE}\n" for n in range(9)))
    (texts / "b.json").write_text(json.dumps([{"review": SENTENCE}]))
    (texts / "c.json").write_text(json.dumps({"text": SENTENCE}))
    (texts / "d.json").write_text(json.dumps([SENTENCE]))
    assert Corpus.open(texts).documents == 6 + 9 + 3


def test_workers_join_metadata_and_name_what_they_guess(texts, caplog, monkeypatch):
    monkeypatch.setattr(shards, "SHARD", 10_000)
    (texts / "t0.txt").write_bytes("The café by the bank is naïve.".encode("cp1252"))
    (texts / "t1.txt").unlink()
    (texts / "t1.html").write_text(f"<p>{SENTENCE}")
    (texts / "t2.txt").write_text(f"{SENTENCE}\n" * 2000)  # It is cut into shards.
    (texts / "info.json").write_text("{}")
    Path("years.csv").write_text(table("t{}"))
    monkeypatch.setattr(shards, "tokenised", None)  # Only the workers can tokenise now.
    for _ in ("built", "reused"):
        caplog.clear()
        assert years(Corpus.open(texts, metadata="years.csv", jobs=2)) == YEARS
        assert "encoding of 1 file to be cp1252: texts/t0.txt" in caplog.text
        assert "texts/info.json" in caplog.text


STRAYS = {
    "about.json": json.dumps({"description": "Six short notes on the bank of a river."}, indent=1),
    "settings.json": '// A comment\n{"tabs": 4,}',
    "stopwords.json": '["a", "bank"]',
    "numbers.json": "[1, 2]",
    "nested.json": '{"button": {"text": "the bank"}}',
    "log.jsonl": '{"step": 1}\n{"step": 2}',
    "counts.csv": "word,count\nbank,6",
}


@pytest.mark.parametrize("name", STRAYS)
def test_a_stray_file_is_named_each_time(name, texts, caplog):
    (texts / name).write_text(STRAYS[name])
    assert Corpus.open(texts).documents == Corpus.open(texts).documents == 6
    assert caplog.text.count(f"texts/{name}") == 2


def test_a_damaged_corpus_is_no_stray(texts):
    (texts / "a.json").write_text('[{"text": "a bank"}, {"text": broken}]')
    with pytest.raises(WsiError, match="not valid JSON"):
        Corpus.open(texts)


def test_our_own_output_is_no_corpus(texts, cli):
    assert cli("induce", texts, "-w", "bank", "-o", "run")[0] == 0
    assert cli("tag", "run", texts, "-o", "texts/tagged.jsonl")[0] == 0
    for ending in ("csv", "tsv", "jsonl", "parquet", "key", "json", "md", "vec"):
        assert cli("export", "run", "-o", f"texts/export.{ending}")[0] == 0
    assert cli("export", "run", "-o", "texts/set", "--format", "dataset")[0] == 0
    shutil.copy("run/report.html", texts / "page.html")
    pl.read_csv("texts/export.csv").write_csv("texts/saved-again.csv", separator=";")
    status, output, errors = cli("index", texts)
    assert status == 0 and "6 documents" in output
    assert "Passed over 12 files that wsi wrote" in errors
    assert Corpus.open("texts/export.csv", text_column="right").documents == 6


def test_what_cannot_be_read_is_named_each_time(texts, caplog, monkeypatch):
    (texts / "closed").mkdir()
    (texts / "gone.txt").symlink_to("nowhere")
    (texts / "loop").symlink_to("loop")

    def refusing(function, name):  # Permissions do not hold for every user who runs the tests.
        def refuse(path, *rest, **more):
            if str(path).endswith(name):
                raise PermissionError(13, "Permission denied", str(path))
            return function(path, *rest, **more)

        return refuse

    monkeypatch.setattr(os, "scandir", refusing(os.scandir, "closed"))
    monkeypatch.setattr(Path, "stat", refusing(Path.stat, "t5.txt"))
    assert Corpus.open(texts).documents == Corpus.open(texts).documents == 5
    assert caplog.text.count("2 broken links: texts/gone.txt, texts/loop") == 2
    assert caplog.text.count("unreadable folder (Permission denied): texts/closed") == 2
    assert caplog.text.count("unreadable file (Permission denied): texts/t5.txt") == 2
    with pytest.raises(WsiError, match="Cannot read the folder texts/closed: Permission"):
        Corpus.open(texts / "closed")
    monkeypatch.setattr(Path, "open", refusing(Path.open, "t4.txt"))
    with pytest.raises(WsiError, match=r"Cannot read texts/t4\.txt: Permission"):
        Corpus.open(texts, index="other")


def test_a_broken_link_in_an_archive_is_named(texts, caplog):
    (texts / "gone.txt").symlink_to("nowhere")
    (texts / "again.txt").symlink_to("t0.txt")
    assert Corpus.open(shutil.make_archive("packed", "tar", texts)).documents == 6
    assert "1 broken link" in caplog.text and "gone.txt" in caplog.text


@pytest.mark.parametrize("first", [0, 1, 2])
def test_all_spellings_of_a_path_share_an_index(first, texts, tmp_path):
    Path("link").symlink_to("texts")
    spellings = ["texts", str(tmp_path / "texts"), "./texts/", "texts/../texts", "link"]
    corpora = [Corpus.open(path) for path in [spellings[first], *spellings]]
    assert len({corpus.fingerprint for corpus in corpora}) == 1
    assert len([path for path in Path("cache/indexes").iterdir() if path.is_dir()]) == 1
    assert names(corpora[-1])[0] == "texts/t0.txt"


def test_names_follow_a_relative_path(texts, monkeypatch):
    Path("link").symlink_to("texts")
    assert names(Corpus.open("link"))[0] == "link/t0.txt"
    assert names(Corpus.open("texts"))[0] == "texts/t0.txt"
    monkeypatch.chdir(texts)
    assert names(Corpus.open("."))[0] == "t0.txt"
    assert len([path for path in Path("../cache/indexes").iterdir() if path.is_dir()]) == 1


@pytest.mark.parametrize("here", ["elsewhere", "/"])
def test_no_name_is_an_absolute_path(here, texts, tmp_path, monkeypatch):
    for folder in ("1900/news", "2000/news", "elsewhere"):
        shutil.copytree(texts, folder)
    monkeypatch.chdir(here)
    assert names(Corpus.open(tmp_path / "texts"))[0] == "texts/t0.txt"
    assert documents(Corpus.open(tmp_path / "texts/t1.txt")) == [
        ("texts/t1.txt", {"folder": "texts"})
    ]
    both = Corpus.open(tmp_path / "1900/news", tmp_path / "2000/news")
    assert names(both)[::6] == ["1900/news/t0.txt", "2000/news/t0.txt"]
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "texts"))
    assert names(Corpus.open(tmp_path / "texts/t2.txt")) == ["t2.txt"]
