"""The examples in the package's docstrings give what they show."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import wsi

ROOT = Path(wsi.__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "wsi").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
NEED_WORDNET = {"wsi.disambiguation.tagging", "wsi.wordnet.mapping", "wsi.wordnet.ranking"}
NEED_WORDNET |= {"wsi.wordnet.similarity"}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_hold(name, tmp_path, monkeypatch):
    if name in NEED_WORDNET:
        try:
            wsi.Lexicon.open()
        except wsi.WsiError as error:
            pytest.skip(f"needs WordNet: {error}")
    monkeypatch.chdir(tmp_path)
    module = import_module(name)
    assert any(test.examples for test in doctest.DocTestFinder().find(module))
    assert not doctest.testmod(module, extraglobs={"wsi": wsi}, verbose=False).failed
