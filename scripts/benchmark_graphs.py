"""Time the graph clusterers beside their peers, the thesaurus, and each method for a word.

    python scripts/benchmark_graphs.py clusterers CORPUS
    python scripts/benchmark_graphs.py thesaurus CORPUS
    python scripts/benchmark_graphs.py methods CORPUS

The peers are the packages markov_clustering and chinese-whispers, and the program mcl. Every
clusterer runs on one core, and is timed in CPU seconds. Unix only.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import networkx
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import wsi
from wsi.clustering.graphs import chinese_whispers, markov_clusters
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.search import find
from wsi.corpus.usages import Usages
from wsi.induction.contract import Task
from wsi.induction.fitting import SAMPLE, fit_word
from wsi.induction.methods import METHODS
from wsi.vectors.space import LazySpace
from wsi.vectors.thesaurus import Thesaurus

LOCAL_GRAPHS, LOCAL_NODES, LARGE_NODES, EDGES = 20, 200, 10_000, 20
WORDS, FREQUENT = 100, 200


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work, inputs):
    start = cpu_seconds()
    results = [work(item) for item in inputs]
    return cpu_seconds() - start, results


def neighbour_graphs(corpus):
    """The graphs among some words' 200 neighbours, and the graph of the most frequent words."""
    thesaurus = Thesaurus.of(corpus)
    words = thesaurus.words[100 : 100 + 50 * LOCAL_GRAPHS : 50]
    local = [[thesaurus.row(w) for w, _ in thesaurus.neighbours(x, LOCAL_NODES)] for x in words]
    large = np.arange(min(LARGE_NODES, len(thesaurus.words)))
    graphs = [thesaurus.graph(np.array(rows), EDGES) for rows in local]
    return {
        f"{len(local)} of {LOCAL_NODES} nodes": graphs,
        f"1 of {len(large):,} nodes": [thesaurus.graph(large, EDGES)],
    }


def python_mcl(matrix):
    """It gets the loops that ours and mcl add, and the older matrix type that it needs."""
    import markov_clustering

    looped = sparse.csr_matrix(matrix + sparse.diags_array(matrix.max(axis=1).toarray() + 1e-9))
    given = looped.toarray() if matrix.shape[0] <= LOCAL_NODES else looped  # Whichever is faster.
    return markov_clustering.get_clusters(markov_clustering.run_mcl(given, loop_value=0))


def mcl_input(matrix, folder):
    """The graph in mcl's binary format, so that parsing text is not counted against it."""
    text, binary = (Path(tempfile.mkdtemp(dir=folder), name) for name in ("text", "binary"))
    size = matrix.shape[0]
    rows = (matrix[[row]] for row in range(size))
    cells = (" ".join(f"{c}:{w}" for c, w in zip(r.indices, r.data, strict=True)) for r in rows)
    body = "".join(f"{row} {line} $\n" for row, line in enumerate(cells))
    header = f"(mclheader\nmcltype matrix\ndimensions {size}x{size}\n)\n"
    text.write_text(f"{header}(mclmatrix\nbegin\n{body})\n")
    subprocess.run(["mcx", "convert", text, binary], check=True, capture_output=True)
    return binary


def c_mcl(file):
    command = ["mcl", file, "-I", "2", "-V", "all", "-o", "-"]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    lines = output.rpartition("begin")[2].split("$")[:-1]
    return [list(map(int, line.split()[1:])) for line in lines]


def python_whispers(graph):
    import chinese_whispers as peer

    return list(peer.aggregate_clusters(peer.chinese_whispers(graph, seed=0)).values())


def labels(clusters, size):
    found = np.arange(size) + size
    for number, cluster in enumerate(clusters):
        found[list(cluster)] = number
    return found


def compare(title, ours, our_inputs, peer, peer_inputs, size):
    ours(our_inputs[0])  # Compiling and importing are not timed.
    if size <= LOCAL_NODES:
        peer(peer_inputs[0])
    our_time, found = timed(ours, our_inputs)
    peer_time, expected = timed(peer, peer_inputs)
    pairs = zip(found, expected, strict=True)
    agreement = np.mean([adjusted_rand_score(labels(a, size), labels(b, size)) for a, b in pairs])
    figures = f"{our_time:.3f} | {peer_time:.3f} | {peer_time / our_time:.1f}x | {agreement:.3f}"
    print(f"| {title} | {figures} |", flush=True)


def clusterers(source):
    print("| Graphs | Peer | Ours, s | Peer, s | Ratio | ARI |\n|---|---|---|---|---|---|")
    mcl = partial(markov_clusters, jobs=1)
    for name, arrays in neighbour_graphs(wsi.Corpus.open(source)).items():
        graphs = [networkx.from_scipy_sparse_array(array) for array in arrays]
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            for peer, *contest in [
                ("markov_clustering", mcl, arrays, python_mcl, arrays),
                ("mcl", mcl, arrays, c_mcl, [mcl_input(array, folder) for array in arrays]),
                ("chinese-whispers", chinese_whispers, arrays, python_whispers, graphs),
                ("the same, ours from networkx", chinese_whispers, graphs, python_whispers, graphs),
            ]:
                compare(f"{name} | {peer}", *contest, arrays[0].shape[0])


def thesaurus(source):
    def measured(step, work):
        wall, (cpu, [result]) = time.perf_counter(), timed(work, [None])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        wall = time.perf_counter() - wall
        print(f"{step}: {wall:.1f} s, {cpu:.1f} CPU s, peak so far {peak:.2f} GB", flush=True)
        return result

    with tempfile.TemporaryDirectory() as cache:
        os.environ["WSI_CACHE"] = cache
        corpus = measured("indexing", lambda _: wsi.Corpus.open(source))
        built = measured("thesaurus", lambda _: Thesaurus.of(corpus))
        print(f"{len(built.words):,} words from {corpus.tokens:,} tokens")


def methods(source):
    """An even spread of the frequent words, once all that they share has been built."""
    corpus = wsi.Corpus.open(source)
    vocabulary = corpus.vocabulary
    rows = np.flatnonzero((vocabulary.kinds == CONTENT) & (vocabulary.counts >= FREQUENT))
    targets = list(
        map(wsi.Target, vocabulary.words["word"].gather(rows[:: len(rows) // WORDS + 1]))
    )
    found = [matches for matches in zip(targets, find(corpus, targets), strict=True) if matches[1]]
    task = Task(space=LazySpace(corpus, corpus, wsi.SpaceSettings(), 1), background=corpus, jobs=1)

    def fresh():
        return [Usages(corpus, t.name, m.first, m.last).sample(SAMPLE, 0) for t, m in found]

    def encode(pair):
        fit, usages = pair
        return fit.tree.encoder.encode(usages, task.space)

    count, total = len(found), sum(map(len, fresh()))
    print(f"{count} words, {total:,} usages\n")
    print("| Method | Fit, ms a word | Encode, ms a call | Encode, µs a usage |\n|---|---|---|---|")
    for name, method in METHODS.items():
        if not hasattr(method, "model_usages"):
            fit = partial(fit_word, method, task=task)
            with threadpool_limits(1):
                timed(fit, fresh()[:3])
                fitting, fits = timed(fit, fresh())
                calls, _ = timed(encode, zip(fits, [usages[:1] for usages in fresh()], strict=True))
                encoding, _ = timed(encode, zip(fits, fresh(), strict=True))
            figures = f"{1e3 * fitting / count:.1f} | {1e3 * calls / count:.2f}"
            print(f"| {name} | {figures} | {1e6 * (encoding - calls) / total:.1f} |", flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (clusterers, thesaurus, methods)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("corpus")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.corpus)
