"""One entry with every field, in the terminal, a notebook, Markdown and the explorer."""

from dataclasses import replace

import polars as pl
import pytest

import wsi
from wsi.inventory.data import Samples
from wsi.inventory.entry import Entry, Example, Pattern, Sense
from wsi.report.exporting import as_text
from wsi.report.terminal import print_entries

MARKUP = "<img src=x>\x1b[2J*"


def sense(id_, share, label, **fields):
    example = Example("They ", "broke", " it.", "/home/ann/texts/a.txt")
    return Sense(id_, share, ["one", "two"], [example], label=label, **fields)


def entry(senses, unassigned=0.03):
    return Entry("break", 100, 100, 0, 0, {"break": 100}, senses, unassigned=unassigned)


LAW = sense(
    "break.2",
    0.3,
    "break a law",
    pos="v",
    patterns=[Pattern("object", w, f"break a {w}", 9) for w in ("law", "rule", "promise")],
    subsenses=[sense("break.2.1", 0.2, "break a rule"), sense("break.2.2", 0.1, "break a record")],
)
ENTRY = entry(
    [
        sense("break.1", 0.35, "break out", pos="v", kind="expression"),
        LAW,
        sense("break.3", 0.2, "take a break", pos="n"),
        sense("break.4", 0.116, "break a bone", pos="v"),
        sense("break.5", 0.004, "Prison Break, and other names", pos="n", kind="name"),
    ]
)


@pytest.fixture
def printed(capsys, monkeypatch):
    def lines(shown):
        monkeypatch.setenv("COLUMNS", "80")
        print_entries([shown])
        return capsys.readouterr().out.splitlines()

    return lines


def test_the_terminal_groups_senses_as_a_dictionary_does(printed):
    lines = printed(ENTRY)
    assert lines[:7] == [
        "break: 5 senses in 100 usages, 3% unassigned",
        "Forms: break 100",
        "verb",
        "  break.2   30%  break a law: break a rule; break a promise",
        "      keywords: one, two",
        "      subsenses: break a rule | break a record",
        "      - They [broke] it. (/home/ann/texts/a.txt)",
    ]
    assert [line for line in lines if line.isalpha()] == ["verb", "noun", "expressions", "names"]
    assert "  break.5   <1%  Prison Break, and other names: one, two" in lines


def test_a_long_entry_gives_up_the_examples_of_its_rarest_senses(printed):
    lines = printed(entry([sense(f"break.{n}", 0.04, f"label {n}", pos="v") for n in range(24)]))
    assert len(lines) == 40 and sum("label" in line for line in lines) == 24
    assert "[broke]" in lines[4] and "[broke]" not in "".join(lines[-5:])


def test_senses_without_the_newer_fields_are_a_plain_list(printed):
    old = entry([sense("break.1", 1, "")], 0)
    assert printed(old)[2] == "  break.1  100%  one, two"
    assert repr(old) == "break: 1 sense in 100 usages\n  break.1  100%  one, two"


def test_a_notebook_gets_the_same_entry():
    assert repr(ENTRY).splitlines()[1:4] == [
        "verb",
        "  break.2   30%  break a law: one, two",
        "                 subsenses: break a rule | break a record",
    ]
    html = ENTRY._repr_html_()
    parts = ["3% unassigned", "verb", "break a promise", "break a record (10%)", "noun", "names"]
    assert sorted(parts, key=html.index) == parts and "/home/ann" not in html


@pytest.fixture(scope="module")
def inventory(planted):
    """A run whose first sense has subsenses, with markup in all text, and 5 unassigned usages."""
    run = wsi.induce(pl.DataFrame(planted), ["bank"], senses=2)
    word, row = run.words["bank"], pl.int_range(pl.len())
    first = replace(
        word.entry[0],
        pos="n",
        label=f"river bank {MARKUP}",
        patterns=[Pattern("modifier", MARKUP, f"{MARKUP} {n}", 7) for n in (1, 2)],
        subsenses=[sense("bank.1.1", 0.3, f"left {MARKUP}"), sense("bank.1.2", 0.2, "right")],
    )
    second = replace(word.entry[1], kind="name", label="West Bank")
    word = replace(word, entry=replace(word.entry, senses=[first, second], unassigned=0.03))
    table = run.usages.with_columns(pl.when(row >= 5).then(pl.col("sense", "probability")))
    table = table.with_columns(
        subsense=pl.when(pl.col("sense") == "bank.1").then(pl.format("bank.1.{}", row % 2 + 1))
    )
    return replace(run, words={"bank": word}, samples=Samples.of(table))


def test_markup_in_labels_and_patterns_stays_text(inventory, printed):
    shown = inventory["bank"]
    assert "\x1b" not in "".join(printed(shown)) + repr(shown)
    assert "<img" not in shown._repr_html_() and shown._repr_html_().count("&lt;img") == 4


def test_exports_have_every_field_and_no_private_path(inventory):
    [markdown], [json] = as_text(inventory, "markdown"), as_text(inventory, "json")
    parts = ["3% unassigned", "### noun", "river bank", "- Modifier: ", "**bank.1.2** (20%) right"]
    parts += ["### names", "West Bank"]
    assert sorted(parts, key=markdown.index) == parts and " <img" not in markdown
    assert "texts/a.txt" in json and "/home/ann" not in markdown + json


def test_the_explorer_leads_to_subsenses_and_unassigned_usages(inventory, visit, tmp_path):
    page = visit(wsi.explore(inventory).save(tmp_path / "page.html"))
    assert page.locator(".heading").all_text_contents() == ["noun", "names"]
    assert page.locator("article > .label").last.text_content() == "West Bank"
    assert page.locator("article dt").first.text_content() == "modifier"
    assert page.locator("img").count() == 0

    page.get_by_text("Show the unassigned usages").click()
    assert page.locator(".line .sense").all_text_contents() == ["unassigned"] * 5
    assert page.locator(".point[fill='#9aa3ad']").count() == 5

    page.locator(".subsense summary").last.click()
    page.get_by_text("Show its lines").last.click()
    expected = (inventory.usages["subsense"] == "bank.1.2").sum()
    assert page.locator("main [role=status]").text_content().startswith(f"{expected} of ")
