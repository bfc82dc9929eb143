"""What is done around every method: grammar, the tree, rare senses and unassigned usages."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi.clustering import merge_rule
from wsi.clustering.partitions import nest, unit
from wsi.corpus.search import find
from wsi.corpus.usages import Usages, sample_indices
from wsi.induction.grammar import Grammar
from wsi.vectors.space import LazySpace


def usages_of(texts, word, **options):
    corpus = wsi.Corpus.open(texts, **options)
    [found] = find(corpus, [wsi.Target(word)])
    return Usages(corpus, word, found.first, found.last)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She went to the bank for a loan.", ["n"]),
        ("They will bank the money.", ["v"]),
        ("It is a novel by Iain Banks about a family.", ["name"]),
        ("It is a novel by Iain M. Banks about a family.", ["name"]),
        ("He worked for the Bank of England in those years.", ["name"]),
        ("Critics said that Banks wrote too fast. Banks denied that claim.", ["name", "name"]),
        ("Banks lend money to farmers.", ["n"]),
        ("The loan was refused, and the Bank gave no reason.", ["n"]),
        ("How To Open A Bank Account", ["n"]),
    ],
)
def test_names_and_parts_of_speech(text, expected):
    assert Grammar().classes(usages_of([text], "bank")).tolist() == expected


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("break", "Then the war broke out.", "~ out"),
        ("break", "The police will break it up.", "~ up"),
        ("break", "They broke the window.", "v"),
        ("break", "We took a break up there.", "n"),
        ("board", "There were ten sailors on board.", "on ~"),
        ("board", "He spent his money on board games.", "n"),
        ("board", "They sit on boards.", "n"),
    ],
)
def test_expressions(word, text, expected):
    grammar = Grammar(expressions=("~ out", "~ up", "on ~"))
    assert grammar.classes(usages_of([text], word)).tolist() == [expected]


def test_a_capital_makes_no_name_in_german():
    usages = usages_of(["Er sitzt auf der Bank im Garten und liest."], "Bank", language="de")
    assert Grammar.of(usages).classes(usages).tolist() == [""]


def test_a_sense_of_capitalised_usages_is_a_name():
    texts = ["Films Of Oliver Stone", "Best Of Rolling Stone", "A stone wall.", "Stone is hard."]
    are_names = Grammar().are_names(usages_of(texts, "stone"), np.array([0, 0, 1, 1]))
    assert are_names.tolist() == [True, False]


@pytest.fixture(scope="module")
def mixed(planted, sentences):
    music, food = sentences("music", 30, seed=5), sentences("food", 20, seed=5)
    texts = [record["text"] for record in planted]
    texts += [f"{text[:-1]} by Tony Banks and friends." for text in music]
    return texts + [f"They banked up {text.lower()}" for text in food]


@pytest.mark.parametrize("method", ["default", "kmeans", "hyperlex", "lin"])
def test_grammar_is_around_every_method(method, mixed):
    entry = wsi.induce(mixed, "bank", method=method)["bank"]
    assert [sense.kind for sense in entry] == ["sense", "sense", "name", "expression"]
    assert (entry[3].label, entry[3].pos) == ("bank up", "v")


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"grammar": False}},
        {"senses": 4},
        {"method": "hyperlex", "settings": {"paper": "veronis"}},
    ],
)
def test_the_bare_algorithm_has_no_classes(options, mixed):
    assert {sense.kind for sense in wsi.induce(mixed, "bank", **options)["bank"]} == {"sense"}


def test_a_sense_too_rare_for_the_sample_is_found_with_its_share(sentences):
    texts = sentences("river", 1960, "bank") + sentences("money", 40, "bank")
    texts += sentences("music", 500) + sentences("food", 500)
    entry = wsi.induce(texts, "bank", sample=200)["bank"]
    assert [sense.share for sense in entry] == pytest.approx([0.98, 0.02], abs=0.005)


def test_a_new_sense_is_unassigned(planted, sentences):
    inventory = wsi.induce(planted, "bank")
    known, new = (inventory.tag(sentences(t, 40, "bank", seed=9)) for t in ("river", "food"))
    assert known["sense"].null_count() <= 2
    assert new["sense"].null_count() >= 36 and not new["nearest_sense"].null_count()


def test_a_background_that_lacks_a_sense_takes_none_away(planted, sentences):
    background = sentences("music", 900) + sentences("food", 900) + sentences("river", 900, "bank")
    entry = wsi.induce(planted, "bank", background=background)["bank"]
    assert [sense.share for sense in entry] == pytest.approx([0.6, 0.4], abs=0.03)


def test_a_background_is_centred_on_the_corpus(planted, sentences):
    """Else a corpus on one subject would look alike throughout."""
    corpus, background = wsi.Corpus.open(sentences("money", 200)), wsi.Corpus.open(planted)
    space = LazySpace(corpus, background, wsi.SpaceSettings(), 1)()
    alone = wsi.WordSpace.of(background)
    words = ["loan", "credit", "deposit", "cash", "debt", "vault"]
    together, before = (
        own.topics[own.words.is_in(words).to_numpy().nonzero()] for own in (space, alone)
    )
    assert (together @ together.T).mean() < (before @ before.T).mean() / 2


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=40))
def test_any_three_labellings_come_to_nest(rows):
    given_levels = np.array(rows).T
    coarse, medium, fine = nest(*given_levels)
    assert np.array_equal(medium, np.unique(given_levels[1], return_inverse=True)[1])
    for upper, lower in ((coarse, medium), (medium, fine)):
        assert len(set(zip(upper, lower, strict=True))) == len(set(lower))


@given(st.integers(1, 500), st.integers(1, 60))
def test_a_stratified_sample_takes_its_part_of_every_stretch(count, size):
    rows = sample_indices(count, size, None)
    assert len(set(rows)) == min(count, size)
    assert abs((rows < count // 2).sum() - len(rows) * (count // 2) / count) <= 1.5


def test_groups_leave_out_the_pairs_from_one_source():
    random = np.random.default_rng(0)
    views = [unit(random.normal(size=(60, 5))).astype(np.float32) for _ in range(7)]
    labels, sources = np.arange(60) % 4, np.sort(random.integers(20, size=60))
    affinities = merge_rule.Groups.of(views, labels, sources).affinities
    members, is_apart = np.eye(4)[labels], sources[:, None] != sources
    for view, found in zip(views, affinities[1:], strict=False):
        assert found == pytest.approx(members.T @ (view @ view.T * is_apart) @ members, abs=1e-3)
    assert affinities[-2] == pytest.approx(members.T @ is_apart @ members)


def test_everyday_words_of_wikipedia(data):
    inventory = wsi.induce(data / "wikipedia", ["cell", "table", "break", "bank"])

    def senses_of(word, *texts):
        return inventory.tag(list(texts), words=word)["sense"].to_list()

    cells = senses_of(
        "cell",
        "Proteins cross the membrane of the cell and enter its nucleus.",
        "The guards locked the prisoner in a small cell of the jail.",
        "She called him on her cell phone over the mobile network.",
        "A fuel cell turns hydrogen into electric power, like a battery.",
    )
    tables = senses_of(
        "table",
        "The following table shows the population by year.",
        "The guests sat on chairs around the wooden table in the dining room.",
    )
    assert None not in cells + tables and len(set(cells + tables)) == 6
    assert {"break out", "break up", "break down"} <= {sense.label for sense in inventory["break"]}
    [writer] = senses_of("bank", "The novel was written by Iain Banks in 1984.")
    assert {sense.id: sense.kind for sense in inventory["bank"]}[writer] == "name"
