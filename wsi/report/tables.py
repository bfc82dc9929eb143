"""Scores and comparisons as tables for the terminal, Markdown or LaTeX, and scores as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from wsi.evaluation.results import Evaluation, Interval, Result
from wsi.evaluation.study import Study
from wsi.report.terminal import console
from wsi.text import counted, markdown_text, plain

if TYPE_CHECKING:  # Too slow to import for `wsi score`.
    from wsi.change.comparison import Change, Comparison

OVER_SEEDS = "Figures are means over the seeds, ± their standard deviation."
CROSS_VALIDATED = "CV: cross-validated in five folds, not on an official split."
_GAP, _BAR_WIDTH = 2, 10  # Terminal cells.
_WORDS_PLOTTED = 5
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # These would continue a \\.
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    "\ufffd": "?",
}


@dataclass(frozen=True)
class Table:
    """A table of text, with a title above and notes below. A row's first cell is its name."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def print(self) -> None:
        """Print the table, split into blocks of columns if the terminal is too narrow."""
        from rich import box
        from rich.cells import cell_len
        from rich.table import Table as Grid

        terminal = console()
        header, *rows = ([plain(cell) for cell in row] for row in [self.header, *self.rows])
        room = terminal.width - 1
        widths = [
            min(max(map(cell_len, [*title.split(), *cells])) + _GAP, room // 2)
            for title, *cells in zip(header, *rows, strict=True)
        ]
        terminal.print(plain(self.title), style="bold")
        for block in _column_blocks(widths, room):
            grid = Grid(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
            for c in block:
                side: Any = "right" if c else "left"
                grid.add_column(header[c], justify=side, width=widths[c] - _GAP, overflow="fold")
            for row in rows:
                grid.add_row(*(row[column] for column in block))
            terminal.print(grid)
        for note in self.notes:
            terminal.print(plain(note), soft_wrap=True)

    def to_markdown(self) -> str:
        """Return the title, table and notes as Markdown."""

        def escaped(text: str) -> str:
            return markdown_text(text.strip())

        header, *rows = (" | ".join(map(escaped, row)) for row in [self.header, *self.rows])
        rule = " | ".join([":--", *["--:"] * (len(self.header) - 1)])
        grid = "\n".join(f"| {line} |" for line in [header, rule, *rows])
        return "\n\n".join([f"**{escaped(self.title)}**", grid, *map(escaped, self.notes)]) + "\n"

    def to_latex(self) -> str:
        """Return a LaTeX table that needs no package, with the notes in its caption."""

        def escaped(text: str) -> str:
            return plain(text).strip().translate(str.maketrans(_LATEX))

        header, *rows = (
            " & ".join(map(escaped, row)) + r" \\" for row in [self.header, *self.rows]
        )
        caption = escaped(" ".join([f"{self.title}.", *self.notes]))
        opening = rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        grid = [opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        lines = [r"\begin{table}", r"\centering", *grid, rf"\caption{{{caption}}}", r"\end{table}"]
        return "\n".join(lines) + "\n"


def _column_blocks(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Yield lists of columns that fit in `room`. Each starts with the column of names."""
    block = [0]
    for column in range(1, len(widths)):
        if len(block) > 1 and sum(widths[c] for c in [*block, column]) > room:
            yield block
            block = [0]
        block.append(column)
    yield block


def tabulate(result: "Study | Evaluation | Comparison") -> list[Table]:
    """Return what `evaluate`, `score` or `compare` found as tables, the main one first.

    >>> import wsi
    >>> [table] = wsi.tabulate(wsi.score([0, 0, 1], ["river", "river", "money"], measures=["ari"]))
    >>> table.header, table.rows[0]
    (['System', 'Senses', 'Major', 'ARI'], ['system', '2.00', '1.00', '100.0'])
    """
    if isinstance(result, Study):
        return study_tables(result)
    return [summary_table(result)] if isinstance(result, Evaluation) else change_tables(result)


def summary_table(evaluation: Evaluation) -> Table:
    """Tabulate each system's scores and intervals, and each baseline's scores."""
    measures, gold = evaluation.measures, evaluation.gold
    rows = []
    for result in evaluation.results:
        counts = [f"{result.senses_per_word:.2f}", f"{result.major_senses_per_word:.2f}"]
        rows.append([result.name, *counts, *(percent(result.scores.get(m)) for m in measures)])
        if result.audit and len(gold.words) > 1:
            rows.append(
                ["  95% interval", "", "", *(percent_range(result.interval(m)) for m in measures)]
            )
    only = f", .{evaluation.part_of_speech} only" if evaluation.part_of_speech else ""
    title = (
        f"{evaluation.benchmark}{only}: {counted(len(gold.words), 'word')}, "
        f"{counted(len(gold), 'instance')}, "
        f"{evaluation.gold_senses_per_word:.2f} gold senses a word"
    )
    header = ["System", "Senses", "Major", *evaluation.titles.values()]
    return Table(title, header, rows, [*_notes(evaluation), evaluation.signature])


def difference_table(evaluation: Evaluation, name: str, other: str) -> Table:
    """Tabulate the system `name` minus the system `other`, with intervals and p-values."""
    differences = evaluation.compare(name, other)
    rows = [
        [title, percent(found.value), percent_range(found.interval), f"{found.p_value:.3f}"]
        for measure, title in evaluation.titles.items()
        if (found := differences.get(measure))
    ]
    return Table(f"{name} less {other}", ["Measure", "Difference", "95% interval", "p"], rows)


def word_table(evaluation: Evaluation) -> Table:
    """Tabulate the first system's scores for each word."""
    system = evaluation.systems[0]
    rows = [
        [word, str(len(evaluation.gold.words[word])), f"{scores['senses']:.0f}"]
        + [percent(scores.get(measure)) for measure in evaluation.measures]
        for word, scores in system.by_word().items()
    ]
    header = ["Word", "Instances", "Senses", *evaluation.titles.values()]
    return Table(f"{system.name} by word", header, rows)


def confusion_table(evaluation: Evaluation, word: str) -> Table:
    """Tabulate the first system's clusters of one word against the gold senses."""
    counts = evaluation.confusion(word)
    senses = sorted({sense for row in counts.values() for sense in row})
    rows = [
        [cluster, *(str(row.get(sense, 0)) for sense in senses)] for cluster, row in counts.items()
    ]
    return Table(f"{word}: instances by cluster and sense", ["Cluster", *senses], rows)


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """Return what `wsi score --json` prints: the first system's figures, then all `results`."""
    results = [_result_json(result, evaluation.parts_of_speech) for result in evaluation.results]
    return {
        "benchmark": evaluation.benchmark,
        "words": len(evaluation.gold.words),
        "instances": len(evaluation.gold),
        "gold_senses_per_word": evaluation.gold_senses_per_word,
        "supervised_splits": "cross-validated" if evaluation.cross_validated else "official",
        "signature": evaluation.signature,
        **results[0],
        "results": results,
    }


def _result_json(result: Result, parts_of_speech: Sequence[str]) -> dict[str, Any]:
    return {
        "method": result.name,
        "baseline": result.audit is None,
        "senses_per_word": result.senses_per_word,
        "major_senses_per_word": result.major_senses_per_word,
        "scores": result.scores,
        "intervals": {measure: result.interval(measure) for measure in result.scores},
        "parts_of_speech": {tag: result.only(tag).scores for tag in parts_of_speech},
        "names_senses": result.names_senses,
        **(asdict(result.audit) if result.audit else {}),
    }


def _notes(evaluation: Evaluation) -> Iterator[str]:
    shown = set(evaluation.measures)
    yield "Scores are percentages. Major senses have two usages and a 5% share."
    if evaluation.cross_validated and "supervised_recall" in shown:
        yield CROSS_VALIDATED
    for system in evaluation.systems:
        assert system.audit
        found = system.audit
        in_training = found.missing_for_mapping and not evaluation.cross_validated
        if found.missing or found.extra or found.repeated or in_training:
            more = f" (and {found.missing_for_mapping:,} of the training part)" * bool(in_training)
            yield (
                f"{system.name}: {counted(found.missing, 'instance')} missing{more}, "
                f"{found.extra:,} extra, {found.repeated:,} repeated."
            )
        if found.heaviest_not_first and shown & {"v_measure", "paired_f", "geometric_mean"}:
            yield (
                f"{system.name}: V-measure and paired F take an answer's first label, which is "
                f"not the heaviest in {counted(found.heaviest_not_first, 'answer')}."
            )
    if shown & {"coverage", "precision", "recall", "f1"}:
        for as_senses, how in ((True, "as gold senses"), (False, "after mapping them to senses")):
            if names := [s.name for s in evaluation.systems if s.names_senses == as_senses]:
                yield f"{', '.join(names)}: precision, recall and F1 take the labels {how}."


def percent(fraction: float | None) -> str:
    """Format a fraction as a percentage with one decimal."""
    return "n/a" if fraction is None else f"{100 * fraction:z.1f}"


def percent_range(interval: Interval | None) -> str:
    """Format an interval as two percentages."""
    return "..".join(map(percent, interval)) if interval else "n/a"


def study_tables(study: Study, *, per_word: bool = False) -> list[Table]:
    """Tabulate the methods and baselines and, with `per_word`, the first method's words."""
    has_seeds = bool(study.results[0].deviations)
    title, notes = study.title, ["Scores are percentages."]
    counts = {"Senses": [row.senses_per_word for row in study.results]}
    if study.evaluations:
        first = summary_table(study.evaluations[0])
        title, notes = first.title, list(first.notes[:-1])
        counts["Major"] = _major_senses(study)
    given = ["Given"] if study.given else []

    rows = []
    for row, *senses in zip(study.results, *counts.values(), strict=True):
        facts = [*(row.given for _ in given), *(f"{count:.2f}" for count in senses)]
        cells = [
            percent(row.scores.get(m))
            + (f" ±{percent(row.deviations[m])}" if m in row.deviations else "")
            for m in study.measures
        ]
        rows.append([row.method, *facts, *cells])
        if not row.baseline and any(row.intervals.values()):
            ranges = [percent_range(row.intervals.get(m)) for m in study.measures]
            rows.append(["  95% interval", *("" for _ in facts), *ranges])
    notes += [OVER_SEEDS, study.signature] if has_seeds else [study.signature]
    tables = [Table(title, ["System", *given, *counts, *study.measures.values()], rows, notes)]
    if per_word and study.evaluations:
        words = word_table(study.evaluations[0])
        tables.append(replace(words, title=f"{words.title}, first seed") if has_seeds else words)
    return tables


def _major_senses(study: Study) -> list[float]:
    by_row = zip(*(evaluation.results for evaluation in study.evaluations), strict=True)
    return [fmean(result.major_senses_per_word for result in results) for results in by_row]


def study_json(study: Study) -> dict[str, Any]:
    """Return what `wsi evaluate --json` prints. Its figures are means over the seeds."""
    results = [asdict(row) for row in study.results]
    document: dict[str, Any] = {"benchmark": study.title}
    if study.evaluations:
        document = as_json(study.evaluations[0])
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


def change_tables(comparison: "Comparison", *, limit: int | None = None) -> list[Table]:
    """Tabulate the first `limit` words of a comparison, then the top significant words' shares."""
    shown = comparison.words[:limit]
    rows = [
        [
            change.word,
            f"{change.distance:.2f}",
            f"{change.chance:.2f}",
            _p_value(change.p_value),
            _p_value(change.q_value) + (" *" if change.significant else "  "),
            *(map(", ".join, (change.gained, change.lost)) if comparison.ordered else ()),
        ]
        for change in shown
    ]
    groups = comparison.groups
    named = ", ".join(groups if len(groups) <= 6 else [*groups[:3], "…", groups[-1]])
    notes = [
        f"* Significant at a false discovery rate of {comparison.FALSE_DISCOVERY_RATE:.0%}.",
        *comparison.notes,
    ]
    if len(shown) < len(comparison.words):
        notes.append(f"These are the first {len(shown):,} words; --limit 0 shows all.")
    header = ["Word", "Distance", "By chance", "p", "q"]
    header += ["Gained", "Lost"] if comparison.ordered else []
    plotted = [change for change in shown if change.significant][:_WORDS_PLOTTED]
    return [
        Table(f"Senses by {comparison.by}: {named}", header, rows, notes),
        *(_share_table(change, comparison.by) for change in plotted),
    ]


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _share_table(change: "Change", by: str) -> Table:
    def cell(share: float) -> str:
        return f"{share:4.0%} " + ("█" * round(_BAR_WIDTH * share)).ljust(_BAR_WIDTH, "·")

    rows = [
        [group, f"{sum(counts):,}", *(cell(count / sum(counts)) for count in counts)]
        for group, counts in change.counts.items()
    ]
    notes = [
        f"{sense}: {', '.join(keywords)}"
        for sense, keywords in zip(change.senses, change.keywords, strict=True)
    ]
    return Table(change.word, [by, "Usages", *change.senses], rows, notes)
