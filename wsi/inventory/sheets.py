"""Usages as a sheet for a spreadsheet program, and the corrections that come back in it."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from wsi.corpus.files import open_text
from wsi.corpus.tables import column_name, parse_rows
from wsi.corpus.text.language import fold
from wsi.errors import WsiError
from wsi.inventory import editing
from wsi.inventory.data import InventoryData
from wsi.inventory.revisions import Original
from wsi.inventory.word import NO_SENSE
from wsi.runtime.cache import digest
from wsi.text import counted, plain, plain_cells

log = logging.getLogger("wsi")

_AS_EXPORTED = "exported_sense"  # Tells the user's corrections from edits made since the export.
_MARK = "exported_from"  # Tells this run's sheets from those of other runs.
_FORMULA = re.compile(r"^\s*[=+\-@＝＋－＠]")


@dataclass(frozen=True)
class _Row:
    """The cells of a sheet's row. Those of a missing column are empty."""

    line: int
    usage: str
    sense: str
    exported_sense: str
    has_exported_sense: bool  # Whether the sheet has that column.
    mark: str
    context: str


def _run_mark(inventory: InventoryData, word: str, table: pl.DataFrame) -> str:
    """Return a hash of the settings and of a word's usages as induced, which no edit changes."""
    edited, table = inventory.history.originals.get(word, (None, table))
    settings = inventory.settings
    if edited and edited.hierarchy:  # It keeps its level when the run changes to another.
        settings = settings | {"granularity": edited.level}
    content = [table[name].to_list() for name in ("id", "sense", "left")]
    return "run-" + digest([sorted(settings.items()), content])[:12]


def _past_senses(inventory: InventoryData, words: Iterable[str]) -> dict[str, set[str]]:
    """Return all senses that each usage has had, in lower case. A split gives it every part."""
    held: dict[str, set[str]] = {}
    for word in words:
        table = Original.of(inventory, word).table
        own = {usage: {fold(sense or NO_SENSE)} for usage, sense in table["id", "sense"].rows()}
        for step in (step for step in inventory.history.steps if step.word == word):
            for usage, sense in step.moves.items():
                own[usage].add(fold(sense))
            sources, destinations = set(map(fold, step.senses)), set(map(fold, step.into))
            for senses in own.values() if sources else ():
                if senses & sources:
                    senses |= destinations
        held |= own
    return held


def _foreign_row(
    inventory: InventoryData,
    words: Sequence[str],
    rows: Sequence[_Row],
    held: Mapping[str, set[str]],
) -> tuple[_Row, str] | None:
    """Return a row that shows the sheet to be from another run, with the reason, or None."""
    tables = {word: Original.of(inventory, word).table for word in words}
    marks = {_run_mark(inventory, word, table) for word, table in tables.items()}
    for row in rows:
        if row.mark and row.usage and fold(row.mark) not in marks:
            return row, "its senses were induced from other text or with other settings"

    # Without a mark, the content must tell. A few odd rows are slips, or edits that were undone.
    unmarked = [row for row in rows if not row.mark and row.usage in held]
    contexts = {
        usage: _letters(left + right)
        for table in (tables.values() if unmarked else ())
        for usage, left, right in table.select("id", "left", "right").rows()
    }
    quoted = [row for row in unmarked if row.context]
    other = [row for row in quoted if _letters(row.context) != contexts[row.usage]]
    if 2 * len(other) > len(quoted):
        return other[0], f"{other[0].usage} has another context here"
    exported = [row for row in unmarked if row.exported_sense]
    other = [row for row in exported if fold(row.exported_sense) not in held[row.usage]]
    sizes, odd = (Counter(row.exported_sense for row in own) for own in (exported, other))
    for row in other:
        if 2 * odd[row.exported_sense] > sizes[row.exported_sense]:
            return row, f"{row.usage} was exported as {row.exported_sense}, which it is not here"
    return None


def _letters(text: str) -> str:
    """Keep only the ASCII letters, which survive any spreadsheet program and encoding."""
    return re.sub("[^A-Za-z]", "", plain(text))


def no_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def sheet_text(
    usages: pl.DataFrame, separator: str, *, header: bool = True, run: InventoryData | None = None
) -> str:
    """Return a table of usages as CSV text, with the columns to read and to correct first.

    With `run`, each row gets a mark by which `correct` knows the run. The table must then hold
    all usages of its words.
    """
    first = ["id", "word", "sense", "probability", "left", "target", "right"]
    names = list(dict.fromkeys([*first, *usages.columns]))
    headers: dict[str, str] = {}  # To a reader of sheets, `Sense` and `sense` are one column.
    for name in names:
        name = no_formula(plain(name))
        while column_name(name) in (*headers, _AS_EXPORTED, _MARK):
            name = f"document_{name}"
        headers[column_name(name)] = name
    named = zip([*headers.values(), _AS_EXPORTED], [*names, "sense"], strict=True)
    sheet = pl.DataFrame({title: usages[name] for title, name in named}).rechunk()
    if run is not None:
        words = usages.partition_by("word", as_dict=True)
        marks = {word: _run_mark(run, word, table) for (word,), table in words.items()}
        sheet = sheet.with_columns(usages["word"].replace(marks).alias(_MARK))
    sheet = sheet.with_columns(
        plain_cells(pl.col(pl.String)).str.replace(_FORMULA.pattern, "'$0"),
        pl.col("probability").round(3),
    )
    return sheet.write_csv(include_header=header, separator=separator, quote_style="non_numeric")


def correct[Run: InventoryData](
    inventory: Run,
    sheet: str | Path,
    *,
    new_senses: bool = False,
    encoding: str | None = None,
) -> Run:
    """Move the usages whose `sense` was changed in an exported sheet, as one edit.

    Args:
        sheet: A CSV or TSV file with the columns `id` and `sense`. Rows and other columns may
            have been sorted, added or left out.
        new_senses: Whether an unknown name starts a new sense. Otherwise it is an error.
        encoding: The file's encoding, if it is not found rightly.
    """
    sheet = Path(sheet)
    rows = _read(sheet, encoding, inventory.settings["language"])
    words = editing.words_of(inventory, (row.usage for row in rows))
    known = editing.current_senses(inventory, (row.usage for row in rows))
    held = _past_senses(inventory, words)
    spelled = {fold(plain(usage)): usage for usage in held}
    rows = [
        row if row.usage in held else replace(row, usage=spelled.get(fold(row.usage), row.usage))
        for row in rows
    ]
    rows = [row for row in rows if row.sense or row.usage in held]  # Not a remark or a total.
    rows = [_with_unassigned(row) if NO_SENSE in held.get(row.usage, ()) else row for row in rows]
    if foreign := _foreign_row(inventory, words, rows, held):
        raise WsiError(
            f"{sheet}, line {foreign[0].line}: the sheet is from another run: {foreign[1]}. "
            "Import it into the run that it came from, or export this run and correct that."
        )
    corrections, outdated = _corrections(inventory, sheet, rows, known, held)
    wanted: dict[str, tuple[str, int]] = {}
    for row in corrections:
        try:
            sense = _sense(inventory, known, row, new_senses)
        except WsiError as error:
            raise WsiError(f"{sheet}, line {row.line}: {error}") from None
        other, place = wanted.setdefault(row.usage, (sense, row.line))
        if fold(other) != fold(sense):
            raise WsiError(
                f"{sheet}, line {row.line}: {row.usage} is {sense} here, but {other} on line "
                f"{place}. Keep one of the rows."
            )
    senses = {usage: sense for usage, (sense, _) in wanted.items()}
    corrected = editing.move(inventory, senses, new_senses=new_senses, sheet=sheet)
    if kept := [row.usage for row in outdated if row.usage not in senses]:
        log.warning(
            "Kept the corrections of %s that %s lacks: %s. `wsi edit RUN move` changes them.",
            *(counted(len(kept), "usage"), sheet, _listed(kept)),
        )
    moves, this_sheet = _last_moves(inventory), editing.sheet_id(sheet)
    changed = (usage for usage, sense in senses.items() if sense != known[usage][1])
    if disputed := [usage for usage in changed if moves.get(usage, this_sheet) != this_sheet]:
        log.warning("%s overrules earlier corrections of %s.", sheet, _listed(disputed))
    return corrected


def _with_unassigned(row: _Row) -> _Row:
    """Spell out the empty cells of a usage that is unassigned, or once was."""
    exported = row.exported_sense or (NO_SENSE if row.has_exported_sense else "")
    is_as_exported = not row.sense and exported in ("", NO_SENSE)
    return replace(row, sense=NO_SENSE if is_as_exported else row.sense, exported_sense=exported)


def _listed(usages: Sequence[str]) -> str:
    return ", ".join(usages[:5]) + (" and others" if usages[5:] else "")


def _read(sheet: Path, encoding: str | None, language: str) -> list[_Row]:
    with open_text(sheet, encoding=encoding, language=language) as text:
        rows = list(parse_rows(text, sheet, expect=("id", "sense")))
    if not rows or not {"id", "sense"} <= set(rows[0][1]):
        raise WsiError(f"{sheet} needs rows under the columns id and sense. `wsi export` has them.")
    columns, has_context = ("id", "sense", _AS_EXPORTED, _MARK), {"left", "right"} <= {*rows[0][1]}
    return [
        _Row(
            line,
            usage,
            sense,
            exported_sense,
            _AS_EXPORTED in cells,
            mark,
            context=cells["left"] + cells["right"] if has_context else "",
        )
        for line, cells in rows
        for usage, sense, exported_sense, mark in [[_text(cells.get(c, "")) for c in columns]]
    ]


def _last_moves(inventory: InventoryData) -> dict[str, str]:
    """Return the id of the sheet that last moved each moved usage; empty if it was no sheet."""
    return {usage: step.sheet_id for step in inventory.history.steps for usage in step.moves}


def _corrections(
    inventory: InventoryData,
    sheet: Path,
    rows: Sequence[_Row],
    known: Mapping[str, tuple[str, str]],
    held: Mapping[str, set[str]],
) -> tuple[list[_Row], list[_Row]]:
    """Return the rows to apply, and the rows that later corrections of the run have outdated."""
    this_sheet, moves = editing.sheet_id(sheet), _last_moves(inventory)
    steps = [step for step in inventory.history.steps if step.sheet_id == this_sheet]
    imported = {usage: fold(sense) for step in steps for usage, sense in step.moves.items()}

    def named(row: _Row) -> str:
        if fold(row.sense) == NO_SENSE:
            return NO_SENSE
        prefix = fold(row.usage.rsplit(".", 2)[0]) + "."
        return prefix + fold(" ".join(_name(row).split())).removeprefix(prefix)

    def is_current(row: _Row) -> bool:
        return row.usage in known and named(row) == fold(known[row.usage][1])

    def exists(row: _Row) -> bool:
        ids = [*inventory.words[known[row.usage][0]].ids, NO_SENSE] if row.usage in known else []
        return named(row) in map(fold, ids)

    def had_sense(row: _Row) -> bool:
        """Whether the usage ever had the row's sense. Only a move leaves a surviving sense."""
        is_possible = is_current(row) or row.usage in moves or not exists(row)
        return is_possible and named(row) in held.get(row.usage, ())

    # A copy of an export lists uncorrected usages too. A list of corrections means every row.
    is_copy = any(row.usage not in moves and had_sense(row) for row in rows)

    def is_as_exported(row: _Row) -> bool:
        if row.exported_sense:
            return fold(row.exported_sense) in (fold(row.sense), named(row))
        return is_copy and had_sense(row)

    new, repeated = [], []
    reverted: list[_Row] = []
    ignored: list[_Row] = []
    for row in rows:
        # A list without exported senses may well repeat a correction in order to make it again.
        if imported.get(row.usage) == named(row) and (row.exported_sense or is_copy):
            repeated.append(row)
        elif not is_as_exported(row):
            new.append(row)
        elif moves.get(row.usage) == this_sheet and exists(row):
            reverted.append(row)
        elif row.usage in moves or not row.exported_sense:
            ignored.append(row)
    # A row that is back to its exported sense takes back this sheet's earlier correction, unless
    # another copy was saved over the sheet. That has new corrections, and lacks most old ones.
    standing = sum(named(row) != fold(row.exported_sense) for row in repeated)
    if all(map(is_current, new)) or standing > len(reverted):
        new += reverted
    else:
        ignored += reverted
    # A repeated row that the run agrees with is applied, so that a contrary row is noticed.
    new += filter(is_current, repeated)
    ignored += [row for row in repeated if moves[row.usage] != this_sheet]
    outdated = [row for row in ignored if row.usage in known and not is_current(row)]
    return sorted(new, key=lambda row: row.line), outdated


def _text(cell: str) -> str:
    """Return a cell without the spaces around it or the apostrophe from `no_formula`."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _name(row: _Row) -> str:
    number = re.fullmatch(r"(\d+)[.,]0+", row.sense)  # A spreadsheet may turn 2 into 2.0.
    return number[1] if number else row.sense


def _sense(
    inventory: InventoryData, known: Mapping[str, tuple[str, str]], row: _Row, new: bool
) -> str:
    """Return the exact id of the sense that a row asks for."""
    if row.usage not in known:
        raise WsiError(f"the run has no usage '{row.usage}'. Restore the id, or delete the row.")
    if not row.sense:
        raise WsiError(
            f"{row.usage} has no sense. Give it one or write '{NO_SENSE}', "
            "or delete the row to leave it as it is."
        )
    return editing.resolve(inventory, known[row.usage][0], _name(row), new_senses=new)
