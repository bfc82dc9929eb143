"""Word vectors through gensim: word2vec trained on the corpus, or the user's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from wsi.corpus.files import open_text
from wsi.corpus.index import Corpus
from wsi.corpus.vocabulary import PUNCTUATION
from wsi.errors import WsiError
from wsi.work.checksums import file_version

_BUILT_IN = ("lsa", "ppmi", "counts", "word2vec")


@dataclass(frozen=True)
class _Passages:
    """What gensim trains on: the passages as word numbers, readable more than once."""

    corpus: Corpus

    def __iter__(self) -> Iterator[list[int]]:
        for start, end in pairwise(self.corpus.passage_starts.tolist()):
            words = self.corpus.words_at(slice(start, end))
            yield words[self.corpus.vocabulary.kinds[words] != PUNCTUATION].tolist()


def word2vec(corpus: Corpus, words: np.ndarray, window: int, dimensions: int) -> np.ndarray:
    """CBOW vectors, from one worker: with more, gensim does not repeat its results."""
    from gensim.models import Word2Vec

    model = Word2Vec(vector_size=dimensions, window=window, min_count=1, workers=1, seed=0)
    counts = corpus.vocabulary.counts[words]
    model.build_vocab_from_freq(dict(zip(words.tolist(), counts.tolist(), strict=True)))
    epochs = int(np.clip(10_000_000 // corpus.tokens, 3, 20))
    model.train(_Passages(corpus), total_words=corpus.tokens, epochs=epochs)
    return model.wv.vectors[[model.wv.key_to_index[word] for word in words.tolist()]]


def canonical(vectors: str) -> str:
    """A built-in kind of vectors as it is, or the one spelling of a file's path."""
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
    """What tells one version of a file of vectors from another."""
    return [] if vectors in _BUILT_IN else [file_version(Path(canonical(vectors)))]


def pretrained(path: Path, words: pl.DataFrame) -> np.ndarray:
    """The vectors of `words` in a word2vec (text, or binary if named .bin) or GloVe file."""
    wanted = words.select("label", "word").rows()
    spellings = {spelling for pair in wanted for spelling in pair}
    vectors = _binary(path, spellings) if ".bin" in path.suffixes else _text(path, spellings)
    if not vectors:
        raise WsiError(
            f"{path} has a vector for no word of the corpus. Check its language and format."
        )
    missing = np.zeros_like(next(iter(vectors.values())))
    return np.stack([vectors.get(label, vectors.get(word, missing)) for label, word in wanted])


def _binary(path: Path, spellings: set[str]) -> dict[str, np.ndarray]:
    from gensim.models import KeyedVectors

    try:
        vectors = KeyedVectors.load_word2vec_format(path, binary=True, unicode_errors="replace")
    except (ValueError, EOFError, OSError, MemoryError) as error:
        raise WsiError(
            f"Cannot read {path} in word2vec's binary format ({error}). "
            "Give the vectors as text, which most downloads offer as .vec or .txt."
        ) from None
    return {word: vectors[word] for word in spellings if word in vectors}


def _text(path: Path, spellings: set[str]) -> dict[str, np.ndarray]:
    """Only the wanted lines are parsed, which is most of the cost of a large file."""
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
