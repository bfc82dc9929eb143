import runpy
from math import log
from pathlib import Path

import numpy as np
import pytest

from wsi import Corpus, Lexicon, Similarity, WsiError
from wsi.wordnet import similarity
from wsi.wordnet.similarity import JCN_OF_EQUALS, MEASURES

BANJO, GUITAR, GOOSE = "banjo%1:06:00::", "guitar%1:06:00::", "goose%1:05:00::"


def between(lexicon, measure, first, second, information=None):
    return Similarity(lexicon, measure, information)([first], [second]).item()


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        # They are leaves under "instrument", which is below the root and has 4 of the 16 nouns.
        ("path", 1 / 3),
        ("lch", -log(3 / (2 * 3))),
        ("wup", 2 * 2 / (3 + 3)),
        ("res", log(4)),
        ("jcn", 1 / (2 * log(16) - 2 * log(4))),
        ("lin", 2 * log(4) / (2 * log(16))),
        # instrument and concert; and from the hypernym's gloss, a phrase of four words.
        ("overlap", 1 + 1 + 4**2),
    ],
)
def test_worked_example(lexicon, measure, expected):
    assert between(lexicon, measure, BANJO, GUITAR) == pytest.approx(expected)


@pytest.mark.parametrize("measure", MEASURES)
def test_every_pair_has_a_finite_symmetric_answer_and_none_beats_itself(lexicon, measure):
    """The lexicon has all parts of speech, a satellite, a cycle, and roots."""
    size = len(lexicon.synsets)
    values = Similarity(lexicon, measure)(*np.indices((size, size)).reshape(2, -1))
    values = values.reshape(size, size)
    assert np.isfinite(values).all()
    assert (values >= 0).all()
    np.testing.assert_allclose(values, values.T)
    assert (values.diagonal() == values.max(axis=1)).all()
    if measure != "overlap":
        assert not values[np.not_equal.outer(lexicon.pos_of, lexicon.pos_of)].any()
    if measure in ("path", "wup", "lin"):
        assert (values.diagonal() == 1).all()


def test_a_cycle_is_walked_once(lexicon):
    assert between(lexicon, "path", "curb%2:41:00::", "check%2:41:00::") == 1 / 2


@pytest.fixture
def table(tmp_path):
    """Counts for the root, "instrument", "banjo" and "guitar"; none for the others."""
    file = tmp_path / "ic.dat"
    counts = {100: "80 ROOT", 110: 20, 111: 5, 112: 10}
    lines = [f"{n}{'n' if n < 116 else 'v'} {counts.get(n, 0)}" for n in range(100, 121)]
    file.write_text("\n".join(["wnver::x", *lines]))
    return file


def test_a_table_gives_information_content_and_zero_counts_give_zero(lexicon, table):
    information = similarity.ic_from_table(lexicon, table)
    assert between(lexicon, "jcn", BANJO, GUITAR, information) == pytest.approx(1 / log(4 * 2))
    for measure in ("res", "jcn", "lin"):
        assert between(lexicon, measure, BANJO, GOOSE, information) == 0
    assert between(lexicon, "jcn", GOOSE, GOOSE, information) == JCN_OF_EQUALS
    assert between(lexicon, "res", GOOSE, GOOSE, information) == 0


def test_a_table_for_another_copy_is_refused(make_wordnet, table, tmp_path):
    shifted = Lexicon.open(make_wordnet(tmp_path / "shifted", first_offset=105))
    with pytest.raises(WsiError, match=r"line 2: .* no synset 100n.*another copy"):
        similarity.ic_from_table(shifted, table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("100n many", "line 1: expected"),
        ("100n 3", "ROOT"),
        ("", "ROOT"),
        ("100n 80 ROOT\n110n 20", "cut off.* 2 of the 21"),
    ],
)
def test_a_bad_table_is_explained(lexicon, table, text, message):
    table.write_text(text)
    with pytest.raises(WsiError, match=message):
        similarity.ic_from_table(lexicon, table)


def test_frequent_senses_are_less_informative(lexicon):
    banjo, lender = lexicon.synsets_of([BANJO, "bank%1:14:00::"])
    corpus = Corpus.open(["The banjo is here."] * 9)
    assert similarity.ic_from_corpus(lexicon, corpus)[banjo] == pytest.approx(
        log((16 + 9) / (1 + 9))
    )
    assert similarity.ic_from_tag_counts(lexicon)[lender] == pytest.approx(
        log((16 + 25) / (2 + 20))
    )


def test_mistakes_are_explained(lexicon):
    with pytest.raises(WsiError, match="no measure"):
        Similarity(lexicon, "cosine")
    for first, message in [(["x%1"], "no sense key"), (np.array([99]), "0 to"), ([], "equally")]:
        with pytest.raises(WsiError, match=message):
            Similarity(lexicon)(first, [BANJO])


@pytest.mark.parametrize("pos", "nv")
def test_the_taxonomy_measures_equal_nltks(princeton, data, pos):
    pytest.importorskip("nltk")
    script = runpy.run_path(Path(__file__).parents[2] / "scripts/benchmark_similarity.py")
    table = data / "wordnet-ic/ic-bnc-resnik-add1.dat"
    pairs = script["seeded_pairs"](princeton, pos, 3000)
    theirs = script["with_nltk"](
        *script["open_nltk"](data / "wordnet-3.0", table), princeton, pairs
    )
    information, taxonomy = similarity.ic_from_table(princeton, table), princeton.taxonomy

    def above(synset):
        return taxonomy.ancestors[taxonomy.bounds[synset] : taxonomy.bounds[synset + 1]]

    is_edge_case = np.array([a in above(b) or b in above(a) for a, b in pairs.T])
    for measure in script["MEASURES"]:
        compared = ~(is_edge_case & (measure == "wup"))
        ours = Similarity(princeton, measure, information)(*pairs)
        np.testing.assert_allclose(ours[compared], theirs(measure)[compared], atol=1e-8)
