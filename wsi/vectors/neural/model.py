"""A language model whose outputs are cached. It is loaded only for text that it has not seen."""

import json
import logging
import sqlite3
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path, PurePath
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wsi.corpus.index.corpus import open_corpora
from wsi.errors import WsiError
from wsi.runtime.cache import (
    Sources,
    cache_entry,
    cache_folder,
    callers_cache,
    digest,
    use_while_alive,
)
from wsi.runtime.tasks import run_tasks
from wsi.text import duration
from wsi.vectors.neural.checkpoints import file_states, locate
from wsi.vectors.neural.windows import Mode, Pass, Window

if TYPE_CHECKING:
    from wsi.vectors.neural.network import Network

log = logging.getLogger("wsi")

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_FORMAT = 3  # Raise it when the same window comes to give other outputs.
# The arrays of `ModelOutputs`, and the types in which they are cached.
_STORED = {"states": "<f2", "contexts": "<f2", "substitutes": "<i4"}
_COVERAGE = {"unknown": "<f2", "fragmentation": "<f2"}
# A study has about so many rounds. Each fills its batches, and fits in memory at 8 kB a window.
_ROUNDS, _MIN_ROUND, _MAX_ROUND = 100, 100, 32_768
_TASK_BATCHES = 2  # A few seconds' work.
_KEYS_PER_QUERY = 500
_MAX_RECENT = 20_000  # A worker keeps this many outputs in memory, of about 5 kB each.
_open_lock = Lock()


class Store:
    """A cache of bytes by key in SQLite, shared between threads and processes.

    Values are written to a database named like `file`, in the cache entry of the corpora that are
    open, so that they are dropped with those. They are looked up in all such entries.

    Many machines must not write to one database. So a worker only reads it, and keeps its own
    latest values in memory.
    """

    def __init__(self, file: Path, *, in_worker: bool = False) -> None:
        self._file, self._in_worker = file, in_worker
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._lock = Lock()
        self._entries: dict[tuple[str, ...], Path] = {}

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Return the values of those keys that have one."""
        wanted = list(keys)
        with self._lock:
            found = {key: self._recent[key] for key in wanted if key in self._recent}
        for file in sorted(self._file.parent.glob(f"*/{self._file.name}")):
            if len(found) == len(wanted):
                break
            others = (key for key in wanted if key not in found)
            # One that is being made or dropped, or is damaged, has nothing to give.
            with suppress(WsiError), self._database(file, "rw") as database:
                while some := list(islice(others, _KEYS_PER_QUERY)):
                    marks = ",".join("?" * len(some))
                    query = f"select key, value from kept where key in ({marks})"
                    found.update(database.execute(query, some))
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        """Store the values. A key that has one already keeps it."""
        if self._in_worker:
            with self._lock:
                self._recent.update(values)
                while len(self._recent) > _MAX_RECENT:
                    self._recent.popitem(last=False)
            return
        with self._database(self._own_entry() / self._file.name, "rwc") as database:
            database.execute("pragma synchronous = normal")
            database.execute("create table if not exists kept (key text primary key, value)")
            database.executemany("insert or ignore into kept values (?, ?)", values.items())

    def _own_entry(self) -> Path:
        corpora = sorted(open_corpora, key=lambda corpus: str(corpus.folder))
        key = tuple(str(corpus.folder.resolve()) for corpus in corpora)
        if key not in self._entries or not self._entries[key].is_dir():
            names = ", ".join(corpus.name for corpus in corpora) or "texts in memory"
            about = f"What a language model has read of {names}"
            sources: Sources = {file: None for corpus in corpora for file in corpus.sources}
            self._entries[key] = cache_entry("models", [self._file.name, key], about, sources)
            for corpus in corpora:
                use_while_alive(corpus, self._entries[key])
        return self._entries[key]

    @contextmanager
    def _database(self, file: Path, mode: str) -> Iterator[sqlite3.Connection]:
        """Connect for a single use, since the cache may be cleared between two."""
        address = f"{file.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, timeout=120, uri=True)) as database, database:
                yield database
        except (OSError, sqlite3.Error) as error:
            raise WsiError(
                f"Cannot use the cache {file} ({error}). Delete it, or set WSI_CACHE to a folder."
            ) from None


class ModelOutputs(NamedTuple):
    """What a language model gave for some windows, with a row for each."""

    states: np.ndarray  # The upper layers at the target,
    contexts: np.ndarray  # and their mean over the window.
    substitutes: np.ndarray  # Indices into the model's `words`, the likeliest first.
    unknown: np.ndarray  # The share of the window's pieces that the tokenizer lacks.
    fragmentation: np.ndarray  # Its pieces per character.
    windows: Sequence[Window]


@dataclass
class _Progress:
    """Reports how many of `total` windows a model has read, and the time that remains."""

    model: str
    total: int
    cached: int = 0
    computed: int = 0
    seconds: float = 0

    def counting(self, results: Iterable[dict[str, bytes]]) -> Iterator[dict[str, bytes]]:
        """Pass on the outputs of some tasks, with a message after each."""
        start = time.monotonic() - self.seconds
        for found in results:
            yield found
            self.computed, self.seconds = self.computed + len(found), time.monotonic() - start
            done = self.cached + self.computed
            left = duration((self.total - done) * self.seconds / self.computed)
            name = PurePath(self.model).name
            log.info("Reading with %s: usage %d of %d, %s left", name, done, self.total, left)


class LanguageModel:
    """A masked language model with a cache of its outputs. Get one from `open_model`."""

    def __init__(
        self,
        name: str,
        folder: Path,
        revision: str,
        precision: str,
        mode: Mode,
        cache: Path,
        in_worker: bool,
    ) -> None:
        self.name, self.folder, self.revision, self.precision = name, folder, revision, precision
        self.mode: Mode = mode
        key = [revision, precision, _FORMAT] + [mode] * (mode != "visible")
        file = cache / "models" / f"{digest(key)}.sqlite"
        self._store, self._in_worker = Store(file, in_worker=in_worker), in_worker
        self._loading, self._computing = Lock(), Lock()
        self._network: Network | None = None

    @property
    def network(self) -> "Network":
        """The model itself, which is loaded on first use."""
        from wsi.vectors.neural.network import Network

        with self._loading:
            try:
                self._network = self._network or Network(self.folder, self.precision, self.mode)
            except WsiError as error:
                raise WsiError(f"Cannot load {self.name}: {error}") from None
            except Exception as error:  # Each library that reads a file has errors of its own.
                cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
                raise WsiError(
                    f"Cannot load {self.name}: {cause}. Give a masked language model that needs "
                    "no code of its own, such as google-bert/bert-base-uncased."
                ) from None
        return self._network

    @property
    def words(self) -> list[str]:
        """The word that each piece spells, or "" if it spells none."""
        return self._description["words"]

    @cached_property
    def _description(self) -> dict[str, list]:
        if cached := self._store.get(["description"]):
            return json.loads(cached["description"])
        found: dict[str, list] = {"words": self.network.words, "sizes": self.network.sizes}
        self._store.put({"description": json.dumps(found).encode()})
        return found

    def study(self, groups: Sequence[Sequence[Window]], jobs: int | None = None) -> Iterator[int]:
        """Compute and cache the outputs of some groups of windows, on the cluster if one is in use.

        The groups take turns, so that the first can be used early. A text is read once, in the turn
        of the first group that has it. Whenever more groups are ready, their number is yielded.
        """
        turn_of_text: dict[str, int] = {}
        turns: list[set[Window]] = [set() for _ in groups]
        for turn, group in enumerate(groups):
            for window in group:
                turns[turn_of_text.setdefault(window.text, turn)].add(window)
        progress, waiting = _Progress(self.name, sum(map(len, turns))), list[Window]()
        for ready, own in enumerate(turns, 1):
            waiting += sorted(own)
            if len(waiting) >= max(_MIN_ROUND, progress.total // _ROUNDS) or ready == len(turns):
                for start in range(0, len(waiting), _MAX_ROUND):
                    self._records(waiting[start : start + _MAX_ROUND], jobs, progress)
                waiting = []
                yield ready

    def read(self, windows: Sequence[Window]) -> ModelOutputs:
        """Return the outputs for these windows, computing those that are not cached."""
        cached = self._records(windows, None, _Progress(self.name, len(set(windows))))
        records = np.frombuffer(b"".join(cached[window] for window in windows), self._record)
        return ModelOutputs(
            windows=windows, **{field: records[field] for field in _STORED | _COVERAGE}
        )

    def _records(
        self, windows: Sequence[Window], jobs: int | None, progress: _Progress
    ) -> dict[Window, bytes]:
        """Return each window's outputs as bytes."""
        keys = {window: digest(window) for window in windows}
        cached = self._store.get(keys.values())
        progress.cached += len(cached)

        def store(results: Iterable[dict[str, bytes]]) -> None:
            for found in progress.counting(results):
                self._store.put(found)
                cached.update(found)

        if new := [window for window, key in keys.items() if key not in cached]:
            _ = self._description  # Cache it now, or each worker would load the model for it.
            task = partial(_read_batches, self.name, self.revision, self.precision, self.mode)
            if self._in_worker:
                store(map(task, self._task_batches(new)))
            else:
                with self._computing:  # One word at a time, on all of the workers.
                    store(run_tasks(task, self._task_batches(new), jobs, on="cluster"))
        return {window: cached[key] for window, key in keys.items()}

    def _task_batches(self, windows: list[Window]) -> list[list[list[Pass]]]:
        """Group the windows into tasks of batches, the same for any number of workers."""
        batches = list(self.network.batches(windows))
        return [batches[n : n + _TASK_BATCHES] for n in range(0, len(batches), _TASK_BATCHES)]

    @cached_property
    def _record(self) -> np.dtype:
        sizes = self._description["sizes"]
        return np.dtype([*zip(_STORED, _STORED.values(), sizes, strict=True), *_COVERAGE.items()])


def _read_batches(
    name: str, revision: str, precision: str, mode: Mode, batches: list[list[Pass]]
) -> dict[str, bytes]:
    model = open_model(name, revision, precision, mode)
    readings = (reading for batch in batches for reading in model.network.read(batch))
    return {digest(window): np.array(found, model._record).tobytes() for window, found in readings}


def open_model(
    name: str, revision: str | None = None, precision: str = "auto", mode: Mode = "visible"
) -> LanguageModel:
    """Open a model from the hub or a folder. All threads of a process share it.

    `revision` is as for `locate`, and `precision` one of `PRECISIONS`.
    """
    with _open_lock:
        if Path(name).expanduser().is_dir():  # A run must find it from anywhere.
            name = str(Path(name).expanduser().resolve())
        folder, revision = _located(name, revision, file_states(name))
        if precision == "auto":
            from wsi.vectors.neural.network import best_precision

            precision = best_precision()
        in_worker = callers_cache.get() is not None
        cache = cache_folder().absolute()
        return _shared(name, folder, revision, precision, mode, cache, in_worker)


@lru_cache(maxsize=8)
def _located(name: str, revision: str | None, _files: tuple) -> tuple[Path, str]:
    """Call `locate`, cached until the folder's files change, as they do in further training."""
    return locate(name, revision)


_shared = lru_cache(maxsize=3)(LanguageModel)
