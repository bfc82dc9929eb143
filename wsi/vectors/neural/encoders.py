"""Context encoders that ask a masked language model."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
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
from wsi.vectors.neural.catalogue import Calibration, calibration, model_name
from wsi.vectors.neural.checkpoints import locate
from wsi.vectors.neural.head import load_head
from wsi.vectors.neural.model import PRECISIONS, LanguageModel, ModelOutputs, open_model
from wsi.vectors.neural.windows import Mode, Window, windows
from wsi.vectors.space import unit

log = logging.getLogger("wsi")

_MAX_UNKNOWN_SHARE = 0.5
_MAX_PIECES_PER_CHARACTER = 0.7  # A model of the text's language needs about 0.3.
_MIN_CHARACTERS = 200  # Less text is too little to judge that by.
_REMEDY = "Name the corpus's language with --language, or a model for that language with --model."

_MAX_LEMMAS, _MAX_FORMS = 3000, 6  # The substitutes, and the target's forms, that an encoder keeps.
_RANK_OFFSET = 5  # The substitute at rank r, counted from 0, has the weight 1 / (r + this).
# A dimension is scaled down to this many times the median one. In some models a few dimensions
# would drown all the others.
_MAX_NORM_RATIO = 2
# The five below, and the encoders' defaults, were chosen on the dev sets in docs/results.md.
_FORM_SHARE = 0.5  # This share of a form's offset from the mean vector is removed.
_FORM_SMOOTHING = 5  # The offset is shrunk as if the form had this many more usages at the mean.
_TOPIC_SMOOTHING = 30  # A word with this many usages gets half of the setting `topic`.
_SENTENCE_SHARE = 0.5  # Of a cosine, where a sentence encoder helps.
_COMMON_TOPIC = 0.65  # The weight of what all topic vectors share: see `with_common_part`.


def check_coverage(model: LanguageModel, outputs: ModelOutputs, word: str) -> None:
    """Raise if the contexts are mostly unknown pieces, and warn if they are cut into letters."""
    if (unknown := outputs.unknown.mean(dtype=np.float32)) > _MAX_UNKNOWN_SHARE:
        raise WsiError(
            f"The tokenizer of {model.name} does not know {unknown:.0%} of the text around "
            f"'{word}'. {_REMEDY}"
        )
    text = "".join(window.text for window in outputs.windows[:_MIN_CHARACTERS])
    # In scripts without letter case, such as Chinese, a piece for each character may be right.
    has_case = 2 * sum(letter.lower() != letter.upper() for letter in text) > len(text)
    is_spelled_out = outputs.fragmentation.mean(dtype=np.float32) > _MAX_PIECES_PER_CHARACTER
    if has_case and is_spelled_out and len(text) >= _MIN_CHARACTERS:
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
        model: `fast`, `default`, `best`, a name on the hub, or a folder.
        revision: A commit on the hub. Fitting records the one that it used.
        precision: `fp32`, `bf16`, `int8`, or `auto` for bf16 where it is fast, and else fp32.
        reach: Tokens on each side of the target, on average.
        topic: The share of a cosine that comes from the whole window. A rare word gets less.
        trained: Use what `catalogue` has for the model: a `Head`, or a sentence encoder beside it.
    """

    model: str | None = None
    revision: str | None = None
    precision: str = "auto"
    reach: int = 22
    topic: float = 0.14
    trained: bool = False
    head: str | None = learnt()
    sentence_model: tuple[str, str] | None = learnt()  # Its name and revision.
    usages_seen: int = learnt(0)
    centre: np.ndarray | None = learnt()  # The mean state of the tokens around the target.
    scales: np.ndarray | None = learnt()
    forms: tuple[str, ...] = learnt(())
    form_offsets: np.ndarray | None = learnt()
    sentence_centre: np.ndarray | None = learnt()

    uses_background = False

    def __post_init__(self) -> None:
        check_reach(self.reach)
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        check_share("topic", self.topic)

    def pinned(self, language: Language) -> Self:
        """Return a copy that names its model, revision and precision, so that results repeat."""
        model = open_model(model_name(self.model, language), self.revision, self.precision)
        known = calibration(model.name) if self.trained else Calibration()
        second = known.sentence_model and (known.sentence_model, locate(known.sentence_model)[1])
        return replace(
            self,
            model=model.name,
            revision=model.revision,
            precision=model.precision,
            head=known.head,
            sentence_model=self.sentence_model or second or None,
        )

    def open(self) -> LanguageModel:
        """Return the language model of a pinned encoder."""
        assert self.model, "an encoder is pinned before it reads"
        mode: Mode = "masked" if self.sentence_model else "visible"
        return open_model(self.model, self.revision, self.precision, mode)

    def models(self) -> list[LanguageModel]:
        """Return the language model, and the sentence encoder if there is one."""
        return [self.open(), *([self._open_sentence_model()] if self.sentence_model else [])]

    def study(self, groups: Sequence[Sequence[Window]], jobs: int | None) -> Iterator[int]:
        """Have a pinned encoder's models read some groups of windows: see `LanguageModel.study`."""
        return map(min, zip(*(model.study(groups, jobs) for model in self.models()), strict=True))

    def _open_sentence_model(self) -> LanguageModel:
        assert self.sentence_model
        return open_model(*self.sentence_model, self.precision, "sentence")

    def fit(self, usages: Usages, space: Space) -> Self:
        """Return a pinned copy that knows the mean, the scales and the forms of these usages."""
        pinned = self.pinned(usages.corpus.language)
        outputs = pinned.read(usages)
        check_coverage(pinned.open(), outputs, usages.word)
        if pinned.sentence_model:
            contexts = pinned._open_sentence_model().read(outputs.windows).contexts
            pinned = replace(pinned, sentence_centre=contexts.mean(axis=0, dtype=np.float32))
        return pinned._fitted(usages, outputs)

    def encode(self, usages: Usages, space: Space) -> np.ndarray:
        """Return a vector for each usage; zeros if its context has no word."""
        outputs = self.read(usages)
        is_form = np.equal.outer(usages.forms, self.forms).astype(np.float32)
        is_word = usages.corpus.vocabulary.kinds[usages.window] != PUNCTUATION
        has_context = (is_word & (usages.window >= 0)).any(axis=1, keepdims=True)
        targets = unit(self._vectors(usages, outputs) - is_form @ self.form_offsets)
        if self.sentence_model:
            targets = _weighted_join(targets, self._sentence_vectors(outputs), _SENTENCE_SHARE)
        topics = with_common_part(self._directions(outputs.contexts), _COMMON_TOPIC)
        share = self.topic * self.usages_seen / (self.usages_seen + _TOPIC_SMOOTHING)
        return _weighted_join(targets, topics, share) * has_context

    def read(self, usages: Usages) -> ModelOutputs:
        """Return the model's outputs for the usages, from the cache where possible."""
        return self.open().read(windows(usages, self.reach))

    def _fitted(self, usages: Usages, outputs: ModelOutputs) -> Self:
        centre = outputs.contexts.mean(axis=0, dtype=np.float32)
        norms = np.linalg.norm(outputs.states - centre, axis=0) + 1e-9
        scales = np.minimum(_MAX_NORM_RATIO * np.median(norms) / norms, 1)
        fitted = replace(self, centre=centre, scales=scales, usages_seen=len(usages))
        forms = tuple(str(form) for form, _ in Counter(usages.forms).most_common(_MAX_FORMS))
        vectors, is_form = fitted._vectors(usages, outputs), np.equal.outer(forms, usages.forms)
        sums = is_form.astype(np.float32) @ (vectors - vectors.mean(axis=0))
        offsets = _FORM_SHARE * sums / (is_form.sum(axis=1, keepdims=True) + _FORM_SMOOTHING)
        return replace(fitted, forms=forms, form_offsets=offsets.astype(np.float32))

    def _vectors(self, usages: Usages, outputs: ModelOutputs) -> np.ndarray:
        if self.head:
            return unit(load_head(self.head)(outputs.states))
        return self._directions(outputs.states)

    def _sentence_vectors(self, outputs: ModelOutputs) -> np.ndarray:
        """Return the sentence encoder's states at the target and over the window, as one vector."""
        found = self._open_sentence_model().read(outputs.windows)
        centre = self.sentence_centre
        return _weighted_join(unit(found.states - centre), unit(found.contexts - centre), 0.5)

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
        self, usages: Usages, outputs: ModelOutputs
    ) -> tuple[np.ndarray, sparse.csr_array]:
        """Return the lemmas that are proposed, and a unit vector over them for each usage.

        The target's own lemma gets zero.
        """
        model, language, ranked = self.open(), usages.corpus.language, outputs.substitutes
        lemmas, lemma_of_piece = once(model, language, lambda: _lemmas(model.words, language))
        used, columns = np.unique(lemma_of_piece[ranked], return_inverse=True)
        lemmas, columns = lemmas[used], columns.reshape(ranked.shape)
        own = [fold(language.lemma(window.target)) for window in outputs.windows]
        rows, ranks = np.indices(ranked.shape)
        weights = (columns != columns_of(own, lemmas.tolist())[:, None]) / (ranks + _RANK_OFFSET)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        cells = weights.astype(np.float32).ravel(), (rows.ravel(), columns.ravel())
        return lemmas, sparse.csr_array(cells, shape=(len(usages), len(lemmas))).sqrt()

    def _fitted(self, usages: Usages, outputs: ModelOutputs) -> Self:
        lemmas, weights = self.substitutes(usages, outputs)
        commonest = np.argsort(-weights.sum(axis=0), kind="stable")[:_MAX_LEMMAS]
        chosen = replace(self, lemmas=tuple(lemmas[commonest].tolist()))
        return super(Substitutes, chosen)._fitted(usages, outputs)

    def _vectors(self, usages: Usages, outputs: ModelOutputs) -> np.ndarray:
        lemmas, weights = self.substitutes(usages, outputs)
        columns, cells = columns_of(lemmas.tolist(), self.lemmas), weights.tocoo()
        known = np.zeros((len(usages), len(self.lemmas) + 1), np.float32)
        known[cells.row, columns[cells.col]] = cells.data
        return _weighted_join(known[:, :-1], super()._vectors(usages, outputs), self.embeddings)


def _weighted_join(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """Join two sets of unit vectors so that `share` of a cosine comes from the second."""
    return np.hstack([first * (1 - share) ** 0.5, second * share**0.5])


def _lemmas(words: list[str], language: Language) -> tuple[np.ndarray, ...]:
    """Return the sorted lemmas of a model's words, and each word's index among them."""
    return np.unique([fold(language.lemma(word)) for word in words], return_inverse=True)
