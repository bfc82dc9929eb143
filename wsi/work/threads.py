"""Steps that share large arrays, on this process's threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Lock
from typing import Any, TypeVar

from wsi.errors import WsiError
from wsi.work.cache import callers_cache

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS_BY_DEFAULT = 8  # Beyond this, threads mostly wait for the GIL and hold memory.


def cores(jobs: int | None) -> int:
    """How many cores `jobs` stands for. A worker's task has one, since it has siblings."""
    if callers_cache.get():
        return 1
    if jobs is None or jobs == -1:
        from joblib import cpu_count

        return cpu_count()
    if jobs < 1:
        raise WsiError(f"The number of jobs must be 1 or more, not {jobs}.")
    return jobs


def threads(jobs: int | None) -> int:
    return cores(jobs) if jobs and jobs > 0 else min(cores(jobs), _MOST_THREADS_BY_DEFAULT)


def ordered_map(
    step: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Map on threads. Unlike joblib's generator it waits for its consumer, which bounds memory."""
    count = threads(jobs)
    if count == 1:
        yield from map(step, items)
        return
    with ThreadPoolExecutor(count) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(copy_context().run, step, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _OneThread:
    """Gives linear algebra one thread: more could change the last bit of a sum, and so a sense.

    The limit is the whole process's, so it is lifted only when its last user has left.
    """

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        import scipy.linalg  # noqa: F401  (Its own BLAS must be loaded to be limited.)
        from threadpoolctl import threadpool_limits

        with self._lock:
            self._limit = self._limit if self._users else threadpool_limits(1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


one_thread = _OneThread()
