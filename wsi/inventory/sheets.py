"""Usages as a sheet for a spreadsheet program, and the corrections that come back in it."""

import re
from pathlib import Path

import polars as pl

from wsi.corpus.files import open_text
from wsi.corpus.language import fold
from wsi.corpus.tables import column_name, parse_rows
from wsi.errors import WsiError
from wsi.inventory import editing
from wsi.inventory.inventory import Inventory
from wsi.text import plain

_AS_EXPORTED = "exported_sense"  # Tells the user's corrections from edits made since the export.
_FORMULA = re.compile(r"^\s*[=+\-@＝＋－＠]")
_CONTROLS = map(chr, [*range(0xA0), *range(0x2028, 0x2070)])
_PLAIN = {sign: plain(sign) for sign in _CONTROLS if plain(sign) != sign}


def plain_cells(column: pl.Expr) -> pl.Expr:
    """What `plain` does to one text, for a whole column. It is slow on one of many chunks."""
    return column.str.replace_many(_PLAIN)


def no_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, but not after an apostrophe."""
    return "'" + cell if _FORMULA.match(cell) else cell


def sheet_text(usages: pl.DataFrame, separator: str, *, header: bool = True) -> str:
    """A line for each usage, with the columns to read and to correct first."""
    first = ["id", "word", "sense", "probability", "left", "target", "right"]
    names = list(dict.fromkeys([*first, *usages.columns]))
    headers: dict[str, str] = {}  # To a reader of sheets, `Sense` and `sense` are one column.
    for name in names:
        name = no_formula(plain(name))
        while column_name(name) in (*headers, _AS_EXPORTED):
            name = f"document_{name}"
        headers[column_name(name)] = name
    named = zip([*headers.values(), _AS_EXPORTED], [*names, "sense"], strict=True)
    sheet = pl.DataFrame({title: usages[name] for title, name in named}).rechunk()
    sheet = sheet.with_columns(
        plain_cells(pl.col(pl.String)).str.replace(_FORMULA.pattern, "'$0"),
        pl.col("probability").round(3),
    )
    return sheet.write_csv(include_header=header, separator=separator, quote_style="non_numeric")


def correct(
    inventory: Inventory,
    sheet: str | Path,
    *,
    new_senses: bool = False,
    encoding: str | None = None,
) -> Inventory:
    """Move the usages whose `sense` was changed in a sheet, as one edit.

    The sheet needs `id` and `sense`. Rows and other columns may be sorted, added or left out.
    """
    sheet = Path(sheet)
    with open_text(sheet, encoding=encoding, language=inventory.settings["language"]) as text:
        rows = list(parse_rows(text, sheet, expect=("id", "sense")))
    if not rows or not {"id", "sense"} <= set(rows[0][1]):
        raise WsiError(f"{sheet} needs rows under the columns id and sense. `wsi export` has them.")
    known = editing.placed(inventory, (_text(row.get("id", "")) for _, row in rows))
    spelled = {fold(plain(usage)): usage for usage in known}
    earlier = {
        u for step in inventory.history.steps if step.sheet == sheet.name for u in step.moves
    }
    earlier &= known.keys()
    wanted: dict[str, tuple[str, int]] = {}
    for line, row in rows:
        usage, name, exported = (_text(row.get(c, "")) for c in ("id", "sense", _AS_EXPORTED))
        usage = usage if usage in known else spelled.get(fold(usage), usage)
        if not name and usage not in known:
            continue  # A remark or a total.
        # A row left as it was can still take back a correction read from this sheet before.
        takes_back = usage in earlier and name in inventory.words[known[usage][0]].ids
        if exported and fold(name) == fold(exported) and not takes_back:
            continue
        try:
            sense = _sense(inventory, known, usage, name, new_senses)
        except WsiError as error:
            raise WsiError(f"{sheet}, line {line}: {error}") from None
        other, place = wanted.setdefault(usage, (sense, line))
        if fold(other) != fold(sense):
            raise WsiError(
                f"{sheet}, line {line}: {usage} is {sense} here, but {other} on line {place}. "
                "Keep one of the rows."
            )
    senses = {usage: sense for usage, (sense, _) in wanted.items()}
    return editing.move(inventory, senses, new_senses=new_senses, sheet=sheet.name)


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _sense(
    inventory: Inventory, known: dict[str, tuple[str, str]], usage: str, name: str, new: bool
) -> str:
    if usage not in known:
        raise WsiError(f"the run has no usage '{usage}'. Restore the id, or delete the row.")
    if not name:
        raise WsiError(
            f"{usage} has no sense. Give it one, or delete the row to leave it as it is."
        )
    number = re.fullmatch(r"(\d+)[.,]0+", name)  # A spreadsheet may turn 2 into 2.0.
    return editing.resolve(
        inventory, known[usage][0], number[1] if number else name, new_senses=new
    )
