import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from wsi.errors import WsiError
from wsi.vectors.neural import catalogue
from wsi.vectors.neural.checkpoints import locate

pytest_plugins = ["dask_cluster", "made_up_wordnet"]

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and benchmarks."""
    if not os.environ.get("WSI_DATA"):
        pytest.skip("needs the real corpora and benchmarks: set WSI_DATA to their folder")
    return Path(os.environ["WSI_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WSI_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WSI_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def small_model():
    """The name of a real masked language model that is on this computer."""
    name = "distilbert/distilbert-base-uncased"
    try:
        locate(name)
    except WsiError as error:
        pytest.skip(f"needs the extra `neural` and `hf download {name}`: {error}")
    return name


@pytest.fixture(autouse=True)
def small_model_by_default(request, monkeypatch):
    """Tests that run over a table of methods get the small model for those that need one."""
    cases = getattr(request.node, "callspec", None)
    if cases and cases.params.get("method") in ("substitutes", "embeddings"):
        name = request.getfixturevalue("small_model")
        monkeypatch.setitem(catalogue.ENGLISH, "default", name)


TOPICS = {
    "river": "river water shore fish boat stream mud flood reed current willow heron otter "
    "bridge canoe pebble meadow ripple trout marsh",
    "money": "money loan credit deposit account interest cash mortgage teller investor "
    "debt cheque profit vault customer finance branch payment manager currency",
    "music": "guitar melody chord singer concert drum piano rhythm album violin choir stage "
    "tune orchestra flute lyric tempo opera trumpet audience",
    "food": "bread oven butter flour kitchen recipe sugar dough cheese soup onion pepper "
    "dinner salad garlic pastry honey spoon lemon sauce",
}
GLUE = ["the", "a", "of", "and", "near", "with", "in", "for", "was", "that"]


def _sentences(topic, count, target=None, seed=0):
    random = np.random.default_rng([seed, list(TOPICS).index(topic)])
    texts = []
    for _ in range(count):
        words = list(random.choice(TOPICS[topic].split(), 9, replace=False))
        if target:
            words[random.integers(2, 7)] = target
        # After "that" or "was", the target could pass for a verb.
        pairs = [(random.choice(GLUE), word) for word in words]
        text = " ".join(f"{'the' if word == target else glue} {word}" for glue, word in pairs)
        texts.append(text.capitalize() + ".")
    return texts


@pytest.fixture(scope="session")
def sentences():
    """sentences(topic, count, target=None, seed=0) makes up sentences on a topic."""
    return _sentences


@pytest.fixture(scope="session")
def topics():
    return {topic: words.split() for topic, words in TOPICS.items()}


@pytest.fixture(scope="session")
def planted():
    """Records in which *bank* has two senses and *banjo* one; `topic` is the truth."""
    plan = [("river", 90, "bank"), ("money", 60, "bank"), ("music", 100, "banjo")]
    plan += [(topic, 150, None) for topic in TOPICS]
    return [
        {"text": text, "topic": topic}
        for seed, (topic, count, target) in enumerate(plan)
        for text in _sentences(topic, count, target, seed)
    ]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """cli(*arguments) runs the command line in an empty folder: status, output and errors."""
    from wsi.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code or 0, *capsys.readouterr()

    return run
