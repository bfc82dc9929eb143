"""A real Dask cluster on loopback, for the tests that need one."""

from contextlib import contextmanager

import pytest


@contextmanager
def local_cluster(workers):
    from distributed import LocalCluster

    private = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    quiet = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, memory_limit=0, **private, **quiet
    ) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def scheduler():
    """The address of a cluster of two worker processes."""
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address
