from collections import Counter

import numpy as np
import pytest

import wsi
from wsi.corpus.search import find
from wsi.corpus.usages import DISTANCES, OFFSETS, Usages
from wsi.vectors.cooccurrence import Cooccurrence, Occurrences, lsa, ppmi
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.second_order import SecondOrder
from wsi.vectors.space import unit


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(planted)


def test_counts_equal_brute_force(corpus, planted):
    names = corpus.vocabulary.words["word"].to_list()
    words, weights = np.arange(len(names)), np.array([1, 2, 0, 3, 4])
    expected = Counter()
    for record in planted:
        text = record["text"].replace(".", " .").split()
        text = [corpus.language.lemma(token).lower() for token in text]
        for at, word in enumerate(text):
            for offset in (-2, -1, 1, 2):
                if 0 <= at + offset < len(text):
                    expected[word, offset, text[at + offset]] += weights[offset + 2]
    brute = np.array([[[expected[a, o, b] for b in names] for o in (-2, -1, 1, 2)] for a in names])
    occurrences = Occurrences.of(corpus, words, most=10**6)
    assert np.array_equal(Cooccurrence(occurrences, words, weights).counts(), brute.sum(axis=1))
    by_place = Cooccurrence(occurrences, words, weights, positional=True).counts()
    assert np.array_equal(by_place, brute.reshape(len(names), -1))


def test_capped_occurrences_span_the_corpus(corpus):
    found = Occurrences.of(corpus, np.array([0]), most=10)
    assert set(corpus.words_at(found.positions)) == {0}
    assert np.histogram(found.positions, 3, (0, len(corpus.arrays["tokens"])))[0].min() >= 2


def test_ppmi_worked_example():
    # P(c|w) = 3/4 against P(c) = 1/2 gives log 1.5; 1/4 against 1/2 is negative, so zero.
    found = ppmi(np.array([[3, 1], [0, 0]], np.float32), np.array([4, 4]), smoothing=1)
    assert found == pytest.approx(np.array([[np.log(1.5), 0], [0, 0]]))


def test_lsa_equals_an_exact_svd(corpus):
    words = np.arange(len(corpus.vocabulary.words))
    matrix = Cooccurrence(Occurrences.of(corpus, words, most=999), words, np.ones(11))
    left, strengths, _ = np.linalg.svd(matrix.ppmi())
    found, exact = lsa(matrix, 4), left[:, :4] * np.sqrt(strengths[:4])
    assert found @ found.T == pytest.approx(exact @ exact.T, abs=0.01)


def vector_file(path, topics, binary=False, header=True):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(4)
    for row, words in zip(np.eye(4), topics.values(), strict=True):
        vectors.add_vectors(words, row + np.random.default_rng(0).normal(0, 0.1, (len(words), 4)))
    vectors.save_word2vec_format(path, binary=binary, write_header=header)
    return str(path)


@pytest.mark.parametrize(
    "kind", ["lsa", "ppmi", "counts", "word2vec", "a.vec", "a.bin", "glove.gz"]
)
def test_every_kind_of_space_finds_the_senses(kind, corpus, topics, tmp_path):
    if "." in kind:
        kind = vector_file(tmp_path / kind, topics, binary="bin" in kind, header="a." in kind)
    usages = wsi.induce(corpus, "bank", space=wsi.SpaceSettings(vectors=kind)).usages
    assert set(usages.select("topic", "sense").rows()) == {("river", "bank.1"), ("money", "bank.2")}


@pytest.mark.parametrize(
    ("content", "message"), [("river 1 2\nmoney 1\n", "line 2"), ("Fluss 1 2\n", "no word")]
)
def test_bad_vector_files(content, message, corpus, tmp_path):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(wsi.WsiError, match=message):
        wsi.WordSpace.of(corpus, wsi.SpaceSettings(vectors=str(tmp_path / "a.txt")))


def test_a_background_links_contexts_that_share_no_word(corpus, topics):
    pairs = [topics[topic][n : n + 2] for topic in ("river", "money") for n in range(0, 20, 2)]
    texts = [f"{first} bank {second}" for first, second in pairs]
    senses = wsi.induce(texts, "bank", background=corpus, senses=2).usages["sense"].to_list()
    assert senses == [senses[0]] * 10 + [senses[-1]] * 10 and senses[0] != senses[-1]


def test_a_cached_space_follows_its_corpus(tmp_path):
    for word in ("heron", "otter"):
        (tmp_path / "a.txt").write_text(f"the {word} swims")
        assert word in wsi.WordSpace.of(wsi.Corpus.open(tmp_path)).words


def fitted(corpus, **settings):
    [found] = find(corpus, [wsi.Target("bank")])
    usages = Usages(corpus, "bank", found.first, found.last)
    encoder = FirstOrder(**settings).fit(usages, None)
    return encoder, encoder.encode(usages, None)


def test_first_order_features_by_frequency_and_association():
    texts = ["time flies, the bank loan"] * 2 + ["time at a bank"] + ["time goes on"] * 99
    corpus = wsi.Corpus.open(texts)
    assert fitted(corpus, features="topical", select="frequency", size=1)[0].names == ("time",)
    assert set(fitted(corpus, features="topical", size=2)[0].names) == {"fly", "loan"}
    encoder, vectors = fitted(corpus, features="positional")
    assert set(encoder.names) == {"-2 ,", "-1 the", "+1 loan"}
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 0])
    with pytest.raises(wsi.WsiError, match="need a parse"):
        fitted(corpus, features="syntactic")


def test_syntactic_features(tmp_path):
    rows = ["1 Rob rob VERB _ _ 0 root _ _", "2 big big ADJ _ _ 3 amod _ _"]
    rows += ["3 banks bank NOUN _ _ 1 obj _ _", ""]
    (tmp_path / "a.conllu").write_text("\n".join(rows * 2).replace(" ", "\t"))
    encoder, _ = fitted(wsi.Corpus.open(tmp_path), features="syntactic")
    assert set(encoder.names) == {"obj-of rob", "amod big"}


def test_a_second_order_vector_is_the_weighted_sum_that_its_settings_describe(planted):
    corpus = wsi.Corpus.open(planted)
    [found] = find(corpus, [wsi.Target("bank")])
    usages, space = Usages(corpus, "bank", found.first, found.last), wsi.WordSpace.of(corpus)
    encoder = SecondOrder(reach=9, focus=2, neighbours=0.5, form=0.3).fit(usages, lambda: space)
    rows = corpus.vocabulary.indices_in(space.words)[usages.context]
    importance = space.rarity * np.exp(2 * space.topics @ encoder.centre)
    importance[encoder.collocates] *= 1 + encoder.association

    def view(vectors, weights):
        return unit((vectors[rows] * weights[..., None]).sum(axis=1))

    near = np.sqrt(space.rarity[rows]) / DISTANCES * (DISTANCES <= 6)
    views = [
        view(space.topics, importance[rows] / np.sqrt(DISTANCES) * (DISTANCES <= 9)),
        *(0.5 * view(space.roles, near * side) for side in (OFFSETS < 0, OFFSETS > 0)),
        np.full((len(usages), 1), 0.3),
    ]
    assert encoder.encode(usages, lambda: space) == pytest.approx(unit(np.hstack(views)), abs=1e-5)
