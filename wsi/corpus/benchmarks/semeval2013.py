"""SemEval-2013 Task 13: graded senses, and targets given by their offsets."""

from collections.abc import Iterator
from pathlib import Path

from wsi.corpus.benchmarks.benchmark import Benchmark, Instance
from wsi.corpus.benchmarks.contexts import instance_at, target_finder, target_span
from wsi.corpus.benchmarks.layout import absent, files
from wsi.corpus.benchmarks.markup import Element
from wsi.corpus.keys import read_key

MEASURES = (
    "fuzzy_nmi",
    "fuzzy_bcubed",
    "fuzzy_geometric_mean",
    "jaccard",
    "positional_tau",
    "weighted_ndcg",
)


def read(path: Path, language: str) -> Benchmark | None:
    """Contexts come from `xml-format`: the Senseval copy has instances that were withdrawn."""
    gold_file = path / "keys/gold/all.key"
    if not gold_file.is_file():
        return None

    def instances() -> Iterator[Instance]:
        word_files = files(path / "contexts/xml-format", "*.xml")
        if not word_files:
            raise absent(path, "the contexts (contexts/xml-format)")
        for file in word_files:
            for element in Element.from_file(file).instances("instance"):
                word, text = f"{element['lemma']}.{element['partOfSpeech']}", element.text()
                offsets = f"{element['tokenStart']}:{element['tokenEnd']}"
                span = target_span(text, offsets, target_finder(word, language))
                yield instance_at(element["id"], word, text, span)

    return Benchmark("SemEval-2013 Task 13", read_key(gold_file), instances, MEASURES)
