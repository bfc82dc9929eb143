import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import pytest

import wsi

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "api.md").read_text("utf-8")


def listed(heading):
    """The names in the first column of a section's tables."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    return set(re.findall(r"`(\w+)[^`]*`", " ".join(cells)))


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_page_lists_just_the_public_names():
    assert listed("Names") == {*wsi.__all__, "__version__"}
    fields = [field.name for field in dataclasses.fields(wsi.Inventory)]
    assert listed("Inventory") == public([*dir(wsi.Inventory), *fields]) - set(dir(Mapping))
    corpus = wsi.Corpus.open(["A text."])
    assert public(vars(wsi.Corpus)) <= listed("Corpus") <= public(dir(corpus))


def test_the_page_lists_the_estimators_parameters():
    assert set(wsi.SenseInducer().get_params()) < listed("SenseInducer")


def test_its_links_lead_to_headings():
    links = re.findall(r"\]\(([\w.-]*)#?([\w-]*)\)", PAGE)
    assert len(links) > 20
    for file, anchor in links:
        headings = re.findall(r"^#+ (.*)", (DOCS / (file or "api.md")).read_text("utf-8"), re.M)
        anchors = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
        assert not anchor or anchor in anchors, (file, anchor)


@pytest.mark.parametrize("page", ["api.md", "explorer.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)), {})
    if page == "api.md":
        assert "state" in pl.read_parquet("outputs/tagged.parquet")["word"]
        assert "| apollo |" in Path("outputs/study/change.md").read_text("utf-8")
    else:
        assert "apollo.god" in Path("outputs/apollo.md").read_text("utf-8")
