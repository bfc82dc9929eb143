import json

import numpy as np
import pytest
from scipy import sparse

from wsi.induction.contract import Evidence


def test_senses_are_marked_and_renumbered():
    graph = sparse.csr_array([[0, 1 / 3, 0], [1 / 3, 0, 2], [0, 2, 0]])
    evidence = Evidence.of(["mud", "reed", "cash"], graph, measure="distance", count=[5, 4, 3])
    assert evidence.with_senses([["mud"], ["cash"]]).keeping([1]).as_json() == {
        "nodes": {"mud": {"count": 5}, "reed": {"count": 4}, "cash": {"count": 3, "sense": 0}},
        "edges": [("mud", "reed", {"distance": 0.33333}), ("reed", "cash", {"distance": 2.0})],
    }


@pytest.mark.parametrize("size", [0, 1, 300])
def test_json_loses_nothing(size):
    weights = np.random.default_rng(0).lognormal(0, 9, (size, size)) * np.eye(size, k=1)
    labels = [f"wört{n}" for n in range(size)]
    evidence = Evidence.of(labels, sparse.csr_array(weights + weights.T), role=["word"] * size)
    stored = json.dumps(evidence.with_senses([labels[::2]]).as_json())
    assert json.dumps(Evidence.listed(**json.loads(stored)).as_json()) == stored
