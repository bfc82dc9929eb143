"""Benchmarks, read as they are published. Each reader recognises its own format."""

from pathlib import Path

from wsi.corpus.benchmarks import documents, semeval, tables
from wsi.corpus.benchmarks.benchmark import Benchmark, Instance, Split, the_one
from wsi.corpus.files import open_text
from wsi.corpus.sources import require
from wsi.errors import WsiError

__all__ = ["Benchmark", "Instance", "Split", "read_benchmark", "recognise"]

# The more particular come first: SemEval-2007 is also a lexical sample.
_FORMATS = (
    semeval.read_semeval2007,
    semeval.read_semeval2010,
    semeval.read_semeval2013,
    tables.read_dwug,
    tables.read_coarsewsd,
    semeval.read_senseval,
    tables.read_russe,
    tables.read_semcor_wsi,
    tables.read_own_table,
    documents.read_documents,
)


def read_benchmark(path: str | Path, *, language: str = "en") -> Benchmark:
    """Read a benchmark's folder or file, or the only benchmark in a folder's subfolders.

    `language` serves to find targets that are not marked. Raises a `WsiError` for anything else.
    """
    path = Path(path)
    if benchmark := recognise(path, language=language):
        return benchmark
    folders = sorted(path.glob("*/"))
    inside = {child: found for child in folders if (found := recognise(child, language=language))}
    if inside:
        return inside[the_one(list(inside), path)]
    raise WsiError(
        f"{path} is not a benchmark that wsi knows{_describe_opening(path)}. Give a table with the "
        "columns word, context and sense; documents beside a table of document, start, end, word "
        "and sense; or, as published, SemEval-2007, -2010 or -2013, a Senseval lexical sample, "
        "RUSSE, DWUG, SemCor-WSI or CoarseWSD-20."
    )


def recognise(path: Path, *, language: str = "en") -> Benchmark | None:
    """Read the benchmark at exactly this path, or return None if it is something else."""
    require(path)
    return next(filter(None, (read(path, language) for read in _FORMATS)), None)


def _describe_opening(path: Path) -> str:
    if path.is_dir():
        return ""
    with open_text(path) as text:
        first = next((line.strip() for line in text if line.strip()), "")
    return f": it begins with {first[:80]!r}" if first else ": it is empty"
