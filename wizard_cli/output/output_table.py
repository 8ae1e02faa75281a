"""`OutputTable`, and the builders that format numbers and their intervals into one."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wizard_agents.arena.stats.tallies import columns_of
from wizard_cli.output.terminal import printable
from wizard_env.support.text import counted

# The heading and the number format of each column that a table can have.
COLUMNS = {
    "games": ("Games", ",.0f"),
    "deals": ("Deals", ",.0f"),
    "rounds": ("Rounds", ",.0f"),
    "win_share": ("Win share", ".1%"),
    "score": ("Score", ".1f"),
    "margin": ("Margin", "+.1f"),
    "accuracy": ("Bids made", ".1%"),
    "illegal": ("Illegal answers", ",.0f"),
    "replaced": ("Moves replaced", ",.0f"),
    "differed": ("Not repeated", ",.0f"),
    "rating": ("Rating", "+.0f"),
    "difference": ("Margin ahead", "+.1f"),
    "p": ("p", ".3f"),
    "games_needed": ("Games to settle", ",.0f"),
    "mean_bid": ("Bid", ".2f"),
    "mean_tricks": ("Tricks", ".2f"),
    "bias": ("Bias", "+.2f"),
    "over": ("Too high", ".1%"),
    "under": ("Too low", ".1%"),
    "otherwise": ("Missed otherwise", ".1%"),
    "points": ("Points a round", ".1f"),
    "behind": ("Behind the best", ".1f"),
    "bids": ("Bids judged", ",.0f"),
    "regret": ("Regret", ".1f"),
    "in_bids": ("In bids and trump", ".1f"),
    "in_play": ("In card play", ".1f"),
    "nash_conv": ("NashConv", ".2f"),
    "seeds": ("Seeds", ",.0f"),
    "decisions": ("Decisions", ",.0f"),
    "seconds": ("Seconds", ",.0f"),
    "probability": ("Probability of improvement", ".0%"),
}
INTERVALS = "Brackets hold 95% intervals."
MISSING = "-"


class Sample(NamedTuple):
    """The distinct games and deals that a whole table rests on."""

    games: int
    deals: int

    def __str__(self) -> str:
        return f"From {counted(self.games, 'game')} on {counted(self.deals, 'deal')}."


@dataclass(frozen=True)
class OutputTable:
    """A titled table, ready for the terminal, the report's page and the exported files."""

    name: str
    """The stem of its exported files."""
    title: str
    """The heading above it."""
    note: str
    """The text below it, which starts with the sample."""
    numbers: pd.DataFrame
    """The values in full precision."""
    cells: pd.DataFrame
    """The values as they are shown."""
    label_columns: int
    """How many columns of `cells`, from the left, name a row."""
    sample: Sample | None
    """The games behind it. Advice on a position has none."""

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The table with other `names` in the labels of its rows. Its `numbers` keep theirs."""
        shown = {printable(old): printable(new) for old, new in names.items()}
        cells, labels = self.cells.copy(), slice(self.label_columns)
        cells.iloc[:, labels] = cells.iloc[:, labels].map(lambda name: shown.get(name, name))
        return replace(self, cells=cells)

    def with_warnings(self, warnings: Sequence[str]) -> Self:
        """The table with these `warnings` in its note, and in a column of its `numbers`."""
        if not (lines := list(map(printable, warnings))):
            return self
        note = " ".join([self.note, *(line for line in lines if line not in self.note)])
        return replace(self, note=note, numbers=self.numbers.assign(warnings=" ".join(lines)))

    def show(self) -> None:
        """Prints the table to stdout. Its text is never read as markup."""
        console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
        grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index, heading in enumerate(self.cells.columns):
            left = index < self.label_columns
            grid.add_column(Text(heading), justify="left" if left else "right", overflow="fold")
        for row in self.cells.itertuples(index=False):
            grid.add_row(*map(Text, row))
        console.print(Text(self.title, "bold"), grid, Text(self.note, "dim"), sep="\n", end="\n\n")


def format_number(value: float, style: str) -> str:
    """`value` in the format `style`, never as a negative zero. A missing value is a dash."""
    return (
        MISSING
        if pd.isna(value)
        else format(value, f"{style[0]}z{style[1:]}" if style[0] == "+" else f"z{style}")
    )


def format_p(value: float) -> str:
    """A p-value. One that would round to 0 is given as a bound, since none is really 0."""
    return "<0.001" if value < 0.001 else format_number(value, COLUMNS["p"][1])


def format_column(
    numbers: pd.DataFrame, column: str, intervals: bool = True, like: str | None = None
) -> pd.Series:
    """One column of `numbers` as text, each value followed by its interval if it has one.

    It is formatted as `COLUMNS` says for the column itself, or for the one that it is `like`.
    """
    if (like or column) == "p":
        return numbers[column].map(format_p).astype(object)
    style = COLUMNS[like or column][1]

    def cell(value: float, low: float, high: float) -> str:
        if not intervals or pd.isna(low):
            return format_number(value, style)
        bounds = ", ".join(format_number(bound, style).rstrip("%") for bound in (low, high))
        return f"{format_number(value, style)} [{bounds}]"

    estimates = numbers.reindex(columns=columns_of(column)).to_numpy(float)
    return pd.Series([cell(*estimate) for estimate in estimates], numbers.index, dtype=object)


def from_cells(
    name: str,
    title: str,
    note: str,
    sample: Sample | None,
    numbers: pd.DataFrame,
    cells: pd.DataFrame,
) -> OutputTable:
    """A table of `cells`, which show `numbers` as text. Their index labels the rows."""
    cells = cells.rename_axis(
        index=lambda level: level.replace("_", " ").capitalize(), columns=None
    )
    flat = cells.reset_index(allow_duplicates=True).astype(str).map(printable)
    flat.columns = [printable(str(heading)) for heading in flat.columns]
    note = printable(note if sample is None else f"{sample} {note}")
    labels = cells.index.nlevels
    return OutputTable(name, printable(title), note, numbers.reset_index(), flat, labels, sample)


def from_columns(
    name: str, title: str, note: str, sample: Sample | None, numbers: pd.DataFrame, *columns: str
) -> OutputTable:
    """A table of these `columns` of `numbers`, headed and formatted as `COLUMNS` says."""
    cells = pd.DataFrame({COLUMNS[column][0]: format_column(numbers, column) for column in columns})
    return from_cells(name, title, note, sample, numbers, cells)
