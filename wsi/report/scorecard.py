"""Build the explorer's page for an evaluation."""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.evaluation import pseudowords
from wsi.evaluation.hard_measures import heaviest
from wsi.evaluation.measures import MEASURES
from wsi.evaluation.results import Evaluation, measure_title
from wsi.evaluation.study import FORMAT, Row, Study
from wsi.report import explorer
from wsi.report.page import Page, data_of, embedded
from wsi.report.tables import CROSS_VALIDATED, OVER_SEEDS
from wsi.runtime.folders import REPORT, read_manifest


def scorecard(study: Study) -> Page:
    """Return a page of a study's scores and, on a benchmark, each word's clusters and usages."""
    listed, words = [], []
    if benchmark := study.benchmark:
        evaluation = study.evaluations[0]
        scores = {result.name: result.by_word() for result in evaluation.results}
        tables = benchmark.instances.partition_by("word", as_dict=True)
        most = explorer.lines_per_word([len(gold) for gold in evaluation.gold.words.values()])
        for word, gold in evaluation.gold.words.items():
            own = [(name, by_word[word]) for name, by_word in scores.items()]
            senses = Counter(str(heaviest(answer)) for answer in gold.values()).most_common()
            listed.append(
                {
                    "word": word,
                    "usages": len(gold),
                    "shares": [count for _, count in senses],
                    "scores": own[0][1],
                    "score": own[0][1].get(evaluation.measures[0], 0),
                }
            )
            table = tables.get((word,), benchmark.instances.clear())
            data = _word_data(evaluation, word, [sense for sense, _ in senses], table, most)
            words.append(embedded(data | {"scores": own}))
    return Page.of(_overview(study) | {"words": listed}, words)


def saved_scorecard(folder: Path) -> Page:
    """Rebuild the page of a saved evaluation. Words and usages come from its earlier page."""
    saved = read_manifest(folder, "evaluation", FORMAT)
    index, *words = data_of(folder / REPORT) or ["{}"]
    earlier = json.loads(index)
    rows = [Row(**row) for row in saved["results"]]
    if saved["format"] == 1:
        rows = [replace(row, intervals={}) if row.deviations else row for row in rows]
        cross_validated = "splits:cross-validated" in saved["signature"]
        titles = {name: measure_title(name, cross_validated=cross_validated) for name in MEASURES}
        titles |= pseudowords.MEASURES
        saved["measures"] = {name: titles[name] for name in earlier.get("measures", rows[0].scores)}
    study = Study(saved["benchmark"], rows, saved["measures"], saved["signature"])
    return Page.of(_overview(study) | {"words": earlier.get("words", [])}, words)


def _overview(study: Study) -> dict[str, Any]:
    has_seeds = bool(study.results[0].deviations)
    notes = {
        "Scores are percentages.": True,
        OVER_SEEDS: has_seeds,
        "Ranges are 95% bootstrap intervals over words.": any(study.results[0].intervals.values()),
        "Only the systems in bold induce senses. Others are given labels or a dictionary, "
        "or are baselines.": bool(study.given),
        CROSS_VALIDATED: any(title.endswith("(CV)") for title in study.measures.values()),
        study.signature: True,
    }
    return {
        "title": study.title,
        "about": "An evaluation",
        "measures": study.measures,
        "results": [asdict(row) for row in study.results],
        "given": list(study.given.values()),
        "wordScope": ", first seed" if has_seeds else "",
        "notes": [note for note, applies in notes.items() if applies],
    }


def _word_data(
    evaluation: Evaluation, word: str, senses: list[str], table: pl.DataFrame, most: int
) -> dict[str, Any]:
    gold = evaluation.gold.words[word]
    table = table.filter(pl.col("id").is_in(list(gold)))
    truth = [str(heaviest(gold[id_])) for id_ in table["id"]]
    given = (system.key.words.get(word, {}) for system in evaluation.systems)
    answers = [[heaviest(own.get(id_, ())) or "no answer" for id_ in table["id"]] for own in given]
    # Sample so that every cell of every confusion matrix has some lines.
    cells = np.array([repr(cell) for cell in zip(truth, *answers, strict=True)])
    rows = explorer.sample_rows(cells, most, []).tolist()
    systems = []
    for system, labels in zip(evaluation.systems, answers, strict=True):
        counts = evaluation.confusion(word, system.name)
        places = {cluster: place for place, cluster in enumerate(counts)}
        systems.append(
            {
                "name": system.name,
                "clusters": list(counts),
                "counts": [[row.get(sense, 0) for sense in senses] for row in counts.values()],
                "labels": [places[labels[row]] for row in rows],
            }
        )
    shown = table[rows].select("id", *explorer.short_contexts(short=False)).to_dict(as_series=False)
    named = [truth[row] for row in rows]
    return {
        "gold": senses,
        "systems": systems,
        "lines": shown | {"source": named},
        "fields": {"gold": named},
    }
