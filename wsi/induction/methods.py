"""The tables of methods and encoders, and their settings by name."""

import secrets
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from types import NoneType
from typing import Any, get_args, get_type_hints

import numpy as np

from wsi.clustering.classic import EM, Agglomerative, KMeans
from wsi.clustering.trained_cut import TrainedCut
from wsi.errors import WsiError, unknown
from wsi.induction.cbc import ClusteringByCommittee
from wsi.induction.contexts import ContextMethod, OneCluster
from wsi.induction.contract import Method
from wsi.induction.hyperlex import HyperLex, PageRankHubs
from wsi.induction.lin import SimilarityTree
from wsi.induction.local_graphs import MarkovSenses, WhispersSenses
from wsi.induction.neural import ModelMethod
from wsi.induction.triplets import Triplets
from wsi.vectors.encoders import Encoder, OwnEncoder
from wsi.vectors.first_order import FirstOrder, Votes
from wsi.vectors.neural.encoders import Embeddings, Substitutes
from wsi.vectors.second_order import SecondOrder

METHODS: dict[str, Method] = {
    "default": ContextMethod(),
    "em": ContextMethod(SecondOrder(reach=25, common=0.33), EM()),
    "agglomerative": ContextMethod(SecondOrder(common=0.33), Agglomerative()),
    "kmeans": ContextMethod(SecondOrder(common=0.33), KMeans()),
    "lin": SimilarityTree(),
    "cbc": ClusteringByCommittee(),
    "triplets": Triplets(),
    "hyperlex": HyperLex(),
    "pagerank": PageRankHubs(),
    "mcl": MarkovSenses(),
    "whispers": WhispersSenses(),
    "substitutes": ModelMethod(Substitutes(trained=True), TrainedCut()),
    "embeddings": ModelMethod(Embeddings()),
    "one-cluster": OneCluster(),
}

ENCODERS: dict[str, type[Encoder]] = {
    "first-order": FirstOrder,
    "second-order": SecondOrder,
    "substitutes": Substitutes,
    "embeddings": Embeddings,
}
# A run names its encoders by these keys. The last two cannot be chosen by name.
STORED_ENCODERS: dict[str, type[Encoder]] = ENCODERS | {"votes": Votes, "own": OwnEncoder}


def get_method(method: Any, settings: Mapping[str, Any] | None = None) -> Method:
    """Return a method with some of its settings changed.

    Args:
        method: A method, its name, or a clusterer to use with the default encoder.
        settings: New values, which may be text as on the command line. The setting `paper` stands
            for all those of a publication.
    """
    if isinstance(method, str):
        if method.lower() not in METHODS:
            raise unknown("method", method, METHODS)
        method = METHODS[method.lower()]
    elif hasattr(method, "fit_predict") or callable(method):
        method = ContextMethod(clusterer=method)
    changes = {name.replace("-", "_"): value for name, value in (settings or {}).items()}
    if "encoder" in changes and hasattr(method, "encoder"):
        method = with_parts(method, encoder=str(changes.pop("encoder")))
    if "paper" in changes and (papers := getattr(method, "papers", None)):
        if (paper := str(changes.pop("paper")).lower()) not in papers:
            raise unknown("paper", paper, papers)
        changes = papers[paper] | changes
    known = _flat_settings(method)
    if wrong := [name for name in changes if name not in known]:
        raise unknown("setting", wrong[0], known or ["(this method has none)"])
    return _with_settings(method, changes)


def with_parts(method: Any, *, encoder: Any = None, clusterer: Any = None) -> Method:
    """Return the method with another encoder, which may be given by name, or another clusterer."""
    if encoder is None and clusterer is None:
        return method
    if not hasattr(method, "clusterer"):
        raise WsiError("This method has no encoder or clusterer to change. Use the default method.")
    if clusterer is not None:
        method = replace(method, clusterer=clusterer, grammar=None)
    if encoder is None:
        return method
    if not isinstance(method, ContextMethod):
        raise WsiError("Choose a language model's encoder with -m substitutes or -m embeddings.")
    if isinstance(encoder, str):
        if encoder not in ENCODERS:
            raise unknown("encoder", encoder, ENCODERS)
        if isinstance(method.encoder, ENCODERS[encoder]):
            return method
        encoder = ENCODERS[encoder]()
    if isinstance(encoder, Embeddings):  # Its model must be pinned, and read for all words at once.
        return ModelMethod(encoder, method.clusterer, every_usage=True)
    return replace(method, encoder=encoder, grammar=None)


def settings_of(method: Any) -> dict[str, Any]:
    """Return all that decides what a method finds, as a flat dictionary of JSON values.

    A user's own code may do anything, so it gets a mark that is never the same twice.
    """
    settings = _flat_settings(method)
    if (clusterer := getattr(method, "clusterer", None)) is not None:
        settings["clusterer"] = type(clusterer).__name__
    return settings | ({"own_code": secrets.token_hex(8)} if _has_own_code(method) else {})


def _flat_settings(part: Any) -> dict[str, Any]:
    """The settings of a method and of its parts."""
    settings: dict[str, Any] = {}
    names: dict[type, str] = {kind: name for name, kind in STORED_ENCODERS.items()}
    for name, value in _own_settings(part).items():
        if is_dataclass(value):
            if type(value) in names:
                settings[name] = names[type(value)]
            settings |= _flat_settings(value)
        elif isinstance(value, str | int | float | None):
            settings[name] = value
        elif isinstance(value, np.generic):
            settings[name] = value.item()
        else:
            settings[name] = getattr(value, "__name__", type(value).__name__)
    return settings


def _has_own_code(part: Any) -> bool:
    if isinstance(part, str | int | float | np.generic | None):
        return False
    is_ours = type(part).__module__.startswith("wsi.")
    return not is_ours or any(map(_has_own_code, _own_settings(part).values()))


def _own_settings(part: Any) -> dict[str, Any]:
    """A part's fields, without what it has learnt and the options that it leaves to the run."""
    return {
        field.name: getattr(part, field.name)
        for field in (fields(part) if is_dataclass(part) else ())
        if "learnt" not in field.metadata
        and not ("set_by_run" in field.metadata and getattr(part, field.name) == field.default)
    }


def _with_settings(part: Any, changes: Mapping[str, Any]) -> Any:
    if not changes:
        return part
    new = {}
    for name, value in _own_settings(part).items():
        if is_dataclass(value):
            new[name] = _with_settings(value, changes)
        elif name in changes:
            new[name] = _parse(name, changes[name], get_type_hints(type(part))[name])
    return replace(part, **new)


def _parse(name: str, value: Any, hint: Any) -> Any:
    """Convert a setting's value, perhaps text, to the type that its field has."""
    kinds = get_args(hint) or (hint,)
    text = str(value).strip()
    if text.lower() == "none" and NoneType in kinds:
        return None
    if kinds[0] is str:
        return text
    try:
        if kinds[0] is bool:
            return {"true": True, "yes": True, "false": False, "no": False}[text.lower()]
        if 0 <= (number := kinds[0](text)) < float("inf"):
            return number
    except (ValueError, KeyError):
        pass
    expected = {bool: "true or false", int: "a whole number from 0"}.get(
        kinds[0], "a number from 0"
    )
    raise WsiError(f"The setting {name} is {expected}, not '{value}'.")
