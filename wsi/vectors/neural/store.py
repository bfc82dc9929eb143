"""What a model has read, kept on disk as it comes, so that an interrupted job resumes."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from wsi.errors import WsiError

_KEYS_A_QUERY = 500
_RECENT = 20_000  # Readings, of about 5 kB each.


class Store:
    """Bytes by key, shared between threads and processes.

    Many machines must not write to one database. So a worker only reads the file, and keeps the
    latest values of its own in memory.
    """

    def __init__(self, file: Path, *, in_worker: bool = False) -> None:
        self._file, self._in_worker = file, in_worker
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that have one."""
        wanted = list(keys)
        with self._lock:
            found = {key: self._recent[key] for key in wanted if key in self._recent}
        if self._file.is_file() and self._file.stat().st_size:
            others = (key for key in wanted if key not in found)
            with self._database() as database:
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
        with self._database() as database:
            database.execute("pragma synchronous = normal")
            database.execute("create table if not exists kept (key text primary key, value)")
            database.executemany("insert or ignore into kept values (?, ?)", values.items())

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """A connection for one use, since the cache may be cleared between two."""
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=120)) as database, database:
                yield database
        except (OSError, sqlite3.Error) as error:
            raise WsiError(
                f"Cannot use the cache {self._file} ({error}). "
                "Delete it, or set WSI_CACHE to a folder."
            ) from None
