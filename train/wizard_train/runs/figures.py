"""What all our figures share: a style, and text that stays text in PDF and SVG."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from math import ceil
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from wizard_env.support.text import printable

WIDTH = 4.75  # inches: the text of a one-column LaTeX article, so that a figure need not shrink
LINE = 0.14  # the height of a line of text, in inches
_LEGEND = 70  # the characters across a legend
# A spec may also break after its punctuation, but not within a number.
_BETWEEN_WORDS = re.compile(r"(\s+|(?<=[=:/(_])|(?<=[a-z]\.)(?=[a-z]{3}))")
STYLE: Any = {
    "text.parse_math": False,  # agents' names are text, dollar signs included
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "font.size": 8,
    "axes.titlesize": "medium",
    "figure.labelsize": "medium",
    "figure.dpi": 150,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # TrueType; publishers refuse the Type 3 fonts that are the default
    "svg.fonttype": "none",  # text elements, and not the outlines of their letters
    "svg.hashsalt": "wizard",  # the same figure then gives the same file
}
SIGNATURE = "Drawn by Wizard Lab"  # in a PNG, so that it can be told from a user's picture
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {"Software": SIGNATURE},
}


class PaperFigure(Figure):
    """A figure that is saved in `STYLE` wherever it is saved, and that a notebook can show."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the tables show what the font lacks
            super().savefig(*arguments, **options)

    def legend_below(self, handles: Sequence[Artist], names: Sequence[str]) -> None:
        """Names the `handles` in full below the panels, and grows by the room that this takes."""
        if not names:
            return
        labels = [wrapped(name, _LEGEND - 10) for name in names]
        columns = max(1, min(len(labels), _LEGEND // (max(map(len, labels)) + 8)))
        self.legend(handles, labels, loc="outside lower center", ncols=columns)
        rows = ceil(len(labels) / columns)
        self.set_figheight(self.get_figheight() + rows * (height_of(labels) + 0.03))

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def wrapped(text: str, width: int) -> str:
    """A name on as many lines as it needs. Cutting it short could make two names the same."""
    wrapper = textwrap.TextWrapper(width)
    wrapper.wordsep_re = _BETWEEN_WORDS
    return wrapper.fill(printable(text))


def height_of(labels: Sequence[str]) -> float:
    """The inches that a row needs for the tallest of these labels."""
    return LINE * max((label.count("\n") + 1 for label in labels), default=1)


def render(figure: Figure, suffix: str) -> bytes:
    """The figure as a "png", "svg" or "pdf" file, without the date on which it was made."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, dpi=180, metadata=_METADATA[suffix])
    return buffer.getvalue()
