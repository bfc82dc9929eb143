"""What `evaluate` found, as tables and as JSON."""

from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from wsi.evaluation.study import Study
from wsi.report import scores
from wsi.report.scores import Table

OVER_SEEDS = "Figures are means over the seeds, ± their standard deviation."


def study_tables(study: Study, *, per_word: bool = False) -> list[Table]:
    """The methods beside the baselines and, with `per_word`, the first method's words."""
    has_seeds = bool(study.results[0].deviations)
    title, notes = study.title, ["Scores are percentages."]
    counts = {"Senses": [row.senses_per_word for row in study.results]}
    if study.evaluations:
        first = scores.summary_table(study.evaluations[0])
        title, notes = first.title, list(first.notes[:-1])
        counts["Major"] = _major_senses(study)
    given = ["Given"] if study.given else []

    rows = []
    for row, *senses in zip(study.results, *counts.values(), strict=True):
        facts = [*(row.given for _ in given), *(f"{count:.2f}" for count in senses)]
        cells = [
            scores.percent(row.scores.get(m))
            + (f" ±{scores.percent(row.deviations[m])}" if m in row.deviations else "")
            for m in study.measures
        ]
        rows.append([row.method, *facts, *cells])
        if not row.baseline and any(row.intervals.values()):
            ranges = [scores.percent_range(row.intervals.get(m)) for m in study.measures]
            rows.append(["  95% interval", *("" for _ in facts), *ranges])
    notes += [OVER_SEEDS, study.signature] if has_seeds else [study.signature]
    tables = [Table(title, ["System", *given, *counts, *study.measures.values()], rows, notes)]
    if per_word and study.evaluations:
        words = scores.word_table(study.evaluations[0])
        tables.append(replace(words, title=f"{words.title}, first seed") if has_seeds else words)
    return tables


def _major_senses(study: Study) -> list[float]:
    by_row = zip(*(evaluation.results for evaluation in study.evaluations), strict=True)
    return [fmean(result.major_senses_per_word for result in results) for results in by_row]


def study_json(study: Study) -> dict[str, Any]:
    """Scores, intervals and numbers of senses are those of the mean over the seeds."""
    results = [asdict(row) for row in study.results]
    document: dict[str, Any] = {"benchmark": study.title}
    if study.evaluations:
        document = scores.as_json(study.evaluations[0])
        results = [more | row for more, row in zip(document["results"], results, strict=True)]
        for row, major in zip(results, _major_senses(study), strict=True):
            row["major_senses_per_word"] = major
            row["parts_of_speech"] = {
                tag: _mean_scores(study, row["method"], tag) for tag in row["parts_of_speech"]
            }
    return document | results[0] | {"signature": study.signature, "results": results}


def _mean_scores(study: Study, method: str, part_of_speech: str) -> dict[str, float]:
    found = [each.result(method).only(part_of_speech).scores for each in study.evaluations]
    return {m: fmean(each[m] for each in found if m in each) for m in found[0]}
