"""A table as LaTeX that fits a one-column article, and that pdflatex compiles whatever the names.

Shrinking a wide table would make it unreadable. So its intervals go below their values, its long
names are wrapped, and if that is not enough, it is continued in further tabulars. LaTeX cuts off
a float that is taller than the page, so a long table ends its float and goes on in another.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from wizard_cli.reporting.tables import OutputTable
from wizard_train.figures import wrapped

_WIDTH = 345  # points across the text of LaTeX's article class
_GAP = 4  # the least points between two columns
_HEIGHT = 490  # points in one float; the article class has 550, and a caption needs some
_LINE, _ROW_GAP, _RULES = 10, 2, 24  # the points for a line, between tall rows, around a tabular
_NOTE_LINE = 80  # at least so many characters fit a line of the note
_WRAPS = (40, 28, 20, 14)  # the characters in a line of a name, from the roomiest to the tightest
# Inside a float, this ends it and begins another of its kind. Outside, LaTeX can break the page.
_NEXT_FLOAT = (
    "\\ifcsname @captype\\endcsname\\edef\\next{\\noexpand\\end{\\csname @currenvir\\endcsname}%\n"
    "\\noexpand\\begin{\\csname @currenvir\\endcsname}}\\expandafter\\next\\fi\n"
)
_NOT_FOR_PRINT = ["Open with"]  # a command is of no use on paper
_WIDTHS = {"+-=<>@": 6.7, "0123456789acegorstz()/": 4.3, " fj": 2.9, ".,:;[]'!il": 2.4}
Column = list[list[str]]  # the lines of its heading, and then those of each cell

_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho
varsigma sigma tau upsilon phi chi psi omega""".split()  # noqa: SIM905 (in Unicode's order)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_ESCAPES = (
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # These need braces, or at the start of a row they would be read as an argument of `\\`.
        "[": "{[}",
        "*": "{*}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
    | {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: character for character in "ßæÆøØœŒłŁµ°±·→"}  # pdflatex knows these
    | {chr(0x3B1 + place): f"$\\{name}$" for place, name in enumerate(_GREEK) if name != "-"}
    | {
        letter: f"$\\{_GREEK[ord(letter) - 0x391].capitalize()}$"
        for letter in "ΓΔΘΛΞΠΣΦΨΩ"  # the other capitals look like Latin ones, and have no command
    }
)


def latex(table: OutputTable) -> str:
    """The cells in booktabs `tabular*`s as wide as the line, with the note below the last."""
    # Only a note with very many warnings is so long that it has to be cut too.
    notes = textwrap.wrap(_spelt(table.note), _NOTE_LINE * (_HEIGHT // _LINE - 1))
    pieces = [(_LINE * (len(note) // _NOTE_LINE + 1), _paragraph(note)) for note in notes]
    room = _HEIGHT - min(sum(height for height, _ in pieces), _HEIGHT // 2)
    pages = [page for block in _blocks(table) for page in _pages(block, room)]
    pieces[:0] = [(_height(page), _tabular(page, table.label_columns)) for page in pages]
    floats, used = [""], 0
    for index, (height, text) in enumerate(pieces):
        # Tabulars leave room for the note, so that it does not stand on a page by itself.
        if used and used + height > (room if index < len(pages) else _HEIGHT):
            floats.append(_paragraph(_spelt(f"{table.title}, continued")))
            used = 0
        floats[-1] += text
        used += height
    usage = "Input it directly in a table float, where it adds more floats, or outside any. "
    style = f"\\fontsize{{8}}{{{_LINE}}}\\selectfont\\setlength{{\\tabcolsep}}{{{_GAP // 2}pt}}"
    return (
        f"% Needs \\usepackage{{booktabs}}. {usage * (len(floats) > 1)}{table.title}\n"
        + _NEXT_FLOAT.join(f"{{{style}%\n{text}}}\n" for text in floats)
    )


def _paragraph(text: str) -> str:
    return f"{{\\raggedright\\noindent {_escape(text)}\\par}}\\smallskip\n"


def _command(character: str) -> str | None:
    """What makes pdflatex print this character, if anything does without a further package."""
    decomposed = unicodedata.normalize("NFD", character)
    letter, marks = decomposed[0], decomposed[1:]
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    if letter.isascii() and letter.isalpha() and marks in _ACCENTS:
        return f"\\{_ACCENTS[marks]}{{{letter}}}"
    return None


def _spelt(text: str) -> str:
    """With its Unicode number for each character that cannot be printed, so names stay distinct."""
    characters = unicodedata.normalize("NFC", text)
    return "".join(it if _command(it) else f"[U+{ord(it):04X}]" for it in characters)


def _escape(text: str) -> str:
    parts = re.split(r"(?<![\w-])-(?=\d)", text)  # at the minus signs
    escaped = "$-$".join("".join(_command(it) or "" for it in part) for part in parts)
    return re.sub("-(?=-)", "-{}", escaped)  # or two hyphens would become a dash


def _blocks(table: OutputTable) -> list[list[Column]]:
    """The roomiest layout that fits the line, or else several with the rows' labels in each."""
    cells, labels = table.cells.drop(columns=_NOT_FOR_PRINT, errors="ignore"), table.label_columns
    texts = [list(map(_spelt, [heading, *column])) for heading, column in cells.items()]
    if _fits(columns := [[[text] for text in column] for column in texts]):
        return [columns]
    layouts = [[_narrowed(column, wrap) for column in texts] for wrap in _WRAPS]
    if fitting := next(filter(_fits, layouts), None):
        return [fitting]
    columns = next((it for it in layouts if _width(it[:labels]) < _WIDTH / 2), layouts[-1])
    blocks = [columns[: labels + 1]]
    for column in columns[labels + 1 :]:
        if not _fits([*blocks[-1], column]):
            blocks.append(columns[:labels])
        blocks[-1].append(column)
    return blocks


def _narrowed(column: Sequence[str], wrap: int) -> Column:
    heading, *texts = column
    cells = []
    for text in texts:
        if estimate := re.fullmatch(r"([-+\d.,%]+) (\[[-+\d., ]+\])", text):
            cells.append(list(estimate.groups()))
        else:  # A number is never broken, and nor is an interval.
            cells.append([text] if re.fullmatch(r"[-+\d.,%]*", text) else _lines(text, wrap))
    longest = max((len(line) for cell in cells for line in cell), default=0)
    word = max(map(len, heading.split()), default=1)
    return [_lines(heading, max(longest, min(word, 20))), *cells]


def _lines(text: str, width: int) -> list[str]:
    return wrapped(text, width).split("\n")


def _fits(columns: Sequence[Column]) -> bool:
    return _width(columns) <= _WIDTH


def _width(columns: Sequence[Column]) -> float:
    widths = (max(_points(line) for cell in column for line in cell) for column in columns)
    return sum(widths) + _GAP * (len(columns) - 1)


def _points(text: str) -> float:
    """At least the width of `text` in Computer Modern at 8 points."""

    def one(character: str) -> float:
        if character in "WM" or not character.isascii():
            return 8.8
        if character.isupper() or character in "mw%&#":
            return 7.1
        return next((width for group, width in _WIDTHS.items() if character in group), 4.8)

    return sum(map(one, text))


def _height(columns: Sequence[Column]) -> int:
    """At least the height of their tabular, in points."""
    rows = zip(*columns, strict=True)
    return _RULES + sum(_LINE * max(map(len, row)) + _ROW_GAP for row in rows)


def _pages(columns: Sequence[Column], room: int) -> Iterator[list[Column]]:
    """The rows in runs that are at most `room` points tall, each under the headings."""
    page = [column[:2] for column in columns]
    for row in range(2, len(columns[0])):
        longer = [[*so_far, column[row]] for so_far, column in zip(page, columns, strict=True)]
        if _height(longer) > room:
            yield page
            longer = [[column[0], column[row]] for column in columns]
        page = longer
    yield page


def _tabular(columns: Sequence[Column], labels: int) -> str:
    headings, *rows = zip(*columns, strict=True)
    height = max(map(len, headings))
    is_tall = any(len(cell) > 1 for row in rows for cell in row)
    sides = ("l" * labels).ljust(len(columns), "r")
    return (
        f"\\noindent\\begin{{tabular*}}{{\\linewidth}}{{@{{\\extracolsep{{\\fill}}}}{sides}@{{}}}}\n"
        "\\toprule\n"
        + _row([[""] * (height - len(cell)) + cell for cell in headings])
        + "\\midrule\n"
        + (f"\\addlinespace[{_ROW_GAP}pt]\n" * is_tall).join(map(_row, rows))
        + "\\bottomrule\n"
        + "\\end{tabular*}\\par\\smallskip\n"
    )


def _row(cells: Sequence[Sequence[str]]) -> str:
    lines = zip_longest(*cells, fillvalue="")
    return "".join(" & ".join(map(_escape, line)) + " \\\\\n" for line in lines)
