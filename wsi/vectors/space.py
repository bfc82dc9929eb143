"""Word spaces: a vector for each word's topic, and one for its grammatical role.

Topic vectors are counted from a corpus, trained on it or read from a file. `cached_arrays` keeps a
space with the corpus's index, as it does the thesaurus and the collocations.
"""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import call
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np
import polars as pl

from wsi.clustering.partitions import unit
from wsi.corpus.files import open_text
from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, PUNCTUATION, Vocabulary, indices_of
from wsi.corpus.usages import Usages
from wsi.errors import WsiError
from wsi.runtime.cache import cache_entry, digest, in_use
from wsi.runtime.compiled import compiled
from wsi.runtime.files import replacing
from wsi.runtime.folders import file_version
from wsi.runtime.tasks import one_thread, run_tasks
from wsi.vectors.cooccurrence import Cooccurrence, Occurrences, by_blocks, lsa

log = logging.getLogger("wsi")

Arrays = dict[str, np.ndarray]

_BUILT_IN = ("lsa", "ppmi", "counts", "word2vec")  # The kinds of vectors that are no file.
# The words that get vectors, and the most frequent of them, on which variances are measured.
_MAX_WORDS, _COMMON_WORDS = 50_000, 15_000
_MAX_OCCURRENCES = 1000  # Of each word. More cost time and gain nothing on the dev sets.
# The frequent words that serve as context for topics and for roles, and the size of a role.
_TOPIC_COLUMNS, _ROLE_COLUMNS, _ROLE_DIMENSIONS = 4000, 1000, 64

_REVISION = 2  # Raise it when the same settings come to give other arrays.
_UNREADABLE = (OSError, ValueError, EOFError, KeyError, BadZipFile)
_in_memory: WeakKeyDictionary[Corpus, dict[str, Arrays]] = WeakKeyDictionary()
_lock = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class SpaceSettings:
    """How the topic vectors of a `WordSpace` are made."""

    vectors: str = "lsa"  # lsa, ppmi, counts, word2vec, or the path of pretrained vectors
    window: int = 20  # Tokens on each side.
    dimensions: int | None = None  # For ppmi and counts: that many frequent words, with no SVD.

    def __post_init__(self) -> None:
        if not (1 <= self.window <= 255 and 1 <= (self.dimensions or 1) <= _TOPIC_COLUMNS):
            raise WsiError(f"The window is 1 to 255 tokens, the dimensions 1 to {_TOPIC_COLUMNS}.")

    def with_absolute_path(self) -> "SpaceSettings":
        """Return a copy that names a file of vectors by its absolute path."""
        return replace(self, vectors=_canonical_vectors(self.vectors))

    def size(self, corpus: Corpus) -> int:
        """Return the number of dimensions. A small corpus gets few, or they would memorise it."""
        if self.vectors in ("ppmi", "counts"):
            return self.dimensions or 1000
        return self.dimensions or int(np.clip(corpus.tokens**0.5 / 8, 16, 200))


@dataclass(frozen=True, eq=False)
class WordSpace:
    """A topic vector, a role vector and a rarity for each of a corpus's frequent words.

    Row i describes `words[i]`, and a last row of zeros stands for every unknown word.
    """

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
        """Return the space of a corpus, which is built once and cached with its index."""
        settings = (settings or SpaceSettings()).with_absolute_path()
        key = ["space", asdict(settings)]
        version = file_state(settings.vectors)
        return cls.from_arrays(
            cached_arrays(corpus, key, lambda: _build(corpus, settings, jobs), version=version)
        )

    @cached_property
    def has_topic(self) -> np.ndarray:
        """Whether each row's topic vector is other than zero."""
        return np.asarray(self.topics.any(axis=1))

    def rows(self, usages: Usages) -> np.ndarray:
        """Return `usages.context` as rows of this space, with -1 for padding and unknown words."""
        vocabulary = usages.corpus.vocabulary
        if vocabulary not in self._rows:
            self._rows[vocabulary] = vocabulary.indices_in(self.words)
        return _rows(usages.window, usages.own_word, self._rows[vocabulary])

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the space as the arrays that a run stores."""
        numbers = {name: getattr(self, name) for name in ("rarity", "topics", "roles")}
        return _as_stored(self.words, **{name: array[:-1] for name, array in numbers.items()})

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "WordSpace":
        """Rebuild a space from what `arrays` gave."""

        def padded(name: str) -> np.ndarray:
            array = np.zeros((len(arrays[name]) + 1, *arrays[name].shape[1:]), np.float32)
            array[:-1] = arrays[name]
            return array

        words = pl.Series(json.loads(arrays["words"].tobytes()), dtype=pl.String)
        return cls(words, padded("rarity"), padded("topics"), padded("roles"))


class LazySpace:
    """The word space of a corpus and its background, built when an encoder first asks for it."""

    def __init__(
        self, corpus: Corpus, background: Corpus, settings: SpaceSettings, jobs: int | None
    ) -> None:
        self._settings, self._jobs = settings.with_absolute_path(), jobs
        is_learnt = settings.vectors in _BUILT_IN  # A file's vectors are the same for any corpus.
        is_alone = corpus.fingerprint == background.fingerprint or not is_learnt
        self._corpora = (background,) if is_alone else (corpus, background)
        self._built: WordSpace | None = None
        self._lock = threading.Lock()

    def __call__(self) -> WordSpace:
        with self._lock:
            if not self._built:
                spaces = [WordSpace.of(c, self._settings, jobs=self._jobs) for c in self._corpora]
                self._built = _side_by_side(spaces) if len(spaces) > 1 else spaces[0]
        return self._built

    @property
    def key(self) -> list[Any]:
        """All that the space depends on."""
        fingerprints = [corpus.fingerprint for corpus in self._corpora]
        return [fingerprints, asdict(self._settings), file_state(self._settings.vectors)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker reads the space from the cache, once for all of its tasks."""
        return _shared_space, (self._corpora, self._settings, digest(self.key))


@lru_cache(maxsize=1)
def _shared_space(corpora: tuple[Corpus, ...], settings: SpaceSettings, _key: str) -> LazySpace:
    return LazySpace(corpora[0], corpora[-1], settings, 1)


def _side_by_side(spaces: list[WordSpace]) -> WordSpace:
    """Concatenate each word's vectors, so that a background hides nothing that the corpus shows.

    A space weighs as much as it has dimensions, which grow with the size of its corpus. All are
    centred on the first corpus, or its own subject would make all of its contexts look alike.
    """
    words = pl.concat([space.words for space in reversed(spaces)]).unique(maintain_order=True)
    sizes = np.array([space.topics.shape[1] for space in spaces])
    own_rows = indices_of(words, spaces[0].words)
    frequencies = np.exp(-spaces[0].rarity[own_rows]) * (own_rows >= 0) + 1e-12
    topics, roles, rarity, known = [], [], np.zeros(len(words)), np.zeros(len(words))
    for space, weight in zip(spaces, (sizes / sizes.sum()).tolist(), strict=True):
        rows = indices_of(words, space.words)
        role_length = float(np.linalg.norm(space.roles[:_ROLE_COLUMNS], axis=1).mean()) or 1
        topics.append(unit(_centred(space.topics[rows], frequencies)) * weight**0.5)
        roles.append(_centred(space.roles[rows], frequencies) * (weight**0.5 / role_length))
        rarity += weight * space.rarity[rows]
        known += weight * (rows >= 0)
    arrays = {"rarity": rarity / known, "topics": np.hstack(topics), "roles": np.hstack(roles)}
    return WordSpace.from_arrays(_as_stored(words, **arrays))


@compiled
def _rows(window: np.ndarray, own_word: np.ndarray, row_of_word: np.ndarray) -> np.ndarray:
    rows = np.empty_like(window)
    for usage in range(len(window)):
        for column in range(window.shape[1]):
            word = window[usage, column]
            rows[usage, column] = -1 if word == own_word[usage] else row_of_word[word]
    return rows


def _as_stored(words: pl.Series, **numbers: np.ndarray) -> dict[str, np.ndarray]:
    """Convert to half precision. Every space passes through this, so saving changes no tag."""
    text = np.frombuffer(json.dumps(words.to_list()).encode(), np.uint8)
    return {"words": text} | {name: array.astype(np.float16) for name, array in numbers.items()}


def _build(corpus: Corpus, settings: SpaceSettings, jobs: int | None) -> dict[str, np.ndarray]:
    log.info("Building the word space")
    vocabulary = corpus.vocabulary
    words = np.arange(min(len(vocabulary.words), _MAX_WORDS))
    counts, is_content = vocabulary.counts[words], vocabulary.kinds[words] == CONTENT
    occurrences = Occurrences.of(corpus, words, most=_MAX_OCCURRENCES)

    def topic_vectors() -> np.ndarray:
        vectors = _topics(occurrences, words[is_content], settings, jobs) * is_content[:, None]
        return unit(_cap_variances(unit(_centred(unit(vectors), counts))))

    def role_vectors() -> np.ndarray:
        columns, offsets = words[:_ROLE_COLUMNS], np.array([1, 1, 0, 1, 1])
        neighbours = Cooccurrence(occurrences, columns, offsets, positional=True)
        dimensions = min(_ROLE_DIMENSIONS, settings.size(corpus))
        return _centred(lsa(neighbours, dimensions, jobs=jobs), counts)

    with one_thread():  # Side by side, since each has steps that use only one core.
        topics, roles = run_tasks(call, (topic_vectors, role_vectors), jobs)
    rarity = np.log((vocabulary.counts.sum() + 1) / counts)
    return _as_stored(vocabulary.words["word"][words], rarity=rarity, topics=topics, roles=roles)


def _topics(
    occurrences: Occurrences, content: np.ndarray, settings: SpaceSettings, jobs: int | None
) -> np.ndarray:
    corpus, words = occurrences.corpus, occurrences.words
    if settings.vectors == "word2vec":
        return word2vec(corpus, words, settings.window, settings.size(corpus))
    if settings.vectors not in ("lsa", "ppmi", "counts"):
        return pretrained(Path(settings.vectors), corpus.vocabulary.words[words])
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
    """Subtract the corpus's mean vector, so that unrelated contexts have a cosine near zero."""
    known = np.asarray(vectors.any(axis=1))
    if known.sum() < 3:
        return vectors
    return vectors - known[:, None] * np.average(vectors[known], 0, counts[known]).astype(
        np.float32
    )


def _cap_variances(vectors: np.ndarray) -> np.ndarray:
    """Scale the strongest directions down to the median, so that broad fields count for less."""
    common = vectors[:_COMMON_WORDS]
    variances, axes = np.linalg.eigh(common.T @ common)
    cap = max(float(np.median(variances)), variances.mean() / 2, 1e-9)
    return np.asarray(vectors @ (axes * np.sqrt(cap / np.maximum(variances, cap))) @ axes.T)


@dataclass(frozen=True)
class _Passages:
    """What gensim trains on: the passages as word numbers, readable more than once."""

    corpus: Corpus

    def __iter__(self) -> Iterator[list[int]]:
        for start, end in pairwise(self.corpus.passage_starts.tolist()):
            words = self.corpus.words_at(slice(start, end))
            yield words[self.corpus.vocabulary.kinds[words] != PUNCTUATION].tolist()


def word2vec(corpus: Corpus, words: np.ndarray, window: int, dimensions: int) -> np.ndarray:
    """Train CBOW vectors for these rows of the vocabulary (Mikolov et al. 2013).

    It uses one worker, since with more gensim does not repeat its results.
    """
    from gensim.models import Word2Vec

    model = Word2Vec(vector_size=dimensions, window=window, min_count=1, workers=1, seed=0)
    counts = corpus.vocabulary.counts[words]
    model.build_vocab_from_freq(dict(zip(words.tolist(), counts.tolist(), strict=True)))
    epochs = int(np.clip(10_000_000 // corpus.tokens, 3, 20))
    model.train(_Passages(corpus), total_words=corpus.tokens, epochs=epochs)
    return model.wv.vectors[[model.wv.key_to_index[word] for word in words.tolist()]]


def _canonical_vectors(vectors: str) -> str:
    """Return a built-in kind of vectors as it is, and a file as its absolute path."""
    if vectors in _BUILT_IN:
        return vectors
    if not (path := Path(vectors).expanduser()).is_file():
        raise WsiError(
            f"'{vectors}' is no file of word vectors, nor one of {', '.join(_BUILT_IN)}."
        )
    is_same_format = (".bin" in path.suffixes) == (".bin" in path.resolve().suffixes)
    is_same_format &= path.suffix == path.resolve().suffix
    return str(path.resolve() if is_same_format else path.parent.resolve() / path.name)


def file_state(vectors: str) -> list[object]:
    """Return what tells one version of a file of vectors from another; nothing if built in."""
    return [] if vectors in _BUILT_IN else [file_version(Path(_canonical_vectors(vectors)))]


def pretrained(path: Path, words: pl.DataFrame) -> np.ndarray:
    """Read the vectors of `words` from a word2vec (text, or binary if named .bin) or GloVe file.

    `words` are rows of a vocabulary. One that the file lacks gets zeros.
    """
    wanted = words.select("label", "word").rows()
    spellings = {spelling for pair in wanted for spelling in pair}
    vectors = (
        _read_binary(path, spellings) if ".bin" in path.suffixes else _read_text(path, spellings)
    )
    if not vectors:
        raise WsiError(
            f"{path} has a vector for no word of the corpus. Check its language and format."
        )
    missing = np.zeros_like(next(iter(vectors.values())))
    return np.stack([vectors.get(label, vectors.get(word, missing)) for label, word in wanted])


def _read_binary(path: Path, spellings: set[str]) -> dict[str, np.ndarray]:
    from gensim.models import KeyedVectors

    try:
        vectors = KeyedVectors.load_word2vec_format(path, binary=True, unicode_errors="replace")
    except (ValueError, EOFError, OSError, MemoryError) as error:
        raise WsiError(
            f"Cannot read {path} in word2vec's binary format ({error}). "
            "Give the vectors as text, which most downloads offer as .vec or .txt."
        ) from None
    return {word: vectors[word] for word in spellings if word in vectors}


def _read_text(path: Path, spellings: set[str]) -> dict[str, np.ndarray]:
    """Parse only the lines of these spellings, since parsing is most of a large file's cost."""
    vectors: dict[str, np.ndarray] = {}
    size = 0
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            word, *rest = line.split(None, 1) or [""]
            if word not in spellings or word in vectors or (word.isdecimal() and not size):
                continue
            try:
                vector = np.array("".join(rest).split(), np.float32)
            except ValueError:  # An entry of several words, such as "at home 0.1 ...".
                continue
            size = size or len(vector)
            if len(vector) != size or not size or not np.isfinite(vector).all():
                raise WsiError(
                    f"{path}, line {number}: expected a word and {size or 'its'} numbers. "
                    "Mend the line or, if the file is cut off, download it again."
                )
            vectors[word] = vector
    return vectors


def cached_arrays(
    corpus: Corpus, key: Any, compute: Callable[[], Arrays], *, version: Any = None
) -> Arrays:
    """Return arrays that derive from a corpus, computing them only if they are not cached.

    Args:
        corpus: The corpus. Its cached arrays are replaced when it is indexed again.
        key: A list of what the arrays are called, and the settings that they depend on.
        compute: Makes the arrays.
        version: A change of this replaces the cached arrays, where a new key would add to them.
    """
    stamp = digest([corpus.fingerprint, key, version, _REVISION])
    with _lock:
        known = _in_memory.setdefault(corpus, {})
        if stamp not in known:
            known[stamp] = _load_or_compute(corpus, key, stamp, compute)
        return known[stamp]


def _load_or_compute(corpus: Corpus, key: Any, stamp: str, compute: Callable[[], Arrays]) -> Arrays:
    """Load the arrays, or compute and save them while other processes that want them wait."""
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            file = _cache_folder_for(corpus, key) / "arrays.npz"
            stack.enter_context(in_use(file.parent))
            stack.enter_context(FileLock(file.with_suffix(".lock")))
        except (WsiError, OSError):  # A cache that cannot be written costs time, and nothing else.
            return compute()
        with suppress(*_UNREADABLE), np.load(file) as stored:
            if stored["stamp"] == stamp:
                return {name: stored[name] for name in stored if name != "stamp"}
        arrays = compute()
        with suppress(WsiError), replacing(file) as draft, draft.open("wb") as out:
            np.savez(out, allow_pickle=False, stamp=stamp, **arrays)
        return arrays


def _cache_folder_for(corpus: Corpus, key: Any) -> Path:
    if not corpus.is_temporary:
        about = f"The {key[0]} of {corpus.name}"
        return cache_entry("arrays", [str(corpus.folder.resolve()), key], about, corpus.sources)
    folder = corpus.folder / digest(key)
    folder.mkdir(exist_ok=True)
    return folder
