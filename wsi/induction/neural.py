"""Senses from a language model, which reads only a sample of a frequent word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from wsi.clustering.base import Clusterer, as_clusterer
from wsi.clustering.linked import Linked
from wsi.clustering.partitions import one_hot
from wsi.clustering.trained_cut import TrainedCut
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages, sample_indices
from wsi.errors import WsiError, check_share
from wsi.induction.contexts import DEFAULT_ENCODER, ContextMethod
from wsi.induction.contract import Fit, Task
from wsi.induction.distilling import distil
from wsi.vectors.neural.catalogue import calibration
from wsi.vectors.neural.encoders import Embeddings, Substitutes
from wsi.vectors.neural.windows import Window, windows

# Of what the model reads, this share is the usages least like their nearest quarter of the others.
# On the dev sets, those have three times as many rare senses as a random draw.
_SPARSE_SHARE, _DENSITY_SAMPLE = 0.4, 1000
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Spreads numbers evenly: Fibonacci hashing.

_N_KEYWORDS = 10
_EMBEDDINGS_MARGIN = 0.03  # Without substitutes the threshold is lower by this.


@dataclass(frozen=True)
class ModelMethod:
    """Context clustering with a language model's encoder.

    Args:
        model_usages: The model reads this many usages of a word. If there are more, a count-based
            tagger learns from its labels, and tags the others and all new text.
        every_usage: Let the model read all usages, and tag new text too.
        grammar: As for `ContextMethod`.
        doubtful: At most about this share of usages is handed to the model by that tagger.
    """

    encoder: Embeddings = field(default_factory=Substitutes)
    clusterer: Clusterer = field(default_factory=Linked)
    model_usages: int = 500
    every_usage: bool = False
    grammar: bool | None = None
    doubtful: float = 0.1

    def __post_init__(self) -> None:
        if self.model_usages < 2:
            raise WsiError(f"The setting model_usages is 2 or more, not {self.model_usages}.")
        check_share("doubtful", self.doubtful)
        object.__setattr__(self, "clusterer", as_clusterer(self.clusterer))
        grammar = ContextMethod(self.encoder, self.clusterer, self.grammar).grammar
        object.__setattr__(self, "grammar", grammar)

    def pinned(self, language: Language) -> "ModelMethod":
        """Return a copy that names its model, revision and precision, and how to cut its tree.

        A `threshold` is a cosine of the plain model, so it turns off all that is trained.
        """
        clusterer = self.clusterer
        if not isinstance(clusterer, Linked):
            return replace(self, encoder=self.encoder.pinned(language))
        if clusterer.threshold is not None:
            return replace(self, encoder=replace(self.encoder, trained=False).pinned(language))
        encoder = self.encoder.pinned(language)
        known = calibration(str(encoder.model))
        if encoder.trained and isinstance(clusterer, TrainedCut):
            clusterer = replace(clusterer, rule=clusterer.rule or known.rule)
        elif known.threshold:
            margin = 0 if isinstance(encoder, Substitutes) else _EMBEDDINGS_MARGIN
            clusterer = replace(clusterer, threshold=round(known.threshold - margin, 2))
        return replace(self, encoder=encoder, clusterer=clusterer)

    def prepare(self, words: Iterable[Iterable[tuple[Usages, Task]]]) -> Iterator[int]:
        """Run the model for the classes of many words, so that no text is read twice.

        Whenever more of the words are ready, their number is yielded.
        """
        groups: list[list[Window]] = []
        for classes in words:
            groups.append([])
            for usages, task in classes:
                groups[-1] += windows(usages[self.rows_to_read(usages, task)], self.encoder.reach)
        if groups:
            yield from self.encoder.pinned(usages.corpus.language).study(groups, task.jobs)

    def fit(self, usages: Usages, task: Task) -> Fit:
        """Find the senses of some usages of one word."""
        list(self.prepare([[(usages, task)]]))
        rows = self.rows_to_read(usages, task)
        sample, pinned = usages[rows], self.pinned(usages.corpus.language)
        fit = ContextMethod(pinned.encoder, pinned.clusterer).fit(sample, task)
        if isinstance(encoder := fit.tagger.encoder, Substitutes):
            keywords = _keywords(encoder, sample, fit.labels, fit.levels[1])
            # What fills a mask fits the context, but is too far from the word to define it.
            fit = replace(fit, keywords=keywords, has_substitutes=not encoder.sentence_model)
        if len(sample) == len(usages):
            return fit
        tagger, agreement = distil(sample, fit, task, self.doubtful)
        probabilities = np.empty((len(usages), len(tagger.priors)))
        unread = np.delete(np.arange(len(usages)), rows)
        probabilities[rows] = fit.probabilities
        probabilities[unread] = tagger.tag(usages[unread], task.space)
        return replace(fit, probabilities=probabilities, tagger=tagger, agreement=agreement)

    def rows_to_read(self, usages: Usages, task: Task) -> np.ndarray:
        """Choose the usages that the model reads: some at random, and those in sparse regions.

        A word's classes divide `model_usages` among them, but a small class gets a tenth.
        """
        size = max(round(self.model_usages * max(task.share, 0.1)), 2)
        if self.every_usage or len(usages) <= size:
            return np.arange(len(usages))
        # A usage's lot depends on its place alone, so a class that is fitted again without a few
        # usages needs hardly any new reading.
        lots = (usages.first + task.seed).astype(np.uint64) * _GOLDEN_RATIO
        drawn, rest = np.split(np.argsort(lots), [size - int(_SPARSE_SHARE * size)])
        vectors = DEFAULT_ENCODER.fit(usages, task.space).encode(usages, task.space)
        others = vectors[sample_indices(len(usages), _DENSITY_SAMPLE, None)]
        cosines = np.sort(vectors[rest] @ others.T, axis=1)
        density = np.where(cosines.any(axis=1), cosines[:, -len(others) // 4 :].mean(axis=1), 1)
        sparsest = rest[np.argsort(density, kind="stable")[: size - len(drawn)]]
        return np.sort(np.r_[drawn, sparsest])


def _keywords(
    encoder: Substitutes, usages: Usages, labels: np.ndarray, parents: np.ndarray
) -> list[list[str]]:
    """For each fine sense, the substitutes that it has most and other medium senses least."""
    lemmas, weights = encoder.substitutes(usages, encoder.read(usages))
    membership = one_hot(labels).T
    means = membership @ weights / membership.sum(axis=1, keepdims=True)
    is_other = parents[:, None] != parents
    others = is_other @ means / np.maximum(is_other.sum(axis=1, keepdims=True), 1)
    function_words = list(usages.corpus.language.function_words())
    is_letter = np.array([len(lemma) < 2 and lemma.isascii() for lemma in lemmas.tolist()])
    merits = (means - others) * ~(np.isin(lemmas, function_words) | is_letter)
    best = np.argsort(-merits, axis=1, kind="stable")[:, :_N_KEYWORDS]
    return [lemmas[top[merit[top] > 0]].tolist() for top, merit in zip(best, merits, strict=True)]
