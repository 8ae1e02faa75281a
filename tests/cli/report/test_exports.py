import pandas as pd

from wizard_cli.output.output_table import Sample, from_columns
from wizard_cli.report import exports

NUMBERS = pd.DataFrame({"margin": [1, -2.5]}, pd.Index(["1e3", "007"], name="entrant"))
TABLE = from_columns("standings", "Title", "A_note.", Sample(8, 2), NUMBERS, "margin")


def test_markdown_keeps_names_and_figures_as_they_are_written():
    assert exports.markdown(TABLE).splitlines() == [
        "| Entrant   |   Margin |",
        "|:----------|---------:|",
        "| 1e3       |     +1.0 |",
        "| 007       |     -2.5 |",
        "",
        r"From 8 games on 2 deals. A\_note.",
    ]


def test_latex_has_the_sample_in_its_last_row():
    assert exports.latex(TABLE).splitlines() == [
        r"% Needs \usepackage{booktabs}. From 8 games on 2 deals. A_note.",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Entrant & Margin \\",
        r"\midrule",
        r"1e3 & +1.0 \\",
        r"007 & $-$2.5 \\",
        r"\bottomrule",
        r"\multicolumn{2}{l}{\footnotesize From 8 games on 2 deals.} \\",
        r"\end{tabular}",
    ]
