import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext

import pytest
from dask_cluster import local_cluster

import wsi
from wsi.runtime.cache import cache_folder
from wsi.runtime.tasks import cores, run_tasks, workers


@pytest.fixture(params=["threads", "processes", "cluster"])
def place(request):
    on_cluster = request.param == "cluster"
    with wsi.cluster(request.getfixturevalue("scheduler")) if on_cluster else nullcontext():
        yield request.param


def run(task, items, place):
    return list(run_tasks(task, items, 2, on="processes" if place == "processes" else "cluster"))


def test_results_come_in_order_with_the_callers_cache(place, tmp_path, monkeypatch):
    monkeypatch.setenv("WSI_CACHE", str(tmp_path))
    found = run(lambda n: (n * n, cache_folder(), os.getpid(), cores(2)), iter(range(20)), place)
    squares, caches, processes, own_cores = zip(*found, strict=True)
    assert squares == tuple(n * n for n in range(20))
    assert set(caches) == {tmp_path}
    assert (os.getpid() in processes) == (place == "threads")
    assert set(own_cores) == {2 if place == "threads" else 1}
    assert workers(2) == 2


def test_warnings_and_errors_reach_the_caller(place, caplog):
    run(lambda n: logging.getLogger("wsi").warning("Item %d is odd.", n), [7], place)
    assert caplog.messages.count("Item 7 is odd.") == 1

    def fail(n):
        raise wsi.WsiError(f"Item {n} is bad.")

    with pytest.raises(wsi.WsiError, match="Item 3 is bad"):
        run(fail, [3], place)


def test_an_error_in_making_the_items_is_not_lost(place):
    def items():
        yield from range(30)
        raise wsi.WsiError("Line 31 is bad.")

    with pytest.raises(wsi.WsiError, match="Line 31"):
        run(abs, items(), place)


def test_a_killed_process_is_a_clear_error():
    with pytest.raises(wsi.WsiError, match="worker process was killed"):
        run(lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2], "processes")


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr("wsi.runtime.tasks._SCHEDULER_TIMEOUT", 0.2)
    with pytest.raises(wsi.WsiError, match="Cannot reach"), wsi.cluster("nonsense://127.0.0.1:1"):
        pass


def test_a_cluster_of_one_worker_does_the_work():
    with local_cluster(1) as small, wsi.cluster(small.scheduler_address):
        assert os.getpid() not in run(lambda _: os.getpid(), range(3), "cluster")


def test_workers_do_not_run_the_users_script_again(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "from wsi.runtime.tasks import run_tasks\n"
        "print(*run_tasks(abs, [-1, -2], 2, on='processes'))\n"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (ended.stdout, ended.stderr) == ("1 2\n", "")


def test_tasks_wait_for_their_consumer(place):
    items = iter(range(1000))
    results = run_tasks(abs, items, 2, on="processes" if place == "processes" else "cluster")
    assert next(results) == 0
    results.close()
    assert next(items) < 50


def test_an_error_stops_the_other_workers_at_once():
    def work(number):
        if number == 0:
            raise wsi.WsiError("Item 0 is bad.")
        time.sleep(3600)

    with pytest.raises(wsi.WsiError, match="Item 0"):
        run(work, range(4), "processes")
