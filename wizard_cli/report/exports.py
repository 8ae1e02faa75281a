"""A report's tables as CSV, Markdown and LaTeX, and its figures as SVG and PDF with their data.

Whatever an agent is called, its name stays text.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from wizard_cli.output.output_table import OutputTable
from wizard_cli.output.terminal import printable
from wizard_cli.report.failures import attempt
from wizard_cli.report.latex import latex
from wizard_cli.report.layout import Page, Picture
from wizard_train.runs.figures import render


def _as_csv(numbers: pd.DataFrame) -> str:
    def text(value: object) -> object:
        if not isinstance(value, str):
            return value
        # Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)

    return numbers.astype(object).map(text).to_csv(index=False, lineterminator="\n")


def csv(table: OutputTable) -> str:
    """The numbers in full precision, with the sample in two further columns."""
    numbers = table.numbers
    if table.sample:  # CSV has no place for a note
        numbers = numbers.assign(sample_games=table.sample.games, sample_deals=table.sample.deals)
    return _as_csv(numbers)


def markdown(table: OutputTable) -> str:
    """The cells as a pipe table, and the note below it."""

    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>&~$!]|\](?=[(\[])", r"\\\g<0>", text)

    sides = ["left"] * table.label_columns + ["right"] * (
        table.cells.shape[1] - table.label_columns
    )
    # The cells are formatted already, and a name such as "1e3" must not be read as a number.
    cells = table.cells.map(escape).rename(columns=escape)
    grid = cells.to_markdown(index=False, disable_numparse=True, colalign=sides)
    return f"{grid}\n\n{escape(table.note)}\n"


FORMATS = {"csv": csv, "md": markdown, "tex": latex}
FIGURE_FORMATS: dict[str, Callable[[Picture], str | bytes]] = {
    "svg": lambda picture: picture.svg,
    "pdf": lambda picture: render(picture.plot.figure, "pdf"),
    "csv": lambda picture: _as_csv(picture.plot.data),
}


def files(page: Page, tell: Callable[[str], None]) -> dict[str, bytes]:
    """Every export of the page, by its path in the report's folder. `tell` hears of failures."""
    # A table is read without its page, so it takes all of the page's warnings along.
    warnings = [*page.warnings, *(line for part in page.parts for line in part.warnings)]
    kinds: list[tuple[str, Sequence[Any], Mapping[str, Callable[[Any], str | bytes]]]] = [
        ("tables", [table.with_warnings(warnings) for table in page.tables], FORMATS),
        ("figures", page.pictures, FIGURE_FORMATS),
    ]
    made = {}
    for folder, items, formats in kinds:
        for item, (suffix, export) in product(items, formats.items()):
            name = f"{folder}/{item.name}.{suffix}"
            with attempt(name, tell):
                data = export(item)
                made[name] = data.encode() if isinstance(data, str) else data
    return made
