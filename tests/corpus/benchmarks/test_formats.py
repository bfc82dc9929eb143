"""Each format, on a made-up miniature in a folder whose name says nothing."""

import pytest

from wsi.corpus.benchmarks import read_benchmark
from wsi.corpus.benchmarks.benchmark import target_finder
from wsi.errors import WsiError


@pytest.fixture
def folder(tmp_path):
    def write(files, encoding="utf-8"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path

    return write


def labels(key):
    return {
        id_: " ".join(label for label, _ in answer)
        for answers in key.words.values()
        for id_, answer in answers.items()
    }


SEMEVAL_2007 = {
    "data/English_sense_induction.xml": """<corpus lang="en"><lexelt item="seal.n">
<instance id="seal.n.1" corpus="x">\nA <head> seal </head> swam by .\n</instance>
<instance id="seal.n.2" corpus="x">Wax <head> seals </head> at B&amp;B .</instance>
</lexelt></corpus>""",
    "keys/senseinduction_train.key": "seal.n seal.n.1 seal.n.2\n",
    "keys/senseinduction_test.key": "seal.n seal.n.2 seal.n.1\n",
}


@pytest.mark.parametrize("named", [".", "data/English_sense_induction.xml"])
def test_2007_whole_file_yields_both_parts_and_the_official_split(folder, named):
    benchmark = read_benchmark(folder(SEMEVAL_2007) / named)
    assert benchmark.instances.rows() == [
        ("seal.n.1", "seal.n", "A ", "seal", " swam by ."),
        ("seal.n.2", "seal.n", "Wax ", "seals", " at B&B ."),
    ]
    (split,) = benchmark.splits["supervised_recall"]
    assert labels(split.mapping) == {"seal.n.1": "seal.n.2"}
    assert labels(split.test) == labels(benchmark.gold) == {"seal.n.2": "seal.n.1"}


def test_keys_alone_serve_to_score_but_yield_no_instances(folder):
    benchmark = read_benchmark(folder({k: v for k, v in SEMEVAL_2007.items() if "keys" in k}))
    assert len(benchmark.gold) == 1
    with pytest.raises(WsiError, match="lacks the contexts"):
        _ = benchmark.instances


def test_2010_finds_the_target_in_the_target_sentence(folder):
    files = {
        "test_data/verbs/sing.v.xml": "<sing.v.test><sing.v.1>They sing . <TargetSentence>"
        "I sang -LRB- badly -RRB-</TargetSentence>Sorry .</sing.v.1>\r\n"
        "<sing.v.2><TargetSentence>La la . </TargetSentence>Done .</sing.v.2></sing.v.test>",
        "training_data/verbs/sing.v.xml": "<sing.v.train><sing.v.1>Birds sing &amp;amp; fly"
        "</sing.v.1></sing.v.train>",
        "evaluation/unsup_eval/keys/all.key": "sing.v sing.v.1 a\nsing.v sing.v.2 b\n",
        "evaluation/sup_eval/60_40/all/mapping.1.key": "sing.v sing.v.1 a\n",
        "evaluation/sup_eval/60_40/all/test.1.key": "sing.v sing.v.2 b\n",
    }
    benchmark = read_benchmark(folder(files))
    assert benchmark.instances.rows() == [
        ("sing.v.1", "sing.v", "They sing . I ", "sang", " ( badly ) Sorry ."),
        ("sing.v.2", "sing.v", "La la . ", "", " Done ."),
    ]
    training = benchmark.training("sing.v")
    assert training.rows() == [("train.sing.v.1", "sing.v", "Birds ", "sing", " & fly")]
    assert benchmark.training("hum.v").is_empty()
    assert labels(benchmark.splits["supervised_recall_60_40"][0].test) == {"sing.v.2": "b"}


def test_2013_offsets_count_unescaped_characters(folder):
    files = {
        "contexts/xml-format/dim.j.xml": '<instances lemma="dim"><instance id="dim.j.3" lemma="dim"'
        ' partOfSpeech="j" tokenEnd="12" tokenStart="6">dim &amp; dimmer</instance></instances>',
        "keys/gold/all.key": "dim.j dim.j.3 dark/4 dull/2\n",
    }
    benchmark = read_benchmark(folder(files))
    assert benchmark.instances.rows() == [("dim.j.3", "dim.j", "dim & ", "dimmer", "")]
    assert benchmark.gold.words["dim.j"]["dim.j.3"] == (("dark", 4), ("dull", 2))


def test_lexical_sample_with_answers_word_tags_and_no_root(folder):
    text = """<lexelt item="mole-n"><instance id="m 1">
<answer instance="m 1" senseid="spy"/><answer instance="m 1" senseid="animal"/>
<context><wf pos='"'>R&D</wf> <head> <wf pos="NN">mole</wf></head> <wf pos=">">dug</wf></context>
</instance></lexelt>"""
    benchmark = read_benchmark(folder({"mole.pos": text, "README": "About moles."}))
    assert benchmark.instances.rows() == [("m_1", "mole.n", "R&D ", "mole", " dug")]
    assert labels(benchmark.gold) == {"m_1": "spy animal"}


SAMPLE = """<corpus>\n<lexelt item="mole.n">
<instance id="7"><context>Two moles dug.</context></instance>\n</lexelt></corpus>"""


def test_lexical_sample_takes_its_own_key_from_among_several(folder):
    files = {"a.xml": SAMPLE, "a.key": "mole 7 animal\n", "mine.key": "mole.n 7 c1\n"}
    benchmark = read_benchmark(folder(files))
    assert labels(benchmark.gold) == {"7": "animal"}
    assert benchmark.instances["target"].to_list() == ["moles"]


RUSSE = "context_id\tword\tgold_sense_id\tpredict_sense_id\tpositions\tcontext\n"


def test_russe_with_several_positions_none_and_a_wrong_one(folder):
    rows = (
        "1\tключ\t1\t{0}\t11-16,0-4\tключ и ещё ключи\n"
        "2\tключ\t2\t{0}\t\tпили из ключа\n"
        "3\tключ\t1\t{0}\t5-8\tвот ключ\n"
    )
    files = {"train.csv": RUSSE + rows.format(""), "train.mine.csv": RUSSE + rows.format("9")}
    benchmark = read_benchmark(folder(files), language="ru")
    assert benchmark.instances["target"].to_list() == ["ключи", "ключа", "ключ"]
    assert labels(benchmark.gold) == {"1": "1", "2": "2", "3": "1"}


def test_dwug_keeps_rows_with_quotes_and_drops_excluded_uses(folder):
    files = {
        "data/tip_nn/uses.csv": "lemma\tidentifier\tcontext\tindexes_target_token\n"
        'tip_nn\ta\t"A tip\t3:6\ntip_nn\tb\tNo tips"\t\ntip_nn\tc\ttip\t0:3\n',
        "clusters/opt/tip_nn.csv": "identifier\tcluster\na\t0\nb\t1\nc\t-1\n",
    }
    benchmark = read_benchmark(folder(files))
    assert benchmark.instances.rows() == [
        ("a", "tip.n", '"A ', "tip", ""),
        ("b", "tip.n", "No ", "tips", '"'),
    ]
    assert labels(benchmark.gold) == {"a": "0", "b": "1"}


@pytest.mark.parametrize("gap", ["\t", ",", ";"])
def test_dwug_saved_again_by_a_spreadsheet(folder, gap):
    files = {
        "data/tip/uses.csv": 'lemma|identifier|context\ntip|a|"""A"", tip"\ntip|b|tips\n',
        "clusters/tip.csv": '"identifier"|"cluster"\n" a"|"0.0"\n"b"|"-1.0"\n',
    }
    benchmark = read_benchmark(folder({n: text.replace("|", gap) for n, text in files.items()}))
    assert benchmark.instances.rows() == [("a", "tip", '"A", ', "tip", "")]
    assert labels(benchmark.gold) == {"a": "0"}


@pytest.mark.parametrize(
    ("contexts", "key"),
    [
        ("contexts/xml-format/dim.v.xml", "keys/gold/all.key"),
        ("test_data/verbs/dim.v.xml", "evaluation/unsup_eval/keys/all.key"),
    ],
)
def test_an_empty_file_of_a_word_is_not_passed_over(folder, contexts, key):
    benchmark = read_benchmark(folder({contexts: "", key: "dim.v dim.v.1 dark\n"}))
    with pytest.raises(WsiError, match=r"dim.v.xml is cut off or damaged \(it holds no instances"):
        list(benchmark.source())


def test_semcor_wsi_splits_joined_words(folder):
    text = """sentence,lemma,lexsn,wnsn,pos,position
Ann_Lee gave_up at_last .,give_up,2:40:00::,1,VB,"(8, 15)"\n"""
    benchmark = read_benchmark(folder({"x.csv": text}))
    expected = ("give_up.v.1", "give_up.v", "Ann Lee ", "gave up", " at last .")
    assert benchmark.instances.rows() == [expected]
    assert labels(benchmark.gold) == {"give_up.v.1": "2:40:00::"}


TABLE = """word,context,sense
hot dog,Two hot dogs at the café,food
hot dog,What a hot dog he is,show off
hot dog,A hot dog to go,food
hot dog,No idea about this hot dog,
"""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE, "utf-8"),
        (TABLE.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (TABLE.replace(",", "\t"), "utf-16"),
        (
            "My senses,,\n,,\n" + TABLE.replace("word,context,sense", "Lemma,Sentence,Label"),
            "utf-8",
        ),
        (TABLE.replace("hot dog,A hot dog to go,food", "Hot dog ,A hot dog to go,Food"), "utf-8"),
    ],
)
def test_own_table_as_people_save_it(folder, text, encoding):
    benchmark = read_benchmark(folder({"mine.csv": text}, encoding) / "mine.csv")
    assert benchmark.instances.row(0) == (
        "hot_dog.1",
        "hot_dog",
        "Two ",
        "hot dogs",
        " at the café",
    )
    assert benchmark.instances.height == 4
    assert list(labels(benchmark.gold).values()) == ["food", "show_off", "food"]


def test_own_table_with_ids_offsets_and_words_that_differ_in_case(folder):
    text = "id,word,context,sense,start,end\n"
    text += "a,Essen,Essen ist Essen,x,10.0,15.0\nb,essen,Wir essen,y,,\n"
    instances = read_benchmark(folder({"t.csv": text}), language="de").instances
    assert instances.rows() == [
        ("a", "Essen", "Essen ist ", "Essen", ""),
        ("b", "essen", "Wir ", "essen", ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("word,sense\n", "begins with 'word,sense'"), ("\n", "is empty"), ("PK\0\0\0\1\3", "binary")],
)
def test_a_file_that_is_no_benchmark_is_described(folder, text, message):
    with pytest.raises(WsiError, match=message):
        read_benchmark(folder({"t.csv": text}) / "t.csv")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": "Nothing here."}, "not a benchmark"),
        ({"a/t.csv": TABLE, "b/t.csv": TABLE}, "several benchmarks"),
        ({"t.csv": "word,context,sense\nbow,a bow,\n"}, "no gold senses"),
        ({"t.csv": "word,context,sense\nbow,a bow,x\n,a bow,y\n"}, "line 3: there is no word"),
        ({"t.csv": "id,word,context,sense\n1,bow,a bow,x\n1,bow,b bow,y\n"}, "line 3: '1' is also"),
        ({"t.csv": "word,context,sense,start,end\nbow,a bow,x,#DIV/0!,5\n"}, "line 2: start and"),
        ({"a.xml": SAMPLE}, "Save its gold key"),
        ({"a.xml": SAMPLE, "a.key": "vole 1 x\n"}, "labels no instance"),
        ({"a.xml": SAMPLE[:60]}, "line 2: <lexelt> is never closed"),
        ({"a.xml": SAMPLE.replace(' id="7"', "")}, "line 3: <instance> has no id"),
        ({"data/tip/uses.csv": "lemma\n"}, "lacks the gold clusters"),
    ],
)
def test_mistakes_are_named(folder, files, message):
    with pytest.raises(WsiError, match=message):
        read_benchmark(folder(files))


@pytest.mark.parametrize(
    ("word", "text", "target"),
    [
        ("lie.v", "The lion lay down", "lay"),
        ("colour.n", "Cold colr, that", "colr"),
        ("run.v", "A rune made him RUN", "RUN"),
        ("run.v", "Nothing like it", ""),
    ],
)
def test_finds_unmarked_targets(word, text, target):
    assert text[slice(*target_finder(word, "en")(text))] == target
