import json

import pytest

import wsi


@pytest.fixture(scope="session")
def corpus_file(planted, tmp_path_factory):
    """The planted records as a file. Only the last few have a year."""
    file = tmp_path_factory.mktemp("corpus") / "planted.jsonl"
    records = [r | ({"year": 1900 + n} if n > 800 else {}) for n, r in enumerate(planted)]
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


@pytest.fixture(scope="session")
def whole(corpus_file):
    """The whole vocabulary, from one thread."""
    return wsi.induce(corpus_file, all_words=True, min_count=20, jobs=1)


@pytest.fixture(scope="session")
def all_tagged(whole, corpus_file):
    return whole.tag(corpus_file, jobs=1)


@pytest.fixture
def empty_cache(whole, all_tagged, tmp_path, monkeypatch):
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def large(all_tagged, monkeypatch):
    """Treat the small corpus as one that needs shards and processes."""
    monkeypatch.setattr("wsi.inventory.batches._WORTH_PROCESSES", 0)
    monkeypatch.setattr("wsi.inventory.tagging._MIN_USAGES_FOR_PROCESSES", 0)
    monkeypatch.setattr("wsi.inventory.tagging.SHARD", 2000)
