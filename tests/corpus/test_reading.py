"""The same texts give the same corpus, however they were saved."""

import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import tarfile
import zipfile
from pathlib import Path

import polars as pl
import pytest

from wsi import Corpus, WsiError
from wsi.corpus.search import find
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages

TEXTS = ['The café by the bank said "hello", naïvely.', "Two banks; one río, and the sea.", "No."]
ROWS = [{"id": f"d{n}", "year": str(1990 + n), "text": text} for n, text in enumerate(TEXTS)]


def table(corpus, word="bank"):
    [found] = find(corpus, [Target(word)])
    return Usages(corpus, word, found.first, found.last).table


def contexts(corpus, word="bank"):
    return ["".join(row) for row in table(corpus, word).select("left", "target", "right").rows()]


def delimited(separator=",", header=("id", "year", "text")):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([header, *(row.values() for row in ROWS)])
    return out.getvalue()


def parquet():
    out = io.BytesIO()
    pl.DataFrame(ROWS).write_parquet(out)
    return out.getvalue()


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.writestr("__MACOSX/._" + name, b"\0\5")
    return out.getvalue()


def tarred(name, content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


JSONL = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS).encode()
TABLES = {
    "plain.csv": delimited().encode(),
    "semicolons.csv": delimited(";").encode(),
    "tabs.tsv": delimited("\t").encode(),
    "unquoted.tsv": "\n".join(map("\t".join, [ROWS[0], *map(dict.values, ROWS)])).encode(),
    "excel.csv": ("sep=;\r\n" + delimited(";")).encode("cp1252"),
    "unicode.tsv": delimited("\t").encode("utf-16"),
    "titled.CSV": ("My texts, 2020\n\n" + delimited() + ",,\n\n").encode("utf-8-sig"),
    "capitals.csv": delimited(header=("ID", " Year ", "TEXT")).encode(),
    "unusual-name.csv": delimited(header=("id", "year", "quotation")).encode(),
    "lines.jsonl": JSONL,
    "array.json": json.dumps(ROWS, indent=1).encode(),
    "no-ending": JSONL,
    "lines.jsonl.gz": gzip.compress(JSONL),
    "lines.jsonl.bz2": bz2.compress(JSONL),
    "lines.jsonl.xz": lzma.compress(JSONL),
    "table.parquet": parquet(),
    "archive.zip": zipped("inner/plain.csv", delimited().encode()),
    "archive.tar.gz": tarred("lines.jsonl", JSONL),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_keep_text_and_metadata(name, tmp_path):
    (tmp_path / name).write_bytes(TABLES[name])
    corpus = Corpus.open(tmp_path / name)
    assert (corpus.documents, corpus.tokens) == (3, 16)
    assert contexts(corpus) == TEXTS[:2]
    assert table(corpus).select("document", "year").rows() == [("d0", "1990"), ("d1", "1991")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_in_any_encoding(encoding, line_end, tmp_path):
    (tmp_path / "a.txt").write_bytes(line_end.join(TEXTS).encode(encoding))
    corpus = Corpus.open(tmp_path)
    assert contexts(corpus) == TEXTS[:2]
    assert table(corpus).select("line", "start").rows() == [(1, 16), (2, len(TEXTS[0]) + 5)]


def test_an_accent_after_a_long_ascii_opening(tmp_path):
    (tmp_path / "a.txt").write_text("This is a line of plain text.\n" * 50_000 + TEXTS[0], "utf-8")
    assert contexts(Corpus.open(tmp_path)) == TEXTS[:1]


def test_stray_control_characters_do_not_make_a_file_binary(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS) + "\0 \x1b[0m\x1a", "utf-8")
    assert contexts(Corpus.open(tmp_path / "a.txt")) == TEXTS[:2]


def test_objects_in_memory():
    import datasets
    import pandas

    data_set = datasets.Dataset.from_list(ROWS)
    frames = [pandas.DataFrame(ROWS), pl.DataFrame(ROWS), pl.DataFrame(ROWS).to_arrow()]
    for source in [ROWS, *frames, data_set, data_set.to_iterable_dataset()]:
        assert table(Corpus.open(source))["year"].to_list() == ["1990", "1991"]
    for source in [TEXTS, iter(TEXTS), pandas.Series([*TEXTS, None])]:
        assert contexts(Corpus.open(source)) == TEXTS[:2]


def test_data_sets_saved_and_streamed(tmp_path):
    import datasets

    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path / "saved")
    assert contexts(Corpus.open(tmp_path / "saved")) == TEXTS[:2]
    (tmp_path / "repository").mkdir()
    (tmp_path / "repository" / "train.jsonl").write_bytes(JSONL)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        assert contexts(Corpus.open("hf:repository::train")) == TEXTS[:2]


def test_metadata_of_mixed_types_and_reserved_names():
    rows = [{"text": "a bank", "word": 1, "tags": ["x"]}, {"text": "the bank", "word": "two"}]
    found = table(Corpus.open(rows)).select("word", "document_word", "tags")
    assert found.rows() == [("bank", "1", '["x"]'), ("bank", "two", None)]


def test_a_folder_passes_over_what_is_not_text(tmp_path, caplog):
    (tmp_path / "news").mkdir()
    (tmp_path / "news" / "a.txt").write_text(TEXTS[0], "utf-8")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (tmp_path / ".hidden").write_text("bank")
    Corpus.open(["bank"], index=tmp_path / "index")
    assert table(Corpus.open(tmp_path))["folder"].to_list() == ["news"]
    assert "logo.png" in caplog.text


def test_the_sample_is_a_wikipedia_dump_without_markup():
    corpus = Corpus.sample()
    usages = table(corpus, "aardvark")
    assert corpus.documents > 100
    assert usages["title"].mode().item() == "Aardvark"
    assert not usages["right"].str.contains(r"\[\[|\{\{|<ref|'''").any()


CONLLU = """\
# newdoc id = story
# text = They can't bank on it.
1	They	they	PRON	_	_	4	nsubj	_	_
2-3	can't	_	_	_	_	_	_	_	_
2	ca	can	AUX	_	_	4	aux	_	_
3	n't	not	PART	_	_	4	advmod	_	_
4	bank	bank	VERB	_	_	0	root	_	_
5	on	on	ADP	_	_	6	case	_	_
6	it	it	PRON	_	_	4	obl	_	SpaceAfter=No
7	.	.	PUNCT	_	_	4	punct	_	_

1	Steep	steep	ADJ	_	_	2	amod	_	_
2	banks	bank	NOUN	_	_	3	nsubj	_	_
2.1	do	do	AUX	_	_	_	_	_	_
3	crumble	crumble	VERB	_	_	0	root	_	_
"""


def test_conllu_keeps_lemmas_tags_and_dependencies(tmp_path):
    (tmp_path / "a.conllu").write_text(CONLLU)
    corpus = Corpus.open(tmp_path)
    assert contexts(corpus, "bank.v") == ["They can't bank on it. Steep banks crumble"]
    assert table(corpus, "bank.n").select("document", "start").rows() == [("story", 29)]
    [found] = find(corpus, [Target("bank.n")])
    [links] = Usages(corpus, "bank.n", found.first, found.last).dependencies()
    words = corpus.vocabulary.words["word"]
    assert [(r, words[word]) for r, word in links] == [("nsubj-of", "crumble"), ("amod", "steep")]


def test_sentences_of_a_shuffled_treebank_stay_apart(tmp_path):
    (tmp_path / "a.conllu").write_text(CONLLU.replace("# newdoc id = story\n", ""))
    assert contexts(Corpus.open(tmp_path), "bank.n") == ["Steep banks crumble"]


@pytest.mark.parametrize("layout", ["{0}\t{1}\t{2}", "{0}\t{2}\t{1}", "{0}\t{1}\t{2}-{3}"])
def test_vertical_files_in_any_column_order(layout, tmp_path):
    tokens = [
        ("Geese", "NNS", "goose", "n"),
        ("bank", "VBP", "bank", "v"),
        ("left", "RB", "left", "a"),
    ]
    lines = ['<doc id="7" genre="R&amp;D">', "<s>", *(layout.format(*token) for token in tokens)]
    lines += ["<g/>", layout.format(".", "SENT", ".", "x"), "</s>", "</doc>"]
    (tmp_path / "a.vert").write_text("\n".join(lines))
    corpus = Corpus.open(tmp_path)
    assert contexts(corpus, "goose.n") == contexts(corpus, "bank.v") == ["Geese bank left."]
    assert table(corpus).select("document", "genre").rows() == [("7", "R&D")]
    assert table(corpus, "bank.n").is_empty()


LONG = " ".join(f"line {number} of text" for number in range(9999)).encode()
MISTAKES = {
    "empty.txt": (b"", "is empty"),
    "blank.txt": (b" \n ... \n", "is empty"),
    "header.csv": (b"id,text\n", "is empty"),
    "program": (bytes(range(256)) * 9, "program is a binary file"),
    "paper.pdf": (b"%PDF-1.4 and so on", "paper.pdf is a binary file"),
    "numbers.csv": (b"a,b\n1,2\n", "Its columns are: a, b.*--text-column"),
    "ragged.csv": (b"id,text\n1,fine\n2,one, too many\n3,fine\n", "line 3: 3 cells"),
    "quote.csv": (b'id,text\n1,fine\n2,"never closed\n3,lost\n', "line 3: a quote"),
    "broken.jsonl": (b'{"text": "a"}\n\n{"text": "b\n{"text": "c"}\n', "line 3: not valid JSON"),
    "field.jsonl": (b'{"text": "a"}\n{"txt": "b"}\n', "line 2: no 'text' field"),
    "number.jsonl": (b'{"text": 5}\n', "line 1: 'text' holds int"),
    "broken.conllu": (CONLLU.replace("\tADP", "").encode(), "line 8: .*9 fields"),
    "cut.txt.gz": (gzip.compress(LONG)[:-999], "cut.txt.gz is cut off"),
    "cut.txt.bz2": (bz2.compress(LONG)[:-999], "cut off"),
    "cut.txt.xz": (lzma.compress(LONG)[:-999], "cut off"),
    "cut.zip": (zipped("a.txt", LONG)[:-999], "cut off"),
    "cut.tar.gz": (tarred("a.txt", LONG)[:-999], "cut off"),
    "cut.parquet": (parquet()[:-20], "cut off"),
    "cut.xml": (b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><page>', "cut off"),
    "mixed.txt": (b"plain text\n" * 120_000 + b"caf\xe9 au lait", "not utf-8.*--encoding"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_names_its_cause(name, tmp_path):
    content, message = MISTAKES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WsiError, match=message):
        Corpus.open(tmp_path / name)


def test_a_list_of_file_names_is_not_taken_for_texts(tmp_path):
    (tmp_path / "a.txt").write_text("bank")
    with pytest.raises(WsiError, match=r"Corpus.open\(\*paths\)"):
        Corpus.open([str(tmp_path / "a.txt")])


def test_spacy_tokenises_a_script_without_spaces():
    corpus = Corpus.open([" 我去银行。\n银行关门了。"], spacy="blank:zh")
    assert corpus.language.code == "zh"
    assert table(corpus, "银行").select("start", "right").rows() == [(3, "。"), (7, "关门了。")]


def test_spacy_gives_tags(tmp_path):
    import spacy

    model = spacy.blank("en")
    rules = model.add_pipe("attribute_ruler")
    rules.add([[{"LOWER": "to"}, {"LOWER": "bank"}]], {"POS": "VERB"}, index=1)
    model.to_disk(tmp_path / "model")
    corpus = Corpus.open(["The bank is\tthe place  to bank."], spacy=str(tmp_path / "model"))
    assert table(corpus, "bank.v")["start"].to_list() == [26]
    with pytest.raises(WsiError, match="spacy download"):
        Corpus.open(["text"], spacy="no_such_model")


def test_a_file_is_read_once_and_by_its_own_name(tmp_path):
    (tmp_path / "texts/real").mkdir(parents=True)
    for name in ("texts/real/a.txt", "outside.txt"):
        (tmp_path / name).write_text(TEXTS[0], "utf-8")
    links = {"a": "real/a.txt", "real/z": "a.txt", "b": "../outside.txt", "c": "b", "d": "gone"}
    for link, target in links.items():
        (tmp_path / "texts" / link).symlink_to(target)
    names = table(Corpus.open(tmp_path / "texts"))["document"]
    assert sorted(names) == ["texts/b", "texts/real/a.txt"]
    assert Corpus.open(tmp_path / "texts", tmp_path / "texts/a").documents == 2


def test_binary_files_share_one_warning(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("wsi.corpus.notices.log", logging.getLogger("reading"))
    (tmp_path / "a.txt").write_text(TEXTS[0], "utf-8")
    for number in range(5):
        (tmp_path / f"{number}.dat").write_bytes(bytes(100))
    assert Corpus.open(tmp_path).documents == 1
    [warning] = [record.message for record in caplog.records if record.name == "reading"]
    assert "5 binary files" in warning and warning.endswith("2.dat and others.")


@pytest.mark.parametrize("name", ["italian", " Italian", "it-CH"])
def test_a_language_by_its_name(name):
    assert Corpus.open(["Le reti."], language=name).reading.language == "it"


def test_a_word_or_a_text_taken_for_a_path():
    for given in ("tempo", "We sat on the bank."):
        with pytest.raises(WsiError, match=r"no file or folder .* after -w.*standard input"):
            Corpus.open(given)
    with pytest.raises(WsiError, match=r"Check the path\.$"):
        Corpus.open("texts/tempo")


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("")])
def test_an_index_without_its_manifest_is_not_read_as_text(damage, tmp_path):
    (tmp_path / "a.txt").write_text(TEXTS[0], "utf-8")
    damage(Corpus.open(TEXTS, index=tmp_path / "index").folder / "manifest.json")
    with pytest.raises(WsiError, match=r"index is a damaged index: its manifest\.json"):
        Corpus.open(tmp_path / "index")
    assert Corpus.open(tmp_path).documents == 1


def test_a_json_array_may_hold_what_python_and_pandas_write(tmp_path):
    (tmp_path / "a.json").write_text('[{"text": "a\tbank", "year": NaN}, {"text": NaN}]\n')
    assert Corpus.open(tmp_path / "a.json").documents == 1
