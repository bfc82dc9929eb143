"""A comparison in the terminal."""

from wsi.change.comparison import LEVEL, Change, Comparison
from wsi.report.scores import Table

_BAR, _WORDS_PLOTTED = 10, 5


def comparison_tables(comparison: Comparison, *, limit: int | None = None) -> list[Table]:
    """The ranking, and the shares of the first words that differ significantly."""
    shown = comparison.words[:limit]
    rows = [
        [
            change.word,
            f"{change.distance:.2f}",
            f"{change.chance:.2f}",
            _chance(change.p_value),
            _chance(change.q_value) + (" *" if change.significant else "  "),
            *(map(", ".join, (change.gained, change.lost)) if comparison.ordered else ()),
        ]
        for change in shown
    ]
    groups = comparison.groups
    named = ", ".join(groups if len(groups) <= 6 else [*groups[:3], "…", groups[-1]])
    notes = [f"* Significant at a false discovery rate of {LEVEL:.0%}.", *comparison.notes]
    if len(shown) < len(comparison.words):
        notes.append(f"These are the first {len(shown):,} words; --limit 0 shows all.")
    header = ["Word", "Distance", "By chance", "p", "q"]
    header += ["Gained", "Lost"] if comparison.ordered else []
    plotted = [change for change in shown if change.significant][:_WORDS_PLOTTED]
    return [
        Table(f"Senses by {comparison.by}: {named}", header, rows, notes),
        *(_shares(change, comparison.by) for change in plotted),
    ]


def _chance(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _shares(change: Change, by: str) -> Table:
    def cell(share: float) -> str:
        return f"{share:4.0%} " + ("█" * round(_BAR * share)).ljust(_BAR, "·")

    rows = [
        [group, f"{sum(counts):,}", *(cell(count / sum(counts)) for count in counts)]
        for group, counts in change.counts.items()
    ]
    notes = [
        f"{sense}: {', '.join(keywords)}"
        for sense, keywords in zip(change.senses, change.keywords, strict=True)
    ]
    return Table(change.word, [by, "Usages", *change.senses], rows, notes)
