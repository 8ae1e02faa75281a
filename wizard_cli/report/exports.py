"""Sheets as files. Whatever an agent is called, its name stays text."""

import re

from wizard_cli.sheets import Sheet
from wizard_cli.terminal import printable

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

    return sheet.numbers.astype(object).map(text).to_csv(index=False, lineterminator="\n")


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
    return "\n".join(
        [*start, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )


FORMATS = {"csv": csv, "md": markdown, "tex": latex}
