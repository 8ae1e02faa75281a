"""What search gains, and what it costs. Matches are kept in DIR, and a second run continues them.

python benchmarks/search.py DIR [effort] [others] [rollout] [speed] [plot]
"""

import resource
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from wizard_agents import load
from wizard_agents.arena import match
from wizard_agents.arena.intervals import Estimate, mean_interval
from wizard_env import Tables

SEED = 2027
GAMES = {"champion": 240, "rule": 80, "heuristic": 80}
WORLDS = (2, 8, 32)  # the last is the default


def margins(folder: Path, agent: str, opponent: str) -> pd.Series:
    """[deal] the agent's mean margin, alone in each seat."""
    out = folder / f"{agent} against {opponent}"
    rows = match(agent, opponent, games=GAMES[opponent], seed=SEED, out=out).rows()
    weights = np.where(rows["role"] == "alone", 1, -1 / 3)
    return (rows["points"] * weights).groupby(rows["deal"]).sum() / 4


def estimate(name: str, by_deal: pd.Series) -> Estimate:
    found = mean_interval(by_deal.to_numpy(), np.ones(len(by_deal)))
    print("{}: {:+.1f} [{:+.1f}, {:+.1f}]".format(name, *found), f"in {4 * len(by_deal)} games")
    return found


def effort(folder: Path) -> list[Estimate]:
    specs = [f"search(worlds={worlds})" for worlds in WORLDS]
    return [estimate(f"{s} against champion", margins(folder, s, "champion")) for s in specs]


def others(folder: Path) -> None:
    for opponent in ("rule", "heuristic"):
        searched, plain = (margins(folder, agent, opponent) for agent in ("search", "champion"))
        estimate(f"search less champion, against {opponent}", searched - plain)


def rollout(folder: Path) -> None:
    estimate("rollout against heuristic", margins(folder, "rollout", "heuristic"))


def speed(folder: Path) -> None:
    """One table at a time, as in a user's own loop, over the choices of one game."""
    agents = {spec: load(spec) for spec in ("champion", "search", "rollout")}
    tables, seconds, choices = Tables(1, seed=SEED), dict.fromkeys(agents, 0.0), 0
    while not tables.done[0]:
        view, noise = tables.view(), tables.noise()
        choices += view.legal.sum() > 1
        for spec, agent in agents.items():
            started = time.perf_counter()
            agent.act(view, noise)
            seconds[spec] += time.perf_counter() - started
        tables.step(agents["champion"].act(view, noise))
    for spec, spent in seconds.items():
        print(
            f"{spec}: {1000 * spent / choices:.1f} ms a choice, {spent / seconds['champion']:.0f}x"
        )
    print(f"{choices} choices, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:,.0f} MB")


def plot(folder: Path) -> None:
    means, lows, _ = np.transpose(effort(folder))
    figure, axes = plt.subplots(figsize=(5.5, 3.2), layout="constrained")
    axes.errorbar(WORLDS, means, means - lows, marker="o", capsize=4)
    axes.axhline(0, color="grey", linestyle=":")
    axes.set(xscale="log", xlabel="Worlds", ylabel="Margin a game, with its 95% interval")
    axes.set_title("search against three champion")
    axes.set_xticks(WORLDS, map(str, WORLDS))
    axes.minorticks_off()
    figure.savefig(folder / "effort.png", dpi=130)


if __name__ == "__main__":
    for part in (effort, others, rollout, speed, plot):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
