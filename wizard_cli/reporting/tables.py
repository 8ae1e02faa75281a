"""`OutputTable`, and its forms for the terminal, CSV and Markdown. In each, names stay text."""

import re
import sys
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Literal, NamedTuple, Self

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wizard_agents.measures import MEASURES, MISSING, format_column
from wizard_env.support.text import counted, printable

INTERVALS = "Brackets hold 95% intervals."


class Sample(NamedTuple):
    """The distinct games and deals that a whole table rests on."""

    games: int
    deals: int

    def __str__(self) -> str:
        return f"From {counted(self.games, 'game')} on {counted(self.deals, 'deal')}."


class OutputTable:
    """A titled table, ready for the terminal, a page and the exported files.

    Args:
        name: The stem of its exported files.
        title: The heading above it.
        note: The text below it, which the `sample` is put before.
        numbers: The values in full precision.
        cells: The measures in `numbers` to show, or else columns of text. The index names rows.
        sample: The games behind it, if there are any.
    """

    def __init__(
        self,
        name: str,
        title: str,
        note: str,
        numbers: pd.DataFrame,
        cells: Sequence[str] | Mapping[str, pd.Series] | pd.DataFrame,
        sample: Sample | None = None,
    ) -> None:
        text = pd.DataFrame(cells_of(numbers, *cells) if isinstance(cells, Sequence) else cells)
        text = text.rename_axis(index=lambda level: level.replace("_", " ").capitalize())
        flat = text.fillna(MISSING).reset_index(allow_duplicates=True).astype(str).map(printable)
        self.cells = flat.rename(columns=lambda heading: printable(str(heading)))
        self.label_columns = text.index.nlevels  # so many columns, from the left, name a row
        self.name, self.numbers, self.sample = name, numbers.reset_index(), sample
        self.title, self.note = printable(title), printable(joined(str(sample or ""), note))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The table with other `names` in the labels of its rows. Its `numbers` keep theirs."""
        shown = {printable(old): printable(new) for old, new in names.items()}
        table, labels = deepcopy(self), slice(self.label_columns)
        table.cells.iloc[:, labels] = self.cells.iloc[:, labels].map(lambda it: shown.get(it, it))
        return table

    def with_warnings(self, warnings: Sequence[str]) -> Self:
        """The table with these `warnings` in its note, and in a column of its `numbers`."""
        table = deepcopy(self)
        if lines := list(map(printable, warnings)):
            table.note = joined(self.note, *(line for line in lines if line not in self.note))
            table.numbers = self.numbers.assign(warnings=joined(*lines))
        return table

    def _sides(self) -> list[Literal["left", "right"]]:
        return ["left" if n < self.label_columns else "right" for n in range(self.cells.shape[1])]

    def show(self) -> None:
        """Prints the table to stdout. Its text is never read as markup."""
        console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
        grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for heading, side in zip(self.cells, self._sides(), strict=True):
            grid.add_column(Text(heading), justify=side, overflow="fold")
        for row in self.cells.to_numpy():
            grid.add_row(*map(Text, row))
        console.print(Text(self.title, "bold"), grid, Text(self.note, "dim"), sep="\n", end="\n\n")

    def csv(self) -> str:
        """The numbers in full precision. CSV has no place for a note, so the sample has columns."""
        sample = self.sample._asdict() if self.sample else {}
        return as_csv(self.numbers.assign(**{f"sample_{it}": n for it, n in sample.items()}))

    def markdown(self) -> str:
        """The cells as a pipe table, and the note below it."""

        def escape(text: str) -> str:
            return re.sub(r"[\\`*_|<>&~$!]|\](?=[(\[])", r"\\\g<0>", text)

        cells = self.cells.map(escape).rename(columns=escape)
        # The cells are formatted already, and a name such as "1e3" must not be read as a number.
        grid = cells.to_markdown(index=False, disable_numparse=True, colalign=self._sides())
        return f"{grid}\n\n{escape(self.note)}\n"


def cells_of(numbers: pd.DataFrame, *measures: str) -> dict[str, pd.Series]:
    """These columns as text, under their headings."""
    return {MEASURES[it].heading: format_column(numbers, it) for it in measures}


def joined(*sentences: str) -> str:
    """The sentences that are not empty, as one text."""
    return " ".join(filter(None, sentences))


def as_csv(numbers: pd.DataFrame) -> str:
    """Spreadsheets run a cell that starts like a formula, so such text gets an apostrophe first."""

    def text(value: object) -> object:
        if not isinstance(value, str):
            return value
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)

    return numbers.astype(object).map(text).to_csv(index=False, lineterminator="\n")
