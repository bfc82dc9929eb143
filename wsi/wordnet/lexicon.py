"""WordNet, compiled once to tables and arrays, and helpers to match its lemmas with targets."""

import logging
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import indices_of
from wsi.corpus.keys import split_word
from wsi.corpus.targets import Target
from wsi.corpus.text.language import Language, fold
from wsi.errors import WsiError
from wsi.inventory.entry import Candidate
from wsi.runtime.cache import cache_folder, digest, make_folder, use_while_alive, write_sources
from wsi.runtime.files import restrict
from wsi.runtime.folders import file_version, read_manifest, replacing_folder, write_manifest
from wsi.text import counted
from wsi.wordnet import database
from wsi.wordnet.database import FILES, PARTS_OF_SPEECH, Folder, locate
from wsi.wordnet.glosses import Glosses, gloss_tables
from wsi.wordnet.taxonomy import Taxonomy

log = logging.getLogger("wsi")

_FORMAT = 1
# Morphy's rules of detachment: an ending, and what takes its place.
_SUFFIX_RULES = {
    "n": "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y",
    "v": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "a": "er> est> er>e est>e",
    "r": "",
}


class Lexicon:
    """A WordNet database. Get one from `Lexicon.open`.

    In arrays, a sense or a synset is its row in these tables. Outside them, it is a sense key.

    Attributes:
        senses: `key`, `lemma`, `pos`, `synset`, `is_name` (written with a capital), and what
            WordNet knows from SemCor: `number` and `count`. A word's senses are in no order of
            frequency.
        synsets: `pos`, `offset`, `category` (the lexicographer file), `words`, `definition`
            and `examples`.
        synset_of: The synset of each sense, as an array.
        pos_of: The part of speech of each synset, as an array.
    """

    language = Language("en")

    def __init__(self, compiled: Path) -> None:
        use_while_alive(self, compiled)
        self.version: str = read_manifest(compiled, "lexicon", _FORMAT)["version"]
        self._folder = compiled
        self.senses, self.synsets = self._table("senses"), self._table("synsets")
        self.synset_of = self.senses["synset"].to_numpy()
        self.pos_of = self.synsets["pos"].to_numpy().astype("U1")
        self._related: dict[tuple[str, ...], sparse.csr_array] = {}

    @classmethod
    def open(cls, source: "str | Path | Lexicon | None" = None) -> "Lexicon":
        """Open the database in a folder or zip file. By default NLTK's, Debian's or a download."""
        return source if isinstance(source, Lexicon) else _cached_lexicon(*_compile(locate(source)))

    def require(self, language: str) -> None:
        """Raise `WsiError` unless the lexicon is in this language."""
        if Language(language) != self.language:
            raise WsiError(
                f"The text is in {Language(language).name}, but WordNet {self.version} is in "
                f"{self.language.name}. Only {self.language.name} senses can be mapped or ranked."
            )

    def senses_of(self, word: str, pos: str = "") -> np.ndarray:
        """Return the rows in `senses` of a word or phrase, or of its lemma if it is inflected.

        `pos` is one or more of the letters n, v, a and r. By default it is all of them.
        """
        found: list[int] = []
        for part in pos or PARTS_OF_SPEECH:
            for lemma in self.lemmas(word, part):
                rows = self._rows[part][lemma]
                found += rows
                if lemma == fold(word) and not self.is_name[rows].all():  # "arms", but not "Banks"
                    break
        return np.array(found, np.int64)

    def lemmas(self, form: str, pos: str) -> list[str]:
        """Return the lemmas that a form may belong to. If it is a lemma itself, it comes first."""
        form = " ".join(fold(form).replace("_", " ").split())
        spellings = [form, form.replace("-", " "), form.replace(" ", "-"), form.replace("-", "")]
        for spelling in dict.fromkeys(spellings):
            bases = dict.fromkeys([spelling, *self._base_forms(spelling, pos)])
            if known := [base for base in bases if base in self._rows[pos]]:
                return known
        return []

    def _base_forms(self, form: str, pos: str) -> Iterator[str]:
        if (pos, form) in self._exceptions:
            yield from self._exceptions[pos, form]
        elif pos == "v" and " " in form:
            verb, rest = form.split(" ", 1)
            yield from (f"{base} {rest}" for base in self._base_forms(verb, pos))
        elif not (form.endswith("ss") or (pos == "a" and form in self._rows["n"])):  # "number"
            rules = (rule.split(">") for rule in _SUFFIX_RULES[pos].split())
            yield from (form[: -len(old)] + new for old, new in rules if form.endswith(old))

    def sense(self, key: str) -> int | None:
        """Return the row of a sense key, or None. Satellite adjectives may have %3 for %5."""
        key = key.lower()
        return self._by_key.get(key, self._by_key.get(key.replace("%3", "%5")))

    def canonical_key(self, key: str) -> str:
        """Return a sense key as this WordNet writes it, or "" if it has no such sense."""
        sense = self.sense(key)
        return "" if sense is None else self.senses.item(sense, "key")

    def synsets_of(self, keys: Sequence[str]) -> np.ndarray:
        """Return the synset of each sense key. Raises `WsiError` for an unknown key."""
        senses = list(map(self.sense, keys))
        if None in senses:
            raise WsiError(f"WordNet {self.version} has no sense key '{keys[senses.index(None)]}'.")
        return self.synset_of[np.array(senses, np.int64)]

    def candidates(self, senses: np.ndarray, scores: np.ndarray) -> list[Candidate]:
        """Return senses with their keys, synonyms, glosses and scores, by falling score."""
        return [
            Candidate(
                key=self.senses.item(sense, "key"),
                score=score,
                synonyms=self.synsets.item(int(self.synset_of[sense]), "words").to_list(),
                gloss=self.synsets.item(int(self.synset_of[sense]), "definition"),
            )
            for sense, score in sorted(
                zip(senses.tolist(), scores.tolist(), strict=True), key=lambda pair: -pair[1]
            )
        ]

    def related(self, *relations: str) -> sparse.csr_array:
        """Return the synsets' adjacency matrix for these relations, or by default for all."""
        if relations not in self._related:
            links = self._table("links")
            links = links.filter(pl.col("relation").is_in(relations)) if relations else links
            cells = (np.ones(len(links), np.float32), links.select("source", "target").to_numpy().T)
            self._related[relations] = sparse.csr_array(cells, (len(self.synsets),) * 2).sign()
        return self._related[relations]

    @cached_property
    def is_name(self) -> np.ndarray:
        """For each sense, whether its lemma is written with a capital."""
        return self.senses["is_name"].to_numpy()

    @cached_property
    def senses_by_lemma(self) -> tuple[pl.Series, sparse.csr_array]:
        """The sorted distinct lemmas, and a 0/1 matrix of those lemmas by senses."""
        lemmas = self.senses["lemma"]
        rows = lemmas.rank("dense").to_numpy() - 1
        cells = (np.ones(len(rows), np.float32), (rows, np.arange(len(rows))))
        return lemmas.unique().sort(), sparse.csr_array(cells)

    @cached_property
    def gloss_word_of(self) -> np.ndarray:
        """Each sense's lemma as a row of `glosses.vocabulary`, or -1."""
        return indices_of(self.senses["lemma"], self.glosses.vocabulary)

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The hierarchy of hypernyms."""
        with np.load(self._folder / "taxonomy.npz") as arrays:
            return Taxonomy(**arrays)

    @cached_property
    def glosses(self) -> Glosses:
        """The content words of all glosses."""
        return Glosses.from_tables(self._table("glosses"), self._table("names"), len(self.synsets))

    @cached_property
    def _rows(self) -> dict[str, dict[str, range]]:
        """By part of speech and lemma, its rows in `senses`."""
        runs = self.senses.with_row_index().group_by("pos", "lemma")
        spans = runs.agg(start=pl.min("index"), stop=pl.max("index") + 1)
        rows = {}
        for pos in PARTS_OF_SPEECH:
            _, lemmas, starts, stops = map(pl.Series.to_list, spans.filter(pos=pos))
            rows[pos] = dict(zip(lemmas, map(range, starts, stops), strict=True))
        return rows

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.senses["key"].to_list())}

    @cached_property
    def _exceptions(self) -> dict[tuple[str, str], list[str]]:
        bases = self._table("exceptions").group_by("pos", "form").agg("base")
        return {(pos, form): listed for pos, form, listed in bases.iter_rows()}

    def _table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet((self._folder / f"{name}.parquet").read_bytes())

    def __repr__(self) -> str:
        return f"<WordNet {self.version}: {len(self.synsets):,} synsets>"


@lru_cache(2)
def _cached_lexicon(compiled: Path, fingerprint: str) -> Lexicon:
    return Lexicon(compiled)


def _compile(source: Folder) -> tuple[Path, str]:
    """Compile a database into the cache if it changed. Returns its folder and fingerprint."""
    database.check_complete(source)
    if isinstance(source, zipfile.Path):
        files = [Path(str(source.root.filename))]
    else:
        files = [source / name for name in FILES]
    folder = cache_folder() / "lexicons" / digest(str(files[0].resolve()))
    fingerprint = digest([_FORMAT, list(map(file_version, files)), version("simplemma")])
    with suppress(WsiError):  # A missing or damaged one is compiled again.
        if read_manifest(folder, "lexicon", _FORMAT)["fingerprint"] == fingerprint:
            return folder, fingerprint

    log.info("Compiling WordNet")
    tables = database.read_tables(source)
    synsets = tables["synsets"]
    tables |= gloss_tables(synsets, tables["senses"])
    with suppress(OSError):  # Writing it will say what is wrong.
        make_folder(folder.parent)
    with replacing_folder(folder, "lexicon") as draft:
        restrict([draft])
        write_sources(draft, {str(file.resolve()): None for file in files})
        for name, table in tables.items():
            table.write_parquet(draft / f"{name}.parquet", compression="lz4")
        np.savez(draft / "taxonomy.npz", **vars(Taxonomy.of(synsets, tables["links"])))
        content = {"version": database.read_version(source), "fingerprint": fingerprint}
        write_manifest(draft, "lexicon", _FORMAT, content)
    return folder, fingerprint


def as_target(word: str) -> Target:
    """Parse a word as benchmarks spell it.

    >>> [(t.text, t.pos) for t in map(as_target, ["hot_dog-n", "late.j", "bank.noun", "bank"])]
    [('hot dog', 'n'), ('late', 'a'), ('bank', 'n'), ('bank', '')]
    """
    lemma, pos = split_word(word)
    return Target((lemma.replace("_", " ").strip() or lemma) + (f".{pos}" if pos else ""))


def findable(target: Target, corpus: Corpus) -> Target:
    """Return the target to search for: without its part of speech if the corpus has no tags."""
    return target if corpus.vocabulary.is_tagged else replace(target, name=target.text)


def contexts_of(contexts: pl.DataFrame, wanted: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """Select the contexts of some words, given as pairs of a spelling and the name to give it.

    A spelling without a part of speech selects every part of speech (`bank` selects `bank.n` and
    `bank.v`), unless some contexts have exactly that spelling.
    """
    theirs: dict[str, dict[str, str]] = {}
    for word in contexts["word"].unique(maintain_order=True):
        target = as_target(word)
        theirs.setdefault(fold(target.text), {})[word] = target.pos
    pairs: dict[tuple[str, str], None] = {}
    for spelling, name in wanted:
        target = as_target(spelling)
        same_lemma = theirs.get(fold(target.text), {})
        for word, pos in same_lemma.items():
            agrees = pos == target.pos or "" in (pos, target.pos)
            if word == spelling or (agrees and spelling not in same_lemma):
                pairs[word, name] = None
    names = pl.DataFrame(list(pairs), dict.fromkeys(["word", "name"], pl.String), orient="row")
    return (
        contexts.join(names, "word", maintain_order="left").with_columns(word="name").drop("name")
    )


def quoted_words(words: Sequence[str]) -> str:
    """Quote the first five words and count the rest, for a message."""
    more = f" and {counted(len(words) - 5, 'other word')}" if len(words) > 5 else ""
    return ", ".join(f"'{word}'" for word in words[:5]) + more
