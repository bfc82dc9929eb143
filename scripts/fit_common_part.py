"""How much of their mean users' vectors should keep: python scripts/fit_common_part.py

DistilBERT's raw vectors stand in for a user's encoder, on 150 usages of each word of `coarsewsd/`.
Each value gets its ARI, and the number of senses that it finds in each word's main sense alone.
"""

import os
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import adjusted_rand_score
from transformers import AutoModel, AutoTokenizer

from wsi.clustering.distinct import Distinct
from wsi.induction import contexts

MODEL, USAGES, REACH = "distilbert/distilbert-base-uncased", 150, 12
VALUES = (1, 0.5, 0.4, 0.3, 0.25, 0.2, 0.1)


def vectors_and_senses(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    lines = [line.split("\t") for line in (folder / "train.data.txt").read_text().splitlines()]
    chosen = np.random.default_rng(0).permutation(len(lines))[:USAGES]
    places = [int(lines[row][0]) for row in chosen]
    windows = [
        lines[row][1].split()[max(at - REACH, 0) : at + REACH + 1]
        for row, at in zip(chosen, places, strict=True)
    ]
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    batch = tokenizer(windows, is_split_into_words=True, padding=True, return_tensors="pt")
    with torch.inference_mode():
        hidden = AutoModel.from_pretrained(MODEL)(**batch).last_hidden_state.numpy()
    pieces = [batch.word_ids(row).index(min(at, REACH)) for row, at in enumerate(places)]
    senses = np.loadtxt(folder / "train.gold.txt", int)[chosen]
    return hidden[np.arange(len(chosen)), pieces], senses


def labels(vectors: np.ndarray) -> np.ndarray:
    return Distinct().fit_predict(contexts._with_small_common_part(vectors))


def main() -> None:
    folders = sorted(Path(os.environ["WSI_DATA"]).glob("coarsewsd/*/train.data.txt"))
    words = [vectors_and_senses(file.parent) for file in folders]
    scores = np.zeros((len(VALUES), len(words)))
    for row, value in enumerate(VALUES):
        contexts._MAX_MEAN_COSINE = value
        found = [labels(vectors) for vectors, _ in words]
        scores[row] = list(map(adjusted_rand_score, [gold for _, gold in words], found))
        alone = [labels(vectors[gold == np.bincount(gold).argmax()]) for vectors, gold in words]
        senses, in_one = (np.mean([len(set(each)) for each in some]) for some in (found, alone))
        print(f"{value}: ARI {scores[row].mean():.2f}, {senses:.1f} senses, {in_one:.1f} in one")
    best = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    print(f"Leaving each word out: ARI {scores[best, np.arange(len(words))].mean():.2f}")


if __name__ == "__main__":
    main()
