"""The figures of a match's or tournament's report, each with the numbers that it draws."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wizard_agents.arena.stats.tallies import columns_of
from wizard_train.runs.figures import LINE, WIDTH, PaperFigure, wrapped

MIN_ROUNDS = 30  # a bid made less often is too noisy to draw
_MARKERS = "os^Dv"
_LABEL = 28  # the characters in a line of a row's label


class Plot(NamedTuple):
    """A figure, and the numbers from which a reader could draw it again."""

    figure: Figure
    data: pd.DataFrame


def standings(
    table: pd.DataFrame,
    labels: Sequence[str] = ("entrant",),
    names: Mapping[str, str] | None = None,
) -> Plot:
    """Each row's margin and win share, with their intervals. The columns `labels` name a row.

    Here and below, `names` gives the name that an entrant is shown under.
    """
    ticks, places, bottom = _rows(table, labels, names or {})
    figure = PaperFigure((WIDTH, 0.7 + LINE * bottom))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, column, title in zip(
        panels, ("margin", "win_share"), ("Margin a game", "Win share"), strict=True
    ):
        axes.hlines(places, table[f"{column}_low"], table[f"{column}_high"], linewidth=2)
        axes.plot(table[column], places, "o", markersize=4)
        axes.set_title(title)
    panels[0].axvline(0, color="grey", linestyle=":", linewidth=1)
    panels[0].set_yticks(list(ticks), list(ticks.values()))
    for place, label in zip(ticks, panels[0].get_yticklabels(), strict=True):
        label.set_fontweight("normal" if place in places else "bold")
    panels[0].set_ylim(max(bottom, 1), 0)
    for axes in panels:
        axes.tick_params(left=False)
    panels[1].xaxis.set_major_formatter(PercentFormatter(1))
    panels[1].locator_params("x", nbins=3)
    return Plot(figure, table[[*labels, *columns_of("margin"), *columns_of("win_share")]])


def _rows(
    table: pd.DataFrame, labels: Sequence[str], names: Mapping[str, str]
) -> tuple[dict[float, str], list[float], float]:
    """The labels by their places, each row's place, and the height of all, in lines of text.

    The last of the columns `labels` names a row, and the others head a run of rows.
    """
    ticks, places, bottom, heading = dict[float, str](), list[float](), 0.0, list[str]()
    for *above, name in table[[*labels]].astype(str).to_numpy():
        for text in [*above * (above != heading), names.get(name, name)]:
            label = wrapped(text, _LABEL)
            height = label.count("\n") + 1.4
            place, bottom = bottom + height / 2, bottom + height
            ticks[place] = label
        places.append(place)
        heading = above
    return ticks, places, bottom


def _lines(axes: Axes, table: pd.DataFrame, names: Mapping[str, str], x: str, y: str) -> None:
    for index, name in enumerate(names):
        own, colour = table[table["entrant"] == name], colormaps["tab10"](index % 10)
        places = own[x].astype(str) if x == "trump" else own[x]
        marker = _MARKERS[(index + index // 10) % len(_MARKERS)]
        axes.plot(places, own[y], marker=marker, markersize=3.5, color=colour, linewidth=1.2)
        axes.fill_between(
            places, own[f"{y}_low"], own[f"{y}_high"], color=colour, alpha=0.15, linewidth=0
        )
    if x != "trump":
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    else:
        axes.tick_params("x", labelsize=7)
    axes.set_xlabel(x.replace("_", " ").capitalize())


def _points(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """What `_lines` draws, in columns that are the same for every panel."""
    points = table[["entrant", x, *columns_of(y)]]
    points = points.set_axis(["entrant", "x", *columns_of("y")], axis=1)
    return points.astype({"x": object}).assign(x_axis=x, y_axis=y)


def _figure(panels: int, share_y: bool = False) -> PaperFigure:
    figure = PaperFigure((WIDTH, 2.2))
    figure.subplots(1, panels, sharey=share_y)
    return figure


def _legend(figure: PaperFigure, names: Mapping[str, str]) -> Figure:
    figure.legend_below(figure.axes[0].get_lines()[: len(names)], list(names.values()))
    return figure


def calibration(by_size: pd.DataFrame, by_bid: pd.DataFrame, names: Mapping[str, str]) -> Plot:
    """The share of bids made by hand size, and the mean tricks taken after each bid."""
    figure = _figure(2)
    made, taken = figure.axes
    _lines(made, by_size, names, "hand_size", "accuracy")
    made.set_title("Bids made")
    made.yaxis.set_major_formatter(PercentFormatter(1))

    common = by_bid[by_bid["rounds"] >= min(MIN_ROUNDS, by_bid["rounds"].max())]
    common = common.assign(
        mean_tricks_low=common["bid"] - common["bias_high"],
        mean_tricks_high=common["bid"] - common["bias_low"],
    )
    _lines(taken, common, names, "bid", "mean_tricks")
    taken.axline((0, 0), slope=1, color="grey", linestyle=":", linewidth=1)
    taken.set_title("Mean tricks taken after each bid")
    points = _points(by_size, "hand_size", "accuracy"), _points(common, "bid", "mean_tricks")
    return Plot(_legend(figure, names), pd.concat(points))


def bias(tables: dict[str, pd.DataFrame], names: Mapping[str, str]) -> Plot:
    """The bid less the tricks taken, with a panel for each of the bidding `tables`."""
    figure = _figure(len(tables), share_y=True)
    for axes, (key, table) in zip(figure.axes, tables.items(), strict=True):
        _lines(axes, table, names, key, "bias")
        axes.axhline(0, color="grey", linestyle=":", linewidth=1)
    figure.axes[0].set_ylabel("Bid less tricks taken")
    points = [_points(table, key, "bias") for key, table in tables.items()]
    return Plot(_legend(figure, names), pd.concat(points))
