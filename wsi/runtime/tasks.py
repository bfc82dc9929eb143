"""Run tasks in parallel: on threads, on processes, or on a Dask cluster."""

import ctypes
import logging
import os
import platform
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from logging.handlers import BufferingHandler
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from wsi.errors import WsiError
from wsi.runtime.cache import cache_folder, callers_cache

log = logging.getLogger("wsi")

_PATIENCE = 15  # Seconds for the scheduler to answer.
active_client: ContextVar[Any] = ContextVar("active_client", default=None)

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS_BY_DEFAULT = 8  # Beyond this, threads mostly wait for the GIL and hold memory.
_AGAIN = "Run the command again"


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Inside this block, index, count, encode, induce and tag on a Dask cluster's workers.

    They need the same wsi, and must see the corpus, the cache and the output under the same paths.
    Without an address, the work stays on this machine.
    """
    if not scheduler:
        yield
        return
    with _connected(scheduler) as client:
        if not client.nthreads():
            log.warning("Waiting for a worker to join %s", scheduler)
            client.wait_for_workers(1)
        _require_same_wsi(client)
        token = active_client.set(client)
        try:
            yield
        finally:
            active_client.reset(token)


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise WsiError(
            "--scheduler needs Dask. In wsi's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        return Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WsiError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None


def _require_same_wsi(client: Any) -> None:
    def theirs() -> str | None:  # It travels as code, so it runs where wsi is missing too.
        try:
            from wsi.runtime.cache import code_digest
        except ImportError:
            return None
        return code_digest()

    ours = theirs()
    for worker, found in client.run(theirs, on_error="ignore").items():
        if found != ours:
            has = "another version of wsi" if found else "no wsi"
            raise WsiError(
                f"The worker {worker} has {has}. Install this one there, and restart it."
            )


def require_shared(path: Path) -> None:
    """On a cluster, refuse a path that some worker does not see."""
    if client := active_client.get():
        for worker, seen in client.run(os.path.exists, path.absolute(), on_error="ignore").items():
            if not seen:
                raise WsiError(
                    f"The worker {worker} does not see {path}. The corpus, the output and the "
                    "cache (WSI_CACHE) must lie on a file system that all workers share."
                )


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


def workers(jobs: int | None) -> int:
    """How many tasks can run at once."""
    client = active_client.get()
    return max(sum(client.nthreads().values()), 1) if client else cores(jobs)


def distribute(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None, *, long: bool
) -> Generator[Result, None, None]:
    """The task's result for each item, in order. Results do not wait for their consumer, so a
    task puts a bulky one in a file.

    Task and items must pickle, with absolute paths, and a task may run twice. A job that is not
    `long`, some seconds or more, stays on threads, which start at once.
    """
    import joblib

    backend = _backend(jobs, long)
    is_here = backend["backend"] == "threading"
    # A call has no arguments, since Dask would keep large ones on a worker that may be lost.
    run: Any = _here if is_here else partial(_elsewhere, cache_folder().absolute())
    calls = (joblib.delayed(partial(run, task, item))() for item in items)
    with joblib.parallel_config(**backend) as config:
        if active_client.get():  # For a cluster of one worker, joblib would do the work here.
            size = max(workers(jobs), 2)
            config["backend"].effective_n_jobs = lambda _: size
        parallel = joblib.Parallel(return_as="generator", batch_size=1, max_nbytes=None)
    warnings.filterwarnings("ignore", r"\d+ tasks .* have been ", UserWarning, "joblib")
    try:
        with one_thread(), closing(parallel(calls)) as results:
            for result, messages in results:
                for message in messages:
                    log.warning("%s", message)
                yield result
    except BrokenExecutor:
        raise WsiError(
            f"A worker process was killed, perhaps for lack of memory. {_AGAIN} with fewer --jobs."
        ) from None
    except Exception as error:
        if isinstance(error, CancelledError) or type(error).__module__.startswith("distributed"):
            raise WsiError(f"The cluster gave up a task ({error}). {_AGAIN}.") from None
        raise


def _backend(jobs: int | None, long: bool) -> dict[str, Any]:
    if client := active_client.get():
        return {"backend": "dask", "client": client, "n_jobs": -1}
    if long and cores(jobs) > 1:
        follow = {"initializer": _follow, "initargs": (os.getpid(),)}
        return {"backend": "loky", "n_jobs": cores(jobs), "inner_max_num_threads": 1, **follow}
    return {"backend": "threading", "n_jobs": threads(jobs)}


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when that has been killed."""
    from joblib.externals.loky import process_executor

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Loky would take the pages of a mapped index for a leak, and restart the worker for it.
    process_executor._MAX_MEMORY_LEAK_SIZE = 2**62
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # On Windows a launcher may stand between the two.
        threading.Thread(target=watch, daemon=True).start()


def _here(task: Callable[[Item], Result], item: Item) -> tuple[Result, list[str]]:
    return task(item), []


def _elsewhere(
    folder: Path, task: Callable[[Item], Result], item: Item
) -> tuple[Result, list[str]]:
    """Run a task for another process, and bring its warnings back."""
    _reuse_freed_memory()
    handler, thread = BufferingHandler(capacity=2**31), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    log.addHandler(handler)
    token = callers_cache.set(folder)
    try:
        with one_thread():
            return task(item), [record.getMessage() for record in handler.buffer]
    finally:
        callers_cache.reset(token)
        log.removeHandler(handler)


@cache
def _reuse_freed_memory() -> None:
    """Dask has glibc hand each freed array back to the system, which makes a fit much slower."""
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # As in malloc.h. The sizes are glibc's own limits.
        ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def batched(
    items: Iterable[Item], weight: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """Runs of items whose weights just reach `size`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
