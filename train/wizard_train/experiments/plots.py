"""The figures of a comparison, as wide as a paper's page. They draw the tables of `Comparison`."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from wizard_env.support.text import printable
from wizard_train.experiments.measures import MEASURES
from wizard_train.runs.figures import STYLE, PaperFigure

MAX_CURVES = 10  # there are as many colours
MAX_PAIRS = 20
_WIDTH = 7.0  # inches
_LINE = 0.16  # the height of a line of text, in inches
_BETWEEN_WORDS = re.compile(r"(\s+|(?<=[=:/(]))")  # A spec may also break after its punctuation.
_MARKERS = "os^DvPX<>*"  # they tell the curves apart in grey print
_TICK: dict[str, Any] = {"marker": "|", "markersize": 13, "mew": 1.5, "color": "black", "ls": ""}


def _wrapped(text: str, width: int) -> str:
    """A name on as many lines as it needs. Cutting it short could make two names the same."""
    wrapper = textwrap.TextWrapper(width)
    wrapper.wordsep_re = _BETWEEN_WORDS
    return wrapper.fill(printable(text))


def _height(labels: Sequence[str]) -> float:
    """The inches that a row needs for the tallest of these labels."""
    return _LINE * max((label.count("\n") + 1 for label in labels), default=1)


def _axis_label(summary: pd.DataFrame, measure: str, width: int) -> str:
    opponents = summary["opponents"].unique()
    against = opponents[0] if len(opponents) == 1 else "each group's own opponents"
    return _wrapped(f"{MEASURES[measure].title} against {against}", width)


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    """Puts the labels down the left side, from the top, at heights 0, 1, 2 and so on."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.grid(False, axis="y")


@rc_context(STYLE)
def curves(
    table: pd.DataFrame, summary: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """The mean performance of the groups in `colours`, with a band for its interval."""
    labels = [f"{_wrapped(name, 80)} (n={summary['seeds'][name]})" for name in colours]
    columns = 2 if all(len(label) <= 38 for label in labels) else 1
    figure = PaperFigure((_WIDTH, 2.8 + _height(labels) * ceil(len(labels) / columns)))
    by_decisions, by_time = figure.subplots(1, 2, sharey=True)
    for axes, cost in ((by_decisions, "decisions"), (by_time, "seconds")):
        for name, number in colours.items():
            own, colour = table[table["group"] == name], f"C{number}"
            marks = {"marker": _MARKERS[number], "markersize": 3.5, "markevery": 1 + len(own) // 20}
            axes.plot(own[cost], own["mean"], color=colour, linewidth=1.3, **marks)
            bounds = own["mean_low"], own["mean_high"]
            if len(own) == 1:  # a band would have no width
                axes.vlines(own[cost], *bounds, color=colour, alpha=0.5)
            else:
                axes.fill_between(own[cost], *bounds, color=colour, alpha=0.15, linewidth=0)
        axes.set_xlim(left=0)
    by_decisions.set(xlabel="Decisions learnt from", ylabel=_axis_label(summary, measure, 26))
    by_decisions.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_time.set_xlabel("Seconds of training")
    if measure == "win_share":
        by_decisions.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(by_decisions.get_lines(), labels, loc="outside lower center", ncols=columns)
    return figure


@rc_context(STYLE)
def performance(
    summary: pd.DataFrame, runs: pd.DataFrame, colours: Mapping[str, int], measure: str
) -> Figure:
    """Each group's mean and interquartile mean as a tick in a bar, and its runs as dots."""
    labels = [_wrapped(name, 34) for name in summary.index]
    figure = PaperFigure((_WIDTH, 1 + (_height(labels) + 0.16) * len(labels)))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    rows, runs = np.arange(len(summary)), runs[runs["group"].isin(summary.index)]
    bars = [f"C{colours[name]}" if name in colours else "silver" for name in summary.index]
    for axes, column, title in zip(
        panels, ("mean", "iqm"), ("Mean", "Interquartile mean"), strict=True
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
    figure.supxlabel(_axis_label(summary, measure, 100), size="medium")
    return figure


@rc_context(STYLE)
def improvement(differences: pd.DataFrame) -> Figure:
    """The probability that a run of the group on the left beats one of the group on the right."""
    table = differences.head(MAX_PAIRS).reset_index()
    left, right = ([_wrapped(name, 30) for name in table[side]] for side in ("first", "second"))
    figure = PaperFigure((_WIDTH, 0.8 + (_height(left + right) + 0.12) * len(table)))
    axes, rows = figure.subplots(), np.arange(len(table))
    axes.hlines(rows, table["probability_low"], table["probability_high"], linewidth=10, alpha=0.45)
    axes.plot(table["probability"], rows, clip_on=False, **_TICK)
    axes.axvline(0.5, color="grey", linestyle=":", linewidth=1)
    axes.set(xlim=(0, 1), xlabel="Probability that a run of the left group beats one of the right")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _rows(axes, left)
    _rows(axes.twinx(), right)
    return figure
