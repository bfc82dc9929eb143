"""Labels, patterns, keywords and examples, on sentences whose senses are given."""

import numpy as np
import polars as pl
import pytest

import wsi
from wsi.corpus.search import find
from wsi.corpus.targets import as_targets
from wsi.corpus.usages import Usages
from wsi.induction.tagger import UNASSIGNED, Leaf
from wsi.inventory.descriptions import describe


def leaf(pos, kind="sense", phrase=""):
    return Leaf(kind, pos, phrase, 0, 0, 0)


def usages_of(corpus, word):
    [found] = find(corpus, as_targets(word))
    return Usages(corpus, word, found.first, found.last)


def described(word, groups, leaves=None, language="en", unassigned=(), **options):
    """Describe a sense for each group of documents."""
    texts = [text for group in [*groups, unassigned] for text in group]
    corpus = wsi.Corpus.open(pl.DataFrame({"text": texts}), language=language)
    usages = usages_of(corpus, word)
    sizes = [*map(len, groups), len(unassigned)]
    rows = np.vstack([np.eye(len(groups)), UNASSIGNED * np.eye(len(groups))[0]])
    probabilities = np.repeat(rows, sizes, axis=0)[usages.documents]
    return describe(usages, probabilities, np.zeros(len(usages), bool), leaves=leaves, **options)


def links(sense):
    return {(pattern.relation, pattern.word): pattern.text for pattern in sense.patterns}


RIVER = [
    "We walked along the river bank for an hour.",
    "The children sat on the river bank and watched the boats.",
    "A heron was standing on the river bank in the rain.",
]
MONEY = [
    "The central bank raised its rates again in the spring.",
    "Last year the central bank raised the price of money.",
    "She opened a bank account for her daughter.",
    "He has a bank account with very little money in it.",
    "They asked the central bank for a large loan.",
]
LAWS = [
    "You must never break the law in this country.",
    "He broke the law and went to prison.",
    "They broke two old laws without knowing it.",
    "The law was broken on the very first day.",
]
FIRES = [
    "A fire broke out in the kitchen last night.",
    "Another fire broke out at the old mill.",
    "When the fire broke out, everyone was asleep.",
]


def test_nouns_get_their_modifiers_verbs_and_prepositions():
    river, money = described("bank", [RIVER, MONEY], [leaf("n")] * 2)
    assert (river.label, money.label) == ("river bank", "central bank")
    assert links(river) == {
        ("modifier", "river"): "river bank",
        ("preposition", "on"): "on the river bank",
    }
    assert links(money) == {
        ("modifier", "central"): "central bank",
        ("modifies", "account"): "bank account",
        ("subject of", "raise"): "bank raised",
    }
    assert [pattern.count for pattern in river.patterns] == [3, 2]


def test_a_verb_is_quoted_in_its_dictionary_form_and_an_expression_whole():
    leaves = [leaf("v"), leaf("v", "expression", "break out")]
    law, fire = described("break", [LAWS, FIRES], leaves)
    assert law.label == "break the law" and law.patterns[0].count == 4
    assert (fire.kind, fire.pos, fire.label) == ("expression", "v", "break out")
    assert links(fire) == {("subject", "fire"): "fire broke out"}


def test_unassigned_usages_shape_no_sense():
    [river] = described("bank", [RIVER], [leaf("n")], unassigned=MONEY)
    assert river.share == 3 / 8 and "central" not in river.keywords
    assert {pattern.word for pattern in river.patterns} == {"river", "on"}


def test_one_document_makes_no_pattern_and_no_leading_keyword():
    article = " ".join(f"Then Zorblax saw the mossy bank {n} times." for n in range(6))
    others = [f"On day {n} we fished from the river bank." for n in range(6)]
    river, _ = described("bank", [[article, *others], MONEY], [leaf("n")] * 2)
    assert "mossy" not in [pattern.word for pattern in river.patterns]
    assert "Zorblax" not in river.keywords[:4]


def test_labels_differ_and_fall_back_on_keywords():
    twins = described("bank", [RIVER] * 4, [leaf("n")] * 4, taken=["bank"])
    assert len({"bank", *(sense.label for sense in twins)}) == 5
    shore, _ = described("bank", [["The bank was muddy."], MONEY], [leaf("n")] * 2)
    assert shore.label == "bank (muddy)"


@pytest.mark.parametrize(
    ("names", "label"),
    [
        (["West Bank"] * 3 + ["Tony Bank"], "West Bank"),
        (["Bank of England"] * 2 + ["West Bank"] * 2 + ["Tony Bank"], "Bank of England, West Bank"),
        (
            [f"{n} Bank" for n in ["Tony", "Tony", "Mary", "Paul", "John", "Anna", "Jane"]],
            "Tony Bank, and other names",
        ),
        (["Bank"] * 3, "Bank (tourist)"),
    ],
)
def test_a_name_is_labelled_by_its_full_form(names, label):
    texts = [f"The tourists were with {name} then." for name in names]
    found, _ = described("bank", [texts, MONEY], [leaf("n", "name"), leaf("n")])
    assert sorted(found.label.split(", ")) == sorted(label.split(", "))


def test_a_name_that_one_long_article_leaves_bare_stays_bare():
    article = " ".join(f"The priests of Apollo sang {n} hymns." for n in range(30))
    rest = [f"They knew Apollo {name} well." for name in ("Maponus", "Grannus", "Belenus")]
    god, _ = described("apollo", [[article, *rest], ["It was Apollo 8."]], [leaf("n", "name")] * 2)
    assert god.label.startswith("Apollo (")


def test_examples_are_whole_sentences_without_markup():
    poor = [
        "The river bank and the river boats and the herons in the rain",
        "The river bank of the boats is formula_12 in the rain for an hour.",
        "On the river bank <br> the children watched the boats in the rain.",
        "On the {{river bank}} the children watched the boats in the rain.",
        "On the river bank " + "the children watched the boats and " * 7 + "it rained.",
    ]
    river, _ = described("bank", [[*poor, *RIVER], MONEY], [leaf("n")] * 2)
    assert {e.left + e.target + e.right for e in river.examples} == set(RIVER)


def test_without_tags_patterns_are_the_neighbours():
    texts = [f"Ayer el viejo banco de madera tenía {n} patas." for n in range(3)]
    [sense] = described("banco", [texts], language="es")
    assert links(sense) == {
        ("before", "viejo"): "viejo banco",
        ("after", "madera"): "banco de madera",
    }


def test_a_parse_finds_what_word_order_would_not(tmp_path):
    rows = [
        ("Den", "der", "DET", 2, "det"),
        ("Vertrag", "Vertrag", "NOUN", 5, "obj"),
        ("will", "wollen", "AUX", 5, "aux"),
        ("Anna", "Anna", "PROPN", 5, "nsubj"),
        ("brechen", "brechen", "VERB", 0, "root"),
    ]
    sentence = "".join(
        f"{n}\t{form}\t{lemma}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (form, lemma, tag, head, relation) in enumerate(rows, 1)
    )
    (tmp_path / "a.conllu").write_text(f"{sentence}\n" * 2, "utf-8")
    usages = usages_of(wsi.Corpus.open(tmp_path / "a.conllu", language="de"), "brechen")
    [sense] = describe(usages, np.ones((2, 1)), np.zeros(2, bool))
    assert links(sense) == {
        ("object", "Vertrag"): "Vertrag will Anna brechen",
        ("subject", "Anna"): "Anna brechen",
    }


@pytest.mark.parametrize("text", ["bank", "the bank.", "Bank of"])
def test_a_word_without_context_is_described(text):
    first, empty = described("bank", [[text], []], [leaf("n", "name"), leaf("n", "name")])
    assert first.label.lower() == "bank" and len(first.examples) == 1
    assert empty.label != first.label and not empty.examples
