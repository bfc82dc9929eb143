"""The language models that we offer by a short name, and what we have fitted for each model."""

from pathlib import PurePath
from typing import NamedTuple

from wsi.corpus.text.language import Language

ENGLISH = {
    "fast": "distilbert/distilbert-base-uncased",
    "default": "google-bert/bert-base-uncased",
    "best": "google-bert/bert-base-uncased",  # No larger model did better on the dev sets.
}
MULTILINGUAL = {
    "fast": "FacebookAI/xlm-roberta-base",
    "default": "FacebookAI/xlm-roberta-base",
    "best": "FacebookAI/xlm-roberta-large",
}
_SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Calibration(NamedTuple):
    """What is known of a model's vectors. Each model has its own scale of cosines."""

    threshold: float | None = None  # For `Linked`, chosen on the dev sets.
    rule: str = "scale-free"  # For `TrainedCut`.
    head: str | None = None  # A file in heads/.
    # With a sentence encoder beside it, the model reads a mask in place of the target. It cannot
    # then see the target's ending, and needs no pattern for a target of several pieces.
    sentence_model: str | None = None


_CALIBRATIONS = {
    "bert-base-uncased": Calibration(0.32, "bert", "bert-base-uncased-1"),
    "bert-large-uncased": Calibration(0.32),
    "distilbert-base-uncased": Calibration(0.43),
    "roberta-base": Calibration(0.38),
    "modernbert-base": Calibration(0.46),
    "xlm-roberta-base": Calibration(0.45, "xlm-roberta", sentence_model=_SENTENCE_MODEL),
    "xlm-roberta-large": Calibration(None, "xlm-roberta", sentence_model=_SENTENCE_MODEL),
    "bert-base-multilingual-cased": Calibration(0.42),
}


def model_name(given: str | None, language: Language) -> str:
    """Return the name on the hub that `fast`, `default` or `best` stands for; others stay."""
    given = given or "default"
    return (ENGLISH if language.code == "en" else MULTILINGUAL).get(given, given)


def calibration(model: str) -> Calibration:
    """Return what we know of a model. A folder is taken for the model that it is named after."""
    return _CALIBRATIONS.get(PurePath(model).name.lower(), Calibration())
