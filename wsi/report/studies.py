"""What `evaluate` found, as tables and as JSON."""

from dataclasses import asdict, replace
from typing import Any

from wsi.evaluation.study import Study
from wsi.report import scores
from wsi.report.scores import Table


def study_tables(study: Study) -> list[Table]:
    """A benchmark's table for the first seed, and the means where there are several or no other."""
    tables = []
    if study.evaluations:
        first = scores.summary_table(study.evaluations[0])
        tables.append(replace(first, notes=[*first.notes[:-1], study.signature]))
    if len(study.evaluations) != 1:
        tables.append(_means(study))
    if any(row.given != "nothing" and not row.baseline for row in study.results):
        given = {row.method: row.given for row in study.results}
        return [_with_given(table, given) for table in tables]
    return tables


def _with_given(table: Table, given: dict[str, str]) -> Table:
    rows = [[name, given.get(name, ""), *cells] for name, *cells in table.rows]
    return replace(table, header=[table.header[0], "Given", *table.header[1:]], rows=rows)


def _means(study: Study) -> Table:
    rows = []
    for row in study.results:
        cells = [
            scores.percent(row.scores.get(m))
            + (f" ±{scores.percent(row.deviations[m])}" if m in row.deviations else "")
            for m in study.measures
        ]
        rows.append([row.method, f"{row.senses_per_word:.2f}", *cells])
        if not (row.baseline or row.deviations):
            ranges = [scores.percent_range(row.intervals.get(m)) for m in study.measures]
            rows.append(["  95% interval", "", *ranges])
    over_seeds = ": means over the seeds ± their deviation" if study.results[0].deviations else ""
    notes = [f"Scores are percentages{over_seeds}.", study.signature]
    return Table(study.title, ["System", "Senses", *study.measures.values()], rows, notes)


def study_json(study: Study) -> dict[str, Any]:
    """Scores are means over the seeds; the details of a benchmark are those of the first seed."""
    results = [asdict(row) for row in study.results]
    document: dict[str, Any] = {"benchmark": study.title}
    if study.evaluations:
        document = scores.as_json(study.evaluations[0])
        results = [more | row for more, row in zip(document["results"], results, strict=True)]
    return document | results[0] | {"signature": study.signature, "results": results}
