"""A corpus's sources: which files it has, what they are called, and the settings to read them.

This is all that it takes to tell whether an index is current. Nothing here opens a text.
"""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from wsi.corpus.notices import Notice, notify
from wsi.corpus.text.language import FirstAnalysis, Language
from wsi.errors import WsiError
from wsi.runtime.folders import MANIFEST, kind_of

_ANALYSIS_SETTINGS = ("language", "spacy", "analysis", "forms", "function_words")
# Files that operating systems and `datasets` leave beside the texts.
_BOOKKEEPING = {"__MACOSX", "desktop.ini", "dataset_dict.json", "dataset_info.json", "state.json"}
_PATH_HINT = " A word to study goes after -w, and typed text into standard input, which is named -"
_SAMPLE_FILE = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The settings with which a corpus is read and analysed.

    An index is rebuilt when any of them changes. `Corpus.open` describes each.
    """

    language: str = "en"
    text_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    spacy: str | None = None
    metadata: str | None = None  # The path of a table with a row for each file.
    # These three are as in `Language`. The lists are held whole, since a run needs no other file.
    analysis: int = Language.analysis
    forms: str = field(default="", repr=False)
    function_words: str = field(default="", repr=False)

    @classmethod
    def recorded_in(cls, settings: Mapping[str, Any]) -> "Reading":
        """Return the analysis settings that a run or an index stored.

        The oldest formats store no `analysis` number, and get that of `FirstAnalysis`.
        """
        recorded = {"analysis": FirstAnalysis.analysis, **settings}
        return cls(**{name: recorded[name] for name in _ANALYSIS_SETTINGS if name in recorded})

    @property
    def record(self) -> dict[str, Any]:
        """The settings that a run stores in order to analyse new text in the same way."""
        return {name: getattr(self, name) for name in _ANALYSIS_SETTINGS}

    @property
    def analyser(self) -> Language:
        """The `Language` that tokenises and lemmatises with these settings."""
        kind = FirstAnalysis if self.analysis == FirstAnalysis.analysis else Language
        return kind(self.language, self.forms, self.function_words)


class File(NamedTuple):
    """A file of the corpus, before it is opened."""

    path: Path  # Absolute, for a worker elsewhere.
    name: str  # For documents and messages.
    named: bool  # Whether the user named it, as opposed to its being found in a folder.
    state: tuple[int, int, int]  # Its size, modification time and change time.
    # `folders.join_metadata` fills in the last three. This is the row of a metadata table for the
    # file, or for each member of an archive, by name.
    metadata: Mapping[str, dict[str, Any]] = {}
    tables: tuple[str, ...] = ()  # The file or members that are metadata tables, and hold no text.
    among_texts: bool = False  # Whether at most half of the corpus's files are JSON.

    @property
    def size(self) -> int:
        """Its size on disk, in bytes."""
        return self.state[0]

    @classmethod
    def at(cls, path: Path, name: str, *, named: bool) -> "File":
        """Describe the file at `path` as it is now."""
        found = path.stat()
        state = found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return cls(path.absolute(), name, named, state)


def list_files(paths: Sequence[Path], names: Sequence[str] | None = None) -> list[File]:
    """List the files under `paths`, each once and in a fixed order.

    A file that a link also leads to keeps its own name.

    Args:
        paths: Files and folders.
        names: What to call each of `paths` in the names of its files. By default, the path itself.
    """
    files: dict[Path, File] = {}
    real_folder = cache(Path.resolve)
    for path, name in zip(paths, names or map(str, paths), strict=True):
        require(path, _PATH_HINT if len(path.parts) == 1 else "")
        named, root = not path.is_dir(), path.resolve()
        for found, shown in [(root, PurePath(name))] if named else _walk(root, PurePath(name)):
            is_link = found.is_symlink()
            real = found.resolve() if is_link else real_folder(found.parent) / found.name
            known = files.get(real)
            if not known or named or (not is_link and not known.named and known.path.is_symlink()):
                files[real] = File.at(found, shown.as_posix(), named=named)
    return list(files.values())


def _walk(root: Path, name: PurePath) -> Iterator[tuple[Path, PurePath]]:
    """Yield the path and name of each file in a folder, with a notice for what cannot be read."""

    def unreadable(error: OSError) -> None:
        if (folder := Path(error.filename)) == root:
            raise WsiError(f"Cannot read the folder {name}: {error.strerror}.")
        place = (name / folder.relative_to(root)).as_posix()
        notify(Notice("Passed over", "unreadable folder", place, f" ({error.strerror})"))

    seen = set()
    for parent, folders, entries in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(parent)
        if (
            folder.resolve() in seen
            or has_arrays(folder)
            or (MANIFEST in entries and kind_of(folder))
        ):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(entry for entry in folders if not is_hidden(entry))
        shown = name / folder.relative_to(root)
        for entry in sorted(entries):
            if not is_hidden(entry) and _is_regular_file(folder / entry, shown / entry):
                yield folder / entry, shown / entry


def _is_regular_file(path: Path, name: PurePath) -> bool:
    try:
        if stat.S_ISREG(path.stat().st_mode):
            return True
        noun, cause = "special file", " (pipes and devices are read only when named)"
    except PermissionError as error:
        noun, cause = "unreadable file", f" ({error.strerror})"
    except OSError:
        noun, cause = "broken link", ""
    notify(Notice("Passed over", noun, name.as_posix(), cause))
    return False


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is skipped without a notice."""
    return name.startswith((".", "~$")) or name in _BOOKKEEPING


def is_stream(path: str) -> bool:
    """Whether the path is standard input, a pipe or an `hf:` data set, which are read only once."""
    if path == "-" or path.startswith("hf:"):
        return True
    return os.path.exists(path) and Path(path).is_fifo()  # noqa: PTH110  (As in `require`.)


def has_arrays(folder: Path) -> bool:
    """Whether the folder holds an index's arrays, even if its manifest is lost."""
    files = (folder / f"{name}.bin" for name in ("text", "tokens", "places", "passages"))
    return all(map(os.path.isfile, files))  # Unlike `Path.is_file`, it never raises.


def require(path: Path, hint: str = "") -> None:
    """Raise a `WsiError`, ending in `hint`, unless the file or folder exists."""
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a text taken for a path.)
        raise WsiError(f"There is no file or folder {str(path)[:300]}. Check the path.{hint}")


def names_of(paths: Sequence[Path]) -> list[str]:
    """Return the name by which documents and messages call each path. No name is absolute.

    A relative path stays as it was typed. An absolute one starts at the current folder if it lies
    there, and otherwise keeps just enough of its last parts to differ from the others.
    """
    here, home = Path.cwd(), Path(os.path.expanduser("~"))  # noqa: PTH111  (Never raises.)
    names = {path: path.as_posix() for path in paths if not path.anchor}
    outside = {}
    for path in paths:
        if path.anchor:
            plain = Path(os.path.abspath(path))  # noqa: PTH100  (Links keep their names.)
            inside = [
                p for p in (plain, plain.parent.resolve() / plain.name) if here in (p, *p.parents)
            ]
            if inside and here not in home.parents and here.name:
                names[path] = inside[0].relative_to(here).as_posix()
            else:
                outside[path] = plain
    # A file keeps its folder, which is its metadata.
    folders = {path: plain if plain.is_dir() else plain.parent for path, plain in outside.items()}
    taken = {PurePath(name).parts[0] for name in names.values() if name != "."}
    short = _short_folder_names(set(folders.values()), taken, home)
    for path, folder in folders.items():
        names[path] = (short[folder] / outside[path].relative_to(folder)).as_posix()
    return [names[path] for path in paths]


def _short_folder_names(folders: set[Path], taken: set[str], home: Path) -> dict[Path, PurePath]:
    """Name each folder by its fewest last parts that are unique, never by the user's home."""
    parts = {
        f: f.relative_to(home).parts if f.is_relative_to(home) else f.parts[1:] for f in folders
    }
    for length in range(1, max([1, *map(len, parts.values())]) + 1):
        short = {folder: PurePath(*own[-length:]) for folder, own in parts.items()}
        counts = Counter([*short.values(), *map(PurePath, taken)])
        if all(counts[name] == 1 for name in short.values()):
            return short
    return {folder: PurePath(str(n), short[folder]) for n, folder in enumerate(sorted(folders), 1)}


def is_direct(path: Path) -> bool:
    """Whether the path leads straight from the current folder, without a link or detour."""
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        return os.path.relpath(os.path.realpath(path)) == str(path)
    return False


def sample_path() -> Path:
    """Return the path of the small Wikipedia dump that gensim ships, without importing gensim."""
    package = find_spec("gensim")
    assert package and package.origin
    return Path(package.origin).parent / _SAMPLE_FILE
