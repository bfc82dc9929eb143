"""Labels, keywords, patterns and examples for senses, whichever method found them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, FUNCTION, SENTENCE_ENDS, Vocabulary
from wsi.corpus.targets import Target
from wsi.corpus.text.language import fold
from wsi.corpus.usages import REACH, Usages
from wsi.induction.tagger import Leaf, labels_of
from wsi.inventory.entry import Example, Pattern, Sense
from wsi.inventory.sketches import Collocation, Sketch, full_names, is_capitalised
from wsi.vectors.encoders import once

KEYWORDS, EXAMPLES = 10, 3
_KEYWORD_WINDOW = 15
_MIN_DOCUMENTS = 5  # With fewer, it is no fault of a keyword or pattern to come from only one.
_MANY_USAGES = 200  # Among so many, a word that occurs once is no keyword.
_SHORTLIST = 16  # The usages of a sense from which its examples are chosen.
_MAX_SIDE_LENGTH, _MAX_SIDE_TOKENS = 160, 24
_MAIN_NAME_SHARE = 0.5  # Names that have less of an item's usages do not stand for it alone.
_BARE_NAME_SHARE = 0.7  # A name that stands alone less often is short for longer ones.
_PROPER_NAME_SHARE = 0.8  # Of its tokens, a proper name has a capital in more than this.
_MIN_LABEL_SHARE = 0.015  # Of a sense's usages.
_STEM_LETTERS = 5
# How well a relation serves in a label, where that is not 1.
_LABEL_WEIGHTS = {
    "modifies": 0.6,
    "complement": 0.7,
    "complement of": 0.5,
    "object of": 0.5,
    "subject": 0.3,
    "subject of": 0.2,
    "particle": 0.0,
    "preposition": 0.0,
}
# A stop after an initial or a title such as "Dr." does not end a sentence.
_SENTENCE_GAP = re.compile(
    rf"""[{SENTENCE_ENDS}](?:(?<![.!?])\s*|(?<!\b\w.)(?<!\b[A-Z][a-z].)["”’)]*\s+(?=[^a-z\s]))"""
)


def describe(
    usages: Usages,
    probabilities: np.ndarray,
    repeats: np.ndarray,
    *,
    table: pl.DataFrame | None = None,
    leaves: Sequence[Leaf] | None = None,
    taken: Collection[str] = (),
) -> list[Sense]:
    """Return the senses of a fit, each with its id, share, label, keywords, patterns and examples.

    Calls with the same `Usages` object share their analysis of the contexts.

    Args:
        usages: The usages that were fitted.
        probabilities: Their probabilities for each sense. An unassigned usage is in none.
        repeats: Whether each usage repeats another. Those are left out.
        table: The usages' table, if they were read back from one and so lack their documents.
        leaves: For each sense, any leaf of it, which gives its kind, part of speech and phrase.
        taken: Labels that other senses of the entry have.
    """
    contexts = once(usages, ("contexts", table is None), lambda: _Contexts.of(usages, table))
    labels, size = np.where(repeats, -1, labels_of(probabilities)), probabilities.shape[1]
    leaves = leaves or [Leaf("sense", "", "", 0, 0, 0)] * size
    keyness = _keyness(usages, contexts, labels, ~repeats, size)
    collocations = contexts.sketch.collocations(usages, labels, ~repeats, size)
    bags = contexts.bags
    cells = np.where(labels < 0, size, labels)[bags.rows] * len(bags.words) + bags.columns
    richness = np.bincount(bags.rows, keyness.take(cells), len(usages))
    senses, chosen, used = [], [], set(taken)
    for number, leaf in enumerate(leaves):
        rows, own = np.flatnonzero(labels == number), keyness[number]
        best = bags.words[_largest(own, KEYWORDS)]
        keywords = _spellings(usages.corpus, best, leaf)
        keywords = [word for word in keywords if word not in leaf.phrase.split()]
        found, patterns = _patterns(usages, collocations[number], leaf)
        merits = _label_merits(found, len(rows), bags.words, own)
        ranked = [patterns[at].text for at in _largest(merits, len(merits))]
        candidates = _labels(usages, rows, contexts.documents, leaf, ranked, keywords)
        used.add(label := next(label for label in candidates if label not in used))

        merit = contexts.readability[rows] * probabilities[rows, number] ** 2
        merit *= np.where(contexts.pos[rows] == leaf.pos, 1, 0.05)
        shown = [(c, merit) for c, merit in zip(found, merits.tolist(), strict=True) if merit]
        chosen.append(_choose_examples(contexts, rows, merit, richness[rows], own, shown))
        senses.append(
            Sense(
                id=f"{usages.word.replace(' ', '_')}.{number + 1}",
                share=len(rows) / np.count_nonzero(~repeats),
                keywords=keywords,
                examples=[],
                kind=leaf.kind,
                pos=leaf.pos or None,
                label=label,
                patterns=patterns,
            )
        )
    rows = np.array([row for own in chosen for row in own], int)
    examples = map(
        example_of, usages[rows].citations() if table is None else table[rows].to_dicts()
    )
    for sense, own_rows in zip(senses, chosen, strict=True):
        sense.examples.extend(islice(examples, len(own_rows)))
    return senses


@dataclass(frozen=True)
class Bags:
    """The content words near the target. Usage `rows[i]` has `words[columns[i]]`."""

    words: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, usages: Usages, reach: int) -> "Bags":
        """Collect the words within `reach` tokens of each usage, other than the target's own."""
        corpus = usages.corpus
        window = np.sort(usages.window[:, REACH - reach : REACH + reach], axis=1)
        wanted = (window >= 0) & (corpus.vocabulary.kinds.take(window) == CONTENT)
        wanted[:, 1:] &= window[:, 1:] != window[:, :-1]
        for own in set(corpus.words_at(np.concatenate([usages.first, usages.last])).tolist()):
            wanted &= window != own
        cells = np.flatnonzero(wanted)
        words, columns = np.unique(window.take(cells), return_inverse=True)
        return cls(words, cells // (2 * reach), columns)

    def recurring(self) -> "Bags":
        """Return the bags without the words that only one usage has."""
        recurs = np.bincount(self.columns) > 1
        cells = np.flatnonzero(recurs[self.columns])
        return Bags(
            self.words[recurs], self.rows[cells], (recurs.cumsum() - 1)[self.columns[cells]]
        )


@dataclass(frozen=True)
class _Contexts:
    """What `describe` needs to know of some usages, whatever their senses."""

    documents: np.ndarray
    pos: np.ndarray
    readability: np.ndarray
    bags: Bags
    opens_document: np.ndarray  # For each cell of the bags: is it its word's first in the document?
    sketch: Sketch

    @classmethod
    def of(cls, usages: Usages, table: pl.DataFrame | None) -> "_Contexts":
        names = None if table is None else table["document"].rank("dense").to_numpy()
        documents = (usages.documents if names is None else names).astype(np.int64)
        shares = np.unique(documents, return_counts=True)[1] / len(usages)
        has_few = 1 / (shares @ shares) < _MIN_DOCUMENTS  # The effective number, by Simpson.
        spread = np.arange(len(usages)) if has_few else documents  # Each usage then counts as one.
        bags, corpus = Bags.of(usages, _KEYWORD_WINDOW), usages.corpus
        if len(usages) >= _MANY_USAGES:
            bags = bags.recurring()
        # Small integers sort in linear time.
        order = np.argsort(bags.columns.astype(np.min_scalar_type(len(bags.words))), kind="stable")
        keys = (bags.columns + len(bags.words) * spread[bags.rows])[order]
        opens_document = np.empty(len(order), bool)
        opens_document[order] = np.diff(keys, prepend=-1) != 0
        pos = corpus.vocabulary.pos_of_type[corpus.arrays["tokens"][usages.heads]]
        sketch = Sketch.of(usages, spread)
        return cls(documents, pos, _readability(usages), bags, opens_document, sketch)


def _keyness(
    usages: Usages, contexts: _Contexts, labels: np.ndarray, is_counted: np.ndarray, senses: int
) -> np.ndarray:
    """Score each word by how much more it occurs with a sense than with others or by chance.

    The result has a row for each sense, and a last row of zeros for usages in none.
    """
    bags, corpus, size = contexts.bags, usages.corpus, len(contexts.bags.words)
    labels = np.where(labels < 0, senses, labels)
    _, group, usages_in = np.unique(
        contexts.documents * (senses + 1) + labels, return_inverse=True, return_counts=True
    )
    weights = usages_in[group] ** -0.5  # One article must not supply all the keywords.
    cells = labels[bags.rows] * size + bags.columns
    counts = np.bincount(cells, minlength=(senses + 1) * size)[: senses * size]
    present = np.flatnonzero(counts > 0)
    sense, column = np.divmod(present, max(size, 1))
    word, total = bags.words[column], np.bincount(labels, weights)[sense]
    rate = np.bincount(cells, weights[bags.rows])[present] / total
    siblings = np.count_nonzero(is_counted) - np.bincount(labels)[sense]
    elsewhere = np.bincount(bags.columns, is_counted[bags.rows])[column] - counts[present]
    chance = 2 * _KEYWORD_WINDOW * corpus.vocabulary.counts[word] / len(corpus.arrays["tokens"])
    # In a corpus that is all about the target, chance says little, so it alone rules out no word.
    expected = np.maximum(elsewhere / np.maximum(siblings, 1), np.minimum(chance, rate / 1.1))
    smoothing = 0.5 / total  # Keeps a word that one usage happens to hold from ranking high.
    gain = np.log(np.maximum((rate + smoothing) / (expected + smoothing), 1))
    score = rate * gain * np.sqrt(gain)
    if not corpus.language.capitalises_nouns:  # A proper name must be known to several documents.
        spread = np.bincount(cells, contexts.opens_document)[present]
        needed = np.minimum(np.bincount(labels, weights**2)[sense], _MIN_DOCUMENTS)
        discount = np.clip(spread / needed, 0.1, 1) ** 2
        score *= np.where(_is_proper_name(corpus.vocabulary)[word], 0.7 * discount, discount**0.25)
    keyness = np.zeros((senses + 1, size))
    keyness[sense, column] = score
    return keyness


def _is_proper_name(vocabulary: Vocabulary) -> np.ndarray:
    """Whether each word is nearly always written with a capital."""

    def mask() -> np.ndarray:
        counts = vocabulary.types["count"].to_numpy() * is_capitalised(vocabulary)
        capitalised = np.bincount(vocabulary.word_of_type, counts, len(vocabulary.words))
        return np.asarray(capitalised > _PROPER_NAME_SHARE * vocabulary.counts)

    return once(vocabulary, "proper names", mask)


def _spellings(corpus: Corpus, words: np.ndarray, leaf: Leaf) -> list[str]:
    """Spell words for a sense. Outside a name's, *river* has no capital if it often has none."""
    vocabulary = corpus.vocabulary
    column = vocabulary.words["label"]
    labels = [column.item(word) for word in words.tolist()]
    if leaf.kind == "name" or not leaf.pos or corpus.language.capitalises_nouns:
        return labels
    is_name = _is_proper_name(vocabulary)[words].tolist()
    return [
        label.lower() if label.istitle() and label.isalpha() and not keeps_capital else label
        for label, keeps_capital in zip(labels, is_name, strict=True)
    ]


def _largest(scores: np.ndarray, most: int) -> np.ndarray:
    """Return the places of the highest positive scores, the highest first."""
    best = np.flatnonzero(scores > 0)
    if len(best) > most:
        best = best[scores[best] >= np.partition(scores[best], -most)[-most]]
    return best[np.argsort(-scores[best], kind="stable")[:most]]


def _patterns(
    usages: Usages, collocations: list[Collocation], leaf: Leaf
) -> tuple[list[Collocation], list[Pattern]]:
    """Return the collocations that add to an expression's phrase, if any, and their patterns."""
    words = _spellings(usages.corpus, np.array([c.word for c in collocations], int), leaf)
    own = Target(usages.word).text if leaf.phrase else ""
    before, _, after = f" {leaf.phrase} ".partition(f" {own} ")
    kept, patterns = [], []
    for found, word in zip(collocations, words, strict=True):
        if word not in leaf.phrase.split():
            text = f"{found.text} {after}" if found.side < 0 else f"{before} {found.text}"
            kept.append(found)
            patterns.append(Pattern(found.relation, word, text.strip(), len(found.rows)))
    return kept, patterns


def _label_merits(
    collocations: list[Collocation], size: int, words: np.ndarray, keyness: np.ndarray
) -> np.ndarray:
    """Score patterns as labels: common, particular to the sense, and made with a keyword."""
    columns = words.searchsorted([found.word for found in collocations]).tolist()
    merits, of_word, top = [], dict[int, float](), keyness.max(initial=1e-9)
    for found, column in zip(collocations, columns, strict=True):
        is_near = column < len(words) and words[column] == found.word
        merit = found.weight * found.dice**0.25 * found.exclusiveness**3
        merit *= _LABEL_WEIGHTS.get(found.relation, 1) * (
            len(found.rows) >= _MIN_LABEL_SHARE * size
        )
        merit *= 0.15 + (keyness[column] / top if is_near else 0)
        merits.append(merit * (1 if found.text.islower() else 0.2))
        of_word[found.word] = of_word.get(found.word, 0) + merits[-1]
    # "River bank" says what "bank of the river" does, in fewer words.
    return np.array(
        [
            of_word[found.word] if merit and found.relation == "modifier" else merit
            for found, merit in zip(collocations, merits, strict=True)
        ]
    )


def _labels(
    usages: Usages,
    rows: np.ndarray,
    documents: np.ndarray,
    leaf: Leaf,
    patterns: list[str],
    keywords: list[str],
) -> Iterator[str]:
    """Yield ever more labels for the sense that has these rows, the best first."""
    word = leaf.phrase or Target(usages.word).text
    if leaf.phrase:
        yield leaf.phrase
    elif leaf.kind == "name" and len(rows):
        names = full_names(usages[rows], documents[rows], 4)
        longer = [(name, share) for name, share in names if len(name) > len(word) + 2]
        word, share = names[0]
        if longer and (share < _BARE_NAME_SHARE or names[0] in longer):
            shares = np.cumsum([share for _, share in longer[:2]])
            if shares[-1] >= _MAIN_NAME_SHARE:
                yield ", ".join(n for n, _ in longer[: 1 + (shares[0] < _MAIN_NAME_SHARE)])
            yield from (f"{name}, and other names" for name, _ in longer)
        keywords = sorted(keywords[:5], key=lambda keyword: keyword[0].isupper()) + keywords[5:]
        yield from (f"{word} ({keyword})" for keyword in keywords)
    else:
        yield from patterns
    yield from (f"{word} ({', '.join(keywords[at : at + 2])})" for at in range(len(keywords)))
    yield word
    yield from (f"{word} ({number})" for number in count(2))


def label_with_substitutes(sense: Sense, word: str) -> str:
    """Return a label such as "raise a hand (lift, hoist)", given substitutes as keywords.

    Names and expressions keep their labels. Of words with one stem, such as *bank* and *banking*,
    only the first is of use.
    """
    text = Target(word).text
    by_stem = {fold(text)[:_STEM_LETTERS]: text}
    for keyword in sense.keywords:
        if not any(fold(keyword).startswith(stem) for stem in by_stem):
            by_stem[fold(keyword)[:_STEM_LETTERS]] = keyword
    substitutes = ", ".join(list(by_stem.values())[1:3])
    if sense.kind != "sense" or not substitutes:
        return sense.label
    is_pattern = any(pattern.text == sense.label for pattern in sense.patterns)
    return f"{sense.label if is_pattern else text} ({substitutes})"


def _prose_costs(vocabulary: Vocabulary) -> np.ndarray:
    """Return two columns: how much each word spoils an example, and whether it is a function word.

    A last row of zeros serves a window's padding.
    """
    word, kind = pl.col("word"), pl.col("kind")
    is_markup = word.str.contains(r"_\d|[<>{}|=\\\[\]*#^~_•]|://|^(?:br|nbsp)$")
    cost = (
        pl.when(is_markup)
        .then(6.0)
        .when(word.str.contains(r"""^[()"“”:;/]$"""))
        .then(0.5)
        .when(~kind.is_in([CONTENT, FUNCTION]))
        .then(0.2)
        .when((kind == CONTENT) & (pl.col("count") * 1_000_000 < pl.col("count").sum()))
        .then(0.3)
        .when(pl.col("label").str.contains(r"^\p{Lu}"))
        .then(0.08)
        .otherwise(0.0)
    )
    columns = vocabulary.words.select(cost, kind == FUNCTION).cast(pl.Float32).to_numpy()
    return np.ascontiguousarray(np.vstack([columns, np.zeros(2, np.float32)]))


def _readability(usages: Usages) -> np.ndarray:
    """Score each usage: high for a whole, short sentence, low for a heading, list or formula."""
    corpus, vocabulary = usages.corpus, usages.corpus.vocabulary
    near = np.s_[:, REACH - _MAX_SIDE_TOKENS : REACH + _MAX_SIDE_TOKENS]
    inside = usages.in_sentence[near].T
    before, after = (side.sum(axis=0, dtype=np.int16) for side in np.vsplit(inside, 2))
    length, rows = before + after + 1.0, np.arange(len(usages))
    costs = once(vocabulary, "prose costs", lambda: _prose_costs(vocabulary))
    words = np.ascontiguousarray(np.where(inside, usages.window[near].T, -1))
    cost, function = costs.take(words, axis=0).sum(axis=0).T.astype(float)
    is_prose = np.minimum((function + 0.5) / length, 0.3)
    score = is_prose * np.exp(-2.5 * np.log(length / 14) ** 2 - cost)

    def is_stop(columns: np.ndarray) -> np.ndarray:
        found = usages.window[rows, columns]
        return np.asarray((found >= 0) & vocabulary.ends_sentence[found])

    # A stop after a very short word may mark an initial or an abbreviation.
    tokens, places = corpus.arrays["tokens"], corpus.arrays["places"]
    start, end = usages.first - before, usages.last + after
    before_stops = tokens.take([start - 2, end], mode="clip")
    sizes = vocabulary.form_bytes[before_stops]
    is_short, may_be_title = sizes <= 2, (sizes <= 4) & is_capitalised(vocabulary)[before_stops]
    follows_stop = is_stop(REACH - before - 1)
    opens = np.where(follows_stop, ~is_short[0], usages.window[rows, REACH - before - 1] < 0)
    closes = is_stop(REACH + after) & ~is_short[1]
    edges = places[[start, usages.first, usages.last, end]].astype(np.int64)
    is_cut = np.maximum(edges[1] - edges[0], edges[3] - edges[2] + 15) > _MAX_SIDE_LENGTH
    has_capital = is_capitalised(vocabulary)[tokens[start]]
    faults = np.sum([~opens, ~closes, is_cut, ~has_capital], axis=0)
    doubts = (may_be_title[0] & follows_stop) | may_be_title[1]  # As in "Gen. Grant".
    return np.asarray(score * 0.001**faults * 0.1**doubts)


def _choose_examples(
    contexts: _Contexts,
    rows: np.ndarray,
    merit: np.ndarray,
    richness: np.ndarray,
    keyness: np.ndarray,
    patterns: list[tuple[Collocation, float]],
) -> list[int]:
    """Choose good examples of a sense, that differ in keywords, patterns and documents.

    Args:
        contexts: Of all usages.
        rows: The sense's usages.
        merit: How readable and how surely of the sense each of these is.
        richness: The keyness of each one's words, in all.
        keyness: Of each word in the bags.
        patterns: The collocations to show, each with its merit.
    """
    if not len(rows):
        return []
    bonus, top = np.zeros((len(patterns), len(rows))), max((m for _, m in patterns), default=1)
    for own, (collocation, weight) in zip(bonus, patterns, strict=True):
        own[rows.searchsorted(collocation.rows)] = 3 * (weight / top) ** 0.5
    floor, merit = 0.1 * richness.mean() + 1e-9, merit + 1e-200
    best = _largest(merit * np.sqrt(richness + floor) * (1 + bonus.sum(axis=0)), _SHORTLIST)
    rows, merit, bonus, bags = rows[best], merit[best], bonus[:, best], contexts.bags
    starts, ends = bags.rows.searchsorted([rows, rows + 1]).tolist()
    cells = [bags.columns[start:end] for start, end in zip(starts, ends, strict=True)]
    columns, owners = np.concatenate(cells), np.repeat(range(len(rows)), list(map(len, cells)))
    value, documents, chosen = keyness.copy(), contexts.documents[rows], []
    for _ in range(min(EXAMPLES, len(rows))):
        richness = np.bincount(owners, value[columns], len(rows))
        at = int(np.argmax(merit * np.sqrt(richness + floor) * (1 + bonus.sum(axis=0))))
        chosen.append(int(rows[at]))
        value[cells[at]] *= 0.2
        bonus[bonus[:, at] > 0] = 0
        merit[documents == documents[at]] *= 0.3
        merit[at] = -1
    return chosen


def example_of(usage: Mapping[str, Any]) -> Example:
    """Return the sentence of a row of a table of usages, shortened if it is long."""
    target = usage["target"]
    text = _single_spaced(usage["left"]) + target
    start = len(text) - len(target)
    text += _single_spaced(usage["right"])
    gaps = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text)), len(text)]
    left = text[max(gap for gap in gaps if gap <= start) : start]
    right = text[start + len(target) : min(gap for gap in gaps if gap >= start + len(target))]
    if len(left) > _MAX_SIDE_LENGTH:
        left = "… " + left[-_MAX_SIDE_LENGTH:].split(" ", 1)[-1]
    if len(right) > _MAX_SIDE_LENGTH:
        right = right[:_MAX_SIDE_LENGTH].rsplit(" ", 1)[0] + " …"
    return Example(left, " ".join(target.split()), right.rstrip(), source(usage))


def _single_spaced(text: str) -> str:
    return text if text.isprintable() and "  " not in text else re.sub(r"\s+", " ", text)


def source(usage: Mapping[str, Any]) -> str:
    """Return the document and line that a row of a table of usages comes from."""
    name = usage.get("title") or usage["document"]
    return f"{name}, line {usage['line']}" if usage["line"] > 1 else str(name)
