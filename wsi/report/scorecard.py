"""What the page shows of an evaluation."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.evaluation import pseudowords
from wsi.evaluation.clustering import heaviest
from wsi.evaluation.measures import MEASURES
from wsi.evaluation.results import Evaluation
from wsi.evaluation.study import Row, Study
from wsi.report import lines
from wsi.report.page import Page, embedded
from wsi.work.folders import REPORT, is_page, read_manifest


def scorecard(study: Study) -> Page:
    """The scores of a study and, on a benchmark, each word's clusters and usages."""
    index: dict[str, Any] = {
        "title": study.title,
        "about": "An evaluation",
        "measures": study.measures,
        "results": [asdict(row) for row in study.results],
        "notes": [study.signature],
        "words": [],
    }
    words = []
    if benchmark := study.benchmark:
        evaluation = study.evaluations[0]
        scores = {result.name: result.by_word() for result in evaluation.results}
        tables = benchmark.instances.partition_by("word", as_dict=True)
        most = lines.lines_a_word([len(gold) for gold in evaluation.gold.words.values()])
        for word, gold in evaluation.gold.words.items():
            own = [(name, by_word[word]) for name, by_word in scores.items()]
            senses = Counter(str(heaviest(answer)) for answer in gold.values()).most_common()
            index["words"].append(
                {
                    "word": word,
                    "usages": len(gold),
                    "shares": [count for _, count in senses],
                    "scores": own[0][1],
                    "score": own[0][1].get(evaluation.measures[0], 0),
                }
            )
            table = tables.get((word,), benchmark.instances.clear())
            data = _word(evaluation, word, [sense for sense, _ in senses], table, most)
            words.append(embedded(data | {"scores": own}))
    return Page.of(index, words)


def saved_scorecard(folder: Path) -> Page:
    """The page that `wsi evaluate` left in its folder, or else one of the scores alone."""
    if is_page(folder / REPORT):
        return Page((folder / REPORT).read_text("utf-8"))
    saved = read_manifest(folder, "evaluation", 1)
    rows = [Row(**row) for row in saved["results"]]
    titles = pseudowords.MEASURES | {name: measure.title for name, measure in MEASURES.items()}
    measures = {name: titles[name] for name in rows[0].scores}
    return scorecard(Study(saved["benchmark"], rows, measures, saved["signature"]))


def _word(
    evaluation: Evaluation, word: str, senses: list[str], table: pl.DataFrame, most: int
) -> dict[str, Any]:
    gold = evaluation.gold.words[word]
    table = table.filter(pl.col("id").is_in(list(gold)))
    truth = [str(heaviest(gold[id_])) for id_ in table["id"]]
    given = (system.key.words.get(word, {}) for system in evaluation.systems)
    answers = [[heaviest(own.get(id_, ())) or "no answer" for id_ in table["id"]] for own in given]
    # Each cell of each system's table gets some lines.
    cells = np.array([repr(cell) for cell in zip(truth, *answers, strict=True)])
    rows = lines.sampled(cells, most, []).tolist()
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
    shown = table[rows].select("id", *lines.contexts(short=False)).to_dict(as_series=False)
    named = [truth[row] for row in rows]
    return {
        "gold": senses,
        "systems": systems,
        "lines": shown | {"source": named},
        "fields": {"gold": named},
    }
