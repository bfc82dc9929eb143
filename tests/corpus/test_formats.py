"""Each format gives its sentences without markup, however the file was saved."""

import gzip
import pickle
import re
from pathlib import Path

import pytest

from wsi import Corpus, WsiError
from wsi.corpus import sources
from wsi.corpus.documents import word_class
from wsi.corpus.readers import folders, formats
from wsi.corpus.search import find
from wsi.corpus.sources import Reading
from wsi.corpus.targets import Target
from wsi.corpus.usages import Usages

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
SAVINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "packed": lambda text: gzip.compress(text.rstrip("\n").encode()),
}


def usages(corpus, word="bank"):
    [found] = find(corpus, [Target(word)])
    table = Usages(corpus, word, found.first, found.last).table
    return table.with_columns(context=table["left"] + table["target"] + table["right"])


def documents(path, **reading):
    parts = folders.read(sources.list_files([path]), Reading(**reading))
    sent = (pickle.loads(pickle.dumps(part)) for part in parts)  # As to a worker.
    return [document for part in sent for document in part.read()]


def passages(found):
    text = "".join(piece.text if piece.continues else "\n" + piece.text for piece in found)
    return [line.strip() for line in text.split("\n") if line.strip()]


@pytest.fixture
def saved(tmp_path):
    def save(name, text, saving="plain"):
        path = tmp_path / (name if saving == "plain" else name.upper())
        path = path.with_name(path.name + ".gz") if saving == "packed" else path
        path.write_bytes(SAVINGS[saving](text))
        return path

    return save


REFUSED = "The bank refused the loan because the farmer had no savings"
# The target, the numbers of usages and of documents, and how the first context opens.
EXPECTED = {
    "xml-as-text.xml": ("head", 6, 1, "The horse tossed its head and trotted off."),
    "token-lines.txt": ("bank.n", 12, 12, REFUSED),
    "word-tag.txt": ("bank.n", 6, 1, REFUSED),
    "vertical-structure.vert": ("bank.n", 12, 12, REFUSED),
    "kwic-export.csv": ("bank", 12, 12, REFUSED),
    "subtitles.srt": ("bank", 6, 1, f"{REFUSED} at all. A clerk"),
    "utf16-format.xml": ("bank", 6, 1, REFUSED),
}


@pytest.mark.parametrize("saving", [None, *SAVINGS])
@pytest.mark.parametrize("name", EXPECTED)
def test_the_sample_files(name, saving, saved):
    path, (word, count, texts, opening) = INPUTS / name, EXPECTED[name]
    if saving:
        path = saved(name, path.read_text("utf-16" if "utf16" in name else "utf-8"), saving)
    table = usages(Corpus.open(path), word)
    assert (len(table), table["document"].n_unique()) == (count, texts)
    assert table["context"][0].startswith(opening)
    assert not table["context"].str.contains(r"[<>_#\d]").any()


def test_speeches_are_compared_by_party(cli):
    assert cli("induce", INPUTS / "vertical-structure.vert", "-w", "bank.n", "-o", "run")[0] == 0
    status, output, _ = cli("compare", "run", "--by", "speaker_party", "--min-count", "2")
    parties = set(re.findall(r'party="(\w+)"', (INPUTS / "vertical-structure.vert").read_text()))
    assert status == 0 and len(parties) == 2 and all(party in output for party in parties)


SENTENCES = [
    [("The", "the", "DT"), ("café", "café", "NN"), ("banks", "bank", "VBZ"), (".", ".", ".")],
    [("Geese", "goose", "NNS"), ("left", "leave", "VBD"), ("the", "the", "DT"), (".", ".", ".")],
]


def tagged(token, between="\n", opening="", closing="\n"):
    return "".join(
        opening.format(n=n)
        + between.join(token.format(*cells, n=n, i=i) for i, cells in enumerate(sentence, 1))
        + closing
        for n, sentence in enumerate(SENTENCES, 1)
    )


TAGGED = {
    "treetagger.txt": tagged("{0}\t{2}\t{1}", closing="\n\n"),
    "two-columns.txt": tagged("{0}\t{2}", closing="\n\n"),
    "spaces.txt": tagged("{0} {2} O", closing="\n\n"),
    "header.tsv": "Word\tLemma\tPoS\n" + tagged("{0}\t{1}\t{2}", closing="\n\n"),
    "spacyr.tsv": "doc_id\tpos\tlemma\ttoken\n" + tagged("text{n}\t{2}\t{1}\t{0}"),
    "titled.txt": "My corpus\n\n" + tagged("{0}\t{2}\t{1}", opening="# text {n}\n", closing="\n\n"),
    "numbered.tsv": tagged("{i}\t{0}\t{1}\t_\t{2}", closing="\n\n"),
    "coca.txt": tagged("{0}\t{1}\t{2}", opening="@@{n}\t\t\n<p>\t<p>\tnull\n").replace("DT", "at"),
    "coca-ids.txt": tagged("{n}\t{n}{i}\t{0}\t{1}\t{2}"),
    "cwb.xml": tagged("{0}\t{2}\t{1}", opening="<TEXT ID='{n}'>\n", closing="\n</TEXT>\n"),
    "claws.txt": tagged("{0}_{2}", " ", "<s> ", " </s>\n"),
    "brown": tagged("{0}/{2}", " ", "\t", "\n\n")
    .translate(str.maketrans("NSVBZD", "nsvbzd"))
    .replace("dT", "at"),
    "lemmas.txt": tagged("{0}_{2}_{1}", " "),
    "tei.xml": "<TEI><text>"
    + tagged('<w lemma="{1}" pos="{2}">{0}</w>', "\n", "<p><s>", "</s></p>")
    + "</text></TEI>",
    "bnc.xml": "<bncDoc><wtext>"
    + tagged('<W C5="{2}" HW="{1}">{0} </W>', "", "<p>", "</p>")
    + "</wtext></bncDoc>",
    "ana.txt": '<?xml version="1.0"?>\n<corpus>'
    + tagged('<w lemma="{0}|{1}" ana="#{2}">{0}</w>', " ", "<s>", "</s>").replace("Geese|", "")
    + "</corpus>",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", TAGGED)
def test_tagged_text_keeps_its_tags_and_lemmas(name, saving, saved):
    found = documents(saved(name, TAGGED[name], saving))
    assert passages(found) == ["The café banks .", "Geese left the ."]
    tokens = [token for document in found for token in document.tokens]
    assert "".join(word_class(token.tag) for token in tokens) == "xnvxnvxx"
    lemmas = ["goose", "leave"] if "goose" in TAGGED[name] else ["", ""]
    assert [token.lemma for token in tokens[4:6]] == lemmas


def test_every_structure_gives_metadata_but_sentences_and_names_divide_nothing(saved):
    text = """<corpus title="All">\n<text id="t" title="Day" date="2015">\n<u who="A" date="May">
        <s id="1">\n<name type="PER">\nAnn\tNP\n</name>\nspoke\tVVD\n</s>\n<s id="2">\nWell\tUH
        </s>\n</u>\n<gap reason="noise"/>\n<p type="note">\nApplause\tNN\n</p>\n</text>"""
    first, second = documents(saved("a.vrt", text))
    shared = {"id": "t", "title": "Day", "date": "2015", "corpus_title": "All"}
    assert passages([first, second]) == ["Ann spoke Well", "Applause"]
    assert first.metadata == shared | {"who": "A", "u_date": "May"}
    assert second.metadata == shared | {"type": "note"}


TEI = """<?xml version="1.0"?><!DOCTYPE TEI SYSTEM "tei.dtd">
<teiCorpus><teiHeader><titleStmt><title>Letters</title></titleStmt></teiHeader>
<TEI xml:id="one"><teiHeader><fileDesc><titleStmt><title>A café</title>
  <author><forename>Ann</forename><surname>Lee</surname><idno>7</idno></author></titleStmt>
  <publicationStmt><date>2021</date></publicationStmt>
  <sourceDesc><bibl><date when="1887-05">May 1887</date></bibl></sourceDesc></fileDesc></teiHeader>
<text><body><head>One</head><!-- a comment --><p>The <hi>b</hi>ank<note>See below.</note> of
  the <choice><sic>rivr</sic><corr>river</corr></choice> was <del>not</del> set-
  <lb break="no"/>tled<fw>Page 2</fw><pb/>by R&D &amp; caf&eacute;s.</p>
<lg><l>One line</l><l>and the next</l></lg>
<sp who="#ann"><speaker>Ann</speaker><p><![CDATA[a < b]]></p></sp></body></text></TEI>
</teiCorpus>"""


@pytest.mark.parametrize("saving", SAVINGS)
def test_tei_gives_the_reading_text_and_the_header(saving, saved):
    prose, speech = documents(saved("a.xml", TEI, saving))
    assert passages([prose, speech]) == [
        "One",
        "The bank of the river was settled by R&D & cafés.",
        "See below.",
        "One line and the next",
        "a < b",
    ]
    about = [prose.metadata[key] for key in ("title", "author", "date")]
    assert about == ["A café", "Ann Lee", "1887-05"] and prose.name == "one"
    assert speech.metadata == prose.metadata | {"who": "ann"}


def test_tokens_are_joined_as_tei_says_and_untagged_text_stays(saved):
    text = """<TEI><p><w pos="VERB">do</w><w pos="PART">n't</w> <w pos="VERB">go</w><w join="right"
        msd="UPosTag=ADV|Degree=Pos">far</w> <pc>,</pc> dear <w>du<w lemma="de"/></w></p></TEI>"""
    [document] = documents(saved("a.xml", text))
    assert passages([document]) == ["don't go far, dear du"]
    assert (document.tokens[3].tag, document.tokens[-1].lemma) == ("ADV", "de")


RECORDS = {
    "fields.xml": "<news>\n\t<story id='1'><text>A <b>bank</b>.</text><year>1990</year></story>"
    "<story id='2'><year>1991</year><body>&lt;p&gt;Two banks.&lt;/p&gt;</body></story></news>",
    "wiki_00": '<doc id="1" year="1990">\nA bank.\n</doc>\n<doc id="2" year="1991">\nTwo banks.'
    "\n</doc>\n",
    "header.xml": "<all><x><meta><id>1</id><year>1990</year></meta><p>A\nbank.</p></x>"
    "<x id='2' year='1991'>Two <animal>banks</animal>.</x></all>",
}


@pytest.mark.parametrize("name", RECORDS)
def test_other_xml_gives_a_document_for_each_record(name, saved):
    found = documents(saved(name, RECORDS[name]))
    assert [(d.name, d.metadata["year"], d.text.strip()) for d in found] == [
        ("1", "1990", "A bank."),
        ("2", "1991", "Two banks."),
    ]


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-2"?><TEI><p>Łąka</p></TEI>'
    (tmp_path / "a.xml").write_bytes(text.encode("iso8859-2"))
    assert passages(documents(tmp_path)) == ["Łąka"]


def test_a_long_xml_text_stays_one_document(saved):
    paragraph = "A caf&eacute; by the bank &amp; " * 30 + "so on."
    found = documents(saved("a.xml", f"<TEI>{f'<p>{paragraph}</p>' * 3000}</TEI>"))
    assert [piece.continues for piece in found] == [False] + [True] * (len(found) - 1) != [False]
    assert passages(found) == ["A café by the bank & " * 30 + "so on."] * 3000


@pytest.mark.parametrize("text", ["<a>\n<p>cut off", "<a>\n<p>crossed</a></p>"])
def test_broken_xml_names_its_line(text, saved):
    with pytest.raises(WsiError, match=r"a.xml, line 2: .*inside <p>.*--input-format text"):
        documents(saved("a.xml", text))


def test_real_novels_agree_with_their_markup(data):
    from lxml import etree

    lyall, jerome = sorted((data / "tei").glob("*.xml"))
    table = usages(Corpus.open(lyall), "say.v")
    said = "//*[@pos='VERB'][contains(concat('|', @lemma, '|'), '|say|')]"
    assert len(table) == len(etree.parse(lyall).xpath(said)) > 50
    assert set(table["date"]) == {"1887"} and table["author"][0].startswith("Lyall")
    [novel] = documents(jerome)
    body = etree.parse(jerome).find("{*}text")
    assert "".join(novel.text.split()) == "".join("".join(body.itertext()).split())


HITS = [
    ("A bank is a", "bank", "to the café ."),
    ("so the two", "Banks", ", as ever ."),
    ("We go to the", "bank", "of a river ."),
]


def exported(line, header=""):
    return header + "".join(line.format(*hit, n=n) + "\n" for n, hit in enumerate(HITS, 1))


CONCORDANCES = {
    "sketch.csv": exported('d{n};"<s> {0}";{1};"{2} </s>"', "size;3\nReference;LEFT;Kwic;Right\n"),
    "antconc.txt": exported("a.txt\t{0}\t{1}\t{2}", "File\tLeft Context\tHit\tRight Context\n"),
    "cqpweb.txt": exported(
        "{n}\t{0}\t{1}\t{2}\tbank_NN1",
        "Number of hit\tContext before\tQuery item\tContext after\tTagged query item\n",
    ),
    "quanteda.csv": exported('"{0}","{1}","{2}"', '"pre","keyword","post"\n'),
    "no-header.tsv": exported("{n}\t{0}\t{1}\t{2}\ta.txt"),
    "bncweb.txt": exported("{n}\tA0{n}\t{0} <<< {1} >>> {2}"),
    "sketch.txt": exported("doc#{n} | <s> {0} <coll>{1}</coll> {2}", "# Corpus: notes\n\n"),
    "nosketch.txt": exported("#{n}\t{0} < {1} > {2}", "Corpus: notes\nHits: 3\n"),
    "cqp.txt": exported("   {n}07: {0} <{1}> {2}"),
    "sketch.xml": exported(
        "<line><left>{0}</left><kwic>{1}</kwic><right>{2}</right></line>",
        "<concordance><header><query>bank</query></header><lines>",
    )
    + "</lines></concordance>",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", CONCORDANCES)
def test_a_concordance_line_knows_its_hit(name, saving, saved):
    found = documents(saved(name, CONCORDANCES[name], saving))
    assert [(d.text[: d.hit[0]], d.text[slice(*d.hit)], d.text[d.hit[1] :]) for d in found] == [
        (f"{left} ", hit, f" {right}") for left, hit, right in HITS
    ]


def test_a_named_text_column_makes_a_concordance_a_table():
    found = documents(INPUTS / "kwic-export.csv", text_column="right")
    assert found[0].text.startswith("refused") and found[0].hit is None


SUBTITLES = {
    "srt": """1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<I>The café by</I>\nthe bank...\n
2\n00:00:02,100 --> 00:00:03,000\n<font color="red">...is shut.</font>\n
3\n00:00:09,000 --> 00:00:10,000\nTea &amp; cake?\n""",
    "vtt": """WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n
first\n00:01.000 --> 00:02.000 align:start\n<v Ann>The<00:01.200> café<00:01.400><c> by</c>\n
NOTE the bank\n\nsecond\n00:02.000 --> 00:03.000\nThe café by\nthe bank is shut.\n
00:09.000 --> 00:10.000\nTea &amp; cake?\n""",
    "ass": """[Script Info]\nTitle: bank\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:09.00,0:00:10.00,Default,,0,0,0,,Tea & cake?
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,the bank
Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann,0,0,0,,{\\i1}The café by{\\i0}\\Nthe bank
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,is shut.\n""",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", SUBTITLES)
def test_subtitles_give_whole_sentences(kind, saving, saved):
    for name in (f"a.{kind}", "a.txt"):
        found = documents(saved(name, SUBTITLES[kind], saving))
        assert passages(found) == ["The café by the bank is shut.", "Tea & cake?"]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ["eng-sentences.txt", "sentences.tsv"])
def test_leipzig_sentences_lose_their_numbers(name, saving, saved):
    texts = ['"The café by the bank is shut.', "12 banks were open that day."]
    found = documents(saved(name, f"1\t{texts[0]}\n2\t{texts[1]}\n", saving))
    assert [(document.name, document.text) for document in found] == [
        *zip("12", texts, strict=True)
    ]


ORDINARY = {
    "verse": "The bank\nis steep\nand green\nthe sky\nis blue\nNo more\n. .\n",
    "capitals": "THE BANK\nIS NOT\nOPEN NOW\nCOME BACK\nAT NOON\n",
    "frequencies": "the\t90\n.\t80\nof\t70\nbank\t9\nnew\t8\nriver\t7\n",
    "glossary": "Bank\tbank\nNase\tnose\nHaus\thouse\nMann\tman\nHand\thand\nSee\tlake\n",
    "paths": "src/main src/notes docs/news\ntests/nouns lib/view bin/run\n",
    "identifiers": "user_name user_id\nfile_name max_size\nMAX_NAME MIN_SIZE\n",
    "slashes": "He and/or she paid 1/2 of it on 3/4/2020, at 50 km/h.\n",
    "chapter": "1\nIt was 10:30:15 when the bank shut.\n",
    "list": "1\tFirst, find a bank.\nThen wait.\n2\tSecond, ask for a loan.\n",
    "directions": "left, hit, right\nThat is how he boxed.\nAnd he won.\n",
    "chat": "<ann> the bank is shut\n<ann> is it not\n<bob> it is\n<ann> well then\n",
    "log": "12: see <stdio> now\nIt is a header.\n14: see <stdio> again\nSo it is.\n",
    "comparisons": "If a < b and c > d, stop.\nIf x < y or z > 1, go.\nElse wait.\n",
    "tag": "<text> is the element that holds a novel.\nIt follows the header.\n",
    "play": "ANN\tWhere is the bank?\nBOB\tThere.\nANN\tNo.\nBOB\tYes.\nANN\tOh.\nBOB\tWell.\n",
    "word": "PDF-1.4 and WEBVTT are formats.\n",
    "empty": "",
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_text_is_no_other_format(kind):
    assert formats.format_of("a.txt", ORDINARY[kind].encode()) == "text"


def test_real_prose_is_no_other_format(data):
    import polars as pl

    texts = pl.read_parquet(data / "noad" / "documents.parquet")["text"]
    assert {formats.format_of("a.txt", text.encode()[:8192]) for text in texts} == {"text"}


@pytest.mark.parametrize(
    "text",
    [
        "title\tkind\ttext\n" + "On a bank\tnews\tthe bank is shut\n" * 9,
        "id\ttext\n" + "".join(f"{n}\tThe bank is shut today.\n" for n in range(9)),
        "word\tlemma\tpos\ttext\n"
        + "banks\tbank\tNN\tNo banks are open\non\ton\tIN\tGo on then, go\n" * 9,
        "left,right,text\n" + "a,b,The bank is shut.\n" * 9,
    ],
)
def test_an_ordinary_table_stays_a_table(text):
    assert formats.format_of("a.tsv", text.encode()) == "table"


TAGS = {
    "n": "NOUN PROPN NNS NP0 NN1 nn2 ND1 NE Ncmsn ncfsa SUBST Noun nn-tl NCMS000 NNFS1-----A----",
    "v": "VERB AUX VBZ VM0 VVD vhz VAFIN Vmip3s Va-r3s bedz hvd doz ber* Verb Aux",
    "a": "ADJ JJR jj AJ0 ADJA ADJD Agpmsn Afp afpmsn Adj AQ0MS0 A AAFS1----1A----",
    "r": "ADV RB RBR WRB AV0 RR RRR RG RGQ RL RT RA REX rr Rgp Rmp R rgp Adv ql Db-------------",
    "x": "DET ADP NUM PART RP MD AT AT0 at1 APPGE APPR APPRART ART Art Adp PTKNEG XX Sl Mdc abn "
    "ap DD1 Pp3 PUNCT . null RR--6---------- J^-------------",
}


@pytest.mark.parametrize("kind", TAGS)
def test_word_classes(kind):
    tags = TAGS[kind].split()
    assert {tag: word_class(tag) for tag in tags} == dict.fromkeys(tags, kind)
