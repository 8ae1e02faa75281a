import pandas as pd

from wizard_cli.reporting.latex import latex
from wizard_cli.reporting.tables import OutputTable, Sample

NUMBERS = pd.DataFrame({"margin": [1, -2.5]}, pd.Index(["1e3", "007"], name="entrant"))
TABLE = OutputTable("standings", "Title", "A_note.", NUMBERS, ["margin"], Sample(8, 2))


def test_a_table_shows_intervals_gaps_and_names_as_text(capsys):
    numbers = pd.DataFrame(
        {"margin": [-0.01, None], "margin_low": [-1.26, None], "margin_high": [1.24, None]},
        pd.Index(["[red]a", "b\x1b"], name="entrant"),
    )
    table = OutputTable("standings", "Title", "A note.", numbers, ["margin"], Sample(1000, 1))
    assert table.cells.to_numpy().tolist() == [["[red]a", "+0.0 [-1.3, +1.2]"], [r"b\x1b", "-"]]
    table.show()
    shown = capsys.readouterr().out
    assert "[red]a" in shown
    assert "From 1,000 games on 1 deal. A note." in shown


def test_markdown_keeps_names_and_figures_as_they_are_written():
    assert TABLE.markdown().splitlines() == [
        "| Entrant   |   Margin |",
        "|:----------|---------:|",
        "| 1e3       |     +1.0 |",
        "| 007       |     -2.5 |",
        "",
        r"From 8 games on 2 deals. A\_note.",
    ]


def rows_of(tex):
    return [line.removesuffix(r" \\") for line in tex.splitlines() if line.endswith(r" \\")]


def named(*names, columns=("margin",)):
    ends = {"": -123.4, "_low": -234.5, "_high": -12.3}
    numbers = {column + end: value for column in columns for end, value in ends.items()}
    numbers = pd.DataFrame(numbers, pd.Index(names, name="entrant"))
    return OutputTable("standings", "Title", "A note.", numbers, columns)


def test_latex_prints_the_note_with_its_sample():
    tex = latex(TABLE)
    assert rows_of(tex) == ["Entrant & Margin", "1e3 & +1.0", "007 & $-$2.5"]
    assert r"From 8 games on 2 deals. A\_note." in tex.split("\\bottomrule")[1]


def test_latex_needs_no_font_that_pdflatex_lacks():
    tex = latex(named("λ=1 Δ", "Jürgen", "中", "文", "a--b"))
    assert tex.isascii()
    labels = [row.partition(" & ")[0] for row in rows_of(tex)[1:]]
    assert labels == [r"$\lambda$=1 $\Delta$", r"J\"{u}rgen", "{[}U+4E2D]", "{[}U+6587]", "a-{}-b"]


def test_a_wide_latex_table_puts_its_intervals_below_the_values():
    tex = latex(named("a", columns=("score", "margin", "difference", "regret")))
    assert rows_of(tex)[1:] == ["a" + " & $-$123.4" * 4, " & {[}$-$234.5, $-$12.3]" * 4]


def test_a_huge_latex_table_is_continued_in_parts_that_fit_a_page():
    names = [f"bots/{number}/{'long_name_' * 4}.py" for number in range(30)]
    columns = ("score", "margin", "difference", "regret", "bias", "points", "behind", "in_bids")
    tex = latex(named(*names, columns=columns))
    parts = [rows_of(part) for part in tex.split("\\toprule")[1:]]
    assert max(map(len, parts)) < 50
    assert max(part[0].count("&") for part in parts) <= 3
    assert tex.count("$-$123.4") == len(names) * len(columns)


def test_a_long_latex_table_goes_on_in_further_floats_with_its_intervals_whole():
    columns = ("score", "margin", "difference", "regret", "points")
    tex = latex(named(*map(str, range(60)), columns=columns))
    floats = [rows_of(part) for part in tex.split(r"\noexpand\begin")]
    assert max(map(len, floats)) < 46  # A page has room for 55 lines without gaps or a caption.
    assert tex.count("{[}$-$234.5, $-$12.3]") == 60 * len(columns)
    assert tex.count("Title, continued") == len(floats) - 1
    assert "directly in a table float" in tex.splitlines()[0]
