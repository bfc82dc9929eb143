"""The dev sets as usages with known senses, for the scripts that fit and compare things on them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

import wsi
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.search import find
from wsi.corpus.sense_tagged import read_sense_tagged
from wsi.corpus.sources import Reading
from wsi.corpus.usages import Usages, from_contexts
from wsi.evaluation.dictionary_measure import SenseCounts, sense_counts
from wsi.induction.contract import Method, Task
from wsi.induction.fitting import fit_word
from wsi.vectors.space import LazySpace

FOLDS = 3
LEVELS = ("one cluster", "coarse", "medium", "fine")


@dataclass(frozen=True)
class Labelled:
    """One word's usages, and the number of each one's sense, or -1 if it has no label."""

    usages: Usages
    gold: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.usages[rows], self.gold[rows])

    @property
    def fold(self) -> int:
        return fold_of(self.usages.word)


def fold_of(word: str) -> int:
    """A lemma has the same fold in every set, and a pseudoword that of its main part."""
    return zlib.crc32(word.split("+")[0].split(".")[0].encode()) % FOLDS


def task_for(corpus: wsi.Corpus, background: wsi.Corpus | None = None) -> Task:
    background = background or corpus
    space = LazySpace(corpus, background, wsi.SpaceSettings(), None)
    return Task(space=space, background=background)


def entry_counts(method: Method, usages: Usages, gold: np.ndarray, task: Task) -> list[list[int]]:
    """Fit a word and tag its usages. Return for each of `LEVELS` the dictionary measure's counts,
    the number of senses, and whether just one is neither a name nor an expression.
    """
    fit = fit_word(method, replace(usages), task)
    tagged = replace(fit, probabilities=fit.tree.tag(replace(usages), task.space))
    counts = [[*sense_counts(gold, 0 * gold), 1, 1]]
    for level in LEVELS[1:]:
        kinds = list({getattr(leaf, level): leaf.kind for leaf in fit.tree.leaves}.values())
        found = sense_counts(gold, tagged.labels(level))
        counts.append([*found, len(kinds), kinds.count("sense") == 1])
    return counts


def print_scores(name: str, words: list[list[list[int]]]) -> None:
    """Print the dictionary measure at each level, from some words' `entry_counts`."""
    for level, (*counts, senses, whole) in zip(LEVELS, np.sum(words, axis=0), strict=True):
        f, precision, recall, minor = (100 * s for s in SenseCounts(*counts).scores.values())
        print(
            f"{name:22} {level:11} F {f:.1f}  precision {precision:.1f}  recall {recall:.1f}  "
            f"minor recall {minor:.1f}  senses {senses / len(words):.2f}  "
            f"one ordinary sense {100 * whole / len(words):.0f}%",
            flush=True,
        )


def all_usages(corpus: wsi.Corpus, words: Sequence[str]) -> list[Usages]:
    found = find(corpus, list(map(wsi.Target, words)))
    return [Usages(corpus, w, own.first, own.last) for w, own in zip(words, found, strict=True)]


def dictionary_words(folder: Path) -> Iterator[Labelled]:
    """The words of noad/, with every usage that a search of its documents finds."""
    corpus = wsi.Corpus.open(folder / "documents.parquet")
    spans = pl.read_csv(folder / "senses.tsv", separator="\t", schema_overrides={"sense": str})
    spans = spans.with_columns(pl.col("sense").rank("dense").over("lemma").cast(int) - 1)
    for usages in all_usages(corpus, (folder / "words.txt").read_text().split()):
        labelled = usages.table.select("document", "start").join(
            spans.filter(lemma=usages.word), ["document", "start"], "left", maintain_order="left"
        )
        yield Labelled(replace(usages), labelled["sense"].fill_null(-1).to_numpy())


def sample_words(folder: Path, language: str = "en") -> Iterator[Labelled]:
    """The words of a lexical sample."""
    benchmark = read_benchmark(folder, language=language)
    for word, usages in from_contexts(benchmark.instances, Reading(language=language)).items():
        answers, ids = benchmark.gold.words[word], benchmark.instances.filter(word=word)["id"]
        senses = np.array([answers[id_][0][0] if answers.get(id_) else "" for id_ in ids])
        yield Labelled(usages, np.where(senses == "", -1, np.unique_inverse(senses)[1]))


def semcor_words(data: Path) -> Iterator[Labelled]:
    """SemCor's labels, on noad/'s copy of the same documents, so that a model reads them once.

    A token is found there by its document and the words on each side of it.
    """
    corpus, semcor = wsi.Corpus.open(data / "noad/documents.parquet"), data / "semcor"
    places = np.arange(len(corpus.arrays["tokens"]))
    names = pl.read_parquet(data / "noad/documents.parquet")["id"].str.strip_prefix("semcor/")
    ours = pl.DataFrame(
        {
            "document": names.gather(Usages(corpus, "", places, places).documents),
            "form": corpus.vocabulary.types["form"].gather(corpus.arrays["tokens"][places]),
            "place": places,
        }
    )
    tagged = read_sense_tagged(semcor)
    labels = pl.DataFrame(
        [
            (word, id_, senses[0][0])
            for word, own in tagged.gold.words.items()
            for id_, senses in own.items()
            if len(senses) == 1 and word.split(".")[0].isalpha()
        ],
        ["word", "id", "sense"],
        orient="row",
    )
    theirs = tagged.tokens.with_columns(pl.col("form").str.split(" ")).explode("form")
    found = _with_neighbours(theirs).join(_with_neighbours(ours), "key").join(labels, "id")
    found = found.filter(pl.col("id").is_unique()).sort("word", "place")
    for (word,), own in found.group_by("word", maintain_order=True):
        first, senses = own["place"].to_numpy(), own["sense"].to_numpy()
        yield Labelled(Usages(corpus, word, first, first), np.unique_inverse(senses)[1])


def _with_neighbours(tokens: pl.DataFrame) -> pl.DataFrame:
    form = pl.col("form").str.to_lowercase()
    key = pl.concat_str("document", form.shift(1), form, form.shift(-1), separator=" ")
    words = tokens.filter(form.str.contains(r"^\p{L}+$")).with_columns(key=key)
    return words.filter(pl.col("key").is_unique()).drop("document", "form")
