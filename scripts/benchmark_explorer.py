"""The figures of the explorer and of `compare` in docs/results.md.

python scripts/benchmark_explorer.py change NORDIACHANGE [-m METHOD] [--model NAME]
python scripts/benchmark_explorer.py planted CORPUS
python scripts/benchmark_explorer.py stability BENCHMARK --corpus CORPUS
python scripts/benchmark_explorer.py cost CORPUS
python scripts/benchmark_explorer.py page RUN
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import wsi
from wsi.clustering.partitions import one_hot
from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.tables import read_rows
from wsi.corpus.targets import frequent_words
from wsi.corpus.usages import Usages, from_contexts
from wsi.evaluation.hard_measures import heaviest
from wsi.induction.contract import Task
from wsi.induction.fitting import fit_word
from wsi.induction.methods import get_method
from wsi.inventory.data import Samples
from wsi.inventory.diagnostics import Diagnostics, ambiguity
from wsi.runtime.tasks import run_tasks
from wsi.vectors.space import LazySpace


def change(options: argparse.Namespace) -> None:
    """`induce` and `compare` on the contexts as plain documents, against the graded change."""
    uses = [
        {"text": row["context"], "period": row["grouping"], "lemma": row["lemma"]}
        for file in sorted(options.source.glob("data/*/uses.tsv"))
        for _, row in read_rows(file, expect=["lemma"], quoting=False)
    ]
    stats = read_rows(options.source / "stats/opt/stats_groupings.tsv", expect=["lemma"])
    human = {row["lemma"]: float(row["change_graded"]) for _, row in stats}
    marked = read_benchmark(options.source, language="nb").instances  # It has OCR's spellings.
    forms = dict(marked.filter(pl.col("target") != "").group_by("word").agg("target").rows())

    def like(word: str) -> tuple[str, ...]:  # Some offsets point at another word.
        return tuple(get_close_matches(word, {form.lower() for form in forms[word]}, 50))

    found = wsi.induce(
        pl.DataFrame(uses),
        [wsi.Target(word, add=like(word)) for word in human],
        language="nb",
        method=options.method,
        settings={"model": options.model} if options.model else None,
        senses=options.senses,
        granularity=options.granularity,
    )
    # A word may also stand in the contexts of another, where nobody judged it.
    own = found.usages.with_columns(pl.when(pl.col("lemma") == pl.col("word")).then("period"))
    ours = {
        each.word: each.distance
        for each in wsi.compare(replace(found, samples=Samples.of(own)), "period").words
    }
    pairs = np.array([(ours.get(word, 0), score) for word, score in human.items()])
    draws = np.random.default_rng(0).integers(len(pairs), size=(1000, len(pairs)))
    low, high = np.nanpercentile([spearmanr(pairs[draw]).statistic for draw in draws], [2.5, 97.5])
    print(
        f"Spearman {spearmanr(pairs).statistic:.2f} (95% interval {low:.2f} to {high:.2f}); "
        f"{len(ours)} of {len(human)} words, {len(found.usages)} usages, "
        f"{np.mean([len(entry) for entry in found.values()]):.1f} senses a word"
    )


def planted(options: argparse.Namespace) -> None:
    """Random halves of a corpus, as they are and with another word planted in one of them."""
    corpus, random = wsi.Corpus.open(options.source), np.random.default_rng(0)
    words = frequent_words(corpus, 1000)[100::15]
    hosts, donors = words[:40], words[40:50]
    found = wsi.induce(corpus, hosts + donors, sample=400)
    tables = found.by_word()
    found = replace(
        found,
        words={host.name: found.words[host.name] for host in hosts},
        usages=pl.concat(tables[host.name] for host in hosts),
    )
    documents = found.usages["document"].unique().sort()

    def halves() -> pl.Expr:
        return pl.col("document").replace_strict(documents, random.integers(2, size=len(documents)))

    splits = [
        replace(found, samples=Samples.of(found.usages.with_columns(half=halves())))
        for _ in range(20)
    ]
    for unit in ("document", "usage"):
        runs = [wsi.compare(split, "half", unit=unit).words for split in splits]
        low = np.mean([each.p_value <= 0.05 for run in runs for each in run])
        flagged = sum(any(each.significant for each in run) for run in runs)
        print(f"Shuffling {unit}s: p <= 0.05 for {low:.1%}; {flagged} of 20 splits flag a word")

    for split, host, donor in zip(splits, hosts, donors, strict=False):
        new = tables[donor.name].sample(100, seed=0).with_columns(target=pl.lit(host.name), half=1)
        rows = pl.concat([split.usages, new], how="diagonal_relaxed")
        text = pl.concat_str("left", "target", "right")
        texts = rows.select("half", text=text, host=pl.col("word").replace(donor.name, host.name))
        again = wsi.induce(texts, hosts, background=corpus, granularity=options.granularity)
        own = again.usages.with_columns(half=pl.when(pl.col("host") == pl.col("word")).then("half"))
        ranking = wsi.compare(replace(again, samples=Samples.of(own)), "half").words
        rank = 1 + [each.word for each in ranking].index(host.name)
        print(f"{host.name} gains {donor.name}: rank {rank}, {len(again[host.name])} senses")


def stability(options: argparse.Namespace) -> None:
    """Whether stable senses are real ones, and clearly ambiguous words have several."""
    benchmark, corpus = read_benchmark(options.source), wsi.Corpus.open(options.corpus)
    task = Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), None), background=corpus)
    ids = dict(benchmark.instances.group_by("word").agg("id").rows())
    senses, words = [], []
    for word, usages in from_contexts(benchmark.instances, Reading()).items():
        answers = benchmark.gold.words.get(word, {})
        gold = one_hot(np.array([str(heaviest(answers.get(id_, ()))) for id_ in ids[word]]))
        fit = fit_word(get_method(options.method), usages, task, len(usages))
        ours = one_hot(fit.tree.at("medium", fit.probabilities).argmax(axis=1))
        diagnostics = Diagnostics.of(usages, fit.repeats, fit.tree.encoder, task.space)
        stable = diagnostics.with_stability(ours.argmax(axis=1), ours.shape[1]).stability
        both = ours.T @ gold
        jaccard = (both / (ours.sum(axis=0)[:, None] + gold.sum(axis=0) - both)).max(axis=1)
        senses += zip(stable, jaccard, strict=True) if len(stable) > 1 else []
        words.append((ambiguity(ours.sum(axis=0).tolist(), stable), 1 - gold.mean(axis=0).max()))
    stable, jaccard = np.array(senses).T
    for low, high in [(0, 0.7), (0.7, 0.85), (0.85, 1.01)]:
        inside = jaccard[(low <= stable) & (stable < high)]
        print(f"Stability from {low}: {len(inside)} senses, Jaccard with gold {inside.mean():.2f}")
    print(f"Spearman over senses {spearmanr(senses).statistic:.2f}")
    print(f"Ambiguity against the share of minor gold senses: {spearmanr(words).statistic:.2f}")


def cost(options: argparse.Namespace) -> None:
    """CPU time of `induce` on 100 words, and the explorer's part of it."""
    corpus = wsi.Corpus.open(options.source)
    targets = frequent_words(corpus, 1000)[::10]
    wsi.induce(corpus, targets[:1])
    clock = [time.process_time()]
    found = wsi.induce(corpus, targets)
    clock.append(time.process_time())
    page = wsi.explore(found)
    clock.append(time.process_time())
    added, tables = 0.0, found.by_word()

    def diagnostics(item: tuple) -> None:
        nonlocal added
        word, matches = found.words[item[0].name], item[1]
        labels = word.labels(tables[word.entry.word])
        usages = Usages(corpus, word.entry.word, matches.first, matches.last).sample(len(labels), 0)
        _ = usages.context, usages.in_sentence, usages.forms  # The fit has these anyway.
        start = time.thread_time()
        Diagnostics.of(
            usages, word.diagnostics.repeats, word.tagger.encoder, found.word_space
        ).with_stability(labels, len(word.entry))
        added += time.thread_time() - start

    list(run_tasks(diagnostics, zip(targets, find(corpus, targets), strict=True), 1))
    whole, drawing = np.diff(clock)
    print(
        f"CPU ms a word: senses {10 * (whole - added):.0f}, map, stability and collocates "
        f"{10 * added:.0f}, page {10 * drawing:.0f} ({len(page.html.encode()) / 1e6:.0f} MB)"
    )


def page(options: argparse.Namespace) -> None:
    """How soon Chromium has drawn a run, and how fast it answers."""
    from playwright.sync_api import sync_playwright

    found = wsi.load(options.source)
    drawn = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
    actions = {
        "choose a word": "list.lastChild.click()",
        "sort the words": "order.value = 'ambiguity'; listWords()",
        "search": "search.value = 'e'; listWords()",
    }
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = wsi.explore(found).save(Path(folder, "page.html"))
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab, start = browser.new_page(), time.perf_counter()
        tab.goto(file.as_uri())
        tab.evaluate(drawn)
        print(f"{file.stat().st_size / 1e6:.0f} MB, open in {time.perf_counter() - start:.2f} s")
        for name, action in actions.items():
            start = time.perf_counter()
            tab.evaluate(f"{action}; {drawn}")
            print(f"{name}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    figures = {figure.__name__: figure for figure in (change, planted, stability, cost, page)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("figure", choices=figures)
    parser.add_argument("source", type=Path)
    parser.add_argument("--corpus")
    parser.add_argument("-m", "--method", default="default")
    parser.add_argument("--model")
    parser.add_argument("--senses", type=int)
    parser.add_argument("--granularity", default="medium")
    arguments = parser.parse_args()
    figures[arguments.figure](arguments)
