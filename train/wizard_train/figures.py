"""Figures as wide as a paper's page, with text that stays text in PDF and SVG.

All are of two kinds: rows of intervals, or curves with bands. matplotlib is slow to load, so this
module is imported only where something is drawn.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from wizard_agents.arena.tallies import columns_of
from wizard_agents.measures import MEASURES, PERFORMANCE
from wizard_env.support.text import printable

SIGNATURE = "Drawn by Wizard Lab"  # in a PNG, so that it can be told from a user's picture
DOTTED: dict[str, Any] = {"color": "grey", "linestyle": ":", "linewidth": 1}
_WIDTH = 4.75  # inches: the text of a one-column LaTeX article, so that a figure need not shrink
_LINE = 0.14  # the height of a line of text, in inches
_LABEL, _LEGEND = 28, 70  # the characters across a row's label, and across a legend
_MAX_PAIRS, _TALLEST = 20, 46  # so many pairs, and lines of text, leave a page room for a caption
_MARKERS = "os^DvPX<>*"  # they tell curves apart in grey print, and when the ten colours repeat
# A spec may also break after its punctuation, but not within a number.
_BETWEEN_WORDS = re.compile(r"(\s+|(?<=[=:/(_])|(?<=[a-z]\.)(?=[a-z]{3}))")
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {"Software": SIGNATURE}}
_NASH_CONV_STYLES = {
    "nash_conv": {"color": "dimgrey", "label": "best action"},
    "sampled_nash_conv": {"color": "C3", "marker": "s", "linestyle": "--", "label": "sampled"},
}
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


class PaperFigure(Figure):
    """A figure that is saved in `STYLE` wherever it is saved, and that a notebook can show."""

    def __init__(self, height: float) -> None:
        super().__init__((_WIDTH, height))

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the tables show what the font lacks
            super().savefig(*arguments, **options)

    def legend_below(self, names: Sequence[str]) -> None:
        """Names the first panel's curves in full, and grows by the room that this takes."""
        if labels := [wrapped(name, _LEGEND - 10) for name in names]:
            columns = max(1, min(len(labels), _LEGEND // (max(map(len, labels)) + 8)))
            curves = self.axes[0].get_lines()[: len(labels)]
            self.legend(curves, labels, loc="outside lower center", ncols=columns)
            lines = ceil(len(labels) / columns) * max(it.count("\n") + 1.2 for it in labels)
            self.set_figheight(self.get_figheight() + _LINE * lines)

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def render(figure: Figure, suffix: str) -> bytes:
    """The figure as a "png", "svg" or "pdf" file, without the date on which it was made."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, dpi=180, metadata=_METADATA[suffix])
    return buffer.getvalue()


def wrapped(text: str, width: int) -> str:
    """A name on as many lines as it needs. Cutting it short could make two names the same."""
    wrapper = textwrap.TextWrapper(width)
    wrapper.wordsep_re = _BETWEEN_WORDS
    return wrapper.fill(printable(text))


def _scale(axis: Axis, measure: str) -> None:
    """Shows shares as percentages, and large counts as in "20k"."""
    if MEASURES[measure].style.endswith("%"):
        axis.set_major_formatter(PercentFormatter(1))
    elif measure == "decisions":
        axis.set_major_formatter(EngFormatter(sep=""))


def band(axes: Axes, curve: pd.DataFrame, measure: str, number: int = 0, **changes: Any) -> None:
    """Draws the `number`th curve of a panel, from four columns: x, y, and y's interval."""
    x, y, low, high = (column for _, column in curve.items())
    marker = _MARKERS[(number + number // 10) % len(_MARKERS)]
    style = {"color": f"C{number}", "marker": marker, "markevery": 1 + len(x) // 21, **changes}
    axes.plot(x, y, linewidth=1.2, markersize=3.5, **style)
    if len(x) == 1:  # a band would have no width
        axes.vlines(x, low, high, color=style["color"], alpha=0.5)
    axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
    _scale(axes.yaxis, measure)


def _lines_of(name: str) -> float:
    """The height of a row with this label, in lines of text."""
    return wrapped(name, _LABEL).count("\n") + 1.5


def intervals(
    table: pd.DataFrame, titles: Mapping[str, str], like: str | None = None, colours: Any = "C0"
) -> tuple[PaperFigure, list[float]]:
    """A panel for each column in `titles`, with each row as a tick in a bar. Also the rows' places.

    The index names the rows. If it has two levels, the first gives bold headings.
    """
    ticks, places, bottom, heading = dict[float, str](), list[float](), 0.0, list[str]()
    for *above, name in table.index.to_frame().astype(str).to_numpy():
        for text in [*above, name] if above != heading else [name]:
            place, bottom = bottom + _lines_of(text) / 2, bottom + _lines_of(text)
            ticks[place] = wrapped(text, _LABEL)
        places.append(place)
        heading = above
    figure = PaperFigure(0.8 + _LINE * bottom)
    (panels,) = figure.subplots(1, len(titles), sharex=bool(like), sharey=True, squeeze=False)
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        value, low, high = (table[name] for name in columns_of(column))
        axes.hlines(places, low, high, colors=colours, linewidth=8, alpha=0.45)
        axes.plot(value, places, "k|", markersize=11, markeredgewidth=1.5, clip_on=False)
        axes.set(title=title, ylim=(max(bottom, 1), 0))
        axes.tick_params(left=False)
        axes.grid(False, axis="y")
        _scale(axes.xaxis, like or column)
    panels[0].set_yticks(list(ticks), list(ticks.values()))
    for place, label in zip(ticks, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("normal" if place in places else "bold")
    return figure, places


@rc_context(STYLE)
def learning(points: pd.DataFrame, players: int, seeds: int, nash_conv_unit: str) -> Figure:
    """The `curve_points` of one run, or of several seeds, against decisions."""
    opponents = [name for name in points["opponent"].unique() if name]
    is_exact = "nash_conv" in set(points["measure"])
    figure = PaperFigure(3.7 + 1.5 * is_exact)
    layout: Any = [["win_share", "margin"], ["accuracy", "points"], *[["nash_conv"] * 2] * is_exact]
    panels = figure.subplot_mosaic(layout, sharex=True)
    for (opponent, measure), curve in points.groupby(["opponent", "measure"], sort=False):
        style: Any = {"number": opponents.index(opponent)} if opponent else {"color": "dimgrey"}
        marker: Any = {"marker": ""} if measure == "points" else {}
        if measure.endswith("nash_conv"):
            style, measure = _NASH_CONV_STYLES[measure], "nash_conv"
        curve = curve[["decisions", "mean", "low", "high"]]
        band(panels[measure], curve, measure, **style, **marker)
    figure.legend_below([f"against {name}" for name in opponents])
    titles = {"win_share": "Games won", "margin": "Margin a game", "accuracy": "Bids made"}
    for measure, title in titles.items():
        (axes := panels[measure]).set_title(title)
        if not opponents:
            axes.text(0.5, 0.5, "not evaluated", ha="center", transform=axes.transAxes)
    panels["win_share"].set_ylim(0, 1)
    panels["win_share"].axhline(1 / players, **DOTTED)
    panels["margin"].axhline(0, **DOTTED)
    panels["points"].set_title("Points a round in training")
    if is_exact:
        unit = "" if nash_conv_unit == "off" else f" in {nash_conv_unit}"
        panels["nash_conv"].set(title=f"NashConv{unit}", ylim=(0, None))
        panels["nash_conv"].legend()
    for measure in layout[-1]:
        panels[measure].set_xlabel("Decisions learnt from")
        _scale(panels[measure].xaxis, "decisions")
    bands = f"the range of {seeds} seeds" if seeds > 1 else "95% intervals"
    figure.suptitle(f"Bands are {bands}; dotted lines are even.", size="medium")
    return figure


def _performance_label(summary: pd.DataFrame, measure: str) -> str:
    opponents = summary["opponents"].unique()
    against = opponents[0] if len(opponents) == 1 else "each group's own opponents"
    return f"{PERFORMANCE[measure]} against {against}"


@rc_context(STYLE)
def group_curves(
    curves: pd.DataFrame, summary: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """The interquartile mean of each group in `colours`, against decisions and against time."""
    figure = PaperFigure(2.4)
    costs = {"decisions": "Decisions learnt from", "seconds": "Seconds of training"}
    for axes, cost in zip(figure.subplots(1, 2, sharey=True), costs, strict=True):
        for name, number in colours.items():
            own = curves[curves["group"] == name]
            band(axes, own[[cost, *columns_of("iqm")]], measure, number)
        axes.set(xlabel=costs[cost], xlim=(0, None))
        _scale(axes.xaxis, cost)
    label = f"Interquartile mean {_performance_label(summary, measure)}"
    figure.axes[0].set_ylabel(wrapped(label, 30))
    figure.legend_below([f"{name} (n={summary['seeds'][name]})" for name in colours])
    return figure


@rc_context(STYLE)
def performance(
    summary: pd.DataFrame, runs: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """Each group's interquartile mean and mean with their intervals, and its runs as dots."""
    bars = [f"C{colours[name]}" if name in colours else "silver" for name in summary.index]
    titles = {"iqm": "Interquartile mean", "mean": "Mean"}
    figure, places = intervals(summary, titles, measure, bars)
    rows = runs["group"].map(dict(zip(summary.index, places, strict=True)))
    for axes in figure.axes:
        axes.plot(runs["performance"], rows, "ko", markersize=2.5, alpha=0.6)
    figure.supxlabel(wrapped(f"Final {_performance_label(summary, measure)}", _LEGEND))
    return figure


@rc_context(STYLE)
def improvement(differences: pd.DataFrame) -> Figure:
    """The probability of improvement, for as many pairs as fit a page."""
    pairs = differences.dropna(subset="probability").head(_MAX_PAIRS).reset_index()
    is_headed = pairs["first"] != pairs["first"].shift()
    lines = pairs["first"].map(_lines_of) * is_headed + pairs["second"].map(_lines_of)
    pairs = pairs[lines.cumsum() <= _TALLEST].set_index(["first", "second"])
    figure, _ = intervals(pairs, {"probability": ""})
    figure.axes[0].axvline(0.5, **DOTTED)
    figure.axes[0].set(xlim=(0, 1), xticks=(0, 0.5, 1))
    figure.supxlabel("Probability that a run of the bold group beats one of the row's")
    return figure
