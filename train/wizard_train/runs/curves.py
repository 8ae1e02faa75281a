"""The learning curves of one run, or of one method's seeds."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count, product
from math import ceil, nan
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from wizard_env.support.files import write_whole
from wizard_train.config import Config
from wizard_train.runs.folder import (
    AGREEMENT,
    CLONE,
    NASH_CONV,
    SAMPLED_NASH_CONV,
    Run,
    opponents_in,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def evaluation_games(log: pd.DataFrame, opponent: str, config: Config) -> int:
    """The games of a run's last evaluation against `opponent`, which are whole rotations."""
    last, players = log.dropna(subset=f"{opponent}/margin").iloc[-1].dropna(), config.rules.players
    # The logged count is preferred, as the config may have been edited before a resume.
    return players * int(last.get(f"{opponent}/deals", ceil(config.evaluation.games / players)))


def curve_points(runs: Sequence[Run]) -> pd.DataFrame:
    """What `draw_curves` draws: a row for each opponent, measure and update.

    `low` and `high` are one run's 95% interval, or several runs' range. The points that are earned
    in training, a clone's agreement and NashConv have the opponent "".
    """
    logs, curves = pd.concat([run.metrics() for run in runs]), []
    columns = map("/".join, product(opponents_in(logs), ("win_share", "margin", "accuracy")))
    own = (it for it in ("points", AGREEMENT, NASH_CONV, SAMPLED_NASH_CONV) if it in logs)
    for column in (*columns, *own):
        by_update = logs.dropna(subset=column).groupby("update")
        mean, (opponent, _, measure) = by_update.mean(), column.rpartition("/")
        if len(runs) > 1:
            low, high = by_update[column].min(), by_update[column].max()
        else:
            low, high = mean.get(f"{column}_low", nan), mean.get(f"{column}_high", nan)
        labels = {"opponent": opponent, "measure": measure, "decisions": mean["decisions"]}
        values = {"seeds": by_update.size(), "mean": mean[column], "low": low, "high": high}
        curves.append(pd.DataFrame(labels | values).reset_index())
    empty = pd.DataFrame(columns=["opponent", "measure", "decisions", "mean", "low", "high"])
    return pd.concat(curves or [empty], ignore_index=True)


def draw_curves(runs: Sequence[Run]) -> "Figure":
    """Evaluations against decisions. The band is one run's interval, or several runs' range."""
    from wizard_train.figures import band, learning

    config = runs[0].config()
    unit = config.evaluation.exploitability
    points = curve_points(runs)
    agreement = points[points["measure"] == AGREEMENT]
    figure = learning(points.drop(agreement.index), config.rules.players, len(runs), unit)
    if CLONE in runs[0].manifest():  # It earns no points in training, so that panel is free.
        panel = figure.axes[3]
        panel.title.set_text("The teacher's move, held out")
        if len(curve := agreement[["decisions", "mean", "low", "high"]]):
            band(panel, curve, "accuracy", color="dimgrey")
    return figure


def save_curves(runs: Sequence[Run], path: Path) -> Path:
    """Saves them as `path`, or under a numbered name if the user has a file there. Returns it."""
    from PIL import Image

    from wizard_train.figures import SIGNATURE, render

    def is_ours(file: Path) -> bool:
        with suppress(OSError), Image.open(file) as image:
            software = image.info.get("Software", "")
            # Release 0.1 did not sign its curves, but they all have one size.
            return software == SIGNATURE or ("Matplotlib" in software and image.size == (1320, 374))
        return False

    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    free = next(it for it in chain([path], numbered) if not it.exists() or is_ours(it))
    write_whole(free, render(draw_curves(runs), "png"))
    return free
