"""The tables that compare groups of seeds."""

import pandas as pd

from wizard_cli.output.contests.measures import defined
from wizard_cli.output.output_table import (
    COLUMNS,
    INTERVALS,
    MISSING,
    OutputTable,
    format_column,
    from_cells,
)
from wizard_train.experiments import Comparison
from wizard_train.experiments.measures import MEASURES, OF_GAMES
from wizard_train.experiments.statistics import MIN_SEEDS

_OVER_SEEDS = f"{INTERVALS} The seed is the unit."
_FAILED_RUNS = "Where runs can fail, the interval of a mean is too short."


def groups(comparison: Comparison) -> OutputTable:
    """Each group's interquartile mean and mean, with what they cost and were measured on."""
    table, measure = comparison.summary(), comparison.measure
    words = MEASURES[measure].words
    cells = pd.DataFrame(
        {
            "Seeds": format_column(table, "seeds"),
            f"Interquartile mean {words}": format_column(table, "iqm", like=measure),
            f"Mean {words}": format_column(table, "mean", like=measure),
            "Decisions": format_column(table, "decisions"),
            "Seconds": format_column(table, "seconds"),
        }
    )
    how = "alone against a table of each opponent" if measure in OF_GAMES else "which is exact"
    note = f"From each run's last evaluation, {how}."
    # What all groups share is said once in the note, and the rest gets a column.
    for heading, values in (
        ("Opponents", table["opponents"]),
        ("Games against each", format_column(table, "games")),
        ("Rules", table["rules"]),
    ):
        if heading == "Games against each" and measure not in OF_GAMES:
            continue
        if values.nunique() == 1:
            note += f" {heading}: {values.iloc[0]}."
        else:
            cells[heading] = values
    title = f"{MEASURES[measure].title} at the end of training"
    note += f" {_OVER_SEEDS} {_FAILED_RUNS}"
    return from_cells("groups", title, note, None, table.assign(measure=measure), cells)


def differences(comparison: Comparison) -> OutputTable:
    """For each pair of groups, the difference of their means and the probability of improvement."""
    table, measure = comparison.differences(), comparison.measure
    heading = f"Difference in mean {MEASURES[measure].words}"
    cells = pd.DataFrame(
        {
            COLUMNS["probability"][0]: format_column(table, "probability"),
            heading: format_column(table, "difference", like=measure),
            "p": format_column(table, "p"),
        }
    )
    note = (
        "The probability is that of a run of the first group beating a run of the second. "
        f"{_OVER_SEEDS} Each interval is for its own pair; p is Welch's, adjusted for all pairs "
        "(Holm), and is significant under 0.05. " + _FAILED_RUNS
    )
    if table["p"].isna().any():
        note += f" A probability or a test needs {MIN_SEEDS} seeds in each group."
    table = table.assign(measure=measure)
    return from_cells("group_differences", "Differences", note, None, table, cells)


def by_opponent(comparison: Comparison) -> OutputTable:
    """Each group's interquartile means and means against each of its evaluation opponents."""
    title, table = "Against each opponent", comparison.by_opponent()
    cells = pd.DataFrame({"Seeds": format_column(table, "seeds")})
    for prefix, average in (("iqm_", "Interquartile mean"), ("", "Mean")):
        for measure in OF_GAMES:
            heading = f"{average} {MEASURES[measure].words}"
            cells[heading] = format_column(table, prefix + measure, like=measure)
    note = f"Of the runs' last evaluations. {_OVER_SEEDS} {_FAILED_RUNS} {defined(list(OF_GAMES))}"
    return from_cells("group_opponents", title, note, None, table, cells)


def runs(comparison: Comparison) -> OutputTable:
    """The runs that the other tables rest on."""
    table = comparison.runs().set_index(["group", "seed", "folder"])
    cells = pd.DataFrame(
        {
            MEASURES[comparison.measure].title: format_column(
                table, "performance", like=comparison.measure
            ),
            "Decisions": format_column(table, "decisions"),
            "Seconds": format_column(table, "seconds"),
        }
    )
    table = table.assign(measure=comparison.measure)
    return from_cells("group_runs", "Each run", "At its last evaluation.", None, table, cells)


def settings(comparison: Comparison) -> OutputTable:
    """The settings in which the groups differ."""
    table, note = comparison.settings(), "All other recorded settings are the same."
    cells = table.map(lambda value: str(value) or MISSING)
    return from_cells("group_settings", "Settings that differ", note, None, table, cells)
