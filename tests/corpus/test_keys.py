import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsi.corpus.keys import Key, read_key, split_word, write_key
from wsi.errors import WsiError

TEXT = """\
bow.n bow.n.1 knot
bow.n bow.n.2 knot/0.25 ship/3 !! unsure

bow.n bow.n.3
bow.v bow.v.1 bend/2 yield
"""
WORDS = {
    "bow.n": {"bow.n.1": (("knot", 1),), "bow.n.2": (("knot", 0.25), ("ship", 3)), "bow.n.3": ()},
    "bow.v": {"bow.v.1": (("bend", 1), ("yield", 1))},
}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace(" ", "\t").encode(),
        TEXT.replace(" ", "  ").strip().encode(),
    ],
)
def test_reads_weights_comments_and_unlabelled_lines(tmp_path, content):
    (tmp_path / "a.key").write_bytes(content)
    assert read_key(tmp_path / "a.key").words == WORDS


def test_the_last_of_repeated_lines_counts(tmp_path):
    (tmp_path / "a.key").write_text("bow 1 knot\nbow 2 knot\nbow 1 ship\n")
    key = read_key(tmp_path / "a.key")
    assert (len(key), key.repeated, key.words["bow"]["1"]) == (2, 1, (("ship", 1),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bow 1 knot\nbow 2 knot/0,5\n", "line 2: '0,5' is not a weight"),
        ("bow 1 knot/-1\n", "line 1: '-1' is not a weight"),
        ("bow 1 knot/nan\n", "line 1: 'nan' is not a weight"),
        ("bow 1 knot\nbow\n", "line 2: there is only one field"),
        ("bow 1 knot 0.8\n", "line 1: 0.8 looks like a weight"),
        ("bow\t1\tknot\nbow\t2\tship front\n", "line 2: 'ship front' may be one label or"),
        ("\n", "holds no labels"),
    ],
)
def test_a_bad_key_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "a.key").write_text(text)
    with pytest.raises(WsiError, match=message):
        read_key(tmp_path / "a.key")


names = st.text("abcжø%:.1", min_size=1, max_size=4)
weighted = st.dictionaries(names, st.floats(1e-9, 1e9), min_size=1, max_size=3)


@given(rows=st.lists(st.tuples(names, names, names | weighted), min_size=1, max_size=8))
def test_a_written_key_reads_back_the_same(tmp_path_factory, rows):
    path, key = tmp_path_factory.getbasetemp() / "round.key", Key.from_rows(rows)
    write_key(key, path)
    assert read_key(path).words == key.words


def test_writes_the_heaviest_label_first_and_no_line_without_a_label(tmp_path):
    key = Key.from_rows([("bow", "1", {"a": 0.25, "b": 0.75, "c": 0}), ("bow", "2", None)])
    write_key(key, tmp_path / "a.key")
    assert (tmp_path / "a.key").read_bytes() == b"bow 1 b/0.75 a/0.25\n"


@pytest.mark.parametrize("label", ["and/or", "two words", "wow!!"])
def test_a_label_that_would_read_back_otherwise_leaves_the_old_file(tmp_path, label):
    (tmp_path / "a.key").write_text("old")
    with pytest.raises(WsiError, match="cannot hold"):
        write_key(Key.from_rows([("bow", "1", label)]), tmp_path / "a.key")
    assert (tmp_path / "a.key").read_text() == "old"


def test_split_word():
    words = ["bank.n", "hard-a", "bank", "e.coli", "x-ray.v"]
    expected = [("bank", "n"), ("hard", "a"), ("bank", ""), ("e.coli", ""), ("x-ray", "v")]
    assert list(map(split_word, words)) == expected


TABLE = {"hot_dog": {"1": (("food", 1),), "2": (("show_off", 1),)}, "bow": {"3": (("knot", 1),)}}
PLAIN = "hot_dog 1 food\nhot_dog 2 show_off\nbow 3 knot\n"


@pytest.mark.parametrize(
    "text",
    [
        "word instance label\n" + PLAIN,
        "# word instance label\n" + PLAIN,
        'id,word,context,sense\n1,hot dog,"Eat!!\nNow",food\n2,hot dog,x,show off\n3,bow,y,knot\n',
        "# made by my system\n" + PLAIN,
        "Answers of my system\n\n" + PLAIN,
        PLAIN.replace(" ", "\t").replace("hot_dog", "hot dog"),
        PLAIN.replace(" ", ", "),
        PLAIN.replace(" ", ";").replace("show_off", '"show off"') + ";;\n",
        "ID\tWord\tSense\tProbability\n1\thot dog\tfood\t0.9\n2\thot dog\tshow off\t1\n"
        "3\tbow\tknot\t0.5\n",
    ],
)
def test_a_key_saved_as_a_table_or_under_a_heading(tmp_path, text):
    (tmp_path / "a.key").write_text(text)
    assert read_key(tmp_path / "a.key").words == TABLE


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("t0 art%1:09:00:: art%1:06:00::\n", {"art.n": {"t0": ["art%1:09:00::", "art%1:06:00::"]}}),
        (
            "bow.n.1 a/3 b/1\nbow.v.1 a/1 c/1\n",
            {"bow.n": {"bow.n.1": [*"ab"]}, "bow.v": {"bow.v.1": [*"ac"]}},
        ),
        (
            "t0\ta\nt1\ta b\nt2\nt3\tb\n",
            {"word": {"t0": ["a"], "t1": [*"ab"], "t2": [], "t3": ["b"]}},
        ),
        # Lines of two fields whose first recurs are instances without a label.
        ("bow 1\nbow 2\nbow 3 a\n", {"bow": {"1": [], "2": [], "3": ["a"]}}),
    ],
)
def test_a_key_may_begin_its_lines_with_the_id(tmp_path, text, words):
    (tmp_path / "a.key").write_text(text)
    found = read_key(tmp_path / "a.key").words
    assert {w: {i: list(dict(a)) for i, a in found[w].items()} for w in found} == words
