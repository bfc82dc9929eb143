"""wsi edit"""

import logging
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, echo

import wsi
from wsi.cli import options
from wsi.errors import WsiError, unknown
from wsi.report.terminal import MANY_WORDS, print_entries, print_json, print_overview
from wsi.text import plain

log = logging.getLogger("wsi")

_ARGUMENTS = {
    "rename": "SENSE NAME",
    "merge": "SENSE... SENSE",
    "split": "SENSE",
    "open": "SENSE",
    "drop": "SENSE",
    "move": "USAGE... SENSE",
    "import": "SHEET",
    "granularity": "LEVEL",
    "undo": "",
    "log": "",
}


def edit(
    run: options.Run,
    action: Annotated[str, Argument(help=f"{', '.join(_ARGUMENTS)}.")] = "log",
    arguments: Annotated[list[str] | None, Argument(help="What the action takes.")] = None,
    parts: Annotated[int, Option(min=2, help="For split: into how many senses.")] = 2,
    new_senses: Annotated[
        bool, Option("--new-senses", help="For move and import: an unknown name starts a sense.")
    ] = False,
    encoding: options.Encoding = None,
    fields: options.Fields = None,
    as_json: options.Json = False,
) -> None:
    """Correct a run's senses. Tagging, reports and exports follow.

    \b
    wsi edit RUN rename bank.1 money
    wsi edit RUN merge bank.2 bank.3
    wsi edit RUN split bank.2
    wsi edit RUN open bank.2            its subsenses become senses
    wsi edit RUN drop bank.4
    wsi edit RUN move USAGE... bank.2   usages by their ids; or to `unassigned`
    wsi edit RUN import usages.csv      an exported sheet whose senses you corrected
    wsi edit RUN granularity fine       for all words that have no edits
    wsi edit RUN undo
    wsi edit RUN log
    """
    from wsi.report.explorer import write_pages

    action, given = action.lower(), arguments or []
    if str(run) in _ARGUMENTS and not run.exists():
        raise WsiError(f"The run's folder comes first. {_usage(str(run))}")
    _check(action, given)
    before = wsi.load(run)
    after = {
        "rename": lambda: before.rename(*given),
        "merge": lambda: before.merge(*given),
        "split": lambda: before.split(given[0], parts=parts),
        "open": lambda: before.open_sense(given[0]),
        "granularity": lambda: before.at(given[0].lower()),
        "drop": lambda: before.drop(given[0]),
        "move": lambda: before.move(dict.fromkeys(given[:-1], given[-1]), new_senses=new_senses),
        "import": lambda: before.correct(given[0], new_senses=new_senses, encoding=encoding),
        "undo": before.undo,
        "log": lambda: before,
    }[action]()
    if after is not before:
        after.save(run)
    if after is not before or fields:
        write_pages(after, run, fields)

    history = (before if action == "undo" else after).history
    if action == "granularity":
        words = list(after.values())
    else:
        words = [] if after is before else [after[step.word] for step in history.edits[-1]]
    if as_json:
        edits = [list(map(asdict, edit)) for edit in after.history.edits]
        print_json({"edits": edits, "words": [entry.as_json() for entry in words]})
    elif action == "log":
        numbered = [plain(f"{n}. {line}") for n, line in enumerate(history.lines(), 1)]
        echo("\n".join(numbered) or "The run has no edits.")
    else:
        (print_overview if len(words) > MANY_WORDS else print_entries)(words)
    if action == "granularity":
        log.warning("The run's granularity is %s.", after.settings["granularity"])
    elif words:
        log.warning("%s%s.", "Undone: " if action == "undo" else "", history.lines()[-1])
    elif action != "log":
        log.warning("Nothing changed: the usages have these senses already.")


def _check(action: str, given: list[str]) -> None:
    if action not in _ARGUMENTS:
        raise unknown("action", action, _ARGUMENTS)
    form = _ARGUMENTS[action]
    surplus = len(given) - len(form.split())
    if surplus < 0 or (surplus and "..." not in form):
        hint = " Put quotes around a name with spaces." if surplus > 0 and form else ""
        raise WsiError(_usage(action) + hint)


def _usage(action: str) -> str:
    return f"Write: wsi edit RUN {action} {_ARGUMENTS[action]}".rstrip() + "."
