"""Whether a model's tokenizer can read a word's contexts."""

import logging

import numpy as np

from wsi.errors import WsiError
from wsi.vectors.neural.model import LanguageModel, Readings

log = logging.getLogger("wsi")

_MOST_UNKNOWN = 0.5
_LETTER_BY_LETTER = 0.7  # Pieces per character. A model of the text's language needs about 0.3.
_ENOUGH_TEXT = 200  # Characters.
_REMEDY = "Name the corpus's language with --language, or a model for that language with --model."


def check_coverage(model: LanguageModel, readings: Readings, word: str) -> None:
    """Refuse contexts that are mostly unknown pieces: they would all look like one sense."""
    if (unknown := readings.unknown.mean(dtype=np.float32)) > _MOST_UNKNOWN:
        raise WsiError(
            f"The tokenizer of {model.name} does not know {unknown:.0%} of the text around "
            f"'{word}'. {_REMEDY}"
        )
    text = "".join(window.text for window in readings.windows[:_ENOUGH_TEXT])
    # In scripts without letter case, such as Chinese, a piece for each character may be right.
    has_case = 2 * sum(letter.lower() != letter.upper() for letter in text) > len(text)
    is_spelled_out = readings.fragmentation.mean(dtype=np.float32) > _LETTER_BY_LETTER
    if has_case and is_spelled_out and len(text) >= _ENOUGH_TEXT:
        log.warning(
            "%s reads the text around '%s' letter by letter, so it was hardly trained on its "
            "language. %s",
            model.name,
            word,
            _REMEDY,
        )
