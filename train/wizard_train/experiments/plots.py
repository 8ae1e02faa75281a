"""The figures of a comparison, as wide as a paper's page. They draw the tables of `Comparison`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from wizard_train.experiments.measures import MEASURES
from wizard_train.runs.figures import STYLE, WIDTH, PaperFigure, height_of, wrapped

MAX_CURVES = 10  # there are as many colours
MAX_PAIRS = 20
_TALLEST = 6.4  # inches of rows that leave room for a caption on a page
_MARKERS = "os^DvPX<>*"  # they tell the curves apart in grey print
_TICK: dict[str, Any] = {"marker": "|", "markersize": 13, "mew": 1.5, "color": "black", "ls": ""}


def _axis_label(summary: pd.DataFrame, measure: str, width: int, of: str = "") -> str:
    opponents = summary["opponents"].unique()
    against = opponents[0] if len(opponents) == 1 else "each group's own opponents"
    what = f"{of} {MEASURES[measure].words}" if of else MEASURES[measure].title
    return wrapped(f"{what} against {against}", width)


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    """Puts the labels down the left side, from the top, at heights 0, 1, 2 and so on."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.grid(False, axis="y")


@rc_context(STYLE)
def curves(
    table: pd.DataFrame, summary: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """The interquartile mean of each group in `colours`, with a band for its interval."""
    label = _axis_label(summary, measure, 30, "Interquartile mean")
    figure = PaperFigure((WIDTH, 2.4))
    by_decisions, by_time = figure.subplots(1, 2, sharey=True)
    for axes, cost in ((by_decisions, "decisions"), (by_time, "seconds")):
        for name, number in colours.items():
            own, colour = table[table["group"] == name], f"C{number}"
            marks = {"marker": _MARKERS[number], "markersize": 3.5, "markevery": 1 + len(own) // 20}
            axes.plot(own[cost], own["iqm"], color=colour, linewidth=1.3, **marks)
            bounds = own["iqm_low"], own["iqm_high"]
            if len(own) == 1:  # a band would have no width
                axes.vlines(own[cost], *bounds, color=colour, alpha=0.5)
            else:
                axes.fill_between(own[cost], *bounds, color=colour, alpha=0.15, linewidth=0)
        axes.set_xlim(left=0)
    by_decisions.set(xlabel="Decisions learnt from", ylabel=label)
    by_decisions.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_time.set_xlabel("Seconds of training")
    if measure == "win_share":
        by_decisions.yaxis.set_major_formatter(PercentFormatter(1))
    names = [f"{name} (n={summary['seeds'][name]})" for name in colours]
    figure.legend_below(by_decisions.get_lines(), names)
    return figure


@rc_context(STYLE)
def performance(
    summary: pd.DataFrame, runs: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """Each group's interquartile mean and mean as a tick in a bar, and its runs as dots."""
    labels = [wrapped(name, 32) for name in summary.index]
    figure = PaperFigure((WIDTH, 1 + (height_of(labels) + 0.1) * len(labels)))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    rows, runs = np.arange(len(summary)), runs[runs["group"].isin(summary.index)]
    bars = [f"C{colours[name]}" if name in colours else "silver" for name in summary.index]
    for axes, column, title in zip(
        panels, ("iqm", "mean"), ("Interquartile mean", "Mean"), strict=True
    ):
        low, high = summary[f"{column}_low"], summary[f"{column}_high"]
        axes.hlines(rows, low, high, colors=bars, linewidth=10, alpha=0.45)
        axes.plot(summary[column], rows, **_TICK)
        places = summary.index.get_indexer(runs["group"])
        axes.plot(runs["performance"], places, "o", color="black", markersize=2.5, alpha=0.6)
        axes.set_title(title)
        _rows(axes, labels)
    if measure == "win_share":
        panels[0].xaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(_axis_label(summary, measure, 70))
    return figure


@rc_context(STYLE)
def improvement(differences: pd.DataFrame) -> Figure:
    """The probability that a run of the group on the left beats one of the group on the right."""
    table = differences.dropna(subset="probability").head(MAX_PAIRS).reset_index()
    left, right = ([wrapped(name, 24) for name in table[side]] for side in ("first", "second"))
    height = height_of(left + right) + 0.1
    count = max(int(_TALLEST / height), 1)
    table, left, right = table.head(count), left[:count], right[:count]
    figure = PaperFigure((WIDTH, 0.8 + height * len(table)))
    axes, rows = figure.subplots(), np.arange(len(table))
    axes.hlines(rows, table["probability_low"], table["probability_high"], linewidth=10, alpha=0.45)
    axes.plot(table["probability"], rows, clip_on=False, **_TICK)
    axes.axvline(0.5, color="grey", linestyle=":", linewidth=1)
    axes.set(xlim=(0, 1), xticks=(0, 0.5, 1))
    figure.supxlabel("Probability that a run of the left group beats one of the right")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _rows(axes, left)
    _rows(axes.twinx(), right)
    return figure
