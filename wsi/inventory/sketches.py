"""Word sketches (Kilgarriff et al. 2004): the words in a grammatical relation to a target.

Relations come from the parse where there is one, and else from English tags and word order.
Without either, they are the nearest content words before and after the target.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wsi.corpus.index.corpus import Corpus
from wsi.corpus.index.vocabulary import CONTENT, FUNCTION, NUMBER, Vocabulary
from wsi.corpus.usages import REACH, Usages
from wsi.inventory.entry import RELATIONS
from wsi.vectors.encoders import once

_REACH = 6  # Tokens on each side within which a relation is sought.
_PER_SENSE, _PER_RELATION = 8, 4
_MIN_DOCUMENTS, _LARGE_SENSE = 3, 50  # A smaller sense's patterns need one document fewer.
_WORDINGS_COMPARED = 60
_TYPICAL_SHARE = 0.15  # Of a sense's usages. A preposition or particle needs so many.

# A token's role is one of these bits. `_WORD` is a content word of unknown class.
_NOUN, _VERB, _ADJECTIVE, _ADVERB, _WORD, _DETERMINER, _PREPOSITION = (1 << n for n in range(7))
_PARTICLE, _BE, _AUXILIARY, _OF, _FUNCTION_WORD, _HYPHEN, _SIGN = (1 << n for n in range(7, 14))
_CONTENT_WORD = _NOUN | _VERB | _ADJECTIVE | _ADVERB | _WORD
_ENGLISH_ROLES = {
    _DETERMINER: "a an the this these those my your his her its our their some any no each every "
    "another other such many several all both own one two three",
    _PREPOSITION: "about across against along among around at between by for from in into on "
    "onto over through to toward towards under upon with within without",
    _PREPOSITION | _OF: "of",
    _PARTICLE: "up out down off away apart aside",
    _BE: "be",
    _AUXILIARY: "have do will would can could may might must shall should not also then often",
}
# Dependency labels of Universal Dependencies, and of spaCy's English and German models.
_DEPENDENCIES = {
    ("modifier", "modifies"): "amod compound advmod nn nk",
    ("object", "object of"): "obj dobj nsubjpass nsubj:pass oa",
    ("subject", "subject of"): "nsubj sb",
    ("complement", "complement of"): "nmod obl obl:arg ag",
    ("particle", ""): "prt compound:prt svp",
    ("preposition", ""): "prep case",
}
# How much a wording gains if the target, and if the other word, is in its dictionary form. A verb
# keeps its inflection after its subject.
_BONUSES = {"object": (15, 1), "object of": (1, 15), "complement": (8, 0), "modifies": (4, 4)}
_BONUSES |= {"subject": (0, 0), "subject of": (0, 0), "preposition": (1, 0)}
_BASE_FORM_BONUS = np.array([_BONUSES.get(relation, (8, 0)) for relation in RELATIONS]).T
_BREVITY = np.array([1, 1, 0.7, 0.1, 0.01, 0.001, 0.0001])  # By the distance between the words.
_HASH_FACTORS = np.random.default_rng(0).integers(2**62, size=2 * _REACH + 1)

# A relation, the usages that have it, and the other word's offset from the target in each.
_Rule = tuple[str, np.ndarray, np.ndarray | int]


@dataclass(frozen=True)
class Collocation:
    """A relation and a word that are typical of a sense."""

    relation: str
    word: int  # A row of `vocabulary.words`.
    text: str  # The two words' most quotable wording in the corpus.
    side: int  # -1 if the word comes before the target there, and 1 if after.
    rows: np.ndarray  # The sense's usages that have it.
    weight: float  # Their number, with those that share a document counted for less.
    dice: float
    exclusiveness: float  # From 0 to 1; a half if the word's other usages have it as often.


@dataclass(frozen=True)
class Sketch:
    """The links of some usages to other words. Each array has an entry for each link."""

    rows: np.ndarray  # The usage.
    features: np.ndarray  # The relation and the word, as an index into the last two arrays.
    offsets: np.ndarray  # The word's place, counted from the target.
    wordings: np.ndarray  # A hash of the tokens from the target to the word.
    quotability: np.ndarray  # High for a short wording in the dictionary form.
    opens_document: np.ndarray  # Whether it is the feature's first link in its document.
    relations: np.ndarray  # For each feature, an index into `RELATIONS`,
    words: np.ndarray  # and a row of `vocabulary.words`.

    @classmethod
    def of(cls, usages: Usages, documents: np.ndarray) -> "Sketch":
        """Find the links of some usages, given each one's document."""
        near, vocabulary = _Neighbours(usages), usages.corpus.vocabulary
        parts = []
        for relation, holds, offset in _rules(near):
            own = np.flatnonzero(holds)
            at = np.full(len(own), offset) if isinstance(offset, int) else offset[own]
            parts.append((own, np.full(len(own), RELATIONS.index(relation)), at))
        rows, relations, offsets = map(np.concatenate, zip(*parts, strict=True))
        types, size = near.types[_REACH + offsets, rows], len(vocabulary.words)
        # "In a cell" and "cell in" are two patterns.
        is_governed = (relations == RELATIONS.index("preposition")) & (offsets < 0)
        keys = 2 * (relations * size + vocabulary.word_of_type[types]) + is_governed
        order = np.argsort(keys * len(usages) + rows)
        rows, relations, offsets, types, keys = (
            column[order] for column in (rows, relations, offsets, types, keys)
        )
        opens_feature = _differs_from_previous(keys)
        return cls(
            rows,
            np.cumsum(opens_feature) - 1,
            offsets,
            near.hashes(rows, np.minimum(offsets, 0), np.maximum(offsets, 0)),
            _quotability(near, rows, relations, offsets, types),
            opens_feature | _differs_from_previous(documents[rows]),
            *np.divmod(keys[opens_feature] // 2, size),
        )

    def collocations(
        self, usages: Usages, labels: np.ndarray, is_counted: np.ndarray, senses: int
    ) -> list[list[Collocation]]:
        """Return each sense's best collocations, by their Dice coefficient times their count.

        Dice alone, as in logDice (Rychlý 2008), would favour rare words in a small sense.
        """
        vocabulary, size = usages.corpus.vocabulary, len(self.words)
        links = np.flatnonzero(labels[self.rows] >= 0)
        pairs = labels[self.rows[links]] * size + self.features[links]
        counts = np.bincount(pairs, minlength=senses * size)
        spread = np.bincount(pairs, self.opens_document[links], senses * size)
        frequent = np.flatnonzero(spread >= _MIN_DOCUMENTS - 1)
        (sense, feature), count = np.divmod(frequent, max(size, 1)), counts[frequent]
        members = np.bincount(labels[labels >= 0], minlength=senses)[sense]
        weight, word = np.sqrt(count * spread[frequent]), self.words[feature]
        # One usage of a sample stands for several in the corpus.
        own = usages.own_word[0]
        scale = max(vocabulary.counts[own] / len(usages), 1) if own >= 0 else 1
        frequency = vocabulary.counts[word]
        dice = 2 * np.minimum(scale * weight, frequency) / (scale * members + frequency)
        elsewhere = np.bincount(self.features, is_counted[self.rows], size)[feature] - count
        rate, others = count / members, np.maximum(is_counted.sum() - members, 1)
        exclusiveness = rate / (rate + elsewhere / others)
        score = weight * dice * exclusiveness
        score[spread[frequent] + (members < _LARGE_SENSE) < _MIN_DOCUMENTS] = 0
        is_function = vocabulary.kinds[word] != CONTENT
        score[is_function] = np.where(rate >= _TYPICAL_SHARE, score, 0)[is_function]

        chosen = _best_of_each(sense, self.relations[feature], score, is_function)
        order = np.argsort(pairs, kind="stable")
        starts = np.searchsorted(pairs[order], frequent[chosen])
        groups = [links[order[s : s + n]] for s, n in zip(starts, count[chosen], strict=True)]
        quoted = np.array([self._most_quotable(group) for group in groups], int)
        rows, offsets = self.rows[quoted], self.offsets[quoted]
        texts = _texts(usages, rows, np.minimum(offsets, 0), np.maximum(offsets, 0))
        found: list[list[Collocation]] = [[] for _ in range(senses)]
        for at, group, text, offset in zip(chosen, groups, texts, offsets.tolist(), strict=True):
            found[sense[at]].append(
                Collocation(
                    RELATIONS[self.relations[feature[at]]],
                    int(word[at]),
                    text,
                    1 if offset > 0 else -1,
                    self.rows[group],
                    *(float(measure[at]) for measure in (weight, dice, exclusiveness)),
                )
            )
        return found

    def _most_quotable(self, links: np.ndarray) -> int:
        """Return a link whose wording has the most quotability in all."""
        links = links[:: len(links) // _WORDINGS_COMPARED + 1]
        wordings, totals = self.wordings[links].tolist(), dict[int, float]()
        for wording, quotability in zip(wordings, self.quotability[links].tolist(), strict=True):
            totals[wording] = totals.get(wording, 0) + quotability
        return int(links[wordings.index(max(totals, key=totals.__getitem__))])


def _quotability(
    near: "_Neighbours",
    rows: np.ndarray,
    relations: np.ndarray,
    offsets: np.ndarray,
    types: np.ndarray,
) -> np.ndarray:
    """Score links' wordings: *break a law* above *broke two old laws* and *laws were broken*."""
    is_base = _is_base_form(near.usages.corpus.vocabulary)
    own, other = (_BASE_FORM_BONUS[:, relations]) * is_base[[near.types[_REACH, rows], types]]
    is_passive = (relations == RELATIONS.index("object")) & (offsets < 0)
    return np.asarray((1 + own) * (1 + other) * _BREVITY[np.abs(offsets)] / (1 + 9 * is_passive))


def _best_of_each(
    senses: np.ndarray, relations: np.ndarray, scores: np.ndarray, is_function: np.ndarray
) -> list[int]:
    """Return the best few of each sense and relation. Function words are kept besides, last."""
    order = np.lexsort((-scores, is_function, senses))
    chosen, taken = [], dict[tuple[int, int], int]()
    order = order[scores[order] > 0]
    columns = (column[order].tolist() for column in (senses, relations, is_function))
    for at, sense, relation, is_extra in zip(order.tolist(), *columns, strict=True):
        in_relation, in_sense = taken.get((sense, relation), 0), taken.get((sense, -1), 0)
        if in_relation < _PER_RELATION and (in_sense < _PER_SENSE or is_extra):
            taken[sense, relation], taken[sense, -1] = in_relation + 1, in_sense + 1
            chosen.append(at)
    return chosen


def full_names(usages: Usages, documents: np.ndarray, most: int) -> list[tuple[str, float]]:
    """Return the commonest names that these usages are part of, each with its share.

    A name is a run of capitalised words, perhaps joined by *of*.
    In the ranking, usages in the same document count for less.
    """
    near = _Neighbours(usages)
    is_part = is_capitalised(usages.corpus.vocabulary)[near.types] & (
        near.roles & _CONTENT_WORD > 0
    )
    is_part[_REACH] = True
    is_part[1:-1] |= (near.roles[1:-1] & (_OF | _HYPHEN) > 0) & is_part[:-2] & is_part[2:]
    low, high = (
        side * np.logical_and.accumulate(is_part[_REACH + side :: side]).sum(axis=0)
        for side in (-1, 1)
    )
    names = near.hashes(np.arange(len(usages)), low, high)
    _, first, name, counts = np.unique(
        names, return_index=True, return_inverse=True, return_counts=True
    )
    _, pair, in_document = np.unique(names + documents, return_inverse=True, return_counts=True)
    best = np.argsort(-np.bincount(name, in_document[pair] ** -0.5), kind="stable")[:most]
    rows, shares = first[best], (counts[best] / len(usages)).tolist()
    return list(zip(_texts(usages, rows, low[rows], high[rows]), shares, strict=True))


def is_capitalised(vocabulary: Vocabulary) -> np.ndarray:
    """Whether each type starts with a capital letter."""
    form = vocabulary.types["form"]
    return once(vocabulary, "capitalised", lambda: form.str.contains(r"^\p{Lu}").to_numpy())


def _is_base_form(vocabulary: Vocabulary) -> np.ndarray:
    types = vocabulary.types
    return once(vocabulary, "form is lemma", lambda: (types["form"] == types["lemma"]).to_numpy())


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.diff(values, prepend=-1) != 0)


def _texts(usages: Usages, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[str]:
    """Return the corpus's text between two offsets from each of these usages."""
    corpus, text = usages.corpus, usages.corpus.arrays["text"].data
    starts, ends = corpus.starts(usages.first[rows] + low), corpus.ends(usages.last[rows] + high)
    return [
        " ".join(str(text[start:end], "utf-8", "replace").split())
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]


def _roles(corpus: Corpus) -> np.ndarray:
    """Return the role of each type."""
    vocabulary = corpus.vocabulary
    roles = np.full(len(vocabulary.words), _SIGN, np.uint16)
    for kind, role in ((CONTENT, _WORD), (FUNCTION, _FUNCTION_WORD), (NUMBER, _DETERMINER)):
        roles[vocabulary.kinds == kind] = role
    listed = {_HYPHEN: "-"} | (_ENGLISH_ROLES if corpus.language.code == "en" else {})
    role_of = {word: role for role, words in listed.items() for word in words.split()}
    rows = vocabulary.words["word"].is_in(list(role_of)).arg_true()
    roles[rows.to_numpy()] = [role_of[word] for word in vocabulary.words["word"][rows]]
    roles = roles[vocabulary.word_of_type]
    by_class = pl.col("pos").replace_strict(
        list("nvar"), [_NOUN, _VERB, _ADJECTIVE, _ADVERB], default=_WORD, return_dtype=pl.UInt16
    )
    return np.where(roles == _WORD, vocabulary.types.select(by_class).to_numpy()[:, 0], roles)


@dataclass(frozen=True)
class _Neighbours:
    """The tokens around some usages. Arrays have a row for each offset and a column a usage."""

    usages: Usages

    @cached_property
    def tokens(self) -> np.ndarray:
        usages, steps = self.usages, np.arange(1, _REACH + 1)[:, None]
        return np.vstack([usages.first - steps[::-1], usages.heads, usages.last + steps])

    @cached_property
    def types(self) -> np.ndarray:
        return np.asarray(self.usages.corpus.arrays["tokens"].take(self.tokens, mode="clip"))

    @cached_property
    def roles(self) -> np.ndarray:
        """Each token's role. Beyond the sentence, all are signs."""
        corpus = self.usages.corpus
        roles = once(corpus.vocabulary, "roles", lambda: _roles(corpus)).take(self.types)
        inside = self.usages.in_sentence[:, REACH - _REACH : REACH + _REACH].T
        roles[:_REACH][~inside[:_REACH]] = roles[_REACH + 1 :][~inside[_REACH:]] = _SIGN
        return roles

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.arange(len(self.usages))

    def has(self, offset: np.ndarray | int, roles: int) -> np.ndarray:
        """Whether the token at an offset, which may differ by usage, has one of these roles."""
        if isinstance(offset, int):
            return np.asarray(self.roles[_REACH + offset] & roles > 0)
        cells = (_REACH + offset) * len(offset) + self._columns
        return np.asarray(
            (self.roles.take(cells, mode="clip") & roles > 0) & (abs(offset) <= _REACH)
        )

    def skip(self, offset: np.ndarray | int, step: int, roles: int, most: int) -> np.ndarray:
        """Go from an offset in steps of 1 or -1, past up to `most` tokens with these roles."""
        offsets = offset + step * self.has(offset, roles).astype(np.int64)
        for _ in range(most - 1):
            offsets += step * self.has(offsets, roles)
        return np.asarray(offsets)

    def noun_after(self, start: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Return whether a noun phrase starts at an offset, and the offset of its head."""
        noun = self.skip(start, 1, _DETERMINER | _ADJECTIVE, 3)
        end = self.skip(noun, 1, _NOUN, 3)
        return (end > noun) & ~self.has(end, _HYPHEN), end - 1

    def hashes(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Hash the types between two offsets, for each of these usages."""
        sums = np.zeros((len(self.types) + 1, len(self.usages)), np.int64)
        for place, types in enumerate(self.types):
            sums[place + 1] = sums[place] + (types + 1) * _HASH_FACTORS[place]
        return np.asarray(sums[_REACH + high + 1, rows] - sums[_REACH + low, rows])


def _rules(near: _Neighbours) -> Iterator[_Rule]:
    """Yield each usage's links from the best analysis that it has."""
    usages, corpus = near.usages, near.usages.corpus
    is_parsed = np.zeros(len(usages), bool)
    if corpus.is_parsed:
        is_parsed = corpus.arrays["relations"][usages.heads] > 0
        yield from _parse_rules(near)
    is_english = corpus.language.code == "en"
    is_tagged = near.has(0, _CONTENT_WORD & ~_WORD) & is_english
    # English models of spaCy hang a complement on its preposition, two links from the target.
    has_complements = "pobj" not in corpus.relation_names
    for relation, holds, offset in _english_rules(near) if is_english else ():
        is_missing = relation.startswith("complement") and not has_complements
        yield relation, holds & (~is_parsed | is_missing), offset
    for relation, side in (("before", -1), ("after", 1)):
        at = near.skip(side, side, ~(_CONTENT_WORD | _SIGN) & 0xFFFF, 2)
        yield relation, near.has(at, _CONTENT_WORD) & ~is_parsed & ~is_tagged, at


def _parse_rules(near: _Neighbours) -> Iterator[_Rule]:
    corpus, tokens = near.usages.corpus, near.tokens
    labels = corpus.arrays["relations"].take(tokens, mode="clip")
    governors = tokens + corpus.arrays["heads"].take(tokens, mode="clip")
    depends, governs = governors == tokens[_REACH], tokens == governors[_REACH]
    depends[_REACH] = governs[_REACH] = False
    is_content, is_word = near.roles & _CONTENT_WORD > 0, near.roles & (_SIGN | _HYPHEN) == 0
    for (downward, upward), names in _DEPENDENCIES.items():
        has_label = np.isin(corpus.relation_names, names.split())[labels]
        dependents = depends & has_label & (is_content if upward else is_word)
        for place in np.flatnonzero(dependents.any(axis=1)).tolist():
            yield downward, dependents[place], place - _REACH
        if upward:
            head = governs & is_content & has_label[_REACH]
            yield upward, head.any(axis=0), head.argmax(axis=0) - _REACH


def _english_rules(near: _Neighbours) -> Iterator[_Rule]:
    has, skip = near.has, near.skip
    noun, verb, adjective, adverb = (has(0, r) for r in (_NOUN, _VERB, _ADJECTIVE, _ADVERB))
    is_head = noun & ~has(1, _NOUN | _HYPHEN)
    is_before_whole, is_after_whole = ~has(-2, _HYPHEN), ~has(2, _HYPHEN)
    yield "modifier", noun & has(-1, _NOUN | _ADJECTIVE) & is_before_whole, -1
    yield "modifier", (verb | adjective) & has(-1, _ADVERB) & is_before_whole, -1
    yield "modifier", verb & has(1, _ADVERB) & is_after_whole, 1
    yield "modifies", (noun | adjective) & has(1, _NOUN) & is_after_whole & ~has(-1, _HYPHEN), 1
    yield "modifies", adverb & has(1, _VERB | _ADJECTIVE), 1
    yield "modifies", adverb & has(-1, _VERB), -1
    yield "particle", verb & has(1, _PARTICLE), 1

    follows = skip(1, 1, _PARTICLE, 1)
    has_preposition = (is_head | verb | adjective) & has(follows, _PREPOSITION)
    yield "preposition", has_preposition, follows
    is_there, head = near.noun_after(follows + 1)
    yield "complement", has_preposition & is_there, head

    if noun.any():
        governor = skip(skip(-1, -1, _NOUN | _ADJECTIVE, 2), -1, _DETERMINER, 2)
        is_object, is_complement = (is_head & has(governor, r) for r in (_VERB, _PREPOSITION))
        yield "object of", is_object & ~has(governor - 1, _DETERMINER | _HYPHEN), governor
        yield "preposition", is_complement & ~has(governor, _OF), governor
        is_complement &= has(governor - 1, _VERB) | (has(governor, _OF) & has(governor - 1, _NOUN))
        yield "complement of", is_complement, governor - 1
        predicate = skip(1, 1, _AUXILIARY | _ADVERB, 2)
        is_free = is_head & ~has(governor, _VERB | _PREPOSITION)
        yield "subject of", is_free & has(predicate, _VERB), predicate

    if (verb | adjective).any():
        auxiliary = skip(-1, -1, _AUXILIARY | _ADVERB, 2)
        follows_be = has(auxiliary, _BE)
        subject = skip(auxiliary, -1, _BE | _AUXILIARY, 2)
        is_there, head = near.noun_after(follows)
        yield "object", verb & is_there & ~has(-1, _HYPHEN), head
        is_passive = verb & follows_be & ~is_there
        yield "object", is_passive & has(subject, _NOUN), subject
        is_active = (verb & ~is_passive) | (adjective & follows_be & ~has(1, _NOUN | _HYPHEN))
        yield "subject", is_active & has(subject, _NOUN), subject
