"""Times every command, API call and pipeline at three sizes, beside its peer where it has one.

    python scripts/benchmark_speed.py --only commands api pipelines --no-peers
    python scripts/benchmark_speed.py --only vocabulary cluster --sizes 65M
    python scripts/benchmark_speed.py --only "wsi index" "wsi tag" --sizes 0.4M 6.5M

The sizes are the first articles, one part, and all of $WSI_DATA/wikipedia. The jobs are listed in
speed/jobs.py. Needs Linux or macOS, and the extra `benchmark`.
"""

import argparse
import os
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from speed.inputs import SIZES, Inputs
from speed.jobs import JOBS, Job
from speed.measuring import MEMORY, Cost, JobError

NOTE = (
    "A command or pipeline counts from its process's start to its end. An API call counts alone, "
    "after its own import. Unless the row says otherwise, the cache has the word space, the "
    "thesaurus and WordNet, but no senses; whole-vocabulary jobs start with an empty one. "
    "WORDS are a hundred words, RUN their senses and KEY all their usages."
)


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    line(*columns)
    line("---", *["--:"] * (len(columns) - 1))


def attempt(inputs: Inputs, job: Job, *, peer: bool = False) -> Cost | None:
    try:
        return inputs.cost(job, (job.peer,) if peer else job.steps)
    except JobError as error:
        print(f"{job.name} failed at {inputs.size}: {error}", file=sys.stderr)
        return None


def report(jobs: list[Job], sizes: list[Inputs], *, peers: bool, clock: str) -> bool:
    """Print each row as soon as it is measured, and tell whether all could be."""
    costs: dict[tuple[Job, str], Cost | None] = {}

    def cells(cost: Cost | None) -> list[str]:
        return [f"{getattr(cost, clock):.2f}", f"{cost.gigabytes:.2f}"] if cost else ["failed", ""]

    def ratio(slower: Cost | None, faster: Cost | None) -> str:
        is_known = slower and faster and getattr(faster, clock)
        return f"{getattr(slower, clock) / getattr(faster, clock):.1f}x" if is_known else ""

    has_growth = {each.size for each in sizes} >= set(SIZES[1:])
    columns = [f"{each.size}, {unit}" for each in sizes for unit in ("s", "GB")]
    for group, alike in groupby(jobs, lambda job: job.group):
        header(group.capitalize(), "Job", *columns, *["65M / 6.5M"] * has_growth)
        for job in alike:
            costs |= {(job, each.size): attempt(each, job) for each in sizes}
            growth = [ratio(costs[job, SIZES[2]], costs[job, SIZES[1]])] if has_growth else []
            line(job.name, *(c for each in sizes for c in cells(costs[job, each.size])), *growth)

    if len(clustered := [job for job in jobs if job.workers]) == 2:
        header("Two workers against one", "Words", "Speed-up")
        for each in sizes:
            line(each.size, ratio(*(costs[job, each.size] for job in clustered)))

    theirs = []
    if rivalled := [job for job in jobs if peers and job.peer]:
        header("Peers", "Job", "Words", "wsi, s", "wsi, GB", "Peer, s", "Peer, GB", "Peer / wsi")
    for job in rivalled:
        for each in sizes:
            ours, peer = costs[job, each.size], attempt(each, job, peer=True)
            line(job.name, each.size, *cells(ours), *cells(peer), ratio(peer, ours))
            theirs.append(peer)
    print(f"\n{NOTE} {MEMORY}")
    return all([*costs.values(), *theirs])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    groups = dict.fromkeys(job.group for job in JOBS)
    parser.add_argument(
        "--only", nargs="+", metavar="TEXT", help=f"{', '.join(groups)}, or part of a name"
    )
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, as on a busy machine")
    given = parser.parse_args()
    data = Path(os.environ.get("WSI_DATA", "")).absolute()
    if not (data / "wikipedia").is_dir():
        parser.error("set WSI_DATA to the folder that holds wikipedia/ and wordnet-3.0/")
    wanted = given.only or [""]
    texts = [text for text in wanted if text not in groups]
    jobs = [job for job in JOBS if job.group in wanted or any(text in job.name for text in texts)]
    if not jobs:
        parser.error("no job fits --only")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [Inputs(data, size, Path(scratch, size)) for size in SIZES if size in given.sizes]
        for each in sizes:
            each.folder.mkdir()
        clock = "cpu_seconds" if given.cpu else "seconds"
        sys.exit(not report(jobs, sizes, peers=not given.no_peers, clock=clock))


if __name__ == "__main__":
    main()
