"""Fit the rule that cuts XLM-R's tree, and score it cross-validated by word.

WSI_DATA=... python scripts/fit_multilingual_rule.py [--write] [--also best]

It learns from the Russian and Norwegian dev sets. Their words have few usages, so English words
with more are added. Reading takes about twenty minutes of a core's time, and is cached.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from fit_model_weights import Rules, cross_validated, fit_rule, merge_rows, parts_of, write_rules
from labelled_words import FOLDS, Labelled, dictionary_words, sample_words

from wsi.corpus.text.language import Language
from wsi.induction.methods import get_method
from wsi.induction.neural import ModelMethod
from wsi.vectors.neural.windows import windows

SETS = {"russe/active-dict": "ru", "russe/wiki-wiki": "ru", "nordiachange": "nb"}


def training_sets(data: Path) -> list[list[Labelled]]:
    homonyms = [word[np.arange(0, len(word.gold), 3)] for word in sample_words(data / "coarsewsd")]
    everyday = [w for w in list(dictionary_words(data / "noad"))[::6] if len(w.gold) <= 250]
    own = [list(sample_words(data / name, language)) for name, language in SETS.items()]
    return [*own, homonyms, everyday]


def fit_rules(method: ModelMethod, data: Path) -> list[Rules]:
    """Return the rule without each fold, and last that from all folds."""
    parts = [part for own in training_sets(data) for part in parts_of(method, own, 1)]
    list(
        method.encoder.study(
            [windows(p.labelled.usages, method.encoder.reach) for p in parts], None
        )
    )
    rows = [(p.fold, merge_rows(method.encoder, p)) for p in parts if (p.labelled.gold >= 0).any()]
    return [
        {
            method.clusterer.rule: fit_rule(
                np.vstack([r for f, r in rows if f != unseen]), has_scale=True
            )
        }
        for unseen in range(FOLDS + 1)
    ]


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
    rules = fit_rules(get_method("substitutes").pinned(Language("ru")), data)
    if options.write:
        write_rules(rules[-1])
    for model in ["default", *options.also]:
        report(model, data, rules)


if __name__ == "__main__":
    main()
