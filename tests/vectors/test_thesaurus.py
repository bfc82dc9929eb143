from collections import Counter
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2_contingency

import wsi
from wsi.corpus.search import find
from wsi.corpus.usages import Usages
from wsi.vectors.collocations import collocations, log_likelihood
from wsi.vectors.thesaurus import Thesaurus, is_among_best

VERBS, ADJECTIVES = ["drink", "pour", "drive", "wash", "sell"], ["cold", "sour", "fast", "red"]
NOUNS = ["beer", "wine", "milk", "car", "truck", "bus"]


@pytest.fixture(scope="module")
def clauses():
    random = np.random.default_rng(0)
    return [tuple(str(random.choice(w)) for w in (VERBS, ADJECTIVES, NOUNS)) for _ in range(90)]


@pytest.fixture(scope="module", params=["parsed", "plain"])
def corpus_and_triples(request, clauses, tmp_path_factory):
    triples = Counter()
    if request.param == "plain":
        for verb, adjective, noun in clauses:
            triples.update([(verb, "before", "the"), (verb, "soon-before", adjective)])
            triples.update([(adjective, "after", "the"), (adjective, "soon-after", verb)])
            triples.update([(adjective, "before", noun), (noun, "after", adjective)])
        return wsi.Corpus.open([f"{v} the {a} {n}" for v, a, n in clauses]), triples
    lines = []
    for verb, adjective, noun in clauses:
        words = [(verb, "VERB", 0, "root"), (adjective, "ADJ", 3, "amod"), (noun, "NOUN", 1, "obj")]
        for n, (word, tag, head, relation) in enumerate(words, 1):
            lines.append(f"{n}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
        triples.update([(verb, "obj", noun), (noun, "obj-of", verb)])
        triples.update([(noun, "amod", adjective), (adjective, "amod-of", noun)])
    file = tmp_path_factory.mktemp("parsed") / "clauses.conllu"
    file.write_text("\n".join(lines))
    return wsi.Corpus.open(file), triples


def brute_force(triples, measure):
    def count(*pattern):
        matches = (
            t for t in triples if all(p in ("*", x) for p, x in zip(pattern, t, strict=True))
        )
        return sum(triples[t] for t in matches)

    vectors = {word: {} for word, _, _ in triples}
    for (w, r, x), f in triples.items():
        if measure == "lin":
            weight = log(f * count("*", r, "*") / count(w, r, "*") / count("*", r, x))
        else:
            totals = count(w, "*", "*"), count("*", r, x)
            discount = f / (f + 1) * min(totals) / (min(totals) + 1)
            weight = discount * log(f * triples.total() / totals[0] / totals[1])
        if weight > 1e-7:
            vectors[w][r, x] = weight

    def similarity(a, b):
        if not (shared := a.keys() & b.keys()):
            return 0
        if measure == "lin":
            return sum(a[f] + b[f] for f in shared) / (sum(a.values()) + sum(b.values()))
        lengths = sqrt(sum(x * x for x in a.values()) * sum(x * x for x in b.values()))
        return sum(a[f] * b[f] for f in shared) / lengths

    return {
        w: {x: s for x, b in vectors.items() if x != w and (s := similarity(a, b))}
        for w, a in vectors.items()
    }


@pytest.mark.parametrize("measure", ["lin", "cosine"])
def test_neighbours_agree_with_brute_force(corpus_and_triples, measure):
    corpus, triples = corpus_and_triples
    thesaurus, expected = Thesaurus.of(corpus, measure=measure), brute_force(triples, measure)
    assert sum(map(len, expected.values())) > 30
    between = thesaurus.index.between(np.arange(len(thesaurus.words)))
    for word, similar in expected.items():
        for asked in (50, 200):  # Both are more than there are; only the first are stored.
            found = thesaurus.neighbours(word, asked)
            assert dict(found) == pytest.approx(similar, rel=1e-3)
            assert found == sorted(found, key=lambda pair: -pair[1])
        in_table = {x: between[thesaurus.row(word), thesaurus.row(x)] for x in similar}
        assert in_table == pytest.approx(similar, rel=1e-3)


def test_usages_from_another_corpus_get_the_same_vector(clauses):
    texts = [f"{v} the {a} {n}" for v, a, n in clauses]
    thesaurus = Thesaurus.of(wsi.Corpus.open(texts))
    other = wsi.Corpus.open([t.replace("cold", "zzz") for t in texts if "cold" in t])
    [found] = find(other, [wsi.Target("zzz")])
    vector = thesaurus.vector(Usages(other, "zzz", found.first, found.last)).toarray()
    assert vector.any()
    assert vector == pytest.approx(thesaurus.weights[[thesaurus.row("cold")]].toarray())


def test_the_best_few_are_those_of_the_full_table():
    thesaurus = Thesaurus.of(wsi.Corpus.sample(), words=1100)
    table = thesaurus.index.between(np.arange(1100))
    np.fill_diagonal(table, 0)
    assert thesaurus.arrays["scores"] == pytest.approx(-np.sort(-table)[:, :100], abs=1e-5)
    assert "appeal" in dict(thesaurus.neighbours("Court", 3))
    assert thesaurus.neighbours("xyzzy") == []


def test_it_is_built_once_and_whatever_the_workers(planted, tmp_path, caplog):
    caplog.set_level("INFO", "wsi")
    index = wsi.Corpus.open(planted, index=tmp_path / "index").folder
    first, second = (Thesaurus.of(wsi.Corpus.open(index), jobs=1) for _ in range(2))
    assert caplog.text.count("Building the thesaurus") == 1
    third = Thesaurus.of(wsi.Corpus.open(planted), jobs=3)
    assert first.neighbours("loan") == second.neighbours("loan") == third.neighbours("loan") != []


@pytest.mark.parametrize("texts", [["the of and"], ["bank"] * 5])
def test_a_corpus_without_features_has_no_neighbours(texts):
    assert Thesaurus.of(wsi.Corpus.open(texts)).neighbours("bank", 200) == []


@given(st.lists(st.integers(-2, 9), min_size=1, max_size=40), st.integers(0, 45))
def test_pruning_keeps_the_largest_and_the_first_of_equals(values, number):
    merit = np.array(values, float)
    expected = [at for at in np.argsort(-merit, kind="stable")[:number] if merit[at] > 0]
    kept = is_among_best(sparse.csr_array(np.ones((1, len(merit)))), merit, number)
    assert np.flatnonzero(kept).tolist() == sorted(expected)


def test_log_likelihood_is_scipys_g_test():
    expected = chi2_contingency([[12, 18], [28, 942]], False, "log-likelihood").statistic
    assert log_likelihood([12, 1], [30, 30], [40, 40], 1000) == pytest.approx([expected, 0])


def test_collocates_share_a_sentence(planted, topics):
    corpus = wsi.Corpus.open([" ".join(r["text"] for r in planted[n::400]) for n in range(400)])
    words = corpus.vocabulary.words["word"]
    best = collocations(corpus, 10)[[words.index_of("otter")]].indices
    assert len(best) == 10
    assert set(words.gather(best)) <= set(topics["river"])
