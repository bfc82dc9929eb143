"""The whole job on a real Dask cluster of two worker processes."""

import logging
import os
import signal

import polars as pl
import psutil
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import wsi


@pytest.fixture
def client(scheduler):
    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def whole_job(cli, scheduler, large, empty_cache, corpus_file, whole, all_tagged):
    def run():
        on_cluster = ["--scheduler", scheduler]
        induced = cli("induce", corpus_file, "--all", "--min-count", 20, "-o", "run", *on_cluster)
        tagged = cli("tag", "run", corpus_file, "-o", "tags", *on_cluster)
        assert (induced[0], tagged[0]) == (0, 0), induced[2] + tagged[2]
        assert wsi.load("run").as_json() == whole.as_json()
        assert wsi.load("run").usages.equals(whole.usages)
        assert_frame_equal(pl.read_parquet("tags"), all_tagged, abs_tol=1e-4)

    return run


def test_two_workers_give_the_senses_of_one_process(client, whole_job):
    def executed():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = executed()
    whole_job()
    assert [count > before[worker] + 5 for worker, count in executed().items()] == [True, True]


@pytest.mark.parametrize("moment", ["Inducing senses: word 9 ", "Tagging: shard 1 "])
def test_and_so_they_do_when_one_is_killed(moment, client, whole_job):
    victim = psutil.Process(min(client.run(os.getpid).values()))

    class Killer(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith(moment):
                victim.send_signal(signal.SIGKILL)

    log, killer = logging.getLogger("wsi"), Killer()
    log.addHandler(killer)
    try:
        whole_job()
    finally:
        log.removeHandler(killer)
    assert victim.pid not in client.run(os.getpid).values()


def test_workers_with_another_wsi_are_refused(scheduler, client, monkeypatch):
    monkeypatch.setattr("wsi.runtime.cache.code_digest", lambda: "newer")
    with pytest.raises(wsi.WsiError, match="another version of wsi"), wsi.cluster(scheduler):
        pass


def test_a_path_that_workers_do_not_see_is_refused(scheduler, client, tmp_path):
    from wsi.runtime.tasks import require_shared

    with wsi.cluster(scheduler):
        require_shared(tmp_path)
        with pytest.raises(wsi.WsiError, match="does not see"):
            require_shared(tmp_path / "elsewhere")


def test_local_processes_listen_on_no_port(large, empty_cache, corpus_file):
    def listening():
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {c.laddr for p in family for c in p.net_connections() if c.status == "LISTEN"}

    before = listening()
    wsi.induce(corpus_file, all_words=True, min_count=110, jobs=2)
    assert listening() <= before
    assert {address.ip for address in before} <= {"127.0.0.1"}
