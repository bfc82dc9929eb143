"""The sentence files of the Leipzig Corpora Collection: a number, a tab and a sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wsi.corpus.documents import Block
from wsi.corpus.files import InputFile
from wsi.corpus.readers import records

_LINE = re.compile(r" *(\d{1,12})\t[^\t]+\t*$")


def recognises(opening: str) -> bool:
    """Whether every line of a file's opening is a rising number, a tab and a sentence."""
    lines = [line for line in opening.split("\n")[:-1] if line.strip()]
    numbers = [int(found[1]) for line in lines if (found := _LINE.match(line))]
    return (
        len(numbers) == len(lines) > 1
        and all(number < following for number, following in pairwise(numbers))
        and sum(map(len, lines)) > 15 * len(lines)
    )


def read(file: InputFile) -> Iterator[Block]:
    """Yield a document for each sentence, since its neighbours come from other texts."""
    return records.in_blocks(records.in_chunks(_sentences(file.text)), file.name, "text")


def _sentences(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str], int]]:
    for number, line in enumerate(lines, 1):
        label, _, text = line.strip().partition("\t")
        if label:
            row = {"id": label, "text": text} if label.isdecimal() else {"text": line.strip()}
            yield number, row, len(line)
