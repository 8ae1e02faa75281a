"""Learning curves."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from wizard_env.support.files import write_whole
from wizard_train.runs.folder import Run

STYLE: Any = {
    "text.parse_math": False,  # agents' names are text, dollar signs included
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "font.size": 9,
    "figure.constrained_layout.use": True,
}
_PANELS = {"win_share": "Games won", "margin": "Margin a game", "accuracy": "Bids made"}


def opponents_in(metrics: Iterable[str]) -> list[str]:
    """The opponents that were evaluated against, given the names of a run's metrics."""
    return [name.removesuffix("/margin") for name in metrics if name.endswith("/margin")]


def draw_curves(runs: Sequence[Run]) -> Figure:
    """Evaluations against decisions. The band is one run's interval, or several runs' range."""
    logs = pd.concat([run.metrics() for run in runs])
    opponents = opponents_in(logs)
    players = runs[0].config().rules.players
    with rc_context(STYLE):
        figure = Figure((12, 3.4))
        *panels, training = figure.subplots(1, len(_PANELS) + 1, sharex=True)
        for axes, (measure, title) in zip(panels, _PANELS.items(), strict=True):
            axes.set_title(title)
            for opponent in opponents:
                _plot(axes, logs, f"{opponent}/{measure}", len(runs) > 1)
            if not opponents:
                axes.text(0.5, 0.5, "not evaluated", ha="center", transform=axes.transAxes)
        panels[0].legend(panels[0].get_lines(), [f"against {name}" for name in opponents])
        panels[0].set_ylim(0, 1)
        for axes, even in zip(panels, (1 / players, 0), strict=False):
            axes.axhline(even, color="grey", linestyle=":", linewidth=1)
        for axes in panels[::2]:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        training.set_title("Points a round in training")
        _plot(training, logs, "points", len(runs) > 1, marker="", color="dimgrey")
        training.xaxis.set_major_formatter(EngFormatter(sep=""))
        band = f"the range of {len(runs)} seeds" if len(runs) > 1 else "95% intervals"
        figure.supxlabel(f"Decisions learnt from. Bands are {band}; dotted lines are even.", size=9)
    return figure


def _plot(
    axes: Axes,
    logs: pd.DataFrame,
    column: str,
    several: bool,
    marker: str = ".",
    color: str | None = None,
) -> None:
    by_update = logs.dropna(subset=column).groupby("update")
    mean = by_update.mean()
    (line,) = axes.plot(mean["decisions"], mean[column], marker=marker, color=color)
    if several:
        low, high = by_update[column].min(), by_update[column].max()
    elif f"{column}_low" in mean:
        low, high = mean[f"{column}_low"], mean[f"{column}_high"]
    else:
        return
    axes.fill_between(mean["decisions"], low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def save_curves(runs: Sequence[Run], path: Path) -> None:
    buffer = io.BytesIO()
    with rc_context(STYLE):
        draw_curves(runs).savefig(buffer, format="png", dpi=110)
    write_whole(path, buffer.getvalue())
