import networkx
import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

import wsi
from wsi.disambiguation.pagerank import walks
from wsi.disambiguation.systems import SYSTEMS
from wsi.wordnet.similarity import MEASURES

SHORE, LENDER = "bank%1:17:00::", "bank%1:14:00::"
TEXTS = ["A heron stood in the mud of the river bank.", "The bank gave a loan of money, in cash."]
BLIND = ("first-sense", "predominant", "static-pagerank")
BY_CONTEXT = [n for n, s in SYSTEMS.items() if s.given == "a dictionary" and n not in BLIND]


@pytest.fixture(scope="module")
def background(planted):
    return wsi.Corpus.open(planted)


@pytest.mark.parametrize("method", BY_CONTEXT)
def test_the_context_decides(method, wordnet, background, sentences):
    texts = [TEXTS[0], "Money and credit from the firm, a bank with a branch and a teller."]
    usages = wsi.disambiguate(
        texts, "bank.n", method=method, wordnet=wordnet, background=background, reasons=True
    )
    assert usages["sense"].to_list() == [SHORE, LENDER]
    assert "predominant" not in "".join(usages["reason"])


@pytest.mark.parametrize("method", BLIND)
def test_one_sense_whatever_the_context(method, wordnet):
    assert (
        wsi.disambiguate(TEXTS, "bank.n", method=method, wordnet=wordnet)["sense"].n_unique() == 1
    )


def test_without_overlap_lesk_backs_off(wordnet):
    options = {"method": "lesk", "settings": {"frequencies": True}, "reasons": True}
    usages = wsi.disambiguate([TEXTS[0], "Zebras bank."], "bank", wordnet=wordnet, **options)
    assert usages.select("sense", "reason").rows() == [
        (SHORE, "gloss and context share heron, mud, river"),
        (LENDER, "WordNet's first sense"),
    ]


def test_a_usage_without_evidence_gets_the_same_answer_in_any_text(wordnet):
    alone, among = (
        wsi.disambiguate(texts, "bank", method="lesk", wordnet=wordnet)["probability"][-1]
        for texts in (["Zebras bank."], [*TEXTS, "Zebras bank."])
    )
    assert alone == among


@pytest.mark.parametrize("word", ["bank.noun", "Bank.N", "bank-n"])
def test_a_part_of_speech_may_be_spelled_as_anywhere_else(word, wordnet):
    usages = wsi.disambiguate(TEXTS, word, method="lesk", wordnet=wordnet)
    assert usages.select("word", "sense").rows() == [(word, SHORE), (word, LENDER)]


def test_a_reason_names_only_words_within_reach(wordnet, background):
    usages = wsi.disambiguate(
        ["A heron, a trout, a river and the mud bank."],
        "bank.n",
        settings={"reach": 1},
        wordnet=wordnet,
        background=background,
        reasons=True,
    )
    assert usages["reason"].item() == "nearest to its glosses: mud"


@pytest.mark.parametrize("method", ["vector-lesk", "similarity", "relatives"])
def test_batches_change_nothing(method, background, wordnet, monkeypatch):
    def tagged():
        words = ["bank", "soup", "guitar", "money"]  # WordNet lacks the second.
        return wsi.disambiguate(background, words, method=method, wordnet=wordnet, reasons=True)

    whole = tagged()
    monkeypatch.setattr("wsi.disambiguation.contract._BATCH", 1)
    assert_frame_equal(tagged(), whole)


def test_the_commands_give_the_same_on_a_cluster(cli, scheduler, planted, wordnet, tmp_path):
    (tmp_path / "a.txt").write_text("\n\n".join(record["text"] for record in planted))
    for command in ("rank", "disambiguate"):
        arguments = [command, "a.txt", "-w", "bank", "--wordnet", wordnet, "--json"]
        status, there, _ = cli(*arguments, "--scheduler", scheduler)
        assert (status, there) == (0, cli(*arguments)[1]) and SHORE in there


def test_tag_counts_and_sense_order_count_only_when_asked_for(make_wordnet, tmp_path):
    first = make_wordnet(tmp_path / "first", counts={SHORE: 99})
    second = make_wordnet(tmp_path / "second", counts={LENDER: 99}, backwards=True)
    for method in ("predominant", "lesk", "vector-lesk", "first-sense"):
        a, b = (
            wsi.disambiguate(["A bank."], "bank.n", method=method, wordnet=w)
            for w in (first, second)
        )
        assert a.equals(b) == (method != "first-sense")


@pytest.mark.parametrize("measure", MEASURES)
def test_maximum_similarity_equals_the_formula(measure, lexicon):
    similarity = wsi.Similarity(lexicon, measure)
    synsets = {w: lexicon.synset_of[lexicon.senses_of(w)] for w in ("marsh", "guitar", "muddy")}
    ours = lexicon.synset_of[lexicon.senses_of("bank", "n")]
    expected = [
        sum(similarity(np.full(len(theirs), own), theirs).max() for theirs in synsets.values())
        for own in ours
    ]
    usages = wsi.disambiguate(
        ["The muddy marsh, a bank and a guitar."],
        "bank.n",
        method="similarity",
        settings={"measure": measure},
        wordnet=lexicon,
    )
    assert usages["probability"].item() == pytest.approx(max(expected) / sum(expected), 1e-5)


def test_personalised_pagerank_equals_networkx():
    graph = networkx.karate_club_graph()
    expected = networkx.pagerank(
        graph, personalization={3: 1, 30: 3}, weight=None, tol=1e-12, max_iter=999
    )
    restarts = sparse.csr_array(([1.0, 3.0], ([0, 0], [3, 30])), (1, 34))
    found = walks(
        networkx.to_scipy_sparse_array(graph), restarts, np.arange(34), np.array([0, 34]), 1e-10
    )
    assert found == pytest.approx([expected[node] for node in range(34)], abs=1e-6)


def test_naviglis_lesk_example(data):
    """From Navigli (2009). The gloss of this sense has "lock" twice, which counts once."""
    text = ["I inserted the key and locked the door."]
    usages = wsi.disambiguate(
        text, "key.n", method="lesk", wordnet=data / "wordnet-3.0", reasons=True
    )
    assert usages.select("sense", "reason").rows() == [
        ("key%1:06:00::", "gloss and context share insert, lock")
    ]


def test_all_words(data):
    """On Senseval-2 the context beats one sense for each word, with tag counts and without."""

    def f1(*methods, **options):
        options |= {"corpus": wsi.Corpus.sample(), "wordnet": data / "wordnet-3.0"}
        study = wsi.evaluate(data / "all-words/senseval2", methods, **options)
        return {row.method: row.scores["f1"] for row in study.results}

    without = f1("predominant", "vector-lesk")
    assert without["vector-lesk"] > without["predominant"] > 0.6
    counted = f1("first-sense", "vector-lesk", settings={"frequencies": True})
    assert counted["first-sense"] == pytest.approx(0.668, abs=0.001)
    assert counted["vector-lesk"] > 0.68 > counted["one cluster"]


@pytest.mark.parametrize("method", [*BLIND, "lesk", "vector-lesk"])
def test_a_bare_word_gets_a_sense_of_its_usages_part_of_speech(method, wordnet, background):
    texts = ["The bank will give money as a loan.", "They will bank the cash in an account."]
    usages = wsi.disambiguate(texts, "bank", method=method, wordnet=wordnet, background=background)
    assert [key[:6] for key in usages["sense"]] == ["bank%1", "bank%2"]
