"""What every row of the table of methods must do."""

import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import wsi
from wsi.corpus.search import find
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import METHODS
from wsi.induction.tagger import labels_of
from wsi.vectors.space import LazySpace

every_method = pytest.mark.parametrize("method", METHODS)
every_real_method = pytest.mark.parametrize("method", [m for m in METHODS if m != "one-cluster"])

DEGENERATE = {
    "one usage": ["The bank raised its rates."],
    "two usages": ["The bank raised its rates.", "Reeds grew on the bank."],
    "identical contexts": ["The bank raised its rates."] * 40,
    "empty contexts": ["bank"] * 40,
    "some empty contexts": ["bank", "bank.", "the bank", "river bank mud", "cash bank loan"] * 3,
    "a tiny vocabulary": [f"{'mud ' * (n % 5)}bank{' cash' * (n // 5)}" for n in range(40)],
}


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(planted)


@every_real_method
def test_planted_senses_are_found(method, corpus, topics):
    inventory = wsi.induce(corpus, "bank", method=method)
    assert adjusted_rand_score(inventory.usages["topic"], inventory.usages["sense"]) > 0.9
    river, money = inventory["bank"].senses
    assert (river.share, money.share) == pytest.approx((0.6, 0.4), abs=0.03)
    if method == "substitutes":  # Its keywords are the model's words, not the text's.
        for sense, own, other in ((river, "river", "money"), (money, "money", "river")):
            assert len(set(sense.keywords) & set(topics[own])) >= 3
            assert not set(sense.keywords) & set(topics[other])
        return
    assert river.keywords and set(river.keywords) <= set(topics["river"])
    assert money.keywords and set(money.keywords) <= set(topics["money"])


@every_real_method
def test_new_text_gets_the_planted_senses(method, corpus, sentences):
    inventory = wsi.induce(corpus, "bank", method=method)
    for topic, sense in (("river", "bank.1"), ("money", "bank.2")):
        assert (inventory.tag(sentences(topic, 20, "bank", seed=99))["sense"] == sense).sum() >= 19


@every_real_method
def test_the_number_of_senses_can_be_set(method, corpus):
    assert len(wsi.induce(corpus, "bank", method=method, senses=1)["bank"]) == 1
    assert len(wsi.induce(corpus, "bank", method=method, senses=2)["bank"]) == 2


@every_method
def test_the_seed_decides_and_not_the_workers(method, planted):
    first, second = (
        wsi.induce(planted, ["bank", "banjo"], method=method, sample=80, seed=7, jobs=jobs)
        for jobs in (1, 3)
    )
    assert first.as_json() == second.as_json()
    assert_frame_equal(first.usages, second.usages, check_exact=True)


@every_method
def test_saving_and_loading_changes_no_tag(method, corpus, sentences, tmp_path):
    inventory = wsi.induce(corpus, ["bank", "banjo"], method=method)
    loaded = wsi.load(inventory.save(tmp_path / "run").rename(tmp_path / "moved"))
    text = [*sentences("river", 9, "bank", 5), *sentences("food", 9, "banks", 5), "A banjo."]
    assert loaded.as_json() == inventory.as_json()
    assert_frame_equal(loaded.usages, inventory.usages)
    assert_frame_equal(loaded.tag(text), inventory.tag(text), check_exact=True)


@every_method
@pytest.mark.parametrize("senses", [None, 3])
@pytest.mark.parametrize("case", ["planted", *DEGENERATE])
def test_probabilities_sum_to_one(method, case, senses, corpus):
    corpus = wsi.Corpus.open(DEGENERATE.get(case, corpus))
    [found] = find(corpus, [wsi.Target("bank")])
    usages = Usages(corpus, "bank", found.first, found.last)
    space = LazySpace(corpus, corpus, wsi.SpaceSettings(), 1)
    fit = fit_word(METHODS[method], usages, Task(space=space, background=corpus, senses=senses))
    for probabilities in (fit.probabilities, fit.tree.tag(usages, space)):
        assert probabilities.shape == (len(usages), len(fit.tree.leaves))
        assert probabilities.min() >= 0
        is_assigned = labels_of(probabilities) >= 0
        assert is_assigned.mean() > 0.6
        assert probabilities[is_assigned].sum(axis=1) == pytest.approx(1)


@every_method
@pytest.mark.parametrize("case", ["one usage", "identical contexts", "empty contexts"])
def test_nothing_to_tell_apart_is_one_sense(method, case, tmp_path):
    inventory = wsi.induce(DEGENERATE[case], "bank", method=method, min_count=1)
    [sense] = wsi.load(inventory.save(tmp_path / "run"))["bank"]
    assert (sense.share, sense.examples[0].target) == (1, "bank")


@every_method
def test_a_usage_without_evidence_gets_the_priors(method, corpus):
    inventory = wsi.induce(corpus, "bank", method=method)
    [usage] = inventory.tag("bank").to_dicts()
    assert usage["sense"] == "bank.1"
    assert usage["probability"] == pytest.approx(inventory["bank"][0].share, abs=0.03)
