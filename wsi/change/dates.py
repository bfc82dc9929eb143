"""Dates in metadata, read as the spans of time that they name: a day, a quarter, a decade.

Parsers of single dates do not serve here. They make a day of "1990s" or refuse it, and decide
between day and month value by value, where only the whole column can tell.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

from wsi.corpus.text.language import fold

Day = tuple[int, int, int]  # Year, month and day. Unlike a `date`, it may be before the year 1.

_OPEN_END_YEAR = 10**6  # Where a span such as "after 1950" ends.
_TIME = re.compile(
    r"(?:(?<=\d)t|\s)(\d\d?):(\d\d)(?::(\d\d)[.\d]*)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:[+-]\d\d:?(?:\d\d)?)?"
)
_DAY_AND_MONTH = re.compile(r"(?<!\d)(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[-/._ 年] ?(\d\d?)(?:[-/._ 月] ?(\d\d?))?(?!\d)[.月日]?")
_COMPACT = re.compile(r"(?<!\d)(1\d{3}|20\d\d)([01]\d)(?:([0-3]\d)(?:t?\d{6}z?)?)?(?!\d)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_SHORT_RANGE = re.compile(r"(\d\d)(\d\d)[-/–](\d\d)")
_RANGE_MARK = re.compile(r"\s*(?:[-–—/_]+|\.\.|\bto\b)\s*")


class Span(NamedTuple):
    """A span of time from its first day to its last. Every month is taken to end on its 31st."""

    first: Day
    last: Day
    second: int = 0  # The time of day, as written.

    @classmethod
    def of(cls, year: int, month: int = 0, day: int = 0) -> Self:
        """Return the span of a year, month or day. Raises ValueError if there is no such date."""
        if month or day:
            date(year, month, day or 1)
        return cls((year, month or 1, day or 1), (year, month or 12, day or 31))

    @classmethod
    def of_years(cls, first: int, last: int) -> Self:
        """Return the span from the start of one year to the end of another."""
        return cls((first, 1, 1), (last, 12, 31))


@dataclass(frozen=True)
class DateFormat:
    """The conventions of a column of dates."""

    language: str = "en"
    day_first: bool = True  # 01/02/2020 is in February.
    has_short_ranges: bool = False  # 2001-02 is two years, as beside 1999-00.
    has_centuries: bool = False  # 1800s is a century, as beside 1700s and no 1810s.

    def read(self, text: str) -> Span | None:
        """Return the span that the whole text names, or None."""
        text = re.sub(r"^(?:ca?\.|circa|~) ?|\.0$|\?$", "", fold(text).strip("[]() "))
        second = 0
        if time := _TIME.search(text):
            hour = int(time[1]) % 12 + 12 * (time[4] == "p") if time[4] else int(time[1])
            second = 3600 * hour + 60 * int(time[2]) + int(time[3] or 0)
            text = _TIME.sub("", text).strip(", ")
        span = self._one_date(text) or self._range(text)
        return span and span._replace(second=second)

    def find(self, text: str) -> Span | None:
        """Return the span that the text names or holds, as "letters/1850-03-01.txt" does."""
        if span := self.read(text):
            return span
        for pattern in (r"\d{4}[-–]\d{4}|\d{3}0s", _DAY_AND_MONTH, _YEAR_FIRST, _COMPACT, _YEAR):
            if (found := re.search(pattern, text)) and (span := self.read(found[0])):
                return span
        return None

    def _one_date(self, text: str) -> Span | None:
        with suppress(ValueError):
            return self._in_digits(text) or self._in_words(text) or self._with_month_name(text)
        return None

    def _in_digits(self, text: str) -> Span | None:
        if re.fullmatch(r"-?\d{1,4}", text):
            return Span.of(int(text))
        if (found := _SHORT_RANGE.fullmatch(text)) and self.has_short_ranges:
            first = int(found[1] + found[2])
            return Span.of_years(first, first + (int(found[3]) - first) % 100)
        if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
            return Span.of(*(int(part or 0) for part in found.groups()))
        if found := _DAY_AND_MONTH.fullmatch(text.rstrip(".")):
            day, month = int(found[1]), int(found[3])
            if month > 12 or (day <= 12 and not self.day_first):
                day, month = month, day
            return Span.of(_full_year(found[4]), month, day)
        if found := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
            return Span.of(int(found[2]), int(found[1]))
        if found := re.fullmatch(r"(1\d{9}|[6-9]\d{8})(\d{3})?", text):  # Unix time, from 1989.
            days, second = divmod(int(found[1]), 86_400)
            day_ = date(1970, 1, 1) + timedelta(days)
            return Span.of(day_.year, day_.month, day_.day)._replace(second=second)
        return None

    def _in_words(self, text: str) -> Span | None:
        if found := re.fullmatch(r"(?:the )?(\d{3}0)(?:['’]?s|er)", text):
            return Span.of_years(int(found[1]), int(found[1]) + (99 if self.has_centuries else 9))
        if found := re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)[ -]c(?:entury|ent\.?|\.)?", text):
            return Span.of_years(100 * int(found[1]) - 100, 100 * int(found[1]) - 1)
        if found := re.fullmatch(r"(?:ad )?(\d{1,4}) ?(?:(b\.?c\.?e?)|a\.?d\.?|ce)?", text):
            return Span.of(-int(found[1]) if found[2] else int(found[1]))
        if found := re.fullmatch(r"(before|pre|after|post|from|since)[ _-]?(\d{4})", text):
            year = int(found[2])
            if found[1] in ("before", "pre"):
                return Span.of_years(-_OPEN_END_YEAR, year - 1)
            return Span.of_years(year + (found[1] in ("after", "post")), _OPEN_END_YEAR)
        if found := _YEAR.search(text):
            year, rest = int(found[0]), _YEAR.sub("", text, count=1).strip(" -_/,")
            if re.fullmatch(r"q[1-4]|[1-4]q|h[12]", rest):
                number, months = int(rest.strip("qh")), 3 if "q" in rest else 6
                return Span((year, months * (number - 1) + 1, 1), (year, months * number, 31))
            if week := re.fullmatch(r"w(\d\d?)", rest):
                start, end = (date.fromisocalendar(year, int(week[1]), n) for n in (1, 7))
                return Span(start.timetuple()[:3], end.timetuple()[:3])
        return None

    def _with_month_name(self, text: str) -> Span | None:
        names = month_numbers(self.language)
        words = re.findall(r"[^\d\s.,/'’–_-]+", text)
        months = [names[word] for word in words if word in names]
        numbers = re.findall(r"\d+", text)
        if not months or not numbers:
            return None
        years = [number for number in numbers if len(number) == 4]
        # Two digits are a year after a day, or as in a spreadsheet's "Nov-60".
        if not years and (len(numbers) == 2 or re.search(r"[-'’]\d\d$|[4-9]\d$", text)):
            years = numbers[-1:]
        if len(years) != 1:
            return None
        numbers.remove(years[0])
        year, days = _full_year(years[0]), [int(number) for number in numbers] or [0]
        if not _RANGE_MARK.search(text):
            months = months[-1:]  # In Spanish, "mar" is also Tuesday.
        first, last = Span.of(year, months[0], days[0]), Span.of(year, months[-1], days[-1])
        return Span(first.first, last.last) if first <= last else None

    def _range(self, text: str) -> Span | None:
        for mark in _RANGE_MARK.finditer(text):
            sides = text[: mark.start()], text[mark.end() :]
            if all(len(side) >= 3 for side in sides):
                start, end = map(self._one_date, sides)
                if start and end and start <= end:
                    return Span(start.first, end.last)
        return None


def possible_formats(values: Collection[str], language: str) -> list[DateFormat]:
    """Return the format of a column of dates, or two if nothing tells day from month."""
    ranges = (found for value in values if (found := _SHORT_RANGE.fullmatch(value)))
    decades = [found[0] for value in values if (found := re.search(r"\d{3}0(?=['’]?s)", value))]
    known = DateFormat(
        language,
        has_short_ranges=any(
            "–" in found[0] or int(found[3]) > 12 or found[0][2:] in ("99-00", "99/00")
            for found in ranges
        ),
        has_centuries=len(set(decades)) > 1 and all(year.endswith("00") for year in decades),
    )
    dates = [found for value in values if (found := _DAY_AND_MONTH.search(value))]
    orders = {int(d[1]) > 12 for d in dates if (int(d[1]) > 12) != (int(d[3]) > 12)}
    if not orders and dates and all(found[2] == "." for found in dates):
        orders = {True}  # No country writes the month first with dots.
    return [replace(known, day_first=first) for first in sorted(orders or {True, False})]


def is_ambiguous(text: str) -> bool:
    """Whether the text holds a date that changes if its day and month are swapped."""
    found = _DAY_AND_MONTH.search(text)
    first, second = (int(found[1]), int(found[3])) if found else (0, 0)
    return first != second and max(first, second) <= 12


def has_short_year(text: str) -> bool:
    """Whether a date leaves its century to be guessed."""
    return not re.search(r"\d{3}", text) and bool(re.search(r"[-/.'’ ]\d\d(?![\d:])", text[1:]))


@cache
def month_numbers(language: str) -> dict[str, int]:
    """Return the number of each folded month name and abbreviation, English or the language's."""
    lines = files(__package__).joinpath("month_names.tsv").read_text("utf-8").splitlines()
    months = {code: names for code, *names in (line.split("\t") for line in lines)}
    return {
        name: number
        for code in ("en", language)
        for number, names in enumerate(months.get(code, ()), 1)
        for name in names.split()
    }


def _full_year(digits: str) -> int:
    """Expand a two-digit year to the last such year, since no text comes from the future."""
    now = date.today().year
    return int(digits) if len(digits) > 2 else now - (now - int(digits)) % 100
