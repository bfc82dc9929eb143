"""A corpus of one size, what jobs need of it, and running a job on that."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from speed.jobs import Call, Job, Step
from speed.measuring import Cost, local_cluster, measure

ROOT = Path(__file__).resolve().parents[2]
SIZES = ("0.4M", "6.5M", "65M")

_FIRST_ARTICLES = """
import polars as pl
articles = pl.read_parquet(PART)
articles.filter(pl.col("text").str.count_matches(r"\\S+").cum_sum() <= 400_000).write_parquet(OUT)
"""
# The same hundred words for every size: `state`, and a draw from 3,000 frequent content words.
_WORDS = """
import random
from wsi.corpus.targets import frequent_words
names = [target.name.lower() for target in frequent_words(wsi.Corpus.open(PART), 3000)]
drawn = random.Random(0).sample([name for name in names if name.isalpha() and name != "state"], 99)
OUT.write_text("\\n".join(["state", *drawn]))
"""
_WARM = """
corpus = wsi.Corpus.open(INDEX)
wsi.WordSpace.of(corpus), wsi.Thesaurus.of(corpus), wsi.Lexicon.open(WORDNET)
"""
# How to make each input at OUT, and its file's ending.
_RECIPES: dict[str, tuple[Step, str]] = {
    "CORPUS": (Call(_FIRST_ARTICLES), ".parquet"),
    "WORDS": (Call(_WORDS), ".txt"),
    "INDEX": ("wsi index CORPUS -o OUT", ""),
    "RUN": ("wsi induce INDEX --words-file WORDS -o OUT", ""),
    "GRAPHED": ("wsi induce INDEX -w state -m hyperlex -o OUT", ""),
    "KEY": ("wsi tag RUN INDEX -o OUT", ".key"),
}
_NAME = re.compile(rf"\b(?:{'|'.join([*_RECIPES, 'PART', 'WORDNET', 'OUT', 'ADDRESS'])})\b")
_STOPWATCH = """
from pathlib import Path, PosixPath
import os, time, wsi
{inputs}
{before}
{imports}
clocks = lambda: (time.perf_counter(), sum(os.times()[:4]))
start = clocks()
{timed}
Path("took").write_text(" ".join(str(end - begin) for begin, end in zip(start, clocks())))
"""


@dataclass(frozen=True)
class Inputs:
    """Each is made in `folder` when a job first names it."""

    data: Path
    size: str
    folder: Path

    def cost(self, job: Job, steps: tuple[Step, ...]) -> Cost:
        """The cost of the job's steps, or of its peer's. A try that compiled loops is repeated."""
        first = self._attempt(job, steps)
        return self._attempt(job, steps) if first.compiled else first

    def _attempt(self, job: Job, steps: tuple[Step, ...]) -> Cost:
        with ExitStack() as stack:
            place = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            given, servers = {}, []
            if job.warm:
                shutil.copytree(self._warm_cache(), place / "cache")
            if any("RUN" in _names(step) for step in steps):  # The job may change it.
                given["RUN"] = shutil.copytree(self._path("RUN"), place / "run")
            if job.workers:
                cluster = local_cluster(job.workers, _environment(place / "cache"))
                given["ADDRESS"], *servers = stack.enter_context(cluster)
            costs = [self._run(step, place, place / "cache", given, servers) for step in steps]
            return sum(costs, Cost())

    def _run(self, step: Step, place: Path, cache: Path, given: dict, servers=()) -> Cost:
        paths = {name: given.get(name) or self._path(name) for name in _names(step)}
        if isinstance(step, Call):
            inputs = "\n".join(f"{name} = {path!r}" for name, path in paths.items())
            imports = "\n".join(re.findall(r"\bwsi\.\w+(?=[.(])", step.timed.partition("\n")[0]))
            arguments = ["-c", _STOPWATCH.format(inputs=inputs, imports=imports, **vars(step))]
        else:
            program, *rest = (str(paths.get(word, word)) for word in shlex.split(step))
            starts = {"wsi": ["-m", "wsi"], "python": []}
            arguments = [*starts.get(program, [str(ROOT / program)]), *rest]
        cost = measure([sys.executable, *arguments], place, _environment(cache), servers)
        if isinstance(step, Call):
            seconds, cpu = map(float, (place / "took").read_text().split())
            return replace(cost, seconds=seconds, cpu_seconds=cpu)
        return cost

    def _path(self, name: str) -> Path:
        part = self.data / "wikipedia/part-0.parquet"
        ready = {"PART": part, "WORDNET": self.data / "wordnet-3.0"}
        if self.size != SIZES[0]:
            ready["CORPUS"] = part if self.size == SIZES[1] else part.parent
        if name in ready:
            return ready[name]
        step, ending = _RECIPES[name]
        out = (self.folder.parent if name == "WORDS" else self.folder) / f"{name.lower()}{ending}"
        if not out.exists():
            self._run(step, self.folder, self.folder / "cache", {"OUT": out})
        return out

    def _warm_cache(self) -> Path:
        if not (warm := self.folder / "warm").exists():
            self._run(Call(_WARM), self.folder, self.folder / "cache", {})
            for kind in ("arrays", "lexicons"):
                shutil.copytree(self.folder / "cache" / kind, warm / kind)
        return warm


def _names(step: Step) -> list[str]:
    return _NAME.findall(f"{step.before} {step.timed}" if isinstance(step, Call) else step)


def _environment(cache: Path) -> dict[str, str]:
    folders = [str(ROOT / "scripts"), *filter(None, [os.environ.get("PYTHONPATH")])]
    own = {"WSI_CACHE": str(cache), "WSI_OFFLINE": "1", "PYTHONPATH": os.pathsep.join(folders)}
    return os.environ | own
