import json
from pathlib import Path

import pytest

from wsi.corpus.word_lists import read_forms, read_words
from wsi.errors import WsiError

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
WORDS = ["bank", "hot dog", "catch 22", "café"]
FORMS = {"went": "go", "goes": "go", "mice": "mouse"}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        return tmp_path / "list.txt"

    return save


def test_counts_are_no_part_of_the_targets(cli):
    words = ["--words-file", INPUTS / "words-with-counts.txt", "--min-count", 1]
    _, out, _ = cli("induce", INPUTS / "dates.csv", *words, "--json")
    assert [word["word"] for word in json.loads(out)["words"]] == ["bank", "loan"]


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{word}"),
        ("", ' "{word}", '),
        ("", "- {word}"),
        ("", "{rank}. {word}"),
        ("# Nouns, mostly\n\n", "{word}  # checked"),
        ("Word\n", "{word}"),
        ("Nouns:\n", "{word}"),
        ("", "{word}\t{count}"),
        ("", "{word} {count}"),
        ("", "{word} {count:,}"),
        ("", "{word} ({count})"),
        ("", "{word}: {count}"),
        ("", "{word} n {count}"),
        ("", "   {count} {word}"),
        ("", "{rank} {word} {count} 0.5%"),
        ("", "{rank},{word},{count}"),
        ("", "{word};{count},5"),
        ("", "{word}\tnoun"),
        ("word freq\n", "{word} {count}"),
        ("Wort;Häufigkeit\n", "{word};{count}"),
        ("My list;;\n;;\nPOS;Lemma;Freq\n", "noun;{word};{count}"),
        ("sep=,\nword,count\n", '{word},"{count:,}"'),
        ('"corpus","bnc"\n"subcorpus","-"\n"Item","Frequency"\n', '"{word}",{count}'),
        ("#Word Types: 4\n#Word Tokens: 9\n", "{rank}\t{count}\t{word}\t"),
        ("| word | n |\n|---|---|\n", "| {word} | {count} |"),
    ],
)
def test_layouts_of_a_word_list(saved, head, line):
    lines = [line.format(word=word, rank=n, count=5000 // n) for n, word in enumerate(WORDS, 1)]
    assert read_words(saved(head + "\n".join(lines))) == WORDS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r", "\n\n", ", ", "; "])
def test_encodings_and_line_ends(saved, encoding, end):
    assert read_words(saved(end.join(WORDS), encoding)) == WORDS


@pytest.mark.parametrize(
    "words",
    [
        ["catch 22"],
        ["Apollo 11", "Apollo 13"],
        ["hot dog", "Apollo 11", "catch 22"],
        ["1984", "C#", "bank.n", "'tis", "x-ray", "3 D"],
        ["form", "type", "word", "count"],
        ["word"],
    ],
)
def test_words_that_look_like_counts_or_headers(saved, words):
    assert read_words(saved("\n".join(words))) == words


@pytest.mark.parametrize(
    "text",
    ["bank,n/a\nloan,3", "word;n\nbank;9\nloan;3\nTotal;12", "```txt\nbank\nloan\n```"],
)
def test_missing_counts_totals_and_code_fences(saved, text):
    assert read_words(saved(text)) == ["bank", "loan"]


@pytest.mark.parametrize(
    "text",
    [
        "went\tgo\ngoes\tgo\nmice\tmouse",
        "go\twent\r\ngo\tgoes\r\nmouse\tmice",
        "went go\ngoes go\nmice mouse",
        "went\tVBD\tgo\ngoes\tVBZ\tgo\nmice\tNNS\tmouse",
        "go\twent\tV;PST\ngo\tgoes\tV;PRS;3;SG\nmouse\tmice\tN;PL",
        "go\twent\tgoes\nmouse\tmice",
        "My forms\nLemma;Freq;Word form\ngo;3;went\ngo;2;goes\nmouse;1;mice",
        'lemma,forms\ngo,"went, goes"\nmouse,mice',
        "; A comment\ngo/120 -> went,goes\nmouse -> mice",
        "go\t->\twent\tgoes\nmouse\t->\tmice",
        "went -> go\ngoes -> go\nmice -> mouse",
        "go: went, goes\nmouse: mice",
    ],
)
def test_layouts_of_a_form_list(saved, text):
    assert read_forms(saved(text)) == FORMS


def test_the_direction_comes_from_the_lemmatiser_or_from_repeats(saved):
    assert read_forms(saved("Haus\tHäuser"), language="de") == {"Häuser": "Haus"}
    basque = read_forms(saved("etxea,etxe\netxeak,etxe"), language="eu")
    assert basque == {"etxea": "etxe", "etxeak": "etxe"}
    with pytest.raises(WsiError, match="whether 'etxea' or 'etxe' is the lemma"):
        read_forms(saved("etxea,etxe\nmendia,mendi"), language="eu")


def test_the_first_of_two_lemmas_counts(saved):
    assert read_forms(saved("form,lemma\nleaves,leaf\nleaves,leave")) == {"leaves": "leaf"}


@pytest.mark.parametrize(("read", "text"), [(read_words, "# None\n"), (read_forms, "go\nmouse")])
def test_lists_with_nothing_in_them(saved, read, text):
    with pytest.raises(WsiError, match="on each line"):
        read(saved(text))
