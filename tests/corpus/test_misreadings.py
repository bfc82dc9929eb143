"""Tables, dumps, encodings and data sets that invite a wrong reading."""

import csv
import io
import json
import re
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsi import Corpus, Target, WsiError
from wsi.corpus import sources
from wsi.corpus.readers import folders
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.tables import parse_rows

INPUTS = Path(__file__).parents[1] / "fixtures/inputs"
SENTENCE = "The bank refused the loan because the farmer had no savings at all."


def read(file, content, **options):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    parts = folders.read(sources.list_files([file], [file.name]), Reading(**options))
    return [document for part in parts for document in part.read()]


def texts(file, content, **options):
    return [document.text for document in read(file, content, **options)]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("name", "language", "word", "usages", "documents"),
    [
        ("tsv-quotes.tsv", "en", "bank", 12, 12),
        ("full-text.jsonl", "en", "bank", 6, 6),
        ("document-column.csv", "en", "bank", 6, 6),
        ("wiki-namespaces.xml", "de", "Bank", 6, 6),
        ("wiki-history.xml", "en", "bank", 12, 2),
        ("one-bad-byte.txt", "fr", "liberté", 6, 1),
    ],
)
def test_every_usage_and_no_other(name, language, word, usages, documents, line_end, tmp_path):
    (tmp_path / name).write_bytes(re.sub(rb"\r?\n", line_end, (INPUTS / name).read_bytes()))
    corpus = Corpus.open(tmp_path / name, language=language)
    [found] = find(corpus, [Target(word)])
    assert (len(found.first), corpus.documents) == (usages, documents)


def cells(content):
    return [list(row.values()) for _, row in parse_rows(io.StringIO(content), "a.tsv")]


@pytest.mark.parametrize("before", [0, 199, 500])
@pytest.mark.parametrize(
    "rows",
    [
        [["1", '"Opens here'], ["2", "goes on"], ["3", 'and closes"']],
        [['"Opens here', "1"], ['and closes"', "2"]],
        [["1", '"Never closes'], ["2", "at all"]],
        [["1", '"Well," she said'], ["2", '"Quite."']],
        [['"In one cell', 'and the next"']],
    ],
)
def test_literal_quotes_swallow_nothing(rows, before):
    rows = [["0", "plain"]] * before + rows
    assert cells("\n".join(map("\t".join, [["a", "b"], *rows]))) == rows


@pytest.mark.parametrize("before", [0, 300])
@given(st.lists(st.lists(st.from_regex(r'x[x "\n]{0,6}', fullmatch=True), min_size=3, max_size=3)))
def test_a_quoted_tsv_is_read_back(before, rows):
    rows, out = [["0", "0", "0"]] * before + rows, io.StringIO()
    csv.writer(out, delimiter="\t", lineterminator="\n").writerows([["a", "b", "c"], *rows])
    assert cells(out.getvalue()) == rows


def test_a_quoted_cell_keeps_its_tabs():
    assert cells('a\tb\n1\t"x\ty"\n2\t"x\n\ty"\n') == [["1", "x\ty"], ["2", "x\n\ty"]]
    assert cells('"a"\t"b"\n1\t"x\ny\tz"\n') == [["1", "x\ny\tz"]]


@pytest.mark.parametrize(
    ("row", "wins", "is_said"),
    [
        ({"text": SENTENCE[:40] + "… https://t.co/x", "tweet": SENTENCE}, "tweet", True),
        ({"text": "A refused loan today", "body": SENTENCE}, "body", True),
        ({"article": 7, "paragraph": SENTENCE}, "paragraph", True),
        ({"content": "news", "zh": "银行拒绝了农民的贷款申请。"}, "zh", True),
        ({"text": SENTENCE, "title": "A loan that was refused"}, "text", False),
        ({"text": SENTENCE, "translation": f"Well, {SENTENCE}"}, "text", False),
        ({"sentence": SENTENCE, "context": "Before. " + f"{SENTENCE} " * 4}, "sentence", True),
    ],
)
def test_the_running_text_wins(row, wins, is_said, tmp_path, caplog):
    assert texts(tmp_path / "a.jsonl", json.dumps(row)) == [row[wins]]
    assert all(f"'{column}'" in caplog.text for column in row) == is_said


def test_two_columns_of_running_text_are_both_named(tmp_path):
    (tmp_path / "a.csv").write_text(f"question,answer\n{SENTENCE},{SENTENCE}")
    with pytest.raises(WsiError, match=r"both 'question' and 'answer'.*--text-column"):
        Corpus.open(tmp_path)


def dump(*pages):
    spaces = '<namespace key="1">Беседа</namespace><namespace key="14">Категория</namespace>'
    body = "".join(f"<page><id>1</id>{page}</page>" for page in pages)
    return f"<mediawiki><siteinfo><namespaces>{spaces}</namespaces></siteinfo>{body}</mediawiki>"


def revision(text, year=2000):
    return f"<revision><timestamp>{year}</timestamp><text>{escape(text)}</text></revision>"


ARTICLE = "<title>A</title><ns>0</ns>"


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("[[категория : Реки|ключ]] [[Category:Rivers]] [[de:Fluss]] __NOTOC__", ""),
        ("[[Картинка:Река.JPG|мини|200 px]]", ""),
        ("[[Bild:a.png|mini|Am [[Fluss|Ufer]] entlang|alt=Ein Foto]]", "Am Ufer entlang"),
        ("[[File:a.png|thumb|A map {{a|b {{=}} c d}} of it]]", "A map of it"),
        ("<Gallery mode=packed>\nФайл:a.jpg|Река и <b>бряг</b>\n</gallery>", ""),
        ("[[Star Trek: Voyager]] [[:Категория:Реки|реки]]", "Star Trek: Voyager реки"),
    ],
)
def test_a_page_keeps_only_its_prose(markup, shown, tmp_path):
    [text] = texts(tmp_path / "a.xml", dump(ARTICLE + revision(f"Преди {markup} след")))
    assert text.split() == ["Преди", *shown.split(), "след"]


def test_the_newest_revision_decides(tmp_path):
    hidden = '<revision><timestamp>2020</timestamp><text deleted="deleted"/></revision>'
    content = dump(
        ARTICLE + revision("newest", 2011) + revision("older", 2010),
        ARTICLE + revision("visible") + hidden,
        ARTICLE + revision("an article once", 2001) + revision("#पुनर्प्रेषित [[B]]", 2002),
        ARTICLE + '<redirect title="B"/>' + revision("ohjaus B"),
        "<title>Беседа:A</title>" + revision("talk in an old dump"),
        "<title>A: B</title>" + revision("old"),
    )
    assert texts(tmp_path / "a.xml", content) == ["newest", "visible", "old"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "windows-1251", "gb18030"])
def test_a_dump_in_any_encoding(encoding, tmp_path):
    content = f'<?xml version="1.0" encoding="{encoding}"?>' + dump(ARTICLE + revision("Река"))
    assert texts(tmp_path / "a.xml", content.encode(encoding), format="wikipedia") == ["Река"]


@pytest.mark.parametrize("lines", [1, 60_000])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("bad", [b"\xe9 x", b"\x92 x", b"\xe2\x80"])
def test_a_bad_byte_is_replaced_and_its_place_named(bad, mark, lines, tmp_path, caplog):
    good = "Свобода, égalité\n" * lines
    [text] = texts(tmp_path / "a.txt", mark + good.encode() + bad)
    assert text.removesuffix(" x") == good + "\ufffd"
    assert f"a.txt (first on line {lines + 1}," in caplog.text


def test_a_second_encoding_in_a_file_is_refused(tmp_path):
    content = "Свобода\n".encode() * 80_000 + "Свобода\n".encode("cp1251") * 20_000
    with pytest.raises(WsiError, match=r"not utf-8 throughout \(line 80001,"):
        read(tmp_path / "a.txt", content)


def test_only_a_guessed_legacy_encoding_is_named(tmp_path, caplog):
    text = "Старый замок стоит на высокой горе над рекой."
    assert texts(tmp_path / "a.txt", text.encode("cp1251"), encoding="cp1251") == [text]
    assert texts(tmp_path / "a.txt", text.encode("utf-16")) == [text]
    assert not caplog.text
    assert texts(tmp_path / "a.txt", text.encode("cp1251")) == [text]
    assert "to be cp1251: a.txt" in caplog.text


@pytest.fixture
def data_set(tmp_path, monkeypatch):
    """A data set whose media cannot be decoded, saved in a folder `set` in the hub's layout."""
    import datasets
    import pyarrow

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub")
    media = {"bytes": b"not media", "path": "a.bin"}
    rows = [
        {"text": SENTENCE, "n": n, "label": label, "tags": [1], "image": media, "audio": media}
        for n, label in enumerate([0, 1, -1, 0])
    ]
    label = datasets.ClassLabel(names=["money", "river"])
    types = {"text": datasets.Value("string"), "n": datasets.Value("int64"), "label": label}
    types |= {"tags": datasets.List(label), "image": datasets.Image(), "audio": datasets.Audio()}
    schema = datasets.Features(types).arrow_schema
    found = datasets.Dataset(pyarrow.Table.from_pylist(rows, schema))
    Path("set").mkdir()
    found.to_parquet("set/train.parquet")
    return found


def metadata(corpus):
    return [fields for _, fields in corpus.documents_at(np.arange(corpus.documents))]


def test_media_are_left_alone_and_labels_keep_their_names(data_set):
    data_set.save_to_disk("saved")
    labels = ["money", "river", None, "money"]
    expected = [{"n": n, "label": label, "tags": ["river"]} for n, label in enumerate(labels)]
    for source in ["hf:set", "hf:set::train", "set", "saved", data_set]:
        assert metadata(Corpus.open(source)) == expected


@pytest.mark.parametrize("file", ["a.wav", "a.png"])
def test_a_folder_of_media_gives_its_transcripts(file, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "hub")
    (folder := tmp_path / "set/train").mkdir(parents=True)
    (folder / file).write_bytes(b"not media")
    (folder / "metadata.csv").write_text(f"file_name,text,n\n{file},{SENTENCE},7\n")
    assert metadata(Corpus.open(f"hf:{folder.parent}")) == [{"n": 7}]


def test_a_slice_of_a_split(data_set, tmp_path):
    slices = {"[:3]": [0, 1, 2], "[1:3]": [1, 2], "[3:]": [3], "[:50%]": [0, 1], "[-1:]": [3]}
    for part, expected in slices.items():
        assert [row["n"] for row in metadata(Corpus.open(f"hf:set::train{part}"))] == expected
    [(name, _)] = Corpus.open(f"hf:{tmp_path / 'set'}:train[:1]").documents_at(np.array([0]))
    assert name == "hf:set:train[:1]:0"


def test_offline_the_hub_is_not_asked(monkeypatch):
    monkeypatch.setattr("datasets.load_dataset", lambda *_, **__: pytest.fail("It was asked."))
    with pytest.raises(WsiError, match="owner/name is no folder on this computer, and WSI_OFFLINE"):
        Corpus.open("hf:owner/name")
