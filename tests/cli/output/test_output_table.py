import pandas as pd

from wizard_cli.output.output_table import Sample, from_columns


def test_a_table_shows_intervals_gaps_and_names_as_text(capsys):
    numbers = pd.DataFrame(
        {"margin": [-0.01, None], "margin_low": [-1.26, None], "margin_high": [1.24, None]},
        pd.Index(["[red]a", "b\x1b"], name="entrant"),
    )
    table = from_columns("standings", "Title", "A note.", Sample(1000, 1), numbers, "margin")
    assert table.cells.to_numpy().tolist() == [["[red]a", "+0.0 [-1.3, +1.2]"], [r"b\x1b", "-"]]
    table.show()
    shown = capsys.readouterr().out
    assert "[red]a" in shown
    assert "From 1,000 games on 1 deal. A note." in shown
