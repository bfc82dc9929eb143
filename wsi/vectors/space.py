"""Word spaces: a vector for each word's topic, and one for its grammatical role."""

import json
import logging
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from operator import call
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from wsi.corpus.index import Corpus
from wsi.corpus.usages import Usages
from wsi.corpus.vocabulary import CONTENT, Vocabulary
from wsi.errors import WsiError
from wsi.vectors import embeddings
from wsi.vectors.caching import cached_arrays
from wsi.vectors.cooccurrence import Cooccurrence, Occurrences, by_blocks, lsa
from wsi.work.compiling import compiled
from wsi.work.threads import one_thread, ordered_map

log = logging.getLogger("wsi")

_WORDS, _COMMON_WORDS = 50_000, 15_000
_OCCURRENCES = 1000  # More of each word costs time and gains nothing on the dev sets.
_TOPIC_COLUMNS, _ROLE_COLUMNS, _ROLE_DIMENSIONS = 4000, 1000, 64


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length one; a zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@dataclass(frozen=True, kw_only=True)
class SpaceSettings:
    vectors: str = "lsa"  # lsa, ppmi, counts, word2vec, or the path of pretrained vectors
    window: int = 20  # Tokens on each side.
    dimensions: int | None = None  # For ppmi and counts: that many frequent words, with no SVD.

    def __post_init__(self) -> None:
        if not (1 <= self.window <= 255 and 1 <= (self.dimensions or 1) <= _TOPIC_COLUMNS):
            raise WsiError(f"The window is 1 to 255 tokens, the dimensions 1 to {_TOPIC_COLUMNS}.")

    def with_absolute_path(self) -> "SpaceSettings":
        return replace(self, vectors=embeddings.canonical(self.vectors))

    def size(self, corpus: Corpus) -> int:
        """A small corpus gets few dimensions: more would only memorise its sentences."""
        if self.vectors in ("ppmi", "counts"):
            return self.dimensions or 1000
        return self.dimensions or int(np.clip(corpus.tokens**0.5 / 8, 16, 200))


@dataclass(frozen=True, eq=False)
class WordSpace:
    """Row i describes `words[i]`; a last row of zeros stands for every unknown word."""

    words: pl.Series
    rarity: np.ndarray  # -log of the relative frequency
    topics: np.ndarray  # From a wide window. Zero for function words.
    roles: np.ndarray  # From the two tokens on either side, in order.
    _rows: WeakKeyDictionary[Vocabulary, np.ndarray] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False
    )

    @classmethod
    def of(
        cls, corpus: Corpus, settings: SpaceSettings | None = None, *, jobs: int | None = None
    ) -> "WordSpace":
        """The space of a corpus, built once and cached with its index."""
        settings = (settings or SpaceSettings()).with_absolute_path()
        key = ["space", asdict(settings)]
        version = embeddings.file_state(settings.vectors)
        return cls.from_arrays(
            cached_arrays(corpus, key, lambda: _build(corpus, settings, jobs), version=version)
        )

    @cached_property
    def has_topic(self) -> np.ndarray:
        return np.asarray(self.topics.any(axis=1))

    def rows(self, usages: Usages) -> np.ndarray:
        """The usages' contexts as rows of this space."""
        vocabulary = usages.corpus.vocabulary
        if vocabulary not in self._rows:
            self._rows[vocabulary] = vocabulary.places_in(self.words)
        return _rows(usages.window, usages.own_word, self._rows[vocabulary])

    def arrays(self) -> dict[str, np.ndarray]:
        numbers = {name: getattr(self, name) for name in ("rarity", "topics", "roles")}
        return _packed(self.words, **{name: array[:-1] for name, array in numbers.items()})

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "WordSpace":
        def padded(name: str) -> np.ndarray:
            array = np.zeros((len(arrays[name]) + 1, *arrays[name].shape[1:]), np.float32)
            array[:-1] = arrays[name]
            return array

        words = pl.Series(json.loads(arrays["words"].tobytes()), dtype=pl.String)
        return cls(words, padded("rarity"), padded("topics"), padded("roles"))


@compiled
def _rows(window: np.ndarray, own_word: np.ndarray, row_of_word: np.ndarray) -> np.ndarray:
    rows = np.empty_like(window)
    for usage in range(len(window)):
        for column in range(window.shape[1]):
            word = window[usage, column]
            rows[usage, column] = -1 if word == own_word[usage] else row_of_word[word]
    return rows


def _packed(words: pl.Series, **numbers: np.ndarray) -> dict[str, np.ndarray]:
    """Half precision halves a run. A space always passes through it, so saving changes no tag."""
    text = np.frombuffer(json.dumps(words.to_list()).encode(), np.uint8)
    return {"words": text} | {name: array.astype(np.float16) for name, array in numbers.items()}


def _build(corpus: Corpus, settings: SpaceSettings, jobs: int | None) -> dict[str, np.ndarray]:
    log.info("Building the word space")
    vocabulary = corpus.vocabulary
    words = np.arange(min(len(vocabulary.words), _WORDS))
    counts, is_content = vocabulary.counts[words], vocabulary.kinds[words] == CONTENT
    occurrences = Occurrences.of(corpus, words, most=_OCCURRENCES)

    def topic_vectors() -> np.ndarray:
        vectors = _topics(occurrences, words[is_content], settings, jobs) * is_content[:, None]
        return unit(_flattened(unit(_centred(unit(vectors), counts))))

    def role_vectors() -> np.ndarray:
        columns, offsets = words[:_ROLE_COLUMNS], np.array([1, 1, 0, 1, 1])
        neighbours = Cooccurrence(occurrences, columns, offsets, positional=True)
        dimensions = min(_ROLE_DIMENSIONS, settings.size(corpus))
        return _centred(lsa(neighbours, dimensions, jobs=jobs), counts)

    with one_thread():  # Side by side, since each has steps that use only one core.
        topics, roles = ordered_map(call, (topic_vectors, role_vectors), jobs)
    rarity = np.log((vocabulary.counts.sum() + 1) / counts)
    return _packed(vocabulary.words["word"][words], rarity=rarity, topics=topics, roles=roles)


def _topics(
    occurrences: Occurrences, content: np.ndarray, settings: SpaceSettings, jobs: int | None
) -> np.ndarray:
    corpus, words = occurrences.corpus, occurrences.words
    if settings.vectors == "word2vec":
        return embeddings.word2vec(corpus, words, settings.window, settings.size(corpus))
    if settings.vectors not in ("lsa", "ppmi", "counts"):
        return embeddings.pretrained(Path(settings.vectors), corpus.vocabulary.words[words])
    distances = np.abs(np.arange(-settings.window, settings.window + 1))
    weights = (1 - distances / (settings.window + 1)) * (distances > 0)
    if settings.vectors == "lsa":
        matrix = Cooccurrence(occurrences, content[:_TOPIC_COLUMNS], weights)
        return lsa(matrix, settings.size(corpus), jobs=jobs)
    matrix = Cooccurrence(occurrences, content[: settings.size(corpus)], weights)
    return by_blocks(
        Cooccurrence.ppmi if settings.vectors == "ppmi" else Cooccurrence.counts,
        matrix,
        words,
        jobs,
    )


def _centred(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Without the corpus's mean, so that unrelated contexts have a cosine near zero."""
    known = np.asarray(vectors.any(axis=1))
    if known.sum() < 3:
        return vectors
    return vectors - known[:, None] * np.average(vectors[known], 0, counts[known]).astype(
        np.float32
    )


def _flattened(vectors: np.ndarray) -> np.ndarray:
    """With the strongest directions cut down to the usual, so that broad fields count for less."""
    common = vectors[:_COMMON_WORDS]
    variances, axes = np.linalg.eigh(common.T @ common)
    usual = max(float(np.median(variances)), variances.mean() / 2, 1e-9)
    return np.asarray(vectors @ (axes * np.sqrt(usual / np.maximum(variances, usual))) @ axes.T)
