"""wsi index"""

from pathlib import Path
from typing import Annotated

from typer import Option

from wsi.cli import options
from wsi.cli.reader import Reader, with_reader
from wsi.errors import WsiError
from wsi.report.terminal import console, print_json
from wsi.text import counted, plain


@with_reader
def index(
    sources: options.Sources,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The index's folder. Default: the cache.")
    ] = None,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Tokenise a corpus once. Its index is accepted wherever a corpus is."""
    corpus = reader.open(sources, index=output)
    if corpus.is_temporary:
        raise WsiError("The index of a stream is not cached. Name a folder for it with -o.")
    if as_json:
        counts = {"documents": corpus.documents, "tokens": corpus.tokens}
        print_json({"index": str(corpus.folder), "language": corpus.language.code, **counts})
    else:
        size = f"{counted(corpus.documents, 'document')}, {counted(corpus.tokens, 'token')}"
        console().print(plain(f"{corpus.folder}: {size}"), soft_wrap=True)
