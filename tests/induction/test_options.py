"""The number of senses that is asked for is delivered, or the user hears why not."""

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import wsi
from wsi.clustering.base import Clusterer
from wsi.induction.methods import METHODS

OF_CONTEXTS = ["default", "em", "agglomerative", "kmeans"]


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(planted)


def with_clusterer(corpus, clusterer, **options):
    return wsi.induce(corpus, "bank", method=wsi.ContextMethod(clusterer=clusterer), **options)


@pytest.mark.parametrize(
    "clusterer",
    [
        KMeans(2),
        GaussianMixture(covariance_type="spherical"),
        AgglomerativeClustering(None, distance_threshold=3),
        make_pipeline(PCA(5), KMeans(2)),
    ],
)
def test_a_users_estimator_is_told_the_number(corpus, clusterer):
    before = repr(clusterer)
    assert len(with_clusterer(corpus, clusterer, senses=4)["bank"]) == 4
    assert repr(clusterer) == before


@pytest.mark.parametrize("clusterer", [DBSCAN(100), lambda vectors: np.zeros(len(vectors), int)])
def test_a_clusterer_that_cannot_be_told_the_number_is_refused(corpus, clusterer):
    with pytest.raises(wsi.WsiError, match="cannot be told to find 4 senses, and found 1"):
        with_clusterer(corpus, clusterer, senses=4)


def test_the_seed_reaches_a_users_estimator(corpus):
    first, again, other = (
        with_clusterer(corpus, KMeans(9), seed=seed).usages["sense"].to_list() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_more_than_five_hundred_senses(sentences):
    assert len(wsi.induce(sentences("river", 600, "bank"), "bank", senses=520)["bank"]) == 520


def test_clusters_that_were_emptied_are_made_up_for(corpus):
    class TwoAtMost(Clusterer):
        def _cluster(self, vectors, background):
            return np.arange(len(vectors)) % 2

    usages = with_clusterer(corpus, TwoAtMost(), senses=4).usages
    assert usages["sense"].n_unique() == 4
    assert usages.group_by("sense").agg(pl.col("topic").n_unique())["topic"].to_list() == [1] * 4


@pytest.mark.parametrize("method", METHODS)
def test_the_number_is_delivered_or_explained(method, corpus, caplog):
    found = len(wsi.induce(corpus, "bank", method=method, senses=50, sample=60)["bank"])
    if method in (*OF_CONTEXTS, "substitutes", "embeddings"):
        assert found == 50 and "Could not" not in caplog.text
    else:
        assert f"Could not find 50 senses for 1 word: bank (found {found}). Th" in caplog.text


def test_too_few_usages_are_reported_from_the_cache_too(sentences, tmp_path, caplog):
    (tmp_path / "a.txt").write_text("\n\n".join(sentences("river", 12, "bank")))
    for _ in range(2):
        caplog.clear()
        wsi.induce(tmp_path / "a.txt", "bank", senses=1000)
        assert "1,000 senses for 1 word: bank (found 12). Each sense needs a usage" in caplog.text


def test_an_evaluation_reports_the_number_too(sentences, tmp_path, caplog):
    table = {"word": "bank", "context": sentences("river", 8, "bank"), "sense": [*"ab"] * 4}
    pl.DataFrame(table).write_csv(tmp_path / "own.csv")
    wsi.evaluate(tmp_path / "own.csv", senses=20)
    assert "Could not find 20 senses for 1 word: bank (found 8)" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": wsi.ContextMethod(clusterer=KMeans(2))}, "Your clusterer decides"),
        ({"method": "mcl", "settings": {"merge": False}}, "merge=true"),
        ({"senses": 2}, "The number that was asked for"),
    ],
)
def test_a_granularity_without_effect_is_reported(corpus, options, cause, caplog):
    wsi.induce(corpus, "bank", granularity="coarse")
    assert "granularity" not in caplog.text
    wsi.induce(corpus, "bank", granularity="coarse", **options)
    assert "granularity 'coarse' did not set" in caplog.text and cause in caplog.text
