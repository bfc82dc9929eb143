"""What users must hear about how their files were read: what was passed over, or guessed.

Notices are data, so that workers can return them, those of many files make one message, and an
index can repeat them when it is reused.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from wsi.text import counted

log = logging.getLogger("wsi")

Item = TypeVar("Item")
_NAMED = 3  # Places in one message.


class Notice(NamedTuple):
    """Reads as "{action} 2 {noun}s{detail}: {place}, {place}. {remedy}"."""

    action: str
    noun: str
    place: str
    detail: str = ""
    remedy: str = ""


_collected: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


def notify(notice: Notice) -> None:
    """Add the notice to those being collected, or else log it."""
    if (notices := _collected.get()) is None:
        show(messages([notice]))
    else:
        notices.append(notice)


@contextmanager
def collecting(notices: list[Notice]) -> Iterator[None]:
    """Collect the notices of a block, which must not yield."""
    token = _collected.set(notices)
    try:
        yield
    finally:
        _collected.reset(token)


def collected(items: Iterator[Item], notices: list[Notice]) -> Iterator[Item]:
    """The items of a generator, whose notices are collected whichever thread advances it."""
    while True:
        with collecting(notices):
            try:
                item = next(items)
            except StopIteration:
                return
        yield item


def messages(notices: Iterable[Notice]) -> list[str]:
    """One message for each kind of notice, whatever the order in which they came."""
    kinds: dict[Notice, set[str]] = {}
    for notice in notices:
        kinds.setdefault(notice._replace(place=""), set()).add(notice.place)
    return [_message(kind, sorted(places)) for kind, places in sorted(kinds.items())]


def _message(kind: Notice, places: list[str]) -> str:
    named = ", ".join(places[:_NAMED]) + (" and others" if places[_NAMED:] else "")
    subject = counted(len(places), kind.noun)
    return f"{kind.action} {subject}{kind.detail}: {named}. {kind.remedy}".rstrip()


def show(messages: Iterable[str]) -> None:
    for message in messages:
        log.warning("%s", message)
