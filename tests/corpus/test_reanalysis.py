"""Parsing only some passages, and tagging with the analysis that a run was made with."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi.corpus.reanalysis import reanalyse
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.text import spacy_parser
from wsi.corpus.usages import Usages

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def parsed(monkeypatch):
    """The texts that spaCy is given."""
    pytest.importorskip("spacy")
    texts, with_tokens = [], spacy_parser._with_tokens

    def recorded(piece, analysis):
        texts.append(piece.text)
        return with_tokens(piece, analysis)

    monkeypatch.setattr(spacy_parser, "_with_tokens", recorded)
    return texts


def test_spacy_reads_only_the_passages_with_the_targets(cli, parsed, sentences):
    lines = [*sentences("food", 30), *sentences("river", 8, "bank"), *sentences("music", 30)]
    Path("a.txt").write_text("\n".join(lines))
    assert cli("induce", "a.txt", "-w", "bank", "--spacy", "blank:en", "-o", "run")[0] == 0
    assert "".join(parsed).split("\n")[:-1] == lines[30:38]
    parsed.clear()
    tagged = wsi.load("run").tag("No word here.\nA river bank.\nNor here.")
    assert (parsed, tagged["line"].to_list()) == (["A river bank.\n"], [2])


def test_the_thesaurus_gets_a_whole_parse(parsed, planted):
    wsi.induce(planted, "bank", spacy="blank:en", method="lin", jobs=1)
    assert len(parsed) == len(planted)


LINE = st.lists(st.sampled_from(["oak", "elm", "é", " ", "\t", "."]), max_size=6).map(" ".join)


@given(st.lists(st.lists(LINE, max_size=5).map("\n".join), max_size=3))
def test_a_partly_parsed_corpus_has_the_same_usages(texts):
    pytest.importorskip("spacy")
    corpus = wsi.Corpus.open([{"text": text, "n": n} for n, text in enumerate([*texts, "oak"])])
    again = reanalyse(corpus, Reading(spacy="blank:en"), [wsi.Target("oak")], 1)
    for word in ("oak", "elm"):
        tables = [
            Usages(each, word, found.first, found.last).table.drop("pos")
            for each in (corpus, again)
            for found in find(each, [wsi.Target(word)])
        ]
        assert tables[0].equals(tables[1])


TEXT = "Trout left the bank's reeds (see www.bank.org). I haven't won a loan from banking ﬁrms."
# The forms, senses and probabilities that each run gave when its format was released.
AS_RELEASED = {
    "run-format-3": [("bank", "bank.1a", 0.72652), ("banking", "bank.1a", 0.6748)],
    "run-format-1": [("bank", "bank.1", 1.0), ("bank", "bank.1", 1.0)],
    "run-format-1-edited": [("bank", "bank.1b", 0.81213), ("bank", "bank.1a", 0.67496)],
    "run-format-1-first-order": [("bank", "bank.1", 1.0), ("bank", "bank.1", 1.0)],
    "run-format-2": [("bank", "bank.1a", 0.8848), ("bank", "bank.1a", 0.82824)],
}


@pytest.mark.parametrize("run", AS_RELEASED)
def test_an_earlier_run_tags_as_it_did(run):
    inventory = wsi.load(FIXTURES / run)
    for text in (TEXT, wsi.Corpus.open([TEXT])):
        rows = inventory.tag(text).select("target", "sense", "probability").rows()
        assert rows == [(*row[:2], pytest.approx(row[2], abs=1e-4)) for row in AS_RELEASED[run]]


def test_an_index_with_the_first_analysis_gets_todays_lemmas():
    old = wsi.Corpus.read(["They won the cup.", "We win."], reading=Reading(analysis=1))
    assert len(next(find(old, [wsi.Target("win")]))) == 1
    assert wsi.induce(old, "win.v", min_count=1)["win.v"].usages == 2
