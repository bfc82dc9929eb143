"""What a user would write with gensim and scikit-learn."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

SAMPLE, WINDOW = 2000, 25


def texts(corpus: Path) -> Iterator[str]:
    import pyarrow.parquet

    for file in sorted(corpus.glob("*.parquet")) or [corpus]:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(512, columns=["text"]):
            yield from batch["text"].to_pylist()


def lsi_and_mixtures(corpus: Path, words: list[str]) -> None:
    """One pass makes the dictionary and gathers contexts. LSI sees only each word's own sample,
    which is much faster than a space of the whole corpus."""
    from gensim.corpora import Dictionary
    from gensim.matutils import corpus2dense
    from gensim.models import LsiModel, TfidfModel
    from gensim.utils import simple_preprocess
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import normalize

    dictionary = Dictionary()
    contexts: dict[str, list[list[str]]] = {word: [] for word in words}
    for text in texts(corpus):
        tokens = simple_preprocess(text)
        dictionary.doc2bow(tokens, allow_update=True)
        for at, token in enumerate(tokens if words else ()):
            if token in contexts:
                contexts[token].append(
                    tokens[max(at - WINDOW, 0) : at] + tokens[at + 1 : at + WINDOW]
                )
    if not words:
        return
    dictionary.filter_extremes(no_below=5, no_above=0.5, keep_n=50_000)
    weights = TfidfModel(dictionary=dictionary)
    for found in filter(lambda found: len(found) > 10, contexts.values()):
        sample = random.Random(0).sample(found, min(SAMPLE, len(found)))
        bags = [weights[dictionary.doc2bow(context)] for context in sample]
        lsi = LsiModel(bags, id2word=dictionary, num_topics=100, random_seed=0)
        vectors = normalize(corpus2dense(lsi[bags], 100).T.astype(float))
        mixtures = [GaussianMixture(k, covariance_type="diag", random_state=0) for k in range(1, 7)]
        min((m.fit(vectors) for m in mixtures), key=lambda m: m.bic(vectors)).predict(vectors)


def word2vec_training(index: Path) -> Callable[[], object]:
    """Word2Vec with its defaults on the words of an index, with all done but the training."""
    import numpy as np
    from gensim.models import Word2Vec

    import wsi
    from wsi.corpus.index.vocabulary import PUNCTUATION

    corpus = wsi.Corpus.open(index)
    words = np.array(corpus.vocabulary.words["word"].to_list(), object)
    is_word = corpus.vocabulary.kinds != PUNCTUATION
    passages = []
    for types in np.split(corpus.arrays["tokens"], corpus.passage_starts[1:-1]):
        rows = corpus.vocabulary.word_of_type[types]
        passages.append(words[rows[is_word[rows]]].tolist())
    model = Word2Vec()
    model.build_vocab(passages)
    assert model.corpus_total_words == corpus.tokens
    return lambda: model.train(passages, total_examples=model.corpus_count, epochs=model.epochs)
