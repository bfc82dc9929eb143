"""Running text whose words carry WordNet sense keys: SemCor, and the all-words format."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from wsi.corpus.benchmarks.benchmark import absent, files, opening, the_one
from wsi.corpus.files import damaged, open_text
from wsi.corpus.keys import Key
from wsi.corpus.readers.web_pages import attributes, unescape
from wsi.corpus.sources import require
from wsi.errors import WsiError

_TAG = re.compile(r"<(wf|punc|instance|s|sentence|text|context)(\s[^<>]*)?>([^<]*)")
_PARTS_OF_SPEECH = {"NN": "n", "NO": "n", "VB": "v", "VE": "v", "JJ": "a", "RB": "r"}
_PARTS_OF_SPEECH |= {"ADJ": "a", "ADV": "r", "1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_CONTEXT_TOKENS = 60  # On each side of an instance.
_SCHEMA = pl.Schema(
    {"document": pl.String(), "sentence": pl.Int32()}
    | dict.fromkeys(["form", "lemma", "pos", "id"], pl.String())
    | {"keys": pl.String()}
)


@dataclass(frozen=True, eq=False)
class SenseTagged:
    """A sense-tagged corpus: its tokens, and the gold senses of those that have an `id`."""

    name: str
    tokens: pl.DataFrame  # document, sentence (numbered through the whole), form, lemma, pos, id
    gold: Key  # Its words are spelled `hot_dog.n`.

    def contexts(
        self, lemmas: Collection[str] | None = None, *, within: str = "sentence"
    ) -> pl.DataFrame:
        """Return the instances as a table of `id`, `word`, `left`, `target` and `right`.

        Args:
            lemmas: Only the instances of these; by default all.
            within: A context stays inside its `sentence` or its `document`.
        """
        tokens = self.tokens.with_row_index("at").with_columns(
            low=pl.min("at").over(within), high=pl.max("at").over(within)
        )
        instances, forms = tokens.drop_nulls("id"), self.tokens["form"].to_list()
        if lemmas is not None:
            instances = instances.filter(pl.col("lemma").is_in(list(lemmas)))
        spans = instances.select("low", "at", "high").rows()
        left = (forms[max(low, at - _CONTEXT_TOKENS) : at] for low, at, _ in spans)
        right = (forms[at + 1 : min(high, at + _CONTEXT_TOKENS) + 1] for _, at, high in spans)
        return instances.select(
            "id",
            word=_WORD_WITH_POS,
            left=pl.Series([" ".join([*words, ""]) for words in left], dtype=pl.String),
            target="form",
            right=pl.Series([" ".join(["", *words]) for words in right], dtype=pl.String),
        )


_WORD_WITH_POS = pl.format("{}.{}", pl.col("lemma").str.replace_all(" ", "_"), "pos")


def read_sense_tagged(path: str | Path) -> SenseTagged:
    """Read SemCor's folder or one of its files, or an all-words `.data.xml` file or its folder."""
    if found := recognise(Path(path)):
        return found
    raise WsiError(
        f"{path} is neither SemCor nor an all-words set. Give the folder that holds SemCor's "
        "tagfiles, or a NAME.data.xml file beside its NAME.gold.key.txt."
    )


def recognise(path: Path) -> SenseTagged | None:
    """Read the sense-tagged corpus at `path`, or return None if it is something else."""
    require(path)
    texts = files(path, "*.data.xml") or files(path, "ALL/*.data.xml")
    texts = texts or files(path, "*/*.data.xml")
    if texts and texts[0].name.endswith(".data.xml"):
        return _read_all_words(the_one(texts, path))
    texts = files(path, "**/br-*")
    if not texts or "<contextfile" not in opening(texts[0]):
        return None
    return _with_gold("SemCor", _token_table(texts), path)


def _read_all_words(file: Path) -> SenseTagged:
    name, tokens = file.name.removesuffix(".data.xml"), _token_table([file])
    key_file = file.with_name(f"{name}.gold.key.txt")
    if not key_file.is_file():
        raise absent(file.parent, key_file.name)
    known, keys = set(tokens["id"]), {}
    with open_text(key_file) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            id_, *senses = line.split()
            if not senses or id_ not in known:
                raise WsiError(
                    f"{key_file}, line {number}: expected the id of an instance in {file.name}, "
                    "a space, and its sense keys. Check that both files are whole."
                )
            keys[id_] = " ".join(senses)
    labelled = tokens.with_columns(keys=pl.col("id").replace_strict(keys, default=None))
    return _with_gold(name, labelled, key_file)


def _with_gold(name: str, tokens: pl.DataFrame, path: Path) -> SenseTagged:
    labelled = tokens.drop_nulls("keys").select(_WORD_WITH_POS, "id", "keys")
    if labelled.is_empty():
        raise WsiError(f"{path} holds no sense labels. Check that it is whole.")
    rows = ((word, id_, dict.fromkeys(keys.split(), 1)) for word, id_, keys in labelled.iter_rows())
    return SenseTagged(name, tokens.drop("keys"), Key.from_rows(rows))


def _token_table(texts: list[Path]) -> pl.DataFrame:
    tables, sentences = [], 0
    for file in texts:
        rows = list(_read_tokens(file, sentences))
        tables.append(pl.DataFrame(rows, _SCHEMA, orient="row"))
        sentences = rows[-1][1] if rows else sentences
    return pl.concat(tables).with_columns(pl.col("form", "lemma").str.replace_all("_", " "))


def _read_tokens(file: Path, sentence: int) -> Iterator[tuple]:
    """Yield a row of `_SCHEMA` for each token. Sentences are numbered on from `sentence`."""
    with open_text(file) as stream:
        text = stream.read()
    if not re.search(r"</(corpus|contextfile)>", text[-200:]):
        raise damaged(file, "it lacks its closing tag")
    document = file.stem
    for number, match in enumerate(_TAG.finditer(text)):
        tag, form = match[1], unescape(match[3].strip())
        given = attributes(match[2] or "")
        if tag in ("s", "sentence"):
            sentence += 1
        elif tag in ("text", "context"):
            document = given.get("id", document)
        else:
            lemma, pos = unescape(given.get("lemma", form)).lower(), given.get("pos", "")
            id_ = given.get("id") if tag == "instance" else None
            keys = None
            if given.get("lexsn") and given.get("wnsn") != "0":  # 0: the sense has left WordNet.
                id_, pos = f"{document}.{number}", given["lexsn"][0]
                keys = " ".join(f"{lemma}%{sense}" for sense in given["lexsn"].split(";"))
            pos = _PARTS_OF_SPEECH.get(pos) or _PARTS_OF_SPEECH.get(pos[:2], "")
            yield document, sentence, form, lemma, pos, id_, keys
