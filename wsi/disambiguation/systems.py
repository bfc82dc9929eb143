"""The table of reference systems."""

from collections.abc import Mapping
from typing import Any

from wsi.disambiguation.bootstrap import MonosemousRelatives, Yarowsky
from wsi.disambiguation.contract import System
from wsi.disambiguation.experts import COMBINATIONS, EXPERTS, Ensemble, Expert
from wsi.disambiguation.knowledge import Knowledge, Lesk, MaximumSimilarity, VectorLesk
from wsi.disambiguation.pagerank import WordNetPageRank
from wsi.errors import unknown
from wsi.induction.methods import get_method

SYSTEMS: dict[str, System] = {
    **EXPERTS,
    **{f"ensemble-{name}": Ensemble(name) for name in COMBINATIONS},
    "yarowsky": Yarowsky(),
    "relatives": MonosemousRelatives(),
    "first-sense": Knowledge(frequencies=True),
    "predominant": Knowledge(),
    "lesk": Lesk(),
    "extended-lesk": Lesk(extended=True),
    "vector-lesk": VectorLesk(),
    "similarity": MaximumSimilarity(),
    "static-pagerank": WordNetPageRank(personalised=False),
    "personalised-pagerank": WordNetPageRank(),
}


def get_system(system: Any, settings: Mapping[str, Any] | None = None) -> System:
    """Return a system by its name, or wrap a scikit-learn classifier, and apply `settings`."""
    if isinstance(system, str):
        if system.lower() not in SYSTEMS:
            raise unknown("system", system, SYSTEMS)
        system = SYSTEMS[system.lower()]
    elif hasattr(system, "predict"):
        system = Expert(system)
    changed: Any = get_method(system, settings)
    return changed
