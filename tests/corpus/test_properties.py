"""Whatever is written in a format is read back, and offsets point into it."""

import csv
import io
import json
import re
from functools import partial
from unittest.mock import patch
from xml.sax.saxutils import escape

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsi import Corpus, Target, WsiError
from wsi.corpus import documents, sources
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.index import shards
from wsi.corpus.keys import read_key
from wsi.corpus.readers import arrow, conllu, folders, formats, json_records, records, vertical
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.usages import Usages

SCRIPTS = "aZé́ßжא中ก😀"
texts = st.text(SCRIPTS + " \n\t\"',;|\\[]{}<&\u2028\x85", max_size=12)
words = st.text(SCRIPTS, min_size=1, max_size=4)
line_ends = st.sampled_from(["\n", "\r\n", "\r"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def read(file, content, chunk=7):
    """The file's documents, read in tiny chunks so that every value meets an edge."""
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with (
        patch.object(records, "CHUNK", chunk),
        patch.object(arrow, "CHUNK", chunk),
        patch.object(json_records, "CHUNK", chunk),
    ):
        parts = folders.read(
            [sources.File.at(file, file.name, named=True)], Reading(encoding="utf-8")
        )
        return [document for part in parts for document in part.read()]


def as_table(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, ["n", "text"], quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_arrow(method, rows):
    out = io.BytesIO()
    method(pl.DataFrame(rows), out)
    return out.getvalue()


WRITERS = {
    "a.jsonl": lambda rows: "\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "a.json": json.dumps,
    "indented.json": partial(json.dumps, indent=3, ensure_ascii=False),
    "a.csv": as_table,
    "a.parquet": partial(as_arrow, pl.DataFrame.write_parquet),
    "a.arrow": partial(as_arrow, pl.DataFrame.write_ipc_stream),
}


@pytest.mark.parametrize("name", WRITERS)
@given(given_texts=st.lists(texts, min_size=1, max_size=6), chunk=st.integers(1, 2000))
def test_records_are_read_back(name, given_texts, chunk, folder):
    rows = [{"n": str(n), "text": text} for n, text in enumerate(given_texts)]
    found = read(folder / name, WRITERS[name](rows), chunk)
    assert [{**document.metadata, "text": document.text} for document in found] == rows


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(values, max_size=4), st.integers(1, 60), st.sampled_from(["", *'",]}1']), st.data())
def test_an_array_is_read_or_refused_as_json_does_it(folder, extras, chunk, slip, data):
    content = json.dumps([{"text": "a", "x": extra} for extra in extras], indent=1)
    at = data.draw(st.integers(1, len(content)))
    content = content[:at] + slip + content[at:]
    chunks = json_records.chunks(io.StringIO(content), "a")
    found = (record for chunk in chunks for _, record in chunk.records())
    with patch.object(json_records, "CHUNK", chunk):
        try:
            expected = json.loads(content, strict=False)
        except json.JSONDecodeError as error:
            with pytest.raises(WsiError, match=f"line {error.lineno}: not valid JSON"):
                list(found)
        else:
            assert list(found) == expected


@given(st.lists(st.booleans(), max_size=9), st.integers(1, 60), line_ends)
def test_a_broken_line_is_named_by_its_number(folder, are_blank, chunk, end):
    lines = ["" if is_blank else '{"text": "a"}' for is_blank in are_blank]
    with pytest.raises(WsiError, match=f"line {len(lines) + 1}: not valid JSON"):
        read(folder / "a.jsonl", end.join([*lines, '{"text": b}', '{"text": "c"}']), chunk)


@pytest.mark.parametrize("name", ["a.conllu", "a.vert"])
@given(st.lists(st.lists(words, min_size=1, max_size=4), min_size=1, max_size=5), line_ends)
def test_tokens_are_read_back_across_pieces(name, folder, sentences, end):
    row = "{0}\t{1}\t_\tX\t_\t_\t0\troot\t_\t_" if name == "a.conllu" else "{1}"
    lines = [[*(row.format(*token) for token in enumerate(s, 1)), ""] for s in sentences]
    with patch.object(conllu if name == "a.conllu" else vertical, "PIECE_TOKENS", 2):
        found = read(folder / name, end.join(line for some in lines for line in some))
    forms = [form for sentence in sentences for form in sentence]
    assert [token.form for piece in found for token in piece.tokens] == forms
    assert "".join(piece.text for piece in found).split() == forms
    assert [piece.continues for piece in found] == [False] + [True] * (len(found) - 1)


@given(st.lists(st.tuples(words, words, st.sampled_from("014")), max_size=4))
def test_a_dump_yields_its_articles(folder, pages):
    content = "".join(
        f"<page><title>{title}&amp;</title><ns>{space}</ns><id>{n}</id><revision><id>9</id>"
        f"<text>early</text></revision><revision><text>'''[[{text}]]'''</text></revision></page>"
        for n, (title, text, space) in enumerate(pages)
    )
    found = read(folder / "a.xml", f"<mediawiki>{content}</mediawiki>")
    assert [(document.name, document.text, document.metadata["id"]) for document in found] == [
        (f"{title}&", text, str(n)) for n, (title, text, space) in enumerate(pages) if space == "0"
    ]


@pytest.mark.parametrize("name", [*WRITERS, "a.tsv", "a.conllu", "a.vert", "a.txt.gz", "a.zip"])
@given(st.lists(st.sampled_from([*'[]{}",:\t\n#<>1-', "text", "<doc>", "PK\3\4", "PAR1"])))
def test_nonsense_gives_documents_or_our_error(name, folder, pieces):
    try:
        found = read(folder / name, "".join(pieces))
    except WsiError as error:
        assert name in str(error)
    else:
        assert all(isinstance(document.text, str) for document in found)


@given(
    st.lists(texts, min_size=2, max_size=9),
    line_ends,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 999),
)
def test_offsets_and_lines_hold_across_pieces_and_shards(folder, fillers, end, encoding, shard):
    text = " zebra ".join(fillers)
    for name in ("1.txt", "2.txt"):
        (folder / name).write_text(text, encoding, newline=end)
    with (
        patch.object(formats, "in_pieces", partial(documents.in_pieces, size=16)),
        patch.multiple(shards, SHARD=shard, _MIN_SHARDS_FOR_PROCESSES=10**6),
    ):
        corpus = Corpus.open(folder / "1.txt", folder / "2.txt", encoding=encoding)
    [found] = find(corpus, [Target("zebra")])
    table = Usages(corpus, "zebra", found.first, found.last).table
    assert table.select("document", "start", "end", "line", "target").rows() == [
        (f"{folder.name}/{name}", *at.span(), text.count("\n", 0, at.start()) + 1, "zebra")
        for name in ("1.txt", "2.txt")
        for at in re.finditer("zebra", text)
    ]


@given(texts, words, texts)
def test_a_lexical_sample_keeps_its_head(folder, left, head, right):
    (folder / "sample.xml").write_text(
        '<lexelt item="a.n"><instance id="1"><answer senseid="x"/><context>'
        f"{escape(left)}<head>{head}</head>{escape(right)}</context></instance></lexelt>",
        "utf-8-sig",
    )
    [found] = read_benchmark(folder / "sample.xml").source()
    assert [found.left.split(), found.target, found.right.split()] == [
        left.split(),
        head,
        right.split(),
    ]


@given(
    st.dictionaries(words, st.lists(words, min_size=1, max_size=3, unique=True), min_size=1),
    st.text(" \t", min_size=1, max_size=3),
    line_ends,
    st.sampled_from(["", " ", " !! a comment/x"]),
)
def test_a_key_is_the_same_however_it_is_typed(folder, answers, gap, end, tail):
    lines = [gap.join(["bow", id_, *labels]) + tail for id_, labels in answers.items()]
    (folder / "a.key").write_bytes((end * 2).join(lines).encode("utf-8-sig"))
    expected = {id_: tuple((label, 1) for label in labels) for id_, labels in answers.items()}
    assert read_key(folder / "a.key").words == {"bow": expected}
