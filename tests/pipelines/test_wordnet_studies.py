from pathlib import Path

import polars as pl
import pytest

import wsi
from wsi.wordnet import database


def test_both_run_with_no_arguments(pipeline):
    if not database.DEBIAN.is_dir():
        pytest.skip("needs Debian's wordnet-base")
    run = pipeline("map_to_wordnet")
    assert "god" in " ".join(sense.wordnet[0].gloss for sense in wsi.load(run)["apollo"])
    statuses = set(pl.read_parquet(run / "candidates.parquet")["status"])
    assert statuses == {"mapped", "possibly new", "not found"}

    senses = pl.read_parquet(pipeline("predominant_senses") / "senses.parquet")
    assert senses["word"].n_unique() == 200
    assert "armed conflict" in senses.filter(word="war")["gloss"][0]


def test_both_take_the_users_data_and_run_again(pipeline, wordnet, sentences):
    for topic in ("river", "money"):
        texts = sentences(topic, 90, "bank") + sentences("river", 99) + sentences("money", 99)
        Path(f"{topic}.txt").write_text("\n\n".join(texts))
    for _ in range(2):
        run = pipeline("map_to_wordnet", "money.txt", "-w", "bank", "--wordnet", wordnet)
        ranked = pipeline(
            "predominant_senses", "money.txt", "--against", "river.txt", "--wordnet", wordnet
        )
    assert pl.read_parquet(run / "candidates.parquet")["key"][0] == "bank%1:14:00::"
    assert pl.read_parquet(ranked / "shifts.parquet").row(0)[:3] == (
        "bank",
        "bank%1:14:00::",
        "bank%1:17:00::",
    )


@pytest.mark.parametrize("name", ["map_to_wordnet", "predominant_senses"])
def test_without_wordnet_they_give_the_remedy(pipeline, monkeypatch, tmp_path, name):
    monkeypatch.setattr(database, "DEBIAN", tmp_path / "nowhere")
    monkeypatch.setattr(database, "nltk_places", list)
    with pytest.raises(SystemExit, match="apt install wordnet-base"):
        pipeline(name)
