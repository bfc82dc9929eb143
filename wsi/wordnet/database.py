"""Find Princeton's WordNet database, and read it into tables."""

import hashlib
import io
import logging
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wsi.corpus.files import damaged
from wsi.errors import WsiError
from wsi.runtime.cache import WORDNET, cache_folder
from wsi.runtime.folders import replacing_folder, write_manifest

log = logging.getLogger("wsi")

Folder = Path | zipfile.Path

PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
FILES = [
    *(
        name.format(part)
        for name in ("data.{}", "index.{}", "{}.exc")
        for part in PARTS_OF_SPEECH.values()
    ),
    "cntlist.rev",
]
DEBIAN = Path("/usr/share/wordnet")
URL = "https://wordnetcode.princeton.edu/3.0/WordNet-3.0.tar.gz"
SHA256 = "640db279c949a88f61f851dd54ebbb22d003f8b90b85267042ef85a3781d3a52"
_MAX_DOWNLOAD_BYTES = 1 << 26
_REMEDY = (
    "Install it with `apt install wordnet-base` or `python -m nltk.downloader wordnet`, "
    "or name the folder that holds data.noun with --wordnet."
)

Address = tuple[str, int]  # A part of speech and an offset, which differs from copy to copy.

RELATIONS = {
    "@": "hypernym",
    "~": "hyponym",
    "#": "holonym",
    "%": "meronym",
    "!": "antonym",
    "=": "attribute",
    "+": "derivation",
    ";": "domain",
    "-": "domain member",
    "*": "entailment",
    ">": "cause",
    "^": "see also",
    "$": "verb group",
    "&": "similar",
    "<": "participle",
    "\\": "pertainym",
}
_TYPE_NUMBERS = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}
_POSITION_MARK = re.compile(r"\((?:a|p|ip)\)")
_EXAMPLES_START = re.compile(r'[;:]\s*"')


def locate(given: str | Path | None = None) -> Folder:
    """Return the database's folder: the one given, NLTK's, Debian's, or a copy downloaded once."""
    if given is not None:
        if found := _database_in(Path(given).expanduser()):
            return found
        raise WsiError(f"There is no WordNet database in {given}. {_REMEDY}")
    downloaded = cache_folder() / WORDNET
    found = next(filter(None, map(_database_in, [*nltk_places(), DEBIAN, downloaded])), None)
    return found or _download(downloaded)


def nltk_places() -> Iterator[Path]:
    """Yield the paths where NLTK's downloader may have put WordNet, without importing NLTK."""
    roots = [Path(root) for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    prefix = Path(sys.prefix)
    parents = [Path.home(), prefix, prefix / "share", prefix / "lib"]
    if sys.platform == "win32":
        parents += map(Path, [os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"])
    else:
        parents += map(Path, ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"])
    for root in [*roots, *(parent / "nltk_data" for parent in parents)]:
        yield from (root / "corpora/wordnet", root / "corpora/wordnet.zip")


def _database_in(path: Path) -> Folder | None:
    top: Folder = path
    if path.suffix.lower() == ".zip" and path.is_file():
        try:
            top = zipfile.Path(path)
        except zipfile.BadZipFile as error:
            raise damaged(path, error) from None
    inside = [top, top / "dict", top / path.stem, top / "corpora/wordnet"]
    return next((folder for folder in inside if (folder / "data.noun").is_file()), None)


def _download(folder: Path) -> Path:
    from http.client import HTTPException
    from urllib.request import urlopen

    if os.environ.get("WSI_OFFLINE"):
        raise WsiError(f"WordNet is not installed, and WSI_OFFLINE is set. {_REMEDY}")
    log.warning("Downloading WordNet 3.0 (12 MB) from %s", URL)
    try:
        with urlopen(URL, timeout=20) as response:
            content = response.read(_MAX_DOWNLOAD_BYTES)
    except (OSError, HTTPException) as error:
        raise WsiError(
            f"WordNet is not installed, and downloading it failed ({error}). {_REMEDY}"
        ) from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise WsiError(f"The download from {URL} has the wrong checksum. {_REMEDY}")
    with (
        tarfile.open(fileobj=io.BytesIO(content)) as archive,
        replacing_folder(folder, "wordnet") as draft,
    ):
        for member in archive:
            name = Path(member.name).name
            if name in (*FILES, "LICENSE") and (stream := archive.extractfile(member)):
                (draft / name).write_bytes(stream.read())
        write_manifest(draft, "wordnet", 1, {"source": URL})
    return folder


class _Synset(NamedTuple):
    address: Address
    type_number: int
    category: int
    words: list[tuple[str, int]]  # Each lemma with its lex_id.
    pointers: list[tuple[str, Address]]
    gloss: str


def read_version(folder: Folder) -> str:
    """Return the version in the header of data.noun, such as "3.0", or "unknown"."""
    with (folder / "data.noun").open("rb") as file:
        named = re.search(rb"Word[Nn]et (\d[\w.+-]*)", file.read(4000))
    return named[1].decode() if named else "unknown"


def check_complete(folder: Folder) -> None:
    """Raise `WsiError` if the folder lacks one of the database's files."""
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise WsiError(f"The WordNet in {folder} lacks {missing[0]}. Install or unpack it again.")


def read_tables(folder: Folder) -> dict[str, pl.DataFrame]:
    """Parse the database into the tables `synsets`, `senses`, `links` and `exceptions`."""
    synsets = [
        synset
        for part in PARTS_OF_SPEECH.values()
        for synset in _parse_lines(folder, f"data.{part}", _parse_synset)
    ]
    rows = {synset.address: row for row, synset in enumerate(synsets)}
    try:
        links = {
            (row, relation, rows[target])
            for row, synset in enumerate(synsets)
            for relation, target in synset.pointers
        }
        senses = _sense_table(folder, synsets, rows)
    except KeyError as error:
        raise WsiError(
            f"The WordNet in {folder} is cut off or of mixed versions: its files disagree "
            f"about {error.args[0]}. Install or unpack it again."
        ) from None
    described = [
        (*s.address, s.category, [w.replace("_", " ") for w, _ in s.words], *_split_gloss(s.gloss))
        for s in synsets
    ]
    exceptions = [
        (pos, form.replace("_", " "), base.replace("_", " "))
        for pos, part in PARTS_OF_SPEECH.items()
        for form, *bases in _parse_lines(folder, f"{part}.exc", str.split)
        for base in bases
    ]
    return {
        "synsets": _frame(described, "pos offset category words definition examples"),
        "senses": senses,
        "links": _frame(sorted(links), "source relation target"),
        "exceptions": _frame(exceptions, "pos form base"),
    }


def _frame(rows: list, columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=columns.split(), orient="row")


def _parse_lines[Parsed](
    folder: Folder, name: str, parse: Callable[[str], Parsed]
) -> Iterator[Parsed]:
    try:
        text = (folder / name).read_bytes().decode("utf-8-sig", "replace")
    except (zipfile.BadZipFile, zlib.error) as error:
        raise damaged(str(folder / name), error) from None
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.startswith("  "):  # The licence's lines are indented.
            try:
                yield parse(line)
            except (ValueError, IndexError, KeyError):
                raise WsiError(
                    f"{folder / name}, line {number}: this is not WordNet's format. "
                    "Install or unpack it again."
                ) from None


def _parse_synset(line: str) -> _Synset:
    head, gloss = line.split("|", 1)
    offset, category, kind, size, *rest = head.split()
    end = 2 * int(size, 16)
    words = [(_POSITION_MARK.sub("", rest[at]), int(rest[at + 1], 16)) for at in range(0, end, 2)]
    pointers = [
        (RELATIONS[rest[at][0]], _address(rest[at + 2], rest[at + 1]))
        for at in range(end + 1, end + 1 + 4 * int(rest[end]), 4)
        if rest[at][0] in RELATIONS and not rest[at][1:].startswith("^")
    ]
    address = _address(kind, offset)
    return _Synset(address, _TYPE_NUMBERS[kind], int(category), words, pointers, gloss.strip())


def _address(kind: str, offset: str) -> Address:
    return "a" if kind == "s" else kind, int(offset)


def _split_gloss(gloss: str) -> tuple[str, str]:
    """Split a gloss into its definition and its examples."""
    start = _EXAMPLES_START.search(gloss)
    return (gloss[: start.start()], gloss[start.end() - 1 :]) if start else (gloss, "")


def _parse_index(line: str) -> tuple[str, list[Address]]:
    lemma, pos, size, *rest = line.split()
    return lemma, [_address(pos, offset) for offset in rest[-int(size) :]]


def _parse_count(line: str) -> tuple[str, int]:
    key, _, count = line.split()
    return _POSITION_MARK.sub("", key), int(count)


def _sense_table(folder: Folder, synsets: list[_Synset], rows: dict[Address, int]) -> pl.DataFrame:
    """Build `Lexicon.senses`. Raises KeyError where the index and data files disagree."""
    counts = dict(_parse_lines(folder, "cntlist.rev", _parse_count))
    senses = []
    for pos, part in PARTS_OF_SPEECH.items():
        of_part = []
        for lemma, addresses in _parse_lines(folder, f"index.{part}", _parse_index):
            for number, address in enumerate(addresses, 1):
                synset = synsets[rows[address]]
                spellings = [word for word in synset.words if word[0].lower() == lemma]
                if not spellings:
                    raise KeyError(lemma)
                head = ":"
                if synset.type_number == _TYPE_NUMBERS["s"]:
                    word, id_ = synsets[rows[dict(synset.pointers)["similar"]]].words[0]
                    head = f"{word.lower()}:{id_:02}"
                key = (
                    f"{lemma}%{synset.type_number}:{synset.category:02}:{spellings[0][1]:02}:{head}"
                )
                is_name = all(word != lemma for word, _ in spellings)
                named = (key, lemma.replace("_", " "), pos, rows[address], is_name)
                of_part.append((*named, number, counts.get(key, 0)))
        # Order by a hash: sense numbers, offsets and keys would all leak frequency into ties.
        senses += sorted(of_part, key=lambda row: (row[1], zlib.crc32(row[0].encode())))
    if len(senses) < sum(len({word.lower() for word, _ in s.words}) for s in synsets):
        raise KeyError("which words there are")
    return _frame(senses, "key lemma pos synset is_name number count")
