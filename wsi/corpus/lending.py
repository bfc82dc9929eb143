"""Usages of a word from a background corpus."""

from collections.abc import Iterable
from threading import Lock

from wsi.corpus.finding import Matches, find
from wsi.corpus.index import Corpus
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages

_MOST = 100_000  # Of a word.


class Lender:
    """The first request finds all the `expected` words, so that they share one pass."""

    def __init__(self, corpus: Corpus, seed: int, expected: Iterable[str] = ()) -> None:
        self._corpus, self._seed, self._expected = corpus, seed, list(expected)
        self._found: dict[str, Matches] = {}
        self._lock = Lock()

    def usages(self, word: str, size: int) -> Usages:
        with self._lock:
            if word not in self._found:
                words, self._expected = list({word, *self._expected}), []
                found = find(
                    self._corpus, list(map(self._target, words)), most=_MOST, seed=self._seed
                )
                self._found.update(zip(words, found, strict=True))
        own = self._found[word]
        return Usages(self._corpus, word, own.first, own.last).sample(size, self._seed)

    def _target(self, word: str) -> Target:
        target = Target(word.replace("_", " ").strip() or word)
        return target if self._corpus.vocabulary.is_tagged else Target(target.text)
