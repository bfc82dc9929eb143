"""The explorer, driven in a browser."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import wsi
from wsi.inventory import editing
from wsi.inventory.data import Samples
from wsi.inventory.entry import Candidate


@pytest.fixture(scope="module")
def corpus(planted):
    return wsi.Corpus.open(pl.DataFrame(planted))


@pytest.fixture(scope="module")
def inventory(corpus):
    # The made-up sentences are ungrammatical, so their parts of speech are noise.
    return wsi.induce(corpus, ["bank", "banjo", "river"], settings={"grammar": False})


@pytest.fixture
def saved(tmp_path):
    return lambda inventory, **how: wsi.explore(inventory, **how).save(tmp_path / "page.html")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def shown(page):
    return int(page.locator("main [role=status]").text_content().split()[0])


def test_words_are_searched_sorted_and_chosen(visit, saved, inventory):
    page = visit(saved(inventory))
    by_frequency = sorted(inventory, key=lambda word: -inventory[word].usages)
    assert texts(page, "#words bdi") == by_frequency
    page.get_by_label("Sort words").select_option("Alphabet")
    assert texts(page, "#words bdi") == ["banjo", "bank", "river"]
    page.get_by_label("Sort words").select_option("How clearly ambiguous")
    assert texts(page, "#words bdi")[0] == "bank"
    page.get_by_label("Find a word").fill("JO")
    assert texts(page, "#words bdi") == ["banjo"]
    page.locator("#words button").click()
    assert texts(page, "h2") == ["banjo"] and texts(page, "article h3") == ["banjo.1"]
    page.reload()
    assert texts(page, "h2") == ["banjo"]


def test_the_concordance_filters_and_sorts(visit, saved, inventory):
    page, table = visit(saved(inventory), "bank"), inventory.by_word()["bank"]
    assert shown(page) == 150 and page.locator(".line").count() == 100
    assert "This is a sample" not in page.locator("main").text_content()
    page.get_by_text("Show more lines").click()
    assert page.locator(".line").count() == 150

    page.get_by_label("Sense", exact=True).select_option(f"bank.2 {inventory['bank'][1].label}")
    assert set(texts(page, ".line .sense")) == {"bank.2"} and shown(page) == 60
    page.get_by_label("Sense", exact=True).select_option("All")
    page.get_by_label("Value").select_option("river")
    assert shown(page) == 90
    page.get_by_label("Text", exact=True).fill("TROUT")
    assert shown(page) == (table["left"] + table["right"]).str.contains("trout").sum() > 5

    for order, side, step in [("Word before", ".before", -1), ("Word after", ".after", 1)]:
        page.get_by_label("Sort lines").select_option(order)
        lines = texts(page, f".line {side}")
        words = [tuple(line.lower().split()[::step][:2]) for line in lines]
        assert words == sorted(words) and len(set(words)) > 1
    targets = page.locator(".line b").all()
    assert len({round(target.bounding_box()["x"]) for target in targets}) == 1


def test_doubtful_usages_are_easy_to_find(visit, saved, inventory):
    doubts = {3: 0.65, 40: 0.51}
    column = pl.int_range(pl.len()).replace_strict(doubts, default=0.99)
    usages = inventory.usages.with_columns(probability=column)
    page = visit(saved(replace(inventory, samples=Samples.of(usages))), "bank")
    page.get_by_label("Sort lines").select_option("Least confident")
    assert texts(page, ".confidence")[:3] == ["0.51?", "0.65?", "0.99"]
    page.get_by_label("Doubtful only (2)").check()
    page.locator(".line").first.click()
    assert shown(page) == 2 and usages["id"][40] in texts(page, ".details")[0]


@pytest.mark.parametrize("usages", [None, 10])
def test_every_collocate_leads_to_its_lines(visit, saved, inventory, usages):
    page = visit(saved(inventory, usages=usages), "bank")
    assert ("This is a sample" in page.locator("main").text_content()) == bool(usages)
    for collocate in page.locator(".collocates .link").all()[::5]:
        collocate.click()
        lines = texts(page, ".line")
        assert lines and all(collocate.text_content() in line for line in lines)
    assert len(set(texts(page, ".line .sense"))) == 1


def test_a_large_run_shares_out_its_lines(visit, saved, inventory, monkeypatch):
    monkeypatch.setattr("wsi.report.explorer._LINES_A_PAGE", 210)
    page = visit(saved(inventory), "bank")
    assert "This is a sample: 70 of 150 usages." in page.locator("main").text_content()
    assert page.locator(".point").count() == 70 and "90 usages" in texts(page, "article")[0]


def test_the_map_and_the_tree_lead_to_usages(visit, saved, inventory):
    page = visit(saved(inventory), "bank")
    assert page.locator(".point").count() == 150
    page.locator(".point").last.hover(force=True)
    assert re.match(r"bank\.2.* bank ", texts(page, ".readout")[0])
    page.locator("svg[aria-label=Dendrogram] [role=button] rect").first.dispatch_event("click")
    assert 0 < shown(page) < 60 and len(set(texts(page, ".line .sense"))) == 1


def test_the_keyboard_is_enough(visit, saved, inventory):
    page = visit(saved(inventory))
    for key in ["/", "b", "a", "n", "ArrowDown", "ArrowDown"]:
        page.keyboard.press(key)
    assert texts(page, "h2") == ["banjo"]
    page.keyboard.press("Tab")
    assert page.locator("main :focus").count() == 1
    page.locator("svg[aria-label='Map of usages']").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert shown(page) == 1


@pytest.mark.parametrize(
    ("method", "title"),
    [("hyperlex", "Hubs and their tree"), ("whispers", "Graph of words"), ("lin", "Tree of words")],
)
def test_each_family_shows_its_evidence(visit, saved, corpus, method, title):
    found = wsi.induce(corpus, ["bank"], method=method)
    page = visit(saved(found))
    labels = texts(page, f"svg[aria-label='{title}'] text")
    assert len(labels) > 10 and set(labels) <= set(found.graph("bank"))


def test_edits_and_glosses_are_shown(visit, saved, inventory):
    edited = editing.rename(inventory, "bank.1", "shore")
    word, gloss = edited.words["bank"], Candidate("bank%1", 1, ["bank"], "land beside water")
    senses = [replace(word.entry[0], wordnet=[gloss]), replace(word.entry[1], possibly_new=True)]
    words = {**edited.words, "bank": replace(word, entry=replace(word.entry, senses=senses))}
    page = visit(saved(replace(edited, words=words)), "bank")
    assert texts(page, "li") == ["Renamed bank.1 to bank.shore"]
    assert texts(page, ".gloss") == ["WordNet: bank: land beside water", "possibly new "]


def test_a_weak_match_is_marked_on_its_card(visit, saved, inventory):
    word = inventory.words["bank"]
    senses = [
        replace(sense, wordnet=[Candidate("bank%1", score, ["bank"], "a slope")])
        for sense, score in zip(word.entry, (0.09, 0.8), strict=True)
    ]
    words = {**inventory.words, "bank": replace(word, entry=replace(word.entry, senses=senses))}
    assert texts(visit(saved(replace(inventory, words=words)), "bank"), ".gloss") == [
        "uncertain Best guess in WordNet (9%): bank: a slope",
        "WordNet (80%): bank: a slope",
    ]


def test_a_comparison_is_ranked_and_plotted(visit, saved, inventory):
    page = visit(
        saved(inventory, comparison=wsi.compare(inventory, "topic", groups=["money", "river"]))
    )
    assert "Gained: bank.1" in texts(page, "tbody tr")[0]
    page.locator("tbody .link").first.click()
    assert texts(page, ".shares tbody tr") == ["money60100%", "river90100%"]


def test_groups_without_an_order_show_no_direction(visit, saved, inventory):
    page = visit(saved(inventory, comparison=wsi.compare(inventory, "topic")))
    [table] = texts(page, "main table")
    assert "*" in table and not any(word in table for word in ("Gained", "Lost", "First group"))


def test_an_evaluation_leads_from_scores_to_usages(visit, cli, planted):
    rows = pl.DataFrame(planted).filter(pl.col("text").str.contains("bank"))
    rows.select(word=pl.lit("bank.n"), context="text", sense="topic").write_csv("mine.csv")
    assert cli("evaluate", "mine.csv", "-m", "default", "-m", "one-cluster", "-o", "out")[0] == 0
    assert cli("report", "out", "-o", "copy.html")[0] == 0
    page = visit(Path("copy.html"))
    assert "baseline" in texts(page, "table")[0] and texts(page, "tbody th")[0] == "default"
    page.locator("tbody .link").click()
    assert texts(page, ".confusion .link") == ["90", "60"]
    page.get_by_label("Method").select_option("one-cluster")
    page.locator(".confusion .link").last.click()
    assert shown(page) == 60 and set(texts(page, ".line .source")) == {"money"}

    Path("out/report.html").unlink()
    assert cli("report", "out")[0] == 0
    assert texts(visit(Path("out/report.html")), "tbody th")[:2] == ["default", "one-cluster"]


def test_right_to_left_text_on_a_narrow_screen(visit, saved, inventory):
    hebrew = {"left": "ישבנו על ", "target": "גדת", "right": " הנהר עד הערב"}
    usages = inventory.usages.with_columns(**{k: pl.lit(v) for k, v in hebrew.items()})
    page = visit(saved(replace(inventory, samples=Samples.of(usages))), "bank", width=360)
    before, target = (page.locator(f".line {s}").first.bounding_box() for s in (".before", "b"))
    assert before["x"] > target["x"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_stays_text(visit, saved, planted):
    markup = '</script><!--<script><img src=x onerror="console.log(1)">'
    records = [{"text": f"{r['text']} {markup}", markup: markup + r["topic"]} for r in planted]
    found = wsi.induce(pl.DataFrame(records), ["bank", "<img src"], senses=2)
    found = editing.rename(
        replace(found, settings=found.settings | {"corpus": markup}), "bank.1", markup
    )
    page = visit(saved(found, comparison=wsi.compare(found, markup), fields=[markup]), "<img src")
    page.locator("#words").get_by_text("bank").click()
    page.locator(".line").first.click()
    assert texts(page, "article h3")[0] == f"bank.{markup}" and markup in page.title()
    assert texts(page, ".details")[0].count(markup) == 4
    assert page.locator("img").count() == 0


def test_a_notebook_shows_the_page(visit, inventory, tmp_path):
    (tmp_path / "cell.html").write_text(wsi.explore(inventory)._repr_html_(), "utf-8-sig")
    frame = visit(tmp_path / "cell.html").frame_locator("iframe")
    frame.locator("#words").get_by_text("banjo").click()
    assert texts(frame, "h2") == ["banjo"]


def test_a_run_of_the_first_format_has_a_page(visit, saved):
    old = wsi.load(Path(__file__).parents[1] / "fixtures" / "run-format-1")
    page = visit(saved(old), next(iter(old)))
    assert texts(page, "article h3") == [sense.id for sense in next(iter(old.values()))]
    assert shown(page) > 0 and "holds no map" in page.locator("main").text_content()
