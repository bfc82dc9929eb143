"""Where WordNet's database is, and fetching it if it is nowhere."""

import hashlib
import io
import logging
import os
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from wsi.corpus.files import damaged
from wsi.errors import WsiError
from wsi.work.cache import WORDNET, cache_folder
from wsi.work.folders import replacing_folder, write_manifest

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
_LARGEST_ARCHIVE = 1 << 26
_REMEDY = (
    "Install it with `apt install wordnet-base` or `python -m nltk.downloader wordnet`, "
    "or name the folder that holds data.noun with --wordnet."
)


def locate(given: str | Path | None = None) -> Folder:
    """The database: the one given, NLTK's, Debian's, or else a copy downloaded once."""
    if given is not None:
        if found := _database_in(Path(given).expanduser()):
            return found
        raise WsiError(f"There is no WordNet database in {given}. {_REMEDY}")
    downloaded = cache_folder() / WORDNET
    found = next(filter(None, map(_database_in, [*nltk_places(), DEBIAN, downloaded])), None)
    return found or _download(downloaded)


def nltk_places() -> Iterator[Path]:
    """Where NLTK's downloader leaves WordNet. Asking NLTK would take a second, and NLTK."""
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
            content = response.read(_LARGEST_ARCHIVE)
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
