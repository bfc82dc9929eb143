import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wsi
from wsi.clustering.linked import Linked
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.text.language import Language
from wsi.corpus.usages import Usages, from_contexts
from wsi.errors import WsiError
from wsi.evaluation.pseudowords import mix
from wsi.induction.methods import get_method, settings_of
from wsi.runtime.cache import cache_folder
from wsi.runtime.tasks import run_tasks
from wsi.vectors.neural import checkpoints
from wsi.vectors.neural import model as models
from wsi.vectors.neural.encoders import Substitutes
from wsi.vectors.neural.model import LanguageModel, open_model
from wsi.vectors.neural.windows import Window, windows

RIVER = Window.around("Reeds grew on the ", "bank", " of the slow river.")


def usages_in(*contexts):
    rows = [(str(n), context[1], *context) for n, context in enumerate(contexts)]
    table = pl.DataFrame(rows, schema=["id", "word", "left", "target", "right"], orient="row")
    return from_contexts(table, Reading(language="en"))


def best(model, window, number=10):
    return [model.words[piece] for piece in model.read([window]).substitutes[0, :number]]


@pytest.fixture(scope="module")
def model(small_model):
    return open_model(small_model)


@pytest.mark.parametrize(
    ("precision", "cosine"), [("fp32", 0.9999), ("bf16", 0.99), ("int8", 0.97)]
)
def test_readings_are_those_of_plain_transformers(small_model, precision, cosine):
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    ours = open_model(small_model, precision=precision)
    encoded = AutoTokenizer.from_pretrained(ours.folder)(RIVER.text, return_tensors="pt")
    with torch.no_grad():
        plain = AutoModelForMaskedLM.from_pretrained(ours.folder)
        output = plain(input_ids=encoded.input_ids, output_hidden_states=True)
    place, found = encoded.char_to_token(RIVER.start), ours.read([RIVER])
    expected = torch.stack(output.hidden_states[-4:]).mean(0)[0, place]
    assert torch.cosine_similarity(expected, torch.tensor(found.states[0]).float(), 0) > cosine
    likeliest = output.logits[0, place].topk(10).indices.tolist()
    assert len(set(likeliest) & set(found.substitutes[0, :12].tolist())) >= 8


def test_a_batch_changes_no_reading(model, sentences):
    shown, network = shown_on("river", 16, sentences), model.network
    alone, together = (list(network.batches(shown, size)) for size in (1, 512))
    assert len(together) < len(alone)
    first, second = (dict(r for b in way for r in network.read(b)) for way in (alone, together))
    for window in shown:
        np.testing.assert_array_equal(first[window][0], second[window][0])


def test_targets_of_one_sentence_share_a_pass(model):
    found = usages_in(
        ("The ", "bank", " cut down the plant."), ("The bank cut down the ", "plant", ".")
    )
    shown = [window for usages in found.values() for window in windows(usages, 22)]
    [[one_pass]] = model.network.batches(shown)
    assert len(one_pass.targets) == 2
    assert [best(model, window, 1) for window in shown] == [["bank"], ["plant"]]


def test_long_targets_long_contexts_and_other_scripts(model):
    assert "sandwich" in best(model, Window.around("He ate a ", "hot dog", " for lunch."), 20)
    far = Window.around("Rain fell. " * 300 + "We sat on the river ", "bank", ". Rain fell." * 300)
    assert best(model, far, 1) == ["bank"]
    odd = [
        Window.around("我去", "银行", "取钱"),
        Window.around("a ", "\u200b", " b"),
        Window("ᚠ", 0, 1),
    ]
    assert np.isfinite(model.read(odd).states).all()


def test_a_pseudowords_parts_are_hidden():
    found = usages_in(("A ", "banana", " among bananas."), ("The ", "door", " shut."))
    texts = [window.text.split() for window in windows(mix("50/50", *found.values()).usages, 22)]
    assert texts == [["A", "banana+door", "among", "banana+door."], ["The", "banana+door", "shut."]]


def forget_models():
    """As in a new process."""
    models._shared.cache_clear()


def shown_on(topic, count, sentences):
    texts = sentences(topic, count, "bank")
    return [Window(text, text.index("bank"), text.index("bank") + 4) for text in texts]


def test_what_was_read_needs_no_model(small_model, monkeypatch):
    expected = open_model(small_model).read([RIVER]).states
    forget_models()
    monkeypatch.setattr("wsi.vectors.neural.network.Network", None)
    np.testing.assert_array_equal(open_model(small_model).read([RIVER]).states, expected)
    with pytest.raises(WsiError, match="Cannot load distilbert"):
        open_model(small_model).read([Window("Never read", 0, 5)])


def test_an_interrupted_study_resumes(small_model, sentences, tmp_path, monkeypatch):
    monkeypatch.setenv("WSI_CACHE", str(tmp_path))
    monkeypatch.setattr(models, "_MAX_ROUND", 16)
    shown, model, read = shown_on("money", 24, sentences), open_model(small_model), []
    whole = model.network.read

    def reading(batch):
        if is_killed and len(read) > 16:
            raise KeyboardInterrupt
        read.extend(batch)
        return whole(batch)

    monkeypatch.setattr(model.network, "read", reading)
    is_killed = True
    with pytest.raises(KeyboardInterrupt):
        list(model.study([shown], jobs=1))
    is_killed, read = False, []
    list(model.study([shown], jobs=1))
    assert 0 < len(read) <= 8


def test_a_cluster_reads_what_one_process_does(
    small_model, scheduler, sentences, tmp_path, monkeypatch
):
    shown = shown_on("river", 30, sentences)
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "here"))
    expected = open_model(small_model, precision="fp32").read(shown)
    monkeypatch.setenv("WSI_CACHE", str(tmp_path / "there"))
    model = open_model(small_model, precision="fp32")
    monkeypatch.setattr(model.network, "read", None)  # The caller reads nothing, but keeps all.
    with wsi.cluster(scheduler):
        list(model.study([shown]))
    for found, wanted in zip(model.read(shown), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def test_words_are_induced_alike_on_a_cluster(
    small_model, scheduler, planted, tmp_path, monkeypatch
):
    corpus = wsi.Corpus.open(planted, index=tmp_path / "index")

    def induced(address, cache):
        monkeypatch.setenv("WSI_CACHE", str(tmp_path / cache))
        settings = {"model": small_model, "precision": "fp32"}
        with wsi.cluster(address):
            words = ["banjo", "bank", "otter"]
            return wsi.induce(corpus, words, method="substitutes", settings=settings, sample=12)

    assert_frame_equal(induced(scheduler, "a").usages, induced(None, "b").usages, check_exact=True)


def test_a_worker_encodes_without_writing_to_the_cache(small_model, scheduler, sentences, tmp_path):
    def encoded(encoder, folder):
        corpus = wsi.Corpus.open(folder)
        [found] = find(corpus, [wsi.Target("bank")])
        return encoder.encode(Usages(corpus, "bank", found.first, found.last), None)

    [usages] = usages_in(("The ", "bank", " lends."), ("A muddy ", "bank", ".")).values()
    encoder = Substitutes(model=small_model).fit(usages, None)
    folder = wsi.Corpus.open(sentences("food", 5, "bank", seed=41), index=tmp_path / "index").folder
    kept = {file: file.read_bytes() for file in cache_folder().glob("models/*/*")}
    with wsi.cluster(scheduler):
        [there] = run_tasks(partial(encoded, encoder), [folder], None, on="processes")
    assert kept == {file: file.read_bytes() for file in cache_folder().glob("models/*/*")}
    np.testing.assert_array_equal(there, encoded(encoder, folder))


@pytest.mark.parametrize(
    ("has", "precision"), [({"avx512_vnni": True}, "fp32"), ({"avx512_bf16": True}, "bf16")]
)
def test_pinning_fixes_a_safe_precision(small_model, has, precision, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: has)
    pinned = get_method("substitutes", {"model": small_model}).pinned(Language("en"))
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)  # A worker's processor.
    assert settings_of(pinned.pinned(Language("en")))["precision"] == precision


def test_a_frequent_word_gets_a_cheap_tagger(
    small_model, planted, sentences, tmp_path, monkeypatch
):
    settings = {"model": small_model, "model_usages": 60, "doubtful": 0}
    taught = wsi.induce(planted, "bank", method="substitutes", settings=settings)
    settings["every_usage"] = True
    read = wsi.induce(planted, "bank", method="substitutes", settings=settings)
    assert read["bank"].agreement is None and taught["bank"].agreement > 0.9
    assert (taught.usages["sense"] == read.usages["sense"]).mean() > 0.95
    assert read.words["bank"].tagger.encoder.revision == open_model(small_model).folder.name

    monkeypatch.delattr(LanguageModel, "read")
    text = sentences("money", 5, "bank", seed=3)
    assert taught.tag(text)["sense"].to_list() == ["bank.2"] * 5
    assert_frame_equal(wsi.load(taught.save(tmp_path / "run")).tag(text), taught.tag(text))


def test_a_run_names_the_model_of_any_clusterer(small_model, sentences):
    settings = {"encoder": "embeddings", "model": small_model}
    inventory = wsi.induce(
        sentences("river", 9, "bank"), "bank", method="kmeans", settings=settings
    )
    recorded, model = inventory.settings["method_settings"], open_model(small_model)
    assert (recorded["revision"], recorded["precision"]) == (model.revision, model.precision)
    assert recorded["clusterer"] == "KMeans"


def test_folders_must_hold_the_same_safetensors(small_model, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(WsiError, match="safetensors"):
        checkpoints.locate(str(tmp_path))
    (tmp_path / "vocab.txt").write_text("bank")
    (tmp_path / "model.safetensors").write_bytes(b"old")
    _, revision = checkpoints.locate(str(tmp_path))
    assert checkpoints.locate(str(tmp_path), revision) == (tmp_path, revision)
    (tmp_path / "model.safetensors").write_bytes(b"new")
    with pytest.raises(WsiError, match="has changed"):
        checkpoints.locate(str(tmp_path), revision)


def test_without_the_extra_the_message_says_how_to_install_it(planted, monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: None)
    with pytest.raises(WsiError, match=r'pip install "\.\[neural\]"'):
        wsi.induce(planted, "bank", method="embeddings", settings={"model": "any/model"})


def test_the_other_methods_import_no_torch():
    code = (
        "import sys, wsi.cli, wsi.evaluation.evaluate, wsi.inventory.storage;"
        "sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("second", "senses"), [(100, 2), (5, 1)])
def test_a_rare_sense_must_lie_further_apart(second, senses):
    truth = np.repeat([0, 1], [200 - second, second])
    parts = np.ones((200, 1)) * 0.25**0.5, np.eye(2)[truth] * 0.35**0.5, np.eye(200) * 0.4**0.5
    labels = Linked(threshold=0.32).fit_predict(np.hstack(parts))
    assert len(set(labels)) == len(set(zip(labels, truth * (senses > 1), strict=True))) == senses
