"""The time and memory of a process and of all that it starts."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MEMORY = (
    "GB is the peak of the whole process tree: its proportional set size (a shared page counts "
    "once, mapped files included), sampled twice a second, or the peak resident size of its "
    "largest process if that is more."
)
_CLUSTER = """
import os, sys
from distributed import LocalCluster
os.environ.update(MALLOC_TRIM_THRESHOLD_="67108864", MALLOC_MMAP_THRESHOLD_="33554432")
with LocalCluster(
    n_workers=int(sys.argv[1]), threads_per_worker=1, memory_limit=0, host="127.0.0.1",
    dashboard_address=None, worker_dashboard_address="127.0.0.1:0",
    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


class JobError(Exception):
    """A process failed."""


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    gigabytes: float = 0
    compiled: bool = False  # Then the time is not that of everyday use.

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds,
            self.cpu_seconds + other.cpu_seconds,
            max(self.gigabytes, other.gigabytes),
            self.compiled or other.compiled,
        )


def measure(
    arguments: Sequence[str], folder: Path, environment: dict[str, str], servers: Sequence[int] = ()
) -> Cost:
    """Run a process in `folder`. The processes `servers` work for it, and count too."""
    out, errors = folder / "stdout", folder / "stderr"
    environment = environment | {"NUMBA_DEBUG_CACHE": "1"}
    peak, done, cpu_before = 0, threading.Event(), _cpu_seconds(servers)

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.5):
            peak = max(peak, _bytes([process.pid, *servers]))

    with out.open("wb") as stdout, errors.open("wb") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments, cwd=folder, env=environment, stdout=stdout, stderr=stderr
        )
        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    done.set()
    if status:
        last = errors.read_text(errors="replace").strip().rpartition("\n")[2]
        raise JobError(last or f"status {os.waitstatus_to_exitcode(status)}")
    cpu = usage.ru_utime + usage.ru_stime + _cpu_seconds(servers) - cpu_before
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, cpu, max(peak, largest) / 1e9, b"[cache] data saved" in out.read_bytes())


def _trees(roots: Sequence[int]) -> list[psutil.Process]:
    found = []
    for root in roots:
        with suppress(psutil.Error):
            found += [process := psutil.Process(root), *process.children(recursive=True)]
    return found


def _bytes(roots: Sequence[int]) -> int:
    total = 0
    for process in _trees(roots):
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)  # Only Linux has the first.
    return total


def _cpu_seconds(roots: Sequence[int]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _trees(roots))


@contextmanager
def local_cluster(workers: int, environment: dict[str, str]) -> Iterator[tuple[str, int]]:
    """The address and process of a Dask cluster on loopback, with one thread for each worker."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    arguments = [sys.executable, "-c", _CLUSTER, str(workers)]
    with subprocess.Popen(arguments, env=environment, text=True, **pipes) as server:
        if not (address := server.stdout.readline().strip()):
            raise JobError("The cluster did not start. Install wsi[cluster].")
        yield address, server.pid
