"""What all our figures share: a style, and text that stays text in PDF and SVG."""

import io
import warnings
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

STYLE: Any = {
    "text.parse_math": False,  # agents' names are text, dollar signs included
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "font.size": 9,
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

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def render(figure: Figure, suffix: str) -> bytes:
    """The figure as a "png", "svg" or "pdf" file, without the date on which it was made."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, dpi=110, metadata=_METADATA[suffix])
    return buffer.getvalue()
