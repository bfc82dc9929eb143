"""Fit the trained parts of `substitutes`, and score them cross-validated by word.

WSI_DATA=... python scripts/fit_model_weights.py [--model fast] [--write]

The parts are a model's head (wsi/vectors/neural/head.py) and the rule that cuts its tree
(wsi/clustering/trained_cut.py). They learn from every third word of noad/, from coarsewsd/, and
from the labels that NOAD and SemCor give to other words in the same passages, which cost no more
reading. No word of the three SemEval sets is learnt from. The default model, without its head,
also gives the scale-free rule.

Reading takes one or two hours of a core's time, and is cached.
"""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from labelled_words import (
    FOLDS,
    Labelled,
    dictionary_words,
    entry_counts,
    fold_of,
    print_scores,
    sample_words,
    semcor_words,
    task_for,
)
from scipy.optimize import minimize
from scipy.special import expit

import wsi
from wsi.clustering import trained_cut
from wsi.clustering.base import Hints
from wsi.clustering.partitions import unit
from wsi.clustering.trained_cut import TrainedCut, merge_features
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task
from wsi.induction.fitting import prepare
from wsi.induction.methods import get_method
from wsi.induction.neural import ModelMethod
from wsi.runtime.tasks import one_thread
from wsi.vectors.neural import encoders
from wsi.vectors.neural.catalogue import calibration, model_name
from wsi.vectors.neural.head import Head
from wsi.vectors.neural.windows import windows

HIDDEN_UNITS, EPOCHS, NOISE = 128, 24, 1.0
WORDS_PER_STEP, USAGES_PER_STEP = 32, 16
# Small words are learnt from only if they have several senses, so the weight of the first feature,
# "few items", cannot be fitted here. It was chosen on semcor-wsi/, where most have one.
FEW_ITEMS_WEIGHT = -20.0
TEST_SETS = ("semeval2007", "semeval2010", "semeval2013")
Rules = dict[str, list[float]]
Weights = tuple[Head | None, Rules]


@dataclass(frozen=True)
class Part:
    """The usages that the model reads of one class of a word, such as its verbs."""

    labelled: Labelled
    share: float
    totals: np.ndarray  # The word's usages of each sense, in all classes.
    weight: float

    @property
    def fold(self) -> int:
        return self.labelled.fold


@dataclass
class Recorder:
    """Stands in for a method, and records what it would read of each word."""

    method: ModelMethod
    words: list[list[tuple[Usages, Task]]] = field(default_factory=list)

    grammar = True

    def prepare(self, words: Iterable[Iterable[tuple[Usages, Task]]]) -> Iterator[int]:
        for classes in words:
            read = [(own[self.method.rows_to_read(own, task)], task) for own, task in classes]
            self.words.append(read)
        yield len(self.words)


def parts_of(method: ModelMethod, words: Sequence[Labelled], weight: float) -> list[Part]:
    recorder, parts = Recorder(method), []
    list(prepare(recorder, [word.usages for word in words], task_for(words[0].usages.corpus)))
    for word, classes in zip(words, recorder.words, strict=True):
        golds = [word.gold[word.usages.first.searchsorted(own.first)] for own, _ in classes]
        totals = np.bincount(np.hstack(golds) + 1)[1:]
        for gold, (own, task) in zip(golds, classes, strict=True):
            parts.append(Part(Labelled(own, gold), task.share, totals, weight))
    return parts


def training_parts(method: ModelMethod, data: Path) -> list[Part]:
    """Choose the usages to learn from, and have the model read them."""
    model, reach = method.encoder.open(), method.encoder.reach
    noad = list(dictionary_words(data / "noad"))
    parts = parts_of(method, noad[::3], 1)
    texts = {window.text for part in parts for window in windows(part.labelled.usages, reach)}
    is_one_piece = cache(lambda target: len(model.network.tokenizer.plain(target)) == 1)

    def in_same_passes(words: Iterable[Labelled]) -> list[Labelled]:
        found = []
        for word in words:
            shown = windows(word.usages, reach)
            found.append(
                word[np.array([w.text in texts and is_one_piece(w.target) for w in shown])]
            )
        return [word for word in found if (word.gold >= 0).sum() >= 4]

    semcor = (word for word in semcor_words(data) if word.gold.any() and len(word.gold) >= 6)
    whole = replace(method, every_usage=True)
    parts += parts_of(whole, in_same_passes(w for n, w in enumerate(noad) if n % 3), 0.7)
    parts += parts_of(whole, in_same_passes(semcor), 0.3)
    parts += parts_of(method, list(sample_words(data / "coarsewsd")), 4)
    list(model.study([windows(part.labelled.usages, reach) for part in parts]))
    instances = (read_benchmark(data / name).instances for name in TEST_SETS)
    tested = {word.split(".")[0] for table in instances for word in table["word"].unique()}
    return [
        part
        for part in parts
        if (part.labelled.gold >= 0).sum() >= 3
        and part.labelled.usages.word.split(".")[0] not in tested
    ]


def fit_head(words: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Head:
    """Fit a head to some words' states, senses and documents.

    The cosine of two usages from different documents must predict whether they have one sense.
    Noise on the states keeps the head from learning the words by heart.
    """
    random, _ = np.random.default_rng(0), torch.manual_seed(0)
    every = np.vstack([states for states, _, _ in words]).astype(np.float32)
    mean, deviation = every.mean(axis=0), every.std(axis=0)
    words = [word for word in words if 1 < len(set(word[1])) < len(word[1])]
    sizes = np.array([min(len(senses), 100) for _, senses, _ in words])
    hidden = torch.nn.Parameter(0.02 * torch.randn(len(mean), HIDDEN_UNITS))
    output = torch.nn.Parameter(torch.zeros(HIDDEN_UNITS, len(mean)))
    link = torch.nn.Parameter(torch.tensor([2.0, 0.5]))  # The log of the slope, and the midpoint.
    groups = [{"params": [hidden, output], "weight_decay": 0.1}, {"params": [link]}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0)
    steps = EPOCHS * int(sizes.sum()) // (WORDS_PER_STEP * USAGES_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [1e-3, 0.02], steps, pct_start=0.1)

    def drawn(word: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        odds = np.bincount(word[1])[word[1]] ** -0.5  # Favours the rare senses.
        rows = random.choice(len(odds), USAGES_PER_STEP, p=odds / odds.sum())
        return [(word[0][rows] - mean) / deviation, word[1][rows], word[2][rows]]

    for _ in range(steps):
        batch = [
            drawn(words[n])
            for n in random.choice(len(words), WORDS_PER_STEP, p=sizes / sizes.sum())
        ]
        states, senses, documents = (torch.tensor(np.array(a)) for a in zip(*batch, strict=True))
        states += NOISE * torch.randn_like(states)
        vectors = torch.nn.functional.normalize(states + (states @ hidden).relu() @ output, dim=-1)
        odds = link[0].exp() * (vectors @ vectors.mT - link[1])
        counts = documents[:, :, None] != documents[:, None]
        is_same = (senses[:, :, None] == senses[:, None]).float()
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(
            odds[counts], is_same[counts]
        ).backward()
        optimiser.step()
        schedule.step()
    arrays = mean, deviation, hidden.detach().numpy(), output.detach().numpy()
    return Head._make(array.astype(np.float16).astype(np.float32) for array in arrays)


def fit_heads(method: ModelMethod, parts: list[Part]) -> dict[frozenset[int], Head]:
    """Fit a head without each fold, without each two folds, and with all."""
    words = []
    for part in parts:
        own = part.labelled[part.labelled.gold >= 0]
        words.append((method.encoder.read(own.usages).states, own.gold, own.usages.documents))
    return {
        frozenset(without): fit_head(
            [word for word, part in zip(words, parts, strict=True) if part.fold not in without]
        )
        for number in range(3)
        for without in combinations(range(FOLDS), number)
    }


@contextmanager
def using(head: Head | None, rules: Rules | None = None) -> Iterator[None]:
    with (
        patch.object(encoders, "load_head", return_value=head),
        patch.object(trained_cut, "trained_weights", return_value=rules),
    ):
        yield


def merge_rows(encoder: encoders.Embeddings, part: Part) -> np.ndarray:
    """Return a row for each merge: its features, how far it should be undone, and its weight."""
    usages, gold = part.labelled.usages, part.labelled.gold
    vectors = encoder.fit(usages, None).encode(usages, None)
    rows = vectors.any(axis=1)
    vectors, hints = unit(vectors[rows]), Hints(usages.sources[rows], share=part.share)
    merges = TrainedCut().merges(vectors, hints)
    if not len(merges.start):
        return np.zeros((0, len(trained_cut.FEATURES) + 2))
    senses = np.equal.outer(gold[rows], np.arange(len(part.totals)))
    larger, smaller = (branch @ senses for branch in merges.branches())
    labelled = smaller.sum(axis=1)
    dice = 2 * smaller / np.maximum(labelled[:, None] + part.totals, 1)
    is_new = dice.argmax(axis=1) != larger.argmax(axis=1)
    answers = np.clip((dice.max(axis=1) - 0.35) / 0.3, 0, 1) * is_new
    weights = np.minimum(labelled / 4, 1) * (np.minimum(labelled, larger.sum(axis=1)) >= 2)
    return np.column_stack([merge_features(vectors, merges, hints), answers, part.weight * weights])


def fit_rule(
    rows: np.ndarray, *, has_scale: bool, prior: list[float] | None = None, penalty: float = 10
) -> list[float]:
    """Fit a logistic regression to graded answers, with its weights drawn towards `prior`."""
    features, (answers, weights) = rows[:, :-2].copy(), rows[:, -2:].T
    features[:, -2:] *= has_scale
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-9
    standard = np.c_[(features - mean) / deviation, np.ones(len(rows))]
    start = np.array(prior or [0.0] * standard.shape[1])
    penalties = np.r_[np.full(len(mean), penalty), 0]

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ start[:-1] + start[-1] + standard @ change
        value = weights @ (np.logaddexp(0, odds) - answers * odds) + penalties @ change**2 / 2
        return value, standard.T @ (weights * (expit(odds) - answers)) + penalties * change

    change = minimize(loss, np.zeros(len(start)), jac=True).x
    found = change[:-1] / deviation
    return (start + np.r_[found, change[-1] - found @ mean]).round(4).tolist()


def english_rule(rows: np.ndarray, *, has_scale: bool) -> list[float]:
    return [FEW_ITEMS_WEIGHT, *fit_rule(rows[:, 1:], has_scale=has_scale)]


def fit_rules(
    method: ModelMethod, parts: list[Part], heads: dict[frozenset[int], Head]
) -> list[Rules]:
    """Return the rules without each fold, and last those from all folds.

    A rule learns from the vectors of a head that has seen neither their word nor the rule's fold.
    """
    rules: list[Rules] = [{} for _ in range(FOLDS + 1)]
    left_out = [*({fold} for fold in range(FOLDS)), set()]

    @cache
    def rows(fold: int, without: frozenset[int]) -> np.ndarray:
        with using(heads[without]):
            return np.vstack([merge_rows(method.encoder, p) for p in parts if p.fold == fold])

    for own, unseen in zip(rules, left_out, strict=True):
        seen = [rows(fold, frozenset({fold, *unseen})) for fold in set(range(FOLDS)) - unseen]
        own[method.clusterer.rule] = english_rule(np.vstack(seen), has_scale=True)
    if method.encoder.model == model_name("default", Language("en")):
        plain = [merge_rows(replace(method.encoder, trained=False), part) for part in parts]
        for own, unseen in zip(rules, left_out, strict=True):
            seen = [found for found, p in zip(plain, parts, strict=True) if p.fold not in unseen]
            own["scale-free"] = english_rule(np.vstack(seen), has_scale=False)
    return rules


def report(method: ModelMethod, data: Path, weights: list[Weights]) -> None:
    """Score each word with the head and the rules that have not seen its fold."""
    sets = {
        "noad, every third": list(dictionary_words(data / "noad"))[::3],
        "coarsewsd": list(sample_words(data / "coarsewsd")),
    }
    for name, words in sets.items():
        task, counts = task_for(words[0].usages.corpus), []
        for word in words:
            with using(*weights[word.fold]):
                counts.append(entry_counts(method, word.usages, word.gold, task))
        print_scores(name, counts)
    print("semcor-wsi", cross_validated(method, data / "semcor-wsi", weights))


def cross_validated(
    method: ModelMethod, folder: Path, weights: list[Weights], language: str = "en"
) -> str:
    """Score a lexical sample as `wsi evaluate` does, each word with the weights of its fold."""
    gold, totals = read_benchmark(folder, language=language).gold.words, np.zeros(5)
    for fold in sorted({fold_of(word) for word in gold}):
        own = [word for word in gold if fold_of(word) == fold]
        with using(*weights[fold]):
            study = wsi.evaluate(folder, {"ours": method}, words=own, language=language)
        rows = {row.method: row for row in study.results}
        share = sum(len(gold[word]) for word in own) / sum(map(len, gold.values()))
        scores = [rows[n].scores[m] for m in ("bcubed", "ari") for n in ("ours", "one cluster")]
        totals[:4] += 100 * share * np.array(scores)
        totals[4] += rows["ours"].senses_per_word * len(own) / len(gold)
    return "B-cubed {:.1f} (one cluster {:.1f})  ARI {:.1f} ({:.1f})  senses {:.2f}".format(*totals)


def write_rules(rules: Rules) -> None:
    lines = (f' "{name}": {own}' for name, own in (trained_cut.trained_weights() | rules).items())
    Path(trained_cut.__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write(method: ModelMethod, head: Head, rules: Rules) -> None:
    name = calibration(str(method.encoder.model)).head
    arrays = {part: array.astype(np.float16) for part, array in head._asdict().items()}
    np.savez(Path(encoders.__file__).with_name("heads") / f"{name}.npz", **arrays)
    write_rules(rules)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--model", default="default")
    options, data = parser.parse_args(), Path(os.environ["WSI_DATA"])
    method = get_method("substitutes", {"model": options.model}).pinned(Language("en"))
    parts = training_parts(method, data)
    with one_thread():
        heads = fit_heads(method, parts)
        rules = fit_rules(method, parts, heads)
    if options.write:
        write(method, heads[frozenset()], rules[-1])
    report(method, data, [(heads[frozenset({fold})], rules[fold]) for fold in range(FOLDS)])


if __name__ == "__main__":
    main()
