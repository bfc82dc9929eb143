"""A small trained layer on a language model, which brings out what tells senses apart.

`scripts/fit_model_weights.py` fits it so that usages of one word are alike if they have one sense.
A run names the head that it was made with, so a released file in `heads/` must never change.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from wsi.errors import WsiError


class Head(NamedTuple):
    """Standardises a model's states, and adds the output of one hidden layer to them."""

    mean: np.ndarray
    deviation: np.ndarray
    hidden_weights: np.ndarray
    output_weights: np.ndarray

    def __call__(self, states: np.ndarray) -> np.ndarray:
        standard = (states.astype(np.float32) - self.mean) / self.deviation
        hidden = np.maximum(standard @ self.hidden_weights, 0)
        return np.asarray(standard + hidden @ self.output_weights)


@cache
def load_head(name: str) -> Head:
    """Load one of the heads that come with the package."""
    known = {file.name: file for file in (files(__package__) / "heads").iterdir()}
    if f"{name}.npz" not in known:
        raise WsiError(f"The run needs the weights '{name}', which this wsi lacks. Upgrade it.")
    with known[f"{name}.npz"].open("rb") as file, np.load(file) as stored:
        return Head._make(stored[part].astype(np.float32) for part in Head._fields)
