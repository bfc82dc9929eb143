"""What a model has read, kept on disk as it comes, so that an interrupted job resumes."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from wsi.corpus.index import open_corpora
from wsi.errors import WsiError
from wsi.work.cache import Sources, cache_entry
from wsi.work.leases import use_while_alive

_KEYS_A_QUERY = 500
_RECENT = 20_000  # Readings, of about 5 kB each.


class Store:
    """Bytes by key, shared between threads and processes.

    Values go to a database named like `file`, in an entry for the corpora that are open, so that
    they are dropped with those. They are looked for in all such entries.

    Many machines must not write to one database. So a worker only reads the file, and keeps the
    latest values of its own in memory.
    """

    def __init__(self, file: Path, *, in_worker: bool = False) -> None:
        self._file, self._in_worker = file, in_worker
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._lock = threading.Lock()
        self._entries: dict[tuple[str, ...], Path] = {}

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that have one."""
        wanted = list(keys)
        with self._lock:
            found = {key: self._recent[key] for key in wanted if key in self._recent}
        for file in sorted(self._file.parent.glob(f"*/{self._file.name}")):
            if len(found) == len(wanted):
                break
            others = (key for key in wanted if key not in found)
            # One that is being made or dropped, or is damaged, has nothing to give.
            with suppress(WsiError), self._database(file, "rw") as database:
                while some := list(islice(others, _KEYS_A_QUERY)):
                    marks = ",".join("?" * len(some))
                    query = f"select key, value from kept where key in ({marks})"
                    found.update(database.execute(query, some))
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        if self._in_worker:
            with self._lock:
                self._recent.update(values)
                while len(self._recent) > _RECENT:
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
        """A connection for one use, since the cache may be cleared between two."""
        address = f"{file.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, timeout=120, uri=True)) as database, database:
                yield database
        except (OSError, sqlite3.Error) as error:
            raise WsiError(
                f"Cannot use the cache {file} ({error}). Delete it, or set WSI_CACHE to a folder."
            ) from None
