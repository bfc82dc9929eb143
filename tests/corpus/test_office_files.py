"""Word, Excel, EPUB and PDF files give the text that their readers see."""

import datetime
import io
import zipfile

import openpyxl
import pytest

from wsi import WsiError
from wsi.corpus import sources
from wsi.corpus.readers import excel, folders
from wsi.corpus.sources import Reading


def documents(path):
    parts = folders.read(sources.list_files([path]), Reading())
    return [document for part in parts for document in part.read()]


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return out.getvalue()


def docx(doctype=""):
    namespace = 'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = """<w:p><w:r><w:t>The café by the ba</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>nk</w:t>
        <w:footnoteReference w:id="1"/><w:br/></w:r><w:del><w:r><w:delText>was</w:delText></w:r>
        </w:del><w:ins><w:r><w:t>is shut.</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>A settlement</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"""
    note = '<w:footnote w:id="1"><w:p><w:r><w:t>A note.</w:t></w:r></w:p></w:footnote>'
    w = namespace.replace("xmlns", "xmlns:w")
    text = f"{doctype}<w:document {w}><w:body>{body}</w:body></w:document>"
    notes = f"<w:footnotes {w}>{note}</w:footnotes>"
    return zipped({"word/document.xml": text, "word/footnotes.xml": notes})


def epub(more=()):
    package = """<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="urn:dc"><metadata>
        <dc:title>Banks</dc:title><dc:creator>Ann Lee</dc:creator><dc:date>1901</dc:date></metadata>
        <manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
        <item id="z" href="z%201.xhtml" media-type="application/xhtml+xml"/>
        <item id="n" href="n.xhtml" media-type="application/xhtml+xml" properties="nav"/></manifest>
        <spine><itemref idref="n"/><itemref idref="z"/><itemref idref="a"/></spine></package>"""
    container = '<container><rootfile full-path="book/p.opf"/></container>'
    first = "<html><head><title/></head><body><p>The café by the bank\r\nis shut.</p></body></html>"
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": container,
        "book/p.opf": package,
        "book/a.xhtml": "<P>A settlement</P><p>A note.</p>",
        "book/n.xhtml": "<p>Contents</p>",
        "book/z 1.xhtml": first.encode("utf-16"),
    }
    return zipped(parts | dict(more))


def pdf(*pages):
    """Each page is a list of lines; one without any holds a picture."""
    picture = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        shown = "".join(f"({line})'" for line in lines)
        content = f"BT/F 10 Tf 12 TL 50 700 Td{shown} ET" if lines else picture
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F{font}>>>>>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{entry}\nendobj\n" for n, entry in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252")


def xlsx(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


TEXT = "The café by the bank is shut.\n\nA settlement\n\nA note."
FILES = {
    "docx": docx(),
    "epub": epub(),
    "pdf": pdf([TEXT[:29]]),
    "xlsx": xlsx(a=[["Text"], [TEXT]]),
}


@pytest.mark.parametrize("name", ["a.{}", "A.{}", "download", "a.zip"])
@pytest.mark.parametrize("kind", FILES)
def test_the_text_under_any_name(kind, name, tmp_path):
    path = tmp_path / name.format(kind if name.islower() else kind.upper())
    path.write_bytes(zipped({f"a.{kind}": FILES[kind]}) if name == "a.zip" else FILES[kind])
    [document] = documents(path)
    assert document.text.strip() == (TEXT[:29] if kind == "pdf" else TEXT)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_named(kind, tmp_path):
    (path := tmp_path / f"a.{kind}").write_bytes(FILES[kind][:60])
    with pytest.raises(WsiError, match=rf"a\.{kind} .*does not open as .*damaged"):
        documents(path)


@pytest.mark.parametrize("kind", ["docx", "epub", "xlsx"])
def test_the_unpacking_limit_holds(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("wsi.corpus.files.MAX_UNPACKED", 1000)
    (path := tmp_path / f"a.{kind}").write_bytes(FILES[kind])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", " " * 10_000_000)
    with pytest.raises(WsiError, match="unpacks to more than the limit"):
        documents(path)


def test_a_word_file_that_declares_entities_is_refused(tmp_path):
    (tmp_path / "a.docx").write_bytes(docx('<!DOCTYPE a [<!ENTITY e "bank">]>'))
    with pytest.raises(WsiError, match="declares the entity 'e'"):
        documents(tmp_path / "a.docx")


def test_a_book_has_its_metadata_unless_it_is_locked(tmp_path):
    (path := tmp_path / "a.epub").write_bytes(epub())
    about = documents(path)[0].metadata
    assert [about[key] for key in ("title", "author", "date")] == ["Banks", "Ann Lee", "1901"]
    locks = '<encryption><CipherReference URI="book/a.xhtml"/></encryption>'
    path.write_bytes(epub({"META-INF/encryption.xml": locks}))
    with pytest.raises(WsiError, match="copy-protected"):
        documents(path)


def test_a_pdf_has_paragraphs_and_whole_words_but_no_running_heads(tmp_path):
    first = [
        "The River",
        "On the far bank there was once a well-known settle-",
        "ment, and the people who lived there were as well-",
        "known as any others who had ever made their ho-",
    ]
    second = ["mes by the water.", "Nobody lives there now, and the walls have fallen in."]
    pages = (["Bank Studies", *lines, f"Page {n}"] for n, lines in enumerate([first, second]))
    (tmp_path / "a.pdf").write_bytes(pdf(*pages))
    assert documents(tmp_path / "a.pdf")[0].text.split("\n\n") == [
        "The River",
        "On the far bank there was once a well-known settlement, and the people who lived there "
        "were as well-known as any others who had ever made their homes by the water.",
        second[1],
    ]


def test_a_scan_is_named_as_such(tmp_path, caplog):
    (tmp_path / "scan.pdf").write_bytes(pdf([], []))
    (tmp_path / "half.pdf").write_bytes(pdf(["A bank."], []))
    with pytest.raises(WsiError, match=r"scan\.pdf is a scan without text.*OCR"):
        documents(tmp_path / "scan.pdf")
    assert [document.text for document in documents(tmp_path)] == ["A bank."]
    assert any("scan.pdf" in line and "without text" in line for line in caplog.messages)
    assert any("half.pdf" in line and "1 of 2 pages" in line for line in caplog.messages)


def test_every_visible_sheet_with_texts_is_read(tmp_path, caplog):
    day = datetime.date(1990, 5, 1)
    content = xlsx(
        texts=[["My texts"], [], [None, "Year", "Day", "Text"], [None, 1990, day, 'A "bank", so']],
        figures=[["a", "b"], [1, 2.5]],
        hidden=[["text"], ["A hidden bank"]],
        hits=[["Left", "KWIC", "Right"], ["on the", "bank", "of it"]],
    )
    (tmp_path / "a.xlsx").write_bytes(content)
    row, line = documents(tmp_path / "a.xlsx")
    assert (row.text, row.metadata) == ('A "bank", so', {"year": "1990", "day": "1990-05-01"})
    assert row.name.endswith("a.xlsx:4") and (line.text, line.hit) == ("on the bank of it", (7, 11))
    assert "figures" in caplog.text
    assert list(excel.rows(io.BytesIO(content), "a.xlsx"))[-1][1:3] == ["1990", "1990-05-01"]
