import re
import textwrap

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from wsi.report.terminal import print_concordance, wrapped


def texts(lines):
    return ["".join(p if isinstance(p, str) else p[0] for p in line) for line in lines]


def usage(sense, left, right):
    place = {"document": "a-long-name-for-a-document.txt", "line": 7}
    return {"sense": sense, "probability": 0.5, "left": left, "target": "x", "right": right} | place


@given(st.lists(st.text("abé", min_size=1, max_size=20), max_size=30), st.integers(24, 60))
def test_lines_break_where_textwrap_breaks_them(words, columns):
    text = " ".join(words)
    expected = textwrap.wrap(text, columns, initial_indent="    ", subsequent_indent="    ")
    assert texts(wrapped(columns, 4, text[:9], (text[9:], "bold"))) == expected


@given(st.text("a 銀\u0301", max_size=120), st.integers(0, 120))
def test_wide_text_fits_and_keeps_its_style(text, cut):
    lines = list(wrapped(25, 2, text[:cut], (text[cut:], "bold")))
    assert all(cell_len(line) <= 25 for line in texts(lines))
    assert "".join(texts(lines)).replace(" ", "") == text.replace(" ", "")
    bold = "".join(part[0] for line in lines for part in line if not isinstance(part, str))
    assert bold.replace(" ", "") == text[cut:].replace(" ", "")


USAGES = [
    usage("x.1", "a few\n        words " * 9, " and\x1b[2J more"),
    usage("x.a rather long name", "銀行" * 40, "銀行" * 40),
    usage(None, "", ""),
]


def test_a_concordance_is_aligned(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    print_concordance(USAGES)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 3 and "a few words [x] and\ufffd[2J more" in lines[0]
    assert len({cell_len(line.split("[x]")[0]) for line in lines}) == 1
    assert len(set(map(cell_len, lines))) == 1 and lines[2].endswith("document.txt, line 7")


def test_a_terminal_gets_colours_and_lines_that_fit(capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"COLUMNS": "100", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    print_concordance(USAGES)
    output = capsys.readouterr().out
    assert output.count("\x1b[1m[x]\x1b[0m") == 3
    assert {cell_len(line) for line in re.sub(r"\x1b\[\d+m", "", output).splitlines()} == {100}
