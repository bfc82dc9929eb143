"""Group the values of a metadata field, and put the groups in order of time if they have one."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import pairwise, takewhile
from typing import Any, NoReturn

from wsi.change.dates import (
    DateFormat,
    Day,
    Span,
    has_short_year,
    is_ambiguous,
    month_numbers,
    possible_formats,
)
from wsi.corpus.text.language import fold
from wsi.errors import WsiError, unknown
from wsi.inventory.entry import public_name

Cut = int | str | date

DATE_ORDERS = {"dmy": True, "mdy": False}
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?")
_NO_DATE = re.compile(r"n[./]? ?[ad]\.?|s\. ?d\.|none|null|nat|unknown|undated|[-?]+|0000[-/0]*")
# Each scale lists labels from early to late. Labels joined by | have the same rank.
_TIME_SCALES = [
    "oldest older old|earlier|historical|historic middle|mid new|modern|recent|later newer newest",
    "earliest earlier early middle|mid late|recent later latest",
    "before|pre during|mid after|post",
    "past|then|previous|former present|now|current|today future|next",
    "ancient|classical medieval|mediaeval earlymodern modern latemodern contemporary",
    "beginning|start middle end",
    "first second third fourth fifth sixth seventh eighth ninth tenth last",
    "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi",
    "spring summer autumn|fall",
    "alt|ancien|antiguo|vecchio|oud neu|nouveau|nuevo|nuovo|nieuw",
    "vorher|avant|antes|prima|до nachher|après|después|depois|dopo|после",
]


@dataclass(frozen=True)
class Groups:
    """The names of a field's groups, which value belongs to which, and notes for the user."""

    names: list[str]
    of_value: dict[str, str]  # Each value's group. Values in no group are left out.
    is_ordered: bool
    notes: list[str] = field(default_factory=list, compare=False)

    def only(self, wanted: Sequence[str], by: str) -> "Groups":
        """Keep the `wanted` groups, in that order. A group can be named by any of its values."""
        exact = self.of_value | {name: name for name in self.names}
        # A page shortens absolute paths, which still name a group unless two become the same.
        short = Counter(map(public_name, self.names))
        known = {public_name(name): name for name in self.names if short[public_name(name)] == 1}
        known |= {_normalise(value): name for value, name in exact.items()} | exact
        names = []
        for text in wanted:
            is_one = text in known or _normalise(text) in known
            for part in [text] if is_one else text.split(","):
                if (name := known.get(part, known.get(_normalise(part)))) is None:
                    raise unknown(f"{by} called", text, self.names[:50])
                names.append(name)
        notes = self.notes if self.is_ordered else []
        return Groups(list(dict.fromkeys(names)), self.of_value, True, notes)


def group_values(
    counts: Mapping[str, int],
    by: str,
    *,
    cuts: Sequence[Cut] = (),
    step: int | None = None,
    date_order: str | None = None,
    language: str = "en",
) -> Groups:
    """Group the values of the field `by`, which are given with their counts.

    Each distinct value, number or date is a group, unless `cuts` or `step` join them into periods.
    The options are those of `compare`.
    """
    if cuts and step:
        raise WsiError("Give --cut or --step, not both.")
    values = sorted(counts, key=lambda value: (-counts[value], value))
    formats = possible_formats(values, language)
    if date_order is not None:
        if date_order.lower() not in DATE_ORDERS:
            raise unknown("date order", date_order, DATE_ORDERS)
        formats = [replace(formats[0], day_first=DATE_ORDERS[date_order.lower()])]
    texts = [str(cut).strip() for cut in cuts]

    def grouped(dates: DateFormat) -> Groups:
        if cuts or step:
            return _periods(values, by, texts, step, dates)
        return _distinct_values(values, by, dates)

    groups = grouped(formats[0])
    ambiguous = next(filter(is_ambiguous, [*texts, *values]), None)
    if len(formats) > 1 and ambiguous and groups != grouped(formats[1]):
        warning = (
            f"The {by} '{ambiguous}' may have the day or the month first. "
            "Say which with --date-order dmy or --date-order mdy."
        )
        if cuts or step:
            raise WsiError(warning)
        return replace(_unordered_groups(values, by), notes=[warning])
    for value in filter(has_short_year, values):
        if (span := formats[0].read(value)) and span.first[0] > 1900:
            note = f"Years of two digits are the last such years: '{value}' is in {span.first[0]}."
            return replace(groups, notes=[*groups.notes, note])
    return groups


def _normalise(value: str) -> str:
    return " ".join(fold(value).split())


def _group_by_key(values: Sequence[str], key: Callable[[str], Any]) -> dict[str, str]:
    """Map each value to the first value that has the same key."""
    names: dict[Any, str] = {}
    return {value: names.setdefault(key(value), value) for value in values}


def _unordered_groups(values: Sequence[str], by: str) -> Groups:
    """Join values that differ only in case or spacing, and list them in natural sort order."""

    def key(value: str) -> list[Any]:
        parts = re.split(r"(\d+)", value.casefold())
        return [[int(part) if n % 2 else part for n, part in enumerate(parts)], value]

    is_identifier = by in ("document", "document_id")
    of_value = _group_by_key(values, str if is_identifier else _normalise)
    return Groups(sorted(set(of_value.values()), key=key), of_value, False)


def _distinct_values(values: Sequence[str], by: str, dates: DateFormat) -> Groups:
    """Make a group for each value, or for each number or date however it is spelt."""
    dated = [value for value in values if not _NO_DATE.fullmatch(fold(value))]
    if _are_numbers(dated, dates):
        of_value = _group_by_key(dated, lambda v: int(v) if v.isdigit() else float(v))
        return Groups(sorted(set(of_value.values()), key=float), of_value, True)
    spans = {value: span for value in dated if (span := dates.read(value))}
    if spans and len(spans) == len(dated):
        # Words beside a date may be what tells groups apart, as in "news, May 1990".
        of_value = _group_by_key(dated, lambda value: (spans[value], *_other_words(value, dates)))
        if names := _order_by_time({name: spans[name] for name in of_value.values()}):
            return Groups(names, of_value, True)
    groups = _unordered_groups(values, by)
    names = _order_by_label(groups.names, dates)
    return replace(groups, names=names, is_ordered=True) if names else groups


def _other_words(value: str, dates: DateFormat) -> list[str]:
    words = re.findall(r"[^\W\d_]{3,}", fold(value))
    return [word for word in words if word not in month_numbers(dates.language)]


def _are_numbers(values: Collection[str], dates: DateFormat) -> bool:
    """Whether the values are plain numbers, and not dates such as 19870115."""
    if not values or not all(map(_NUMBER.fullmatch, values)):
        return False
    sizes = [abs(float(value)) for value in values]
    return max(sizes) < 10_000 or min(sizes) < 1000 or not all(map(dates.read, values))


def _order_by_time(spans: Mapping[str, Span]) -> list[str] | None:
    """Sort names from early to late. Returns None if one's span lies within another's."""
    names = sorted(spans, key=spans.__getitem__)
    follow = (
        (a.first, a.second) < (b.first, b.second) and (a.last, a.second) < (b.last, b.second)
        for a, b in pairwise(spans[name] for name in names)
    )
    return names if all(follow) else None


def _order_by_label(names: list[str], dates: DateFormat) -> list[str] | None:
    """Sort names by the dates, numbers or words of time in which they differ, or return None."""
    spans = {n: span for n in names if (span := dates.find(n)) and 1000 <= span.last[0] < 2100}
    if len(spans) == len(names) and (ordered := _order_by_time(spans)):
        return ordered
    parts = [re.findall(r"\d+(?:\.\d+)?|^pre|^post|[^\W\d_]+", fold(name)) for name in names]
    start, end = _common_prefix_length(parts), _common_prefix_length([each[::-1] for each in parts])
    differences = [each[start : len(each) - end] for each in parts]
    if all(tokens and tokens[0][0].isdigit() for tokens in differences):
        # One number, or a range of two: "wave 3", "18–29". More may be a date that was not read.
        numbers = [[float(part) for part in tokens if part[0].isdigit()] for tokens in differences]
        if all(len(each) <= 2 and each == sorted(each) for each in numbers):
            spread = sorted(numbers)
            if all(a[-1] <= b[0] and a[0] < b[0] for a, b in pairwise(spread)):
                return [name for _, name in sorted(zip(numbers, names, strict=True))]
    scales = (
        {label: rank for rank, labels in enumerate(scale.split()) for label in labels.split("|")}
        for scale in _TIME_SCALES
    )
    for scale in (month_numbers(dates.language), *scales):
        for labels in (differences, parts):
            ranks = [scale.get("".join(label), -1) for label in labels]
            if -1 not in ranks and len(set(ranks)) == len(ranks):
                return [name for _, name in sorted(zip(ranks, names, strict=True))]
    return None


def _common_prefix_length(lists: list[list[str]]) -> int:
    """Count the leading items that all lists share."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def _periods(
    values: Sequence[str], by: str, cuts: Sequence[str], step: int | None, dates: DateFormat
) -> Groups:
    """Group numbers or dates into periods that start at `cuts`, or every `step` years."""
    values = [value for value in values if not _NO_DATE.fullmatch(fold(value))]
    whole = [int(cut) for cut in cuts if re.fullmatch(r"-?\d+", cut)]
    # Plain numbers are treated like years. So is 19870115, if the cuts are too large for years.
    is_large = max([*whole, 10 * (step or 0)]) >= 10_000 and all(
        _NUMBER.fullmatch(value) for value in values
    )
    if len(whole) == len(cuts) and (is_large or _are_numbers(values, dates)):
        spans = {value: Span.of(math.floor(float(value))) for value in values}
        starts = sorted({Span.of(cut).first for cut in whole})
    else:
        remedy = "Correct it, or leave out --cut and --step."
        spans = {v: dates.find(v) or _refuse(f"The {by} '{v}'", remedy) for v in values}
        remedy = "Write it like 1990, 2021-04 or 2021-04-15."
        starts = sorted({(dates.read(c) or _refuse(f"The cut '{c}'", remedy)).first for c in cuts})

    def period(day: Day) -> int:
        return day[0] // step if step else bisect_right(starts, day)

    def name(number: int) -> str:
        if step:
            return f"{number * step}–{number * step + step - 1}" if step > 1 else str(number)
        return _period_name([None, *starts][number], [*starts, None][number])

    periods = {v: period(s.first) for v, s in spans.items() if period(s.first) == period(s.last)}
    names = {number: name(number) for number in sorted(set(periods.values()))}
    notes = []
    if too_wide := [value for value in spans if value not in periods]:
        notes = [f"A {by} such as '{too_wide[0]}' spans more than one period, and is in none."]
    return Groups([*names.values()], {v: names[n] for v, n in periods.items()}, True, notes)


def _refuse(what: str, remedy: str) -> NoReturn:
    raise WsiError(f"{what} cannot be read as a whole number or a date. {remedy}")


def _period_name(start: Day | None, end: Day | None) -> str:
    """Name the period from `start` to just before `end`, as precisely as those are given."""
    cuts = [cut for cut in (start, end) if cut]
    detail = max(3 if day > 1 else 2 if month > 1 else 1 for _, month, day in cuts)

    def written(day: Day) -> str:
        return "-".join([str(day[0]), *(f"{part:02}" for part in day[1:detail])])

    if start is None or end is None:
        return f"{'from' if start else 'before'} {written(cuts[0])}"
    if detail == 1:
        return f"{start[0]}–{end[0] - 1}"
    first, last = written(start), written((date(*end) - timedelta(1)).timetuple()[:3])
    return first if first == last else f"{first} to {last}"
