"""The options of every command that reads a corpus."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from wsi.cli import options

if TYPE_CHECKING:
    from wsi.corpus.index import Corpus

log = logging.getLogger("wsi")


@dataclass(frozen=True, kw_only=True)
class Reader:
    language: options.Language = None
    text_column: Annotated[str | None, Option(help="The column or field that holds the text.")] = (
        None
    )
    input_format: Annotated[
        str | None,
        Option(help="The files' format, such as text, table or xml, if it is not found rightly."),
    ] = None
    encoding: options.Encoding = None
    metadata: Annotated[
        str | None, Option(metavar="TABLE", help="A table of metadata, with a row for each file.")
    ] = None
    forms: Annotated[
        str | None, Option(metavar="FILE", help="A list of forms with their lemmas.")
    ] = None
    function_words: Annotated[
        str | None, Option(metavar="FILE", help="A list of function words, in place of ours.")
    ] = None
    spacy: options.Spacy = None
    jobs: options.Jobs = None
    scheduler: options.Scheduler = None

    @property
    def keywords(self) -> dict[str, Any]:
        """For `Corpus.open`."""
        same = [
            "language",
            "text_column",
            "encoding",
            "metadata",
            "forms",
            "function_words",
            "spacy",
            "jobs",
        ]
        return {name: getattr(self, name) for name in same} | {"format": self.input_format}

    def open(self, sources: Sequence[str] | None, **more: Any) -> "Corpus":
        from wsi.corpus.index import Corpus
        from wsi.corpus.readers.wikipedia import sample_path

        if not sources:
            log.warning(
                "No corpus was named, so this is the Wikipedia sample. For standard input, give -"
            )
        first, *rest = sources or [str(sample_path())]
        return Corpus.open(first, *rest, **self.keywords | more)

    def open_unparsed(self, sources: Sequence[str] | None) -> "Corpus":
        """For a caller that leaves only some passages to spaCy."""
        from wsi.corpus.parsing import language_of

        language = self.language or (language_of(self.spacy) if self.spacy else None)
        return self.open(sources, spacy=None, language=language)


def with_reader(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the command's parameter `reader` as options, and run it on their cluster."""
    shared = inspect.signature(Reader).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        from wsi.work.cluster import cluster

        reader = Reader(**{name: given.pop(name) for name in shared})
        with cluster(reader.scheduler):
            command(reader=reader, **given)

    parameters = [
        each
        for own in inspect.signature(command).parameters.values()
        for each in (shared.values() if own.name == "reader" else [own])
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
