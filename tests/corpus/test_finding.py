"""The compiled loops, against the plainest Python that says the same."""

import pickle
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi.corpus import search
from wsi.corpus.search import BackgroundUsages, Finder, find
from wsi.corpus.targets import frequent_words
from wsi.corpus.usages import Usages, is_repeat

WORDS = st.sampled_from(["oak", "Oak", "oaks", "elm", "the"])
LINES = st.lists(st.lists(WORDS, min_size=1, max_size=8), min_size=1, max_size=6)
PHRASES = st.lists(st.sampled_from(["oak", "elm", "the"]), min_size=1, max_size=3).map(" ".join)


def occurrences(lines, phrase, excluded):
    parts, start = phrase.split(), 0
    for line in lines:
        for at in range(len(line)):
            written = line[at : at + len(parts)]
            lemmas = [word.lower().removesuffix("s") for word in written]
            if lemmas == parts and " ".join(written).lower() not in excluded:
                yield start + at, start + at + len(parts) - 1, " ".join(written)
        start += len(line)


@given(
    LINES, st.lists(PHRASES, min_size=1, max_size=4), st.sampled_from([(), ("oaks", "the oaks")])
)
def test_targets_are_found_as_a_reader_would_find_them(lines, phrases, excluded):
    corpus = wsi.Corpus.open([" ".join(line) for line in lines])
    targets = [wsi.Target(phrase, exclude=excluded) for phrase in phrases]
    samples = find(corpus, targets, most=2, seed=5)
    for phrase, found, few in zip(phrases, find(corpus, targets), samples, strict=True):
        expected = list(occurrences(lines, phrase, excluded))
        assert list(zip(found.first, found.last, strict=True)) == [row[:2] for row in expected]
        assert found.forms == few.forms == Counter(row[2] for row in expected)
        drawn = Usages(corpus, phrase, found.first, found.last).sample(2, 5)
        assert (list(few.first), list(few.last)) == (list(drawn.first), list(drawn.last))

    finder = Finder(corpus, targets)
    by_shard = np.hstack([finder.within(shard) for shard in corpus.shards(3)])
    assert np.array_equal(by_shard, finder.within(*corpus.shards()))


def test_what_counts_as_a_repeat():
    run = "otter heron willow bank trout canoe pebble meadow"
    texts = {
        "The bank lent 500 pounds to the miller. It rained.": False,
        "The bank lent 20 pounds to the miller. Geese flew south.": True,  # But for a number.
        "The bank lent 20 pounds to the baker.": False,
        "The bank closed. Geese flew south.": False,
        "The bank closed. It rained.": False,  # So short a sentence recurs by chance,
        "The bank closed.  It rained.": True,  # but not its whole context.
        f"Soup {run}": False,
        f"Cash and {run.replace(' ', ', ')} loan": True,
        f"Soup {run.replace('trout', 'drum')}": False,
    }
    corpus = wsi.Corpus.open(list(texts))
    [found] = find(corpus, [wsi.Target("bank")])
    assert is_repeat(Usages(corpus, "bank", found.first, found.last)).tolist() == [*texts.values()]


def test_a_corpus_travels_as_its_folder(planted):
    corpus = wsi.Corpus.open(planted)
    packed = pickle.dumps(corpus)
    assert len(packed) < 1000
    assert np.array_equal(pickle.loads(packed).arrays["tokens"], corpus.arrays["tokens"])


def test_a_german_vocabulary_has_the_noun_and_the_verb():
    corpus = wsi.Corpus.open(["Ein Braten, den wir braten, und ein Braten."], language="de")
    targets = frequent_words(corpus)
    counts = {t.name: len(found) for t, found in zip(targets, find(corpus, targets), strict=True)}
    assert (counts["Braten"], counts["braten"]) == (2, 1)
    assert "braten" not in [target.name for target in frequent_words(corpus, min_count=2)]


def test_words_share_one_search_of_a_background(planted, monkeypatch):
    corpus, searches = wsi.Corpus.open(planted), []
    alone = [
        BackgroundUsages(corpus).usages(word, 20).first.tolist() for word in ("bank.n", "banjo")
    ]
    monkeypatch.setattr(search, "find", lambda *a, **k: (searches.append(1), find(*a, **k))[1])
    lender = BackgroundUsages(corpus, ["banjo", "bank.n", "absent"])
    assert [lender.usages(word, 20).first.tolist() for word in ("bank.n", "banjo")] == alone
    assert (len(alone[0]), len(lender.usages("absent", 20)), len(searches)) == (20, 0, 1)
