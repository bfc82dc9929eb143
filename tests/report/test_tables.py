from wsi.evaluation.scoring import score_keys
from wsi.report.tables import Table, summary_table

AWKWARD = Table("50% of a_b", ["Name", "n"], [["[x]|<b>*&\\input\x1b[2J", "-1.0"]])


def test_markdown_keeps_users_text_as_text():
    assert AWKWARD.to_markdown().splitlines() == [
        r"**50% of a\_b**",
        "",
        "| Name | n |",
        "| :-- | --: |",
        r"| \[x\]\|\<b\>\*\&\\input�\[2J | -1.0 |",
    ]


def test_latex_keeps_users_text_as_text():
    lines = AWKWARD.to_latex().splitlines()
    row = r"{[}x{]}\textbar{}\textless{}b\textgreater{}{*}\&\textbackslash{}input?{[}2J & -1.0 \\"
    assert row in lines
    assert r"\caption{50\% of a\_b.}" in lines


def test_the_terminal_gets_no_escapes_and_reads_no_markup(capsys):
    AWKWARD.print()
    assert "[x]|<b>*&\\input�[2J" in capsys.readouterr().out


def test_a_narrow_terminal_loses_no_figure(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    gold = {"bow": [1, 1, 2, 2], "tie": [1, 2, 2]}
    table = summary_table(score_keys({"mine": {"bow": [0, 0, 0, 1], "tie": [0] * 3}}, gold))
    table.print()
    lines = capsys.readouterr().out.splitlines()
    for name, *cells in table.rows:
        rows = [line.split(name)[1].split() for line in lines if line.startswith(f" {name} ")]
        assert [cell for row in rows for cell in row] == [cell for cell in cells if cell]
