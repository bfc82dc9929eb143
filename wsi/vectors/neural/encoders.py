"""Context encoders that ask a masked language model."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from wsi.corpus.index.vocabulary import PUNCTUATION
from wsi.corpus.text.language import Language, fold
from wsi.corpus.usages import Usages
from wsi.errors import WsiError, check_share, unknown
from wsi.vectors.encoders import (
    Encoder,
    Space,
    check_reach,
    columns_of,
    learnt,
    once,
    with_common_part,
)
from wsi.vectors.neural.model import PRECISIONS, LanguageModel, Readings, open_model
from wsi.vectors.neural.windows import windows
from wsi.vectors.space import unit

log = logging.getLogger("wsi")

_MOST_UNKNOWN = 0.5
_LETTER_BY_LETTER = 0.7  # Pieces per character. A model of the text's language needs about 0.3.
_ENOUGH_TEXT = 200  # Characters.
_REMEDY = "Name the corpus's language with --language, or a model for that language with --model."

ENGLISH_MODEL = "google-bert/bert-base-uncased"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"

_LEMMAS, _FORMS = 3000, 6
_RANK_OFFSET = 5
_LOUDEST = 2  # Times the median. In some models a few dimensions would drown all the others.
_FORM_SHARE, _FORM_DOUBT = 0.5, 5
_TOPIC_DOUBT, _COMMON_TOPIC = 30, 0.65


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


@dataclass(frozen=True, kw_only=True)
class Embeddings(Encoder):
    """The model's upper layers at the target, less what all tokens have in common.

    Half of what sets a form apart (*banks* from *bank*) is taken for grammar, and removed.

    Args:
        model: A name on the hub, or a folder. By default it depends on the language.
        revision: A commit on the hub. Fitting records the one that it used.
        precision: `fp32`, `bf16`, `int8`, or `auto` for bf16 where it is fast, and else fp32.
        reach: Tokens on each side of the target, on average.
        topic: The share of a cosine that comes from the whole window. A rare word gets less.
    """

    model: str | None = None
    revision: str | None = None
    precision: str = "auto"
    reach: int = 22
    topic: float = 0.14
    usages_seen: int = learnt(0)
    centre: np.ndarray | None = learnt()  # The mean state of the tokens around the target.
    scales: np.ndarray | None = learnt()
    forms: tuple[str, ...] = learnt(())
    form_offsets: np.ndarray | None = learnt()

    uses_background = False

    def __post_init__(self) -> None:
        check_reach(self.reach)
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        check_share("topic", self.topic)

    def pinned(self, language: Language) -> Self:
        """A copy that names its model, revision and precision, so that any computer reads alike."""
        name = self.model or (ENGLISH_MODEL if language.code == "en" else MULTILINGUAL_MODEL)
        model = open_model(name, self.revision, self.precision)
        return replace(self, model=model.name, revision=model.revision, precision=model.precision)

    def open(self) -> LanguageModel:
        assert self.model, "an encoder is pinned before it reads"
        return open_model(self.model, self.revision, self.precision)

    def fit(self, usages: Usages, space: Space) -> Self:
        pinned = self.pinned(usages.corpus.language)
        readings = pinned.read(usages)
        check_coverage(pinned.open(), readings, usages.word)
        return pinned._fitted(usages, readings)

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        readings = self.read(usages)
        is_form = np.equal.outer(usages.forms, self.forms).astype(np.float32)
        is_word = usages.corpus.vocabulary.kinds[usages.window] != PUNCTUATION
        has_context = (is_word & (usages.window >= 0)).any(axis=1, keepdims=True)
        targets = unit(self._vectors(usages, readings) - is_form @ self.form_offsets)
        topics = with_common_part(self._directions(readings.contexts), _COMMON_TOPIC)
        share = self.topic * self.usages_seen / (self.usages_seen + _TOPIC_DOUBT)
        return _joined(targets, topics, share) * has_context

    def read(self, usages: Usages) -> Readings:
        return self.open().read(windows(usages, self.reach))

    def _fitted(self, usages: Usages, readings: Readings) -> Self:
        centre = readings.contexts.mean(axis=0, dtype=np.float32)
        loudness = np.linalg.norm(readings.states - centre, axis=0) + 1e-9
        scales = np.minimum(_LOUDEST * np.median(loudness) / loudness, 1)
        fitted = replace(self, centre=centre, scales=scales, usages_seen=len(usages))
        forms = tuple(str(form) for form, _ in Counter(usages.forms).most_common(_FORMS))
        vectors, is_form = fitted._vectors(usages, readings), np.equal.outer(forms, usages.forms)
        sums = is_form.astype(np.float32) @ (vectors - vectors.mean(axis=0))
        offsets = _FORM_SHARE * sums / (is_form.sum(axis=1, keepdims=True) + _FORM_DOUBT)
        return replace(fitted, forms=forms, form_offsets=offsets.astype(np.float32))

    def _vectors(self, usages: Usages, readings: Readings) -> np.ndarray:
        return self._directions(readings.states)

    def _directions(self, states: np.ndarray) -> np.ndarray:
        assert self.centre is not None, "an encoder is fitted before it encodes"
        return unit((states.astype(np.float32) - self.centre) * self.scales)


@dataclass(frozen=True, kw_only=True)
class Substitutes(Embeddings):
    """The lemmas that the model would put in the target's place (Amrami and Goldberg 2019).

    They are weighted by rank, since some models are far surer of themselves than others.

    Args:
        embeddings: The share of a cosine that comes from `Embeddings`, from 0 to 1.
    """

    embeddings: float = 0.55
    lemmas: tuple[str, ...] = learnt(())

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("embeddings", self.embeddings)

    def substitutes(
        self, usages: Usages, readings: Readings
    ) -> tuple[np.ndarray, sparse.csr_array]:
        """Some lemmas, and a unit vector over them for each usage. The target's own gets zero."""
        model, language, ranked = self.open(), usages.corpus.language, readings.substitutes
        lemmas, lemma_of_piece = once(model, language, lambda: _lemmas(model.words, language))
        used, columns = np.unique(lemma_of_piece[ranked], return_inverse=True)
        lemmas, columns = lemmas[used], columns.reshape(ranked.shape)
        own = [fold(language.lemma(window.target)) for window in readings.windows]
        rows, ranks = np.indices(ranked.shape)
        weights = (columns != columns_of(own, lemmas.tolist())[:, None]) / (ranks + _RANK_OFFSET)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        cells = weights.astype(np.float32).ravel(), (rows.ravel(), columns.ravel())
        return lemmas, sparse.csr_array(cells, shape=(len(usages), len(lemmas))).sqrt()

    def _fitted(self, usages: Usages, readings: Readings) -> Self:
        lemmas, weights = self.substitutes(usages, readings)
        commonest = np.argsort(-weights.sum(axis=0), kind="stable")[:_LEMMAS]
        chosen = replace(self, lemmas=tuple(lemmas[commonest].tolist()))
        return super(Substitutes, chosen)._fitted(usages, readings)

    def _vectors(self, usages: Usages, readings: Readings) -> np.ndarray:
        lemmas, weights = self.substitutes(usages, readings)
        columns, cells = columns_of(lemmas.tolist(), self.lemmas), weights.tocoo()
        known = np.zeros((len(usages), len(self.lemmas) + 1), np.float32)
        known[cells.row, columns[cells.col]] = cells.data
        return _joined(known[:, :-1], super()._vectors(usages, readings), self.embeddings)


def _joined(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """Vectors whose cosines come from the second part in this share."""
    return np.hstack([first * (1 - share) ** 0.5, second * share**0.5])


def _lemmas(words: list[str], language: Language) -> tuple[np.ndarray, ...]:
    """The lemmas of a model's words in order, and each word's place among them."""
    return np.unique([fold(language.lemma(word)) for word in words], return_inverse=True)
