"""Tasks through joblib: on threads, on processes, or on the cluster that is in use."""

import ctypes
import logging
import os
import platform
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing
from functools import cache, partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeVar

from wsi.errors import WsiError
from wsi.work.cache import cache_folder, callers_cache
from wsi.work.cluster import active_client
from wsi.work.threads import cores, one_thread, threads

log = logging.getLogger("wsi")

Item = TypeVar("Item")
Result = TypeVar("Result")
_AGAIN = "Run the command again"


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
