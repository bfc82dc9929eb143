import re
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsi import Corpus, Target, WsiError
from wsi.corpus import documents
from wsi.corpus.index import shards
from wsi.corpus.index.vocabulary import CONTENT
from wsi.corpus.search import find
from wsi.corpus.targets import frequent_words, near_spellings
from wsi.corpus.text.language import Language, lemmatised_languages
from wsi.corpus.usages import Usages, is_repeat

GERMAN = (
    "Das Schloss steht auf dem Berg, und die Schlösser am Fluss sind älter. Er schloss die Tür des "
    "Schlosses, bevor er zum Essen ging. Wir essen heute im Schloß, weil der König es so will."
)


def usages(corpus, word):
    [found] = find(corpus, [Target(word)])
    return Usages(corpus, word, found.first, found.last)


def forms(corpus, name, **options):
    return next(find(corpus, [Target(name, **options)])).forms


def tokens(corpus):
    return corpus.vocabulary.types["form"].gather(corpus.arrays["tokens"]).to_list()


def test_tokens():
    text = "Dr. O'Neil's 3.5% co-op, _really_ formula_12 naïve नमस्ते bank²"
    expected = "Dr . O ' Neil ' s 3.5 % co - op , _ really _ formula_12 naïve नमस्ते bank ²"
    assert " ".join(tokens(Corpus.open([text]))) == expected


@given(st.lists(st.text(max_size=12), min_size=2, max_size=6), st.sampled_from(" \n"))
def test_offsets_point_at_the_word(fillers, gap):
    text = f" zebra{gap}".join(fillers)
    table = usages(Corpus.open(["first", text]), "zebra").table
    assert table["start"].to_list() == [match.start() for match in re.finditer("zebra", text)]
    for start, end, line, left, right in table.select(
        "start", "end", "line", "left", "right"
    ).rows():
        assert text[:start].endswith(left) and text[end:].startswith(right)
        assert (text[start:end], line) == ("zebra", text.count("\n", 0, start) + 1)


def test_batches_and_workers_change_nothing(planted, monkeypatch):
    whole = Corpus.open(planted, jobs=1)
    monkeypatch.setattr(shards, "SHARD", 2000)
    batched = Corpus.open(planted, jobs=3)
    assert all(np.array_equal(whole.arrays[name], batched.arrays[name]) for name in whole.arrays)
    assert whole.vocabulary.words.equals(batched.vocabulary.words)


def test_hard_wrapped_prose_is_joined_and_lines_of_documents_are_not(sentences):
    lines = sentences("river", 30, "bank")
    flat = usages(Corpus.open([" ".join(lines)]), "bank")
    wrapped = usages(
        Corpus.open([textwrap.fill(" ".join(lines), 66) + "\n\nNew paragraph"]), "bank"
    )
    assert wrapped.table["right"].str.replace_all("\n", " ").equals(flat.table["right"])
    for separate in (lines, [line.lower().rstrip(".") for line in lines]):
        table = usages(Corpus.open(["\n".join(separate)]), "bank").table
        assert (table["left"] + table["target"] + table["right"]).to_list() == separate


@pytest.mark.parametrize("stop", [".", ""])
def test_one_huge_line(stop, tmp_path):
    unit = f"The é of the river bank was steep{stop} "
    count = documents.PIECE // len(unit) + 999
    (tmp_path / "line.txt").write_text(unit * count, "utf-8")
    corpus = Corpus.open(tmp_path)
    table = usages(corpus, "bank").table
    assert corpus.documents == 1
    assert np.array_equal(table["start"], np.arange(count) * len(unit) + unit.index("bank"))
    assert table["right"].str.len_chars().median() > 150


def test_an_index_is_reused_until_files_or_settings_change(tmp_path):
    folder, index = tmp_path / "texts", tmp_path / "index"
    folder.mkdir()
    (folder / "a.csv").write_text("text,title\nthe river bank,one\n")

    def built(**options):
        corpus = Corpus.open(folder, index=index, **options)
        return corpus.tokens, (index / "tokens.bin").stat().st_ino

    first = built()
    assert built() == first
    assert built(text_column="title")[0] == 1
    (folder / "b.txt").write_text("more words")
    assert built()[0] == 5
    (index / "tokens.bin").write_bytes(b"cut")
    assert built()[0] == 5
    (folder / "b.txt").unlink()
    assert Corpus.open(index).tokens == 5


def test_an_index_never_replaces_a_users_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(WsiError, match="not a wsi index"):
        Corpus.open(["text"], index=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_lemmas_surface_forms_and_phrases():
    text = "I saw two saws. We see leaves, a leaf, Hot Dogs, a hot dog. Hot. Dog. Playing X-rays."
    corpus = Corpus.open([text])
    assert forms(corpus, "see") == {"saw": 1, "see": 1}
    assert forms(corpus, "SAW") == {"saws": 1}
    assert forms(corpus, "leaves") == {"leaves": 1}
    assert forms(corpus, "leaf", add="leaves") == {"leaf": 1, "leaves": 1}
    assert forms(corpus, "see", exclude="Saw") == {"see": 1}
    assert forms(corpus, "hot dog") == {"Hot Dogs": 1, "hot dog": 1}
    assert forms(corpus, "x-ray") == {"X-rays": 1}
    assert forms(corpus, "play") == {"Playing": 1}
    assert forms(corpus, "cold dog") == {}
    assert near_spellings(corpus, Target("dgo"), min_count=2) == {}
    assert near_spellings(corpus, Target("dogg"), min_count=2) == {"dog": 3}


def test_german_nouns_are_told_from_verbs():
    corpus = Corpus.open([GERMAN], language="de")
    assert set(forms(corpus, "Schloss")) == {"Schloss", "Schlösser", "Schlosses", "Schloß"}
    assert (forms(corpus, "Essen"), forms(corpus, "essen")) == ({"Essen": 1}, {"essen": 1})
    assert not {"der", "und", "sein"} & {target.name for target in frequent_words(corpus, 20)}


def test_a_part_of_speech_needs_tags():
    with pytest.raises(WsiError, match=r"no tags.*--spacy"):
        forms(Corpus.open(["die Bank"], language="de"), "Bank.n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GERMAN, "German, not English. Use --language de"),
        ("Старый замок стоит на высокой горе у широкой реки. " * 4, "Russian"),
        ("我今天早上去银行取钱，然后在河边散步，看到很多人在钓鱼。" * 6, "Chinese.*--language zh"),
    ],
)
def test_text_in_another_language_is_named(text, message):
    with pytest.raises(WsiError, match=message):
        Corpus.open([text])


def test_made_up_words_are_no_other_language():
    words = [
        "".join(letters) for letters in np.random.default_rng(0).choice([*"aeiklmnost"], (99, 6))
    ]
    assert Corpus.open([" ".join(words)]).tokens == 99


def test_language_codes():
    assert [Language(code).code for code in ("EN-gb", "no", "pt_BR")] == ["en", "nb", "pt"]
    assert len(lemmatised_languages()) > 50
    with pytest.raises(WsiError, match="no language 'xx'"):
        Corpus.open(["text"], language="xx")


def test_a_language_without_a_list_still_has_function_words():
    nouns = [f"gwrthrych{letter}{other}" for letter in "abcdefg" for other in "abcdefg"]
    words = Corpus.open([f"mae {noun} gyda" for noun in nouns], language="br").vocabulary.words
    assert len(words.filter(kind=CONTENT)) == len(nouns)


def test_reprints_boilerplate_and_templates_are_repeats(sentences):
    fresh = sentences("river", 40, "bank")
    filler = sentences("food", 9)
    texts = [
        *fresh,
        fresh[0].upper(),
        f"{filler[0]} Reprinted: {fresh[1].lower()}",
        *(f"{filler[n]} Do not bank on this offer lasting. {filler[n + 3]}" for n in (1, 2, 3)),
        *(f"The bank had {n} clerks in 19{n}." for n in (20, 30)),
    ]
    assert np.flatnonzero(is_repeat(usages(Corpus.open(texts), "bank"))).tolist() == [
        40,
        41,
        43,
        44,
        46,
    ]
