"""Which tokens count as usages of a word: lemmas, parts of speech and spellings."""

import json
import logging
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsi
from wsi import Corpus, Target, WsiError
from wsi.corpus.index import vocabulary
from wsi.corpus.search import find
from wsi.corpus.targets import frequent_words, uncounted_forms
from wsi.corpus.text.language import Language
from wsi.corpus.text.pos_tagger import english_tagger
from wsi.corpus.usages import Usages

INPUTS = Path(__file__).parents[1] / "fixtures/inputs"


def table(corpus, word, **options):
    [found] = find(corpus, [Target(word, **options)])
    return Usages(corpus, word, found.first, found.last).table


def found(text, word, language="en", **options):
    return table(Corpus.open([text], language=language, **options), word)["target"].to_list()


@pytest.mark.parametrize(
    ("text", "word", "form", "pos"),
    [
        ("They won the cup.", "win", "won", "v"),
        ("A fire broke out at night.", "break out", "broke out", "v"),
        ("She felt much better.", "feel", "felt", "v"),
        ("He left the room.", "leave", "left", "v"),
        ("The train leaves at noon.", "leave", "leaves", "v"),
        ("The leaves of the oak fell.", "leaf", "leaves", "n"),
        ("I thought it was over.", "think", "thought", "v"),
        ("They shook hands.", "shake", "shook", "v"),
        ("He was sitting on a bench.", "sit", "sitting", "v"),
        ("Sales rose last year.", "sale", "Sales", "n"),
        ("They saved many lives.", "life", "lives", "n"),
        ("She lives in a small town.", "live", "lives", "v"),
        ("He was staring at the wall.", "stare", "staring", "v"),
        ("The king was overthrown.", "overthrow", "overthrown", "v"),
        ("It is a bigger house.", "big", "bigger", "a"),
        ("He ate two hot dogs.", "hot dog", "hot dogs", "n"),
        ("I haven’t seen it.", "have", "haven’t", "v"),
        ("They ran fast.", "fast.r", "fast", "r"),
        ("Iain Banks wrote it.", "bank.n", "Banks", "n"),
    ],
)
def test_a_form_is_found_under_its_lemma(text, word, form, pos):
    assert table(Corpus.open([text]), word).select("target", "pos").rows() == [(form, pos)]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("She sang in the opera.", "opus"),
        ("He scored in the last inning.", "inn"),
        ("The CTS was sold.", "court"),
        ("Dr Jones came in.", "drive"),
        ("James went to Wales.", "jam"),
        ("James went to Wales.", "wale"),
        ("The probe reached Mars.", "mar"),
        ("She left the United States.", "unite"),
        ("Turn to the left.", "leave"),
        ("The leaves of the oak fell.", "leave"),
        ("They saved many lives.", "live"),
        ("The prices rose sharply.", "rose"),
        ("He picked a red rose.", "rise"),
        ("He was staring at the wall.", "star"),
        ("I haven't seen it, and they haven’t.", "haven"),
        ("He won't come.", "win"),
        ("We bank with them.", "bank.n"),
        ("See https://example.org/bank/loans?q=bank, or WWW.BANK.DE.", "bank"),
        ("Write to bank@example.org or to me@bank.de, or visit bank.com/bank.", "bank"),
    ],
)
def test_another_word_is_not_found(text, word):
    assert found(text, word) == []


def test_words_beside_an_address_are_kept():
    text = "The bank (https://example.org/a). A bank,www.example.org and a bank.Come in."
    assert found(text, "bank") == ["bank"] * 3


def test_english_lemmas_agree_with_wordnet(data):
    wordnet, english = wsi.Lexicon.open(data / "wordnet-3.0"), Language("en")
    lexicon = english_tagger().lexicon.filter(pl.col("inflection") != "").head(6000)
    classes = {"N": "n", "V": "v", "J": "a", "R": "r"}
    pairs = [
        (english.lemma(form, tag).lower(), wordnet.lemmas(form, classes[tag[0]]), form)
        for form, tag in lexicon.select("form", "inflection").rows()
    ]
    inflected = [(ours, theirs) for ours, theirs, form in pairs if set(theirs) - {form}]
    assert len(inflected) > 5000
    assert sum(ours in theirs for ours, theirs in inflected) > 0.99 * len(inflected)


def test_usages_of_a_dictionary_are_found_and_tagged(data):
    gold = pl.read_csv(data / "noad/senses.tsv", separator="\t", quote_char=None)
    corpus, words = Corpus.open(data / "noad/documents.parquet"), gold["lemma"].unique().sort()
    ours = pl.concat(
        Usages(corpus, word, m.first, m.last).table.select("document", "start", "word", "pos")
        for word, m in zip(words, find(corpus, list(map(Target, words))), strict=True)
    )
    both = gold.join(ours, left_on=["document", "start", "lemma"], right_on=ours.columns[:3])
    classes = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
    assert len(both) > 0.993 * len(gold)
    assert (both["pos"].replace(classes) == both["pos_right"]).mean() > 0.95


def test_tags_do_not_depend_on_shards(planted, monkeypatch):
    whole = Corpus.open(planted, jobs=1)
    monkeypatch.setattr(vocabulary, "_SHARD", 100)
    cut = Corpus.open(planted, jobs=3)
    assert whole.vocabulary.types.equals(cut.vocabulary.types)
    assert whole.arrays["tokens"].tolist() == cut.arrays["tokens"].tolist()


def test_a_corpus_keeps_its_own_tags_and_gets_the_rest(tmp_path):
    (tmp_path / "a.vert").write_text(
        "<doc>\nThe\tDT\tthe\nbank\tVB\tbank\nleft\tNN\tbank\n</doc>\n"
    )
    (tmp_path / "b.txt").write_text(
        "They_PRP found_VBD it_PRP and_CC will_MD found_VB clubs_NNS ._.\n" * 3
    )
    (tmp_path / "c.txt").write_text("They found the bank.")
    corpus = Corpus.open(tmp_path)
    assert table(corpus, "bank").select("target", "pos").rows() == [
        ("bank", "v"),
        ("left", "n"),
        ("bank", "n"),
    ]
    assert (len(table(corpus, "find")), len(table(corpus, "found"))) == (4, 3)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("file", "options", "word", "count"),
    [
        ("line-end-hyphen.txt", [], "settlement", 10),
        ("invisible-characters.txt", ["-l", "de"], "Versammlung", 10),
        ("ligatures.txt", [], "field", 6),
        ("spelling-case-marks.txt", ["-l", "tr"], "ışık", 10),
        ("no-lemma-language.txt", ["-l", "zh", "--spacy", "blank:zh"], "花", 8),
        ("no-lemma-language.txt", ["-l", "zh"], "花", 8),
    ],
)
def test_other_spellings_in_files(cli, file, options, word, count, encoding, line_end):
    Path(file).write_text((INPUTS / file).read_text("utf-8"), encoding, newline=line_end)
    status, output, errors = cli("induce", file, "-w", word, *options, "--json")
    assert status == 0, errors
    assert json.loads(output)["words"][0]["usages"] == count


@pytest.mark.parametrize(
    ("language", "word", "spellings"),
    [
        ("tr", "istek", ["İstek", "İSTEK", "istekler"]),
        ("tr", "Işık", ["ışık", "IŞIKLAR"]),
        ("ru", "замок", ["за́мок", "замо́к", "за́мка"]),
        ("ru", "ёлка", ["елка", "ёлки"]),
        ("ru", "самолёт", ["самолета", "самолёта", "самолет", "самолёт"]),
        ("uk", "м'яч", ["м'яч", "м’яча", "мʼяч", "М'ЯЧ"]),
        ("ca", "col·legi", ["col·legi", "Col·legis"]),
        ("he", "ספר", ["סֵפֶר", "ספר"]),
        ("ar", "كتاب", ["كِتَاب", "كتـــاب"]),
        ("fr", "cœur", ["coeur", "Cœurs"]),
        ("fr", "aujourd'hui", ["aujourd’hui", "aujourd'hui"]),
        ("de", "Bank", ["Ba\u200bnk", "Ba\u2060nk", "Bän\u200cke", "Ba\u00ad\nnk"]),
        ("en", "o’clock", ["o'clock", "o’clock"]),
        ("en", "office", ["oﬃces", "of-\n  fice", "OF-\nFICE", "of¬\nfice", "ｏｆｆｉｃｅ"]),
        ("eu", "etxe", ["etxe", "Etxe"]),
    ],
)
def test_spellings_of_one_word(language, word, spellings):
    assert found(" , ".join(spellings), word, language) == spellings


def test_no_word_hides_in_a_longer_one():
    assert found("м'яч", "яч", "uk") == found("col·legi", "col", "ca") == []
    assert found("我们 去 花园 看 花 。", "花", "zh") == ["花"]


def test_a_compound_at_a_line_end_stays_two_words():
    assert found("They caught the bank-\nrobber there.", "bank") == ["bank"]
    assert table(Corpus.open(["a settle-", "ment"]), "settlement").is_empty()


def test_a_broken_word_keeps_its_context_and_line_numbers():
    rows = table(Corpus.open(["A new settle-\nment grew.\nThe settlement fell."]), "settlement")
    assert rows.select("left", "right", "line").rows() == [
        ("A new ", " grew.", 1),
        ("The ", " fell.", 3),
    ]


PIECES = ["a", "n't", "é", "-\n", "\u00ad", "\u200b", "www.", "@", ".com", "://", "м'я", " ", "花"]


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["en", "uk", "zh"]))
def test_tokens_hold_all_visible_text_in_order(pieces, language):
    text = "x " + "".join(pieces)
    corpus = Corpus.open([text], language=language)
    tokens = corpus.vocabulary.types["form"].gather(corpus.arrays["tokens"])
    unseen = dict.fromkeys(map(ord, " \n\u00ad\u200b"))
    assert "".join(tokens).translate(unseen) == text.translate(unseen)


def test_only_the_hit_of_a_concordance_line_is_a_usage(tmp_path):
    (tmp_path / "kwic.csv").write_text(
        "Left,KWIC,Right\n"
        "the,bank,by the river bank gave a loan\n"
        "the bank by the river,bank,gave a loan\n"
    )
    for corpus in (Corpus.open(tmp_path), Corpus.open(tmp_path, spacy="blank:en")):
        assert table(corpus, "bank")["left"].to_list() == ["the ", "the bank by the river "]
        assert next(find(corpus, [Target("bank")])).forms == {"bank": 2}
        assert len(table(corpus, "loan")) == 2


BASQUE = ["Etxea handia da eta etxeak zuriak dira.", "Gure etxea eta zuen etxeak.", "Etxe bat da."]


def test_likely_forms_that_were_not_counted_are_named(caplog):
    with caplog.at_level(logging.WARNING, "wsi"):
        wsi.induce(BASQUE, "etxe", language="eu", min_count=1)
    assert "etxeak (2), etxea (2)" in caplog.text and "--add-form etxe=" in caplog.text
    corpus = Corpus.open(BASQUE, language="eu")
    assert not list(uncounted_forms(corpus, [Target("etxe", add=("etxea", "etxeak"))]))


def test_the_verb_that_a_word_is_also_a_form_of_is_named():
    corpus = Corpus.open(["I saw it. We saw them. He sharpened the saw."])
    [note] = uncounted_forms(corpus, [Target("saw")])
    assert "2 times as a form of the verb 'see'" in note
    assert len(table(corpus, "saw", add="saw")) == 3


def test_a_run_keeps_the_users_lists(cli):
    Path("a.txt").write_text("\n".join(BASQUE))
    Path("forms.tsv").write_text("form\tlemma\nEtxea\tetxe\netxeak\tetxe\n")
    Path("stop.txt").write_text("eta\nda\ndira\nhandia\n")
    options = ["-l", "eu", "--forms", "forms.tsv", "--function-words", "stop.txt"]
    status, output, errors = cli("induce", "a.txt", "-w", "etxe", *options, "-o", "run", "--json")
    assert status == 0, errors
    [entry] = json.loads(output)["words"]
    assert entry["usages"] == 5
    assert not {"eta", "handia"} & set(entry["senses"][0]["keywords"])
    Path("forms.tsv").unlink()
    assert wsi.load("run").tag("Etxeak hemen.")["target"].to_list() == ["Etxeak"]
    assert cli("index", "a.txt", "-l", "eu", "-o", "plain")[0] == 0
    assert len(wsi.load("run").tag(Path("plain"))) == 5
    with pytest.raises(WsiError, match="made without this list"):
        Corpus.open("plain", forms={"etxea": "etxe"})


@pytest.mark.parametrize(
    ("language", "text", "nouns"),
    [
        ("it", "Il tempo che abbiamo era del mondo.", {"tempo", "mondo"}),
        ("de", "Die Zeit ist für ihn ein Jahr gewesen.", {"Zeit", "Jahr"}),
        ("ru", "Вода была в его жизни.", {"вода", "жизнь"}),
        ("sr", "То је река и она није за град.", {"река", "град"}),
    ],
)
def test_function_words_are_dropped_and_nouns_are_not(language, text, nouns):
    words = frequent_words(Corpus.open([text], language=language))
    assert {target.name.lower() for target in words} == {noun.lower() for noun in nouns}


@pytest.mark.parametrize(
    ("given", "code", "name"),
    [("Italian", "it", "Italian"), ("BASQUE", "eu", "Basque"), ("hr", "hbs", "Serbo-Croatian")],
)
def test_a_language_is_known_by_its_code_and_by_its_name(given, code, name):
    assert (Language(given).code, Language(given).name) == (code, name)
