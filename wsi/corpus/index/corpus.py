"""A corpus: documents tokenised once into a memory-mapped index."""

import json
import os
import shutil
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus import word_lists
from wsi.corpus.documents import NamedMetadata
from wsi.corpus.index import build
from wsi.corpus.index.vocabulary import Vocabulary
from wsi.corpus.index.writer import ARRAYS
from wsi.corpus.readers import records
from wsi.corpus.sources import Reading, sample_path
from wsi.corpus.text import spacy_parser
from wsi.corpus.text.language import Language
from wsi.errors import WsiError
from wsi.runtime.cache import tidy_now_and_then, use_while_alive
from wsi.runtime.files import umask_of
from wsi.runtime.folders import MANIFEST, kind_of, read_manifest, unchanged

SHARD = 1 << 22  # A pass over the corpus takes this many tokens at a time.
# The corpora of this process whose index is kept: those of files, not of streams or texts.
open_corpora: "weakref.WeakSet[Corpus]" = weakref.WeakSet()

Fields = dict[str, set[str]]  # For each metadata field, the names of its values' types.
# The first columns of every table of usages.
COLUMNS = ("id", "word", "document", "line", "start", "end", "left", "target", "right")
LABEL_COLUMNS = ("sense", "probability", "subsense", "nearest_sense")  # Follow them, if labelled.
_RESERVED_COLUMNS = {*COLUMNS, *LABEL_COLUMNS, "pos", "sense_key", "possibly_new", "reason"}


class Corpus:
    """Documents, tokenised into a memory-mapped index. Get one from `open` or `sample`.

    `arrays` holds the files that `writer.ARRAYS` describes, and `vocabulary` the types that its
    tokens point to. The number of a token is its *position*. A *passage* is a stretch of a
    document, such as a paragraph, that no context leaves.
    """

    def __init__(self, folder: Path, *, owned: bool = True) -> None:
        """Open an index. With `owned=False`, as in a worker, another process keeps it alive."""
        if owned:
            use_while_alive(self, folder)
        manifest = read_manifest(folder, "index", build.FORMAT)
        self.folder = folder
        stored = manifest["reading"]  # Older formats leave out some settings of the analysis.
        self.reading = Reading(**stored | Reading.recorded_in(stored).record)
        self.language = self.reading.analyser
        self.name: str = manifest["name"]
        self.documents: int = manifest["documents"]
        self.tokens: int = manifest["tokens"]  # Words and numbers, without punctuation.
        self.relation_names: list[str] = manifest["relations"]
        self.fingerprint: str = manifest["fingerprint"]
        with unchanged(folder, manifest):
            self.sources = build.index_sources(folder)
            self.umask = umask_of([folder / MANIFEST])  # What copies of its text must not allow.
            self.vocabulary = Vocabulary.load(folder)
            self.arrays = {name: _memmap(folder / f"{name}.bin", of) for name, of in ARRAYS.items()}
        self.target_patterns: dict[Any, list] = {}  # Kept here by `targets.patterns`.
        self.passages = self.arrays["passages"].reshape(-1, 5)
        self.hits = self.arrays["hits"].reshape(-1, 4)
        is_raw = manifest.get("is_raw")  # Format 1 does not say, but never tagged raw text.
        self.is_raw: bool = not self.vocabulary.is_tagged if is_raw is None else is_raw
        self.is_temporary = folder.name == self.fingerprint  # Only in the scratch folder.
        if not self.is_temporary:
            open_corpora.add(self)
        elif owned:
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)

    @classmethod
    def open(
        cls,
        source: Any,
        *more: str | Path,
        language: str | None = None,
        text_column: str | None = None,
        format: str | None = None,
        encoding: str | None = None,
        spacy: str | None = None,
        metadata: str | Path | None = None,
        forms: str | Path | Mapping[str, str] | None = None,
        function_words: str | Path | Iterable[str] | None = None,
        index: str | Path | None = None,
        jobs: int | None = None,
    ) -> "Corpus":
        """Index `source`, or reopen its index if neither the files nor the settings have changed.

        Args:
            source: A path (file, folder, index, `-` for standard input, `hf:NAME`), or texts in
                memory: a list of strings, a data frame or a `datasets` data set.
            more: Further paths.
            language: A code or English name. By default that of the index or spaCy model, or
                English.
            text_column: The column of a table that holds the text.
            format: The files' format, if it is not to be detected.
            encoding: The files' encoding, likewise.
            spacy: A spaCy model to tag and parse with.
            metadata: A table with a row for each file.
            forms: The lemma of some forms, as a file or a dict.
            function_words: A file or list that takes the place of our list.
            index: A folder for the index, which otherwise goes to the user's cache.
            jobs: How many cores to use; by default all.
        """
        index_given = _as_index(source, more)
        code = language or (index_given.language.code if index_given else None)
        code = Language(code or (spacy_parser.language_of(spacy) if spacy else "en")).code
        reading = Reading(
            language=code,
            text_column=text_column,
            format=format,
            encoding=encoding,
            spacy=spacy,
            metadata=os.fspath(metadata) if metadata else None,
            forms=_forms_as_text(forms, code),
            function_words=_function_words_as_text(function_words, code),
        )
        if index_given:
            index_given.require(language, spacy)
            for name in ("forms", "function_words"):
                if getattr(reading, name) not in ("", getattr(index_given.reading, name)):
                    option = f"--{name.replace('_', '-')}"
                    raise WsiError(
                        f"{index_given.folder} was made without this list. "
                        f"Index the text again with {option}."
                    )
            return index_given
        return cls.read(source, *more, reading=reading, index=index, jobs=jobs)

    @classmethod
    def read(
        cls,
        source: Any,
        *more: str | Path,
        reading: Reading,
        index: str | Path | None = None,
        jobs: int | None = None,
    ) -> "Corpus":
        """Do what `open` does, with the settings in one object. An index is taken as it is."""
        tidy_now_and_then()
        if index_given := _as_index(source, more):
            return index_given
        if reading.metadata:
            reading = replace(
                reading, metadata=os.path.realpath(Path(reading.metadata).expanduser())
            )
        folder = None if index is None else Path(index)
        if paths := _as_paths(source, more):
            return cls(build.index_paths(paths, reading, folder, jobs))
        documents = records.from_records(records.object_rows(source), "", reading.text_column)
        return cls(build.build_index(documents, reading, "texts", folder=folder, jobs=jobs))

    @classmethod
    def sample(cls) -> "Corpus":
        """Open the sample: a hundred English Wikipedia articles that are installed with gensim."""
        return cls.open(sample_path())

    def require(self, language: str | None, spacy: str | None = None) -> None:
        """Raise a `WsiError` if the index was made with another language or spaCy model."""
        if language and Language(language).code != self.language.code:
            raise WsiError(
                f"The index {self.folder} is in {self.language.name}, not "
                f"{Language(language).name}. Index the text again with --language {language}."
            )
        if spacy and spacy != self.reading.spacy:
            raise WsiError(f"{self.folder} was not parsed by {spacy}. Index the text with --spacy.")

    @property
    def is_parsed(self) -> bool:
        """Whether it has dependency parses, at least around some targets."""
        return len(self.relation_names) > 1

    @cached_property
    def passage_starts(self) -> np.ndarray:
        """The first token of each passage, and one past the last token."""
        return np.ascontiguousarray(self.passages[:, 0])

    def passage_of(self, tokens: np.ndarray) -> np.ndarray:
        """Return the number of the passage that holds each of these token positions."""
        return np.searchsorted(self.passage_starts, tokens, side="right") - 1

    def starts(self, tokens: np.ndarray) -> np.ndarray:
        """Return the byte of the text at which each of these tokens starts."""
        return self.passages[self.passage_of(tokens), 1] + self.arrays["places"][tokens]

    def ends(self, tokens: np.ndarray) -> np.ndarray:
        """Return the byte of the text just after each of these tokens."""
        return self.starts(tokens) + self.vocabulary.form_bytes[self.arrays["tokens"][tokens]]

    def words_at(self, tokens: np.ndarray | slice) -> np.ndarray:
        """Return the rows in `vocabulary.words` of the tokens at these positions."""
        return self.vocabulary.word_of_type[self.arrays["tokens"][tokens]]

    def document(self, number: int) -> tuple[str, dict[str, Any]]:
        """Return a document's name and metadata."""
        [(name, metadata)] = self.documents_at(np.array([number]))
        return name, metadata

    def documents_at(self, numbers: np.ndarray) -> list[tuple[str, dict[str, Any]]]:
        """Return the name and metadata of each of these documents."""
        bounds, text = self.arrays["documents"], self.arrays["metadata"].data
        spans = zip(bounds[numbers].tolist(), bounds[numbers + 1].tolist(), strict=True)
        return json.loads(b"[" + b",".join(text[start:end] for start, end in spans) + b"]")

    def fields_at(self, tokens: Iterable[np.ndarray]) -> Fields:
        """Return the metadata fields of the documents that hold any of these token positions."""
        is_wanted = np.zeros(self.documents, bool)
        for some in tokens:
            is_wanted[self.passages[self.passage_of(some), 2]] = True
        numbers = np.flatnonzero(is_wanted)
        blocks = np.array_split(numbers, len(numbers) // 10_000 + 1)
        return fields_of(document for block in blocks for document in self.documents_at(block))

    def shards(self, size: int = SHARD) -> list[range]:
        """Divide the token positions into ranges of `size`, which bounds the memory of a pass."""
        count = len(self.arrays["tokens"])
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the folder. A worker maps the arrays itself."""
        return _reopen, (self.folder.absolute(), self.fingerprint)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {self.documents:,} documents, {self.tokens:,} tokens>"


@lru_cache(maxsize=2)  # A corpus and its background.
def _reopen(folder: Path, fingerprint: str) -> Corpus:
    corpus = Corpus(folder, owned=False)
    if corpus.fingerprint != fingerprint:
        raise WsiError(f"The index {folder} was made anew while in use. Run the command again.")
    return corpus


def _memmap(file: Path, kind: Any) -> np.ndarray:
    if not file.exists() or not file.stat().st_size:  # Format 1 has no hits; 0 bytes do not map.
        return np.frombuffer(b"", kind)
    return np.asarray(np.memmap(file, kind, mode="r"))


def _as_index(source: Any, more: tuple[str | Path, ...]) -> Corpus | None:
    paths = _as_paths(source, more)
    if len(paths) == 1 and kind_of(Path(paths[0])) == "index":
        return Corpus(Path(paths[0]))
    return source if isinstance(source, Corpus) else None


def _forms_as_text(forms: str | Path | Mapping[str, str] | None, language: str) -> str:
    """Return a list of forms as `Language.own_forms` holds it."""
    if isinstance(forms, str | Path):
        forms = word_lists.read_forms(forms, language=language)
    pairs = sorted((forms or {}).items())
    return "\n".join("\t".join(" ".join(word.split()) for word in pair) for pair in pairs)


def _function_words_as_text(words: str | Path | Iterable[str] | None, language: str) -> str:
    if isinstance(words, str | Path):
        words = word_lists.read_words(words, language=language)
    return "\n".join(sorted(set(words or ())))


def _as_paths(source: Any, more: tuple[str | Path, ...]) -> list[str]:
    """Return the source as paths, or none if it is texts. Strings in a list are always texts."""
    if isinstance(source, str | os.PathLike):
        return [os.fspath(path) for path in (source, *more)]
    if not isinstance(source, list | tuple):
        return []
    if all(isinstance(item, os.PathLike) for item in source):
        return [os.fspath(item) for item in source]
    if all(isinstance(item, str) and os.path.isfile(item) for item in source):  # noqa: PTH113
        raise WsiError("Strings in a list are read as texts. For files, use Corpus.open(*paths).")
    return []


def fields_of(documents: Iterable[NamedMetadata]) -> Fields:
    """Return the metadata fields of these documents, each with the types of its values."""
    kinds = dict.fromkeys(
        (key, _type_name(value)) for _, metadata in documents for key, value in metadata.items()
    )
    fields: Fields = {key: set() for key, _ in kinds}
    for key, kind in kinds:
        fields[key] |= {kind} - {"NoneType"}
    return fields


def _type_name(value: Any) -> str:
    return "huge" if type(value) is int and abs(value) >= 2**63 else type(value).__name__


def documents_table(documents: list[NamedMetadata], fields: Fields | None = None) -> pl.DataFrame:
    """Return a row for each document, with its name and a column for each of the `fields`.

    A field whose name a table of usages needs gets the prefix `document_`.
    """
    fields = fields_of(documents) if fields is None else fields
    columns = {"document": pl.Series([name for name, _ in documents], dtype=pl.String)}
    for key, kinds in fields.items():
        name = key
        while name in _RESERVED_COLUMNS or name in columns or (name != key and name in fields):
            name = f"document_{name}"
        columns[name] = _column([metadata.get(key) for _, metadata in documents], kinds)
    return pl.DataFrame(columns)


def _column(values: list[Any], kinds: set[str]) -> pl.Series:
    """Make a column. Values of one simple type keep it, and nested or mixed ones become JSON."""
    if kinds in ({"int"}, {"bool"}):
        return pl.Series(values, dtype=pl.Int64 if "int" in kinds else pl.Boolean)
    if "float" in kinds and kinds <= {"int", "float"}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    texts = [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    return pl.Series(texts, dtype=pl.String)
