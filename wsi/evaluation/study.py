"""The result of `evaluate`: a row of figures for each method and baseline, over all seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from wsi.corpus.benchmarks import Benchmark
from wsi.corpus.keys import write_key
from wsi.evaluation.measures import MEASURES
from wsi.evaluation.results import Evaluation, Interval, Result, interval
from wsi.runtime.folders import replacing_folder, write_manifest

FORMAT = 2  # In format 1, the intervals are those of the first seed.


@dataclass(frozen=True)
class Row:
    """A method's or a baseline's figures: the means over the seeds, and their deviations."""

    method: str
    baseline: bool
    senses_per_word: float
    scores: dict[str, float]
    intervals: dict[str, Interval | None]  # Of `scores`, over words.
    deviations: dict[str, float]
    given: str = "nothing"  # Besides text: or "labels", "a few labels", "a dictionary".

    @classmethod
    def of(
        cls,
        method: str,
        baseline: bool,
        senses: Sequence[float],
        scores: Sequence[dict[str, float]],
        intervals: dict[str, Interval | None],
        given: str = "nothing",
    ) -> "Row":
        """Average the senses per word and the scores, which are given for each seed."""
        series = {m: [each[m] for each in scores if m in each] for m in scores[0]}
        means = {m: float(np.mean(values)) for m, values in series.items()}
        spread = {m: float(np.std(v, ddof=1)) for m, v in series.items() if len(v) > 1}
        return cls(method, baseline, float(np.mean(senses)), means, intervals, spread, given)


@dataclass(frozen=True)
class Study:
    """What `evaluate` returns. `wsi.tabulate` turns it into a table."""

    title: str
    results: list[Row]
    measures: dict[str, str]  # Those to show, with their titles.
    signature: str
    evaluations: Sequence[Evaluation] = ()  # On a benchmark: one for each seed, with the keys.
    benchmark: Benchmark | None = None

    @classmethod
    def of(
        cls,
        evaluations: Sequence[Evaluation],
        benchmark: Benchmark,
        given: Mapping[str, str],
        signature: str,
    ) -> "Study":
        """Average one evaluation for each seed. `given` says what each system learnt from."""
        rows = [
            Row.of(
                results[0].name,
                results[0].audit is None,
                [result.senses_per_word for result in results],
                [result.scores for result in results],
                {measure: _interval(results, measure) for measure in results[0].scores},
                given.get(results[0].name, "nothing"),
            )
            for results in zip(*(evaluation.results for evaluation in evaluations), strict=True)
        ]
        first = evaluations[0]
        signature = f"{first.signature}|{signature}"
        return cls(first.benchmark, rows, first.titles, signature, evaluations, benchmark)

    @property
    def scores(self) -> dict[str, float]:
        """The first method's mean scores, by measure."""
        return self.results[0].scores

    @property
    def given(self) -> dict[str, str]:
        """What each row was given besides the text. Empty if all systems induce their senses."""
        if all(row.given == "nothing" or row.baseline for row in self.results):
            return {}
        return {row.method: row.given for row in self.results}

    def save(self, folder: str | Path) -> Path:
        """Write the scores, and each method's key for the first seed, to a folder. Returns it."""
        with replacing_folder(Path(folder), "evaluation") as draft:
            for system in self.evaluations[0].systems if self.evaluations else ():
                write_key(system.key, draft / f"{quote(system.name, safe='')}.key")
            rows = [asdict(row) for row in self.results]
            content = {"benchmark": self.title, "signature": self.signature, "results": rows}
            write_manifest(draft, "evaluation", FORMAT, content | {"measures": self.measures})
        return Path(folder)


def _interval(results: Sequence[Result], measure: str) -> Interval | None:
    runs = [result.statistics[measure] for result in results if measure in result.scores]
    return interval(MEASURES[measure], *runs, seed=results[0].seed)
