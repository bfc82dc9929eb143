"""Compare masked language models, their layers and their patterns, on samples of the dev sets.

WSI_DATA=... python scripts/compare_models.py MODEL... [--pattern "{} or {mask}"] [--layers]

The score needs no clusterer: it is the chance that two usages of one sense are more alike than two
of different senses (AUC), among the usages of one word and part of speech in different documents.
Every pair of the models is scored too, by the mean of their similarities.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
from labelled_words import Labelled, dictionary_words, sample_words, semcor_words
from scipy import sparse
from sklearn.metrics import roc_auc_score

from wsi.clustering.partitions import unit
from wsi.corpus.text.language import Language
from wsi.induction.grammar import Grammar
from wsi.vectors.neural.checkpoints import locate
from wsi.vectors.neural.network import Network, best_precision
from wsi.vectors.neural.windows import Window, windows

REACH, PASSAGES, PAIRS_PER_WORD = 22, 750, 20
Word = tuple[list[Window], np.ndarray, np.ndarray]  # Windows, senses and documents.
Vectors = np.ndarray | sparse.csr_array


def dev_samples(data: Path) -> dict[str, list[Word]]:
    """Of running text, take the passages with most labels, since one pass reads them all."""

    def by_class(own: Labelled) -> list[Word]:
        own = own[own.gold >= 0]
        classes = Grammar().classes(own.usages) if len(own.gold) else np.zeros(0)
        parts = (own[classes == name] for name in np.unique(classes))
        return [(windows(p.usages, REACH), p.gold, p.usages.documents) for p in parts]

    def keeping(word: Word, rows: np.ndarray) -> Word:
        return [word[0][row] for row in rows], word[1][rows], word[2][rows]

    def balanced(word: Word, size: int) -> Word:
        return keeping(word, np.hstack([np.flatnonzero(word[1] == s)[:size] for s in set(word[1])]))

    running = {
        "noad": [part for own in dictionary_words(data / "noad") for part in by_class(own)],
        "semcor": [p for own in semcor_words(data) if own.gold.any() for p in by_class(own)],
    }
    labels = Counter(w.text for own, gold, _ in running["noad"] if gold.any() for w in own)
    dense = {text for text, _ in labels.most_common(PASSAGES)}
    sets = {
        name: [keeping(w, np.flatnonzero([s.text in dense for s in w[0]])[:40]) for w in words]
        for name, words in running.items()
    }
    for name, every, size in (("coarsewsd", 1, 5), ("semeval2007-dev", 2, 3)):
        words = list(sample_words(data / name))[::every]
        sets[name] = [balanced(part, size) for own in words for part in by_class(own)]
    return {name: [w for w in own if 1 < len(set(w[1])) < len(w[1])] for name, own in sets.items()}


def read(model: str, shown: list[Window], pattern: str | None) -> tuple[dict, list[str], float]:
    """Return each window's state in every layer and its substitutes; the words; and the seconds."""
    network, found = Network(locate(model)[0], best_precision()), {}

    def patterned(window: Window) -> Window:
        mask = network.tokenizer.mask_text
        before, _, after = pattern.format(window.target, mask=mask).partition(mask)
        left, right = window.text[: window.start], window.text[window.end :]
        return Window.around(left + before, mask, after + right)

    given = {patterned(window) if pattern else window: window for window in shown}
    start = time.process_time()
    for batch in network.batches(list(given)):
        readings = dict(network.read(batch))
        layers = torch.stack(network._thread.layers).float().numpy()
        for row, each in enumerate(batch):
            for window, span, _ in each.targets:
                states = layers[:, row, span.start : span.stop].mean(axis=1)
                found[given[window]] = states.astype(np.float16), readings[window][2]
    return found, network.words, time.process_time() - start


def state_vectors(states: np.ndarray) -> np.ndarray:
    return unit((states - states.mean(axis=0)) / states.std(axis=0))


def substitute_vectors(ranked: np.ndarray, words: list[str]) -> sparse.csr_array:
    language, used = Language("en"), np.unique_inverse(ranked)
    lemmas = np.unique_inverse([language.lemma(words[n]).lower() for n in used[0]])[1]
    rows, ranks = np.indices(ranked.shape)
    weights = 1 / (ranks + 5) / (1 / (ranks[0] + 5)).sum()
    return sparse.csr_array((weights.ravel(), (rows.ravel(), lemmas[used[1]].ravel()))).sqrt()


def similarities(vectors: Vectors, rows: np.ndarray) -> np.ndarray:
    products = vectors[rows] @ vectors[rows].T
    return products.toarray() if sparse.issparse(products) else products


def auc(words: list[Word], row_of: dict[Window, int], views: Sequence[Vectors]) -> float:
    scores, weights = [], []
    for shown, gold, documents in words:
        rows = np.array([row_of[window] for window in shown])
        counts = np.triu(documents[:, None] != documents)
        is_same = (gold[:, None] == gold)[counts]
        if 0 < is_same.sum() < len(is_same):
            alike = sum(similarities(view, rows) for view in views)[counts]
            scores.append(roc_auc_score(is_same, alike))
            weights.append(min(is_same.sum(), (~is_same).sum(), PAIRS_PER_WORD))
    return 100 * float(np.average(scores, weights=weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--pattern", help="what stands in the target's place")
    parser.add_argument("--layers", action="store_true", help="score each layer by itself too")
    options, sets = parser.parse_args(), dev_samples(Path(os.environ["WSI_DATA"]))
    shown = sorted({window for words in sets.values() for word in words for window in word[0]})
    row_of, views = {window: row for row, window in enumerate(shown)}, {}

    def show(name: str, *own: Vectors) -> None:
        scores = [auc(words, row_of, own) for words in sets.values()]
        cells = (f"{score:.1f}" for score in [*scores, np.mean(scores)])
        print(f"| {name} |", " | ".join(cells), "|", flush=True)

    print("| Vectors |", " | ".join(sets), "| mean |")
    for model in options.models:
        found, words, seconds = read(model, shown, options.pattern)
        layers, ranked = (np.array([found[window][n] for window in shown]) for n in (0, 1))
        states = state_vectors(layers[:, -4:].mean(axis=1, dtype=np.float32))
        views[model] = states, substitute_vectors(ranked, words)
        show(f"{model}, in {seconds:.0f} s", *views[model])
        show("  states", states)
        show("  substitutes", views[model][1])
        for layer in range(1, layers.shape[1] * options.layers):
            show(f"  layer {layer}", state_vectors(layers[:, layer].astype(np.float32)))
    for first, second in combinations(views, 2):
        show(f"{first} + {second}", *views[first], *views[second])


if __name__ == "__main__":
    main()
