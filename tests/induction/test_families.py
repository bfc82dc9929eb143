"""What the word-clustering and graph methods do beyond the common contract."""

import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

import wsi
from wsi.corpus.search import find
from wsi.corpus.usages import Usages
from wsi.evaluation.pseudowords import balanced_accuracy, mix
from wsi.induction.contexts import with_background
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import METHODS, get_method
from wsi.vectors.space import LazySpace

NAMES = ["lin", "cbc", "triplets", "hyperlex", "pagerank", "mcl", "whispers"]
VOTES = [(name, {"spread": False}) for name in NAMES[2:]]
NEIGHBOURS = [(name, {"graph": "neighbours"}) for name in ("mcl", "whispers")]
every_method = pytest.mark.parametrize("method", NAMES)


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(planted)


@pytest.fixture(scope="module")
def sample():
    return wsi.Corpus.sample()


def usages_of(corpus, word):
    [found] = find(corpus, [wsi.Target(word)])
    return Usages(corpus, word, found.first, found.last)


def task_on(corpus):
    return Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), 1), background=corpus)


@pytest.mark.parametrize(("method", "settings"), VOTES + NEIGHBOURS)
def test_a_vocabulary_smaller_than_the_graph_gives_the_senses(method, settings, corpus, tmp_path):
    inventory = wsi.induce(corpus, "bank", method=method, settings=settings)
    assert [sense.share for sense in inventory["bank"]] == pytest.approx([0.6, 0.4], abs=0.02)
    loaded = wsi.load(inventory.save(tmp_path / "run"))
    tagged = loaded.tag(["Cash for the bank's teller.", "An otter on the bank.", "A bank."])
    assert tagged["sense"].to_list() == ["bank.2", "bank.1", "bank.1"]
    assert tagged["probability"][2] == pytest.approx(0.6, abs=0.02)
    graph = loaded.graph("bank")
    assert (graph.nodes["trout"]["sense"], graph.nodes["cash"]["sense"]) == ("bank.1", "bank.2")


@pytest.mark.parametrize("method", METHODS)
def test_methods_and_taggers_reach_other_processes(method, corpus):
    usages, task = usages_of(corpus, "bank")[::5], task_on(corpus)
    tagger = pickle.loads(pickle.dumps(METHODS[method])).fit(usages, task).tagger
    copy = pickle.loads(pickle.dumps(tagger))
    np.testing.assert_array_equal(copy.tag(usages, task.space), tagger.tag(usages, task.space))


def test_look_ups_do_not_keep_a_corpus_alive(planted):
    corpus = wsi.Corpus.open(planted[::3])
    for method in ("lin", "mcl"):
        METHODS[method].fit(usages_of(corpus, "bank"), task_on(corpus))
    references = weakref.ref(corpus), weakref.ref(corpus.vocabulary)
    del corpus
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_usages_without_a_vote_are_counted(planted):
    texts = [record["text"] for record in planted] + [f"The bank of{' the' * n}." for n in range(7)]
    entry = wsi.induce(texts, "bank", method="mcl", settings={"spread": False})["bank"]
    assert entry.without_evidence == 7
    assert "without evidence" in entry.summary


@every_method
def test_the_sample_has_the_god_and_the_space_programme(method, sample):
    inventory = wsi.induce(sample, "apollo", method=method)
    tagged = inventory.tag(
        ["The temple of Apollo, god of the oracle.", "The Apollo crew flew a lunar mission."]
    )
    assert tagged["sense"].n_unique() == 2
    assert len(inventory["apollo"]) <= 5


@every_method
def test_finer_granularity_gives_more_senses(method, sample):
    words = ["court", "plant", "apollo", "state", "play"]
    coarse, fine = (
        sum(map(len, wsi.induce(sample, words, method=method, granularity=granularity).values()))
        for granularity in ("coarse", "fine")
    )
    assert coarse < fine


@pytest.mark.parametrize(
    ("method", "paper"), [(name, paper) for name in NAMES for paper in METHODS[name].papers]
)
def test_a_papers_settings_go_by_name(method, paper):
    chosen = get_method(method, {"paper": paper, "enough": "7"})
    assert chosen == replace(METHODS[method], **METHODS[method].papers[paper], enough=7)
    assert not chosen.merge


def test_veronis_settings_find_the_planted_hubs(corpus, topics):
    river, money = wsi.induce(corpus, "bank", method="hyperlex", settings={"paper": "veronis"})[
        "bank"
    ]
    assert river.keywords[0] in topics["river"] and money.keywords[0] in topics["money"]


@pytest.mark.parametrize(
    ("method", "setting", "message"),
    [
        ("hyperlex", {"paper": "lin"}, "Choose from: veronis, agirre"),
        ("mcl", {"inflation": 1}, "above 1"),
        ("mcl", {"graph": "coordination"}, "needs a parse"),
        ("whispers", {"graph": "social"}, "Choose from: cooccurrence"),
        ("pagerank", {"damping": 1}, "between 0 and 1"),
        ("cbc", {"top": 1}, "between 2 and 100"),
        ("lin", {"similarity": "dice"}, "Choose from: lin, cosine"),
        ("triplets", {"overlap": 80}, "overlap is a share"),
        ("agglomerative", {"smallest": 5}, "smallest is a share"),
        ("embeddings", {"model_usages": 1}, "2 or more"),
        ("default", {"encoder": "votes"}, "no encoder"),
    ],
)
def test_a_wrong_setting_is_explained(method, setting, message, corpus):
    with pytest.raises(wsi.WsiError, match=message):
        wsi.induce(corpus, "bank", method=method, settings=setting)


@every_method
def test_a_pseudowords_name_and_parts_are_not_used(method, corpus):
    trial = mix("50/50", usages_of(corpus, "otter"), usages_of(corpus, "garlic"))
    fit = fit_word(METHODS[method], trial.usages, task_on(corpus))
    renamed = fit_word(METHODS[method], replace(trial.usages, word="bank"), task_on(corpus))
    assert np.array_equal(fit.probabilities, renamed.probabilities)
    assert not {"otter", "garlic"} & set(fit.evidence.nodes)
    assert balanced_accuracy(trial.truth, fit.labels()) > 0.95


@every_method
def test_few_usages_are_helped_by_the_background(method, corpus):
    texts = ["bank otter mud", "bank heron reed", "bank canoe trout", "bank willow marsh"]
    texts += ["bank loan debt", "bank cash teller", "bank vault cheque"]
    inventory = wsi.induce(texts, "bank", method=method, background=corpus)
    assert inventory.usages["sense"].to_list() == ["bank.1"] * 4 + ["bank.2"] * 3


def test_the_background_only_fills_up(corpus):
    few = replace(usages_of(wsi.Corpus.open(["a bank", "my bank"]), "bank"), word="bank.n")
    assert [len(pool) for pool in with_background(few, task_on(corpus), 50)] == [2, 48]
    assert with_background(replace(few, is_pseudoword=True), task_on(corpus), 50)[1:] == []


@pytest.mark.parametrize(("method", "settings"), [("mcl", {"paper": "dorow"}), ("whispers", {})])
@pytest.mark.parametrize("chained", [False, True])
def test_coordinated_nouns_give_the_senses(method, settings, chained, topics, tmp_path):
    random, lines = np.random.default_rng(0), []
    for number in range(200):
        nouns = list(random.choice(topics["river" if number % 5 < 3 else "money"][:9], 4, False))
        nouns[number % 4] = "bank" if number < 100 else nouns[number % 4]
        for n, noun in enumerate(nouns):
            link = f"{n if chained else 1}\tconj" if n else "0\troot"
            lines.append(f"{n + 1}\t{noun}\t{noun}\tNOUN\t_\t_\t{link}\t_\t_")
        lines += ["", f"# newdoc id = {number}"]
    (tmp_path / "lists.conllu").write_text("\n".join(lines))
    settings = settings | {"graph": "coordination"}
    entry = wsi.induce(tmp_path / "lists.conllu", "bank", method=method, settings=settings)["bank"]
    assert [set(s.keywords) for s in entry] == [set(topics[t][:9]) for t in ("river", "money")]


@pytest.mark.parametrize("method", ["hyperlex", "pagerank", "mcl", "whispers"])
def test_wikipedia_has_the_fish_and_the_planet(method, wikipedia):
    settings = {"spread": False}
    inventory = wsi.induce(wikipedia, ["bass", "mercury"], method=method, settings=settings)
    senses = inventory.tag(
        [
            "He plays bass guitar and drums in a jazz band.",
            "Anglers fish the lake for trout and largemouth bass.",
            "The planets Mercury and Venus orbit near the Sun.",
            "Mercury is a toxic liquid metal.",
        ]
    )["sense"]
    assert senses.n_unique() == 4


@pytest.fixture(scope="module")
def wikipedia(data):
    return wsi.Corpus.open(data / "wikipedia")
