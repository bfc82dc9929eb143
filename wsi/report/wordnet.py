"""Print rankings of WordNet senses, and tabulate their scores."""

from collections.abc import Iterable, Mapping, Sequence

from wsi.corpus.keys import Key
from wsi.corpus.sense_tagged import SenseTagged
from wsi.evaluation.wordnet_scores import (
    MIN_TAG_COUNT,
    Agreement,
    Counts,
    counts_in,
    scorable,
    score_as_tagger,
    score_dominance,
)
from wsi.report.tables import Table, percent
from wsi.report.terminal import console, print_indented
from wsi.text import counted, plain
from wsi.wordnet.lexicon import Lexicon
from wsi.wordnet.ranking import Ranking, Rankings, Shift

_VOTERS_SHOWN = 8
_POS_NAMES = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb"}


def print_rankings(rankings: Iterable[Ranking], *, briefly: bool) -> None:
    """Print each word's senses with their voters, or `briefly` one plain line for each sense."""
    terminal = console()
    for ranking in rankings:
        if briefly:  # Wrapping and colouring thousands of words takes longer than ranking them.
            print(repr(ranking))
            continue
        note = "" if ranking.has_evidence else ": no evidence from the text"
        print_indented(terminal, 0, (plain(ranking.word), "bold underline"), note)
        for sense in ranking.senses:
            key = (plain(sense.key), "bold")
            print_indented(terminal, 2, f"{sense.score:4.0%}  ", key, plain(f"  {sense.meaning}"))
            if voters := list(ranking.voters.get(sense.key, ()))[:_VOTERS_SHOWN]:
                print_indented(terminal, 8, (plain(f"votes: {', '.join(voters)}"), "cyan"))
        terminal.print()


def print_shifts(shifts: Sequence[Shift], compared: int, names: tuple[str, str]) -> None:
    """Print the words whose leading sense differs between the two corpora in `names`."""
    terminal = console()
    terminal.print(f"The leading sense differs for {len(shifts):,} of {counted(compared, 'word')}.")
    for shift in shifts:
        terminal.print()
        print_indented(terminal, 0, (plain(shift.word), "bold underline"))
        for name, sense in zip(names, (shift.first, shift.second), strict=True):
            print_indented(terminal, 2, (plain(name), "cyan"), plain(f"  {sense}"))


def dominance_table(systems: Mapping[str, Rankings], counts: Counts) -> Table:
    """Tabulate each system's `score_dominance`."""
    scores = {name: score_dominance(rankings, counts) for name, rankings in systems.items()}
    rows = [
        [name, percent(found.types), percent(found.tokens), f"{found.divergence:.3f}"]
        for name, found in scores.items()
    ]
    classes = {_POS_NAMES.get(word[-1], "word") for word in counts}
    words = counted(len(counts), f"polysemous {classes.pop() if len(classes) == 1 else 'word'}")
    title = f"{words} with {MIN_TAG_COUNT} tags or more"
    return Table(title, ["System", "Types", "Tokens", "Divergence"], rows)


def tagger_table(systems: Mapping[str, Rankings], text: SenseTagged, lexicon: Lexicon) -> Table:
    """Tabulate each system's `score_as_tagger`, overall and by part of speech."""
    parts = {"All": text.gold}
    for pos, name in _POS_NAMES.items():
        if words := {word: found for word, found in text.gold.words.items() if word[-1] == pos}:
            parts[f"{name.title()}s"] = Key(words)
    rows = [
        [name, *(percent(score_as_tagger(rankings, gold, lexicon)) for gold in parts.values())]
        for name, rankings in systems.items()
    ]
    title = f"{text.name}: {counted(len(text.gold), 'instance')} tagged with the leading sense"
    return Table(title, ["System", *parts], rows)


def text_tables(
    systems: Mapping[str, Rankings], text: SenseTagged, lexicon: Lexicon
) -> list[Table]:
    """Return the tables of `wsi rank --gold`."""
    counts = scorable(counts_in(text.gold, lexicon), lexicon)
    by_word = [dominance_table(systems, counts)] if counts else []
    return [*by_word, tagger_table(systems, text, lexicon)]


def print_agreement(found: Agreement) -> None:
    """Print the precision and recall of a run's senses, if WordNet has any of its words."""
    if found.words:
        console().print(
            f"By their keywords alone, as in Pantel and Lin (2002): precision of senses "
            f"{percent(found.precision)}, recall {percent(found.recall)}.",
            soft_wrap=True,
        )
