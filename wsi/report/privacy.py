"""Leave private metadata and absolute paths out of pages and exports, which are passed on."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from wsi.corpus.text.language import Language, fold
from wsi.errors import unknown
from wsi.inventory.entry import Sense, public_name, public_names
from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word

_PARTS_OF_SPEECH = {"n", "v", "a", "r", "x", None}
_MIN_DOCUMENTS_PER_VALUE, _MAX_VALUE_LENGTH, _MAX_FIELDS = 2, 40, 20
# Both lists of words in fields' names are model-written.
_CATEGORY_NAMES = re.compile(
    r"year|decade|century|period|era|epoch|month|quarter|season|date|wave|genre|subgenre|register"
    r"|style|mode|medium|type|texttype|kind|category|class|topic|domain|theme|section"
    r"|language|lang|dialect|variety|country|region|corpus|subcorpus|collection|folder|split"
    r"|newspaper|journal|publication|rating|sentiment|jahr|jahrzehnt|textsorte|gattung|année"
    r"|période|año|ano|anno|género|gênero|genere|jaar|rok|år|год|жанр"
)
_PERSONAL_NAMES = re.compile(
    r"\w*(?:mail|phone|name|address|birth|password)\w*|\w{0,2}id|uuid|guid|key|token|code|number|no"
    r"|nr|pin|ip|url|path|zip|postcode|dob|born|age|sex|gender|religion|ethnicity|diagnosis|by|from"
    r"|to|cc|who|(?:author|writer|creator|editor|user|login|account|handle|owner|person|speaker"
    r"|sender|recipient|contact|participant|informant|respondent|interviewer|annotator|reviewer"
    r"|patient|doctor|student|teacher|employee|member|customer|client|autor|auteur|autore|sprecher"
    r"|verfasser|nom|nombre|автор)s?"
)
# An address, a path, a long number, a telephone or IP number, or a code such as u1837.
_IDENTIFIER = re.compile(
    r"@|://|www\.|^[/~]|\\|\d{5}|\d{3}[ .)-]+\d{3}|\d+\.\d+\.\d+\.\d|[^\W\d_]\d{3}|\d{3}[^\W\d_s]"
)
_YEAR_OR_MONTH = re.compile(r"(?:1[5-9]|20)\d\d(?:s|\.0|-[01]\d)?")


def available_fields(usages: pl.DataFrame) -> list[str]:
    """Return the fields that a page may hold: the metadata, and `pos` if there is one."""
    return [*Inventory.metadata(usages), *(["pos"] if "pos" in usages.columns else [])]


def has_parts_of_speech(usages: pl.DataFrame) -> bool:
    """Whether `pos` holds parts of speech. In a run of version 0.2 it may be metadata."""
    return "pos" in usages.columns and set(usages["pos"].unique()) <= _PARTS_OF_SPEECH


def named_fields(wanted: str | Sequence[str], known: list[str]) -> tuple[list[str], list[str]]:
    """Resolve a user's field names. Returns the fields meant, and the names that match none."""
    aliases: dict[str, list[str]] = {"": [], "none": [], "all": known}
    aliases |= {fold(name).removeprefix("document_"): [name] for name in known}
    aliases |= {fold(name): [name] for name in known} | {name: [name] for name in known}
    aliases.setdefault("document", [])  # A page always has the documents' names.
    found, absent = [], []
    for text in [wanted] if isinstance(wanted, str) else wanted:
        for name in [text] if text in aliases else map(str.strip, text.split(",")):
            if (fields := aliases.get(name, aliases.get(fold(name)))) is None:
                absent.append(name)
            found += fields or []
    return list(dict.fromkeys(found)), absent


def choose_fields(
    usages: pl.DataFrame, wanted: str | Sequence[str] | None, language: str
) -> list[str]:
    """Return the `wanted` fields, or by default the categories that identify nobody."""
    known = available_fields(usages)
    if wanted is not None:
        found, absent = named_fields(wanted, known)
        if absent:
            raise unknown("field", absent[0], [*known, "none", "all"])
        return found
    return [name for name in known if _is_category(usages, name, language)][:_MAX_FIELDS]


def _is_category(usages: pl.DataFrame, name: str, language: str) -> bool:
    """Whether a field groups documents, and neither its name nor its values look personal."""
    words = re.findall(r"[^\W\d_]+", fold(name))
    if any(map(_PERSONAL_NAMES.fullmatch, words)):
        return False
    value = pl.selectors.by_name(name).as_expr().cast(pl.String).replace("", None)
    documents = usages.select("document", value=value).drop_nulls().unique()
    values = documents["value"].unique().to_list()
    if not 0 < len(values) * _MIN_DOCUMENTS_PER_VALUE <= len(documents):
        return False
    if any(len(value) > _MAX_VALUE_LENGTH or _IDENTIFIER.search(value) for value in values):
        return False
    return (
        any(map(_CATEGORY_NAMES.fullmatch, words))
        or all(map(_YEAR_OR_MONTH.fullmatch, values))
        or all(_is_common_word(value, language) for value in values)
    )


def _is_common_word(value: str, language: str) -> bool:
    """Whether the dictionary has it in lower case, as it has "fiction" but not "alice"."""
    from simplemma import lemmatize

    is_known = value.islower() and Language(language).is_word(value)
    return is_known and lemmatize(value, language).islower()


def public_table(usages: pl.DataFrame) -> pl.DataFrame:
    """Return the table with absolute paths cut to their file and folder.

    In metadata, a value such as `/wiki/Bank` is kept whole, as its first folder does not exist.
    """
    columns = usages.to_dict()
    for name in ("document", *Inventory.metadata(usages)):
        if name in columns and columns[name].dtype == pl.String:
            values = pl.DataFrame({"value": columns[name]})
            value, short = pl.col("value"), public_names(pl.col("value"))
            if name != "document":
                top = value.str.extract(r"^((?:[A-Za-z]:|~)?[/\\]+[^/\\\n]*)[^\n]*$")
                tops = values.select(top.drop_nulls().unique()).to_series()
                short = pl.when(top.is_in([*filter(_is_local, tops)])).then(short).otherwise(value)
            columns[name] = values.select(short).to_series()
    return pl.DataFrame(columns)


def _is_local(top: str) -> bool:
    is_windows_or_home = not top.startswith("/") or top in ("/home", "/Users")
    return is_windows_or_home or (bool(top.strip("/")) and os.path.isdir(top))  # noqa: PTH112


def public_inventory(inventory: Inventory) -> Inventory:
    """Return the inventory with the paths in its examples and settings shortened."""
    words = {name: _public_word(word) for name, word in inventory.words.items()}
    return replace(inventory, words=words, settings=_public_setting(inventory.settings))


def _public_word(word: Word) -> Word:
    return replace(word, entry=replace(word.entry, senses=list(map(_public_sense, word.entry))))


def _public_sense(sense: Sense) -> Sense:
    examples = [replace(example, source=public_name(example.source)) for example in sense.examples]
    return replace(sense, examples=examples, subsenses=list(map(_public_sense, sense.subsenses)))


def _public_setting(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _public_setting(each) for name, each in value.items()}
    return public_name(value) if isinstance(value, str) and "\n" not in value else value
