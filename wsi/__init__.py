"""Word sense induction: from raw text to each word's senses.

>>> inventory = wsi.induce("articles/", ["bank", "plant"])  # doctest: +SKIP
>>> inventory.tag("We walked along the bank of the river.")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsi.change.comparison import compare as compare
    from wsi.clustering.classic import EM as EM
    from wsi.clustering.classic import Agglomerative as Agglomerative
    from wsi.clustering.classic import KMeans as KMeans
    from wsi.clustering.distinct import Distinct as Distinct
    from wsi.clustering.graphs import chinese_whispers as chinese_whispers
    from wsi.clustering.graphs import markov_clusters as markov_clusters
    from wsi.clustering.linked import Linked as Linked
    from wsi.clustering.trained import TrainedMerge as TrainedMerge
    from wsi.clustering.trained_cut import TrainedCut as TrainedCut
    from wsi.corpus.index.corpus import Corpus as Corpus
    from wsi.corpus.targets import Target as Target
    from wsi.disambiguation.tagging import disambiguate as disambiguate
    from wsi.errors import WsiError as WsiError
    from wsi.evaluation.evaluate import evaluate as evaluate
    from wsi.evaluation.pseudowords import pseudoword_benchmark as pseudoword_benchmark
    from wsi.evaluation.scoring import score as score
    from wsi.evaluation.scoring import score_keys as score_keys
    from wsi.inducer import SenseInducer as SenseInducer
    from wsi.inducer import find_usages as find_usages
    from wsi.inducer import induce as induce
    from wsi.induction.contexts import ContextMethod as ContextMethod
    from wsi.inventory.entry import Entry as Entry
    from wsi.inventory.entry import Sense as Sense
    from wsi.inventory.inventory import Inventory as Inventory
    from wsi.inventory.inventory import load as load
    from wsi.report.explorer import explore as explore
    from wsi.report.explorer import write_pages as write_pages
    from wsi.report.exporting import export as export
    from wsi.report.exporting import graph_text as graph_text
    from wsi.report.exporting import output_folder as output_folder
    from wsi.report.exporting import usage_vectors as usage_vectors
    from wsi.report.tables import Table as Table
    from wsi.report.tables import tabulate as tabulate
    from wsi.report.terminal import exit_on_error as exit_on_error
    from wsi.report.terminal import print_concordance as print_concordance
    from wsi.runtime.tasks import cluster as cluster
    from wsi.text import plain as plain
    from wsi.vectors.first_order import FirstOrder as FirstOrder
    from wsi.vectors.neural.encoders import Embeddings as Embeddings
    from wsi.vectors.neural.encoders import Substitutes as Substitutes
    from wsi.vectors.second_order import SecondOrder as SecondOrder
    from wsi.vectors.space import SpaceSettings as SpaceSettings
    from wsi.vectors.space import WordSpace as WordSpace
    from wsi.vectors.thesaurus import Thesaurus as Thesaurus
    from wsi.wordnet.lexicon import Lexicon as Lexicon
    from wsi.wordnet.mapping import map_senses as map_senses
    from wsi.wordnet.ranking import rank as rank
    from wsi.wordnet.similarity import Similarity as Similarity

# The module of each public name. It is imported on first use,
# so that `import wsi` and `wsi --help` are instant.
_MODULES = {
    "Agglomerative": "clustering.classic",
    "ContextMethod": "induction.contexts",
    "Corpus": "corpus.index.corpus",
    "Distinct": "clustering.distinct",
    "TrainedCut": "clustering.trained_cut",
    "TrainedMerge": "clustering.trained",
    "EM": "clustering.classic",
    "Embeddings": "vectors.neural.encoders",
    "Entry": "inventory.entry",
    "FirstOrder": "vectors.first_order",
    "Inventory": "inventory.inventory",
    "KMeans": "clustering.classic",
    "Lexicon": "wordnet.lexicon",
    "Linked": "clustering.linked",
    "SecondOrder": "vectors.second_order",
    "Sense": "inventory.entry",
    "SenseInducer": "inducer",
    "Similarity": "wordnet.similarity",
    "SpaceSettings": "vectors.space",
    "Substitutes": "vectors.neural.encoders",
    "Table": "report.tables",
    "Target": "corpus.targets",
    "Thesaurus": "vectors.thesaurus",
    "WordSpace": "vectors.space",
    "WsiError": "errors",
    "chinese_whispers": "clustering.graphs",
    "cluster": "runtime.tasks",
    "compare": "change.comparison",
    "disambiguate": "disambiguation.tagging",
    "evaluate": "evaluation.evaluate",
    "exit_on_error": "report.terminal",
    "explore": "report.explorer",
    "export": "report.exporting",
    "find_usages": "inducer",
    "graph_text": "report.exporting",
    "induce": "inducer",
    "load": "inventory.inventory",
    "map_senses": "wordnet.mapping",
    "markov_clusters": "clustering.graphs",
    "output_folder": "report.exporting",
    "plain": "text",
    "print_concordance": "report.terminal",
    "pseudoword_benchmark": "evaluation.pseudowords",
    "rank": "wordnet.ranking",
    "score": "evaluation.scoring",
    "score_keys": "evaluation.scoring",
    "tabulate": "report.tables",
    "usage_vectors": "report.exporting",
    "write_pages": "report.explorer",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("wsi")
    if name not in _MODULES:
        raise AttributeError(f"module 'wsi' has no attribute '{name}'")
    return getattr(import_module(f"wsi.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
