"""wsi map and wsi rank"""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import wsi
from wsi.cli import options
from wsi.cli.evaluate import Format, print_tables
from wsi.cli.options import Reader, with_reader
from wsi.errors import WsiError
from wsi.report.terminal import MANY_WORDS, print_entries, print_json, print_overview
from wsi.runtime.folders import check_replaceable

log = logging.getLogger("wsi")

_WORDS_TO_COMPARE = 1000

Prior = Annotated[
    bool, Option("--prior", help="Favour the senses that WordNet's own counts call frequent.")
]


def map_(
    run: options.Run,
    wordnet: options.WordNet = None,
    labels: Annotated[
        Path | None, Option(help="Sense keys to learn from: a key for the run's usages, or SemCor.")
    ] = None,
    background: Annotated[
        str | None, Option(metavar="CORPUS", help="A corpus for the word space, not the run's.")
    ] = None,
    prior: Prior = False,
    fields: options.Fields = None,
    as_json: options.Json = False,
) -> None:
    """Map a run's senses onto WordNet, and keep the mapping in the run."""
    from wsi.evaluation.wordnet_scores import agreement
    from wsi.inventory.storage import save_mapping
    from wsi.report.explorer import write_pages
    from wsi.report.wordnet import print_agreement

    inventory = wsi.load(run)
    check_replaceable(run, "run")
    lexicon = wsi.Lexicon.open(wordnet)
    mapped = wsi.map_senses(
        inventory, wordnet=lexicon, labels=labels, background=background, prior=prior
    )
    save_mapping(mapped, run)
    log.warning("Saved the mapping onto WordNet %s in %s", lexicon.version, run)
    write_pages(mapped, run, fields)
    found = agreement(mapped, wordnet=lexicon)
    if as_json:
        print_json(mapped.as_json() | {"agreement": asdict(found)})
    else:
        (print_overview if len(mapped) > MANY_WORDS else print_entries)(mapped.values())
        print_agreement(found)


@with_reader
def rank(
    sources: options.SourcesOrSample = None,
    words: options.Words = None,
    words_file: options.WordsFile = None,
    method: Annotated[
        str | None,
        Option(
            "--method",
            "-m",
            help="default, combined, mccarthy, lapata-keller, mohammad-hirst, induced, "
            "substitutes or lexicon.",
        ),
    ] = None,
    thesaurus: Annotated[
        Path | None, Option(metavar="TSV", help="Your own neighbours: word, neighbour, similarity.")
    ] = None,
    neighbours: Annotated[int, Option(min=1, help="How many neighbours vote.")] = 50,
    measure: Annotated[
        str, Option(help="The similarity: jcn, overlap, lin, res, path, lch or wup.")
    ] = "jcn",
    ic: Annotated[
        str | None, Option(help="Information content: corpus, counts, or a Pedersen table.")
    ] = None,
    prior: Prior = False,
    against: Annotated[
        str | None, Option(metavar="CORPUS", help="List the words whose leader differs there.")
    ] = None,
    gold: Annotated[
        Path | None, Option(help="Score the ranking on SemCor or on an all-words set.")
    ] = None,
    wordnet: options.WordNet = None,
    seed: options.Seed = 0,
    *,
    reader: Reader,
    as_json: options.Json = False,
) -> None:
    """Rank words' WordNet senses by how dominant they are in a corpus."""
    from wsi.corpus.sense_tagged import read_sense_tagged
    from wsi.evaluation.wordnet_scores import baselines, score_on_text
    from wsi.report import wordnet as report
    from wsi.wordnet import ranking

    named = [target.name for target in options.targets(words, words_file)]
    if against and (thesaurus or gold):
        raise WsiError("--against compares two corpora. Drop --thesaurus and --gold.")
    if gold and named:
        raise WsiError("--gold ranks the words of the tagged text. Drop -w and --words-file.")
    lexicon = wsi.Lexicon.open(wordnet)
    lexicon.require(reader.language or lexicon.language.code)

    def ranked(corpus: wsi.Corpus | None, listed: list[str] | None) -> ranking.Rankings:
        return ranking.rank(
            corpus,
            listed,
            method=method,
            thesaurus=thesaurus,
            neighbours=neighbours,
            measure=measure,
            ic=ic,
            prior=prior,
            wordnet=lexicon,
            seed=seed,
            jobs=reader.jobs,
        )

    corpus = reader.open(sources) if sources else None
    if against:
        corpus, other = corpus or reader.open(None), reader.open([against])
        named = named or ranking.ambiguous_words([corpus, other], lexicon, _WORDS_TO_COMPARE)
        shifts = ranked(corpus, named).shifts(ranked(other, named))
        if as_json:
            print_json({"compared": len(named), "shifts": list(map(asdict, shifts))})
        else:
            report.print_shifts(shifts, len(named), (corpus.name, other.name))
    elif gold:
        text = read_sense_tagged(gold)
        named = [word.replace("_", " ") for word in text.gold.words]
        rankings = ranked(corpus, named)
        systems = {rankings.settings["method"]: rankings} | baselines(named, lexicon)
        if as_json:
            scores = {name: score_on_text(each, text, lexicon) for name, each in systems.items()}
            print_json({"results": [{"method": m, "scores": s} for m, s in scores.items()]})
        else:
            print_tables(report.text_tables(systems, text, lexicon), Format.TERMINAL)
    else:
        rankings = ranked(corpus, named or None)
        if as_json:
            print_json(rankings.as_json())
        else:
            report.print_rankings(rankings.values(), briefly=len(rankings) > MANY_WORDS)
