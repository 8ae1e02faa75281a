"""The learning curves of one run, or of one method's seeds."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, count
from math import ceil
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image

from wizard_env.support.files import write_whole
from wizard_train.config import Config
from wizard_train.runs.figures import SIGNATURE, STYLE, WIDTH, PaperFigure, render
from wizard_train.runs.folder import NASH_CONV, Run

_PANELS = {"win_share": "Games won", "margin": "Margin a game", "accuracy": "Bids made"}


def opponents_in(metrics: Iterable[str]) -> list[str]:
    """The opponents that were evaluated against, given the names of a run's metrics."""
    return [name.removesuffix("/margin") for name in metrics if name.endswith("/margin")]


def evaluation_games(log: pd.DataFrame, opponent: str, config: Config) -> int:
    """The games of a run's last evaluation against `opponent`, which are whole rotations."""
    last, players = log.dropna(subset=f"{opponent}/margin").iloc[-1].dropna(), config.rules.players
    # The logged count is preferred, as the config may have been edited before a resume.
    return players * int(last.get(f"{opponent}/deals", ceil(config.evaluation.games / players)))


def curve_points(runs: Sequence[Run]) -> pd.DataFrame:
    """What `draw_curves` draws: a row for each opponent, measure and update.

    `low` and `high` are one run's 95% interval, or several runs' range. The points that are earned
    in training, and NashConv, have the opponent "".
    """
    logs = pd.concat([run.metrics() for run in runs])
    columns = [f"{opponent}/{measure}" for opponent in opponents_in(logs) for measure in _PANELS]
    curves = []
    for column in (*columns, "points", *logs.columns.intersection([NASH_CONV])):
        by_update = logs.dropna(subset=column).groupby("update")
        mean, (opponent, _, measure) = by_update.mean(), column.rpartition("/")
        if len(runs) > 1:
            low, high = by_update[column].min(), by_update[column].max()
        else:
            low, high = (mean.get(f"{column}_{end}", float("nan")) for end in ("low", "high"))
        labels = {"opponent": opponent, "measure": measure, "decisions": mean["decisions"]}
        values = {"seeds": by_update.size(), "mean": mean[column], "low": low, "high": high}
        curves.append(pd.DataFrame(labels | values).reset_index())
    return pd.concat(curves, ignore_index=True)


@rc_context(STYLE)
def draw_curves(runs: Sequence[Run]) -> Figure:
    """Evaluations against decisions. The band is one run's interval, or several runs' range."""
    points = curve_points(runs)
    curves = dict(iter(points.groupby(["opponent", "measure"])))
    opponents = [name for name in points["opponent"].unique() if name]
    is_exact = ("", NASH_CONV) in curves
    figure = PaperFigure((WIDTH, 3.7 + 1.5 * is_exact))
    layout = [["win_share", "margin"], ["accuracy", "points"], *[[NASH_CONV] * 2] * is_exact]
    grid = figure.subplot_mosaic(layout, sharex=True)  # type: ignore[arg-type]
    panels, training = [grid[measure] for measure in _PANELS], grid["points"]
    if is_exact:
        exact, unit = grid[NASH_CONV], runs[0].config().evaluation.exploitability
        exact.set_title("NashConv" + f" in {unit}" * (unit != "off"))
        _plot(exact, curves["", NASH_CONV], color="black")
        exact.set_ylim(bottom=0)
    for axes, (measure, title) in zip(panels, _PANELS.items(), strict=True):
        axes.set_title(title)
        for opponent in opponents:
            _plot(axes, curves[opponent, measure])
        if not opponents:
            axes.text(0.5, 0.5, "not evaluated", ha="center", transform=axes.transAxes)
    figure.legend_below(panels[0].get_lines(), [f"against {name}" for name in opponents])
    panels[0].set_ylim(0, 1)
    for axes, even in zip(panels, (1 / runs[0].config().rules.players, 0), strict=False):
        axes.axhline(even, color="grey", linestyle=":", linewidth=1)
    for axes in panels[::2]:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    training.set_title("Points a round in training")
    _plot(training, curves["", "points"], marker="", color="dimgrey")
    training.xaxis.set_major_formatter(EngFormatter(sep=""))
    band = f"the range of {len(runs)} seeds" if len(runs) > 1 else "95% intervals"
    figure.suptitle(f"Bands are {band}; dotted lines are even.", size="medium")
    for axes in (grid[name] for name in layout[-1]):
        axes.set_xlabel("Decisions learnt from")
    return figure


def _plot(axes: Axes, curve: pd.DataFrame, marker: str = ".", color: str | None = None) -> None:
    (line,) = axes.plot(curve["decisions"], curve["mean"], marker=marker, color=color)
    band = curve["decisions"], curve["low"], curve["high"]
    axes.fill_between(*band, color=line.get_color(), alpha=0.2, linewidth=0)


def save_curves(runs: Sequence[Run], path: Path) -> Path:
    """Saves them as `path`, or under a numbered name if the user has a file there. Returns it."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    free = next(it for it in chain([path], numbered) if not it.exists() or _is_our_picture(it))
    write_whole(free, render(draw_curves(runs), "png"))
    return free


def _is_our_picture(path: Path) -> bool:
    with suppress(OSError), Image.open(path) as picture:
        software = picture.info.get("Software", "")
        # Release 0.1 did not sign its curves, but they all have one size.
        return software == SIGNATURE or ("Matplotlib" in software and picture.size == (1320, 374))
    return False
