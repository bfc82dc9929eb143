"""Dates, periods and the order of the groups that are compared."""

import json
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi.change.dates import DateFormat
from wsi.change.groups import group_values

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"


def grouped(values, **how):
    return group_values(dict.fromkeys(values, 1), "date", **how)


@pytest.fixture
def labelled(sentences):
    """A run in which *bank* is by the river under the first labels, and lends under the last."""

    def induce(river, money):
        records = [
            {"text": text, "period": labels[n % len(labels)]}
            for topic, labels in [("river", river), ("money", money)]
            for n, text in enumerate(sentences(topic, 30, "bank"))
        ]
        return wsi.induce(pl.DataFrame(records), "bank", senses=2)

    return induce


def test_march_against_april(cli):
    cli("induce", INPUTS / "dates.csv", "-w", "bank", "--senses", 2, "-o", "run")
    found = json.loads(cli("compare", "run", "--by", "date", "--cut", "2021-04", "--json")[1])
    sizes = {group: sum(counts) for group, counts in found["words"][0]["counts"].items()}
    assert list(sizes.items()) == [("before 2021-04", 6), ("from 2021-04", 6)]


@pytest.mark.parametrize(
    "pair", [("old", "new"), ("31/01/1900", "01/02/2020"), ("Nov 1960", "Jan 2020")]
)
def test_the_later_sense_is_the_one_gained(labelled, topics, pair):
    inventory = labelled(pair[:1], pair[1:])
    [gained] = wsi.compare(inventory, "period").words[0].gained
    keywords = {sense.id: set(sense.keywords) for sense in inventory["bank"]}
    assert keywords[gained] <= set(topics["money"])


def test_without_an_order_nothing_is_gained_until_one_is_given(cli, labelled):
    run = labelled(["News", "news", "news "], ["fiction"]).save("run")
    compare = ["compare", run, "--by", "period"]
    found = json.loads(cli(*compare, "--json")[1])
    [word] = found["words"]
    assert found["groups"] == ["fiction", "news"] and not found["ordered"]
    assert word["significant"] and word["gained"] == word["lost"] == []
    for format_ in ("terminal", "markdown", "latex"):
        assert "Gained" not in cli(*compare, "--format", format_)[1]
    for order in (["-g", "NEWS", "-g", "Fiction"], ["-g", "news, fiction"]):
        found = json.loads(cli(*compare, *order, "--json")[1])
        assert found["groups"] == ["news", "fiction"] and found["words"][0]["gained"]


@given(
    st.dates(date(1000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(
        [
            *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d %B %Y"),
            *("%B %d, %Y", "%Y-%m-%dT10:15:00+02:00", "%a %b %d 20:19:24 +0000 %Y"),
            *("%a, %d %b %Y 10:15:00 GMT", "%d/%m/%Y 1:05 PM", "%Y年%m月%d日"),
        ]
    ),
)
def test_a_day_is_read_back(day, spelling):
    span = DateFormat().read(day.strftime(spelling))
    assert span.first == span.last == (day.year, day.month, day.day)


@pytest.mark.parametrize(
    "values",
    [
        "before|during|After",
        "pre-war|post-war",
        "early 1990s|late 1990s",
        "Old English|Middle English|Modern English",
        "texts/old.txt|texts/new.txt",
        "January|Feb|Sept.|DECEMBER",
        "janvier|février|août",
        "3 août 1985|1er février 1990",
        "12/31/1999|01/02/2000|02/01/2000",
        "13/01/2000|01/02/2000|02/03/2000",
        "01/02/1900|02/01/2020",
        "02.01.2000|01.02.2000",
        "Nov-60|Jan-20",
        "12/1999|01/2000",
        "Q4 2019|2020-Q1|2020Q2|H2 2020",
        "44 BC|AD 14|9th century|c. 1850|1990s",
        "pre-1900|1900–1950|post-1950",
        "1998-99|1999-00|2000-01",
        "Oct–Dec 2019|Jan–Mar 2020",
        "19870115|1990|200103",
        "2021-03-03 9:15 AM|2021-03-03 1:15 PM",
        "-5|0.25|0.5|9|10",
        "wave 2|wave 10",
        "18-29|30-49|50+",
        "IV|IX|X",
        "news_1990.txt|fiction_2000.txt",
        "spring 2020|autumn 2020",
    ],
)
def test_groups_with_an_order(values):
    found = grouped(values.split("|")[::-1], language="fr")
    assert found.is_ordered and found.names == values.split("|")


@pytest.mark.parametrize(
    "values",
    [
        "news|fiction",
        "true|false",
        "old|young",
        "old|new|other",
        "BBC1|ITV2",
        "1990|May 1990",
        "news 1990|fiction 1990|news 2000",
        "news, May 1990|fiction, May 1990",
        "01/02/2020|02/01/2020",
        "31/01|01/02",
        "12/99|01/00",
    ],
)
def test_groups_without_an_order(values):
    found = grouped(values.split("|"))
    assert not found.is_ordered and sorted(found.names) == sorted(values.split("|"))


def test_spellings_of_one_date_are_one_group_and_no_date_is_in_none():
    found = grouped(["2020-01-31", "31 Jan 2020", "1900-01-01", "n.d."])
    assert found.names == ["1900-01-01", "2020-01-31"]
    assert found.of_value["31 Jan 2020"] == "2020-01-31" and "n.d." not in found.of_value


@pytest.mark.parametrize(
    ("how", "periods"),
    [
        ({"cuts": [1990]}, {"19870115": "before 1990", "19900101": "from 1990"}),
        ({"cuts": [19880101]}, {"19870115": "before 19880101", "19900101": "from 19880101"}),
        ({"cuts": ["2500"]}, {"7": "before 2500", "123456": "from 2500"}),
        ({"cuts": [2015]}, {"1400000000": "before 2015", "1500000000": "from 2015"}),
        ({"step": 10}, {"1980s": "1980–1989", "1991.0": "1990–1999", "a/2001.txt": "2000–2009"}),
        ({"step": 1}, {"01/02/2020": "2020", "02/01/2021": "2021"}),
        ({"step": 1}, {"29/02/1700": "1700", "1701-00-00": "1701"}),
        ({"step": 100}, {"1700s": "1700–1799", "1800s": "1800–1899"}),
        ({"cuts": [1995]}, {"1980s": "before 1995", "1990s": None, "unknown": None}),
        (
            {"cuts": ["Q2 2021", date(2021, 7, 1)]},
            {"31/03/2021": "before 2021-04", "01/04/2021": "2021-04 to 2021-06"},
        ),
        (
            {"cuts": ["2020-02"], "date_order": "mdy"},
            {"01/02/2020": "before 2020-02", "02/01/2020": "from 2020-02"},
        ),
    ],
)
def test_periods(how, periods):
    assert grouped(periods, **how).of_value == {v: name for v, name in periods.items() if name}


@pytest.mark.parametrize(
    ("values", "cut", "message"),
    [
        (["01/02/2020", "02/01/2020"], "2020-02", "'01/02/2020' may have the day .* --date-order"),
        (["2020-01-15", "2020-03-01"], "01/02/2020", "'01/02/2020' may have the day"),
        (["2020-01-15", "news"], "2020", "'news' cannot be read"),
        (["2020-01-15"], "Easter", "cut 'Easter' cannot be read"),
    ],
)
def test_what_cannot_be_cut_is_named(values, cut, message):
    with pytest.raises(wsi.WsiError, match=message):
        grouped(values, cuts=[cut])
