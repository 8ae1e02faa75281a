"""The figures of docs/scoring.md. It needs the openspiel extra.

    wizard train oh_hell --out runs/scoring/oh_hell
    python benchmarks/scoring.py runs/scoring [heuristic] [strength] [ismcts] [incentives]

`incentives` trains nine more agents in that folder, unless they are there, and draws scoring.png.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyspiel
from matplotlib import rc_context
from matplotlib.ticker import PercentFormatter

from wizard_agents import Agent, load
from wizard_agents.arena import match
from wizard_agents.measures import format_estimate
from wizard_agents.openspiel import BotAgent
from wizard_env import Rules, View
from wizard_env.cards import FIRST_BID, RANKS, SUITS
from wizard_env.points import NAMED
from wizard_env.support.arrays import Floats, Ints
from wizard_train import load_config, train
from wizard_train.figures import STYLE, PaperFigure

SEED = 2034
OH_HELL = load_config("oh_hell").rules
SIMULATIONS, EXPLORATION = 1000, 10.0
# Our action of each of OpenSpiel's, which numbers its cards by rank first, and then its bids.
ACTIONS = [suit * RANKS + rank for rank in range(RANKS) for suit in range(len(SUITS))]
ACTIONS += range(FIRST_BID, FIRST_BID + RANKS)


class NativeIsmcts:
    """OpenSpiel's C++ ISMCTS in its own `oh_hell`, which is far faster than in our Python game."""

    def __init__(self, game: Any, player: int, seed: int) -> None:
        self._players, self._size = game.num_players(), game.tree.hand_size
        rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
        most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
        self._bot = pyspiel.ISMCTSBot(seed, rollouts, EXPLORATION, SIMULATIONS, -1, most_visited)

    def step(self, state: Any) -> int:
        players, size = self._players, self._size
        history = [ACTIONS.index(action) for action in state.history()]
        # We deal one hand after another, and OpenSpiel deals a card to each player in turn.
        held = np.reshape(history[: players * size], (players, size)).T.ravel().tolist()
        game = pyspiel.load_game("oh_hell", {"players": players, "num_tricks_fixed": size})
        native = game.new_initial_state()
        for action in (size, players - 1, *held, *history[players * size :]):
            native.apply_action(action)
        return ACTIONS[self._bot.step(native)]


class Ismcts(BotAgent):
    def __init__(self) -> None:
        super().__init__(NativeIsmcts, "ISMCTS")


class Unaware(Agent):
    """`heuristic`, as it would play if the scoring were the standard one."""

    def act(self, view: View, noise: Floats) -> Ints:
        standard = replace(view, rules=replace(view.rules, scoring="standard"))
        return load("heuristic").act(standard, noise)


def show(agent: Any, others: Any, rules: Rules, games: int) -> None:
    results = match(agent, others, rules=rules, games=games, seed=SEED, spot_checks=0)
    summary, names = results.summary(), " against ".join(results.settings["entrants"])
    measures = ("win_share", "margin", "accuracy")
    cells = (format_estimate(name, *summary[name].values()) for name in measures)
    print(f"| {names} | {rules} | {games:,} | {' | '.join(cells)} |", flush=True)


def heuristic(folder: Path) -> None:
    for rules in (OH_HELL, Rules(scoring="quadratic"), Rules(scoring=lambda bid, tricks: -tricks)):
        show("heuristic", Unaware(), rules, 2000)
    show("heuristic", Unaware(), Rules(scoring="5 1 2/0 11 2/0 1 12", schedule=(1, 2)), 20_000)


def strength(folder: Path) -> None:
    for opponent in ("heuristic", "rule"):
        show(folder / "oh_hell", opponent, OH_HELL, 2000)


def ismcts(folder: Path) -> None:
    show(folder / "oh_hell", Ismcts(), replace(OH_HELL, schedule=(3, 6)), 300)


def self_play(folder: Path, scoring: str, seed: int) -> pd.DataFrame:
    """By hand size, the mean bid and the bids made at a table of one agent, which is trained."""
    rules, run = Rules(scoring=scoring), folder / f"self_play_{scoring}_{seed}"
    if not run.exists():
        changes = {"updates": 60, "episodes": 2048, "workers": 1, "opponents": {"self": 1}}
        train(load_config("quick", rules=rules, seed=seed, **changes), run)
    rows = match(run, run, rules=rules, games=2000, seed=SEED).rows()
    rows["made"] = rows["bid"] == rows["tricks"]
    rows["share"] = rules.players * rows["bid"] / rows["hand_size"]
    return rows.groupby("hand_size")[["bid", "share", "made"]].mean()


def incentives(folder: Path) -> None:
    with rc_context(STYLE):
        figure = PaperFigure(2.4)
        bids, made = figure.subplots(1, 2)
        for scoring, marker in zip(NAMED, "os^", strict=True):
            runs = pd.concat({seed: self_play(folder, scoring, seed) for seed in range(3)})
            for axes, column in ((bids, "share"), (made, "made")):
                seeds = runs[column].groupby("hand_size")
                axes.plot(seeds.mean(), marker=marker, markersize=3)
                axes.fill_between(seeds.min().index, seeds.min(), seeds.max(), alpha=0.2)
            by_seed = runs[["bid", "made"]].groupby(level=0).mean()
            print(scoring, by_seed.agg(["mean", "min", "max"]).round(3), sep="\n", flush=True)
        for axes, label in ((bids, "Mean bid / even share"), (made, "Bids made")):
            axes.set(xlabel="Hand size", ylabel=label, xticks=[1, 5, 10, 15])
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend_below(list(NAMED))
        figure.savefig(folder / "scoring.png")


if __name__ == "__main__":
    for part in (heuristic, strength, ismcts, incentives):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
