"""The table of jobs. The names in capitals are the inputs that `inputs.py` prepares."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """Python in a process of its own, of which only `timed` counts. `wsi` is imported."""

    timed: str
    before: str = ""


Step = str | Call  # A string is a command line, and counts from its process's start to its end.


@dataclass(frozen=True)
class Job:
    """Its steps' times are added up. A warm cache has INDEX's word space and thesaurus, and
    WordNet; it never has senses."""

    group: str
    name: str
    steps: tuple[Step, ...]
    warm: bool = True
    peer: Step | None = None
    workers: int = 0  # Of a cluster, whose address is ADDRESS.


def command(line: str, note: str = "", **more) -> Job:
    return Job("commands", f"`{line}`{note}", (line,), **more)


def call(timed: str, before: str = "", note: str = "", **more) -> Job:
    return Job("api", f"`{timed}`{note}", (Call(timed, before),), **more)


def pipeline(line: str) -> Job:
    return Job("pipelines", f"`{line}`", (f"pipelines/{line}",))


def on_cluster(workers: int) -> Job:
    steps = ("wsi index CORPUS", _WHOLE_VOCABULARY[0], "wsi tag all CORPUS -o parts")
    lines = tuple(f"{step} --scheduler ADDRESS" for step in steps)
    return Job(
        "cluster",
        f"Index, induce all and tag; Dask workers: {workers}",
        lines,
        False,
        workers=workers,
    )


_COLD = ", empty cache"
_WHOLE_VOCABULARY = (
    "wsi induce CORPUS --all --min-count 200 -o all",
    "wsi tag all CORPUS -o tags.parquet",
)
_PEER = "python -c 'from speed.peers import *; import sys; {}' CORPUS WORDS"
_COUNTING = _PEER.format("lsi_and_mixtures(Path(sys.argv[1]), [])")
_INDUCING = _PEER.format("lsi_and_mixtures(Path(sys.argv[1]), open(sys.argv[2]).read().split())")
_WORD2VEC = Call("train()", "from speed.peers import *; train = word2vec_training(INDEX)")

_CORPUS = "corpus = wsi.Corpus.open(INDEX)"
_WORDS = f"{_CORPUS}; words = WORDS.read_text().split()"
_RUN = "run = wsi.load(RUN)"
_GRAPH = f"{_CORPUS}; t = wsi.Thesaurus.of(corpus); graph = t.graph(numpy.arange(3000), 10)"
_SENSES = "lexicon = wsi.Lexicon.open(WORDNET); keys = list(lexicon.senses['key'][::500])"

JOBS = [
    command("wsi --help"),
    command("wsi cache"),
    command("wsi index CORPUS -o index", warm=False, peer=_COUNTING),
    command("wsi induce CORPUS --words-file WORDS", _COLD, warm=False, peer=_INDUCING),
    command("wsi induce INDEX -w state"),
    command("wsi induce INDEX --top 20"),
    command("wsi show RUN"),
    command("wsi show RUN state --concordance"),
    command("wsi tag RUN INDEX -o tags.parquet"),
    command("wsi report RUN"),
    command("wsi compare RUN --by id --cut 2500"),
    command("wsi edit RUN rename state.1 first"),
    command("wsi export RUN -o usages.csv"),
    command("wsi neighbours INDEX -w state", _COLD, warm=False),
    command("wsi graph GRAPHED"),
    command("wsi map RUN --wordnet WORDNET"),
    command("wsi rank INDEX --words-file WORDS --wordnet WORDNET"),
    command("wsi score KEY KEY"),
    command("wsi evaluate --corpus INDEX"),
    command("wsi disambiguate INDEX -w state.n --wordnet WORDNET -o tags.parquet"),
    call("wsi.Corpus.open(CORPUS)", note=_COLD, warm=False),
    call("wsi.Corpus.open(INDEX)"),
    call("wsi.WordSpace.of(corpus)", _CORPUS, _COLD, warm=False),
    call("wsi.Thesaurus.of(corpus)", _CORPUS, _COLD, warm=False),
    call("wsi.induce(corpus, words)", _WORDS),
    call("wsi.load(RUN).usages"),
    call("run.save('saved')", _RUN),
    call("run.tag(corpus)", f"{_CORPUS}; {_RUN}"),
    call("run.tag('The state of the art.')", _RUN),
    call("wsi.explore(run).html", _RUN),
    call("wsi.compare(run, 'id', cuts=[2500])", _RUN),
    call("wsi.export(run, 'usages.parquet')", _RUN),
    call("wsi.markov_clusters(graph)", f"import numpy; {_GRAPH}"),
    call("wsi.chinese_whispers(graph)", f"import numpy; {_GRAPH}"),
    call("wsi.Lexicon.open(WORDNET)"),
    call("wsi.Similarity(lexicon, 'wup')(keys, keys)", _SENSES),
    call("wsi.map_senses(run, wordnet=WORDNET)", _RUN),
    call("wsi.rank(corpus, words, wordnet=WORDNET)", _WORDS),
    call("wsi.score(KEY, KEY)"),
    call("wsi.evaluate(corpus=corpus)", _CORPUS),
    call("wsi.pseudoword_benchmark(corpus)", _CORPUS),
    call("wsi.find_usages(corpus, 'state')", _CORPUS),
    call("wsi.usage_vectors(corpus, 'state', wsi.SecondOrder())", _CORPUS),
    call("wsi.SenseInducer().fit(rows)", f"{_CORPUS}; rows = wsi.find_usages(corpus, 'state')"),
    call("run.at('fine')", _RUN),
    call("wsi.disambiguate(corpus, 'state.n', wordnet=WORDNET)", _CORPUS),
    pipeline("induce_senses.py INDEX -w state -w field"),
    pipeline("sense_change.py INDEX --by id --cut 2500 -w state -w field"),
    pipeline("map_to_wordnet.py INDEX -w state -w field --wordnet WORDNET"),
    pipeline("predominant_senses.py INDEX -w state -w field --wordnet WORDNET"),
    pipeline("compare_approaches.py --corpus INDEX --wordnet WORDNET"),
    pipeline("semeval2007.py --corpus INDEX"),
    pipeline("ablation.py --corpus INDEX"),
    pipeline("run_all.py INDEX -w state -w field"),
    Job(
        "vocabulary",
        "Induce all words seen 200 times, and tag",
        _WHOLE_VOCABULARY,
        False,
        _WORD2VEC,
    ),
    on_cluster(1),
    on_cluster(2),
]
