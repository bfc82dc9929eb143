"""Users' model folders, made here from tiny models with random weights."""

import json

import numpy as np
import pytest

import wsi
from wsi.vectors.neural.model import open_model
from wsi.vectors.neural.windows import Window

torch = pytest.importorskip("torch", reason="needs the extra `neural`")
transformers = pytest.importorskip("transformers", reason="needs the extra `neural`")

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture(scope="module")
def texts(sentences):
    return sentences("river", 8, "bank") + sentences("money", 8, "bank")


@pytest.fixture(scope="module")
def pieces(texts):
    words = {word for text in texts for word in text.lower().strip(".").split()}
    return [*SPECIAL, ".", "/", "##s", *sorted(words)]


def saved(folder, pieces, kind="BertForMaskedLM", rows=None, seed=0, **settings):
    torch.manual_seed(seed)
    kind = getattr(transformers, kind)
    config = kind.config_class(vocab_size=rows or len(pieces), **TINY | settings)
    kind(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    use_tokenizer(folder, "BertTokenizer")
    return folder


def use_tokenizer(folder, name, **settings):
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name} | settings))


def induce(texts, folder, word="bank", **options):
    settings = {"model": str(folder), "precision": "fp32"}
    return wsi.induce(texts, word, method="substitutes", settings=settings, **options)


def test_a_folder_without_its_tokenizer(tmp_path, texts, pieces):
    (saved(tmp_path, pieces) / "vocab.txt").unlink()
    with pytest.raises(wsi.WsiError, match=r"lacks its tokenizer's files.*save_pretrained"):
        induce(texts, tmp_path)
    assert len(induce(texts, saved(tmp_path, pieces), senses=2)["bank"]) == 2


def test_a_tokenizer_without_words(tmp_path, texts, pieces):
    with pytest.raises(wsi.WsiError, match="hold no words"):
        induce(texts, saved(tmp_path, SPECIAL, rows=len(pieces)))


@pytest.mark.parametrize("rows", [20, 3000])
def test_the_tokenizer_of_another_model(tmp_path, texts, pieces, rows):
    with pytest.raises(wsi.WsiError, match=f"{len(pieces)} pieces and the model has {rows:,}"):
        induce(texts, saved(tmp_path, pieces, rows=rows))


def test_a_tokenizer_that_does_not_know_the_text(tmp_path, texts):
    saved(tmp_path, [*SPECIAL, "a", "bank", "река", "банк"])
    for _ in ("read", "cached"):
        with pytest.raises(wsi.WsiError, match=r"does not know \d+% of the text around 'bank'"):
            induce(texts, tmp_path)


def test_a_model_of_another_alphabet_is_reported(small_model, texts, caplog):
    induce(texts, small_model)
    assert "letter by letter" not in caplog.text
    places = ["городе", "столице", "деревне", "посёлке", "области", "районе"]
    russian = [f"Новый банк открылся в нашем {place} прошлой весной." for place in places]
    induce(russian, small_model, "банк", language="ru")
    assert "letter by letter" in caplog.text


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("BertModel", {}, "no trained head.*AutoModelForMaskedLM"),
        ("BertForSequenceClassification", {}, "no trained head.*AutoModelForMaskedLM"),
        ("BertLMHeadModel", {"is_decoder": True}, r"has a decoder \(bert\)"),
        (
            "BartForConditionalGeneration",
            {"decoder_layers": 1, "decoder_attention_heads": 2},
            r"has a decoder \(bart\).*Give a masked language model",
        ),
    ],
)
def test_a_model_that_cannot_fill_a_gap(tmp_path, texts, pieces, kind, settings, cause):
    with pytest.raises(wsi.WsiError, match=cause):
        induce(texts, saved(tmp_path, pieces, kind, **settings))


def test_weights_that_are_not_numbers(tmp_path, texts, pieces):
    model = transformers.BertForMaskedLM.from_pretrained(saved(tmp_path / "whole", pieces))
    model.bert.embeddings.LayerNorm.weight.data.fill_(float("nan"))
    model.save_pretrained(saved(tmp_path / "diverged", pieces))
    with pytest.raises(wsi.WsiError, match="not a number"):
        induce(texts, tmp_path / "diverged")


def test_a_python_tokenizer_reads_as_its_compiled_twin(tmp_path, texts, pieces):
    compiled, python = saved(tmp_path / "a", pieces), saved(tmp_path / "b", pieces)
    use_tokenizer(python, "BertJapaneseTokenizer", do_lower_case=True)
    assert not transformers.AutoTokenizer.from_pretrained(python).is_fast
    shown = [Window.around("The river ", t, " of mud.") for t in ("bank", "banks", "x", "\u200b")]
    models = [open_model(str(folder), precision="fp32") for folder in (compiled, python)]
    assert models[0].words == models[1].words
    for first, second in zip(*(model.read(shown) for model in models), strict=True):
        np.testing.assert_array_equal(first, second)
    assert len(induce(texts, python, senses=2)["bank"]) == 2


def test_a_python_tokenizer_that_marks_continued_pieces(tmp_path):
    saved(tmp_path, SPECIAL, "RobertaForMaskedLM", rows=10)
    (tmp_path / "vocab.txt").write_text("a 1\nb@@ 1\nan 1\nc 1\n/ 1\n")
    (tmp_path / "bpe.codes").write_text("a n</w> 1\n")
    use_tokenizer(tmp_path, "PhobertTokenizer")
    model = open_model(str(tmp_path))
    assert list(filter(None, model.words)) == ["a", "an", "c"]
    assert model.read([Window.around("a ", "ban", " c")]).unknown == [0]


def test_a_model_saved_again_is_read_again(tmp_path, pieces):
    shown = [Window.around("The river ", "bank", ".")]
    before = open_model(str(saved(tmp_path, pieces))).read(shown).states
    after = open_model(str(saved(tmp_path, pieces, seed=1))).read(shown).states
    assert not np.allclose(before, after, atol=0.1)
