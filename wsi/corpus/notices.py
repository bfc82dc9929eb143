"""Notices tell users how their files were read: what was passed over, and what was guessed.

They are data, so that workers can return them, those of many files make one message, and an index
can repeat them when it is reused.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from wsi.text import counted

log = logging.getLogger("wsi")

_PLACES_SHOWN = 3  # Places in one message.


class Notice(NamedTuple):
    """One thing to tell the user about one place, such as a file.

    Notices that differ only in `place` make one message: "{action} 2 {noun}s{detail}: {place},
    {place}. {remedy}".
    """

    action: str
    noun: str
    place: str
    detail: str = ""
    remedy: str = ""


_current_notices: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


def notify(notice: Notice) -> None:
    """Add the notice to the list that `collecting` has set, or log it if there is none."""
    if (notices := _current_notices.get()) is None:
        show(messages([notice]))
    else:
        notices.append(notice)


@contextmanager
def collecting(notices: list[Notice]) -> Iterator[None]:
    """Append the notices of a `with` block to `notices`. The block must not yield."""
    token = _current_notices.set(notices)
    try:
        yield
    finally:
        _current_notices.reset(token)


def collected[Item](items: Iterator[Item], notices: list[Notice]) -> Iterator[Item]:
    """Yield the items of a generator, and append the notices that it raises to `notices`."""
    while True:
        with collecting(notices):
            try:
                item = next(items)
            except StopIteration:
                return
        yield item


def messages(notices: Iterable[Notice]) -> list[str]:
    """Return one message for each kind of notice, in a fixed order."""
    kinds: dict[Notice, set[str]] = {}
    for notice in notices:
        kinds.setdefault(notice._replace(place=""), set()).add(notice.place)
    return [_message(kind, sorted(places)) for kind, places in sorted(kinds.items())]


def _message(kind: Notice, places: list[str]) -> str:
    named = ", ".join(places[:_PLACES_SHOWN]) + (" and others" if places[_PLACES_SHOWN:] else "")
    subject = counted(len(places), kind.noun)
    return f"{kind.action} {subject}{kind.detail}: {named}. {kind.remedy}".rstrip()


def show(messages: Iterable[str]) -> None:
    """Log each message as a warning."""
    for message in messages:
        log.warning("%s", message)
