"""Check a system's key against the gold key, and align their words, before scoring."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from wsi.corpus.keys import Answers, Key, split_word, word_of_sense
from wsi.corpus.text.language import fold
from wsi.errors import WsiError
from wsi.evaluation.hard_measures import first_listed, heaviest


@dataclass(frozen=True)
class Audit:
    """Counts of the instances in a system's key that need a note beside its scores."""

    missing: int
    """In the gold key, without a label in the system's."""
    extra: int
    """In the system's key, but in no part of the benchmark."""
    repeated: int
    """Listed more than once. Only the last line counts."""
    missing_for_mapping: int
    """In the benchmark's training part, without a label in the system's key."""
    heaviest_not_first: int
    """Whose first label, which SemEval-2010's measures read, is not the one with most weight."""


def audit(name: str, key: Key, gold: Key, training: Key) -> Audit:
    """Count missing, extra and repeated instances. Raises if the key is for other data."""
    answered = key.answered()
    scored, for_mapping = _shared_instances(answered, gold), _shared_instances(answered, training)
    extra = len(key) - _shared_instances(key, gold) - _shared_instances(key, training)
    if not scored or (extra > len(key) / 2 and scored < len(gold) / 2):
        raise WsiError(
            f"{name} seems to be for another data set: it labels {scored} of the {len(gold)} gold "
            f"instances. It begins with {_first(key)}, and the gold key with {_first(gold)}. "
            "Give the gold key or benchmark that it was made for."
        )
    unordered = sum(
        len(answer) > 1 and heaviest(answer) != first_listed(answer)
        for word, instances in gold.words.items()
        for answer in filter(None, map(key.words.get(word, {}).get, instances))
    )
    return Audit(len(gold) - scored, extra, key.repeated, len(training) - for_mapping, unordered)


def aligned(name: str, key: Key, gold: Key, training: Key) -> Key:
    """Return the key with each instance filed under the word that the gold key has for it."""
    if key.names_words and gold.names_words:
        return _match_spelling(key, gold)
    owners: dict[str, str] = {}
    for word, answers in [*gold.words.items(), *training.words.items()]:
        for instance in answers:
            if owners.setdefault(instance, word) != word:
                raise WsiError(
                    f"{name} names no words, but the gold key has the id {instance} for both "
                    f"{owners[instance]} and {word}. Begin each line with its word."
                )
    found = _refile(key, lambda word, instance: owners.get(instance, word))
    _check_lemmas(name, found, gold)
    return found


def _refile(key: Key, new_word: Callable[[str, str], str]) -> Key:
    """Move each instance to `new_word(word, id)`, and count those that then collide."""
    words: dict[str, dict] = {}
    for word, answers in key.words.items():
        for instance, answer in answers.items():
            words.setdefault(new_word(word, instance), {})[instance] = answer
    return Key(words, key.repeated + len(key) - sum(map(len, words.values())))


def _check_lemmas(name: str, key: Key, gold: Key) -> None:
    """Refuse a key for another all-words set. Such sets share ids, so compare the lemmas."""
    pairs = [
        (instance, ours, theirs)
        for word, truths in gold.words.items()
        for instance, answer in key.words.get(word, {}).items()
        if answer and instance in truths
        if (ours := word_of_sense(answer[0][0]))
        if (theirs := word_of_sense(truths[instance][0][0]))
    ]
    others = [pair for pair in pairs if split_word(pair[1])[0] != split_word(pair[2])[0]]
    if 2 * len(others) > len(pairs):
        instance, ours, theirs = others[0]
        raise WsiError(
            f"{name} seems to be for another data set: it has a sense of {ours} for {instance}, "
            f"which is {theirs} in the gold key. Give the gold key that it was made for."
        )


def _match_spelling(key: Key, gold: Key) -> Key:
    """Respell the key's words as in the gold key: `Art`, `art-n` and `art` all mean `art.n`."""
    if key.words.keys() <= gold.words.keys():
        return key
    by_lemma: dict[str, list[str]] = {}
    for word in gold.words:
        by_lemma.setdefault(fold(split_word(word)[0]), []).append(word)
    spellings = {w: by_lemma.get(fold(split_word(w)[0]), []) for w in {*key.words} - {*gold.words}}
    return _refile(
        key,
        lambda word, id_: next((w for w in spellings.get(word, ()) if id_ in gold.words[w]), word),
    )


def names_senses(key: Key, gold: Key) -> bool:
    """Whether most answers are senses of the gold key, not clusters."""
    if has_sense_keys(key) and has_sense_keys(gold):  # A wrong sense need not be in the gold key.
        return True
    balance = 0
    for word, truths in gold.words.items():
        senses = {label for truth in set(truths.values()) for label, _ in truth}
        answers: Answers = key.words.get(word, {})
        for answer in filter(None, map(answers.get, truths)):
            balance += 1 if answer[0][0] in senses else -1
    return balance > 0


def has_sense_keys(key: Key) -> bool:
    """Whether most answers are WordNet sense keys."""
    labels = Counter(a[0][0] for answers in key.words.values() for a in answers.values() if a)
    return 2 * sum(n for label, n in labels.items() if word_of_sense(label)) > labels.total()


def _shared_instances(key: Key, other: Key) -> int:
    shared = key.words.keys() & other.words.keys()
    return sum(len(key.words[word].keys() & other.words[word].keys()) for word in shared)


def _first(key: Key) -> str:
    rows = (f"{word} {instance}" for word, answers in key.words.items() for instance in answers)
    return repr(next(rows, ""))
