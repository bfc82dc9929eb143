"""An index or run that is cut off, altered or too new is refused or rebuilt."""

import json
import os
import shutil
from pathlib import Path

import pytest

import wsi
from wsi.runtime import folders

RELEASED = Path(__file__).parents[1] / "fixtures/run-format-1"
OPEN = {"run": wsi.load, "index": wsi.Corpus.open}


def flip(file):
    """Change one byte, and neither the size nor the time."""
    before, content = file.stat(), bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("kind", OPEN)
def test_a_changed_byte_in_any_file_is_refused(kind, here):
    files = [file for file in Path(kind).rglob("*") if file.is_file() and file.stat().st_size]
    assert len(files) > 3
    for file in files:
        flip(file)
        with pytest.raises(wsi.WsiError, match=f"{file.name}.* Copy or make the {kind} again"):
            OPEN[kind](kind)
        flip(file)
    assert OPEN[kind](kind)


def test_large_files_are_read_only_when_they_were_touched(here, monkeypatch):
    read, hash_ = [], folders._hash
    monkeypatch.setattr(folders, "_LARGE", 0)
    monkeypatch.setattr(folders, "_hash", lambda f: read.extend(f.read_bytes()[:1]) or hash_(f))

    def reads(folder):
        read.clear()
        assert wsi.Corpus.open(folder).documents == 850
        return bool(read)

    wsi.Corpus.open("corpus.jsonl", index="large")
    shutil.copytree("large", "copy")
    assert [reads("large"), reads("copy"), reads("copy")] == [False, True, False]
    for folder in ("large", "copy"):
        flip(here / folder / "tokens.bin")
        for _ in range(2):
            with pytest.raises(wsi.WsiError, match=r"tokens\.bin is damaged"):
                wsi.Corpus.open(folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: flip(index / "tokens.bin"),
        lambda index: os.truncate(index / "manifest.json", 90),
        lambda index: os.truncate(index / "manifest.json", 0),
        lambda index: (index / "manifest.json").unlink(),
    ],
)
def test_a_damaged_index_in_the_cache_is_built_again(damage, here):
    index = wsi.Corpus.open("corpus.jsonl").folder
    tokens = (index / "tokens.bin").read_bytes()
    damage(index)
    assert (wsi.Corpus.open("corpus.jsonl").folder / "tokens.bin").read_bytes() == tokens


def test_a_run_with_a_cut_off_manifest_is_refused_and_can_be_made_again(here, cli):
    Path("run/notes.txt").write_text("mine")
    os.truncate("run/manifest.json", 90)
    status, _, errors = cli("show", "run")
    assert (status, "manifest.json is cut off" in errors) == (1, True)
    assert cli("induce", "index", "-w", "banjo", "-o", "run")[0] == 0
    assert (list(wsi.load("run")), Path("run/notes.txt").read_text()) == (["banjo"], "mine")


@pytest.mark.parametrize("folder", ["run", "index", "released"])
def test_a_mangled_manifest_is_a_clear_error(folder, here):
    shutil.copytree(RELEASED, "released")
    file = Path(folder, "manifest.json")
    sound = json.loads(file.read_text())
    mangled = [{key: sound[key] for key in sound if key != lost} for lost in sound]
    mangled += [sound | {"format": value} for value in ("1", None, [1])]
    mangled += [sound | {"files": value} for value in ([], {}, 3, {"../corpus.jsonl": 1})]
    if folder != "released":
        mangled += [sound | {key: 0} for key in sound]
    for manifest in mangled:
        file.write_text(json.dumps(manifest))
        with pytest.raises(wsi.WsiError):
            OPEN.get(folder, wsi.load)(folder)
    file.write_text(json.dumps(sound, indent=4, sort_keys=True))
    assert OPEN.get(folder, wsi.load)(folder)


@pytest.mark.parametrize("kind", OPEN)
@pytest.mark.parametrize("rest", ['"parts": []}', '"files": 7, "checksum": "0"}', '"cut": "of'])
def test_a_newer_format_is_named_before_any_damage(kind, rest, here):
    Path(kind, "manifest.json").write_text(f'{{"wsi": "{kind}", "format": 99, {rest}')
    with pytest.raises(wsi.WsiError, match="format 99, of a newer wsi"):
        OPEN[kind](kind)
