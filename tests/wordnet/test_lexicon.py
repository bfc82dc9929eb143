import hashlib
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from wsi import Lexicon, WsiError
from wsi.wordnet import database
from wsi.wordnet import database as locating

BANK = {"bank%1:17:00::", "bank%1:14:00::", "bank%1:06:00::", "bank%2:40:00::"}


def keys(lexicon, *word):
    return set(lexicon.senses["key"][lexicon.senses_of(*word)])


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        (["bank"], BANK),
        (["BANK", "v"], {"bank%2:40:00::"}),
        (["banked"], {"bank%2:40:00::"}),
        (["banks"], BANK | {"banks%1:18:00::"}),
        (["geese"], {"goose%1:05:00::"}),
        (["money shops"], {"money_shop%1:14:00::"}),
        (["money-shop"], {"money_shop%1:14:00::"}),
        (["handed in"], {"hand_in%2:40:00::"}),
        (["muddy"], {"muddy%5:00:00:wet:00", "muddy%3:00:00::"}),
        (["wetly"], {"wetly%4:02:00::"}),
        (["goose", "v"], set()),
    ],
)
def test_words_phrases_and_inflections_find_their_senses(lexicon, word, expected):
    assert keys(lexicon, *word) == expected


def test_a_satellite_is_found_under_either_number_and_keeps_its_count(lexicon):
    row = lexicon.sense("muddy%3:00:00:wet:00")
    assert lexicon.senses.select("key", "count").row(row) == ("muddy%5:00:00:wet:00", 3)
    assert lexicon.sense("muddy%1:00:00::") is None


def test_a_gloss_is_split_from_its_examples(lexicon):
    shore = lexicon.synsets.row(lexicon.synsets_of(["shore%1:17:00::"])[0], named=True)
    assert shore["definition"] == "the mud beside a river or stream"
    assert shore["examples"] == '"a heron on the bank"'


def test_it_is_compiled_once_and_again_when_it_changes(make_wordnet, tmp_path, monkeypatch):
    assert Lexicon.open(make_wordnet(tmp_path)).version == "0.1"
    with monkeypatch.context() as patch:
        patch.delattr(database, "read_tables")
        assert keys(Lexicon.open(tmp_path), "goose")
    assert not keys(Lexicon.open(make_wordnet(tmp_path, without=["goose"])), "goose")


def test_windows_line_ends_change_nothing(make_wordnet, tmp_path, lexicon):
    for file in make_wordnet(tmp_path).iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert Lexicon.open(tmp_path).synsets.equals(lexicon.synsets)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("data.noun", lambda text: text + "junk\n", r"data.noun, line 18"),
        ("data.verb", lambda text: text[: text.index("\n") + 1], "cut off"),
        ("index.noun", lambda text: text[: text.index("cash")], "cut off"),
        ("index.adv", None, "lacks index.adv"),
        ("data.noun", None, "no WordNet database in .*wordnet-base"),
    ],
)
def test_a_damaged_database_is_named(make_wordnet, tmp_path, name, change, message):
    file = make_wordnet(tmp_path) / name
    file.write_text(change(file.read_text())) if change else file.unlink()
    with pytest.raises(WsiError, match=message):
        Lexicon.open(tmp_path)


@pytest.mark.parametrize("place", [slice(500, None), slice(500, 510)])
def test_a_cut_off_or_altered_zip_file_is_named(make_wordnet, tmp_path, place):
    folder = make_wordnet(tmp_path / "wordnet")
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name in locating.FILES:  # The nouns come first.
            archive.write(folder / name, f"wordnet/{name}")
    content = bytearray((tmp_path / "wordnet.zip").read_bytes())
    content[place] = b"x" * 10
    (tmp_path / "wordnet.zip").write_bytes(content)
    with pytest.raises(WsiError, match=r"wordnet\.zip.* is cut off or damaged"):
        Lexicon.open(tmp_path / "wordnet.zip")


def test_a_cache_that_cannot_be_written_is_named(wordnet, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "file"))
    with pytest.raises(WsiError, match=r"Cannot write .*lexicons"):
        Lexicon.open(wordnet)


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No WordNet anywhere, and a server of our own in the place of Princeton's."""
    served, places = tmp_path / "served", locating.nltk_places
    served.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(locating, "URL", f"http://127.0.0.1:{server.server_port}/wn.tar.gz")
    monkeypatch.setattr(locating, "DEBIAN", tmp_path / "debian")
    monkeypatch.setattr(
        locating, "nltk_places", lambda: [p for p in places() if p.is_relative_to(tmp_path)]
    )
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk"))
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("WSI_OFFLINE", raising=False)
    yield served
    server.shutdown()
    server.server_close()


def test_the_given_folder_comes_before_nltks_and_that_before_debians(
    bare_machine, make_wordnet, wordnet, tmp_path
):
    make_wordnet(tmp_path / "debian", without=["goose"])
    assert not keys(Lexicon.open(), "goose")
    make_wordnet(tmp_path / "packed/wordnet", without=["banjo"])
    shutil.make_archive(tmp_path / "nltk/corpora/wordnet", "zip", tmp_path / "packed")
    assert keys(Lexicon.open(), "goose")
    assert not keys(Lexicon.open(), "banjo")
    assert keys(Lexicon.open(wordnet), "banjo")


def test_it_is_downloaded_once_and_only_with_the_right_checksum(
    bare_machine, make_wordnet, tmp_path, monkeypatch
):
    with pytest.raises(WsiError, match=r"failed .*404.*apt install wordnet-base"):
        Lexicon.open()
    make_wordnet(tmp_path / "packed/WordNet/dict")
    archive = Path(shutil.make_archive(bare_machine / "wn", "gztar", tmp_path / "packed"))
    with pytest.raises(WsiError, match="wrong checksum"):
        Lexicon.open()
    monkeypatch.setattr(locating, "SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
    with monkeypatch.context() as patch:
        patch.setenv("WSI_OFFLINE", "1")
        with pytest.raises(WsiError, match="WSI_OFFLINE"):
            Lexicon.open()
    assert keys(Lexicon.open(), "bank") == BANK
    archive.unlink()
    assert keys(Lexicon.open(), "bank") == BANK


def test_princetons_keys_numbers_and_counts_are_those_of_its_sense_index(princeton, data):
    lines = map(str.split, (data / "wordnet-3.0/index.sense").read_text().splitlines())
    expected = {(key, int(number), int(count)) for key, _, number, count in lines}
    assert set(princeton.senses.select("key", "number", "count").rows()) == expected


def test_debians_copy_has_the_same_keys_at_other_offsets(princeton):
    if not locating.DEBIAN.is_dir():
        pytest.skip("needs Debian's wordnet-base")
    debian = Lexicon.open(locating.DEBIAN)
    assert debian.senses["key"].equals(princeton.senses["key"])
    assert not debian.synsets["offset"].equals(princeton.synsets["offset"])
