"""Fit the rule that cuts XLM-R's tree, and score it cross-validated by word.

WSI_DATA=... python scripts/fit_multilingual_rule.py [--write] [--also best]

It learns from the Russian and Norwegian dev sets. Their words have few usages, so English words
with more are added, and the rule is drawn towards the scale-free one: fit that first. Reading takes
about half an hour of a core's time, and is cached.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from fit_model_weights import (
    Part,
    Rules,
    cross_validated,
    fit_rule,
    merge_rows,
    parts_of,
    write_rules,
)
from labelled_words import FOLDS, dictionary_words, sample_words

from wsi.clustering.trained_cut import trained_weights
from wsi.corpus.text.language import Language
from wsi.induction.methods import get_method
from wsi.induction.neural import ModelMethod
from wsi.vectors.neural.windows import windows

SETS = {"russe/active-dict": "ru", "russe/wiki-wiki": "ru", "nordiachange": "nb"}
ENGLISH_WEIGHT = 0.2


def training_parts(method: ModelMethod, data: Path) -> list[Part]:
    """Choose the usages to learn from, and have the models read them."""
    homonyms = [word[np.arange(0, len(word.gold), 3)] for word in sample_words(data / "coarsewsd")]
    everyday = [w for w in list(dictionary_words(data / "noad"))[::6] if len(w.gold) <= 250]
    parts = parts_of(method, homonyms, ENGLISH_WEIGHT) + parts_of(method, everyday, ENGLISH_WEIGHT)
    for name, language in SETS.items():
        parts += parts_of(method, list(sample_words(data / name, language)), 1)
    shown = [windows(part.labelled.usages, method.encoder.reach) for part in parts]
    list(method.encoder.study(shown, None))
    return [part for part in parts if (part.labelled.gold >= 0).any()]


def fit_rules(method: ModelMethod, parts: list[Part]) -> list[Rules]:
    """Return the rule without each fold, and last that from all folds."""
    rows, rules = [(part.fold, merge_rows(method.encoder, part)) for part in parts], []
    for unseen in range(FOLDS + 1):
        seen = np.vstack([own for fold, own in rows if fold != unseen])
        rule = fit_rule(seen, has_scale=True, prior=trained_weights()["scale-free"], penalty=15)
        rules.append({method.clusterer.rule: rule})
    return rules


def report(model: str, data: Path, rules: list[Rules]) -> None:
    """Score each word with the rule that has not seen its fold."""
    method = get_method("substitutes", {"model": model})
    for name, language in SETS.items():
        scores = cross_validated(method, data / name, [(None, own) for own in rules], language)
        print(name, model, scores, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's rule")
    parser.add_argument("--also", nargs="+", default=[], help="score these models too")
    options, data = parser.parse_args(), Path(os.environ["WSI_DATA"])
    method = get_method("substitutes").pinned(Language("ru"))
    rules = fit_rules(method, training_parts(method, data))
    if options.write:
        write_rules(rules[-1])
    for model in ["default", *options.also]:
        report(model, data, rules)


if __name__ == "__main__":
    main()
