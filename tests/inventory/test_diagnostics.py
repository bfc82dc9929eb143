import math
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.neighbors import NearestCentroid

import wsi
from wsi.inventory import diagnostics
from wsi.vectors.space import unit


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(pl.DataFrame(planted))


def blobs(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(0, 0.08, (len(labels), 40))
    return diagnostics.reduced(unit(np.eye(40)[labels] + noise)), labels


def test_log_dice_agrees_with_counting_in_the_text(corpus, planted):
    inventory = wsi.induce(corpus, "bank")
    word = inventory.words["bank"]
    texts = [(re.findall(r"\w+", record["text"].lower()), record["topic"]) for record in planted]
    anywhere = Counter(token for tokens, _ in texts for token in tokens)
    own = [(t, t.index("bank")) for t, topic in texts if topic == "money" and "bank" in t]
    before, after = word.collocates(word.labels(inventory.usages), 1)
    for found, near in [(before, (-3, 0)), (after, (1, 4))]:
        counts = Counter(w for tokens, at in own for w in set(tokens[at + near[0] : at + near[1]]))
        assert len(found) == 6
        for collocate in found:
            dice = 2 * counts[collocate.word] / (len(own) + anywhere[collocate.word])
            assert collocate.log_dice == pytest.approx(14 + math.log2(dice))


@pytest.mark.parametrize("method", ["kmeans", "whispers"])
def test_real_senses_are_stable(corpus, method):
    found = wsi.induce(corpus, "bank", method=method, senses=2)
    assert min(found.words["bank"].diagnostics.stability) > 0.9


def test_a_forced_split_is_not_stable(corpus):
    word = wsi.induce(corpus, "banjo", senses=3).words["banjo"]
    assert min(word.diagnostics.stability) < 0.7 and max(word.diagnostics.stability) < 0.9


def test_a_rare_sense_can_be_stable():
    assert diagnostics.stability(*blobs([1960, 40]), 2).min() > 0.9


@pytest.mark.parametrize("sizes", [[50, 30], [80, 40, 10], [40] * 6])
def test_the_map_sets_senses_apart_but_invents_none(sizes):
    vectors, labels = blobs(sizes)

    def apart(labels):
        points = diagnostics.positions(vectors, labels)
        return NearestCentroid().fit(points, labels).score(points, labels)

    assert apart(labels) > 0.97 and apart(np.random.default_rng(0).permutation(labels)) < 0.8


def test_the_dendrogram_is_the_top_of_scipys_tree():
    vectors, _ = blobs([40, 30, 20])
    found, whole = diagnostics.dendrogram(vectors), linkage(vectors, "ward")
    clusters = fcluster(whole, len(found.branches), "maxclust")
    expected = {frozenset(np.flatnonzero(clusters == c).tolist()) for c in set(clusters)}
    assert set(map(frozenset, found.branches)) == expected
    assert [height for *_, height in found.merges] == pytest.approx(whole[-13:, 2], abs=1e-3)


@pytest.mark.parametrize("method", ["default", "hyperlex"])
@pytest.mark.parametrize("texts", [["Bank."], ["bank", "Banks!"], ["a bank of the river"] * 3])
def test_words_with_hardly_any_context(planted, texts, method, tmp_path):
    others = [record["text"] for record in planted if "bank" not in record["text"]]
    found = wsi.induce(texts + others, "bank", method=method, min_count=1)
    page = wsi.explore(wsi.load(found.save(tmp_path / "run")))
    assert '"id":"bank.1"' in page.html and ":NaN" not in page.html


def test_the_most_ambiguous_word_is_found(corpus):
    assert list(wsi.induce(corpus, top=1)) == ["bank"]
    first, _ = wsi.induce(corpus, ["banjo", "bank", "trout"], top=2)
    assert first == "bank"
