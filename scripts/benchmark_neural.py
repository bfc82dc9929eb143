"""Measure the language-model methods' quality and speed.

python scripts/benchmark_neural.py quality BENCHMARK [--every N] [--granularity G] [--language L]
python scripts/benchmark_neural.py whole CORPUS [--every N] [--usages N] [--seed N]
python scripts/benchmark_neural.py speed BENCHMARK [--every N] [--usages N]
python scripts/benchmark_neural.py mapping BENCHMARK --corpus CORPUS --wordnet DIR [--every N]

`--every N` takes every Nth word, from word `--first`.
`--set NAME=VALUE` changes a setting; `--model` may be repeated.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from benchmark_mapping import gold_matrix, mapped

import wsi
from wsi.corpus.benchmarks import Benchmark, read_benchmark
from wsi.corpus.keys import Key
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language
from wsi.corpus.usages import from_contexts
from wsi.evaluation.pseudowords import make_trials
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import get_method
from wsi.induction.neural import ModelMethod
from wsi.vectors.neural.model import LanguageModel
from wsi.vectors.neural.windows import Window, windows
from wsi.vectors.space import LazySpace, WordSpace
from wsi.wordnet.gloss_match import Matcher
from wsi.wordnet.lexicon import Lexicon

PLAIN_BATCH = 32


def subset(given: argparse.Namespace) -> Benchmark:
    whole = read_benchmark(given.data, language=given.language)
    if given.every == 1:
        return whole
    words = (
        whole.instances["word"].unique(maintain_order=True).to_list()[given.first :: given.every]
    )
    gold = Key({word: whole.gold.words[word] for word in words if word in whole.gold.words})
    return replace(
        whole, gold=gold, splits={}, source=lambda: (i for i in whole.source() if i.word in words)
    )


def quality(methods: dict[str, ModelMethod], given: argparse.Namespace) -> None:
    study = wsi.evaluate(
        subset(given), methods, granularity=given.granularity, language=given.language
    )
    print("| Method | Senses |", " | ".join(study.measures.values()), "|")
    for row in study.results:
        scores = (f"{100 * row.scores.get(measure, np.nan):.1f}" for measure in study.measures)
        print(f"| {row.method} | {row.senses_per_word:.2f} |", " | ".join(scores), "|")


def whole(methods: dict[str, ModelMethod], given: argparse.Namespace) -> None:
    """The pseudoword test's one-sense words alone, which is a quarter of the reading."""
    corpus = wsi.Corpus.open(given.data, language=given.language)
    task = Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), None), background=corpus)
    trials = [trial for trial in make_trials(corpus, seed=given.seed) if trial.kind == "control"]
    words = [trial.usages.sample(given.usages, 0) for trial in trials[given.first :: given.every]]
    for name, method in methods.items():
        split = [word.word for word in words if fit_word(method, word, task).labels().max() > 0]
        print(f"{name}: {len(words) - len(split)} of {len(words)} left whole. Split:", *split)


def mapping(methods: dict[str, ModelMethod], given: argparse.Namespace) -> None:
    """Without labels: how many usages get their gold sense, and how many words their commonest."""
    lexicon, corpus = Lexicon.open(given.wordnet), wsi.Corpus.open(given.corpus)
    benchmark, space = subset(given), WordSpace.of(corpus)
    task = Task(space=lambda: space, background=corpus)
    ids = dict(benchmark.instances.group_by("word").agg("id").rows())
    words = from_contexts(benchmark.instances, Reading(language="en"))
    matcher = Matcher(lexicon, space)
    for name, method in {"default": get_method("default"), **methods}.items():
        tokens, types = [], []
        for word, usages in words.items():
            target = wsi.Target(word)
            if len(senses := lexicon.senses_of(target.text, target.pos)) < 2:
                continue
            answers = [benchmark.gold.words[word].get(id_, ()) for id_ in ids[word]]
            gold = gold_matrix(target.text, answers, senses, lexicon)
            found, counts = mapped(usages, method, task, matcher, senses), gold.sum(axis=0)
            tokens += list(gold[np.arange(len(gold)), found.argmax(axis=1)] > 0)
            types.append(counts[found.sum(axis=0).argmax()] == counts.max() > 0)
        shares = (f"{np.mean(right):.1%} of {len(right):,}" for right in (tokens, types))
        print(f"| {name} |", " | ".join(shares), "|")


def speed(methods: dict[str, ModelMethod], given: argparse.Namespace) -> None:
    """Usages a second of one core's time, without loading and without the cache."""
    words = from_contexts(subset(given).instances, Reading(language=given.language)).values()
    for name, method in methods.items():
        encoder = method.pinned(Language(given.language)).encoder
        shown = [window for usages in words for window in windows(usages, encoder.reach)]
        shown, models = shown[: given.usages], encoder.models()
        rates = [(our_rate(m, shown), plain_rate(m, shown[: 2 * PLAIN_BATCH])) for m in models]
        ours, plain = 1 / np.reciprocal(rates).sum(axis=0)
        print(f"| {name} | {encoder.precision} | {ours:.1f} | {plain:.1f} | {ours / plain:.1f}x |")


def our_rate(model: LanguageModel, shown: list[Window]) -> float:
    network, start = model.network, time.process_time()
    for batch in network.batches(shown):
        network.read(batch)
    return len(shown) / (time.process_time() - start)


def plain_rate(model: LanguageModel, shown: list[Window]) -> float:
    """The same texts in transformers: fp32, the full head, padded batches."""
    import torch
    from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

    kind = AutoModel if model.mode == "sentence" else AutoModelForMaskedLM
    plain = kind.from_pretrained(model.folder)
    tokenizer = AutoTokenizer.from_pretrained(model.folder)
    torch.set_num_threads(1)
    start = time.process_time()
    with torch.inference_mode():
        for first in range(0, len(shown), PLAIN_BATCH):
            texts = [window.text for window in shown[first : first + PLAIN_BATCH]]
            plain(**tokenizer(texts, padding=True, return_tensors="pt"))
    return len(shown) / (time.process_time() - start)


def main() -> None:
    jobs = {job.__name__: job for job in (quality, whole, mapping, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("data")
    for name in ("--method", "--model", "--set"):
        parser.add_argument(name, action="append")
    for name, default in (("--every", 1), ("--first", 0), ("--usages", 500), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--corpus")
    parser.add_argument("--wordnet")
    parser.add_argument("--granularity", default="medium")
    parser.add_argument("--language", default="en")
    given = parser.parse_args()
    settings = dict(setting.split("=", 1) for setting in given.set or [])
    methods = {
        f"{method} {model or ''}".strip(): get_method(method, settings | {"model": model})
        for model in given.model or [None]
        for method in given.method or ["substitutes"]
    }
    jobs[given.job](methods, given)


if __name__ == "__main__":
    main()
