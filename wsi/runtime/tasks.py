"""The task runner: work in parallel on threads, processes or a Dask cluster, and resume it."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from wsi.errors import WsiError
from wsi.runtime.cache import cache_folder, callers_cache
from wsi.runtime.files import replacing

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("wsi")

Submit = Callable[[Callable[[], Any]], Any]  # Starts a call, and returns its future.

_MAX_DEFAULT_THREADS = 8  # Beyond this, threads mostly wait for the GIL and hold memory.
_TASKS_AHEAD = 8  # For each worker, so that one slow task leaves no other worker idle.
_SCHEDULER_TIMEOUT, _IDLE_TIMEOUT = 15, 60  # Seconds.

active_client: ContextVar[Any] = ContextVar("active_client", default=None)
_idle_pools: dict[int, "_ProcessPool"] = {}  # By their number of workers.
_in_task = threading.Event()  # In a worker: set while it runs a task.


def run_tasks[Item, Result](
    task: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None,
    *,
    on: Literal["threads", "cluster", "processes"] = "threads",
) -> Generator[Result]:
    """Apply `task` to each item in parallel, and yield the results in the order of the items.

    Only a few tasks run ahead of the consumer, which bounds memory. Linear algebra gets one
    thread meanwhile, so that no result depends on `jobs`.

    Args:
        task: A function of one item.
        items: Any iterable. It is read as the tasks start.
        jobs: How many cores to use; None for all.
        on: Where the tasks run.
            `threads`: in this process.
            `cluster`: on the Dask cluster if one is in use, or else on threads.
            `processes`: on the cluster if one is in use, or else in worker processes, which
            take a second or two to start.
            For the last two, the task and the items must pickle and hold only absolute paths,
            and a task may run twice.
    """
    calls = (partial(task, item) for item in items)
    with one_thread():
        if on != "threads" and (client := active_client.get()):
            yield from _on_workers(partial(client.submit, pure=False), calls, workers(jobs))
        elif on == "processes" and cores(jobs) > 1:
            with _process_pool(cores(jobs)) as pool:
                yield from _on_workers(pool.start, calls, cores(jobs))
        elif (count := threads(jobs)) > 1:
            yield from _on_threads(calls, count, count * (1 if on == "threads" else _TASKS_AHEAD))
        else:
            yield from (call() for call in calls)


def _in_order(submit: Submit, calls: Iterable[Callable[[], Any]], ahead: int) -> Iterator[Any]:
    running: deque[Any] = deque()
    for call in calls:
        running.append(submit(call))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _on_threads(calls: Iterable[Callable[[], Any]], count: int, ahead: int) -> Iterator[Any]:
    pool = ThreadPoolExecutor(count)
    try:
        yield from _in_order(lambda call: pool.submit(copy_context().run, call), calls, ahead)
    finally:
        pool.shutdown(cancel_futures=True)


def _on_workers(submit: Submit, calls: Iterable[Callable[[], Any]], count: int) -> Iterator[Any]:
    # The arguments are bound into the call, or Dask would keep them on a worker that may be lost.
    wrapped = (partial(_run_in_worker, cache_folder().absolute(), call) for call in calls)
    try:
        for result, warnings in _in_order(submit, wrapped, _TASKS_AHEAD * count):
            for warning in warnings:
                log.warning("%s", warning)
            yield result
    except BrokenExecutor:
        raise WsiError(
            "A worker process was killed, perhaps for lack of memory. "
            "Run the command again with fewer --jobs."
        ) from None
    except Exception as error:
        if isinstance(error, CancelledError) or type(error).__module__.startswith("distributed"):
            raise WsiError(
                f"The cluster gave up a task ({error}). Run the command again."
            ) from None
        raise


def _run_in_worker[Result](cache: Path, call: Callable[[], Result]) -> tuple[Result, list[str]]:
    """Make a call with the caller's cache. Return its result and the warnings that it logged."""
    handler, thread = BufferingHandler(capacity=2**31), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    log.addHandler(handler)
    token = callers_cache.set(cache)
    _in_task.set()
    try:
        with one_thread():
            return call(), [record.getMessage() for record in handler.buffer]
    finally:
        _in_task.clear()
        callers_cache.reset(token)
        log.removeHandler(handler)


class _ProcessPool(ProcessPoolExecutor):
    """Worker processes that end at once when the pool is stopped or this process is killed."""

    def __init__(self, size: int) -> None:
        import joblib

        # joblib's start method is like "spawn", but does not run the user's script again.
        context: Any = multiprocessing.get_context("loky")
        reader, self._writer = context.Pipe(duplex=False)
        self._pickled = partial(joblib.wrap_non_picklable_objects, keep_wrapper=False)
        super().__init__(size, context, _exit_when_closed, (reader,))

    def start(self, call: Callable[[], Any]) -> Any:
        return self.submit(self._pickled(call))

    def stop(self) -> None:
        self._writer.close()
        self.shutdown()


def _exit_when_closed(pipe: Any) -> None:
    """Set up a worker: it ignores Ctrl-C, and exits when the parent's end of the pipe closes."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        # Do not exit while a result is being sent: the parent would wait for the rest for ever.
        _in_task.wait(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _process_pool(size: int) -> Iterator[_ProcessPool]:
    """Yield a pool. If the block succeeds, it is kept a short while for a job's next stage."""

    def stop_if_idle() -> None:
        if idle := _idle_pools.pop(size, None):
            idle.stop()

    pool = _idle_pools.pop(size, None) or _ProcessPool(size)
    try:
        yield pool
    except BaseException:
        pool.stop()
        raise
    stop_if_idle()
    _idle_pools[size] = pool
    timer = threading.Timer(_IDLE_TIMEOUT, stop_if_idle)
    timer.daemon = True
    timer.start()


@dataclass(frozen=True)
class Checkpoints:
    """The results of a job's finished tasks, as tables in a folder, so that the job can resume.

    Workers can use it too. A table that cannot be saved or read costs only the time to compute it
    again. With no folder, nothing is saved.
    """

    folder: Path | None

    def names(self) -> list[str]:
        """Return the names of the saved tables."""
        return sorted(f.stem for f in self.folder.glob("[!.]*.parquet")) if self.folder else []

    def load(self, name: str, columns: Sequence[str] | None = None) -> "pl.DataFrame | None":
        """Return a saved table or some of its columns, or None if it is missing or damaged."""
        from wsi.runtime.parquet import StoredTable

        if self.folder:
            with suppress(WsiError):
                return StoredTable(self.folder / f"{name}.parquet").read(columns)
        return None

    def save(self, name: str, table: "pl.DataFrame") -> None:
        """Save a table under a name."""
        from wsi.runtime.parquet import write_tables

        if self.folder:
            with suppress(WsiError), replacing(self.folder / f"{name}.parquet") as draft:
                write_tables([table], draft)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Inside this block, index, count, encode, induce and tag on a Dask cluster.

    The workers need the same wsi, and must see the corpus, the cache and the output under the
    same paths.

    Args:
        scheduler: The scheduler's address. With None, the work stays on this machine.
    """
    if not scheduler:
        yield
        return
    with _connect(scheduler) as client:
        if not client.nthreads():
            log.warning("Waiting for a worker to join %s", scheduler)
            client.wait_for_workers(1)
        _require_same_wsi(client)
        token = active_client.set(client)
        try:
            yield
        finally:
            active_client.reset(token)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise WsiError(
            "--scheduler needs Dask. In wsi's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        return Client(scheduler, timeout=_SCHEDULER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WsiError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None


def _require_same_wsi(client: Any) -> None:
    def installed() -> str | None:  # A local function is sent as code, so it runs without wsi too.
        try:
            from wsi.runtime.cache import code_digest
        except ImportError:
            return None
        return code_digest()

    for worker, found in client.run(installed, on_error="ignore").items():
        if found != installed():
            has = "another version of wsi" if found else "no wsi"
            raise WsiError(
                f"The worker {worker} has {has}. Install this one there, and restart it."
            )


def require_shared(*paths: Path | None) -> None:
    """On a cluster, raise an error if some worker does not see one of the paths."""
    client = active_client.get()
    for path in filter(None, paths) if client else ():
        for worker, seen in client.run(os.path.exists, path.absolute(), on_error="ignore").items():
            if not seen:
                raise WsiError(
                    f"The worker {worker} does not see {path}. The corpus, the output and the "
                    "cache (WSI_CACHE) must lie on a file system that all workers share."
                )


def cores(jobs: int | None) -> int:
    """Return the number of cores that `jobs` stands for. Inside a worker it is always one."""
    if callers_cache.get():
        return 1
    if jobs is None or jobs == -1:
        from joblib import cpu_count

        return cpu_count()
    if jobs < 1:
        raise WsiError(f"The number of jobs must be 1 or more, not {jobs}.")
    return jobs


def threads(jobs: int | None) -> int:
    """Return the number of threads to use: as `cores`, but with a cap if `jobs` is not given."""
    return cores(jobs) if jobs and jobs > 0 else min(cores(jobs), _MAX_DEFAULT_THREADS)


def workers(jobs: int | None) -> int:
    """Return how many tasks can run at once, on the cluster if one is in use."""
    client = active_client.get()
    return max(sum(client.nthreads().values()), 1) if client else cores(jobs)


class _OneThread:
    """Limits linear algebra to one thread: more could change a sum's last bit, and so a sense.

    The limit holds for the whole process, so it is lifted only when the last block has ended.
    """

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        import scipy.linalg  # noqa: F401  (Its own BLAS must be loaded to be limited.)
        from threadpoolctl import threadpool_limits

        with self._lock:
            self._limit = self._limit if self._blocks else threadpool_limits(1)
            self._blocks += 1
        try:
            yield
        finally:
            with self._lock:
                self._blocks -= 1
                if not self._blocks:
                    self._limit.restore_original_limits()


one_thread = _OneThread()


def batched[Item](
    items: Iterable[Item], weight: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """Group consecutive items into lists. A list ends as soon as its weights add up to `size`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
