"""Options that several commands share."""

import inspect
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wsi
from wsi.errors import WsiError
from wsi.runtime.folders import numbered_folder

log = logging.getLogger("wsi")

_CORPUS = "Files, folders, an index, - for standard input, or hf:NAME."

Run = Annotated[Path, Argument(help="A run's folder.")]
Sources = Annotated[list[str], Argument(metavar="CORPUS...", help=_CORPUS)]
SourcesOrSample = Annotated[
    list[str] | None, Argument(metavar="[CORPUS]...", help=f"{_CORPUS} Default: the sample.")
]
Words = Annotated[
    list[str] | None,
    Option("--word", "-w", help="A lemma, form or phrase: bank, bank.n, 'hot dog'. Repeatable."),
]
OnlyWords = Annotated[list[str] | None, Option("--word", "-w", help="Only this word. Repeatable.")]
WordsFile = Annotated[Path | None, Option(help="A list of words, with or without counts.")]
Language = Annotated[str | None, Option("--language", "-l", help="A language code. Default: en.")]
Encoding = Annotated[str | None, Option(help="The files' encoding, if it is not found rightly.")]
Spacy = Annotated[str | None, Option(metavar="MODEL", help="Tokenise, tag and parse with spaCy.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting of the method. Repeatable."),
]
Model = Annotated[
    str | None, Option(help="For substitutes and embeddings: a language model's name or folder.")
]
Senses = Annotated[int | None, Option(min=1, help="This many senses for every word.")]
Granularity = Annotated[str, Option(help="coarse, medium or fine.")]
View = Annotated[
    str | None, Option("--granularity", help="coarse, medium or fine. Default: the run's own.")
]
Vectors = Annotated[
    str, Option(help="The word space: lsa, ppmi, counts, word2vec, or a file of vectors.")
]
Window = Annotated[int, Option(min=1, help="The word space's window, in tokens to each side.")]
Dimensions = Annotated[int | None, Option(min=1, help="The word space's dimensions.")]
WordNet = Annotated[
    Path | None,
    Option(metavar="DIR", help="WordNet's database. Default: NLTK's, Debian's, or a download."),
]
Seed = Annotated[int, Option(min=0, help="The same input and seed give the same result.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", help="How many cores to use.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
]
Fields = Annotated[
    list[str] | None,
    Option(
        "--fields",
        metavar="NAME,...",
        help="The metadata that the page holds, or none, or all. "
        "Default: fields that group many documents, such as year and genre.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def pairs(values: list[str] | None, option: str) -> list[tuple[str, str]]:
    """Split each NAME=VALUE that was given for an option."""
    if wrong := [value for value in values or () if "=" not in value]:
        raise WsiError(f"{option} takes two parts joined by '=', but got '{wrong[0]}'.")
    return [(name.strip(), rest) for name, rest in (value.split("=", 1) for value in values or ())]


def method_settings(settings: list[str] | None, model: str | None) -> dict[str, str]:
    """Return the method's settings from --set and --model."""
    return dict(pairs(settings, "--set")) | ({"model": model} if model else {})


def targets(
    words: list[str] | None,
    file: Path | None,
    add: list[str] | None = None,
    exclude: list[str] | None = None,
    *,
    language: str | None = None,
) -> "list[wsi.Target]":
    """Return the targets from -w and --words-file, with the forms that are added and excluded."""
    from wsi.corpus.text.language import Language
    from wsi.corpus.word_lists import read_words

    names = list(words or ())
    if file:
        names += read_words(file, language=Language(language or "en").code)
    added, excluded = pairs(add, "--add-form"), pairs(exclude, "--exclude-form")
    if strays := [word for word, _ in added + excluded if word not in names]:
        raise WsiError(f"A form is given for '{strays[0]}', which is not among the words (-w).")

    def forms(name: str, given: list[tuple[str, str]]) -> tuple[str, ...]:
        return tuple(f.strip() for word, many in given if word == name for f in many.split(","))

    return [
        wsi.Target(name, add=forms(name, added), exclude=forms(name, excluded)) for name in names
    ]


def view(run: Path, granularity: str | None, words: list[str] | None = None) -> "wsi.Inventory":
    """Open a run, or some of its words, at a granularity. The run itself stays as it is."""
    inventory = wsi.load(run)
    return inventory.only(words).at(granularity) if granularity else inventory


def destination(output: Path | None, name: str, kind: str) -> AbstractContextManager[Path]:
    """Yield the folder that was named, or else a new one in outputs/ that is ours alone."""
    stem = re.sub(r"\W+", "-", name.split(".")[0])[:40].strip("-") or "run"
    return nullcontext(output) if output else numbered_folder(Path("outputs", stem), kind)


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The options that say how to read a corpus, and on which cores or cluster."""

    language: Language = None
    text_column: Annotated[str | None, Option(help="The column or field that holds the text.")] = (
        None
    )
    input_format: Annotated[
        str | None,
        Option(help="The files' format, such as text, table or xml, if it is not found rightly."),
    ] = None
    encoding: Encoding = None
    metadata: Annotated[
        str | None, Option(metavar="TABLE", help="A table of metadata, with a row for each file.")
    ] = None
    forms: Annotated[
        str | None, Option(metavar="FILE", help="A list of forms with their lemmas.")
    ] = None
    function_words: Annotated[
        str | None, Option(metavar="FILE", help="A list of function words, in place of ours.")
    ] = None
    spacy: Spacy = None
    jobs: Jobs = None
    scheduler: Scheduler = None

    @property
    def keywords(self) -> dict[str, Any]:
        """The options as keyword arguments of `Corpus.open`."""
        options = dict(vars(self), format=self.input_format)
        del options["input_format"], options["scheduler"]
        return options

    def open(self, sources: Sequence[str] | None, **more: Any) -> "wsi.Corpus":
        """Open the corpus in these sources, or else the sample."""
        from wsi.corpus.sources import sample_path

        if not sources:
            log.warning(
                "No corpus was named, so this is the Wikipedia sample. For standard input, give -"
            )
        first, *rest = sources or [str(sample_path())]
        return wsi.Corpus.open(first, *rest, **self.keywords | more)

    def open_unparsed(self, sources: Sequence[str] | None) -> "wsi.Corpus":
        """Open the corpus without spaCy, for a command that parses only some passages later."""
        from wsi.corpus.text.spacy_parser import language_of

        language = self.language or (language_of(self.spacy) if self.spacy else None)
        return self.open(sources, spacy=None, language=language)


def with_reader(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `reader` into its options, and run it on their cluster."""
    shared = inspect.signature(Reader).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        reader = Reader(**{name: given.pop(name) for name in shared})
        with wsi.cluster(reader.scheduler):
            command(reader=reader, **given)

    parameters = [
        each
        for own in inspect.signature(command).parameters.values()
        for each in (shared.values() if own.name == "reader" else [own])
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
