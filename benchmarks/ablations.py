"""What an agent gains from the score sheet and from the totals, as Markdown.

    python benchmarks/ablations.py AGENT [GAMES]

The agent plays the same deals with all that it may see, without the sheet, and without the totals
either. A gain is the paired difference between two of these.
"""

import sys

import numpy as np

from wizard_agents import Agent, load
from wizard_agents.arena import match
from wizard_agents.arena.intervals import mean_interval
from wizard_env import View
from wizard_env.engine.scoring import margins, win_shares
from wizard_env.support.arrays import Floats, Ints

SEED, PLAYERS = 2028, 4
OPPONENTS = ("champion-v1", "heuristic", "rule")
TOTALS = ("score_thousands", "score_tens")


class Blinkered(Agent):
    """Shows an agent its observation alone, with the `hidden` fields set to zero."""

    def __init__(self, spec: str, hidden: tuple[str, ...] = ()) -> None:
        self.agent, self.hidden = load(spec), hidden

    def act(self, view: View, noise: Floats) -> Ints:
        seen = view.observations.copy()
        for field in self.hidden:
            seen[:, view.layout.slices[field]] = 0
        bare = View.from_observations(seen, view.legal, view.rules, view.seat)
        return self.agent.act(bare, noise)


def by_deal(agent: str | Agent, opponent: str, games: int) -> Floats:
    """[measure, deal] the agent's win share in percent and its margin, over each deal's seats."""
    rows = match(agent, opponent, games=games, seed=SEED).rows()
    seats = rows.groupby(["deal", "game", "seat"]).agg({"points": "sum", "role": "first"})
    scores = seats["points"].to_numpy(np.int64).reshape(-1, PLAYERS)
    alone = (seats["role"] == "alone").to_numpy().reshape(-1, PLAYERS)
    by_game = np.stack([100 * win_shares(scores)[alone], margins(scores)[alone]])
    return by_game.reshape(2, -1, PLAYERS).mean(-1)


def cells(measures: Floats, sign: str) -> str:
    found = (mean_interval(values, np.ones(len(values))) for values in measures)
    return " | ".join("{:{s}.1f} [{:{s}.1f}, {:{s}.1f}]".format(*it, s=sign) for it in found)


def main(spec: str, games: str = "10000") -> None:
    print("| Against | | Win share in % | Margin |\n" + "|---" * 4 + "|")
    for opponent in OPPONENTS:
        agents = spec, Blinkered(spec), Blinkered(spec, TOTALS)
        whole, totals, neither = (by_deal(agent, opponent, int(games)) for agent in agents)
        for label, row in {
            "with neither": cells(neither, ""),
            "the totals add": cells(totals - neither, "+"),
            "the sheet adds": cells(whole - totals, "+"),
        }.items():
            print(f"| `{opponent}` | {label} | {row} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
