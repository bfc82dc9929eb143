"""Using a Dask cluster that the user has started."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from wsi.errors import WsiError

log = logging.getLogger("wsi")

_PATIENCE = 15  # Seconds for the scheduler to answer.
active_client: ContextVar[Any] = ContextVar("active_client", default=None)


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
            from wsi.work.code import code_digest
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
