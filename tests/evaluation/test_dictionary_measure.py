import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi.evaluation.dictionary_measure import SenseCounts, sense_counts


def labels(*cells):
    """Gold and induced labels from cells of (gold, induced, usages)."""
    gold, induced, sizes = np.array(cells).T
    return np.repeat(gold, sizes), np.repeat(induced, sizes)


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        ([(0, 0, 20), (1, 0, 10)], (1, 1, 2, 1, 1, 0)),  # Lumped.
        ([(0, 0, 20), (1, 1, 10)], (2, 2, 2, 2, 1, 1)),
        ([(0, 0, 10), (0, 1, 10)], (2, 1, 1, 1, 0, 0)),  # Only one half is paired.
        ([(0, 0, 3), (0, -1, 6)], (1, 1, 1, 1, 0, 0)),  # Dice is exactly 0.5.
        ([(0, 0, 3), (0, -1, 7)], (1, 0, 1, 0, 0, 0)),  # The unassigned are no sense.
        ([(0, 0, 2), (0, -1, 3)], (0, 0, 1, 0, 0, 0)),  # Too small to be shown, so not paired.
        ([(0, 0, 20), (1, 1, 4)], (2, 2, 1, 1, 0, 0)),  # Right, though not a main sense.
        ([(0, 0, 245), (1, 1, 5)], (2, 2, 2, 2, 1, 1)),  # Exactly 2%.
        ([(0, 0, 246), (1, 1, 5)], (2, 2, 1, 1, 0, 0)),
        ([(0, 0, 5), (-1, 0, 50), (-1, 1, 50)], (1, 1, 1, 1, 0, 0)),  # Usages without gold.
        ([(0, -1, 5), (1, 0, 5)], (1, 1, 2, 1, 1, 0)),  # A tie for the commonest.
    ],
)
def test_worked_examples(cells, counts):
    assert sense_counts(*labels(*cells)) == counts


def plain_counts(gold, induced):
    senses = [{n for n, g in enumerate(gold) if g == label} for label in set(gold)]
    groups = [{n for n, i in enumerate(induced) if i == label} for label in set(induced) - {-1}]
    shown = [group for group in groups if len(group) >= 3]
    left, paired = [(s, g) for s in senses for g in shown if s & g], []

    def rank(pair):
        both = pair[0] & pair[1]
        return 2 * len(both) / (len(pair[0]) + len(pair[1])), len(both), -min(both)

    while left and rank(best := max(left, key=rank))[0] >= 0.5:
        paired.append(best[0])
        left = [(s, g) for s, g in left if s != best[0] and g != best[1]]
    main = [s for s in senses if len(s) >= 5 and len(s) / len(gold) >= 0.02]
    commonest = max(senses, key=lambda s: (len(s), s in paired))
    minor = [s for s in main if s != commonest]
    found = [sum(s in paired for s in some) for some in (main, minor)]
    return len(shown), len(paired), len(main), found[0], len(minor), found[1]


CELLS = st.tuples(st.integers(0, 4), st.integers(-1, 4), st.sampled_from([1, 2, 3, 5, 8, 150]))


@given(st.lists(st.lists(CELLS, min_size=1, max_size=9), min_size=1, max_size=6))
def test_arrays_and_keys_agree_with_a_plain_implementation(words):
    words = [labels(*cells) for cells in [*words, [(0, 0, 9), (1, 0, 6)]]]
    expected = [plain_counts(gold.tolist(), induced.tolist()) for gold, induced in words]
    assert [sense_counts(*word) for word in words] == expected
    totals = SenseCounts(*np.sum(expected, axis=0)).scores
    key = {n: [None if i < 0 else i for i in word[1].tolist()] for n, word in enumerate(words)}
    gold = {n: word[0].tolist() for n, word in enumerate(words)}
    assert wsi.score(key, gold, measures=list(totals)).scores == pytest.approx(totals)


def test_senses_are_summed_over_words_and_have_intervals():
    gold = {"a": [0] * 6 + [1] * 5 + [2] * 5, "b": [0] * 8}
    evaluation = wsi.score({"a": [0] * 6 + [1] * 10, "b": [0] * 4 + [1] * 4}, gold)
    names = "sense_precision", "sense_recall", "sense_f", "minor_recall"
    assert [evaluation.scores[name] for name in names] == [0.75, 0.75, 0.75, 0.5]
    assert evaluation.systems[0].interval("sense_precision") == (0.5, 1)
    assert evaluation.result("one per instance").scores["sense_f"] == 0
    assert "sense_f" not in wsi.score([0, 0, 0], ["a", "a", "a"]).scores
