"""Sheets as files. Whatever an agent is called, its name stays text."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from wizard_cli.output.result_tables import Sheet
from wizard_cli.output.terminal import printable
from wizard_cli.report.failures import attempt
from wizard_env.support.files import write_whole

# Every table that a report can have. Other files in the folder are the user's, and are left alone.
NAMES = (
    *("standings", "pairings", "differences", "head_to_head_margin", "head_to_head_win_share"),
    *("bidding", "bidding_by_hand_size", "bidding_by_position", "bidding_by_trump"),
    *("bidding_by_bid", "regret", "worst", "evaluation"),
)

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # In braces, or a line that starts with one would be read as an argument of `\\`.
    "[": "{[}",
    "*": "{*}",
} | {character: f"\\{character}" for character in "&%$#_{}"}


def csv(sheet: Sheet) -> str:
    def text(value: object) -> object:
        if not isinstance(value, str):
            return value
        # Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)

    numbers = sheet.numbers
    if sheet.sample:  # CSV has no place for a note
        numbers = numbers.assign(sample_games=sheet.sample.games, sample_deals=sheet.sample.deals)
    return numbers.astype(object).map(text).to_csv(index=False, lineterminator="\n")


def _rows(sheet: Sheet) -> list[list[str]]:
    return [list(sheet.cells.columns), *sheet.cells.to_numpy().tolist()]


def markdown(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>&~$!]|\](?=[(\[])", r"\\\g<0>", text)

    head, *body = (f"| {' | '.join(map(escape, row))} |" for row in _rows(sheet))
    rule = "|" + "---|" * sheet.labels + "---:|" * (sheet.cells.shape[1] - sheet.labels)
    return "\n".join([head, rule, *body, "", escape(sheet.note), ""])


def latex(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(_LATEX.get(c, c) for c in text))

    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in _rows(sheet))
    columns = "l" * sheet.labels + "r" * (sheet.cells.shape[1] - sheet.labels)
    start = [rf"% Needs \usepackage{{booktabs}}. {sheet.note}", rf"\begin{{tabular}}{{{columns}}}"]
    rows = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    if sheet.sample:  # the note is only a comment, which a paper's reader never sees
        rows.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\footnotesize {sheet.sample}}} \\")
    return "\n".join([*start, *rows, r"\end{tabular}", ""])


FORMATS = {"csv": csv, "md": markdown, "tex": latex}


def write_tables(folder: Path, sheets: Sequence[Sheet]) -> list[str]:
    """Replaces the exports of any earlier report with these, and returns what failed."""
    failures: list[str] = []
    with attempt(f"the folder {folder.name}", failures.append):
        folder.mkdir(exist_ok=True)
    if failures:
        return failures
    # The old files go first, so that neither a failure nor a kill leaves one among the new.
    for name, suffix in product(NAMES, FORMATS):
        with attempt(f"room for a new {folder.name}/{name}.{suffix}", failures.append):
            (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    for sheet, (suffix, export) in product(sheets, FORMATS.items()):
        with attempt(f"{folder.name}/{sheet.name}.{suffix}", failures.append):
            write_whole(folder / f"{sheet.name}.{suffix}", export(sheet))
    return failures
