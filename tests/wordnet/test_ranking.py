import json
import runpy
from math import log2
from pathlib import Path

import numpy as np
import pytest

import wsi
from wsi.corpus.keys import Key
from wsi.corpus.sense_tagged import read_sense_tagged
from wsi.evaluation import wordnet_scores
from wsi.wordnet.mccarthy import read_thesaurus, votes
from wsi.wordnet.predominance import METHODS

SHORE, LENDER, KEYS = "bank%1:17:00::", "bank%1:14:00::", "bank%1:06:00::"
THESAURUS = {"bank": [("shore", 0.5), ("money shop", 0.25), ("unheard-of", 0.125)]}
WITH_A_CORPUS = [method for method in METHODS if method != "lexicon"]


@pytest.fixture(scope="module")
def texts(sentences):
    """For each topic, a corpus in which *bank* has mostly that topic's sense."""
    rest = [text for topic in ("river", "money", "music") for text in sentences(topic, 150)]
    river = sentences("river", 120, "bank", 1)
    money = [text.replace("vault", "money shop") for text in sentences("money", 120, "bank", 1)]
    return {"river": river + money[:12] + rest, "money": money + river[:12] + rest}


@pytest.fixture(scope="module")
def corpora(texts):
    return {topic: wsi.Corpus.open(lines) for topic, lines in texts.items()}


def scores(rankings):
    [ranking] = rankings.values()
    return {sense.key: sense.score for sense in ranking.senses}


def test_naviglis_star():
    """It prints 0.068 and 0.314, which its inputs do not give."""
    shown = np.array([[0.01, 0.01, 0.68], [0.42, 0.53, 0.02]])
    others = np.array([0.48, 0.57, 0.93]) - shown.sum(axis=0)
    found = votes(np.array([0.22, 0.12, 0.08]), np.vstack([shown, others])).sum(axis=1)
    assert found[:2] == pytest.approx([0.065, 0.306], abs=5e-4)


def test_a_synonym_gives_its_whole_vote_and_is_listed(lexicon):
    found = wsi.rank(None, "bank.n", thesaurus=THESAURUS, wordnet=lexicon)
    assert scores(found) == pytest.approx({SHORE: 2 / 3, LENDER: 1 / 3, KEYS: 0}, abs=1e-6)
    assert found["bank.n"].voters == {
        SHORE: {"shore": pytest.approx(0.5)},
        LENDER: {"money shop": pytest.approx(0.25)},
    }
    nearest = wsi.rank(None, "bank.n", thesaurus=THESAURUS, neighbours=1, wordnet=lexicon)
    assert list(nearest["bank.n"].voters) == [SHORE]


def test_neighbours_choose_the_part_of_speech_and_adjectives_go_by_glosses(lexicon):
    thesaurus = {"bank": [("give", 0.5), ("goose", 0.1)], "muddy": [("wet", 1)]}
    found = wsi.rank(None, thesaurus, method="default", thesaurus=thesaurus, wordnet=lexicon)
    assert [each.senses[0].key for each in found.values()] == [
        "bank%2:40:00::",
        "muddy%5:00:00:wet:00",
    ]


@pytest.mark.parametrize("method", WITH_A_CORPUS)
def test_the_leading_sense_follows_the_corpus(corpora, lexicon, method):
    river, money = (wsi.rank(c, "bank.n", method=method, wordnet=lexicon) for c in corpora.values())
    [shift] = river.shifts(money)
    assert (shift.first.key, shift.second.key) == (SHORE, LENDER)
    assert river.shifts(river) == []


@pytest.mark.parametrize("method", METHODS)
def test_no_method_sees_sense_order_or_counts(corpora, lexicon, make_wordnet, tmp_path, method):
    other = make_wordnet(tmp_path, backwards=True, counts={KEYS: 900})
    first, second = (
        scores(wsi.rank(corpora["river"], "bank", method=method, wordnet=each))
        for each in (lexicon, other)
    )
    assert first == pytest.approx(second)
    assert list(first) == list(second)


def test_counts_are_a_prior_on_request(lexicon):
    found = wsi.rank(
        None, "bank.n", thesaurus=THESAURUS, method="mccarthy", prior=True, wordnet=lexicon
    )
    assert found["bank.n"].senses[0].key == LENDER


@pytest.mark.parametrize("method", WITH_A_CORPUS)
def test_absent_words_are_reported(corpora, lexicon, caplog, method):
    found = wsi.rank(corpora["river"], ["muddy", "zzz"], method=method, wordnet=lexicon)
    assert [(each.word, each.has_evidence) for each in found.values()] == [("muddy", False)]
    assert "does not have 'zzz'" in caplog.text
    assert "no evidence for 'muddy'" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "bank\tshore\t0.5\nbank\tmoney shop\t0.25\n",
        "\ufeffWord,Neighbor,Score\r\n\r\nbank,shore,0.5\r\n,,\r\nbank,money shop,0.25\r\n",
        'My thesaurus\n\n"bank";"shore";"0,5"\n"bank";"money shop";"0,25"',
        "similarity\tword\tneighbour\n0.5\tBANK \tshore\n2.5e-1\tbank\tmoney shop\n",
    ],
)
def test_a_thesaurus_is_read_as_users_save_it(tmp_path, text):
    (tmp_path / "own.tsv").write_bytes(text.encode())
    assert read_thesaurus(tmp_path / "own.tsv") == {"bank": THESAURUS["bank"][:2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("bank\tshore\n", "line 1"),
        ("bank\tshore\t1\nbank\tfirm\thigh\n", "line 2"),
        ("bank\tshore\thigh\nbank\tfirm\t1\n", "line 1"),
        ("bank\tshore\tnan\n", "0 or more"),
    ],
)
def test_a_bad_thesaurus_is_explained(tmp_path, text, message):
    (tmp_path / "own.tsv").write_text(text)
    with pytest.raises(wsi.WsiError, match=message):
        read_thesaurus(tmp_path / "own.tsv")


def test_the_command_ranks_compares_and_scores(cli, texts, wordnet):
    for topic, lines in texts.items():
        Path(f"{topic}.txt").write_text("\n\n".join(lines))

    def run(*arguments):
        status, output, errors = cli("rank", *arguments, "--wordnet", wordnet)
        assert status == 0, errors
        return json.loads(output) if "--json" in arguments else output

    assert run("money.txt", "-w", "bank", "--json")["words"][0]["senses"][0]["key"] == LENDER
    assert "votes: " in run("money.txt")
    [shift] = run("river.txt", "--against", "money.txt", "--json")["shifts"]
    assert (shift["word"], shift["second"]["key"]) == ("bank", LENDER)
    assert "differs for 1 of 1 word" in run("river.txt", "--against", "money.txt")

    instances = "".join(
        f'<instance id="{n}" lemma="bank" pos="NOUN">bank</instance>' for n in "abcd"
    )
    Path("x.data.xml").write_text(f"<corpus><sentence>{instances}</sentence></corpus>")
    Path("x.gold.key.txt").write_text(f"a {SHORE}\nb {SHORE}\nc {SHORE}\nd {LENDER}\n")
    results = run("river.txt", "--gold", "x.data.xml", "--json")["results"]
    assert results[0]["scores"]["tagger"] == 3 / 4
    assert [row["method"] for row in results] == ["default", "random", "first sense"]
    assert "75.0" in run("river.txt", "--gold", ".")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-w", "zzz"], "does not have 'zzz'"),
        ([], "Name some"),
        (["-w", "bank", "-m", "best"], "Choose from"),
        (["-w", "bank", "-m", "induced"], "takes no thesaurus"),
        (["-w", "bank", "--ic", "none.dat"], "no file none.dat"),
        (["-w", "bank", "-l", "de"], "in German"),
        (["--against", "x"], "compares two corpora"),
    ],
)
def test_the_commands_mistakes_are_explained(cli, wordnet, arguments, message):
    Path("own.tsv").write_text("bank\tshore\t1\n")
    status, output, errors = cli("rank", "--thesaurus", "own.tsv", "--wordnet", wordnet, *arguments)
    assert (status, output) == (1, "")
    assert message in errors


def test_ties_earn_their_expected_score_and_silence_nothing(lexicon):
    counts = {"bank.n": {SHORE: 3, LENDER: 3}, "muddy.a": {"muddy%3:00:00::": 4}}
    at_random = wordnet_scores.baselines(["bank.n"], lexicon)["random"]
    found = wordnet_scores.score_dominance(at_random, counts)
    divergence = (2 / 3 * log2(4 / 5) + 1 / 3 + log2(6 / 5)) / 2
    assert (found.types, found.tokens) == pytest.approx((1 / 3, 2 / 10))
    assert found.divergence == pytest.approx((divergence + 1) / 2)
    gold = Key.from_rows(
        [("bank.n", "1", {SHORE: 1, KEYS: 1}), ("goose.n", "2", "goose%1:05:00::")]
    )
    assert wordnet_scores.score_as_tagger(at_random, gold, lexicon) == pytest.approx(1 / 3)


def test_mccarthys_ranking_on_lins_thesaurus_matches_a_script_on_nltk(data, princeton):
    script = runpy.run_path(Path(__file__).parents[2] / "scripts/benchmark_ranking.py")
    counts = script["lins_nouns"](data, princeton)
    rankings = wsi.rank(
        words=counts,
        method="mccarthy",
        thesaurus=data / "lin-thesaurus/nouns.tsv",
        ic=data / "wordnet-ic/ic-bnc-resnik-add1.dat",
        wordnet=princeton,
    )
    found = wordnet_scores.score_dominance(rankings, counts)
    assert (found.types, found.tokens) == pytest.approx((0.579, 0.557), abs=0.02)


def test_the_first_sense_gets_its_published_score_on_all_words(data, princeton):
    text = read_sense_tagged(data / "all-words")
    words = [word.replace("_", " ") for word in text.gold.words]
    first = wordnet_scores.baselines(words, princeton)["first sense"]
    assert wordnet_scores.score_as_tagger(first, text.gold, princeton) == pytest.approx(
        0.652, abs=5e-3
    )
