"""A page is read as a browser shows it."""

import gzip
import pickle

import pytest

from wsi import Corpus, WsiError
from wsi.corpus import sources
from wsi.corpus.readers import folders
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages

PAGE = """<?xml version="1.0"?>
<!-- saved from the bank -->
<!DOCTYPE html>
<html><head><title>Rivers &amp;
  banks</title><style>.bank { color: red }</style><script>if (a<b) bank("<p>")</script></head>
<body><h1>The bank</h1><p>A caf&eacute; by the <a href="bank.html">ba<b>nk</b></a>
    sold&nbsp;crêpes<br>and tea.<p>No bank<ul><li>One bank<li>Two</ul></body></html>"""
PASSAGES = ["The bank", "A café by the bank sold crêpes and tea.", "No bank", "One bank"]
SAVED = {
    "a.html": PAGE.encode(),
    "a.HTM": PAGE.replace("\n", "\r\n").encode("cp1252"),
    "a.xhtml": PAGE.encode("utf-16"),
    "a.html.gz": gzip.compress(PAGE.encode()),
    "index.php": PAGE.encode("utf-8-sig"),
}


def usages(corpus, word):
    [found] = find(corpus, [Target(word)])
    return Usages(corpus, word, found.first, found.last).table


@pytest.mark.parametrize("name", SAVED)
def test_each_block_is_a_passage(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    table = usages(Corpus.open(tmp_path), "bank")
    assert (table["left"] + table["target"] + table["right"]).to_list() == PASSAGES
    assert set(table.select("title", "folder").rows()) == {("Rivers & banks", tmp_path.name)}


def test_markup_is_text_on_request_or_when_a_text_only_mentions_it(tmp_path):
    (tmp_path / "a.html").write_text(PAGE, "utf-8")
    (tmp_path / "a.txt").write_text("Open with <html> and link with <a href>.")
    assert len(usages(Corpus.open(tmp_path), "href")) == 1
    assert len(usages(Corpus.open(tmp_path, format="text"), "href")) == 2


CASES = {
    "empty": ("", []),
    "cells": ("<table><tr><td>a<td>b</table>c", ["a", "b", "c"]),
    "breaks": ("a<br>\nb<br>\n<br>c\n\nd", ["a b", "c d"]),
    "preformatted": ("<pre>a\n b\n\n<i>c\n\nd</i></pre>", ["a b", "c", "d"]),
    "hidden": ("<p>a<svg><title>b</title></svg><p hidden>c<p>d<embed hidden> e", ["a", "d e"]),
    "soft hyphen": ("ri&shy;ver", ["river"]),
    "unclosed": ("<font>" * 5000 + "a", ["a"]),
    "after the end": ("<p>a</p></body></html><p>b", ["a", "b"]),
    "picture": ('a<img src="' + "x" * 11_000_000 + '"><p>b', ["a", "b"]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_worker_finds_the_visible_text(case, tmp_path):
    markup, passages = CASES[case]
    (tmp_path / "a.html").write_text(markup)
    [block] = folders.read(sources.list_files([tmp_path]), Reading())
    [document] = pickle.loads(pickle.dumps(block)).read()
    assert document.text == "\n\n".join(passages)


def test_markup_does_not_hide_a_forgotten_language(tmp_path):
    line = '<p class="note"><a class="link" href="index.html" title="next page">{}</a></p>\n'
    texts = ["La rete non funziona quando piove.", "Abbiamo perso molto tempo con questo lavoro."]
    (tmp_path / "a.html").write_text("".join(map(line.format, texts * 20)))
    with pytest.raises(WsiError, match="looks like Italian, not English"):
        Corpus.open(tmp_path)
