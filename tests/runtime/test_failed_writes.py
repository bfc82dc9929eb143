"""Full disks, read-only folders, and folders that hold the user's own files."""

from pathlib import Path

import pytest

import wsi

RENAME = "edit run rename bank.1 shore"


def disk_of(size):
    return f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


@pytest.mark.parametrize(
    ("command", "size"),
    [
        (RENAME, 6000),
        ("index corpus.jsonl -l en --input-format jsonl -o index", 6000),
        ("tag run index -o new.parquet", 6000),
        ("export run -o new.parquet", 1000),
        ("export run -o new --format dataset", 1000),
    ],
)
def test_a_full_disk_is_a_clear_error_and_loses_nothing(command, size, start, contents, leftovers):
    before = contents("run"), contents("index")
    status, errors = start(command, disk_of(size)).end()
    assert (status, "Traceback" in errors) == (1, False), errors
    assert "Cannot write" in (last := errors.splitlines()[-1])
    assert "File too large" in last
    assert (contents("run"), contents("index")) == before
    assert [*Path().glob("new*"), *leftovers()] == []


def test_no_room_for_compiled_code_is_a_clear_error(start, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "compiled")
    status, errors = start("index corpus.jsonl", disk_of(1000)).end()
    assert (status, errors.count("\n"), "NUMBA_CACHE_DIR" in errors) == (1, 1, True)


def test_no_room_for_the_standard_output_is_a_clear_error(start):
    with Path("/dev/full").open("w") as full:
        status, errors = start("show run --json", stdout=full).end()
    assert (status, errors.count("\n"), "No space left" in errors) == (1, 1, True)


def protect(*folders):
    for folder in map(Path, folders):
        folder.mkdir(exist_ok=True)
        for path in (*folder.rglob("*"), folder):
            path.chmod(0o555 if path.is_dir() else 0o444)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (RENAME, "read-only"),
        ("induce index -w bank -o shut/deep/run", "read-only"),
        ("export run -o shut/a.csv", "Permission denied"),
        ("index corpus.jsonl", "WSI_CACHE"),
    ],
)
def test_a_read_only_destination_is_a_clear_error(command, message, start, contents):
    protect("run", "shut", "cache")
    before = contents(".")
    status, errors = start(command).end()
    assert (status, errors.count("\n"), message in errors) == (1, 1, True)
    assert contents(".") == before


@pytest.mark.parametrize("command", ["tag run index", "edit run log"])
def test_a_read_only_index_and_run_can_be_read(command, start, here):
    protect("run", "index")
    for folder in ("cache", "temp"):
        Path(folder).mkdir(exist_ok=True)
    here.chmod(0o555)
    assert start(command).end()[0] == 0


def test_the_users_files_are_moved_over_untouched(start, leftovers):
    Path("run/mine").mkdir()
    Path("run/mine/film.mp4").write_bytes(bytes(1_000_000))
    Path("run/link").symlink_to("nowhere")
    protect("run/mine")
    Path("run").chmod(0o700)

    def states():
        kept = [Path("run", name).lstat() for name in ("mine", "mine/film.mp4", "link")]
        return [(state.st_ino, state.st_mode) for state in kept], Path("run").stat().st_mode

    before = states()
    assert start(RENAME, disk_of(900_000)).end()[0] == 0
    assert (states(), leftovers()) == (before, [])


def test_a_users_file_with_one_of_our_names_stops_the_save(here, cli, contents):
    Path("run/edits.json").write_text("[]")
    before = contents("run")
    status, _, errors = cli(*RENAME.split())
    assert (status, "would be overwritten" in errors, contents("run")) == (1, True, before)


def test_a_link_to_a_run_stays_a_link(here, cli):
    Path("latest").symlink_to("run")
    assert cli("edit", "latest", "rename", "bank.1", "shore")[0] == 0
    assert (Path("latest").is_symlink(), len(wsi.load("run").history.edits)) == (True, 1)
